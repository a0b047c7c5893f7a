//! A root's first session, which checks names and types in stages, and never calls a plugin.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::{io, mem};

use chiba_pipeline::{Diagnostic, Goal, Session, bug};
use rustc_hash::FxHashSet;

use super::background::new_session;

pub struct Checker {
    pub session: Session,
    diagnostics: Vec<Diagnostic>,
    /// The files that have changed since their diagnostics were found.
    edited: FxHashSet<Arc<str>>,
    stage: Option<Stage>,
    has_news: bool,
}

/// What is to be checked next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    EditedFiles,
    /// Until then, the other files keep their last diagnostics.
    TheRest,
}

impl Checker {
    pub fn new(jobs: NonZeroUsize) -> io::Result<Self> {
        let (diagnostics, edited, stage, has_news) = Default::default();
        Ok(Self { session: new_session(jobs)?.for_types_alone(), diagnostics, edited, stage, has_news })
    }

    pub fn check_whole(&mut self) {
        self.stage = Some(Stage::TheRest);
        while self.stage.is_some() {
            self.advance();
        }
    }

    pub fn put_off(&mut self, edited: Vec<Arc<str>>) {
        self.edited.extend(edited);
        self.stage = Some(Stage::EditedFiles);
    }

    pub fn stage(&self) -> Option<Stage> {
        self.stage
    }

    /// Does the next stage, unless the session's canceller stops it.
    pub fn advance(&mut self) {
        let Some(stage) = self.stage else { return };
        let found = bug::catch(|| match stage {
            Stage::EditedFiles => self.session.check_edits(),
            Stage::TheRest => self.session.try_build(Goal::Types),
        });
        match (found, stage) {
            (Ok(Err(_cancelled)), _) => return,
            (Ok(Ok(found)), Stage::EditedFiles) => {
                let is_edited = |it: &Diagnostic| it.labels.first().is_some_and(|it| self.edited.contains(&it.file));
                self.diagnostics.retain(|it| !is_edited(it));
                self.diagnostics.extend(found.into_iter().filter(is_edited));
                self.stage = Some(Stage::TheRest);
            }
            (Ok(Ok(found)), Stage::TheRest) => (self.diagnostics, self.stage) = (found, None),
            (Err(bug), _) => (self.diagnostics, self.stage) = (vec![bug.diagnostic()], None),
        }
        self.edited.clear();
        self.has_news = true;
    }

    /// Whether a stage has ended since the last call.
    pub fn take_news(&mut self) -> bool {
        mem::take(&mut self.has_news)
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}
