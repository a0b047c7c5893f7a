//! Which writes may come between two points of a function.
//!
//! Memory falls into a few regions. Each write gives its region a new *epoch*, as does a block that different epochs
//! reach. If one point dominates another and they agree on an epoch, nothing between them writes that region.

use std::sync::LazyLock;

use chiba_ir::Symbol;
use chiba_ir::bir::{Helper, Op, Type};
use rustc_hash::FxHashSet;

use crate::body::{At, Body};
use crate::graph::Graph;

#[derive(Clone, Copy)]
pub enum Region {
    /// The only field of an object, such as a `Ref`, if it holds an object.
    ObjectCells,
    ObjectFields,
    ObjectElements,
    ScalarCells,
    ScalarFields,
    ScalarElements,
    Lengths,
    Globals,
}

impl Region {
    pub fn of_field(shape: &[Type], index: u32) -> Self {
        match (shape.len(), shape[index as usize]) {
            (1, Type::Object) => Self::ObjectCells,
            (_, Type::Object) => Self::ObjectFields,
            (1, _) => Self::ScalarCells,
            _ => Self::ScalarFields,
        }
    }

    pub fn of_element(ty: Type) -> Self {
        if ty == Type::Object { Self::ObjectElements } else { Self::ScalarElements }
    }

    /// What an operation that gives a `ty` reads, if that can change.
    pub fn read_by(op: &Op, ty: Type) -> Option<Self> {
        match op {
            Op::Field { shape, index, .. } => Some(Self::of_field(shape, *index)),
            Op::ArrayGet { .. } => Some(Self::of_element(ty)),
            Op::ArrayLen(_) => Some(Self::Lengths),
            Op::GlobalGet(_) => Some(Self::Globals),
            _ => None,
        }
    }
}

/// A set of regions.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Regions(u8);

impl Regions {
    const ALL: Self = Self(u8::MAX);
    /// Those from which a write can take an object's count.
    pub const HOLDING: Self =
        Self::only(Region::ObjectCells).with(Self::only(Region::ObjectFields)).with(Self::only(Region::ObjectElements));

    pub const fn only(region: Region) -> Self {
        Self(1 << region as u8)
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The functions whose calls are known to leave every object in its place.
pub type Harmless = FxHashSet<Symbol>;

pub fn written_by(op: &Op, types: &[Type], harmless: &Harmless) -> Regions {
    match op {
        Op::SetField { shape, index, .. } => Regions::only(Region::of_field(shape, *index)),
        Op::ArraySet { value, .. } => Regions::only(Region::of_element(types[value.at()])),
        Op::ArraySetLen { .. } => Regions::only(Region::Lengths).with(Regions::only(Region::ObjectElements)),
        Op::GlobalSet(..) => Regions::only(Region::Globals),
        Op::Call { callee, .. } if is_array_allocator(callee) => Regions::default(),
        Op::Call { callee, .. } if harmless.contains(callee) => Regions(!Regions::HOLDING.0),
        Op::Call { .. } | Op::CallClosure { .. } | Op::CallImport { .. } | Op::Store { .. } => Regions::ALL,
        _ => Regions::default(),
    }
}

pub fn is_array_allocator(callee: &Symbol) -> bool {
    static SYMBOL: LazyLock<Symbol> = LazyLock::new(|| Helper::AllocArray.symbol());
    callee.path == SYMBOL.path
}

/// A block and a step in it, of which its start is zero.
pub type Epoch = (u32, u32);

/// The epoch of each region at one point.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Epochs([Epoch; 8]);

impl Epochs {
    pub fn of(&self, region: Region) -> Epoch {
        self.0[region as usize]
    }

    /// Passes the instruction at `position`.
    pub fn advance(&mut self, written: Regions, block: usize, position: usize) {
        if written != Regions::default() {
            for region in (0..self.0.len()).filter(|region| written.0 >> region & 1 == 1) {
                self.0[region] = (block as u32, position as u32 + 1);
            }
        }
    }

    pub fn differences(&self, other: &Self) -> Regions {
        Regions((0..self.0.len()).filter(|&region| self.0[region] != other.0[region]).map(|region| 1 << region).sum())
    }

    /// Those at the start of each block.
    pub fn at_starts(body: &Body, graph: &Graph, harmless: &Harmless) -> Vec<Self> {
        let count = body.blocks.len();
        // No write has the first epoch, so this shows the last write of each region in each block.
        let mut writes = vec![Self::default(); count];
        for (index, block) in body.blocks.iter().enumerate() {
            for (position, inst) in block.insts.iter().enumerate() {
                writes[index].advance(written_by(&inst.op, &body.types, harmless), index, position);
            }
        }
        let (mut starts, mut ends) = (vec![Self::default(); count], vec![None::<Self>; count]);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for block in 0..count {
                let own = (block as u32, 0);
                let mut start = graph.predecessors[block].first().and_then(|&from| ends[from]).unwrap_or_default();
                // What arrives along a jump back is from the last round, and is compared with that round's start.
                let (old, backs) = (starts[block], graph.predecessors[block].iter().filter(|&&from| from >= block));
                let forwards = graph.predecessors[block].iter().filter(|&&from| from < block).skip(1);
                let expected = start;
                for (from, expected) in forwards.map(|from| (from, &expected)).chain(backs.map(|from| (from, &old))) {
                    let Some(end) = ends[*from].filter(|end| end != expected) else { continue };
                    (0..start.0.len()).filter(|&it| end.0[it] != expected.0[it]).for_each(|it| start.0[it] = own);
                }
                let mut end = start;
                for region in 0..start.0.len() {
                    if old.0[region] == own {
                        start.0[region] = own;
                    }
                    let written = writes[block].0[region];
                    end.0[region] = if written == Epoch::default() { start.0[region] } else { written };
                }
                has_changed |= ends[block].replace(end) != Some(end) || start != old;
                starts[block] = start;
            }
        }
        starts
    }
}
