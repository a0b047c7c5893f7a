//! Operators, indexes and cells, each by the type that it meets in this instance.

use std::sync::Arc;

use chiba_ir::cir::{BinaryOp, Expr, ExprKind, Intrinsic, Statement, UnaryOp};
use chiba_ir::{IntType, Type};
use chiba_syntax::surface::{self, BracketArg, ExprId};

use super::{Builder, library, node, overload};
use crate::infer::Meaning;
use crate::operators::Operator;
use crate::ty::Known;

impl Builder<'_, '_> {
    pub(super) fn unary(&mut self, op: surface::UnaryOp, operand: ExprId) -> Expr {
        let operand = self.expr(operand);
        if overload::is_users(&operand.ty) {
            return self.specialised_unary(Operator::unary(op), operand);
        }
        unary(if op == surface::UnaryOp::Neg { UnaryOp::Neg } else { UnaryOp::Not }, operand)
    }

    pub(super) fn binary(&mut self, op: surface::BinaryOp, left: ExprId, right: ExprId, ty: Type) -> Expr {
        use surface::BinaryOp as Source;
        let (left, right) = (self.expr(left), self.expr(right));
        let origin = left.origin;
        let op = match op {
            Source::And => return node::branch(left, right, node::boolean(false, origin), Type::Bool),
            Source::Or => return node::branch(left, node::boolean(true, origin), right, Type::Bool),
            _ if left.ty == Type::Never || right.ty == Type::Never => {
                return node::block(vec![Statement::Expr(left)], right);
            }
            Source::Ne if !library::is_scalar(&left.ty) => return unary(UnaryOp::Not, library::equality(left, right)),
            Source::Eq => return library::equality(left, right),
            _ if overload::is_users(&left.ty) => return self.specialised_binary(op, left, right, ty),
            Source::Rem if matches!(ty, Type::Float(_)) => return library::float_remainder(left, right),
            Source::Add if !library::is_scalar(&ty) => {
                let joined =
                    library::call("str.concat", &[], vec![library::view(left), library::view(right)], Type::String);
                // In generic code the sum has the operands' type.
                return if ty == Type::String { joined } else { library::view(joined) };
            }
            Source::Add => BinaryOp::Add,
            Source::Sub => BinaryOp::Sub,
            Source::Mul => BinaryOp::Mul,
            Source::Div => BinaryOp::Div,
            Source::Rem => BinaryOp::Rem,
            Source::Shl => BinaryOp::Shl,
            Source::Shr => BinaryOp::Shr,
            Source::BitAnd => BinaryOp::And,
            Source::BitOr => BinaryOp::Or,
            Source::BitXor => BinaryOp::Xor,
            Source::Ne => BinaryOp::Ne,
            Source::Lt => BinaryOp::Lt,
            Source::Le => BinaryOp::Le,
            Source::Gt => BinaryOp::Gt,
            Source::Ge => BinaryOp::Ge,
        };
        if library::is_scalar(&left.ty) {
            library::primitive(op, left, right)
        } else {
            library::text_order(op, left, right)
        }
    }

    fn position(&mut self, index: ExprId) -> Expr {
        node::cast(self.expr(index), node::USIZE)
    }

    pub(super) fn index(&mut self, base: ExprId, args: &[BracketArg], ty: Type) -> Expr {
        let [BracketArg::Expr(index)] = args else { unreachable!("an index of a sound body is one expression") };
        let (mut base, index) = (self.expr(base), self.position(*index));
        let base_type = base.ty.clone();
        let (method, type_args) = match library::known(&base_type) {
            Some((Known::Str, args)) => ("str.byte_at", args),
            Some((Known::Slice, args)) => ("Slice.get", args),
            Some((_, args)) => ("Vec.get", args),
            None => {
                if base.ty == Type::String {
                    base = library::reinterpret(base, Type::Array(Arc::new(Type::Int(IntType::U8))));
                }
                return node::intrinsic(Intrinsic::ArrayGet, vec![base, index], ty);
            }
        };
        let site = self.site(base.origin);
        library::call(method, type_args, vec![base, index, site], ty)
    }

    pub(super) fn slice(&mut self, base: ExprId, bounds: [ExprId; 2], ty: Type) -> Expr {
        let base = library::view(self.expr(base));
        let site = self.site(base.origin);
        let args = vec![base, self.position(bounds[0]), self.position(bounds[1]), site];
        match library::known(&ty) {
            Some((Known::Slice, element)) => library::call("Slice.range", element, args, ty.clone()),
            _ => library::call("str.range", &[], args, ty),
        }
    }

    /// A `Ref` or a pointer, with the intrinsics that read and write it.
    fn cell(&mut self, id: ExprId, content: &Type) -> (Expr, Intrinsic, Intrinsic) {
        let mut cell = self.expr(id);
        if matches!(cell.ty, Type::Ptr(_)) {
            return (cell, Intrinsic::PtrRead, Intrinsic::PtrWrite);
        }
        if library::is(&cell.ty, Known::UnsafeRef) {
            cell = node::field(cell, "cell", Type::Ref(Arc::new(content.clone())));
        }
        (cell, Intrinsic::RefGet, Intrinsic::RefSet)
    }

    pub(super) fn read_cell(&mut self, cell: ExprId, ty: Type) -> Expr {
        let (cell, read, _) = self.cell(cell, &ty);
        node::intrinsic(read, vec![cell], ty)
    }

    pub(super) fn assign(&mut self, id: ExprId, place: ExprId, value: ExprId, ty: Type) -> Expr {
        let body = self.body;
        if let (Some(Meaning::FieldUpdate), surface::Expr::Member { base, name }) =
            (self.inference.meanings.get(&id), &body[place])
        {
            return self.assign_field(*base, &name.name, value);
        }
        let (cell, _, write) = self.cell(place, &ty);
        node::intrinsic(write, vec![cell, self.expr(value)], ty)
    }

    /// `r.x := v` reads `r.*` before it evaluates `v`.
    fn assign_field(&mut self, cell: ExprId, name: &str, value: ExprId) -> Expr {
        let mut statements = Vec::new();
        let cell = self.expr(cell);
        let Type::Ref(record) = cell.ty.clone() else { return cell };
        let cell = self.locals.hold(cell, &mut statements);
        let old = node::intrinsic(Intrinsic::RefGet, vec![cell.clone()], Type::clone(&record));
        let old = self.locals.hold(old, &mut statements);
        let value = self.expr(value);
        let value = self.locals.hold(value, &mut statements);
        let fields = vec![(name.into(), value.clone())];
        let new = node::wrap(old, Type::clone(&record), |base| ExprKind::Update { base, fields });
        statements.push(Statement::Expr(node::intrinsic(Intrinsic::RefSet, vec![cell, new], Type::clone(&record))));
        node::block(statements, value)
    }
}

fn unary(op: UnaryOp, operand: Expr) -> Expr {
    let ty = operand.ty.clone();
    if ty == Type::Never { operand } else { node::wrap(operand, ty, |operand| ExprKind::Unary(op, operand)) }
}
