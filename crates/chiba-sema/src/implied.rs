//! The methods that inference may need though no body names them: those that meet a row, an obligation or a `dyn`.

use chiba_syntax::surface::Name;
use rustc_hash::FxHashSet;

use crate::db::{Db, Namespace};
use crate::declared::{signature, type_def};
use crate::items::{Class, Item, contents};
use crate::names::{Global, resolution};
use crate::reads::Reader;
use crate::ty::{Requirement, Ty};

#[derive(Default)]
struct Names(FxHashSet<Name>);

impl Names {
    fn add<'a>(&mut self, types: impl IntoIterator<Item = &'a Ty>, requirements: &'a [Requirement]) {
        self.0.extend(requirements.iter().filter_map(|it| it.access.method()).map(Name::new));
        for ty in types.into_iter().chain(requirements.iter().map(|it| &it.ty)) {
            ty.walk(&mut |part| {
                if part.is_dyn() {
                    self.0.extend(part.args()[0].fields().map(|(name, _)| name.clone()));
                }
            });
        }
    }
}

/// The names of the members that an import cycle asks for, in writing or through the functions that `open` call.
pub(crate) fn member_names<'db>(db: &'db dyn Db, cycle: &[Namespace], open: &[Item<'db>]) -> FxHashSet<Name> {
    let mut names = Names::default();
    for entry in cycle.iter().flat_map(|&namespace| contents(db, namespace).entries()) {
        if entry.declared.class == Class::Type {
            let def = type_def(db, entry.item);
            names.add(def.member_types(), &def.bounds.members);
        } else {
            let written = signature(db, entry.item);
            names.add(written.params.iter().chain([&written.result]).flatten(), &written.bounds.members);
        }
    }
    for &item in open {
        let (reader, resolution) = (Reader::for_item(db, item), resolution(db, item));
        names.add(resolution.types.values(), &[]);
        for global in &resolution.globals {
            match global {
                Global::Function(id) if !id.is_prelude() => {
                    let is_outside = |callee: &Item<'db>| callee.namespace(db).is_some_and(|it| !cycle.contains(&it));
                    if let Some(scheme) = reader.item(id).filter(is_outside).map(|callee| reader.scheme(callee)) {
                        names.add(&scheme.params, &scheme.requirements);
                    }
                }
                Global::Type(ty) => names.add([ty], &[]),
                Global::TypeArgs(args) => names.add(args, &[]),
                _ => {}
            }
        }
    }
    names.0
}
