//! Each test lowers CIR text, verifies the result, and runs it on a machine that checks every count.

#![allow(clippy::wildcard_enum_match_arm, reason = "the interpreters cover only what the tests use")]

mod claims;
mod machine;
mod random;
mod reference;

use std::cell::RefCell;
use std::sync::Arc;

use chiba_ir::bir::{self, Helper, Op, Terminator};
use chiba_ir::cir::{self, FunctionKind};
use chiba_ir::{Declarations, Field, Layout, NamedType, Path, Signature, Symbol, Type, Variant};

use crate::{LowerError, entry_unit, to_bir};
use machine::Machine;

/// What a program passed to the foreign function `note`, and how it ended.
#[derive(Debug, PartialEq)]
struct Run {
    notes: Vec<i128>,
    end: End,
}

#[derive(Debug, PartialEq)]
enum End {
    Exit(i128),
    Trap(Helper),
}

fn ty(text: &str) -> Type {
    text.parse().unwrap()
}

struct Program {
    unit: cir::Unit,
    layouts_asked: RefCell<Vec<Path>>,
}

impl Declarations for Program {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        let helper = match Helper::ALL.iter().find(|helper| helper.symbol() == *function) {
            None => return self.function(function).map(cir::Function::signature),
            Some(Helper::Start) => "(i32, Ptr[Ptr[u8]]) => ()",
            Some(Helper::Finish) => "(i32) => Never",
            Some(Helper::StringEquals) => "(String, String) => bool",
            Some(Helper::ViewEquals) => "(std.str, String) => bool",
            Some(Helper::TrapIndex) => "(usize, usize, Ptr[u8]) => Never",
            Some(_) => "(Ptr[u8]) => Never",
        };
        let Type::Function(signature) = ty(helper) else { return None };
        Some(Signature::clone(&signature))
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        self.function(&Symbol::new(path.clone())).map(|function| function.result.clone())
    }

    fn layout(&self, named: &NamedType) -> Option<Arc<Layout>> {
        self.layouts_asked.borrow_mut().push(named.path.clone());
        let variant = |name: &str, payload: &[&str]| Variant::new(name.into(), payload.iter().map(|t| ty(t)).collect());
        let field = |name: &str, text| Field::new(name.into(), ty(text));
        Some(Arc::new(match named.path.as_str() {
            "Tree" => Layout::Data(vec![
                variant("Leaf", &[]),
                variant("Link", &["i64", "Tree"]),
                variant("Fork", &["Tree", "()", "Tree"]),
            ]),
            "Label" => Layout::Record(vec![field("text", "String"), field("gap", "()"), field("size", "i64")]),
            "std.str" => Layout::Record(vec![field("owner", "String")]),
            "Huge" => Layout::Data((0..=u16::MAX).map(|tag| variant(&format!("V{tag}"), &[])).collect()),
            _ => return None,
        }))
    }
}

impl Program {
    fn parse(text: &str) -> Self {
        Self { unit: text.parse().unwrap_or_else(|error| panic!("{error}\n{text}")), layouts_asked: RefCell::default() }
    }

    fn function(&self, symbol: &Symbol) -> Option<&cir::Function> {
        self.unit.functions.iter().find(|function| function.symbol == *symbol)
    }

    fn try_lower(&self) -> Result<bir::Unit, LowerError> {
        to_bir(&self.unit, self)
    }

    fn lower(&self) -> bir::Unit {
        self.unit.verify(self).unwrap_or_else(|error| panic!("{error}\n{}", self.unit));
        let lowered = self.try_lower().unwrap();
        lowered.verify(self).unwrap_or_else(|error| panic!("{error}\n{}\n{lowered}", self.unit));
        lowered
    }

    /// Runs `main` from the entry, and panics if an object is leaked or used after it is freed.
    fn run(&self) -> Run {
        let statics = self.unit.functions.iter().filter(|function| function.kind == FunctionKind::Static);
        let statics: Vec<_> = statics.map(|it| (it.symbol.path.clone(), it.result.clone())).collect();
        let main = Symbol::new("main");
        let entry = entry_unit(&statics, &main, &self.function(&main).unwrap().result);
        entry.verify(self).unwrap_or_else(|error| panic!("{error}\n{entry}"));
        let mut unit = self.lower();
        unit.functions.extend(entry.functions);
        Machine::run(&unit)
    }
}

#[track_caller]
fn check(text: &str, end: End) {
    assert_eq!(Program::parse(text).run().end, end);
}

/// The first function of `text`, lowered.
fn lowered(text: &str) -> bir::Function {
    Program::parse(text).lower().functions.swap_remove(0)
}

fn count_ops(function: &bir::Function, wanted: impl Fn(&Op) -> bool) -> usize {
    function.blocks.iter().flat_map(|block| &block.insts).filter(|inst| wanted(&inst.op)).count()
}

fn count_terminators(function: &bir::Function, wanted: impl Fn(&Terminator) -> bool) -> usize {
    function.blocks.iter().filter(|block| wanted(&block.terminator)).count()
}
