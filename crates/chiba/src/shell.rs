//! Words for a command that the user can paste.

use std::path::Path;

use crate::Process;

/// The name of this command, which an embedder may have changed.
pub fn own_name(process: Process) -> String {
    let started_as = std::env::args_os().next().filter(|_| process == Process::Owned);
    let name = started_as.as_deref().and_then(|path| Path::new(path).file_name()?.to_str());
    word(name.unwrap_or("chiba"))
}

/// An absolute path, made relative if it lies in the current folder.
pub fn path_word(path: &Path) -> String {
    let inside = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    let text = inside.unwrap_or(path).to_string_lossy();
    word(&if text.starts_with('-') { format!("./{text}") } else { text.into_owned() })
}

fn word(text: &str) -> String {
    if text.chars().all(|it| it.is_ascii_alphanumeric() || "-_./".contains(it)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
