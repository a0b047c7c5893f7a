//! Pairing brackets before parsing, which gives the parser its lookahead and bounds its recovery.
//!
//! When the brackets do not balance, each item is paired on its own, and counts and indentation
//! decide which bracket is the odd one. Layout never affects a file that balances.

use std::ops::Range;

use crate::TokenKind as T;
use crate::token::{Flaw, Gap, Lexeme};

pub(super) fn pair(lexemes: &mut [Lexeme]) {
    if pair_balanced(lexemes).is_none() {
        Repair { lexemes, open: Vec::new(), namespaces: Vec::new() }.run();
    }
}

/// Whether the token is an item's keyword, and not a field, an atom or a misused name.
pub(crate) fn starts_item(lexemes: &[Lexeme], at: usize) -> bool {
    let this = lexemes[at];
    if !this.kind.is_item_keyword() {
        return false;
    }
    let next = lexemes[at + 1];
    match at.checked_sub(1).map(|before| lexemes[before].kind) {
        Some(T::Dot) => this.starts_line() && next.kind == T::Ident && !next.starts_line(),
        Some(T::Colon) if this.gap == Gap::None => false,
        Some(T::Private | T::Public) => next.kind != T::Colon,
        _ if next.kind == T::Ident => this.starts_line() || !next.starts_line(),
        _ => this.kind == T::Def && this.starts_line() && next.kind != T::Colon,
    }
}

fn pair_balanced(lexemes: &mut [Lexeme]) -> Option<()> {
    let mut open = Vec::new();
    for at in 0..lexemes.len() {
        let kind = lexemes[at].kind;
        if kind.closer().is_some() {
            open.push(at);
        } else if kind.is_closer() {
            let opener = &mut lexemes[open.pop()?];
            (opener.kind.closer()? == kind).then_some(())?;
            opener.partner = at as u32;
        }
    }
    open.is_empty().then_some(())
}

const BRACE: usize = 0;

/// A count for each shape of bracket.
type Counts = [isize; 4];

fn shape(kind: T) -> usize {
    match kind.closer().unwrap_or(kind) {
        T::RBrace => BRACE,
        T::RParen => 1,
        T::RBracket => 2,
        _ => 3,
    }
}

struct Repair<'a> {
    lexemes: &'a mut [Lexeme],
    open: Vec<usize>,
    /// The open braces of inline namespaces, which alone may hold items.
    namespaces: Vec<usize>,
}

impl Repair<'_> {
    fn run(mut self) {
        let end = self.lexemes.len() - 1;
        let mut start = 0;
        for at in 0..end {
            if at >= start && starts_item(self.lexemes, at) {
                let item = self.item_start(start, at);
                self.pair_item(start..item);
                start = item;
                if let Some(brace) = self.namespace_brace(at) {
                    self.pair_item(start..brace);
                    self.namespaces.push(brace);
                    start = brace + 1;
                }
            }
        }
        self.pair_item(start..end);
        for brace in self.namespaces {
            self.lexemes[brace].partner = end as u32;
            self.lexemes[brace].flaw = Flaw::Unpaired;
        }
    }

    /// Moves back from an item's keyword over its modifiers, and over the attribute and `use` lines above it.
    fn item_start(&self, floor: usize, keyword: usize) -> usize {
        let mut start = keyword;
        for at in (floor..keyword).rev() {
            let lexeme = self.lexemes[at];
            let is_prefix = matches!(lexeme.kind, T::HashBracket | T::Use | T::Private | T::Public);
            let is_modifier = at + 1 == keyword && matches!(lexeme.kind, T::Private | T::Public);
            if is_modifier || (is_prefix && lexeme.starts_line() && lexeme.indent <= self.lexemes[keyword].indent) {
                start = at;
            } else if lexeme.starts_line() || lexeme.kind.is_item_keyword() {
                break;
            }
        }
        start
    }

    fn namespace_brace(&self, keyword: usize) -> Option<usize> {
        if self.lexemes[keyword].kind != T::Namespace {
            return None;
        }
        let mut at = keyword + 2;
        while self.lexemes.get(at)?.kind == T::Dot && self.lexemes[at + 1].kind.is_word() {
            at += 2;
        }
        (self.lexemes[at].kind == T::LBrace).then_some(at)
    }

    fn pair_item(&mut self, range: Range<usize>) {
        let mut surplus = self.surplus_of_openers(range.clone());
        let mut open_counts = Counts::default();
        for at in range.clone() {
            let kind = self.lexemes[at].kind;
            if kind.closer().is_some() {
                self.open.push(at);
                open_counts[shape(kind)] += 1;
            } else if kind.is_closer() {
                self.pair_closer(at, &mut surplus, &mut open_counts);
            }
        }
        while let Some(opener) = self.open.pop() {
            self.leave_unclosed(opener, range.end);
        }
    }

    fn surplus_of_openers(&self, range: Range<usize>) -> Counts {
        let mut surplus = Counts::default();
        for lexeme in &self.lexemes[range] {
            surplus[shape(lexeme.kind)] +=
                isize::from(lexeme.kind.closer().is_some()) - isize::from(lexeme.kind.is_closer());
        }
        if surplus[BRACE] < 0 {
            surplus[BRACE] = (surplus[BRACE] + self.namespaces.len() as isize).min(0);
        }
        surplus
    }

    fn pair_closer(&mut self, at: usize, surplus: &mut Counts, open_counts: &mut Counts) {
        let closer = self.lexemes[at];
        let own = shape(closer.kind);
        while let Some(&top) = self.open.last().filter(|_| open_counts[own] > 0) {
            let opener = self.lexemes[top];
            let other = shape(opener.kind);
            let (closer_is_stray, opener_is_unclosed) = if other == own {
                let outdented = closer.starts_line() && closer.indent < opener.indent;
                (
                    surplus[own] < 0 && closer.indent > opener.indent,
                    surplus[own] > 0 && outdented && open_counts[own] > 1,
                )
            } else {
                (surplus[other] <= 0 && surplus[own] < 0, true)
            };
            if closer_is_stray {
                break;
            }
            self.open.pop();
            open_counts[other] -= 1;
            if !opener_is_unclosed {
                self.lexemes[top].partner = at as u32;
                return;
            }
            surplus[other] -= 1;
            self.leave_unclosed(top, at);
        }
        if own == BRACE
            && open_counts[BRACE] == 0
            && let Some(namespace) = self.namespaces.pop()
        {
            while let Some(opener) = self.open.pop() {
                self.leave_unclosed(opener, at);
            }
            *open_counts = Counts::default();
            self.lexemes[namespace].partner = at as u32;
        } else {
            surplus[own] += 1;
            self.lexemes[at].flaw = Flaw::Unpaired;
        }
    }

    /// Ends a bracket's contents at `bound`, or before that at the first line that is not indented under it.
    fn leave_unclosed(&mut self, opener: usize, bound: usize) {
        let Lexeme { kind, indent, .. } = self.lexemes[opener];
        let is_outside = |lexeme: &Lexeme| lexeme.starts_line() && lexeme.indent <= indent;
        let mut end = opener + 1;
        if kind == T::LBrace && (self.open.is_empty() || is_outside(&self.lexemes[end])) {
            end = bound;
        }
        while end < bound && !is_outside(&self.lexemes[end]) {
            end = if self.lexemes[end].kind.closer().is_some() { self.lexemes[end].group_end() } else { end + 1 };
        }
        self.lexemes[opener].partner = end.min(bound) as u32;
        self.lexemes[opener].flaw = Flaw::Unpaired;
    }
}
