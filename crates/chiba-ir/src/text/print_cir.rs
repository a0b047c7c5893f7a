//! Writing CIR as text.

use std::fmt::{self, Display, Formatter};

use super::attribute::write_attributes;
use super::implied::{Locals, implied_type};
use super::literal::{shown_type, write_const};
use super::spelling::Spelled;
use super::types::tuple_brackets;
use super::{BRACES, PARENS, SQUARE, write_functions, write_list};
use crate::cir::{
    Arm, Expr, ExprKind, Function, FunctionKind, LocalId, Origin, Param, Pattern, PatternKind, Statement, Unit,
};
use crate::{ContinuationKind, Name, Type};

/// Deeper blocks are not indented further, so that the text stays in step with the unit's size.
const MAX_INDENT: usize = 32;

impl Display for Unit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_functions(f, &self.functions)
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for attribute in self.attributes.chunks(1) {
            write_attributes(f, attribute)?;
            f.write_str("\n")?;
        }
        let mut printer = Printer::default();
        match self.kind {
            FunctionKind::Function => write!(f, "fn {}", self.symbol)?,
            FunctionKind::Static => write!(f, "static {}", self.symbol)?,
        }
        if self.kind == FunctionKind::Function || !self.params.is_empty() {
            printer.params(f, &self.params)?;
        }
        write!(f, ": {} = ", self.result)?;
        printer.expr(f, &self.body)?;
        f.write_str("\n")
    }
}

#[derive(Default)]
struct Printer {
    locals: Locals,
    next_origin: Origin,
    indent: usize,
}

