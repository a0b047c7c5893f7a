//! Types during checking: with parameters, unknowns and errors, which CIR's types cannot hold.

mod cir;
mod requirement;
mod show;

use std::sync::Arc;

use chiba_ir::{self as ir, ContinuationKind, FloatType, IntType, Path};
use chiba_syntax::surface::Name;

pub(crate) use requirement::{Access, Requirement};

use crate::items::ItemId;

/// The most nodes in one type. Types can double at each step, so without it a short program could take for ever.
pub(crate) const MAX_TYPE_SIZE: u32 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Prim {
    Unit,
    Never,
    Bool,
    Rune,
    Int(IntType),
    Float(FloatType),
    String,
    Symbol,
}

/// A type without its arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Head {
    Prim(Prim),
    Atom(Name),
    Array,
    Ref,
    Ptr,
    Tuple,
    /// The sorted names of the fields, whose types are the arguments.
    Record(Arc<[Name]>),
    /// The arguments are the parameters, then the result.
    Function,
    /// A function type marked `send`, which is its one argument.
    Send,
    /// The arguments are the parameter and the answer.
    Continuation(ContinuationKind),
    Named(ItemId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct VarId(pub u32);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    /// Fits everything, so that one error does not cause another.
    Error,
    /// An unknown. Before inference it marks an argument that was left out, as in `Vec.new()`.
    Var(VarId),
    Param(u32),
    Prim(Prim),
    App(Arc<App>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct App {
    size: u32,
    /// Whether a parameter, an unknown or an error is inside.
    is_open: bool,
    pub head: Head,
    pub args: Vec<Ty>,
}

/// The prelude's types that the language itself gives a meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Known {
    Str,
    Slice,
    Vec,
    CStr,
    UnsafeRef,
    /// It has no declaration. Its argument is the plain record of its members.
    Dyn,
    /// Among those members, the `dyn` itself.
    Whole,
}

impl Known {
    const ALL: [Self; 7] = [Self::Str, Self::Slice, Self::Vec, Self::CStr, Self::UnsafeRef, Self::Dyn, Self::Whole];

    fn path(self) -> &'static str {
        match self {
            Self::Str => "std.str",
            Self::Slice => "std.Slice",
            Self::Vec => "std.Vec",
            Self::CStr => "std.cstr",
            Self::UnsafeRef => "std.UnsafeRef",
            Self::Dyn => "std.dyn",
            Self::Whole => "std.self",
        }
    }

    pub fn at(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.path() == path)
    }

    pub fn of(id: &ItemId) -> Option<Self> {
        Self::at(id.path().as_str())
    }

    pub fn ty(self, args: Vec<Ty>) -> Ty {
        Ty::prelude(&self.path()[Path::PRELUDE.len() + 1..], args)
    }

    pub fn ir(self, args: Vec<ir::Type>) -> ir::Type {
        ir::Type::named(self.path(), args)
    }
}

impl Head {
    /// The built-in type of that name.
    pub fn builtin(name: &str) -> Option<Self> {
        Some(Self::Prim(match name {
            "Array" => return Some(Self::Array),
            "Ref" => return Some(Self::Ref),
            "Ptr" => return Some(Self::Ptr),
            "Tuple" => return Some(Self::Tuple),
            "Cont1" => return Some(Self::Continuation(ContinuationKind::OneShot)),
            "ContN" => return Some(Self::Continuation(ContinuationKind::MultiShot)),
            "Never" => Prim::Never,
            "bool" => Prim::Bool,
            "rune" => Prim::Rune,
            "f32" => Prim::Float(FloatType::F32),
            "f64" => Prim::Float(FloatType::F64),
            "String" | "Str" => Prim::String,
            "Symbol" => Prim::Symbol,
            _ => Prim::Int(*IntType::ALL.iter().find(|int| int.name() == name)?),
        }))
    }

    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        let others = [
            "Array", "Ref", "Ptr", "Tuple", "Cont1", "ContN", "Never", "bool", "rune", "f32", "f64", "String", "Symbol",
        ];
        IntType::ALL.iter().map(|int| int.name()).chain(others)
    }

    /// The namespace whose methods on this type are visible everywhere.
    pub fn home(&self) -> &str {
        match self {
            Self::Named(id) => id.namespace(),
            _ => Path::PRELUDE,
        }
    }
}

impl Ty {
    pub const UNIT: Ty = Ty::Prim(Prim::Unit);
    pub const NEVER: Ty = Ty::Prim(Prim::Never);
    pub const BOOL: Ty = Ty::Prim(Prim::Bool);
    pub const STRING: Ty = Ty::Prim(Prim::String);
    pub const SYMBOL: Ty = Ty::Prim(Prim::Symbol);

    pub fn app(head: Head, args: Vec<Ty>) -> Ty {
        match head {
            Head::Prim(prim) => Ty::Prim(prim),
            Head::Tuple if args.is_empty() => Ty::UNIT,
            _ => {
                let size = args.iter().map(Ty::size).fold(1, u32::saturating_add);
                Ty::App(Arc::new(App { size, is_open: args.iter().any(Ty::is_open), head, args }))
            }
        }
    }

    pub fn prelude(name: &str, args: Vec<Ty>) -> Ty {
        Ty::app(Head::Named(ItemId::new(Path::PRELUDE, name)), args)
    }

    /// A function type without its `send`, or any other type as it is.
    pub fn unmarked(&self) -> &Ty {
        self.args_of(&Head::Send).map_or(self, |args| &args[0])
    }

