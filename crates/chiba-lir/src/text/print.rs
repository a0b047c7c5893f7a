//! Writing LIR text.

use std::fmt::{self, Display, Formatter, Write, from_fn};

use crate::{
    Access, Block, BlockId, Call, Callee, Data, Function, Heat, Import, Inst, LinkName, Linkage, Reg, Symbol, Target,
    Terminator, Type, Unit,
};

impl Display for Unit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for import in &self.imports {
            writeln!(f, "import {import}")?;
        }
        for (index, data) in self.data.iter().enumerate() {
            write!(f, "data d{index} = ")?;
            self.write_data(f, data)?;
        }
        for (index, function) in self.functions.iter().enumerate() {
            if index + self.imports.len() + self.data.len() > 0 {
                writeln!(f)?;
            }
            self.write_function(f, function)?;
        }
        Ok(())
    }
}

impl Unit {
    fn write_data(&self, f: &mut Formatter<'_>, data: &Data) -> fmt::Result {
        let access = match data.access {
            Access::Constant => "constant",
            Access::Writable => "writable",
        };
        write!(f, "{access} {}", quoted(&data.bytes))?;
        for relocation in &data.relocations {
            write!(f, " [{}: {}, {}]", relocation.offset, self.symbol(relocation.symbol), relocation.addend)?;
        }
        writeln!(f)
    }

    fn write_function(&self, f: &mut Formatter<'_>, function: &Function) -> fmt::Result {
        let linkage = match function.linkage {
            Linkage::Public => "public",
            Linkage::Local => "local",
            Linkage::Preserving => "preserving",
        };
        write!(f, "{linkage} {}", name(&function.name))?;
        if let Some(result) = function.result {
            write!(f, " -> {result}")?;
        }
        writeln!(f, " {{")?;
        let mut registers = (0..).map(Reg);
        for (id, block) in (0..).map(BlockId).zip(&function.blocks) {
            write_label(f, id, block, &mut registers)?;
            for inst in &block.insts {
                f.write_str("    ")?;
                if let Some(result) = inst.has_result().then(|| registers.next()).flatten() {
                    write!(f, "{result} = ")?;
                }
                self.write_inst(f, inst)?;
            }
            f.write_str("    ")?;
            self.write_terminator(f, &block.terminator)?;
        }
        writeln!(f, "}}")
    }

    fn write_inst(&self, f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
        match inst {
            Inst::Const(ty, bits) => writeln!(f, "const {ty} {}", constant(*ty, *bits)),
            Inst::Address(symbol) => writeln!(f, "address {}", self.symbol(*symbol)),
            Inst::StackPointer => writeln!(f, "stack_pointer"),
            Inst::Unary(op, operand) => writeln!(f, "{} {operand}", op.name()),
            Inst::Binary(op, left, right) => writeln!(f, "{} {left}, {right}", op.name()),
            Inst::Compare(condition, left, right) => writeln!(f, "{} {left}, {right}", condition.name()),
            Inst::Convert(conversion, to, operand) => writeln!(f, "{} {to} {operand}", conversion.name()),
            Inst::Select { condition, then, otherwise } => writeln!(f, "select {condition}, {then}, {otherwise}"),
            Inst::Load { ty, base, offset } => writeln!(f, "load {ty} [{base}, {offset}]"),
            Inst::Store { base, offset, value } => writeln!(f, "store [{base}, {offset}], {value}"),
            Inst::Call(Some(result), call) => writeln!(f, "call {result} {}", self.call(call)),
            Inst::Call(None, call) => writeln!(f, "call {}", self.call(call)),
        }
    }

    fn write_terminator(&self, f: &mut Formatter<'_>, terminator: &Terminator) -> fmt::Result {
        match terminator {
            Terminator::Jump(target) => writeln!(f, "jump {target}"),
            Terminator::Branch { condition, then, otherwise } => writeln!(f, "branch {condition}, {then}, {otherwise}"),
            Terminator::Switch { value, cases, default } => {
                write!(f, "switch {value} [")?;
                write_list(f, cases, |f, (bits, block)| write!(f, "{bits}: {block}"))?;
                writeln!(f, "], {default}")
            }
            Terminator::Return(Some(value)) => writeln!(f, "return {value}"),
            Terminator::Return(None) => writeln!(f, "return"),
            Terminator::TailCall(call) => writeln!(f, "tail_call {}", self.call(call)),
            Terminator::Unreachable => writeln!(f, "unreachable"),
        }
    }

    fn call(&self, call: &Call) -> impl Display {
        from_fn(move |f| match call.callee {
            Callee::Direct(symbol) => write!(f, "{}{}", self.symbol(symbol), arguments(&call.args)),
            Callee::Indirect(address) => write!(f, "{address}{}", arguments(&call.args)),
        })
    }

    fn symbol(&self, symbol: Symbol) -> impl Display {
        from_fn(move |f| {
            let written = match symbol {
                Symbol::Function(id) => self.functions.get(id.index()).map(|own| write!(f, "@{}", name(&own.name))),
                Symbol::Data(id) => Some(write!(f, "d{}", id.0)),
                Symbol::Import(id) => self.imports.get(id.index()).map(|import| import.fmt(f)),
            };
            written.unwrap_or_else(|| write!(f, "<missing {symbol:?}>"))
        })
    }
}

fn write_label(
    f: &mut Formatter<'_>,
    id: BlockId,
    block: &Block,
    registers: &mut impl Iterator<Item = Reg>,
) -> fmt::Result {
    write!(f, "{id}")?;
    if !block.params.is_empty() {
        f.write_char('(')?;
        write_list(f, block.params.iter().zip(registers), |f, (ty, reg)| write!(f, "{reg}: {ty}"))?;
        f.write_char(')')?;
    }
    match block.heat {
        Heat::Normal => writeln!(f, ":"),
        Heat::Cold => writeln!(f, " cold:"),
    }
}

fn write_list<T>(
    f: &mut Formatter<'_>,
    items: impl IntoIterator<Item = T>,
    write_item: impl Fn(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    for (index, item) in items.into_iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        write_item(f, item)?;
    }
    Ok(())
}

fn arguments(args: &[Reg]) -> impl Display {
    from_fn(move |f| {
        f.write_char('(')?;
        write_list(f, args, |f, arg| arg.fmt(f))?;
        f.write_char(')')
    })
}

/// A NaN is written as bits, to keep its payload.
fn constant(ty: Type, bits: u64) -> impl Display {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let unused = 64 - ty.bits();
    from_fn(move |f| match ty {
        _ if ty.truncate(bits) != bits => write!(f, "{bits:#x}"),
        Type::F32 if !single.is_nan() => write!(f, "{single:?}"),
        Type::F64 if !double.is_nan() => write!(f, "{double:?}"),
        Type::F32 | Type::F64 => write!(f, "{bits:#x}"),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => write!(f, "{}", bits.cast_signed() << unused >> unused),
    })
}

fn name(name: &LinkName) -> impl Display {
    quoted(name.as_str().as_bytes())
}

fn quoted(bytes: &[u8]) -> impl Display {
    from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02x}")?,
            }
        }
        f.write_char('"')
    })
}

impl Display for Import {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(function) => write!(f, "function {}", name(function)),
            Self::Storage { name: storage, bytes } => write!(f, "storage {} {bytes}", name(storage)),
            Self::C(function) => write!(f, "c {}", name(function)),
            Self::Wasi(function) => write!(f, "wasi {}", name(function)),
        }
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.block.fmt(f)?;
        if self.args.is_empty() { Ok(()) } else { arguments(&self.args).fmt(f) }
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
