//! Building and running a program.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use chiba_ir::bir;
use chiba_lir::Unit;
use chiba_native::{Code, LinkError, OptLevel, Program, compile, link};

/// The tests print through `show`, one number a line.
pub const SHOW: &str = r#"
    data d0 = constant "%ld\0a\00"
    public "show" { b0(%n: i64): %format = address d0 call c "printf"(%format, %n) return }
"#;

pub fn lir(text: &str) -> Unit {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

/// Lowers BIR text, and checks that the LIR is valid and reads back equal.
pub fn lowered(text: &str) -> Unit {
    let unit = chiba_lower::to_lir(
        &text.parse::<bir::Unit>().unwrap_or_else(|error| panic!("{error}")),
        chiba_lower::HeapAccess::Calls,
    );
    assert_eq!(unit.verify(), Ok(()));
    assert!(lir(&unit.to_string()) == unit);
    unit
}

/// A unit whose function `start` has these blocks.
pub fn start(body: &str) -> Unit {
    lir(&format!(r#"public "start" {{ b0(%argc: i32, %argv: i64): {body} }}"#))
}

/// As the compiler does, it links directly if it can, unless it optimises.
pub fn build(units: &[Unit], level: OptLevel, out: &Path) -> Result<(), LinkError> {
    build_mixed(units, &[level], out)
}

/// The units take the levels in turn.
pub fn build_mixed(units: &[Unit], levels: &[OptLevel], out: &Path) -> Result<(), LinkError> {
    let compiled = |(unit, &level): (&Unit, &OptLevel)| compile(unit, level).unwrap_or_else(|error| panic!("{error}"));
    let codes: Vec<Code> = units.iter().chain([&lir(SHOW)]).zip(levels.iter().cycle()).map(compiled).collect();
    let (mut program, all) = (Program::default(), || codes.iter().cloned().map(Arc::new).enumerate().collect());
    if levels[0] == OptLevel::None && program.update(Vec::new(), all, "start").is_ok() {
        return program.write(out);
    }
    link(&codes.iter().collect::<Vec<_>>(), &chiba_native::Foreign::default(), "start", out)
}

pub fn run(executable: &Path) -> String {
    let finished = Command::new(executable).output().unwrap();
    assert!(finished.status.success(), "{}", finished.status);
    String::from_utf8(finished.stdout).unwrap()
}

/// Checks the lines that the program prints, at both levels. Each comes with a note for when it differs.
#[track_caller]
pub fn check_noted(units: &[Unit], expected: &[(String, String)]) {
    let folder = tempfile::tempdir().unwrap();
    for level in [OptLevel::None, OptLevel::Speed] {
        let out = folder.path().join(format!("{level:?}"));
        build(units, level, &out).unwrap();
        let output = run(&out);
        for (found, (expected, note)) in output.lines().zip(expected) {
            assert_eq!(found, expected, "{note}, at {level:?}");
        }
        assert_eq!(output.lines().count(), expected.len(), "at {level:?}");
    }
}

#[track_caller]
pub fn check(units: &[Unit], expected: impl IntoIterator<Item = impl ToString>) {
    let lines = expected.into_iter().zip(1..).map(|(line, number)| (line.to_string(), format!("line {number}")));
    check_noted(units, &lines.collect::<Vec<_>>());
}
