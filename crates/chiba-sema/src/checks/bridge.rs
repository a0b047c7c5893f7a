//! Which constructors a tagged tuple can stand for.

use chiba_syntax::surface::Visibility;
use rustc_hash::FxHashMap;

use crate::declared::VariantDef;
use crate::reads::Reader;
use crate::ty::{Head, Ty};

/// A constructor's name in snake case. A word starts at a capital that follows no capital, or that ends a run of them.
pub(crate) fn tag_of(constructor: &str) -> String {
    let letters: Vec<char> = constructor.chars().collect();
    let mut tag = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let before = letters[..index].last().filter(|&&before| before != '_');
        let starts_word =
            |before: &char| !before.is_uppercase() || letters.get(index + 1).is_some_and(|after| after.is_lowercase());
        if letter.is_uppercase() && before.is_some_and(starts_word) {
            tag.push('_');
        }
        tag.extend(letter.to_lowercase());
    }
    tag
}

/// The constructors of `data` that `tuple` may fit, taking each parameter and unknown for any type.
pub(crate) fn fitting_variants<'db>(reader: &Reader<'db>, data: &Ty, tuple: &Ty) -> Vec<&'db VariantDef> {
    let Some((tag, payload)) = tuple.args_of(&Head::Tuple).and_then(<[Ty]>::split_first) else { return Vec::new() };
    let fits = |variant: &&VariantDef| {
        let has_tag = match tag.head() {
            Some(Head::Atom(name)) => name == tag_of(&variant.name),
            _ => tag.overlaps(&Ty::SYMBOL),
        };
        let mut pairs = variant.payload.iter().zip(payload);
        has_tag
            && variant.payload.len() == payload.len()
            && pairs.all(|(own, given)| own.substitute(data.args()).overlaps(given))
    };
    let variants = data.named().and_then(|id| reader.type_def(id)).map_or(&[][..], |def| def.variants());
    variants.iter().filter(fits).collect()
}

/// What keeps a pair of a `data` type and a tuple from being converted, by code that sees constructors of `access`.
pub(super) fn refusal(
    reader: &Reader<'_>,
    access: Visibility,
    pair: &Ty,
    show: &dyn Fn(&Ty) -> String,
) -> Option<String> {
    let [data, tuple] = pair.args() else { return None };
    data.head().and(tuple.head())?;
    if data.named().and_then(|id| reader.type_def(id)).is_none_or(|def| def.variants().is_empty()) {
        return Some(format!("the tuple bridge needs a `data` type with constructors, not `{}`", show(data)));
    }
    let (variants, mut tags) = (fitting_variants(reader, data, tuple), FxHashMap::default());
    if variants.is_empty() {
        let (tuple, data) = (show(tuple), show(data));
        return Some(format!("`{tuple}` is not a `Symbol` followed by the payload of a constructor of `{data}`"));
    }
    variants.into_iter().find_map(|VariantDef { name, visibility, .. }| {
        if access == Visibility::Public && *visibility == Visibility::Private {
            return Some(format!("`{}` fits the constructor `{name}`, which is private", show(tuple)));
        }
        let other = tags.insert(tag_of(name), name).filter(|_| !pair.is_open())?;
        Some(format!("the constructors `{other}` and `{name}` both have the tag `:{}`", tag_of(name)))
    })
}
