//! What a definition asks of the members of its type parameters, and the types that `dyn` makes of members.
//!
//! How a member is met is decided at the use, and travels as one more type argument, its *witness*: `()` for a field,
//! or the path of a method applied to the method's own type arguments. An instance thus never searches for one.

use chiba_syntax::surface::{Literal, Name};

use super::{Head, Known, Ty};
use crate::diagnostic::Place;

/// What is done with the subject of a requirement.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    /// A field is read, or else a method is bound.
    Member(Name),
    /// The same, for a member of a `dyn` that gives that `dyn`: the subject's may give the subject.
    Repacking(Name),
    /// A member is called. The type is that of a function from the arguments to the result, as for the next two.
    Call(Name),
    Index,
    Slice,
    /// A pattern or an update names a field, for which a method will not do.
    Field(Name),
    /// The subject passes for a view.
    View,
    /// A literal has the subject's type.
    Literal(Literal),
    Cast,
}

impl Access {
    /// The name of the field or the method that could meet it.
    pub fn member(&self) -> Option<&str> {
        if let Self::Field(name) = self { Some(name) } else { self.method() }
    }

    /// The name of the method that could meet it.
    pub fn method(&self) -> Option<&str> {
        match self {
            Self::Member(name) | Self::Repacking(name) | Self::Call(name) => Some(name),
            Self::Index => Some("op_index"),
            Self::Slice => Some("op_index_slice"),
            Self::Field(_) | Self::View | Self::Literal(_) | Self::Cast => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Requirement {
    pub subject: Ty,
    pub access: Access,
    pub ty: Ty,
    /// `()` where only a field could meet it.
    pub witness: Ty,
    /// The bound or the operation that asks for it.
    pub origin: Place,
}

impl Requirement {
    pub fn map(&self, mut change: impl FnMut(&Ty) -> Ty) -> Self {
        Self { subject: change(&self.subject), ty: change(&self.ty), witness: change(&self.witness), ..self.clone() }
    }
}

impl Ty {
    pub fn is_dyn(&self) -> bool {
        self.known() == Some(Known::Dyn)
    }

    /// The members of a `dyn` type as a plain record, with the type itself where its row names the whole.
    pub fn dyn_members(&self) -> Option<Ty> {
        self.args().first().filter(|_| self.is_dyn()).map(|members| members.with_whole(self))
    }

    fn with_whole(&self, whole: &Ty) -> Ty {
        match (self, self.known()) {
            (_, Some(Known::Whole)) => whole.clone(),
            (Ty::App(app), known) if known != Some(Known::Dyn) => {
                Ty::app(app.head.clone(), app.args.iter().map(|arg| arg.with_whole(whole)).collect())
            }
            _ => self.clone(),
        }
    }

    /// The fields of a plain record.
    pub fn fields(&self) -> impl Iterator<Item = (&Name, &Ty)> {
        let names = match self {
            Ty::App(app) if let Head::Record(names) = &app.head => &names[..],
            _ => &[],
        };
        names.iter().zip(self.args())
    }
}
