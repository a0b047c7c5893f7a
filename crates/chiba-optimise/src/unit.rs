//! Takes a whole unit through the passes.

use chiba_ir::bir::{Block, Function, FunctionBuilder, Linkage, Op, Ownership, Terminator, Unit};
use chiba_ir::{Path, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::{Body, effect, is_dead_end, named_functions};
use crate::borrow::Conventions;
use crate::count::add_counts;
use crate::inline::{Library, is_call};
use crate::overwrite::{bring_together, overwrite};
use crate::reuse::reuse;
use crate::template::{Callees, Lifted, with_unique_locals};

/// A frame for this many values is far smaller than the margin below the stack's limit.
const MOST_UNCHECKED_VALUES: usize = 1000;

/// The unit must pass its verifier. The result has the same public functions, and may call [`Primitive`](crate::Primitive)s.
pub fn optimise(unit: &Unit, callees: &dyn Callees) -> Unit {
    let Some(own) = with_unique_locals(unit) else { return unit.clone() };
    let mut library = Library::new(&own, callees);
    let public = own.iter().filter(|function| function.linkage == Linkage::Public);
    let mut pending: Vec<Symbol> = public.rev().map(|function| function.symbol.clone()).collect();
    let mut seen: FxHashSet<Symbol> = pending.iter().cloned().collect();
    let by_symbol: FxHashMap<&Symbol, &Function> = own.iter().map(|it| (&it.symbol, it)).collect();
    let (mut lifted, mut functions) = (Vec::new(), Vec::new());
    while let Some(symbol) = pending.pop() {
        let blocks = if let Some(function) = library.function(&symbol) {
            let mut function = Lifted::clone(&function);
            library.inline_into(&mut function);
            &lifted.push_mut(function).body.blocks
        } else {
            &functions.push_mut(by_symbol[&symbol].clone()).blocks
        };
        pending.extend(named_functions(blocks).filter(|&it| library.is_own(it) && seen.insert(it.clone())).cloned());
    }
    let conventions = Conventions::of(&lifted);
    for Lifted { mut head, mut body } in lifted {
        let params = conventions.borrowing.get(&head.symbol).map_or(&[][..], Vec::as_slice);
        let checks_stack = needs_stack_check(&body);
        bring_together(&mut body);
        add_counts(&mut body, params, &conventions);
        reuse(&mut body);
        overwrite(&mut body);
        body.blocks[0].insts.splice(0..0, checks_stack.then(|| effect(Op::CheckStack)));
        head.blocks = body.blocks;
        for inst in head.insts_mut() {
            if let Op::Call { callee, .. } = &mut inst.op
                && conventions.borrowing.contains_key(callee)
            {
                *callee = borrower(callee);
            }
        }
        if !params.is_empty() {
            functions.push(lender(&head, params));
            (head.symbol, head.linkage, head.export) = (borrower(&head.symbol), Linkage::Local, None);
            head.signature.params.iter_mut().zip(params).for_each(|(param, &ownership)| param.1 = ownership);
        }
        functions.push(head);
    }
    Unit::new(functions)
}

/// Only a call that returns to it can pile up frames. One in a dead end may be such a call, if it is the program's own,
/// or generic and so able to call the program back.
fn needs_stack_check(body: &Body) -> bool {
    let may_recurse = |block: &Block| {
        block.insts.iter().any(|inst| match &inst.op {
            Op::Call { callee, .. } if is_dead_end(block) => {
                !callee.type_args.is_empty() || callee.path.as_str().split('.').next() != Some(Path::PRELUDE)
            }
            op => is_call(op),
        })
    };
    body.checks_stack && (body.insts().count() > MOST_UNCHECKED_VALUES || body.blocks.iter().any(may_recurse))
}

fn borrower(function: &Symbol) -> Symbol {
    Symbol::instance(&*format!("{}#borrowing", function.path), function.type_args.clone())
}

/// What keeps a function's name and owned parameters, for other units and for closures.
fn lender(function: &Function, params: &[Ownership]) -> Function {
    let mut builder = FunctionBuilder::new(function.symbol.clone(), function.signature.clone());
    let args = builder.params(FunctionBuilder::ENTRY);
    let call = Op::Call { callee: borrower(&function.symbol), args: args.clone() };
    let result = match function.signature.result {
        Some(ty) => Some(builder.value(call, ty)),
        None => {
            builder.effect(call);
            None
        }
    };
    let lent = args.into_iter().zip(params).filter(|(_, ownership)| **ownership == Ownership::Borrowed);
    lent.for_each(|(arg, _)| builder.effect(Op::Release(arg)));
    builder.terminate(Terminator::Return(result));
    let mut lender = builder.finish();
    (lender.linkage, lender.origin, lender.export) =
        (function.linkage, function.origin.clone(), function.export.clone());
    lender
}
