//! Feeds a project to a session, and takes a build from there to the disk.

use std::path::Path;
use std::sync::Arc;

use chiba_manifest::{PACKAGE_FILE, SOURCE_EXTENSION, SourceSet, WORKSPACE_FILE};
use chiba_pipeline::{Config, Diagnostic, Goal, Linked, Session};

use crate::args::{Target, Task};
use crate::output::{self, Executable};
use crate::problem::{self, Problem};
use crate::project::{Change, Kind, Lookout, Project, Settings, Sources, read_text};
use crate::report::{Reporter, Verdict};

pub struct Driver {
    pub project: Project,
    pub session: Session,
    pub sources: Sources,
    settings: Settings,
    reporter: Arc<Reporter>,
    manifest_text: Option<Result<Arc<str>, Problem>>,
    /// The package's name, or what is wrong with the manifest.
    package: Result<String, Vec<Diagnostic>>,
}

impl Driver {
    /// Finds the project, but reads none of it before `reload`.
    pub fn open(path: Option<&Path>, settings: Settings, reporter: Arc<Reporter>) -> Result<Self, Problem> {
        if settings.options.target == Target::Wasm {
            let message = "the WebAssembly target is not supported yet";
            return Err(problem::error_with_help("unsupported", message, "use `--target native`"));
        }
        let project = Project::locate(path)?;
        let session = Session::new(settings.options.jobs(), reporter.clone()).map_err(|cause| {
            problem::error_with_help("io", format!("cannot start the compiler's threads: {cause}"), "try a lower `-j`")
        })?;
        let sources = Sources::default();
        Ok(Self { project, session, sources, settings, reporter, manifest_text: None, package: Err(Vec::new()) })
    }

    /// Reads the manifest and every source.
    pub fn reload(&mut self, lookout: &mut dyn Lookout) -> Change {
        let previous = self.manifest_text.take();
        let config = match &self.project.kind {
            Kind::Package => self.read_manifest(lookout),
            Kind::LoneFile(file) => self.settings.for_lone_file(file),
        };
        self.package = config.map(|config| {
            let name = config.build.package.clone();
            self.session.configure(config);
            name
        });
        let change = Change::between(&previous, &self.manifest_text);
        change.max(self.sources.rescan(&self.project, &mut self.session, lookout))
    }

    fn read_manifest(&mut self, lookout: &mut dyn Lookout) -> Result<Config, Vec<Diagnostic>> {
        let path = self.project.root.join(PACKAGE_FILE);
        lookout.follow(&path);
        let text = self.manifest_text.insert(read_text(&path, PACKAGE_FILE)).clone();
        let text = text.map_err(|problem| vec![*problem])?;
        let (config, manifest) = self.settings.for_package(&self.project.root, &text)?;
        self.sources.set = manifest.sources;
        Ok(config)
    }

    pub fn reread(&mut self, name: &str, path: &Path) -> Change {
        self.sources.reread(name, path, &mut self.session)
    }

    pub fn source_set(&self) -> &SourceSet {
        &self.sources.set
    }

    /// Whether `path` is a source or a manifest, or has the name of one.
    pub fn is_input(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_link_target = |real: &Path| {
            self.sources.is_link_target(real)
                || self.project.root.join(PACKAGE_FILE).canonicalize().is_ok_and(|manifest| manifest == real)
        };
        name.ends_with(SOURCE_EXTENSION)
            || [PACKAGE_FILE, WORKSPACE_FILE].contains(&&*name)
            || path.canonicalize().is_ok_and(|real| is_link_target(&real))
    }

    pub fn compile(&mut self, goal: Goal) -> Verdict {
        let mut diagnostics = self.package.as_ref().map_or_else(Vec::clone, |_| self.sources.problems(&self.project));
        if diagnostics.is_empty() {
            let _progress = self.reporter.show_progress();
            diagnostics = self.session.build(goal);
        }
        Verdict::new(diagnostics)
    }

    /// Writes what `task` asks for, if the build has succeeded so far.
    pub fn deliver(&mut self, task: &Task, verdict: &mut Verdict) -> Option<Executable> {
        let executable = verdict.attempt(|| self.write(task)).flatten();
        verdict.output = executable.as_ref().and_then(Executable::lasting_path).map(Path::to_owned);
        executable
    }

    fn write(&mut self, task: &Task) -> Result<Option<Executable>, Problem> {
        let executable = match task {
            Task::Check { .. } => return Ok(None),
            Task::Run { .. } if !self.session.has_entry() => {
                let help = "define `main`, or mark a function `#[entry]`";
                return Err(problem::error_with_help(
                    "no-entry",
                    "this is a library, so there is nothing to run",
                    help,
                ));
            }
            _ if !self.session.has_entry() => None,
            _ => {
                let executable = self.destination(task)?;
                (self.session.link(executable.path())? == Linked::Executable).then_some(executable)
            }
        };
        if self.project.kind == Kind::Package {
            let folder = output::profile_folder(&self.project.root, &self.settings.options);
            output::sync_artifacts(&folder, &self.session.artifacts())?;
        }
        Ok(executable)
    }

    fn destination(&self, task: &Task) -> Result<Executable, Problem> {
        let name = self.package.as_deref().expect("a build succeeds only with a good manifest");
        let (root, options) = (&self.project.root, &self.settings.options);
        match (task, &self.project.kind) {
            (Task::Build { out: Some(out), .. }, _) if self.is_input(out) => {
                let message = format!("`--out {}` names a source or a manifest", out.display());
                Err(problem::error_with_help("bad-output", message, "choose another name for the executable"))
            }
            (Task::Build { out: Some(out), .. }, _) => Executable::at(out),
            (_, Kind::Package) => Executable::at(&output::profile_folder(root, options).join(name)),
            (Task::Run { .. }, Kind::LoneFile(_)) => Executable::temporary(name),
            (_, Kind::LoneFile(file)) => Executable::at(&output::lone_folder(&root.join(file), options)?.join(name)),
        }
    }
}
