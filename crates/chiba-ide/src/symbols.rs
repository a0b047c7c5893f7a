//! A search by name through all that the program declares.

use chiba_pipeline::View;
use chiba_sema::Standing;
use chiba_sema::editor::{self, Declaration, Kind};

use crate::Location;

/// A client asks again as the query grows, so only the best matter.
pub const MOST_SYMBOLS: usize = 128;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WorkspaceSymbol {
    /// With its type for a method, and in full for a namespace.
    pub name: String,
    pub kind: Kind,
    /// The path of the namespace or the type that holds it; empty for a namespace.
    pub container: String,
    pub location: Location,
    pub rank: SymbolRank,
}

/// The least is the best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SymbolRank {
    fit: Fit,
    is_foreign: bool,
    length: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    OtherCase,
    Start,
    Inside,
    Scattered,
}

/// The best of the declarations that have the query's characters in order, in any case. A query with a dot is matched
/// against full paths. The prelude's must have the query in one piece.
pub fn workspace_symbols(view: &View<'_>, query: &str) -> Vec<WorkspaceSymbol> {
    let query = Query { written: query.trim(), lower: query.trim().to_lowercase() };
    let namespaces: Vec<_> = view.namespaces().collect();
    // Each batch keeps only its best, so a query that fits everything does not copy everything.
    let batches: Vec<_> = namespaces.chunks(64).collect();
    let found = view.map(&batches, |db, batch| {
        let mut found = Vec::new();
        for &namespace in *batch {
            editor::for_each_declaration(db, namespace, |declaration| {
                let Some(fit) = query.fit(&declaration) else { return };
                let standing = declaration.file.package(db).standing(db);
                if standing != Standing::Prelude || (fit != Fit::Scattered && !query.lower.is_empty()) {
                    let is_foreign = matches!(standing, Standing::Prelude | Standing::Dependency);
                    found.push((SymbolRank { fit, is_foreign, length: declaration.name.len() }, declaration));
                }
            });
        }
        keep_best(&mut found);
        let own = |(rank, it): (SymbolRank, Declaration<'_>)| {
            (rank, (it.name.to_owned(), it.kind, it.container.to_owned(), it.file, it.span))
        };
        found.into_iter().map(own).collect::<Vec<_>>()
    });
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    keep_best(&mut found);
    let symbol = |(rank, (name, kind, container, file, span))| WorkspaceSymbol {
        name,
        kind,
        container,
        location: Location::new(view, file, span),
        rank,
    };
    found.into_iter().map(symbol).collect()
}

fn keep_best<T>(found: &mut Vec<(SymbolRank, T)>) {
    found.sort_by_key(|(rank, _)| *rank);
    found.truncate(MOST_SYMBOLS);
}

struct Query<'a> {
    written: &'a str,
    lower: String,
}

impl Query<'_> {
    fn fit(&self, &Declaration { name, container, .. }: &Declaration<'_>) -> Option<Fit> {
        let path = if self.lower.contains('.') { [container, ".", name] } else { ["", "", name] };
        let mut characters = path.iter().flat_map(|part| part.chars()).flat_map(char::to_lowercase);
        if !self.lower.chars().all(|wanted| characters.any(|it| it == wanted)) {
            return None;
        }
        let whole = path.concat();
        let lower = whole.to_lowercase();
        Some(if tails(&whole).any(|tail| tail == self.written) {
            Fit::Exact
        } else if tails(&lower).any(|tail| tail == self.lower) {
            Fit::OtherCase
        } else if tails(&lower).any(|tail| tail.starts_with(&self.lower)) {
            Fit::Start
        } else if lower.contains(&self.lower) {
            Fit::Inside
        } else {
            Fit::Scattered
        })
    }
}

/// The path, and what follows each of its dots.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |tail| Some(tail.split_once('.')?.1))
}
