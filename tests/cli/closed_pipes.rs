//! Output that nobody reads.

use std::io::{self, PipeWriter, Write};
use std::process::Stdio;

use crate::sandbox::{ILL_TYPED, Ran, Sandbox};

const GREETING: &str = "def main(): i64 = { println(\"hi\"); 0 }\n";
const KILLED_BY_SIGPIPE: i32 = 128 + libc::SIGPIPE;

fn closed() -> PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_closed_standard_output_is_quiet() {
    let sandbox = Sandbox::package(GREETING);
    for (words, status) in [
        ("--help", 0),
        ("emit syntax", 0),
        ("explain", 0),
        ("plugin list", 0),
        ("snapshot --message-format json", 1),
        ("check --steps --message-format json", 0),
        ("watch check --message-format json", 0),
        ("run", KILLED_BY_SIGPIPE),
        ("run --target wasm", KILLED_BY_SIGPIPE),
    ] {
        assert_eq!(
            Ran::expect(sandbox.command(words).stdout(closed()).output().unwrap(), status).stderr,
            "",
            "{words}"
        );
    }
}

#[test]
fn a_closed_standard_error_keeps_the_status_and_ends_a_watch() {
    let sandbox = Sandbox::package(GREETING);
    sandbox.write("wrong.chiba", ILL_TYPED);
    for (words, status) in [("nonsense", 2), ("check wrong.chiba", 1), ("build --steps", 0), ("watch check", 0)] {
        Ran::expect(sandbox.command(words).stderr(closed()).output().unwrap(), status);
    }
}

#[test]
fn the_language_server_ends_though_its_input_is_open() {
    let sandbox = Sandbox::new(&[]);
    let mut command = sandbox.command("lsp");
    let mut server = command.stdin(Stdio::piped()).stdout(closed()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, request) = (server.stdin.take().unwrap(), r#"{"id":1,"method":"initialize","params":{}}"#);
    write!(input, "Content-Length: {}\r\n\r\n{request}", request.len()).unwrap();
    assert_eq!(Ran::expect(server.wait_with_output().unwrap(), 1).stderr, "");
}
