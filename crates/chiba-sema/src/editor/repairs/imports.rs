//! The imports that would make an unknown name or method known.

use chiba_syntax::surface::{Expr, Name, Site, Visibility};

use super::{Fault, Repair};
use crate::infer::inference;
use crate::names::{Binding, Global, Want, may_use, members, resolution};

impl<'db> Fault<'_, 'db> {
    /// The other namespaces that pass `test` and that the package may use, sorted.
    fn namespaces(&self, test: impl Fn(&Name) -> bool) -> Option<Vec<&'db Name>> {
        let (reader, own) = (self.reader, self.lookup().scope.namespace());
        let package_of = |name: &str| reader.contents(name)?.package;
        let user = package_of(own)?;
        let is_allowed = |name: &Name| package_of(name).is_some_and(|owner| may_use(reader.db, user, owner));
        let mut found: Vec<_> =
            reader.namespace_names().filter(|it| *it != own && test(it) && is_allowed(it)).collect();
        found.sort();
        Some(found)
    }

    pub(super) fn imports_of_name(&self, want: Want) -> Option<Vec<Repair>> {
        let (text, span) =
            (self.item.source(self.reader.db).as_ref()?.file.text(self.reader.db), self.span(self.site)?);
        let (name, lookup) = (&text[span.range()], self.lookup());
        if text[..span.start as usize].ends_with('.') && !text[..span.start as usize].ends_with("..") {
            return None;
        }
        let after = &text[span.end as usize..];
        let starts_path = after.starts_with('.') && !after.starts_with(".*");
        let is_useful = |binding: &Binding| match binding {
            _ if !binding.is_visible_from(lookup.scope.namespace()) => false,
            Binding::Namespace(_) => starts_path,
            _ if binding.is_type() => want == Want::Type || self.may_start_with_type(),
            Binding::Constructor(_) => want == Want::Value,
            _ => want == Want::Value && matches!(self.site, Site::Expr(_)),
        };
        let meaning = |namespace: &Name| members(self.reader, namespace, name).into_iter().find(is_useful);
        let mut repairs = Vec::new();
        for namespace in self.namespaces(|namespace| meaning(namespace).is_some())? {
            let name = match meaning(namespace) {
                // A type brings all of its constructors.
                Some(Binding::Constructor(it))
                    if it.ty.namespace() == namespace
                        && lookup.find_quietly(it.ty.key(), Want::Qualifier).is_none() =>
                {
                    it.ty.key().into()
                }
                _ => name.into(),
            };
            repairs.push(Repair::Import { namespace: namespace.clone(), name: Some(name) });
        }
        if starts_path {
            let named = self.namespaces(|it| it.rsplit_once('.').is_some_and(|(_, last)| last == name))?;
            repairs.extend(named.into_iter().map(whole));
        }
        Some(repairs)
    }

    pub(super) fn imports_of_method(&self) -> Option<Vec<Repair>> {
        let db = self.reader.db;
        let (base, name) = self.exprs().find_map(|(_, expr)| match expr {
            Expr::Member { base, name } if name.site == self.site => Some((*base, &name.name)),
            _ => None,
        })?;
        let ty = match resolution(db, self.item).global(base) {
            Some(Global::Type(ty)) => ty,
            _ => inference(db, self.item).expr_type(base),
        };
        let owners: Vec<_> = [Some(ty.clone()), ty.view()].into_iter().flatten().collect();
        let has_it = |namespace: &Name| {
            owners.iter().any(|ty| {
                let methods = self.reader.methods(namespace).zip(ty.head()).map(|(table, head)| table.get(&head, name));
                methods.into_iter().flatten().any(|it| it.visibility == Visibility::Public && it.receiver.overlaps(ty))
            })
        };
        // One that is in sight already lacks `self`, which no import can help.
        let is_in_sight = |namespace: &Name| {
            self.lookup().scope.method_sources().any(|it| it == namespace)
                || ty.head().is_some_and(|head| head.home() == namespace)
        };
        Some(self.namespaces(|it| has_it(it) && !is_in_sight(it))?.into_iter().map(whole).collect())
    }
}

fn whole(namespace: &Name) -> Repair {
    Repair::Import { namespace: namespace.clone(), name: None }
}
