//! The text that records one SCC's lowering. It leaves out whatever can change while the lowering stays.

use std::fmt::Write;

use chiba_pipeline::{ChainStep, Journey, OutcomeKind};
use chiba_plugin::Hook;
use chiba_plugin::ir::Symbol;

use crate::report::printable;

/// Begins the line that names the members.
pub const SCC: &str = "scc: ";

/// The outcomes, then each text that the journey has, in the order in which they were made. It has no file's header.
pub fn render(journey: &Journey) -> String {
    let mut text = format!("{SCC}{}\n", members(&journey.members));
    let steps = |hook| journey.chain.iter().filter(move |step| Some(step.hook) == hook);
    for hook in [Hook::BeforeBir, Hook::BeforeLir] {
        let mut steps: Vec<&ChainStep> = steps(Some(hook)).collect();
        // Where a plugin declines changes nothing, so declines go last and by name.
        steps.sort_by_key(|step| (step.outcome == OutcomeKind::Decline).then_some(&step.plugin));
        for ChainStep { plugin, outcome, host, .. } in steps {
            let host = host.as_ref().map(|host| format!(", on the host code of {host}")).unwrap_or_default();
            _ = writeln!(text, "{}: {plugin} {}{host}", hook.name(), outcome.name());
        }
    }
    let layers = [("cir", &journey.cir, Some(Hook::BeforeBir)), ("bir", &journey.bir, Some(Hook::BeforeLir))];
    for (layer, ir, hook) in layers.into_iter().chain([("lir", &journey.lir, None)]) {
        section(&mut text, layer, ir.as_deref());
        for ChainStep { plugin, outcome, ir, artifacts, .. } in steps(hook) {
            let whose = if *outcome == OutcomeKind::TakeOver { "host code of" } else { "after" };
            section(&mut text, &format!("{layer}, {whose} {plugin}"), ir.as_deref());
            // An artifact's name may hold a hash.
            artifacts.iter().for_each(|it| section(&mut text, &format!("artifact of {plugin}"), it.text.as_deref()));
        }
    }
    text
}

pub fn members(members: &[Symbol]) -> String {
    Vec::from_iter(members.iter().map(ToString::to_string)).join(", ")
}

/// A plugin's text may have any line ends and control characters, which would not survive a checkout.
fn section(text: &mut String, title: &str, body: Option<&str>) {
    let Some(body) = body.map(str::trim_end) else { return };
    _ = writeln!(text, "\n== {title} ==");
    let body = body.replace("\r\n", "\n");
    *text += &Vec::from_iter(body.split('\t').map(printable)).join("\t");
    text.push('\n');
}
