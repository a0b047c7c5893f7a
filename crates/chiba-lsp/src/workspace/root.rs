//! One root package with all that it needs, and what is known to be wrong with them.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, mem};

use chiba_pipeline::{Config, Diagnostic, PackageName};
use rustc_hash::FxHashMap;

use super::background::{Background, Question, Start, Update};
use super::checker::Checker;
use super::lasting::Lasting;
use crate::documents::is_same_text;
use crate::host::{Bell, Plan, SourceName};

/// How long an edit's type errors wait for the plugins, so that both go out together. They do not wait for plugins
/// that took longer the last time.
const PATIENCE: Duration = Duration::from_millis(50);
/// The same after a new configuration, when every unit may have to be lowered.
const PATIENCE_AT_FIRST: Duration = Duration::from_millis(250);
/// A program of up to this many bytes is checked at once and whole, which takes no longer than one large file.
const SMALL_PROGRAM: usize = 32 << 10;

pub struct Root {
    pub checker: Checker,
    background: Background,
    pub plugins: Plugins,
    pub lens_titles: LensTitles,
    plan: Plan,
    files: FxHashMap<Arc<str>, (Option<PackageName>, Arc<str>)>,
    bytes: usize,
    /// Those since the last check.
    updates: Vec<Update>,
    revision: u64,
    /// What the background is working on.
    lowering: Option<Lowering>,
    was_quick: bool,
    lowered: Lasting,
}

/// The slowest kind in any chain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plugins {
    None,
    BuiltIn,
    InOtherProcesses,
}

/// The last that the background gave for each definition.
#[derive(Clone, Default)]
pub struct LensTitles(Arc<Mutex<FxHashMap<String, String>>>);

impl LensTitles {
    pub fn get(&self, definition: &str) -> Option<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(definition).cloned()
    }

    pub fn set(&self, definition: &str, title: Option<String>) {
        let mut titles = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match title {
            Some(title) => titles.insert(definition.to_owned(), title),
            None => titles.remove(definition),
        };
    }
}

struct Lowering {
    deadline: Instant,
    is_awaited: bool,
}

impl Root {
    pub fn new(jobs: NonZeroUsize, bell: Bell) -> io::Result<Self> {
        // One core is left for the keystrokes.
        let background = Background::start(NonZeroUsize::new(jobs.get() - 1).unwrap_or(jobs), bell)?;
        let (checker, plugins, revision, was_quick) = (Checker::new(jobs)?, Plugins::None, 0, true);
        let (lens_titles, plan, files, bytes, updates, lowering, lowered) = Default::default();
        Ok(Self {
            checker,
            background,
            plugins,
            lens_titles,
            plan,
            files,
            bytes,
            updates,
            revision,
            lowering,
            was_quick,
            lowered,
        })
    }

    /// Takes another plan, with all of its `sources`. Those of other packages are ignored.
    pub fn follow(&mut self, plan: Plan, sources: &BTreeMap<String, (String, Arc<str>)>) {
        let stays = |name: &str, owner| sources.get(name).and_then(|(place, _)| plan.owners.get(place)) == Some(owner);
        let gone = self.files.iter().filter(|(name, (owner, _))| !stays(name, owner)).map(|(name, _)| name.clone());
        gone.collect::<Vec<_>>().iter().for_each(|name| self.remove(name));
        self.update(Update::Configure(plan.config.clone().into()));
        (self.plugins, self.plan) = (plugins_of(&plan.config), plan);
        sources.iter().for_each(|(name, (place, text))| self.set(place, name, text));
    }

    pub fn last_plan(&self) -> Plan {
        self.plan.clone()
    }

    /// Passes on an edit or a removal, if the root has that package.
    pub fn set_source(&mut self, SourceName { place, name }: &SourceName, text: Option<&Arc<str>>) {
        match text {
            Some(text) => self.set(place, name, text),
            None => self.remove(name),
        }
    }

    fn set(&mut self, place: &str, name: &str, text: &Arc<str>) {
        let Some(owner) = self.plan.owners.get(place).cloned() else { return };
        if !self.text(name).is_some_and(|old| is_same_text(old, text)) {
            self.lowered.follow_edit(name, text);
            let name: Arc<str> = name.into();
            let old = self.files.insert(name.clone(), (owner.clone(), text.clone()));
            self.bytes = self.bytes + text.len() - old.map_or(0, |(_, text)| text.len());
            self.update(Update::Set { owner, name, text: text.clone() });
        }
    }

    fn remove(&mut self, name: &str) {
        if let Some((name, (_, text))) = self.files.remove_entry(name) {
            self.bytes -= text.len();
            self.lowered.follow_removal(&name);
            self.update(Update::Remove(name));
        }
    }

    fn update(&mut self, update: Update) {
        update.clone().apply(&mut self.checker.session);
        self.updates.push(update);
    }

    pub fn text(&self, name: &str) -> Option<&Arc<str>> {
        self.files.get(name).map(|(_, text)| text)
    }

    /// `Some(None)` if the file is of the root package itself.
    pub fn owner(&self, name: &str) -> Option<Option<&PackageName>> {
        self.files.get(name).map(|(owner, _)| owner.as_ref())
    }

    /// Sets the checker and the background going on what has changed.
    pub fn start(&mut self) {
        if self.updates.is_empty() {
            return;
        }
        let updates = mem::take(&mut self.updates);
        let is_configured = updates.iter().any(|update| matches!(update, Update::Configure(_)));
        match updates.iter().map(Update::edited_file).collect() {
            Some(edited) if self.bytes > SMALL_PROGRAM => self.checker.put_off(edited),
            _ => self.checker.check_whole(),
        }
        self.revision += 1;
        let start = if self.plugins == Plugins::None { Start::AfterPause } else { Start::AtOnce };
        self.background.lower(updates, self.revision, start);
        let is_awaited = self.plugins != Plugins::None && self.was_quick;
        let deadline = Instant::now() + if is_configured { PATIENCE_AT_FIRST } else { PATIENCE };
        // Steady typing must not put off the publication for ever.
        self.lowering.get_or_insert(Lowering { deadline, is_awaited });
    }

    /// Takes in what the background has found, and says whether there was anything.
    pub fn collect(&mut self) -> bool {
        let findings = self.background.take_findings().filter(|findings| findings.revision == self.revision);
        let Some(findings) = findings else { return false };
        self.lowered = Lasting(findings.diagnostics);
        let is_in_time = self.lowering.take().is_some_and(|it| Instant::now() <= it.deadline);
        self.was_quick = is_in_time || self.revision == 1;
        true
    }

    /// Until when a publication is to wait for the background.
    pub fn awaited_until(&self) -> Option<Instant> {
        self.lowering.as_ref().filter(|it| it.is_awaited).map(|it| it.deadline)
    }

    pub fn stop(&self) {
        self.background.stop();
    }

    pub fn ask_background(&self, question: Question) {
        self.background.ask(question);
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.checker.diagnostics().iter().chain(&self.lowered.0)
    }
}

fn plugins_of(config: &Config) -> Plugins {
    let of_others = config.packages.iter().flat_map(|it| &it.chains).flat_map(|it| [&it.before_bir, &it.before_lir]);
    let entries = of_others.chain([&config.before_bir, &config.before_lir]).flatten();
    let kinds = entries.map(|entry| if entry.code.is_some() { Plugins::InOtherProcesses } else { Plugins::BuiltIn });
    kinds.max().unwrap_or(Plugins::None)
}
