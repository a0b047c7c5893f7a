//! Chiba text from a plugin, checked and turned into CIR.

use std::sync::Arc;

use chiba_ir::{Path, Symbol, Type, cir};
use chiba_syntax::surface::{self, Integrity, ItemEntry, ItemKind, Name, SourceMap};

use super::plans::Member;
use super::{UnitDeclarations, construct};
use crate::checks::verdict;
use crate::db::{Db, Unit};
use crate::diagnostic::{Diagnostic, Health, Place, Severity, counted};
use crate::infer::scheme;
use crate::items::{Dialect, Imports, Item, ItemId, Region};
use crate::reads::Owner;

/// No path of a definition starts like this.
const SNIPPET_MARK: &str = "\0";
/// With a number, it names a type parameter that has no argument.
const PLACEHOLDER_MARK: char = '$';

/// The path of the unit that stands for a text.
pub fn snippet_path(text: &str) -> Path {
    Path::new(&[SNIPPET_MARK, text].concat())
}

pub(super) fn is_placeholder(ty: &Type) -> bool {
    matches!(ty, Type::Named(named) if named.path.as_str().starts_with(PLACEHOLDER_MARK))
}

/// The CIR of the text that `unit` stands for, at the unit's type arguments, or what is wrong with it.
#[salsa::tracked]
pub fn snippet(db: &dyn Db, unit: Unit) -> Result<Arc<cir::Function>, String> {
    let Symbol { path, type_args, .. } = unit.symbol(db);
    let text = path.as_str().strip_prefix(SNIPPET_MARK).unwrap_or_default();
    let ItemEntry { item: header, body, map } = only_function(text)?;
    // It lies in no namespace, so it sees what any stranger would.
    let imports = Imports {
        layers: vec![(Name::default(), Vec::new())],
        dialect: Dialect::Ordinary,
        integrity: Integrity::Whole,
    };
    let (owner, name) = (Owner::Unit(unit), Path::new(&header.name.name));
    let item =
        Item::new(db, ItemId::new("", name.as_str()), owner, header, body, Region::new(db, owner, imports, None), None);

    let problems = &verdict(db, item).problems;
    if let Some(error) = problems.list.iter().find(|problem| problem.code.severity() == Severity::Error) {
        return Err(describe(error, text, &map));
    }
    let generics = scheme(db, item).generics.len();
    let placeholders =
        || (0..generics).map(|index| Type::named(format!("{PLACEHOLDER_MARK}{index}").as_str(), Vec::new())).collect();
    let args: Arc<[Type]> = if type_args.is_empty() { placeholders() } else { type_args.clone() };
    if args.len() != generics {
        return Err(format!("it takes {}, not {}", counted(generics, "type argument"), args.len()));
    }
    let is_template = args.len() > type_args.len();
    let members = [Member { item, symbol: Symbol::instance(name, args) }];
    let declarations = UnitDeclarations::new(db, unit);
    let constructed = (problems.health == Health::Sound).then(|| construct(db, &members, &declarations)).flatten();
    let (mut ir, _) =
        constructed.ok_or("it uses something that has an error, or interpolates a value of a generic type")?;
    // Nothing else has held the type arguments to what the body needs of them.
    if !is_template {
        ir.verify(&declarations).map_err(|fault| format!("it does not fit these types: {}", fault.message))?;
    }
    Ok(Arc::new(ir.functions.remove(0)))
}

fn only_function(text: &str) -> Result<ItemEntry, String> {
    let parse = chiba_syntax::parse(text);
    if let Some(error) = parse.errors().first() {
        return Err(error.message.clone());
    }
    let is_plain = |entry: &ItemEntry| {
        entry.body.is_some() && matches!(&entry.item.kind, ItemKind::Function(function) if function.receiver.is_none())
    };
    match &parse.surface(text).regions[..] {
        [surface::Region { imports, items, .. }] if imports.is_empty() && items.len() == 1 && is_plain(&items[0]) => {
            Ok(items[0].clone())
        }
        _ => Err("expected one `def` of a function, and nothing else".into()),
    }
}

fn describe(error: &Diagnostic, text: &str, map: &SourceMap) -> String {
    let mut message = error.message.clone();
    if let Some((Place::Here(site), _)) = error.labels.first() {
        message += &format!(", at `{}`", &text[map.span(*site).range()]);
    }
    error.help.iter().fold(message, |message, help| format!("{message}; {help}"))
}
