//! The steps of paths: in code, in imports and in the headers of namespaces.

use chiba_syntax::surface::{self, Ident, Import, ImportKind, Name};
use chiba_syntax::{Span, TokenKind};

use super::Walker;
use crate::diagnostic::Problems;
use crate::editor::mention::{Form, Kind, Mention, Role, Target};
use crate::items::ItemId;
use crate::names::{Binding, Want, constructor_of, dotted, find_data_type, find_namespace, members};

/// `name` is how the binding is written.
pub(in crate::editor) fn target_of(binding: &Binding, name: &str) -> Target {
    match binding {
        Binding::Item(declared) => Target::Item(declared.id.clone()),
        Binding::Constructor(it) => Target::Constructor(it.ty.clone(), it.name.clone()),
        Binding::Namespace(path) => Target::Namespace(path.clone()),
        Binding::Builtin(_) => Target::Builtin(name.into()),
    }
}

impl Walker<'_, '_, '_> {
    pub(super) fn item_mention(&self, span: Span, id: &ItemId, form: Form) -> Mention {
        let kind = self.around.reader.header(id).map_or(Kind::Type, Kind::of);
        Mention::new(span, Target::Item(id.clone()), kind, form)
    }

    pub(super) fn binding_mention(&self, name: &Ident, binding: &Binding, form: Form) -> Mention {
        let kind = match binding {
            Binding::Item(declared) => return self.item_mention(self.span(name), &declared.id, form),
            Binding::Constructor(_) => Kind::Constructor,
            Binding::Namespace(_) => Kind::Namespace,
            Binding::Builtin(_) => Kind::Type,
        };
        Mention::new(self.span(name), target_of(binding, &name.name), kind, form)
    }

    pub(super) fn wants_any(&self, path: &[Ident]) -> bool {
        path.iter().any(|step| self.wants(self.span(step)))
    }

    /// Visits the longest start of the path that names something. `form` is that of the first step.
    pub(super) fn path(&mut self, path: &[Ident], want: Want, form: Form) {
        if let Some((mention, _)) = self.wants_any(path).then(|| self.path_end(path, want, form)).flatten() {
            self.emit(mention);
        }
    }

    /// Visits the namespaces of a path, and gives what comes after them, with the number of steps to it.
    pub(super) fn path_end(&mut self, path: &[Ident], want: Want, form: Form) -> Option<(Mention, usize)> {
        let found = self.around.lookup().path(path, want, &Vec::new, &mut Problems::default());
        let Some((binding, taken)) = found else {
            // The path is unfinished or wrong, and its start may still be right.
            let _ = (1..=path.len()).rev().find(|&length| self.leading_namespaces(&path[..length], form));
            return None;
        };
        self.leading_namespaces(&path[..taken - 1], form);
        let form = if taken == 1 { form } else { Form::Qualified };
        Some((self.binding_mention(&path[taken - 1], &binding, form), taken))
    }

    /// Says whether the steps lead to a namespace.
    fn leading_namespaces(&mut self, steps: &[Ident], form: Form) -> bool {
        let Some((first, rest)) = steps.split_first() else { return false };
        let (reader, scope) = (self.around.reader, self.around.scope);
        let starts: Vec<Name> = match self.around.lookup().find(first, Want::Qualifier, &mut Problems::default()) {
            Some(Binding::Namespace(name)) => vec![name],
            _ => {
                let inner = scope.layers.iter().map(|(outer, _)| format!("{outer}.{}", first.name).into());
                inner.chain([first.name.clone()]).collect()
            }
        };
        let follow = |start: Name| {
            let mut passed = vec![start];
            for step in rest {
                let outer = &passed[passed.len() - 1];
                let offered = members(reader, outer, &step.name).into_iter().find_map(|binding| match binding {
                    Binding::Namespace(inner) => Some(inner),
                    _ => None,
                });
                passed.push(offered.unwrap_or_else(|| format!("{outer}.{}", step.name).into()));
            }
            reader.contents(&passed[passed.len() - 1]).map(|_| passed)
        };
        let Some(passed) = starts.into_iter().find_map(follow) else { return false };
        for (index, (step, name)) in steps.iter().zip(passed).enumerate() {
            let form = if index == 0 { form } else { Form::Qualified };
            self.emit(Mention::new(self.span(step), Target::Namespace(name), Kind::Namespace, form));
        }
        true
    }

    /// Visits steps that spell the end of a namespace's full path.
    fn spelled_namespace(&mut self, steps: &[Span], mut full: &str, last_role: Role) {
        let mut role = last_role;
        for &step in steps.iter().rev() {
            self.emit(Mention::new(step, Target::Namespace(full.into()), Kind::Namespace, Form::Qualified).role(role));
            (full, role) = (full.rsplit_once('.').map_or("", |(outer, _)| outer), Role::Read);
        }
    }

    pub(super) fn namespace_header(&mut self, region: &surface::Region) {
        if !region.span.range().is_empty() && self.search.may_find(self.text, region.span.range()) {
            let shift = |span: Span| Span { start: region.span.start + span.start, end: region.span.start + span.end };
            let written = chiba_syntax::parse(&self.text[region.span.range()]);
            let words = written.tokens().filter(|it| it.kind == TokenKind::Ident || it.kind.is_keyword());
            let steps: Vec<Span> = words.map(|token| shift(token.span)).collect();
            // The span of a namespace with no name is all of it.
            if region.namespace.rsplit('.').next() != Some("_") {
                self.spelled_namespace(&steps, &region.namespace, Role::Definition);
            }
        }
    }

    pub(super) fn import(&mut self, import: &Import) {
        let Some((last, parent)) = import.path.split_last().filter(|_| self.wants_any(&import.path)) else { return };
        if import.kind == ImportKind::Glob {
            return self.import_source(&import.path);
        }
        let (reader, from) = (self.around.reader, self.around.scope.namespace());
        let (parent_path, whole) = (dotted(parent), find_namespace(reader, from, &dotted(&import.path)));
        let source = find_namespace(reader, from, &parent_path);
        let mut found = source.map(|source| members(reader, &source, &last.name)).unwrap_or_default();
        // A type brings its constructors along, whatever their names.
        let types: Vec<Target> = found.iter().map(|binding| target_of(binding, &last.name)).collect();
        found.retain(|it| !matches!(it, Binding::Constructor(it) if types.contains(&Target::Item(it.ty.clone()))));
        match whole {
            Some(whole) => {
                let steps: Vec<Span> = parent.iter().map(|step| self.span(step)).collect();
                self.spelled_namespace(&steps, whole.rsplit_once('.').map_or("", |(outer, _)| outer), Role::Read);
                found.push(Binding::Namespace(whole));
            }
            None => self.import_source(parent),
        }
        if found.is_empty() {
            found.extend(find_data_type(reader, from, &parent_path).and_then(|ty| constructor_of(ty, &last.name)));
        }
        found.dedup();
        let form = if found.len() > 1 { Form::SharedImport } else { Form::Import };
        found.iter().for_each(|binding| self.emit(self.binding_mention(last, binding, form)));
    }

    /// Visits the namespace or the `data` type that something is imported from.
    fn import_source(&mut self, path: &[Ident]) {
        let (reader, from, text) = (self.around.reader, self.around.scope.namespace(), dotted(path));
        let steps: Vec<Span> = path.iter().map(|step| self.span(step)).collect();
        if let Some(namespace) = find_namespace(reader, from, &text) {
            self.spelled_namespace(&steps, &namespace, Role::Read);
        } else if let (Some(ty), Some((&last, outer))) = (find_data_type(reader, from, &text), steps.split_last()) {
            self.spelled_namespace(outer, ty.id.namespace(), Role::Read);
            self.emit(self.item_mention(last, &ty.id, Form::Qualified));
        }
    }
}
