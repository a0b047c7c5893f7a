//! Who has read what, so that the driver revisits only those whom a change can reach.
//!
//! A read is recorded when a query runs and is never forgotten, so a memoized answer keeps its edges.

use std::cell::RefCell;
use std::ops::Deref;

use chiba_ir::Path;
use chiba_syntax::surface;
use dashmap::DashMap;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::checks::{self, Obligation};
use crate::db::{Bucket, Db, Namespace, Unit};
use crate::declared::{self, MethodTable, Signature, TypeDef};
use crate::infer::{self, Scheme};
use crate::items::{self, Class, Contents, Entry, Item, ItemId, Outline};
use crate::names::{self, Scope};
use crate::stamps::Keys;

pub(crate) type Reads = DashMap<Subject, FxHashMap<Owner, Keys>, FxBuildHasher>;

/// A piece of the driver's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Namespace(Namespace),
    Unit(Unit),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Bucket(Bucket),
    /// Changes with [`declared_stamp`](crate::declared_stamp).
    Declared(Namespace),
    /// Changes with [`inferred_stamp`](crate::inferred_stamp).
    Inferred(Namespace),
    /// Anything of the namespace: it counts as changed whenever the driver revisits it.
    Bodies(Namespace),
    /// A unit's IR, which counts as changed likewise.
    Unit(Unit),
}

/// The only way to another namespace's data. It records its reads when it is dropped.
pub struct Reader<'db> {
    pub(crate) db: &'db dyn Db,
    owner: Option<Owner>,
    reads: RefCell<IndexMap<Subject, Keys, FxBuildHasher>>,
    /// A body looks up many names in few namespaces, and its query needs to read each of those only once.
    opened: RefCell<FxHashMap<surface::Name, Option<Opened<'db>>>>,
}

#[derive(Clone, Copy)]
struct Opened<'db> {
    contents: &'db Contents<'db>,
    /// The place of its declarations in [`Reader::reads`].
    read: usize,
}

/// A namespace's contents. It notes which entries are asked for.
#[derive(Clone, Copy)]
pub(crate) struct View<'a, 'db>(&'a Reader<'db>, Opened<'db>);

impl<'db> View<'_, 'db> {
    fn asking(self, keys: Keys) -> &'db Contents<'db> {
        self.0.reads.borrow_mut()[self.1.read] |= keys;
        self.1.contents
    }

    pub fn get(self, key: &str) -> Option<&'db Entry<'db>> {
        self.asking(Keys::of(key)).get(key)
    }

    pub fn entries(self) -> &'db [Entry<'db>] {
        self.asking(Keys::ALL).entries()
    }

    /// Whether a syntax error may have hidden an item.
    pub fn is_damaged(self) -> bool {
        self.asking(Keys::INTEGRITY).integrity == surface::Integrity::Damaged
    }
}

impl<'db> Deref for View<'_, 'db> {
    type Target = Outline;

    fn deref(&self) -> &Outline {
        &self.1.contents.outline
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        let Some(owner) = self.owner else { return };
        for (&subject, &keys) in &*self.reads.get_mut() {
            let is_own = matches!(
                subject,
                Subject::Declared(namespace) | Subject::Inferred(namespace) | Subject::Bodies(namespace)
                    if owner == Owner::Namespace(namespace)
            );
            if !is_own {
                self.db.world().record_reads(subject, [(owner, keys)]);
            }
        }
    }
}

/// Growing a map through its first sizes would cost more than filling it.
const FIRST_CAPACITY: usize = 14;

impl<'db> Reader<'db> {
    pub(crate) fn new(db: &'db dyn Db, owner: Owner) -> Self {
        Self { db, owner: Some(owner), reads: RefCell::default(), opened: RefCell::default() }
    }

    pub(crate) fn for_item(db: &'db dyn Db, item: Item<'db>) -> Self {
        Self::new(db, item.owner(db))
    }

    /// For the driver, whose own reads are not memoized.
    pub(crate) fn untracked(db: &'db dyn Db) -> Self {
        Self { db, owner: None, reads: RefCell::default(), opened: RefCell::default() }
    }

    /// Gives the read's place among this reader's.
    fn record(&self, subject: Subject) -> usize {
        let mut reads = self.reads.borrow_mut();
        if reads.is_empty() {
            reads.reserve(FIRST_CAPACITY);
        }
        let entry = reads.entry(subject);
        let place = entry.index();
        entry.or_default();
        place
    }

