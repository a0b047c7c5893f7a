//! Tokens to the tree: recursive descent, with no backtracking.
//!
//! The parser sees only the tokens inside the current pair of brackets, so no error can carry it
//! past a closer. This file has the cursor and the tree building; `recovery` has the errors.

mod attributes;
mod control;
mod declarations;
mod exprs;
mod items;
mod lookahead;
mod patterns;
mod recovery;
mod statements;
mod types;

use crate::lexer::Lexed;
use crate::surface::Integrity;
use crate::token::{Flaw, Gap, Lexeme};
use crate::tree::{NO_NODE, RawNode};
use crate::{NodeKind as N, Parse, Span, SyntaxError, TokenKind as T};
use recovery::Recovery;

const MAX_NESTING: u32 = 1000;
const MAX_HEIGHT: u16 = 20_000;
const STEPS_PER_TOKEN: usize = 16;

pub(crate) fn parse(text: &str, lexed: Lexed) -> Parse {
    let Lexed { lexemes, comments, errors } = lexed;
    let mut parser = Parser {
        text,
        lexemes: &lexemes,
        pos: 0,
        context: Context { limit: lexemes.len() - 1, line_ends: LineEnds::Significant, place: Place::Free },
        nodes: Vec::with_capacity(lexemes.len()),
        nesting: 0,
        namespace_depth: 0,
        steps_left: STEPS_PER_TOKEN * lexemes.len(),
        errors,
        recovery: Recovery::default(),
    };
    parser.file();
    let Parser { nodes, mut errors, .. } = parser;
    errors.sort_by_key(|error| error.span);
    errors.dedup_by_key(|error| error.span.start);
    Parse { lexemes, comments, nodes, errors }
}

struct Parser<'a> {
    text: &'a str,
    lexemes: &'a [Lexeme],
    pos: usize,
    context: Context,
    nodes: Vec<RawNode>,
    nesting: u32,
    namespace_depth: usize,
    steps_left: usize,
    errors: Vec<SyntaxError>,
    recovery: Recovery,
}

/// What the innermost bracket decides.
#[derive(Clone, Copy)]
struct Context {
    /// The index of the first token that the parser may not see.
    limit: usize,
    line_ends: LineEnds,
    place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LineEnds {
    Significant,
    Ignored,
}

/// Where an expression stands, if that changes where it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Free,
    /// The head of an `if`, `match` or `for`, where `{` opens the body and not a record.
    Head,
    /// An arm's guard, where `=>` opens the arm's body and not a lambda's.
    Guard,
    /// An arm's body, which the next arm may follow on the same line.
    ArmBody,
}

/// The start of a node. One mark may start several nodes, each around the one before.
#[derive(Clone, Copy)]
struct Mark {
    lexeme: usize,
    node: usize,
    faults: u32,
}

/// A bracket that the parser is inside.
#[must_use]
struct Group {
    opener: Lexeme,
    outer: Context,
    faults_in_item: u32,
}

/// How the members of a list part.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Separator {
    Comma,
    CommaOrLineEnd,
}

/// Whether brackets held one element and no comma, which makes parentheses mere grouping.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ListShape {
    Single,
    Other,
}

