//! Plugins from local git repositories, and the lock file.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use crate::sandbox::{Ran, Sandbox, assert_has, exiting, place};
use crate::scripted::{SCRIPT, replacing, table};

fn git(sandbox: &Sandbox, words: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]).args(words.split(' '));
    command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
    Ran::expect(command.current_dir(sandbox.path("remote/tool")).output().unwrap(), 0).stdout.trim().to_owned()
}

/// Commits a plugin that turns the program's status into `status`.
fn commit(sandbox: &Sandbox, status: u8) -> String {
    sandbox.write("remote/tool/plugin.py", SCRIPT.replace("args[\"new\"]", &format!("' {status}i64'")));
    git(sandbox, "add .");
    git(sandbox, "commit --quiet --message change");
    git(sandbox, "rev-parse HEAD")
}

fn package() -> Sandbox {
    let sandbox = Sandbox::package(&exiting(1));
    sandbox.add_plugin("remote/tool");
    git(&sandbox, "init --quiet --initial-branch trunk");
    sandbox
}

fn manifest(source: &str) -> String {
    format!("[plugins.dependencies]\ntool = {{ {source} }}\n{}", table("tool", &replacing("main.", 1, 1)))
}

fn lock(sandbox: &Sandbox) -> String {
    String::from_utf8(sandbox.read("chiba.lock")).unwrap()
}

#[test]
fn a_pin_holds_until_the_entry_changes() {
    let sandbox = package();
    let first = commit(&sandbox, 11);
    sandbox.write("chiba.toml", manifest("git = 'remote/tool', branch = 'trunk'"));
    sandbox.chiba("run", 11);
    assert_has(&lock(&sandbox), &["version = 1", &first]);
    let file = || fs::metadata(sandbox.path("chiba.lock")).unwrap().ino();
    let (written, second) = (file(), commit(&sandbox, 12));
    fs::remove_dir_all(sandbox.path("../cache/git")).unwrap();
    sandbox.chiba("run", 11);
    assert_eq!(file(), written);
    git(&sandbox, "tag --annotate v2 --message two");
    commit(&sandbox, 13);
    for (reference, status) in [(format!("rev = '{}'", &first[..10]), 11), ("tag = 'v2'".to_owned(), 12)] {
        sandbox.write("chiba.toml", manifest(&format!("git = 'remote/tool', {reference}")));
        sandbox.chiba("run", status);
    }
    assert!(lock(&sandbox).contains(&second) && !lock(&sandbox).contains(&first));
    sandbox.rename("remote", "offline");
    sandbox.chiba("run", 12);
    sandbox.write("chiba.toml", "");
    sandbox.chiba("run", 1);
    assert!(!lock(&sandbox).contains("tool"));
}

#[test]
fn a_checkout_goes_under_target_by_default() {
    let sandbox = package();
    let head = commit(&sandbox, 11);
    sandbox.write("chiba.toml", manifest(&format!("git = 'file://{}'", sandbox.path("remote/tool").display())));
    Ran::expect(sandbox.command("run").env_remove("CHIBA_CACHE_DIR").output().unwrap(), 11);
    assert_eq!(sandbox.list("target/git"), [head]);
}

#[test]
fn a_missing_commit_is_an_error_at_its_entry_and_pins_nothing() {
    let sandbox = package();
    commit(&sandbox, 11);
    sandbox.write("chiba.toml", manifest("git = 'remote/tool', rev = 'nowhere'"));
    let error = sandbox.error("check", "git");
    assert_eq!(place(&error), "chiba.toml:2:8");
    assert_has(&error.to_string(), &["no commit `nowhere`"]);
    assert!(!sandbox.path("chiba.lock").exists());
}

#[test]
fn building_one_member_keeps_the_pins_of_the_others() {
    let sandbox = package();
    let head = commit(&sandbox, 11);
    sandbox.write("chiba.workspace.toml", "workspace.members = [{ path = 'a' }, { path = 'b' }]");
    for member in ["a", "b"] {
        sandbox.write(&format!("{member}/chiba.toml"), manifest("git = '../remote/tool'"));
        sandbox.chiba(&format!("plugin list {member}"), 0);
    }
    assert_eq!(lock(&sandbox).matches(&head).count(), 2);
}
