//! All that the driver needs from a checked namespace.

use chiba_ir::{Path, Type};
use serde::{Deserialize, Serialize};

use crate::checks::{entry_candidate, static_dependencies, verdict};
use crate::db::{Db, Namespace, Standing};
use crate::diagnostic::{Diagnostic, Place};
use crate::infer::scheme;
use crate::items::{Class, collected, contents};
use crate::names::scope;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub diagnostics: Vec<Diagnostic>,
    /// The definitions that are lowered whether or not anything uses them, sorted.
    pub roots: Vec<Path>,
    pub entries: Vec<EntryCandidate>,
    /// In the order of the source.
    pub statics: Vec<StaticInfo>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryCandidate {
    pub(crate) path: Path,
    pub(crate) claim: Claim,
    pub(crate) place: Place,
    /// Its result type, or why it cannot be the entry unless another error says so.
    pub(crate) result: Result<Type, Option<Diagnostic>>,
}

/// Why a function may be the entry, the strongest reason first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Claim {
    Marked,
    MainOfMain,
    Main,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StaticInfo {
    pub path: Path,
    /// `None` if it has an error.
    pub ty: Option<Type>,
    pub(crate) place: Place,
    pub(crate) dependencies: Vec<Path>,
}

impl StaticInfo {
    /// The same static, if its initialiser read these as well.
    pub fn also_reading(&self, others: &[Path]) -> Self {
        Self { dependencies: [&self.dependencies, others].concat(), ..self.clone() }
    }
}

#[salsa::tracked(no_eq)]
pub fn summary(db: &dyn Db, namespace: Namespace) -> Summary {
    let collected = collected(db, namespace);
    let mut summary = Summary { diagnostics: collected.duplicates(db).clone(), ..Summary::default() };
    for &region in collected.regions(db) {
        let problems = scope(db, region).problems.list.iter().cloned();
        let Some(source) = region.source(db) else { continue };
        summary.diagnostics.extend(problems.map(|diagnostic| diagnostic.anchored(|site| source.place(site))));
    }
    let standing = contents(db, namespace).outline.package.map(|package| package.standing(db));
    let lowers_all = matches!(standing, Some(Standing::Root | Standing::Member));
    let mut statics = Vec::new();
    for entry in contents(db, namespace).entries() {
        let (item, id) = (entry.item, &entry.declared.id);
        let problems = verdict(db, item).problems.list.iter().cloned();
        summary
            .diagnostics
            .extend(problems.map(|diagnostic| diagnostic.anchored(|site| Place::Item(id.clone(), site))));
        if standing == Some(Standing::Root) {
            summary.entries.extend(entry_candidate(db, entry));
        }
        if lowers_all && item.body(db).is_some() && scheme(db, item).generics.is_empty() {
            summary.roots.push(id.path().clone());
        }
        if entry.declared.class == Class::Static
            && let Some(source) = item.source(db)
        {
            let name = item.header(db).name.site;
            let info = StaticInfo {
                path: id.path().clone(),
                ty: scheme(db, item).result.to_ir(&[]),
                place: Place::Item(id.clone(), name),
                dependencies: static_dependencies(db, namespace)[id].clone(),
            };
            statics.push(((source.file.path(db), source.map.span(name)), info));
        }
    }
    statics.sort_by_key(|(position, _)| *position);
    summary.statics = statics.into_iter().map(|(_, info)| info).collect();
    summary
}
