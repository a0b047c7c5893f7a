//! Attributes, for plugins to read.

use chiba_ir::cir;
use chiba_syntax::surface::{Attribute, AttributeArg, AttributeArgKind};

use crate::infer::constant;

pub(super) fn convert(attributes: &[Attribute]) -> Vec<cir::Attribute> {
    attributes
        .iter()
        .map(|attribute| cir::Attribute::new(attribute.name.name.as_str().into(), all(&attribute.args)))
        .collect()
}

fn all(args: &[AttributeArg]) -> Vec<cir::AttributeArg> {
    args.iter().map(one).collect()
}

fn one(arg: &AttributeArg) -> cir::AttributeArg {
    match &arg.kind {
        AttributeArgKind::Name(name) => cir::AttributeArg::Name(name.as_str().into()),
        // A number that fits no type is reported with the attribute.
        AttributeArgKind::Literal(literal) => {
            cir::AttributeArg::Literal(constant(literal, None).unwrap_or(cir::Const::Unit))
        }
        AttributeArgKind::KeyValue(key, value) => {
            cir::AttributeArg::KeyValue(key.as_str().into(), Box::new(one(value)))
        }
        AttributeArgKind::Call(name, args) => cir::AttributeArg::Call(name.as_str().into(), all(args)),
        AttributeArgKind::List(args) => cir::AttributeArg::List(all(args)),
        AttributeArgKind::Table(entries) => {
            cir::AttributeArg::Table(entries.iter().map(|(key, value)| (key.as_str().into(), one(value))).collect())
        }
    }
}
