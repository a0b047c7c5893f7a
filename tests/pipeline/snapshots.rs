//! The IR of each construct, and diagnostics as a user sees them. `INSTA_UPDATE=always` accepts new output.

use std::fmt::{Debug, Display};
use std::process::Command;
use std::str::FromStr;

use chiba_ir::{bir, cir};
use chiba_pipeline::{Goal, Layer};
use chiba_plugin::Hook;
use chiba_plugin_rewrite::{ConstFold, SimplifyCfg};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::harness::plugins::entry;
use crate::harness::{LAYERS, MAIN, Project};

fn assert_snapshot(folder: &str, name: &str, text: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(format!("{}/../../snapshots/{folder}", env!("CARGO_MANIFEST_DIR")));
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

/// The text of a layer, of which each unit must read back.
fn layer_text(project: &mut Project, layer: Layer) -> String {
    let text = project.emit(layer);
    match layer {
        Layer::Cir => assert_reads_back::<cir::Unit>(&text),
        Layer::Bir => assert_reads_back::<bir::Unit>(&text),
        Layer::Lir => lir_units(&text).iter().for_each(|unit| assert_reads_back::<chiba_lir::Unit>(unit)),
    }
    format!("\n==== {} ====\n{text}", format!("{layer:?}").to_uppercase())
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

fn check_ir(name: &str, source: &str) {
    let mut project = Project::new(source);
    project.config.attributes = vec!["audit".into(), "hot".into()];
    project.build().assert_clean();
    let layers: String = LAYERS.into_iter().map(|layer| layer_text(&mut project, layer)).collect();
    assert_snapshot("ir", name, &format!("{}\n{layers}", source.trim()));
}

macro_rules! constructs {
    ($($name:ident: $source:literal)*) => {$(
        #[test]
        fn $name() {
            check_ir(stringify!($name), $source);
        }
    )*};
}

constructs! {
    arithmetic_and_casts: "
def mix(a: i32, b: u8, x: f64): i64 = (-a / 3 + (a << b) % a) as i64 + (x * 2.0) as i64
def within(n: u64): bool = n > 1 && n <= 9 || !(n == 0)"
    calls_and_tail_calls: "
def square(n: i64): i64 = n * n
def sum(n: i64, total: i64): i64 = if n == 0 { total } else { sum(n - 1, total + square(n)) }
def start(n: i64): i64 = sum(n, 0)"
    continuations: "
data Step = { Done, Yield(i64, Cont1[(), Step]) }
def direct(n: i64): i64 = reset { n + shift k { 2 * k(1) } }
def replayed(n: i64): i64 = resetn { n * shift k { k(k(4)) } }
def once(n: i64): Step = reset { shift k { Yield(n, k) }; Done }"
    mutual_recursion: "
def even(n: u32): bool = if n == 0 { true } else { odd(n - 1) }
def odd(n: u32): bool = if n == 0 { false } else { even(n - 1) }"
    generics: "
def first[T](a: T, b: T): T = a
def double(v) = v + v
def both(s: String): String = first(s, first(s, s))
def numbers(): f64 = double(1.5) + first(double(2), 3) as f64"
    records_and_updates: "
type User = { name: String, age: u8 }
def make(name: String): User = User { age: 1, name }
def older(user: User): User = { user | age: user.age + 1 }
def plain(x: i64) = { { x, y: 2 } | z: true }"
    tuples: "
def swap(pair: (i64, String)): (String, i64) = {
    let (number, text) = pair
    (text, number)
}
def second(pair: (bool, f32)): f32 = pair._2"
    data_and_matching: "
data Shape = { Dot, Circle(i64), Pair(Shape, Shape) }
def size(shape: Shape): i64 = match shape {
    Circle(0) => 1
    Circle(r) if r > 9 => r
    Pair(Dot, other) => size(other)
    _ => 0
}
def make(): Shape = Pair(Dot, Circle(2))"
    strings_and_interpolation: r#"
def greet(name: String, age: i64): String = "hi ${name}, ${age}\n"
def is_yes(word: String): bool = word == "yes""#
    arrays_and_slices: "
def at(i: usize): i64 = [1, 2, 3][i]
def middle(xs: Array[u8]): usize = xs[1..3].len()"
    closures: "
def adder(n: i64, label: String): (i64) => i64 = (x: i64) => x + n + label.len() as i64
def apply(f: (i64) => i64): i64 = f(f(1))
def plain(): i64 = apply((x: i64) => x * 2)"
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
}"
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
}"
    statics: "
def NEXT: i64 = BASE + 1
def BASE: i64 = 41
#[world_local]
def COUNT: Ref[i64] = Ref.new(0)
def bump(): i64 = COUNT := COUNT.* + NEXT"
    externs_and_pointers: r#"
def malloc(bytes: usize): Ptr[i32] = extern "C" "malloc"
def puts(text: cstr): i32 = extern "C" "puts"
def poke(): i32 = unsafe {
    let block = malloc(8)
    block.offset(1) := puts(c"hi")
    block.*
}"#
    structural_equality: "
data Tree = { Leaf, Node(Tree, i64) }
def same(a: Tree, b: Tree): bool = a == b
def differ(a: (i64, String), b: (i64, String)): bool = a != b"
    pipes: "
def add(a: i64, b: i64): i64 = a + b
def piped(n: i64): i64 = n + 1 |> add(2) |> add(_, _)"
    attributes: r#"
#[audit(level = 2, tags = ["a", b])]
def marked(n: i64): i64 = {
    #[hot]
    let m = n + 1
    m
}"#
}

