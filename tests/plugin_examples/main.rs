//! Runs the plugins in `examples/plugins/` as processes, and compares their programs with the native ones.
//!
//! Each test works in a copy of the examples. This executable is also the `chiba` command that it runs.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;
use walkdir::WalkDir;

const AS_COMPILER: &str = "CHIBA_TEST_AS_COMPILER";

macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || { $test(); Ok(()) })),*]
    };
}

fn main() -> ExitCode {
    if env::var_os(AS_COMPILER).is_some() {
        return chiba::Compiler::new().main();
    }
    let trials = trials![
        tracing_reports_calls_and_keeps_the_output,
        tracing_takes_any_prefix_and_any_shape_of_function,
        tracing_refuses_an_unknown_argument,
        the_machine_runs_its_demo,
        the_machine_agrees_with_native_code_at_every_width,
        the_machine_has_statics_loops_and_tail_calls,
        the_machine_traps_as_native_code_does,
        the_machine_refuses_a_program_outside_its_subset,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

struct Demo {
    _checkout: TempDir,
    folder: PathBuf,
}

#[derive(Debug, PartialEq)]
struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Demo {
    fn of(plugin: &str) -> Self {
        let checkout = TempDir::with_prefix("a checkout ").unwrap();
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(plugin);
        let copy = checkout.path().join("examples/plugins").join(plugin);
        for entry in WalkDir::new(&original).into_iter().filter_entry(|entry| entry.file_name() != "target") {
            let entry = entry.unwrap();
            let to = copy.join(entry.path().strip_prefix(&original).unwrap());
            if entry.file_type().is_dir() { fs::create_dir_all(to) } else { fs::copy(entry.path(), to).map(drop) }
                .unwrap();
        }
        fs::create_dir_all(checkout.path().join("target/debug")).unwrap();
        symlink(env!("CARGO_BIN_EXE_stack-vm"), checkout.path().join("target/debug/stack-vm")).unwrap();
        Self { _checkout: checkout, folder: copy.join("demo") }
    }

    fn edit(self, file: &str, change: impl FnOnce(&str) -> String) -> Self {
        let path = self.folder.join(file);
        fs::write(&path, change(&fs::read_to_string(&path).unwrap())).unwrap();
        self
    }

    /// Replaces `main`, and keeps the demo's other definitions.
    fn with_main(self, source: &str) -> Self {
        self.edit("src/main.chiba", |text| text.split_once("def main").unwrap().0.to_owned() + source)
    }

    fn run(&self, options: &[&str]) -> Ran {
        let mut command = Command::new(env::current_exe().unwrap());
        command.env(AS_COMPILER, "1").current_dir(&self.folder).args(["run", "--quiet", "--color=never"]);
        let output = command.args(options).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn run_on_both(&self) -> Ran {
        let on_the_machine = self.run(&[]);
        let program = fs::read(self.folder.join("target/native/dev/collatz"));
        assert!(program.is_ok_and(|program| program.starts_with(b"#!")), "{on_the_machine:?}");
        assert_eq!(on_the_machine, self.run(&["--no-default-features"]));
        on_the_machine
    }
}

#[track_caller]
fn check(ran: &Ran, status: i32, stderr: &str) {
    assert!(ran.status == Some(status) && ran.stderr.contains(stderr), "{:?}\n{}", ran.status, ran.stderr);
}

fn tracing_reports_calls_and_keeps_the_output() {
    let demo = Demo::of("trace");
    let (traced, plain) = (demo.run(&["--check-memory"]), demo.run(&["--release"]));
    check(&traced, 0, "call main.show(84/36, _)\ncall main.gcd(84, 36)\ncall main.gcd(36, 12)\ncall main.gcd(12, 0)\n");
    check(&traced, 0, "the trace of `main.show` shows `_`");
    assert_eq!(traced.stdout, "84/36 = 7/3\n");
    assert_eq!(plain, Ran { stderr: String::new(), ..traced });
}

fn tracing_takes_any_prefix_and_any_shape_of_function() {
    let chain: String = (0..400).map(|n| format!("if n == {n} {{ {n} }} else ")).collect();
    let source = format!(
        "#[trace]\ndef same[T](x: T): T = x
         #[trace]\ndef deep(n: i64): i64 = {chain} {{ 0 }}
         #[trace]\ndef main(): i64 = {{ same(true); same('é'); same(1.5); deep(7) }}"
    );
    let demo = Demo::of("trace").with_main(&source).edit("chiba.toml", |it| it.replace("\"call \"", r#"'"${x}\'"#));
    let calls = ["main()", "same(true)", "same(é)", "same(1.5)", "deep(7)"];
    check(&demo.run(&["--check-memory"]), 7, &calls.map(|call| format!("\"${{x}}\\main.{call}\n")).concat());
}

fn tracing_refuses_an_unknown_argument() {
    let demo = Demo::of("trace").edit("chiba.toml", |text| text.replace("prefix", "suffix"));
    check(&demo.run(&[]), 1, "`suffix` is unknown");
}

fn the_machine_runs_its_demo() {
    let ran = Demo::of("stack-vm").run_on_both();
    check(&ran, 0, "");
    assert!(ran.stdout.starts_with("1 1\n2 2\n3 8\n") && ran.stdout.ends_with("871 179\n"), "{}", ran.stdout);
}

fn the_machine_agrees_with_native_code_at_every_width() {
    let types = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"];
    let operators = ["+", "-", "*", "<<", ">>", "&", "|", "^", "==", "!=", "<", "<=", ">", ">="];
    let mut results: Vec<String> = operators.iter().map(|operator| format!("a {operator} b")).collect();
    results.extend(["-a", "!a", "!(a < b)", "if b == 0 { a } else { a / b }"].map(String::from));
    results.extend(["if b == 0 { a } else { a % b }", "a << (b as i8)"].map(String::from));
    results.extend(types.map(|ty| format!("a as {ty}")));
    let body: String = results.iter().map(|result| format!("put_number(({result}) as u64); put('\\n')\n")).collect();
    let checks = types.map(|ty| format!("def check_{ty}(a: {ty}, b: {ty}): () = {{\n{body}}}\n")).concat();
    let calls = types.map(|ty| format!("check_{ty}(edge(i / 10) as {ty}, edge(i % 10) as {ty})\n")).concat();
    let source = format!(
        "{checks}
         def edge(i: i64): u64 = match i {{
             0 => 0, 1 => 1, 2 => 67, 3 => 128, 4 => 32768, 5 => 2147483648, 6 => 9223372036854775808,
             7 => 9223372036854775807, 8 => 12345678901234567891, _ => 18446744073709551615,
         }}
         def from(i: i64): () = if i < 100 {{ {calls} from(i + 1) }}
         def main(): () = from(0)"
    );
    let ran = Demo::of("stack-vm").with_main(&source).run_on_both();
    assert_eq!(ran.stdout.lines().count(), 100 * types.len() * results.len());
}

fn the_machine_has_statics_loops_and_tail_calls() {
    let source = "
        def ROUNDS: u64 = LIMIT * 600
        def even(n: u64): bool = if n == 0 { true } else { odd(n - 1) }
        def odd(n: u64): bool = if n == 0 { false } else { even(n - 1) }
        def swap(a: i64, b: i64, n: i64): i64 = if n == 0 { a - b } else { swap(b, a, n - 1) }
        def main(): i64 = {
            let sum = Ref.new(0)
            for { if sum.* > 290 { break }; sum := sum.* + swap(1, 11, 3) }
            if even(ROUNDS) { sum.* } else { 0 }
        }";
    check(&Demo::of("stack-vm").with_main(source).run_on_both(), 300 % 256, "");
}

fn the_machine_traps_as_native_code_does() {
    let division = "def main(): u64 = { put('a'); 1 / (LIMIT - 1000) }";
    let ran = Demo::of("stack-vm").with_main(division).run_on_both();
    check(&ran, 101, "division by zero");
    assert_eq!(ran.stdout, "a");
    let recursion = "def down(n: i64): i64 = down(n + 1) / 2 - n\ndef main(): i64 = down(0)";
    check(&Demo::of("stack-vm").with_main(recursion).run_on_both(), 101, "stack overflow");
}

fn the_machine_refuses_a_program_outside_its_subset() {
    let float = "def half(n: u64): u64 = (n as f64 / 2.0) as u64\ndef main(): u64 = half(LIMIT)";
    check(&Demo::of("stack-vm").with_main(float).run(&[]), 1, "needs `main.half`, which the machine cannot run");
    let object = "def NAME: String = \"a\"\ndef main(): () = println(NAME)";
    check(&Demo::of("stack-vm").with_main(object).run(&[]), 1, "needs `main.NAME`, which the machine cannot run");
}
