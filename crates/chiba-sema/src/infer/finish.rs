//! The end of a group's inference: what stays unknown in a signature becomes a type parameter.

use chiba_ir::cir::Intrinsic;
use chiba_syntax::surface::{ItemKind, Name};
use rustc_hash::FxHashSet;

use super::generalise::keep_numbers_open;
use super::table::Table;
use super::{Checker, Inference, Scheme, Typed};
use crate::checks::Need;
use crate::declared::{Builtin, Implementation};
use crate::diagnostic::{Code, Diagnostic, Health};
use crate::ty::{MAX_TYPE_SIZE, Ty, VarId};

pub(super) fn finish(mut checkers: Vec<Checker<'_, '_>>, mut table: Table) -> Vec<Inference> {
    keep_numbers_open(&mut checkers, &mut table);
    table.apply_all_defaults();
    for checker in &mut checkers {
        checker.with_table(&mut table, Checker::settle_result);
    }
    for checker in &mut checkers {
        checker.with_table(&mut table, Checker::reject_unknown_cells);
    }
    let generics: Vec<Vec<VarId>> = checkers.iter().map(|checker| checker.generic_unknowns(&table)).collect();
    for (checker, own) in checkers.iter_mut().zip(&generics) {
        for &(callee, member) in &checker.member_calls {
            checker.out.callees[callee].type_args = generics[member].iter().copied().map(Ty::Var).collect();
        }
        checker.with_table(&mut table, |checker| {
            checker.name_witnesses();
            checker.check_late_requests(own);
        });
    }
    let finish_one = |(mut checker, own): (Checker<'_, '_>, &Vec<VarId>)| {
        checker.with_table(&mut table, |checker| checker.check_member_calls(own, &generics));
        checker.with_table(&mut table, |checker| checker.write_final_types(own));
        Inference { has_unions: checker.meets_unions.get(), ..checker.out }
    };
    checkers.into_iter().zip(&generics).map(finish_one).collect()
}

impl Checker<'_, '_> {
    pub(super) fn is_static(&self) -> bool {
        matches!(self.item.header(self.reader.db).kind, ItemKind::Static { .. })
    }

    /// The unknowns that a caller decides.
    pub(super) fn input_unknowns(&self, table: &Table) -> Vec<VarId> {
        let mut unknowns = self.parameter_unknowns(table);
        table.close_over_members(&mut unknowns);
        unknowns
    }

    fn settle_result(&mut self) {
        let result = &self.own.result;
        let never_returns = self.expr_types[self.body.root.0 as usize].as_ref().is_some_and(|ty| self.is_never(ty));
        if let &Ty::Var(var) = self.table.shallow(result)
            && never_returns
            && !self.input_unknowns(&self.table).contains(&var)
        {
            let _ = self.table.unify(result, &Ty::NEVER);
        }
    }

    fn reject_unknown_cells(&mut self) {
        let makes_cell = Implementation::Builtin(Builtin::Intrinsic(Intrinsic::RefNew));
        let cells = self.out.callees.iter().filter(|callee| callee.convention.implementation == makes_cell);
        let cells: Vec<_> = cells.filter_map(|callee| Some((callee.site, callee.type_args.first()?.clone()))).collect();
        let inputs = if cells.is_empty() { Vec::new() } else { self.input_unknowns(&self.table) };
        for (site, content) in cells {
            if self.table.unknowns(&content).iter().any(|var| !inputs.contains(var)) {
                let message = format!("cannot tell what this `Ref[{}]` holds", self.show(&content));
                self.reject_unknown(Diagnostic::new(Code::CannotInfer, site, message), &content);
            }
        }
        if self.is_static() && !self.table.unknowns(&self.own.result).is_empty() {
            let message = format!("cannot tell the whole type of this static: `{}`", self.show(&self.own.result));
            let site = self.item.header(self.reader.db).name.site;
            self.reject_unknown(Diagnostic::new(Code::CannotInfer, site, message), &self.own.result);
        }
    }

    fn reject_unknown(&mut self, diagnostic: Diagnostic, ty: &Ty) {
        // After another error, that is the likely cause.
        if self.out.problems.health == Health::Sound {
            self.report(diagnostic.help("add a type annotation"));
        }
        self.table.poison(ty);
    }

    /// The unknown behind each type parameter, the written ones first.
    fn generic_unknowns(&self, table: &Table) -> Vec<VarId> {
        let mut generics = Vec::new();
        if !self.is_static() {
            for var in self.input_unknowns(table).into_iter().chain(table.unknowns(&self.own.result)) {
                if !generics.contains(&var) {
                    generics.push(var);
                }
            }
        }
        generics
    }

    fn write_final_types(&mut self, generics: &[VarId]) {
        let requirements = self.own_requirements(generics);
        let Self { table, out, expr_types, own, signature, .. } = self;
        let mut health = out.problems.health;
        // No value of a type that is still unknown is ever made, so any type will do.
        let mut parameter =
            |var| generics.iter().position(|&generic| generic == var).map_or(Ty::UNIT, |at| Ty::Param(at as u32));
        // Equal types share their memory, since the result is kept.
        let mut shared: FxHashSet<Ty> = FxHashSet::default();
        let mut settle = |ty: &Ty| {
            let mut ty = table.resolve_with(ty, &mut parameter);
            if !ty.args().is_empty() {
                match shared.get(&ty) {
                    Some(equal) => ty = equal.clone(),
                    None => _ = shared.insert(ty.clone()),
                }
            }
            if ty.has_error() {
                health = Health::Broken;
            }
            ty
        };
        out.expr_types = expr_types.iter().map(|ty| ty.as_ref().map_or(Ty::UNIT, &mut settle)).collect();
        let others = (out.coercions.values_mut())
            .chain(out.witnesses.values_mut().chain(out.packs.values_mut()))
            .chain(out.callees.iter_mut().flat_map(|callee| &mut callee.type_args))
            .chain(out.needs.iter_mut().map(|(_, _, ty)| ty));
        others.for_each(|ty| *ty = settle(ty));
        out.needs.retain(|(_, need, ty)| !matches!(ty, Ty::Prim(prim) if need.is_met_by(*prim)));

        let mut names = signature.generics.clone();
        names.extend((names.len()..generics.len()).map(|index| Name::from(format!("T{index}"))));
        if !signature.is_complete() {
            let params = own.params.iter().map(&mut settle).collect();
            let requirements = requirements.iter().map(|it| it.map(&mut settle)).collect();
            out.scheme = Some(Scheme { generics: names.clone(), params, result: settle(&own.result), requirements });
        }
        // A lambda in brackets that was read as a type has patterns that nothing reached, and is no fault.
        out.pat_types.iter_mut().filter(|ty| **ty != Ty::Error).for_each(|ty| *ty = settle(ty));
        out.problems.health = health;
        out.callees.shrink_to_fit();

        if !self.sent.is_empty() {
            let typed = Typed { body: self.body, resolution: self.resolution, inference: &self.out };
            let parts = typed.sent_parts(std::mem::take(&mut self.sent));
            self.out.needs.extend(parts.into_iter().map(|(part, ty)| (part.into(), Need::Send, ty)));
        }
        self.run_late_checks(&names);
        if self.table.has_overflowed() {
            let site = self.item.header(self.reader.db).name.site;
            self.report(Diagnostic::new(Code::Limit, site, format!("a type here has more than {MAX_TYPE_SIZE} parts")));
        }
    }
}
