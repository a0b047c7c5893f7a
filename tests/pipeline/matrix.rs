//! Each outcome, at each hook, in each scope, in this process and in another.

use std::collections::BTreeMap;

use chiba_pipeline::ChainEntry;
use chiba_plugin::{Error, Outcome, Scope};
use chiba_plugin_process::{Code, Description, ProcessPlugin};
use tempfile::TempDir;

use crate::harness::custom::{Custom, as_host};
use crate::harness::plugins::{declining, entry};
use crate::harness::{HOOKS, MAIN, Project};

/// An outcome; the steps of the subject and of its host code at each hook; and the program's exit status.
type Row = (&'static str, [[&'static str; 2]; 2], Option<i32>);

const ROWS: [Row; 4] = [
    (
        "decline",
        [["cir p=decline next=decline bir lir code", ""], ["cir bir p=decline next=decline lir code", ""]],
        Some(1),
    ),
    (
        "rewrite",
        [["cir p=rewrite next=decline bir lir code", ""], ["cir bir p=rewrite next=decline lir code", ""]],
        Some(2),
    ),
    ("take-over", [["cir p=take-over", "bir lir code"], ["cir bir p=take-over", "lir code"]], Some(3)),
    ("error", [["cir p=error", ""], ["cir bir p=error", ""]], None),
];

const SCRIPT: &str = r#"
import json, sys

def answer(unit, args):
    outcome, old = args["outcome"], args["old"]
    if unit["scc"] != ["main.subject"] or outcome == "decline":
        return {"outcome": "decline"}
    if outcome == "rewrite":
        return {"outcome": outcome, "ir": unit["ir"].replace(str(old), str(old + 1000))}
    if outcome == "take-over":
        return {"outcome": outcome, "host": unit["ir"].replace(str(old), str(old + 2000))}
    return {"outcome": outcome, "message": "not this one"}

for line in sys.stdin:
    request = json.loads(line)
    method, params = request["method"], request["params"]
    if method == "hello":
        result = {"protocol": 1}
    elif method == "run":
        result = answer(params, params["args"])
    else:
        result = {"outcomes": [answer(unit, params["args"]) for unit in params["units"]]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;

fn check(make: impl Fn(Scope) -> ChainEntry) {
    let mut project = Project::of_files(&[]);
    // A new constant makes the subject take all its steps again.
    let mut constants = 1000..;
    for scope in [Scope::Scc, Scope::Package, Scope::Target] {
        let mut plugin = make(scope);
        for (index, hook) in HOOKS.into_iter().enumerate() {
            for ((outcome, steps, status), old) in ROWS.into_iter().zip(&mut constants) {
                let case = format!("{outcome} at {hook:?} in {scope:?}");
                let text = format!("def subject(): i64 = {old}\ndef main(): i64 = subject() / 999");
                project.set_files(BTreeMap::from([(MAIN.into(), text)]));
                plugin.args.extend([("outcome".into(), outcome.into()), ("old".into(), old.into())]);
                HOOKS.into_iter().for_each(|hook| project.chain(hook).clear());
                *project.chain(hook) = vec![plugin.clone(), declining("next")];

                let built = project.build();
                assert_eq!(["main.subject", "`main.subject@p`"].map(|scc| built.steps_of(scc)), steps[index], "{case}");
                assert!(built.steps_of("main.main").contains("p=decline"), "{case}");
                assert_eq!((!built.has_errors()).then(|| project.run()), status, "{case}");
                if status.is_none() {
                    built.assert_reports(&["plugin-error main.chiba:1:5"]).assert_says("not this one");
                }
                assert_eq!(project.build().assert_ran(&[]).diagnostics, built.diagnostics, "{case}");
            }
        }
    }
}

#[test]
fn every_outcome_holds_in_this_process() {
    check(|scope| {
        let plugin = Custom::new("p", scope, |ir, context| {
            let old = i128::from(context.args()["old"].as_i64().unwrap());
            match context.args()["outcome"].as_str().filter(|_| ir.is("main.subject")) {
                Some("rewrite") => ir.replace(old, old + 1000),
                Some("take-over") => as_host(ir.replace(old, old + 2000)),
                Some("error") => Outcome::Error(Error::new("not this one")),
                _ => Outcome::Decline,
            }
        });
        plugin.entry()
    });
}

#[test]
fn every_outcome_holds_in_a_python_process() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("p.py"), SCRIPT).unwrap();
    check(|scope| {
        let keys = "name = 'p'\nversion = '1.0.0'\nhooks = ['before-bir', 'before-lir']\ncommand = ['python3', 'p.py']";
        let description = Description::parse(&format!("{keys}\nscope = '{}'", scope.name())).unwrap();
        let code = Code::read(folder.path(), &description).unwrap();
        entry(ProcessPlugin::new(folder.path().into(), description, code))
    });
}
