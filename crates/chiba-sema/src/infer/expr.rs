//! The dispatch over expressions, and those that need no more than their children's types.

use chiba_syntax::surface::{Expr, ExprId, Lambda};

use super::deferred::Task;
use super::{Checker, Flow, Safety};
use crate::diagnostic::{Code, Diagnostic};
use crate::names::Res;
use crate::ty::{Head, Known, Ty};

impl Checker<'_, '_> {
    /// Infers an expression, and converts it to `expected`.
    pub(super) fn check(&mut self, id: ExprId, expected: &Ty) -> Ty {
        let actual = self.infer(id, Some(expected));
        self.coerce(id, &actual, expected);
        actual
    }

    /// Infers an expression. If `expected` is given, the caller converts the result to it.
    pub(super) fn infer(&mut self, id: ExprId, expected: Option<&Ty>) -> Ty {
        if let Some(done) = &self.expr_types[id.0 as usize] {
            return done.clone();
        }
        let expected = expected.filter(|ty| !self.table.is_unconstrained(ty)).map(|ty| self.table.shallow(ty).clone());
        if let (Some(expectations), Some(expected)) = (&mut self.expectations, &expected) {
            expectations.insert(id, expected.clone());
        }
        let ty = self.infer_kind(id, expected.as_ref());
        if self.is_never(&ty) {
            self.flow = Flow::Diverges;
        }
        self.set_type(id, ty.clone());
        ty
    }

    /// Infers an expression, and looks through the unknowns at the top of its type.
    pub(super) fn infer_shallow(&mut self, id: ExprId) -> Ty {
        let ty = self.infer(id, None);
        self.table.shallow(&ty).clone()
    }

    pub(super) fn set_type(&mut self, id: ExprId, ty: Ty) {
        self.expr_types[id.0 as usize] = Some(ty);
    }

    pub(super) fn is_never(&self, ty: &Ty) -> bool {
        *self.table.shallow(ty) == Ty::NEVER
    }

    /// Checks the operands of something that has failed, for their own errors.
    pub(super) fn abandon(&mut self, operands: impl IntoIterator<Item = ExprId>) -> Ty {
        self.out.problems.taint();
        for operand in operands {
            self.check(operand, &Ty::Error);
        }
        Ty::Error
    }

    fn infer_kind(&mut self, id: ExprId, expected: Option<&Ty>) -> Ty {
        let body = self.body;
        match self.resolution.of(id) {
            Res::Local(pattern) => return self.out.pat_type(pattern).clone(),
            Res::Error => return self.abandon([]),
            Res::Global(_) => return self.path_value(id),
            Res::None | Res::Loop(_) | Res::Delimiter(_) => {}
        }
        match &body[id] {
            Expr::Missing | Expr::Name(_) => self.abandon([]),
            Expr::Damaged(inner) => self.quietly(*inner),
            Expr::Literal(literal) => self.literal(literal, id.into(), expected),
            Expr::Interpolated(parts) => {
                for &part in parts {
                    self.infer(part, None);
                    self.run(Task::Display(part), None);
                }
                Ty::STRING
            }
            Expr::Hole => self.fail(
                Diagnostic::new(Code::NotAValue, id, "`_` is not a value")
                    .note("it marks the argument that a pipe fills, as in `x |> f(1, _)`"),
            ),
            Expr::Tuple(parts) => self.tuple(parts, expected),
            Expr::Array(elements) => self.array(elements, expected),
            Expr::Record { head, fields } => self.record(id, *head, fields, expected),
            Expr::Member { base, .. } if self.type_named_by(*base).is_some() => self.path_value(id),
            Expr::Unary(..) => self.run(Task::Operator(id), None),
            Expr::Binary(op, left, right) => self.binary(id, *op, *left, *right),
            Expr::Cast { value, ty } => {
                self.infer(*value, None);
                self.check_late(id.into());
                self.annotation(ty.site)
            }
            Expr::Pipe { value, target } => {
                self.fill_holes(*value, *target);
                self.run(Task::Operation(id), expected)
            }
            Expr::Call { .. }
            | Expr::Member { .. }
            | Expr::Brackets { .. }
            | Expr::Slice { .. }
            | Expr::Deref(_)
            | Expr::Assign { .. }
            | Expr::Update { .. } => self.run(Task::Operation(id), expected),
            Expr::Lambda(lambda) => self.lambda(lambda, expected.map(Ty::unmarked)),
            Expr::Block { statements, tail } => self.block(statements, *tail, expected),
            Expr::If { .. } | Expr::IfLet { .. } => self.if_chain(id, expected),
            Expr::Match { value, arms } => self.match_expr(id, *value, arms, expected),
            Expr::For { condition, body, .. } => self.for_expr(id, *condition, *body),
            Expr::Break(_) | Expr::Continue(_) => Ty::NEVER,
            Expr::Return(value) => {
                // A later `return` may give a view.
                self.table.allow_view(&self.result);
                self.check_result(*value);
                Ty::NEVER
            }
            Expr::Unsafe(inner) => {
                let outer = std::mem::replace(&mut self.safety, Safety::Unsafe);
                let ty = self.pass_through(*inner, expected);
                self.safety = outer;
                ty
            }
            Expr::Attributed { value, .. } => self.pass_through(*value, expected),
            Expr::Prefixed { prefix, parts } => self.prefixed(*prefix, parts),
            Expr::Via(_) => self.fail(Diagnostic::unsupported(id, "`via` routes").note("they belong to level 2")),
            Expr::Reset { body, .. } => self.reset(id, *body, expected),
            Expr::Shift { continuation, body, .. } => self.shift(id, *continuation, *body, expected),
            Expr::Asm => self.fail(Diagnostic::unsupported(id, "`asm` blocks")),
        }
    }

