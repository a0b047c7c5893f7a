//! Which of the visible methods a name means.

use chiba_ir::Path;
use chiba_syntax::surface::{Name, Visibility};

use super::Checker;
use super::table::Kind;
use crate::items::ItemId;
use crate::ty::{Head, Ty};

/// What a search for a method found.
pub(super) enum Found<'db> {
    None,
    One(&'db ItemId),
    Private(&'db ItemId),
    /// Which one fits depends on type arguments that are unknown.
    Undecided,
    /// Two imported namespaces have one.
    Clash(&'db ItemId, &'db ItemId),
}

/// A view's method is taken over its owner's only if it is stronger.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Absent,
    Private,
    Prelude,
    Program,
}

impl Found<'_> {
    fn strength(&self) -> Strength {
        match self {
            Self::None => Strength::Absent,
            Self::Private(_) => Strength::Private,
            Self::One(method) if method.is_prelude() => Strength::Prelude,
            Self::One(_) | Self::Undecided | Self::Clash(..) => Strength::Program,
        }
    }
}

/// The namespaces whose methods on `head` are visible, by precedence. The prelude comes last, so that a method which
/// it gains hides none of a program's.
pub(crate) fn method_namespaces<'a>(
    own: &'a str,
    head: &'a Head,
    imported: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'a str> {
    let others = [head.home()].into_iter().chain(imported).filter(|namespace| *namespace != Path::PRELUDE);
    [own].into_iter().chain(others).chain((head.home() == Path::PRELUDE).then_some(Path::PRELUDE))
}

impl<'db> Checker<'_, 'db> {
    pub(super) fn method_namespaces<'a>(&'a self, head: &'a Head) -> impl Iterator<Item = &'a str> {
        let imported = self.scope.method_sources().chain(&self.resolution.method_sources).map(Name::as_str);
        method_namespaces(self.namespace(), head, imported)
    }

    /// Finds a method of the type, or else of its view, and gives the type that has it.
    pub(super) fn choose_method(&self, ty: &Ty, name: &str) -> (Found<'db>, Ty) {
        let (mut found, mut owner) = (self.find_method(ty, name), ty.clone());
        if let Some(view) = ty.view().filter(|_| found.strength() < Strength::Program) {
            let of_view = self.find_method(&view, name);
            if of_view.strength() > found.strength() {
                (found, owner) = (of_view, view);
            }
        }
        // A method for some type arguments must not force those on a value that the prelude's method suits as it is.
        if let Found::One(method) = found
            && !method.is_prelude()
            && !self.surely_fits(method, &owner)
            && let Some((general, general_owner)) = self.prelude_method(ty, name)
        {
            let is_literal = |var| matches!(self.table.kind(&Ty::Var(var)), Some(Kind::Number | Kind::Float));
            let awaits_literal = self.table.unknowns(ty).into_iter().any(is_literal);
            return (if awaits_literal { Found::Undecided } else { Found::One(general) }, general_owner);
        }
        (found, owner)
    }

    pub(super) fn prelude_method(&self, ty: &Ty, name: &str) -> Option<(&'db ItemId, Ty)> {
        let table = self.reader.methods(Path::PRELUDE)?;
        [Some(ty.clone()), ty.view()].into_iter().flatten().find_map(|owner| {
            let mut public = table.get(&owner.head()?, name).iter().filter(|it| it.visibility == Visibility::Public);
            let method = public.find(|it| it.receiver.overlaps(&self.table.resolve(&owner)))?;
            Some((&method.id, owner))
        })
    }

    fn surely_fits(&self, method: &ItemId, owner: &Ty) -> bool {
        let Some(signature) = self.reader.item(method).map(|item| self.reader.signature(item)) else { return true };
        let mut bound = vec![None; signature.generics.len()];
        signature.receiver.as_ref().is_none_or(|receiver| receiver.matches(&self.table.resolve(owner), &mut bound))
    }

    pub(super) fn find_method(&self, ty: &Ty, name: &str) -> Found<'db> {
        let Some(head) = ty.head() else { return Found::None };
        let mut found = Found::None;
        for namespace in self.method_namespaces(&head) {
            if namespace == Path::PRELUDE && matches!(found, Found::One(_)) {
                break;
            }
            let candidates = self.reader.methods(namespace).map_or(&[][..], |table| table.get(&head, name));
            if candidates.is_empty() {
                continue;
            }
            let resolved = self.table.resolve(ty);
            let mut fitting = candidates.iter().filter(|method| method.receiver.overlaps(&resolved));
            let Some(method) = fitting.next() else { continue };
            if fitting.next().is_some()
                && self.table.unknowns(ty).into_iter().any(|var| self.table.is_undecided(&Ty::Var(var)))
            {
                return Found::Undecided;
            }
            let is_private = method.visibility == Visibility::Private && namespace != self.namespace();
            found = match found {
                Found::None if is_private => Found::Private(&method.id),
                found if is_private => found,
                _ if [self.namespace(), head.home()].contains(&namespace) => return Found::One(&method.id),
                Found::One(other) if *other != method.id => return Found::Clash(other, &method.id),
                _ => Found::One(&method.id),
            };
        }
        found
    }
}
