//! How long a session takes from source text to machine code: cold, and after one edit. Linking is left out.

mod support;
mod workload;

use std::sync::Arc;

use chiba_pipeline::{Config, Session};
use divan::Bencher;
use support::{Silent, build};

const MODULES: [usize; 2] = [10, 100];

fn main() {
    divan::main();
}

fn loaded_session(modules: usize) -> Session {
    support::loaded_session(modules, Config::default(), Arc::new(Silent))
}

#[divan::bench(args = MODULES, sample_count = 5, sample_size = 1)]
fn cold_build(bencher: Bencher<'_, '_>, modules: usize) {
    bencher.with_inputs(|| loaded_session(modules)).bench_local_refs(build);
}

#[divan::bench(args = MODULES, sample_size = 1)]
fn body_edit(bencher: Bencher<'_, '_>, modules: usize) {
    let mut session = loaded_session(modules);
    build(&mut session);
    let mut revision = 0;
    let next_edit = || {
        revision += 1;
        workload::module(revision as usize % modules, revision)
    };
    bencher.with_inputs(next_edit).bench_local_values(|(path, text)| {
        session.set_file(&path, text.into());
        build(&mut session);
    });
}
