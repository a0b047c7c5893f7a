//! Digests of each stage of an item's checking. Comparing two says how an edit reached the item.

use std::ops::Range;

use chiba_digest::Digest;
use chiba_ir::Path;

use crate::checks::verdict;
use crate::db::{Db, Namespace, SourceFile};
use crate::declared::{Shape, signature, type_def};
use crate::infer::{inference, scheme};
use crate::items::{Class, Entry, ItemId, contents};
use crate::names::{Global, resolution};
use crate::ty::Ty;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nature {
    Function,
    Static,
    Type,
    Alias,
}

pub struct Facts {
    pub path: Path,
    pub nature: Nature,
    /// It changes with every edit above the item, so no step may depend on it.
    pub place: Option<(SourceFile, Range<usize>)>,
    /// Of its own text, without positions and comments.
    pub written: Digest,
    pub imports: Digest,
    /// Of all that checking made of it.
    pub checked: Digest,
    /// Of the part that others see.
    pub interface: Digest,
    /// The items that its names stand for, sorted. An alias leaves only its target here.
    pub named: Box<[Path]>,
    /// Those, and the methods and types that inference found, sorted.
    pub used: Box<[Path]>,
}

/// For the driver, outside all queries, once the namespace has been checked.
pub fn facts_of(db: &dyn Db, namespace: Namespace) -> Vec<Facts> {
    contents(db, namespace).entries().iter().map(|entry| facts(db, entry)).collect()
}

fn facts<'db>(db: &'db dyn Db, entry: &Entry<'db>) -> Facts {
    let (item, mut found) = (entry.item, Found::default());
    let (nature, interface, checked, named);
    if entry.declared.class == Class::Type {
        let def = type_def(db, item);
        found.add_types(def.member_types());
        nature = if matches!(def.shape, Shape::Alias(_)) { Nature::Alias } else { Nature::Type };
        (interface, checked, named) = (Digest::of(def), Digest::of(def), found.paths());
    } else {
        let (signature, scheme) = (signature(db, item), scheme(db, item));
        let body = item.body(db).as_ref().map(|_| (resolution(db, item), inference(db, item)));
        found.add_types(signature.params.iter().chain([&signature.result, &signature.receiver]).flatten());
        if let Some((resolution, _)) = body {
            found.add_types(resolution.types.values());
            resolution.globals.iter().chain(resolution.patterns.values()).for_each(|global| found.add_global(global));
        }
        named = found.paths();
        if let Some((_, inference)) = body {
            found.0.extend(inference.callees.iter().map(|callee| &callee.id));
            found.add_types(inference.all_types());
        }
        nature = if entry.declared.class == Class::Static { Nature::Static } else { Nature::Function };
        interface = Digest::of(&(scheme, &signature.convention));
        checked = Digest::of(&(interface, body, verdict(db, item).problems.health));
    }
    Facts {
        path: entry.declared.id.path().clone(),
        nature,
        place: item.source(db).as_ref().map(|source| (source.file, source.extent().unwrap_or_default())),
        written: Digest::of(&(item.header(db), item.body(db))),
        imports: Digest::of(&item.region(db).imports(db).layers),
        checked,
        interface,
        named,
        used: found.paths(),
    }
}

#[derive(Default)]
struct Found<'db>(Vec<&'db ItemId>);

impl<'db> Found<'db> {
    fn add_types(&mut self, types: impl IntoIterator<Item = &'db Ty>) {
        types.into_iter().for_each(|ty| ty.walk(&mut |part| self.0.extend(part.named())));
    }

    fn add_global(&mut self, global: &'db Global) {
        match global {
            Global::Function(id) | Global::Static(id) => self.0.push(id),
            Global::Constructor(constructor) => self.0.push(&constructor.ty),
            Global::Type(ty) => self.add_types([ty]),
            Global::TypeArgs(args) => self.add_types(args),
        }
    }

    fn paths(&mut self) -> Box<[Path]> {
        self.0.sort_unstable();
        self.0.dedup();
        self.0.iter().map(|id| id.path().clone()).collect()
    }
}
