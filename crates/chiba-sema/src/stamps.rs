//! Digests of what others can read of a namespace. Comparing two says whom an edit concerns.
//!
//! Each accessor of [`Reader`](crate::Reader) must be covered by the stamp of the subject that it records.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::ops::BitOrAssign;
use std::sync::Arc;

use chiba_digest::{Digest, Digester};
use chiba_syntax::surface::ItemKind;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::db::{Db, Namespace};
use crate::items::{self, Class, Outline};
use crate::{checks, declared, infer, names};

/// A set of keys of a namespace's items. Many keys share each of its bits, so it may seem to hold more than it does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Keys(u128);

impl Keys {
    pub(crate) const ALL: Self = Self(u128::MAX);
    /// Stands for whether a syntax error may have hidden an item, which few ask and most keystrokes change.
    pub(crate) const INTEGRITY: Self = Self(1 << INTEGRITY_BIT);

    pub(crate) fn of(key: &str) -> Self {
        Self(1 << bit_of(key))
    }
}

impl BitOrAssign for Keys {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

const INTEGRITY_BIT: u8 = u128::BITS as u8 - 1;

fn bit_of(key: &str) -> u8 {
    (FxBuildHasher.hash_one(key) % u64::from(INTEGRITY_BIT)) as u8
}

/// Which of a subject's readers a change concerns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Concerned {
    All,
    /// Those who asked for one of these keys, whether or not there was such an item.
    Asking(Keys),
}

impl Concerned {
    pub(crate) fn includes(self, asked: Keys) -> bool {
        match self {
            Self::All => true,
            Self::Asking(changed) => changed.0 & asked.0 != 0,
        }
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Of what can be read without naming a key.
    general: Digest,
    /// Of the rest, for each bit of [`Keys`].
    by_key: BTreeMap<u8, u64>,
}

impl Stamp {
    /// Gives nothing if the two are equal.
    pub fn change_since(&self, old: Option<&Self>) -> Option<Concerned> {
        let Some(old) = old.filter(|old| old.general == self.general) else { return Some(Concerned::All) };
        let bits = self.by_key.keys().chain(old.by_key.keys());
        let changed = bits.filter(|bit| self.by_key.get(bit) != old.by_key.get(bit)).fold(0, |all, bit| all | 1 << bit);
        (changed != 0).then_some(Concerned::Asking(Keys(changed)))
    }
}

#[derive(Default)]
struct Stamper {
    general: Digester,
    by_key: BTreeMap<u8, u64>,
}

impl Stamper {
    fn add_under(&mut self, key: &str, value: &impl Hash) {
        let digest = self.by_key.entry(bit_of(key)).or_default();
        *digest = Digest::of(&(*digest, key, value)).short();
    }

    fn finish(self) -> Arc<Stamp> {
        Arc::new(Stamp { general: self.general.digest(), by_key: self.by_key })
    }
}

/// Covers all that others can read of a namespace before inference.
#[salsa::tracked]
pub fn declared_stamp(db: &dyn Db, namespace: Namespace) -> Arc<Stamp> {
    let (contents, mut stamper) = (items::contents(db, namespace), Stamper::default());
    // These two tables, like that of the methods, follow from the entries that go into the general part.
    let Outline { package, reexports, constructors: _, handlers: _ } = &contents.outline;
    let package = package.map(|package| (package.name(db), package.standing(db)));
    stamper.general.add(&(package, reexports));
    stamper.by_key.insert(INTEGRITY_BIT, contents.integrity as u64);
    for items::Entry { item, declared } in contents.entries() {
        let head = (declared, item.header(db));
        match declared.class {
            Class::Type => {
                let scope = matches!(head.1.kind, ItemKind::Alias(_)).then(|| names::scope(db, item.region(db)));
                stamper.general.add(&(head, declared::type_def(db, *item), scope));
            }
            Class::Function | Class::Static if declared.prefixes.is_empty() => {
                stamper.add_under(declared.id.key(), &(head, declared::signature(db, *item)));
            }
            Class::Function | Class::Static | Class::Method => {
                _ = stamper.general.add(&(head, declared::signature(db, *item)))
            }
        }
    }
    stamper.finish()
}

/// Covers all that inference adds to that.
#[salsa::tracked]
pub fn inferred_stamp(db: &dyn Db, namespace: Namespace) -> Arc<Stamp> {
    let mut stamper = Stamper::default();
    for item in items::contents(db, namespace).definitions() {
        let scheme = infer::scheme(db, item);
        let obligations = (!scheme.generics.is_empty()).then(|| checks::obligations(db, item));
        stamper.add_under(item.id(db).key(), &(scheme, obligations));
    }
    stamper.finish()
}
