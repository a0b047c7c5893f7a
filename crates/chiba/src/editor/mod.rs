//! `chiba lsp`: gives the language server its streams, and the projects as a build would read them.

mod loader;
mod verdicts;

use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chiba_lsp::{Bell, Ending, Host, Loader, Trust};
use chiba_manifest::WORKSPACE_FILE;
use chiba_pipeline::Config;

use self::loader::ProjectLoader;
pub use self::verdicts::Verdicts;
use crate::driver::Driver;
use crate::project::{Kind, Project, Purpose, Settings, Unwatched};
use crate::report::Reporter;
use crate::status::Status;
use crate::{Process, output, problem};

pub fn serve(settings: Settings, reporter: &Arc<Reporter>) -> Status {
    let editor = Editor { settings, reporter: reporter.clone() };
    let output = protocol_output(editor.settings.process);
    let served = output.and_then(|output| chiba_lsp::serve(&editor, Box::new(io::stdin()), output));
    match served.map_err(|cause| problem::error("io", format!("cannot serve: {cause}"))) {
        Ok(Ending::Orderly) => Status::Success,
        Ok(Ending::Abrupt) => Status::WrongInput,
        Err(problem) => reporter.complain(&problem),
    }
}

/// Takes standard output for the protocol, and sends what a plugin in this process prints to standard error.
fn protocol_output(process: Process) -> io::Result<Box<dyn Write>> {
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    if process == Process::Owned {
        // SAFETY: the call takes no pointer, and standard output stays open.
        unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
    }
    Ok(Box::new(output))
}

struct Editor {
    settings: Settings,
    reporter: Arc<Reporter>,
}

impl Editor {
    fn driver(&self, root: &Path, kind: Kind, trust: Trust) -> Driver {
        let project = Project { root: root.to_owned(), written_root: root.to_owned(), kind };
        let settings = Settings { purpose: Purpose::Editing(trust), ..self.settings.clone() };
        Driver::new(project, settings, None, self.reporter.clone())
    }
}

impl Host for Editor {
    fn open(&self, manifest: &Path, trust: Trust, bell: Bell) -> Box<dyn Loader> {
        let kind = if manifest.ends_with(WORKSPACE_FILE) { Kind::Workspace } else { Kind::Package };
        Box::new(ProjectLoader::new(self.driver(manifest.parent().unwrap_or(manifest), kind, trust), bell))
    }

    fn lone_config(&self, file_name: &str) -> Config {
        let mut driver = self.driver(Path::new("/"), Kind::LoneFile(file_name.into()), Trust::Withheld);
        driver.load_graph(&mut Unwatched);
        let root = driver.graph().ok().and_then(|graph| graph.named.first());
        root.and_then(|root| loader::plan(&driver, root).ok()).unwrap_or_default().config
    }

    fn ends_process(&self) -> bool {
        self.settings.process == Process::Owned
    }

    fn jobs(&self) -> NonZeroUsize {
        self.settings.options.jobs()
    }

    fn cache_folder(&self) -> PathBuf {
        output::editor_cache()
    }
}
