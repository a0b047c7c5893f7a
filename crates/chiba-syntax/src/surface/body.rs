//! Bodies: expressions and patterns in arenas. Parentheses leave no node.

use std::ops::Index;

use super::{Attribute, ExprId, Ident, Name, PatId, TypeExpr};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Body {
    /// One pattern for each parameter of the item.
    pub params: Vec<PatId>,
    pub root: ExprId,
    /// Empty for a single `def`. Otherwise the root is a `match` with an arm for each.
    pub clauses: Box<[Clause]>,
    pub exprs: Vec<Expr>,
    pub pats: Vec<Pat>,
}

/// One of the `def`s that make up a function.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Clause {
    pub name: Ident,
    /// The types that it spells differently from the item's header, by position. The result follows the parameters.
    pub annotations: Vec<(usize, TypeExpr)>,
}

impl Index<ExprId> for Body {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }
}

impl Index<PatId> for Body {
    type Output = Pat;

    fn index(&self, id: PatId) -> &Pat {
        &self.pats[id.0 as usize]
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Literal {
    /// A `-` directly before an integer literal is part of it. `magnitude` is `None` beyond 64 bits.
    Int {
        sign: Sign,
        magnitude: Option<u64>,
        suffix: Option<NumberSuffix>,
    },
    /// The digits without `_` and suffix, so that they are rounded once, to the type that they get.
    Float {
        digits: Name,
        suffix: Option<NumberSuffix>,
    },
    Bool(bool),
    Rune(char),
    String(Name),
    /// Without the final NUL.
    CString(Name),
    /// Without the colon.
    Atom(Name),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sign {
    Plus,
    Minus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NumberSuffix {
    I8,
    I16,
    I32,
    I64,
    Isize,
    U8,
    U16,
    U32,
    U64,
    Usize,
    F32,
    F64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Expr {
    /// Left by a syntax error.
    Missing,
    /// Code with a syntax error in it: its type is unknown, and it raises no further diagnostic.
    Damaged(ExprId),
    Literal(Literal),
    /// A string with `${…}` in it. Its text parts are string literals.
    Interpolated(Box<[ExprId]>),
    /// Texts and values alternate, with a text at each end.
    Prefixed {
        /// A name: the letters before the quote, with the `r` of a raw string.
        prefix: ExprId,
        parts: Box<[ExprId]>,
    },
    /// `self` too.
    Name(Name),
    /// `_`, which has a meaning only as an argument on the right of a pipe.
    Hole,
    /// Empty for `()`.
    Tuple(Box<[ExprId]>),
    Array(Box<[ExprId]>),
    /// `{x: 1}`, or `Name { x: 1 }`, whose head is a name, member or brackets expression.
    Record {
        head: Option<ExprId>,
        fields: Box<[(Ident, ExprId)]>,
    },
    Update {
        base: ExprId,
        fields: Box<[(Ident, ExprId)]>,
    },
    /// `x.name`: a field, a method or a step of a path.
    Member {
        base: ExprId,
        name: Ident,
    },
    /// `x[…]`: an index or a type application.
    Brackets {
        base: ExprId,
        args: Box<[BracketArg]>,
    },
    Slice {
        base: ExprId,
        start: ExprId,
        end: ExprId,
    },
    /// A trailing closure is the last argument.
    Call {
        callee: ExprId,
        args: Box<[ExprId]>,
    },
    Deref(ExprId),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    Pipe {
        value: ExprId,
        target: ExprId,
    },
    Assign {
        place: ExprId,
        value: ExprId,
    },
    Cast {
        value: ExprId,
        ty: Box<TypeExpr>,
    },
    Via(ExprId),
    Lambda(Box<Lambda>),
    /// `tail` is the last statement, if that is an expression with no `;` after it.
    Block {
        statements: Box<[Statement]>,
        tail: Option<ExprId>,
    },
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    IfLet {
        pattern: PatId,
        value: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Match {
        value: ExprId,
        arms: Box<[Arm]>,
    },
    For {
        label: Option<Box<Ident>>,
        condition: Option<ExprId>,
        body: ExprId,
    },
    Break(Option<Ident>),
    Continue(Option<Ident>),
    Return(ExprId),
    Reset {
        kind: ResetKind,
        tag: Option<Box<Ident>>,
        body: ExprId,
    },
    Shift {
        tag: Option<Box<Ident>>,
        continuation: PatId,
        body: ExprId,
    },
    Unsafe(ExprId),
    Asm,
    /// The attributes of a `let` are on its value.
    Attributed {
        attributes: Box<[Attribute]>,
        value: ExprId,
    },
}

/// An argument is an expression wherever it can be read as one; see [`Body::as_type`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum BracketArg {
    Expr(ExprId),
    Type(TypeExpr),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Lambda {
    pub params: Vec<(PatId, Option<TypeExpr>)>,
    pub result: Option<TypeExpr>,
    pub body: ExprId,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Statement {
    Let { pattern: PatId, ty: Option<Box<TypeExpr>>, value: ExprId },
    Use(Box<super::Import>),
    Expr(ExprId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Arm {
    pub pattern: PatId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ResetKind {
    OneShot,
    MultiShot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Pat {
    /// Left by a syntax error.
    Missing,
    Wildcard,
    /// A binding or a constructor, by what it resolves to. `self` too.
    Name(Name),
    Literal(Literal),
    /// Empty for `()`.
    Tuple(Box<[PatId]>),
    /// `path` is empty for `{ x }`, whose field has the pattern `Name("x")`.
    Record {
        path: Box<[Ident]>,
        fields: Box<[(Ident, PatId)]>,
    },
    /// `Ctor(p)`, or `Type.Ctor` with no arguments.
    Variant {
        path: Box<[Ident]>,
        args: Box<[PatId]>,
    },
    Bind {
        name: Name,
        pattern: PatId,
    },
}
