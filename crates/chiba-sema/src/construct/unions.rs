//! A union is a record of all its fields, each showing the same little-endian bytes.
//!
//! A write therefore recomputes every field, and reads, patterns and plugins need to know nothing of unions.

use chiba_ir::cir::{BinaryOp, Expr, ExprKind, Origin, Statement};
use chiba_ir::{Declarations, Field, FloatType, IntType, Layout, Name, Type};

use super::{Builder, library, node};

const WORD: Type = Type::Int(IntType::U64);

impl Builder<'_, '_> {
    pub(super) fn complete_unions(&mut self, body: &mut Expr) {
        let has_unions = self.inference.has_unions;
        if !has_unions && !self.type_args.iter().any(|ty| matches!(ty, Type::Named(_))) {
            return;
        }
        body.rewrite(&mut |expr| {
            let Type::Named(named) = &expr.ty else { return None };
            let may_be_union = matches!(expr.kind, ExprKind::Record(_) | ExprKind::Update { .. })
                && (has_unions || self.type_args.contains(&expr.ty));
            if !may_be_union || !self.declarations.is_union(&expr.ty) {
                return None;
            }
            let layout = self.declarations.layout(named)?;
            let Layout::Record(fields) = &*layout else { return None };
            let Expr { kind, ty, origin, .. } = expr.take();
            Some(match kind {
                ExprKind::Update { base, fields: writes } => self.union_value(Some(*base), writes, fields, ty, origin),
                ExprKind::Record(writes) => self.union_value(None, writes, fields, ty, origin),
                _ => unreachable!("only these two make a record"),
            })
        });
    }

    fn union_value(
        &mut self,
        base: Option<Expr>,
        writes: Vec<(Name, Expr)>,
        fields: &[Field],
        ty: Type,
        origin: Origin,
    ) -> Expr {
        let is_endless = base.iter().chain(writes.iter().map(|(_, value)| value)).any(|it| it.ty == Type::Never);
        let values = base.map(|base| widest_field(base, fields)).into_iter().chain(writes.into_iter().map(|it| it.1));
        let mut statements = Vec::new();
        if is_endless {
            statements.extend(values.map(Statement::Expr));
            return node::block(statements, node::unit(origin));
        }
        let mut word = None;
        for value in values {
            let kept = u64::MAX.checked_shl(width(&value.ty)).unwrap_or(0);
            let written = to_word(value);
            word = Some(match word {
                None => written,
                Some(old) => {
                    let rest = library::primitive(BinaryOp::And, old, node::integer(kept.into(), IntType::U64, origin));
                    library::primitive(BinaryOp::Or, rest, written)
                }
            });
        }
        let word = self.locals.hold(word.expect("a sound union is made from a field"), &mut statements);
        let shown = fields.iter().map(|field| (field.name.clone(), from_word(word.clone(), &field.ty)));
        node::block(statements, Expr::new(ExprKind::Record(shown.collect()), ty, origin))
    }
}

/// The field that has all the bytes of a union, or of the plain record that becomes one.
fn widest_field(base: Expr, fields: &[Field]) -> Expr {
    let fields = if let Type::Record(own) = &base.ty { &own[..] } else { fields };
    // A `bool` forgets most of its byte, and a pointer may forget its high half on WebAssembly.
    let rank = |field: &&Field| (width(&field.ty), matches!(field.ty, Type::Int(_) | Type::Float(_)));
    match fields.iter().max_by_key(rank).cloned() {
        Some(field) if base.ty != Type::Never => node::field(base, field.name.as_str(), field.ty),
        _ => base,
    }
}

fn width(ty: &Type) -> u32 {
    unsigned(ty).bits()
}

/// The unsigned integer that is as wide as a field.
fn unsigned(ty: &Type) -> IntType {
    match ty {
        Type::Bool | Type::Int(IntType::I8 | IntType::U8) => IntType::U8,
        Type::Int(IntType::I16 | IntType::U16) => IntType::U16,
        Type::Float(FloatType::F32) | Type::Int(IntType::I32 | IntType::U32) => IntType::U32,
        _ => IntType::U64,
    }
}

fn to_word(value: Expr) -> Expr {
    let bits = Type::Int(unsigned(&value.ty));
    let bits = if let Type::Float(_) = value.ty { library::reinterpret(value, bits) } else { node::cast(value, bits) };
    node::cast(bits, WORD)
}

fn from_word(word: Expr, ty: &Type) -> Expr {
    let (origin, bits) = (word.origin, node::cast(word, Type::Int(unsigned(ty))));
    match ty {
        Type::Float(_) => library::reinterpret(bits, ty.clone()),
        Type::Bool => library::primitive(BinaryOp::Ne, bits, node::integer(0, IntType::U8, origin)),
        _ => node::cast(bits, ty.clone()),
    }
}
