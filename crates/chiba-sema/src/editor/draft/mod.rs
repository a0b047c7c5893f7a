//! Questions about text that is being typed.
//!
//! The asker parses a copy of the file in which the text at the cursor is finished. The one definition around the
//! cursor is then resolved and inferred from that copy, against the checked program and outside all queries.

mod calls;
mod locals;
mod members;
mod names;
mod offers;
mod paths;

use chiba_syntax::Span;
use chiba_syntax::surface::{self, Body, Expr, ExprId, Integrity, ItemEntry, Name, PatId, SourceMap, Statement};

pub use calls::{Callable, Calling};
pub use names::Role;
pub use offers::{Extent, Offer, OfferKind, Offers};

use crate::db::{Db, SourceFile};
use crate::declared::signature;
use crate::files::enabled_file;
use crate::infer::{Sketch, sketch};
use crate::items::{Item, Region, collected};
use crate::names::{Imported, Lookup, Resolution, Scope, resolve, scope};
use crate::reads::Reader;
use crate::ty::Ty;

/// What is known at one place of the copy.
pub struct Draft<'db> {
    reader: Reader<'db>,
    scope: &'db Scope,
    block_imports: Vec<Imported>,
    generics: Vec<Name>,
    self_type: Option<Ty>,
    /// The innermost last.
    locals: Vec<PatId>,
    code: Option<Code>,
}

struct Code {
    body: Body,
    map: SourceMap,
    resolution: Resolution,
    types: Sketch,
}

/// The part of the copy that holds the cursor. Up to the cursor, the copy has the file's own offsets.
pub struct Surroundings<'a> {
    pub region: &'a surface::Region,
    pub item: Option<&'a ItemEntry>,
    pub offset: u32,
}

impl<'db> Draft<'db> {
    /// `None` in a namespace that `compile_if` turns off.
    pub fn new(db: &'db dyn Db, file: SourceFile, around: &Surroundings<'_>) -> Option<Self> {
        let reader = Reader::untracked(db);
        let region = checked_region(db, file, around.region)?;
        let item = around.item.and_then(|entry| checked_item(&reader, file, &around.region.namespace, entry));
        let written = around.item.iter().flat_map(|entry| &entry.item.generics).map(|it| it.name.name.clone());
        let mut generics = item.map_or(Vec::new(), |item| signature(db, item).generics.clone());
        generics.extend(written.filter(|name| !generics.contains(name)).collect::<Vec<_>>());
        let mut draft = Self {
            scope: scope(db, region),
            block_imports: vec![unfinished_import()],
            generics,
            self_type: item.and_then(|item| signature(db, item).receiver.clone()),
            locals: Vec::new(),
            code: None,
            reader,
        };
        if let (Some(item), Some(ItemEntry { body: Some(body), map, .. })) = (item, around.item) {
            let body = without_fences(body);
            let resolution = resolve(&draft.reader, item, &body, vec![unfinished_import()]);
            let types = sketch(db, item, &body, &resolution);
            let code = Code { body, map: SourceMap::clone(map), resolution, types };
            draft.enter(&code, around.offset);
            draft.code = Some(code);
        }
        Some(draft)
    }

    fn lookup(&self) -> Lookup<'_, 'db> {
        Lookup { reader: &self.reader, scope: self.scope, block_imports: &self.block_imports }
    }

    fn show(&self, ty: &Ty) -> String {
        ty.show(&self.generics)
    }
}

impl Code {
    /// The innermost expression with this span.
    fn expr_at(&self, span: Span) -> Option<ExprId> {
        self.map.exprs.iter().position(|known| *known == span).map(|index| ExprId(index as u32))
    }

    fn pattern_at(&self, span: Span) -> Option<PatId> {
        self.map.pats.iter().position(|known| *known == span).map(|index| PatId(index as u32))
    }

    fn pattern_type_at(&self, span: Span) -> Option<&Ty> {
        Some(&self.types.pats[self.pattern_at(span)?.0 as usize])
    }

    fn type_of(&self, expr: ExprId) -> Option<&Ty> {
        self.types.exprs[expr.0 as usize].as_ref()
    }
}

/// Any name might come from a broken import, so beside one no time goes into suggestions for unknown names.
fn unfinished_import() -> Imported {
    Imported { integrity: Integrity::Damaged, ..Imported::default() }
}

fn checked_region<'db>(db: &'db dyn Db, file: SourceFile, copy: &surface::Region) -> Option<Region<'db>> {
    let is_same = |it: &&surface::Region| it.namespace == copy.namespace && it.span == copy.span;
    let written = enabled_file(db, file).regions.iter().flatten().find(is_same)?;
    let mut regions = collected(db, db.world().namespace(db, &copy.namespace)?).regions(db).iter().copied();
    regions.find(|region| region.source(db).as_ref().is_some_and(|it| it.file == file && it.map == written.map))
}

/// The item whose signature the copy's definition has. For one that is turned off or defined twice, a namesake will do.
fn checked_item<'db>(reader: &Reader<'db>, file: SourceFile, namespace: &str, copy: &ItemEntry) -> Option<Item<'db>> {
    let (db, name) = (reader.db, &copy.item.name);
    let entries = reader.contents(namespace)?.entries().iter().filter(|it| it.declared.id.key().ends_with(&*name.name));
    let namesakes = entries.map(|entry| entry.item).filter(|item| item.header(db).name.name == name.name);
    let is_here = |item: &Item<'db>| {
        let clauses = item.body(db).iter().flat_map(|body| &body.clauses).map(|clause| &clause.name);
        let mut names = clauses.chain([&item.header(db).name]);
        let source = item.source(db).as_ref().filter(|source| source.file == file);
        source.is_some_and(|source| names.any(|it| source.map.span(it.site) == copy.map.span(name.site)))
    };
    namesakes.clone().find(is_here).or_else(|| namesakes.clone().next())
}

/// A statement with a syntax error is fenced in, which hides its type and drops what waits for one. Here a guess is
/// better than nothing.
fn without_fences(body: &Body) -> Body {
    let mut fenced = vec![body.root];
    for expr in &body.exprs {
        if let Expr::Block { statements, tail } = expr {
            fenced.extend(tail);
            fenced.extend(statements.iter().filter_map(|statement| match statement {
                Statement::Let { value, .. } | Statement::Expr(value) => Some(value),
                Statement::Use(_) => None,
            }));
        }
    }
    let mut open = body.clone();
    for id in fenced {
        if let Expr::Damaged(inner) = body[id] {
            open.exprs[id.0 as usize] = Expr::Block { statements: Box::default(), tail: Some(inner) };
        }
    }
    open
}
