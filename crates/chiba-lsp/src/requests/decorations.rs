//! Inlay hints and semantic tokens.

use chiba_ide::{Kind, NameOrigin, Role, SemanticToken, TokenClass, TypeHint};
use lsp_types::{InlayHintParams, Position, Range, TextDocumentIdentifier};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::context::Context;
use crate::lines::Lines;
use crate::transport::Reply;

pub fn inlay_hints(context: &mut Context<'_, '_>, params: InlayHintParams) -> Reply<Option<Vec<Value>>> {
    const TYPE_HINT: u8 = 1;
    context.in_document(&params.text_document.uri, |document| {
        let hint = |TypeHint { offset, ty }| {
            json!({ "position": document.lines.position(offset), "label": format!(": {ty}"), "kind": TYPE_HINT })
        };
        let range = document.lines.offsets(params.range);
        chiba_ide::inlay_hints(document.program.view, document.file, range).into_iter().map(hint).collect()
    })
}

/// Declares an enum whose variants are numbered as the legend lists them.
macro_rules! legend {
    ($name:ident: $($variant:ident),*) => {
        #[derive(Clone, Copy, Serialize)]
        #[serde(rename_all = "camelCase")]
        enum $name { $($variant),* }

        impl $name {
            const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}

legend!(TokenType: Namespace, Struct, Enum, Type, TypeParameter, Function, Method, Variable, Property, EnumMember,
    Parameter, Label, Keyword, Comment, String, Number, Decorator);
legend!(Modifier: Declaration, Modification, DefaultLibrary, Static, Readonly, Documentation);

pub fn legend() -> Value {
    json!({ "tokenTypes": TokenType::ALL, "tokenModifiers": Modifier::ALL })
}

/// Of a request for the whole file, or for a range.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenParams {
    text_document: TextDocumentIdentifier,
    range: Option<Range>,
}

#[derive(Serialize)]
pub struct Tokens {
    data: Vec<u32>,
}

pub fn semantic_tokens(context: &mut Context<'_, '_>, params: TokenParams) -> Reply<Option<Tokens>> {
    context.in_document(&params.text_document.uri, |document| {
        let range = params.range.map_or(0..usize::MAX, |range| document.lines.offsets(range));
        encode(&chiba_ide::semantic_tokens(document.program.view, document.file, range), &document.lines)
    })
}

/// Five numbers for each, of which the place is relative to the token before.
fn encode(tokens: &[SemanticToken], lines: &Lines) -> Tokens {
    let (mut data, mut last) = (Vec::with_capacity(5 * tokens.len()), Position::new(0, 0));
    for token in tokens {
        let Range { start, end } = lines.range(&token.range);
        let column = if start.line == last.line { start.character - last.character } else { start.character };
        let (ty, modifiers) = (token_type(token.class) as u32, modifiers(token.class));
        data.extend([start.line - last.line, column, end.character - start.character, ty, modifiers]);
        last = start;
    }
    Tokens { data }
}

fn token_type(class: TokenClass) -> TokenType {
    match class {
        TokenClass::Name { kind, .. } => match kind {
            Kind::Namespace => TokenType::Namespace,
            Kind::Record => TokenType::Struct,
            Kind::Data => TokenType::Enum,
            Kind::Type => TokenType::Type,
            Kind::TypeParameter => TokenType::TypeParameter,
            Kind::Function => TokenType::Function,
            Kind::Method => TokenType::Method,
            Kind::Static | Kind::Variable => TokenType::Variable,
            Kind::Field => TokenType::Property,
            Kind::Constructor => TokenType::EnumMember,
            Kind::Parameter => TokenType::Parameter,
            Kind::Label => TokenType::Label,
        },
        TokenClass::Keyword => TokenType::Keyword,
        TokenClass::Comment | TokenClass::DocComment => TokenType::Comment,
        TokenClass::String => TokenType::String,
        TokenClass::Number => TokenType::Number,
        TokenClass::Atom => TokenType::EnumMember,
        TokenClass::Attribute => TokenType::Decorator,
    }
}

fn modifiers(class: TokenClass) -> u32 {
    let bit = |modifier: Modifier, applies: bool| u32::from(applies) << modifier as u32;
    let TokenClass::Name { kind, role, origin } = class else {
        return bit(Modifier::Documentation, class == TokenClass::DocComment);
    };
    bit(Modifier::Declaration, role == Role::Definition)
        | bit(Modifier::Modification, role == Role::Write)
        | bit(Modifier::DefaultLibrary, origin == NameOrigin::Prelude)
        | bit(Modifier::Static, kind == Kind::Static)
        | bit(Modifier::Readonly, kind == Kind::Static)
}
