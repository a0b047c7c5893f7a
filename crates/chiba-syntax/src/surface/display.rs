//! The canonical text of types and operators.

use std::fmt::{Display, Formatter, Result};

use super::{BinaryOp, Bound, FunctionKind, Ident, Row, SendMark, TypeExpr, TypeKind, UnaryOp};

impl Display for TypeExpr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.kind {
            TypeKind::Missing => f.write_str("_"),
            TypeKind::Path { path, args } => {
                write!(f, "{}", Joined(path.iter().map(|segment| &segment.name), "."))?;
                if args.is_empty() { Ok(()) } else { write!(f, "[{}]", Joined(args.iter(), ", ")) }
            }
            TypeKind::Tuple(parts) if parts.len() == 1 => write!(f, "({},)", parts[0]),
            TypeKind::Tuple(parts) => write!(f, "({})", Joined(parts.iter(), ", ")),
            TypeKind::Record(fields) => write!(f, "{{{}}}", Joined(fields.iter().map(Member), ", ")),
            TypeKind::Row(row) => row.fmt(f),
            TypeKind::Function { kind, params, result } => {
                let (keyword, arrow) = match kind {
                    FunctionKind::Plain => ("", "=>"),
                    FunctionKind::Cont1 => ("cont1 ", "->"),
                    FunctionKind::ContN => ("contN ", "->"),
                };
                write!(f, "{keyword}({}) {arrow} ", Joined(params.iter(), ", "))?;
                if matches!(result.kind, TypeKind::Marked(..)) { write!(f, "({result})") } else { result.fmt(f) }
            }
            TypeKind::Dyn(bounds) => write!(f, "dyn {}", Joined(bounds.iter(), " + ")),
            TypeKind::Atom(name) => write!(f, ":{name}"),
            TypeKind::Marked(ty, mark) => match ty.kind {
                TypeKind::Function { .. } | TypeKind::Marked(..) => write!(f, "({ty}) {mark}"),
                _ => write!(f, "{ty} {mark}"),
            },
        }
    }
}

impl Display for Row {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{{{} | {}}}", self.name.name, Joined(self.members.iter().map(Member), ", "))
    }
}

impl Display for Bound {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Bound::Named(ty) => ty.fmt(f),
            Bound::Row(row, _) => row.fmt(f),
            Bound::Send(mark) => mark.fmt(f),
        }
    }
}

impl Display for SendMark {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            SendMark::Send(_) => "send",
            SendMark::NotSend(_) => "!send",
        })
    }
}

struct Member<'a>(&'a (Ident, TypeExpr));

impl Display for Member<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (name, ty) = self.0;
        write!(f, "{}: {ty}", name.name)
    }
}

struct Joined<I>(I, &'static str);

impl<I: Iterator<Item: Display> + Clone> Display for Joined<I> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.0.clone().enumerate().try_for_each(|(i, part)| write!(f, "{}{part}", if i == 0 { "" } else { self.1 }))
    }
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Neg => "-",
            UnaryOp::Not => "!",
        }
    }
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            BinaryOp::Div => "/",
            BinaryOp::Rem => "%",
            BinaryOp::Shl => "<<",
            BinaryOp::Shr => ">>",
            BinaryOp::BitAnd => "&",
            BinaryOp::BitOr => "|",
            BinaryOp::BitXor => "^",
            BinaryOp::Eq => "==",
            BinaryOp::Ne => "!=",
            BinaryOp::Lt => "<",
            BinaryOp::Le => "<=",
            BinaryOp::Gt => ">",
            BinaryOp::Ge => ">=",
            BinaryOp::And => "&&",
            BinaryOp::Or => "||",
        }
    }
}
