//! `chiba watch` under the ways in which editors and version control change files.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{EXECUTABLE, ILL_TYPED, MANIFEST, Sandbox, assert_has, exiting};

/// Only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);
const CALLS_PART: &str = "def main(): i64 = part()\n";

/// What a build executed if it took `count` SCCs through all steps.
fn redone(count: usize) -> Value {
    json!({ "cir": count, "plugin": 0, "bir": count, "lir": count, "code": count })
}

fn part(value: u8) -> String {
    format!("def part(): i64 = {value}\n")
}

pub struct Watch<'a> {
    sandbox: &'a Sandbox,
    process: Child,
    lines: Receiver<String>,
}

pub struct Build {
    codes: Vec<String>,
    pub diagnostics: Vec<Value>,
    pub steps: Vec<Value>,
    pub finished: Value,
}

impl<'a> Watch<'a> {
    pub fn start(sandbox: &'a Sandbox, words: &str) -> Self {
        Self::start_with(sandbox, words, &[])
    }

    pub fn start_with(sandbox: &'a Sandbox, words: &str, variables: &[(&str, &str)]) -> Self {
        let mut command = sandbox.command(&format!("watch {words} --message-format json"));
        command.envs(variables.iter().copied());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = lines_of(process.stdout.take().unwrap());
        Self { sandbox, process, lines }
    }

    #[track_caller]
    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("the watch goes on")
    }

    #[track_caller]
    pub fn next(&self) -> Build {
        let (mut codes, mut diagnostics, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            let message: Value = serde_json::from_str(&self.line()).unwrap();
            codes.extend(message["code"].as_str().map(str::to_owned));
            match message["kind"].as_str() {
                Some("diagnostic") => diagnostics.push(message),
                Some("step") => steps.push(message),
                _ => return Build { codes, diagnostics, steps, finished: message },
            }
        }
    }

    /// Passes over the builds of states in between.
    #[track_caller]
    pub fn until_exits_with(&self, status: i32) {
        while self.next().finished["output"].as_str().is_none_or(|path| self.sandbox.status_of(path) != status) {}
    }

    #[track_caller]
    pub fn until_fails_with(&self, code: &str) {
        while self.next().codes != [code] {}
    }

    pub fn signal(&mut self, signal: i32) -> Option<i32> {
        send_signal(&mut self.process, signal)
    }
}

pub fn lines_of(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|it| sender.send(it)));
    lines
}

