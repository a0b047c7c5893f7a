//! What the page reads of an SCC once it is selected.

use std::sync::Arc;

use chiba_pipeline::{ChainStep, Journey, Journeys, Label, OutcomeKind, Scc, SccId, Text};
use chiba_plugin::Hook;
use chiba_plugin::ir::Symbol;
use serde::{Serialize, Serializer};

use super::timings::Timing;
use crate::report::diff;

/// All that a session knows of an SCC.
pub struct Found {
    pub id: SccId,
    pub members: Scc,
    pub callees: Vec<SccId>,
    pub sources: Vec<Label>,
    pub details: Details,
}

#[derive(Serialize)]
pub struct Details {
    #[serde(skip)]
    pub leader: Symbol,
    pub sources: Vec<Source>,
    pub chain: Vec<Step>,
    cir: Option<String>,
    bir: Option<String>,
    lir: Option<String>,
    pub timings: Vec<Timing>,
}

#[derive(Serialize)]
pub struct Source {
    pub file: Arc<str>,
    pub line: usize,
    pub text: String,
}

#[derive(Serialize)]
pub struct Step {
    pub plugin: Arc<str>,
    hook: &'static str,
    host: Option<Arc<str>>,
    #[serde(serialize_with = "outcome_name")]
    pub outcome: OutcomeKind,
    remark: Option<Arc<str>>,
    ir: Option<String>,
    diff: Option<String>,
    artifacts: Vec<Artifact>,
}

#[derive(Serialize)]
struct Artifact {
    name: String,
    bytes: usize,
    text: String,
}

pub fn find(journeys: &Journeys<'_>, sccs: &[SccId]) -> Vec<Found> {
    let texts = [Text::Cir, Text::Bir, Text::Lir, Text::Artifacts];
    let described = journeys.map(sccs, &texts, |journey| (journey.members.clone(), Details::new(journey)));
    let complete = |(&id, (members, details)): (&SccId, (Scc, Details))| {
        let sources = members.iter().filter_map(|member| journeys.source(member)).collect();
        Found { id, members, callees: journeys.callees(id), sources, details }
    };
    sccs.iter().zip(described).map(complete).collect()
}

impl Details {
    fn new(Journey { members, chain, cir, bir, lir, .. }: Journey) -> Self {
        let mut steps: Vec<Step> = Vec::new();
        for step in chain {
            let first = if step.hook == Hook::BeforeBir { &cir } else { &bir };
            let latest = steps.iter().rev().filter(|it| it.hook == step.hook.name()).find_map(|it| it.ir.as_deref());
            let step = Step::new(step, latest.or(first.as_deref()));
            steps.push(step);
        }
        Self { leader: members[0].clone(), sources: Vec::new(), chain: steps, cir, bir, lir, timings: Vec::new() }
    }

    pub fn has_ir(&self) -> bool {
        self.cir.is_some() || self.bir.is_some()
    }
}

impl Step {
    fn new(
        ChainStep { plugin, hook, host, outcome, remark, ir, artifacts, .. }: ChainStep,
        given: Option<&str>,
    ) -> Self {
        let versions = given.zip(ir.as_deref()).filter(|_| outcome == OutcomeKind::Rewrite);
        let diff = versions.map(|(old, new)| diff::unified(old, new));
        let artifacts = artifacts.into_iter().map(|artifact| Artifact {
            name: artifact.name,
            bytes: artifact.bytes,
            text: artifact.text.unwrap_or_default(),
        });
        Self { plugin, hook: hook.name(), host, outcome, remark, ir, diff, artifacts: artifacts.collect() }
    }
}

fn outcome_name<S: Serializer>(outcome: &OutcomeKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(outcome.name())
}
