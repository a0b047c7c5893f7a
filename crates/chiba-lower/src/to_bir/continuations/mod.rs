//! Lowers `reset` and `shift`.
//!
//! All of a delimiter is first lowered in line. A continuation that is dropped or only called in tail position needs no
//! more than a label. Any other gets a [`Landing`], and the instructions that call it or make its closure are noted in
//! [`Marks`]. The function is then split into pieces that take the values which are live at their start.

#![allow(clippy::wildcard_enum_match_arm, reason = "any node that is not named here is only passed through")]

mod cells;
mod closures;
mod pieces;
mod plan;
mod split;
mod views;

use chiba_ir::bir::{self, BlockId, Const, Op, Target, Terminator, Value};
use chiba_ir::cir::{DelimiterId, Expr, LocalId, Param};
use chiba_ir::{IntType, Path, Type};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::pieces::Piece;
use self::plan::{Guard, Plan, Resumption, Strategy};
use self::views::{Detour, Marks, Suspension};
use super::control::Destination;
use super::emitter::{Diverged, Flow, Label, Landing};
use super::escape::as_local;
use super::function::Lowering;
use super::variables::Variable;

/// The frames of a delimiter when no call of a continuation waits for its answer.
const NO_FRAMES: u16 = 0;

/// The state of lowering the delimiters of one function.
#[derive(Default)]
pub struct Control {
    /// The lowering's own variables that are in scope. Any loop may assign them.
    pub variables: Vec<Variable>,
    plan: Plan,
    open: Vec<Delimiter>,
    direct: FxHashMap<LocalId, Direct>,
    marks: Marks,
}

struct Delimiter {
    id: DelimiterId,
    answer: Destination,
    /// For [`Strategy::Frames`]: the frame of the latest call that waits, which holds the frame before it.
    frames: Option<Variable>,
    /// Where each call that makes a frame goes on. A frame's tag counts from one.
    returns: Vec<BlockId>,
}

/// A continuation that has no object.
#[derive(Clone)]
struct Direct {
    delimiter: DelimiterId,
    rest: Rest,
    unused: Option<Flag>,
}

#[derive(Clone)]
enum Rest {
    Label(Label),
    Landing(Landing),
}

#[derive(Clone, Copy)]
enum Flag {
    Variable(Variable),
    Cell(Value),
}

impl Control {
    /// Also takes from `unallocated` the `Ref`s that a continuation shares.
    pub fn of(body: &Expr, unallocated: &mut FxHashSet<LocalId>) -> Self {
        let plan = Plan::of(body);
        cells::remove_shared(body, &plan, unallocated);
        Self { plan, ..Self::default() }
    }

    /// The continuation that `callee` names, if it has no object.
    pub fn direct(&self, callee: &Expr) -> Option<LocalId> {
        as_local(callee).filter(|local| self.direct.contains_key(local))
    }

    /// Gives what is left of the function itself, and the other pieces.
    pub fn split(&self, whole: Piece, origin: &Path) -> Result<(Piece, Vec<Piece>), String> {
        if self.plan.is_in_line() { Ok((whole, Vec::new())) } else { pieces::split(&whole, &self.marks, origin) }
    }
}

