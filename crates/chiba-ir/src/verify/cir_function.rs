//! The scopes, control flow and patterns of a CIR function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cir_delimiters::Delimiters;
use super::cir_node::{Context, expect};
use super::cir_operator::check_const;
use super::cir_types::Types;
use super::{Checked, Place, VerifyError, by_symbol, check_list, ensure};
use crate::cir::{
    Arm, Const, DelimiterId, Expr, ExprKind, Function, FunctionKind, LocalId, LoopId, Param, Pattern, PatternKind,
    Statement, Unit,
};
use crate::{Declarations, Type};

impl Unit {
    /// Checks that the unit is well scoped and well typed, and gives the first fault.
    pub fn verify(&self, declarations: &dyn Declarations) -> Result<(), VerifyError> {
        let functions = by_symbol(&self.functions, |function| &function.symbol)?;
        let mut context = Context { declarations, functions, types: Types::new(declarations) };
        for function in &self.functions {
            let mut checker = Checker::new(&mut context, function);
            checker.function(function).map_err(|message| VerifyError {
                function: function.symbol.clone(),
                place: checker.place,
                message,
            })?;
        }
        Ok(())
    }
}

struct Checker<'a, 'c> {
    context: &'c mut Context<'a>,
    /// The innermost expression that is being checked. A failure leaves it as it is.
    place: Place,
    /// Every local bound so far, with its type while it is in scope.
    locals: FxHashMap<LocalId, Option<&'a Type>>,
    in_scope: Vec<LocalId>,
    seen_loops: FxHashSet<LoopId>,
    seen_delimiters: FxHashSet<DelimiterId>,
    body: Body<'a>,
}

/// The innermost function or closure.
struct Body<'a> {
    result: &'a Type,
    /// Each with its type, and the number of loops around it.
    open_loops: FxHashMap<LoopId, (&'a Type, usize)>,
    loop_depth: usize,
    delimiters: Delimiters<'a>,
}

impl<'a> Body<'a> {
    fn new(result: &'a Type) -> Self {
        Self { result, open_loops: FxHashMap::default(), loop_depth: 0, delimiters: Delimiters::default() }
    }
}

impl<'a, 'c> Checker<'a, 'c> {
    fn new(context: &'c mut Context<'a>, function: &'a Function) -> Self {
        Self {
            context,
            place: Place::Header,
            locals: FxHashMap::default(),
            in_scope: Vec::new(),
            seen_loops: FxHashSet::default(),
            seen_delimiters: FxHashSet::default(),
            body: Body::new(&function.result),
        }
    }

    fn function(&mut self, function: &'a Function) -> Checked {
        if function.kind == FunctionKind::Static {
            ensure!(function.params.is_empty() && function.symbol.type_args.is_empty(), "a static has parameters");
        }
        self.context.types.check_parts(&*function.symbol.type_args)?;
        self.context.types.check(&function.result)?;
        self.body(&function.params, &function.body, &function.result)
    }

    fn body(&mut self, params: &'a [Param], body: &'a Expr, result: &'a Type) -> Checked {
        let outer = std::mem::replace(&mut self.body, Body::new(result));
        self.scope(|this| {
            for param in params {
                this.context.types.check(&param.ty)?;
                this.bind(param.local, &param.ty)?;
            }
            this.expr_of("the body", body, result)
        })?;
        self.body = outer;
        Ok(())
    }

    fn scope(&mut self, check: impl FnOnce(&mut Self) -> Checked) -> Checked {
        let outer = self.in_scope.len();
        check(self)?;
        self.locals.extend(self.in_scope.drain(outer..).map(|local| (local, None)));
        Ok(())
    }

    fn bind(&mut self, local: LocalId, ty: &'a Type) -> Checked {
        ensure!(self.locals.insert(local, Some(ty)).is_none(), "{local} is bound twice");
        self.in_scope.push(local);
        Ok(())
    }

