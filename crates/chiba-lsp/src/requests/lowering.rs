//! What the plugins did to a definition. Only a root's background knows, so these answers come from there.

use std::time::{Duration, Instant};

use chiba_pipeline::{ChainStep, Journey, OutcomeKind, Session, Text, bug};
use lsp_types::{CodeLensParams, Range, TextDocumentPositionParams, Uri};
use serde_json::{Value, json};

use super::{Answer, Responder, now};
use crate::context::Context;
use crate::transport::{Reply, bug_error};
use crate::workspace::{Plugins, Root};

const COMMAND: &str = "chiba.showLowering";
/// How long lenses wait for a plugin in another process, before the last ones are given again.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn lenses(context: &mut Context<'_, '_>, params: CodeLensParams, responder: Responder) -> Reply<Answer> {
    let uri = params.text_document.uri;
    let definitions = context.in_document(&uri, |document| {
        let found = chiba_ide::lowerables(document.program.view, document.file).into_iter();
        found.map(|it| (it.path, document.lines.range(&it.name))).collect::<Vec<_>>()
    })?;
    let root = context.root_of(&uri).filter(|root| root.plugins != Plugins::None);
    let Some((definitions, root)) = definitions.zip(root) else { return now(json!([])) };
    let titles = root.lens_titles.clone();
    let all_lenses = move |definitions: &[(String, Range)]| -> Value {
        definitions.iter().filter_map(|(path, range)| Some(lens(&uri, *range, &titles.get(path)?))).collect()
    };
    let fallback =
        (root.plugins == Plugins::InOtherProcesses).then(|| (Instant::now() + PATIENCE, all_lenses(&definitions)));
    let titles = root.lens_titles.clone();
    ask(root, responder, move |session| {
        let paths: Vec<&str> = definitions.iter().map(|(path, _)| path.as_str()).collect();
        for (path, units) in paths.iter().zip(journeys(session, &paths, &[])) {
            titles.set(path, title(&units));
        }
        all_lenses(&definitions)
    });
    Ok(Answer::Later(fallback))
}

fn journeys(session: &mut Session, definitions: &[&str], texts: &[Text]) -> Vec<Vec<Journey>> {
    session.journeys(|all| all.of_definitions(definitions).iter().map(|sccs| all.map(sccs, texts, |it| it)).collect())
}

fn lens(uri: &Uri, range: Range, title: &str) -> Value {
    json!({ "range": range, "command": { "title": title, "command": COMMAND, "arguments": [uri, range.start] } })
}

fn title(units: &[Journey]) -> Option<String> {
    let mut deeds = Vec::new();
    for ChainStep { plugin, outcome, .. } in units.iter().flat_map(|unit| &unit.chain) {
        let deed = match outcome {
            OutcomeKind::Rewrite => format!("rewritten by {plugin}"),
            OutcomeKind::TakeOver => format!("taken over by {plugin}"),
            OutcomeKind::Decline | OutcomeKind::Error => continue,
        };
        if !deeds.contains(&deed) {
            deeds.push(deed);
        }
    }
    (!deeds.is_empty()).then(|| deeds.join(", "))
}

pub fn lowering(
    context: &mut Context<'_, '_>,
    TextDocumentPositionParams { text_document, position }: TextDocumentPositionParams,
    responder: Responder,
) -> Reply<Answer> {
    let definition = context.in_document(&text_document.uri, |document| {
        chiba_ide::lowerable_at(document.program.view, document.file, document.lines.offset(position))
    })?;
    let Some((definition, root)) = definition.flatten().zip(context.root_of(&text_document.uri)) else {
        return now(Value::Null);
    };
    let skipped = context.skipped_plugins(&text_document.uri);
    ask(root, responder, move |session| {
        let mut units = journeys(session, &[&definition.path], &[Text::Cir, Text::Bir, Text::Lir]).concat();
        units.iter_mut().for_each(|unit| unit.chain.retain(|step| skipped.iter().all(|name| **name != *step.plugin)));
        let units: Vec<Value> = units.iter().map(describe).collect();
        let none = || json!({ "members": [], "chain": [], "cir": null, "bir": null, "lir": null });
        let mut answer = units.first().cloned().unwrap_or_else(none);
        (answer["definition"], answer["units"]) = (definition.path.into(), units.into());
        answer
    });
    Ok(Answer::Later(None))
}

fn describe(Journey { members, chain, cir, bir, lir, .. }: &Journey) -> Value {
    let members: Vec<String> = members.iter().map(ToString::to_string).collect();
    let step = |ChainStep { plugin, hook, outcome, ir, .. }: &ChainStep| json!({ "plugin": plugin, "hook": hook.name(), "outcome": outcome.name(), "ir": ir });
    json!({ "members": members, "chain": Value::from_iter(chain.iter().map(step)), "cir": cir, "bir": bir, "lir": lir })
}

fn ask(root: &Root, responder: Responder, question: impl FnOnce(&mut Session) -> Value + Send + 'static) {
    root.ask_background(Box::new(move |session| {
        responder.send(session.and_then(|session| bug::catch(|| question(session))).map_err(bug_error));
    }));
}
