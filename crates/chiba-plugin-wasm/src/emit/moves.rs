//! Passing arguments to the parameters of a block.

use chiba_ir::bir::{self, Value};
use rustc_hash::FxHashMap;

use super::function::Emitter;
use super::locals::Home;

impl Emitter<'_, '_> {
    /// An argument waits on the stack only if a later one reads its parameter's local.
    pub fn pass(&mut self, args: &[Value], params: &[(Value, bir::Type)]) {
        let moves =
            || args.iter().zip(params).map(|(&arg, &(param, _))| (arg, param)).filter(|(arg, param)| arg != param);
        let mut last_readers = FxHashMap::default();
        for (index, (arg, _)) in moves().enumerate().skip(1) {
            self.locals.for_each_read(arg, &mut |local| _ = last_readers.insert(local, index));
        }
        let mut waiting = Vec::new();
        for (index, (arg, param)) in moves().enumerate() {
            self.push(arg);
            match self.locals.home(param) {
                Home::Local(local) if last_readers.get(&local).is_some_and(|&last| last > index) => waiting.push(param),
                _ => self.pop_into(param),
            }
        }
        waiting.into_iter().rev().for_each(|param| self.pop_into(param));
    }
}