    fn expr_of(&mut self, role: &str, expr: &'a Expr, wanted: &Type) -> Checked {
        self.expr(expr)?;
        expect(role, &expr.ty, wanted).inspect_err(|_| self.place = Place::Expr(expr.origin))
    }

    /// Checks a part that gives `parent` its value, unless it is never reached.
    fn outcome(&mut self, role: &str, part: &'a Expr, parent: Option<&Type>) -> Checked {
        self.expr_of(role, part, parent.unwrap_or(&part.ty))
    }

    fn expr(&mut self, expr: &'a Expr) -> Checked {
        let outer = std::mem::replace(&mut self.place, Place::Expr(expr.origin));
        self.context.types.check(&expr.ty)?;
        self.node(expr)?;
        self.place = outer;
        Ok(())
    }

    fn node(&mut self, expr: &'a Expr) -> Checked {
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::Local(local) => self.local(*local, ty),
            ExprKind::Closure { params, body } => self.closure(params, body, ty),
            ExprKind::Block { statements, value } => self.scope(|this| this.block(statements, value, ty)),
            ExprKind::If { condition, then, otherwise } => {
                self.expr_of("the condition", condition, &Type::Bool)?;
                let wanted = (condition.ty != Type::Never).then_some(ty);
                [then, otherwise].into_iter().try_for_each(|branch| self.outcome("the branch", branch, wanted))
            }
            ExprKind::Match { value, arms } => {
                self.expr(value)?;
                arms.iter().try_for_each(|arm| self.scope(|this| this.arm(arm, &value.ty, ty)))
            }
            ExprKind::Loop { id, body } => self.repeat(*id, body, ty),
            ExprKind::Reset { id, kind, body } => {
                ensure!(self.seen_delimiters.insert(*id), "there are two delimiters called {id}");
                self.body.delimiters.open(*id, *kind, ty, self.body.loop_depth);
                self.expr_of("the delimiter's body", body, ty)?;
                self.body.delimiters.close()
            }
            ExprKind::Shift { delimiter, continuation, body } => self.shift(*delimiter, continuation, body, ty),
            ExprKind::Break(id) => {
                ensure!(*self.open_loop(*id)? == Type::Unit, "loop {id} has type `Never`, but a `break` names it");
                expect("a `break`", ty, &Type::Never)
            }
            ExprKind::Continue(id) => self.open_loop(*id).and_then(|_| expect("a `continue`", ty, &Type::Never)),
            ExprKind::Return(value) => {
                self.body.delimiters.jump(None);
                self.expr_of("the returned value", value, self.body.result)?;
                expect("a `return`", ty, &Type::Never)
            }
            ExprKind::Attributed { value, .. } => self.expr_of("the attributed value", value, ty),
            _ => {
                let mut checked = Ok(());
                expr.for_each_child(|operand| {
                    if checked.is_ok() {
                        checked = self.expr(operand);
                    }
                });
                checked.and_then(|()| self.context.operation(expr))
            }
        }
    }

    fn local(&self, local: LocalId, ty: &Type) -> Checked {
        let Some(&Some(bound)) = self.locals.get(&local) else { return Err(format!("{local} is not in scope")) };
        ensure!(bound == ty, "{local} is bound as `{bound}`, but used as `{ty}`");
        Ok(())
    }

    fn closure(&mut self, params: &'a [Param], body: &'a Expr, ty: &'a Type) -> Checked {
        let Type::Function(signature) = ty else { return Err(format!("a closure cannot have type `{ty}`")) };
        check_list("the closure's type", params.iter().map(|param| &param.ty), signature.params.iter(), PartialEq::eq)?;
        self.body(params, body, &signature.result)
    }

    fn block(&mut self, statements: &'a [Statement], value: &'a Expr, ty: &Type) -> Checked {
        let mut wanted = Some(ty);
        for statement in statements {
            let (Statement::Let(_, step) | Statement::Expr(step)) = statement;
            self.expr(step)?;
            if let Statement::Let(pattern, _) = statement {
                let block = std::mem::replace(&mut self.place, Place::Expr(step.origin));
                expect("the value of the `let`", &step.ty, &pattern.ty)?;
                self.pattern(pattern)?;
                self.place = block;
            }
            wanted = wanted.filter(|_| step.ty != Type::Never);
        }
        self.outcome("the block's value", value, wanted)
    }

    fn arm(&mut self, arm: &'a Arm, tested: &Type, ty: &Type) -> Checked {
        expect("the matched value", tested, &arm.pattern.ty)?;
        self.pattern(&arm.pattern)?;
        if let Some(guard) = &arm.guard {
            self.expr_of("the guard", guard, &Type::Bool)?;
        }
        self.outcome("the arm", &arm.body, (*tested != Type::Never).then_some(ty))
    }

    fn repeat(&mut self, id: LoopId, body: &'a Expr, ty: &'a Type) -> Checked {
        ensure!(matches!(ty, Type::Unit | Type::Never), "a loop cannot have type `{ty}`");
        ensure!(self.seen_loops.insert(id), "there are two loops called {id}");
        self.body.open_loops.insert(id, (ty, self.body.loop_depth));
        self.body.loop_depth += 1;
        self.expr(body)?;
        self.body.loop_depth -= 1;
        self.body.open_loops.remove(&id);
        Ok(())
    }

    fn shift(&mut self, delimiter: DelimiterId, continuation: &'a Param, body: &'a Expr, ty: &Type) -> Checked {
        self.context.types.check(&continuation.ty)?;
        let (answer, crossed) = self.body.delimiters.shift(delimiter, &continuation.ty, ty)?;
        // The loops inside the delimiter are part of the continuation, and a jump to any other would leave it.
        let loops = std::mem::take(&mut self.body.open_loops);
        self.scope(|this| {
            this.bind(continuation.local, &continuation.ty)?;
            this.expr_of("the body of the `shift`", body, answer)
        })?;
        self.body.open_loops = loops;
        self.body.delimiters.restore(crossed);
        Ok(())
    }

    /// The type of the loop that a jump names.
    fn open_loop(&mut self, id: LoopId) -> Checked<&'a Type> {
        let found = self.body.open_loops.get(&id).copied();
        let (ty, depth) =
            found.ok_or_else(|| format!("loop {id} is not around this, within the same function or closure"))?;
        self.body.delimiters.jump(Some(depth));
        Ok(ty)
    }

    fn pattern(&mut self, pattern: &'a Pattern) -> Checked {
        let ty = &pattern.ty;
        self.context.types.check(ty)?;
        match &pattern.kind {
            PatternKind::Wildcard => Ok(()),
            PatternKind::Bind(local) => self.bind(*local, ty),
            PatternKind::As(local, inner) => self.bind(*local, ty).and_then(|()| self.part(inner, ty)),
            PatternKind::Const(Const::Float(_)) => Err("a pattern cannot be a float".into()),
            PatternKind::Const(Const::String(_)) if *ty == Type::named("std.str", Vec::new()) => Ok(()),
            PatternKind::Const(value) => check_const(value, ty),
            PatternKind::Fields(fields) if fields.is_empty() => self.context.types.field_names(ty).map(drop),
            PatternKind::Fields(fields) => {
                let mut seen = FxHashSet::default();
                fields.iter().try_for_each(|(name, part)| {
                    ensure!(seen.insert(name), "the pattern lists the field `{name}` twice");
                    let field = self.context.types.field(ty, name)?;
                    self.part(part, &field)
                })
            }
            PatternKind::Variant { name, args } => {
                let payload = self.context.types.payload(ty, name)?;
                check_list(format_args!("`{name}`"), args.iter().map(|arg| &arg.ty), payload.iter(), PartialEq::eq)?;
                args.iter().try_for_each(|arg| self.pattern(arg))
            }
        }
    }

    fn part(&mut self, pattern: &'a Pattern, tested: &Type) -> Checked {
        ensure!(pattern.ty == *tested, "a pattern of type `{}` tests a `{tested}`", pattern.ty);
        self.pattern(pattern)
    }
}
