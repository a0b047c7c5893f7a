//! A unit's questions about the rest of the program.
//!
//! Finding an item by its path depends on all the names of a namespace. Each question is therefore a query of its
//! own, which the asking step creates: the step runs again only if the answer changes.

use std::cell::RefCell;
use std::sync::Arc;

use chiba_digest::Digest;
use chiba_ir::{Declarations, Field, Layout, NamedType, Path, Signature, Symbol, Type, Variant};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::library;
use crate::checks::{Prover, display_method};
use crate::db::{Db, Unit};
use crate::declared::{Convention, Shape};
use crate::diagnostic::Health;
use crate::items::{Class, Item};
use crate::operators::Operator;
use crate::reads::{Owner, Reader};
use crate::ty::{Known, Ty};

/// Answers for one unit, from inside a query.
pub struct UnitDeclarations<'db> {
    db: &'db dyn Db,
    unit: Unit,
    /// In the order in which they were first asked.
    asked: RefCell<IndexMap<Question, Answer<'db>, FxBuildHasher>>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Question {
    Signature(Symbol),
    StaticType(Path),
    Layout(NamedType),
    Placement(Type),
    Display(Type),
    /// With the tuple of its operands.
    Operator(Operator, Type),
    Method(Symbol),
}

#[derive(Clone, Copy, Hash)]
enum Answer<'db> {
    Signature(&'db Option<Signature>),
    StaticType(&'db Option<Type>),
    Layout(&'db Option<Arc<Layout>>),
    Placement(&'db Placement),
    Display(&'db Option<Symbol>),
    Operator(&'db Option<Symbol>),
    Method(&'db Option<(Signature, Convention)>),
}

/// How the fields of a type lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Placement {
    Apart,
    /// It is a union.
    Overlaid,
    /// It is a union with an error, which is reported where it is declared.
    Invalid,
}

/// What a step asked, each with the digest of its answer. The step's result holds while the answers do.
#[derive(Serialize, Deserialize)]
pub struct Answers(Vec<(Question, Digest)>);

/// What a question is about.
pub enum Topic {
    Signature(Path),
    StaticType(Path),
    Layout(Path),
    /// Which method an operator or an interpolation calls.
    Method,
}

impl Topic {
    pub fn path(&self) -> Option<&Path> {
        if let Self::Signature(path) | Self::StaticType(path) | Self::Layout(path) = self { Some(path) } else { None }
    }
}

impl Question {
    fn topic(&self) -> Topic {
        match self {
            Self::Signature(symbol) | Self::Method(symbol) => Topic::Signature(symbol.path.clone()),
            Self::StaticType(path) => Topic::StaticType(path.clone()),
            Self::Layout(ty) => Topic::Layout(ty.path.clone()),
            Self::Placement(Type::Named(ty)) => Topic::Layout(ty.path.clone()),
            Self::Placement(_) | Self::Display(_) | Self::Operator(..) => Topic::Method,
        }
    }
}

impl Answers {
    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        self.0.iter().map(|(question, _)| question.topic())
    }

    /// The first question that both asked, and that has another answer now.
    pub fn change_since(&self, old: &Self) -> Option<Topic> {
        let old: FxHashMap<&Question, &Digest> = old.0.iter().map(|(question, digest)| (question, digest)).collect();
        let changed = self.0.iter().find(|(question, new)| old.get(question).is_some_and(|old| *old != new));
        changed.map(|(question, _)| question.topic())
    }
}

impl<'db> UnitDeclarations<'db> {
    pub fn new(db: &'db dyn Db, unit: Unit) -> Self {
        Self { db, unit, asked: RefCell::default() }
    }

    /// All that it has said so far.
    pub fn answers(&self) -> Answers {
        Answers(self.asked.borrow().iter().map(|(question, answer)| (question.clone(), Digest::of(answer))).collect())
    }

    /// Asks again, up to the first answer that differs. The step itself would have asked just those.
    pub fn agrees_with(&self, answers: Answers) -> bool {
        answers.0.into_iter().all(|(question, digest)| Digest::of(&self.ask(question)) == digest)
    }

    fn ask(&self, question: Question) -> Answer<'db> {
        let Self { db, unit, .. } = *self;
        *self.asked.borrow_mut().entry(question).or_insert_with_key(|question| match question.clone() {
            Question::Signature(function) => Answer::Signature(signature(db, SymbolProbe::new(db, unit, function))),
            Question::StaticType(path) => {
                Answer::StaticType(static_type(db, SymbolProbe::new(db, unit, Symbol::new(path))))
            }
            Question::Placement(ty) => Answer::Placement(placement(db, TypeProbe::new(db, unit, ty))),
            Question::Layout(ty) => Answer::Layout(layout(db, TypeProbe::new(db, unit, Type::Named(Arc::new(ty))))),
            Question::Operator(op, ty) => Answer::Operator(operator(db, OperatorProbe::new(db, unit, op, ty))),
            Question::Method(symbol) => Answer::Method(method(db, SymbolProbe::new(db, unit, symbol))),
            Question::Display(ty) => Answer::Display(display(db, TypeProbe::new(db, unit, ty))),
        })
    }

    pub(super) fn placement(&self, ty: &Type) -> Placement {
        if let Answer::Placement(it) = self.ask(Question::Placement(ty.clone())) { *it } else { Placement::Invalid }
    }

    /// The method of an operator, for generic code.
    pub(super) fn operator(&self, op: Operator, operands: &[Type]) -> Option<Symbol> {
        let question = Question::Operator(op, Type::Tuple(operands.into()));
        if let Answer::Operator(method) = self.ask(question) { method.clone() } else { None }
    }

    /// The method that a witness names, without its hidden parameter.
    pub(super) fn method(&self, symbol: &Symbol) -> Option<(Signature, Convention)> {
        if let Answer::Method(found) = self.ask(Question::Method(symbol.clone())) { found.clone() } else { None }
    }

    /// The `to_string` of a type, for generic code.
    pub(super) fn display(&self, ty: &Type) -> Option<Symbol> {
        if let Answer::Display(method) = self.ask(Question::Display(ty.clone())) { method.clone() } else { None }
    }
}

impl Declarations for UnitDeclarations<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        if let Answer::Signature(found) = self.ask(Question::Signature(function.clone())) {
            found.clone()
        } else {
            None
        }
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        if let Answer::StaticType(ty) = self.ask(Question::StaticType(path.clone())) { ty.clone() } else { None }
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        if let Answer::Layout(layout) = self.ask(Question::Layout(ty.clone())) { layout.clone() } else { None }
    }
}

#[salsa::tracked]
struct SymbolProbe<'db> {
    #[returns(copy)]
    asker: Unit,
    symbol: Symbol,
}

