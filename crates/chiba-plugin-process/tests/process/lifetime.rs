//! When processes start and end.

use std::env;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use chiba_plugin::Scope;
use chiba_plugin_process::{Code, Description, ProcessPlugin, kill_all};

use crate::fixture::{Compiler, Fixture, HEADER, HELLO, assert_gone, call, constant, error_of, wait_until};

/// Starts a child, notes both ids, and never answers.
const HANG: &str = "sleep 600 & echo $$ $! > ids; wait";

#[test]
fn one_process_serves_many_calls_and_a_dead_one_is_replaced() {
    let fixture = Fixture::python("", "def run(p): return say(os.getpid())");
    let first = fixture.said(constant(1));
    assert_eq!(fixture.said(constant(2)), first);
    // SAFETY: the call takes no pointer, and the id is that of the plugin that this test started.
    unsafe { libc::kill(first.as_i64().unwrap() as i32, libc::SIGKILL) };
    assert_gone(&first.to_string());
    assert_ne!(fixture.said(constant(3)), first);
}

#[test]
fn a_plugin_may_exit_after_each_answer() {
    let answer = r#"echo '{"id":2,"result":{"outcome":"decline","reason":"1"}}'"#;
    let fixture = Fixture::shell(&format!("{HELLO}; read -r line; {answer}; sleep 0.02"));
    (0..4).for_each(|value| assert_eq!(fixture.said(constant(value)), 1));
}

#[test]
fn a_failed_start_is_not_repeated_at_once() {
    let fixture = Fixture::shell("echo >> starts; echo broken >&2; exit 1");
    let first = error_of(fixture.run(constant(1)));
    (0..200).for_each(|value| assert_eq!(error_of(fixture.run(constant(value))), first));
    let starts = fixture.read("starts").len();
    assert!(starts < 100, "{starts}");
    fixture.plugin.forget_failed_start();
    fixture.run(constant(1));
    assert_eq!(fixture.read("starts").len(), starts + 1);
}

#[test]
fn a_cancelled_call_kills_the_plugin_with_its_children() {
    let fixture = Fixture::shell(&format!("{HELLO}; {HANG}"));
    let host = Compiler { is_cancelled: &|| !fixture.read("ids").is_empty(), ..Compiler::default() };
    assert!(error_of(fixture.call(&[constant(1)], &host).remove(0)).message.contains("cancelled"));
    assert_gone(&fixture.read("ids"));
}

#[test]
fn dropping_the_plugin_ends_a_process_that_ignores_the_end_of_its_input() {
    let answer = r#"echo '{"id":2,"result":{"outcome":"decline"}}'"#;
    let fixture = Fixture::shell(&format!("{HELLO}; read -r line; sleep 600 & echo $$ $! > ids; {answer}; wait"));
    fixture.run(constant(1));
    let ids = fixture.read("ids");
    drop(fixture);
    assert_gone(&ids);
}

/// Runs the test called `name` again in a process of its own, in which this gives the plugin's folder.
fn in_own_process(name: &str, check: impl FnOnce(&Fixture, std::process::Child)) -> Option<PathBuf> {
    const FOLDER: &str = "CHIBA_TEST_PLUGIN_FOLDER";
    if let Some(folder) = env::var_os(FOLDER) {
        return Some(folder.into());
    }
    let fixture = Fixture::shell(HANG);
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", name]).env(FOLDER, fixture.folder.path()).stdout(Stdio::null());
    check(&fixture, command.spawn().unwrap());
    assert_gone(&fixture.read("ids"));
    None
}

fn call_plugin_in(folder: PathBuf, host: &Compiler<'_>) -> String {
    let description = Description::parse(&format!("{HEADER}command = ['sh', 'script']")).unwrap();
    let code = Code::read(&folder, &description).unwrap();
    let plugin = ProcessPlugin::new(folder, description, code);
    error_of(call(Scope::Scc, &[constant(1)]).make(&plugin, host).remove(0)).message
}

#[test]
fn a_killed_compiler_leaves_no_process_behind() {
    let folder = in_own_process("lifetime::a_killed_compiler_leaves_no_process_behind", |fixture, mut compiler| {
        wait_until("the plugin hangs", || !fixture.read("ids").is_empty());
        compiler.kill().unwrap();
        compiler.wait().unwrap();
    });
    if let Some(folder) = folder {
        call_plugin_in(folder, &Compiler::default());
    }
}

#[test]
fn kill_all_ends_a_call_in_progress() {
    let name = "lifetime::kill_all_ends_a_call_in_progress";
    let Some(folder) = in_own_process(name, |_, mut compiler| assert!(compiler.wait().unwrap().success())) else {
        return;
    };
    let kill_once_it_hangs = || {
        if fs::metadata(folder.join("ids")).is_ok_and(|ids| ids.len() > 0) {
            kill_all();
        }
        false
    };
    let host = Compiler { is_cancelled: &kill_once_it_hangs, ..Compiler::default() };
    assert_eq!(call_plugin_in(folder.clone(), &host), "it was killed by signal 9 before it answered");
}
