//! Room for work that recurses as deep as the source nests.

use std::{panic, thread};

use chiba_pipeline::bug;

use crate::problem::{self, Problem};

pub const DEEP_STACK_BYTES: usize = 512 << 20;

pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Problem> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn_scoped(scope, || bug::portable(work));
        Ok(worker.map_err(problem::no_thread)?.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}
