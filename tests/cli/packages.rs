//! Workspaces, dependencies, features and profiles.

use serde_json::{Value, json};

use crate::sandbox::{ILL_TYPED, Sandbox, assert_has, exiting, place};
use crate::scripted::{description, enabling, replacing, table};
use crate::watch::Watch;

const MEMBERS: &str = "[[workspace.members]]\npath = 'app'\n[[workspace.members]]\npath = 'geo'\n";
const NEEDS_GEO: &str = "[dependencies]\ngeo = { path = '../geo' }\n";
const GEO: &str = "namespace geo\ndef size(): i64 = 20\ndef unused(): i64 = 0\n";

/// The program in `app` exits with 1 plus the 20 of the library in `geo`.
fn packages() -> Sandbox {
    Sandbox::new(&[
        ("app/chiba.toml", NEEDS_GEO),
        ("app/src/main.chiba", "def main(): i64 = geo.size() + 1\n"),
        ("geo/chiba.toml", ""),
        ("geo/src/geo.chiba", GEO),
    ])
}

fn workspace(more: &str) -> Sandbox {
    let sandbox = packages();
    sandbox.write("chiba.workspace.toml", format!("{MEMBERS}{more}"));
    sandbox
}

fn has_step(messages: &[Value], member: &str) -> bool {
    messages.iter().any(|message| message["scc"][0] == member)
}

#[test]
fn a_member_builds_alone_and_lowers_only_what_it_needs() {
    let sandbox = workspace("");
    let alone = sandbox.json("build app --steps", 0);
    assert!(has_step(&alone, "geo.size") && !has_step(&alone, "geo.unused"));
    assert_eq!(alone.last().unwrap()["output"], "target/native/dev/app");
    let whole = sandbox.json("build --steps", 0);
    assert!(has_step(&whole, "geo.unused"));
    assert_eq!(whole.last().unwrap()["output"], "app/target/native/dev/app");
    sandbox.chiba("run", 21);
}

#[test]
fn each_program_of_a_workspace_is_built_and_none_is_chosen_silently() {
    let sandbox = workspace("");
    sandbox.write("geo/src/main.chiba", exiting(5));
    let finished = sandbox.json("build", 0).remove(0);
    let outputs = ["app/target/native/dev/app", "geo/target/native/dev/geo"];
    assert_eq!([&finished["output"], &finished["outputs"]], [&Value::Null, &json!(outputs)]);
    assert_eq!(outputs.map(|output| sandbox.status_of(output)), [21, 5]);
    for words in ["run", "build --out program"] {
        assert_has(&sandbox.error(words, "many-programs").to_string(), &["`app`, `geo`"]);
    }
    assert_has(&sandbox.chiba("emit cir --def main.main", 0).stdout, &["// root app", "// root geo"]);
}

#[test]
fn a_watch_patches_every_program_or_none() {
    let sandbox = workspace("");
    sandbox.write("geo/src/main.chiba", "namespace tool\n#[entry]\ndef start(): i64 = 5\n");
    let statuses = || ["app/target/native/dev/app", "geo/target/native/dev/geo"].map(|it| sandbox.status_of(it));
    let watch = Watch::start(&sandbox, "build");
    watch.next();
    let unknown =
        "namespace tool\ndef nope(): i64 = extern \"C\" \"nope\"\n#[entry]\ndef start(): i64 = unsafe { nope() }\n";
    for (file, text, expected) in [
        ("geo/src/geo.chiba", GEO.replace("20", "30"), [31, 5]),
        ("geo/src/main.chiba", unknown.to_owned(), [31, 5]),
        ("app/src/main.chiba", exiting(2), [31, 5]),
        ("geo/src/main.chiba", unknown.replace("unsafe { nope() }", "6"), [2, 6]),
    ] {
        sandbox.write(file, text);
        watch.next();
        assert_eq!(statuses(), expected);
    }
}

#[test]
fn a_shared_error_is_reported_once_and_any_error_stops_all_output() {
    let sandbox = workspace("");
    sandbox.write("geo/src/main.chiba", exiting(5));
    sandbox.write("geo/src/bad.chiba", "namespace geo\ndef bad(): i64 = true\n");
    assert_eq!(place(&sandbox.error("build", "type-mismatch")), "geo/src/bad.chiba:2:18");
    assert_eq!(sandbox.error("build app", "type-mismatch")["file"], "../geo/src/bad.chiba");
    sandbox.write("geo/src/bad.chiba", "");
    sandbox.write("app/src/main.chiba", ILL_TYPED);
    sandbox.error("build", "type-mismatch");
    assert!(!sandbox.path("geo/target").exists());
}