impl<'a> Parser<'a> {
    /// The current token, even if it lies beyond the limit.
    fn current(&self) -> &'a Lexeme {
        &self.lexemes[self.pos]
    }

    fn kind_at(&self, at: usize) -> T {
        if at < self.context.limit { self.lexemes[at].kind } else { T::End }
    }

    fn kind(&self) -> T {
        self.kind_at(self.pos)
    }

    fn nth(&self, n: usize) -> T {
        self.kind_at(self.pos + n)
    }

    fn at(&self, kind: T) -> bool {
        self.kind() == kind
    }

    fn text_at(&self, at: usize) -> &'a str {
        &self.text[self.lexemes[at].span.range()]
    }

    /// Whether the token is a name that has a meaning of its own in some places, such as `send`.
    fn is_contextual(&self, at: usize, word: &str) -> bool {
        self.kind_at(at) == T::Ident && self.text_at(at) == word
    }

    fn is_atom(&self, at: usize) -> bool {
        self.kind_at(at) == T::Colon && self.kind_at(at + 1).is_word() && self.lexemes[at + 1].gap == Gap::None
    }

    /// Whether a line end cuts the current token off from what came before.
    fn after_line_end(&self) -> bool {
        self.current().starts_line() && self.context.line_ends == LineEnds::Significant
    }

    /// Whether the current token is of `kind` and may continue what came before.
    fn continues_with(&self, kind: T) -> bool {
        self.at(kind) && !self.after_line_end()
    }

    fn bump(&mut self) {
        if self.pos < self.context.limit {
            if self.current().flaw == Flaw::Malformed {
                self.fault();
            }
            self.pos += 1;
        }
    }

    fn eat(&mut self, kind: T) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    /// The condition of each loop over a list. It ends a loop that stalls, which would be a bug in the parser.
    fn has_more(&mut self) -> bool {
        if self.at(T::End) {
            return false;
        }
        if self.steps_left == 0 {
            self.report_limit(self.current().span, "the parser made no progress here", "this is a bug in the compiler");
            return false;
        }
        self.steps_left -= 1;
        true
    }

    fn mark(&self) -> Mark {
        Mark { lexeme: self.pos, node: self.nodes.len(), faults: self.recovery.faults }
    }

    fn is_damaged(&self, mark: Mark) -> bool {
        self.recovery.faults > mark.faults
    }

    fn span_from(&self, mark: Mark) -> Span {
        let first = self.lexemes[mark.lexeme].span;
        Span { start: first.start, end: self.lexemes[self.pos.saturating_sub(1)].span.end.max(first.end) }
    }

    /// Makes a node of all that was parsed since `mark`.
    fn finish(&mut self, mark: Mark, kind: N) -> N {
        let (mut first_child, mut height) = (NO_NODE, 0);
        let mut end = self.nodes.len();
        while end > mark.node {
            let child = &mut self.nodes[end - 1];
            child.next_sibling = first_child;
            first_child = (end - 1) as u32;
            height = child.height.max(height);
            end = child.first_descendant as usize;
        }
        if height >= MAX_HEIGHT && kind.is_expr() {
            return self.cut_tall_tree(mark);
        }
        self.nodes.push(RawNode {
            kind,
            integrity: if self.is_damaged(mark) { Integrity::Damaged } else { Integrity::Whole },
            height: height + 1,
            first_lexeme: mark.lexeme as u32,
            end_lexeme: self.pos as u32,
            first_descendant: mark.node as u32,
            first_child,
            next_sibling: NO_NODE,
        });
        kind
    }

    /// Like [`Self::finish`], for a node whose errors do not damage the nodes around it.
    fn finish_contained(&mut self, mark: Mark, kind: N) {
        self.finish(mark, kind);
        self.recovery.faults = mark.faults;
    }

    #[cold]
    fn cut_tall_tree(&mut self, mark: Mark) -> N {
        let message = format!("this expression is more than {MAX_HEIGHT} levels deep");
        self.report_limit(self.lexemes[mark.lexeme].span, &message, "split it up with `let`");
        self.nodes.truncate(mark.node);
        self.finish(mark, N::MissingExpr)
    }

    /// Makes a node of the next `tokens` tokens.
    fn leaf(&mut self, kind: N, tokens: usize) -> N {
        let mark = self.mark();
        (0..tokens).for_each(|_| self.bump());
        self.finish(mark, kind)
    }

    /// Runs a rule that may recurse. Too deep, it leaves an empty node of kind `missing`.
    fn nested(&mut self, missing: N, rule: impl FnOnce(&mut Self) -> N) -> N {
        if self.nesting > MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            self.report_limit(self.current().span, &message, "give the inner parts names of their own");
            return self.leaf(missing, 0);
        }
        self.nesting += 1;
        let kind = rule(self);
        self.nesting -= 1;
        kind
    }

    fn in_place(&mut self, place: Place, rule: impl FnOnce(&mut Self) -> N) -> N {
        let outer = std::mem::replace(&mut self.context.place, place);
        let kind = rule(self);
        self.context.place = outer;
        kind
    }

    /// Enters the bracket that is the current token.
    fn open(&mut self, line_ends: LineEnds) -> Group {
        let group =
            Group { opener: *self.current(), outer: self.context, faults_in_item: self.recovery.faults_in_item };
        self.bump();
        let line_ends = if group.opener.flaw == Flaw::Unpaired { LineEnds::Significant } else { line_ends };
        let limit = self.context.limit.min(group.opener.partner as usize);
        self.context = Context { limit, line_ends, place: Place::Free };
        group
    }

    /// Leaves a bracket. `expected` lists what else could have come before its closer.
    fn close(&mut self, group: Group, expected: &str) {
        if group.opener.flaw == Flaw::Unpaired {
            self.report_unclosed(&group, expected);
            self.context = group.outer;
            return;
        }
        if !self.at(T::End) {
            self.missing_closer(&group, expected);
            self.skip_until(|_| false);
        }
        self.context = group.outer;
        self.bump();
    }

    /// A bracket with elements parted by commas.
    fn list(&mut self, element: impl FnMut(&mut Self) -> N) -> ListShape {
        let group = self.open(LineEnds::Ignored);
        self.rest_of_list(group, Separator::Comma, element)
    }

    fn rest_of_list(
        &mut self,
        group: Group,
        separator: Separator,
        mut element: impl FnMut(&mut Self) -> N,
    ) -> ListShape {
        let first = self.pos;
        let mut shape = ListShape::Other;
        while self.has_more() {
            let start = self.pos;
            element(self);
            shape = if start == first && !self.at(T::Comma) { ListShape::Single } else { ListShape::Other };
            let at_new_line = separator == Separator::CommaOrLineEnd && self.current().starts_line();
            if self.eat(T::Comma) || self.at(T::End) || (at_new_line && self.pos > start) {
                continue;
            }
            if group.opener.flaw == Flaw::Unpaired {
                break;
            }
            self.missing_closer(&group, "`,` or ");
            // After a forgotten comma the next element is still of use.
            if self.pos == start || !matches!(self.kind(), T::Ident | T::Int | T::String | T::Private) {
                let stop = self.pos;
                self.skip_until(|p| {
                    p.at(T::Comma)
                        || (separator == Separator::CommaOrLineEnd && p.pos > stop && p.current().starts_line())
                });
                self.eat(T::Comma);
            }
        }
        self.close(group, if shape == ListShape::Single { "`,` or " } else { "" });
        shape
    }

    /// A name that is being declared.
    fn name(&mut self, what: &str) -> N {
        if self.at(T::Ident) { self.leaf(N::Name, 1) } else { self.no_name(what, N::Skipped) }
    }

    /// The name of a field or a method, or a later step of a path, which may be a keyword.
    fn member_name(&mut self, what: &str) -> N {
        if self.kind().is_word() && !self.at_start_after_dangling_dot() {
            return self.leaf(N::Name, 1);
        }
        self.missing(what);
        N::Skipped
    }

    /// `a.b.c`, as a `Name` node for each step.
    fn path(&mut self, what: &str) {
        if self.name(what) == N::Name {
            while self.eat(T::Dot) {
                self.member_name("a name");
            }
        }
    }
}
