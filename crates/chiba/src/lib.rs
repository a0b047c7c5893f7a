//! The Chiba compiler as a library, for making a `chiba` command that knows more plugins.
//!
//! ```no_run
//! use chiba::plugin::{Hook, Metadata, Plugin};
//!
//! struct Audit;
//!
//! impl Plugin for Audit {
//!     fn metadata(&self) -> Metadata {
//!         Metadata::new("audit", "1.0.0", &[Hook::BeforeBir])
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     chiba::Compiler::new().with_plugin(Audit).main()
//! }
//! ```

#![warn(missing_docs)]

mod args;
mod artifacts;
mod bug;
mod cache;
mod catalog;
mod commands;
mod driver;
mod editor;
mod engine;
mod explain;
mod interrupt;
mod output;
mod problem;
mod program;
mod project;
mod report;
mod shell;
mod snapshot;
mod stack;
mod status;
pub mod testing;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

pub use chiba_plugin as plugin;
use chiba_plugin_gpu::GpuKernel;
use chiba_plugin_rewrite::{ConstFold, DomainRewrite, SimplifyCfg};
use chiba_plugin_wasm::Wasm;

use catalog::Catalog;

/// The command line, with the plugins that manifests may enable.
#[derive(Debug)]
pub struct Compiler {
    catalog: Catalog,
}

/// Whose process the compiler runs in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Process {
    /// It ends with the command, so memory need not be freed and every panic is ours to report.
    Owned,
    Shared,
}

impl Compiler {
    /// A compiler with the built-in plugins.
    pub fn new() -> Self {
        Self { catalog: Catalog::default() }
            .with_plugin(ConstFold)
            .with_plugin(DomainRewrite)
            .with_plugin(GpuKernel)
            .with_plugin(SimplifyCfg)
            .with_plugin(Wasm::default())
    }

    /// Makes a plugin available, in place of any with the same name. Only a manifest enables and orders it.
    #[must_use]
    pub fn with_plugin(mut self, plugin: impl plugin::Plugin + 'static) -> Self {
        self.catalog.register(plugin);
        self
    }

    /// Runs the command that this process was started with. The process should end soon after, since
    /// the build's memory is not freed.
    pub fn main(self) -> ExitCode {
        self.execute(std::env::args_os().skip(1), Process::Owned)
    }

    /// Runs one command, such as `["build", "--release"]`; the arguments leave out the program's name.
    ///
    /// ```
    /// let folder = tempfile::tempdir()?;
    /// let file = folder.path().join("seven.chiba");
    /// std::fs::write(&file, "def main(): i64 = 3 + 4")?;
    /// let status = chiba::Compiler::new().run(["run".as_ref(), file.as_os_str()]);
    /// assert_eq!(status, std::process::ExitCode::from(7));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn run(&self, args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        self.execute(args.into_iter().map(Into::into), Process::Shared)
    }

    fn execute(&self, args: impl Iterator<Item = OsString>, process: Process) -> ExitCode {
        bug::install_panic_hook(process);
        let status = bug::guard(|| match args::parse(args) {
            Ok(cli) => commands::execute(cli, &self.catalog, process),
            Err(status) => status,
        });
        // In a shared process, others may be building, and this command's plugins have been dropped.
        if process == Process::Owned {
            chiba_plugin_process::kill_all();
        }
        status.into()
    }
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}
