//! Reads an input of a bounded size.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::problem::{self, Problem};

const MAX_INPUT_BYTES: u64 = 256 << 20;

/// `name` is how diagnostics call the file.
pub fn read_file(path: &Path, name: &str) -> Result<Vec<u8>, Problem> {
    let cannot_read = || problem::cannot("read", Path::new(name));
    let metadata = fs::metadata(path).map_err(cannot_read())?;
    // Reading a pipe or a device might never end.
    if !metadata.is_file() {
        return Err(cannot_read()(io::Error::other("it is not a regular file")));
    }
    check_size(metadata.len(), name)?;
    read_into(Vec::with_capacity(metadata.len() as usize), File::open(path).map_err(cannot_read())?, name)
}

pub fn read_stream(stream: impl Read, name: &str) -> Result<Vec<u8>, Problem> {
    read_into(Vec::new(), stream, name)
}

fn read_into(mut bytes: Vec<u8>, stream: impl Read, name: &str) -> Result<Vec<u8>, Problem> {
    stream.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).map_err(problem::cannot("read", Path::new(name)))?;
    check_size(bytes.len() as u64, name).map(|()| bytes)
}

fn check_size(size: u64, name: &str) -> Result<(), Problem> {
    if size <= MAX_INPUT_BYTES {
        return Ok(());
    }
    let message = format!("`{name}` is larger than {} MiB", MAX_INPUT_BYTES >> 20);
    Err(problem::error_with_help("limit", message, "split it into several files"))
}
