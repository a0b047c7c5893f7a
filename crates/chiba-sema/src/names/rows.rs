//! Rows: as bounds, as the short form of a bound, and inside `dyn`.

use chiba_syntax::surface::{Bound, Name, Row, Site, TypeExpr};

use super::types::Expansion;
use super::{Bounds, TypeReader};
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::ty::{Access, Known, Requirement, Ty};

impl TypeReader<'_, '_> {
    /// Reads a type in which the rows of `bounds` stand for type parameters.
    pub fn read_among(&mut self, written: &TypeExpr, bounds: &Bounds) -> Ty {
        self.read_within(written, Expansion::among(bounds))
    }

    /// Adds what a row asks of `subject`.
    pub fn read_row(&mut self, subject: &Ty, row: &Row, out: &mut Bounds) {
        self.problems.reject_repeats(Code::DuplicateField, "member", row.members.iter().map(|(name, _)| name));
        for (name, written) in &row.members {
            let mut expansion = Expansion::among(out);
            expansion.wholes.push((row.name.name.clone(), subject.clone()));
            out.members.push(Requirement {
                subject: subject.clone(),
                access: Access::Member(name.name.clone()),
                ty: self.read_within(written, expansion),
                witness: Ty::UNIT,
                origin: Place::Here(name.site),
            });
        }
    }

    pub(super) fn refuse_second_row(site: Site) -> Diagnostic {
        Diagnostic::new(Code::InvalidRow, site, "a bound may have only one row").help("put all members in one row")
    }

    pub(super) fn expand_row(&mut self, site: Site, expansion: &Expansion) -> Ty {
        if let Some((_, ty)) = expansion.rows.iter().find(|(known, _)| *known == site) {
            return ty.clone();
        }
        let message = "a row can only bound a type parameter, or stand in the type of a function's parameter";
        let diagnostic = Diagnostic::new(Code::InvalidRow, site, message);
        self.problems.report(diagnostic.help("for a value of any type with these members, write `dyn` before it"));
        Ty::Error
    }

    pub(super) fn expand_dyn(&mut self, bounds: &[Bound], expansion: &mut Expansion) -> Ty {
        let (mut ty, mut mark) = (None, None);
        for bound in bounds {
            let refusal = match bound {
                Bound::Row(row, _) if ty.is_none() => {
                    ty = Some(self.dyn_of(row, expansion));
                    continue;
                }
                Bound::Row(_, site) => Self::refuse_second_row(*site),
                Bound::Named(ty) => Diagnostic::unsupported(ty.site, "named bounds").note("they belong to level 2"),
                Bound::Send(written) => {
                    mark = Some(*written);
                    continue;
                }
            };
            self.problems.report(refusal);
            return Ty::Error;
        }
        let ty = ty.unwrap_or_else(|| Known::Dyn.ty(vec![Ty::UNIT]));
        match mark {
            Some(mark) => self.marked(ty, mark),
            None => ty,
        }
    }

    fn dyn_of(&mut self, row: &Row, expansion: &mut Expansion) -> Ty {
        self.problems.reject_repeats(Code::DuplicateField, "member", row.members.iter().map(|(name, _)| name));
        // One marker stands for the whole of any `dyn`, so only the nearest can be named.
        let (outer, whole) = (expansion.wholes.clone(), Known::Whole.ty(Vec::new()));
        expansion.wholes.retain(|(_, ty)| *ty != whole);
        expansion.wholes.push((row.name.name.clone(), whole));
        let members: Vec<(Name, Ty)> =
            row.members.iter().map(|(name, ty)| (name.name.clone(), self.expand(ty, expansion))).collect();
        expansion.wholes = outer;
        Known::Dyn.ty(vec![Ty::record(members)])
    }
}
