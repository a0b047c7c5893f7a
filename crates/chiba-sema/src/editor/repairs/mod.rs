//! What would put an error right.

mod imports;

use std::ops::Range;

use chiba_syntax::Span;
use chiba_syntax::surface::{Expr, ExprId, Name, Site, Statement, Visibility};

use crate::checks::missing_cases;
use crate::db::{Db, SourceFile};
use crate::declared::VariantDef;
use crate::diagnostic::{Code, Correction, Diagnostic, Place, Problems};
use crate::files::{declared_namespaces, file_diagnostics};
use crate::infer::inference;
use crate::items::{Item, locate};
use crate::names::{Binding, Imported, Lookup, Res, Want, resolution, scope, spell_constructor};
use crate::reads::Reader;
use crate::summaries::summary;
use crate::ty::Ty;

/// A diagnostic, with the ways to be rid of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repairable {
    pub code: Code,
    pub span: Span,
    pub repairs: Vec<Repair>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Repair {
    /// `use namespace.name`, or of the whole namespace.
    Import { namespace: Name, name: Option<Name> },
    /// `written` is at or near each of the places.
    Respell { written: String, meant: String, places: Vec<Span> },
    /// More arms for the `match` at `span`, whose bodies can call `panic` by this name.
    AddArms { span: Span, patterns: Vec<String>, panic: &'static str },
}

/// The file's diagnostics whose places touch any of the ranges.
pub fn repairables(db: &dyn Db, file: SourceFile, ranges: &[Range<usize>]) -> Vec<Repairable> {
    let (reader, of_file) = (Reader::untracked(db), file_diagnostics(db, file));
    let namespaces = declared_namespaces(db, file).into_iter().filter_map(|name| db.world().namespace(db, &name));
    let all = namespaces.flat_map(|namespace| &summary(db, namespace).diagnostics).chain(&of_file);
    let repairable = |diagnostic: &Diagnostic| {
        let (place, _) = diagnostic.labels.first()?;
        let (home, span) = locate(db, place)?;
        let touches =
            |span: Span| ranges.iter().any(|it| span.start as usize <= it.end && it.start <= span.end as usize);
        // The cursor is more often where the arms are missing than on the matched value.
        let is_near = home == file && (touches(span) || diagnostic.code == Code::NonExhaustive);
        let repairs = is_near.then(|| repairs(&reader, diagnostic, place, span))?;
        let is_here =
            touches(span) || repairs.iter().any(|it| matches!(it, Repair::AddArms { span, .. } if touches(*span)));
        is_here.then_some(Repairable { code: diagnostic.code, span, repairs })
    };
    all.filter_map(repairable).collect()
}

fn repairs(reader: &Reader<'_>, diagnostic: &Diagnostic, place: &Place, span: Span) -> Vec<Repair> {
    let fault = match place {
        Place::Item(id, site) => reader.item(id).map(|item| Fault { reader, item, site: *site }),
        Place::Here(_) | Place::File(..) => None,
    };
    let mut repairs = match (diagnostic.code, &fault) {
        (Code::UnknownName, Some(fault)) => fault.imports_of_name(Want::Value),
        (Code::UnknownType, Some(fault)) => fault.imports_of_name(Want::Type),
        (Code::UnknownMethod, Some(fault)) => fault.imports_of_method(),
        (Code::NonExhaustive, Some(fault)) => fault.arms().map(|arms| vec![arms]),
        _ => None,
    }
    .unwrap_or_default();
    let fits = |it: &&Correction| fault.as_ref().is_none_or(|fault| fault.takes(diagnostic.code, &it.meant));
    repairs.extend(diagnostic.correction.as_deref().filter(fits).map(|correction| Repair::Respell {
        written: correction.written.clone(),
        meant: correction.meant.clone(),
        places: fault.and_then(|fault| fault.unknown_uses()).unwrap_or_else(|| vec![span]),
    }));
    repairs
}

/// The place of a diagnostic in an item.
struct Fault<'a, 'db> {
    reader: &'a Reader<'db>,
    item: Item<'db>,
    site: Site,
}

/// Stands for a constructor that may not be named.
const HIDDEN: &str = "\0";

impl<'db> Fault<'_, 'db> {
    fn lookup(&self) -> Lookup<'_, 'db> {
        let db = self.reader.db;
        Lookup { reader: self.reader, scope: scope(db, self.item.region(db)), block_imports: &[] }
    }

    fn span(&self, site: Site) -> Option<Span> {
        Some(self.item.source(self.reader.db).as_ref()?.map.span(site))
    }

    fn exprs(&self) -> impl Iterator<Item = (ExprId, &'db Expr)> {
        (0..).map(ExprId).zip(self.item.body(self.reader.db).iter().flat_map(|body| &body.exprs))
    }

    /// Whether what follows the place could make a value of a type's name.
    fn may_start_with_type(&self) -> bool {
        let text = self.item.source(self.reader.db).as_ref().map(|source| source.file.text(self.reader.db));
        text.zip(self.span(self.site)).is_some_and(|(text, span)| {
            let after = text[span.end as usize..].trim_start_matches(' ');
            after.starts_with(['.', '[', '{']) || after.starts_with("({")
        })
    }

    /// A suggestion goes by spelling alone, so it may be of a type where a value is wanted, or the reverse.
    fn takes(&self, code: Code, meant: &str) -> bool {
        let find = |want| self.lookup().find_quietly(meant, want);
        match code {
            Code::UnknownType => find(Want::Type).is_some() || find(Want::Value).is_none(),
            Code::UnknownName => !find(Want::Value).is_some_and(|it| it.is_type()) || self.may_start_with_type(),
            _ => true,
        }
    }

    /// An unknown name is reported once in a body, for all of its uses there.
    fn unknown_uses(&self) -> Option<Vec<Span>> {
        let (_, name) = self.exprs().find(|(id, expr)| self.site == (*id).into() && matches!(expr, Expr::Name(_)))?;
        let resolution = resolution(self.reader.db, self.item);
        let uses =
            self.exprs().filter(|(id, expr)| *expr == name && matches!(resolution.of(*id), Res::Error | Res::None));
        uses.map(|(id, _)| self.span(id.into())).collect::<Option<Vec<_>>>().filter(|spans| !spans.is_empty())
    }

    fn arms(&self) -> Option<Repair> {
        let (db, outer) = (self.reader.db, self.lookup());
        let body = self.item.body(db).as_ref()?;
        let is_it = |expr: &Expr| matches!(expr, Expr::Match { value, .. } if self.site == (*value).into());
        let (id, _) = self.exprs().find(|(_, expr)| is_it(expr))?;
        let span = self.span(id.into())?;
        let lookup = Lookup { block_imports: &self.imports_around(span), ..outer };
        let spell = |ty: &Ty, variant: &VariantDef| match ty.named() {
            Some(id) if variant.visibility == Visibility::Public || id.namespace() == lookup.scope.namespace() => {
                spell_constructor(&lookup, id, &variant.name)
            }
            _ => HIDDEN.into(),
        };
        let all = missing_cases(self.reader, body, inference(db, self.item), id, &spell)?;
        let mut patterns: Vec<String> = all.iter().filter(|pattern| !pattern.contains(HIDDEN)).cloned().collect();
        if patterns.len() < all.len() && patterns.last().is_none_or(|last| last != "_") {
            patterns.push("_".into());
        }
        let is_bare =
            matches!(lookup.find_quietly("panic", Want::Value), Some(Binding::Item(it)) if it.id.is_prelude());
        Some(Repair::AddArms { span, patterns, panic: if is_bare { "panic" } else { "std.panic" } })
    }

    /// The `use` statements that reach `span`, the outermost first.
    fn imports_around(&self, span: Span) -> Vec<Imported> {
        let mut imports = Vec::new();
        for (id, expr) in self.exprs() {
            let Expr::Block { statements, .. } = expr else { continue };
            for statement in statements {
                if let Statement::Use(import) = statement
                    && let Some((block, own)) = self.span(id.into()).zip(self.span(import.site))
                    && own.end <= span.start
                    && span.end <= block.end
                {
                    imports.push((own, std::slice::from_ref(&**import)));
                }
            }
        }
        imports.sort_by_key(|(own, _)| *own);
        let from = self.lookup().scope.namespace();
        imports.into_iter().map(|(_, it)| Imported::resolve(self.reader, from, it, &mut Problems::default())).collect()
    }
}
