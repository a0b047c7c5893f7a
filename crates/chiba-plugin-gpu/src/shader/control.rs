//! Blocks, branches, patterns and loops, as SPIR-V's structured control flow.

use chiba_ir::cir::{Arm, BinaryOp, Const, Expr, LoopId, Pattern, PatternKind, Statement};
use chiba_ir::{IntType, Type};
use chiba_plugin::Error;
use spirv::Op;

use super::{Flow, Stop, Translator, reached};
use crate::builder::{Id, Place, Value};
use crate::layout::Fault;

/// SPIR-V lets 1023 constructs nest, and one level here makes up to three.
const DEEPEST: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Break,
    Continue,
}

#[derive(Clone, Copy)]
pub struct LoopBlocks {
    header: Id,
    pub again: Id,
    exit: Id,
}

pub struct Loop {
    id: LoopId,
    blocks: LoopBlocks,
    /// The jumps that leave it on their way to an outer loop, with that loop's depth.
    passing: Vec<(usize, Jump)>,
}

/// What the frame's `pending` holds for a jump. It is never zero.
fn code_of(depth: usize, jump: Jump) -> u32 {
    depth as u32 * 2 + jump as u32 + 1
}

impl Translator<'_> {
    pub(super) fn block(&mut self, statements: &[Statement], value: &Expr) -> Flow {
        for statement in statements {
            match statement {
                Statement::Let(pattern, value) => {
                    let value = self.expr(value)?;
                    if let Some(fits) = self.test(pattern, value)? {
                        self.fail_unless_matched(fits);
                    }
                }
                Statement::Expr(step) => {
                    self.expr(step)?;
                }
                _ => return Err(self.refuse("use this kind of statement").into()),
            }
        }
        self.expr(value)
    }

    /// Translates a branch or a loop's body.
    fn nested(&mut self, expr: &Expr) -> Result<Option<Value>, Error> {
        if self.frame.depth == DEEPEST {
            return Err(self.refuse(format_args!("nest more than {DEEPEST} branches and loops")));
        }
        self.frame.depth += 1;
        let value = reached(self.expr(expr));
        self.frame.depth -= 1;
        value
    }

    /// A variable for the value of a choice. It starts as zero, since a fault may leave it unassigned.
    fn outcome(&mut self, ty: &Type) -> Result<Place, Error> {
        let ty = self.value_type(ty)?;
        let (place, zero) = (self.out.variable(ty), self.out.zero(ty));
        self.out.store(place, zero);
        Ok(place)
    }

    /// Translates a branch, and ends its block.
    fn branch(&mut self, expr: &Expr, outcome: Place, merge: Id) -> Result<Option<Value>, Error> {
        Ok(self.nested(expr)?.inspect(|&value| {
            self.out.store(outcome, value);
            self.out.jump(merge);
        }))
    }

    pub(super) fn choose(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr, ty: &Type) -> Flow {
        let condition = self.expr(condition)?;
        let outcome = self.outcome(ty)?;
        let [first, second, merge] = [(); 3].map(|()| self.out.id());
        self.out.perform(Op::SelectionMerge, &[merge, 0]);
        self.out.perform(Op::BranchConditional, &[condition.id, first, second]);
        self.out.label(first);
        let then = self.branch(then, outcome, merge)?;
        self.out.label(second);
        let otherwise = self.branch(otherwise, outcome, merge)?;
        self.out.label(merge);
        if then.or(otherwise).is_none() {
            self.out.perform(Op::Unreachable, &[]);
            return Err(Stop::Left);
        }
        Ok(self.out.load(outcome))
    }

    /// The arms follow each other rather than nest, so there may be any number.
    pub(super) fn match_arms(&mut self, value: &Expr, arms: &[Arm], ty: &Type) -> Flow {
        let value = self.expr(value)?;
        let (outcome, is_matched) = (self.outcome(ty)?, self.outcome(&Type::Bool)?);
        for arm in arms {
            let is_done = self.out.load(is_matched);
            let is_open = self.out.emit(Op::LogicalNot, is_done.ty, &[is_done.id]);
            let fits = self.test(&arm.pattern, value)?;
            let mut is_taken = fits.map_or(is_open, |fits| self.out.operate(Op::LogicalAnd, is_open, fits));
            if let Some(guard) = &arm.guard {
                let verdict = self.outcome(&Type::Bool)?;
                let merge = self.out.begin_if(is_taken);
                self.branch(guard, verdict, merge)?;
                self.out.label(merge);
                is_taken = self.out.load(verdict);
            }
            let merge = self.out.begin_if(is_taken);
            self.out.store(is_matched, is_taken);
            self.branch(&arm.body, outcome, merge)?;
            self.out.label(merge);
        }
        let is_matched = self.out.load(is_matched);
        self.fail_unless_matched(is_matched);
        Ok(self.out.load(outcome))
    }

    fn fail_unless_matched(&mut self, fits: Value) {
        let misses = self.out.emit(Op::LogicalNot, fits.ty, &[fits.id]);
        self.fail_if(misses, Fault::Match, &[]);
    }

    /// Binds the pattern's locals, and gives whether it fits, unless it always does.
    fn test(&mut self, pattern: &Pattern, value: Value) -> Result<Option<Value>, Error> {
        if let PatternKind::Bind(local) | PatternKind::As(local, _) = pattern.kind {
            self.frame.locals.insert(local, value);
        }
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Bind(_) | PatternKind::Const(Const::Unit) => Ok(None),
            PatternKind::As(_, inner) => self.test(inner, value),
            PatternKind::Const(constant) => {
                let constant = self.constant(constant, &pattern.ty)?;
                self.binary(BinaryOp::Eq, value, constant, &pattern.ty).map(Some)
            }
            PatternKind::Fields(fields) => {
                let mut tests = Vec::new();
                for (name, inner) in fields {
                    let field = self.field(value, &pattern.ty, name)?;
                    tests.extend(self.test(inner, field)?);
                }
                Ok(tests.into_iter().reduce(|all, next| self.out.operate(Op::LogicalAnd, all, next)))
            }
            _ => Err(self.refuse_type(&pattern.ty)),
        }
    }

    /// Starts the body of a loop that runs while `condition` holds.
    pub(super) fn begin_loop(&mut self, condition: impl FnOnce(&mut Self) -> Value) -> LoopBlocks {
        let [header, body, again, exit] = [(); 4].map(|()| self.out.id());
        self.out.jump(header);
        self.out.label(header);
        let condition = condition(self);
        self.out.perform(Op::LoopMerge, &[exit, again, 0]);
        self.out.perform(Op::BranchConditional, &[condition.id, body, exit]);
        self.out.label(body);
        LoopBlocks { header, again, exit }
    }

    pub(super) fn end_loop(&mut self, blocks: LoopBlocks) {
        self.out.label(blocks.again);
        self.out.jump(blocks.header);
        self.out.label(blocks.exit);
    }

    pub(super) fn repeat(&mut self, id: LoopId, body: &Expr) -> Flow {
        self.has_loops = true;
        if self.frame.loops.is_empty() {
            self.frame.pending = Some(self.outcome(&Type::Int(IntType::U32))?);
        }
        let blocks = self.begin_loop(Self::is_sound);
        self.frame.loops.push(Loop { id, blocks, passing: Vec::new() });
        if self.nested(body)?.is_some() {
            self.out.jump(blocks.again);
        }
        self.end_loop(blocks);
        let ended = self.frame.loops.pop().expect("the loop was pushed above");
        for (depth, jump) in ended.passing {
            let (pending, code) = (self.out.load(self.pending()), self.out.word(code_of(depth, jump)));
            let is_pending = self.out.compare(Op::IEqual, pending, code);
            let merge = self.out.begin_if(is_pending);
            self.set_pending(0);
            self.jump_to(depth, jump);
            self.out.label(merge);
        }
        Ok(self.unit())
    }

    pub(super) fn leave(&mut self, id: LoopId, jump: Jump) -> Stop {
        let depth = self.frame.loops.iter().rposition(|it| it.id == id);
        self.jump_to(depth.expect("the verifier has seen the loop"), jump);
        Stop::Left
    }

    /// SPIR-V can leave only the innermost loop, so a farther jump is noted, and taken up again after that loop.
    fn jump_to(&mut self, depth: usize, jump: Jump) {
        let innermost = self.frame.loops.len() - 1;
        let Loop { blocks, passing, .. } = &mut self.frame.loops[innermost];
        let target = if (depth, jump) == (innermost, Jump::Continue) { blocks.again } else { blocks.exit };
        if depth != innermost {
            if !passing.contains(&(depth, jump)) {
                passing.push((depth, jump));
            }
            self.set_pending(code_of(depth, jump));
        }
        self.out.jump(target);
    }

    fn pending(&self) -> Place {
        self.frame.pending.expect("the outermost loop made it")
    }

    fn set_pending(&mut self, code: u32) {
        let code = self.out.word(code);
        self.out.store(self.pending(), code);
    }
}
