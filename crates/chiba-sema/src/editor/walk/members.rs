//! The names in a body that types decide: paths, fields, methods and operators.

use chiba_syntax::Span;
use chiba_syntax::surface::{BracketArg, Expr, ExprId, Ident, Site};

use super::body::BodyWalker;
use crate::editor::mention::{Form, Kind, Mention, Role, Target};
use crate::infer::{Meaning, field_of};
use crate::names::{Global, Res, Want};
use crate::ty::{Head, Ty};

impl BodyWalker<'_, '_, '_, '_> {
    /// Visits a name, a member or brackets, which it tells apart as name resolution did.
    pub fn path_expr(&mut self, id: ExprId, want: Want) {
        let body = self.body;
        match (&body[id], self.resolution.of(id)) {
            (Expr::Name(name), Res::Local(pattern)) => {
                let mention = self.local(self.walker.map.span(id.into()), pattern, name);
                self.walker.emit(mention.role(self.role_of(id)));
            }
            (Expr::Name(_) | Expr::Member { .. }, _) => self.chain(id, want),
            (Expr::Brackets { base, args }, res) => {
                self.path_expr(*base, want);
                for arg in args {
                    match (arg, res) {
                        (BracketArg::Type(ty), _) => self.walker.ty(ty),
                        (BracketArg::Expr(arg), Res::None) => self.expr(*arg),
                        (BracketArg::Expr(arg), _) => body.as_type(*arg).iter().for_each(|ty| self.walker.ty(ty)),
                    }
                }
            }
            _ => self.expr(id),
        }
    }

    /// Visits `a.b.c`, of which a start may be a path.
    fn chain(&mut self, id: ExprId, want: Want) {
        let body = self.body;
        let (mut path, mut exprs, root) = body.unwind_members(id);
        path.reverse();
        exprs.reverse();
        let taken = match (&body[root], self.resolution.of(root)) {
            (Expr::Name(name), res) if !matches!(res, Res::Local(_)) => {
                path.insert(0, Ident { name: name.clone(), site: root.into() });
                exprs.insert(0, root);
                self.global_path(&path, &exprs, want)
            }
            _ => {
                self.path_expr(root, Want::Qualifier);
                0
            }
        };
        exprs[taken..].iter().for_each(|&member| self.member(member));
    }

    /// Gives the number of steps that are no members.
    fn global_path(&mut self, path: &[Ident], exprs: &[ExprId], want: Want) -> usize {
        let form = self.form_at(self.walker.span(&path[0]), if want == Want::Type { Form::Global } else { Form::Bare });
        if self.walker.local_type(&path[0], form) {
            return 1;
        }
        let found = self.walker.wants_any(path).then(|| self.walker.path_end(path, want, form)).flatten();
        let Some((mention, taken)) = found else { return path.len() };
        let type_args = match self.inference.meanings.get(&exprs[taken - 1]) {
            Some(Meaning::Function(callee)) => self.inference.callees[*callee].type_args.clone(),
            _ => Vec::new(),
        };
        self.walker.emit(Mention { type_args, ..mention }.role(self.role_of(exprs[taken - 1])));
        taken
    }

    fn member(&mut self, id: ExprId) {
        let Expr::Member { base, name } = &self.body[id] else { return };
        let span = self.walker.span(name);
        match (self.inference.meanings.get(&id), self.resolution.global(*base)) {
            _ if !self.walker.wants(span) => {}
            (Some(Meaning::Function(callee) | Meaning::Method(callee)), _) => self.call(span, *callee, Form::Qualified),
            (_, Some(Global::Type(ty))) => self.constructor_of(ty, name),
            // An obligation whose subject became known later in the same body.
            _ if let Some(witness) = self.inference.witnesses.get(&id)
                && let Some(method) = witness.named() =>
            {
                let mention = self.walker.item_mention(span, method, Form::Qualified);
                self.walker.emit(Mention { type_args: witness.args().to_vec(), ..mention });
            }
            _ => {
                let (ty, role) = (self.inference.expr_type(*base), self.role_of(id));
                let ty = ty.args_of(&Head::Ref).filter(|_| role == Role::Write).map_or(ty, |content| &content[0]);
                if let Some(target) = self.field_target(ty, name) {
                    let declared = field_of(self.walker.around.reader, ty, &name.name).map(|(ty, _)| ty);
                    let mention = Mention::new(span, target, Kind::Field, Form::Qualified).role(role);
                    self.walker.emit(mention.typed(declared.as_ref().unwrap_or(self.inference.expr_type(id))));
                }
            }
        }
    }

