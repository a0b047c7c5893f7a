//! Reporting errors, and finding the place to go on from.
//!
//! One mistake should give one error. After an error the parser is muted until a statement, an arm
//! or an item starts afresh; until then it only counts faults, which mark nodes as damaged.

use super::{Group, Parser};
use crate::error::quoted;
use crate::lexer::starts_item;
use crate::token::{Flaw, Gap, Lexeme};
use crate::{NodeKind as N, Span, SyntaxError, TokenKind as T};

#[derive(Default)]
pub(super) struct Recovery {
    /// The faults that no finished statement, body or item contains.
    pub faults: u32,
    /// All faults since the current item began.
    pub faults_in_item: u32,
    pub muted: bool,
    /// A keyword that the current item tried to bind. Its uses are not errors of their own.
    pub misused_keyword: Option<T>,
    limit_reported: bool,
}

impl Recovery {
    pub fn start_item(&mut self) {
        *self = Recovery { faults: self.faults, ..Recovery::default() };
    }
}

impl Parser<'_> {
    /// Notes damage that has been reported already.
    pub(super) fn fault(&mut self) {
        self.recovery.faults += 1;
        self.recovery.faults_in_item += 1;
        self.recovery.muted = true;
    }

    #[cold]
    pub(super) fn report(&mut self, error: SyntaxError) {
        let current = self.current();
        let is_explained = match current.flaw {
            Flaw::Malformed => true,
            Flaw::Unpaired => current.kind.is_closer() && self.recovery.faults_in_item > 0,
            Flaw::None => false,
        };
        if !self.recovery.muted && !is_explained {
            self.errors.push(error);
        }
        self.fault();
    }

    #[cold]
    pub(super) fn report_at(&mut self, span: Span, message: &str, label: &str, help: &str) {
        self.report(SyntaxError::new(span, message, label).with_help(help));
    }

    /// Reports that the input is beyond a limit of the parser, once for each item.
    #[cold]
    pub(super) fn report_limit(&mut self, span: Span, message: &str, help: &str) {
        if !std::mem::replace(&mut self.recovery.limit_reported, true) {
            self.errors.push(SyntaxError::past_limit(span, message, help));
        }
        self.fault();
    }

    /// Reports that the current token cannot start `what`.
    #[cold]
    pub(super) fn expected(&mut self, what: &str) {
        let starts_something_else = matches!(self.kind(), T::End | T::Let | T::Use | T::Private | T::Public)
            || starts_item(self.lexemes, self.pos);
        let error = if starts_something_else { self.missing_error(what) } else { self.unexpected_error(what) };
        self.report(error);
    }

    /// Reports that `what` should have followed the token before.
    #[cold]
    pub(super) fn missing(&mut self, what: &str) {
        self.report(self.missing_error(what));
    }

    pub(super) fn expect(&mut self, kind: T, what: &str) -> bool {
        let found = self.eat(kind);
        if !found {
            self.missing(what);
        }
        found
    }

    pub(super) fn unexpected_error(&self, what: &str) -> SyntaxError {
        let current = self.current();
        let found = self.describe_current();
        if current.flaw == Flaw::Unpaired && current.kind.is_closer() {
            return SyntaxError::new(current.span, format!("expected {what}, found {found}"), "this closes nothing");
        }
        let error =
            SyntaxError::new(current.span, format!("expected {what}, found {found}"), format!("expected {what}"));
        SyntaxError { help: self.hint().map(String::from), ..error }
    }

    /// If the current token is on a later line, the error points at the end of the line that has the mistake.
    pub(super) fn missing_error(&self, what: &str) -> SyntaxError {
        let error = self.unexpected_error(what);
        match self.previous() {
            Some(previous) if self.current().starts_line() => {
                SyntaxError { span: previous.span, label: format!("expected {what} after this"), ..error }
            }
            _ => error,
        }
    }

    /// `others` is empty, or ends with "or ".
    #[cold]
    pub(super) fn missing_closer(&mut self, group: &Group, others: &str) {
        self.missing(&format!("{others}{}", closer_text(&group.opener)));
    }

    #[cold]
    pub(super) fn report_unclosed(&mut self, group: &Group, others: &str) {
        // An error inside the bracket is likely the same mistake.
        if self.recovery.faults_in_item > group.faults_in_item {
            return self.fault();
        }
        let opener = quoted(&self.text[group.opener.span.range()]);
        let error = self.missing_error(&format!("{others}{}", closer_text(&group.opener)));
        self.report(error.with_related(group.opener.span, format!("this {opener} is never closed")));
    }

    /// Reports a missing name. A keyword that stands in its place becomes a node of kind `missing`.
    #[cold]
    pub(super) fn no_name(&mut self, what: &str, missing: N) -> N {
        let kind = self.kind();
        let is_in_name_position = matches!(
            self.nth(1),
            T::Eq | T::Colon | T::Comma | T::End | T::LParen | T::LBracket | T::LBrace | T::FatArrow | T::Bar | T::Dot
        );
        if !(kind.is_keyword() && is_in_name_position) || self.at_item() {
            self.expected(what);
            return self.leaf(missing, 0);
        }
        let help = format!("`{}` is a keyword, so it can name only a field or a method", self.text_at(self.pos));
        self.report(self.unexpected_error(what).with_help(help));
        if !matches!(kind, T::If | T::Match | T::For | T::Return) {
            self.recovery.misused_keyword = Some(kind);
        }
        self.leaf(missing, 1)
    }

    pub(super) fn at_item(&self) -> bool {
        !self.at(T::End) && starts_item(self.lexemes, self.pos)
    }

    /// Whether a keyword after a dot begins the next item or statement, as when a line is half typed.
    pub(super) fn at_start_after_dangling_dot(&self) -> bool {
        let names_something = self.nth(1) == T::Ident && !self.lexemes[self.pos + 1].starts_line();
        let may_begin = matches!(self.kind(), T::Let | T::Use | T::If | T::Match | T::For | T::Return);
        self.current().starts_line()
            && ((may_begin && names_something)
                || self.at_item()
                || (self.at(T::Private) && self.nth(1).is_item_keyword()))
    }

    /// Passes over tokens and whole brackets, up to `stop` or the end of the current bracket.
    pub(super) fn skip_until(&mut self, stop: impl Fn(&Self) -> bool) {
        let mark = self.mark();
        while !self.at(T::End) && !stop(self) {
            let is_group = self.kind().closer().is_some();
            self.pos = if is_group { self.current().group_end().min(self.context.limit) } else { self.pos + 1 };
        }
        if self.pos > mark.lexeme {
            self.finish(mark, N::Skipped);
        }
    }

    /// Passes over the rest of the statement or arm that began at token `start`: its line, and those indented under it.
    pub(super) fn skip_rest_of_entry(&mut self, start: usize, separator: T) {
        let indent = self.lexemes[start].indent;
        self.skip_until(|p| {
            let current = p.current();
            let is_continuation = matches!(current.kind, T::Else | T::Dot | T::BarGt) || current.kind.is_closer();
            let is_let = current.kind == T::Let && p.previous().is_some_and(|previous| previous.kind != T::If);
            let starts_entry = match current.starts_line() {
                true => !is_continuation,
                false => current.kind == separator || (is_let && separator == T::Semi),
            };
            p.pos > start && current.indent <= indent && starts_entry
        });
    }

    pub(super) fn previous(&self) -> Option<&Lexeme> {
        self.lexemes.get(self.pos.checked_sub(1)?)
    }

    fn describe_current(&self) -> String {
        match self.current().kind {
            T::End => "the end of the file".to_owned(),
            T::String | T::StringHead | T::StringMiddle | T::StringTail => "a string".to_owned(),
            kind if kind.is_keyword() => format!("keyword `{}`", self.text_at(self.pos)),
            _ => quoted(self.text_at(self.pos)),
        }
    }

    /// Advice for habits from other languages.
    fn hint(&self) -> Option<&'static str> {
        let (previous, current) = (self.previous()?, self.current());
        let is_glued = current.gap == Gap::None;
        Some(match (previous.kind, current.kind) {
            (T::Plus | T::Minus | T::Star | T::Slash | T::Percent | T::Amp | T::Bar | T::Caret, T::Eq) if is_glued => {
                "there is no compound assignment; write `r := r.* + 1`"
            }
            (T::Plus, T::Plus) if is_glued => "there is no `++`; write `r := r.* + 1`",
            (T::Return, _) if current.kind != T::Let => "`return` always has a value; write `return ()`",
            (T::Break | T::Continue, T::Ident) => "a label starts with a colon, as in `break :outer`",
            (T::Dot, T::Int | T::Float) => "the fields of a tuple are `_1`, `_2` and so on",
            (_, T::DotDot) => "`..` stands only directly inside an index, between two bounds: `x[a..b]`",
            (T::Ident, T::LBrace) if self.opens_closure(self.pos) => {
                "a closure in braces follows a call's `)`, even with no other argument: `xs.map() {|x| … }`"
            }
            (T::RBrace, T::Else) => "this `else` belongs to no `if`",
            (T::RParen, T::Arrow) => "a result type follows a colon, as in `def f(): i64`",
            (_, T::Colon) if self.nth(1) == T::Colon => "the steps of a path are parted by `.`",
            (_, T::Ident) if self.text_at(self.pos) == "in" => "there is no for-each; write `for condition { … }`",
            (T::Ident, _) if self.text_at(self.pos - 1) == "while" => "a loop is written `for condition { … }`",
            _ => return None,
        })
    }
}

fn closer_text(opener: &Lexeme) -> &'static str {
    match opener.kind.closer() {
        Some(T::RParen) => "`)`",
        Some(T::RBracket) => "`]`",
        _ => "`}`",
    }
}
