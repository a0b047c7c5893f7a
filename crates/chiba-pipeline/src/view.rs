//! A checked program, for those who ask questions of it.

use chiba_sema::{Namespace, SourceFile};

use crate::database::Db;
use crate::driver::state::State;
use crate::driver::workers;

/// The front end answers for the files as they are now. The units may be out of date.
pub struct View<'a>(pub(crate) &'a State);

impl<'a> View<'a> {
    pub fn db(&self) -> &'a dyn chiba_sema::Db {
        &self.0.db
    }

    pub fn file(&self, path: &str) -> Option<SourceFile> {
        self.0.files.get(path)
    }

    /// In the order of their names. Some may have no files any more.
    pub fn namespaces(&self) -> impl Iterator<Item = Namespace> + 'a {
        self.0.namespaces.all()
    }

    /// Maps `items` in order on all workers, and stops if the question is cancelled.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&dyn chiba_sema::Db, &T) -> R + Sync) -> Vec<R> {
        workers::map_any(&self.0.db, items, |db, item| work(db, item))
    }

    /// Ends the question here if it is cancelled.
    pub fn stop_if_cancelled(&self) {
        self.0.db.shared().canceller.unwind_if_cancelled();
    }
}
