//! Runs the real binary, and checks how a program ends. `tests/programs` uses this too.

use std::env;
use std::process::{Command, Output};

use libtest_mimic::Failed;

pub const PLUGINS: &str = "
[[chiba.plugins.before-bir]]
name = \"const-fold\"

[[chiba.plugins.before-lir]]
name = \"simplify-cfg\"
";

pub const WASM_PLUGIN: &str = "
[[chiba.plugins.before-lir]]
name = \"wasm\"
";

/// `CHIBA_UNDER_TEST` names another build to run, such as an optimised one.
pub fn chiba() -> Command {
    let mut command = Command::new(env::var_os("CHIBA_UNDER_TEST").unwrap_or(env!("CARGO_BIN_EXE_chiba").into()));
    command.arg("--color=never");
    command
}

pub fn expect_status(output: &Output, expected: i32) -> Result<(), Failed> {
    if output.status.code() == Some(expected) {
        return Ok(());
    }
    Err(format!("{}, expected {expected}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into())
}

pub fn expect_stdout(found: &[u8], expected: &[u8]) -> Result<(), Failed> {
    if found == expected {
        return Ok(());
    }
    let same = found.iter().zip(expected).take_while(|(found, expected)| found == expected);
    let index = same.filter(|(byte, _)| **byte == b'\n').count();
    let line = |bytes| String::from_utf8_lossy(bytes).split_inclusive('\n').nth(index).unwrap_or_default().to_owned();
    let (expected, found) = (line(expected), line(found));
    Err(format!("line {} of the output differs\nexpected {expected:?}\n   found {found:?}", index + 1).into())
}
