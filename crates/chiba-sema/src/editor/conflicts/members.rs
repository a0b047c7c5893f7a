//! Conflicts of a field, a method or a constructor: with its type's other members, and with code that needs its spelling.

use chiba_syntax::surface::{Expr, ExprId, PatId, Site};

use super::Conflict;
use crate::declared::{Builtin, Implementation, signature};
use crate::editor::mention::{Kind, Mention, Target};
use crate::editor::places::{is_implicit_method, readers_of};
use crate::infer::{field_of, inference};
use crate::items::{Item, items_of};
use crate::names::{resolution, scope};
use crate::reads::Reader;
use crate::ty::{Head, Known, Requirement, Ty};

pub(super) fn check(reader: &Reader<'_>, mention: &Mention, new: &str) -> Result<(), Conflict> {
    let db = reader.db;
    let (id, ty) = match &mention.target {
        Target::Field(id, _) | Target::Constructor(id, _) => (id, Ty::app(Head::Named(id.clone()), Vec::new())),
        Target::Item(id) if let Some(ty) = reader.item(id).and_then(|it| signature(db, it).receiver.clone()) => {
            (id, ty)
        }
        _ => return Ok(()),
    };
    if mention.kind == Kind::Method && is_implicit_method(new) {
        return Err(Conflict::new(format!("the language calls any method named `{new}`")));
    }
    let member = Member { reader, heads: related_heads(&ty), kind: mention.kind, name: mention.target.name(db) };
    let def = ty.named().and_then(|id| reader.type_def(id));
    let has_method = |namespace: &str| {
        reader.methods(namespace).is_some_and(|table| member.heads.iter().any(|head| !table.get(head, new).is_empty()))
    };
    let taken = || Conflict::new(format!("`{}` already has a member `{new}`", ty.show(&[])));
    if field_of(reader, &ty, new).is_some()
        || def.is_some_and(|def| def.variant_index(new).is_some())
        || member.heads.iter().any(|head| has_method(head.home()))
    {
        return Err(taken());
    }
    for namespace in readers_of(reader, id.namespace()) {
        if has_method(namespace.name(db)) {
            return Err(taken());
        }
        for item in items_of(db, namespace) {
            let (Some(_), Some(source)) = (item.body(db), item.source(db)) else { continue };
            let resolution = resolution(db, item);
            let mut imported = scope(db, item.region(db)).method_sources().chain(&resolution.method_sources);
            let names_either = [member.name, new].iter().any(|name| resolution.member_names.contains(*name));
            if names_either && imported.any(|namespace| has_method(namespace)) {
                return Err(taken());
            }
            if let Some(site) = member.spelling_needed_by(item) {
                let reason = format!("`{}` is asked for by its spelling", member.name);
                return Err(Conflict::new(reason).at(source.file, source.map.span(site)));
            }
        }
    }
    Ok(())
}

/// The type's head, and that of its view or of the type that it is a view of, since a call tries both.
fn related_heads(ty: &Ty) -> Vec<Head> {
    let viewed = match ty.known() {
        Some(Known::Str) => Ty::STRING.head(),
        Some(Known::Slice) => Some(Head::Array),
        _ => ty.view().and_then(|view| view.head()),
    };
    ty.head().into_iter().chain(viewed).collect()
}

struct Member<'a, 'db> {
    reader: &'a Reader<'db>,
    heads: Vec<Head>,
    kind: Kind,
    name: &'a str,
}

impl<'db> Member<'_, 'db> {
    fn belongs_to(&self, ty: &Ty) -> bool {
        ty.head().is_some_and(|head| self.heads.contains(&head))
    }

    fn meets(&self, requirements: &[Requirement], args: &[Ty]) -> bool {
        requirements
            .iter()
            .any(|it| it.access.member() == Some(self.name) && self.belongs_to(&it.subject.substitute(args)))
    }

    /// A place in a body where the member meets a row, an obligation, a `dyn`, a plain record or a tuple's tag.
    fn spelling_needed_by(&self, item: Item<'db>) -> Option<Site> {
        let db = self.reader.db;
        let (body, inference) = (item.body(db).as_ref()?, inference(db, item));
        let call = inference.callees.iter().find(|callee| match callee.convention.implementation {
            Implementation::Builtin(Builtin::ToTuple | Builtin::FromTuple) => {
                self.kind == Kind::Constructor && callee.type_args.iter().any(|ty| self.belongs_to(ty))
            }
            _ if callee.type_args.is_empty() => false,
            _ => self
                .reader
                .item(&callee.id)
                .is_some_and(|it| self.meets(&self.reader.scheme(it).requirements, &callee.type_args)),
        });
        let conversions = inference.coercions.iter().filter(|&(&value, to)| {
            let from = inference.expr_type(value);
            match to.dyn_members() {
                Some(members) => self.belongs_to(from) && members.fields().any(|(name, _)| name == self.name),
                None => {
                    let is_literal = matches!(body[value], Expr::Record { head: None, .. });
                    self.kind == Kind::Field && !is_literal && self.belongs_to(to) && from.fields().next().is_some()
                }
            }
        });
        let converted = conversions.map(|(&value, _)| value).min_by_key(|value| value.0);
        let exprs = (0..body.exprs.len() as u32).map(|id| (ExprId(id).into(), inference.expr_type(ExprId(id))));
        let patterns = (0..body.pats.len() as u32).map(|id| (PatId(id).into(), inference.pat_type(PatId(id))));
        let bounded = || exprs.chain(patterns).find(|(_, ty)| self.meets_bound_in(ty)).map(|(site, _)| site);
        call.map(|callee| callee.site).or(converted).map(Site::from).or_else(bounded)
    }

    fn meets_bound_in(&self, ty: &Ty) -> bool {
        let def = ty.named().filter(|_| !ty.args().is_empty()).and_then(|id| self.reader.type_def(id));
        def.is_some_and(|def| self.meets(&def.bounds.members, ty.args()))
            || ty.args().iter().any(|it| self.meets_bound_in(it))
    }
}