    pub fn function(mut params: Vec<Ty>, result: Ty) -> Ty {
        params.push(result);
        Ty::app(Head::Function, params)
    }

    pub fn record(mut fields: Vec<(Name, Ty)>) -> Ty {
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        fields.dedup_by(|a, b| a.0 == b.0);
        let (names, types): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        if names.is_empty() { Ty::UNIT } else { Ty::app(Head::Record(names.into()), types) }
    }

    pub fn size(&self) -> u32 {
        if let Ty::App(app) = self { app.size } else { 1 }
    }

    pub fn is_open(&self) -> bool {
        match self {
            Ty::Error | Ty::Var(_) | Ty::Param(_) => true,
            Ty::Prim(_) => false,
            Ty::App(app) => app.is_open,
        }
    }

    pub fn head(&self) -> Option<Head> {
        match self {
            Ty::Prim(prim) => Some(Head::Prim(*prim)),
            Ty::App(app) => Some(app.head.clone()),
            Ty::Error | Ty::Var(_) | Ty::Param(_) => None,
        }
    }

    pub fn prim(&self) -> Option<Prim> {
        if let Ty::Prim(prim) = self { Some(*prim) } else { None }
    }

    pub fn args(&self) -> &[Ty] {
        if let Ty::App(app) = self { &app.args } else { &[] }
    }

    /// The arguments, if the type has this head.
    pub fn args_of(&self, head: &Head) -> Option<&[Ty]> {
        match self {
            Ty::App(app) if app.head == *head => Some(&app.args),
            _ => None,
        }
    }

    pub fn named(&self) -> Option<&ItemId> {
        match self {
            Ty::App(app) => match &app.head {
                Head::Named(id) => Some(id),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn known(&self) -> Option<Known> {
        Known::of(self.named()?)
    }

    pub fn continuation_kind(&self) -> Option<ContinuationKind> {
        let Ty::App(app) = self else { return None };
        if let Head::Continuation(kind) = app.head { Some(kind) } else { None }
    }

    pub fn is_text(&self) -> bool {
        *self == Ty::STRING || self.known() == Some(Known::Str)
    }

    pub fn is_view(&self) -> bool {
        matches!(self.known(), Some(Known::Str | Known::Slice))
    }

    /// What an index gives, for the types that need no method for it.
    pub fn element(&self) -> Option<Ty> {
        match self.known() {
            _ if self.is_text() => Some(Ty::Prim(Prim::Int(IntType::U8))),
            Some(Known::Slice | Known::Vec) => self.args().first().cloned(),
            _ => self.args_of(&Head::Array)?.first().cloned(),
        }
    }

    /// The wider type for which this one passes: a view of a string or an array, `Symbol` for an atom, or a function
    /// for a continuation.
    pub fn view(&self) -> Option<Ty> {
        match self {
            Ty::Prim(Prim::String) => Some(Known::Str.ty(Vec::new())),
            Ty::App(app) if app.head == Head::Array => Some(Known::Slice.ty(app.args.clone())),
            Ty::App(app) if matches!(app.head, Head::Atom(_)) => Some(Ty::SYMBOL),
            Ty::App(app) if matches!(app.head, Head::Continuation(_)) => {
                Some(Ty::app(Head::Function, app.args.clone()))
            }
            _ => None,
        }
    }

    /// Replaces each parameter, unknown and error.
    pub fn fill(&self, leaf: &mut impl FnMut(&Ty) -> Ty) -> Ty {
        match self {
            _ if !self.is_open() => self.clone(),
            Ty::App(app) => Ty::app(app.head.clone(), app.args.iter().map(|arg| arg.fill(leaf)).collect()),
            _ => leaf(self),
        }
    }

    pub fn substitute(&self, args: &[Ty]) -> Ty {
        self.fill(&mut |leaf| match leaf {
            Ty::Param(index) => args.get(*index as usize).cloned().unwrap_or(Ty::Error),
            _ => leaf.clone(),
        })
    }

    /// Visits the type and all inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Ty)) {
        visit(self);
        self.args().iter().for_each(|arg| arg.walk(visit));
    }

    /// Whether a parameter, unknown or error inside it passes `test`.
    pub fn has_leaf(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        match self {
            _ if !self.is_open() => false,
            Ty::App(app) => app.args.iter().any(|arg| arg.has_leaf(test)),
            _ => test(self),
        }
    }

    pub fn has_error(&self) -> bool {
        self.has_leaf(&|leaf| *leaf == Ty::Error)
    }

    /// Binds this type's parameters so that it equals `actual`, and says whether that can be done.
    pub fn matches(&self, actual: &Ty, bound: &mut [Option<Ty>]) -> bool {
        match (self, actual) {
            (Ty::Param(index), _) => bound[*index as usize].get_or_insert_with(|| actual.clone()) == actual,
            (Ty::App(a), Ty::App(b)) if a.head == b.head && a.args.len() == b.args.len() => {
                a.args.iter().zip(&b.args).all(|(a, b)| a.matches(b, bound))
            }
            _ => self == actual,
        }
    }

    /// Whether some type fits both, taking each parameter and unknown for anything at all.
    pub fn overlaps(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::App(a), Ty::App(b)) => {
                a.head == b.head
                    && a.args.len() == b.args.len()
                    && a.args.iter().zip(&b.args).all(|(a, b)| a.overlaps(b))
            }
            _ => self.head().is_none() || other.head().is_none() || self == other,
        }
    }
}
