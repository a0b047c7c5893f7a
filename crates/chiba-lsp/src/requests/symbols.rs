//! The symbols of a file, and of the workspace.

use chiba_ide::{DocumentSymbol, Kind, MOST_SYMBOLS};
use lsp_types::{DocumentSymbolParams, Uri, WorkspaceSymbolParams};
use serde_json::{Value, json};

use super::navigation::order;
use crate::context::Context;
use crate::lines::Lines;
use crate::transport::Reply;

/// The protocol's `SymbolKind`.
fn symbol_kind(kind: Kind) -> u8 {
    match kind {
        Kind::Namespace => 3,
        Kind::Method => 6,
        Kind::Field => 8,
        Kind::Data => 10,
        Kind::Function => 12,
        Kind::Parameter | Kind::Variable | Kind::Label => 13,
        Kind::Static => 14,
        Kind::Constructor => 22,
        Kind::Record => 23,
        Kind::Type | Kind::TypeParameter => 26,
    }
}

pub fn of_document(context: &mut Context<'_, '_>, params: DocumentSymbolParams) -> Reply<Option<Vec<Value>>> {
    let uri = params.text_document.uri;
    let takes_nesting = context.client.can("textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
    context.in_document(&uri, |document| {
        let symbols = chiba_ide::document_symbols(document.program.view, document.file);
        if takes_nesting { nested(&symbols, &document.lines) } else { flat(&symbols, None, &uri, &document.lines) }
    })
}

fn nested(symbols: &[DocumentSymbol], lines: &Lines) -> Vec<Value> {
    let convert = |symbol: &DocumentSymbol| {
        json!({
            "name": symbol.name,
            "detail": symbol.detail,
            "kind": symbol_kind(symbol.kind),
            "range": lines.range(&symbol.range),
            "selectionRange": lines.range(&symbol.name_range),
            "children": nested(&symbol.children, lines),
        })
    };
    symbols.iter().map(convert).collect()
}

fn flat(symbols: &[DocumentSymbol], container: Option<&str>, uri: &Uri, lines: &Lines) -> Vec<Value> {
    let convert = |symbol: &DocumentSymbol| {
        let location = lsp_types::Location::new(uri.clone(), lines.range(&symbol.range));
        let own = information(&symbol.name, symbol.kind, container.unwrap_or_default(), &location);
        [own].into_iter().chain(flat(&symbol.children, Some(&symbol.name), uri, lines))
    };
    symbols.iter().flat_map(convert).collect()
}

fn information(name: &str, kind: Kind, container: &str, location: &lsp_types::Location) -> Value {
    json!({ "name": name, "kind": symbol_kind(kind), "containerName": container, "location": location })
}

pub fn of_workspace(context: &mut Context<'_, '_>, params: WorkspaceSymbolParams) -> Reply<Vec<Value>> {
    let found = context.in_each_program(|program| {
        let found = chiba_ide::workspace_symbols(program.view, &params.query).into_iter();
        found.map(|symbol| (program.location(&symbol.location), symbol)).collect::<Vec<_>>()
    })?;
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    // Roots share files, and each ranks its own higher.
    found.sort_by(|a, b| (order(&a.0), a.1.rank).cmp(&(order(&b.0), b.1.rank)));
    found.dedup_by(|a, b| a.0 == b.0);
    found.sort_by_key(|(_, symbol)| symbol.rank);
    let best = found.iter().take(MOST_SYMBOLS);
    Ok(best.map(|(location, symbol)| information(&symbol.name, symbol.kind, &symbol.container, location)).collect())
}
