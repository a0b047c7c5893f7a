//! Appending instructions and blocks to a LIR function.

use chiba_lir::{BinaryOp, Block, BlockId, Condition, Heat, Inst, Reg, Terminator, Type};

/// Blocks are named before they are written. Until [`finish`](Self::finish), a [`BlockId`] is such a name.
pub struct Builder {
    blocks: Vec<Block>,
    /// For each name, where its block stands.
    positions: Vec<Option<BlockId>>,
    params: Vec<Type>,
    insts: Vec<Inst>,
    registers: u32,
}

impl Builder {
    /// The names below `reserved` are the caller's to use.
    pub fn new(reserved: usize) -> Self {
        let (blocks, positions) = (Vec::with_capacity(reserved + 2), vec![None; reserved]);
        Self { blocks, positions, params: Vec::new(), insts: Vec::new(), registers: 0 }
    }

    pub fn name_block(&mut self) -> BlockId {
        self.positions.push(None);
        BlockId(self.positions.len() as u32 - 1)
    }

    pub fn start_block(&mut self, name: BlockId) {
        self.positions[name.index()] = Some(BlockId(self.blocks.len() as u32));
    }

    /// Adds a parameter to the block that was just started.
    pub fn param(&mut self, ty: Type) -> Reg {
        self.params.push(ty);
        self.next_register()
    }

    /// Appends an instruction that has a result.
    pub fn value(&mut self, inst: Inst) -> Reg {
        self.insts.push(inst);
        self.next_register()
    }

    /// Appends an instruction that has none.
    pub fn effect(&mut self, inst: Inst) {
        self.insts.push(inst);
    }

    pub fn end_block(&mut self, terminator: Terminator) {
        // Such a block ends the program, nearly always with a trap.
        let is_cold = terminator == Terminator::Unreachable && !self.blocks.is_empty();
        let heat = if is_cold { Heat::Cold } else { Heat::Normal };
        self.end_block_as(heat, terminator);
    }

    pub fn end_cold_block(&mut self, terminator: Terminator) {
        self.end_block_as(Heat::Cold, terminator);
    }

    fn end_block_as(&mut self, heat: Heat, terminator: Terminator) {
        let (params, insts) = (self.params.drain(..).collect(), self.insts.drain(..).collect());
        self.blocks.push(Block { heat, params, insts, terminator });
    }

    pub fn finish(mut self) -> Box<[Block]> {
        for block in &mut self.blocks {
            block.terminator.for_each_successor_mut(|name| {
                *name = self.positions[name.index()].expect("every block that is jumped to was written");
            });
        }
        self.blocks.into()
    }

    /// An integer with the low bits of `value`.
    pub fn int(&mut self, ty: Type, value: impl Into<i128>) -> Reg {
        self.value(Inst::Const(ty, ty.truncate(value.into() as u64)))
    }

    pub fn binary_with(&mut self, op: BinaryOp, ty: Type, left: Reg, right: impl Into<i128>) -> Reg {
        let right = self.int(ty, right);
        self.value(Inst::Binary(op, left, right))
    }

    pub fn compare_with(&mut self, condition: Condition, ty: Type, left: Reg, right: impl Into<i128>) -> Reg {
        let right = self.int(ty, right);
        self.value(Inst::Compare(condition, left, right))
    }

    pub fn load(&mut self, ty: Type, base: Reg, offset: u32) -> Reg {
        self.value(Inst::Load { ty, base, offset: offset.cast_signed() })
    }

    pub fn store(&mut self, base: Reg, offset: u32, value: Reg) {
        self.effect(Inst::Store { base, offset: offset.cast_signed(), value });
    }

    fn next_register(&mut self) -> Reg {
        self.registers += 1;
        Reg(self.registers - 1)
    }
}
