//! A name at a place, and what it refers to.

use std::sync::Arc;

use chiba_syntax::Span;
use chiba_syntax::surface::{self, ItemKind, Name};

use crate::db::SourceFile;
use crate::items::ItemId;
use crate::ty::Ty;

/// What a name refers to. It holds until the next edit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// A variable or a parameter, by the place that binds it.
    Local(SourceFile, Span),
    /// A loop's label or a delimiter's tag, likewise.
    Label(SourceFile, Span),
    /// The name of a row too. The clauses of a function share theirs.
    TypeParameter(ItemId, Name),
    Item(ItemId),
    Field(ItemId, Name),
    Constructor(ItemId, Name),
    /// A member that no nominal type declares, with all the members of its plain record or `dyn`. That of a row, a
    /// tuple or a type parameter has no such list.
    Member(Name, Option<Arc<[Name]>>),
    /// By its full path, which may only be the start of other namespaces' paths.
    Namespace(Name),
    Builtin(Name),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Namespace,
    Record,
    Data,
    /// Any other type.
    Type,
    TypeParameter,
    Function,
    Method,
    Static,
    Field,
    Constructor,
    Parameter,
    Variable,
    Label,
}

impl Kind {
    pub(super) fn of(item: &surface::Item) -> Self {
        match &item.kind {
            ItemKind::Function(function) if function.receiver.is_some() => Self::Method,
            ItemKind::Function(_) => Self::Function,
            ItemKind::Static { .. } => Self::Static,
            ItemKind::Record { .. } | ItemKind::Union { .. } => Self::Record,
            ItemKind::Data { .. } => Self::Data,
            ItemKind::Alias(_) | ItemKind::Interface => Self::Type,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Definition,
    Read,
    /// The left side of `:=`, or a field that is given a value.
    Write,
}

/// How a name is written, which says how it is looked up and how it can be replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Alone, where a local would hide it.
    Bare,
    /// Alone, where locals do not count.
    Global,
    /// After a dot, or as a field.
    Qualified,
    /// The first or the last step of a `use`.
    Import,
    /// The last step of a `use` that brings in several things of that name.
    SharedImport,
    /// The field in `{x, …}`.
    ShortField,
    /// The value or the binding in `{x, …}`.
    ShortValue,
    /// By something other than its name: an operator, a string's prefix or `Self`.
    Implied,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    /// Without the colon of a label.
    pub span: Span,
    pub target: Target,
    pub kind: Kind,
    pub role: Role,
    pub form: Form,
    /// The item whose type parameters the next two may name.
    pub(super) owner: Option<ItemId>,
    /// The type here of a local or a member.
    pub(super) ty: Option<Ty>,
    /// The type arguments here of a function.
    pub(super) type_args: Vec<Ty>,
}

impl Mention {
    pub(super) fn new(span: Span, target: Target, kind: Kind, form: Form) -> Self {
        Self { span, target, kind, role: Role::Read, form, owner: None, ty: None, type_args: Vec::new() }
    }

    pub(super) fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub(super) fn typed(self, ty: &Ty) -> Self {
        Self { ty: Some(ty.clone()), ..self }
    }

    pub fn is_from_prelude(&self) -> bool {
        match &self.target {
            Target::Item(id) | Target::Field(id, _) | Target::Constructor(id, _) => id.is_prelude(),
            Target::Namespace(name) => name == chiba_ir::Path::PRELUDE,
            Target::Builtin(_) => true,
            Target::Local(..) | Target::Label(..) | Target::TypeParameter(..) | Target::Member(..) => false,
        }
    }
}

impl Target {
    /// The name that it is declared with.
    pub fn name<'a>(&'a self, db: &'a dyn crate::Db) -> &'a str {
        let last_step = |path: &'a str| path.rsplit_once('.').map_or(path, |(_, last)| last);
        match self {
            Self::Local(file, span) | Self::Label(file, span) => &file.text(db)[span.range()],
            Self::Item(id) => last_step(id.key()),
            Self::Namespace(path) => last_step(path),
            Self::TypeParameter(_, name)
            | Self::Field(_, name)
            | Self::Constructor(_, name)
            | Self::Member(name, _)
            | Self::Builtin(name) => name,
        }
    }
}
