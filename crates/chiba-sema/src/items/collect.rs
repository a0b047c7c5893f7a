//! Merges the files of a namespace into its items.

use std::sync::Arc;

use chiba_syntax::surface::{self, Integrity, ItemEntry, ItemKind, Name, ParamKind, Visibility};

use super::{
    Class, Collected, Constructor, Contents, Declared, Dialect, Entry, Imports, Item, ItemId, Region, Source, clauses,
};
use crate::checks::attributes;
use crate::db::{Db, Namespace, SourceFile};
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::files::{EnabledFile, enabled_file};
use crate::reads::Owner;

struct Written<'db> {
    key: Name,
    entry: &'db ItemEntry,
    region: Region<'db>,
    source: Source,
}

#[salsa::tracked(returns(copy))]
pub(crate) fn collected(db: &dyn Db, namespace: Namespace) -> Collected<'_> {
    let name = namespace.name(db);
    let owning_file = namespace.files(db).iter().copied().min_by_key(|file| file.package(db).standing(db));
    let mut contents = Contents::default();
    contents.outline.package = owning_file.map(|file| file.package(db));
    let (owner, mut regions, mut written, mut duplicates) =
        (Owner::Namespace(namespace), Vec::new(), Vec::new(), Vec::new());
    for &file in namespace.files(db) {
        let enabled = enabled_file(db, file);
        for part in enabled.regions.iter().flatten().filter(|part| part.namespace == *name) {
            if let Some(owning_file) = owning_file.filter(|owning| owning.package(db) != file.package(db)) {
                duplicates.push(shared_namespace(db, name, Place::File(file, part.span), [owning_file, file]));
                contents.integrity = Integrity::Damaged;
                continue;
            }
            let region =
                Region::new(db, owner, imports_of(enabled, part), Some(Source { file, map: part.map.clone() }));
            regions.push(region);
            if part.names == Integrity::Damaged {
                contents.integrity = Integrity::Damaged;
            }
            let reexports = part.imports.iter().filter(|import| import.visibility == Visibility::Public);
            for (last, parent) in reexports.filter_map(|import| import.path.split_last()) {
                contents.outline.reexports.entry(crate::names::dotted(parent)).or_default().insert(last.name.clone());
            }
            written.extend(part.items.iter().map(|entry| Written {
                key: plain_key(&entry.item),
                entry,
                region,
                source: Source { file, map: entry.map.clone() },
            }));
        }
    }
    sort_by_distinct_keys(&mut written);

    for same_key in written.chunk_by(|a, b| a.key == b.key) {
        duplicates.extend(duplicate_diagnostics(same_key));
        let Written { key, entry, region, source } = &same_key[0];
        let declared = declare(ItemId::new(name, key), &entry.item);
        let mut header = entry.item.clone();
        if are_clauses(same_key) {
            Arc::make_mut(&mut header).integrity = Integrity::Damaged;
        }
        let item = Item::new(db, declared.id.clone(), owner, header, entry.body.clone(), *region, Some(source.clone()));
        for constructor in declared.constructors.iter() {
            contents.outline.constructors.entry(constructor.name.clone()).or_default().push(constructor.clone());
        }
        for prefix in &declared.prefixes {
            contents.outline.handlers.entry(prefix.clone()).or_default().push(declared.clone());
        }
        contents.by_key.insert(key.clone(), contents.entries.len());
        contents.entries.push(Entry { item, declared });
    }
    Collected::new(db, contents, regions, duplicates)
}

fn shared_namespace(db: &dyn Db, name: &str, place: Place, files: [SourceFile; 2]) -> Diagnostic {
    let [first, second] = files.map(|file| file.package(db).name(db));
    Diagnostic::new(
        Code::DuplicateDefinition,
        place,
        format!("both `{first}` and `{second}` declare the namespace `{name}`"),
    )
    .note(format!("a namespace belongs to one package, and `{first}` declares it in `{}`", files[0].path(db)))
}

