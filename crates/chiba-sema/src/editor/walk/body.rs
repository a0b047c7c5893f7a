//! The names in a body: its scopes, locals, labels and patterns.

use chiba_syntax::Span;
use chiba_syntax::surface::{Body, Expr, ExprId, Ident, Name, Pat, PatId, Statement};
use rustc_hash::FxHashSet;

use super::{Bound, Walker};
use crate::diagnostic::Problems;
use crate::editor::mention::{Form, Kind, Mention, Role, Target};
use crate::infer::{Inference, inference};
use crate::items::Item;
use crate::names::{Global, Imported, Res, Resolution, Want, resolution};

pub(super) struct BodyWalker<'w, 'a, 'v, 'db> {
    pub walker: &'w mut Walker<'a, 'v, 'db>,
    pub body: &'db Body,
    pub resolution: &'db Resolution,
    pub inference: &'db Inference,
    parameters: FxHashSet<PatId>,
    /// The left side of the last `:=`.
    assigned: Option<ExprId>,
    /// The place of the last field in shorthand, which its value shares.
    pub shorthand: Option<Span>,
}

impl<'db> Walker<'_, '_, 'db> {
    /// It follows a header of the item, which brings the type parameters into scope.
    pub(super) fn body(&mut self, item: Item<'db>) {
        let db = self.around.reader.db;
        let (Some(body), Some(source)) = (item.body(db).as_deref(), item.source(db)) else { return };
        self.map = &source.map;
        let mut this = BodyWalker {
            walker: self,
            body,
            resolution: resolution(db, item),
            inference: inference(db, item),
            parameters: FxHashSet::default(),
            assigned: None,
            shorthand: None,
        };
        match &body[body.root] {
            Expr::Match { arms, .. } if !body.clauses.is_empty() => {
                arms.iter().for_each(|arm| this.branch([arm.pattern], Kind::Parameter, [arm.body]));
            }
            _ => this.branch(body.params.iter().copied(), Kind::Parameter, [body.root]),
        }
    }
}

