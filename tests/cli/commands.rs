//! What each command does, and its exit status.

use std::fs::File;

use crate::sandbox::{EXECUTABLE, ILL_TYPED, MANIFEST, Ran, Sandbox, assert_has, exiting};

#[test]
fn a_new_package_runs_from_any_of_its_folders() {
    let sandbox = Sandbox::new(&[]);
    sandbox.chiba("new hello", 0);
    let ran = Ran::expect(sandbox.command("run").current_dir(sandbox.path("hello/src")).output().unwrap(), 0);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("Hello, world!\n", ""));
    assert!(sandbox.path("hello/target/native/dev/hello").is_file());
}

#[test]
fn new_refuses_a_used_folder_and_an_unsafe_name() {
    let sandbox = Sandbox::new(&[("used/chiba.toml", "mine")]);
    sandbox.chiba("new used", 1);
    sandbox.chiba("new a\"b", 1);
    assert_eq!(sandbox.read("used/chiba.toml"), b"mine");
    assert_eq!(sandbox.list(""), ["used"]);
}

#[test]
fn check_writes_nothing() {
    let sandbox = Sandbox::package(&exiting(0));
    assert_eq!(sandbox.json("check", 0)[0]["executed"]["code"], 0);
    assert_eq!(sandbox.list(""), ["chiba.toml", "src"]);
}

#[test]
fn syntax_only_stops_before_types() {
    let sandbox = Sandbox::new(&[("typed.chiba", ILL_TYPED), ("broken.chiba", "def main(: =")]);
    sandbox.chiba("check --syntax-only typed.chiba", 0);
    sandbox.chiba("check typed.chiba", 1);
    sandbox.chiba("check --syntax-only broken.chiba", 1);
}

#[test]
fn a_library_builds_but_does_not_run() {
    let sandbox = Sandbox::package("def one(): i64 = 1\n");
    sandbox.chiba("check", 0);
    sandbox.chiba("emit cir", 0);
    assert!(sandbox.json("build", 0)[0]["output"].is_null());
    assert!(!sandbox.path(EXECUTABLE).exists());
    sandbox.error("run", "no-entry");
}

#[test]
fn run_passes_on_arguments_input_and_status() {
    let source = "def getchar(): i32 = extern \"C\" \"getchar\"
        def main(): i32 = {
            println(Process.argv(1).unwrap())
            println(Process.argv(2).unwrap())
            getchar()
        }";
    let sandbox = Sandbox::new(&[("echo.chiba", source), ("input", "A")]);
    let mut command = sandbox.command("run echo.chiba -- --release");
    command.arg("two $words").stdin(File::open(sandbox.path("input")).unwrap());
    assert_eq!(Ran::expect(command.output().unwrap(), 65).stdout, "--release\ntwo $words\n");
}

#[test]
fn run_reports_a_fatal_signal_as_a_shell_does() {
    let source = "def raise(signal: i32): i32 = extern \"C\" \"raise\"\ndef main(): i32 = raise(9)\n";
    Sandbox::package(source).chiba("run", 128 + 9);
}

#[test]
fn emit_prints_each_layer_and_def_narrows_it() {
    let sandbox = Sandbox::package("def first(): i64 = 1234\ndef second(): i64 = 5678\n");
    for layer in ["syntax", "cir", "bir", "lir"] {
        assert_has(&sandbox.chiba(&format!("emit {layer}"), 0).stdout, &["first", "second"]);
    }
    let narrowed = sandbox.chiba("emit cir --def main.first", 0).stdout;
    assert!(narrowed.contains("1234") && !narrowed.contains("5678"), "{narrowed}");
    assert_eq!(sandbox.json("emit cir --def main.first", 0)[0]["text"], narrowed);
    sandbox.chiba("emit cir --def main.third", 1);
    assert_eq!(sandbox.list(""), ["chiba.toml", "src"]);
}

#[test]
fn emit_after_shows_a_plugins_rewrite() {
    let sandbox = Sandbox::package("def sum(): i64 = 4000 + 321\n");
    sandbox.chiba("emit cir --after const-fold", 1);
    sandbox.write("chiba.toml", format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = \"const-fold\"\n"));
    assert_has(&sandbox.chiba("emit cir --after const-fold", 0).stdout, &["4321"]);
}

#[test]
fn features_choose_items() {
    let sandbox = Sandbox::package(
        "#[compile_if(feature=\"fast\")]\ndef main(): i64 = 3\n#[compile_if(not(feature=\"fast\"))]\ndef main(): i64 = 4\n",
    );
    sandbox.write("chiba.toml", format!("{MANIFEST}[features]\ndefault = [\"fast\"]\nfast = []\n"));
    sandbox.chiba("run", 3);
    sandbox.chiba("run --no-default-features", 4);
    sandbox.chiba("run --no-default-features --features fast", 3);
    sandbox.chiba("run src/main.chiba --features fast", 3);
    assert_eq!(sandbox.error("check --features fats", "unknown-feature")["help"], "did you mean `fast`?");
}

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = Sandbox::package(&exiting(0));
    let options = ["-j 0", "--target z80", "--release --profile dev", "--profile ../up", "--message-format xml"];
    let commands =
        ["", "frobnicate", "watch . build", "emit", "emit syntax --def main.main", "--release build --profile dev"];
    for words in options.map(|option| format!("build {option}")).into_iter().chain(commands.map(String::from)) {
        assert_eq!(sandbox.chiba(&words, 2).stdout, "", "{words}");
    }
    assert_has(&sandbox.chiba("--help", 0).stdout, &["new", "check", "build", "run", "watch", "emit"]);
}

#[test]
fn the_default_target_can_be_named() {
    Sandbox::package(&exiting(0)).chiba("check --target native --no-cache", 0);
}
