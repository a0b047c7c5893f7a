//! What the page reads at once: the graph, and the build's diagnostics.

use std::ops::Range;
use std::sync::Arc;

use chiba_pipeline::{Diagnostic, Label, OutcomeKind, SccId, Severity};
use chiba_plugin::ir::Symbol;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::journey::{Details, Found, Source};
use super::timings::owner;
use crate::args::Options;
use crate::report::lines::LineIndexes;

/// An index into [`Outline::sccs`].
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
struct NodeId(usize);

#[derive(Serialize)]
pub struct Outline {
    title: String,
    target: &'static str,
    profile: String,
    sccs: Vec<Node>,
    diagnostics: Vec<Remark>,
    #[serde(skip)]
    lines: LineIndexes,
    /// For each file, the bytes of each definition.
    #[serde(skip)]
    extents: FxHashMap<Arc<str>, Vec<(Range<usize>, NodeId)>>,
    #[serde(skip)]
    by_leader: FxHashMap<Symbol, Vec<NodeId>>,
}

#[derive(Serialize)]
struct Node {
    root: Arc<str>,
    members: Vec<String>,
    file: Option<Arc<str>>,
    outcome: Outcome,
    /// Those that did not decline.
    plugins: Vec<Arc<str>>,
    callees: Vec<NodeId>,
}

/// An SCC has the greatest of those on its way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    Decline,
    Rewrite,
    TakeOver,
    Error,
}

#[derive(Serialize)]
struct Remark {
    severity: &'static str,
    code: &'static str,
    message: String,
    notes: Vec<String>,
    place: Option<(Arc<str>, usize)>,
    sccs: Vec<NodeId>,
}

impl Outline {
    pub fn new(title: String, options: &Options) -> Self {
        let (sccs, diagnostics, lines, extents, by_leader) = Default::default();
        let (target, profile) = (options.target.name(), options.profile().to_owned());
        Self { title, target, profile, sccs, diagnostics, lines, extents, by_leader }
    }

    /// Gives the details of the SCCs, in their order.
    pub fn add_root(&mut self, root: &str, sccs: Vec<Found>) -> Vec<Details> {
        let root: Arc<str> = root.into();
        let ids: FxHashMap<SccId, NodeId> = sccs.iter().map(|it| it.id).zip((self.sccs.len()..).map(NodeId)).collect();
        let add = |Found { id, members, callees, sources, mut details }: Found| {
            details.sources = sources.iter().map(|label| self.add_source(label, ids[&id])).collect();
            self.by_leader.entry(owner(&details.leader).0).or_default().push(ids[&id]);
            let acting = details.chain.iter().filter(|step| step.outcome != OutcomeKind::Decline);
            let outcome = acting.clone().map(|step| step.outcome.into()).max().unwrap_or(Outcome::Decline);
            self.sccs.push(Node {
                root: root.clone(),
                members: members.iter().map(ToString::to_string).collect(),
                file: details.sources.first().map(|source| source.file.clone()),
                outcome: if details.has_ir() { outcome } else { Outcome::Error },
                plugins: acting.map(|step| step.plugin.clone()).collect(),
                callees: callees.iter().filter_map(|callee| ids.get(callee).copied()).collect(),
            });
            details
        };
        sccs.into_iter().map(add).collect()
    }

    pub fn add_diagnostics(&mut self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            let sccs = self.concerned(diagnostic);
            let is_error = diagnostic.severity == Severity::Error;
            // A plugin may fail on an SCC for one root alone, which that SCC's chain shows.
            if is_error && diagnostic.plugin.is_none() {
                sccs.iter().for_each(|id| self.sccs[id.0].outcome = Outcome::Error);
            }
            let place = diagnostic.labels.first().map(|label| (label.file.clone(), self.first_line(label)));
            let labels = diagnostic.labels.iter().map(|label| &label.text).filter(|text| !text.is_empty());
            self.diagnostics.push(Remark {
                severity: if is_error { "error" } else { "warning" },
                code: diagnostic.code,
                message: diagnostic.message.clone(),
                notes: labels.chain(&diagnostic.notes).chain(&diagnostic.help).cloned().collect(),
                place,
                sccs,
            });
        }
    }

    fn add_source(&mut self, label: &Label, id: NodeId) -> Source {
        self.extents.entry(label.file.clone()).or_default().push((label.range.clone(), id));
        let text = label.source[label.range.clone()].to_owned();
        Source { file: label.file.clone(), line: self.first_line(label), text }
    }

    fn first_line(&mut self, label: &Label) -> usize {
        let index = self.lines.of(label);
        index.position(index.clamp(&label.range).start).line
    }

    /// The SCC that a plugin was given, or else those whose source holds the place.
    fn concerned(&self, diagnostic: &Diagnostic) -> Vec<NodeId> {
        if let Some(leader) = diagnostic.plugin.as_ref().and_then(|blame| blame.scc.first()) {
            return self.by_leader.get(&owner(leader).0).cloned().unwrap_or_default();
        }
        let Some(label) = diagnostic.labels.first() else { return Vec::new() };
        let extents = self.extents.get(&label.file).into_iter().flatten();
        let mut ids: Vec<_> = extents.filter(|(bytes, _)| bytes.contains(&label.range.start)).map(|it| it.1).collect();
        ids.dedup();
        ids
    }
}

impl From<OutcomeKind> for Outcome {
    fn from(kind: OutcomeKind) -> Self {
        match kind {
            OutcomeKind::Decline => Self::Decline,
            OutcomeKind::Rewrite => Self::Rewrite,
            OutcomeKind::TakeOver => Self::TakeOver,
            OutcomeKind::Error => Self::Error,
        }
    }
}
