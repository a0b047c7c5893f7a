//! Tests of both IRs, written as IR text.

mod analysis;
mod text;
mod verify_bir;
mod verify_cir;

use std::sync::Arc;

use chiba_ir::{Declarations, Field, Layout, NamedType, Path, Signature, Symbol, Type, Variant};

const EVERY_CIR_NODE: &str = include_str!("every_node.cir");
const EVERY_BIR_NODE: &str = include_str!("every_node.bir");

/// The rest of the program.
struct Program;

impl Declarations for Program {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        match function.path.as_str() {
            "main.g" => Some(Signature::new(vec![ty("i64")], ty("i64"))),
            "std.abort" => Some(Signature::new(vec![], Type::Never)),
            _ => None,
        }
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        (path.as_str() == "main.LIMIT").then(|| ty("i64"))
    }

    fn layout(&self, named: &NamedType) -> Option<Arc<Layout>> {
        Some(Arc::new(match named.path.as_str() {
            "main.Point" => Layout::Record(["y", "x"].map(|name| Field::new(name.into(), ty("i64"))).into()),
            "std.str" => Layout::Record(vec![]),
            "std.Option" => {
                Layout::Data(vec![Variant::new("Some".into(), named.args.clone()), Variant::new("None".into(), vec![])])
            }
            _ => return None,
        }))
    }
}

fn ty(text: &str) -> Type {
    text.parse().unwrap()
}
