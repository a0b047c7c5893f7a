//! Which statics an initialiser reads once the plugins have run. A rewrite may read one that the source did not.

use std::collections::BTreeMap;

use chiba_ir::{Path, Symbol};

use super::units::Units;
use crate::database::{Database, Db, unit_of};

/// For each static, those that it reads.
pub(crate) type StaticReads = BTreeMap<Path, Vec<Path>>;

/// Call it once all live units are lowered. It is empty if no plugin runs.
pub(crate) fn reads_after_plugins(db: &Database, units: &Units) -> StaticReads {
    let options = db.shared().options;
    let has_plugins = options.has_plugins(db);
    let statics = options.start(db).iter().filter(|_| has_plugins).flat_map(|start| &start.statics);
    let paths: Vec<Path> = statics.map(|(path, _)| path.clone()).collect();
    let initialisers: Vec<_> = paths.iter().map(|path| unit_of(db, &Symbol::new(path.clone()))).collect();
    let reads = chiba_sema::marks_within_reach(&initialisers, |unit| {
        units.node(unit).map(|node| (node.statics.to_vec(), units.demands(unit).to_vec())).unwrap_or_default()
    });
    paths.into_iter().zip(reads).collect()
}
