//! Which CIR types exist, and what their members are.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, ensure};
use crate::{Declarations, Layout, Name, NamedType, Type};

/// A layout that is quick to search by name.
struct Members {
    layout: Arc<Layout>,
    positions: FxHashMap<Name, usize>,
}

pub(super) struct Types<'a> {
    declarations: &'a dyn Declarations,
    members: FxHashMap<Arc<NamedType>, Rc<Members>>,
    /// The addresses of the shared parts that have passed: a type is far larger as a tree than as a graph.
    sound: FxHashSet<*const Type>,
}

impl<'a> Types<'a> {
    pub fn new(declarations: &'a dyn Declarations) -> Self {
        Self { declarations, members: FxHashMap::default(), sound: FxHashSet::default() }
    }

    pub fn check(&mut self, ty: &'a Type) -> Checked {
        match ty {
            Type::Unit | Type::Never | Type::Bool | Type::Rune | Type::String | Type::Symbol => Ok(()),
            Type::Int(_) | Type::Float(_) => Ok(()),
            Type::Array(inner) | Type::Ref(inner) | Type::Ptr(inner) => self.check_parts([&**inner]),
            Type::Tuple(items) => {
                ensure!(!items.is_empty(), "a tuple type is empty");
                self.check_parts(&**items)
            }
            Type::Record(fields) => {
                ensure!(!fields.is_empty(), "a record type is empty");
                ensure!(
                    fields.is_sorted_by(|a, b| a.name < b.name),
                    "the fields of `{ty}` are not sorted and distinct"
                );
                self.check_parts(fields.iter().map(|field| &field.ty))
            }
            Type::Function(signature) => self.check_parts(signature.params.iter().chain([&signature.result])),
            Type::Continuation(it) => self.check_parts([&it.param, &it.answer]),
            Type::Named(named) => {
                self.check_parts(&named.args)?;
                self.members(ty).map(drop).ok_or_else(|| format!("there is no type `{ty}`"))
            }
        }
    }

    /// Checks all the parts of one allocation, for which the first stands.
    pub fn check_parts(&mut self, parts: impl IntoIterator<Item = &'a Type>) -> Checked {
        let mut parts = parts.into_iter().peekable();
        if parts.peek().is_some_and(|&first| self.sound.insert(first)) {
            parts.try_for_each(|part| self.check(part))?;
        }
        Ok(())
    }

    fn members(&mut self, ty: &Type) -> Option<Rc<Members>> {
        let Type::Named(named) = ty else { return None };
        if let Some(members) = self.members.get(named) {
            return Some(members.clone());
        }
        let layout = self.declarations.layout(named)?;
        let positions = match &*layout {
            Layout::Record(fields) => fields.iter().map(|field| field.name.clone()).zip(0..).collect(),
            Layout::Data(variants) => variants.iter().map(|variant| variant.name.clone()).zip(0..).collect(),
        };
        let members = Rc::new(Members { layout, positions });
        self.members.insert(named.clone(), members.clone());
        Some(members)
    }

    pub fn field(&mut self, ty: &Type, name: &Name) -> Checked<Type> {
        let found = match self.members(ty) {
            Some(members) => match (&*members.layout, members.positions.get(name)) {
                (Layout::Record(fields), Some(&position)) => Some(fields[position].ty.clone()),
                _ => None,
            },
            None => ty.structural_field(name).cloned(),
        };
        found.ok_or_else(|| format!("`{ty}` has no field `{name}`"))
    }

    pub fn field_names(&mut self, ty: &Type) -> Checked<Vec<Name>> {
        match (ty, self.members(ty).as_ref().map(|members| &*members.layout)) {
            (Type::Tuple(items), _) => Ok((1..=items.len()).map(|number| Name::new(&format!("_{number}"))).collect()),
            (Type::Record(fields), _) => Ok(fields.iter().map(|field| field.name.clone()).collect()),
            (_, Some(Layout::Record(fields))) => Ok(fields.iter().map(|field| field.name.clone()).collect()),
            _ => Err(format!("`{ty}` is neither a tuple nor a record")),
        }
    }

    pub fn payload(&mut self, ty: &Type, name: &Name) -> Checked<Vec<Type>> {
        let found = self.members(ty).and_then(|members| match (&*members.layout, members.positions.get(name)) {
            (Layout::Data(variants), Some(&position)) => Some(variants[position].payload.clone()),
            _ => None,
        });
        found.ok_or_else(|| format!("`{ty}` has no variant `{name}`"))
    }
}
