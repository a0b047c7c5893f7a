//! Every way to give no proper answer is an error that says what happened.

use std::time::Duration;

use chiba_plugin::{Args, Build, ErrorKind, LinkRequest, Plugin};

use crate::fixture::{Compiler, Fixture, HELLO, constant, error_of, huge};

#[track_caller]
fn check_crash(fixture: &Fixture, expected: &str) {
    let error = error_of(fixture.run(constant(1)));
    assert_eq!(error.kind, ErrorKind::Crash, "{error:?}");
    assert!(error.message.contains(expected), "{error:?}");
}

/// Runs `script` once the first `run` has come.
fn upon_run(script: &str) -> Fixture {
    Fixture::shell(&format!("{HELLO}; read -r line; {script}"))
}

#[track_caller]
fn check_result(result: &str, expected: &str) {
    let script = format!(r#"printf '%s\n' '{{"jsonrpc":"2.0","id":2,"result":{result}}}'"#);
    check_crash(&upon_run(&script), expected);
}

#[test]
fn a_missing_command_is_named() {
    check_crash(
        &Fixture::new("command = ['chiba-absent']", ""),
        "`chiba-absent` cannot be started: it is not on `PATH`",
    );
    check_crash(&Fixture::new("command = ['./script']", ""), "`./script` cannot be started: Permission denied");
}

#[test]
fn a_wrong_protocol_shows_both_versions() {
    let fixture = Fixture::shell(&HELLO.replace(r#""protocol":1"#, r#""protocol":99"#));
    check_crash(&fixture, "protocol version 99, but this compiler speaks version 1");
}

#[test]
fn an_exit_shows_its_status() {
    check_crash(&upon_run("exit 3"), "exited with status 3");
    check_crash(&upon_run("kill -9 $$"), "killed by signal 9");
    check_crash(&upon_run("sleep 600 & exit 4"), "exited with status 4");
    check_crash(&upon_run("exec sleep 600 >&-"), "closed its standard output");
}

#[test]
fn an_exit_in_the_middle_of_a_request_is_noticed() {
    let error = error_of(Fixture::shell(&format!("{HELLO}; exit 5")).run(huge()));
    assert_eq!(error.message, "it exited with status 5 before it answered");
}

#[test]
fn junk_is_quoted_briefly() {
    check_crash(&upon_run("echo hello there"), "not a JSON-RPC message: `hello there`");
    check_crash(&upon_run(r"printf '\377\033\n'"), "`\u{fffd}\u{fffd}`");
    check_crash(&upon_run(r#"echo '{"outcome":"decline"}'"#), "not a JSON-RPC message");
    check_crash(&upon_run(r"printf '%0999d\n' 0"), &format!("`{}…`", "0".repeat(120)));
}

#[test]
fn another_encoding_or_a_missing_line_end_is_named() {
    check_crash(&upon_run(r#"printf '{"a":"caf\351"}\n'"#), "not UTF-8: the byte 0xE9 at line 1, column 10");
    check_crash(&upon_run(r"printf '\377\376{\0}\0\n\0'"), "its output is in UTF-16, not UTF-8");
    let error = error_of(upon_run(r#"printf '{"id":2}'"#).run(constant(1)));
    assert_eq!(error.notes, [r#"it printed `{"id":2}` with no line end"#]);
}

#[test]
fn an_endless_line_is_cut_off() {
    check_crash(&upon_run("cat /dev/zero"), "a line of more than 256 MiB");
}

#[test]
fn a_wrong_id_or_a_json_rpc_error_is_a_crash() {
    check_crash(&upon_run(r#"echo '{"id":7,"result":{"outcome":"decline"}}'"#), "answered request 2 with the id `7`");
    check_crash(&upon_run(r#"echo '{"id":2,"error":{"code":-1,"message":"oops"}}'"#), "JSON-RPC error -1: oops");
}

#[test]
fn a_malformed_result_says_what_is_wrong() {
    check_result("null", "expected an object with an `outcome`");
    check_result("{}", "missing field `outcome`");
    check_result(r#"{"outcome":"maybe"}"#, "unknown variant `maybe`");
    check_result(r#"{"outcome":"rewrite"}"#, "a rewrite needs `ir`");
    check_result(r#"{"outcome":"error"}"#, "needs a `message`");
    check_result(r#"{"outcome":"decline","warnings":[1]}"#, "a warning must be a string");
    check_result(r#"{"outcome":"take-over","artifacts":[{"name":"a","base64":"!"}]}"#, "`a` is not valid base64");
    check_result(r#"{"outcome":"take-over","artifacts":[{"name":"a"}]}"#, "either `base64` or `text`");
    check_result(r#"{"outcome":"take-over","host":"","object":"a"}"#, "both `host` and `object`");
}

#[test]
fn a_rewrite_that_does_not_parse_shows_its_place() {
    check_result(r#"{"outcome":"rewrite","ir":"fn main.f(): u64 =\n  ?"}"#, "line 2, column 3");
    let deep = format!("{}{}", "[".repeat(60_000), "]".repeat(60_000));
    check_result(&format!(r#"{{"outcome":"rewrite","ir":{deep}}}"#), "levels deep");
}

#[test]
fn a_failure_shows_the_end_of_standard_error() {
    let error = error_of(upon_run("printf '%0200000d' 0 >&2; printf end >&2; exit 1").run(constant(1)));
    assert_eq!(error.notes, [format!("its standard error:\n{}end", "0".repeat(4093))]);
}

#[test]
fn no_way_of_stalling_escapes_the_time_limit() {
    let notify = r#"yes '{"method":"log"}'"#;
    let ask = r#"yes '{"id":1,"method":"weather"}'"#;
    let host = Compiler { limit: Duration::from_millis(200), ..Compiler::default() };
    for stall in ["sleep 600", "yes >&2", "cat >/dev/null", notify, ask] {
        for (script, unit) in [(stall.into(), constant(1)), (format!("{HELLO}; {stall}"), huge())] {
            let error = error_of(Fixture::shell(&script).call(&[unit], &host).remove(0));
            assert_eq!(error.kind, ErrorKind::Timeout, "{script}: {error:?}");
        }
    }
}

#[test]
fn a_link_step_has_a_time_limit() {
    let request = LinkRequest::new(Build::default(), Args::new(), Duration::from_millis(100), Vec::new(), None);
    assert_eq!(upon_run("sleep 600").plugin.link(&request).unwrap_err().kind, ErrorKind::Timeout);
}
