//! The names in an item's header, and in written types.

use std::sync::Arc;

use chiba_syntax::surface::{Bound, Ident, ItemEntry, ItemKind, Name, Param, Receiver, Row, TypeExpr, TypeKind};
use chiba_syntax::{Span, TokenKind};

use super::Walker;
use crate::declared::signature;
use crate::editor::mention::{Form, Kind, Mention, Role, Target};
use crate::items::{Item, ItemId};
use crate::names::Want;
use crate::ty::{Head, Ty};

impl<'db> Walker<'_, '_, 'db> {
    pub(super) fn header(&mut self, entry: &'db ItemEntry, id: ItemId, checked: Option<Item<'db>>) {
        let (item, kind) = (&*entry.item, Kind::of(&entry.item));
        self.map = &entry.map;
        self.around.owner = Some(id.clone());
        self.around.generics = item.generics.iter().map(|generic| generic.name.name.clone()).collect();
        self.self_type =
            matches!(kind, Kind::Record | Kind::Data).then(|| Ty::app(Head::Named(id.clone()), Vec::new()));
        if let Some(checked) = checked.filter(|_| matches!(item.kind, ItemKind::Function(_))) {
            let signature = signature(self.around.reader.db, checked);
            self.around.generics.clone_from(&signature.generics);
            self.self_type.clone_from(&signature.receiver);
        }

        let form = if kind == Kind::Method { Form::Qualified } else { Form::Global };
        self.define(&item.name, Target::Item(id.clone()), kind, form);
        for generic in &item.generics {
            self.define_type_parameter(&generic.name);
            self.bounds(&generic.bounds);
        }
        match &item.kind {
            ItemKind::Function(function) => {
                function.receiver.iter().for_each(|receiver| self.receiver(receiver));
                function.params.iter().flat_map(|param| &param.ty).chain(&function.result).for_each(|ty| self.ty(ty));
                if let Some(checked) = checked.filter(|_| function.external.is_some()) {
                    self.foreign_parameters(&function.params, checked);
                }
            }
            ItemKind::Static { ty } => ty.iter().for_each(|ty| self.ty(ty)),
            ItemKind::Alias(ty) => self.ty(ty),
            ItemKind::Record { fields, .. } | ItemKind::Union { fields, .. } => {
                for field in fields {
                    if let Some(name) = &field.name {
                        self.define(name, Target::Field(id.clone(), name.name.clone()), Kind::Field, Form::Qualified);
                    }
                    self.ty(&field.ty);
                }
            }
            ItemKind::Data { variants, .. } => {
                for variant in variants {
                    let target = Target::Constructor(id.clone(), variant.name.name.clone());
                    self.define(&variant.name, target, Kind::Constructor, Form::Global);
                    variant.payload.iter().for_each(|part| self.ty(&part.ty));
                }
            }
            ItemKind::Interface => {}
        }
    }

    fn foreign_parameters(&mut self, params: &[Param], item: Item<'db>) {
        for (param, ty) in params.iter().zip(&signature(self.around.reader.db, item).params) {
            if let Some(span) = foreign_parameter_name(self.text, self.map.span(param.site)) {
                let mention = Mention::new(span, Target::Local(self.file, span), Kind::Parameter, Form::Bare);
                self.emit(Mention { ty: ty.clone(), ..mention }.role(Role::Definition));
            }
        }
    }

    fn type_parameter(&self, name: &Name) -> Option<Target> {
        let owner = self.around.owner.as_ref().filter(|_| self.around.generics.contains(name))?;
        Some(Target::TypeParameter(owner.clone(), name.clone()))
    }

    fn define_type_parameter(&mut self, name: &Ident) {
        if let Some(target) = self.type_parameter(&name.name) {
            self.define(name, target, Kind::TypeParameter, Form::Global);
        }
    }

