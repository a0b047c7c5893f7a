//! A resident session with its files, its configuration and a record of the steps that ran.

pub mod plugins;
mod record;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::process::Command;
use std::sync::Arc;

use chiba_pipeline::{ChainEntry, Config, Diagnostic, Goal, Layer, Session};
use chiba_plugin::Hook;
use tempfile::TempDir;

pub use record::{Built, Recorder, place};

pub const HOOKS: [Hook; 2] = [Hook::BeforeBir, Hook::BeforeLir];
pub const LAYERS: [Layer; 3] = [Layer::Cir, Layer::Bir, Layer::Lir];
pub const MAIN: &str = "main.chiba";

pub struct Project {
    pub session: Session,
    /// Takes effect at the next build.
    pub config: Config,
    pub recorder: Arc<Recorder>,
    files: BTreeMap<String, String>,
}

impl Project {
    pub fn with_jobs(jobs: usize, files: &[(&str, &str)]) -> Self {
        let recorder = Arc::new(Recorder::default());
        let session = Session::new(NonZeroUsize::new(jobs).unwrap(), recorder.clone()).unwrap();
        let mut project = Self { session, config: Config::default(), recorder, files: BTreeMap::new() };
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn of_files(files: &[(&str, &str)]) -> Self {
        Self::with_jobs(1, files)
    }

    pub fn new(main: &str) -> Self {
        Self::of_files(&[(MAIN, main)])
    }

    /// Adds plugins to the end of a hook's chain.
    pub fn with(mut self, hook: Hook, plugins: impl IntoIterator<Item = ChainEntry>) -> Self {
        self.chain(hook).extend(plugins);
        self
    }

    /// The project after a build with no diagnostic.
    #[track_caller]
    pub fn built(mut self) -> Self {
        self.build().assert_clean();
        self
    }

    /// A new session with the same files and configuration.
    pub fn cold(&self, jobs: usize) -> Self {
        let files: Vec<(&str, &str)> = self.files.iter().map(|(path, text)| (&**path, &**text)).collect();
        Self { config: self.config.clone(), ..Self::with_jobs(jobs, &files) }
    }

    pub fn chain(&mut self, hook: Hook) -> &mut Vec<ChainEntry> {
        if hook == Hook::BeforeBir { &mut self.config.before_bir } else { &mut self.config.before_lir }
    }

    pub fn write(&mut self, path: &str, text: &str) {
        self.session.set_file(path, text.into());
        self.files.insert(path.into(), text.into());
    }

    /// Makes these the only files.
    pub fn set_files(&mut self, files: BTreeMap<String, String>) {
        self.files.keys().filter(|path| !files.contains_key(*path)).for_each(|path| self.session.remove_file(path));
        files.iter().for_each(|(path, text)| self.session.set_file(path, text.as_str().into()));
        self.files = files;
    }

    /// Replaces `old` wherever it stands, and builds.
    #[track_caller]
    pub fn edit(&mut self, old: &str, new: &str) -> Built {
        assert!(self.files.values().any(|text| text.contains(old)), "no file holds {old:?}");
        self.set_files(self.files.iter().map(|(path, text)| (path.clone(), text.replace(old, new))).collect());
        self.build()
    }

    pub fn build(&mut self) -> Built {
        self.build_to(Goal::Code)
    }

    pub fn build_to(&mut self, goal: Goal) -> Built {
        self.session.configure(self.config.clone());
        self.recorder.take();
        let diagnostics = self.session.build(goal);
        Built { diagnostics, steps: self.recorder.take() }
    }

    /// The workspace's units as first made.
    pub fn emit(&mut self, layer: Layer) -> String {
        self.session.emit(layer, None, None).unwrap()
    }

    pub fn executable(&mut self) -> Result<Vec<u8>, Box<Diagnostic>> {
        let folder = TempDir::new().unwrap();
        let out = folder.path().join("app");
        self.session.link(&out).map(|_| std::fs::read(out).unwrap_or_default())
    }

    /// Links and runs the last build, and gives its exit status.
    #[track_caller]
    pub fn run(&mut self) -> i32 {
        let folder = TempDir::new().unwrap();
        let out = folder.path().join("app");
        self.session.link(&out).unwrap();
        Command::new(out).status().unwrap().code().unwrap()
    }
}
