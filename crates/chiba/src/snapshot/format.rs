//! A snapshot's file: a line with the format's version, and then the text.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

pub const VERSION: u64 = 1;
const MARK: &str = "chiba snapshot, format ";

/// What lies at a path.
pub enum Stored {
    Nothing,
    /// The text after the header, with plain line ends.
    Text(String),
    /// A snapshot in this later format.
    Newer(u64),
    /// Anything that this command did not make, a link included.
    Foreign,
    Unreadable(io::Error),
}

pub fn with_header(text: &str) -> String {
    format!("{MARK}{VERSION}\n{text}")
}

pub fn read(path: &Path) -> Stored {
    read_start(path, u64::MAX)
}

pub fn read_start(path: &Path, most_bytes: u64) -> Stored {
    let size = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_file() => metadata.len().min(most_bytes),
        Ok(_) => return Stored::Foreign,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Stored::Nothing,
        Err(cause) => return Stored::Unreadable(cause),
    };
    let mut bytes = Vec::new();
    let read = bytes.try_reserve_exact(size as usize).map_err(io::Error::from);
    match read.and_then(|()| File::open(path)?.take(size).read_to_end(&mut bytes)) {
        Ok(_) => parse(String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into())),
        Err(cause) => Stored::Unreadable(cause),
    }
}

fn parse(mut text: String) -> Stored {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
    }
    let header = text.split_inclusive('\n').next().unwrap_or_default();
    let version = header.trim_start_matches('\u{FEFF}').strip_prefix(MARK);
    // A later format may say more on this line.
    match version.and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()) {
        Some(VERSION) => {
            text.drain(..header.len());
            Stored::Text(text)
        }
        Some(version) if version > VERSION => Stored::Newer(version),
        _ => Stored::Foreign,
    }
}
