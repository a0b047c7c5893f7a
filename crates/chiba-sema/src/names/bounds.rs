//! The bounds of type parameters.

use chiba_syntax::surface::{Bound, Integrity, SendMark};

use super::TypeReader;
use crate::checks::Need;
use crate::diagnostic::Diagnostic;
use crate::ty::Ty;

/// What an item's written bounds ask of its type parameters.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Bounds {}

impl TypeReader<'_, '_> {
    /// Adds the bounds that are written on `subject`. One that is refused damages the item.
    pub fn read_bounds(&mut self, subject: &Ty, written: &[Bound], _out: &mut Bounds) -> Integrity {
        let mut integrity = Integrity::Whole;
        for bound in written {
            let refusal = match bound {
                Bound::Named(ty) => Diagnostic::unsupported(ty.site, "named bounds").note("they belong to level 2"),
                Bound::Row(_, site) => Diagnostic::unsupported(*site, "row bounds"),

                // Whether a value may cross threads.
                Bound::Send(SendMark::Send(site)) => {
                    self.problems.require(*site, Need::Send, subject);
                    continue;
                }
                Bound::Send(SendMark::NotSend(_)) => continue,
            };
            self.problems.report(refusal);
            integrity = Integrity::Damaged;
        }
        integrity
    }
}
