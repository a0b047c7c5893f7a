//! The text that records one SCC's lowering. It leaves out whatever can change while the lowering stays.

use std::fmt::Write;

use chiba_pipeline::{ChainStep, Journey, OutcomeKind};
use chiba_plugin::Hook;
use chiba_plugin::ir::Symbol;

use crate::report::printable;

/// Begins the line that names the members.
pub const SCC: &str = "scc: ";
const LONGEST_HOST_STRING: usize = 1000;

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
    let mut abridge: fn(&str) -> String = str::to_owned;
    for (layer, ir, hook) in layers.into_iter().chain([("lir", &journey.lir, None)]) {
        section(&mut text, layer, ir.as_deref().map(abridge).as_deref());
        for ChainStep { plugin, outcome, ir, artifacts, .. } in steps(hook) {
            let whose = if *outcome == OutcomeKind::TakeOver { "host code of" } else { "after" };
            if !artifacts.is_empty() {
                abridge = without_long_strings;
            }
            section(&mut text, &format!("{layer}, {whose} {plugin}"), ir.as_deref().map(abridge).as_deref());
            // An artifact's name may hold a hash.
            artifacts.iter().for_each(|it| section(&mut text, &format!("artifact of {plugin}"), it.text.as_deref()));
        }
    }
    text
}

pub fn members(members: &[Symbol]) -> String {
    Vec::from_iter(members.iter().map(ToString::to_string)).join(", ")
}

/// Host code embeds its artifacts as strings, which nobody can review.
fn without_long_strings(ir: &str) -> String {
    let (mut text, mut rest) = (String::new(), ir);
    while let Some((before, after)) = rest.split_once('"') {
        let mut is_escaped = false;
        let ends = |c: char| {
            let is_end = c == '\n' || c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            is_end
        };
        let (string, after) = after.split_at(after.find(ends).unwrap_or(after.len()));
        match string.len() {
            ..=LONGEST_HOST_STRING => _ = write!(text, "{before}\"{string}"),
            length => _ = write!(text, "{before}\"… {length} bytes …"),
        }
        let (end, after) = after.split_at(after.len().min(1));
        text += end;
        rest = after;
    }
    text + rest
}

/// A plugin's text may have any line ends and control characters, which would not survive a checkout.
fn section(text: &mut String, title: &str, body: Option<&str>) {
    let Some(body) = body.map(str::trim_end) else { return };
    _ = writeln!(text, "\n== {title} ==");
    let body = body.replace("\r\n", "\n");
    *text += &Vec::from_iter(body.split('\t').map(printable)).join("\t");
    text.push('\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_strings_are_left_out() {
        let long = r#"\"\\"#.repeat(LONGEST_HOST_STRING);
        let ir = format!("rune '\"'\nf(\"a\\\"b\", \"{long}\", \"\")\n");
        assert_eq!(without_long_strings(&ir), "rune '\"'\nf(\"a\\\"b\", \"… 4000 bytes …\", \"\")\n");
    }
}
