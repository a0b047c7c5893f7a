//! Operations that must wait until the type of their subject is known.

use chiba_syntax::surface::{BracketArg, Expr, ExprId, Ident, PatId, Site};

use super::table::Table;
use super::{CallParts, Checker, Safety};
use crate::checks::Need;
use crate::diagnostic::{Code, Diagnostic, Health};
use crate::ty::{Head, Ty};

#[derive(Debug, Clone)]
pub(super) enum Task {
    /// An expression whose meaning depends on an operand's type.
    Operation(ExprId),
    /// A `+` or a comparison, either side of which may be a view.
    Operands(ExprId),
    /// A value where a view is expected.
    Coercion(ExprId, Ty),
    Display(ExprId),
    PatternField(PatId, Ident),
}

/// A task cannot go on until this type is better known.
pub(super) struct Stuck(pub Ty);

pub(super) struct Pending {
    task: Task,
    subject: Ty,
    result: Ty,
    safety: Safety,
}

/// How far the solver goes for a task that is still stuck. Each step is taken only when the one before is spent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pressure {
    Wait,
    /// Takes the plain reading: a literal's default type, a `Ref` for `.*`, no conversion.
    Assume,
    /// Also for `${…}`, which decides nothing else and so goes last.
    AssumeForDisplay,
    GiveUp,
}

pub(super) fn solve(checkers: &mut [Checker<'_, '_>], table: &mut Table) {
    let mut pressure = Pressure::Wait;
    loop {
        let count = |checkers: &[Checker<'_, '_>]| checkers.iter().map(|checker| checker.pending.len()).sum::<usize>();
        if count(checkers) == 0 {
            return;
        }
        let solved: usize = checkers.iter_mut().map(|checker| checker.with_table(table, |it| it.retry(pressure))).sum();
        pressure = match pressure {
            _ if solved > 0 => Pressure::Wait,
            Pressure::Wait => Pressure::Assume,
            Pressure::Assume => Pressure::AssumeForDisplay,
            Pressure::AssumeForDisplay | Pressure::GiveUp => Pressure::GiveUp,
        };
    }
}

impl Checker<'_, '_> {
    /// Does a task now if it can be done, and otherwise gives an unknown for its result.
    pub(super) fn run(&mut self, task: Task, expected: Option<&Ty>) -> Ty {
        let Stuck(subject) = match self.attempt(&task, expected) {
            Ok(ty) => return ty,
            Err(stuck) => stuck,
        };
        if let Task::Operation(id) = task {
            self.operands(id).into_iter().for_each(|operand| _ = self.infer(operand, None));
        }
        if self.out.problems.is_muted() {
            return Ty::Error;
        }
        let result = self.fresh();
        self.pending.push(Pending { task, subject, result: result.clone(), safety: self.safety });
        result
    }

    /// Gives the type with its head known, or with none to be had.
    pub(super) fn decided(&self, ty: &Ty) -> Result<Ty, Stuck> {
        if self.table.is_undecided(ty) { Err(Stuck(ty.clone())) } else { Ok(self.table.shallow(ty).clone()) }
    }

    pub(super) fn subject(&mut self, id: ExprId) -> Result<Ty, Stuck> {
        let ty = self.infer(id, None);
        self.decided(&ty)
    }

    fn attempt(&mut self, task: &Task, expected: Option<&Ty>) -> Result<Ty, Stuck> {
        let body = self.body;
        match task {
            Task::Operands(id) => self.mixed_operands(*id),
            Task::Display(part) => self.display(*part).map(|()| Ty::UNIT),
            Task::Coercion(id, expected) => {
                let actual = self.subject(*id)?;
                self.coerce_now(*id, &actual, expected);
                Ok(Ty::UNIT)
            }
            Task::PatternField(pattern, name) => {
                let ty = self.decided(self.out.pat_type(*pattern))?;
                Ok(self.field(&ty, name))
            }
            Task::Operation(id) => match &body[*id] {
                Expr::Member { base, name } => self.subject(*base).map(|ty| self.field(&ty, name)),
                Expr::Brackets { base, args } => self.index(*id, *base, args),
                Expr::Slice { base, start, end } => self.slice(*id, *base, [*start, *end]),
                Expr::Deref(cell) => self.subject(*cell).map(|ty| self.content(*id, *cell, &ty)),
                Expr::Assign { place, value } => self.assign(*id, *place, *value),
                Expr::Update { base, fields } => self.update(*base, fields),
                _ => self.call(*id, expected),
            },
        }
    }

