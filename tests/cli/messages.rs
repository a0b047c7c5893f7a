//! What the compiler says, as JSON and to people.

use serde_json::{Value, json};

use crate::sandbox::{EXECUTABLE, ILL_TYPED, MANIFEST, Sandbox, assert_has, exiting, place};

const STEPS: [&str; 5] = ["cir", "plugin", "bir", "lir", "code"];

#[test]
fn a_diagnostic_has_its_code_and_a_range_in_characters() {
    let sandbox = Sandbox::package("\u{FEFF}def 你好(): i64 = true\r\n");
    let diagnostic = sandbox.error("check", "type-mismatch");
    assert_eq!(place(&diagnostic), "src/main.chiba:1:17");
    assert_eq!([&diagnostic["end_line"], &diagnostic["end_column"]], [1, 21]);
    assert_eq!([&diagnostic["kind"], &diagnostic["severity"]], ["diagnostic", "error"]);
    assert!(diagnostic["message"].is_string() && diagnostic["notes"].is_array());
}

#[test]
fn a_failure_before_any_step_has_no_place_and_still_finishes() {
    let messages = Sandbox::new(&[]).json("build missing.chiba", 1);
    assert!(["file", "line", "column"].iter().all(|key| messages[0].get(key).is_none()));
    assert_eq!(messages[1]["executed"], json!({ "cir": 0, "plugin": 0, "bir": 0, "lir": 0, "code": 0 }));
    assert!(messages[1]["ms"].is_number());
}

#[test]
fn steps_name_their_scc_and_add_up_to_executed() {
    let sandbox = Sandbox::package(
        "def odd(n: i64): bool = n != 0 && even(n - 1)
        def even(n: i64): bool = n == 0 || odd(n - 1)
        def same[T](value: T): T = value
        def main(): i64 = if same(even(4)) { 0 } else { 1 }",
    );
    sandbox.write("chiba.toml", format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = \"const-fold\"\n"));
    let messages = sandbox.json("build --steps", 0);
    let finished = messages.last().unwrap();
    assert_eq!(finished["output"], EXECUTABLE);
    for step in STEPS {
        assert_eq!(finished["executed"][step], messages.iter().filter(|message| message["step"] == step).count());
    }
    let pair: Vec<_> = messages.iter().filter(|message| message["scc"] == json!(["main.even", "main.odd"])).collect();
    assert_eq!(pair.iter().map(|message| &message["step"]).collect::<Vec<&Value>>(), STEPS);
    assert_eq!([&pair[1]["hook"], &pair[1]["plugin"], &pair[1]["outcome"]], ["before-bir", "const-fold", "decline"]);
    assert_eq!(*pair[2], json!({ "kind": "step", "step": "bir", "scc": ["main.even", "main.odd"] }));
    assert!(messages.contains(&json!({ "kind": "step", "step": "bir", "scc": ["main.same"], "type_args": ["bool"] })));
    assert_eq!(sandbox.json("build", 0).len(), 1);
}

#[test]
fn people_see_the_source_line_and_a_count_on_standard_error() {
    let ran = Sandbox::new(&[("demo/a.chiba", ILL_TYPED)]).chiba("check demo/a.chiba", 1);
    assert_eq!(ran.stdout, "");
    assert_has(&ran.stderr, &["error[type-mismatch]: ", "--> demo/a.chiba:1:19", ILL_TYPED, "^^^^", "1 error\n"]);
}

#[test]
fn quiet_leaves_only_diagnostics() {
    let sandbox = Sandbox::package(&exiting(0));
    assert_has(&sandbox.chiba("build", 0).stderr, &["Finished", EXECUTABLE]);
    assert_eq!(sandbox.chiba("build --quiet", 0).stderr, "");
    sandbox.write("src/main.chiba", ILL_TYPED);
    assert_has(&sandbox.chiba("build --quiet", 1).stderr, &["type-mismatch"]);
}

#[test]
fn escapes_come_from_color_and_never_from_the_source() {
    let sandbox = Sandbox::package("def main(): i64 = true // \u{1b}[2J \u{9b}2J\n");
    assert!(!sandbox.chiba("check", 1).stderr.contains(['\u{1b}', '\u{9b}']));
    let coloured = sandbox.chiba("check --color always", 1).stderr;
    assert!(coloured.contains('\u{1b}') && !coloured.contains("\u{1b}[2J"), "{coloured:?}");
}
