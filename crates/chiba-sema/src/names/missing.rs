//! The errors for names that cannot be found.

use chiba_ir::Path;
use chiba_syntax::surface::{Ident, Integrity, Name};

use super::members::members;
use super::similar::similar_names;
use super::{Lookup, Want};
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::items::Dialect;
use crate::reads::View;
use crate::ty::Head;

/// Names that the prelude will get with the rest of the language.
const NOT_YET_IN_PRELUDE: &[&str] = &[
    "Atomic",
    "Relaxed",
    "Acquire",
    "Release",
    "AcqRel",
    "SeqCst",
    "Cont1",
    "ContN",
    "Range",
    "Tuple",
    "adt_to_tuple",
    "tuple_to_adt",
];

impl Lookup<'_, '_> {
    pub(super) fn report_missing_member(&self, namespace: &str, ident: &Ident, want: Want, problems: &mut Problems) {
        let name = &ident.name;
        if members(self.reader, namespace, name).iter().any(|binding| binding.rank(want).is_some()) {
            let diagnostic = Diagnostic::new(Code::Private, ident.site, format!("`{namespace}.{name}` is private"));
            problems.report(diagnostic.label("it cannot be used outside its namespace"));
        } else if self.is_damaged(namespace) {
            problems.taint();
        } else {
            let (code, what) = want.describe();
            let diagnostic =
                Diagnostic::new(code, ident.site, format!("the namespace `{namespace}` has no {what} `{name}`"));
            problems
                .report(diagnostic.suggest(name, similar_names(self.reader, namespace, self.scope.namespace(), name)));
        }
    }

    fn is_damaged(&self, namespace: &str) -> bool {
        self.reader.contents(namespace).is_some_and(View::is_damaged)
    }

    pub(super) fn report_unknown(&self, ident: &Ident, want: Want, mut candidates: Vec<Name>, problems: &mut Problems) {
        let name = &ident.name;
        let imports = || self.block_imports.iter().chain(self.scope.layers.iter().map(|(_, imported)| imported));
        let own = self.scope.layers.iter().map(|(namespace, _)| namespace);
        let open: Vec<&Name> = own.chain(imports().flat_map(|imported| &imported.globs)).collect();
        let has_it = |namespace: &str| members(self.reader, namespace, name).iter().any(|it| it.rank(want).is_some());
        if let Some(namespace) = open.iter().find(|namespace| has_it(namespace)) {
            return self.report_missing_member(namespace, ident, want, problems);
        }
        if self.scope.integrity == Integrity::Damaged
            || imports().any(|imported| imported.integrity == Integrity::Damaged)
            || open.iter().any(|namespace| self.is_damaged(namespace))
        {
            return problems.taint();
        }
        if NOT_YET_IN_PRELUDE.contains(&name.as_str()) {
            return problems.report(Diagnostic::new(
                Code::Unsupported,
                ident.site,
                format!("`{name}` is not supported"),
            ));
        }

        let prelude = (self.scope.dialect == Dialect::Ordinary).then_some(Path::PRELUDE);
        for namespace in open.iter().map(|namespace| namespace.as_str()).chain(prelude) {
            candidates.extend(similar_names(self.reader, namespace, self.scope.namespace(), name));
        }
        candidates.extend(imports().flat_map(|imported| imported.named.keys().cloned()));
        candidates.extend(Head::builtin_names().map(Name::new_static));
        let (code, what) = want.describe();
        let mut diagnostic = Diagnostic::new(code, ident.site, format!("cannot find the {what} `{name}`"))
            .label("not found in this scope")
            .suggest(name, candidates);
        if prelude.is_none() && !self.visible_members(Path::PRELUDE, name).is_empty() {
            diagnostic = diagnostic.note("the prelude has it, but this file's attributes turn the prelude off");
        }
        problems.report(diagnostic);
    }
}

impl Want {
    fn describe(self) -> (Code, &'static str) {
        match self {
            Self::Value | Self::Qualifier => (Code::UnknownName, "name"),
            Self::Type => (Code::UnknownType, "type"),
            Self::Constructor => (Code::UnknownName, "constructor"),
        }
    }
}
