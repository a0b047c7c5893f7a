//! Take-overs that the program reaches through a native object.

use std::process::Command;

use chiba_pipeline::ChainEntry;
use chiba_plugin::{Artifact, Hook, Outcome, TakeOver};
use tempfile::TempDir;

use crate::harness::custom::symbols;
use crate::harness::plugins::plugin_for;
use crate::harness::{HOOKS, Project};

const PROGRAM: &str = "\
def twice(n: i64): i64 = n * 2
def first(n: i64, x: f64): i64 = 0
def second(n: i64): i64 = 0
def text(): String = \"a\"
def main(): i64 = first(3, 4.0)
";

fn compile(c: &str) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("a.c"), format!("long main_twice(long), main_second(long);\n{c}")).unwrap();
    assert!(Command::new("cc").args(["-c", "-fPIC", "a.c"]).current_dir(&folder).status().unwrap().success());
    std::fs::read(folder.path().join("a.o")).unwrap()
}

fn native<const N: usize>(name: &'static str, path: &'static str, object: &[u8], calls: [&str; N]) -> ChainEntry {
    let result = TakeOver::default().with_object(Artifact::new("a.o", object)).with_calls(symbols(calls));
    plugin_for(name, path, move |_, _| Outcome::TakeOver(result.clone()))
}

#[test]
fn objects_call_back_into_chiba_and_each_other() {
    let first = compile("long main_first(long n, double x) { return main_twice(n) + main_second(x); }");
    let second = compile("long main_second(long n) { return main_twice(n) + 100; }");
    for hook in HOOKS {
        let chain = [
            native("a", "main.first", &first, ["main.twice", "main.second"]),
            native("b", "main.second", &second, ["main.twice"]),
        ];
        let mut project = Project::new(PROGRAM).with(hook, chain).built();
        assert_eq!(project.run(), 114);
        assert_eq!(project.edit("* 2", "* 3").lowered(), ["main.twice"]);
        assert_eq!(project.run(), 121);
    }
}

#[test]
fn an_object_that_cannot_work_is_its_plugins_error() {
    let object = compile("long main_first(long n, double x) { return main_twice(n); }");
    let mut project = Project::new(PROGRAM);
    for (entry, message) in [
        (native("p", "main.first", b"junk", []), "is not a relocatable ELF object"),
        (native("p", "main.text", &object, []), "counted value"),
        (native("p", "main.first", &object, ["main.text"]), "counted value"),
    ] {
        *project.chain(Hook::BeforeBir) = vec![entry];
        project.check().assert_says(message);
    }
}

#[test]
fn an_object_that_does_not_link_names_its_plugin() {
    let calling = compile("long main_first(long n, double x) { return main_twice(n); }");
    let mut project = Project::new(PROGRAM);
    for object in [&compile("long unrelated(void) { return 1; }"), &calling, &calling[..40]] {
        *project.chain(Hook::BeforeLir) = vec![native("p", "main.first", object, [])];
        project.build().assert_clean();
        let error = project.executable().unwrap_err();
        assert!(error.code == "link" && error.notes.concat().contains("`p` for `main.first`"), "{error:?}");
    }
}
