//! The operations that only optimised code has. Plugins never see them, so they are calls rather than BIR nodes.

use chiba_ir::Symbol;
use chiba_ir::bir::{Op, Value};

/// A *shell* is the memory of a dead object whose fields hold no counts, or an immediate if there is none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Primitive {
    /// `(object): bool`: whether the count is one. It is no immediate.
    IsUnique,
    /// `(object)`: lowers a count that is above one. It is no immediate.
    Unshare,
    /// `(shell)`: frees it. It is smaller than the allocator's largest class.
    Discard,
    /// `(shell, tag, fields…): object`: as `new`, in a shell of the same size. The tag is a constant.
    Reuse,
    /// `(object, tag, fields…): bool`: whether its count is one, and it has the tag, size and slots of such an object.
    Fits,
}

impl Primitive {
    const ALL: [Self; 5] = [Self::IsUnique, Self::Unshare, Self::Discard, Self::Reuse, Self::Fits];

    /// The primitive that a call of `symbol` stands for, unless the unit has a function of that name.
    pub fn of(symbol: &Symbol) -> Option<Self> {
        Self::ALL.into_iter().find(|primitive| primitive.path() == symbol.path.as_str())
    }

    pub(crate) fn call(self, args: Vec<Value>) -> Op {
        Op::Call { callee: Symbol::new(self.path()), args }
    }

    fn path(self) -> &'static str {
        match self {
            Self::IsUnique => "%is_unique",
            Self::Unshare => "%unshare",
            Self::Discard => "%discard",
            Self::Reuse => "%reuse",
            Self::Fits => "%fits",
        }
    }
}
