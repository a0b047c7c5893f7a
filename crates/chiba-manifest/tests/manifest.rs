//! Manifests from text to chains. In a fixture, `«…»` marks where the one expected error points.

use std::time::Duration;

use chiba_manifest::{Args, Available, DefaultFeatures, Enabled, Error, ErrorKind, Hook, Manifest, Selection};
use serde_json::{Value, json};

struct Fake(&'static str, &'static [Hook]);

impl Available for Fake {
    fn name(&self) -> &str {
        self.0
    }

    fn version(&self) -> &str {
        "1.2.0"
    }

    fn supports(&self, hook: Hook) -> bool {
        self.1.contains(&hook)
    }

    fn check_args(&self, args: &Args) -> Result<(), String> {
        if args.contains_key("bad") { Err("`bad` is refused".to_owned()) } else { Ok(()) }
    }
}

const CATALOG: &[Fake] = &[
    Fake("wasm", &[Hook::BeforeLir]),
    Fake("audit", &Hook::ALL),
    Fake("const-fold", &[Hook::BeforeBir]),
    Fake("gpu-kernel", &[Hook::BeforeBir]),
];
const DEV: Selection<'_> = Selection { profile: "dev", target: &["native", "x86_64-unknown-linux-gnu"], features: &[] };
const RELEASE: Selection<'_> = Selection { profile: "release", ..DEV };

/// Writes out `@bir NAME` and `@lir NAME` lines as tables.
fn expand(fixture: &str) -> String {
    let line = |line: &str| match line.trim().strip_prefix('@').and_then(|rest| rest.split_once(' ')) {
        Some((layer, name)) => format!("[[chiba.plugins.before-{layer}]]\nname = {name}\n"),
        None => format!("{}\n", line.trim()),
    };
    fixture.lines().map(line).collect()
}

fn parse(text: &str) -> Manifest {
    Manifest::parse(text, "folder").unwrap()
}

fn resolve(text: &str, selection: Selection<'_>) -> Result<[Vec<Enabled<'static, Fake>>; 2], Vec<Error>> {
    let chains = Manifest::parse(text, "folder")?.plugins.resolve(CATALOG, selection)?;
    Ok([chains.before_bir, chains.before_lir])
}

#[track_caller]
fn check_chains(fixture: &str, selection: Selection<'_>, expected: [&[&str]; 2]) {
    let chains = resolve(&expand(fixture), selection).unwrap();
    assert_eq!(chains.map(|chain| chain.iter().map(|enabled| enabled.plugin.0).collect::<Vec<_>>()), expected);
}

/// Each fixture is also tried as a Windows editor saves it.
#[track_caller]
fn check_error(fixture: &str, kind: ErrorKind, words: &str) {
    let plain = expand(fixture);
    for marked in [format!("\u{feff}{}", plain.replace('\n', "\r\n")), plain] {
        let span = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
        let errors = resolve(&marked.replace(['«', '»'], ""), RELEASE).err().expect("an error");
        let [error] = &errors[..] else { panic!("{errors:#?}") };
        assert_eq!((error.kind, &error.labels[0].span), (kind, &span), "{error:#?}");
        assert!(format!("{} {:?}", error.message, error.help).contains(words), "{error:#?}");
    }
}

#[test]
fn plugins_alone_make_a_manifest_named_after_its_folder() {
    let fixture = "[chiba.plugins]\norder = ['gpu-kernel', 'wasm', 'default-native']\n@bir 'gpu-kernel'\n@lir 'wasm'";
    check_chains(fixture, DEV, [&["gpu-kernel"], &["wasm"]]);
    assert_eq!(parse(&expand(fixture)).package.name, "folder");
    for (folder, name) in [("a:b", "a_b"), ("", "_"), ("plugins", "plugins_"), ("我的 app", "我的 app")] {
        assert_eq!(Manifest::parse("", folder).unwrap().package.name, name);
    }
}

