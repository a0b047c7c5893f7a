//! The methods that a namespace declares, by type and name.

use chiba_syntax::surface::{Name, Visibility};
use rustc_hash::FxHashMap;

use super::signature;
use crate::db::{Db, Namespace};
use crate::items::{Class, ItemId, contents};
use crate::ty::{Head, Ty};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Method {
    pub id: ItemId,
    pub visibility: Visibility,
    pub receiver: Ty,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct MethodTable {
    by_type: FxHashMap<Head, FxHashMap<Name, Vec<Method>>>,
    /// The names of methods whose receiver has an error, and so might be any type.
    pub orphans: Vec<Name>,
}

impl MethodTable {
    /// There are several if they are for different type arguments.
    pub fn get(&self, head: &Head, name: &str) -> &[Method] {
        self.by_type.get(head).and_then(|methods| methods.get(name)).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self, head: &Head) -> impl Iterator<Item = (&Name, &Method)> {
        let by_name = self.by_type.get(head).into_iter().flatten();
        by_name.flat_map(|(name, methods)| methods.iter().map(move |method| (name, method)))
    }
}

#[salsa::tracked]
pub(crate) fn method_table(db: &dyn Db, namespace: Namespace) -> MethodTable {
    let mut table = MethodTable::default();
    for entry in contents(db, namespace).entries().iter().filter(|entry| entry.declared.class == Class::Method) {
        let name = entry.item.header(db).name.name.clone();
        let receiver = signature(db, entry.item).receiver.clone().unwrap_or(Ty::Error);
        match receiver.head() {
            Some(head) => {
                let method = Method { id: entry.declared.id.clone(), visibility: entry.declared.visibility, receiver };
                table.by_type.entry(head).or_default().entry(name).or_default().push(method);
            }
            None => table.orphans.push(name),
        }
    }
    table
}
