//! How to write a name so that it means a given thing.

use super::{Binding, Lookup, Want};
use crate::items::ItemId;

/// The shortest path to a constructor of `ty`. In a pattern, a bare name that is out of scope would match anything.
pub(crate) fn spell_constructor(lookup: &Lookup<'_, '_>, ty: &ItemId, name: &str) -> String {
    if matches!(lookup.find_quietly(name, Want::Constructor), Some(Binding::Constructor(it)) if it.ty == *ty) {
        name.into()
    } else if matches!(lookup.find_quietly(ty.key(), Want::Type), Some(Binding::Item(it)) if it.id == *ty) {
        format!("{}.{name}", ty.key())
    } else {
        format!("{}.{name}", ty.path())
    }
}
