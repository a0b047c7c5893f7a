//! Quick fixes.

use chiba_ide::{Edit, Fix};
use lsp_types::Range;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::context::Context;
use crate::transport::Reply;

const QUICK_FIX: &str = "quickfix";

/// The client's diagnostics go back to it as they came.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    text_document: lsp_types::TextDocumentIdentifier,
    range: Range,
    #[serde(default)]
    context: Value,
}

pub fn code_actions(context: &mut Context<'_, '_>, params: Params) -> Reply<Vec<Value>> {
    let only = params.context["only"].as_array();
    if only.is_some_and(|kinds| !kinds.is_empty() && !kinds.iter().any(|kind| kind == QUICK_FIX || kind == "")) {
        return Ok(Vec::new());
    }
    let (uri, shown) = (&params.text_document.uri, params.context["diagnostics"].as_array().map_or(&[][..], |it| it));
    let actions = context.in_document(uri, |document| {
        // Some clients send the diagnostics of the whole line with the cursor's place.
        let ranges = shown.iter().filter_map(|diagnostic| Range::deserialize(&diagnostic["range"]).ok());
        let ranges: Vec<_> = ranges.chain([params.range]).map(|range| document.lines.offsets(range)).collect();
        let fixes = chiba_ide::quick_fixes(document.program.view, document.file, &ranges);
        let action = |fix: &Fix| {
            let place = json!(document.lines.range(&fix.range));
            let own: Vec<_> = shown.iter().filter(|it| it["code"] == fix.code && it["range"] == place).collect();
            let edit = |Edit { range, text }: &Edit| json!({ "range": document.lines.range(range), "newText": text });
            json!({
                "title": fix.title,
                "kind": QUICK_FIX,
                "diagnostics": own,
                "isPreferred": fixes.iter().filter(|other| other.range == fix.range).count() == 1,
                "edit": { "changes": { uri.to_string(): fix.edits.iter().map(edit).collect::<Vec<_>>() } },
            })
        };
        fixes.iter().map(action).collect()
    })?;
    Ok(actions.unwrap_or_default())
}