impl BodyWalker<'_, '_, '_, '_> {
    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let (bound, imports) = (self.walker.around.bound.len(), self.walker.around.block_imports.len());
        inside(self);
        self.walker.around.bound.truncate(bound);
        self.walker.around.block_imports.truncate(imports);
    }

    fn branch(
        &mut self,
        patterns: impl IntoIterator<Item = PatId>,
        kind: Kind,
        inside: impl IntoIterator<Item = ExprId>,
    ) {
        self.scoped(|this| {
            this.bind(patterns, kind);
            inside.into_iter().for_each(|expr| this.expr(expr));
        });
    }

    pub fn expr(&mut self, id: ExprId) {
        let body = self.body;
        match &body[id] {
            Expr::Name(_) | Expr::Member { .. } | Expr::Brackets { .. } => self.path_expr(id, Want::Value),
            Expr::Record { head, fields } => self.record(id, *head, fields),
            Expr::Update { base, fields } => self.update(id, *base, fields),
            Expr::Assign { place, value } => {
                self.assigned = Some(*place);
                self.expr(*place);
                self.expr(*value);
            }
            Expr::Cast { value, ty } => {
                self.expr(*value);
                self.walker.ty(ty);
            }
            Expr::Lambda(lambda) => {
                lambda.params.iter().flat_map(|(_, ty)| ty).chain(&lambda.result).for_each(|ty| self.walker.ty(ty));
                self.branch(lambda.params.iter().map(|(pattern, _)| *pattern), Kind::Parameter, [lambda.body]);
            }
            Expr::Block { statements, tail } => self.scoped(|this| {
                statements.iter().for_each(|statement| this.statement(statement));
                tail.iter().for_each(|tail| this.expr(*tail));
            }),
            Expr::IfLet { pattern, value, then, otherwise } => {
                self.expr(*value);
                self.branch([*pattern], Kind::Variable, [*then]);
                self.expr(*otherwise);
            }
            Expr::Match { value, arms } => {
                self.expr(*value);
                for arm in arms {
                    self.branch([arm.pattern], Kind::Variable, arm.guard.into_iter().chain([arm.body]));
                }
            }
            Expr::For { label, condition, body } => {
                condition.iter().for_each(|condition| self.expr(*condition));
                self.labelled(label.as_deref(), *body);
            }
            Expr::Reset { tag, body, .. } => self.labelled(tag.as_deref(), *body),
            Expr::Break(label) | Expr::Continue(label) => self.jump(id, label.as_ref()),
            Expr::Shift { tag, continuation, body } => {
                self.jump(id, tag.as_deref());
                self.branch([*continuation], Kind::Variable, [*body]);
            }
            Expr::Prefixed { prefix, parts } => {
                if let Some(Global::Function(handler)) = self.resolution.global(*prefix) {
                    let span = self.walker.map.span((*prefix).into());
                    self.walker.emit(self.walker.item_mention(span, handler, Form::Implied));
                }
                parts.iter().for_each(|&part| self.expr(part));
            }
            other => {
                self.operator(id);
                other.for_each_child(|child| self.expr(child));
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Expr(expr) => self.expr(*expr),
            Statement::Let { pattern, ty, value } => {
                ty.iter().for_each(|ty| self.walker.ty(ty));
                self.expr(*value);
                self.bind([*pattern], Kind::Variable);
            }
            Statement::Use(import) => {
                self.walker.import(import);
                let (around, imports) = (&mut self.walker.around, std::slice::from_ref(&**import));
                let imported =
                    Imported::resolve(around.reader, around.scope.namespace(), imports, &mut Problems::default());
                around.block_imports.push(imported);
            }
        }
    }

    fn label_span(&self, label: &Ident) -> Span {
        let span = self.walker.span(label);
        Span { start: span.start + 1, ..span }
    }

    fn labelled(&mut self, label: Option<&Ident>, inside: ExprId) {
        self.scoped(|this| {
            if let Some(label) = label {
                let span = this.label_span(label);
                let (target, group) = (Target::Label(this.walker.file, span), this.walker.around.bound.len());
                this.walker.around.bound.push(Bound { name: label.name.clone(), target: target.clone(), group });
                this.walker.emit(Mention::new(span, target, Kind::Label, Form::Bare).role(Role::Definition));
            }
            this.expr(inside);
        });
    }

    fn jump(&mut self, id: ExprId, label: Option<&Ident>) {
        if let (Some(label), Res::Loop(to) | Res::Delimiter(to)) = (label, self.resolution.of(id))
            && let Expr::For { label: Some(declared), .. } | Expr::Reset { tag: Some(declared), .. } = &self.body[to]
        {
            let target = Target::Label(self.walker.file, self.label_span(declared));
            self.walker.emit(Mention::new(self.label_span(label), target, Kind::Label, Form::Bare));
        }
    }

    pub fn role_of(&self, id: ExprId) -> Role {
        if self.assigned == Some(id) { Role::Write } else { Role::Read }
    }

    /// The form of a name that stands alone, unless it is the value of a field in shorthand.
    pub fn form_at(&self, span: Span, alone: Form) -> Form {
        if self.shorthand == Some(span) { Form::ShortValue } else { alone }
    }

    /// The place of the name in `name` or `name @ pattern`.
    fn binding_span(&self, pattern: PatId, name: &str) -> Span {
        let start = self.walker.map.span(pattern.into()).start;
        Span { start, end: start + name.len() as u32 }
    }

    pub fn local(&self, span: Span, pattern: PatId, name: &str) -> Mention {
        let kind = if self.parameters.contains(&pattern) { Kind::Parameter } else { Kind::Variable };
        let target = Target::Local(self.walker.file, self.binding_span(pattern, name));
        Mention::new(span, target, kind, self.form_at(span, Form::Bare)).typed(self.inference.pat_type(pattern))
    }

    fn bind(&mut self, patterns: impl IntoIterator<Item = PatId>, kind: Kind) {
        let mut bindings = Vec::new();
        patterns.into_iter().for_each(|pattern| self.pattern(pattern, kind, &mut bindings));
        let bound = &mut self.walker.around.bound;
        let group = bound.len();
        bound.extend(bindings.iter().map(|(name, it)| Bound { name: name.clone(), target: it.target.clone(), group }));
        bindings.into_iter().for_each(|(_, mention)| self.walker.emit(mention));
    }

    fn pattern(&mut self, id: PatId, kind: Kind, bindings: &mut Vec<(Name, Mention)>) {
        let body = self.body;
        match (&body[id], self.resolution.patterns.get(&id)) {
            (Pat::Missing | Pat::Wildcard | Pat::Literal(_), _) => {}
            (Pat::Name(name), Some(_)) => {
                let form = self.form_at(self.walker.map.span(id.into()), Form::Global);
                self.walker.path(&[Ident { name: name.clone(), site: id.into() }], Want::Constructor, form);
            }
            (Pat::Name(name) | Pat::Bind { name, .. }, _) => {
                self.parameters.extend((kind == Kind::Parameter).then_some(id));
                bindings.push((name.clone(), self.local(self.binding_span(id, name), id, name).role(Role::Definition)));
                if let Pat::Bind { pattern, .. } = body[id] {
                    self.pattern(pattern, kind, bindings);
                }
            }
            (Pat::Tuple(parts), _) => parts.iter().for_each(|&part| self.pattern(part, kind, bindings)),
            (Pat::Record { path, fields }, named) => {
                self.walker.type_path(path);
                let ty = if let Some(Global::Type(ty)) = named { ty } else { self.inference.pat_type(id) };
                for (name, part) in fields {
                    self.field(ty, name, (*part).into(), self.inference.pat_type(*part), Role::Read);
                    self.pattern(*part, kind, bindings);
                }
            }
            (Pat::Variant { path, args }, meaning) => {
                if !matches!(&path[..], [first, _] if self.walker.local_type(first, Form::Global)) {
                    self.walker.path(path, Want::Constructor, Form::Global);
                }
                if let (Some(Global::Type(ty)), Some(last)) = (meaning, path.last()) {
                    self.constructor_of(ty, last);
                }
                args.iter().for_each(|&arg| self.pattern(arg, kind, bindings));
            }
        }
    }
}
