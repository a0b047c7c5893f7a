//! The types and values of literals, and the checks that wait for final types.

use chiba_ir::cir::Const;
use chiba_ir::{FloatType, IntType};
use chiba_syntax::surface::{Expr, ExprId, Literal, NumberSuffix, Pat, Sign, Site};

use super::table::Kind;
use super::{Checker, Safety, casts};
use crate::diagnostic::{Code, Diagnostic};
use crate::ty::{Head, Known, Prim, Ty};

/// The value of a literal at a type, or `None` if it does not fit.
pub(crate) fn constant(literal: &Literal, ty: Option<Prim>) -> Option<Const> {
    let float = |value: f64| value.is_finite().then_some(Const::Float(value.to_bits()));
    match (literal, ty) {
        (Literal::Int { sign, magnitude, .. }, Some(Prim::Float(width))) => {
            let magnitude = (*magnitude)?;
            let value = if width == FloatType::F32 { f64::from(magnitude as f32) } else { magnitude as f64 };
            float(if *sign == Sign::Minus { -value } else { value }).filter(|_| value as u128 == u128::from(magnitude))
        }
        (Literal::Int { sign, magnitude, .. }, _) => {
            let value = i128::from((*magnitude)?) * if *sign == Sign::Minus { -1 } else { 1 };
            let fits = !matches!(ty, Some(Prim::Int(int)) if !int.range().contains(&value));
            fits.then_some(Const::Int(value))
        }
        (Literal::Float { digits, .. }, Some(Prim::Float(FloatType::F32))) => float(digits.parse::<f32>().ok()?.into()),
        (Literal::Float { digits, .. }, _) => float(digits.parse().ok()?),
        (Literal::Bool(value), _) => Some(Const::Bool(*value)),
        (Literal::Rune(value), _) => Some(Const::Rune(*value)),
        (Literal::String(text) | Literal::CString(text), _) => Some(Const::String(text.as_str().into())),
        (Literal::Atom(name), _) => Some(Const::Atom(name.as_str().into())),
    }
}

fn suffix_type(suffix: NumberSuffix) -> Prim {
    Prim::Int(match suffix {
        NumberSuffix::F32 => return Prim::Float(FloatType::F32),
        NumberSuffix::F64 => return Prim::Float(FloatType::F64),
        NumberSuffix::I8 => IntType::I8,
        NumberSuffix::I16 => IntType::I16,
        NumberSuffix::I32 => IntType::I32,
        NumberSuffix::I64 => IntType::I64,
        NumberSuffix::Isize => IntType::Isize,
        NumberSuffix::U8 => IntType::U8,
        NumberSuffix::U16 => IntType::U16,
        NumberSuffix::U32 => IntType::U32,
        NumberSuffix::U64 => IntType::U64,
        NumberSuffix::Usize => IntType::Usize,
    })
}

impl Checker<'_, '_> {
    pub(super) fn literal(&mut self, literal: &Literal, site: Site, expected: Option<&Ty>) -> Ty {
        let (kind, suffix) = match literal {
            Literal::Int { suffix, .. } => (Kind::Number, suffix),
            Literal::Float { suffix, .. } => (Kind::Float, suffix),
            Literal::Bool(_) => return Ty::BOOL,
            Literal::Rune(_) => return Ty::Prim(Prim::Rune),
            Literal::String(_) => return Ty::STRING,
            Literal::CString(_) => return Known::CStr.ty(Vec::new()),
            Literal::Atom(name) => {
                return expected
                    .filter(|ty| ty.args_of(&Head::Atom(name.clone())).is_some())
                    .cloned()
                    .unwrap_or(Ty::SYMBOL);
            }
        };
        self.check_late(site);
        suffix.map_or_else(|| self.table.fresh(kind), |suffix| Ty::Prim(suffix_type(suffix)))
    }

    pub(super) fn check_late(&mut self, site: Site) {
        if !self.out.problems.is_muted() {
            self.late_checks.push((site, self.safety));
        }
    }

    /// Runs once the body's types are final.
    pub(super) fn run_late_checks(&mut self, generics: &[chiba_syntax::surface::Name]) {
        let body = self.body;
        for (site, safety) in std::mem::take(&mut self.late_checks) {
            match site {
                Site::Expr(id) => match &body[id] {
                    Expr::Literal(literal) => self.check_range(site, literal, &self.out.expr_type(id).clone()),
                    Expr::Cast { value, .. } => self.check_cast(id, *value, safety, generics),
                    _ => {}
                },
                Site::Pat(id) if let Pat::Literal(literal) = &body[id] => {
                    self.check_range(site, literal, &self.out.pat_type(id).clone());
                }
                _ => {}
            }
        }
    }

    pub(super) fn check_range(&mut self, site: Site, literal: &Literal, ty: &Ty) {
        let Ty::Prim(prim) = *ty else { return };
        if constant(literal, Some(prim)).is_some() {
            return;
        }
        let name = ty.show(&[]);
        let diagnostic = Diagnostic::new(Code::LiteralRange, site, format!("this literal does not fit in `{name}`"));
        self.report(match (prim, literal) {
            (Prim::Int(int), _) => {
                diagnostic.label(format!("`{name}` holds {} to {}", int.range().start(), int.range().end()))
            }
            (_, Literal::Int { .. }) => diagnostic.label("it would be rounded").help("to round it, write it with `.0`"),
            _ => diagnostic.label("it is too large"),
        });
    }

    fn check_cast(&mut self, id: ExprId, value: ExprId, safety: Safety, generics: &[chiba_syntax::surface::Name]) {
        let (from, to) = (self.out.expr_type(value).clone(), self.out.expr_type(id).clone());
        let is_pointer = |ty: &Ty| ty.args_of(&Head::Ptr).is_some();
        let is_address = |ty: &Ty| is_pointer(ty) || matches!(ty, Ty::Prim(Prim::Int(_)));
        match (&from, &to) {
            (Ty::Error | Ty::Prim(Prim::Never), _) | (_, Ty::Error) => {}
            _ if from == to || casts(&from, &to) => {}
            _ if (is_address(&from) || from.known() == Some(Known::CStr)) && is_address(&to) => {
                self.safety = safety;
                self.require_unsafe(id.into(), "a cast of a pointer");
            }
            _ => {
                let message = format!("cannot cast `{}` to `{}`", from.show(generics), to.show(generics));
                let diagnostic = Diagnostic::new(Code::InvalidCast, id, message);
                self.report(if to == Ty::BOOL { diagnostic.help("compare with zero instead") } else { diagnostic });
            }
        }
    }
}
