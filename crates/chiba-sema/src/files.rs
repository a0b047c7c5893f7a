//! From a file's text to its enabled items.

use chiba_ir::Path;
use chiba_syntax::surface::{self, Attribute, Name, Region};
use chiba_syntax::{Cause, Span, SyntaxError};

use crate::checks::MAIN;
use crate::checks::attributes::{self, Position};
use crate::db::{Db, SourceFile, Standing};
use crate::diagnostic::{Code, Diagnostic, Place, Problems};
use crate::items::clauses;

/// The lossless tree is not kept: it is several times the size of the surface, and quick to make again.
#[derive(PartialEq, Eq)]
struct Parsed {
    surface: surface::File,
    errors: Vec<SyntaxError>,
}

#[salsa::tracked(no_eq)]
fn parsed(db: &dyn Db, file: SourceFile) -> Parsed {
    let text = file.text(db);
    let parse = chiba_syntax::parse(text);
    Parsed { surface: parse.surface(text), errors: parse.errors().to_vec() }
}

/// All that the file holds, with what is disabled, and with each clause by itself.
pub(crate) fn surface_of(db: &dyn Db, file: SourceFile) -> &surface::File {
    &parsed(db, file).surface
}

pub fn syntax_diagnostics(db: &dyn Db, file: SourceFile) -> Vec<Diagnostic> {
    let convert = |error: &SyntaxError| {
        let code = if error.cause == Cause::Limit { Code::Limit } else { Code::Syntax };
        let mut diagnostic = Diagnostic::new(code, Place::File(file, error.span), &error.message).label(&error.label);
        diagnostic.help = error.help.clone();
        diagnostic.labels.extend(error.related.clone().map(|(span, text)| (Place::File(file, span), text)));
        diagnostic
    };
    parsed(db, file).errors.iter().map(convert).collect()
}

/// A file without what `compile_if` disables, and with the clauses of each function joined.
#[derive(PartialEq, Eq)]
pub(crate) struct EnabledFile {
    pub attributes: Vec<Attribute>,
    /// `None` for a disabled region, so that parents keep their indexes.
    pub regions: Vec<Option<Region>>,
    problems: Vec<Diagnostic>,
}

#[salsa::tracked(no_eq)]
pub(crate) fn enabled_file(db: &dyn Db, file: SourceFile) -> EnabledFile {
    let surface = &parsed(db, file).surface;
    let mut filter = Filter { db, file, diagnostics: Vec::new() };
    let mut regions: Vec<Option<Region>> = Vec::new();
    for region in &surface.regions {
        let enabled = match region.parent {
            None => filter.admits(&surface.attributes, Position::File, &region.map),
            Some(parent) => {
                regions[parent].is_some() && filter.admits(&region.attributes, Position::Other, &region.map)
            }
        };
        regions.push((enabled && filter.may_declare(&region.namespace, region.span)).then(|| filter.region(region)));
    }
    clauses::join(file.text(db), regions.iter_mut().flatten());
    EnabledFile { attributes: surface.attributes.clone(), regions, problems: filter.diagnostics }
}

struct Filter<'db> {
    db: &'db dyn Db,
    file: SourceFile,
    diagnostics: Vec<Diagnostic>,
}

impl Filter<'_> {
    fn region(&mut self, region: &Region) -> Region {
        let mut region = region.clone();
        region.imports.retain(|import| self.admits(&import.attributes, Position::Other, &region.map));
        region.items.retain(|entry| self.admits(&entry.item.attributes, Position::Item, &entry.map));
        region
    }

    fn admits(&mut self, attributes: &[Attribute], position: Position, map: &surface::SourceMap) -> bool {
        if attributes.is_empty() {
            return true;
        }
        let package = self.file.package(self.db);
        let mut problems = Problems::default();
        let enabled = package.conditions(self.db).enable(attributes, &mut problems);
        if enabled && package.standing(self.db) != Standing::Prelude {
            attributes::check_known(self.db, attributes, position, &mut problems);
        }
        let anchor = |site| Place::File(self.file, map.span(site));
        self.diagnostics.extend(problems.list.into_iter().map(|diagnostic| diagnostic.anchored(anchor)));
        enabled
    }

    fn may_declare(&mut self, namespace: &str, span: Span) -> bool {
        let standing = self.file.package(self.db).standing(self.db);
        // Another package's `main` is its own program.
        if namespace == MAIN && standing != Standing::Root {
            return false;
        }
        let is_reserved = namespace == Path::PRELUDE && standing != Standing::Prelude;
        if is_reserved {
            let message = format!("the namespace `{namespace}` belongs to the prelude");
            self.diagnostics.push(Diagnostic::new(Code::ReservedName, Place::File(self.file, span), message));
        }
        !is_reserved
    }
}

/// The namespaces to which the file adds, sorted.
pub fn declared_namespaces(db: &dyn Db, file: SourceFile) -> Vec<Name> {
    let mut names: Vec<Name> =
        enabled_file(db, file).regions.iter().flatten().map(|region| region.namespace.clone()).collect();
    names.sort();
    names.dedup();
    names
}

/// What is wrong with the file apart from its items' meaning, syntax errors included.
pub fn file_diagnostics(db: &dyn Db, file: SourceFile) -> Vec<Diagnostic> {
    let mut diagnostics = syntax_diagnostics(db, file);
    diagnostics.extend(enabled_file(db, file).problems.iter().cloned());
    diagnostics
}

/// Whether the file makes its package a program, which a build of that package as a dependency would not check whole.
pub fn declares_entry(db: &dyn Db, file: SourceFile) -> bool {
    let is_entry =
        |item: &surface::Item| item.name.name == MAIN || attributes::has(&item.attributes, attributes::ENTRY);
    let mut regions = parsed(db, file).surface.regions.iter();
    regions.any(|region| region.items.iter().any(|entry| region.namespace == MAIN || is_entry(&entry.item)))
}
