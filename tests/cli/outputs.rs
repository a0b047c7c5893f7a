//! What a build writes, and what it leaves alone.

use crate::sandbox::{EXECUTABLE, ILL_TYPED, MANIFEST, Sandbox, exiting};

#[test]
fn each_profile_has_its_folder() {
    let sandbox = Sandbox::package(&exiting(7));
    for (option, profile) in [("", "dev"), ("--release", "release"), ("--profile ci", "ci")] {
        sandbox.chiba(&format!("build {option}"), 0);
        assert_eq!(sandbox.status_of(&format!("target/native/{profile}/app")), 7);
    }
}

#[test]
fn out_says_where_the_executable_goes() {
    let sandbox = Sandbox::package(&exiting(7));
    assert_eq!(sandbox.json("build --out bin/tool", 0)[0]["output"], "bin/tool");
    assert_eq!(sandbox.status_of("bin/tool"), 7);
    assert_eq!(sandbox.list("bin"), ["tool"]);
}

#[test]
fn out_never_replaces_an_input_or_a_folder() {
    let sandbox = Sandbox::package(&exiting(7));
    sandbox.write("linked.txt", "// a source by way of a link\n");
    sandbox.link("src/linked.chiba", "../linked.txt");
    for out in ["src/main.chiba", "src/../chiba.toml", "linked.txt", "src"] {
        sandbox.error(&format!("build --out {out}"), "bad-output");
    }
    assert_eq!(sandbox.read("src/main.chiba"), exiting(7).as_bytes());
    assert_eq!(sandbox.read("chiba.toml"), MANIFEST.as_bytes());
}

#[test]
fn a_lone_file_leaves_nothing_beside_itself() {
    let sandbox = Sandbox::new(&[("a.chiba", &exiting(7))]);
    sandbox.chiba("run a.chiba", 7);
    assert!(sandbox.list("../tmp").is_empty());
    let finished = sandbox.json("build a.chiba", 0).remove(0);
    assert_eq!(sandbox.status_of(finished["output"].as_str().unwrap()), 7);
    assert_eq!(sandbox.list(""), ["a.chiba"]);
}

#[test]
fn the_previous_output_outlives_bad_source_and_a_bad_manifest() {
    let sandbox = Sandbox::package(&exiting(7));
    sandbox.chiba("build", 0);
    sandbox.write("src/main.chiba", ILL_TYPED);
    sandbox.chiba("run", 1);
    sandbox.write("src/main.chiba", exiting(8));
    sandbox.write("chiba.toml", "[package");
    sandbox.chiba("build", 1);
    assert_eq!(sandbox.status_of(EXECUTABLE), 7);
}

#[test]
fn the_executable_depends_on_neither_the_folder_nor_the_jobs() {
    let main = "def main(): () = println(\"${shapes.total([1, 2, 3])} ${[1.5].map((x) => x * 2.0)[0]}\")\n";
    let shapes = "namespace shapes\ndef total(xs: Array[i64]): i64 = xs.fold(0, (sum, x) => sum + x)\n";
    let executables = [1, 1, 2, 2, 2, 3, 4, 5, 8, 16].map(|jobs| {
        let sandbox = Sandbox::package(main);
        sandbox.write("src/shapes.chiba", shapes);
        assert_eq!(sandbox.chiba(&format!("run -j {jobs}"), 0).stdout, "6 3.0\n");
        sandbox.read(EXECUTABLE)
    });
    assert!(executables.iter().all(|bytes| *bytes == executables[0]));
}

#[test]
fn out_for_a_library_warns_that_nothing_is_written() {
    let sandbox = Sandbox::package("def f(): i64 = 1\n");
    let warning = &sandbox.json("build --out app", 0)[0];
    assert_eq!([&warning["severity"], &warning["code"]], ["warning", "no-entry"]);
    assert!(!sandbox.path("app").exists());
}