#[salsa::tracked]
struct TypeProbe<'db> {
    #[returns(copy)]
    asker: Unit,
    ty: Type,
}

#[salsa::tracked]
struct OperatorProbe<'db> {
    #[returns(copy)]
    asker: Unit,
    #[returns(copy)]
    op: Operator,
    operands: Type,
}

pub(super) fn checked_type(reader: &Reader<'_>, ty: &Type) -> Option<Ty> {
    Ty::from_ir(ty, &|path, arity| {
        if let Some(known @ (Known::Dyn | Known::Whole)) = Known::at(path.as_str()) {
            return known.ty(Vec::new()).named().filter(|_| arity == usize::from(known == Known::Dyn)).cloned();
        }
        let declared = &reader.entry_at(path)?.declared;
        if declared.class == Class::Method {
            return Some(declared.id.clone());
        }
        let id = Some(&declared.id).filter(|_| declared.class == Class::Type)?;
        let def = reader.type_def(id)?;
        (def.arity == arity && matches!(def.shape, Shape::Record(_) | Shape::Data(_))).then(|| id.clone())
    })
}

#[salsa::tracked]
fn signature<'db>(db: &'db dyn Db, probe: SymbolProbe<'db>) -> Option<Signature> {
    let (reader, symbol) = (Reader::new(db, Owner::Unit(probe.asker(db))), probe.symbol(db));
    let item = reader.definition_at(&symbol.path).filter(|entry| entry.declared.class != Class::Static)?.item;
    let (convention, scheme) = (&reader.signature(item).convention, reader.scheme(item));
    if !convention.implementation.has_unit() || scheme.generics.len() != symbol.type_args.len() {
        return None;
    }
    let args: Vec<Ty> = symbol.type_args.iter().map(|ty| checked_type(&reader, ty)).collect::<Option<_>>()?;
    let obligations = if args.is_empty() { &[] } else { reader.obligations(item) };
    let mut prover = Prover::for_instance(&reader);
    if obligations.iter().any(|obligation| prover.refute(obligation.need, &obligation.ty.substitute(&args)).is_some()) {
        return None;
    }
    let mut params: Vec<Type> = scheme.params.iter().map(|ty| ty.to_ir(&symbol.type_args)).collect::<Option<_>>()?;
    params.extend(convention.tracks_caller.then(library::site_type));
    Some(Signature::new(params, scheme.result.to_ir(&symbol.type_args)?))
}

