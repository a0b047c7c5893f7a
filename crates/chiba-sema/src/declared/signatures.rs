//! The written signature of a function or a static.

use chiba_ir::IntType;
use chiba_ir::cir::{Abi, Import, Intrinsic, UnaryOp};
use chiba_syntax::surface::{
    self, Extern, Function, Ident, Integrity, ItemKind, Name, ParamKind, Receiver, Site, TypeKind,
};

use super::rows;
use crate::checks::attributes;
use crate::db::Db;
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::items::Item;
use crate::names::{Bounds, Lookup, TypeReader, Want, scope};
use crate::reads::Reader;
use crate::ty::{Head, Known, Prim, Ty};

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    /// The receiver's type parameters, then the function's own, then its rows in short form and its witnesses.
    pub generics: Vec<Name>,
    pub receiver_generics: usize,
    /// How many of them the receiver and the brackets list.
    pub listed_generics: usize,
    pub bounds: Bounds,
    pub receiver: Option<Ty>,
    pub takes_self: bool,
    /// `None` where the type is left to inference.
    pub params: Vec<Option<Ty>>,
    pub result: Option<Ty>,
    pub convention: Convention,
    /// Neither a damaged signature's body nor its uses are held to it.
    pub integrity: Integrity,
    pub problems: Problems,
}

impl Signature {
    /// Whether callers can do without the body.
    pub fn is_complete(&self) -> bool {
        self.result.is_some() && self.params.iter().all(Option::is_some)
    }
}

/// How a call is made.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Convention {
    pub implementation: Implementation,
    /// It has a hidden last parameter, the name of the calling definition, for its traps.
    pub tracks_caller: bool,
    pub needs_unsafe: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Implementation {
    Body,
    Generated(Generated),
    /// Expanded at each call, as a built-in is, so it has no unit.
    Foreign(Import),
    Builtin(Builtin),
}

impl Implementation {
    pub fn has_unit(&self) -> bool {
        matches!(self, Self::Body | Self::Generated(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Builtin {
    Intrinsic(Intrinsic),
    Unary(UnaryOp),
    ToTuple,
    FromTuple,
}

/// A function whose body follows from its type argument's structure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Generated {
    Equals,
    Hash,
}

#[salsa::tracked]
pub(crate) fn signature<'db>(db: &'db dyn Db, item: Item<'db>) -> Signature {
    let (header, reader) = (item.header(db), Reader::for_item(db, item));
    let is_prelude = item.id(db).is_prelude();
    let marked = |name| is_prelude && attributes::has(&header.attributes, name);
    let mut builder = Builder {
        lookup: || Lookup { reader: &reader, scope: scope(db, item.region(db)), block_imports: &[] },
        out: Signature {
            generics: Vec::new(),
            receiver_generics: 0,
            listed_generics: 0,
            bounds: Bounds::default(),
            receiver: None,
            takes_self: false,
            params: Vec::new(),
            result: None,
            convention: Convention {
                implementation: Implementation::Body,
                tracks_caller: marked(attributes::TRACK_CALLER),
                needs_unsafe: marked(attributes::NEEDS_UNSAFE),
            },
            integrity: header.integrity,
            problems: Problems::default(),
        },
    };
    if header.integrity == Integrity::Damaged {
        builder.out.problems.mute();
    }
    match &header.kind {
        ItemKind::Function(function) => builder.function(header, function, is_prelude),
        ItemKind::Static { ty } => {
            builder.out.result = ty.as_ref().map(|ty| builder.types().read(ty));
            if let Some(generic) = header.generics.first() {
                builder.out.problems.report(Diagnostic::new(
                    Code::TypeArgumentCount,
                    generic.name.site,
                    "a static cannot be generic",
                ));
            }
        }
        _ => {}
    }
    let mut signature = builder.out;
    if !signature.generics.is_empty() && !is_prelude {
        rows::complete_members(&reader, item.id(db), &mut signature);
    }
    if signature.integrity == Integrity::Damaged || item.body(db).is_none() {
        signature.params.iter_mut().chain([&mut signature.result]).for_each(|ty| _ = ty.get_or_insert(Ty::Error));
    }
    signature
}

struct Builder<L> {
    lookup: L,
    out: Signature,
}

impl<'a, 'db: 'a, L: Fn() -> Lookup<'a, 'db>> Builder<L> {
    fn types<'s>(&'s mut self) -> TypeReader<'s, 'db>
    where
        'a: 's,
    {
        let Signature { generics, receiver, problems, .. } = &mut self.out;
        TypeReader { lookup: (self.lookup)(), generics, self_type: receiver.as_ref(), problems }
    }

