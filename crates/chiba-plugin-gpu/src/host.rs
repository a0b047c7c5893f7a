//! The CIR that stands in for a kernel, and hands its work to the bootstrap.

use std::sync::Arc;

use chiba_ir::cir::{BinaryOp, Expr, ExprKind, Intrinsic, Origin, Statement};
use chiba_ir::{FloatType, IntType, Symbol, Type};

use crate::kernel::Kernel;
use crate::layout::Scalar;
use crate::shader::Shader;

const RUN: &str = "gpu_kernel.vulkan.run";
const USIZE: Type = Type::Int(IntType::Usize);

pub fn body(kernel: &Kernel<'_>, shader: &Shader) -> Expr {
    let mut ids = kernel.function.fresh_ids();
    let (count_local, output_local) = (ids.local(), ids.local());
    let count = || Expr::local(count_local, USIZE);
    let output = || Expr::local(output_local, kernel.function.result.clone());

    let code = intrinsic(Intrinsic::Reinterpret, vec![Expr::string(&as_text(&shader.code))], array_of(BYTE));
    let sites = shader.sites.iter().map(|site| Expr::string(&site.to_string())).collect();
    let arrays = shader.arrays.iter().flat_map(|(array, element)| {
        let bytes = Expr::binary(BinaryOp::Mul, length(array.clone()), width(*element));
        [address(array.clone()), bytes]
    });
    let args = vec![
        address(code),
        list(sites, Type::String),
        Expr::bool(shader.needs_f64),
        list(shader.scalars.iter().cloned().map(bits).collect(), USIZE),
        list(arrays.collect(), USIZE),
        address(output()),
        count(),
        width(kernel.element),
    ];

    let mut steps: Vec<Statement> = kernel.lets.iter().copied().cloned().collect();
    steps.push(Statement::bind(count_local, kernel.length.clone()));
    let empty = intrinsic(Intrinsic::ArrayNew, vec![count()], kernel.function.result.clone());
    steps.push(Statement::bind(output_local, empty));
    steps.push(Statement::Expr(Expr::call(Symbol::new(RUN), args, Type::Unit)));
    let keep_alive = |(array, _): &(Expr, Scalar)| intrinsic(Intrinsic::KeepAlive, vec![array.clone()], Type::Unit);
    steps.extend(shader.arrays.iter().map(keep_alive).map(Statement::Expr));
    steps.push(Statement::Expr(intrinsic(Intrinsic::ArraySetLen, vec![output(), count()], Type::Unit)));
    Expr::block(steps, output())
}

const BYTE: Type = Type::Int(IntType::U8);

/// See `new_module` in the bootstrap.
fn as_text(code: &[u8]) -> String {
    code.iter().flat_map(|byte| [byte & 15, byte >> 4]).map(|half| char::from(b'a' + half)).chain(['\0']).collect()
}

pub fn length(array: Expr) -> Expr {
    intrinsic(Intrinsic::ArrayLen, vec![array], USIZE)
}

fn width(element: Scalar) -> Expr {
    Expr::int((element.bits() / 8).into(), IntType::Usize)
}

fn address(array: Expr) -> Expr {
    let Type::Array(element) = array.ty.clone() else { unreachable!("only arrays are bound") };
    to_word(intrinsic(Intrinsic::ArrayData, vec![array], Type::Ptr(element)))
}

fn bits(scalar: Expr) -> Expr {
    to_word(match scalar.ty {
        Type::Float(FloatType::F32) => intrinsic(Intrinsic::Reinterpret, vec![scalar], Type::Int(IntType::U32)),
        Type::Float(_) => intrinsic(Intrinsic::Reinterpret, vec![scalar], Type::Int(IntType::U64)),
        _ => scalar,
    })
}

fn to_word(value: Expr) -> Expr {
    if value.ty == USIZE { value } else { node(ExprKind::Cast(Box::new(value)), USIZE) }
}

fn list(items: Vec<Expr>, element: Type) -> Expr {
    node(ExprKind::Array(items), array_of(element))
}

fn array_of(element: Type) -> Type {
    Type::Array(Arc::new(element))
}

fn intrinsic(op: Intrinsic, args: Vec<Expr>, ty: Type) -> Expr {
    node(ExprKind::Intrinsic { op, args }, ty)
}

pub fn node(kind: ExprKind, ty: Type) -> Expr {
    Expr::new(kind, ty, Origin::default())
}
