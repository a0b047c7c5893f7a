//! Finding and reading manifests and sources.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use crate::sandbox::{ILL_TYPED, MANIFEST, Ran, Sandbox, assert_has, exiting, place};

#[test]
fn a_path_that_names_nothing_to_build_is_wrong_input() {
    let sandbox =
        Sandbox::new(&[("notes/a.txt", ""), ("empty/chiba.toml", MANIFEST), ("all/chiba.workspace.toml", "")]);
    sandbox.error("check missing.chiba", "io");
    sandbox.error("watch check missing.chiba", "io");
    sandbox.error("check notes", "no-manifest");
    sandbox.error("check notes/a.txt", "bad-path");
    sandbox.error("check empty", "no-sources");
    sandbox.error("check all", "missing-key");
}

#[test]
fn manifest_errors_point_at_their_place() {
    let sandbox = Sandbox::package(&exiting(0));
    let fold = "[[chiba.plugins.before-bir]]\nname = 'const-fold'\n";
    for (manifest, code, position) in [
        ("[package]\nname = app\n".to_owned(), "manifest-syntax", "2:8"),
        ("\u{FEFF}[pakage]\r\n".to_owned(), "unknown-key", "1:2"),
        (fold.replace("const-fold", "const-flod"), "unknown-plugin", "2:8"),
        (fold.replace("before-bir", "before-lir"), "wrong-hook", "2:8"),
        (fold.repeat(2), "duplicate-plugin", "4:8"),
        (format!("[chiba.plugins]\norder = []\n{fold}"), "plugin-order", "4:8"),
        (format!("{fold}args = {{ level = 1 }}"), "plugin-args", "3:8"),
        (format!("{fold}version = '99'"), "plugin-version", "3:11"),
        ("[dependencies]\ngeo = { path = '../geo' }".to_owned(), "missing-package", "2:16"),
    ] {
        sandbox.write("chiba.toml", &manifest);
        assert_eq!(place(&sandbox.error("build", code)), format!("chiba.toml:{position}"), "{manifest}");
    }
}

#[test]
fn a_manifest_without_a_package_is_named_after_its_folder() {
    let sandbox = Sandbox::new(&[("tool/chiba.toml", "[chiba.plugins]\n"), ("tool/src/main.chiba", &exiting(0))]);
    assert_eq!(sandbox.json("build tool", 0)[0]["output"], "target/native/dev/tool");
}

#[test]
fn hidden_excluded_and_temporary_files_are_no_sources() {
    let sandbox = Sandbox::package(&exiting(0));
    sandbox.write("chiba.toml", "[[include]]\npath = '**/*'\n[[exclude]]\npath = 'src/old'\n");
    for name in ["src/.a.chiba", "src/a.chiba~", "src/#a.chiba#", ".git/a.chiba", "target/a.chiba", "src/old/a.chiba"] {
        sandbox.write(name, "not Chiba");
    }
    sandbox.link("src/.#a.chiba", "someone@host.1");
    sandbox.chiba("check", 0);
    sandbox.write("lib/a.chiba", "not Chiba");
    assert_eq!(sandbox.json("check", 1)[0]["file"], "lib/a.chiba");
}

#[test]
fn links_are_followed_but_a_file_counts_once() {
    let sandbox = Sandbox::package("def main(): i64 = outside()\n");
    sandbox.write("vendor/a.chiba", "def outside(): i64 = 0\n");
    let links = [("lib", "../vendor"), ("again.chiba", "main.chiba"), ("up", ".."), ("here", "."), ("knot", "knot")];
    links.iter().for_each(|(name, target)| sandbox.link(&format!("src/{name}"), target));
    sandbox.chiba("check", 0);
    sandbox.link("src/dangling.chiba", "nowhere");
    assert_has(&sandbox.error("check", "io").to_string(), &["src/dangling.chiba"]);
}

#[test]
fn another_encoding_is_named_with_its_place() {
    let sandbox = Sandbox::package("");
    sandbox.write("src/main.chiba", b"// fine\n// caf\xE9\n");
    assert_eq!(place(&sandbox.error("check", "invalid-encoding")), "src/main.chiba:2:7");
    for text in ["\u{FEFF}// wide", "// wide"] {
        sandbox.write("src/main.chiba", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        assert_has(&sandbox.chiba("check", 1).stderr, &["UTF-16", "src/main.chiba:1:1"]);
    }
}

#[test]
fn paths_may_hold_spaces_and_any_script() {
    let sandbox = Sandbox::package("");
    sandbox.write("src/我的 (old)/a b.chiba", ILL_TYPED);
    assert_eq!(sandbox.error("check", "type-mismatch")["file"], "src/我的 (old)/a b.chiba");
}

#[test]
fn a_name_that_is_not_utf8_is_spelt_out() {
    let sandbox = Sandbox::package("");
    fs::write(sandbox.path("src").join(OsStr::from_bytes(b"caf\xE9.chiba")), ILL_TYPED).unwrap();
    assert_eq!(sandbox.error("check", "type-mismatch")["file"], r"src/caf\xE9.chiba");
}

#[test]
fn a_folder_with_a_sources_name_is_a_folder_and_a_pipe_is_refused() {
    let sandbox = Sandbox::package("def main(): i64 = inner()\n");
    sandbox.write("src/a.chiba/b.chiba", "def inner(): i64 = 0\n");
    sandbox.chiba("check", 0);
    assert!(Command::new("mkfifo").arg(sandbox.path("src/c.chiba")).status().unwrap().success());
    assert_has(&sandbox.error("check", "io").to_string(), &["src/c.chiba", "not a regular file"]);
}

#[test]
fn a_looping_link_in_place_of_the_manifest_or_the_sources_is_named() {
    let sandbox = Sandbox::new(&[("chiba.toml", MANIFEST), ("inner/notes", "")]);
    sandbox.link("src", "src");
    assert_has(&sandbox.error("check", "io").to_string(), &["the link `src`", "symbolic links"]);
    sandbox.link("inner/chiba.toml", "chiba.toml");
    let inside = sandbox.command("check").current_dir(sandbox.path("inner")).output().unwrap();
    assert_has(&Ran::expect(inside, 1).stderr, &["inner/chiba.toml", "symbolic links"]);
}
