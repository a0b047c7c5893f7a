//! Where C puts the parts of a value, and moving them to and from little-endian 64-bit words.

use std::cmp::Reverse;
use std::ops::Range;

use chiba_ir::cir::{BinaryOp, Expr, ExprKind, Origin};
use chiba_ir::{Declarations, FloatType, IntType, Layout, Name, Type};

use super::probes::Placement;
use super::{UnitDeclarations, library, node};

const WORD: Type = Type::Int(IntType::U64);

/// A type with its C layout. Sizes and offsets are in bytes.
pub(super) struct Overlay {
    ty: Type,
    pub size: u32,
    align: u32,
    /// `None` for a scalar.
    parts: Option<Vec<Part>>,
}

struct Part {
    name: Name,
    offset: u32,
    overlay: Overlay,
}

impl Overlay {
    /// Takes a union or a part of one, and gives `None` if that has an error.
    pub fn of(ty: &Type, declarations: &UnitDeclarations<'_>) -> Option<Self> {
        let is_union = match declarations.placement(ty) {
            Placement::Invalid => return None,
            placement => placement == Placement::Overlaid,
        };
        let members: Vec<(Name, Type)> = match ty {
            Type::Bool | Type::Int(_) | Type::Float(_) | Type::Ptr(_) => {
                let size = unsigned(ty).bits() / 8;
                return Some(Self { ty: ty.clone(), size, align: size, parts: None });
            }
            Type::Tuple(parts) => {
                (1..).zip(parts.iter()).map(|(number, ty)| (format!("_{number}").as_str().into(), ty.clone())).collect()
            }
            Type::Named(named) if let Layout::Record(fields) = &*declarations.layout(named)? => {
                fields.iter().map(|field| (field.name.clone(), field.ty.clone())).collect()
            }
            _ => return None,
        };
        let (mut size, mut align, mut parts) = (0u32, 1, Vec::new());
        for (name, ty) in members {
            let overlay = Self::of(&ty, declarations)?;
            let offset = if is_union { 0 } else { size.next_multiple_of(overlay.align) };
            (size, align) = (size.max(offset + overlay.size), align.max(overlay.align));
            parts.push(Part { name, offset, overlay });
        }
        Some(Self { ty: ty.clone(), size: size.next_multiple_of(align), align, parts: Some(parts) })
    }

    pub fn field(&self, name: &Name) -> Option<&Self> {
        Some(&self.parts.as_ref()?.iter().find(|part| part.name == *name)?.overlay)
    }

    /// The value that `words` hold at an offset. Each word must be cheap to repeat.
    pub fn read(&self, words: &[Expr], at: u32, origin: Origin) -> Expr {
        let Some(parts) = &self.parts else {
            return from_word(shift(BinaryOp::Shr, words[at as usize / 8].clone(), at), &self.ty);
        };
        let values = parts.iter().map(|part| (part.name.clone(), part.overlay.read(words, at + part.offset, origin)));
        let kind = match self.ty {
            Type::Tuple(_) => ExprKind::Tuple(values.map(|(_, value)| value).collect()),
            _ => ExprKind::Record(values.collect()),
        };
        Expr::new(kind, self.ty.clone(), origin)
    }

    /// Replaces the first bytes of `words` by those of `value`, which must be cheap to repeat. `None` is a word of zeros.
    pub fn write(&self, value: Expr, words: &mut [Option<Expr>]) {
        for (word, start) in words.iter_mut().zip((0..self.size).step_by(8)) {
            let kept = u64::MAX.checked_shl(8 * (self.size - start)).map(|mask| constant(mask, value.origin));
            *word = word.take().zip(kept).map(|(old, kept)| library::primitive(BinaryOp::And, old, kept));
        }
        let mut scalars = Vec::new();
        self.collect_scalars(value, 0, &mut scalars);
        // Of a nested union's fields, the exact ones go first: a `bool` forgets most of its byte, and a pointer may
        // forget its high half on WebAssembly.
        scalars
            .sort_by_key(|(bytes, scalar)| (!matches!(scalar.ty, Type::Int(_) | Type::Float(_)), Reverse(bytes.len())));
        let mut is_written = vec![false; self.size as usize];
        for (bytes, scalar) in scalars {
            if is_written[bytes.clone()].contains(&false) {
                let (word, bits) =
                    (&mut words[bytes.start / 8], shift(BinaryOp::Shl, to_word(scalar), bytes.start as u32));
                *word = Some(match word.take() {
                    Some(old) => library::primitive(BinaryOp::Or, old, bits),
                    None => bits,
                });
                is_written[bytes].fill(true);
            }
        }
    }

    fn collect_scalars(&self, value: Expr, at: u32, scalars: &mut Vec<(Range<usize>, Expr)>) {
        let Some(parts) = &self.parts else { return scalars.push((at as usize..(at + self.size) as usize, value)) };
        for Part { name, offset, overlay } in parts {
            overlay.collect_scalars(
                node::field(value.clone(), name.as_str(), overlay.ty.clone()),
                at + offset,
                scalars,
            );
        }
    }
}

pub(super) fn constant(bits: u64, origin: Origin) -> Expr {
    node::integer(bits.into(), IntType::U64, origin)
}

/// Shifts between a word's lowest byte and the one at an offset.
fn shift(op: BinaryOp, word: Expr, offset: u32) -> Expr {
    let count = constant(u64::from(offset % 8 * 8), word.origin);
    if offset.is_multiple_of(8) { word } else { library::primitive(op, word, count) }
}

/// The unsigned integer that is as wide as a field.
fn unsigned(ty: &Type) -> IntType {
    match ty {
        Type::Bool | Type::Int(IntType::I8 | IntType::U8) => IntType::U8,
        Type::Int(IntType::I16 | IntType::U16) => IntType::U16,
        Type::Float(FloatType::F32) | Type::Int(IntType::I32 | IntType::U32) => IntType::U32,
        _ => IntType::U64,
    }
}

fn to_word(value: Expr) -> Expr {
    let bits = Type::Int(unsigned(&value.ty));
    let bits = if let Type::Float(_) = value.ty { library::reinterpret(value, bits) } else { node::cast(value, bits) };
    node::cast(bits, WORD)
}

fn from_word(word: Expr, ty: &Type) -> Expr {
    let (origin, bits) = (word.origin, node::cast(word, Type::Int(unsigned(ty))));
    match ty {
        Type::Float(_) => library::reinterpret(bits, ty.clone()),
        Type::Bool => library::primitive(BinaryOp::Ne, bits, node::integer(0, IntType::U8, origin)),
        _ => node::cast(bits, ty.clone()),
    }
}
