//! Flattens a pattern into what it tests and what it binds.

use std::sync::Arc;

use chiba_ir::Type;
use chiba_ir::bir::Helper;
use chiba_ir::cir::{Const, LocalId, Pattern, PatternKind};

use super::places::{Place, Places};
use crate::to_bir::layouts::Layouts;

const STRING_VIEW: &str = "std.str";

/// What a place must hold. All the keys of one place are of one kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key<'a> {
    Bool(bool),
    Int(i128),
    Tag { tag: usize, variants: usize },
    Text { text: &'a Arc<str>, equals: Helper },
}

#[derive(Default)]
pub struct Plan<'a> {
    /// In preorder, so that a variant's tag comes before its payload.
    pub tests: Vec<(Place, Key<'a>)>,
    pub bindings: Vec<(LocalId, Place)>,
}

impl<'a> Plan<'a> {
    pub fn new(pattern: &'a Pattern, place: Place, places: &mut Places, layouts: &mut Layouts) -> Result<Self, String> {
        let mut plan = Self::default();
        plan.add(pattern, place, places, layouts)?;
        Ok(plan)
    }

    fn add(
        &mut self,
        pattern: &'a Pattern,
        place: Place,
        places: &mut Places,
        layouts: &mut Layouts,
    ) -> Result<(), String> {
        match &pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Bind(local) => self.bindings.push((*local, place)),
            PatternKind::As(local, inner) => {
                self.bindings.push((*local, place));
                self.add(inner, place, places, layouts)?;
            }
            PatternKind::Const(constant) => self.tests.extend(key(constant, &pattern.ty)?.map(|key| (place, key))),
            PatternKind::Fields(fields) => {
                let aggregate = layouts.aggregate(&pattern.ty)?;
                for (name, field) in fields {
                    let member = places.member(place, &aggregate, 0, aggregate.position(name)?);
                    self.add(field, member, places, layouts)?;
                }
            }
            PatternKind::Variant { name, args } => {
                let aggregate = layouts.aggregate(&pattern.ty)?;
                let (tag, variants) = (aggregate.position(name)?, aggregate.forms.len());
                if variants > 1 {
                    self.tests.push((place, Key::Tag { tag, variants }));
                }
                for (position, arg) in args.iter().enumerate() {
                    let member = places.member(place, &aggregate, tag, position);
                    self.add(arg, member, places, layouts)?;
                }
            }
            _ => unreachable!("every pattern is listed"),
        }
        Ok(())
    }
}

/// `None` if every value of the type is the constant.
fn key<'a>(constant: &'a Const, ty: &Type) -> Result<Option<Key<'a>>, String> {
    Ok(Some(match constant {
        Const::Unit => return Ok(None),
        Const::Bool(value) => Key::Bool(*value),
        Const::Int(value) => Key::Int(*value),
        Const::Rune(rune) => Key::Int(u32::from(*rune).into()),
        Const::String(text) | Const::Atom(text) => {
            let is_view = matches!(ty, Type::Named(named) if named.path.as_str() == STRING_VIEW);
            Key::Text { text, equals: if is_view { Helper::ViewEquals } else { Helper::StringEquals } }
        }
        Const::Float(_) => return Err("a pattern cannot test a float".to_owned()),
        _ => unreachable!("every constant is listed"),
    }))
}
