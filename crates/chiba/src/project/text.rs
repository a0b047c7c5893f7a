//! Reads a file as UTF-8, and names the fault if it is something else.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use crate::problem::{self, Problem};

/// `name` is how diagnostics call the file.
pub fn read_text(path: &Path, name: &str) -> Result<Arc<str>, Problem> {
    let bytes = read_regular(path).map_err(problem::cannot("read", Path::new(name)))?;
    if let Some(encoding) = wide_encoding(&bytes) {
        let mut problem = bad_encoding(format!("`{name}` is in {encoding}, not UTF-8"));
        problem.labels.push(problem::label(name, &Arc::default(), 0..0, ""));
        return Err(problem);
    }
    str::from_utf8(&bytes).map(Arc::from).map_err(|fault| {
        let start = fault.valid_up_to();
        let range = start..start + char::REPLACEMENT_CHARACTER.len_utf8();
        let remark = format!("the byte 0x{:02X} begins no character", bytes[start]);
        let mut problem = bad_encoding(format!("`{name}` is not valid UTF-8"));
        problem.labels.push(problem::label(name, &String::from_utf8_lossy(&bytes).into(), range, &remark));
        problem
    })
}

/// Reading a pipe or a device might never end.
fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(path)?.is_file() { fs::read(path) } else { Err(io::Error::other("it is not a regular file")) }
}

fn wide_encoding(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            Some("UTF-16")
        }
        _ => None,
    }
}

fn bad_encoding(message: String) -> Problem {
    problem::error_with_help("invalid-encoding", message, "save the file as UTF-8")
}
