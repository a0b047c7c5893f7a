//! Source-level types, after specialisation.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Name, Path, constructor};

/// An integer type. `isize` and `usize` have 64 bits on every target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IntType {
    I8,
    I16,
    I32,
    I64,
    Isize,
    U8,
    U16,
    U32,
    U64,
    Usize,
}

impl IntType {
    /// Every integer type.
    pub const ALL: &[IntType] = &[
        Self::I8,
        Self::I16,
        Self::I32,
        Self::I64,
        Self::Isize,
        Self::U8,
        Self::U16,
        Self::U32,
        Self::U64,
        Self::Usize,
    ];

    /// The type's name in source and in IR text.
    pub fn name(self) -> &'static str {
        match self {
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::Isize => "isize",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::Usize => "usize",
        }
    }

    /// The width.
    pub fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 => 32,
            Self::I64 | Self::U64 | Self::Isize | Self::Usize => 64,
        }
    }

    /// Whether it has negative values.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Isize)
    }

    /// The values of the type.
    pub fn range(self) -> RangeInclusive<i128> {
        let least = if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 };
        least..=least + ((1 << self.bits()) - 1)
    }

    /// The value of this type that has the same low bits as `value`.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits();
        if self.is_signed() { value << unused >> unused } else { value & ((1 << self.bits()) - 1) }
    }
}

/// An IEEE 754 type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FloatType {
    F32,
    F64,
}

impl FloatType {
    /// The type's name in source and in IR text.
    pub fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
}

/// The type of a CIR value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Type {
    /// `()`.
    Unit,
    /// Has no value. An expression of this type may stand where any type is expected.
    Never,
    Bool,
    Rune,
    Int(IntType),
    Float(FloatType),
    String,
    /// The type of atoms.
    Symbol,
    Array(Arc<Type>),
    Ref(Arc<Type>),
    Ptr(Arc<Type>),
    /// Never empty. Its fields are called `_1`, `_2` and so on.
    Tuple(Arc<[Type]>),
    /// A plain record, its fields sorted by name. Never empty.
    Record(Arc<[Field]>),
    Function(Arc<Signature>),
    /// A nominal record or a `data` type; [`Declarations`](crate::Declarations) has its layout.
    Named(Arc<NamedType>),
    /// What a [`Shift`](crate::cir::ExprKind::Shift) binds. It is applied like a function.
    Continuation(Arc<Continuation>),
}

impl Type {
    /// The nominal type at `path`, applied to `args`.
    pub fn named(path: impl Into<Path>, args: Vec<Type>) -> Self {
        Self::Named(Arc::new(NamedType::new(path.into(), args)))
    }

    /// The type of a field of a tuple or a plain record.
    pub(crate) fn structural_field(&self, name: &Name) -> Option<&Type> {
        match self {
            Self::Tuple(items) => {
                let digits = name.as_str().strip_prefix('_').filter(|digits| !digits.starts_with(['0', '+']))?;
                items.get(digits.parse::<usize>().ok()? - 1)
            }
            Self::Record(fields) => Some(&fields[fields.binary_search_by(|field| field.name.cmp(name)).ok()?].ty),
            _ => None,
        }
    }
}

/// A field of a record.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    pub name: Name,
    pub ty: Type,
}
constructor!(Field { name: Name, ty: Type });

/// A declared type with its arguments.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NamedType {
    pub path: Path,
    pub args: Vec<Type>,
}
constructor!(NamedType { path: Path, args: Vec<Type> });

/// How often a continuation may be called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ContinuationKind {
    /// `Cont1`, from `reset`: a second call traps.
    OneShot,
    /// `ContN`, from `resetn`.
    MultiShot,
}

impl ContinuationKind {
    /// The name of its types, in source and in IR text.
    pub fn name(self) -> &'static str {
        match self {
            Self::OneShot => "Cont1",
            Self::MultiShot => "ContN",
        }
    }
}

/// The type of a continuation.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Continuation {
    pub kind: ContinuationKind,
    /// The type of its `shift`.
    pub param: Type,
    /// The type of its delimiter.
    pub answer: Type,
}
constructor!(Continuation { kind: ContinuationKind, param: Type, answer: Type });

impl Continuation {
    /// The type of a function that takes and gives the same.
    pub fn as_function(&self) -> Type {
        Type::Function(Arc::new(Signature::new(vec![self.param.clone()], self.answer.clone())))
    }
}

/// What a function takes and gives.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signature {
    pub params: Vec<Type>,
    pub result: Type,
}
constructor!(Signature { params: Vec<Type>, result: Type });