    fn function(&mut self, header: &surface::Item, function: &Function, is_prelude: bool) {
        let mut generics = Vec::new();
        if let Some(receiver) = &function.receiver {
            self.out.receiver = Some(self.receiver(receiver, &mut generics));
        }
        self.out.receiver_generics = self.out.generics.len();
        for generic in &header.generics {
            self.declare_generic(&generic.name, &mut generics);
        }
        self.out.problems.reject_repeats(Code::DuplicateDefinition, "type parameter", &generics);
        self.out.listed_generics = self.out.generics.len();
        let bounds = self.bounds(header, function);

        for (index, param) in function.params.iter().enumerate() {
            let mut ty = param.ty.as_ref().map(|ty| self.types().read_among(ty, &bounds));
            if param.kind == ParamKind::SelfValue {
                ty = Some(self.self_param(index, ty, param.site));
            }
            self.out.params.push(ty);
        }
        self.out.result = function.result.as_ref().map(|ty| self.types().read_among(ty, &bounds));
        self.out.bounds = bounds;
        if let Some(external) = &function.external {
            match prelude_implementation(external).filter(|_| is_prelude) {
                Some(implementation) => self.out.convention.implementation = implementation,
                None => self.foreign(header, function, external),
            }
        }
    }

    fn declare_generic(&mut self, name: &Ident, declared: &mut Vec<Ident>) {
        self.out.generics.push(name.name.clone());
        declared.push(name.clone());
    }

    /// Reads the bounds, which may name any of the type parameters.
    fn bounds(&mut self, header: &surface::Item, function: &Function) -> Bounds {
        let mut subjects = Vec::new();
        for arg in function.receiver.iter().flat_map(|it| &it.args).filter(|arg| !arg.bounds.is_empty()) {
            let mut types = self.types();
            // The receiver has reported its problems.
            let mut known = Problems::default();
            types.problems = &mut known;
            subjects.push((types.read(&arg.ty), &arg.bounds));
        }
        let own = header.generics.iter().zip(self.out.receiver_generics as u32..);
        subjects.extend(own.map(|(generic, index)| (Ty::Param(index), &generic.bounds)));
        let mut bounds = Bounds::default();
        let short = rows::declare_short_rows(&header.generics, function, &mut self.out);
        bounds.rows = short.iter().map(|(_, site, ty)| (*site, ty.clone())).collect();
        for (subject, written) in subjects {
            if self.types().read_bounds(&subject, written, &mut bounds) == Integrity::Damaged {
                self.out.integrity = Integrity::Damaged;
            }
        }
        short.iter().for_each(|(row, _, subject)| self.types().read_row(subject, row, &mut bounds));
        bounds
    }

    fn receiver(&mut self, receiver: &Receiver, generics: &mut Vec<Ident>) -> Ty {
        for arg in &receiver.args {
            self.declare_unresolved_names(&arg.ty, generics);
        }
        let (Some(binding), Some(name)) = (self.types().binding(&receiver.path), receiver.path.last()) else {
            return Ty::Error;
        };
        let mut args: Vec<Ty> = receiver.args.iter().map(|arg| self.types().read(&arg.ty)).collect();
        if args.is_empty() {
            let arity = self.types().arity(&binding);
            self.out.generics.resize(arity, Name::new_static("_"));
            args.extend((0..arity as u32).map(Ty::Param));
        }
        let ty = self.types().apply(&binding, Some(args), name);
        if matches!(ty, Ty::Param(_)) {
            let message = "a method needs a type to belong to, and this alias stands for any";
            self.out.problems.report(Diagnostic::new(Code::InvalidMethod, name.site, message));
            return Ty::Error;
        }
        ty
    }

    /// In a receiver's arguments, a name that is no type binds a type parameter.
    fn declare_unresolved_names(&mut self, written: &surface::TypeExpr, generics: &mut Vec<Ident>) {
        match &written.kind {
            TypeKind::Path { path, args } if path.len() == 1 && args.is_empty() => {
                let types = self.types();
                if types.lookup.find(&path[0], Want::Type, &mut Problems::default()).is_none() {
                    self.declare_generic(&path[0], generics);
                }
            }
            TypeKind::Path { args: parts, .. } | TypeKind::Tuple(parts) => {
                parts.iter().for_each(|part| self.declare_unresolved_names(part, generics));
            }
            _ => {}
        }
    }

