//! The requirements that are left at the end of a group's inference, which become part of its schemes.

use chiba_syntax::surface::{Expr, Pat, Site};
use rustc_hash::FxHashSet;

use super::Checker;
use super::deferred::Task;
use super::table::{Kind, Table};
use crate::diagnostic::{Code, Diagnostic};
use crate::ty::{Access, Head, Prim, Requirement, Ty, VarId};

/// Each of a chain of definitions can ask for twice as much as the one before.
const MOST_REQUIREMENTS: usize = 1000;

/// Lets the members of type parameters decide the literals that meet them, as in `v.len() == 0`, and leaves casts
/// from callers' types to the callers.
pub(super) fn keep_numbers_open(checkers: &mut [Checker<'_, '_>], table: &mut Table) {
    let of_one = |checker: &Checker<'_, '_>| {
        let mut inputs = checker.parameter_unknowns(table);
        let mut open = table.close_over_members(&mut inputs);
        open.extend(inputs.into_iter().filter(|&var| table.is_unconstrained(&Ty::Var(var))));
        open
    };
    let shared = checkers.iter().map(of_one).reduce(|all, own| &all & &own).unwrap_or_default();
    if shared.is_empty() {
        return;
    }
    for checker in checkers {
        checker.with_table(table, |checker| checker.oblige_late_checks(&shared));
    }
    shared.into_iter().for_each(|var| table.forget_literal(var));
}

impl Checker<'_, '_> {
    /// With those in the parameters of the closures that it gives.
    pub(super) fn parameter_unknowns(&self, table: &Table) -> Vec<VarId> {
        let mut unknowns: Vec<_> =
            self.own.generics.iter().chain(&self.own.params).flat_map(|ty| table.unknowns(ty)).collect();
        if self.own.result.is_open() && !self.is_static() {
            table.resolve(&self.own.result).walk(&mut |part| {
                let params = part.args_of(&Head::Function).into_iter().flat_map(|parts| &parts[..parts.len() - 1]);
                unknowns.extend(params.flat_map(|param| table.unknowns(param)));
            });
        }
        unknowns
    }

    /// Whether the type is an unknown that a member of a caller's type decides.
    pub(super) fn is_from_member(&self, ty: &Ty) -> bool {
        let Ty::Var(var) = self.table.shallow(ty) else { return false };
        !self.table.requests.open.is_empty()
            && self.table.close_over_members(&mut self.parameter_unknowns(&self.table)).contains(var)
    }

    fn oblige_late_checks(&mut self, open: &FxHashSet<VarId>) {
        let body = self.body;
        for (site, safety) in std::mem::take(&mut self.late_checks) {
            let asked = match site {
                Site::Expr(id) => match &body[id] {
                    Expr::Literal(it) => Some((self.infer(id, None), Access::Literal(it.clone()), Ty::UNIT)),
                    Expr::Cast { value, .. } => Some((self.infer(*value, None), Access::Cast, self.infer(id, None))),
                    _ => None,
                },
                Site::Pat(id) if let Pat::Literal(it) = &body[id] => {
                    Some((self.out.pat_type(id).clone(), Access::Literal(it.clone()), Ty::UNIT))
                }
                _ => None,
            };
            let is_open = |ty: &Ty| {
                self.table.is_undecided(ty) && matches!(self.table.shallow(ty), Ty::Var(var) if open.contains(var))
            };
            match asked.filter(|(subject, _, target)| is_open(subject) && target.prim().is_some()) {
                Some((subject, access, target)) => {
                    let requirement = self.requirement(site, &subject, access, &target);
                    let index = self.note_request(requirement, site, body.root, None);
                    self.table.requests.open.push(index);
                }
                None => self.late_checks.push((site, safety)),
            }
        }
    }

