//! The functions through which the host enters: `_start`, and one for each export.

use wasm_encoder::{BlockType, Function, ValType};

use super::reach::Program;
use crate::emit::normalize;
use crate::fragment::{Export, STACK_GLOBAL};

pub const START: &str = "_start";
pub const MEMORY: &str = "memory";

/// The global that is zero until `_start` is called.
const STARTED_GLOBAL: u32 = STACK_GLOBAL + 1;

pub struct Entrance<'a> {
    pub name: &'a str,
    pub ty: u32,
    pub code: Function,
}

impl<'a> Program<'a> {
    pub fn entrances(&self) -> Vec<Entrance<'a>> {
        // The prelude asks WASI for the arguments, so the entry gets none.
        let mut code = Function::new([]);
        code.instructions().i32_const(1).global_set(STARTED_GLOBAL).i32_const(0).i32_const(0).call(self.index(0)).end();
        let start = Entrance { name: START, ty: self.types.items.len() as u32, code };

        let needs_statics = if self.exports.is_empty() { Vec::new() } else { self.needs_statics() };
        let exports = self.exports.iter().map(|&(export, function)| self.entrance(export, function, &needs_statics));
        [start].into_iter().chain(exports).collect()
    }

    /// The host may pass any bits, and calls again and again, so the count of the stack is put back.
    fn entrance(&self, export: &Export<'a>, function: u32, needs_statics: &[bool]) -> Entrance<'a> {
        let mut code = Function::new([(1, ValType::I32)]);
        let (mut out, stack) = (code.instructions(), export.params.len() as u32);
        if needs_statics[function as usize] {
            out.global_get(STARTED_GLOBAL).i32_eqz().if_(BlockType::Empty).unreachable().end();
        }
        out.global_get(STACK_GLOBAL).local_set(stack);
        (0..).zip(&export.params).for_each(|(param, &ty)| normalize(out.local_get(param), ty));
        out.call(self.index(function)).local_get(stack).global_set(STACK_GLOBAL).end();
        Entrance { name: export.name, ty: self.functions[function as usize].ty, code }
    }

    /// For each function, whether it or one that it reaches names a static.
    fn needs_statics(&self) -> Vec<bool> {
        let mut callers = vec![Vec::new(); self.functions.len()];
        for (caller, reached) in self.functions.iter().enumerate() {
            reached.callees.iter().for_each(|&callee| callers[callee as usize].push(caller));
        }
        let mut needs = vec![false; self.functions.len()];
        let mut pending: Vec<_> = (0..needs.len()).filter(|&it| self.functions[it].names_a_static).collect();
        while let Some(function) = pending.pop() {
            needs[function] = true;
            pending.append(&mut callers[function]);
        }
        needs
    }
}
