//! Binds the names of a body: locals, loops, and the types that are written in it.

use chiba_syntax::surface::{Body, Expr, ExprId, Ident, Integrity, Name, Pat, PatId, Statement, TypeExpr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::imports::Imported;
use super::{Binding, Global, Lookup, Res, Resolution, Scope, TypeReader, Want, scope};
use crate::checks::attributes::{self, Position};
use crate::checks::is_ordering;
use crate::db::Db;
use crate::declared::{Signature, signature};
use crate::diagnostic::{Code, Diagnostic, Health, Problems};
use crate::items::Item;
use crate::operators::Operator;
use crate::reads::Reader;

/// After this many unknown names, a body's locals are no longer searched for what was meant.
const MOST_HELPED: usize = 100;

#[salsa::tracked]
pub(crate) fn resolution<'db>(db: &'db dyn Db, item: Item<'db>) -> Resolution {
    let Some(body) = item.body(db) else { return Resolution::default() };
    resolve(&Reader::for_item(db, item), item, body, Vec::new())
}

/// Resolves `body` as that of `item`, with more imports around it.
pub(crate) fn resolve<'db>(reader: &Reader<'db>, item: Item<'db>, body: &Body, imports: Vec<Imported>) -> Resolution {
    let db = reader.db;
    let mut resolver = Resolver {
        reader,
        scope: scope(db, item.region(db)),
        signature: signature(db, item),
        body,
        block_imports: imports,
        locals: FxHashMap::default(),
        shadowed: Vec::new(),
        loops: Vec::new(),
        delimiters: Vec::new(),
        unknown: FxHashSet::default(),
        misses: 0,
        patterns: Integrity::Whole,
        out: Resolution { exprs: vec![Res::None; body.exprs.len()], ..Resolution::default() },
    };
    if resolver.signature.integrity == Integrity::Damaged {
        resolver.out.problems.mute();
    }
    body.clauses.iter().flat_map(|clause| &clause.annotations).for_each(|(_, ty)| resolver.annotation(Some(ty)));
    resolver.bind(body.params.iter().copied());
    resolver.expr(body.root);
    // Only the groups of inference read these names.
    if !resolver.signature.is_complete() {
        let operators = body.exprs.iter().filter_map(Operator::of);
        resolver.out.member_names.extend(operators.map(|op| Name::new_static(op.method())));
    }
    resolver.out
}

pub(super) struct Resolver<'a, 'db> {
    reader: &'a Reader<'db>,
    scope: &'a Scope,
    signature: &'a Signature,
    pub body: &'a Body,
    block_imports: Vec<Imported>,
    pub locals: FxHashMap<Name, PatId>,
    /// What each binding replaced in `locals`, to be put back at its scope's end.
    shadowed: Vec<(Name, Option<PatId>)>,
    loops: Vec<(Option<Name>, ExprId)>,
    pub delimiters: Vec<(Option<Name>, ExprId)>,
    /// What has been said of unknown names, since once in a body is enough.
    unknown: FxHashSet<String>,
    misses: usize,
    /// Damaged after a pattern that is missing, and so might have bound any name.
    patterns: Integrity,
    pub out: Resolution,
}

