//! The names of snapshots' files and folders. Each follows from one thing alone, and is safe on any file system.

use chiba_pipeline::Digest;
use chiba_plugin::ir::Symbol;

use crate::args::Options;

pub const FOLDER: &str = "snapshots";
pub const EXTENSION: &str = ".txt";
const LONGEST_STEM: usize = 80;
/// Comes between a profile and each feature.
const JOINER: &str = "+";

/// The file of the SCC with this least member.
pub fn file(leader: &Symbol) -> String {
    portable(&leader.to_string()) + EXTENSION
}

/// Whether [`file`] could give this name.
pub fn is_file(name: &str) -> bool {
    name.ends_with(EXTENSION) && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-~".contains(c))
}

/// Other features make another program, so they have a folder of their own beside the profile's.
pub fn profile_folder(profile: &str, options: &Options) -> String {
    let mut features = options.features();
    features.sort_unstable();
    features.dedup();
    features.extend(options.no_default_features.then(|| "no-default-features".to_owned()));
    let mut parts: Vec<String> = features.iter().map(|feature| portable(feature)).collect();
    if parts.join(JOINER).len() > LONGEST_STEM {
        parts = vec![portable(&parts.join(JOINER))];
    }
    parts.insert(0, portable(profile));
    parts.join(JOINER)
}

/// Whether [`profile_folder`] gives `folder` for `profile`, with any features.
pub fn is_folder_of(folder: &str, profile: &str) -> bool {
    folder.split(JOINER).next() == Some(&portable(profile))
}

/// Short lower-case ASCII stays as it is. Of anything else, what is safe stays, and a hash of the whole keeps it apart.
fn portable(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || matches!(c, '.' | '-') { c } else { '_' };
    let mut stem: String = name.chars().take(LONGEST_STEM).map(safe).collect();
    if stem.starts_with(['.', '-']) || is_device(&stem) {
        stem.insert(0, '_');
    }
    if stem == name && !name.ends_with('.') && !name.contains(|c: char| c.is_ascii_uppercase()) {
        return stem;
    }
    format!("{}~{:016x}", stem.trim_end_matches('_'), Digest::of_bytes(name.as_bytes()).short())
}

/// Windows reserves these names, whatever follows a dot.
fn is_device(name: &str) -> bool {
    let first = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    matches!(
        first.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    )
}
