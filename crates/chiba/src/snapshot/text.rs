//! The text that records one SCC's lowering.

use std::fmt::Write;

use chiba_pipeline::{ChainStep, Journey, OutcomeKind};
use chiba_plugin::Hook;

/// The outcomes, then each text that the journey has, in the order in which they were made. It has no file's header.
pub fn render(journey: &Journey) -> String {
    let members: Vec<String> = journey.members.iter().map(ToString::to_string).collect();
    let mut text = format!("scc: {}\n", members.join(", "));
    for hook in [Hook::BeforeBir, Hook::BeforeLir] {
        let steps = || journey.chain.iter().filter(|step| step.hook == hook);
        for step in steps().filter(|step| step.outcome != OutcomeKind::Decline) {
            _ = writeln!(text, "{}: {} {}", hook.name(), step.plugin, step.outcome.name());
        }
        // The order of plugins that all decline changes nothing, so it is not recorded.
        let mut declining: Vec<&str> =
            steps().filter(|step| step.outcome == OutcomeKind::Decline).map(|step| &*step.plugin).collect();
        declining.sort_unstable();
        declining.iter().for_each(|plugin| _ = writeln!(text, "{}: {plugin} decline", hook.name()));
    }
    let layers = [("cir", &journey.cir, Some(Hook::BeforeBir)), ("bir", &journey.bir, Some(Hook::BeforeLir))];
    for (layer, ir, hook) in layers.into_iter().chain([("lir", &journey.lir, None)]) {
        section(&mut text, layer, ir);
        for ChainStep { plugin, outcome, ir, artifacts, .. } in journey.chain.iter().filter(|it| Some(it.hook) == hook)
        {
            let whose = if *outcome == OutcomeKind::TakeOver { "host code of" } else { "after" };
            section(&mut text, &format!("{layer}, {whose} {plugin}"), ir);
            artifacts.iter().for_each(|it| section(&mut text, &format!("artifact of {plugin}"), &it.text));
        }
    }
    text
}

fn section(text: &mut String, title: &str, body: &Option<String>) {
    body.iter().for_each(|body| _ = writeln!(text, "\n== {title} ==\n{}", body.trim_end_matches('\n')));
}
