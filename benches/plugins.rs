//! What declining plugins add to a cold build. The variants take turns, and the fastest run of each counts.

mod support;
mod workload;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use chiba_pipeline::{ChainEntry, Config, Observer, Step, StepKind};
use chiba_plugin::{Args, Hook, Metadata, Plugin};
use chiba_plugin_process::{Code, DESCRIPTION_FILE, Description, ProcessPlugin};
use support::{Silent, build, loaded_session};

const MODULES: usize = 100;
const ROUNDS: usize = 7;

struct Declining(usize);

impl Plugin for Declining {
    fn metadata(&self) -> Metadata {
        Metadata::new(format!("declining-{}", self.0), "1.0.0", &[Hook::BeforeBir, Hook::BeforeLir])
    }
}

#[derive(Default)]
struct SccCount(AtomicU32);

impl Observer for SccCount {
    fn step(&self, step: Step) {
        self.0.fetch_add(u32::from(step.kind == StepKind::Cir), Ordering::Relaxed);
    }
}

fn entry(plugin: impl Plugin + 'static) -> ChainEntry {
    ChainEntry { plugin: Arc::new(plugin), code: None, args: Args::new(), timeout: Duration::from_secs(30) }
}

fn in_process() -> Config {
    let chain = |numbers: std::ops::Range<usize>| numbers.map(Declining).map(entry).collect();
    Config { before_bir: chain(0..3), before_lir: chain(3..5), ..Config::default() }
}

fn python() -> Config {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../benches/declining");
    let description = Description::parse(&std::fs::read_to_string(folder.join(DESCRIPTION_FILE)).unwrap()).unwrap();
    let code = Code::read(&folder, &description).unwrap();
    Config { before_bir: vec![entry(ProcessPlugin::new(folder, description, code))], ..Config::default() }
}

fn cold_build(config: Config) -> Duration {
    let mut session = loaded_session(MODULES, config, Arc::new(Silent));
    let started = Instant::now();
    build(&mut session);
    started.elapsed()
}

fn main() {
    let count = Arc::new(SccCount::default());
    build(&mut loaded_session(MODULES, Config::default(), count.clone()));
    let sccs = count.0.load(Ordering::Relaxed);

    let variants: [fn() -> Config; 3] = [Config::default, in_process, python];
    let mut fastest = [Duration::MAX; 3];
    for _ in 0..ROUNDS {
        fastest.iter_mut().zip(variants).for_each(|(time, config)| *time = cold_build(config()).min(*time));
    }
    let [plain, in_process, python] = fastest;
    println!("no plugin, {sccs} SCCs: {plain:.2?}");
    println!("five in process: {in_process:.2?}, {:+.1}%", (in_process.div_duration_f64(plain) - 1.0) * 100.0);
    println!("one in Python: {python:.2?}, {:.0?} more for each SCC", python.saturating_sub(plain) / sccs);
}
