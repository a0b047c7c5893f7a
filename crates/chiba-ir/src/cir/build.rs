//! Short ways to make CIR. None checks its operands; that is the verifier's job.

use super::{
    Abi, Attribute, BinaryOp, Const, DelimiterId, Expr, ExprKind, Function, Import, LocalId, LoopId, Origin, Pattern,
    PatternKind, Statement,
};
use crate::{IntType, Name, Symbol, Type};

/// These give an expression the origin of its whole function; see [`with_origin`](Self::with_origin).
///
/// ```
/// use chiba_ir::cir::{BinaryOp, Expr, Statement, Unit};
/// use chiba_ir::{IntType, Type};
///
/// let mut unit: Unit = "fn main.f(%0: i64): i64 = %0".parse()?;
/// let function = &mut unit.functions[0];
/// let saved = function.fresh_ids().local();
/// let sum = Expr::binary(BinaryOp::Add, Expr::local(saved, Type::Int(IntType::I64)), Expr::int(1, IntType::I64));
/// function.body = Expr::block(vec![Statement::bind(saved, function.body.take())], sum);
/// assert!(unit.to_string().contains("let %1: i64 = "));
/// # Ok::<(), chiba_ir::ParseError>(())
/// ```
impl Expr {
    /// `()`.
    pub fn unit() -> Self {
        Self::of(ExprKind::Const(Const::Unit), Type::Unit)
    }

    /// `true` or `false`.
    pub fn bool(value: bool) -> Self {
        Self::of(ExprKind::Const(Const::Bool(value)), Type::Bool)
    }

    /// An integer, which must be within the range of `ty`.
    pub fn int(value: i128, ty: IntType) -> Self {
        Self::of(ExprKind::Const(Const::Int(value)), Type::Int(ty))
    }

    /// A `String`.
    pub fn string(text: &str) -> Self {
        Self::of(ExprKind::Const(Const::String(text.into())), Type::String)
    }

    /// Reads a local that is bound as `ty`.
    pub fn local(local: LocalId, ty: Type) -> Self {
        Self::of(ExprKind::Local(local), ty)
    }

    /// Calls a function that gives `result`.
    pub fn call(callee: Symbol, args: Vec<Self>, result: Type) -> Self {
        Self::of(ExprKind::Call { callee, args }, result)
    }

    /// Calls a foreign function that gives `result`.
    pub fn foreign(abi: Abi, name: impl Into<Name>, args: Vec<Self>, result: Type) -> Self {
        Self::of(ExprKind::Foreign { import: Box::new(Import::new(abi, name.into())), args }, result)
    }

    /// Applies an operator.
    pub fn binary(op: BinaryOp, left: Self, right: Self) -> Self {
        let ty = if op.is_comparison() { Type::Bool } else { left.ty.clone() };
        Self::of(ExprKind::Binary(op, Box::new(left), Box::new(right)), ty)
    }

    /// Runs `statements`, and gives `value`.
    pub fn block(statements: Vec<Statement>, value: Self) -> Self {
        let ends_early =
            statements.iter().any(|(Statement::Let(_, step) | Statement::Expr(step))| step.ty == Type::Never);
        let ty = if ends_early { Type::Never } else { value.ty.clone() };
        Self::of(ExprKind::Block { statements, value: Box::new(value) }, ty)
    }

    /// Says where diagnostics about this node point. Its children keep their origins.
    #[must_use]
    pub fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    /// Moves the expression out, and leaves `()` in its place.
    #[must_use]
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::unit().with_origin(self.origin))
    }

    fn of(kind: ExprKind, ty: Type) -> Self {
        Self::new(kind, ty, Origin::default())
    }
}

impl Statement {
    /// `let local = value`.
    pub fn bind(local: LocalId, value: Expr) -> Self {
        Self::Let(Pattern::new(PatternKind::Bind(local), value.ty.clone()), value)
    }
}

impl Function {
    /// Its first attribute of this name.
    ///
    /// ```
    /// let unit: chiba_ir::cir::Unit = "#[traced] fn main.f(): i64 = 1i64".parse()?;
    /// assert!(unit.functions[0].attribute("traced").is_some());
    /// # Ok::<(), chiba_ir::ParseError>(())
    /// ```
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name.as_str() == name)
    }

    /// A supply of names that the function does not use yet. This reads the whole function, so keep the supply.
    pub fn fresh_ids(&self) -> FreshIds {
        let mut ids = FreshIds { next_local: 0, next_loop: 0, next_delimiter: 0 };
        self.params.iter().for_each(|param| ids.skip(param.local));
        self.body.walk(&mut |expr| match &expr.kind {
            ExprKind::Closure { params, .. } => params.iter().for_each(|param| ids.skip(param.local)),
            ExprKind::Match { arms, .. } => arms.iter().for_each(|arm| ids.skip_pattern(&arm.pattern)),
            ExprKind::Block { statements, .. } => {
                for statement in statements {
                    if let Statement::Let(pattern, _) = statement {
                        ids.skip_pattern(pattern);
                    }
                }
            }
            ExprKind::Loop { id, .. } => ids.next_loop = ids.next_loop.max(id.0.wrapping_add(1)),
            ExprKind::Reset { id, .. } => ids.next_delimiter = ids.next_delimiter.max(id.0.wrapping_add(1)),
            ExprKind::Shift { continuation, .. } => ids.skip(continuation.local),
            _ => {}
        });
        ids
    }
}

/// Gives out locals, loops and delimiters above all those of a function; see [`Function::fresh_ids`].
#[derive(Debug, Clone)]
pub struct FreshIds {
    next_local: u32,
    next_loop: u32,
    next_delimiter: u32,
}

impl FreshIds {
    /// An unused local.
    pub fn local(&mut self) -> LocalId {
        LocalId(advance(&mut self.next_local))
    }

    /// An unused loop.
    pub fn loop_id(&mut self) -> LoopId {
        LoopId(advance(&mut self.next_loop))
    }

    /// An unused delimiter.
    pub fn delimiter(&mut self) -> DelimiterId {
        DelimiterId(advance(&mut self.next_delimiter))
    }

    fn skip(&mut self, local: LocalId) {
        self.next_local = self.next_local.max(local.0.wrapping_add(1));
    }

    fn skip_pattern(&mut self, pattern: &Pattern) {
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Const(_) => {}
            PatternKind::Bind(local) => self.skip(*local),
            PatternKind::As(local, inner) => {
                self.skip(*local);
                self.skip_pattern(inner);
            }
            PatternKind::Fields(fields) => fields.iter().for_each(|(_, part)| self.skip_pattern(part)),
            PatternKind::Variant { args, .. } => args.iter().for_each(|arg| self.skip_pattern(arg)),
        }
    }
}

/// If the numbers wrap and clash, the verifier says so.
fn advance(next: &mut u32) -> u32 {
    std::mem::replace(next, next.wrapping_add(1))
}
