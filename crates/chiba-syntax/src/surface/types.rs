//! Types as they are written.

use super::{Ident, Name, SendMark, Site};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TypeExpr {
    pub kind: TypeKind,
    /// Different for each type expression of an item.
    pub site: Site,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// Left by a syntax error.
    Missing,
    /// `a.b.Name[T, U]`; `Self` is a path too.
    Path {
        path: Vec<Ident>,
        args: Vec<TypeExpr>,
    },
    /// Empty for `()`.
    Tuple(Vec<TypeExpr>),
    Record(Vec<(Ident, TypeExpr)>),
    Row(Box<Row>),
    Function {
        kind: FunctionKind,
        params: Vec<TypeExpr>,
        result: Box<TypeExpr>,
    },
    Dyn(Vec<Bound>),
    Atom(Name),
    Marked(Box<TypeExpr>, SendMark),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    Plain,
    Cont1,
    ContN,
}

/// `{r | x: A}`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Row {
    pub name: Ident,
    pub members: Vec<(Ident, TypeExpr)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Bound {
    Named(TypeExpr),
    Row(Row, Site),
    Send(SendMark),
}
