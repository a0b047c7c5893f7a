//! Hover, definitions, references and highlights.

use chiba_ide::{Role, View};
use lsp_types::{Location, ReferenceParams, TextDocumentIdentifier, TextDocumentPositionParams};
use serde_json::{Value, json};

use crate::context::{Context, Document};
use crate::transport::Reply;

/// Asks a feature about the request's place.
pub fn at<R>(
    document: &Document<'_>,
    place: &TextDocumentPositionParams,
    feature: impl FnOnce(&View<'_>, &str, usize) -> R,
) -> R {
    feature(document.program.view, document.file, document.lines.offset(place.position))
}

pub fn hover(context: &mut Context<'_, '_>, place: TextDocumentPositionParams) -> Reply<Option<Value>> {
    let formats = context.client.capability("textDocument/hover/contentFormat").as_array();
    let takes_markdown = formats.is_none_or(|formats| formats.contains(&json!("markdown")));
    let answer = context.in_document(&place.text_document.uri, |document| {
        let hover = at(document, &place, chiba_ide::hover)?;
        let (kind, value) =
            if takes_markdown { ("markdown", hover.markdown()) } else { ("plaintext", hover.plain_text()) };
        Some(json!({ "contents": { "kind": kind, "value": value }, "range": document.lines.range(&hover.range) }))
    });
    answer.map(Option::flatten)
}

pub fn definition(context: &mut Context<'_, '_>, place: TextDocumentPositionParams) -> Reply<Option<Vec<Location>>> {
    context.in_document(&place.text_document.uri, |document| {
        at(document, &place, chiba_ide::definition).iter().map(|it| document.program.location(it)).collect()
    })
}

/// The definition of the name at a place, or else that place. Every root that can mention the name has its file.
pub fn home(context: &mut Context<'_, '_>, place: &TextDocumentPositionParams) -> Reply<TextDocumentPositionParams> {
    let home = context.in_document(&place.text_document.uri, |document| {
        let Location { uri, range } = document.program.location(&at(document, place, chiba_ide::home)?);
        Some(TextDocumentPositionParams { text_document: TextDocumentIdentifier { uri }, position: range.start })
    })?;
    Ok(home.flatten().unwrap_or_else(|| place.clone()))
}

/// By which the places that several roots give are put in order, and told apart.
pub fn order(Location { uri, range }: &Location) -> (&str, u32, u32) {
    (&uri.0, range.start.line, range.start.character)
}

pub fn references(context: &mut Context<'_, '_>, params: ReferenceParams) -> Reply<Vec<Location>> {
    let home = home(context, &params.text_document_position_params)?;
    let found = context.in_each_root(&home.text_document.uri, |document| {
        let found = at(document, &home, chiba_ide::references).into_iter();
        let wanted = found.filter(|it| params.context.include_declaration || it.role != Role::Definition);
        wanted.map(|it| document.program.location(&it.location)).collect::<Vec<_>>()
    })?;
    let mut found: Vec<Location> = found.into_iter().flatten().collect();
    found.sort_by(|a, b| order(a).cmp(&order(b)));
    found.dedup();
    Ok(found)
}

pub fn highlights(context: &mut Context<'_, '_>, place: TextDocumentPositionParams) -> Reply<Option<Vec<Value>>> {
    const READ: u8 = 2;
    const WRITE: u8 = 3;
    context.in_document(&place.text_document.uri, |document| {
        let highlight = |(range, role)| {
            json!({ "range": document.lines.range(&range), "kind": if role == Role::Read { READ } else { WRITE } })
        };
        at(document, &place, chiba_ide::highlights).into_iter().map(highlight).collect()
    })
}
