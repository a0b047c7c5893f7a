//! The functions of the continuations that are objects, and the check for a second call.
//!
//! A `ContN` captures the values that its code needs. A `Cont1` captures one object that holds a flag and those values.
//! Its call moves them out, so a spent continuation keeps nothing alive.

use chiba_ir::bir::{Const, Op, Shape, Terminator, Type, Value};
use chiba_ir::{ContinuationKind, Path, Symbol};

use super::NO_FRAMES;
use crate::to_bir::emitter::{Body, Emitter};

/// The prelude's function that takes a cause and a site.
const TRAP: &str = "std.trap";

/// What a continuation's closure calls.
pub struct Rest<'a> {
    pub piece: Symbol,
    pub param: Option<Type>,
    /// All that the piece takes before the saved values: the argument, and perhaps the frames.
    pub leading: usize,
    pub saved: &'a [Type],
}

pub fn closure_body(kind: ContinuationKind, rest: Rest<'_>, origin: &Path) -> Body {
    let mut out = Emitter::new();
    let closure = out.function_param(Type::Object);
    let mut args = Vec::from_iter(rest.param.map(|ty| out.function_param(ty)));
    if args.len() < rest.leading {
        args.push(out.constant(Type::Object, Const::Immediate(NO_FRAMES)));
    }
    if kind == ContinuationKind::OneShot {
        let state = out.emit(Type::Object, Op::Capture { closure, shape: [Type::Object].into(), index: 0 });
        let shape: Shape = [Type::Bool].iter().chain(rest.saved).copied().collect();
        spend(&mut out, state, &shape, origin);
        args.extend((1..shape.len() as u32).map(|index| move_out(&mut out, state, &shape, index)));
    } else {
        let shape = Shape::from(rest.saved);
        let capture = |(&ty, index)| out.emit(ty, Op::Capture { closure, shape: shape.clone(), index });
        args.extend(rest.saved.iter().zip(0..).map(capture));
    }
    out.leave(Terminator::TailCall { callee: rest.piece, args });
    out.finish()
}

fn move_out(out: &mut Emitter, object: Value, shape: &Shape, index: u32) -> Value {
    let (ty, read) = (shape[index as usize], Op::Field { object, shape: shape.clone(), index });
    if ty != Type::Object {
        return out.emit(ty, read);
    }
    let (taken, value) = (out.take(ty, read), out.constant(ty, Const::Immediate(0)));
    out.perform(Op::SetField { object, shape: shape.clone(), index, value });
    taken
}

/// Clears the flag in the first field of `object`, or traps if it is clear.
pub fn spend(out: &mut Emitter, object: Value, shape: &Shape, origin: &Path) {
    let is_unused = out.emit(Type::Bool, Op::Field { object, shape: shape.clone(), index: 0 });
    let value = check_unused(out, is_unused, origin);
    out.perform(Op::SetField { object, shape: shape.clone(), index: 0, value });
}

/// Traps unless the flag is set, and gives its next value.
pub fn check_unused(out: &mut Emitter, is_unused: Value, origin: &Path) -> Value {
    let (unused, spent) = (out.label(), out.label());
    out.branch(is_unused, unused, spent);
    let _ = out.enter(spent);
    trap(out, "a one-shot continuation is called twice", origin);
    let _ = out.enter(unused);
    out.constant(Type::Bool, Const::Bool(false))
}

/// The code of a shift whose delimiter is not around the call of the continuation that holds it.
pub fn undelimited_body(origin: &Path) -> Body {
    let mut out = Emitter::new();
    trap(&mut out, "a continuation is called outside the `reset` of a `shift` in it", origin);
    out.finish()
}

fn trap(out: &mut Emitter, cause: &str, origin: &Path) {
    let cause = out.constant(Type::Object, Const::String(cause.into()));
    let site = out.constant(Type::Ptr, Const::Text(origin.as_str().into()));
    out.perform(Op::Call { callee: Symbol::new(TRAP), args: vec![cause, site] });
    out.leave(Terminator::Unreachable);
}
