//! The graph of SCCs, for Graphviz.

use std::fmt::Write;

use chiba_pipeline::{Journey, Journeys, OutcomeKind, SccId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::scc_name;
use super::selection::select;
use crate::driver::Driver;
use crate::report::one_line;

/// Several roots are a cluster each.
pub fn graph(driver: &mut Driver, definition: Option<&str>) -> String {
    let mut text = "digraph sccs {\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\"];\n".to_owned();
    let has_clusters = driver.sessions().count() > 1;
    for (index, (root, session)) in driver.sessions().enumerate() {
        let body = session.journeys(|journeys| nodes_and_edges(journeys, definition, &format!("r{index}n")));
        if has_clusters {
            _ = write!(text, "  subgraph cluster_{index} {{\n  label={};\n{body}  }}\n", quoted(&[one_line(root)]));
        } else {
            text += &body;
        }
    }
    text + "}\n"
}

fn nodes_and_edges(journeys: &Journeys<'_>, definition: Option<&str>, prefix: &str) -> String {
    let mut sccs = select(journeys, None);
    if definition.is_some() {
        sccs = with_neighbours(journeys, select(journeys, definition), sccs);
    }
    let numbers: FxHashMap<SccId, usize> = sccs.iter().copied().zip(0..).collect();
    let mut text = String::new();
    for (number, attributes) in journeys.map(&sccs, &[], attributes).into_iter().enumerate() {
        _ = writeln!(text, "  {prefix}{number} [{attributes}];");
    }
    for (from, &scc) in sccs.iter().enumerate() {
        for to in journeys.callees(scc).iter().filter_map(|callee| numbers.get(callee)) {
            _ = writeln!(text, "  {prefix}{from} -> {prefix}{to};");
        }
    }
    text
}

/// Adds those of `others` that call one of `own`, or that one of `own` calls.
fn with_neighbours(journeys: &Journeys<'_>, mut own: Vec<SccId>, mut others: Vec<SccId>) -> Vec<SccId> {
    let centre: FxHashSet<SccId> = own.iter().copied().collect();
    let callees: FxHashSet<SccId> = own.iter().flat_map(|&scc| journeys.callees(scc)).collect();
    let is_caller = |scc: SccId| journeys.callees(scc).iter().any(|callee| centre.contains(callee));
    others.retain(|scc| !centre.contains(scc) && (callees.contains(scc) || is_caller(*scc)));
    own.append(&mut others);
    own
}

fn attributes(journey: Journey) -> String {
    let deeds = journey.chain.iter().filter(|step| step.outcome != OutcomeKind::Decline);
    let colours =
        [(OutcomeKind::Error, "#f4a6a0"), (OutcomeKind::TakeOver, "#ffd27f"), (OutcomeKind::Rewrite, "#a8d5f5")];
    let outcomes = deeds.clone().map(|step| step.outcome).chain(journey.is_broken.then_some(OutcomeKind::Error));
    let colour = colours.into_iter().find(|(outcome, _)| outcomes.clone().any(|it| it == *outcome));
    let deeds = deeds.map(|step| format!("{}: {}", one_line(&step.plugin), step.outcome.name()));
    let lines: Vec<String> = [scc_name(&journey.members, None)].into_iter().chain(deeds).collect();
    format!("label={}, fillcolor=\"{}\"", quoted(&lines), colour.map_or("#eeeeee", |(_, colour)| colour))
}

/// Graphviz reads backslashes and HTML's entities in a label.
fn quoted(lines: &[String]) -> String {
    let escape = |line: &String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.iter().map(escape).collect::<Vec<_>>().join("\\n"))
}
