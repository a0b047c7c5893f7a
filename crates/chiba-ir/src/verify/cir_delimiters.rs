//! The delimiters around a CIR expression, and the jumps that may not leave them.

use super::cir_node::gives;
use super::{Checked, ensure};
use crate::cir::DelimiterId;
use crate::{ContinuationKind, Type};

/// Those of one function or closure, the outermost first.
#[derive(Default)]
pub(super) struct Delimiters<'a>(Vec<Delimiter<'a>>);

struct Delimiter<'a> {
    id: DelimiterId,
    kind: ContinuationKind,
    answer: &'a Type,
    /// How many loops are open around it.
    outer_loops: usize,
    is_named: bool,
    is_left: bool,
}

impl<'a> Delimiters<'a> {
    pub fn open(&mut self, id: DelimiterId, kind: ContinuationKind, answer: &'a Type, outer_loops: usize) {
        self.0.push(Delimiter { id, kind, answer, outer_loops, is_named: false, is_left: false });
    }

    pub fn close(&mut self) -> Checked {
        let Some(Delimiter { id, is_named, is_left, .. }) = self.0.pop() else { return Ok(()) };
        ensure!(!(is_named && is_left), "a jump leaves delimiter {id}, which a `shift` names");
        Ok(())
    }

    /// Notes a jump to the loop that has so many around it, or a `return`.
    pub fn jump(&mut self, depth: Option<usize>) {
        let left = self.0.iter_mut().rev().take_while(|it| depth.is_none_or(|depth| depth < it.outer_loops));
        left.for_each(|delimiter| delimiter.is_left = true);
    }

    /// Checks the head of a shift of type `ty`. Gives the answer type, and the delimiters that are not around its body.
    pub fn shift(&mut self, id: DelimiterId, continuation: &Type, ty: &Type) -> Checked<(&'a Type, Self)> {
        let found = self.0.iter().rposition(|delimiter| delimiter.id == id);
        let at =
            found.ok_or_else(|| format!("delimiter {id} is not around this, within the same function or closure"))?;
        let Delimiter { kind, answer, .. } = self.0[at];
        let bound = match continuation {
            Type::Continuation(bound) if bound.kind == kind && bound.answer == *answer => bound,
            _ => return Err(format!("delimiter {id} makes a `{}[_, {answer}]`, not a `{continuation}`", kind.name())),
        };
        gives("the `shift`", &bound.param, ty)?;
        self.0[at].is_named = true;
        Ok((answer, Self(self.0.split_off(at + 1))))
    }

    pub fn restore(&mut self, crossed: Self) {
        self.0.extend(crossed.0);
    }
}
