//! Workflow commands for GitHub Actions, whose runner obeys them on both standard streams.

use std::borrow::Cow;
use std::env;
use std::path::{Path, PathBuf};

use chiba_pipeline::Diagnostic;

use super::lines::LineIndexes;
use super::{printable, severity_name};
use crate::project::relative_name;

pub struct Actions {
    /// The real path of the checkout.
    workspace: PathBuf,
}

impl Actions {
    pub fn detect() -> Option<Self> {
        env::var_os("GITHUB_ACTIONS").filter(|value| value == "true")?;
        let workspace = env::var_os("GITHUB_WORKSPACE").and_then(|path| Path::new(&path).canonicalize().ok());
        Some(Self { workspace: workspace.or_else(|| env::current_dir().ok()).unwrap_or_default() })
    }

    /// One line. `root` is the folder that the diagnostic's files are relative to.
    pub fn annotation(&self, diagnostic: &Diagnostic, detail: &str, root: &Path, lines: &mut LineIndexes) -> String {
        let place = diagnostic.labels.first().and_then(|label| {
            let file = relative_name(&self.workspace, &root.join(&*label.file).canonicalize().ok()?);
            let index = lines.of(label);
            Some(format!("file={},line={},", property(&file), index.position(index.clamp(&label.range).start).line))
        });
        let parts = [&diagnostic.message].into_iter().chain(&diagnostic.notes).chain(&diagnostic.help);
        let parts: Vec<&str> = parts.map(String::as_str).chain([detail]).collect();
        let (level, message) = (severity_name(diagnostic.severity), data(parts.join("\n").trim_end()));
        format!("::{level} {}title={}::{message}\n", place.unwrap_or_default(), diagnostic.code)
    }
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// The runner takes `::` after a line's indentation for a command, and `##[` anywhere.
pub fn defused(text: &str) -> String {
    let defuse = |line| match str::trim_start(line) {
        // Three colons introduce a diagnostic's second file, and name no command.
        rest if rest.starts_with("::") && !rest.starts_with(":::") => Cow::from(line.replacen("::", "\\::", 1)),
        _ => Cow::from(line),
    };
    text.split_inclusive('\n').map(defuse).collect::<String>().replace("##[", "##\\[")
}

/// The same JSON value, spelt so that it holds no command.
pub fn defused_json(line: &str) -> String {
    line.replace("##[", "##\\u005b")
}