/// Gives the status that the process then exits with.
pub fn send_signal(process: &mut Child, signal: i32) -> Option<i32> {
    // SAFETY: it touches no memory, and the id is that of our own child, which is not yet reaped.
    assert_eq!(unsafe { libc::kill(process.id() as i32, signal) }, 0);
    process.wait().unwrap().code()
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[test]
fn each_save_gives_one_build_whether_written_or_renamed() {
    let sandbox = Sandbox::package(&exiting(0));
    let watch = Watch::start(&sandbox, "build");
    watch.next();
    for status in 1..=6 {
        if status % 2 == 0 {
            sandbox.write("src/main.chiba", exiting(status));
        } else {
            sandbox.write("src/main.chiba.tmp", exiting(status));
            sandbox.rename("src/main.chiba.tmp", "src/main.chiba");
        }
        assert_eq!(watch.next().finished["executed"]["code"], 1);
        assert_eq!(sandbox.status_of(EXECUTABLE), i32::from(status));
    }
    sandbox.write("src/main.chiba", exiting(6));
    assert_eq!(watch.next().finished["executed"], redone(0));
}

#[test]
fn the_last_of_many_quick_saves_wins() {
    let sandbox = Sandbox::package(&exiting(0));
    let watch = Watch::start(&sandbox, "build");
    (1..=100).for_each(|status| sandbox.write("src/main.chiba", exiting(status)));
    watch.until_exits_with(100);
}

#[test]
fn a_branch_switch_equals_a_cold_build() {
    let sandbox = Sandbox::package(CALLS_PART);
    let filler = |index| format!("namespace filler{index}\ndef one(): i64 = 1\n");
    (0..20).for_each(|index| sandbox.write(&format!("src/old/{index}.chiba"), filler(index)));
    sandbox.write("src/old/part.chiba", part(1));
    let watch = Watch::start(&sandbox, "build");
    watch.until_exits_with(1);
    fs::remove_dir_all(sandbox.path("src/old")).unwrap();
    (10..30).for_each(|index| sandbox.write(&format!("src/new/{index}/a.chiba"), filler(index)));
    sandbox.write("src/new/part.chiba", part(2));
    sandbox.write("src/main.chiba", "def main(): i64 = part() + filler29.one()\n");
    watch.until_exits_with(3);
    sandbox.chiba("run", 3);
    fs::remove_file(sandbox.path("src/new/part.chiba")).unwrap();
    watch.until_fails_with("unknown-name");
    sandbox.error("check", "unknown-name");
}

#[test]
fn watching_goes_on_after_src_is_renamed_and_recreated() {
    let sandbox = Sandbox::package(&exiting(1));
    let watch = Watch::start(&sandbox, "build");
    watch.until_exits_with(1);
    sandbox.rename("src", "before");
    watch.until_fails_with("no-sources");
    for status in [2, 3] {
        sandbox.write("src/main.chiba", exiting(status));
        watch.until_exits_with(status.into());
    }
}

#[test]
fn watching_follows_a_repointed_link() {
    let sandbox = Sandbox::package(CALLS_PART);
    sandbox.write("vendor/v1/part.chiba", part(1));
    sandbox.write("vendor/v2/part.chiba", part(2));
    sandbox.link("vendor/current", "v1");
    sandbox.link("src/lib", "../vendor/current");
    let watch = Watch::start(&sandbox, "build");
    watch.until_exits_with(1);
    for (link, target, version, status) in [("vendor/current", "v2", "v2", 2), ("src/lib", "../vendor/v1", "v1", 1)] {
        sandbox.link("next", target);
        sandbox.rename("next", link);
        watch.until_exits_with(status);
        sandbox.write(&format!("vendor/{version}/part.chiba"), part(9));
        watch.until_exits_with(9);
    }
}

#[test]
fn editors_files_and_our_own_output_cause_no_build() {
    let sandbox = Sandbox::package(&exiting(1));
    let watch = Watch::start(&sandbox, "build --out src/app");
    watch.next();
    for name in ["src/.main.chiba.swp", "src/main.chiba~", "src/4913", "notes.chiba", "src/.hidden/a.chiba"] {
        sandbox.write(name, "not Chiba");
    }
    sandbox.link("src/.#main.chiba", "someone@host.1");
    sandbox.chiba("check", 0);
    sandbox.write("src/main.chiba", ILL_TYPED);
    assert_eq!(watch.next().codes, ["type-mismatch"]);
}

#[test]
fn a_broken_manifest_or_source_is_reported_until_it_is_mended() {
    let sandbox = Sandbox::package(&exiting(1));
    sandbox.write("chiba.toml", "[package");
    let watch = Watch::start(&sandbox, "build");
    assert_eq!(watch.next().codes, ["manifest-syntax"]);
    sandbox.write("src/main.chiba", b"\xFF");
    assert_eq!(watch.next().codes, ["manifest-syntax"]);
    sandbox.write("chiba.toml", MANIFEST);
    assert_eq!(watch.next().codes, ["invalid-encoding"]);
    sandbox.write("src/main.chiba", exiting(2));
    watch.until_exits_with(2);
    sandbox.write("chiba.toml", format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = 'const-fold'\n"));
    assert_ne!(watch.next().finished["executed"]["plugin"], 0);
}

#[test]
fn a_lone_file_is_watched_through_its_removal() {
    let sandbox = Sandbox::new(&[("a.chiba", &exiting(1))]);
    let watch = Watch::start(&sandbox, "check a.chiba");
    assert_eq!(watch.next().finished["ok"], true);
    sandbox.rename("a.chiba", "a.chiba~");
    assert_eq!(watch.next().codes, ["no-sources"]);
    sandbox.write("a.chiba", ILL_TYPED);
    watch.until_fails_with("type-mismatch");
}

#[test]
fn run_restarts_the_program_and_a_signal_leaves_none() {
    let waiting = "def getpid(): i32 = extern \"C\" \"getpid\"
        def pause(): i32 = extern \"C\" \"pause\"
        def write(file: i32, text: cstr, bytes: usize): isize = extern \"C\" \"write\"
        def main(): i32 = {
            let line = \"${getpid()}\\n\"
            write(1, line.to_cstr(), line.len())
            pause()
        }\n";
    let is_alive = |id: &str| Path::new("/proc").join(id).exists();
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let sandbox = Sandbox::new(&[("a.chiba", waiting)]);
        let mut watch = Watch::start(&sandbox, "run a.chiba");
        assert_eq!(watch.next().finished["ok"], true);
        let first = watch.line();
        sandbox.write("a.chiba", ILL_TYPED);
        watch.until_fails_with("type-mismatch");
        assert!(is_alive(&first));
        sandbox.write("a.chiba", waiting);
        watch.next();
        let second = watch.line();
        assert!(!is_alive(&first) && is_alive(&second));
        assert_eq!(watch.signal(signal), Some(0));
        assert!(!is_alive(&second) && sandbox.list("../tmp").is_empty());
    }
}

fn package_with_part() -> Sandbox {
    let sandbox = Sandbox::package(CALLS_PART);
    sandbox.write("src/part.chiba", part(1));
    sandbox
}

#[test]
fn a_watch_that_a_signal_ends_leaves_the_next_process_warm() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let sandbox = package_with_part();
        let mut watch = Watch::start(&sandbox, "build");
        watch.next();
        sandbox.write("src/part.chiba", part(2));
        watch.until_exits_with(2);
        assert_eq!(watch.signal(signal), Some(0));
        assert_eq!(sandbox.json("build --out app", 0)[0]["executed"], redone(0));
        assert_eq!(sandbox.status_of("app"), 2);
    }
}