impl<'db> Resolver<'_, 'db> {
    pub fn types(&mut self) -> TypeReader<'_, 'db> {
        TypeReader {
            lookup: Lookup { reader: self.reader, scope: self.scope, block_imports: &self.block_imports },
            generics: &self.signature.generics,
            self_type: self.signature.receiver.as_ref(),
            problems: &mut self.out.problems,
        }
    }

    pub fn lookup_path(&mut self, path: &[Ident], want: Want) -> Option<(Binding, usize)> {
        let lookup = Lookup { reader: self.reader, scope: self.scope, block_imports: &self.block_imports };
        let mut problems = Problems::default();
        let locals = || if self.misses < MOST_HELPED { self.locals.keys().cloned().collect() } else { Vec::new() };
        let found = lookup.path(path, want, &locals, &mut problems);
        self.misses += usize::from(found.is_none());
        for diagnostic in problems.list {
            let is_unknown = diagnostic.code == Code::UnknownName;
            if !is_unknown || self.patterns == Integrity::Whole && self.unknown.insert(diagnostic.message.clone()) {
                self.out.problems.report(diagnostic);
            }
        }
        if problems.health == Health::Broken {
            self.out.problems.taint();
        }
        found
    }

    pub fn set(&mut self, expr: ExprId, res: Res) {
        self.out.exprs[expr.0 as usize] = res;
    }

    pub fn set_global(&mut self, expr: ExprId, global: Global) {
        self.set(expr, Res::Global(self.out.globals.len() as u32));
        self.out.globals.push(global);
    }

    fn annotation(&mut self, written: Option<&TypeExpr>) {
        if let Some(written) = written {
            let ty = self.types().read(written);
            self.out.types.insert(written.site, ty);
        }
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let (bindings, imports) = (self.shadowed.len(), self.block_imports.len());
        inside(self);
        self.block_imports.truncate(imports);
        for (name, before) in self.shadowed.drain(bindings..).rev() {
            match before {
                Some(pattern) => self.locals.insert(name, pattern),
                None => self.locals.remove(&name),
            };
        }
    }

    pub fn expr(&mut self, id: ExprId) {
        let body = self.body;
        match &body[id] {
            Expr::Missing => self.out.problems.taint(),
            Expr::Damaged(inner) => {
                self.out.problems.mute();
                self.expr(*inner);
                self.out.problems.unmute();
            }
            Expr::Name(_) | Expr::Member { .. } | Expr::Brackets { .. } => self.path_expr(id, Want::Value),
            Expr::Record { head, fields } => {
                if let Some(head) = head {
                    self.path_expr(*head, Want::Type);
                }
                self.fields(fields);
            }
            Expr::Update { base, fields } => {
                self.expr(*base);
                self.fields(fields);
            }
            Expr::Cast { value, ty } => {
                self.expr(*value);
                self.annotation(Some(ty));
            }
            Expr::Lambda(lambda) => self.scoped(|this| {
                lambda.params.iter().for_each(|(_, ty)| this.annotation(ty.as_ref()));
                this.annotation(lambda.result.as_ref());
                this.bind(lambda.params.iter().map(|(pattern, _)| *pattern));
                let outer = (std::mem::take(&mut this.loops), std::mem::take(&mut this.delimiters));
                this.expr(lambda.body);
                (this.loops, this.delimiters) = outer;
            }),
            Expr::Block { statements, tail } => self.scoped(|this| {
                statements.iter().for_each(|statement| this.statement(statement));
                tail.iter().for_each(|tail| this.expr(*tail));
            }),
            Expr::IfLet { pattern, value, then, otherwise } => {
                self.expr(*value);
                self.branch(*pattern, [*then]);
                self.expr(*otherwise);
            }
            Expr::Match { value, arms } => {
                self.expr(*value);
                arms.iter().for_each(|arm| self.branch(arm.pattern, arm.guard.into_iter().chain([arm.body])));
            }
            Expr::Reset { tag, body, .. } => self.reset(id, tag.as_deref(), *body),
            Expr::Shift { tag, continuation, body } => self.shift(id, tag.as_deref(), *continuation, *body),
            Expr::For { label, condition, body } => {
                condition.iter().for_each(|condition| self.expr(*condition));
                self.loops.push((label.as_ref().map(|label| label.name.clone()), id));
                self.expr(*body);
                self.loops.pop();
            }
            Expr::Break(label) => {
                let target = self.jump(id, "break", label.as_ref());
                self.out.loops_with_breaks.extend(target);
            }
            Expr::Continue(label) => drop(self.jump(id, "continue", label.as_ref())),
            Expr::Attributed { attributes, value } => {
                attributes::check_known(self.reader.db, attributes, Position::Inner, &mut self.out.problems);
                self.expr(*value);
            }
            Expr::Prefixed { prefix, parts } => {
                self.out.member_names.insert(Name::new_static(crate::infer::TO_STRING));
                self.prefixed(*prefix, parts);
            }
            other => {
                if let Expr::Interpolated(_) = other {
                    self.out.member_names.insert(Name::new_static(crate::infer::TO_STRING));
                }
                other.for_each_child(|child| self.expr(child));
            }
        }
    }

    fn fields(&mut self, fields: &[(Ident, ExprId)]) {
        self.out.problems.reject_repeats(Code::DuplicateField, "field", fields.iter().map(|(name, _)| name));
        fields.iter().for_each(|(_, value)| self.expr(*value));
    }

    pub fn branch(&mut self, pattern: PatId, inside: impl IntoIterator<Item = ExprId>) {
        self.scoped(|this| {
            this.bind([pattern]);
            inside.into_iter().for_each(|expr| this.expr(expr));
        });
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Expr(expr) => self.expr(*expr),
            Statement::Let { pattern, ty, value } => {
                self.annotation(ty.as_deref());
                self.expr(*value);
                self.bind([*pattern]);
            }
            Statement::Use(import) => {
                attributes::check_known(self.reader.db, &import.attributes, Position::Inner, &mut self.out.problems);
                let imports = std::slice::from_ref(&**import);
                let imported = Imported::resolve(self.reader, self.scope.namespace(), imports, &mut self.out.problems);
                self.out.method_sources.extend(imported.sources.iter().cloned());
                self.block_imports.push(imported);
            }
        }
    }

    fn jump(&mut self, id: ExprId, keyword: &str, label: Option<&Ident>) -> Option<ExprId> {
        let fits = |name: &Option<Name>| label.is_none_or(|label| name.as_ref() == Some(&label.name));
        let target = self.loops.iter().rev().find(|(name, _)| fits(name)).map(|&(_, target)| target);
        self.set(id, target.map_or(Res::Error, Res::Loop));
        if target.is_none() {
            let diagnostic = match label.filter(|_| !self.loops.is_empty()) {
                Some(Ident { name, site }) => {
                    Diagnostic::new(Code::UnknownLabel, *site, format!("no loop around this has the label `:{name}`"))
                        .suggest(name, self.loops.iter().filter_map(|(name, _)| name.as_ref()))
                }
                None => Diagnostic::new(Code::OutsideLoop, id, format!("`{keyword}` outside a loop"))
                    .label("no loop of this function or closure is around it"),
            };
            self.out.problems.report(diagnostic);
        }
        target
    }

    /// Brings the names of patterns into scope. Between them they may bind a name once.
    fn bind(&mut self, patterns: impl IntoIterator<Item = PatId>) {
        let mut bound = Vec::new();
        patterns.into_iter().for_each(|pattern| self.pattern(pattern, &mut bound));
        if bound.len() > 1 {
            self.out.problems.reject_repeats(Code::DuplicateBinding, "binding", bound.iter().map(|(name, _)| name));
        }
        for (Ident { name, .. }, pattern) in bound {
            let before = self.locals.insert(name.clone(), pattern);
            self.shadowed.push((name, before));
        }
    }

    fn pattern(&mut self, id: PatId, bound: &mut Vec<(Ident, PatId)>) {
        let body = self.body;
        let ident = |name: &Name| Ident { name: name.clone(), site: id.into() };
        match &body[id] {
            Pat::Missing => {
                self.patterns = Integrity::Damaged;
                self.out.problems.taint();
            }
            Pat::Wildcard | Pat::Literal(_) => {}
            Pat::Name(name) => {
                let types = self.types();
                match types.lookup.find(&ident(name), Want::Constructor, types.problems) {
                    // There is nothing to match in an ordering, so its name stays free for a variable.
                    Some(Binding::Constructor(it)) if is_ordering(&it.ty) => bound.push((ident(name), id)),
                    Some(Binding::Constructor(it)) => drop(self.out.patterns.insert(id, Global::Constructor(it))),
                    _ => bound.push((ident(name), id)),
                }
            }
            Pat::Bind { name, pattern } => {
                bound.push((ident(name), id));
                self.pattern(*pattern, bound);
            }
            Pat::Tuple(parts) => parts.iter().for_each(|part| self.pattern(*part, bound)),
            Pat::Record { path, fields } => {
                if !path.is_empty() {
                    let ty = self.type_named(path);
                    self.out.patterns.insert(id, Global::Type(ty));
                }
                self.out.problems.reject_repeats(Code::DuplicateField, "field", fields.iter().map(|(name, _)| name));
                fields.iter().for_each(|(_, part)| self.pattern(*part, bound));
            }
            Pat::Variant { path, args } => {
                let meaning = self.constructor_named(path);
                self.out.patterns.insert(id, meaning);
                args.iter().for_each(|arg| self.pattern(*arg, bound));
            }
        }
    }
}
