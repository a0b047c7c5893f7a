//! Machine types and operators, with their names in LIR text.

use serde::{Deserialize, Serialize};

macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// Its name in LIR text.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The reverse of [`name`](Self::name).
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

named_enum! {
    /// The type of a register. An integer has no sign, and an address is an `I64`.
    Type {
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        F32 = "f32",
        F64 = "f64",
    }
}

impl Type {
    /// The width.
    pub fn bits(self) -> u32 {
        match self {
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// Whether it is `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Clears the bits above the width.
    pub fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.bits())
    }
}

named_enum! {
    /// An operator that keeps its operand's type. Those that start with `F` are for floats.
    UnaryOp {
        Neg = "neg",
        Not = "not",
        FNeg = "fneg",
        FAbs = "fabs",
        FSqrt = "fsqrt",
        FFloor = "ffloor",
    }
}

impl UnaryOp {
    /// Whether it is for floats rather than integers.
    pub fn is_float(self) -> bool {
        !matches!(self, Self::Neg | Self::Not)
    }
}

named_enum! {
    /// An operator whose operands and result have one type. Integers wrap, and no integer divisor may be zero.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// `MIN / -1` faults.
        SDiv = "sdiv",
        UDiv = "udiv",
        /// `MIN % -1` is zero.
        SRem = "srem",
        URem = "urem",
        And = "and",
        Or = "or",
        Xor = "xor",
        /// The count of a shift is any integer, taken modulo the width.
        Shl = "shl",
        SShr = "sshr",
        UShr = "ushr",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
    }
}

impl BinaryOp {
    /// Whether it is for floats rather than integers.
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv)
    }

    /// Whether its second operand is a count.
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::SShr | Self::UShr)
    }
}

named_enum! {
    /// A comparison. With a NaN, only `FNe` holds.
    Condition {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        SGt = "sgt",
        SGe = "sge",
        ULt = "ult",
        ULe = "ule",
        UGt = "ugt",
        UGe = "uge",
        FEq = "feq",
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
        FGt = "fgt",
        FGe = "fge",
    }
}

impl Condition {
    /// Whether it is for floats rather than integers.
    pub fn is_float(self) -> bool {
        matches!(self, Self::FEq | Self::FNe | Self::FLt | Self::FLe | Self::FGt | Self::FGe)
    }
}

named_enum! {
    /// A change of type. Where one side is a float, the integer has at least 32 bits.
    Conversion {
        Truncate = "truncate",
        SignExtend = "sext",
        ZeroExtend = "zext",
        /// Between `F32` and `F64`, to nearest.
        Resize = "resize",
        SignedToFloat = "stof",
        UnsignedToFloat = "utof",
        /// Saturates, and gives zero for a NaN.
        FloatToSigned = "ftos",
        /// Likewise.
        FloatToUnsigned = "ftou",
        /// Keeps the bits, between a float and an integer.
        Bitcast = "bitcast",
    }
}

impl Conversion {
    /// Whether it can turn a `from` into a `to`.
    pub fn accepts(self, from: Type, to: Type) -> bool {
        match (self, from.is_float(), to.is_float()) {
            (Self::Truncate, false, false) => from.bits() > to.bits(),
            (Self::SignExtend | Self::ZeroExtend, false, false) => from.bits() < to.bits(),
            (Self::Resize, true, true) => from != to,
            (Self::SignedToFloat | Self::UnsignedToFloat, false, true) => from.bits() >= 32,
            (Self::FloatToSigned | Self::FloatToUnsigned, true, false) => to.bits() >= 32,
            (Self::Bitcast, true, false) | (Self::Bitcast, false, true) => from.bits() == to.bits(),
            _ => false,
        }
    }
}
