//! Links the roots of a good build, and writes their artifacts.

use std::path::{Path, PathBuf};

use chiba_pipeline::{Linked, Session, Work};

use super::Driver;
use crate::args::Task;
use crate::output::{self, Executable, Staged};
use crate::problem::{self, Problem};
use crate::project::Kind;
use crate::report::Verdict;

const DEFINE_ENTRY: &str = "define `main`, or mark a function `#[entry]`";

/// Whether a process will write the same outputs again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Once,
    Repeated,
}

impl Driver {
    /// Writes what `task` asks for, if the build has succeeded so far. Gives the executable if there is just one.
    pub fn deliver(&mut self, task: &Task, delivery: Delivery, verdict: &mut Verdict) -> Option<Executable> {
        let mut executables = verdict.attempt(|| self.write(task, delivery))?;
        if let (Task::Build { out: Some(out), .. }, []) = (task, &*executables) {
            let message = format!("this is a library, so `{}` is not written", out.display());
            verdict.diagnostics.push(problem::as_warning(*problem::error_with_help("no-entry", message, DEFINE_ENTRY)));
        }
        verdict.outputs = executables.iter().filter_map(Executable::lasting_path).map(Path::to_owned).collect();
        executables.pop().filter(|_| executables.is_empty())
    }

    fn write(&mut self, task: &Task, delivery: Delivery) -> Result<Vec<Executable>, Problem> {
        if let Task::Check { .. } = task {
            return Ok(Vec::new());
        }
        let reporter = self.reporter.clone();
        let _span = reporter.span(Work::Linking);
        let (programs, libraries): (Vec<_>, Vec<_>) =
            self.built.iter().cloned().partition(|name| self.roots[name].session.has_entry());
        self.check_count(task, &programs)?;
        // No output is replaced before every root has linked.
        for name in &libraries {
            self.link(name, &self.profile_folder(name).join(name))?;
        }
        let (mut executables, mut staged, mut patched) = (Vec::new(), Vec::new(), Vec::new());
        for name in &programs {
            let executable = self.destination(task, name)?;
            let is_patched = delivery == Delivery::Repeated
                && executable.lasting_path().is_some()
                && (programs.len() == 1 || self.session(name).is_sure_to_relink());
            if is_patched {
                patched.push((name, executable.path().to_owned(), self.hiding_place(name, &executable)));
                executables.push(executable);
                continue;
            }
            let stage = (programs.len() > 1).then(|| Staged::for_file(executable.path())).transpose()?;
            if self.link(name, stage.as_ref().map_or(executable.path(), Staged::path))? == Linked::Executable {
                executables.push(executable);
                staged.extend(stage);
            }
        }
        for (name, out, hiding_place) in patched {
            self.session(name).relink(&out, &hiding_place)?;
        }
        staged.into_iter().try_for_each(Staged::publish)?;
        if !matches!(self.project.kind, Kind::LoneFile(_)) {
            for name in &self.built {
                let folder = self.profile_folder(name).join("plugins");
                let root = self.roots.get_mut(name).expect("a root that was built has a session");
                root.artifacts.sync(&folder, &mut root.session, self.settings.options.jobs())?;
            }
        }
        Ok(executables)
    }

    fn link(&mut self, root: &str, out: &Path) -> Result<Linked, Problem> {
        self.session(root).link(out)
    }

    fn session(&mut self, root: &str) -> &mut Session {
        &mut self.roots.get_mut(root).expect("a root that was built has a session").session
    }

    /// The folder for an executable's spare copy.
    fn hiding_place(&self, root: &str, executable: &Executable) -> PathBuf {
        match &self.project.kind {
            Kind::Package | Kind::Workspace => self.profile_folder(root),
            Kind::LoneFile(file) => output::lone_folder(&self.project.root.join(file), &self.settings.options)
                .unwrap_or_else(|_| executable.path().with_file_name("")),
        }
    }

    fn check_count(&self, task: &Task, programs: &[String]) -> Result<(), Problem> {
        let is_workspace = self.project.kind == Kind::Workspace;
        let asker = match task {
            Task::Run { .. } => "`run`",
            Task::Build { out: Some(_), .. } if is_workspace => "`--out`",
            _ => return Ok(()),
        };
        let needs = format!("{asker} needs one program, but the workspace has");
        Err(match programs {
            [_] => return Ok(()),
            [] if is_workspace => problem::error_with_help("no-entry", format!("{needs} only libraries"), DEFINE_ENTRY),
            [] => problem::error_with_help("no-entry", "this is a library, so there is nothing to run", DEFINE_ENTRY),
            _ => {
                let listed: Vec<_> = programs.iter().map(|name| format!("`{name}`")).collect();
                let message = format!("{needs} {}: {}", programs.len(), listed.join(", "));
                problem::error_with_help("many-programs", message, "name the folder of one of these packages")
            }
        })
    }

    fn destination(&self, task: &Task, name: &str) -> Result<Executable, Problem> {
        let file_name = self.settings.options.target.file_name(name);
        match (task, &self.project.kind) {
            (Task::Build { out: Some(out), .. }, _) if self.is_input(out) => {
                let message = format!("`--out {}` names a source or a manifest", out.display());
                Err(problem::error_with_help("bad-output", message, "choose another name for the executable"))
            }
            (Task::Build { out: Some(out), .. }, _) => Executable::at(out),
            (_, Kind::Package | Kind::Workspace) => Executable::at(&self.profile_folder(name).join(file_name)),
            (Task::Run { .. }, Kind::LoneFile(_)) => Executable::temporary(&file_name),
            (_, Kind::LoneFile(file)) => Executable::at(
                &output::lone_folder(&self.project.root.join(file), &self.settings.options)?.join(file_name),
            ),
        }
    }

    fn profile_folder(&self, root: &str) -> PathBuf {
        output::profile_folder(&self.roots[root].folder, &self.settings.options)
    }
}
