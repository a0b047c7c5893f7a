//! Plugins in other processes: how they fail, how they are watched, and `chiba plugin`.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{MANIFEST, Ran, Sandbox, assert_has, exiting, place};
use crate::scripted::{SCRIPT, enabling, replacing, table};
use crate::watch::{Watch, send_signal};

const FAILURES: &str = "target/native/dev/failures";

fn package(args: &str) -> Sandbox {
    let sandbox = Sandbox::package(&exiting(1));
    sandbox.add_plugin("tool");
    configure(&sandbox, args);
    sandbox
}

fn configure(sandbox: &Sandbox, args: &str) {
    sandbox.write("chiba.toml", format!("{MANIFEST}{}", enabling("tool", "tool", args)));
}

fn lines(ran: &Ran) -> Vec<Value> {
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_watch_outlives_each_way_to_fail_and_leaves_no_process() {
    let sandbox = package("action = 'refuse'");
    let mut watch = Watch::start(&sandbox, "build");
    let check = |words: &[&str]| assert_has(&watch.next().diagnostics[0].to_string(), words);
    check(&["plugin-error", "`tool`", "refused"]);
    configure(&sandbox, "action = 'junk'");
    check(&["`tool`", "junk"]);
    configure(&sandbox, "action = 'exit'");
    check(&["`tool`", "last words"]);
    sandbox.write("chiba.toml", format!("{MANIFEST}{}timeout-ms = 500", enabling("tool", "tool", "action = 'hang'")));
    check(&["`tool`", "timed out"]);
    configure(&sandbox, "");
    watch.until_exits_with(1);
    assert!(!sandbox.path(FAILURES).exists());
    sandbox.write("tool/plugin.py", SCRIPT.replace("PROTOCOL = 1", "PROTOCOL = 77"));
    let message = watch.next().diagnostics[0]["message"].to_string();
    assert_has(&message, &["`tool`", "77", "1"]);
    assert_eq!(watch.signal(libc::SIGTERM), Some(0));
    sandbox.assert_no_process_is_left("tool");
}

#[test]
fn a_signal_to_a_one_shot_build_leaves_no_process() {
    let sandbox = package("action = 'hang'");
    let mut build = sandbox.command("build").stderr(Stdio::null()).spawn().unwrap();
    sandbox.await_file("tool/target/hanging");
    assert_ne!(send_signal(&mut build, libc::SIGINT), Some(0));
    sandbox.assert_no_process_is_left("tool");
}

#[test]
fn only_a_change_of_code_or_arguments_calls_a_plugin_again() {
    let sandbox = package("");
    sandbox.add_plugin("other");
    let manifest = |args: &str| enabling("other", "other", "") + &enabling("tool", "tool", args);
    sandbox.write("chiba.toml", manifest(&replacing("main.", 1, 2)));
    let watch = Watch::start(&sandbox, "build --steps");
    watch.until_exits_with(2);
    // The plugin's own files cause a rescan, which must not find the manifest half written and so without plugins.
    let save = |text: String| {
        sandbox.write(".saving", text);
        sandbox.rename(".saving", "chiba.toml");
    };
    save(manifest(&replacing("main.", 1, 2)) + "# a comment\n");
    assert_eq!(watch.next().steps, [] as [Value; 0]);
    let check = |status| {
        let build = watch.next();
        assert!(build.steps.iter().all(|step| step["plugin"] != "other" && step["step"] != "cir"));
        assert_eq!(sandbox.status_of(build.finished["output"].as_str().unwrap()), status);
    };
    save(manifest(&replacing("main.", 1, 3)));
    check(3);
    sandbox.write("tool/plugin.py", SCRIPT.replace("args[\"new\"]", "' ' + open('data/new').read()"));
    watch.until_fails_with("plugin-error");
    for status in [4, 5] {
        sandbox.write("tool/data/new", format!("{status}i64"));
        watch.until_exits_with(status);
    }
}

#[test]
fn a_plugins_file_is_watched_through_a_link() {
    let sandbox = package(&replacing("main.", 1, 2));
    sandbox.write("elsewhere/plugin.py", SCRIPT);
    std::fs::remove_file(sandbox.path("tool/plugin.py")).unwrap();
    sandbox.link("tool/plugin.py", "../elsewhere/plugin.py");
    let watch = Watch::start(&sandbox, "build");
    watch.until_exits_with(2);
    sandbox.write("elsewhere/plugin.py", SCRIPT.replace("args[\"new\"]", "' 3i64'"));
    watch.until_exits_with(3);
}

#[test]
fn the_answers_of_a_plugin_that_was_saved_during_the_build_are_not_kept() {
    let sandbox = package("");
    sandbox.add_plugin("slow");
    sandbox
        .write("slow/plugin.py", SCRIPT.replace("return {\"outcome\": \"error\", \"message\": \"refused\"}", "pass"));
    let slow = enabling("slow", "slow", "only = '', action = 'gate'");
    sandbox.write("chiba.toml", slow + &enabling("tool", "tool", &replacing("main.", 1, 2)));
    sandbox.write("slow/target/shut", "");
    let build = sandbox.command("run --quiet").stdout(Stdio::piped()).spawn().unwrap();
    sandbox.await_file("slow/target/waiting");
    sandbox.write("tool/plugin.py", SCRIPT.replace("args[\"new\"]", "' 3i64'"));
    std::fs::remove_file(sandbox.path("slow/target/shut")).unwrap();
    Ran::expect(build.wait_with_output().unwrap(), 3);
    sandbox.write("tool/plugin.py", SCRIPT);
    sandbox.chiba("run", 2);
}

#[test]
fn a_save_cancels_a_build_whose_steps_count_towards_the_next() {
    let sandbox = package("only = 'main.stuck', action = 'hang'");
    sandbox.write("src/main.chiba", exiting(1) + "def stuck(): i64 = 0\n");
    let watch = Watch::start(&sandbox, "build --steps");
    sandbox.await_file("tool/target/hanging");
    sandbox.write("src/main.chiba", exiting(2));
    let build = watch.next();
    assert_eq!(build.finished["ok"], true);
    assert!(build.steps.iter().any(|step| step["scc"][0] == "main.stuck"));
    assert_eq!(build.finished["executed"]["cir"], build.steps.iter().filter(|step| step["step"] == "cir").count());
}

#[test]
fn a_plugin_that_changes_its_own_code_still_lets_builds_end() {
    let sandbox = package("");
    sandbox.write("tool/plugin.py", SCRIPT.replace(".litter", "litter"));
    let watch = Watch::start(&sandbox, "check");
    watch.until_fails_with("restless-plugin");
}

#[test]
fn a_reason_shows_in_steps_and_a_warning_names_its_plugin() {
    let sandbox = package("action = 'remark'");
    let messages = sandbox.json("check --steps", 0);
    assert!(messages.iter().any(|step| step["outcome"] == "decline" && step["reason"] == "not mine"));
    let warning = messages.iter().find(|message| message["severity"] == "warning").unwrap();
    assert_eq!(
        json!([warning["plugin"], warning["hook"], warning["scc"]]),
        json!(["tool", "before-bir", ["main.main"]])
    );
    assert_has(&sandbox.chiba("check --steps --no-cache", 0).stderr, &["decline: not mine", "mind this"]);
}

#[test]
fn people_see_three_errors_of_one_cause_and_a_count() {
    let sandbox = package("action = 'refuse'");
    sandbox.write("src/main.chiba", String::from_iter((0..8).map(|index| format!("def f{index}(): i64 = 0\n"))));
    assert_eq!(sandbox.json("check", 1).len(), 8 + 1);
    let stderr = sandbox.chiba("check", 1).stderr;
    assert_eq!(stderr.matches("chiba plugin replay").count(), 3);
    assert_has(&stderr, &["failed on 5 more units: refused", "8 errors"]);
    assert_eq!(sandbox.list(FAILURES).len(), 3);
}

#[test]
fn the_printed_command_replays_a_failure_with_the_plugin_as_it_is_now() {
    let sandbox = Sandbox::new(&[("it's $here/src/main.chiba", &exiting(1))]);
    sandbox.add_plugin("tool");
    sandbox.write("it's $here/chiba.toml", enabling("tool", "../tool", "action = 'exit'"));
    let mut check = sandbox.command("check --message-format json");
    let error = lines(&Ran::expect(check.arg("it's $here").output().unwrap(), 1)).remove(0);
    assert_eq!(place(&error), "src/main.chiba:1:5");
    let saved: Value =
        serde_json::from_slice(&sandbox.read(&format!("it's $here/{FAILURES}/1-tool-main.main.json"))).unwrap();
    let request: Value = serde_json::from_str(saved["request"].as_str().unwrap()).unwrap();
    assert_eq!(request["params"]["scc"], json!(["main.main"]));

    let (_, pasted) = error["help"].as_str().unwrap().split_once("run: ").unwrap();
    let folder = Path::new(env!("CARGO_BIN_EXE_chiba")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let replay = |rest: &str, status| {
        sandbox.write("tool/plugin.py", SCRIPT.replace("sys.exit(\"last words\")", rest));
        let output = Command::new("sh").args(["-c", pasted]).env("PATH", &path).current_dir(sandbox.path("")).output();
        Ran::expect(output.unwrap(), status).stdout
    };
    let rewrite = |new| format!("return {{'outcome': 'rewrite', 'ir': params['ir'].replace('1i64', '{new}')}}");
    assert_has(&replay("sys.exit('last words')", 1), &["`main.main`: tool at before-bir, error", "last words"]);
    assert_has(&replay(&rewrite("true"), 1), &["not valid IR"]);
    assert_has(&replay(&rewrite("7i64"), 0), &["rewrite", "7i64"]);
}

#[test]
fn a_saved_call_is_replayed_in_another_checkout() {
    let main = "def same[T](x: T): T = x\ndef main(): i64 = same(1)";
    let sandbox = Sandbox::new(&[("old/src/main.chiba", main)]);
    sandbox.add_plugin("old/tool");
    sandbox.write(
        "old/chiba.toml",
        MANIFEST.to_owned() + &enabling("tool", "tool", "only = 'main.same', action = 'refuse'"),
    );
    let error = sandbox.error("check old", "plugin-error");
    sandbox.rename("old", "new");
    let saved = format!("new/{FAILURES}/1-tool-main.same.json");
    sandbox.write("call.json", sandbox.read(&saved));
    for words in [&*saved, "call.json --package new"] {
        let outcome = sandbox.chiba(&format!("plugin replay {words} --message-format json"), 1).stdout;
        let outcome: Value = serde_json::from_str(&outcome).unwrap();
        assert_eq!(
            json!([outcome["message"], outcome["scc"], outcome["type_args"]]),
            json!(["refused", error["scc"], ["i64"]])
        );
    }
}

#[test]
fn a_condition_that_can_never_hold_gets_a_warning() {
    let sandbox = Sandbox::new(&[("app/src/main.chiba", &exiting(0)), ("other/src/a.chiba", "namespace a")]);
    sandbox.write("other/chiba.toml", "[features]\nslow = []\n");
    let warnings = |path: &str, of_app: &str, of_workspace: &str| {
        let chain = |when: &str| {
            if when.is_empty() { String::new() } else { format!("{}when = {{ {when} }}\n", table("const-fold", "")) }
        };
        sandbox.write("app/chiba.toml", format!("[features]\nfast = []\n{}", chain(of_app)));
        let members = "[[workspace.members]]\npath = 'app'\n[[workspace.members]]\npath = 'other'\n";
        sandbox.write("chiba.workspace.toml", format!("{members}{}", chain(of_workspace)));
        let messages = sandbox.json(&format!("check {path}"), 0);
        let found = messages.iter().filter(|it| it["code"] == "idle-plugin");
        Vec::from_iter(found.map(|it| format!("{} {}", place(it), it["help"].as_str().unwrap())))
    };
    assert_eq!(warnings("app", "feature = 'fsat'", ""), ["chiba.toml:6:20 did you mean `fast`?"]);
    assert_eq!(warnings("app", "", "target = 'natvie'"), ["../chiba.workspace.toml:8:19 did you mean `native`?"]);
    assert_eq!(warnings(".", "", "feature = 'slwo'"), ["chiba.workspace.toml:8:20 did you mean `slow`?"]);
    for path in ["app", "."] {
        assert!(
            warnings(path, "feature = 'fast', target = 'wasm32-wasip1', profile = 'any'", "feature = 'slow'")
                .is_empty()
        );
    }
}

#[test]
fn replay_refuses_what_is_no_recording_of_its_format() {
    let deep = format!("{{\"format\":1,\"recording\":{}{}}}", "[".repeat(300_000), "]".repeat(300_000));
    let sandbox = Sandbox::new(&[("junk", "junk"), ("newer", "{\"format\":2}"), ("deep", &deep)]);
    for (file, words) in [("junk", "not a saved call"), ("newer", "format 2"), ("deep", "deeply"), ("gone", "read")] {
        assert_has(&sandbox.chiba(&format!("plugin replay {file}"), 1).stderr, &[words]);
    }
}

#[test]
fn list_shows_chains_then_what_when_left_out_then_the_rest() {
    let sandbox = package("");
    let folding = table("const-fold", "") + "when = { profile = 'release' }\n";
    sandbox.write("chiba.toml", format!("{MANIFEST}{folding}{}", enabling("tool", "tool", "level = 1")));
    let listed = lines(&sandbox.chiba("plugin list --message-format json", 0));
    let tool = json!({ "hook": "before-bir", "name": "tool", "version": "1.0.0", "source": "path tool",
        "scope": "scc", "args": { "level": 1 }, "timeout_ms": 30000 });
    assert_eq!([&listed[0]["package"], &listed[0]["plugins"]], [&json!("app"), &json!([tool])]);
    assert_eq!(listed[0]["left_out"][0]["when"], json!({ "profile": "release" }));
    assert!(listed[1..].iter().any(|other| other["kind"] == "available" && other["name"] == "simplify-cfg"));
    let text = sandbox.chiba("plugin list --release", 0).stdout;
    assert!(
        text.find("const-fold").unwrap() < text.find("tool 1.0.0").unwrap() && !text.contains("left out"),
        "{text}"
    );
    assert!(!sandbox.path("tool/target").exists());
}

#[test]
fn a_plugin_from_a_path_may_take_a_built_ins_name() {
    let sandbox = Sandbox::package(&exiting(1));
    sandbox.add_plugin("const-fold");
    sandbox.write("chiba.toml", enabling("const-fold", "const-fold", &replacing("main.", 1, 2)));
    sandbox.chiba("run", 2);
    sandbox.assert_no_process_is_left("const-fold");
}

#[test]
fn a_new_plugin_runs_with_the_lines_that_are_printed() {
    for (name, hook) in [("json", "before-bir"), ("my-audit", "before-lir")] {
        let sandbox = Sandbox::package(&exiting(1));
        let advice = sandbox.chiba(&format!("plugin new tools/{name} --hook {hook}"), 0).stdout;
        sandbox.write("chiba.toml", format!("{MANIFEST}{advice}"));
        sandbox.chiba("run", 1);
        sandbox.write("chiba.toml", format!("{MANIFEST}{advice}args = {{ forbid = ['main.main'] }}"));
        let error = sandbox.error("build", "plugin-error");
        assert_eq!([&error["plugin"], &error["hook"]], [name, hook]);
    }
}

#[test]
fn new_makes_a_rust_plugin_and_replaces_nothing() {
    let sandbox = Sandbox::new(&[("used/notes", "mine")]);
    sandbox.chiba("plugin new audit --lang rust", 0);
    assert_has(&String::from_utf8(sandbox.read("audit/src/main.rs")).unwrap(), &["fn before_bir", "serve("]);
    for words in ["audit", "used", "a\"b", "other --lang rust --chiba-plugin used"] {
        sandbox.chiba(&format!("plugin new {words}"), 1);
    }
    assert_eq!(sandbox.list(""), ["audit", "used"]);
}
