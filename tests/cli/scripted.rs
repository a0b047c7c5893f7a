//! Sets up the Python plugin in `scripted.py`.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::sandbox::Sandbox;

const PATIENCE: Duration = Duration::from_secs(120);

pub const SCRIPT: &str = include_str!("scripted.py");

pub fn description(name: &str) -> String {
    format!("name = '{name}'\nversion = '1.0.0'\nhooks = ['before-bir']\ncommand = ['python3', '-S', 'plugin.py']\n")
}

/// The lines of a manifest that enable a plugin.
pub fn table(name: &str, args: &str) -> String {
    format!("[[chiba.plugins.before-bir]]\nname = '{name}'\nargs = {{ {args} }}\n")
}

/// Those that also say that it lies in `folder`.
pub fn enabling(name: &str, folder: &str, args: &str) -> String {
    format!("[plugins.dependencies.{name}]\npath = '{folder}'\n{}", table(name, args))
}

/// The arguments that turn one `i64` constant into another, in every unit of the namespaces that start with `only`.
pub fn replacing(only: &str, old: u8, new: u8) -> String {
    format!("only = '{only}', action = 'replace', old = ' {old}i64', new = ' {new}i64'")
}

impl Sandbox {
    /// The plugin is named after its folder.
    pub fn add_plugin(&self, folder: &str) {
        self.write(&format!("{folder}/chiba-plugin.toml"), description(folder.rsplit('/').next().unwrap()));
        self.write(&format!("{folder}/plugin.py"), SCRIPT);
    }

    #[track_caller]
    pub fn await_file(&self, name: &str) {
        eventually(|| self.path(name).exists());
    }

    /// Of those that the plugin in `folder` ever had.
    #[track_caller]
    pub fn assert_no_process_is_left(&self, folder: &str) {
        let ids = self.list(&format!("{folder}/target/pids"));
        assert!(!ids.is_empty());
        eventually(|| ids.iter().all(|id| !Path::new("/proc").join(id).join("cwd").exists()));
    }
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never came about");
        std::thread::sleep(Duration::from_millis(10));
    }
}
