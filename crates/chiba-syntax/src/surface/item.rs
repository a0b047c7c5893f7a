//! Items without their bodies.

use super::{Bound, Ident, Integrity, Literal, Name, Site, TypeExpr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Visibility {
    Public,
    Private,
}

/// One imported name or glob: `use a.{f, g}` makes two.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Import {
    pub attributes: Vec<Attribute>,
    /// Public for `public use`.
    pub visibility: Visibility,
    /// Never empty. For a glob, the part before `.*`.
    pub path: Vec<Ident>,
    pub kind: ImportKind,
    pub site: Site,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ImportKind {
    Named,
    Glob,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Attribute {
    /// The whole name, such as `a::b`.
    pub name: Ident,
    pub args: Vec<AttributeArg>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AttributeArg {
    pub kind: AttributeArgKind,
    pub site: Site,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum AttributeArgKind {
    Name(Name),
    Literal(Literal),
    KeyValue(Name, Box<AttributeArg>),
    Call(Name, Vec<AttributeArg>),
    List(Vec<AttributeArg>),
    Table(Vec<(Name, AttributeArg)>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Item {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub generics: Vec<GenericParam>,
    pub kind: ItemKind,
    /// Covers everything but a `def`'s body.
    pub integrity: Integrity,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct GenericParam {
    pub name: Ident,
    pub bounds: Vec<Bound>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ItemKind {
    Function(Function),
    Static {
        ty: Option<TypeExpr>,
    },
    Alias(TypeExpr),
    /// From `type` or from record-style `data`.
    Record {
        fields: Vec<FieldDecl>,
        send: Option<SendMark>,
    },
    Data {
        variants: Vec<VariantDecl>,
        send: Option<SendMark>,
    },
    Union {
        fields: Vec<FieldDecl>,
        send: Option<SendMark>,
    },
    Interface,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Function {
    pub receiver: Option<Receiver>,
    pub params: Vec<Param>,
    pub result: Option<TypeExpr>,
    pub external: Option<Extern>,
}

/// The `a.Box[T: Bound]` of `def a.Box[T: Bound].map`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Receiver {
    pub path: Vec<Ident>,
    pub args: Vec<ReceiverArg>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ReceiverArg {
    pub ty: TypeExpr,
    pub bounds: Vec<Bound>,
}

/// A parameter's place in the signature. Its pattern belongs to the body.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Param {
    pub kind: ParamKind,
    pub ty: Option<TypeExpr>,
    pub site: Site,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ParamKind {
    SelfValue,
    /// A name or `_`.
    Plain,
    /// Any other pattern.
    Pattern,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Extern {
    pub abi: Ident,
    pub symbol: Ident,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FieldDecl {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    /// `None` for the phantom field `_`.
    pub name: Option<Ident>,
    pub ty: TypeExpr,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct VariantDecl {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub payload: Vec<PayloadDecl>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PayloadDecl {
    pub attributes: Vec<Attribute>,
    pub name: Option<Ident>,
    pub ty: TypeExpr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SendMark {
    Send(Site),
    NotSend(Site),
}
