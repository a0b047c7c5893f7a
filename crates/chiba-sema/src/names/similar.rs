//! The names among which a misspelt one is sought, so that many errors in a large program stay cheap.

use chiba_syntax::surface::{Name, Visibility};

use crate::db::{Db, Namespace};
use crate::items::{Class, contents};
use crate::reads::Reader;

/// A dictionary with no more names than this offers them all.
const FEW: usize = 256;
/// How many names a larger one offers on each side of the misspelt one, in each order.
const NEIGHBOURS: usize = 32;

type Word = (Name, Visibility);

/// A slip leaves the start or the end of a name alone, so the right name is near it in one of two orders.
#[derive(PartialEq, Eq)]
struct Dictionary {
    by_start: Vec<Word>,
    by_end: Vec<Word>,
}

fn letters(name: &str) -> impl DoubleEndedIterator<Item = u8> {
    name.bytes().map(|byte| byte.to_ascii_lowercase())
}

impl Dictionary {
    fn new(mut by_start: Vec<Word>) -> Self {
        let mut by_end = by_start.clone();
        by_start.sort_by(|a, b| letters(&a.0).cmp(letters(&b.0)).then(a.0.cmp(&b.0)));
        by_end.sort_by(|a, b| letters(&a.0).rev().cmp(letters(&b.0).rev()).then(a.0.cmp(&b.0)));
        Self { by_start, by_end }
    }

    fn near(&self, name: &str) -> impl Iterator<Item = &Word> + use<'_> {
        let Self { by_start, by_end } = self;
        if by_start.len() <= FEW {
            return by_start.iter().chain(&by_end[..0]);
        }
        let around = |at: usize| at.saturating_sub(NEIGHBOURS)..by_start.len().min(at + NEIGHBOURS);
        let start = by_start.partition_point(|it| letters(&it.0).lt(letters(name)));
        let end = by_end.partition_point(|it| letters(&it.0).rev().lt(letters(name).rev()));
        by_start[around(start)].iter().chain(&by_end[around(end)])
    }
}

#[salsa::tracked]
fn dictionary_of(db: &dyn Db, namespace: Namespace) -> Dictionary {
    let mut words = Vec::new();
    for declared in contents(db, namespace).entries().iter().map(|entry| &entry.declared) {
        words.extend((declared.class != Class::Method).then(|| (Name::new(declared.id.key()), declared.visibility)));
        words.extend(declared.constructors.iter().map(|it| (it.name.clone(), it.visibility)));
    }
    Dictionary::new(words)
}

#[salsa::tracked]
fn dictionary_of_namespaces(db: &dyn Db) -> Dictionary {
    Dictionary::new(db.world().namespace_names(db).map(|name| (name.clone(), Visibility::Public)).collect())
}

/// The names of a namespace that `from` can use, and that it may have meant by `name`.
pub(super) fn similar_names(reader: &Reader<'_>, namespace: &str, from: &str, name: &str) -> Vec<Name> {
    let Some(input) = reader.open_names_of(namespace) else { return Vec::new() };
    let near = dictionary_of(reader.db, input).near(name);
    near.filter(|it| it.1 == Visibility::Public || namespace == from).map(|it| it.0.clone()).collect()
}

/// The namespaces that `from` may have meant by `path`, in every way in which it can name them.
pub(super) fn similar_namespaces<'db>(reader: &Reader<'db>, from: &str, path: &str) -> Vec<&'db str> {
    reader.open_namespace_names();
    let all = dictionary_of_namespaces(reader.db);
    let inner = all.near(&format!("{from}.{path}")).filter_map(|it| it.0.strip_prefix(from)?.strip_prefix('.'));
    all.near(path).map(|it| it.0.as_str()).chain(inner).collect()
}
