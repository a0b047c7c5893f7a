//! All that a namespace declares, for a search by name.

use chiba_syntax::Span;
use chiba_syntax::surface::{Ident, ItemKind};

use super::mention::Kind;
use crate::db::{Db, Namespace, SourceFile};
use crate::files::surface_of;
use crate::items::items_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Declaration<'db> {
    /// With its type for a method, and in full for a namespace.
    pub name: &'db str,
    pub kind: Kind,
    /// The path of the namespace or the type that holds it.
    pub container: &'db str,
    pub file: SourceFile,
    pub span: Span,
}

/// Visits the namespace itself, its items, and their fields and constructors.
pub fn for_each_declaration<'db>(db: &'db dyn Db, namespace: Namespace, mut visit: impl FnMut(Declaration<'db>)) {
    let name = namespace.name(db);
    if let Some(&file) = namespace.files(db).first()
        && let Some(region) = surface_of(db, file).regions.iter().find(|it| it.namespace == *name)
        && !region.span.range().is_empty()
    {
        visit(Declaration { name, kind: Kind::Namespace, container: "", file, span: region.span });
    }
    for item in items_of(db, namespace) {
        let (id, header, Some(source)) = (item.id(db), item.header(db), item.source(db)) else { continue };
        let (file, span) = (source.file, source.map.span(header.name.site));
        visit(Declaration { name: id.key(), kind: Kind::of(header), container: name, file, span });
        let mut member = |name: &'db Ident, kind| {
            let (container, span) = (id.path().as_str(), source.map.span(name.site));
            visit(Declaration { name: &name.name, kind, container, file, span });
        };
        match &header.kind {
            ItemKind::Record { fields, .. } | ItemKind::Union { fields, .. } => {
                fields.iter().flat_map(|field| &field.name).for_each(|name| member(name, Kind::Field));
            }
            ItemKind::Data { variants, .. } => variants.iter().for_each(|it| member(&it.name, Kind::Constructor)),
            _ => {}
        }
    }
}
