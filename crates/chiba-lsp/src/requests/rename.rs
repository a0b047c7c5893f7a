//! Renaming, in every root that has the definition.

use std::collections::BTreeMap;

use chiba_ide::Refusal;
use lsp_server::{ErrorCode, ResponseError};
use lsp_types::{Range, RenameParams, TextDocumentPositionParams, Uri};
use serde_json::{Value, json};

use super::navigation::{at, home, order};
use crate::context::Context;
use crate::transport::{Reply, error};

fn refuse(refusal: Refusal) -> ResponseError {
    error(ErrorCode::RequestFailed, refusal.to_string())
}

/// Refuses a file that no root has as its own.
fn check_owned(context: &mut Context<'_, '_>, uri: &Uri) -> Reply<()> {
    let owned = context.in_document(uri, |document| chiba_ide::check_owned(document.program.view, document.file))?;
    owned.unwrap_or(Ok(())).map_err(refuse)
}

pub fn prepare(context: &mut Context<'_, '_>, place: TextDocumentPositionParams) -> Reply<Option<Range>> {
    let range = context.in_document(&place.text_document.uri, |document| {
        Ok(at(document, &place, chiba_ide::prepare_rename)?.map(|range| document.lines.range(&range)))
    })?;
    let Some(range) = range.transpose().map_err(refuse)?.flatten() else { return Ok(None) };
    let home = home(context, &place)?;
    check_owned(context, &home.text_document.uri)?;
    Ok(Some(range))
}

pub fn rename(context: &mut Context<'_, '_>, params: RenameParams) -> Reply<Value> {
    let place = params.text_document_position_params;
    if prepare(context, place.clone())?.is_none() {
        return Err(refuse(Refusal::no_name()));
    }
    let home = home(context, &place)?;
    let answers = context.in_each_root(&home.text_document.uri, |document| {
        // A root may leave the definition out, as it does with another package's `main`.
        if at(document, &home, chiba_ide::prepare_rename)?.is_none() {
            return Ok(Vec::new());
        }
        let found = at(document, &home, |view, file, offset| chiba_ide::rename(view, file, offset, &params.new_name))?;
        Ok(found.into_iter().map(|it| (document.program.location(&it.location), it.text)).collect())
    })?;
    let mut edits = answers.into_iter().collect::<Result<Vec<_>, _>>().map_err(refuse)?.concat();
    edits.sort_by(|a, b| order(&a.0).cmp(&order(&b.0)));
    edits.dedup();
    let mut changes = BTreeMap::new();
    for in_file in edits.chunk_by(|a, b| a.0.uri == b.0.uri) {
        let uri = &in_file[0].0.uri;
        check_owned(context, uri)?;
        let edits = in_file.iter().map(|(location, text)| json!({ "range": location.range, "newText": text }));
        changes.insert(&uri.0, edits.collect::<Value>());
    }
    Ok(json!({ "changes": changes }))
}
