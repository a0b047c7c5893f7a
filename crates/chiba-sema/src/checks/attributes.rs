//! The attributes that the compiler knows.

use chiba_syntax::surface::{Attribute, AttributeArg, AttributeArgKind};

use crate::conditions::COMPILE_IF;
use crate::db::Db;
use crate::diagnostic::{Code, Diagnostic, Problems};

pub(crate) const METAL: &str = "Metal";
pub(crate) const NO_PRELUDE: &str = "no_prelude_import";
pub(crate) const ENTRY: &str = "entry";
pub(crate) const WORLD_LOCAL: &str = "world_local";
const KERNEL: &str = "mp";
pub(crate) const STRING_LITERAL: &str = "string_literal";

// These three mean something in the prelude alone.
pub(crate) const TRACK_CALLER: &str = "track_caller";
pub(crate) const NEEDS_UNSAFE: &str = "needs_unsafe";
pub(crate) const RUNTIME: &str = "runtime";

/// What an attribute stands on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    File,
    Item,
    /// An import or an inline namespace.
    Other,
    /// Something inside an item.
    Inner,
}

impl Position {
    fn known(self) -> &'static [&'static str] {
        match self {
            Self::File => &[METAL, NO_PRELUDE, COMPILE_IF],
            Self::Item => &[COMPILE_IF, ENTRY, WORLD_LOCAL, KERNEL, STRING_LITERAL],
            Self::Other => &[COMPILE_IF],
            Self::Inner => &[],
        }
    }
}

pub(crate) fn has(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| attribute.name.name == name)
}

pub(crate) fn check_known(db: &dyn Db, attributes: &[Attribute], position: Position, problems: &mut Problems) {
    for Attribute { name: ident, args } in attributes {
        args.iter().for_each(|arg| check_numbers(arg, problems));
        let name = ident.name.as_str();
        if position.known().contains(&name) {
            continue;
        }
        let of_plugins = db.world().settings.attributes(db);
        if name == COMPILE_IF {
            let diagnostic =
                Diagnostic::new(Code::InvalidAttribute, ident.site, "`compile_if` cannot stand inside an item");
            problems.report(diagnostic.help("put it on a whole item, an import or a namespace"));
        } else if !of_plugins.iter().any(|known| known == name) {
            let is_misplaced = [Position::File, Position::Item].iter().any(|other| other.known().contains(&name));
            let message = if is_misplaced {
                format!("`{name}` means nothing here")
            } else {
                format!("unknown attribute `{name}`")
            };
            let candidates = position.known().iter().copied().chain(of_plugins.iter().map(String::as_str));
            problems.report(Diagnostic::new(Code::UnknownAttribute, ident.site, message).suggest(name, candidates));
        }
    }
}

fn check_numbers(arg: &AttributeArg, problems: &mut Problems) {
    match &arg.kind {
        AttributeArgKind::Literal(literal) if crate::infer::constant(literal, None).is_none() => {
            problems.report(Diagnostic::new(Code::LiteralRange, arg.site, "this number is too large for any type"));
        }
        AttributeArgKind::Name(_) | AttributeArgKind::Literal(_) => {}
        AttributeArgKind::KeyValue(_, value) => check_numbers(value, problems),
        AttributeArgKind::Call(_, args) | AttributeArgKind::List(args) => {
            args.iter().for_each(|arg| check_numbers(arg, problems))
        }
        AttributeArgKind::Table(entries) => entries.iter().for_each(|(_, value)| check_numbers(value, problems)),
    }
}
