//! Sessions that last for many inputs, so that the prelude is not compiled for each.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chiba_cache::Store;
use chiba_pipeline::{ChainEntry, Config, Diagnostic, Observer, Optimization, Session, Severity, Step};
use chiba_plugin::{Args, Plugin};

use crate::Verdict;

pub const FILE: &str = "main.chiba";

/// A session remembers every name that it has met.
const INPUTS_PER_SESSION: usize = 3000;

struct Unobserved;

impl Observer for Unobserved {
    fn step(&self, _step: Step) {}
}

pub fn new(config: Config, cache: Option<Arc<Store>>) -> Session {
    let mut session = Session::new(NonZeroUsize::MIN, Arc::new(Unobserved), cache).unwrap();
    session.configure(config);
    session
}

pub fn release() -> Config {
    Config { optimization: Optimization::Release, ..Config::default() }
}

pub fn wasm() -> Config {
    let mut config = Config { before_lir: vec![enabled(chiba_plugin_wasm::Wasm::default())], ..Config::default() };
    config.build.target = "wasm-unknown-wasi".into();
    config
}

pub fn enabled(plugin: impl Plugin + 'static) -> ChainEntry {
    ChainEntry { plugin: Arc::new(plugin), code: None, args: Args::new(), timeout: Duration::from_secs(3600) }
}

pub struct Lasting {
    config: fn() -> Config,
    /// With the number of its uses.
    session: Mutex<Option<(Session, usize)>>,
}

impl Lasting {
    pub const fn new(config: fn() -> Config) -> Self {
        Self { config, session: Mutex::new(None) }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut Session) -> R) -> R {
        let kept = self.session.lock().unwrap().take().filter(|(_, uses)| *uses < INPUTS_PER_SESSION);
        let (mut session, uses) = kept.unwrap_or_else(|| (new((self.config)(), None), 0));
        let result = work(&mut session);
        *self.session.lock().unwrap() = Some((session, uses + 1));
        result
    }
}

/// Panics unless each diagnostic can be shown.
pub fn judge(diagnostics: &[Diagnostic]) -> Verdict {
    for diagnostic in diagnostics {
        let is_placed = diagnostic.labels.iter().all(|label| label.source.get(label.range.clone()).is_some());
        assert!(is_placed, "{diagnostic:?}");
    }
    Verdict::accepted_if(diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error))
}
