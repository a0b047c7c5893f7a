//! `chiba snapshot`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::sandbox::{ILL_TYPED, MANIFEST, Ran, Sandbox, assert_has, place};
use crate::scripted;

const DEV: &str = "snapshots/native/dev";
const PROGRAM: &str = "\
def same[T](x: T): T = x
def even(n: i64): bool = if n == 0 { true } else { odd(n - 1) }
def odd(n: i64): bool = if n == 0 { false } else { even(n - 1) }
def greet(n: i64): i64 = { let add = (x) => x + n; println(\"hello ${add(1)}\"); 7 / n }
def main(): i64 = if even(same(2)) { greet(1) } else { 0 }
";
const SMALL: &str = "def f(): i64 = 1\ndef g(): i64 = 2\n";

type Files = BTreeMap<String, String>;

fn files_in(folder: &Path) -> Files {
    let files = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    let files = files.filter(|entry| !name(entry.path()).starts_with("target/"));
    files.map(|entry| (name(entry.path()), fs::read_to_string(entry.path()).unwrap())).collect()
}

fn snapshots(sandbox: &Sandbox) -> Files {
    files_in(&sandbox.path("snapshots"))
}

fn recorded(source: &str, tables: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("chiba.toml", &format!("{MANIFEST}{tables}")), ("src/main.chiba", source)]);
    sandbox.chiba("snapshot --update", 0);
    sandbox
}

/// Each diagnostic of a command that fails, as its code and its snapshot's file.
#[track_caller]
fn faults(sandbox: &Sandbox, words: &str) -> Vec<String> {
    let fault = |it: &Value| Some(format!("{} {}", it["code"].as_str()?, it["snapshot"].as_str().unwrap_or_default()));
    sandbox.json(words, 1).iter().filter_map(fault).collect()
}

#[test]
fn snapshots_hold_after_an_unrelated_function_a_move_and_a_crlf_checkout() {
    let sandbox = recorded(PROGRAM, "");
    let before = snapshots(&sandbox);
    assert_eq!(before.len(), 4, "{:?}", before.keys());
    let parts = ["chiba snapshot, format 1\nscc: main.even, main.odd\n", "== cir ==", "== bir ==", "== lir =="];
    assert_has(&before["native/dev/main.even.txt"], &parts);

    let source = format!("// New\n\ndef a(): i64 = {{ let f = (x) => x + 1; println(\"a\"); f(1) }}\n{PROGRAM}");
    sandbox.write("src/main.chiba", source);
    let missing = sandbox.error("snapshot", "snapshot-missing");
    assert_eq!((place(&missing).as_str(), &missing["scc"]), ("src/main.chiba:3:1", &json!(["main.a"])));
    sandbox.chiba("snapshot --update", 0);
    let mut after = snapshots(&sandbox);
    after.remove("native/dev/main.a.txt").unwrap();
    assert_eq!(after, before);

    let moved = Sandbox::new(&[]);
    for (name, text) in files_in(&sandbox.path("")) {
        moved.write(&format!("else/where/{name}"), format!("\u{FEFF}{}", text.replace('\n', "\r\n")));
    }
    let checked_out = files_in(&moved.path("else/where"));
    moved.chiba("snapshot else/where", 0);
    moved.chiba("snapshot else/where --update", 0);
    assert_eq!(files_in(&moved.path("else/where")), checked_out);
}

#[test]
fn renaming_or_deleting_a_definition_names_the_orphan() {
    let sandbox = recorded(SMALL, "");
    sandbox.write("src/main.chiba", SMALL.replace("g()", "h()"));
    let expected = [format!("snapshot-orphan {DEV}/main.g.txt"), format!("snapshot-missing {DEV}/main.h.txt")];
    assert_eq!(faults(&sandbox, "snapshot"), expected);

    sandbox.write("src/main.chiba", "def f(): i64 = 1\n");
    assert_has(
        &sandbox.chiba("snapshot", 1).stderr,
        &["snapshot of `main.g`", "native/dev/main.g.txt:2:6", "1 orphaned"],
    );
    let inode = || fs::metadata(sandbox.path(&format!("{DEV}/main.f.txt"))).unwrap().ino();
    let before = inode();
    sandbox.chiba("snapshot --update", 0);
    assert_eq!((sandbox.list(DEV), inode()), (vec!["main.f.txt".to_owned()], before));

    sandbox.write("src/main.chiba", "");
    sandbox.chiba("snapshot --update", 0);
    assert!(!sandbox.path("snapshots").exists());
}

