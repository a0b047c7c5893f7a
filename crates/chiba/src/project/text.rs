//! Reads a file as UTF-8, and names the fault if it is something else.

use std::path::Path;
use std::sync::Arc;

use chiba_encoding::NotUtf8;

use super::bytes::read_file;
use crate::problem::{self, Problem};

/// `name` is how diagnostics call the file.
pub fn read_text(path: &Path, name: &str) -> Result<Arc<str>, Problem> {
    text_of(&read_file(path, name)?, name)
}

pub fn text_of(bytes: &[u8], name: &str) -> Result<Arc<str>, Problem> {
    chiba_encoding::decode(bytes).map(Arc::from).map_err(|fault| {
        let mut problem = wrong_encoding(name, fault);
        problem.labels.push(match fault {
            NotUtf8::Utf16 | NotUtf8::Utf32 => problem::label(name, &Arc::default(), 0..0, ""),
            NotUtf8::Byte { offset, .. } => {
                let range = offset..offset + char::REPLACEMENT_CHARACTER.len_utf8();
                problem::label(name, &String::from_utf8_lossy(bytes).into(), range, "")
            }
        });
        problem
    })
}

pub fn wrong_encoding(name: &str, fault: NotUtf8) -> Problem {
    problem::error_with_help("invalid-encoding", format!("`{name}` is {fault}"), "save it as UTF-8")
}
