//! What a shader and `vulkan/run.chiba` agree on.

use chiba_ir::{FloatType, IntType, Type};

pub const WORKGROUP: u32 = 64;

/// The binding of 32-bit words that tell how the run went; see [`Status`].
pub const STATUS_BINDING: u32 = 0;
/// The binding of the result, which starts as zeros.
pub const OUTPUT_BINDING: u32 = 1;
/// The binding of the scalars that the host hands over, each as 64 bits.
pub const SCALARS_BINDING: u32 = 2;
/// Each array that the closure captures, or reads from a static, has a binding from here on, with the bytes that it has on the host.
pub const FIRST_ARRAY_BINDING: u32 = 3;

/// The 32-bit push constants of one dispatch.
#[derive(Clone, Copy)]
pub enum Pushed {
    FirstElement,
    Count,
    /// Always 2, which the driver's compiler cannot know.
    Two,
}

/// The words of the status buffer.
#[derive(Clone, Copy)]
pub enum Status {
    /// The lowest element that had a [`Fault`], or all ones.
    FirstFailed,
    /// Not zero if the driver ended a loop early.
    WasCut,
    Fault,
    /// The number of the function that had the fault.
    Site,
    IndexLow,
    IndexHigh,
    Length,
}

/// What would have been a trap on the CPU.
#[derive(Clone, Copy)]
pub enum Fault {
    Index = 1,
    Division,
    Rune,
    Match,
}

/// A type whose values cross between host and device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    /// A rune is a `u32`.
    Int(IntType),
    Float(FloatType),
}

impl Scalar {
    pub fn of(ty: &Type) -> Option<Self> {
        match ty {
            Type::Bool => Some(Self::Bool),
            Type::Rune => Some(Self::Int(IntType::U32)),
            Type::Int(int) => Some(Self::Int(*int)),
            Type::Float(float) => Some(Self::Float(*float)),
            _ => None,
        }
    }

    /// The element of an array of scalars.
    pub fn within(ty: &Type) -> Option<Self> {
        if let Type::Array(element) = ty { Self::of(element) } else { None }
    }

    /// Its size in an array.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 8,
            Self::Int(int) => int.bits(),
            Self::Float(FloatType::F32) => 32,
            Self::Float(_) => 64,
        }
    }
}
