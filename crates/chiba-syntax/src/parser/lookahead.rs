//! Deciding between forms that start alike. Each scan jumps over inner brackets, so parsing stays linear.

use super::{Parser, Place};
use crate::TokenKind as T;
use crate::token::{Flaw, Gap};

/// What a `{` opens in an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Braces {
    Block,
    Record,
    Update { bar: usize },
    Closure,
}

impl Parser<'_> {
    /// The index after the token at `at`, or after the whole bracket that it opens.
    pub(super) fn after(&self, at: usize) -> usize {
        if self.kind_at(at).closer().is_some() { self.lexemes[at].group_end() } else { at + 1 }
    }

    pub(super) fn after_attributes(&self, mut at: usize) -> usize {
        while self.kind_at(at) == T::HashBracket {
            at = self.after(at);
        }
        at
    }

    pub(super) fn opens_closure(&self, at: usize) -> bool {
        self.kind_at(at) == T::LBrace && matches!(self.kind_at(at + 1), T::Bar | T::BarBar)
    }

    pub(super) fn classify_braces(&self) -> Braces {
        if self.opens_closure(self.pos) {
            Braces::Closure
        } else if self.starts_field(self.pos + 1) {
            Braces::Record
        } else {
            self.find_update_bar().map_or(Braces::Block, |bar| Braces::Update { bar })
        }
    }

    /// Whether `name:` or `name,` stands at `at`.
    fn starts_field(&self, at: usize) -> bool {
        let word = self.kind_at(at);
        match self.kind_at(at + 1) {
            _ if !word.is_word() => false,
            T::Comma => true,
            T::Colon if self.is_atom(at + 1) => match (word, self.lexemes[at + 1].gap) {
                (T::Break | T::Continue | T::Return, _) | (_, Gap::LineEnd) => false,
                (T::If | T::Match | T::For | T::Reset | T::Resetn | T::Shift | T::Let, gap) => gap == Gap::None,
                _ => true,
            },
            next => next == T::Colon,
        }
    }

    /// The `|` of `{base | name: …}`, if these braces are that.
    fn find_update_bar(&self) -> Option<usize> {
        let end = self.current().partner as usize;
        let mut at = self.pos + 1;
        while at < end {
            match self.kind_at(at) {
                T::Bar if self.starts_field(at + 1) => return Some(at),
                T::Let if self.kind_at(at - 1) != T::If => return None,
                T::End | T::Semi => return None,
                _ => at = self.after(at),
            }
        }
        None
    }

    /// Whether the current `(` opens a lambda's parameters.
    pub(super) fn at_lambda(&self) -> bool {
        if self.context.place == Place::Guard || self.current().flaw == Flaw::Unpaired {
            return false;
        }
        let after = self.after(self.pos);
        match self.kind_at(after) {
            T::Colon if self.is_atom(after) => match self.lexemes[after].gap {
                Gap::None => true,
                Gap::Space => self.context.place != Place::ArmBody,
                Gap::LineEnd => false,
            },
            next => matches!(next, T::FatArrow | T::Colon),
        }
    }

    /// Whether the current `(`, `{` or `-` begins the next arm's pattern on the line of an arm's body.
    pub(super) fn at_next_arm(&self) -> bool {
        if self.context.place != Place::ArmBody || self.current().gap == Gap::None {
            return false;
        }
        let after = if self.at(T::Minus) && self.nth(1) == T::Int { self.pos + 2 } else { self.after(self.pos) };
        match self.kind_at(after) {
            T::If => after > self.pos + 1,
            next => next == T::FatArrow,
        }
    }

    /// In a lambda's result type, whether the `=>` at `arrow` is a function type's, so that the lambda's own comes later.
    ///
    /// `(): (A) => B => b` returns a function, and `(): (A, B) => p` a tuple.
    pub(super) fn another_arrow_follows(&self, arrow: usize) -> bool {
        let mut at = arrow + 1;
        while self.kind_at(at) == T::LParen && self.kind_at(self.after(at)) == T::FatArrow {
            at = self.after(at) + 1;
        }
        match self.kind_at(at) {
            T::LBrace => at = self.after(at),
            T::Ident => {
                at += 1;
                while self.kind_at(at) == T::Dot && self.kind_at(at + 1).is_word() {
                    at += 2;
                }
                if self.kind_at(at) == T::LBracket {
                    at = self.after(at);
                }
            }
            _ => return false,
        }
        self.kind_at(at + self.send_mark_len(at)) == T::FatArrow
    }

    /// How many tokens a `send` or `!send` at `at` has; zero if there is none.
    pub(super) fn send_mark_len(&self, at: usize) -> usize {
        let bang = usize::from(self.kind_at(at) == T::Bang);
        if self.is_contextual(at + bang, "send") { bang + 1 } else { 0 }
    }

    pub(super) fn opens_continuation_type(&self, at: usize) -> bool {
        self.kind_at(at + 1) == T::LParen && (self.is_contextual(at, "cont1") || self.is_contextual(at, "contN"))
    }

    /// Whether the bracket argument that starts here can be read only as a type.
    ///
    /// Inner square brackets decide for themselves, so the scan does not enter them.
    pub(super) fn at_type_argument(&self) -> bool {
        let mut only_type = false;
        // The ends of the outermost bracket, and of the outermost `(…)` before a `=>`, that the scan is in.
        let (mut group_end, mut params_end) = (0, 0);
        let mut at = self.pos;
        loop {
            let follows_operand = matches!(self.kind_at(at - 1), T::Ident | T::RParen | T::RBracket | T::RBrace);
            match self.kind_at(at) {
                T::End => return only_type,
                T::Comma if at >= group_end => return only_type,
                kind if kind.is_word() && self.kind_at(at + 1) == T::Colon => {}
                kind if kind.is_word() && self.kind_at(at - 1) == T::Dot => {}
                T::Dyn | T::Arrow => only_type = true,
                T::Ident | T::Bang => only_type |= follows_operand && self.send_mark_len(at) > 0,
                T::LBracket | T::FatArrow | T::Bar => only_type |= at < params_end,
                T::LParen => {
                    let has_arrow = matches!(self.kind_at(self.after(at)), T::FatArrow | T::Arrow);
                    if follows_operand && !(has_arrow && self.opens_continuation_type(at - 1)) {
                        return false;
                    }
                    only_type |= follows_operand;
                    group_end = group_end.max(self.after(at));
                    if has_arrow {
                        params_end = params_end.max(self.after(at));
                    }
                }
                T::LBrace => group_end = group_end.max(self.after(at)),
                T::RParen | T::RBrace | T::Comma | T::Colon | T::Dot | T::Plus => {}
                kind if kind.is_keyword() && self.is_atom(at - 1) => {}
                _ => return false,
            }
            at = if self.kind_at(at) == T::LBracket { self.after(at) } else { at + 1 };
        }
    }
}
