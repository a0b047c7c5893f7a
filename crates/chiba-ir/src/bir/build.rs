//! Making a BIR function one instruction at a time.

use super::{Block, BlockId, Function, Inst, Linkage, Op, Signature, Terminator, Type, Value};
use crate::Symbol;

/// Makes a public function, and numbers its blocks and values. It checks nothing; that is the verifier's job.
/// Its methods panic on a block that it did not make.
///
/// ```
/// use chiba_ir::Symbol;
/// use chiba_ir::bir::{FunctionBuilder, Op, Ownership, Signature, Terminator, Type, UnaryOp, Unit};
///
/// let signature = Signature::new(vec![(Type::Bool, Ownership::Owned)], Some(Type::Bool));
/// let mut builder = FunctionBuilder::new(Symbol::new("main.flip"), signature);
/// let given = builder.params(FunctionBuilder::ENTRY)[0];
/// let flipped = builder.value(Op::Unary(UnaryOp::Not, given), Type::Bool);
/// builder.terminate(Terminator::Return(Some(flipped)));
///
/// let expected: Unit = "fn main.flip(bool): bool {\nb0(%0: bool):\n%1: bool = not %0\nreturn %1\n}".parse()?;
/// assert_eq!(Unit::new(vec![builder.finish()]), expected);
/// # Ok::<(), chiba_ir::ParseError>(())
/// ```
#[derive(Debug, Clone)]
pub struct FunctionBuilder {
    function: Function,
    current: BlockId,
    values: u32,
}

impl FunctionBuilder {
    /// The block that has the function's parameters.
    pub const ENTRY: BlockId = BlockId(0);

    /// Starts in the entry block.
    pub fn new(symbol: Symbol, signature: Signature) -> Self {
        let params: Vec<Type> = signature.params.iter().map(|&(ty, _)| ty).collect();
        let origin = symbol.path.clone();
        let function = Function::new(symbol, Linkage::Public, origin, signature, Vec::new());
        let mut builder = Self { function, current: Self::ENTRY, values: 0 };
        builder.block(&params);
        builder
    }

    /// Adds a block with parameters of these types. Until it is terminated, it ends in `unreachable`.
    pub fn block(&mut self, params: &[Type]) -> BlockId {
        let params = params.iter().map(|&ty| (self.fresh(), ty)).collect();
        self.function.blocks.push(Block::new(params, Vec::new(), Terminator::Unreachable));
        BlockId(self.function.blocks.len() as u32 - 1)
    }

    /// The parameters of a block.
    pub fn params(&self, block: BlockId) -> Vec<Value> {
        self.function.blocks[block.0 as usize].params.iter().map(|&(value, _)| value).collect()
    }

    /// Makes what follows go to the end of `block`.
    pub fn switch_to(&mut self, block: BlockId) {
        self.current = block;
    }

    /// Adds an instruction that gives a value of type `ty`.
    pub fn value(&mut self, op: Op, ty: Type) -> Value {
        let value = self.fresh();
        self.current().insts.push(Inst::new(Some((value, ty)), op));
        value
    }

    /// Adds an instruction that gives no value.
    pub fn effect(&mut self, op: Op) {
        self.current().insts.push(Inst::new(None, op));
    }

    /// Sets how the current block ends.
    pub fn terminate(&mut self, terminator: Terminator) {
        self.current().terminator = terminator;
    }

    /// The function.
    pub fn finish(self) -> Function {
        self.function
    }

    fn current(&mut self) -> &mut Block {
        &mut self.function.blocks[self.current.0 as usize]
    }

    fn fresh(&mut self) -> Value {
        self.values += 1;
        Value(self.values - 1)
    }
}
