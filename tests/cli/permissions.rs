//! Folders that the user may not read or write.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::sandbox::{Ran, Sandbox, assert_has, exiting};

const NOBODY: u32 = 65534;

/// A folder with another mode, until this is dropped.
struct Restricted<'a>(&'a Sandbox, &'a str);

impl<'a> Restricted<'a> {
    fn to(mode: u32, sandbox: &'a Sandbox, folder: &'a str) -> Self {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
        fs::set_permissions(sandbox.path(folder), Permissions::from_mode(mode)).unwrap();
        Self(sandbox, folder)
    }

    /// No mode binds root, so root runs the command as another user.
    #[track_caller]
    fn chiba(&self, words: &str, status: i32) -> String {
        let Self(sandbox, _) = self;
        let mut command = sandbox.command(words);
        if sandbox.path("..").metadata().unwrap().uid() == 0 {
            command = as_nobody(sandbox, &command);
        }
        Ran::expect(command.output().unwrap(), status).stderr
    }
}

impl Drop for Restricted<'_> {
    fn drop(&mut self) {
        _ = fs::set_permissions(self.0.path(self.1), Permissions::from_mode(0o755));
    }
}

/// That user may have no way into the checkout, and so gets the compiler as an open file.
fn as_nobody(sandbox: &Sandbox, usual: &Command) -> Command {
    fs::set_permissions(sandbox.path(".."), Permissions::from_mode(0o755)).unwrap();
    let mut command = Command::new("/proc/self/fd/0");
    command.stdin(fs::File::open(usual.get_program()).unwrap()).args(usual.get_args());
    command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.current_dir(sandbox.path("")).uid(NOBODY).gid(NOBODY);
    command
}

fn package() -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    sandbox.chiba("new app", 0);
    sandbox.write("app/src/main.chiba", exiting(0));
    sandbox
}

#[test]
fn an_unreadable_folder_is_named() {
    let sandbox = package();
    sandbox.write("vendor/lib/a.chiba", "");
    sandbox.link("app/src/lib", "../../vendor/lib");
    for (folder, words) in [("app", "look into `app`"), ("app/src", "app/src`"), ("vendor", "the link `src/lib`")] {
        assert_has(&Restricted::to(0, &sandbox, folder).chiba("check app", 1), &[words, "Permission denied"]);
    }
}

#[test]
fn a_read_only_folder_stops_only_what_must_write_there() {
    let sandbox = package();
    let _cache = Restricted::to(0o555, &sandbox, "../cache");
    let _open = Restricted::to(0o777, &sandbox, "out");
    for folder in ["app", "app/target"] {
        let restricted = Restricted::to(0o555, &sandbox, folder);
        restricted.chiba("check app", 0);
        assert_has(&restricted.chiba("build app", 1), &["app/target/native/dev`", "Permission denied"]);
        restricted.chiba("build app --out out/app", 0);
    }
    assert_eq!(sandbox.status_of("out/app"), 0);
}
