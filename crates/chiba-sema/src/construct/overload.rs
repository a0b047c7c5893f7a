//! Operators that call a method, and the comparisons that derive from `op_eq` and `op_lt`.

use chiba_ir::cir::{Expr, ExprKind, Origin, Statement, UnaryOp};
use chiba_ir::{Path, Symbol, Type};
use chiba_syntax::surface::{self, BinaryOp, ExprId};

use super::{Builder, library, node};
use crate::operators::Operator;

/// Whether the type can have operator methods of its own.
pub(super) fn is_users(ty: &Type) -> bool {
    let Type::Named(named) = ty else { return false };
    named.path.as_str().rsplit_once('.').is_some_and(|(namespace, _)| namespace != Path::PRELUDE)
}

pub(super) fn range(bounds: Vec<Expr>, origin: Origin) -> Expr {
    let ty = Type::named("std.Range", vec![bounds[0].ty.clone()]);
    Expr::new(ExprKind::Record(["start".into(), "end".into()].into_iter().zip(bounds).collect()), ty, origin)
}

impl Builder<'_, '_> {
    /// An operation whose method the checker found.
    pub(super) fn overloaded(&mut self, id: ExprId, callee: usize, ty: Type) -> Expr {
        let (body, origin) = (self.body, Origin(id.0));
        let mut args = Vec::new();
        body[id].for_each_child(|operand| args.push(self.expr(operand)));
        match body[id] {
            surface::Expr::Binary(op, ..) => {
                let (right, left) = (args.remove(1), args.remove(0));
                self.derive(op, left, right, &|this, args| this.call_function(callee, args, ty.clone(), origin))
            }
            surface::Expr::Slice { .. } => {
                let bounds = args.split_off(1);
                // A bound that never arrives does not tell the range's type.
                if bounds.iter().any(|bound| bound.ty == Type::Never) {
                    let steps = args.into_iter().chain(bounds).map(Statement::Expr);
                    return node::block(steps.collect(), node::unit(origin));
                }
                args.push(range(bounds, origin));
                self.call_function(callee, args, ty, origin)
            }
            _ => self.call_function(callee, args, ty, origin),
        }
    }

    /// An operator of generic code, in an instance where it meets a nominal type.
    pub(super) fn specialised_unary(&mut self, op: Operator, operand: Expr) -> Expr {
        let ty = operand.ty.clone();
        match self.required_method(op, std::slice::from_ref(&ty)) {
            Some(method) => library::call_symbol(method, vec![operand], ty),
            None => operand,
        }
    }

    pub(super) fn specialised_binary(&mut self, op: BinaryOp, left: Expr, right: Expr, ty: Type) -> Expr {
        let operands = [left.ty.clone(), right.ty.clone()];
        let Some(method) = Operator::binary(op).and_then(|op| self.required_method(op, &operands)) else { return left };
        self.derive(op, left, right, &|_, args| library::call_symbol(method.clone(), args, ty.clone()))
    }

    fn required_method(&mut self, op: Operator, operands: &[Type]) -> Option<Symbol> {
        let method = self.declarations.operator(op, operands);
        self.is_incomplete |= method.is_none();
        method
    }

    /// `left op right`, where `call` calls the operator's method.
    fn derive(&mut self, op: BinaryOp, left: Expr, right: Expr, call: &dyn Fn(&mut Self, Vec<Expr>) -> Expr) -> Expr {
        let not = |value| node::wrap(value, Type::Bool, |value| ExprKind::Unary(UnaryOp::Not, value));
        match op {
            BinaryOp::Ne => return not(call(self, vec![left, right])),
            BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => {}
            _ => return call(self, vec![left, right]),
        }
        let mut statements = Vec::new();
        let written = [left, right].map(|operand| self.locals.hold(operand, &mut statements));
        let [left, right] = written.clone();
        let (low, high) = if op == BinaryOp::Le { (left, right) } else { (right, left) };
        let value = if op == BinaryOp::Gt {
            call(self, vec![low, high])
        } else if let Some(equal) = self.declarations.operator(Operator::Eq, &[low.ty.clone(), high.ty.clone()]) {
            // `!(high < low)` would be wrong for a partial order.
            let yes = node::boolean(true, low.origin);
            let equal = library::call_symbol(equal, written.into(), Type::Bool);
            node::branch(call(self, vec![low, high]), yes, equal, Type::Bool)
        } else {
            not(call(self, vec![high, low]))
        };
        node::block(statements, value)
    }
}
