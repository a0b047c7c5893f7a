//! The ways in which a snapshot can be wrong, and what is said of each.

use std::io;
use std::path::PathBuf;

use chiba_encoding::NotUtf8;
use chiba_pipeline::{Diagnostic, Label, Scc};

use super::format::{self, VERSION};
use super::subject::Subject;
use super::text;
use crate::problem;
use crate::project::wrong_encoding;
use crate::report::mismatches::Mismatch;

/// The most of an SCC's members' names that a message holds.
const LONGEST_SCC: usize = 200;

pub struct Finding {
    pub path: PathBuf,
    /// Relative to the project's folder.
    pub name: String,
    pub fault: Fault,
}

pub enum Fault {
    Missing(Wanted),
    /// With what is recorded.
    Different(Wanted, String),
    /// With the start of what is recorded.
    Orphan(Cause, String),
    Obstacle(Obstacle),
}

pub struct Wanted {
    pub members: Scc,
    pub source: Option<Label>,
    pub text: String,
}

#[derive(Clone, Copy)]
pub enum Cause {
    NoSuchScc,
    UnlistedVariant,
}

/// What `--update` does not mend.
pub enum Obstacle {
    Newer(u64),
    ForeignFile,
    Wide(NotUtf8),
    NoFolder,
    Unreadable(io::Error),
}

impl Finding {
    /// `inner` is relative to the subject's `snapshots/`, and may be empty.
    pub fn new(subject: &Subject, inner: &str, fault: Fault) -> Self {
        let name = format!("{}/{inner}", subject.place).trim_end_matches('/').to_owned();
        Self { path: subject.folder.join(inner), name, fault }
    }

    pub fn into_mismatch(self) -> Mismatch {
        let Self { name, fault, .. } = self;
        let at_source = |code, message, wanted: &Wanted, help| Diagnostic {
            labels: Vec::from_iter(wanted.source.clone()),
            ..*problem::error_with_help(code, message, help)
        };
        let (diagnostic, scc, texts) = match fault {
            Fault::Missing(wanted) => {
                let message = format!("{} has no snapshot at `{name}`", quoted(&text::members(&wanted.members)));
                (at_source("snapshot-missing", message, &wanted, "`--update` makes it"), wanted.members, None)
            }
            Fault::Different(wanted, old) => {
                let message =
                    format!("the lowering of {} differs from `{name}`", quoted(&text::members(&wanted.members)));
                let diagnostic = at_source("snapshot-differs", message, &wanted, "`--update` accepts this change");
                (diagnostic, wanted.members, Some((format::with_header(&old), format::with_header(&wanted.text))))
            }
            Fault::Orphan(cause, start) => (orphan(&name, cause, &start), Scc::default(), None),
            Fault::Obstacle(obstacle) => (obstacle.diagnostic(&name), Scc::default(), None),
        };
        Mismatch { diagnostic, file: name, scc, texts }
    }
}

fn orphan(name: &str, cause: Cause, start: &str) -> Diagnostic {
    let source = format::with_header(start);
    let line = source.match_indices(text::SCC).map(|(at, _)| at + text::SCC.len()).next();
    let range = line.map_or(0..0, |at| at..source[at..].find('\n').map_or(source.len(), |length| at + length));
    let scc = if range.is_empty() { "an SCC".to_owned() } else { quoted(&source[range.clone()]) };
    let why = match cause {
        Cause::NoSuchScc => "no such SCC is built and chosen now",
        Cause::UnlistedVariant => "`[chiba.snapshot]` does not list this target or profile",
    };
    let message = format!("the snapshot of {scc} at `{name}` is an orphan");
    Diagnostic {
        labels: vec![problem::label(name, &source.into(), range, why)],
        ..*problem::error_with_help("snapshot-orphan", message, "`--update` deletes it")
    }
}

impl Obstacle {
    fn diagnostic(self, name: &str) -> Diagnostic {
        let foreign = |message| problem::error_with_help("snapshot-foreign", message, "move it out of the way");
        *match self {
            Self::Newer(version) => {
                let message = format!("`{name}` is in snapshot format {version}, and this compiler knows {VERSION}");
                problem::error_with_help("snapshot-version", message, "use a newer compiler")
            }
            Self::ForeignFile => foreign(format!(
                "a snapshot belongs at `{name}`, where there is a link, a folder, or a file without a snapshot's first line"
            )),
            Self::Wide(encoding) => wrong_encoding(name, encoding),
            Self::NoFolder => foreign(format!("snapshots belong in `{name}`, which is a link or no folder")),
            Self::Unreadable(cause) => problem::cannot("read", name.as_ref())(cause),
        }
    }
}

fn quoted(members: &str) -> String {
    let kept = &members[..members.floor_char_boundary(LONGEST_SCC)];
    format!("`{}{}`", kept.replace('`', ""), if kept.len() < members.len() { "…" } else { "" })
}
