//! A resident session with its files, its configuration and a record of the steps that ran.

mod behaviour;
pub mod custom;
pub mod plugins;
mod record;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::process::Command;
use std::sync::Arc;

use chiba_cache::Store;
use chiba_pipeline::{
    Cancelled, ChainEntry, Config, Diagnostic, Digest, Goal, Layer, Linked, Lowering, PackageConfig, PackageName,
    Session, StepKind,
};
use chiba_plugin::Hook;
use tempfile::TempDir;

pub use record::{Built, Recorder, place, word};

pub const HOOKS: [Hook; 2] = [Hook::BeforeBir, Hook::BeforeLir];
pub const LAYERS: [Layer; 3] = [Layer::Cir, Layer::Bir, Layer::Lir];
pub const MAIN: &str = "main.chiba";

pub struct Project {
    pub session: Session,
    /// Takes effect at the next build.
    pub config: Config,
    pub recorder: Arc<Recorder>,
    /// A file `@name/…` belongs to that package, and any other to the root.
    files: BTreeMap<String, String>,
    jobs: NonZeroUsize,
    cache: Option<(TempDir, Arc<Store>)>,
    /// The session began from the cache, so it may never have run the steps of some units.
    is_restarted: bool,
    /// The folder of the executable that is patched from state to state.
    lasting: Option<TempDir>,
}

pub fn name(package: &str) -> PackageName {
    PackageName(package.into())
}

/// A workspace member with no chain of its own.
pub fn member(package: &str, dependencies: &[&str]) -> PackageConfig {
    let dependencies = dependencies.iter().copied().map(name).collect();
    PackageConfig { name: name(package), lowering: Lowering::All, features: Vec::new(), dependencies, chains: None }
}

fn package_of(path: &str) -> Option<PackageName> {
    Some(name(path.strip_prefix('@')?.split_once('/')?.0))
}