    /// Says whether the name is a type parameter, or `Self`.
    pub(super) fn local_type(&mut self, name: &Ident, form: Form) -> bool {
        let mention = match (self.type_parameter(&name.name), &self.self_type) {
            (Some(target), _) => Mention::new(self.span(name), target, Kind::TypeParameter, form),
            (None, Some(ty)) if name.name == "Self" => match ty.named().filter(|_| !ty.is_dyn()) {
                Some(id) => self.item_mention(self.span(name), id, Form::Implied),
                None => {
                    let target = Target::Builtin(ty.show(&self.around.generics).into());
                    Mention::new(self.span(name), target, Kind::Type, Form::Implied)
                }
            },
            (None, _) => return false,
        };
        self.emit(mention);
        true
    }

    fn receiver(&mut self, receiver: &Receiver) {
        self.path(&receiver.path, Want::Type, Form::Global);
        for arg in &receiver.args {
            self.receiver_argument(&arg.ty);
            self.bounds(&arg.bounds);
        }
    }

    fn receiver_argument(&mut self, ty: &TypeExpr) {
        match &ty.kind {
            TypeKind::Path { path, .. } if path.len() == 1 && self.around.generics.contains(&path[0].name) => {
                self.define_type_parameter(&path[0]);
            }
            TypeKind::Path { path, args } => {
                self.type_path(path);
                args.iter().for_each(|arg| self.receiver_argument(arg));
            }
            TypeKind::Tuple(parts) => parts.iter().for_each(|part| self.receiver_argument(part)),
            _ => self.ty(ty),
        }
    }

    pub(super) fn type_path(&mut self, path: &[Ident]) {
        if !matches!(path, [only] if self.local_type(only, Form::Global)) {
            self.path(path, Want::Type, Form::Global);
        }
    }

    pub(super) fn ty(&mut self, ty: &TypeExpr) {
        match &ty.kind {
            TypeKind::Missing | TypeKind::Atom(_) => {}
            TypeKind::Path { path, args } => {
                self.type_path(path);
                args.iter().for_each(|arg| self.ty(arg));
            }
            TypeKind::Tuple(parts) => parts.iter().for_each(|part| self.ty(part)),
            TypeKind::Record(fields) => self.written_members(fields, Some(sorted_names(fields))),
            TypeKind::Row(row) => self.row(row, None),
            TypeKind::Function { params, result, .. } => params.iter().chain([&**result]).for_each(|it| self.ty(it)),
            TypeKind::Dyn(bounds) => {
                for bound in bounds {
                    if let Bound::Row(row, _) = bound {
                        self.row(row, Some(sorted_names(&row.members)));
                    }
                }
            }
            TypeKind::Marked(inner, _) => self.ty(inner),
        }
    }

    fn bounds(&mut self, bounds: &[Bound]) {
        for bound in bounds {
            match bound {
                Bound::Named(ty) => self.ty(ty),
                Bound::Row(row, _) => self.row(row, None),
                Bound::Send(_) => {}
            }
        }
    }

    fn row(&mut self, row: &Row, among: Option<Arc<[Name]>>) {
        self.around.generics.push(row.name.name.clone());
        self.define_type_parameter(&row.name);
        self.written_members(&row.members, among);
        self.around.generics.pop();
    }

    fn written_members(&mut self, members: &[(Ident, TypeExpr)], among: Option<Arc<[Name]>>) {
        for (name, ty) in members {
            self.define(name, Target::Member(name.name.clone(), among.clone()), Kind::Field, Form::Qualified);
            self.ty(ty);
        }
    }
}

/// An extern has no body to keep its patterns, so the name is read from the parameter's text.
pub(in crate::editor) fn foreign_parameter_name(text: &str, param: Span) -> Option<Span> {
    let first = chiba_syntax::parse(&text[param.range()]).token_at(0).filter(|it| it.kind == TokenKind::Ident)?;
    Some(Span { start: param.start, end: param.start + first.span.end })
}

fn sorted_names(members: &[(Ident, TypeExpr)]) -> Arc<[Name]> {
    let mut names: Vec<Name> = members.iter().map(|(name, _)| name.name.clone()).collect();
    names.sort();
    names.into()
}
