//! A snapshot's file: a line with the format's version, and then the text.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use chiba_encoding::NotUtf8;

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
    /// In an encoding that hides whether it is a snapshot.
    Wide(NotUtf8),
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
        Ok(_) => match chiba_encoding::decode(&bytes) {
            Ok(text) => parse(text),
            // The diff shows the place. Besides, a file's start may end within a character.
            Err(NotUtf8::Byte { .. }) => parse(&String::from_utf8_lossy(&bytes)),
            Err(wide) => Stored::Wide(wide),
        },
        Err(cause) => Stored::Unreadable(cause),
    }
}

fn parse(text: &str) -> Stored {
    if text.contains('\r') {
        return parse(&text.replace("\r\n", "\n").replace('\r', "\n"));
    }
    let header = text.split_inclusive('\n').next().unwrap_or_default();
    let version = header.trim_start_matches('\u{FEFF}').strip_prefix(MARK);
    // A later format may say more on this line.
    match version.and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()) {
        Some(VERSION) => Stored::Text(text[header.len()..].to_owned()),
        Some(version) if version > VERSION => Stored::Newer(version),
        _ => Stored::Foreign,
    }
}
