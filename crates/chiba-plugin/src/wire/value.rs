//! IR, names and files as they stand in messages.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chiba_ir::{ParseError, Symbol, Type};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::message::without_place;
use super::{Decoded, Json, from_json, to_json};
use crate::recording::Ir;
use crate::{Artifact, Hook};

/// An expression takes at least two levels, so this keeps trees within the depth that IR text may have.
const MAX_JSON_DEPTH: usize = 50_000;

/// How IR is written in messages. Both sides read either form.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum IrFormat {
    #[default]
    Text,
    Json,
}

impl IrFormat {
    pub(super) fn of(ir: &Json) -> Self {
        if ir.get().starts_with('"') { Self::Text } else { Self::Json }
    }

    pub(super) fn write_unit(self, unit: &(impl Display + Serialize)) -> Json {
        match self {
            Self::Text => to_json(&unit.to_string()),
            Self::Json => to_json(unit),
        }
    }

    pub(super) fn write(self, ir: &Ir) -> Json {
        match ir {
            Ir::Cir(unit) => self.write_unit(&**unit),
            Ir::Bir(unit) => self.write_unit(&**unit),
        }
    }
}

pub(super) fn read_ir(ir: &Json, hook: Hook) -> Decoded<Ir> {
    Ok(match hook {
        Hook::BeforeBir => Ir::Cir(Arc::new(read_unit(ir)?)),
        Hook::BeforeLir => Ir::Bir(Arc::new(read_unit(ir)?)),
    })
}

pub(super) fn read_unit<U: FromStr<Err = ParseError> + DeserializeOwned>(ir: &Json) -> Decoded<U> {
    match IrFormat::of(ir) {
        IrFormat::Text => from_json::<String>(ir)?.parse().map_err(|error: ParseError| error.to_string()),
        IrFormat::Json if depth(ir.get()) > MAX_JSON_DEPTH => {
            Err(format!("it is nested more than {MAX_JSON_DEPTH} levels deep"))
        }
        IrFormat::Json => {
            let mut deserializer = serde_json::Deserializer::from_str(ir.get());
            deserializer.disable_recursion_limit();
            U::deserialize(&mut deserializer).map_err(|error| without_place(&error))
        }
    }
}

/// How deep the brackets of well-formed JSON go.
fn depth(json: &str) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Also takes a plain path that IR text would quote, since `scc` lists those.
pub(super) fn read_symbol(text: &str) -> Decoded<Symbol> {
    match text.parse() {
        Ok(symbol) => Ok(symbol),
        Err(_) if !text.is_empty() && !text.contains(['[', '`']) => Ok(Symbol::new(text)),
        Err(error) => Err(format!("`{text}` is not a symbol: {}", error.message)),
    }
}

pub(super) fn read_type(text: &str) -> Decoded<Type> {
    text.parse().map_err(|error: ParseError| format!("`{text}` is not a type: {}", error.message))
}

pub(super) fn read_all<T>(texts: &[String], read: impl Fn(&str) -> Decoded<T>) -> Decoded<Vec<T>> {
    texts.iter().map(|text| read(text)).collect()
}

pub(super) fn write_all(items: &[impl Display]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

pub(super) fn write_bytes(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub(super) fn read_bytes(base64: &str, owner: &str) -> Decoded<Vec<u8>> {
    BASE64_STANDARD.decode(base64).map_err(|error| format!("`{owner}` is not valid base64: {error}"))
}

/// The names of a unit's members.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Members {
    pub scc: Vec<String>,
    /// Those of the first member that is an instance.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub type_args: Vec<String>,
    /// Given only if `scc` leaves out type arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub symbols: Vec<String>,
}

impl Members {
    pub fn new(members: &[Symbol]) -> Self {
        let scc = members.iter().map(|member| member.path.to_string()).collect();
        match members.iter().find(|member| !member.type_args.is_empty()) {
            Some(instance) => Self { scc, type_args: write_all(&instance.type_args), symbols: write_all(members) },
            None => Self { scc, ..Self::default() },
        }
    }

    pub fn read(&self) -> Decoded<Vec<Symbol>> {
        if self.symbols.is_empty() {
            return Ok(self.scc.iter().map(|path| Symbol::new(path.as_str())).collect());
        }
        read_all(&self.symbols, read_symbol)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct File {
    name: String,
    base64: Option<String>,
    #[serde(skip_serializing)]
    text: Option<String>,
}

pub(super) fn write_files(artifacts: &[Artifact]) -> Vec<File> {
    let write = |it: &Artifact| File { name: it.name.clone(), base64: Some(write_bytes(&it.bytes)), text: None };
    artifacts.iter().map(write).collect()
}

pub(super) fn read_files(files: Vec<File>) -> Decoded<Vec<Artifact>> {
    let read = |File { name, base64, text }| match (base64, text) {
        (Some(base64), None) => read_bytes(&base64, &name).map(|bytes| Artifact::new(name, bytes)),
        (None, Some(text)) => Ok(Artifact::new(name, text)),
        _ => Err(format!("the artifact `{name}` must have either `base64` or `text`")),
    };
    files.into_iter().map(read).collect()
}
