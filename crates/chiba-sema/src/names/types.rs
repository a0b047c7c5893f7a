//! From written types to checked ones, with aliases expanded.

use chiba_ir::ContinuationKind;
use chiba_syntax::surface::{FunctionKind, Ident, Integrity, ItemKind, Name, Site, TypeExpr, TypeKind};

use super::{Binding, Bounds, Lookup, Want, dotted};
use crate::diagnostic::{Code, Diagnostic, Problems, counted};
use crate::items::ItemId;
use crate::ty::{Head, MAX_TYPE_SIZE, Ty, VarId};

/// Each alias is expanded afresh, so a chain of them takes the square of its length.
const MAX_ALIAS_DEPTH: usize = 100;

pub(crate) struct TypeReader<'a, 'db> {
    pub lookup: Lookup<'a, 'db>,
    pub generics: &'a [Name],
    pub self_type: Option<&'a Ty>,
    pub problems: &'a mut Problems,
}

/// The state of one written type's expansion.
pub(super) struct Expansion {
    /// The aliases being expanded, outermost first.
    aliases: Vec<ItemId>,
    fuel: u32,
    /// The outermost alias was met again.
    is_cyclic: bool,
    is_too_deep: bool,
    /// The type parameters for which rows in short form stand.
    pub rows: Vec<(Site, Ty)>,
    /// The name that each row around the type gives to the whole, outermost first.
    pub wholes: Vec<(Name, Ty)>,
}

impl Expansion {
    fn new(aliases: Vec<ItemId>) -> Self {
        Self {
            aliases,
            fuel: MAX_TYPE_SIZE,
            is_cyclic: false,
            is_too_deep: false,
            rows: Vec::new(),
            wholes: Vec::new(),
        }
    }

    pub fn among(bounds: &Bounds) -> Self {
        Self { rows: bounds.rows.clone(), ..Self::new(Vec::new()) }
    }
}

impl TypeReader<'_, '_> {
    pub fn read(&mut self, written: &TypeExpr) -> Ty {
        self.read_within(written, Expansion::new(Vec::new()))
    }

    pub(super) fn read_within(&mut self, written: &TypeExpr, mut expansion: Expansion) -> Ty {
        let ty = self.expand(written, &mut expansion);
        self.finish(ty, &expansion, written.site)
    }

    /// Reads the right side of an alias, which is where a cycle through it is reported.
    pub fn read_alias(&mut self, id: &ItemId, written: &TypeExpr) -> Ty {
        let mut expansion = Expansion::new(vec![id.clone()]);
        let ty = self.expand(written, &mut expansion);
        if expansion.is_cyclic {
            let diagnostic =
                Diagnostic::new(Code::AliasCycle, written.site, format!("the alias `{}` contains itself", id.key()));
            self.problems.report(diagnostic.help("a recursive type must be a `data` type or a record"));
        }
        self.finish(ty, &expansion, written.site)
    }

    /// Applies a type to its arguments, or to unknowns if none are written.
    pub fn apply(&mut self, binding: &Binding, args: Option<Vec<Ty>>, name: &Ident) -> Ty {
        let mut expansion = Expansion::new(Vec::new());
        let args = args.unwrap_or_else(|| (0..self.arity(binding) as u32).map(|index| Ty::Var(VarId(index))).collect());
        let ty = self.apply_within(binding, args, name, &mut expansion);
        self.finish(ty, &expansion, name.site)
    }

    pub fn arity(&self, binding: &Binding) -> usize {
        match binding {
            Binding::Builtin(Head::Continuation(_)) => 2,
            Binding::Builtin(head) => usize::from(!matches!(head, Head::Prim(_))),
            Binding::Item(declared) => {
                self.lookup.reader.header(&declared.id).map_or(0, |header| header.generics.len())
            }
            Binding::Constructor(_) | Binding::Namespace(_) => 0,
        }
    }

    /// A type parameter, or `Self`.
    pub fn local_type(&self, name: &str) -> Option<Ty> {
        let param = self.generics.iter().position(|generic| generic == name).map(|index| Ty::Param(index as u32));
        param.or_else(|| self.self_type.filter(|_| name == "Self").cloned())
    }

    /// Resolves a whole path to a type.
    pub fn binding(&mut self, path: &[Ident]) -> Option<Binding> {
        let (binding, taken) = self.lookup.path(path, Want::Type, &|| self.generics.to_vec(), self.problems)?;
        if taken < path.len() || !binding.is_type() {
            let site = path.last()?.site;
            self.problems.report(Diagnostic::new(Code::UnknownType, site, format!("`{}` is not a type", dotted(path))));
            return None;
        }
        Some(binding)
    }

    fn finish(&mut self, ty: Ty, expansion: &Expansion, site: Site) -> Ty {
        if expansion.fuel == 0 || ty.size() > MAX_TYPE_SIZE {
            let message = format!("this type has more than {MAX_TYPE_SIZE} parts once its aliases are expanded");
            self.problems.report(Diagnostic::new(Code::Limit, site, message));
            return Ty::Error;
        }
        if expansion.is_too_deep {
            let message = format!("this type goes through more than {MAX_ALIAS_DEPTH} aliases, each naming the next");
            self.problems.report(Diagnostic::new(Code::Limit, site, message));
        } else if ty.has_error() {
            self.problems.taint();
        }
        ty
    }

