//! The requests, and the capabilities that announce them.

mod completion;
mod decorations;
mod fixes;
mod lowering;
mod navigation;
mod rename;
mod symbols;

use std::sync::mpsc::Sender;
use std::time::Instant;

use lsp_server::ErrorCode;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::client::Client;
use crate::context::Context;
use crate::server::inbox::Event;
use crate::transport::{Reply, error};

pub fn capabilities(client: &Client) -> Value {
    json!({
        "completionProvider": { "triggerCharacters": ["."] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","], "retriggerCharacters": [")"] },
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "codeLensProvider": { "resolveProvider": false },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        // The protocol allows options only for a client that can prepare.
        "renameProvider": match client.can("textDocument/rename/prepareSupport") {
            true => json!({ "prepareProvider": true }),
            false => json!(true),
        },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "inlayHintProvider": true,
        "semanticTokensProvider": { "legend": decorations::legend(), "full": true, "range": true },
    })
}

pub fn dispatch(context: &mut Context<'_, '_>, method: &str, params: Value, responder: Responder) -> Reply<Answer> {
    match method {
        "textDocument/codeLens" => lowering::lenses(context, parse(params)?, responder),
        "chiba/lowering" => lowering::lowering(context, parse(params)?, responder),
        "textDocument/hover" => now(navigation::hover(context, parse(params)?)?),
        "textDocument/definition" => now(navigation::definition(context, parse(params)?)?),
        "textDocument/references" => now(navigation::references(context, parse(params)?)?),
        "textDocument/documentHighlight" => now(navigation::highlights(context, parse(params)?)?),
        "textDocument/prepareRename" => now(rename::prepare(context, parse(params)?)?),
        "textDocument/rename" => now(rename::rename(context, parse(params)?)?),
        "textDocument/documentSymbol" => now(symbols::of_document(context, parse(params)?)?),
        "workspace/symbol" => now(symbols::of_workspace(context, parse(params)?)?),
        "textDocument/inlayHint" => now(decorations::inlay_hints(context, parse(params)?)?),
        "textDocument/semanticTokens/full" | "textDocument/semanticTokens/range" => {
            now(decorations::semantic_tokens(context, parse(params)?)?)
        }
        "textDocument/completion" => now(completion::complete(context, parse(params)?)?),
        "textDocument/signatureHelp" => now(completion::signature_help(context, parse(params)?)?),
        "textDocument/codeAction" => now(fixes::code_actions(context, parse(params)?)?),
        "initialize" => Err(error(ErrorCode::InvalidRequest, "the server is already initialized")),
        _ => Err(error(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
    }
}

pub enum Answer {
    Now(Box<RawValue>),
    /// It will come through the [`Responder`]. With a time, the value is the answer if none has come by then.
    Later(Option<(Instant, Value)>),
}

/// Answers one request from another thread.
pub struct Responder {
    pub ticket: u64,
    pub events: Sender<Event>,
}

impl Responder {
    fn send(&self, reply: Reply<Value>) {
        _ = self.events.send(Event::Answer(self.ticket, reply));
    }
}

impl Drop for Responder {
    // This is ignored unless the request is still waiting, as when its project has been closed.
    fn drop(&mut self) {
        self.send(Err(error(ErrorCode::ContentModified, "the project has changed")));
    }
}

fn parse<P: DeserializeOwned>(params: Value) -> Reply<P> {
    serde_json::from_value(params)
        .map_err(|fault| error(ErrorCode::InvalidParams, format!("the parameters are wrong: {fault}")))
}

/// For a handler that answers at once: `now(hover::hover(context, parse(params)?)?)`.
fn now(result: impl Serialize) -> Reply<Answer> {
    to_raw_value(&result).map(Answer::Now).map_err(|fault| error(ErrorCode::InternalError, fault.to_string()))
}
