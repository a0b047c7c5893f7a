//! Checks out a plugin with the `git` program.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use chiba_manifest::{Error, ErrorKind, GitReference, GitSource, LOCK_FILE, Span, is_commit};

use crate::program;

/// A build may run in a git hook, where these name the user's own repository.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];
/// The same commit gives the same files for every user, and runs nothing.
const SETTINGS: [&str; 3] = ["protocol.ext.allow=never", "core.hooksPath=/dev/null", "core.autocrlf=false"];

pub struct Checkout {
    pub folder: PathBuf,
    pub commit: String,
}

pub struct Fault {
    message: String,
    help: Option<String>,
}

impl Fault {
    fn new(message: String) -> Self {
        Self { message, help: None }
    }

    pub fn at(self, span: Span) -> Error {
        Error { help: self.help, ..Error::new(ErrorKind::Git, self.message, span) }
    }
}

/// Each commit has its folder in `cache`, which appears whole or not at all. A relative URL starts at `from`.
pub fn check_out(source: &GitSource, pinned: Option<&str>, from: &Path, cache: &Path) -> Result<Checkout, Fault> {
    let unwritable = |cause: io::Error| Fault::new(format!("cannot write in `{}`: {cause}", cache.display()));
    let cache = path::absolute(cache).map_err(unwritable)?;
    let checkout = |commit: &str| Checkout { folder: cache.join(commit), commit: commit.to_owned() };
    if let Some(present) = pinned.map(checkout).filter(|checkout| checkout.folder.is_dir()) {
        return Ok(present);
    }
    let scratch = fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache)).map_err(unwritable)?;
    let (repository, tree) = (scratch.path().join("repository"), scratch.path().join("tree"));
    run(git().current_dir(from).args(["clone", "--quiet", "--bare", "--", &source.url]).arg(&repository))
        .map_err(|cause| Fault::new(format!("cannot fetch `{}`: {cause}", source.url)))?;
    let checkout = checkout(&find_commit(&repository, source, pinned)?);
    fs::create_dir(&tree).map_err(unwritable)?;
    run(git_in(&repository).arg("--work-tree").arg(&tree).args(["checkout", "--quiet", "--force", &checkout.commit]))
        .map_err(|cause| Fault::new(format!("cannot check out `{}`: {cause}", source.url)))?;
    match fs::rename(&tree, &checkout.folder) {
        // Another build may have come first.
        Err(cause) if !checkout.folder.is_dir() => Err(unwritable(cause)),
        _ => Ok(checkout),
    }
}

fn find_commit(repository: &Path, source: &GitSource, pinned: Option<&str>) -> Result<String, Fault> {
    let wanted = match (pinned, &source.reference) {
        (Some(commit), _) => commit.to_owned(),
        (None, Some(GitReference::Rev(rev))) => rev.clone(),
        (None, Some(GitReference::Branch(name))) => format!("refs/heads/{name}"),
        (None, Some(GitReference::Tag(name))) => format!("refs/tags/{name}"),
        (None, None) => "HEAD".to_owned(),
    };
    let resolve = |name: &str| {
        let commit = format!("{name}^{{commit}}");
        run(git_in(repository).args(["rev-parse", "--verify", "--end-of-options", &commit]))
            .ok()
            .filter(|it| is_commit(it))
    };
    // A clone has only what branches and tags lead to.
    let fetch = || run(git_in(repository).args(["fetch", "--quiet", "--", "origin", &wanted])).ok();
    resolve(&wanted).or_else(|| fetch().and_then(|_| resolve("FETCH_HEAD"))).ok_or_else(|| Fault {
        message: format!("`{}` has no commit `{wanted}`", source.url),
        help: pinned.map(|_| format!("`{LOCK_FILE}` pins it; remove the entry there to pin another")),
    })
}

fn git() -> Command {
    let mut command = Command::new("git");
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).stdin(Stdio::null());
    command.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_ASKPASS", ""), ("SSH_ASKPASS_REQUIRE", "never")]);
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    program::leave_terminal(&mut command);
    command
}

fn git_in(repository: &Path) -> Command {
    let mut command = git();
    command.current_dir(repository).arg("--git-dir").arg(repository);
    command
}

/// What it printed, or why it failed.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|cause| format!("cannot run `git`: {cause}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