fn check_plugin(name: &str, mut project: Project, layer: Layer, source: &str) {
    project.write(MAIN, source);
    project.build_to(Goal::Code).assert_clean();
    let mut text = format!("{source}\n");
    for each in LAYERS {
        text += &layer_text(&mut project, each);
        if each == layer {
            text += &format!("\n==== after {name} ====\n{}", project.session.emit(layer, None, Some(name)).unwrap());
        }
    }
    assert_snapshot("plugins", name, &text);
}

#[test]
fn const_fold() {
    let project = Project::of_files(&[]).with(Hook::BeforeBir, [entry(ConstFold)]);
    let source = "def folded(n: i64): i64 = if 2 * 3 > 5 { n + (10 - 4) / 2 } else { 1 / 0 }";
    check_plugin("const-fold", project, Layer::Cir, source);
}

#[test]
fn simplify_cfg() {
    let project = Project::of_files(&[]).with(Hook::BeforeLir, [entry(SimplifyCfg)]);
    let source = "def pick(a: bool, b: bool, n: i64): i64 = {\n    let unused = n * 2\n    if a && b || true { n } else { 0 }\n}";
    check_plugin("simplify-cfg", project, Layer::Bir, source);
}

/// What `chiba check` prints for a package with these files.
fn check_rendered(name: &str, files: &[(&str, &str)]) {
    let folder = TempDir::new().unwrap();
    std::fs::create_dir(folder.path().join("src")).unwrap();
    std::fs::write(folder.path().join("chiba.toml"), "[package]\nname = \"app\"\nversion = \"0.1.0\"\n").unwrap();
    files.iter().for_each(|(path, text)| std::fs::write(folder.path().join(path), text).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_chiba"));
    let output = command.args(["check", "--quiet", "--color=never"]).current_dir(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_snapshot("diagnostics", name, &String::from_utf8(output.stderr).unwrap());
}

#[test]
fn type_errors_across_files() {
    let main =
        "use geometry.area\n\ndef main(): i64 = {\n    let size = area(2.0, \"3\")\n    geometry.secret() + sise\n}\n";
    let geometry = "namespace geometry\n\ndef area(w: f64, h: f64): f64 = w * h\nprivate def secret(): i64 = 1\n";
    check_rendered("type_errors_across_files", &[("src/main.chiba", main), ("src/geometry.chiba", geometry)]);
}

#[test]
fn a_missing_case_and_a_dead_arm() {
    let main = "def f(o: Option[bool]): i64 = match o {\n    Some(true) => 1\n    Some(true) => 2\n    None => 0\n}\n";
    check_rendered("a_missing_case_and_a_dead_arm", &[("src/main.chiba", main)]);
}

#[test]
fn a_syntax_error() {
    check_rendered("a_syntax_error", &[("src/main.chiba", "def f(): i64 = (1 + 2\n\ndef g(): String = \"你好\" 3\n")]);
}

#[test]
fn a_misspelt_plugin() {
    let manifest =
        "[package]\nname = \"app\"\nversion = \"0.1.0\"\n\n[[chiba.plugins.before-bir]]\nname = \"const-flod\"\n";
    check_rendered("a_misspelt_plugin", &[("chiba.toml", manifest), ("src/main.chiba", "def main(): i64 = 0\n")]);
}
