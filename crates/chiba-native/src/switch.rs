//! How both code generators find the case of a switch.

use chiba_lir::BlockId;

/// Up to this many cases are tried one by one.
const MAX_COMPARISONS: usize = 4;
/// A table may have this many entries for each case.
const MAX_SPARSENESS: u64 = 3;

pub type Case = (u64, BlockId);

pub enum Search {
    OneByOne,
    Bisect,
    Table,
}

impl Search {
    /// The cases are in ascending order.
    pub fn among(cases: &[Case]) -> Self {
        match cases {
            [(least, _), .., (greatest, _)] if cases.len() > MAX_COMPARISONS => {
                if greatest - least < cases.len() as u64 * MAX_SPARSENESS { Self::Table } else { Self::Bisect }
            }
            _ => Self::OneByOne,
        }
    }
}