    /// The operands of an operation that come after its subject.
    fn operands(&self, id: ExprId) -> Vec<ExprId> {
        match &self.body[id] {
            Expr::Brackets { args, .. } => index_exprs(args).collect(),
            Expr::Slice { start, end, .. } => vec![*start, *end],
            Expr::Assign { value, .. } => vec![*value],
            Expr::Update { fields, .. } => fields.iter().map(|(_, value)| *value).collect(),
            Expr::Call { .. } | Expr::Pipe { .. } => CallParts::of(self.body, id).args,
            _ => Vec::new(),
        }
    }

    /// Tries each pending task once, and counts those that moved on.
    fn retry(&mut self, pressure: Pressure) -> usize {
        let mut solved = 0;
        for mut pending in std::mem::take(&mut self.pending) {
            self.safety = pending.safety;
            let was_undecided = self.table.is_undecided(&pending.subject);
            let mut outcome = self.attempt(&pending.task, None);
            if let Err(Stuck(subject)) = &outcome {
                pending.subject = subject.clone();
                outcome = self.press(&pending, pressure);
            }
            match outcome {
                Ok(ty) => {
                    solved += 1;
                    self.conclude(&pending, ty);
                }
                Err(Stuck(subject)) => {
                    solved += usize::from(was_undecided && !self.table.is_undecided(&subject));
                    self.pending.push(Pending { subject, ..pending });
                }
            }
        }
        solved
    }

    fn conclude(&mut self, pending: &Pending, ty: Ty) {
        match pending.task {
            Task::Operation(id) if self.is_never(&ty) => self.set_type(id, ty),
            Task::Operation(_) | Task::Operands(_) | Task::PatternField(..) => {
                let _ = self.demand(pending.task.site(), &ty, &pending.result);
            }
            Task::Coercion(..) | Task::Display(_) => {}
        }
    }

    fn press(&mut self, pending: &Pending, pressure: Pressure) -> Result<Ty, Stuck> {
        let Pending { task, subject, .. } = pending;
        let needed = if let Task::Display(_) = task { Pressure::AssumeForDisplay } else { Pressure::Assume };
        if pressure < needed {
            return Err(Stuck(subject.clone()));
        }
        if pressure == Pressure::GiveUp {
            self.give_up(task, subject);
            return Ok(Ty::Error);
        }
        if !self.table.is_unconstrained(subject) {
            self.table.unknowns(subject).into_iter().for_each(|var| self.table.apply_default(var));
            return self.attempt(task, None);
        }
        let assumed = match task {
            Task::Operands(id) => return Ok(self.same_operands(*id)),
            Task::Coercion(_, expected) => expected.clone(),
            Task::Display(part) if self.is_in_signature(subject) => {
                self.need((*part).into(), Need::Display, subject);
                return Ok(Ty::UNIT);
            }
            Task::Operation(id) if self.works_on_cell(*id, subject) => Ty::app(Head::Ref, vec![self.fresh()]),
            _ => return Err(Stuck(subject.clone())),
        };
        let _ = self.demand(task.site(), subject, &assumed);
        self.attempt(task, None)
    }

    /// Whether the operation is a `.*` or a `:=` on the very value whose type is missing.
    fn works_on_cell(&self, id: ExprId, subject: &Ty) -> bool {
        let (Expr::Deref(cell) | Expr::Assign { place: cell, .. }) = self.body[id] else { return false };
        self.expr_types[cell.0 as usize]
            .as_ref()
            .is_some_and(|ty| self.table.shallow(ty) == self.table.shallow(subject))
    }

    fn is_in_signature(&self, ty: &Ty) -> bool {
        let Ty::Var(var) = self.table.shallow(ty) else { return false };
        self.own.params.iter().any(|param| self.table.unknowns(param).contains(var))
    }

    fn give_up(&mut self, task: &Task, subject: &Ty) {
        let site = task.site();
        if self.is_in_signature(subject) {
            let diagnostic =
                Diagnostic::unsupported(site, "fields, methods and indexes on a parameter of unknown type");
            self.report(diagnostic.help("write the parameter's type"));
        } else if self.out.problems.health == Health::Sound {
            let message = format!("cannot tell what this means for the type `{}`", self.show(subject));
            self.report(
                Diagnostic::new(Code::CannotInfer, site, message)
                    .label("the type must be known here")
                    .help("add a type annotation"),
            );
        }
        self.table.poison(subject);
    }
}

impl Task {
    fn site(&self) -> Site {
        match self {
            Self::Operation(id) | Self::Operands(id) | Self::Coercion(id, _) | Self::Display(id) => (*id).into(),
            Self::PatternField(_, name) => name.site,
        }
    }
}

pub(super) fn index_exprs(args: &[BracketArg]) -> impl Iterator<Item = ExprId> {
    args.iter().filter_map(|arg| if let BracketArg::Expr(expr) = arg { Some(*expr) } else { None })
}
