//! A fragment as WAT, with a name in each hole. Only the link step could number those.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use wasm_encoder::{CodeSection, FunctionSection, Module, NameMap, NameSection, TypeSection};

use crate::fragment::{
    Fragment, Function, FunctionType, HOLE_BYTES, Import, Machine, Reference, STACK_GLOBAL, Visibility,
};

const PADDED_ZERO: [u8; HOLE_BYTES] = [0x80, 0x80, 0x80, 0x80, 0];

/// Gives nothing if a body is not WASM.
pub fn text(fragment: &Fragment<'_>) -> Option<String> {
    let mut text = String::new();
    for function in &fragment.functions {
        let export = function.export.as_ref().map(|it| format!(" (export {})", quoted(it.name))).unwrap_or_default();
        let remark = if function.visibility == Visibility::Fragment { " ;; private" } else { "" };
        _ = writeln!(text, "(func {}{export}{}{remark}", identifier(&function.name), signature(&function.ty));
        write_body(&mut text, fragment, function)?;
        text += ")\n";
    }
    Some(text)
}

fn write_body(text: &mut String, fragment: &Fragment<'_>, function: &Function<'_>) -> Option<()> {
    let (module, start) = module_around(function);
    let after_opcode: FxHashMap<u64, &Reference<'_>> =
        function.holes.iter().map(|it| (it.offset.into(), &fragment.references[it.reference as usize])).collect();
    // The first byte counts the locals, and the last is the closing `end`.
    let shown = 1..(function.body.len() as u64).saturating_sub(1);
    let mut storage = String::new();
    for (offset, line) in wasmprinter::Config::new().offsets_and_lines(&module, &mut storage).ok()? {
        let Some(offset) = offset.and_then(|it| it.checked_sub(start)).filter(|it| shown.contains(it)) else {
            continue;
        };
        let line = line.strip_prefix("  ").unwrap_or(line).trim_end();
        match after_opcode.get(&(offset + 1)) {
            Some(reference) => {
                let indent = line.len() - line.trim_start().len();
                let mnemonic = &line[..indent + line[indent..].find(' ')?];
                _ = writeln!(text, "{mnemonic}{}", operand(fragment, reference));
            }
            None => _ = writeln!(text, "{line}"),
        }
    }
    Some(())
}

/// A module that the printer can read, though no engine could, and where the body starts in it.
fn module_around(function: &Function<'_>) -> (Vec<u8>, u64) {
    let mut body = function.body.to_vec();
    function.holes.iter().for_each(|hole| body[hole.offset as usize..][..HOLE_BYTES].copy_from_slice(&PADDED_ZERO));
    let (mut types, mut module) = (TypeSection::new(), Module::new());
    types.ty().function([], []);
    module.section(&types).section(FunctionSection::new().function(0)).section(CodeSection::new().raw(&body));
    let start = module.as_slice().len() - body.len();

    let (mut globals, mut names) = (NameMap::new(), NameSection::new());
    globals.append(STACK_GLOBAL, "stack");
    names.globals(&globals);
    module.section(&names);
    (module.finish(), start as u64)
}

/// With a space before it.
fn operand(fragment: &Fragment<'_>, reference: &Reference<'_>) -> String {
    let own = |index: &u32| identifier(&fragment.functions[*index as usize].name);
    match reference {
        Reference::Own(index) => format!(" {}", own(index)),
        Reference::Function(name) => format!(" {}", identifier(name)),
        Reference::Import(Import { module, name, ty }) => {
            format!(" (import {} {}{})", quoted(module), quoted(name), signature(ty))
        }
        Reference::Type(ty) => signature(ty),
        Reference::Code(index) => format!(" (code {})", own(index)),
        Reference::Closure(index) => format!(" (closure {})", own(index)),
        Reference::Text(text) => format!(" (text {})", quoted(text)),
        Reference::String(text) => format!(" (string {})", quoted(text)),
        Reference::Static(path) => format!(" (static {})", identifier(path)),
        Reference::RuntimeState => " (runtime-state)".to_owned(),
    }
}

/// With a space before it, unless it is empty.
fn signature(FunctionType { params, result }: &FunctionType) -> String {
    let name = |ty: &Machine| match ty {
        Machine::I32 => " i32",
        Machine::I64 => " i64",
        Machine::F32 => " f32",
        Machine::F64 => " f64",
    };
    let groups = [("param", params.as_slice()), ("result", result.as_slice())].into_iter();
    let groups = groups.filter(|(_, types)| !types.is_empty());
    groups.fold(String::new(), |text, (kind, types)| {
        format!("{text} ({kind}{})", String::from_iter(types.iter().map(name)))
    })
}

fn identifier(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_graphic() && !"\"(),;[]{}".contains(c);
    if name.chars().all(is_plain) { format!("${name}") } else { format!("${}", quoted(name)) }
}

/// Rust's own escapes of other characters change with its version of Unicode.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(character.escape_default()),
            _ if character.is_control() => quoted.extend(character.escape_unicode()),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
