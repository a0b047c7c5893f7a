//! Types during checking: with parameters, unknowns and errors, which CIR's types cannot hold.

use std::fmt::Write;
use std::sync::Arc;

use chiba_ir::{self as ir, FloatType, IntType, Path};
use chiba_syntax::surface::Name;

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
}

impl Known {
    const ALL: [Self; 5] = [Self::Str, Self::Slice, Self::Vec, Self::CStr, Self::UnsafeRef];

    fn path(self) -> &'static str {
        match self {
            Self::Str => "std.str",
            Self::Slice => "std.Slice",
            Self::Vec => "std.Vec",
            Self::CStr => "std.cstr",
            Self::UnsafeRef => "std.UnsafeRef",
        }
    }

    pub fn at(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.path() == path)
    }

    pub fn of(id: &ItemId) -> Option<Self> {
        Self::at(id.path().as_str())
    }

    pub fn ty(self, args: Vec<Ty>) -> Ty {
        Ty::app(Head::Named(ItemId::new(Path::PRELUDE, &self.path()[Path::PRELUDE.len() + 1..])), args)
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
        let others = ["Array", "Ref", "Ptr", "Never", "bool", "rune", "f32", "f64", "String", "Symbol"];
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

    pub fn is_text(&self) -> bool {
        *self == Ty::STRING || self.known() == Some(Known::Str)
    }

    /// The wider type for which this one passes: a view of a string or an array, or `Symbol` for an atom.
    pub fn view(&self) -> Option<Ty> {
        match self {
            Ty::Prim(Prim::String) => Some(Known::Str.ty(Vec::new())),
            Ty::App(app) if app.head == Head::Array => Some(Known::Slice.ty(app.args.clone())),
            Ty::App(app) if matches!(app.head, Head::Atom(_)) => Some(Ty::SYMBOL),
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

    /// The type in CIR, with `args` for its parameters. Gives `None` if it holds an error.
    pub fn to_ir(&self, args: &[ir::Type]) -> Option<ir::Type> {
        let app = match self {
            Ty::Error | Ty::Var(_) => return None,
            Ty::Param(index) => return args.get(*index as usize).cloned(),
            Ty::Prim(prim) => return Some(prim.to_ir()),
            Ty::App(app) => app,
        };
        let mut parts = app.args.iter().map(|arg| arg.to_ir(args)).collect::<Option<Vec<_>>>()?;
        Some(match &app.head {
            Head::Prim(prim) => prim.to_ir(),
            Head::Atom(_) => ir::Type::Symbol,
            Head::Array => ir::Type::Array(parts.pop()?.into()),
            Head::Ref => ir::Type::Ref(parts.pop()?.into()),
            Head::Ptr => ir::Type::Ptr(parts.pop()?.into()),
            Head::Tuple => ir::Type::Tuple(parts.into()),
            Head::Record(names) => ir::Type::Record(
                names.iter().zip(parts).map(|(name, ty)| ir::Field::new(name.as_str().into(), ty)).collect(),
            ),
            Head::Function => {
                let result = parts.pop()?;
                ir::Type::Function(ir::Signature::new(parts, result).into())
            }
            Head::Named(id) => ir::Type::named(id.path().clone(), parts),
        })
    }

    /// The reverse of [`to_ir`](Self::to_ir). `named` finds the declared type with a path and so many parameters.
    pub fn from_ir(ty: &ir::Type, named: &impl Fn(&Path, usize) -> Option<ItemId>) -> Option<Ty> {
        let apply = |head, parts: &mut dyn Iterator<Item = &ir::Type>| {
            Some(Ty::app(head, parts.map(|part| Ty::from_ir(part, named)).collect::<Option<_>>()?))
        };
        Some(Ty::Prim(match ty {
            ir::Type::Unit => Prim::Unit,
            ir::Type::Never => Prim::Never,
            ir::Type::Bool => Prim::Bool,
            ir::Type::Rune => Prim::Rune,
            ir::Type::Int(int) => Prim::Int(*int),
            ir::Type::Float(float) => Prim::Float(*float),
            ir::Type::String => Prim::String,
            ir::Type::Symbol => Prim::Symbol,
            ir::Type::Array(element) => return apply(Head::Array, &mut [&**element].into_iter()),
            ir::Type::Ref(content) => return apply(Head::Ref, &mut [&**content].into_iter()),
            ir::Type::Ptr(pointee) => return apply(Head::Ptr, &mut [&**pointee].into_iter()),
            ir::Type::Tuple(parts) => return apply(Head::Tuple, &mut parts.iter()),
            ir::Type::Record(fields) => {
                let names = fields.iter().map(|field| Name::new(field.name.as_str())).collect();
                return apply(Head::Record(names), &mut fields.iter().map(|field| &field.ty));
            }
            ir::Type::Function(signature) => {
                return apply(Head::Function, &mut signature.params.iter().chain([&signature.result]));
            }
            ir::Type::Named(ty) => return apply(Head::Named(named(&ty.path, ty.args.len())?), &mut ty.args.iter()),
            _ => return None,
        }))
    }

    /// The type as source would spell it, with the given names for its parameters.
    pub fn show(&self, generics: &[Name]) -> String {
        self.show_with(&|leaf| match leaf {
            Ty::Param(index) => generics.get(*index as usize).map_or("_".into(), Name::to_string),
            _ => "_".into(),
        })
    }

    pub fn show_with(&self, leaf: &dyn Fn(&Ty) -> String) -> String {
        let mut text = String::new();
        self.write(&mut text, leaf);
        text
    }

    fn write(&self, text: &mut String, leaf: &dyn Fn(&Ty) -> String) {
        const LONGEST_SHOWN: usize = 200;
        let app = match self {
            _ if text.len() > LONGEST_SHOWN => return text.push('…'),
            Ty::Prim(prim) => return text.push_str(&prim.to_ir().to_string()),
            Ty::App(app) => app,
            _ => return text.push_str(&leaf(self)),
        };
        let list = |text: &mut String, open: &str, parts: &[Ty], labels: &[Name], close: &str| {
            text.push_str(open);
            for (index, part) in parts.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { ", " });
                if let Some(label) = labels.get(index) {
                    let _ = write!(text, "{label}: ");
                }
                part.write(text, leaf);
                if text.ends_with('…') {
                    break;
                }
            }
            text.push_str(close);
        };
        match &app.head {
            Head::Prim(prim) => Ty::Prim(*prim).write(text, leaf),
            Head::Atom(name) => text.push_str(&format!(":{name}")),
            Head::Array => list(text, "Array[", &app.args, &[], "]"),
            Head::Ref => list(text, "Ref[", &app.args, &[], "]"),
            Head::Ptr => list(text, "Ptr[", &app.args, &[], "]"),
            Head::Tuple => list(text, "(", &app.args, &[], if app.args.len() == 1 { ",)" } else { ")" }),
            Head::Record(names) => list(text, "{", &app.args, names, "}"),
            Head::Function => {
                let (params, result) = app.args.split_at(app.args.len() - 1);
                list(text, "(", params, &[], ") => ");
                result[0].write(text, leaf);
            }
            Head::Named(id) if app.args.is_empty() => text.push_str(id.key()),
            Head::Named(id) => list(text, &format!("{}[", id.key()), &app.args, &[], "]"),
        }
    }
}

impl Prim {
    fn to_ir(self) -> ir::Type {
        match self {
            Self::Unit => ir::Type::Unit,
            Self::Never => ir::Type::Never,
            Self::Bool => ir::Type::Bool,
            Self::Rune => ir::Type::Rune,
            Self::Int(int) => ir::Type::Int(int),
            Self::Float(float) => ir::Type::Float(float),
            Self::String => ir::Type::String,
            Self::Symbol => ir::Type::Symbol,
        }
    }
}