#[salsa::tracked]
fn method<'db>(db: &'db dyn Db, probe: SymbolProbe<'db>) -> Option<(Signature, Convention)> {
    let (reader, symbol) = (Reader::new(db, Owner::Unit(probe.asker(db))), probe.symbol(db));
    let item = reader.definition_at(&symbol.path)?.item;
    let scheme = Some(reader.scheme(item)).filter(|scheme| scheme.generics.len() == symbol.type_args.len())?;
    let params: Vec<Type> = scheme.params.iter().map(|ty| ty.to_ir(&symbol.type_args)).collect::<Option<_>>()?;
    Some((Signature::new(params, scheme.result.to_ir(&symbol.type_args)?), reader.signature(item).convention.clone()))
}

#[salsa::tracked]
fn static_type<'db>(db: &'db dyn Db, probe: SymbolProbe<'db>) -> Option<Type> {
    let reader = Reader::new(db, Owner::Unit(probe.asker(db)));
    let entry = reader.entry_at(&probe.symbol(db).path).filter(|entry| entry.declared.class == Class::Static)?;
    reader.scheme(entry.item).result.to_ir(&[])
}

#[salsa::tracked]
fn placement<'db>(db: &'db dyn Db, probe: TypeProbe<'db>) -> Placement {
    let reader = Reader::new(db, Owner::Unit(probe.asker(db)));
    match checked_type(&reader, probe.ty(db)).filter(|ty| reader.is_union(ty)).as_ref().and_then(Ty::named) {
        None => Placement::Apart,
        Some(union) if crate::checks::is_laid_out(&reader, union) => Placement::Overlaid,
        Some(_) => Placement::Invalid,
    }
}

#[salsa::tracked]
fn layout<'db>(db: &'db dyn Db, probe: TypeProbe<'db>) -> Option<Arc<Layout>> {
    let reader = Reader::new(db, Owner::Unit(probe.asker(db)));
    let Type::Named(named) = probe.ty(db) else { return None };
    let ty = checked_type(&reader, probe.ty(db))?;
    if let Some(members) = ty.dyn_members() {
        let fields = members.fields().map(|(name, ty)| Some(Field::new(name.as_str().into(), ty.to_ir(&[])?)));
        return Some(Arc::new(Layout::Record(fields.collect::<Option<_>>()?)));
    }
    // A witness, like the marker for the whole of a `dyn`, is only ever a type argument, and has no values.
    if reader.entry_at(&named.path).is_none_or(|entry| entry.declared.class == Class::Method) {
        return Some(Arc::new(Layout::Data(Vec::new())));
    }
    let def = reader.type_def(ty.named()?).filter(|def| def.problems.health == Health::Sound)?;
    Some(Arc::new(match &def.shape {
        Shape::Record(fields) => {
            let fields =
                fields.iter().map(|field| Some(Field::new(field.name.as_str().into(), field.ty.to_ir(&named.args)?)));
            Layout::Record(fields.collect::<Option<_>>()?)
        }
        Shape::Data(variants) => {
            let variants = variants.iter().map(|variant| {
                let payload = variant.payload.iter().map(|ty| ty.to_ir(&named.args)).collect::<Option<_>>()?;
                Some(Variant::new(variant.name.as_str().into(), payload))
            });
            Layout::Data(variants.collect::<Option<_>>()?)
        }
        Shape::Alias(_) | Shape::Opaque => return None,
    }))
}

#[salsa::tracked]
fn display<'db>(db: &'db dyn Db, probe: TypeProbe<'db>) -> Option<Symbol> {
    let reader = Reader::new(db, Owner::Unit(probe.asker(db)));
    instance_symbol(db, display_method(&reader, &checked_type(&reader, probe.ty(db))?)?)
}

#[salsa::tracked]
fn operator<'db>(db: &'db dyn Db, probe: OperatorProbe<'db>) -> Option<Symbol> {
    let reader = Reader::new(db, Owner::Unit(probe.asker(db)));
    let operands = checked_type(&reader, probe.operands(db))?;
    instance_symbol(db, Prover::for_instance(&reader).operator_method(probe.op(db), operands.args())?)
}

fn instance_symbol<'db>(db: &'db dyn Db, (method, args): (Item<'db>, Vec<Ty>)) -> Option<Symbol> {
    let type_args: Vec<Type> = args.iter().map(|ty| ty.to_ir(&[])).collect::<Option<_>>()?;
    Some(Symbol::instance(method.id(db).path().clone(), type_args))
}
