//! Operations that must wait until the type of their subject is known.

use chiba_syntax::surface::{BracketArg, Expr, ExprId, Ident, PatId, Site};

use super::{CallParts, Checker, Safety};
use crate::checks::Need;
use crate::diagnostic::{Code, Diagnostic, Health};
use crate::ty::{Access, Head, Known, Ty, VarId};

#[derive(Debug, Clone)]
pub(super) enum Task {
    /// An expression whose meaning depends on an operand's type.
    Operation(ExprId),
    /// A prefix or binary operator, which may be a method of its first operand.
    Operator(ExprId),
    /// A use of the tuple bridge, with its index among the callees.
    Bridge(ExprId, usize),
    /// A `+` or a comparison, either side of which may be a view.
    Operands(ExprId),
    /// A value that may or may not have to become a view.
    Coercion(ExprId),
    /// A string pattern, which fits a view too.
    TextPattern(PatId),
    Display(ExprId),
    PatternField(PatId, Ident),
    /// An index into the table's requests.
    Request(usize),
}

/// A task cannot go on until this type is better known.
pub(super) struct Stuck(pub Ty);

pub(super) struct Pending {
    task: Task,
    result: Ty,
    safety: Safety,
}

/// What may be assumed for a task that is stuck, the safest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pressure {
    None,
    /// A literal has its default type, or an operator's operands have one type. These go in the order of the text,
    /// so that in `2.metres() * 1.5` the call is settled first.
    Literal,
    /// What is read or assigned is a `Ref`.
    Cell,
    /// Callers decide the members of their types.
    Member,
    /// What takes a string or an array is no view.
    Owner,
    /// Callers decide whether an operand beside text is a view.
    Operand,
    /// Nothing else is converted.
    Plain,
    /// The same as `Member`, for a parameter that might have become a view.
    LateMember,
    /// `${…}` decides nothing else, and so goes last.
    Display,
    GiveUp,
}

/// What would let a stuck task go on: news of any of these unknowns, or that much pressure.
pub(super) struct Wait {
    pub unknowns: Vec<VarId>,
    pub pressure: Pressure,
    pub want: Want,
}

/// What a stuck task must learn of its unknowns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Type,
    /// It would do to know that they pass for a view.
    View,
}

