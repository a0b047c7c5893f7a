//! To and from the types of CIR.

use chiba_ir::{self as ir, Path};
use chiba_syntax::surface::Name;

use super::{Head, Prim, Ty};
use crate::items::ItemId;

impl Ty {
    /// The type in CIR, with `args` for its parameters. Gives `None` if it holds an error.
    pub fn to_ir(&self, args: &[ir::Type]) -> Option<ir::Type> {
        let app = match self {
            Ty::Error | Ty::Var(_) => return None,
            Ty::Param(index) => return args.get(*index as usize).cloned(),
            Ty::Prim(prim) => return Some(prim.to_ir()),
            Ty::App(app) => app,
        };
        let mut parts = app.args.iter().map(|arg| arg.to_ir(args)).collect::<Option<Vec<_>>>()?;
        Some(match &app.head {
            Head::Prim(prim) => prim.to_ir(),
            Head::Atom(_) => ir::Type::Symbol,
            Head::Array => ir::Type::Array(parts.pop()?.into()),
            Head::Ref => ir::Type::Ref(parts.pop()?.into()),
            Head::Ptr => ir::Type::Ptr(parts.pop()?.into()),
            Head::Send => parts.pop()?,
            Head::Tuple => ir::Type::Tuple(parts.into()),
            Head::Record(names) => ir::Type::Record(
                names.iter().zip(parts).map(|(name, ty)| ir::Field::new(name.as_str().into(), ty)).collect(),
            ),
            Head::Function => {
                let result = parts.pop()?;
                ir::Type::Function(ir::Signature::new(parts, result).into())
            }
            Head::Continuation(kind) => {
                let answer = parts.pop()?;
                ir::Type::Continuation(ir::Continuation::new(*kind, parts.pop()?, answer).into())
            }
            Head::Named(id) => ir::Type::named(id.path().clone(), parts),
        })
    }

    /// The type as it comes back from CIR, which has no `send` marks and no types of single atoms.
    pub fn erased(&self) -> Ty {
        match self.unmarked() {
            Ty::App(app) if matches!(app.head, Head::Atom(_)) => Ty::SYMBOL,
            Ty::App(app) => Ty::app(app.head.clone(), app.args.iter().map(Ty::erased).collect()),
            leaf => leaf.clone(),
        }
    }

    /// The reverse of [`to_ir`](Self::to_ir). `named` finds the declared type with a path and so many parameters.
    pub fn from_ir(ty: &ir::Type, named: &impl Fn(&Path, usize) -> Option<ItemId>) -> Option<Ty> {
        let apply = |head, parts: &mut dyn Iterator<Item = &ir::Type>| {
            Some(Ty::app(head, parts.map(|part| Ty::from_ir(part, named)).collect::<Option<_>>()?))
        };
        Some(Ty::Prim(match ty {
            ir::Type::Unit => Prim::Unit,
            ir::Type::Never => Prim::Never,
            ir::Type::Bool => Prim::Bool,
            ir::Type::Rune => Prim::Rune,
            ir::Type::Int(int) => Prim::Int(*int),
            ir::Type::Float(float) => Prim::Float(*float),
            ir::Type::String => Prim::String,
            ir::Type::Symbol => Prim::Symbol,
            ir::Type::Array(element) => return apply(Head::Array, &mut [&**element].into_iter()),
            ir::Type::Ref(content) => return apply(Head::Ref, &mut [&**content].into_iter()),
            ir::Type::Ptr(pointee) => return apply(Head::Ptr, &mut [&**pointee].into_iter()),
            ir::Type::Tuple(parts) => return apply(Head::Tuple, &mut parts.iter()),
            ir::Type::Record(fields) => {
                let names = fields.iter().map(|field| Name::new(field.name.as_str())).collect();
                return apply(Head::Record(names), &mut fields.iter().map(|field| &field.ty));
            }
            ir::Type::Function(signature) => {
                return apply(Head::Function, &mut signature.params.iter().chain([&signature.result]));
            }
            ir::Type::Continuation(it) => {
                return apply(Head::Continuation(it.kind), &mut [&it.param, &it.answer].into_iter());
            }
            ir::Type::Named(ty) => return apply(Head::Named(named(&ty.path, ty.args.len())?), &mut ty.args.iter()),
            _ => return None,
        }))
    }
}

impl Prim {
    pub(super) fn to_ir(self) -> ir::Type {
        match self {
            Self::Unit => ir::Type::Unit,
            Self::Never => ir::Type::Never,
            Self::Bool => ir::Type::Bool,
            Self::Rune => ir::Type::Rune,
            Self::Int(int) => ir::Type::Int(int),
            Self::Float(float) => ir::Type::Float(float),
            Self::String => ir::Type::String,
            Self::Symbol => ir::Type::Symbol,
        }
    }
}