impl Printer {
    fn new_line(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "\n{:1$}", "", self.indent.min(MAX_INDENT) * 2)
    }

    fn binding(&mut self, f: &mut Formatter<'_>, local: LocalId, ty: &Type) -> fmt::Result {
        self.locals.insert(local, ty.clone());
        write!(f, "{local}: {ty}")
    }

    fn params(&mut self, f: &mut Formatter<'_>, params: &[Param]) -> fmt::Result {
        write_list(f, PARENS, params, |f, param| self.binding(f, param.local, &param.ty))
    }

    fn exprs(&mut self, f: &mut Formatter<'_>, brackets: [&str; 2], exprs: &[Expr]) -> fmt::Result {
        write_list(f, brackets, exprs, |f, expr| self.expr(f, expr))
    }

    fn after(&mut self, f: &mut Formatter<'_>, before: impl Display, expr: &Expr) -> fmt::Result {
        write!(f, "{before}")?;
        self.expr(f, expr)
    }

    fn applied(&mut self, f: &mut Formatter<'_>, before: impl Display, args: &[Expr]) -> fmt::Result {
        write!(f, "{before}")?;
        self.exprs(f, PARENS, args)
    }

    fn fields(&mut self, f: &mut Formatter<'_>, fields: &[(Name, Expr)]) -> fmt::Result {
        write_list(f, BRACES, fields, |f, (name, it)| self.after(f, format_args!("{} = ", Spelled::name(name)), it))
    }

    fn type_is_implied(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Cast(_) => true,
            ExprKind::Const(value) => shown_type(value, &expr.ty).as_ref() == Some(&expr.ty),
            kind => implied_type(kind, &self.locals).as_ref() == Some(&expr.ty),
        }
    }

    fn expr(&mut self, f: &mut Formatter<'_>, expr: &Expr) -> fmt::Result {
        if expr.origin != self.next_origin {
            write!(f, "^{} ", expr.origin.0)?;
        }
        self.next_origin = Origin(expr.origin.0.wrapping_add(1));
        if self.type_is_implied(expr) {
            self.node(f, expr)
        } else if ends_with_child(&expr.kind) {
            f.write_str("(")?;
            self.node(f, expr)?;
            write!(f, "): {}", expr.ty)
        } else {
            self.node(f, expr)?;
            write!(f, ": {}", expr.ty)
        }
    }

    /// Writes an expression that something follows directly.
    fn base(&mut self, f: &mut Formatter<'_>, base: &Expr) -> fmt::Result {
        let is_tight = matches!(base.kind, ExprKind::Local(_) | ExprKind::Field { .. } | ExprKind::Intrinsic { .. });
        if is_tight && base.origin == self.next_origin && self.type_is_implied(base) {
            return self.expr(f, base);
        }
        self.after(f, "(", base)?;
        f.write_str(")")
    }

    fn node(&mut self, f: &mut Formatter<'_>, expr: &Expr) -> fmt::Result {
        match &expr.kind {
            ExprKind::Const(value) => write_const(f, value, Some(&expr.ty)),
            ExprKind::Local(local) => local.fmt(f),
            ExprKind::Static(path) => write!(f, "static {}", Spelled::path(path)),
            ExprKind::Unary(op, operand) => self.applied(f, op.word(), std::slice::from_ref(operand)),
            ExprKind::Binary(op, left, right) => {
                self.after(f, "(", left)?;
                self.after(f, format_args!(" {} ", op.sign()), right)?;
                f.write_str(")")
            }
            ExprKind::Cast(operand) => {
                self.after(f, "(", operand)?;
                write!(f, " as {})", expr.ty)
            }
            ExprKind::Call { callee, args } => self.applied(f, format_args!("call {callee}"), args),
            ExprKind::Apply { callee, args } => {
                f.write_str("apply ")?;
                self.base(f, callee)?;
                self.exprs(f, PARENS, args)
            }
            ExprKind::Intrinsic { op, args } => self.applied(f, format_args!("@{}", op.name()), args),
            ExprKind::Foreign { import, args } => self.applied(f, format_args!("foreign {import}"), args),
            ExprKind::Closure { params, body } => {
                f.write_str("closure")?;
                self.params(f, params)?;
                self.after(f, " ", body)
            }
            ExprKind::Tuple(items) => self.exprs(f, tuple_brackets(items.len()), items),
            ExprKind::Array(items) => self.exprs(f, SQUARE, items),
            ExprKind::Record(fields) => {
                f.write_str("record ")?;
                self.fields(f, fields)
            }
            ExprKind::Variant { name, args } if args.is_empty() => write!(f, "variant {}", Spelled::name(name)),
            ExprKind::Variant { name, args } => self.applied(f, format_args!("variant {}", Spelled::name(name)), args),
            ExprKind::Field { base, name } => {
                self.base(f, base)?;
                write!(f, ".{}", Spelled::name(name))
            }
            ExprKind::Update { base, fields } => {
                self.after(f, "update ", base)?;
                f.write_str(" ")?;
                self.fields(f, fields)
            }
            ExprKind::Block { statements, value } => self.block(f, statements, value),
            ExprKind::If { condition, then, otherwise } => {
                self.after(f, "if ", condition)?;
                self.after(f, " then ", then)?;
                self.after(f, " else ", otherwise)
            }
            ExprKind::Match { value, arms } => self.match_arms(f, value, arms),
            ExprKind::Loop { id, body } => self.after(f, format_args!("loop {id} "), body),
            ExprKind::Reset { id, kind: ContinuationKind::OneShot, body } => {
                self.after(f, format_args!("reset {id} "), body)
            }
            ExprKind::Reset { id, kind: ContinuationKind::MultiShot, body } => {
                self.after(f, format_args!("resetn {id} "), body)
            }
            ExprKind::Shift { delimiter, continuation, body } => {
                write!(f, "shift {delimiter} ")?;
                self.params(f, std::slice::from_ref(continuation))?;
                self.after(f, " ", body)
            }
            ExprKind::Break(id) => write!(f, "break {id}"),
            ExprKind::Continue(id) => write!(f, "continue {id}"),
            ExprKind::Return(value) => self.after(f, "return ", value),
            ExprKind::Attributed { attributes, value } => {
                write_attributes(f, attributes)?;
                self.after(f, " ", value)
            }
        }
    }

    fn block(&mut self, f: &mut Formatter<'_>, statements: &[Statement], value: &Expr) -> fmt::Result {
        f.write_str("{")?;
        self.indent += 1;
        for statement in statements {
            self.new_line(f)?;
            match statement {
                Statement::Let(pattern, value) => {
                    f.write_str("let ")?;
                    self.pattern(f, pattern, None)?;
                    self.after(f, " = ", value)?;
                }
                Statement::Expr(value) => self.expr(f, value)?,
            }
            f.write_str(";")?;
        }
        self.new_line(f)?;
        self.expr(f, value)?;
        self.close_brace(f)
    }

    fn match_arms(&mut self, f: &mut Formatter<'_>, value: &Expr, arms: &[Arm]) -> fmt::Result {
        self.after(f, "match ", value)?;
        f.write_str(" {")?;
        self.indent += 1;
        for arm in arms {
            self.new_line(f)?;
            self.pattern(f, &arm.pattern, Some(&value.ty))?;
            if let Some(guard) = &arm.guard {
                self.after(f, " if ", guard)?;
            }
            self.after(f, " -> ", &arm.body)?;
            f.write_str(",")?;
        }
        self.close_brace(f)
    }

    fn close_brace(&mut self, f: &mut Formatter<'_>) -> fmt::Result {
        self.indent -= 1;
        self.new_line(f)?;
        f.write_str("}")
    }

    /// Writes a pattern for a value whose type the reader may know as `tested`.
    fn pattern(&mut self, f: &mut Formatter<'_>, pattern: &Pattern, tested: Option<&Type>) -> fmt::Result {
        let mut shown = None;
        match &pattern.kind {
            PatternKind::Bind(local) => return self.binding(f, *local, &pattern.ty),
            PatternKind::As(local, inner) => {
                self.binding(f, *local, &pattern.ty)?;
                f.write_str(" @ ")?;
                return self.pattern(f, inner, Some(&pattern.ty));
            }
            PatternKind::Wildcard => f.write_str("_")?,
            PatternKind::Const(value) => {
                shown = shown_type(value, &pattern.ty);
                write_const(f, value, Some(&pattern.ty))?;
            }
            PatternKind::Fields(fields) => write_list(f, BRACES, fields, |f, (name, field)| {
                write!(f, "{} = ", Spelled::name(name))?;
                self.pattern(f, field, None)
            })?,
            PatternKind::Variant { name, args } => {
                write!(f, ".{}", Spelled::name(name))?;
                if !args.is_empty() {
                    write_list(f, PARENS, args, |f, arg| self.pattern(f, arg, None))?;
                }
            }
        }
        if shown.as_ref().or(tested) == Some(&pattern.ty) { Ok(()) } else { write!(f, ": {}", pattern.ty) }
    }
}

/// Whether a type after the node would be read as that of its last child.
fn ends_with_child(kind: &ExprKind) -> bool {
    use ExprKind::*;
    matches!(
        kind,
        Closure { .. } | If { .. } | Loop { .. } | Reset { .. } | Shift { .. } | Return(_) | Attributed { .. }
    )
}