#[test]
fn order_spans_both_hooks_and_defaults_to_that_of_the_tables() {
    let tables = "@bir 'gpu-kernel'\n@lir 'audit'\n@lir 'wasm'\n@bir 'audit'";
    check_chains(tables, DEV, [&["gpu-kernel", "audit"], &["audit", "wasm"]]);
    let ordered = format!("[chiba.plugins]\norder = ['wasm', 'audit', 'gpu-kernel']\n{tables}");
    check_chains(&ordered, DEV, [&["audit", "gpu-kernel"], &["wasm", "audit"]]);
    check_chains("", DEV, [&[], &[]]);
}

#[test]
fn when_needs_all_its_conditions() {
    let fixture = "[chiba.plugins]\norder = ['audit']\n@bir 'audit'
        when = { profile = 'release', feature = 'fast', target = 'native' }";
    let all = Selection { features: &["fast".to_owned()], ..RELEASE };
    check_chains(fixture, all, [&["audit"], &[]]);
    for selection in [RELEASE, Selection { profile: "dev", ..all }, Selection { target: &["wasm"], ..all }] {
        check_chains(fixture, selection, [&[], &[]]);
    }
}

#[test]
fn profile_arguments_are_merged_over_the_others() {
    let text = expand(
        "@bir 'audit'\nversion = '1.1'\ntimeout-ms = 5_000
        args = { level = 0x10, list = [1.5, true], deep = { a = 'x', b = -1 } }
        profile.release.args = { list = [], deep = { b = 2 } }\n@lir 'wasm'",
    );
    let args = |selection| Value::Object(resolve(&text, selection).unwrap()[0][0].args.clone());
    assert_eq!(args(DEV), json!({ "level": 16, "list": [1.5, true], "deep": { "a": "x", "b": -1 } }));
    assert_eq!(args(RELEASE), json!({ "level": 16, "list": [], "deep": { "a": "x", "b": 2 } }));
    assert_eq!(resolve(&text, DEV).unwrap().map(|chain| chain[0].timeout), [5, 30].map(Duration::from_secs));
}

#[test]
fn unknown_names_get_the_nearest_one() {
    use ErrorKind::{UnknownFeature, UnknownKey, UnknownPlugin};
    check_error("[«pakage»]", UnknownKey, "did you mean `package`");
    check_error("[package]\n«nmae» = 'a'", UnknownKey, "did you mean `name`");
    check_error("[[chiba.plugins.«before_bir»]]", UnknownKey, "did you mean `before-bir`");
    check_error("[plugins]\n«order» = []", UnknownKey, "[chiba.plugins]");
    check_error("@bir 'audit'\nwhen = { «features» = 'a' }", UnknownKey, "did you mean `feature`");
    check_error("@bir 'audit'\nprofile.dev.«arg» = {}", UnknownKey, "did you mean `args`");
    check_error("chiba.plugins.order = []\n[features]\nfast = []\ndefault = [«'fsat'»]", UnknownFeature, "`fast`");
    check_error("[chiba.plugins]\norder = ['const-fold']\n@bir «'constfold'»", UnknownPlugin, "mean `const-fold`");
    check_error("[chiba.plugins]\norder = [«'constfold'»]\n@bir 'const-fold'", UnknownPlugin, "mean `const-fold`");
    check_error("@bir «'zzz'»", UnknownPlugin, "`audit`, `const-fold`");
}

#[test]
fn order_must_agree_with_the_tables() {
    use ErrorKind::{DuplicatePlugin, PluginOrder};
    check_error("@bir 'audit'\n@lir 'audit'\n@bir «'audit'»", DuplicatePlugin, "`before-bir` twice");
    check_error("[chiba.plugins]\norder = ['audit', «'audit'»]\n@bir 'audit'", DuplicatePlugin, "`order` twice");
    check_error("[chiba.plugins]\norder = []\n@bir «'audit'»\n@lir 'audit'", PluginOrder, "missing from `order`");
    check_error("[chiba.plugins]\norder = [«'audit'»]", PluginOrder, "not enabled");
    check_error("[chiba.plugins]\norder = [«'default-native'», 'wasm']\n@lir 'wasm'", PluginOrder, "only be last");
}

