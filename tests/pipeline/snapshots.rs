//! The IR of each construct, the work of each built-in plugin, and diagnostics as a user sees them.
//! `INSTA_UPDATE=always` accepts new output.

use std::fmt::{Debug, Display};
use std::process::Command;
use std::str::FromStr;

use chiba::testing::{self, Snapshot};
use chiba_ir::{bir, cir};
use chiba_pipeline::{Goal, Layer};
use chiba_plugin::Hook;
use chiba_plugin_rewrite::{ConstFold, SimplifyCfg};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::harness::Project;
use crate::harness::plugins::entry;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../snapshots");

fn assert_snapshot(folder: &str, name: &str, text: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(format!("{FOLDER}/{folder}"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

fn assert_reads_back<U>(text: &str)
where
    U: FromStr<Err: Debug> + Display + Debug + PartialEq + Serialize + DeserializeOwned,
{
    let unit: U = text.parse().unwrap();
    assert_eq!(unit.to_string(), text);
    assert_eq!(serde_json::from_str::<U>(&serde_json::to_string(&unit).unwrap()).unwrap(), unit);
}

/// Parts LIR where a unit's imports and data begin.
fn lir_units(text: &str) -> Vec<String> {
    let mut units: Vec<String> = Vec::new();
    for paragraph in text.split_inclusive("\n\n") {
        match units.last_mut() {
            Some(unit) if !paragraph.starts_with("import ") && !paragraph.starts_with("data ") => *unit += paragraph,
            _ => units.push(paragraph.into()),
        }
    }
    units.iter().map(|unit| format!("{}\n", unit.trim_end())).collect()
}

/// The project must build with no warning, and each unit of each layer must read back.
fn assert_layers_read_back(mut project: Project) {
    project.config.attributes = vec!["audit".into(), "hot".into()];
    project.build_to(Goal::Code).assert_clean();
    assert_reads_back::<cir::Unit>(&project.emit(Layer::Cir));
    assert_reads_back::<bir::Unit>(&project.emit(Layer::Bir));
    lir_units(&project.emit(Layer::Lir)).iter().for_each(|unit| assert_reads_back::<chiba_lir::Unit>(unit));
}

fn beneath_source(source: &str, set_up: impl FnOnce(Snapshot) -> Snapshot) -> String {
    let text = set_up(Snapshot::new(source)).text();
    assert!(text.starts_with("scc: "), "{text}");
    format!("{}\n\n{text}", source.trim())
}

fn ir(source: &str) -> String {
    assert_layers_read_back(Project::new(source));
    beneath_source(source, |snapshot| snapshot)
}

fn plugins((hook, name, source): (Hook, &str, &str)) -> String {
    let project = Project::new(source).with(Hook::BeforeBir, [entry(ConstFold)]);
    assert_layers_read_back(project.with(Hook::BeforeLir, [entry(SimplifyCfg)]));
    beneath_source(source, |snapshot| snapshot.built_in(hook, name))
}

fn artifacts((target, source): (&str, &str)) -> String {
    let set_up = |it: Snapshot| it.built_in(Hook::BeforeBir, "gpu-kernel").target(target);
    beneath_source(source, |snapshot| set_up(snapshot).layers([testing::Layer::Artifacts]))
}

/// What `chiba check` prints for a package with these files. For one alone, the helper must agree.
fn diagnostics(files: &[(&str, &str)]) -> String {
    let folder = TempDir::new().unwrap();
    std::fs::create_dir(folder.path().join("src")).unwrap();
    std::fs::write(folder.path().join("chiba.toml"), "[package]\nname = \"app\"\nversion = \"0.1.0\"\n").unwrap();
    files.iter().for_each(|(path, text)| std::fs::write(folder.path().join(path), text).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_chiba"));
    let output = command.args(["check", "--quiet", "--color=never"]).current_dir(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let text = String::from_utf8(output.stderr).unwrap();
    if let [(_, source)] = files {
        assert_eq!(Snapshot::new(source).text(), text);
    }
    text
}

/// Makes a test of each case, and lists their files. A folder's function of the same name turns a case into text.
macro_rules! cases {
    ($($folder:ident { $($name:ident: $case:expr;)* })*) => {
        const FILES: &[&str] = &[$($(concat!(stringify!($folder), "/", stringify!($name), ".snap"),)*)*];
        $($(
            #[test]
            fn $name() {
                assert_snapshot(stringify!($folder), stringify!($name), &$folder($case));
            }
        )*)*
    };
}

#[test]
fn every_file_belongs_to_a_case() {
    let files = WalkDir::new(FOLDER).into_iter().map(Result::unwrap).filter(|it| !it.file_type().is_dir());
    let names = files.map(|file| file.path().strip_prefix(FOLDER).unwrap().display().to_string());
    let strays: Vec<String> = names.filter(|name| !FILES.contains(&name.as_str())).collect();
    assert!(strays.is_empty(), "no case refers to these files in snapshots/: {strays:?}");
}

cases! {
ir {
    arithmetic_and_casts: "
def mix(a: i32, b: u8, x: f64): i64 = (-a / 3 + (a << b) % a) as i64 + (x * 2.0) as i64
def within(n: u64): bool = n > 1 && n <= 9 || !(n == 0)";
    calls_and_tail_calls: "
def square(n: i64): i64 = n * n
def sum(n: i64, total: i64): i64 = if n == 0 { total } else { sum(n - 1, total + square(n)) }
def start(n: i64): i64 = sum(n, 0)";
    continuations: "
data Step = { Done, Yield(i64, Cont1[(), Step]) }
def direct(n: i64): i64 = reset { n + shift k { 2 * k(1) } }
def replayed(n: i64): i64 = resetn { n * shift k { k(k(4)) } }
def once(n: i64): Step = reset { shift k { Yield(n, k) }; Done }";
    mutual_recursion: "
def even(n: u32): bool = if n == 0 { true } else { odd(n - 1) }
def odd(n: u32): bool = if n == 0 { false } else { even(n - 1) }";
    generics: "
def first[T](a: T, b: T): T = a
def double(v) = v + v
def both(s: String): String = first(s, first(s, s))
def numbers(): f64 = double(1.5) + first(double(2), 3) as f64";
    records_and_updates: "
type User = { name: String, age: u8 }
def make(name: String): User = User { age: 1, name }
def older(user: User): User = { user | age: user.age + 1 }
def plain(x: i64) = { { x, y: 2 } | z: true }";
    tuples: "
def swap(pair: (i64, String)): (String, i64) = {
    let (number, text) = pair
    (text, number)
}
def second(pair: (bool, f32)): f32 = pair._2";
    data_and_matching: "
data Shape = { Dot, Circle(i64), Pair(Shape, Shape) }
def size(shape: Shape): i64 = match shape {
    Circle(0) => 1
    Circle(r) if r > 9 => r
    Pair(Dot, other) => size(other)
    _ => 0
}
def make(): Shape = Pair(Dot, Circle(2))";
    strings_and_interpolation: r#"
def greet(name: String, age: i64): String = "hi ${name}, ${age}\n"
def is_yes(word: String): bool = word == "yes""#;
    arrays_and_slices: "
def at(i: usize): i64 = [1, 2, 3][i]
def middle(xs: Array[u8]): usize = xs[1..3].len()";
    closures: "
def adder(n: i64, label: String): (i64) => i64 = (x: i64) => x + n + label.len() as i64
def apply(f: (i64) => i64): i64 = f(f(1))
def plain(): i64 = apply((x: i64) => x * 2)";
    refs: "
def local(n: i64): i64 = {
    let cell = Ref.new(n)
    cell := cell.* + 1
    cell.*
}
def escaping(text: String): Ref[String] = {
    let cell = Ref.new(\"\")
    cell := text
    cell
}";
    loops_with_labels: "
def search(limit: i64): i64 = {
    let i = Ref.new(0)
    for :outer i.* < limit {
        for {
            i := i.* + 1
            if i.* == 3 { continue :outer }
            if i.* > 5 { break :outer }
        }
    }
    i.*
}";
    statics: "
def NEXT: i64 = BASE + 1
def BASE: i64 = 41
#[world_local]
def COUNT: Ref[i64] = Ref.new(0)
def bump(): i64 = COUNT := COUNT.* + NEXT";
    externs_and_pointers: r#"
def malloc(bytes: usize): Ptr[i32] = extern "C" "malloc"
def puts(text: cstr): i32 = extern "C" "puts"
def poke(): i32 = unsafe {
    let block = malloc(8)
    block.offset(1) := puts(c"hi")
    block.*
}"#;
    structural_equality: "
data Tree = { Leaf, Node(Tree, i64) }
def same(a: Tree, b: Tree): bool = a == b
def differ(a: (i64, String), b: (i64, String)): bool = a != b";
    pipes: "
def add(a: i64, b: i64): i64 = a + b
def piped(n: i64): i64 = n + 1 |> add(2) |> add(_, _)";
    attributes: r#"
#[audit(level = 2, tags = ["a", b])]
def marked(n: i64): i64 = {
    #[hot]
    let m = n + 1
    m
}"#;
}
plugins {
    const_fold: (Hook::BeforeBir, "const-fold", "
def folded(n: i64): i64 = if 2 * 3 > 5 { n + (10 - 4) / 2 } else { 1 / 0 }");
    simplify_cfg: (Hook::BeforeLir, "simplify-cfg", "
def pick(a: bool, b: bool, n: i64): i64 = {
    let unused = n * 2
    if a && b || true { n } else { 0 }
}");
}
artifacts {
    kernel: ("native", "
def scale(x: f32): f32 = x * 2.5
#[mp(gpu)]
def scaled(xs: Array[f32]): Array[f32] = Array.tabulate(xs.len()) {|i| scale(xs[i]) }");
    wasm_fragments: ("wasm", r#"
def BASE: i64 = 41
def puts(text: cstr): i32 = extern "C" "puts"
def same[T](value: T): T = value
def apply(f: (i64) => i64): i64 = f(BASE)
def adder(n: i64): (i64) => i64 = (x: i64) => x + n
def doubler(): (i64) => i64 = (x: i64) => x * 2
def greeting(): String = "hi\n"
#[export]
def greet(): i32 = same(unsafe { puts(c"hi") })"#);
}
diagnostics {
    type_errors_across_files: &[
        ("src/main.chiba", "use geometry.area\n\ndef main(): i64 = {\n    let size = area(2.0, \"3\")\n    geometry.secret() + sise\n}\n"),
        ("src/geometry.chiba", "namespace geometry\n\ndef area(w: f64, h: f64): f64 = w * h\nprivate def secret(): i64 = 1\n"),
    ];
    a_missing_case_and_a_dead_arm: &[
        ("src/main.chiba", "def f(o: Option[bool]): i64 = match o {\n    Some(true) => 1\n    Some(true) => 2\n    None => 0\n}\n"),
    ];
    a_syntax_error: &[("src/main.chiba", "def f(): i64 = (1 + 2\n\ndef g(): String = \"你好\" 3\n")];
    a_misspelt_plugin: &[
        ("chiba.toml", "[package]\nname = \"app\"\nversion = \"0.1.0\"\n\n[[chiba.plugins.before-bir]]\nname = \"const-flod\"\n"),
        ("src/main.chiba", "def main(): i64 = 0\n"),
    ];
}
}
