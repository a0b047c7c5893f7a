//! The trace of `--timings`.

use serde_json::{Value, json};

use crate::sandbox::{MANIFEST, Sandbox, exiting};
use crate::watch::Watch;

const TRACE: &str = "traces/a.json";

fn events(sandbox: &Sandbox) -> Vec<Value> {
    let mut trace: Value = serde_json::from_slice(&sandbox.read(TRACE)).unwrap();
    serde_json::from_value(trace["traceEvents"].take()).unwrap()
}

fn named<'a>(events: &'a [Value], name: &str) -> Vec<&'a Value> {
    events.iter().filter(|event| event["name"] == name).collect()
}

#[test]
fn a_trace_has_each_phase_step_and_call() {
    let sandbox = Sandbox::package("def same(x) = x\ndef main(): i64 = same({ größe: 3 }).größe\n");
    sandbox.write("chiba.toml", format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = 'const-fold'\n"));
    let finished = sandbox.json(&format!("build --timings {TRACE}"), 0).remove(0);
    let events = events(&sandbox);
    for phase in ["Build", "Reading", "Restoring", "Parsing", "Checking", "Lowering", "Generating", "Linking", "Saving"]
    {
        assert_eq!(named(&events, phase).len(), 1, "{phase}");
    }
    let threads: Vec<_> = named(&events, "thread_name").iter().map(|event| &event["tid"]).collect();
    for (name, step) in [("cir", "cir"), ("const-fold", "plugin"), ("bir", "bir"), ("lir", "lir"), ("code", "code")] {
        let spans = named(&events, name);
        assert_eq!(finished["executed"][step], spans.len(), "{name}");
        assert!(
            spans.iter().all(|span| span["ph"] == "X" && span["dur"].is_number() && threads.contains(&&span["tid"]))
        );
        assert!(spans.iter().any(|span| span["args"]["scc"] == json!(["main.main"])));
        assert!(spans.iter().any(|span| span["args"]["scc"][0].as_str().unwrap().contains("größe")));
    }
}

#[test]
fn under_watch_a_trace_is_whole_after_each_build() {
    let sandbox = Sandbox::package(&exiting(0));
    let mut watch = Watch::start(&sandbox, &format!("build --no-cache --timings {TRACE}"));
    watch.next();
    let first = events(&sandbox);
    for edits in 1..=3 {
        sandbox.write("src/main.chiba", exiting(edits));
        watch.next();
        let now = events(&sandbox);
        assert!(now.starts_with(&first));
        assert_eq!(named(&now[first.len()..], "code").len(), usize::from(edits));
    }
    assert_eq!(watch.signal(libc::SIGINT), Some(0));
    assert_eq!(named(&events(&sandbox), "Build").len(), 4);
}

#[test]
fn a_trace_never_replaces_an_input_or_a_folder() {
    let sandbox = Sandbox::package(&exiting(0));
    sandbox.link("alias", "src/main.chiba");
    for path in ["src/main.chiba", "chiba.toml", "alias", "src"] {
        sandbox.error(&format!("check --timings {path}"), "bad-output");
    }
    sandbox.error("check --timings chiba.toml/a.json", "io");
    sandbox.chiba("run", 0);
}