    fn self_param(&mut self, index: usize, written: Option<Ty>, site: Site) -> Ty {
        let Some(receiver) = self.out.receiver.clone().filter(|_| index == 0) else {
            let diagnostic =
                Diagnostic::new(Code::InvalidMethod, site, "`self` can only be the first parameter of a method");
            self.out.problems.report(diagnostic.help("declare a method as `def Type.name(self, …)`"));
            return written.unwrap_or(Ty::Error);
        };
        self.out.takes_self = true;
        match written {
            Some(written) if !written.overlaps(&receiver) => {
                let (expected, found) = (receiver.show(&self.out.generics), written.show(&self.out.generics));
                let diagnostic =
                    Diagnostic::new(Code::TypeMismatch, site, "`self` must have the type that the method belongs to");
                self.out.problems.report(diagnostic.label(format!("expected `{expected}`, found `{found}`")));
                receiver
            }
            written => written.unwrap_or(receiver),
        }
    }

    fn foreign(&mut self, header: &surface::Item, function: &Function, external: &Extern) {
        let invalid = |site, message: &str| Diagnostic::new(Code::InvalidExtern, site, message);
        let Signature { params, result, generics, problems, convention, .. } = &mut self.out;
        let abi = match external.abi.name.as_str() {
            "C" | "c" | "env" => Abi::C,
            "wasi" => Abi::Wasi,
            "cbx" => return problems.report(Diagnostic::unsupported(external.abi.site, "`extern \"cbx\"` functions")),
            other => {
                let diagnostic = invalid(external.abi.site, &format!("unknown ABI `{other}`"));
                return problems.report(diagnostic.label(r#"expected "C" or "wasi""#));
            }
        };
        let name = &external.symbol.name;
        convention.implementation = Implementation::Foreign(Import::new(abi, name.as_str().into()));
        if name.is_empty() || name.contains(|c: char| c.is_whitespace() || c.is_control()) {
            problems.report(invalid(external.symbol.site, "this is not the name of a foreign function"));
        }
        if name.as_str() == "chiba_call_pointer" && !(abi == Abi::C && params.first().is_some_and(is_address)) {
            let message = "`chiba_call_pointer` is an `extern \"C\"` that takes a `Ptr[T]` or a `usize` first";
            problems.report(invalid(external.symbol.site, message));
        }
        if !generics.is_empty() {
            problems.report(invalid(header.name.site, "an extern cannot be generic"));
        }
        let written_params = function.params.iter().map(|param| param.ty.as_ref().map_or(param.site, |ty| ty.site));
        let result_site = function.result.as_ref().map_or(header.name.site, |ty| ty.site);
        let result_is_void = matches!(result, Some(Ty::Prim(Prim::Unit | Prim::Never)));
        let checked_result = (!result_is_void).then_some((&*result, result_site));
        for (ty, site) in params.iter().zip(written_params).chain(checked_result) {
            match ty {
                None => problems.report(invalid(site, "an extern needs all of its types written out")),
                Some(ty) if crosses_ffi(ty) => {}
                Some(ty) => {
                    let diagnostic =
                        invalid(site, &format!("`{}` cannot pass to or from a foreign function", ty.show(generics)));
                    problems.report(diagnostic.note("numbers, `bool`, `rune`, `cstr` and `Ptr[T]` can"));
                }
            }
        }
    }
}

/// A type that is missing or wrong has an error of its own.
fn is_address(ty: &Option<Ty>) -> bool {
    let is_number = |ty: &Ty| matches!(ty, Ty::Error | Ty::Prim(Prim::Int(IntType::Usize)));
    ty.as_ref().is_none_or(|ty| is_number(ty) || ty.args_of(&Head::Ptr).is_some())
}

fn crosses_ffi(ty: &Ty) -> bool {
    matches!(ty, Ty::Error | Ty::Param(_) | Ty::Prim(Prim::Bool | Prim::Rune | Prim::Int(_) | Prim::Float(_)))
        || ty.args_of(&Head::Ptr).is_some()
        || ty.known() == Some(Known::CStr)
}

fn prelude_implementation(external: &Extern) -> Option<Implementation> {
    Some(match (external.abi.name.as_str(), external.symbol.name.as_str()) {
        ("generated", "equals") => Implementation::Generated(Generated::Equals),
        ("generated", "hash") => Implementation::Generated(Generated::Hash),
        ("intrinsic", "sqrt") => Implementation::Builtin(Builtin::Unary(UnaryOp::Sqrt)),
        ("intrinsic", "floor") => Implementation::Builtin(Builtin::Unary(UnaryOp::Floor)),
        ("intrinsic", "abs") => Implementation::Builtin(Builtin::Unary(UnaryOp::Abs)),
        ("intrinsic", "adt_to_tuple") => Implementation::Builtin(Builtin::ToTuple),
        ("intrinsic", "tuple_to_adt") => Implementation::Builtin(Builtin::FromTuple),
        ("intrinsic", name) => Implementation::Builtin(Builtin::Intrinsic(Intrinsic::from_name(name)?)),
        _ => return None,
    })
}