impl Project {
    pub fn with_jobs(jobs: usize, files: &[(&str, &str)]) -> Self {
        let recorder = Arc::new(Recorder::default());
        let jobs = NonZeroUsize::new(jobs).unwrap();
        let session = Session::new(jobs, recorder.clone(), None).unwrap();
        let (config, no_files, cache, is_restarted, lasting) = Default::default();
        let mut project = Self { session, config, recorder, files: no_files, jobs, cache, is_restarted, lasting };
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn of_files(files: &[(&str, &str)]) -> Self {
        Self::with_jobs(1, files)
    }

    pub fn new(main: &str) -> Self {
        Self::of_files(&[(MAIN, main)])
    }

    /// Makes each step say why it ran. Call it before [`Self::with_cache`] and the first build.
    pub fn with_causes(mut self) -> Self {
        self.recorder = Arc::new(Recorder::wanting_causes());
        self.session = Session::new(self.jobs, self.recorder.clone(), None).unwrap();
        self
    }

    /// Gives it an empty cache on disk. Call it before the first build.
    pub fn with_cache(mut self) -> Self {
        self.start_in(TempDir::new().unwrap());
        self
    }

    /// Ends the session as a process would, and starts another from its cache.
    pub fn restart(&mut self) -> &mut Self {
        let (folder, store) = self.cache.take().expect("the project has a cache");
        self.session.save();
        store.flush();
        self.start_in(folder);
        self.recorder.take_phases();
        self.is_restarted = true;
        self
    }

    fn start_in(&mut self, folder: TempDir) {
        let store = Arc::new(Store::open(folder.path().into(), Digest::of("tests"), u64::MAX));
        self.session = Session::new(self.jobs, self.recorder.clone(), Some(store.clone())).unwrap();
        self.cache = Some((folder, store));
    }

    /// Adds plugins to the end of a hook's chain.
    pub fn with(mut self, hook: Hook, plugins: impl IntoIterator<Item = ChainEntry>) -> Self {
        self.chain(hook).extend(plugins);
        self
    }

    /// Adds a direct dependency of the root.
    pub fn using(mut self, package: PackageConfig) -> Self {
        self.config.dependencies.push(package.name.clone());
        self.config.packages.push(package);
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
        self.files.insert(path.into(), text.into());
    }

    /// Makes these the only files.
    pub fn set_files(&mut self, files: BTreeMap<String, String>) {
        self.files.keys().filter(|path| !files.contains_key(*path)).for_each(|path| self.session.remove_file(path));
        self.files = files;
    }

    /// Replaces `old` wherever it stands.
    #[track_caller]
    pub fn replace(&mut self, old: &str, new: &str) -> &mut Self {
        assert!(self.files.values().any(|text| text.contains(old)), "no file holds {old:?}");
        self.set_files(self.files.iter().map(|(path, text)| (path.clone(), text.replace(old, new))).collect());
        self
    }

    #[track_caller]
    pub fn edit(&mut self, old: &str, new: &str) -> Built {
        self.replace(old, new).build()
    }

    pub fn check(&mut self) -> Built {
        self.build_to(Goal::Check)
    }

    pub fn build(&mut self) -> Built {
        self.build_to(Goal::Code)
    }

    pub fn build_to(&mut self, goal: Goal) -> Built {
        self.try_build_to(goal).expect("nothing cancels this build")
    }

    pub fn try_build_to(&mut self, goal: Goal) -> Result<Built, Cancelled> {
        self.hand_over();
        let diagnostics = self.session.try_build(goal)?;
        Ok(Built { diagnostics, steps: self.recorder.take() })
    }

    pub fn check_edits(&mut self) -> Vec<Diagnostic> {
        self.hand_over();
        self.session.check_edits().expect("nothing cancels this check")
    }

    fn hand_over(&mut self) {
        self.session.configure(self.config.clone());
        for (path, text) in &self.files {
            match package_of(path) {
                None => self.session.set_file(path, text.as_str().into()),
                Some(package) if self.config.packages.iter().any(|it| it.name == package) => {
                    self.session.set_file_in(&package, path, text.as_str().into());
                }
                Some(_) => {}
            }
        }
        self.recorder.take();
    }

    /// Starts a build, and cancels it once the observer has heard of this many events. It may be done by then.
    pub fn build_cancelled_after(&mut self, events: usize, goal: Goal) -> Result<Built, Cancelled> {
        self.recorder.set_fuse(Some((events, self.session.canceller())));
        let result = self.try_build_to(goal);
        self.recorder.set_fuse(None);
        self.session.canceller().reset();
        result
    }

    /// Builds, and holds all that can be seen of the result against that of a new session.
    #[track_caller]
    pub fn assert_equals_cold(&mut self, goal: Goal) -> Built {
        let (built, mut cold) = (self.build_to(goal), self.cold(1));
        assert_eq!(built.diagnostics, cold.build_to(goal).diagnostics);
        if built.has_errors() {
            return built;
        }
        assert_eq!(self.session.artifacts(), cold.session.artifacts());
        assert_eq!(self.session.has_entry(), cold.session.has_entry());
        if goal == Goal::Code {
            assert!(self.executable() == cold.executable(), "the executables differ");
            self.assert_patched_behaves_like(&mut cold);
        }
        assert_eq!(self.emit(Layer::Cir), cold.emit(Layer::Cir));
        assert_eq!(self.emit(Layer::Bir), cold.emit(Layer::Bir));
        assert_eq!(self.emit(Layer::Lir), cold.emit(Layer::Lir));
        // Emitting brings a unit up to date by itself, so a stale one shows only in its steps.
        let mut late = self.recorder.take();
        late.retain(|step| step.kind != StepKind::Lir && !self.is_restarted);
        assert_eq!(late, [], "the build left these steps undone");
        built
    }

    #[track_caller]
    fn assert_patched_behaves_like(&mut self, cold: &mut Self) {
        let folder = self.lasting.get_or_insert_with(|| TempDir::new().unwrap()).path();
        let (patched, fresh) = (folder.join("patched"), folder.join("fresh"));
        let linked = self.session.relink(&patched, folder);
        assert_eq!(linked, cold.session.link(&fresh));
        if linked == Ok(Linked::Executable) {
            behaviour::assert_behaves_like(&patched, &fresh);
        }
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
