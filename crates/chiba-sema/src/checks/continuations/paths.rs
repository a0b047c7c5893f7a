//! The graph of the paths through a body. Making it finds the jumps that leave a delimiter.

use std::collections::BTreeSet;

use chiba_syntax::surface::{BinaryOp, Body, Expr, ExprId, Pat, PatId, Statement};
use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::infer::Inference;
use crate::names::{Res, Resolution};
use crate::ty::Ty;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(usize);

pub const ENTRY: Point = Point(0);

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    None,
    Call(PatId),
    /// This `reset` has its answer.
    End(ExprId),
}

/// A call of a local that is a continuation.
pub struct Call {
    pub site: ExprId,
    pub local: PatId,
    pub point: Point,
}

#[derive(Clone)]
pub struct Shift {
    pub site: ExprId,
    pub point: Point,
    pub reset: ExprId,
    /// The other targeted resets that it leaves.
    pub crossed: Vec<ExprId>,
    pub continuation: PatId,
    /// Where its continuation's code begins.
    pub starts: Vec<Point>,
    /// The first use of the continuation that is not a call directly under its own `reset`.
    pub escape: Option<ExprId>,
}

/// A lambda's body is a dead end off the place where it is made.
#[derive(Default)]
pub struct Paths {
    points: Vec<(Event, Vec<Point>)>,
    pub calls: Vec<Call>,
    pub shifts: Vec<Shift>,
    /// The `:=`s outside `unsafe`.
    pub assignments: Vec<(Point, ExprId)>,
    shift_of_local: FxHashMap<PatId, usize>,
}

impl Paths {
    pub fn of(body: &Body, resolution: &Resolution, inference: &Inference, problems: &mut Problems) -> Self {
        let (paths, around, aliases) = Default::default();
        let mut walk =
            Walk { body, resolution, inference, problems, paths, at: ENTRY, around, aliases, unsafe_depth: 0 };
        walk.point(Event::None);
        walk.expr(body.root);
        walk.paths
    }

    pub fn shift_of(&self, continuation: PatId) -> Option<&Shift> {
        self.shift_of_local.get(&continuation).map(|&index| &self.shifts[index])
    }

    /// The points on all paths from `starts`, each up to and with the first whose event `stops`.
    pub fn reach(&self, starts: impl IntoIterator<Item = Point>, stops: impl Fn(Event) -> bool) -> BTreeSet<Point> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(starts));
        while let Some(point) = pending.pop() {
            let (event, next) = &self.points[point.0];
            if reached.insert(point) && !stops(*event) {
                pending.extend(next);
            }
        }
        reached
    }
}

/// What stands between an expression and its function or closure.
#[derive(Clone, Copy)]
enum Around {
    Loop {
        id: ExprId,
        again: Point,
        done: Point,
    },
    /// Only one that a shift targets.
    Reset {
        id: ExprId,
        end: Point,
    },
}

struct Walk<'a> {
    body: &'a Body,
    resolution: &'a Resolution,
    inference: &'a Inference,
    problems: &'a mut Problems,
    paths: Paths,
    at: Point,
    around: Vec<Around>,
    /// The local that each `let a = b` stands for.
    aliases: FxHashMap<PatId, PatId>,
    unsafe_depth: u32,
}

