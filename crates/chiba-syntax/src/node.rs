//! The kinds of nodes in the tree.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NodeKind {
    File,
    /// Tokens that the parser passed over after an error.
    Skipped,
    /// A name that is declared, or that follows a dot.
    Name,
    /// A label or a delimiter's tag: `:outer`.
    Label,
    Visibility,

    FileAttribute,
    Attribute,
    /// `a` or `a::b`.
    AttributeName,
    AttributeKeyValue,
    AttributeCall,
    AttributeList,
    AttributeTable,

    NamespaceHeader,
    Namespace,
    NamespaceBody,
    Use,
    UseGroup,
    UseGlob,
    Def,
    Receiver,
    ReceiverArg,
    GenericParam,
    ParamList,
    Param,
    Extern,
    DefBody,
    AliasDecl,
    RecordDecl,
    DataDecl,
    UnionDecl,
    InterfaceDecl,
    FieldDecl,
    VariantDecl,
    PayloadDecl,
    MethodDecl,
    SendMark,
    /// The bounds after a type parameter's colon, or after `dyn`.
    Bounds,
    /// `name: T` in a record type or a row.
    TypeMember,
    /// `name: e` or `name` in a record expression or pattern.
    Field,
    Arm,
    Guard,
    AsmOperand,
    /// The text of a string around its interpolations.
    StringText,

    MissingType,
    PathType,
    ParenType,
    TupleType,
    RecordType,
    RowType,
    FunctionType,
    DynType,
    AtomType,
    MarkedType,

    MissingPat,
    WildcardPat,
    NamePat,
    LiteralPat,
    ParenPat,
    TuplePat,
    RecordPat,
    VariantPat,
    BindPat,

    LetStatement,
    ExprStatement,

    /// As a block's last child, it stands for the block's missing `}`.
    MissingExpr,
    Literal,
    InterpolatedString,
    NameExpr,
    HoleExpr,
    ParenExpr,
    TupleExpr,
    ArrayExpr,
    RecordExpr,
    UpdateExpr,
    MemberExpr,
    BracketsExpr,
    SliceExpr,
    CallExpr,
    DerefExpr,
    UnaryExpr,
    /// `|>` and `:=` too.
    BinaryExpr,
    CastExpr,
    ViaExpr,
    LambdaExpr,
    /// `{|a, b| …}` after a call: its parameters, then its statements.
    TrailingClosure,
    Block,
    IfExpr,
    MatchExpr,
    ForExpr,
    BreakExpr,
    ContinueExpr,
    ReturnExpr,
    ResetExpr,
    ShiftExpr,
    UnsafeExpr,
    AsmExpr,
    AttributedExpr,
}

impl NodeKind {
    pub fn is_type(self) -> bool {
        self.is_between(Self::MissingType, Self::MarkedType)
    }

    pub fn is_pattern(self) -> bool {
        self.is_between(Self::MissingPat, Self::BindPat)
    }

    pub fn is_expr(self) -> bool {
        self.is_between(Self::MissingExpr, Self::AttributedExpr)
    }

    fn is_between(self, first: Self, last: Self) -> bool {
        (first as u8..=last as u8).contains(&(self as u8))
    }
}
