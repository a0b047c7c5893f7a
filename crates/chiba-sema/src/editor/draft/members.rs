//! Offers of fields and methods.

use chiba_syntax::Span;
use chiba_syntax::surface::{BinaryOp, Expr, Name};

use super::names::Role;
use super::offers::{Offers, Thing};
use crate::declared::Shape;
use crate::infer::method_namespaces;
use crate::names::{Binding, Global, Res, Want};
use crate::ty::{Access, Head, Ty};

/// What stands before the dot.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Value,
    Type,
}

impl Offers<'_, '_> {
    /// What may follow the dot of the `base.name` at `span`.
    pub fn members(&mut self, span: Span) -> Option<()> {
        let code = self.draft.code.as_ref()?;
        let id = code.expr_at(span)?;
        let Expr::Member { base, .. } = code.body[id] else { return None };
        self.expected = code.types.expected.get(&id);
        if let Some(Global::Type(ty)) = code.resolution.global(base) {
            // A constructor of the type's name wins if one of its own methods follows.
            if let Expr::Name(name) = &code.body[base]
                && let Some(Binding::Constructor(it)) = self.draft.lookup().find_quietly(name, Want::Qualifier)
                && let Some(def) = self.draft.reader.type_def(&it.ty)
                && def.variants().get(it.index as usize).is_some_and(|variant| variant.payload.is_empty())
            {
                self.methods(&Ty::app(Head::Named(it.ty), vec![Ty::Error; def.arity]), Owner::Value);
            }
            self.type_members(ty);
        } else if code.resolution.of(id) != Res::Error {
            self.value_members(code.type_of(base)?);
        } else {
            let path = Vec::from_iter(code.body.as_path(base)?.into_iter().map(|step| step.name));
            self.after_path(&path, Role::Value);
        }
        Some(())
    }

    /// The fields that may be named in the record, update or pattern at `span`. Until its first field has a colon,
    /// a record reads as a block, and an update as an operation.
    pub fn record_fields(&mut self, span: Span) -> Option<()> {
        let code = self.draft.code.as_ref()?;
        let ty = match code.expr_at(span).map(|id| (id, &code.body[id])) {
            Some((id, Expr::Record { head: Some(_), .. })) => code.type_of(id),
            Some((id, Expr::Record { .. } | Expr::Block { .. })) => code.types.expected.get(&id),
            Some((_, Expr::Update { base, .. } | Expr::Binary(BinaryOp::BitOr, base, _))) => code.type_of(*base),
            _ => code.pattern_type_at(span),
        };
        self.fields(ty.filter(|ty| ty.args_of(&Head::Tuple).is_none())?)
    }

    fn value_members(&mut self, ty: &Ty) {
        self.fields(ty);
        // As in `r.x := v`.
        if let Some([content]) = ty.args_of(&Head::Ref) {
            self.fields(content);
        }
        self.methods(ty, Owner::Value);
    }

    pub(super) fn type_members(&mut self, ty: &Ty) {
        if let Some(id) = ty.named() {
            self.constructors(id, Thing::Constructor);
        }
        self.methods(ty, Owner::Type);
    }

    /// `None` for a type that has none to see.
    fn fields(&mut self, ty: &Ty) -> Option<()> {
        let shape = ty.named().and_then(|id| Some((id, &self.draft.reader.type_def(id)?.shape)));
        let fields: Vec<(Name, Thing)> = match (ty.head(), shape) {
            (_, Some((id, Shape::Record(fields)))) => {
                let visible = fields.iter().filter(|field| self.can_see(field.visibility, id));
                visible
                    .map(|it| (it.name.clone(), Thing::Field(it.ty.substitute(ty.args()), Some(id.clone()))))
                    .collect()
            }
            (Some(Head::Tuple), _) => {
                let numbered = ty.args().iter().zip(1..);
                numbered.map(|(ty, number)| (format!("_{number}").into(), Thing::Field(ty.clone(), None))).collect()
            }
            (Some(_), _) => match ty.dyn_members() {
                Some(all) => all.fields().map(|(name, ty)| (name.clone(), Thing::Member(ty.clone()))).collect(),
                None => ty.fields().map(|(name, ty)| (name.clone(), Thing::Field(ty.clone(), None))).collect(),
            },
            (None, _) => self.required_members(ty),
        };
        let found = (!fields.is_empty()).then_some(());
        fields.into_iter().for_each(|(name, thing)| self.add(&name, || thing));
        found
    }

    /// What a row, or the rest of the body, asks of a type parameter.
    fn required_members(&self, ty: &Ty) -> Vec<(Name, Thing)> {
        let all = self.draft.code.iter().flat_map(|code| &code.types.requirements);
        let named = all.filter(|it| it.subject == *ty && *ty != Ty::Error).filter_map(|it| match &it.access {
            Access::Member(name) | Access::Call(name) | Access::Field(name) => Some((name, &it.ty)),
            _ => None,
        });
        named.map(|(name, ty)| (name.clone(), Thing::Member(ty.clone()))).collect()
    }

    fn methods(&mut self, ty: &Ty, owner: Owner) {
        let (draft, reader) = (self.draft, &self.draft.reader);
        let mut found = Vec::new();
        for ty in [Some(ty.clone()), ty.view()].iter().flatten() {
            let Some(head) = ty.head() else { continue };
            let in_body = draft.code.iter().flat_map(|code| &code.resolution.method_sources);
            let imported = draft.scope.method_sources().chain(in_body).map(Name::as_str);
            for namespace in method_namespaces(draft.scope.namespace(), &head, imported) {
                let all = reader.methods(namespace).into_iter().flat_map(|table| table.all(&head));
                found.extend(all.filter(|(_, it)| it.receiver.overlaps(ty) && self.can_see(it.visibility, &it.id)));
            }
        }
        let mut ranked = Vec::new();
        for (name, method) in found {
            let takes_self = reader.item(&method.id).is_some_and(|item| reader.signature(item).takes_self);
            if takes_self || owner == Owner::Type {
                // An operator's method is seldom called by name, nor one with `self` through its type.
                ranked.push(((takes_self, name.starts_with("op_"), name), &method.id));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().for_each(|((.., name), id)| self.add(name, || Thing::Item(id.clone())));
    }
}
