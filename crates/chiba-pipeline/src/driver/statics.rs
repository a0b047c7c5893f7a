//! Which statics an initialiser reads once the plugins have run. A rewrite may read one that the source did not.

use std::collections::BTreeMap;

use chiba_ir::{Path, Symbol};
use rustc_hash::FxHashSet;

use super::units::Units;
use crate::database::{Database, Db, unit_of};

/// For each static, those that it reads.
pub(crate) type StaticReads = BTreeMap<Path, Vec<Path>>;

/// Call it once all live units are lowered. It is empty if no plugin runs.
pub(crate) fn reads_after_plugins(db: &Database, units: &Units) -> StaticReads {
    let options = db.shared().options;
    let has_plugins = options.has_plugins(db);
    let statics = options.start(db).iter().filter(|_| has_plugins).flat_map(|start| &start.statics);
    statics.map(|(path, _)| (path.clone(), reads_of(db, units, path))).collect()
}

fn reads_of(db: &Database, units: &Units, initialiser: &Path) -> Vec<Path> {
    let mut unvisited = vec![unit_of(db, &Symbol::new(initialiser.clone()))];
    let (mut seen, mut reads) = (FxHashSet::default(), Vec::new());
    while let Some(unit) = unvisited.pop() {
        if let Some(node) = units.node(unit).filter(|_| seen.insert(unit)) {
            reads.extend_from_slice(&node.statics);
            unvisited.extend(units.demands(unit));
        }
    }
    reads.sort();
    reads.dedup();
    reads
}
