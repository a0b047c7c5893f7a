//! A bug in the compiler. A debug build panics where the words of `CHIBA_TEST_PANIC` say.

#![cfg(debug_assertions)]

use serde_json::{Value, json};

use crate::sandbox::{EXECUTABLE, MANIFEST, Ran, Sandbox, assert_has, exiting};
use crate::watch::Watch;

const VARIABLE: &str = "CHIBA_TEST_PANIC";
const RECURSIVE: &str = "def odd(n: i64): bool = n != 0 && even(n - 1)\n\
                         def even(n: i64): bool = n == 0 || odd(n - 1)\n\
                         def main(): i64 = if even(4) { 0 } else { 1 }\n";

#[track_caller]
fn with_bug(sandbox: &Sandbox, words: &str, site: &str) -> Ran {
    Ran::expect(sandbox.command(words).env(VARIABLE, site).output().unwrap(), 70)
}

/// The diagnostic, after which there must be only a `finished`.
#[track_caller]
fn reported(sandbox: &Sandbox, words: &str, site: &str) -> Value {
    let ran = with_bug(sandbox, &format!("{words} --message-format json"), site);
    let messages: Vec<Value> = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [bug, finished] = &messages[..] else { panic!("{}", ran.stdout) };
    assert_eq!((&bug["code"], &finished["ok"], &*ran.stderr), (&json!("compiler-bug"), &json!(false), ""));
    assert_has(bug["message"].as_str().unwrap(), &[site]);
    assert_has(&bug["notes"].to_string(), &["a test asked for this", "bug.rs:"]);
    bug.clone()
}

#[test]
fn each_step_is_named_with_its_scc_and_nothing_is_cached() {
    let sandbox = Sandbox::package(RECURSIVE);
    sandbox.write("chiba.toml", format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = 'const-fold'\n"));
    for step in ["cir", "plugin", "bir", "verify", "optimise", "lir", "code"] {
        let bug = reported(&sandbox, "build --release -j 3", &format!("the step `{step}` of `main.even`"));
        assert_eq!((&bug["step"], &bug["scc"]), (&json!(step), &json!(["main.even", "main.odd"])));
    }
    assert_eq!(sandbox.list("../cache/cache"), [""; 0]);
}

#[test]
fn a_phase_is_named_with_what_it_was_working_on() {
    let sandbox = Sandbox::package(RECURSIVE);
    for site in ["parsing `src/main.chiba`", "the namespace `main`", "checking `main.odd`", "linking", "the project"] {
        let bug = reported(&sandbox, "build", site);
        assert_eq!((bug.get("step"), bug.get("scc")), (None, None));
    }
}

#[test]
fn every_command_that_lowers_tells_people_how_to_report_it() {
    let sandbox = Sandbox::package(&exiting(0));
    sandbox.write("f.cir", sandbox.chiba("emit cir", 0).stdout);
    for words in ["run", "emit bir", "emit bir f.cir", "explain", "snapshot"] {
        let stderr = with_bug(&sandbox, words, "`bir` of `main.main`").stderr;
        assert_has(
            &stderr,
            &["error[compiler-bug]", "`bir` of `main.main`", "issue tracker", env!("CARGO_PKG_VERSION")],
        );
        assert!(!stderr.contains("panicked"), "{stderr}");
    }
}

#[test]
fn a_watch_keeps_its_output_and_starts_afresh_at_the_next_change() {
    for (site, with_part) in
        [("`lir` of `main.part`", "def part(): i64 = 2\n"), ("checking `main.part`", "def part() = 2\n")]
    {
        let sandbox = Sandbox::package(&exiting(1));
        let mut watch = Watch::start_with(&sandbox, "build --no-cache", &[(VARIABLE, site)]);
        let cold = watch.next().finished["executed"].clone();
        for status in [3, 4] {
            sandbox.write("src/main.chiba", exiting(status) + with_part);
            let build = watch.next();
            assert_eq!((&build.diagnostics[0]["code"], &build.finished["ok"]), (&json!("compiler-bug"), &json!(false)));
            assert_eq!(sandbox.status_of(EXECUTABLE), 1);
        }
        sandbox.write("src/main.chiba", exiting(5));
        assert_eq!(watch.next().finished["executed"], cold);
        assert_eq!(sandbox.status_of(EXECUTABLE), 5);
        assert_eq!(watch.signal(libc::SIGINT), Some(0));
    }
}