impl Checker<'_, '_> {
    /// Does a task now if it can be done, and otherwise gives an unknown for its result.
    pub(super) fn run(&mut self, task: Task, expected: Option<&Ty>) -> Ty {
        if let Ok(ty) = self.attempt(&task, expected) {
            return ty;
        }
        let operands = self.operands(&task);
        if self.out.problems.is_muted() {
            return self.abandon(operands);
        }
        // A lambda waits too, so that the types of the receiver and of earlier arguments can flow into it.
        for operand in operands {
            if !matches!(self.body[operand], Expr::Lambda(_)) {
                self.infer(operand, None);
            }
        }
        let result = self.fresh();
        match task {
            Task::Operation(id) if matches!(self.body[id], Expr::Slice { .. }) => self.table.note_slice(&result),
            Task::Operation(_) | Task::PatternField(..) => self.table.allow_view(&result),
            _ => {}
        }
        self.pending.push(Pending { task, result: result.clone(), safety: self.safety });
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
            Task::Operator(id) => self.operator(*id),
            Task::Bridge(site, callee) => self.bridge(*site, *callee).map(|()| Ty::UNIT),
            Task::Operands(id) => self.mixed_operands(*id),
            Task::Display(part) => self.display(*part).map(|()| Ty::UNIT),
            Task::Coercion(id) => self.awaited_coercion(*id).map(|()| Ty::UNIT),
            Task::Request(index) => self.discharge(*index).map(|()| Ty::UNIT),
            Task::TextPattern(id) => self.text_pattern(*id).map(|()| Ty::UNIT),
            Task::PatternField(pattern, name) => {
                let ty = self.decided(self.out.pat_type(*pattern))?;
                Ok(self.field(&ty, name))
            }
            Task::Operation(id) => match &body[*id] {
                Expr::Member { base, name } => Ok(match self.subject(*base)? {
                    rigid @ Ty::Var(_) => self.open_member(*id, &rigid, name),
                    ty => self.field(&ty, name),
                }),
                Expr::Brackets { base, args } => self.index(*id, *base, args),
                Expr::Slice { base, start, end } => self.slice(*id, *base, [*start, *end]),
                Expr::Deref(cell) => self.deref(*id, *cell),
                Expr::Assign { place, value } => self.assign(*id, *place, *value),
                Expr::Update { base, fields } => self.update(*base, fields),
                _ => self.call(*id, expected),
            },
        }
    }

    /// The operands of an operation that come after its subject.
    fn operands(&self, task: &Task) -> Vec<ExprId> {
        let (Task::Operation(id) | Task::Operator(id)) = *task else { return Vec::new() };
        match &self.body[id] {
            Expr::Binary(_, _, right) => vec![*right],
            Expr::Brackets { args, .. } => index_exprs(args).collect(),
            Expr::Slice { start, end, .. } => vec![*start, *end],
            Expr::Assign { value, .. } => vec![*value],
            Expr::Update { fields, .. } => fields.iter().map(|(_, value)| *value).collect(),
            Expr::Call { .. } | Expr::Pipe { .. } => CallParts::of(self.body, id).args,
            _ => Vec::new(),
        }
    }

    /// Gives `None` once the task is done.
    pub(super) fn retry(&mut self, pending: &Pending, pressure: Pressure) -> Option<Wait> {
        self.safety = pending.safety;
        let task = &pending.task;
        match self.attempt(task, None).or_else(|Stuck(subject)| self.press(task, subject, pressure)) {
            Ok(ty) => {
                self.conclude(pending, ty);
                if matches!(pressure, Pressure::Member | Pressure::LateMember) {
                    // What waits for the result may now be left to callers too.
                    let unknowns = self.table.unknowns(&pending.result);
                    self.table.changes.extend(unknowns);
                }
                None
            }
            Err(Stuck(subject)) => {
                let mut unknowns = self.table.unknowns(&subject);
                if let Task::Operands(id) = *task
                    && let Expr::Binary(_, _, right) = self.body[id]
                    && let Ty::Var(var) = self.infer_shallow(right)
                {
                    unknowns.push(var);
                }
                Some(Wait { unknowns, pressure: self.pressure_for(task, &subject), want: self.want_of(task) })
            }
        }
    }

    fn conclude(&mut self, pending: &Pending, ty: Ty) {
        match pending.task {
            Task::Operation(id) | Task::Operator(id) if self.is_never(&ty) => self.set_type(id, ty),
            Task::Operation(_) | Task::Operator(_) | Task::Operands(_) | Task::PatternField(..) => {
                let _ = self.demand(self.site_of(&pending.task), &ty, &pending.result);
            }
            Task::Coercion(_) | Task::TextPattern(_) | Task::Display(_) | Task::Bridge(..) | Task::Request(_) => {}
        }
    }

    fn want_of(&self, task: &Task) -> Want {
        match task {
            Task::Display(_) | Task::TextPattern(_) => Want::View,
            Task::Operands(id) if self.operand_beside_text(*id).is_some() => Want::View,
            Task::Coercion(id) if self.awaited.get(id).is_some_and(|ty| self.table.shallow(ty).is_view()) => Want::View,
            Task::Request(index) if self.table.requests.all[*index].requirement.access == Access::View => Want::View,
            _ => Want::Type,
        }
    }

    fn pressure_for(&self, task: &Task, subject: &Ty) -> Pressure {
        match task {
            Task::Display(_) | Task::Bridge(..) => Pressure::Display,
            _ if !self.table.is_unconstrained(subject) => Pressure::Literal,
            Task::Operator(_) => Pressure::Literal,
            Task::Operation(id) if self.works_on_cell(*id, subject) => Pressure::Cell,
            Task::Coercion(id) if self.awaited.get(id).is_some_and(|ty| self.table.is_unconstrained(ty)) => {
                Pressure::Owner
            }
            Task::Operands(id) if self.open_operand(*id).is_some() => Pressure::Operand,
            Task::Coercion(_) | Task::Operands(_) | Task::TextPattern(_) => Pressure::Plain,
            Task::Request(index)
                if self.table.requests.all[*index].requirement.access == Access::View
                    && !self.is_in_signature(subject) =>
            {
                Pressure::Plain
            }
            Task::Request(_) => Pressure::GiveUp,
            _ if !self.is_in_signature(subject) => Pressure::GiveUp,
            _ if self.table.may_be_view(subject) && !self.is_from_member(subject) => Pressure::LateMember,
            Task::Operation(_) | Task::PatternField(..) => Pressure::Member,
        }
    }

    fn press(&mut self, task: &Task, subject: Ty, pressure: Pressure) -> Result<Ty, Stuck> {
        match task {
            _ if pressure == Pressure::None => return Err(Stuck(subject)),
            Task::Request(_) if self.table.is_unconstrained(&subject) && self.is_in_signature(&subject) => {
                return Ok(Ty::UNIT);
            }
            Task::Display(part) if self.is_from_member(&subject) => {
                self.need((*part).into(), Need::Display, &subject);
                return Ok(Ty::UNIT);
            }
            _ if matches!(pressure, Pressure::Member | Pressure::LateMember) => {
                return self.oblige_within_limit(task, &subject).ok_or(Stuck(subject));
            }
            _ if pressure == Pressure::GiveUp => {
                let is_open = self.table.is_unconstrained(&subject) && self.is_in_signature(&subject);
                if let Some(ty) = is_open.then(|| self.oblige_within_limit(task, &subject)).flatten() {
                    return Ok(ty);
                }
                self.give_up(task, &subject);
                return Ok(self.abandon(self.operands(task)));
            }
            _ if !self.table.is_unconstrained(&subject) => {
                self.table.unknowns(&subject).into_iter().for_each(|var| self.table.apply_default(var));
            }
            Task::Operator(id) => return self.assumed_operator(*id),
            Task::Bridge(site, callee) => {
                self.need_bridge(*site, *callee);
                return Ok(Ty::UNIT);
            }
            Task::Operands(id) => {
                let plain = |this: &mut Self| (pressure != Pressure::Operand).then(|| this.same_operands(*id));
                return self.operands_as_views(*id).or_else(|| plain(self)).ok_or(Stuck(subject));
            }
            Task::Coercion(id) => {
                if let Some(expected) = self.awaited.remove(id) {
                    let actual = self.infer(*id, None);
                    if self.oblige_conversion(*id, &actual, &expected).is_none() {
                        self.coerce_now(*id, &actual, &expected);
                    }
                }
            }
            Task::TextPattern(id) if self.leaves_view_to_callers(&subject) => {
                self.require_text((*id).into(), &subject);
                return Ok(Ty::UNIT);
            }
            Task::TextPattern(_) => _ = self.table.unify(&subject, &Known::Str.ty(Vec::new())),
            Task::Display(part) if self.is_in_signature(&subject) => {
                self.need((*part).into(), Need::Display, &subject);
                return Ok(Ty::UNIT);
            }
            Task::Request(index) if pressure == Pressure::Plain => {
                let view = self.table.requests.all[*index].requirement.ty.clone();
                let _ = self.table.unify(&subject, &view);
            }
            Task::Operation(_) if pressure == Pressure::Cell => {
                let cell = Ty::app(Head::Ref, vec![self.fresh()]);
                let _ = self.table.unify(&subject, &cell);
            }
            _ => {}
        }
        self.attempt(task, None)
    }

    /// Whether the operation is a `.*` or a `:=` on the very value whose type is missing.
    fn works_on_cell(&self, id: ExprId, subject: &Ty) -> bool {
        let (Expr::Deref(cell) | Expr::Assign { place: cell, .. }) = self.body[id] else { return false };
        self.expr_types[cell.0 as usize]
            .as_ref()
            .is_some_and(|ty| self.table.shallow(ty) == self.table.shallow(subject))
    }

    /// Whether the type is an unknown that callers decide.
    pub(super) fn is_in_signature(&self, ty: &Ty) -> bool {
        let Ty::Var(var) = self.table.shallow(ty) else { return false };
        // Most are in a parameter's own type, which saves a walk over all requests.
        self.parameter_unknowns(&self.table).contains(var) || self.input_unknowns(&self.table).contains(var)
    }

    fn give_up(&mut self, task: &Task, subject: &Ty) {
        let site = self.site_of(task);
        if self.out.problems.health == Health::Sound {
            let message = "cannot infer the type of the value that this works on";
            self.report(
                Diagnostic::new(Code::CannotInfer, site, message)
                    .label("the type must be known here")
                    .help("add a type annotation"),
            );
        }
        self.table.poison(subject);
        if let Task::Request(index) = *task {
            self.spoil(&self.table.requests.all[index].clone());
            self.settle(index);
        }
    }

    fn site_of(&self, task: &Task) -> Site {
        match task {
            Task::Operation(id) | Task::Operands(id) | Task::Coercion(id) | Task::Display(id) => (*id).into(),
            Task::TextPattern(id) => (*id).into(),
            Task::PatternField(_, name) => name.site,
            Task::Request(index) => self.table.requests.all[*index].site,
            Task::Operator(id) | Task::Bridge(id, _) => (*id).into(),
        }
    }
}

pub(crate) fn index_exprs(args: &[BracketArg]) -> impl Iterator<Item = ExprId> {
    args.iter().filter_map(|arg| if let BracketArg::Expr(expr) = arg { Some(*expr) } else { None })
}
