//! The bounds of type parameters.

use chiba_syntax::surface::{Bound, Integrity, SendMark, Site};

use super::TypeReader;
use crate::checks::Need;
use crate::diagnostic::{Diagnostic, Place};
use crate::items::ItemId;
use crate::ty::{Requirement, Ty};

/// What an item's written bounds ask of its type parameters.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Bounds {
    pub members: Vec<Requirement>,
    /// The type parameter for which each row in short form stands.
    pub rows: Vec<(Site, Ty)>,
}

impl Bounds {
    /// Says whose they are, since others report them.
    pub fn anchor(&mut self, id: &ItemId) {
        for member in &mut self.members {
            if let Place::Here(site) = member.origin {
                member.origin = Place::Item(id.clone(), site);
            }
        }
    }
}

impl TypeReader<'_, '_> {
    /// Adds the bounds that are written on `subject`. One that is refused damages the item.
    pub fn read_bounds(&mut self, subject: &Ty, written: &[Bound], out: &mut Bounds) -> Integrity {
        let mut integrity = Integrity::Whole;
        let mut has_row = false;
        for bound in written {
            let refusal = match bound {
                Bound::Named(ty) => Diagnostic::unsupported(ty.site, "named bounds").note("they belong to level 2"),
                Bound::Row(_, site) if has_row => Self::refuse_second_row(*site),
                Bound::Row(row, _) => {
                    has_row = true;
                    self.read_row(subject, row, out);
                    continue;
                }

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