impl Walk<'_> {
    fn point(&mut self, event: Event) -> Point {
        self.paths.points.push((event, Vec::new()));
        Point(self.paths.points.len() - 1)
    }

    fn lead_to(&mut self, point: Point) {
        self.paths.points[self.at.0].1.push(point);
    }

    fn step(&mut self, event: Event) -> Point {
        let point = self.point(event);
        self.lead_to(point);
        self.at = point;
        point
    }

    /// Takes one of `branches`, of which `None` does nothing.
    fn either(&mut self, branches: [Option<ExprId>; 2]) {
        let (fork, join) = (self.at, self.point(Event::None));
        for branch in branches {
            self.at = fork;
            branch.into_iter().for_each(|branch| self.expr(branch));
            self.lead_to(join);
        }
        self.at = join;
    }

    fn expr(&mut self, id: ExprId) {
        let body = self.body;
        match &body[id] {
            Expr::Name(_) => self.note_escape(id),
            Expr::If { condition: head, then, otherwise } => {
                self.expr(*head);
                self.either([Some(*then), *otherwise]);
            }
            Expr::IfLet { value, then, otherwise, .. } => {
                self.expr(*value);
                self.either([Some(*then), Some(*otherwise)]);
            }
            Expr::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.expr(*left);
                self.either([Some(*right), None]);
            }
            Expr::Match { value, arms } => {
                self.expr(*value);
                let join = self.point(Event::None);
                for arm in arms {
                    let next = self.point(Event::None);
                    self.lead_to(next);
                    if let Some(guard) = arm.guard {
                        self.expr(guard);
                        self.lead_to(next);
                    }
                    self.expr(arm.body);
                    self.lead_to(join);
                    self.at = next;
                }
                self.at = join;
            }
            Expr::For { condition, body, .. } => self.repeat(id, *condition, *body),
            Expr::Break(_) => self.jump(id, "break"),
            Expr::Continue(_) => self.jump(id, "continue"),
            Expr::Return(value) => {
                self.expr(*value);
                self.jump(id, "return");
            }
            Expr::Lambda(lambda) => {
                let outer = (self.at, std::mem::take(&mut self.around));
                self.expr(lambda.body);
                (self.at, self.around) = outer;
            }
            Expr::Reset { body, .. } if self.resolution.resets_with_shifts.contains(&id) => {
                let end = self.point(Event::End(id));
                self.around.push(Around::Reset { id, end });
                self.expr(*body);
                self.around.pop();
                self.lead_to(end);
                self.at = end;
            }
            Expr::Shift { continuation, body, .. } => self.shift(id, *continuation, *body),
            Expr::Call { callee, args } => self.call(id, *callee, args),
            Expr::Pipe { value, target } if matches!(body[*target], Expr::Name(_)) => self.call(id, *target, &[*value]),
            Expr::Unsafe(inner) => {
                self.unsafe_depth += 1;
                self.expr(*inner);
                self.unsafe_depth -= 1;
            }
            other => {
                if let Expr::Block { statements, .. } = other {
                    statements.iter().for_each(|statement| self.note_alias(statement));
                }
                other.for_each_child(|child| self.expr(child));
                if matches!(other, Expr::Assign { .. }) && self.unsafe_depth == 0 {
                    let point = self.step(Event::None);
                    self.paths.assignments.push((point, id));
                }
            }
        }
        if *self.inference.expr_type(id) == Ty::NEVER {
            self.at = self.point(Event::None);
        }
    }

    /// The continuation that an expression names.
    fn continuation(&self, name: ExprId) -> Option<PatId> {
        let Res::Local(local) = self.resolution.of(name) else { return None };
        self.inference.pat_type(local).continuation_kind()?;
        Some(self.aliases.get(&local).copied().unwrap_or(local))
    }

    fn note_alias(&mut self, statement: &Statement) {
        if let Statement::Let { pattern, value, .. } = *statement
            && matches!(self.body[pattern], Pat::Name(_))
            && let Some(local) = self.continuation(value)
        {
            self.aliases.insert(pattern, local);
        }
    }

    fn note_escape(&mut self, name: ExprId) {
        if let Some(&index) = self.continuation(name).and_then(|local| self.paths.shift_of_local.get(&local)) {
            self.paths.shifts[index].escape.get_or_insert(name);
        }
    }

    fn call(&mut self, site: ExprId, callee: ExprId, args: &[ExprId]) {
        let local = self.continuation(callee);
        let shift = local.and_then(|local| self.paths.shift_of(local));
        if shift.is_none_or(|shift| resets(&self.around).next_back() != Some(shift.reset)) {
            self.expr(callee);
        }
        args.iter().for_each(|&arg| self.expr(arg));
        if let Some(local) = local {
            let point = self.step(Event::Call(local));
            self.paths.calls.push(Call { site, local, point });
        }
    }

    fn repeat(&mut self, id: ExprId, condition: Option<ExprId>, body: ExprId) {
        let (again, done) = (self.step(Event::None), self.point(Event::None));
        if let Some(condition) = condition {
            self.expr(condition);
            self.lead_to(done);
        }
        self.around.push(Around::Loop { id, again, done });
        self.expr(body);
        self.around.pop();
        self.lead_to(again);
        self.at = done;
    }

    fn jump(&mut self, jump: ExprId, keyword: &str) {
        let stops = |around: &&Around| match around {
            Around::Loop { id, .. } => self.resolution.of(jump) == Res::Loop(*id),
            Around::Reset { .. } => true,
        };
        match self.around.iter().rfind(stops).copied() {
            Some(Around::Loop { done, .. }) if matches!(self.body[jump], Expr::Break(_)) => self.lead_to(done),
            Some(Around::Loop { again, .. }) => self.lead_to(again),
            Some(Around::Reset { id, .. }) => self.problems.report(
                Diagnostic::new(
                    Code::LeavesDelimiter,
                    jump,
                    format!("`{keyword}` cannot leave a `reset` that a `shift` targets"),
                )
                .also(id, "this must end with an answer")
                .note("the body of a `shift` runs in place of its `reset`'s block, outside the loops in that block")
                .help("to end it early, drop a continuation: `shift _ { answer }`"),
            ),
            None => {}
        }
    }

    fn shift(&mut self, site: ExprId, continuation: PatId, body: ExprId) {
        let Res::Delimiter(reset) = self.resolution.of(site) else { return };
        let is_target = |around: &Around| matches!(*around, Around::Reset { id, .. } if id == reset);
        let Some(at) = self.around.iter().rposition(is_target) else { return };
        let Around::Reset { end, .. } = self.around[at] else { return };
        let captured = self.around.split_off(at + 1);
        let (point, resumed) = (self.step(Event::None), self.point(Event::None));
        self.lead_to(resumed);
        let crossed = resets(&captured).collect();
        self.paths.shift_of_local.insert(continuation, self.paths.shifts.len());
        self.paths.shifts.push(Shift {
            site,
            point,
            reset,
            crossed,
            continuation,
            starts: vec![resumed],
            escape: None,
        });
        self.expr(body);
        self.lead_to(end);
        self.around.extend(captured);
        self.at = resumed;
    }
}

fn resets(around: &[Around]) -> impl DoubleEndedIterator<Item = ExprId> {
    around.iter().filter_map(|around| if let Around::Reset { id, .. } = around { Some(*id) } else { None })
}
