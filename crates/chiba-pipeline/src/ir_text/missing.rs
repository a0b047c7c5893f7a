//! Finds what a unit asks of the rest of the program, and suggests the declaration that it lacks.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use chiba_ir::bir::{self, Terminator};
use chiba_ir::cir::{ExprKind, PatternKind};
use chiba_ir::file::Declaration;
use chiba_ir::{Declarations, Field, Layout, NamedType, Path, Place, Signature, Symbol, Type, Variant, VerifyError};
use chiba_plugin::recording::Ir;

use super::implied::tables_of;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Question {
    Layout(NamedType),
    Static(Path),
    Function(Symbol),
}

/// Passes questions on, and notes them.
pub(super) struct Watched<'a> {
    inner: &'a dyn Declarations,
    pub asked: RefCell<BTreeSet<Question>>,
    unanswered: RefCell<Vec<Question>>,
}

impl<'a> Watched<'a> {
    pub fn new(inner: &'a dyn Declarations) -> Self {
        Self { inner, asked: RefCell::default(), unanswered: RefCell::default() }
    }

    fn noted<T>(&self, question: Question, answer: Option<T>) -> Option<T> {
        self.unanswered.borrow_mut().extend(answer.is_none().then(|| question.clone()));
        self.asked.borrow_mut().insert(question);
        answer
    }
}

impl Declarations for Watched<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        self.noted(Question::Function(function.clone()), self.inner.signature(function))
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        self.noted(Question::Static(path.clone()), self.inner.static_type(path))
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        self.noted(Question::Layout(ty.clone()), self.inner.layout(ty))
    }
}

/// The help for a `fault` that the verifier found while it asked `watched`.
pub(super) fn line_to_add(watched: &Watched<'_>, fault: &VerifyError, units: &[Ir]) -> Option<String> {
    let is_about = |kind: &str, name: String| fault.message.starts_with(&format!("there is no {kind} {name}"));
    let is_defined = |symbol: &Symbol| units.iter().any(|unit| unit.members().contains(symbol));
    let suggest = |question: &Question| match question {
        Question::Layout(ty) if is_about("type", format!("`{}`", Type::Named(Arc::new(ty.clone())))) => {
            let line = Declaration::Layout(ty.clone(), layout_in_sight(ty, units));
            Some(format!("add this line, with all the members in the order of their declaration:\n{line}"))
        }
        Question::Function(symbol) if is_about("function", symbol.to_string()) && !is_defined(symbol) => {
            let line = Declaration::Function(symbol.clone(), tables_of(units).1.signatures.remove(symbol)?);
            Some(format!("if the name is right, add this line:\n{line}"))
        }
        Question::Static(path) if is_about("static", path.to_string()) && !is_defined(&Symbol::new(path.clone())) => {
            let line = Declaration::Static(path.clone(), tables_of(units).1.statics.remove(path)?);
            Some(format!("if the name is right, add this line:\n{line}"))
        }
        _ => None,
    };
    let suggestion = watched.unanswered.borrow().iter().rev().find_map(suggest);
    suggestion.or_else(|| never_returning(watched.inner, fault, units))
}

/// BIR does not show that a function never returns, which lets any other tail-call it.
fn never_returning(declarations: &dyn Declarations, fault: &VerifyError, units: &[Ir]) -> Option<String> {
    let Place::Block(block) = fault.place else { return None };
    let functions = units.iter().filter_map(|unit| if let Ir::Bir(unit) = unit { Some(&unit.functions) } else { None });
    let function = functions.flatten().find(|function| function.symbol == fault.function)?;
    let Terminator::TailCall { callee, .. } = &function.blocks.get(block.0 as usize)?.terminator else { return None };
    let signature = declarations.signature(callee).filter(|it| bir::Type::of(&it.result).is_none())?;
    let line = Declaration::Function(callee.clone(), Signature::new(signature.params, Type::Never));
    fault.message.starts_with("the function gives").then(|| format!("if it never returns, add this line:\n{line}"))
}

/// The members of `named` that the units make, read or match.
fn layout_in_sight(named: &NamedType, units: &[Ir]) -> Layout {
    let (ty, mut fields, mut variants) = (Type::Named(Arc::new(named.clone())), Vec::new(), Vec::new());
    // Only a whole record shows an order.
    let mut read = Vec::new();
    for unit in units {
        let Ir::Cir(unit) = unit else { continue };
        unit.walk(&mut |expr| match &expr.kind {
            ExprKind::Record(listed) | ExprKind::Update { fields: listed, .. } if expr.ty == ty => {
                fields.extend(listed.iter().map(|(name, value)| Field::new(name.clone(), value.ty.clone())));
            }
            ExprKind::Field { base, name } if base.ty == ty => read.push(Field::new(name.clone(), expr.ty.clone())),
            ExprKind::Variant { name, args } if expr.ty == ty => {
                variants.push(Variant::new(name.clone(), args.iter().map(|arg| arg.ty.clone()).collect()));
            }
            ExprKind::Match { arms, .. } => {
                for arm in arms.iter().filter(|arm| arm.pattern.ty == ty) {
                    if let PatternKind::Variant { name, args } = &arm.pattern.kind {
                        variants.push(Variant::new(name.clone(), args.iter().map(|arg| arg.ty.clone()).collect()));
                    }
                }
            }
            _ => {}
        });
    }
    fields.extend(read);
    let mut seen = BTreeSet::new();
    variants.retain(|variant| seen.insert(variant.name.clone()));
    fields.retain(|field| seen.insert(field.name.clone()));
    if variants.is_empty() { Layout::Record(fields) } else { Layout::Data(variants) }
}