    fn record_for(&self, item: Item<'db>, subject: fn(Namespace) -> Subject) {
        if let Some(read) = item.namespace(self.db).map(|namespace| self.record(subject(namespace))) {
            self.reads.borrow_mut()[read] |= Keys::of(item.id(self.db).key());
        }
    }

    pub(crate) fn namespace(&self, name: &str) -> Option<(Namespace, usize)> {
        let bucket = self.db.world().bucket(name);
        self.record(Subject::Bucket(bucket));
        let &(_, namespace) = bucket.namespaces(self.db).iter().find(|(known, _)| known == name)?;
        Some((namespace, self.record(Subject::Declared(namespace))))
    }

    /// Allows a look at the name of every namespace. It concerns the asker with each new one, so it is for errors alone.
    pub(crate) fn open_namespace_names(&self) {
        self.db.world().buckets.iter().for_each(|&bucket| _ = self.record(Subject::Bucket(bucket)));
    }

    pub(crate) fn namespace_names(&self) -> impl Iterator<Item = &'db surface::Name> {
        self.open_namespace_names();
        self.db.world().namespace_names(self.db)
    }

    /// Allows a look at all the names in a namespace.
    pub(crate) fn open_names_of(&self, name: &str) -> Option<Namespace> {
        let (namespace, read) = self.namespace(name)?;
        self.reads.borrow_mut()[read] |= Keys::ALL;
        Some(namespace)
    }

    pub(crate) fn contents(&self, namespace: &str) -> Option<View<'_, 'db>> {
        let known = self.opened.borrow().get(namespace).copied();
        let opened = known.unwrap_or_else(|| {
            let found =
                self.namespace(namespace).map(|(it, read)| Opened { contents: items::contents(self.db, it), read });
            let mut opened = self.opened.borrow_mut();
            if opened.is_empty() {
                opened.reserve(FIRST_CAPACITY);
            }
            *opened.entry(namespace.into()).or_insert(found)
        });
        Some(View(self, opened?))
    }

    pub(crate) fn methods(&self, namespace: &str) -> Option<&'db MethodTable> {
        Some(declared::method_table(self.db, self.namespace(namespace)?.0))
    }

    /// Having the item from here covers its header, its scope if it is an alias, and its written signature.
    pub(crate) fn item(&self, id: &ItemId) -> Option<Item<'db>> {
        Some(self.contents(id.namespace())?.get(id.key())?.item)
    }

    /// Finds an item by its full path, which does not say where the namespace ends.
    pub(crate) fn entry_at(&self, path: &Path) -> Option<&'db Entry<'db>> {
        let path = path.as_str();
        path.rmatch_indices('.').find_map(|(dot, _)| self.contents(&path[..dot])?.get(&path[dot + 1..]))
    }

    pub(crate) fn definition_at(&self, path: &Path) -> Option<&'db Entry<'db>> {
        self.entry_at(path).filter(|entry| entry.declared.class != Class::Type)
    }

    pub(crate) fn header(&self, id: &ItemId) -> Option<&'db surface::Item> {
        Some(self.item(id)?.header(self.db))
    }

    pub(crate) fn scope_of_alias(&self, id: &ItemId) -> Option<&'db Scope> {
        Some(names::scope(self.db, self.item(id)?.region(self.db)))
    }

    pub(crate) fn type_def(&self, id: &ItemId) -> Option<&'db TypeDef> {
        Some(declared::type_def(self.db, self.item(id)?))
    }

    pub(crate) fn is_union(&self, ty: &crate::ty::Ty) -> bool {
        ty.named().and_then(|id| self.type_def(id)).is_some_and(|def| def.is_union)
    }

    pub(crate) fn signature(&self, item: Item<'db>) -> &'db Signature {
        self.record_for(item, Subject::Declared);
        declared::signature(self.db, item)
    }

    pub(crate) fn scheme(&self, item: Item<'db>) -> &'db Scheme {
        self.record_for(item, Subject::Inferred);
        self.db.world().stack.room().run(|| infer::scheme(self.db, item))
    }

    /// The obligations of a generic definition.
    pub(crate) fn obligations(&self, item: Item<'db>) -> &'db [Obligation] {
        self.record_for(item, Subject::Inferred);
        self.db.world().stack.room().run(|| checks::obligations(self.db, item))
    }

    /// Allows any query on the item, its body's too.
    pub(crate) fn open(&self, item: Item<'db>) -> Item<'db> {
        self.record_for(item, Subject::Bodies);
        item
    }
}
