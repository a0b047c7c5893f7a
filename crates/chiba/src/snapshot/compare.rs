//! Compares a package's `snapshots/` with what it should hold. No link is followed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::ThreadPool;
use rayon::prelude::*;

use super::finding::{Cause, Fault, Finding, Obstacle, Wanted};
use super::format::{self, Stored};
use super::names;
use super::subject::Subject;
use super::survey::{self, Expected};
use crate::args::Target;
use crate::driver::Driver;

/// Enough of an orphan to tell whose it was.
const START_BYTES: u64 = 4096;

pub struct Comparison<'a> {
    pool: &'a ThreadPool,
    pub matches: usize,
    pub findings: Vec<Finding>,
}

impl<'a> Comparison<'a> {
    pub fn new(pool: &'a ThreadPool) -> Self {
        Self { pool, matches: 0, findings: Vec::new() }
    }

    /// Covers the folder of the variant that `driver` has just built.
    pub fn add_build(&mut self, driver: &mut Driver, subject: &Subject, mut files: BTreeMap<String, Expected>) {
        let options = &driver.settings.options;
        let target = options.target.name();
        let inner = format!("{target}/{}", names::profile_folder(options.profile(), options));
        if let Some(blocked) = ["", target, &inner].into_iter().find(|it| is_no_folder(&inner_path(subject, it))) {
            let finding = Finding::new(subject, blocked, Fault::Obstacle(Obstacle::NoFolder));
            if self.findings.iter().all(|other| other.name != finding.name) {
                self.findings.push(finding);
            }
            return;
        }
        self.add_orphans(subject, &inner, Cause::NoSuchScc, |name| !files.contains_key(name));

        let (folder, count) = (subject.folder.join(&inner), files.len());
        let doubts = files.par_iter_mut().filter_map(|(name, expected)| match format::read(&folder.join(name)) {
            Stored::Text(text) if expected.is_surely(&text) => None,
            stored => Some(((name, stored), expected)),
        });
        let (stored, mut doubted): (Vec<_>, Vec<_>) = self.pool.install(|| doubts.unzip());
        survey::complete(driver, subject, &mut doubted);

        let before = self.findings.len();
        for ((name, stored), expected) in stored.into_iter().zip(doubted) {
            let wanted =
                Wanted { text: expected.text(), members: expected.members.clone(), source: expected.source.take() };
            let fault = match stored {
                // Editors add and remove line ends at the end of a file.
                Stored::Text(text) if text.trim_end() == wanted.text.trim_end() => continue,
                Stored::Text(text) => Fault::Different(wanted, text),
                Stored::Nothing => Fault::Missing(wanted),
                Stored::Newer(version) => Fault::Obstacle(Obstacle::Newer(version)),
                Stored::Wide(encoding) => Fault::Obstacle(Obstacle::Wide(encoding)),
                Stored::Foreign => Fault::Obstacle(Obstacle::ForeignFile),
                Stored::Unreadable(cause) => Fault::Obstacle(Obstacle::Unreadable(cause)),
            };
            self.findings.push(Finding::new(subject, &format!("{inner}/{name}"), fault));
        }
        self.matches += count - (self.findings.len() - before);
    }

    /// Covers the folders of the targets and profiles that the subject's table rules out.
    pub fn add_unlisted(&mut self, subject: &Subject) {
        if is_no_folder(&subject.folder) {
            return;
        }
        for target in Target::ALL {
            for profile in self.list(subject, target.name()).into_iter().filter(|it| subject.excludes(target, it)) {
                self.add_orphans(subject, &format!("{}/{profile}", target.name()), Cause::UnlistedVariant, |_| true);
            }
        }
    }

    fn add_orphans(&mut self, subject: &Subject, inner: &str, cause: Cause, is_unclaimed: impl Fn(&str) -> bool) {
        let mut names = self.list(subject, inner);
        names.retain(|name| names::is_file(name) && is_unclaimed(name));
        names.sort_unstable();
        for inner in names.iter().map(|name| format!("{inner}/{name}")) {
            let fault = match format::read_start(&subject.folder.join(&inner), START_BYTES) {
                Stored::Text(start) => Fault::Orphan(cause, start),
                Stored::Newer(version) => Fault::Obstacle(Obstacle::Newer(version)),
                Stored::Unreadable(cause) => Fault::Obstacle(Obstacle::Unreadable(cause)),
                Stored::Nothing | Stored::Foreign | Stored::Wide(_) => continue,
            };
            self.findings.push(Finding::new(subject, &inner, fault));
        }
    }

    /// A link or a file has no entries.
    fn list(&mut self, subject: &Subject, inner: &str) -> Vec<String> {
        let folder = inner_path(subject, inner);
        if is_no_folder(&folder) {
            return Vec::new();
        }
        match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(entries) => entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect(),
            Err(cause) => {
                if cause.kind() != io::ErrorKind::NotFound {
                    self.findings.push(Finding::new(subject, inner, Fault::Obstacle(Obstacle::Unreadable(cause))));
                }
                Vec::new()
            }
        }
    }
}

/// It never ends in a slash, which would make the system follow a link.
fn inner_path(subject: &Subject, inner: &str) -> PathBuf {
    subject.folder.join(inner).components().collect()
}

fn is_no_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_dir())
}