    fn quietly(&mut self, inner: ExprId) -> Ty {
        self.out.problems.mute();
        self.abandon([inner]);
        self.out.problems.unmute();
        Ty::Error
    }

    /// The type of an expression whose value is its child's. The conversion goes on the child, where an error is
    /// easier to see.
    pub(super) fn pass_through(&mut self, child: ExprId, expected: Option<&Ty>) -> Ty {
        let Some(expected) = expected else { return self.infer(child, None) };
        let actual = self.check(child, expected);
        if self.is_never(&actual) { actual } else { expected.clone() }
    }

    fn tuple(&mut self, parts: &[ExprId], expected: Option<&Ty>) -> Ty {
        let expected = expected.and_then(|ty| ty.args_of(&Head::Tuple)).filter(|types| types.len() == parts.len());
        let types = parts.iter().enumerate().map(|(index, &part)| self.part(part, expected.map(|types| &types[index])));
        Ty::app(Head::Tuple, types.collect())
    }

    /// Infers a part of an aggregate, and gives the type at which it is stored.
    pub(super) fn part(&mut self, part: ExprId, expected: Option<&Ty>) -> Ty {
        let Some(expected) = expected else { return self.infer(part, None) };
        self.check(part, expected);
        expected.clone()
    }

    fn array(&mut self, elements: &[ExprId], expected: Option<&Ty>) -> Ty {
        let sequence = expected.filter(|ty| ty.args_of(&Head::Array).is_some() || ty.known() == Some(Known::Slice));
        let element = match sequence.map(|ty| &ty.args()[0]).filter(|ty| !self.table.is_unconstrained(ty)) {
            Some(element) => {
                elements.iter().for_each(|&expr| _ = self.check(expr, element));
                element.clone()
            }
            None => {
                elements.iter().for_each(|&expr| _ = self.infer(expr, None));
                self.join(elements).unwrap_or_else(|| self.fresh())
            }
        };
        Ty::app(Head::Array, vec![element])
    }

    fn lambda(&mut self, lambda: &Lambda, expected: Option<&Ty>) -> Ty {
        let shape = expected.and_then(|ty| ty.args_of(&Head::Function));
        let fitting = shape.filter(|types| types.len() == lambda.params.len() + 1);
        // If the lambda cannot fit, errors in its body that come of unknown parameters would only mislead.
        let is_doomed = fitting.is_none() && expected.is_some();
        let written = lambda.params.iter().map(|(_, ty)| ty).chain([&lambda.result]);
        let mut types: Vec<Ty> = Vec::new();
        for (index, written) in written.enumerate() {
            types.push(match (written, fitting) {
                (Some(written), _) => {
                    let ty = self.annotation(written.site);
                    // A clash is reported for the whole lambda.
                    let _ = fitting.map(|types| self.table.unify(&ty, &types[index]));
                    ty
                }
                (None, Some(types)) => types[index].clone(),
                (None, None) if is_doomed => Ty::Error,
                (None, None) => self.fresh(),
            });
        }
        for ((pattern, _), ty) in lambda.params.iter().zip(&types) {
            self.bind_irrefutable(*pattern, ty);
        }
        let outer = (
            std::mem::replace(&mut self.result, types[lambda.params.len()].clone()),
            std::mem::replace(&mut self.result_site, lambda.result.as_ref().map(|ty| ty.site)),
        );
        self.apart(|this| this.check_result(lambda.body));
        (self.result, self.result_site) = outer;
        Ty::app(Head::Function, types)
    }
}
