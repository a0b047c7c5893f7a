//! Which function starts the program.

use chiba_syntax::surface::{Integrity, ItemKind};

use super::attributes;
use crate::db::Db;
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::infer::scheme;
use crate::items::{Class, Entry};
use crate::summaries::{Claim, EntryCandidate};
use crate::ty::{Prim, Ty};

pub(crate) const MAIN: &str = "main";

pub(crate) fn entry_candidate<'db>(db: &'db dyn Db, entry: &Entry<'db>) -> Option<EntryCandidate> {
    let (id, header) = (&entry.declared.id, entry.item.header(db));
    let claim = if attributes::has(&header.attributes, attributes::ENTRY) {
        Claim::Marked
    } else if id.key() == MAIN && entry.declared.class == Class::Function {
        if id.namespace() == MAIN { Claim::MainOfMain } else { Claim::Main }
    } else {
        return None;
    };
    let place = Place::Item(id.clone(), header.name.site);
    let invalid = |message: String| Err(Some(Diagnostic::new(Code::InvalidEntry, place.clone(), message)));
    let result = if header.integrity == Integrity::Damaged {
        Err(None)
    } else if !matches!(header.kind, ItemKind::Function(_)) || entry.item.body(db).is_none() {
        invalid("the entry must be a function with a body".into())
    } else {
        let scheme = scheme(db, entry.item);
        match &scheme.result {
            _ if !scheme.params.is_empty() => invalid("the entry cannot have parameters".into()),
            ty if ty.has_error() => Err(None),
            ty @ Ty::Prim(Prim::Unit | Prim::Never | Prim::Int(_)) if scheme.generics.is_empty() => {
                ty.to_ir(&[]).ok_or(None)
            }
            Ty::Prim(Prim::Unit | Prim::Never | Prim::Int(_)) => invalid("the entry cannot be generic".into()),
            ty => invalid(format!("the entry must return `()` or an integer, not `{}`", ty.show(&scheme.generics))),
        }
    };
    Some(EntryCandidate { path: id.path().clone(), claim, place, result })
}

/// Picks the entry and its result type from the candidates of all namespaces. There is none in a library.
pub fn choose_entry<'a>(
    candidates: impl IntoIterator<Item = &'a EntryCandidate>,
) -> Result<Option<(chiba_ir::Path, chiba_ir::Type)>, Vec<Diagnostic>> {
    let mut candidates: Vec<&EntryCandidate> = candidates.into_iter().collect();
    candidates.sort_by_key(|candidate| (candidate.claim, &candidate.path));
    let Some((first, others)) = candidates.split_first() else { return Ok(None) };
    let rival = |other: &&EntryCandidate| {
        let diagnostic =
            Diagnostic::new(Code::InvalidEntry, other.place.clone(), "the program has more than one entry");
        diagnostic.also(first.place.clone(), "this is one too").help("mark exactly one function `#[entry]`")
    };
    let rivals: Vec<Diagnostic> = others.iter().take_while(|other| other.claim == first.claim).map(rival).collect();
    match &first.result {
        _ if !rivals.is_empty() => Err(rivals),
        Ok(result) => Ok(Some((first.path.clone(), result.clone()))),
        Err(fault) => Err(fault.iter().cloned().collect()),
    }
}
