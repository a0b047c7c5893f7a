//! Tells paths from field reads, and type applications from indexes, by what their start resolves to.

use chiba_syntax::surface::{BracketArg, Expr, ExprId, Ident, TypeExpr, TypeKind};

use super::body::Resolver;
use super::{Binding, Global, Res, Want, dotted};
use crate::diagnostic::{Code, Diagnostic, Health, Problems};
use crate::items::Class;
use crate::ty::Ty;

impl Resolver<'_, '_> {
    /// Resolves a name, a member or brackets.
    pub(super) fn path_expr(&mut self, id: ExprId, want: Want) {
        let body = self.body;
        match &body[id] {
            Expr::Name(name) if want != Want::Type && self.locals.contains_key(name) => {
                self.set(id, Res::Local(self.locals[name]));
            }
            Expr::Name(_) | Expr::Member { .. } => self.chain(id, want, None),
            Expr::Brackets { base, args } => self.brackets(id, *base, args, want),
            _ => self.expr(id),
        }
    }

    /// Resolves `a.b.c`, of which a start may be a path. `brackets` is the type application around it, if any.
    fn chain(&mut self, id: ExprId, want: Want, brackets: Option<(ExprId, &[BracketArg])>) {
        let body = self.body;
        let (mut path, mut exprs, root) = body.unwind_members(id);
        let mut members = path.len();
        match &body[root] {
            Expr::Name(name) if want == Want::Type || !self.locals.contains_key(name) => {
                path.push(Ident { name: name.clone(), site: root.into() });
                exprs.push(root);
                path.reverse();
                exprs.reverse();
                members = path.len() - self.global_path(&path, &exprs, want, brackets);
                path.reverse();
            }
            _ => self.path_expr(root, if members == 0 { want } else { Want::Qualifier }),
        }
        self.out.member_names.extend(path.into_iter().take(members).map(|step| step.name));
    }

    /// Returns the number of steps that the path took.
    fn global_path(
        &mut self,
        path: &[Ident],
        exprs: &[ExprId],
        want: Want,
        brackets: Option<(ExprId, &[BracketArg])>,
    ) -> usize {
        if let Some(ty) = self.types().local_type(&path[0].name) {
            self.set_global(exprs[0], Global::Type(ty));
            return 1;
        }
        let Some((binding, taken)) = self.lookup_path(path, want) else {
            self.out.problems.taint();
            self.set(exprs[exprs.len() - 1], Res::Error);
            return path.len();
        };
        let global = match binding {
            _ if binding.is_type() => {
                let applied = brackets.filter(|_| taken == path.len());
                let args = applied.map(|(_, args)| self.type_args(args));
                let ty = self.types().apply(&binding, args, &path[taken - 1]);
                self.set_global(applied.map_or(exprs[taken - 1], |(brackets, _)| brackets), Global::Type(ty));
                return taken;
            }
            Binding::Item(declared) if declared.class == Class::Static => Global::Static(declared.id),
            Binding::Item(declared) => Global::Function(declared.id),
            Binding::Constructor(constructor) => Global::Constructor(constructor),
            Binding::Namespace(_) | Binding::Builtin(_) => Global::Type(Ty::Error),
        };
        self.set_global(exprs[taken - 1], global);
        taken
    }

    fn brackets(&mut self, id: ExprId, base: ExprId, args: &[BracketArg], want: Want) {
        match self.body[base] {
            Expr::Name(_) | Expr::Member { .. } => self.chain(base, want, Some((id, args))),
            _ => self.expr(base),
        }
        if self.out.of(id) != Res::None {
            return;
        }
        let is_application = match (self.out.of(base), self.out.global(base)) {
            // There is no telling what the arguments are meant to be.
            (Res::Error, _) => return self.set(id, Res::Error),
            (_, Some(Global::Function(_) | Global::Constructor(_) | Global::Type(_))) => true,
            (Res::None, _) => {
                matches!(self.body[base], Expr::Member { .. }) && args.first().is_some_and(|arg| self.is_type(arg))
            }
            _ => false,
        };
        if is_application {
            let args = self.type_args(args);
            return self.set_global(id, Global::TypeArgs(args));
        }
        for arg in args {
            if let BracketArg::Expr(index) = arg {
                self.expr(*index);
            }
        }
    }

    fn as_type(&self, arg: &BracketArg) -> Option<TypeExpr> {
        match arg {
            BracketArg::Expr(expr) => self.body.as_type(*expr),
            BracketArg::Type(written) => Some(written.clone()),
        }
    }

    /// Whether the argument of `x.name[…]` is a type, which makes `name` a generic method and not a field.
    fn is_type(&mut self, arg: &BracketArg) -> bool {
        let Some(written) = self.as_type(arg) else { return false };
        if matches!(&written.kind, TypeKind::Path { path, .. } if self.locals.contains_key(&path[0].name)) {
            return false;
        }
        let mut trial = Problems::default();
        let mut types = self.types();
        types.problems = &mut trial;
        types.read(&written);
        trial.health == Health::Sound || matches!(arg, BracketArg::Type(_))
    }

    fn type_args(&mut self, args: &[BracketArg]) -> Vec<Ty> {
        let read = |arg| match (self.as_type(arg), arg) {
            (Some(written), _) => self.types().read(&written),
            (None, BracketArg::Expr(expr)) => {
                self.out
                    .problems
                    .report(Diagnostic::new(Code::UnknownType, *expr, "expected a type argument").label("not a type"));
                Ty::Error
            }
            (None, BracketArg::Type(_)) => Ty::Error,
        };
        args.iter().map(read).collect()
    }

    /// The type of `Name { … }` or `Name.Ctor` in a pattern, with unknown arguments.
    pub(super) fn type_named(&mut self, path: &[Ident]) -> Ty {
        let mut types = self.types();
        let local = types.local_type(&path[0].name).filter(|_| path.len() == 1);
        let named =
            local.or_else(|| types.binding(path).map(|binding| types.apply(&binding, None, &path[path.len() - 1])));
        named.unwrap_or(Ty::Error)
    }

    /// Gives the constructor of a pattern, or the type of which the path's last step must be one.
    pub(super) fn constructor_named(&mut self, path: &[Ident]) -> Global {
        if path.len() == 2 && self.types().local_type(&path[0].name).is_some() {
            return Global::Type(self.type_named(&path[..1]));
        }
        match self.lookup_path(path, Want::Constructor) {
            Some((Binding::Constructor(constructor), taken)) if taken == path.len() => {
                return Global::Constructor(constructor);
            }
            Some((binding, taken)) if binding.is_type() && taken + 1 == path.len() => {
                return Global::Type(self.types().apply(&binding, None, &path[taken - 1]));
            }
            Some(_) => {
                let message = format!("`{}` is not a constructor", dotted(path));
                self.out.problems.report(Diagnostic::new(Code::UnknownName, path[path.len() - 1].site, message));
            }
            None => self.out.problems.taint(),
        }
        Global::Type(Ty::Error)
    }
}
