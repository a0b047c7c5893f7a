//! Joins the units' bytecode into a program: a script that starts the machine, a zero byte, and the functions.

use std::collections::BTreeMap;
use std::env;
use std::sync::Arc;

use chiba_plugin::ir::Symbol;
use chiba_plugin::{Error, LinkUnit};

use crate::bytecode::{self, Function, Opcode};

pub fn program(entry: &Symbol, units: &[Arc<LinkUnit>]) -> Result<Vec<u8>, Error> {
    let machine = env::current_exe().map_err(|error| Error::new(format!("it cannot find itself: {error}")))?;
    let machine = machine.to_str().ok_or_else(|| Error::new("its own path is not UTF-8"))?;
    // A `#!` line cannot hold a path that is long or has a space, so the shell starts the machine.
    let script = format!("#!/bin/sh\nexec '{}' run \"$0\"\n\0", machine.replace('\'', r"'\''"));
    Ok([script.into_bytes(), bytecode::encode(&resolve(entry, units)?)].concat())
}

pub fn load(program: &[u8]) -> Option<Vec<Function>> {
    bytecode::decode(program.splitn(2, |&byte| byte == 0).nth(1)?).filter(|functions| !functions.is_empty())
}

/// The entry and then all that it reaches, with numbers in place of names.
fn resolve(entry: &Symbol, units: &[Arc<LinkUnit>]) -> Result<Vec<Function>, Error> {
    let mut available = BTreeMap::new();
    for artifact in units.iter().flat_map(|unit| &unit.artifacts) {
        let functions = bytecode::decode(&artifact.bytes);
        let functions = functions.ok_or_else(|| Error::new(format!("`{}` is not bytecode", artifact.name)))?;
        available.extend(functions.into_iter().map(|function| (function.symbol.clone(), function)));
    }
    let (mut functions, mut statics) = (Numbering::default(), Numbering::default());
    functions.number(&entry.to_string());
    let mut linked = Vec::new();
    while let Some(symbol) = functions.names.get(linked.len()) {
        let mut function = available.remove(symbol).ok_or_else(|| declined(symbol, &linked, units))?;
        for instruction in &mut function.code {
            let table = match instruction.opcode {
                Opcode::Call | Opcode::TailCall => &mut functions,
                Opcode::LoadStatic | Opcode::StoreStatic => &mut statics,
                _ => continue,
            };
            instruction.operand = table.number(&function.names[instruction.operand as usize]);
        }
        linked.push(function);
    }
    Ok(linked)
}

/// Points at a function that calls `missing`.
fn declined(missing: &String, linked: &[Function], units: &[Arc<LinkUnit>]) -> Error {
    let error = Error::new(format!("the program needs `{missing}`, which the machine cannot run"))
        .with_note("it runs only integers, `bool`, control flow, calls, statics and `putchar`");
    let caller = linked.iter().find(|function| function.names.contains(missing));
    let mut members = units.iter().flat_map(|unit| &unit.scc);
    match caller.and_then(|caller| members.find(|member| member.to_string() == caller.symbol)) {
        Some(caller) => error.in_function(caller.clone()),
        None => error,
    }
}

/// Numbers names in the order in which they are first seen.
#[derive(Default)]
struct Numbering {
    names: Vec<String>,
    numbers: BTreeMap<String, i64>,
}

impl Numbering {
    fn number(&mut self, name: &str) -> i64 {
        *self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() as i64 - 1
        })
    }
}
