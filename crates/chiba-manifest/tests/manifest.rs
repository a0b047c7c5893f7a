//! Manifests from text to chains. In a fixture, `«…»` marks where the one expected error points.

use std::time::Duration;

use chiba_manifest::{
    Args, Available, BaseProfile, Enabled, Error, ErrorKind, Hook, Lock, Manifest, PluginSource, Selection, Workspace,
    unify_features,
};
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

    fn needs_root(&self) -> bool {
        self.0 == "gpu-kernel"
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
    let tables = Manifest::parse(text, "folder")?.plugins;
    for built_in in tables.dependencies.iter().filter(|entry| matches!(entry.source, PluginSource::BuiltIn)) {
        built_in.find_in(CATALOG).map_err(|error| vec![error])?;
    }
    let chains = tables.chains.unwrap_or_default().resolve(CATALOG, selection)?;
    Ok([chains.before_bir, chains.before_lir])
}

#[track_caller]
fn check_chains(fixture: &str, selection: Selection<'_>, expected: [&[&str]; 2]) {
    let chains = resolve(&expand(fixture), selection).unwrap();
    assert_eq!(chains.map(|chain| chain.iter().map(|enabled| enabled.plugin.0).collect::<Vec<_>>()), expected);
}

/// Each fixture is also tried as a Windows editor saves it.
#[track_caller]
fn check_error_of<T>(read: impl Fn(&str) -> Result<T, Vec<Error>>, fixture: &str, kind: ErrorKind, words: &str) {
    let plain = expand(fixture);
    for marked in [format!("\u{feff}{}", plain.replace('\n', "\r\n")), plain] {
        let span = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
        let errors = read(&marked.replace(['«', '»'], "")).err().expect("an error");
        let [error] = &errors[..] else { panic!("{errors:#?}") };
        assert_eq!((error.kind, &error.labels[0].span), (kind, &span), "{error:#?}");
        assert!(format!("{} {:?}", error.message, error.help).contains(words), "{error:#?}");
    }
}