#[test]
fn a_plugin_must_fit_its_entry() {
    use ErrorKind::{PluginArgs, PluginVersion, WrongHook};
    check_error("@bir «'wasm'»\nwhen = { profile = 'other' }", WrongHook, "before-lir");
    check_error("@lir 'wasm'\nversion = «'2'»", PluginVersion, "1.2.0");
    check_error("@lir 'wasm'\nargs = «{ bad = 1 }»\nprofile.release.args = { a = 1 }", PluginArgs, "is refused");
    check_error("@lir 'wasm'\nargs = { a = 1 }\nprofile.release.args = «{ bad = 1 }»", PluginArgs, "is refused");
}

#[test]
fn values_of_the_wrong_shape_are_errors() {
    use ErrorKind::{InvalidValue, MissingKey, Syntax};
    check_error("[package]\nname = 'a'\n«name» = 'b'", Syntax, "duplicate");
    check_error("«[[chiba.plugins.before-bir]]»", MissingKey, "`name`");
    check_error("«[chiba.plugins.before-bir]»\nname = 'audit'", InvalidValue, "[[chiba.plugins.before-bir]]");
    check_error("[package]\nname = «1»", InvalidValue, "expected a string, found an integer");
    check_error("[package]\nname = «'../up'»", InvalidValue, "'/'");
    check_error("[package]\nname = 'a'\nversion = «'one'»", InvalidValue, "semantic version");
    check_error("[[include]]\npath = «'src/[a'»", InvalidValue, "glob");
    check_error("[[include]]\npath = «'../other'»", InvalidValue, "out of the package");
    check_error("@bir 'audit'\ntimeout-ms = «0»", InvalidValue, "at least 1");
    check_error("@bir 'audit'\nargs = { a = «nan» }", InvalidValue, "finite");
    check_error("@bir 'audit'\nargs = { a = «99999999999999999999» }", InvalidValue, "64 bits");
}

#[test]
fn deep_nesting_is_an_error_and_no_overflow() {
    for text in [format!("a = {}", "[".repeat(100_000)), format!("{}a = 1", "a.".repeat(100_000))] {
        assert_eq!(Manifest::parse(&text, "folder").unwrap_err()[0].kind, ErrorKind::Syntax);
    }
}

#[test]
fn dependencies_and_workspaces_are_refused_unless_empty() {
    check_chains("[dependencies]\n[plugins.dependencies]", DEV, [&[], &[]]);
    check_error("[dependencies]\n«geo» = { path = '../geo' }", ErrorKind::Unsupported, "dependencies");
    check_error("[plugins.dependencies]\n«audit» = { path = 'a' }", ErrorKind::Unsupported, "plugins from");
    check_error("[[workspace.«members»]]\npath = 'a'", ErrorKind::Unsupported, "workspaces");
}

#[test]
fn features_turn_on_others_even_in_a_cycle() {
    let features = parse("[features]\ndefault = ['b']\na = ['c']\nb = []\nc = ['a']").features;
    assert_eq!(features.enable(&[], DefaultFeatures::On).unwrap(), ["b"]);
    assert_eq!(features.enable(&["c".to_owned()], DefaultFeatures::Off).unwrap(), ["a", "c"]);
    assert_eq!(features.enable(&["z".to_owned()], DefaultFeatures::On).unwrap_err()[0].kind, ErrorKind::UnknownFeature);
}

#[test]
fn default_sources_are_the_visible_ones_under_src() {
    let sources = parse("").sources;
    for file in ["src/a.chiba", "src/x/y/a.chiba", "src/target/a.chiba"] {
        assert!(sources.contains(file), "{file}");
    }
    for file in ["a.chiba", "src/a.chiba~", "src/.#a.chiba", "src/#a.chiba#", "src/.git/a.chiba", "src2/a.chiba"] {
        assert!(!sources.contains(file), "{file}");
    }
    assert!(sources.reaches_into("src/x") && !sources.reaches_into("docs"));
}

#[test]
fn include_replaces_the_default_and_exclude_wins() {
    let sources =
        parse("include = [{ path = './lib/' }, { path = '*/a.chiba' }]\n[[exclude]]\npath = 'lib/old'").sources;
    for file in ["lib/b.chiba", "lib/x/b.chiba", "other/a.chiba"] {
        assert!(sources.contains(file), "{file}");
    }
    for file in ["src/b.chiba", "lib/old/b.chiba", "lib/notes.md", "other/x/a.chiba", "target/a.chiba"] {
        assert!(!sources.contains(file), "{file}");
    }
}
