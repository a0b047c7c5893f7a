//! Who has read what, so that the driver revisits only those whom a change can reach.
//!
//! A read is recorded when a query runs and is never forgotten, so a memoized answer keeps its edges. Each accessor
//! of [`Reader`] must be covered by the stamp of the [`Subject`] that it records; both live here for that reason.

use std::cell::RefCell;
use std::hash::Hash;

use chiba_digest::{Digest, Digester};
use chiba_ir::Path;
use chiba_syntax::surface;
use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::checks::{self, Obligation};
use crate::db::{Bucket, Db, Namespace, Unit};
use crate::declared::{self, MethodTable, Signature, TypeDef};
use crate::infer::{self, Scheme};
use crate::items::{self, Class, Contents, Item, ItemId};
use crate::names::{self, Scope};

pub(crate) type Reads = DashMap<Subject, FxHashSet<Owner>, FxBuildHasher>;

/// A piece of the driver's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Namespace(Namespace),
    Unit(Unit),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Bucket(Bucket),
    /// Changes with [`declared_stamp`].
    Declared(Namespace),
    /// Changes with [`inferred_stamp`].
    Inferred(Namespace),
    /// Anything of the namespace: it counts as changed whenever the driver revisits it.
    Bodies(Namespace),
    /// A unit's IR, which counts as changed likewise.
    Unit(Unit),
}

/// A digest of all that others can read of a namespace before inference.
#[salsa::tracked(returns(copy))]
pub fn declared_stamp(db: &dyn Db, namespace: Namespace) -> Digest {
    // Its constructors and its table of methods follow from these.
    let (contents, mut digester) = (items::contents(db, namespace), Digester::default());
    let package = contents.package.map(|package| (package.name(db), package.standing(db)));
    digester.add(&(package, &contents.reexports, contents.integrity));
    for entry in contents.entries() {
        digester.add(&(&entry.declared, entry.item.header(db)));
        if entry.declared.class == Class::Type {
            digester.add(&(declared::type_def(db, entry.item), names::scope(db, entry.item.region(db))));
        } else {
            digester.add(declared::signature(db, entry.item));
        }
    }
    digester.digest()
}

/// A digest of all that inference adds to that.
#[salsa::tracked(returns(copy))]
pub fn inferred_stamp(db: &dyn Db, namespace: Namespace) -> Digest {
    let mut digester = Digester::default();
    for item in items::contents(db, namespace).definitions() {
        let scheme = infer::scheme(db, item);
        digester.add(&(item.id(db), scheme));
        if !scheme.generics.is_empty() {
            digester.add(checks::obligations(db, item));
        }
    }
    digester.digest()
}

/// Growing a map through its first sizes would cost more than filling it.
fn insert_with_room<K: Eq + Hash, V>(map: &mut FxHashMap<K, V>, key: K, value: V) -> Option<V> {
    if map.is_empty() {
        map.reserve(14);
    }
    map.insert(key, value)
}

/// The only way to another namespace's data.
pub struct Reader<'db> {
    pub(crate) db: &'db dyn Db,
    owner: Option<Owner>,
    recorded: RefCell<FxHashMap<Subject, ()>>,
    /// A body looks up many names in few namespaces, and its query needs to read each of those only once.
    opened: RefCell<FxHashMap<surface::Name, Option<&'db Contents<'db>>>>,
}

impl<'db> Reader<'db> {
    pub(crate) fn new(db: &'db dyn Db, owner: Owner) -> Self {
        Self { db, owner: Some(owner), recorded: RefCell::default(), opened: RefCell::default() }
    }

    pub(crate) fn for_item(db: &'db dyn Db, item: Item<'db>) -> Self {
        Self::new(db, item.owner(db))
    }

    /// For the driver, whose own reads are not memoized.
    pub(crate) fn untracked(db: &'db dyn Db) -> Self {
        Self { db, owner: None, recorded: RefCell::default(), opened: RefCell::default() }
    }

    fn record(&self, subject: Subject) {
        let Some(owner) = self.owner else { return };
        let is_own = matches!(
            subject,
            Subject::Declared(namespace) | Subject::Inferred(namespace) | Subject::Bodies(namespace)
                if owner == Owner::Namespace(namespace)
        );
        if !is_own && insert_with_room(&mut self.recorded.borrow_mut(), subject, ()).is_none() {
            self.db.world().record_read(subject, owner);
        }
    }

    fn record_for(&self, item: Item<'db>, subject: fn(Namespace) -> Subject) {
        item.namespace(self.db).into_iter().for_each(|namespace| self.record(subject(namespace)));
    }

    fn namespace(&self, name: &str) -> Option<Namespace> {
        let bucket = self.db.world().bucket(name);
        self.record(Subject::Bucket(bucket));
        let &(_, namespace) = bucket.namespaces(self.db).iter().find(|(known, _)| known == name)?;
        self.record(Subject::Declared(namespace));
        Some(namespace)
    }

    /// The name of every namespace. It concerns the asker with each new one, so it is for errors alone.
    pub(crate) fn namespace_names(&self) -> impl Iterator<Item = &'db surface::Name> {
        self.db.world().buckets.iter().flat_map(|&bucket| {
            self.record(Subject::Bucket(bucket));
            bucket.namespaces(self.db).iter().map(|(name, _)| name)
        })
    }

    pub(crate) fn contents(&self, namespace: &str) -> Option<&'db Contents<'db>> {
        if let Some(&contents) = self.opened.borrow().get(namespace) {
            return contents;
        }
        let contents = self.namespace(namespace).map(|namespace| items::contents(self.db, namespace));
        insert_with_room(&mut self.opened.borrow_mut(), namespace.into(), contents);
        contents
    }

    pub(crate) fn methods(&self, namespace: &str) -> Option<&'db MethodTable> {
        Some(declared::method_table(self.db, self.namespace(namespace)?))
    }

    /// Having the item from here covers its header, its scope if it is a type, and its written signature.
    pub(crate) fn item(&self, id: &ItemId) -> Option<Item<'db>> {
        Some(self.contents(id.namespace())?.get(id.key())?.item)
    }

    /// Finds an item by its full path, which does not say where the namespace ends.
    pub(crate) fn entry_at(&self, path: &Path) -> Option<&'db items::Entry<'db>> {
        let path = path.as_str();
        path.rmatch_indices('.').find_map(|(dot, _)| self.contents(&path[..dot])?.get(&path[dot + 1..]))
    }

    pub(crate) fn definition_at(&self, path: &Path) -> Option<&'db items::Entry<'db>> {
        self.entry_at(path).filter(|entry| entry.declared.class != Class::Type)
    }

    pub(crate) fn header(&self, id: &ItemId) -> Option<&'db surface::Item> {
        Some(self.item(id)?.header(self.db))
    }

    pub(crate) fn scope_of_type(&self, id: &ItemId) -> Option<&'db Scope> {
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
        infer::scheme(self.db, item)
    }

    /// The obligations of a generic definition.
    pub(crate) fn obligations(&self, item: Item<'db>) -> &'db [Obligation] {
        self.record_for(item, Subject::Inferred);
        checks::obligations(self.db, item)
    }

    /// Allows any query on the item, its body's too.
    pub(crate) fn open(&self, item: Item<'db>) -> Item<'db> {
        self.record_for(item, Subject::Bodies);
        item
    }
}
