//! The file, namespaces, imports and `def`s.

use super::{LineEnds, Mark, Parser};
use crate::token::Flaw;
use crate::{MAX_NAMESPACE_DEPTH, NodeKind as N, TokenKind as T};

/// How far a file has come. Its attributes and its header each have their place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Attributes,
    Items,
}

impl Parser<'_> {
    pub(super) fn file(&mut self) {
        let mark = self.mark();
        self.items(Section::Attributes);
        self.skip_until(|_| false);
        self.finish(mark, N::File);
    }

    fn items(&mut self, mut section: Section) {
        while self.has_more() {
            if self.eat(T::Semi) {
                continue;
            }
            self.recovery.start_item();
            let mark = self.mark();
            if self.at(T::HashBangBracket) {
                if section > Section::Attributes {
                    let (span, message) = (self.current().span, "file attributes must come first in the file");
                    self.report_at(span, message, "too late", "move it to the top, or write `#[…]` for one item");
                }
                self.attribute(N::FileAttribute);
                self.recovery.faults = mark.faults;
            } else {
                let kind = self.item(mark, section);
                self.finish_contained(mark, kind);
                section = if kind == N::Skipped { section } else { Section::Items };
            }
        }
    }

    fn item(&mut self, mark: Mark, section: Section) -> N {
        self.attributes();
        let visibility = self.mark();
        if matches!(self.kind(), T::Private | T::Public) {
            self.leaf(N::Visibility, 1);
            if self.at(T::Namespace) {
                let message = "a namespace cannot be `private` or `public`";
                self.report_at(self.span_from(visibility), message, "not allowed here", "mark its items instead");
            }
        }
        let kind = match self.kind() {
            T::Namespace => self.namespace(section),
            T::Use => self.import(visibility),
            T::Def => self.def(mark),
            T::Type | T::Data | T::Union | T::Interface => self.declaration(self.kind()),
            _ => self.foreign_item(mark),
        };
        if kind != N::Def {
            self.end_item(mark.lexeme, mark);
        }
        kind
    }

    /// Passes over what is left of the item that began at token `start`, of which the last part began at `part`.
    fn end_item(&mut self, start: usize, part: Mark) {
        let indent = self.lexemes[start].indent;
        let current = self.current();
        let is_stray = current.flaw == Flaw::Unpaired && current.kind.is_closer() && self.recovery.faults_in_item > 0;
        let is_on_own_line = current.starts_line() && current.indent <= indent && !is_stray;
        let starts_item = self.kind().is_item_keyword()
            || matches!(self.kind(), T::End | T::Use | T::Private | T::Public | T::HashBracket | T::HashBangBracket);
        if !self.is_damaged(part) {
            if is_on_own_line || starts_item || self.at(T::Semi) {
                return;
            }
            self.recovery.muted |= self.recovery.faults_in_item > 0;
            self.report(self.unexpected_error(if current.starts_line() { "an item" } else { "a line end" }));
        }
        self.skip_until(|p| p.pos > start && p.at_next_item(indent));
    }

    fn at_next_item(&self, indent: u8) -> bool {
        let starts_line = self.current().starts_line() && self.current().indent <= indent;
        match self.kind() {
            T::Private | T::Public => self.nth(1).is_item_keyword() || self.nth(1) == T::Use,
            T::Use | T::HashBracket | T::HashBangBracket => starts_line,
            T::Ident => starts_line && self.intended_keyword().is_some(),
            _ => self.at_item(),
        }
    }

    /// The keyword that belongs in place of the current word, as for `fn f(…)` or `struct S {`.
    fn intended_keyword(&self) -> Option<T> {
        if !matches!(self.kind(), T::Ident | T::Let)
            || self.nth(1) != T::Ident
            || self.lexemes[self.pos + 1].starts_line()
        {
            return None;
        }
        match (self.text_at(self.pos), self.nth(2)) {
            ("struct" | "class" | "record", _) => Some(T::Type),
            ("enum", _) => Some(T::Data),
            ("fn" | "func" | "fun" | "function", _) | (_, T::LParen | T::LBracket | T::Colon | T::Eq) => Some(T::Def),
            _ => None,
        }
    }

    fn foreign_item(&mut self, mark: Mark) -> N {
        let Some(keyword) = self.intended_keyword() else {
            let error = match self.pos > mark.lexeme {
                true => self.missing_error("an item"),
                false => self.unexpected_error("an item"),
            };
            self.report(error.with_help("an item starts with `def`, `type`, `data`, `union`, `use` or `namespace`"));
            return N::Skipped;
        };
        let help = match keyword {
            T::Type => "a record is declared with `type`",
            T::Data => "a type with variants is declared with `data`",
            _ => "functions and static values are declared with `def`",
        };
        self.report(self.unexpected_error("an item").with_help(help));
        if keyword == T::Def { self.def(mark) } else { self.declaration(keyword) }
    }

    fn namespace(&mut self, section: Section) -> N {
        let mark = self.mark();
        self.bump();
        self.path("a namespace's name");
        let (outer, steps) = (self.namespace_depth, (self.pos - mark.lexeme) / 2);
        self.refuse_double_dot();
        if self.is_damaged(mark) {
            self.skip_until(|p| p.at(T::LBrace) || p.current().starts_line());
        }
        let is_too_deep = outer + steps > MAX_NAMESPACE_DEPTH;
        if is_too_deep {
            let message = format!("this namespace is more than {MAX_NAMESPACE_DEPTH} levels deep");
            self.report_limit(self.lexemes[mark.lexeme].span, &message, "give it a shorter name");
        } else {
            self.namespace_depth += steps;
        }
        if self.at(T::LBrace) {
            _ = if is_too_deep { self.leaf(N::Skipped, 0) } else { self.nested(N::Skipped, Self::namespace_body) };
            self.namespace_depth = outer;
            return N::Namespace;
        }
        if section > Section::Attributes {
            let help = "a file has one header, before its imports and items; `namespace name { … }` may stand anywhere";
            self.report_at(self.span_from(mark), "this `namespace` header is not at the top", "too late", help);
        }
        N::NamespaceHeader
    }

    fn namespace_body(&mut self) -> N {
        let mark = self.mark();
        self.recovery.start_item();
        let group = self.open(LineEnds::Significant);
        self.items(Section::Items);
        self.close(group, "");
        self.finish_contained(mark, N::NamespaceBody);
        N::NamespaceBody
    }

    /// From the `use` on. `visibility` marks where a `public` would stand.
    pub(super) fn import(&mut self, visibility: Mark) -> N {
        self.bump();
        if self.name("a path") != N::Name {
            return N::Use;
        }
        loop {
            match (self.kind(), self.nth(1)) {
                (T::DotStar, _) => break self.glob(visibility, 1),
                (T::Dot, T::Star) => break self.glob(visibility, 2),
                (T::Dot, T::LBrace) => {
                    self.bump();
                    let mark = self.mark();
                    self.list(|p| p.name("a name"));
                    self.finish(mark, N::UseGroup);
                    break;
                }
                (T::Dot, _) => {
                    self.bump();
                    self.member_name("a name, `{` or `*`");
                }
                _ => break self.refuse_double_dot(),
            }
        }
        N::Use
    }

    fn refuse_double_dot(&mut self) {
        if self.at(T::DotDot) {
            self.report(self.unexpected_error("`.`").with_help("the steps of a path are parted by one dot"));
        }
    }

    fn glob(&mut self, visibility: Mark, tokens: usize) {
        self.leaf(N::UseGlob, tokens);
        if self.kind_at(visibility.lexeme) == T::Public {
            let (message, help) = ("a glob cannot be re-exported", "list the names: `public use a.{f, g}`");
            self.report_at(self.span_from(visibility), message, "`public use` of a glob", help);
        }
    }

    fn def(&mut self, item: Mark) -> N {
        self.bump();
        if matches!(self.kind(), T::Private | T::Public) && self.nth(1) == T::Ident {
            let help = format!("write `{} def`", self.text_at(self.pos));
            self.report(self.unexpected_error("a name").with_help(help));
            self.leaf(N::Visibility, 1);
        }
        let has_params = self.def_header();
        if !self.at(T::Eq) {
            self.missing("`=`");
            let indent = self.lexemes[item.lexeme].indent;
            self.skip_until(|p| p.at(T::Eq) || p.at_evident_body() || p.at_next_item(indent));
        }
        let has_body = self.eat(T::Eq) || self.at_evident_body();
        if has_body && self.at(T::Extern) {
            if !has_params {
                let help = "an extern is a function: `def name(): T = extern …`";
                self.report_at(self.current().span, "a static value cannot be `extern`", "no parameter list", help);
            }
            self.external();
            self.end_item(item.lexeme, item);
        } else if has_body {
            let body = self.mark();
            self.expr();
            self.end_item(item.lexeme, body);
            self.finish_contained(body, N::DefBody);
        }
        N::Def
    }

    /// Whether a body starts here, though no `=` came before.
    fn at_evident_body(&self) -> bool {
        matches!(self.kind(), T::LBrace | T::Match | T::If | T::Extern)
    }

    /// Says whether there is a parameter list.
    fn def_header(&mut self) -> bool {
        let has_receiver = self.at(T::Ident) && self.is_receiver_step();
        if has_receiver {
            self.receiver();
            self.member_name("a method's name");
        } else {
            self.name("a name");
        }
        let generics = self.mark();
        self.generic_params();
        let has_params = self.at(T::LParen);
        if has_params {
            self.param_list();
        } else if has_receiver {
            self.missing("a method's parameter list");
        } else if self.pos > generics.lexeme {
            let (message, help) = ("a static value cannot be generic", "add a parameter list to make it a function");
            self.report_at(self.span_from(generics), message, "type parameters on a static", help);
        }
        self.annotation();
        has_params
    }

    /// Whether a dot follows the current word and any `[…]` after it.
    fn is_receiver_step(&self) -> bool {
        let next = self.pos + 1;
        self.kind().is_word()
            && self.kind_at(if self.nth(1) == T::LBracket { self.after(next) } else { next }) == T::Dot
    }

    /// Up to and including the dot before the method's name.
    fn receiver(&mut self) {
        let mark = self.mark();
        while self.is_receiver_step() {
            self.leaf(N::Name, 1);
            if self.at(T::LBracket) {
                self.list(Self::receiver_arg);
                self.eat(T::Dot);
                break;
            }
            self.bump();
        }
        self.finish(mark, N::Receiver);
    }

    fn receiver_arg(&mut self) -> N {
        let mark = self.mark();
        self.ty();
        if self.eat(T::Colon) {
            self.bounds();
        }
        self.finish(mark, N::ReceiverArg)
    }

    pub(super) fn param_list(&mut self) {
        let mark = self.mark();
        self.list(Self::param);
        self.finish(mark, N::ParamList);
    }

    pub(super) fn param(&mut self) -> N {
        let mark = self.mark();
        self.pattern();
        self.annotation();
        self.finish(mark, N::Param)
    }

    fn external(&mut self) {
        let mark = self.mark();
        self.bump();
        for what in ["an ABI such as `\"C\"`", "the symbol's name in quotes"] {
            if self.at(T::String) {
                self.plain_string(N::Literal);
            } else {
                self.missing(what);
            }
        }
        self.finish(mark, N::Extern);
    }
}
