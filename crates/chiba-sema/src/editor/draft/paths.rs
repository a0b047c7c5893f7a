//! Offers of the next step of a path.

use chiba_syntax::surface::{Ident, Name, NodeId};

use super::names::Role;
use super::offers::{Offers, Thing};
use crate::diagnostic::Problems;
use crate::names::{Binding, TypeReader, Want, may_use, members};
use crate::ty::Ty;

impl Offers<'_, '_> {
    /// What may follow `path` and a dot.
    pub fn after_path(&mut self, path: &[Name], role: Role) {
        if let Some(ty) = self.type_at(path).filter(|_| role != Role::Type) {
            match (role, ty.named()) {
                (Role::Value, _) => self.type_members(&ty),
                (_, Some(id)) => self.constructors(id, Thing::Constructor),
                (_, None) => {}
            }
        }
        if let Some(namespace) = self.bound_namespace(path).filter(|_| role != Role::Import) {
            self.contents(&namespace, role);
            return self.steps_after(&[format!("{namespace}.")], role);
        }
        let dotted = path.join(".");
        for base in self.bases(role) {
            let namespace = format!("{base}{dotted}");
            if self.is_allowed(&namespace) {
                self.contents(&namespace, role);
            }
        }
        self.namespaces_under(&format!("{dotted}."), role);
    }

    fn type_at(&self, path: &[Name]) -> Option<Ty> {
        let path: Vec<Ident> = path.iter().map(|name| Ident { name: name.clone(), site: NodeId(0).into() }).collect();
        let (draft, problems) = (self.draft, &mut Problems::default());
        let (generics, self_type) = (&draft.generics, draft.self_type.as_ref());
        let mut types = TypeReader { lookup: draft.lookup(), generics, self_type, problems };
        let local = types.local_type(&path.first()?.name).filter(|_| path.len() == 1);
        local.or_else(|| types.binding(&path).map(|binding| types.apply(&binding, None, &path[path.len() - 1])))
    }

    /// The namespace of a path that starts with an imported one.
    fn bound_namespace(&self, path: &[Name]) -> Option<Name> {
        let as_namespace = |binding| if let Binding::Namespace(name) = binding { Some(name) } else { None };
        let (first, rest) = path.split_first()?;
        let start = as_namespace(self.draft.lookup().find_quietly(first, Want::Qualifier)?)?;
        Some(rest.iter().fold(start, |outer, step| {
            let reexported = members(&self.draft.reader, &outer, step).into_iter().find_map(as_namespace);
            reexported.unwrap_or_else(|| format!("{outer}.{step}").into())
        }))
    }

    /// What may be left out before a namespace's name.
    fn bases(&self, role: Role) -> Vec<String> {
        let layers = self.draft.scope.layers.iter().take(if role == Role::Import { 1 } else { usize::MAX });
        layers.map(|(namespace, _)| format!("{namespace}.")).chain([String::new()]).collect()
    }

    fn is_allowed(&self, namespace: &str) -> bool {
        let reader = &self.draft.reader;
        let package_of = |name| reader.contents(name)?.package;
        let packages = package_of(self.draft.scope.namespace()).zip(package_of(namespace));
        packages.is_some_and(|(user, owner)| may_use(reader.db, user, owner))
    }

    /// The next steps of the namespaces whose paths start with `written`, which is empty or ends with a dot.
    pub(super) fn namespaces_under(&mut self, written: &str, role: Role) {
        let starts: Vec<String> = self.bases(role).into_iter().map(|base| base + written).collect();
        self.steps_after(&starts, role);
    }

    fn steps_after(&mut self, starts: &[String], role: Role) {
        let mut steps = Vec::new();
        for namespace in self.draft.reader.namespace_names() {
            for start in starts {
                let step = namespace.strip_prefix(start.as_str()).and_then(|rest| rest.split('.').next());
                steps.extend(step.filter(|step| self.admits(step).is_some()).map(|step| (step, namespace, start)));
            }
        }
        steps.sort_unstable();
        for (step, namespace, start) in steps {
            let is_own = role == Role::Import && namespace == self.draft.scope.namespace();
            if !is_own && self.admits(step).is_some() && self.is_allowed(namespace) {
                self.add(step, || Thing::Namespace(format!("{start}{step}").into()));
            }
        }
    }
}
