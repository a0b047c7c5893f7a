//! The SPIR-V type of each type in the subset.

use chiba_ir::{Name, Type};
use chiba_plugin::Error;
use spirv::{Op, StorageClass};

use super::Translator;
use crate::builder::Id;
use crate::kernel::{DEEPEST_RECORD, fields_of};
use crate::layout::Scalar;

impl Translator<'_> {
    pub(super) fn scalar_type(&mut self, scalar: Scalar) -> Id {
        match scalar {
            Scalar::Bool => self.out.bool_type(),
            Scalar::Int(int) => self.out.int_type(int.bits()),
            Scalar::Float(_) => self.out.ty(Op::TypeFloat, &[scalar.bits()]),
        }
    }

    pub(super) fn scalar(&self, ty: &Type) -> Result<Scalar, Error> {
        Scalar::of(ty).ok_or_else(|| self.refuse_type(ty))
    }

    /// The type of a local or a parameter, which may be a `Ref`.
    pub(super) fn local_type(&mut self, ty: &Type) -> Result<Id, Error> {
        let Type::Ref(content) = ty else { return self.value_type(ty) };
        let content = self.value_type(content)?;
        Ok(self.out.pointer_type(StorageClass::Function, content))
    }

    /// The type of what can be stored, chosen or returned.
    pub(super) fn value_type(&mut self, ty: &Type) -> Result<Id, Error> {
        self.nested_type(ty, 0)
    }

    fn nested_type(&mut self, ty: &Type, depth: usize) -> Result<Id, Error> {
        if let Some(scalar) = Scalar::of(ty) {
            return Ok(self.scalar_type(scalar));
        }
        if let Some(&id) = self.types.get(ty) {
            return Ok(id);
        }
        let members = match ty {
            Type::Never => Vec::new(),
            Type::Array(_) if Scalar::within(ty).is_some() => vec![self.out.int_type(32); 2],
            Type::Ref(_) if depth > 0 => return Err(self.refuse("keep a `Ref` in a tuple or a record")),
            Type::Ref(_) => return Err(self.refuse("store, choose or return a `Ref`")),
            _ if depth == DEEPEST_RECORD => return Err(self.refuse_type(ty)),
            _ => self.fields(ty)?.iter().map(|(_, ty)| self.nested_type(ty, depth + 1)).collect::<Result<_, _>>()?,
        };
        // Drivers do not all take an empty structure.
        let id = if members.is_empty() { self.out.bool_type() } else { self.out.ty(Op::TypeStruct, &members) };
        self.types.insert(ty.clone(), id);
        Ok(id)
    }

    pub(super) fn fields(&self, ty: &Type) -> Result<Vec<(Name, Type)>, Error> {
        fields_of(ty, self.context).ok_or_else(|| self.refuse_type(ty))
    }

    pub(super) fn refuse_type(&self, ty: &Type) -> Error {
        self.refuse(format_args!("use a value of type `{ty}`"))
    }
}
