//! The executable that `watch` patches, among other users of its file.

use std::fs;
use std::process::{Command, Stdio};

use crate::sandbox::{EXECUTABLE, Ran, Sandbox, exiting, place};
use crate::watch::Watch;

const PROFILE: &str = "target/native/dev";

fn edit(sandbox: &Sandbox, watch: &Watch<'_>, status: u8) {
    sandbox.write("src/main.chiba", exiting(status));
    assert_eq!(watch.next().finished["ok"], true);
    assert_eq!(sandbox.status_of(EXECUTABLE), i32::from(status));
}

#[test]
fn a_dev_build_needs_no_c_compiler() {
    let sandbox = Sandbox::package(&exiting(7));
    let without_cc = |words, status| Ran::expect(sandbox.command(words).env("CC", "absent").output().unwrap(), status);
    without_cc("run", 7);
    assert_eq!(sandbox.list(PROFILE), ["app"]);
    assert!(without_cc("build --release", 1).stderr.contains("cannot run the linker `absent`"));

    sandbox.write("src/main.chiba", "def nope(): i64 = extern \"C\" \"nope\"\ndef main(): i64 = unsafe { nope() }\n");
    let error = sandbox.error("build", "link");
    assert_eq!(error["message"], "the foreign function `nope` does not exist on the native target");
    let stderr = without_cc("build", 1).stderr;
    assert!(stderr.contains(error["message"].as_str().unwrap()) && stderr.contains(&place(&error)), "{stderr}");
}

#[test]
fn a_running_copy_is_undisturbed() {
    let waiting = "def getchar(): i32 = extern \"C\" \"getchar\"\ndef main(): i64 = { unsafe { getchar() }; 9 }\n";
    let sandbox = Sandbox::package(waiting);
    let watch = Watch::start(&sandbox, "build");
    assert_eq!(watch.next().finished["ok"], true);
    let mut old = Command::new(sandbox.path(EXECUTABLE)).stdin(Stdio::piped()).spawn().unwrap();
    (1..=4).for_each(|status| edit(&sandbox, &watch, status));
    assert_eq!(old.wait().unwrap().code(), Some(9));
}

#[test]
fn an_output_that_another_has_changed_is_written_anew() {
    let sandbox = Sandbox::package(&exiting(0));
    let watch = Watch::start(&sandbox, "build");
    watch.next();
    let meddlers: [&dyn Fn(); 4] = [
        &|| sandbox.write(EXECUTABLE, vec![0; sandbox.read(EXECUTABLE).len()]),
        &|| _ = sandbox.chiba(&format!("build --release --out {EXECUTABLE}"), 0),
        &|| _ = sandbox.chiba("clean", 0),
        &|| fs::remove_file(sandbox.path(EXECUTABLE)).unwrap(),
    ];
    for meddle in meddlers {
        meddle();
        (1..=3).for_each(|status| edit(&sandbox, &watch, status));
    }
}

#[test]
fn the_output_is_touched_only_if_it_changes_or_is_gone() {
    let sandbox = Sandbox::package(&exiting(0));
    let watch = Watch::start(&sandbox, "build");
    watch.next();
    let modified = || fs::metadata(sandbox.path(EXECUTABLE)).unwrap().modified().unwrap();
    let first = modified();
    edit(&sandbox, &watch, 1);
    let second = modified();
    edit(&sandbox, &watch, 1);
    assert!(first < second && second == modified());
    fs::remove_file(sandbox.path(EXECUTABLE)).unwrap();
    edit(&sandbox, &watch, 1);
}

#[test]
fn dead_space_is_reclaimed() {
    let sandbox = Sandbox::package(&exiting(0));
    let watch = Watch::start(&sandbox, "build");
    watch.next();
    let sizes = (0..12).map(|round| {
        let text = round.to_string().repeat(20_000 + round);
        sandbox
            .write("src/main.chiba", format!("def main(): i64 = \"{}\".len() as i64 % 100\n", &text[..20_000 + round]));
        watch.until_exits_with(round as i32);
        sandbox.read(EXECUTABLE).len()
    });
    let sizes: Vec<usize> = sizes.collect();
    assert!(sizes.iter().all(|&size| size == sizes[0]), "{sizes:?}");
}

#[test]
fn spares_are_hidden_and_do_not_pile_up() {
    let sandbox = Sandbox::package(&exiting(0));
    for _ in 0..2 {
        Watch::start(&sandbox, "build --out bin/tool").until_exits_with(0);
        assert_eq!((sandbox.list("bin").len(), sandbox.list(PROFILE).len()), (1, 1));
    }
    let mut watch = Watch::start(&sandbox, "build");
    watch.next();
    watch.signal(libc::SIGINT);
    assert_eq!(sandbox.list(PROFILE), ["app"]);
}
