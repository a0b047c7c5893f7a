//! Tokens.

use logos::Logos;

use crate::Span;

/// The lexer scans by hand the kinds that have no pattern here.
#[derive(Logos, Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// A leading byte order mark too.
    Whitespace,
    LineComment,
    DocComment,
    BlockComment,

    #[regex("[a-zA-Z][a-zA-Z0-9_]*|_[a-zA-Z0-9_]+")]
    Ident,
    #[token("_")]
    Underscore,
    Int,
    Float,
    Rune,
    /// A whole string without interpolation, from its prefix to its last `#`.
    String,
    /// A string up to its first `${`.
    StringHead,
    /// The text between two interpolations, which may be empty.
    StringMiddle,
    /// A string after its last interpolation.
    StringTail,
    /// `${`.
    InterpolationStart,
    /// The `}` of a `${`.
    InterpolationEnd,

    #[token("namespace")]
    Namespace,
    #[token("use")]
    Use,
    #[token("private")]
    Private,
    #[token("public")]
    Public,
    #[token("def")]
    Def,
    #[token("type")]
    Type,
    #[token("data")]
    Data,
    #[token("union")]
    Union,
    #[token("interface")]
    Interface,
    #[token("let")]
    Let,
    #[token("if")]
    If,
    #[token("else")]
    Else,
    #[token("match")]
    Match,
    #[token("for")]
    For,
    #[token("break")]
    Break,
    #[token("continue")]
    Continue,
    #[token("return")]
    Return,
    #[token("reset")]
    Reset,
    #[token("resetn")]
    Resetn,
    #[token("shift")]
    Shift,
    #[token("unsafe")]
    Unsafe,
    #[token("extern")]
    Extern,
    #[token("asm")]
    Asm,
    #[token("as")]
    As,
    #[token("via")]
    Via,
    #[token("dyn")]
    Dyn,
    #[token("true")]
    True,
    #[token("false")]
    False,
    #[token("self")]
    SelfValue,

    #[token("(")]
    LParen,
    #[token(")")]
    RParen,
    #[token("[")]
    LBracket,
    #[token("]")]
    RBracket,
    #[token("{")]
    LBrace,
    #[token("}")]
    RBrace,
    #[token("#[")]
    HashBracket,
    #[token("#![")]
    HashBangBracket,
    #[token(",")]
    Comma,
    #[token(";")]
    Semi,
    #[token(":")]
    Colon,
    #[token(":=")]
    ColonEq,
    #[token(".")]
    Dot,
    #[token("..")]
    DotDot,
    #[token(".*")]
    DotStar,
    #[token("=")]
    Eq,
    #[token("=>")]
    FatArrow,
    #[token("->")]
    Arrow,
    #[token("@")]
    At,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("!")]
    Bang,
    #[token("<<")]
    Shl,
    #[token(">>")]
    Shr,
    #[token("==")]
    EqEq,
    #[token("!=")]
    BangEq,
    #[token("<")]
    Lt,
    #[token("<=")]
    LtEq,
    #[token(">")]
    Gt,
    #[token(">=")]
    GtEq,
    #[token("&")]
    Amp,
    #[token("^")]
    Caret,
    #[token("|")]
    Bar,
    #[token("&&")]
    AmpAmp,
    #[token("||")]
    BarBar,
    #[token("|>")]
    BarGt,

    /// Text that is no token.
    Unknown,
    /// The end of the file. No tree contains it.
    End,
}

impl TokenKind {
    pub fn is_trivia(self) -> bool {
        matches!(self, Self::Whitespace | Self::LineComment | Self::DocComment | Self::BlockComment)
    }

    pub fn is_keyword(self) -> bool {
        (Self::Namespace as u8..=Self::SelfValue as u8).contains(&(self as u8))
    }

    /// A name or a keyword: what may name a field or an atom.
    pub(crate) fn is_word(self) -> bool {
        self == Self::Ident || self.is_keyword()
    }

    pub(crate) fn is_item_keyword(self) -> bool {
        matches!(self, Self::Def | Self::Type | Self::Data | Self::Union | Self::Interface | Self::Namespace)
    }

    /// The kind that closes this one, if it is an opening bracket.
    pub(crate) fn closer(self) -> Option<TokenKind> {
        match self {
            Self::LParen => Some(Self::RParen),
            Self::LBracket | Self::HashBracket | Self::HashBangBracket => Some(Self::RBracket),
            Self::LBrace => Some(Self::RBrace),
            Self::InterpolationStart => Some(Self::InterpolationEnd),
            _ => None,
        }
    }

    pub(crate) fn is_closer(self) -> bool {
        matches!(self, Self::RParen | Self::RBracket | Self::RBrace | Self::InterpolationEnd)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

/// A token that is not trivia, with what the parser must know of the layout around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Lexeme {
    pub kind: TokenKind,
    pub gap: Gap,
    pub flaw: Flaw,
    /// The indentation of the token's line. Only error recovery reads it.
    pub indent: u8,
    pub span: Span,
    /// For an opening bracket, the index of its closer; if it has none, of the token where its contents stop.
    pub partner: u32,
}

/// What lies between a token and the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    None,
    Space,
    LineEnd,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flaw {
    None,
    /// The lexer has reported an error in it.
    Malformed,
    /// A bracket with no partner.
    Unpaired,
}

impl Lexeme {
    pub fn starts_line(&self) -> bool {
        self.gap == Gap::LineEnd
    }

    /// The index after this opening bracket's closer, or after its contents if it has none.
    pub fn group_end(&self) -> usize {
        self.partner as usize + usize::from(self.flaw != Flaw::Unpaired)
    }
}
