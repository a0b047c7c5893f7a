//! A session that holds the synthetic package.

use std::num::NonZeroUsize;
use std::sync::Arc;

use chiba_pipeline::{Config, Goal, Observer, Session, Step};

use crate::workload;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub struct Silent;

impl Observer for Silent {
    fn step(&self, _step: Step) {}
}

pub fn loaded_session(modules: usize, config: Config, observer: Arc<dyn Observer>) -> Session {
    let jobs = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let mut session = Session::new(jobs, observer, None).unwrap();
    session.configure(config);
    for (path, text) in workload::package(modules).into_iter().filter(|(path, _)| path.ends_with(".chiba")) {
        session.set_file(&path, text.into());
    }
    session
}

pub fn build(session: &mut Session) {
    assert_eq!(session.build(Goal::Code), []);
}
