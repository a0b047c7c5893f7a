//! Internal: the queries from Chiba source to CIR.
//!
//! They come in three tiers, each reading only the tiers before it:
//!
//! 1. What is declared: items, imports, written signatures and resolved names (`names`, `declared`).
//! 2. What is inferred, which needs the condensed namespace graph (`graph`, `infer`, `checks`).
//! 3. The CIR of one unit (`construct`).
//!
//! Every look into another namespace goes through a [`Reader`], which tells the driver whom a change concerns.

mod checks;
mod conditions;
mod construct;
mod db;
mod declared;
mod diagnostic;
pub mod editor;
mod facts;
mod files;
mod graph;
mod implied;
mod infer;
mod items;
mod names;
mod operators;
mod reach;
mod reads;
mod stack;
mod stamps;
mod summaries;
mod ty;

pub use checks::{check_item, choose_entry, infer_item, initialisation_order, resolve_item};
pub use conditions::Conditions;
pub use construct::{
    Answers, Member, Origins, Plan, Role, Topic, UnitDeclarations, construct, origins, package_of, plan, recipe,
    snippet, snippet_path,
};
pub use db::{Bucket, Db, Namespace, Package, Settings, SourceFile, Standing, Unit, World};
pub use diagnostic::{Code, Diagnostic, Place, Severity};
pub use facts::{Facts, Nature, facts_of};
pub use files::{declared_namespaces, declares_entry, file_diagnostics, syntax_diagnostics};
pub use graph::{components, find_sccs, infer_bottom_up, namespace_edges};
pub use items::{Item, ItemId, definitions_in, extent_of, is_from_prelude, items_of, locate, place_of};
pub use reach::marks_within_reach;
pub use reads::{Owner, Reader, Subject};
pub use stack::{Room, Stack};
pub use stamps::{Concerned, Keys, Stamp, declared_stamp, inferred_stamp};
pub use summaries::{EntryCandidate, StaticInfo, Summary, summary};

/// The path and the text of each file of the prelude.
pub const PRELUDE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/prelude.rs"));