#[test]
fn a_watch_from_a_warm_cache_redoes_one_scc_for_one_edit() {
    let sandbox = package_with_part();
    sandbox.chiba("build", 0);
    let watch = Watch::start(&sandbox, "build");
    assert_eq!(watch.next().finished["executed"], redone(0));
    sandbox.write("src/part.chiba", part(2));
    assert_eq!(watch.next().finished["executed"], redone(1));
    assert_eq!(sandbox.status_of(EXECUTABLE), 2);
}

#[test]
fn people_get_a_line_for_each_build_after_its_errors() {
    let sandbox = package_with_part();
    let mut process = sandbox.command("watch check").stderr(Stdio::piped()).spawn().unwrap();
    let lines = lines_of(process.stderr.take().unwrap());
    let watch = Watch { sandbox: &sandbox, process, lines };
    assert_has(&watch.line(), &["Finished in ", "SCCs redone"]);
    sandbox.write("src/part.chiba", part(2));
    assert_has(&watch.line(), &["Finished in ", "s, 1 SCC redone"]);
    sandbox.write("src/main.chiba", ILL_TYPED);
    assert_has(&watch.line(), &["error[type-mismatch]"]);
    while !watch.line().contains(", 1 error, 0 SCCs redone") {}
}

#[test]
fn a_manifest_that_is_caught_in_the_middle_of_a_save_costs_no_call() {
    let sandbox = Sandbox::package(&exiting(1));
    let manifest = format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = 'const-fold'\n");
    sandbox.write("chiba.toml", &manifest);
    let watch = Watch::start(&sandbox, "build --no-cache");
    assert_ne!(watch.next().finished["executed"]["plugin"], 0);
    let mut saving = fs::File::create(sandbox.path("chiba.toml")).unwrap();
    // A new folder has the whole project read again.
    fs::create_dir(sandbox.path("src/more")).unwrap();
    std::thread::sleep(Duration::from_millis(30));
    saving.write_all(manifest.as_bytes()).unwrap();
    drop(saving);
    assert_eq!(watch.next().finished["executed"], redone(0));
}

#[test]
fn a_source_behind_a_link_is_followed_through_saves_and_removal() {
    let sandbox = Sandbox::package(CALLS_PART);
    sandbox.write("elsewhere/text", part(1));
    sandbox.link("src/part.chiba", "../elsewhere/text");
    let watch = Watch::start(&sandbox, "build");
    watch.until_exits_with(1);
    sandbox.write("elsewhere/text", part(2));
    assert_eq!(watch.next().finished["executed"], redone(1));
    assert_eq!(sandbox.status_of(EXECUTABLE), 2);
    sandbox.write("elsewhere/next", part(3));
    sandbox.rename("elsewhere/next", "elsewhere/text");
    watch.until_exits_with(3);
    fs::remove_file(sandbox.path("elsewhere/text")).unwrap();
    watch.until_fails_with("io");
    sandbox.write("elsewhere/text", part(4));
    watch.until_exits_with(4);
}

#[test]
fn a_source_that_is_linked_into_place_and_never_closed_is_found() {
    let sandbox = Sandbox::package(&exiting(1));
    let watch = Watch::start(&sandbox, "build");
    watch.until_exits_with(1);
    let publish =
        "import os; file = os.open('.', os.O_TMPFILE | os.O_WRONLY); os.write(file, b'#[entry] def go(): i64 = 7')
os.link(f'/proc/self/fd/{file}', 'go.chiba', dst_dir_fd=os.open('.', os.O_RDONLY))";
    let mut python = std::process::Command::new("python3");
    assert!(python.args(["-c", publish]).current_dir(sandbox.path("src")).status().unwrap().success());
    watch.until_exits_with(7);
}
