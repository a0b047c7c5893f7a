//! What a name refers to, as source text with the inferred types filled in.

use std::fmt::Display;

use chiba_syntax::surface::{
    self, Bound, Expr, FieldDecl, Function, ItemKind, Name, ParamKind, Pat, PatId, VariantDecl, Visibility,
};

use super::mention::{Kind, Mention, Target};
use super::walk::foreign_parameter_name;
use crate::db::Db;
use crate::declared::signature;
use crate::infer::Scheme;
use crate::items::{Item, ItemId, Source};
use crate::reads::Reader;
use crate::ty::Ty;

/// A type with more is cut short.
const MOST_MEMBERS: usize = 24;
/// A type's members take a line each if one line would be longer.
const WIDEST_LINE: usize = 80;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Description {
    /// The path of the namespace or the type that holds it.
    pub container: Option<String>,
    pub declaration: String,
    /// What each type parameter stands for at the mention, as in `T = i64`.
    pub instance: Vec<String>,
}

pub fn describe(db: &dyn Db, mention: &Mention) -> Option<Description> {
    let (reader, name) = (Reader::untracked(db), mention.target.name(db));
    let owner = mention.owner.as_ref().and_then(|id| reader.item(id));
    let generics = owner.filter(|it| it.body(db).is_some()).map_or(&[][..], |it| &reader.scheme(it).generics);
    let ty = mention.ty.as_ref().filter(|ty| **ty != Ty::Error).map(|ty| ty.show(generics));
    let typed = ty.as_ref().map_or_else(|| name.into(), |ty| format!("{name}: {ty}"));
    let in_type = |id: &ItemId| Some(id.path().to_string());
    let mut instance = Vec::new();
    let (container, declaration) = match &mention.target {
        Target::Local(..) if mention.kind == Kind::Variable => (None, format!("let {typed}")),
        Target::Local(..) | Target::Member(..) => (None, typed),
        Target::Label(..) => (None, format!(":{name}")),
        Target::Namespace(path) => (None, format!("namespace {path}")),
        Target::Builtin(_) => (None, format!("type {name}")),
        Target::TypeParameter(id, _) => {
            let declared = reader.header(id).and_then(|it| it.generics.iter().find(|it| it.name.name == name));
            (None, bounded(name, declared.map_or(&[], |it| &it.bounds)))
        }
        Target::Field(id, _) => {
            let header = reader.header(id)?;
            let (ItemKind::Record { fields, .. } | ItemKind::Union { fields, .. }) = &header.kind else { return None };
            let declared = fields.iter().find(|it| it.name.as_ref().is_some_and(|it| it.name == name))?;
            (in_type(id), if header.generics.is_empty() || ty.is_none() { field(declared) } else { typed })
        }
        Target::Constructor(id, _) => {
            let ItemKind::Data { variants, .. } = &reader.header(id)?.kind else { return None };
            (in_type(id), variant(variants.iter().find(|it| it.name.name == name)?))
        }
        Target::Item(id) => {
            let item = reader.item(id)?;
            if !mention.type_args.is_empty() {
                let scheme = reader.scheme(item);
                let args = scheme.generics.iter().zip(&mention.type_args).enumerate();
                let shown = args.filter(|(index, (_, ty))| is_shown(scheme, *index) && !ty.has_error());
                instance.extend(shown.map(|(_, (name, ty))| format!("{name} = {}", ty.show(generics))));
            }
            (Some(id.namespace().into()), declaration(&reader, item))
        }
    };
    Some(Description { container, declaration, instance })
}

fn joined(parts: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(separator)
}

/// Nothing for an empty list.
fn enclosed(open: &str, parts: impl IntoIterator<Item = String>, close: &str) -> String {
    let list = joined(parts, ", ");
    if list.is_empty() { list } else { format!("{open}{list}{close}") }
}

fn bounded(subject: impl Display, bounds: &[Bound]) -> String {
    if bounds.is_empty() { subject.to_string() } else { format!("{subject}: {}", joined(bounds, " + ")) }
}

fn privacy(visibility: Visibility) -> &'static str {
    if visibility == Visibility::Private { "private " } else { "" }
}

fn field(field: &FieldDecl) -> String {
    format!("{}{}: {}", privacy(field.visibility), field.name.as_ref().map_or("_", |name| &name.name), field.ty)
}

pub(super) fn payload(variant: &VariantDecl) -> impl Iterator<Item = String> {
    variant.payload.iter().map(|part| match &part.name {
        Some(name) => format!("{}: {}", name.name, part.ty),
        None => part.ty.to_string(),
    })
}

fn variant(variant: &VariantDecl) -> String {
    format!("{}{}{}", privacy(variant.visibility), variant.name.name, enclosed("(", payload(variant), ")"))
}

fn braced(mut members: Vec<String>) -> String {
    if members.len() > MOST_MEMBERS {
        members.truncate(MOST_MEMBERS);
        members.push("/* … */".into());
    }
    match members.join(", ") {
        line if line.is_empty() => "{}".into(),
        line if line.len() <= WIDEST_LINE => format!("{{ {line} }}"),
        _ => format!("{{\n    {}\n}}", members.join(",\n    ")),
    }
}

fn listed_generics(header: &surface::Item) -> impl Iterator<Item = String> {
    header.generics.iter().map(|generic| bounded(&generic.name.name, &generic.bounds))
}