#[test]
fn a_link_that_fails_for_one_root_replaces_no_output() {
    let sandbox = workspace("");
    sandbox.add_plugin("tool");
    sandbox.write("geo/src/main.chiba", "def part(): i64 = 1\ndef main(): i64 = part()\n");
    sandbox.write("geo/chiba.toml", enabling("tool", "../tool", "only = 'main.part', action = 'take-over'"));
    sandbox.json("build", 1);
    assert!(!sandbox.path("app/target/native/dev/app").exists());
}

#[test]
fn a_package_inside_another_keeps_its_own_sources() {
    let sandbox = Sandbox::package("def main(): i64 = geo.size()\n");
    sandbox.write("chiba.toml", "[dependencies]\ngeo = { path = 'src/geo' }\n");
    sandbox.write("src/geo/chiba.toml", "");
    sandbox.write("src/geo/src/geo.chiba", GEO);
    sandbox.write("src/geo/src/main.chiba", exiting(5));
    sandbox.chiba("run", 20);
}

#[test]
fn a_members_chain_replaces_the_workspaces() {
    let sandbox = workspace(&enabling("tool", "tool", &replacing("", 20, 30)));
    sandbox.add_plugin("tool");
    sandbox.chiba("run", 31);
    sandbox.chiba("run app", 31);
    sandbox.write("geo/chiba.toml", table("tool", &replacing("geo.", 20, 40)));
    sandbox.chiba("run", 41);
    sandbox.write("geo/chiba.toml", "[chiba.plugins]\n");
    sandbox.chiba("run", 21);
}

#[test]
fn a_dependency_with_no_chain_goes_through_the_roots() {
    let sandbox = packages();
    sandbox.add_plugin("tool");
    sandbox.write("app/chiba.toml", format!("{NEEDS_GEO}{}", enabling("tool", "../tool", &replacing("geo.", 20, 30))));
    sandbox.chiba("run app", 31);
}

#[test]
fn target_scope_is_for_the_roots_chain_which_members_may_share() {
    let sandbox = workspace(&enabling("tool", "tool", ""));
    sandbox.add_plugin("tool");
    sandbox.write("tool/chiba-plugin.toml", description("tool") + "scope = 'target'\n");
    sandbox.chiba("plugin list", 0);
    sandbox.write("geo/chiba.toml", table("tool", ""));
    assert_eq!(place(&sandbox.error("check", "plugin-scope")), "geo/chiba.toml:2:8");
    sandbox.chiba("plugin list geo", 0);
}

#[test]
fn a_change_to_one_packages_plugins_leaves_the_others_alone() {
    let sandbox = workspace(&enabling("tool", "tool", ""));
    sandbox.add_plugin("tool");
    let watch = Watch::start(&sandbox, "build --steps");
    watch.until_exits_with(21);
    sandbox.write("geo/chiba.toml", table("tool", &replacing("geo.", 20, 30)));
    let build = watch.next();
    assert!(build.steps.iter().all(|step| step["scc"][0].as_str().unwrap().starts_with("geo.")), "{:?}", build.steps);
    assert_eq!([&build.finished["executed"]["plugin"], &build.finished["executed"]["code"]], [2, 1]);
    assert_eq!(sandbox.status_of("app/target/native/dev/app"), 31);
}

#[test]
fn a_watch_follows_dependencies_and_a_new_workspace() {
    let sandbox = packages();
    sandbox.add_plugin("tool");
    let watch = Watch::start(&sandbox, "build app --out program");
    watch.until_exits_with(21);
    sandbox.write("geo/src/geo.chiba", GEO.replace("20", "30"));
    watch.until_exits_with(31);
    sandbox.rename("geo", "away");
    watch.until_fails_with("missing-package");
    sandbox.rename("away", "geo");
    watch.until_exits_with(31);
    sandbox.write("chiba.workspace.toml", format!("{MEMBERS}{}", enabling("tool", "tool", &replacing("geo.", 30, 40))));
    watch.until_exits_with(41);
    sandbox.write("app/chiba.toml", "");
    watch.until_fails_with("unknown-name");
}

