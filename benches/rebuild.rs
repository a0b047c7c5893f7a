//! How long a session takes from source text to machine code: cold, and after one edit. Linking is left out.

mod workload;

use std::num::NonZeroUsize;
use std::sync::Arc;

use chiba_pipeline::{Config, Goal, Observer, Session, Step};
use divan::Bencher;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MODULES: [usize; 2] = [10, 100];

struct Silent;

impl Observer for Silent {
    fn step(&self, _step: Step) {}
}

fn main() {
    divan::main();
}

fn loaded_session(modules: usize) -> Session {
    let jobs = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let mut session = Session::new(jobs, Arc::new(Silent)).unwrap();
    session.configure(Config::default());
    for (path, text) in workload::package(modules).into_iter().filter(|(path, _)| path.ends_with(".chiba")) {
        session.set_file(&path, text.into());
    }
    session
}

fn build(session: &mut Session) {
    assert_eq!(session.build(Goal::Code), []);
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
