//! The worklist of namespaces, as a checkpoint holds it.

use std::sync::Arc;

use chiba_ir::Path;
use chiba_sema::{Namespace, Stamp};
use chiba_syntax::surface::Name;
use salsa::Setter;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Contribution, Dirty, Namespaces, State, StaticReads};
use crate::database::{Database, Db, Start};
use crate::queries::with_bytes;

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedNamespaces {
    list: Vec<SavedNamespace>,
    reads_after_plugins: StaticReads,
    start: Option<Start>,
}

#[derive(Serialize, Deserialize)]
struct SavedNamespace {
    name: Name,
    edges: Vec<Name>,
    declared: Option<Arc<Stamp>>,
    inferred: Option<Arc<Stamp>>,
    /// `None` if a diagnostic in it names a file, and it must be made again.
    summary: Option<ByteBuf>,
}

impl Namespaces {
    /// Also gives the namespaces that were saved, in their order.
    pub fn save(&self, db: &Database) -> (Vec<Namespace>, SavedNamespaces) {
        let existing: Vec<Namespace> = self.all().filter(|namespace| !namespace.files(db).is_empty()).collect();
        let save = |namespace: &Namespace| {
            let State { edges, height: _, declared, inferred, summary } = &self.states[namespace];
            SavedNamespace {
                name: namespace.name(db).clone(),
                edges: edges.clone(),
                declared: declared.clone(),
                inferred: inferred.clone(),
                summary: with_bytes(summary, |bytes| ByteBuf::from(bytes)),
            }
        };
        let list = existing.iter().map(save).collect();
        let (reads_after_plugins, start) = (self.reads_after_plugins.clone(), db.shared().options.start(db).clone());
        (existing, SavedNamespaces { list, reads_after_plugins, start })
    }

    /// Gives the namespaces in the order in which they were saved, and the definitions that are always lowered.
    pub fn restore(
        &mut self,
        db: &mut Database,
        files: Vec<Contribution>,
        saved: SavedNamespaces,
        dirty: &mut Dirty,
    ) -> (Vec<Namespace>, Vec<Path>) {
        let already_done = &mut Dirty::default();
        self.apply(db, files, already_done);
        let (mut namespaces, mut summaries) = (Vec::new(), Vec::new());
        for SavedNamespace { name, edges, declared, inferred, summary } in saved.list {
            let namespace = self.by_name[&name];
            *self.state(namespace) = State { edges, declared, inferred, ..State::default() };
            match summary.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
                Some(summary) => summaries.push((namespace, summary)),
                None => _ = dirty.unresolved.insert(namespace),
            }
            namespaces.push(namespace);
        }
        self.condense(db, already_done);
        self.reads_after_plugins = saved.reads_after_plugins;
        let roots = self.set_summaries(db, summaries.into_iter()).added;
        // The saved units were made for the whole start, to which the missing summaries may have contributed.
        let options = db.shared().options;
        if *options.start(db) != saved.start {
            options.set_start(db).to(saved.start);
            self.start_is_stale = true;
        }
        (namespaces, roots)
    }
}
