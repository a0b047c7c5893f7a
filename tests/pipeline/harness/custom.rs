//! Plugins with a wider scope, shipped sources or a link step, which keep a log of their calls.

use std::sync::{Arc, Mutex};

use chiba_ir::{Symbol, bir, cir};
use chiba_pipeline::ChainEntry;
use chiba_plugin::{Context, Error, Job, LinkRequest, Linked, Metadata, Outcome, Plugin, Scope, TakeOver};

use super::HOOKS;
use super::plugins::{Ir, entry};

type Answer = dyn Fn(&Ir, &[Ir], &Context<'_>) -> Outcome<Ir> + Send + Sync;
type Link = dyn Fn(&LinkRequest) -> Result<Linked, Error> + Send + Sync;

pub struct Custom {
    metadata: Metadata,
    answer: Box<Answer>,
    link: Option<Box<Link>>,
    calls: Calls,
}

/// The first member of each unit of each call.
#[derive(Clone, Default)]
pub struct Calls(Arc<Mutex<Vec<Vec<String>>>>);

impl Calls {
    pub fn take_with_prelude(&self) -> Vec<Vec<String>> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// Each call since the last look, as its units outside the prelude.
    pub fn take(&self) -> Vec<String> {
        let own = |units: Vec<String>| Vec::from_iter(units.into_iter().filter(|it| !it.starts_with("std."))).join(" ");
        self.take_with_prelude().into_iter().map(own).collect()
    }
}

impl Custom {
    /// `answer` gets a unit, and all those of its call.
    pub fn of_all(
        name: &str,
        scope: Scope,
        answer: impl Fn(&Ir, &[Ir], &Context<'_>) -> Outcome<Ir> + Send + Sync + 'static,
    ) -> Self {
        let metadata = Metadata::new(name, "1.0.0", &HOOKS).with_scope(scope);
        Self { metadata, answer: Box::new(answer), link: None, calls: Calls::default() }
    }

    pub fn new(
        name: &str,
        scope: Scope,
        answer: impl Fn(&Ir, &Context<'_>) -> Outcome<Ir> + Send + Sync + 'static,
    ) -> Self {
        Self::of_all(name, scope, move |ir, _, context| answer(ir, context))
    }

    pub fn declining(name: &str, scope: Scope) -> Self {
        Self::new(name, scope, |_, _| Outcome::Decline)
    }

    pub fn shipping(self, text: &str) -> Self {
        Self { metadata: self.metadata.with_source("shipped.chiba", text), ..self }
    }

    pub fn linking(self, link: impl Fn(&LinkRequest) -> Result<Linked, Error> + Send + Sync + 'static) -> Self {
        Self { metadata: self.metadata.with_link_step(), link: Some(Box::new(link)), ..self }
    }

    pub fn entry(self) -> ChainEntry {
        entry(self)
    }

    pub fn logged(self) -> (ChainEntry, Calls) {
        let calls = self.calls.clone();
        (entry(self), calls)
    }

    fn answer_all<U: Clone>(&self, jobs: &[Job<'_, U>], wrap: fn(U) -> Ir, unwrap: fn(Ir) -> U) -> Vec<Outcome<U>> {
        let all: Vec<Ir> = jobs.iter().map(|job| wrap(job.unit.clone())).collect();
        self.calls.0.lock().unwrap().push(all.iter().map(|ir| ir.symbol().to_string()).collect());
        all.iter().zip(jobs).map(|(ir, job)| (self.answer)(ir, &all, job.context).map(unwrap)).collect()
    }
}

impl Plugin for Custom {
    fn metadata(&self) -> Metadata {
        self.metadata.clone()
    }

    fn before_bir(&self, unit: &cir::Unit, context: &Context<'_>) -> Outcome<cir::Unit> {
        self.before_bir_all(&[Job::new(unit, context)]).remove(0)
    }

    fn before_lir(&self, unit: &bir::Unit, context: &Context<'_>) -> Outcome<bir::Unit> {
        self.before_lir_all(&[Job::new(unit, context)]).remove(0)
    }

    fn before_bir_all(&self, jobs: &[Job<'_, cir::Unit>]) -> Vec<Outcome<cir::Unit>> {
        self.answer_all(jobs, Ir::Cir, |ir| if let Ir::Cir(unit) = ir { unit } else { panic!("BIR at before-bir") })
    }

    fn before_lir_all(&self, jobs: &[Job<'_, bir::Unit>]) -> Vec<Outcome<bir::Unit>> {
        self.answer_all(jobs, Ir::Bir, |ir| if let Ir::Bir(unit) = ir { unit } else { panic!("CIR at before-lir") })
    }

    fn link(&self, request: &LinkRequest) -> Result<Linked, Error> {
        self.link.as_ref().expect("it declares no link step")(request)
    }
}

/// The unit with `old` in its text replaced.
pub fn retyped(ir: &Ir, old: &str, new: &str) -> Ir {
    let text = ir.text().replace(old, new);
    if let Ir::Cir(_) = ir { Ir::Cir(text.parse().unwrap()) } else { Ir::Bir(text.parse().unwrap()) }
}

/// Turns a rewrite into a take-over with that host code.
pub fn as_host(outcome: Outcome<Ir>) -> Outcome<Ir> {
    if let Outcome::Rewrite(host) = outcome { Outcome::TakeOver(TakeOver::default().with_host(host)) } else { outcome }
}

pub fn symbols<const N: usize>(paths: [&str; N]) -> [Symbol; N] {
    paths.map(Symbol::new)
}