    /// Checks the callees' literals and casts, now that their types are final.
    pub(super) fn check_late_requests(&mut self, generics: &[VarId]) {
        for index in std::mem::take(&mut self.late_requests) {
            let request = self.table.requests.all[index].clone();
            let (subject, target) = (self.table.resolve(&request.requirement.subject), &request.requirement.ty);
            if self.table.kind(&subject) == Some(&Kind::Any) && self.table.is_among(&subject, generics) {
                continue;
            }
            self.explaining(index, |this| match &request.requirement.access {
                Access::Literal(literal) => this.check_range(request.site, literal, &subject),
                _ if subject == *target || subject == Ty::Error || casts(&subject, target) => {}
                _ => {
                    let message = format!("cannot cast `{}` to `{}`", this.show(&subject), this.show(target));
                    this.report(Diagnostic::new(Code::InvalidCast, request.site, message));
                }
            });
            self.settle(index);
        }
    }

    /// A member of the group is called at its own type parameters, so the caller must have those that it asks about.
    pub(super) fn check_member_calls(&mut self, own: &[VarId], all: &[Vec<VarId>]) {
        let table = &self.table;
        let lacks = |&&(_, member): &&(usize, usize)| {
            table.unmet().any(|it| table.is_among(&it.subject, &all[member]) && !table.is_among(&it.subject, own))
        };
        if let Some(&(callee, _)) = self.member_calls.iter().find(lacks) {
            let callee = &self.out.callees[callee];
            let message = format!("cannot infer the types of which `{}` needs members", callee.id.key());
            self.report(Diagnostic::new(Code::CannotInfer, callee.site, message).help("add a type annotation"));
        }
    }

    /// Names the methods that met requirements, once the type arguments of all callees are there.
    pub(super) fn name_witnesses(&mut self) {
        for (witness, callee) in &self.method_witnesses {
            let callee = &self.out.callees[*callee];
            let _ = self.table.unify(witness, &Ty::app(Head::Named(callee.id.clone()), callee.type_args.clone()));
        }
    }

    /// What this definition asks of its type parameters, each thing once.
    pub(super) fn own_requirements(&mut self, generics: &[VarId]) -> Vec<Requirement> {
        let (table, mut seen) = (&self.table, FxHashSet::default());
        let own = table.unmet().filter(|it| table.is_among(&it.subject, generics));
        let mut own: Vec<Requirement> = own.map(|it| it.map(|ty| table.resolve(ty))).collect();
        own.retain(|it| seen.insert((it.subject.clone(), it.access.clone(), it.ty.clone(), it.witness.clone())));
        if own.len() > MOST_REQUIREMENTS {
            self.refuse_obligations();
            own.clear();
        }
        own
    }

    /// Each obligation makes the next dearer, so this gives up once later merging can hardly meet the limit.
    pub(super) fn oblige_within_limit(&mut self, task: &Task, subject: &Ty) -> Option<Ty> {
        if self.obliged > MOST_REQUIREMENTS * 3 / 2 {
            self.obliged = 0;
            self.refuse_obligations();
            return None;
        }
        let before = self.table.requests.open.len();
        let result = self.oblige(task, subject);
        self.obliged = (self.obliged + self.table.requests.open.len()).saturating_sub(before);
        result
    }

    fn refuse_obligations(&mut self) {
        let message = format!("this definition has more than {MOST_REQUIREMENTS} obligations");
        let site = self.item.header(self.reader.db).name.site;
        self.report(Diagnostic::new(Code::Limit, site, message).help("write its parameters' types"));
        self.own.params.iter().chain([&self.own.result]).for_each(|ty| self.table.poison(ty));
    }
}

/// Whether `as` converts between two different scalars.
pub(crate) fn casts(from: &Ty, to: &Ty) -> bool {
    matches!(
        (from.prim(), to.prim()),
        (Some(Prim::Int(_) | Prim::Float(_)), Some(Prim::Int(_) | Prim::Float(_)))
            | (Some(Prim::Bool | Prim::Rune), Some(Prim::Int(_)))
            | (Some(Prim::Int(_)), Some(Prim::Rune))
    )
}