fn imports_of(file: &EnabledFile, region: &surface::Region) -> Imports {
    let outwards = || std::iter::successors(Some(region), |region| file.regions[region.parent?].as_ref());
    let dialect = if attributes::has(&file.attributes, attributes::METAL) {
        Dialect::Metal
    } else if attributes::has(&file.attributes, attributes::NO_PRELUDE) {
        Dialect::NoPrelude
    } else {
        Dialect::Ordinary
    };
    Imports {
        layers: outwards().map(|region| (region.namespace.clone(), region.imports.clone())).collect(),
        dialect,
        integrity: outwards().map(|region| region.names).find(|&names| names == Integrity::Damaged).unwrap_or_default(),
    }
}

fn receiver_of(item: &surface::Item) -> Option<&surface::Receiver> {
    match &item.kind {
        ItemKind::Function(function) => function.receiver.as_ref(),
        _ => None,
    }
}

pub(crate) fn plain_key(item: &surface::Item) -> Name {
    match receiver_of(item) {
        None => item.name.name.clone(),
        Some(receiver) => format!("{}.{}", crate::names::dotted(&receiver.path), item.name.name).into(),
    }
}

pub(crate) fn key_with_arguments(item: &surface::Item) -> Option<Name> {
    let receiver = receiver_of(item).filter(|receiver| !receiver.args.is_empty())?;
    let args: Vec<String> = receiver.args.iter().map(|arg| arg.ty.to_string()).collect();
    Some(format!("{}[{}].{}", crate::names::dotted(&receiver.path), args.join(", "), item.name.name).into())
}

/// Methods such as `Ptr[u8].load` and `Ptr[i32].load` share a plain key, and only those get their arguments in it.
fn sort_by_distinct_keys(written: &mut [Written<'_>]) {
    written.sort_by(|a, b| a.key.cmp(&b.key));
    for clashing in written.chunk_by_mut(|a, b| a.key == b.key).filter(|chunk| chunk.len() > 1) {
        for Written { key, entry, .. } in clashing {
            if let Some(longer) = key_with_arguments(&entry.item) {
                *key = longer;
            }
        }
    }
    written.sort_by(|a, b| a.key.cmp(&b.key));
}

fn declare(id: ItemId, item: &surface::Item) -> Declared {
    let class = match &item.kind {
        ItemKind::Function(function) if function.receiver.is_some() => Class::Method,
        ItemKind::Function(_) => Class::Function,
        ItemKind::Static { .. } => Class::Static,
        _ => Class::Type,
    };
    let mut constructors = Arc::default();
    if let ItemKind::Data { variants, .. } = &item.kind {
        constructors = Arc::from_iter(variants.iter().zip(0..).map(|(variant, index)| Constructor {
            ty: id.clone(),
            name: variant.name.name.clone(),
            index,
            visibility: if item.visibility == Visibility::Private { Visibility::Private } else { variant.visibility },
        }));
    }
    Declared {
        id,
        class,
        visibility: item.visibility,
        constructors,
        prefixes: crate::names::prefixes::handled_by(item),
    }
}

/// Whether definitions that were not joined look like an attempt at clauses.
fn are_clauses(same_key: &[Written<'_>]) -> bool {
    let has_pattern = |written: &Written<'_>| {
        written.entry.body.as_ref().is_some_and(|body| !body.clauses.is_empty())
            || matches!(&written.entry.item.kind, ItemKind::Function(function)
            if function.params.iter().any(|param| param.kind == ParamKind::Pattern))
    };
    same_key.len() > 1 && same_key.iter().any(has_pattern)
}

fn duplicate_diagnostics(same_key: &[Written<'_>]) -> Vec<Diagnostic> {
    let name_of = |written: &Written<'_>| written.source.place(written.entry.item.name.site);
    let headers = || same_key.iter().map(|written| &*written.entry.item);
    let rule = are_clauses(same_key).then(|| {
        clauses::obstacle(&headers().collect::<Vec<_>>())
            .unwrap_or("the clauses of a function stand in one file and one block, which gives them an order")
    });
    if rule.is_some() && headers().any(|header| header.integrity == Integrity::Damaged) {
        return Vec::new();
    }
    let report = |again: &Written<'_>| {
        let mut diagnostic = Diagnostic::defined_twice(&again.key, name_of(again), name_of(&same_key[0]));
        diagnostic.notes.extend(rule.map(String::from));
        diagnostic
    };
    same_key[1..].iter().map(report).collect()
}
