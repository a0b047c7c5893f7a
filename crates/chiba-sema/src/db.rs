//! The inputs, which the driver owns.

use std::hash::BuildHasher;
use std::sync::Arc;

use chiba_ir::Symbol;
use chiba_syntax::surface::Name;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::conditions::Conditions;
use crate::reads::{Owner, Reads, Subject};
use crate::stack::Stack;
use crate::stamps::{Concerned, Keys};

#[salsa::db]
pub trait Db: salsa::Database {
    fn world(&self) -> &World;
}

/// A package's part in the build. Of two that declare one namespace, the earlier here keeps it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standing {
    Prelude,
    /// It has the entry.
    Root,
    /// All its plain definitions are lowered, as the root's are.
    Member,
    /// Only what is used of it is lowered.
    Dependency,
}

#[salsa::input(debug)]
pub struct Package {
    pub name: String,
    #[returns(copy)]
    pub standing: Standing,
    pub conditions: Conditions,
    pub dependencies: Vec<Package>,
}

#[salsa::input(debug)]
pub struct SourceFile {
    pub path: Arc<str>,
    #[returns(copy)]
    pub package: Package,
    pub text: Arc<str>,
}

#[salsa::input(debug)]
pub struct Namespace {
    pub name: Name,
    /// The files that declare it, sorted by path.
    pub files: Vec<SourceFile>,
    /// The namespaces in an import cycle with it, itself included, sorted by name. Empty if there is no cycle.
    pub cycle: Arc<[Namespace]>,
}

/// The namespaces whose names share a hash. A lookup that fails is a read too, and one table for all names would
/// make every query depend on every new namespace.
#[salsa::input(debug)]
pub struct Bucket {
    pub namespaces: Vec<(Name, Namespace)>,
}

#[salsa::input(debug)]
pub struct Settings {
    /// The attributes that plugins declare.
    pub attributes: Vec<String>,
}

/// A function that something needs lowered. The driver reuses one that is no longer needed for another symbol.
#[salsa::input(debug)]
pub struct Unit {
    pub symbol: Symbol,
}

pub struct World {
    pub settings: Settings,
    pub(crate) buckets: Vec<Bucket>,
    pub(crate) reads: Reads,
    pub stack: Stack,
}

impl World {
    const BUCKETS: usize = 1024;

    pub fn new(db: &dyn salsa::Database) -> Self {
        Self {
            settings: Settings::new(db, Vec::new()),
            buckets: (0..Self::BUCKETS).map(|_| Bucket::new(db, Vec::new())).collect(),
            reads: Reads::default(),
            stack: Stack::default(),
        }
    }

    pub fn bucket(&self, namespace: &str) -> Bucket {
        self.buckets[FxBuildHasher.hash_one(namespace) as usize % Self::BUCKETS]
    }

    pub(crate) fn namespace(&self, db: &dyn Db, name: &str) -> Option<Namespace> {
        self.bucket(name).namespaces(db).iter().find(|(known, _)| known == name).map(|(_, namespace)| *namespace)
    }

    pub(crate) fn namespace_names<'db>(&'db self, db: &'db dyn Db) -> impl Iterator<Item = &'db Name> {
        self.buckets.iter().flat_map(move |bucket| bucket.namespaces(db)).map(|(name, _)| name)
    }

    pub fn buckets(&self) -> &[Bucket] {
        &self.buckets
    }

    /// Shows each subject that has ever been read, with its readers. `visit` must not run a query.
    pub fn for_each_read(&self, mut visit: impl FnMut(Subject, &FxHashMap<Owner, Keys>)) {
        self.reads.iter().for_each(|entry| visit(*entry.key(), entry.value()));
    }

    /// Those who have ever read `subject`, and whom a change of it concerns.
    pub fn readers(&self, subject: Subject, concerned: Concerned) -> Vec<Owner> {
        let Some(readers) = self.reads.get(&subject) else { return Vec::new() };
        readers.iter().filter(|(_, asked)| concerned.includes(**asked)).map(|(&owner, _)| owner).collect()
    }

    pub fn record_read(&self, subject: Subject, owner: Owner) {
        self.record_reads(subject, [(owner, Keys::default())]);
    }

    pub fn record_reads(&self, subject: Subject, reads: impl IntoIterator<Item = (Owner, Keys)>) {
        let (reads, mut readers) = (reads.into_iter(), self.reads.entry(subject).or_default());
        readers.reserve(reads.size_hint().0);
        reads.for_each(|(owner, keys)| *readers.entry(owner).or_default() |= keys);
    }
}
