//! The members of a declared type.

use std::hash::{Hash, Hasher};

use chiba_syntax::surface::{FieldDecl, Integrity, ItemKind, Name, SendMark, VariantDecl, Visibility};
use rustc_hash::FxHashMap;

use crate::checks::attributes::{self, Position};
use crate::checks::{Need, mark_of};
use crate::db::Db;
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::items::Item;
use crate::names::{Bounds, Lookup, TypeReader, scope};
use crate::reads::Reader;
use crate::ty::{Head, Ty};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TypeDef {
    pub arity: usize,
    pub bounds: Bounds,
    pub shape: Shape,
    /// Its shape is a record's, but its fields share their bytes.
    pub is_union: bool,
    /// The position of each field or variant.
    by_name: FxHashMap<Name, usize>,
    pub problems: Problems,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Record(Vec<FieldDef>),
    Data(Vec<VariantDef>),
    Alias(Ty),
    /// Damaged or unsupported. No checked type names it.
    Opaque,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldDef {
    pub name: Name,
    pub visibility: Visibility,
    pub ty: Ty,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct VariantDef {
    pub name: Name,
    pub visibility: Visibility,
    pub payload: Vec<Ty>,
}

impl Hash for TypeDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { arity, bounds, shape, is_union, by_name: _, problems } = self;
        (arity, bounds, shape, is_union, problems).hash(state);
    }
}

impl TypeDef {
    pub fn field(&self, name: &str) -> Option<&FieldDef> {
        let Shape::Record(fields) = &self.shape else { return None };
        Some(&fields[*self.by_name.get(name)?])
    }

    pub fn variants(&self) -> &[VariantDef] {
        if let Shape::Data(variants) = &self.shape { variants } else { &[] }
    }

    pub fn variant_index(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied().filter(|_| matches!(self.shape, Shape::Data(_)))
    }

    /// The types of all fields and payloads, or an alias's target.
    pub fn member_types(&self) -> Vec<&Ty> {
        match &self.shape {
            Shape::Record(fields) => fields.iter().map(|field| &field.ty).collect(),
            Shape::Data(variants) => variants.iter().flat_map(|variant| &variant.payload).collect(),
            Shape::Alias(target) => vec![target],
            Shape::Opaque => Vec::new(),
        }
    }
}

#[salsa::tracked]
pub(crate) fn type_def<'db>(db: &'db dyn Db, item: Item<'db>) -> TypeDef {
    let (header, reader) = (item.header(db), Reader::for_item(db, item));
    let mut problems = Problems::default();
    let generics: Vec<Name> = header.generics.iter().map(|generic| generic.name.name.clone()).collect();
    let own_type = Ty::app(Head::Named(item.id(db).clone()), (0..generics.len() as u32).map(Ty::Param).collect());
    let mut types = TypeReader {
        lookup: Lookup { reader: &reader, scope: scope(db, item.region(db)), block_imports: &[] },
        generics: &generics,
        self_type: Some(&own_type).filter(|_| !matches!(header.kind, ItemKind::Alias(_))),
        problems: &mut problems,
    };
    if header.integrity == Integrity::Damaged {
        types.problems.mute();
    }
    let generic_names = header.generics.iter().map(|generic| &generic.name);
    types.problems.reject_repeats(Code::DuplicateDefinition, "type parameter", generic_names);
    let mut bounds = Bounds::default();
    for (generic, subject) in header.generics.iter().zip(own_type.args()) {
        types.read_bounds(subject, &generic.bounds, &mut bounds);
    }
    if let (ItemKind::Alias(_), Some(member)) = (&header.kind, bounds.members.first()) {
        let diagnostic = Diagnostic::new(Code::InvalidRow, member.origin.clone(), "an alias cannot ask for members");
        types.problems.report(diagnostic.help("put the row on the type or the function that uses them"));
    }
    bounds.anchor(item.id(db));
    if let Some(SendMark::Send(site)) = mark_of(header) {
        types.problems.require(site, Need::Send, &own_type);
    }
    let shape = match &header.kind {
        _ if header.integrity == Integrity::Damaged => Shape::Opaque,
        ItemKind::Alias(target) => Shape::Alias(types.read_alias(item.id(db), target)),
        ItemKind::Record { fields, .. } | ItemKind::Union { fields, .. } => {
            Shape::Record(read_fields(db, &mut types, fields))
        }
        ItemKind::Data { variants, .. } => Shape::Data(read_variants(db, &mut types, variants)),
        ItemKind::Interface => {
            types
                .problems
                .report(Diagnostic::unsupported(header.name.site, "interfaces").note("they belong to level 2"));
            Shape::Opaque
        }
        ItemKind::Function(_) | ItemKind::Static { .. } => Shape::Opaque,
    };
    let names: Vec<&Name> = match &shape {
        Shape::Record(fields) => fields.iter().map(|field| &field.name).collect(),
        Shape::Data(variants) => variants.iter().map(|variant| &variant.name).collect(),
        Shape::Alias(_) | Shape::Opaque => Vec::new(),
    };
    let by_name = names.into_iter().cloned().enumerate().rev().map(|(index, name)| (name, index)).collect();
    let is_union = matches!(header.kind, ItemKind::Union { .. });
    TypeDef { arity: generics.len(), bounds, shape, is_union, by_name, problems }
}

fn read_fields(db: &dyn Db, types: &mut TypeReader<'_, '_>, fields: &[FieldDecl]) -> Vec<FieldDef> {
    types.problems.reject_repeats(Code::DuplicateField, "field", fields.iter().filter_map(|field| field.name.as_ref()));
    let read = |field: &FieldDecl| {
        attributes::check_known(db, &field.attributes, Position::Inner, types.problems);
        let ty = types.read(&field.ty);
        Some(FieldDef { name: field.name.as_ref()?.name.clone(), visibility: field.visibility, ty })
    };
    fields.iter().filter_map(read).collect()
}

fn read_variants(db: &dyn Db, types: &mut TypeReader<'_, '_>, variants: &[VariantDecl]) -> Vec<VariantDef> {
    types.problems.reject_repeats(Code::DuplicateDefinition, "variant", variants.iter().map(|variant| &variant.name));
    let read = |variant: &VariantDecl| {
        let payload_names = variant.payload.iter().filter_map(|part| part.name.as_ref());
        types.problems.reject_repeats(Code::DuplicateField, "field", payload_names);
        for attributes in variant.payload.iter().map(|part| &part.attributes).chain([&variant.attributes]) {
            attributes::check_known(db, attributes, Position::Inner, types.problems);
        }
        let payload = variant.payload.iter().map(|part| types.read(&part.ty)).collect();
        VariantDef { name: variant.name.name.clone(), visibility: variant.visibility, payload }
    };
    variants.iter().map(read).collect()
}