impl<'a> Lowering<'a, '_> {
    pub fn reset(&mut self, id: DelimiterId, body: &'a Expr, ty: &Type, to: Destination) -> Flow<Diverged> {
        let strategy = self.control.plan.strategy(id);
        let done = self.out.label();
        let answer = if strategy == Strategy::InLine { to } else { Destination::Keep(done) };
        let frames = (strategy == Strategy::Frames).then(|| {
            let none = self.object(NO_FRAMES, Vec::new());
            self.out.variables.declare(none)
        });
        let outer_variables = self.control.variables.len();
        self.control.variables.extend(frames);
        self.control.open.push(Delimiter { id, answer, frames, returns: Vec::new() });
        let diverged = self.deliver(body, answer);
        let returns = self.control.open.pop().map(|delimiter| delimiter.returns).unwrap_or_default();
        self.control.variables.truncate(outer_variables);
        if strategy == Strategy::InLine {
            return Ok(diverged);
        }

        self.control.marks.answers.insert(id, bir::Type::of(ty));
        let value = self.out.enter(done)?.first().copied();
        if let Some(frames) = frames {
            self.pop_frame(frames, &returns, value)?;
        }
        self.detour(Detour::End(id, value));
        if *ty == Type::Never { Ok(self.out.leave(Terminator::Unreachable)) } else { self.hand_over(value, to) }
    }

    pub fn shift(&mut self, id: DelimiterId, bound: &Param, body: &'a Expr, ty: &Type) -> Flow<Option<Value>> {
        let at = self.control.open.iter().rposition(|delimiter| delimiter.id == id);
        let at = self.require(at)?;
        let crossed = self.control.open.split_off(at + 1);
        if crossed.iter().any(|delimiter| self.control.plan.strategy(delimiter.id) != Strategy::InLine) {
            self.detour(Detour::Crossing(crossed.iter().map(|delimiter| delimiter.id).collect()));
        }
        let Delimiter { answer, frames, .. } = self.control.open[at];
        let param = bir::Type::of(ty);
        let params = param.into_iter().chain(frames.map(|_| bir::Type::Object));
        let outer_variables = self.control.variables.len();
        let rest = match self.control.plan.resumption(bound.local) {
            Resumption::Jump(guard) => {
                let rest = Rest::Label(self.out.label());
                self.bind_direct(bound.local, id, rest, guard)
            }
            Resumption::Call(guard) => {
                let rest = Rest::Landing(self.out.landing(params));
                self.bind_direct(bound.local, id, rest, guard)
            }
            Resumption::Object(kind) => {
                let landing = self.out.landing(params);
                self.bind_object(bound.local, Suspension::Closure { rest: landing.block, delimiter: id, kind, param });
                Rest::Landing(landing)
            }
        };
        self.deliver(body, answer);
        self.control.variables.truncate(outer_variables);
        self.control.open.extend(crossed);

        match rest {
            Rest::Label(label) => Ok(self.out.enter(label)?.first().copied()),
            Rest::Landing(landing) => {
                self.out.land(&landing);
                if let Some((frames, &given)) = frames.zip(landing.params.last()) {
                    self.out.variables.set(frames, given);
                }
                Ok(param.map(|_| landing.params[0]))
            }
        }
    }

    /// Calls a continuation that has no object.
    pub fn resume(&mut self, local: LocalId, args: &'a [Expr], ty: &Type) -> Flow<Option<Value>> {
        let Direct { delimiter, rest, unused } = self.control.direct[&local].clone();
        let mut args = self.operands(args)?;
        if let Some(unused) = unused {
            self.spend(unused);
        }
        let rest = match rest {
            Rest::Label(label) => return Err(self.out.jump(label, &args)),
            Rest::Landing(landing) => landing.block,
        };
        let with_frames = self.control.open.iter_mut().rfind(|open| open.id == delimiter && open.frames.is_some());
        let Some(Delimiter { returns, .. }) = with_frames else {
            self.makes_calls = true;
            let answer = self.emit_giving(ty, Op::Call { callee: self.definition.clone(), args });
            self.suspend(Suspension::Call { rest, delimiter });
            return Ok(answer);
        };

        let back = self.out.landing(bir::Type::of(ty));
        returns.push(back.block);
        let tag = u16::try_from(returns.len()).map_err(|_| "a `reset` has too many calls of continuations".to_owned());
        let tag = self.or_fail(tag)?;
        args.push(self.out.emit(bir::Type::Object, Op::New { tag, fields: Vec::new() }));
        self.suspend(Suspension::Frame { back: back.block });
        self.out.leave(Terminator::Jump(Target::new(rest, args)));
        self.out.land(&back);
        Ok(back.params.first().copied())
    }

    fn bind_direct(&mut self, local: LocalId, delimiter: DelimiterId, rest: Rest, guard: Guard) -> Rest {
        let unused = (guard != Guard::None).then(|| {
            let yes = self.out.constant(bir::Type::Bool, Const::Bool(true));
            if guard == Guard::Cell {
                return Flag::Cell(self.object(0, vec![yes]));
            }
            let variable = self.out.variables.declare(yes);
            self.control.variables.push(variable);
            Flag::Variable(variable)
        });
        self.control.direct.insert(local, Direct { delimiter, rest: rest.clone(), unused });
        rest
    }

    fn bind_object(&mut self, local: LocalId, closure: Suspension) {
        let object =
            self.out.emit(bir::Type::Object, Op::Closure { function: self.definition.clone(), captures: Vec::new() });
        self.suspend(closure);
        self.bind(local, Some(object));
    }

    fn spend(&mut self, unused: Flag) {
        let origin = &self.definition.path;
        match unused {
            Flag::Cell(cell) => closures::spend(&mut self.out, cell, &[bir::Type::Bool].into(), origin),
            Flag::Variable(variable) => {
                let is_unused = self.out.variables.get(variable);
                let no = closures::check_unused(&mut self.out, is_unused, origin);
                self.out.variables.set(variable, no);
            }
        }
    }

    /// Hands the answer to the call that waits for it, and goes on only if there is none.
    fn pop_frame(&mut self, frames: Variable, returns: &[BlockId], answer: Option<Value>) -> Flow<()> {
        let frame = self.out.variables.get(frames);
        let tag = self.out.emit(bir::Type::Int(IntType::U16), Op::Tag(frame));
        let cases: Vec<_> = (1..).zip(returns).map(|(tag, _)| (tag, self.out.label())).collect();
        let none = self.out.label();
        self.out.switch(tag, &cases, none);
        for (&(_, label), &back) in cases.iter().zip(returns) {
            self.out.enter(label)?;
            self.detour(Detour::Pop { back, frame, answer });
            self.out.leave(Terminator::Unreachable);
        }
        self.out.enter(none).map(drop)
    }

    fn suspend(&mut self, suspension: Suspension) {
        self.control.marks.suspensions.insert(self.out.last_place(), suspension);
    }

    fn detour(&mut self, detour: Detour) {
        self.control.marks.detours.insert(self.out.cut(), detour);
    }
}