pub(super) fn generic_name(header: &surface::Item) -> String {
    format!("{}{}", header.name.name, enclosed("[", listed_generics(header), "]"))
}

fn declaration<'db>(reader: &Reader<'db>, item: Item<'db>) -> String {
    let header = item.header(reader.db);
    let name = generic_name(header);
    let nominal = |keyword: &str, send: &Option<surface::SendMark>, members: Vec<String>| {
        format!("{keyword} {name}{} = {}", send.map(|mark| format!(" {mark}")).unwrap_or_default(), braced(members))
    };
    let text = match &header.kind {
        ItemKind::Function(written) => function(reader, item, written),
        ItemKind::Static { ty: Some(ty) } => format!("def {name}: {ty}"),
        ItemKind::Static { ty: None } => format!("def {name}: {}", reader.scheme(item).result.show(&[])),
        ItemKind::Alias(target) => format!("type {name} = {target}"),
        ItemKind::Record { fields, send } => nominal("type", send, fields.iter().map(field).collect()),
        ItemKind::Union { fields, send } => nominal("union", send, fields.iter().map(field).collect()),
        ItemKind::Data { variants, send } => nominal("data", send, variants.iter().map(variant).collect()),
        ItemKind::Interface => format!("interface {name}"),
    };
    format!("{}{text}", privacy(header.visibility))
}

fn function<'db>(reader: &Reader<'db>, item: Item<'db>, written: &Function) -> String {
    let (start, params, result) = function_parts(reader, item, written);
    let external = written.external.as_ref().map(|it| format!(" = extern {:?} {:?}", &*it.abi.name, &*it.symbol.name));
    let external = external.filter(|_| !item.id(reader.db).is_prelude()).unwrap_or_default();
    format!("{start}({}): {result}{external}", params.join(", "))
}

/// What stands before the parameters, each of those, and the result.
pub(super) fn function_parts<'db>(
    reader: &Reader<'db>,
    item: Item<'db>,
    written: &Function,
) -> (String, Vec<String>, String) {
    let (db, scheme) = (reader.db, reader.scheme(item));
    let header = item.header(db);
    let show = |written: &Option<surface::TypeExpr>, inferred: Option<&Ty>| match written {
        Some(written) => written.to_string(),
        None => inferred.unwrap_or(&Ty::Error).show(&scheme.generics),
    };
    let receiver = written.receiver.as_ref().map(|receiver| {
        let args = receiver.args.iter().map(|arg| bounded(&arg.ty, &arg.bounds));
        format!("{}{}.", crate::names::dotted(&receiver.path), enclosed("[", args, "]"))
    });
    let inferred = (signature(db, item).generics.len()..scheme.generics.len()).filter(|&index| is_shown(scheme, index));
    let generics = enclosed("[", listed_generics(header).chain(inferred.map(|index| with_row(scheme, index))), "]");
    let params = written.params.iter().enumerate().map(|(index, param)| match (param.kind, &param.ty) {
        (ParamKind::SelfValue, None) => "self".into(),
        _ => format!("{}: {}", parameter_name(db, item, param, index), show(&param.ty, scheme.params.get(index))),
    });
    let start = format!("def {}{}{generics}", receiver.unwrap_or_default(), header.name.name);
    (start, params.collect(), show(&written.result, Some(&scheme.result)))
}

/// Whether a type parameter occurs in the signature, and is not just there to carry how a member is met.
fn is_shown(scheme: &Scheme, index: usize) -> bool {
    let members = scheme.requirements.iter().map(|requirement| &requirement.ty);
    let mut types = scheme.params.iter().chain([&scheme.result]).chain(members);
    scheme.generics[index] != "_" && types.any(|ty| ty.has_leaf(&|leaf| *leaf == Ty::Param(index as u32)))
}

/// An inferred type parameter, with its obligations as a row.
fn with_row(scheme: &Scheme, index: usize) -> String {
    let own = scheme.requirements.iter().filter(|it| it.subject == Ty::Param(index as u32));
    let members = own.filter_map(|it| Some(format!("{}: {}", it.access.member()?, it.ty.show(&scheme.generics))));
    format!("{}{}", scheme.generics[index], enclosed(": {r | ", members, "}"))
}

/// The first name that any clause gives to a parameter.
fn parameter_name<'db>(db: &'db dyn Db, item: Item<'db>, param: &surface::Param, index: usize) -> Name {
    let Some(body) = item.body(db) else {
        let name = item.source(db).as_ref().and_then(|Source { file, map }| {
            Some(&file.text(db)[foreign_parameter_name(file.text(db), map.span(param.site))?.range()])
        });
        return name.unwrap_or("_").into();
    };
    let column = |pattern: PatId| match &body[pattern] {
        Pat::Tuple(parts) if body.params.len() > 1 => parts.get(index).copied(),
        _ => Some(pattern),
    };
    let patterns: Vec<PatId> = match &body[body.root] {
        Expr::Match { arms, .. } if !body.clauses.is_empty() => {
            arms.iter().filter_map(|it| column(it.pattern)).collect()
        }
        _ => Vec::from_iter(body.params.get(index).copied()),
    };
    let constructors = &crate::names::resolution(db, item).patterns;
    let name = patterns.into_iter().find_map(|pattern| match &body[pattern] {
        Pat::Name(name) | Pat::Bind { name, .. } if !constructors.contains_key(&pattern) => Some(name.clone()),
        _ => None,
    });
    name.unwrap_or(Name::new_static("_"))
}