#[track_caller]
fn check_error(fixture: &str, kind: ErrorKind, words: &str) {
    check_error_of(|text| resolve(text, RELEASE), fixture, kind, words);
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
fn an_empty_plugins_table_is_a_chain_and_a_missing_one_is_not() {
    assert!(parse("[chiba.plugins]").plugins.chains.is_some() && parse("[chiba]").plugins.chains.is_none());
}

#[test]
fn target_scope_is_refused_outside_the_root() {
    let as_dependency = |text: &str| {
        let chains = parse(text).plugins.chains.unwrap().resolve(CATALOG, DEV)?;
        Err::<(), _>(chains.check_outside_root("geo", "app"))
    };
    check_error_of(as_dependency, "@bir 'audit'\n@bir «'gpu-kernel'»", ErrorKind::PluginScope, "`geo`");
}

#[test]
fn a_dependency_needs_a_path() {
    use ErrorKind::{InvalidValue, MissingKey, UnknownFeature, UnknownKey};
    check_error("[dependencies]\ngeo = «'1.0'»", InvalidValue, "path = ");
    check_error("[dependencies]\ngeo = «{ features = [] }»", MissingKey, "`path`");
    check_error("[dependencies]\ngeo = { path = 'a', «default_features» = false }", UnknownKey, "`default-features`");
    check_error("[dependencies]\ngeo = { path = 'a', default-features = «0» }", InvalidValue, "a boolean");
    check_error("[dependencies]\ngeo = { path = 'a' }\n[features]\na = [«'goe/a'»]", UnknownFeature, "mean `geo`");
    check_error("[[«workspace».members]]\npath = 'a'", UnknownKey, "chiba.workspace.toml");
}

#[test]
fn a_plugin_has_one_source() {
    use ErrorKind::{InvalidValue, MissingKey, PluginVersion, UnknownKey, UnknownPlugin};
    check_chains("[plugins.dependencies]\nwasm = '1.2'\naudit = { version = '1' }", DEV, [&[], &[]]);
    for (entry, kind, words) in [
        ("wasm = «'2'»", PluginVersion, "1.2.0"),
        ("«wsam» = '1'", UnknownPlugin, "mean `wasm`"),
        ("a = «{}»", MissingKey, "`path`"),
        ("a = { «pth» = 'a' }", UnknownKey, "mean `path`"),
        ("a = { path = 'a', git = «'b'» }", InvalidValue, "not both"),
        ("a = { path = 'a', «rev» = 'b' }", InvalidValue, "only with `git`"),
        ("a = { git = 'a', rev = 'b', tag = «'c'» }", InvalidValue, "only one"),
        ("a = { git = «'--help'» }", InvalidValue, "begin with `-`"),
        ("a = { git = 'a', rev = «'-h'» }", InvalidValue, "begin with `-`"),
        ("a = { git = «'ext::true'» }", InvalidValue, "remote helper"),
        ("«'../a'» = { path = 'a' }", InvalidValue, "cannot name a plugin"),
    ] {
        check_error(&format!("[plugins.dependencies]\n{entry}"), kind, words);
    }
}

#[test]
fn a_profile_inherits_from_a_built_in_one() {
    let profiles = parse("[profile.bench]\ninherits = 'release'\n[profile.ci]").profiles;
    let release = Some(BaseProfile::Release);
    assert_eq!(["bench", "release", "ci"].map(|name| profiles.base_of(name)), [release, release, None]);
    check_error("[profile.ci]\ninherits = «'relaese'»", ErrorKind::InvalidValue, "mean `release`");
    check_error("[profile.dev]\ninherits = «'release'»", ErrorKind::InvalidValue, "built in");
}

#[test]
fn a_workspace_lists_its_members() {
    let workspace = Workspace::parse("[[workspace.members]]\npath = 'b'\n[[workspace.members]]\npath = 'a'").unwrap();
    assert_eq!(workspace.members.iter().map(|member| &member.value).collect::<Vec<_>>(), ["b", "a"]);
    check_error_of(Workspace::parse, "[[workspace.members]]\n«pth» = 'a'", ErrorKind::UnknownKey, "mean `path`");
    check_error_of(Workspace::parse, "[«package»]", ErrorKind::UnknownKey, "`workspace`");
    assert_eq!(Workspace::parse("").unwrap_err()[0].kind, ErrorKind::MissingKey);
}

#[test]
fn features_are_unified_across_packages_even_in_a_cycle() {
    let manifests = [
        (
            "app",
            "[dependencies]\ngeo = { path = 'g', default-features = false }\nui = { path = 'u' }
            [features]\ndefault = ['b']\na = ['c', 'geo/x']\nb = []\nc = ['a']",
        ),
        ("geo", "[features]\ndefault = ['z']\nx = []\ny = []\nz = []"),
        ("ui", "[dependencies]\ngeo = { path = 'g', features = ['y'], default-features = false }"),
    ]
    .map(|(name, text)| (name, parse(text)));
    let find = |name: &str| &manifests.iter().find(|(other, _)| *other == name).unwrap().1;
    let unified = |root, requests: &[_]| json!(unify_features(root, requests, find));
    assert_eq!(unified("app", &[("app", "default")]), json!({ "app": ["b"], "geo": ["y"], "ui": [] }));
    assert_eq!(unified("app", &[("app", "c")]), json!({ "app": ["a", "c"], "geo": ["x", "y"], "ui": [] }));
    assert_eq!(unified("geo", &[("app", "c")]), json!({ "geo": [] }));
}

#[test]
fn a_lock_file_reads_back_and_refuses_another_format() {
    let pin = "[[plugin]]\nname = 'a'\nmanifest = 'chiba.toml'\ngit = '../a \"b\"'\nbranch = 'main'\ncommit =";
    let lock = Lock::parse(&format!("version = 1\n{pin} '{}'", "a".repeat(40))).unwrap();
    assert_eq!((lock.pins.len(), Lock::parse(&lock.to_string())), (1, Ok(lock.clone())));
    check_error_of(Lock::parse, &format!("version = 1\n{pin} «'../up'»"), ErrorKind::InvalidValue, "a commit");
    check_error_of(Lock::parse, "version = «2»\nnew = 1", ErrorKind::InvalidValue, "format 2");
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