    pub(super) fn expand(&mut self, written: &TypeExpr, expansion: &mut Expansion) -> Ty {
        let Some(fuel) = expansion.fuel.checked_sub(1) else { return Ty::Error };
        expansion.fuel = fuel;
        let mut all = |this: &mut Self, parts: &[TypeExpr]| -> Vec<Ty> {
            parts.iter().map(|part| this.expand(part, expansion)).collect()
        };
        match &written.kind {
            TypeKind::Missing => Ty::Error,
            TypeKind::Atom(name) => Ty::app(Head::Atom(name.clone()), Vec::new()),
            TypeKind::Tuple(parts) => Ty::app(Head::Tuple, all(self, parts)),
            TypeKind::Function { kind: FunctionKind::Plain, params, result } => {
                Ty::function(all(self, params), self.expand(result, expansion))
            }
            TypeKind::Record(fields) => {
                self.problems.reject_repeats(Code::DuplicateField, "field", fields.iter().map(|(name, _)| name));
                Ty::record(fields.iter().map(|(name, ty)| (name.name.clone(), self.expand(ty, expansion))).collect())
            }
            TypeKind::Path { path, args } => {
                let args = all(self, args);
                self.expand_path(path, args, expansion)
            }
            TypeKind::Function { kind, params, result } => {
                let (params, answer) = (all(self, params), self.expand(result, expansion));
                self.continuation(*kind, params, answer, written.site)
            }
            TypeKind::Row(_) => self.expand_row(written.site, expansion),
            TypeKind::Dyn(bounds) => self.expand_dyn(bounds, expansion),
            TypeKind::Marked(inner, mark) => {
                let ty = self.expand(inner, expansion);
                self.marked(ty, *mark)
            }
        }
    }

    fn continuation(&mut self, kind: FunctionKind, mut params: Vec<Ty>, answer: Ty, site: Site) -> Ty {
        if params.len() > 1 {
            let message = format!("a continuation takes 1 argument, not {}", params.len());
            self.problems.report(Diagnostic::new(Code::ArgumentCount, site, message).help("make a tuple of them"));
            return Ty::Error;
        }
        let kind = if kind == FunctionKind::Cont1 { ContinuationKind::OneShot } else { ContinuationKind::MultiShot };
        Ty::app(Head::Continuation(kind), vec![params.pop().unwrap_or(Ty::UNIT), answer])
    }

    fn expand_path(&mut self, path: &[Ident], args: Vec<Ty>, expansion: &mut Expansion) -> Ty {
        let Some(last) = path.last() else { return Ty::Error };
        let whole = expansion.wholes.iter().rev().find(|(name, _)| *name == last.name).map(|(_, ty)| ty.clone());
        if let Some(ty) = whole.or_else(|| self.local_type(&last.name)).filter(|_| path.len() == 1) {
            return if self.has_arity(last, 0, args.len()) { ty } else { Ty::Error };
        }
        match self.binding(path) {
            Some(binding) => self.apply_within(&binding, args, last, expansion),
            None => Ty::Error,
        }
    }

    fn has_arity(&mut self, name: &Ident, expected: usize, given: usize) -> bool {
        if expected != given {
            let message = format!("`{}` takes {}", name.name, counted(expected, "type argument"));
            self.problems
                .report(Diagnostic::new(Code::TypeArgumentCount, name.site, message).label(format!("{given} given")));
        }
        expected == given
    }

    fn apply_within(&mut self, binding: &Binding, args: Vec<Ty>, name: &Ident, expansion: &mut Expansion) -> Ty {
        let id = match binding {
            Binding::Builtin(Head::Tuple) if !args.is_empty() => return Ty::app(Head::Tuple, args),
            Binding::Builtin(head) if self.has_arity(name, self.arity(binding), args.len()) => {
                return Ty::app(head.clone(), args);
            }
            Binding::Item(declared) => &declared.id,
            _ => return Ty::Error,
        };
        let Some(header) = self.lookup.reader.header(id) else { return Ty::Error };
        if header.integrity == Integrity::Damaged || !self.has_arity(name, header.generics.len(), args.len()) {
            return Ty::Error;
        }
        self.require_of_arguments(name.site, id, header, &args);
        let target = match &header.kind {
            ItemKind::Record { .. } | ItemKind::Data { .. } | ItemKind::Union { .. } => {
                return Ty::app(Head::Named(id.clone()), args);
            }
            ItemKind::Alias(target) => target,
            _ => return Ty::Error,
        };
        if let Some(depth) = expansion.aliases.iter().position(|alias| alias == id) {
            expansion.is_cyclic |= depth == 0;
            return Ty::Error;
        }
        if expansion.aliases.len() == MAX_ALIAS_DEPTH {
            expansion.is_too_deep = true;
            return Ty::Error;
        }
        let Some(scope) = self.lookup.reader.scope_of_alias(id) else { return Ty::Error };
        let generics: Vec<Name> = header.generics.iter().map(|generic| generic.name.name.clone()).collect();
        let lookup = Lookup { reader: self.lookup.reader, scope, block_imports: &[] };
        // The alias reports its own problems.
        let mut inner = TypeReader { lookup, generics: &generics, self_type: None, problems: &mut Problems::default() };
        expansion.aliases.push(id.clone());
        let outer = (std::mem::take(&mut expansion.rows), std::mem::take(&mut expansion.wholes));
        let expanded = inner.expand(target, expansion);
        (expansion.rows, expansion.wholes) = outer;
        expansion.aliases.pop();
        self.inherit_provisos(name.site, inner.problems, &args);
        if expanded.size() > MAX_TYPE_SIZE {
            expansion.fuel = 0;
            return Ty::Error;
        }
        expanded.substitute(&args)
    }
}
