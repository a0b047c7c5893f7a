//! `chiba::testing`, as a plugin's author uses it.

use std::process::Command;

use chiba::testing::{Layer, Snapshot};
use chiba_ir::cir;
use chiba_plugin::{Artifact, Context, Error, Hook, Metadata, Outcome, Plugin, TakeOver};
use tempfile::TempDir;

const SOURCE: &str = "def f(n: i64): i64 = n * 2\ndef g(n: i64): i64 = f(n) + (1 + 2)\n";

/// Takes over `main.f` with the name of the profile, unless that is `strict`.
struct Stamp;

impl Plugin for Stamp {
    fn metadata(&self) -> Metadata {
        Metadata::new("stamp", "1.0.0", &[Hook::BeforeBir])
    }

    fn before_bir(&self, unit: &cir::Unit, context: &Context<'_>) -> Outcome<cir::Unit> {
        match context.build().profile.as_str() {
            _ if unit.functions[0].symbol.path.as_str() != "main.f" => Outcome::Decline,
            "strict" => Outcome::Error(Error::new("not in this profile")),
            profile => Outcome::TakeOver(TakeOver::new(vec![Artifact::new("f", profile)])),
        }
    }

    fn show_artifact(&self, artifact: &Artifact) -> Option<String> {
        Some(format!("stamped {}", String::from_utf8_lossy(&artifact.bytes)))
    }
}

#[test]
fn the_text_is_what_the_command_records() {
    let folder = TempDir::new().unwrap();
    let manifest =
        "[package]\nname = \"app\"\nversion = \"0.1.0\"\n[[chiba.plugins.before-bir]]\nname = \"const-fold\"\n";
    std::fs::create_dir(folder.path().join("src")).unwrap();
    std::fs::write(folder.path().join("chiba.toml"), manifest).unwrap();
    std::fs::write(folder.path().join("src/main.chiba"), SOURCE).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_chiba"));
    assert!(
        command.args(["snapshot", "--update", "--release"]).current_dir(&folder).output().unwrap().status.success()
    );
    let files = walkdir::WalkDir::new(folder.path().join("snapshots")).sort_by_file_name();
    let texts = files.into_iter().filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    let records: Vec<String> = texts.filter_map(|text| Some(text[text.find("scc: ")?..].to_owned())).collect();
    let snapshot = Snapshot::new(SOURCE).built_in(Hook::BeforeBir, "const-fold").profile("release");
    assert_eq!(snapshot.text(), records.join("\n"));
}

#[test]
fn a_plugin_of_ones_own_gives_its_artifacts_or_its_error() {
    let snapshot = Snapshot::new(SOURCE).plugin(Hook::BeforeBir, Stamp).definitions(["main.f"]);
    let expected = "scc: main.f\nbefore-bir: stamp take-over\n\n== artifact of stamp ==\nstamped dev\n";
    assert_eq!(snapshot.clone().layers([Layer::Artifacts]).text(), expected);
    let text = snapshot.profile("strict").text();
    assert!(text.starts_with("error[") && text.contains("not in this profile") && text.contains("src/main.chiba:1"));
}

#[test]
fn arguments_go_to_the_plugin_before_them() {
    let rules = r#"{ "rules": [{ "from": "$x * 2", "to": "$x + $x" }] }"#;
    let snapshot = Snapshot::new(SOURCE).built_in(Hook::BeforeBir, "const-fold");
    let snapshot = snapshot.built_in(Hook::BeforeBir, "domain-rewrite").args(rules).definitions(["main.f"]).layers([]);
    assert_eq!(snapshot.text(), "scc: main.f\nbefore-bir: domain-rewrite rewrite\nbefore-bir: const-fold decline\n");
}

#[test]
fn a_mistake_in_the_test_is_a_diagnostic() {
    let stamped = || Snapshot::new(SOURCE).plugin(Hook::BeforeBir, Stamp);
    for (snapshot, expected) in [
        (stamped().built_in(Hook::BeforeBir, "const-flod"), "did you mean `const-fold`?"),
        (stamped().plugin(Hook::BeforeLir, Stamp), "error[wrong-hook]"),
        (stamped().plugin(Hook::BeforeBir, Stamp), "error[duplicate-plugin]"),
        (stamped().args(r#"{ "ink": 1 }"#), "`ink` is given"),
        (stamped().definitions(["main.f", "g"]), "`g` has no code"),
    ] {
        let text = snapshot.text();
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn an_unrelated_edit_leaves_artifacts_as_they_were() {
    let source = r#"
def BASE: i64 = 41
def triple(i: usize): usize = i * 3
#[mp(gpu)]
def kernel(n: usize): Array[usize] = Array.tabulate(n) {|i| triple(i) }
def mixed(f: (i64) => i64, n: i64): (i64) => String = (x: i64) => "got ${f(x + n + BASE)}""#;
    let others = r#"
def ABLE: String = "first"
#[mp(gpu)]
def another(n: usize): Array[f64] = Array.tabulate(n) {|i| triple(i) as f64 }
def aside(f: (f32) => f32): (f32) => String = (x: f32) => "${ABLE} ${f(x)}""#;
    for (target, mark) in [("native", "OpFunctionCall %u64 %main_triple"), ("wasm", "i32.const (static $main.BASE)")] {
        let text = |source: &str| {
            let snapshot = Snapshot::new(source).built_in(Hook::BeforeBir, "gpu-kernel").target(target);
            snapshot.definitions(["main.kernel", "main.mixed"]).layers([Layer::Artifacts]).text()
        };
        let before = text(source);
        assert!(before.contains(mark), "{before}");
        assert_eq!(text(&format!("{others}\n{source}")), before);
    }
}
