//! The surface: a file's meaning without its layout.
//!
//! An [`Item`] and its [`Body`] hold no position, only ids that count from zero in each item, so
//! comments, spacing and moves leave them equal. The header's ids come before the body's, so a body
//! edit leaves the [`Item`] equal too. A [`SourceMap`] turns an id back into a span.

mod as_type;
mod body;
mod display;
mod item;
mod types;
mod walk;

use std::sync::Arc;

pub use body::*;
pub use item::*;
use serde::{Deserialize, Serialize};
pub use types::*;

use crate::Span;

pub type Name = smol_str::SmolStr;

/// A part of an item that is neither an expression nor a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ExprId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PatId(pub u32);

/// A place in an item, or in the imports of a [`Region`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Site {
    Node(NodeId),
    Expr(ExprId),
    Pat(PatId),
}

impl From<NodeId> for Site {
    fn from(id: NodeId) -> Self {
        Site::Node(id)
    }
}

impl From<ExprId> for Site {
    fn from(id: ExprId) -> Self {
        Site::Expr(id)
    }
}

impl From<PatId> for Site {
    fn from(id: PatId) -> Self {
        Site::Pat(id)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SourceMap {
    pub nodes: Vec<Span>,
    pub exprs: Vec<Span>,
    pub pats: Vec<Span>,
}

impl SourceMap {
    pub fn span(&self, site: Site) -> Span {
        match site {
            Site::Node(id) => self.nodes[id.0 as usize],
            Site::Expr(id) => self.exprs[id.0 as usize],
            Site::Pat(id) => self.pats[id.0 as usize],
        }
    }
}

/// A name where it is written.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Ident {
    pub name: Name,
    pub site: Site,
}

/// Whether the parser understood all of a construct. Later passes stay quiet about a damaged one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Integrity {
    #[default]
    Whole,
    Damaged,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct File {
    /// The `#![…]` attributes, and the attributes of `namespace` lines. Their sites are in the first region's map.
    pub attributes: Vec<Attribute>,
    /// The file's own namespace, then each inline one, parents before children. Never empty.
    pub regions: Vec<Region>,
}

/// The part of a file that belongs to one namespace.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Region {
    /// The full dotted path: `main` without a header, `a.b.inner` for `namespace inner {}` in `a.b`.
    pub namespace: Name,
    /// Where the namespace is named; empty at the file's start without a header.
    pub span: Span,
    /// The index of the region around an inline one.
    pub parent: Option<usize>,
    /// The attributes of an inline namespace.
    pub attributes: Vec<Attribute>,
    pub imports: Vec<Import>,
    /// Damaged when a syntax error may have cost an import, an item's name or the namespace's name.
    pub names: Integrity,
    /// Covers `attributes` and `imports`.
    pub map: Arc<SourceMap>,
    pub items: Vec<ItemEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ItemEntry {
    pub item: Arc<Item>,
    /// Present for a `def` that is not `extern`.
    pub body: Option<Arc<Body>>,
    pub map: Arc<SourceMap>,
}
