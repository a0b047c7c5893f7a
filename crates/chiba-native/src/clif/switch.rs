//! Switches: a binary search, which ends in a jump table or in a few comparisons.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, Value, types};

use super::label;
use crate::switch::{Case, Search};

/// Ends the current block. The cases are in ascending order.
pub fn emit(cursor: &mut FuncCursor<'_>, value: Value, cases: &[Case], default: Block) {
    match Search::among(cases) {
        Search::OneByOne => compare_each(cursor, value, cases, default),
        Search::Bisect => bisect(cursor, value, cases, default),
        Search::Table => jump_table(cursor, value, cases, default),
    }
}

fn compare_each(cursor: &mut FuncCursor<'_>, value: Value, cases: &[Case], default: Block) {
    if cases.is_empty() {
        cursor.ins().jump(default, &[]);
    }
    for (index, &(bits, block)) in cases.iter().enumerate() {
        let next = if index + 1 == cases.len() { default } else { cursor.func.dfg.make_block() };
        branch(cursor, IntCC::Equal, value, bits, [label(block), next]);
        if next != default {
            cursor.insert_block(next);
        }
    }
}

fn bisect(cursor: &mut FuncCursor<'_>, value: Value, cases: &[Case], default: Block) {
    let (lower, upper) = cases.split_at(cases.len() / 2);
    let blocks = [cursor.func.dfg.make_block(), cursor.func.dfg.make_block()];
    branch(cursor, IntCC::UnsignedLessThan, value, upper[0].0, blocks);
    for (block, half) in blocks.into_iter().zip([lower, upper]) {
        cursor.insert_block(block);
        emit(cursor, value, half, default);
    }
}

fn jump_table(cursor: &mut FuncCursor<'_>, value: Value, cases: &[Case], default: Block) {
    let least = cases[0].0;
    let otherwise = cursor.func.dfg.block_call(default, &[]);
    let mut entries = Vec::new();
    for &(bits, block) in cases {
        entries.resize((bits - least) as usize, otherwise);
        entries.push(cursor.func.dfg.block_call(label(block), &[]));
    }
    let index = table_index(cursor, value, least, entries.len() as u64, default);
    let table = cursor.func.create_jump_table(JumpTableData::new(otherwise, &entries));
    cursor.ins().br_table(index, table);
}

/// `br_table` checks the range of an `i32`; a wider value must be checked before it is narrowed.
fn table_index(cursor: &mut FuncCursor<'_>, value: Value, least: u64, len: u64, default: Block) -> Value {
    let ty = cursor.func.dfg.value_type(value);
    let least = cursor.ins().iconst(ty, least.cast_signed());
    let index = cursor.ins().isub(value, least);
    match ty {
        types::I32 => index,
        types::I64 => {
            let in_range = cursor.func.dfg.make_block();
            branch(cursor, IntCC::UnsignedLessThan, index, len, [in_range, default]);
            cursor.insert_block(in_range);
            cursor.ins().ireduce(types::I32, index)
        }
        _ => cursor.ins().uextend(types::I32, index),
    }
}

fn branch(cursor: &mut FuncCursor<'_>, condition: IntCC, value: Value, bits: u64, [then, otherwise]: [Block; 2]) {
    let ty = cursor.func.dfg.value_type(value);
    let constant = cursor.ins().iconst(ty, bits.cast_signed());
    let holds = cursor.ins().icmp(condition, value, constant);
    cursor.ins().brif(holds, then, &[], otherwise, &[]);
}
