//! The prefixes of strings. A prefix is looked up as any name is, under a key that no identifier can have.

use chiba_syntax::TokenKind;
use chiba_syntax::surface::{
    self, Attribute, AttributeArg, AttributeArgKind, Expr, ExprId, Ident, Integrity, ItemKind, Literal, Name,
};

use super::body::Resolver;
use super::{Binding, Global, Res, Want};
use crate::checks::attributes::STRING_LITERAL;
use crate::diagnostic::{Code, Diagnostic, Problems};

fn key(prefix: &str) -> Name {
    format!("{prefix}\"…\"").into()
}

fn marks(item: &surface::Item) -> impl Iterator<Item = &Attribute> {
    item.attributes.iter().filter(|attribute| attribute.name.name == STRING_LITERAL)
}

/// The prefix that an attribute gives to its item, or why it gives none.
fn prefix<'a>(item: &surface::Item, mark: &'a Attribute) -> Result<&'a str, &'static str> {
    let [AttributeArg { kind: AttributeArgKind::Literal(Literal::String(prefix)), .. }] = &mark.args[..] else {
        return Err("`string_literal` takes one string, as in `#[string_literal(\"sql\")]`");
    };
    let sample = format!("{prefix}\"\"");
    let is_one_string = chiba_syntax::parse(&sample).tokens().map(|token| token.kind).eq([TokenKind::String]);
    match &item.kind {
        _ if !is_one_string || prefix.contains(['"', '#']) || matches!(prefix.as_str(), "" | "c" | "r" | "cr") => {
            Err("a prefix is a name other than `c`, `r` and `cr`")
        }
        ItemKind::Function(function) if function.receiver.is_none() && matches!(function.params.len(), 1 | 2) => {
            Ok(prefix)
        }
        _ => Err("`string_literal` marks a plain function with one or two parameters"),
    }
}

/// The keys of the prefixes that an item handles.
pub(crate) fn handled_by(item: &surface::Item) -> Vec<Name> {
    marks(item).filter_map(|mark| prefix(item, mark).ok()).map(key).collect()
}

pub(crate) fn check_marks(item: &surface::Item, problems: &mut Problems) {
    for mark in marks(item) {
        if let Err(message) = prefix(item, mark) {
            problems.report(Diagnostic::new(Code::InvalidAttribute, mark.name.site, message));
        }
    }
}

impl Resolver<'_, '_> {
    pub(super) fn prefixed(&mut self, prefix: ExprId, parts: &[ExprId]) {
        parts.iter().for_each(|&part| self.expr(part));
        let body = self.body;
        let Expr::Name(letters) = &body[prefix] else { return };
        self.set(prefix, Res::Error);
        let raw = letters.strip_suffix('r');
        if raw.is_some_and(|name| self.bind_handler(prefix, name).is_some()) {
            return;
        }
        if self.bind_handler(prefix, letters).is_none() {
            let message = format!("no function in scope handles the prefix `{letters}`");
            let help = format!("mark one `#[string_literal(\"{letters}\")]`, or import one that is");
            return self.report_unless_hidden(Diagnostic::new(Code::UnknownName, prefix, message).help(help));
        }
        // The lexer took the name's last letter for the mark of a raw string.
        let is_changed = |&part: &ExprId| matches!(&body[part], Expr::Literal(Literal::String(text)) if text.contains('\\') || text.contains("${"));
        if raw.is_some() && parts.iter().any(is_changed) {
            let message =
                format!("the final `r` of `{letters}` makes this string raw, so it has no escapes or `${{…}}`");
            let help = format!("choose a prefix that does not end in `r`, or write `{letters}r` for a raw string");
            self.out.problems.report(Diagnostic::new(Code::AmbiguousName, prefix, message).help(help));
        }
    }

    fn bind_handler(&mut self, prefix: ExprId, name: &str) -> Option<()> {
        let (types, ident) = (self.types(), Ident { name: key(name), site: prefix.into() });
        let Binding::Item(declared) = types.lookup.find(&ident, Want::Value, types.problems)? else { return None };
        self.set_global(prefix, Global::Function(declared.id));
        Some(())
    }

    /// A broken import may be what was meant to bring the handler.
    fn report_unless_hidden(&mut self, diagnostic: Diagnostic) {
        match self.types().lookup.scope.integrity {
            Integrity::Whole => self.out.problems.report(diagnostic),
            Integrity::Damaged => self.out.problems.taint(),
        }
    }
}
