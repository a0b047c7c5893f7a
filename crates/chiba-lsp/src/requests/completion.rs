//! Completion and signature help.

use std::ops::Range;

use chiba_ide::{Completion, Extent, OfferKind};
use lsp_types::{CompletionItemKind, TextDocumentPositionParams, TextEdit};
use serde::Serialize;
use serde_json::{Value, json};

use crate::client::Client;
use crate::context::Context;
use crate::lines::Encoding;
use crate::transport::Reply;

/// A list is long, and building it as a [`Value`] would take longer than finding it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct List {
    is_incomplete: bool,
    items: Vec<Item>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    label: String,
    kind: CompletionItemKind,
    detail: String,
    sort_text: String,
    text_edit: TextEdit,
    #[serde(skip_serializing_if = "Option::is_none")]
    documentation: Option<Value>,
}

pub fn complete(context: &mut Context<'_, '_>, at: TextDocumentPositionParams) -> Reply<Option<List>> {
    let list = context.in_document(&at.text_document.uri, |document| {
        let found = chiba_ide::completions(document.program.view, document.file, document.lines.offset(at.position))?;
        let range = document.lines.range(&found.range);
        let format = docs_format(document.program.client, "completion/completionItem");
        let item = |(index, Completion { label, text, kind, detail, docs })| Item {
            label,
            kind: item_kind(kind),
            detail,
            sort_text: format!("{index:04}"),
            text_edit: TextEdit { range, new_text: text },
            documentation: docs.map(|docs| format.wrap(docs)),
        };
        let items = found.items.into_iter().enumerate().map(item).collect();
        Some(List { is_incomplete: found.extent == Extent::Incomplete, items })
    })?;
    Ok(list.map(Option::unwrap_or_default))
}

fn item_kind(kind: OfferKind) -> CompletionItemKind {
    match kind {
        OfferKind::Local => CompletionItemKind::Variable,
        OfferKind::Field => CompletionItemKind::Field,
        OfferKind::Method => CompletionItemKind::Method,
        OfferKind::Function => CompletionItemKind::Function,
        OfferKind::Static => CompletionItemKind::Constant,
        OfferKind::Constructor => CompletionItemKind::EnumMember,
        OfferKind::Data => CompletionItemKind::Enum,
        OfferKind::Type => CompletionItemKind::Struct,
        OfferKind::TypeParameter => CompletionItemKind::TypeParameter,
        OfferKind::Namespace => CompletionItemKind::Module,
        OfferKind::Keyword => CompletionItemKind::Keyword,
    }
}

pub fn signature_help(context: &mut Context<'_, '_>, at: TextDocumentPositionParams) -> Reply<Option<Value>> {
    const SIGNATURE: &str = "signatureHelp/signatureInformation";
    let help = context.in_document(&at.text_document.uri, |document| {
        chiba_ide::signature_help(document.program.view, document.file, document.lines.offset(at.position))
    })?;
    let (client, Some(help)) = (context.client, help.flatten()) else { return Ok(None) };
    let takes_offsets = client.can(&format!("textDocument/{SIGNATURE}/parameterInformation/labelOffsetSupport"));
    let units = |end: usize| match client.encoding() {
        Encoding::Utf8 => end,
        Encoding::Utf16 => help.label[..end].encode_utf16().count(),
    };
    let parameter = |bytes: &Range<usize>| match takes_offsets {
        true => json!({ "label": [units(bytes.start), units(bytes.end)] }),
        false => json!({ "label": help.label[bytes.clone()] }),
    };
    let parameters: Vec<Value> = help.params.iter().map(parameter).collect();
    let mut signature = json!({ "label": help.label, "parameters": parameters, "activeParameter": help.active });
    if let Some(docs) = help.docs {
        signature["documentation"] = docs_format(client, SIGNATURE).wrap(docs);
    }
    Ok(Some(json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": help.active })))
}

#[derive(Clone, Copy)]
enum DocsFormat {
    Markdown,
    Plain,
}

fn docs_format(client: &Client, feature: &str) -> DocsFormat {
    let formats = client.capability(&format!("textDocument/{feature}/documentationFormat"));
    if formats.as_array().is_some_and(|it| it.contains(&json!("markdown"))) {
        DocsFormat::Markdown
    } else {
        DocsFormat::Plain
    }
}

impl DocsFormat {
    fn wrap(self, docs: String) -> Value {
        match self {
            Self::Markdown => json!({ "kind": "markdown", "value": docs }),
            Self::Plain => docs.into(),
        }
    }
}
