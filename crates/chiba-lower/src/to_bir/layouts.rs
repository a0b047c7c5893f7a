//! Which field of an object holds each member of a tuple, a record or a variant.

use std::rc::Rc;

use chiba_ir::bir::memory::MAX_SLOTS;
use chiba_ir::bir::{self, Shape};
use chiba_ir::{Declarations, Field, Layout, Name, NamedType, Type};
use rustc_hash::FxHashMap;

const MAX_VARIANTS: usize = u16::MAX as usize;

/// The fields of one kind of object.
pub struct Form {
    pub shape: Shape,
    /// The field of each member: `None` for one that takes no room.
    pub fields: Vec<Option<u32>>,
}

impl Form {
    fn new<'t>(members: impl Iterator<Item = &'t Type>) -> Result<Self, String> {
        let mut shape = Vec::new();
        let add = |ty| {
            shape.push(bir::Type::of(ty)?);
            Some(shape.len() as u32 - 1)
        };
        let fields = members.map(add).collect();
        let slots = count_objects(&shape);
        if slots > MAX_SLOTS as usize {
            return Err(format!("a value has {slots} fields that hold objects, and the limit is {MAX_SLOTS}"));
        }
        Ok(Self { shape: shape.into(), fields })
    }
}

pub fn count_objects(shape: &[bir::Type]) -> usize {
    shape.iter().filter(|&&ty| ty == bir::Type::Object).count()
}

/// A tuple or a record, which has one form and names its members, or a `data` type, which names its forms.
pub struct Aggregate {
    /// Indexed by tag.
    pub forms: Vec<Form>,
    pub names: Vec<Name>,
    positions: FxHashMap<Name, usize>,
}

impl Aggregate {
    fn new(forms: Vec<Form>, names: Vec<Name>) -> Self {
        let positions = names.iter().cloned().zip(0..).collect();
        Self { forms, names, positions }
    }

    fn of_tuple(members: &[Type]) -> Result<Self, String> {
        let names = (1..=members.len()).map(|number| Name::new(&format!("_{number}"))).collect();
        Ok(Self::new(vec![Form::new(members.iter())?], names))
    }

    fn of_record(fields: &[Field]) -> Result<Self, String> {
        let form = Form::new(fields.iter().map(|field| &field.ty))?;
        Ok(Self::new(vec![form], fields.iter().map(|field| field.name.clone()).collect()))
    }

    fn of_named(ty: &NamedType, declarations: &dyn Declarations) -> Result<Self, String> {
        let layout = declarations.layout(ty).ok_or_else(|| format!("there is no type `{}`", ty.path))?;
        match &*layout {
            Layout::Record(fields) => Self::of_record(fields),
            Layout::Data(variants) if variants.len() > MAX_VARIANTS => {
                Err(format!("`{}` has {} variants, and the limit is {MAX_VARIANTS}", ty.path, variants.len()))
            }
            Layout::Data(variants) => {
                let forms = variants.iter().map(|variant| Form::new(variant.payload.iter()));
                let names = variants.iter().map(|variant| variant.name.clone()).collect();
                Ok(Self::new(forms.collect::<Result<_, _>>()?, names))
            }
            _ => unreachable!("every layout is listed"),
        }
    }

    /// The position of a member, or the tag of a variant.
    pub fn position(&self, name: &Name) -> Result<usize, String> {
        self.positions.get(name).copied().ok_or_else(|| format!("a type has no member `{name}`"))
    }
}

/// Works out each type once per unit.
pub struct Layouts<'a> {
    declarations: &'a dyn Declarations,
    known: FxHashMap<Type, Rc<Aggregate>>,
}

impl<'a> Layouts<'a> {
    pub fn new(declarations: &'a dyn Declarations) -> Self {
        Self { declarations, known: FxHashMap::default() }
    }

    pub fn aggregate(&mut self, ty: &Type) -> Result<Rc<Aggregate>, String> {
        if let Some(known) = self.known.get(ty) {
            return Ok(known.clone());
        }
        let aggregate = Rc::new(if let Type::Named(named) = ty {
            Aggregate::of_named(named, self.declarations)?
        } else if let Type::Tuple(members) = ty {
            Aggregate::of_tuple(members)?
        } else if let Type::Record(fields) = ty {
            Aggregate::of_record(fields)?
        } else {
            return Err("a type that has no members is used as if it had".to_owned());
        });
        self.known.insert(ty.clone(), aggregate.clone());
        Ok(aggregate)
    }
}