#[test]
fn features_reach_dependencies() {
    let sandbox = workspace("");
    let sized = |test, size| format!("#[compile_if({test})]\ndef size(): i64 = {size}\n");
    let sizes = sized("feature=\"big\"", 50) + &sized("not(feature=\"big\")", 20);
    sandbox.write("geo/src/geo.chiba", format!("namespace geo\n{sizes}"));
    sandbox.write("geo/chiba.toml", "[features]\ndefault = ['big']\nbig = []\n");
    sandbox.chiba("run app", 51);
    let entry = |more| format!("[dependencies]\ngeo = {{ path = '../geo', default-features = false{more} }}\n");
    sandbox.write("app/chiba.toml", entry(", features = ['big']"));
    sandbox.chiba("run app", 51);
    sandbox.write("app/chiba.toml", entry("") + "[features]\nroomy = ['geo/big']\n");
    sandbox.chiba("run app", 21);
    for words in ["run app --features roomy", "run app --features geo/big", "run --features big"] {
        sandbox.chiba(words, 51);
    }
    sandbox.error("check app --features big", "unknown-feature");
    assert_eq!(sandbox.error("check --features bgi", "unknown-feature")["help"], "did you mean `big`?");
}

#[test]
fn a_profile_compiles_like_the_one_it_inherits_from() {
    let sandbox = workspace("[profile.bench]\ninherits = 'release'\n");
    sandbox.write("app/src/main.chiba", "def main(): () = println(\"${[1, 2].fold(0, (sum, x) => sum + x * 4)}\")\n");
    let [dev, ci, release, bench] = ["dev", "ci", "release", "bench"].map(|profile| {
        sandbox.chiba(&format!("build --profile {profile}"), 0);
        sandbox.read(&format!("app/target/native/{profile}/app"))
    });
    assert!(dev == ci && release == bench && dev != release);
}

#[test]
fn errors_point_into_the_manifest_that_has_them() {
    let (app, geo, all) = ("app/chiba.toml", "geo/chiba.toml", "chiba.workspace.toml");
    let needs = |entry: &str| format!("[dependencies]\n{entry}\n");
    let plugin = |entry: &str| format!("[plugins.dependencies]\n{entry}\n");
    for (file, text, code, position) in [
        (app, needs("geo = { path = '../gone' }"), "missing-package", "2:16"),
        (app, needs("geo = { path = 'src' }"), "missing-package", "2:16"),
        (app, needs("shapes = { path = '../geo' }"), "name-mismatch", "2:1"),
        (app, needs("geo = { path = '../other/geo' }"), "duplicate-package", "2:16"),
        (app, needs("geo = { path = '../geo', features = ['big'] }"), "unknown-feature", "2:38"),
        (app, format!("{NEEDS_GEO}[features]\na = ['geo/big']"), "unknown-feature", "4:6"),
        (geo, needs("app = { path = '../app' }"), "dependency-cycle", "2:1"),
        (geo, needs("geo = { path = '.' }"), "dependency-cycle", "2:1"),
        (geo, "[pakage]".to_owned(), "unknown-key", "1:2"),
        (geo, table("nothing", ""), "unknown-plugin", "2:8"),
        (geo, plugin("tool = { path = 'gone' }"), "missing-plugin", "2:17"),
        (geo, plugin("loot = { path = '../tool' }"), "name-mismatch", "2:1"),
        (geo, plugin("tool = { path = '../tool', version = '2' }"), "plugin-version", "2:38"),
        (geo, plugin("const-fold = '99'"), "plugin-version", "2:14"),
        (geo, plugin("tool = { git = 'gone' }"), "git", "2:8"),
        (all, format!("{MEMBERS}[[workspace.members]]\npath = 'gone'"), "missing-package", "6:8"),
        (all, format!("{MEMBERS}[[workspace.members]]\npath = './geo'"), "duplicate-package", "6:8"),
        (all, format!("{MEMBERS}{}", table("nothing", "")), "unknown-plugin", "6:8"),
        ("tool/chiba-plugin.toml", description("tool") + "scope = 'all'", "plugin-description", "5:9"),
        ("chiba.lock", "version = 7".to_owned(), "invalid-value", "1:11"),
    ] {
        let sandbox = workspace(&plugin("tool = { path = 'tool' }"));
        sandbox.add_plugin("tool");
        sandbox.write("other/geo/chiba.toml", "");
        sandbox.write(file, &text);
        assert_eq!(place(&sandbox.error("build", code)), format!("{file}:{position}"), "{text}");
    }
}