#[test]
fn swapping_the_examples_plugins_fails_with_the_diff_of_one_scc() {
    let sandbox = Sandbox::new(&[]);
    sandbox.copy_from(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/powers"));
    sandbox.chiba("snapshot", 0);

    let swapped = String::from_utf8(sandbox.read("chiba.toml"))
        .unwrap()
        .replace(r#""const-fold", "domain-rewrite""#, r#""domain-rewrite", "const-fold""#);
    sandbox.write("chiba.toml", swapped);
    let differs = sandbox.error("snapshot", "snapshot-differs");
    assert_eq!((place(&differs).as_str(), &differs["scc"]), ("src/main.chiba:6:1", &json!(["main.area"])));
    assert_has(differs["diff"].as_str().unwrap(), &["\n-before-bir: domain-rewrite rewrite\n"]);
    assert_has(&sandbox.chiba("snapshot --color always", 1).stderr, &["\x1b[32m+before-bir: domain-rewrite decline"]);
}

#[test]
fn a_warm_check_runs_no_step_and_says_what_a_cold_one_says() {
    let tables = |new| scripted::enabling("edit", "edit", &scripted::replacing("main.g", 2, new));
    let sandbox = Sandbox::package(SMALL);
    sandbox.add_plugin("edit");
    let configure = |tables: &str| sandbox.write("chiba.toml", format!("{MANIFEST}{tables}"));
    configure(&tables(3));
    sandbox.chiba("snapshot --update", 0);
    assert_eq!(sandbox.json("snapshot --steps", 0).len(), 1);

    let agree = |count: usize| {
        let [first, second, cold] = ["", "", "--no-cache"].map(|option| {
            let mut messages = sandbox.json(&format!("snapshot {option}"), 1);
            messages.pop();
            messages
        });
        assert_eq!((cold.len(), &first, &second), (count, &cold, &cold));
    };
    configure(&tables(4));
    agree(1);
    sandbox.write("src/main.chiba", SMALL.replace('1', "5"));
    agree(2);
    sandbox.write("src/main.chiba", SMALL);
    configure(&format!("{}[chiba.snapshot]\nlayers = ['bir']\n", tables(3)));
    agree(2);
    configure(&tables(3));
    sandbox.write("edit/plugin.py", scripted::SCRIPT.replace("args[\"new\"]", "\" 9i64\""));
    agree(1);
}

#[test]
fn file_names_are_distinct_and_safe_on_any_file_system() {
    let long = "x".repeat(300);
    let names = ["f", "F", "é", "É", "你", "好", &format!("{long}a"), &format!("{long}b")];
    let mut source: String = names.iter().map(|name| format!("def {name}(): i64 = 1\n")).collect();
    source += "def same[T](x: T): T = x\ndef uses(): i64 = same((1, true))._1 + same([1])[0]\n";
    let sandbox = Sandbox::package(&source);
    for (file, namespace) in ["con", "Con", "lpt1"].iter().enumerate() {
        sandbox.write(&format!("src/{file}.chiba"), format!("namespace {namespace}\ndef f(): i64 = 1\n"));
    }
    sandbox.chiba("snapshot --update --profile NUL", 0);
    sandbox.chiba("snapshot --profile NUL", 0);
    let paths: BTreeSet<String> = snapshots(&sandbox).keys().map(|name| name.to_lowercase()).collect();
    assert_eq!(paths.len(), 14);
    for name in paths.iter().flat_map(|path| path.split('/')) {
        assert!(name.len() < 110 && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-~".contains(c)), "{name}");
        assert!(!["con", "lpt1", "nul"].contains(&name.split('.').next().unwrap()), "{name}");
    }
}

#[test]
fn update_touches_only_its_own_files() {
    let sandbox = recorded(SMALL, "");
    let (f, g) = (format!("{DEV}/main.f.txt"), format!("{DEV}/main.g.txt"));
    let text = sandbox.read(&f);
    sandbox.write("outside/kept.txt", &text);
    sandbox.write(&format!("{DEV}/notes.txt"), "mine");
    sandbox.link(&format!("{DEV}/link.txt"), "../../../outside/kept.txt");
    sandbox.link("snapshots/native/release", "../../outside");
    sandbox.write("src/main.chiba", "def f(): i64 = 3\n");

    let refuses = |words: &str, fault: String| {
        let before = files_in(&sandbox.path(""));
        assert_eq!(faults(&sandbox, words), [fault]);
        assert_eq!(files_in(&sandbox.path("")), before);
    };
    refuses("snapshot --update --release", "snapshot-foreign snapshots/native/release".to_owned());
    sandbox.write(&f, "mine");
    refuses("snapshot --update", format!("snapshot-foreign {f}"));
    sandbox.write(&f, &text);
    sandbox.write(&g, "chiba snapshot, format 2\n");
    refuses("snapshot --update", format!("snapshot-version {g}"));
    sandbox.write(&g, &text);
    sandbox.write("src/main.chiba", ILL_TYPED);
    refuses("snapshot --update", "type-mismatch ".to_owned());
    refuses("snapshot --update src/main.chiba", "no-manifest ".to_owned());

    sandbox.write("src/main.chiba", "def f(): i64 = 3\n");
    sandbox.write("chiba.toml", format!("{MANIFEST}[chiba.snapshot]\nprofiles = ['dev']\n"));
    sandbox.chiba("snapshot --update", 0);
    assert_eq!(sandbox.list(DEV), ["link.txt", "main.f.txt", "notes.txt"]);
    assert_eq!(sandbox.read("outside/kept.txt"), text);
}

#[test]
fn a_users_copy_of_a_snapshot_is_no_orphan() {
    let sandbox = recorded(SMALL, "");
    let copy = format!("{DEV}/main.f (copy).txt");
    sandbox.write(&copy, sandbox.read(&format!("{DEV}/main.f.txt")));
    sandbox.chiba("snapshot --update", 0);
    assert!(sandbox.path(&copy).exists());
}

#[test]
fn the_table_chooses_and_options_narrow() {
    let table = "[features]\nbig = []\n[chiba.snapshot]\ndefinitions = ['*.f']\nlayers = []\n";
    let sandbox = recorded(SMALL, &format!("{table}targets = ['native', 'wasm']\nprofiles = ['dev', 'release']\n"));
    let all = snapshots(&sandbox);
    let folders = ["native/dev", "native/release", "wasm/dev", "wasm/release"];
    assert!(all.keys().eq(&folders.map(|folder| format!("{folder}/main.f.txt"))), "{all:?}");
    assert_eq!(all["wasm/dev/main.f.txt"], "chiba snapshot, format 1\nscc: main.f\nbefore-lir: wasm take-over\n");
    assert_eq!(sandbox.json("snapshot --steps", 0).len(), 1);

    let missing = ["snapshot-missing snapshots/native/dev+big/main.f.txt"];
    assert_eq!(faults(&sandbox, "--target native snapshot --profile dev --features big"), missing);
    assert_eq!(place(&sandbox.error("snapshot --profile other", "snapshot-unlisted")), "chiba.toml:10:13");

    sandbox.write("chiba.toml", format!("{MANIFEST}{table}"));
    sandbox.chiba("snapshot", 0);
    sandbox.write("chiba.toml", format!("{MANIFEST}{table}targets = ['native']\n"));
    assert_eq!(faults(&sandbox, "snapshot").len(), 2);
    sandbox.chiba("snapshot --update", 0);
    assert_eq!((sandbox.list("snapshots").len(), sandbox.list("snapshots/native").len()), (1, 2));
}

#[test]
fn a_mistake_in_the_table_is_shown_at_its_place_and_deletes_nothing() {
    let sandbox = recorded("def kernel(): i64 = 1\n", "");
    for (line, code, column, help) in [
        ("layer = []", "unknown-key", 1, "`layers`"),
        ("layers = ['cri']", "invalid-value", 11, "`cir`"),
        ("targets = ['wsam']", "invalid-value", 12, "`wasm`"),
        ("targets = []", "invalid-value", 11, ""),
        ("profiles = ['relase']", "invalid-value", 13, "`release`"),
        ("definitions = ['[']", "invalid-value", 16, ""),
        ("definitions = ['main.kernl']", "snapshot-pattern", 16, "`main.kernel`"),
    ] {
        sandbox.write("chiba.toml", format!("[chiba.snapshot]\n{line}\n"));
        let error = sandbox.error("snapshot --update", code);
        assert_eq!(place(&error), format!("chiba.toml:2:{column}"));
        assert_has(error["help"].as_str().unwrap_or_default(), &[help]);
    }
    assert_eq!(sandbox.list(DEV), ["main.kernel.txt"]);
}

#[test]
fn a_member_has_the_same_snapshots_from_any_folder_and_each_roots_lowering() {
    let members = ["geo", "one", "two"].map(|name| format!("[[workspace.members]]\npath = '{name}'\n")).concat();
    let (uses, folds) =
        ("[dependencies]\ngeo = { path = '../geo' }\n", "[[chiba.plugins.before-bir]]\nname = 'const-fold'\n");
    let sandbox = Sandbox::new(&[
        ("chiba.workspace.toml", &format!("{members}[chiba.snapshot]\nlayers = []\n")),
        ("geo/chiba.toml", ""),
        ("geo/src/geo.chiba", "namespace geo\ndef same[T](x: T): T = x\ndef sum(): i64 = 1 + 2\n"),
        ("one/chiba.toml", &format!("{uses}[chiba.snapshot]\nlayers = ['cir']\n")),
        ("one/src/main.chiba", "def main(): i64 = geo.same(1)\n"),
        ("two/chiba.toml", &format!("{uses}{folds}")),
        ("two/src/main.chiba", "def main(): i64 = geo.sum()\n"),
    ]);
    sandbox.chiba("snapshot geo --update", 0);
    let geo = files_in(&sandbox.path("geo/snapshots/native/dev"));
    let both = "root: one\nscc: geo.sum\n\nroot: two\nscc: geo.sum\nbefore-bir: const-fold rewrite\n";
    let texts = ["scc: geo.same[i64]\n", both].map(|text| format!("chiba snapshot, format 1\n{text}"));
    assert!(geo.values().eq(&texts), "{geo:?}");
    let missing = ["one", "two"].map(|name| format!("snapshot-missing {name}/{DEV}/main.main.txt"));
    assert_eq!(faults(&sandbox, "snapshot"), missing);

    sandbox.chiba("snapshot --update", 0);
    sandbox.chiba("snapshot one", 0);
    let has_cir = |name| files_in(&sandbox.path(name))[&format!("{DEV}/main.main.txt")].contains("== cir ==");
    assert_eq!(["one", "two"].map(has_cir), [true, false]);
}

#[test]
fn github_gets_annotations_and_no_other_command() {
    let sandbox = Sandbox::new(&[("a,b/chiba.toml", MANIFEST), ("a,b/src/main.chiba", "\ndef f(): String = \"1\"\n")]);
    sandbox.chiba("snapshot a,b --update", 0);
    sandbox.write("a,b/src/main.chiba", "\ndef f(): String = \"100% ##[error]x\"\n");
    sandbox.write(&format!("a,b/{DEV}/old.txt"), "chiba snapshot, format 1\nscc: old\n");
    let run = |words: &str| {
        let mut command = sandbox.command(words);
        command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", sandbox.path(""));
        Ran::expect(command.output().unwrap(), 1)
    };
    let (human, json) = (run("snapshot a,b"), run("snapshot a,b --message-format json"));
    let lines: Vec<&str> = human.stdout.lines().collect();
    assert_eq!((lines.len(), &human.stdout), (2, &json.stderr));
    assert_has(lines[0], &["::error file=a%2Cb/src/main.chiba,line=2,title=snapshot-differs::", "%0A+", "100%25"]);
    assert_has(lines[1], &["::error file=a%2Cb/snapshots/native/dev/old.txt,line=2,"]);
    assert!(!human.stderr.contains("##[") && !json.stdout.contains("##["));
    let messages: Vec<Value> = json.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_has(messages[1]["diff"].as_str().unwrap(), &["##[error]x"]);

    sandbox.add_plugin("a,b/loud");
    sandbox.write("a,b/loud/plugin.py", scripted::SCRIPT.replace("\"refused\"", "\"no\\n::add-mask::x\""));
    sandbox.write("a,b/chiba.toml", scripted::enabling("loud", "loud", "action = 'refuse'"));
    let refused = run("snapshot a,b");
    assert_has(&refused.stderr, &["\\::add-mask"]);
    assert!(refused.stdout.lines().all(|line| line.starts_with("::error file=")), "{}", refused.stdout);
}

#[test]
fn people_see_a_few_of_many_failures_and_json_has_them_all() {
    let sandbox = Sandbox::package(&String::from_iter((0..100).map(|n| format!("def f{n}(): i64 = 1\n"))));
    let shown = sandbox.chiba("snapshot", 1).stderr;
    assert_eq!(shown.matches("error[snapshot-missing]").count(), 21);
    assert_has(&shown, &["and 80 more", "100 missing"]);
    assert_eq!(faults(&sandbox, "snapshot").len(), 100);

    let long = "x".repeat(5000);
    sandbox.write(&format!("{DEV}/main.f0.txt"), format!("chiba snapshot, format 1\n{long}{}", "\ny".repeat(300)));
    assert_has(&sandbox.chiba("snapshot", 1).stderr, &["x… and 4601 more bytes\n", " more lines\n"]);
    assert_has(sandbox.json("snapshot", 1)[0]["diff"].as_str().unwrap(), &[&long]);
}