    fn call(&mut self, span: Span, callee: usize, form: Form) {
        let callee = &self.inference.callees[callee];
        let mention = self.walker.item_mention(span, &callee.id, form);
        self.walker.emit(Mention { type_args: callee.type_args.clone(), ..mention });
    }

    /// Visits an operator that calls a method.
    pub fn operator(&mut self, id: ExprId) {
        let span = |expr: ExprId| self.walker.map.span(expr.into());
        let (gap, symbol) = match self.body[id] {
            Expr::Binary(op, left, right) => (span(left).end..span(right).start, op.symbol()),
            Expr::Unary(op, operand) => (span(id).start..span(operand).start, op.symbol()),
            _ => return,
        };
        if let Some(Meaning::Operator(callee)) = self.inference.meanings.get(&id)
            && let Some(at) = self.walker.text.get(gap.start as usize..gap.end as usize).and_then(|it| it.find(symbol))
        {
            let start = gap.start + at as u32;
            self.call(Span { start, end: start + symbol.len() as u32 }, *callee, Form::Implied);
        }
    }

    pub fn constructor_of(&mut self, ty: &Ty, name: &Ident) {
        let reader = self.walker.around.reader;
        if let Some(id) =
            ty.named().filter(|id| reader.type_def(id).is_some_and(|it| it.variant_index(&name.name).is_some()))
        {
            let target = Target::Constructor(id.clone(), name.name.clone());
            self.walker.emit(Mention::new(self.walker.span(name), target, Kind::Constructor, Form::Qualified));
        }
    }

    fn field_target(&self, ty: &Ty, name: &Ident) -> Option<Target> {
        let name = name.name.clone();
        if let Ty::Param(_) = ty {
            return Some(Target::Member(name, None));
        }
        field_of(self.walker.around.reader, ty, &name)?;
        Some(match ty.dyn_members().as_ref().unwrap_or(ty).head()? {
            Head::Named(id) => Target::Field(id, name),
            Head::Record(names) => Target::Member(name, Some(names)),
            _ => Target::Member(name, None),
        })
    }

    /// Visits a field's name in a literal, an update or a pattern, before its value.
    pub fn field(&mut self, record: &Ty, name: &Ident, value: Site, ty: &Ty, role: Role) {
        let span = self.walker.span(name);
        self.shorthand = (self.walker.map.span(value) == span).then_some(span);
        let form = if self.shorthand.is_some() { Form::ShortField } else { Form::Qualified };
        if let Some(target) = self.walker.wants(span).then(|| self.field_target(record, name)).flatten() {
            self.walker.emit(Mention::new(span, target, Kind::Field, form).role(role).typed(ty));
        }
    }

    fn fields(&mut self, record: &Ty, fields: &[(Ident, ExprId)]) {
        for (name, value) in fields {
            self.field(record, name, (*value).into(), self.inference.expr_type(*value), Role::Write);
            self.expr(*value);
        }
    }

    pub fn record(&mut self, id: ExprId, head: Option<ExprId>, fields: &[(Ident, ExprId)]) {
        head.iter().for_each(|&head| self.path_expr(head, Want::Type));
        let converted = self.inference.coercions.get(&id).filter(|ty| head.is_none() && ty.named().is_some());
        self.fields(converted.unwrap_or(self.inference.expr_type(id)), fields);
    }

    pub fn update(&mut self, id: ExprId, base: ExprId, fields: &[(Ident, ExprId)]) {
        self.expr(base);
        self.fields(self.inference.expr_type(id), fields);
    }
}
