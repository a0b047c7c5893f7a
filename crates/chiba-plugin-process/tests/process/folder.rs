//! Descriptions and code hashes.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use chiba_plugin_process::{Code, Description};
use tempfile::TempDir;

use crate::fixture::{HEADER, write};

fn describe(keys: &str) -> Description {
    Description::parse(&format!("{HEADER}command = ['./target/tool']\n{keys}")).unwrap()
}

fn hash(folder: &Path, description: &Description) -> [u8; 32] {
    Code::read(folder, description).unwrap().hash()
}

/// Each expected error is the text that it points at, and a part of its message or help.
#[track_caller]
fn check_errors(text: &str, expected: &[(&str, &str)]) {
    let errors = Description::parse(text).unwrap_err();
    assert_eq!(errors.len(), expected.len(), "{errors:?}");
    for (error, (place, words)) in errors.iter().zip(expected) {
        assert_eq!(&text[error.span.clone()], *place);
        assert!(format!("{} {:?}", error.message, error.help).contains(words), "{error:?}");
    }
}

#[track_caller]
fn check_inputs(keys: &str, inputs: &[&str], others: &[&str]) {
    let (folder, description) = (TempDir::new().unwrap(), describe(keys));
    for name in inputs.iter().chain(others) {
        assert_eq!(description.is_input(name), inputs.contains(name), "{name}");
        for text in ["new", "changed"] {
            let before = hash(folder.path(), &description);
            write(folder.path(), name, text);
            assert_eq!(hash(folder.path(), &description) != before, inputs.contains(name), "{name}");
        }
    }
}

#[test]
fn every_mistake_is_reported_at_its_place() {
    let text = "\u{feff}name = '../x'\r\nversion = '1'\r\nhooks = ['before-bri', 2]\r\ncommand = []\r\nir_format = 'json'\r\nscope = 'all'\r\nlink = 1\r\ninputs = ['[']";
    let expected = [
        ("'../x'", "letters, digits"),
        ("'1'", "not a version"),
        ("'before-bri'", "did you mean `before-bir`?"),
        ("2", "expected a string"),
        ("[]", "must start with a program"),
        ("ir_format", "did you mean `ir-format`?"),
        ("'all'", "one of `scc`, `package`, `target`"),
        ("1", "`true` or `false`"),
        ("'['", "not a glob"),
    ];
    check_errors(text, &expected);
    check_errors(HEADER, &[("", "`command` is missing")]);
    check_errors("a = 1\na = 2", &[("a", "duplicate key")]);
}

#[test]
fn by_default_all_files_count_but_hidden_ones_and_outputs() {
    let others = [".hidden", ".git/HEAD", "lib/.swap", "target/out", "lib/__pycache__/a.pyc"];
    check_inputs("", &["a.py", "lib/b.py", "lib/target/c.py"], &others);
}

#[test]
fn listed_inputs_and_sources_replace_the_default() {
    let keys = "inputs = ['*.py', './.env', 'data', 'target/**/*.jar']\nsources = ['rt/*.chiba']";
    check_inputs(keys, &["a.py", ".env", "data/x/y", "target/a/b.jar", "rt/a.chiba"], &["lib/b.py", "notes.md"]);
}

#[test]
fn the_hash_covers_the_executable_and_the_description_but_not_the_folder() {
    let ([one, two], description) = ([(); 2].map(|()| TempDir::new().unwrap()), describe(""));
    [&one, &two].iter().for_each(|folder| write(folder.path(), "target/tool", "1"));
    assert_eq!(hash(one.path(), &description), hash(two.path(), &description));
    assert_ne!(hash(one.path(), &description), hash(one.path(), &describe("link = true")));
    write(two.path(), "target/tool", "2");
    assert_ne!(hash(one.path(), &description), hash(two.path(), &description));
}

#[test]
fn links_are_followed_and_their_loops_end() {
    let (root, description) = (TempDir::new().unwrap(), describe(""));
    let folder = root.path().join("plugin");
    fs::create_dir(&folder).unwrap();
    write(root.path(), "common/a.py", "1");
    for (target, name) in [("..", "up"), (".", "here"), ("knot", "knot"), ("absent", "dangling")] {
        symlink(target, folder.join(name)).unwrap();
    }
    let before = hash(&folder, &description);
    write(root.path(), "common/a.py", "2");
    assert_ne!(hash(&folder, &description), before);
}

#[test]
fn code_lists_its_sources_and_what_to_watch() {
    let folder = TempDir::new().unwrap();
    write(folder.path(), "rt/a.chiba", "namespace rt");
    let code = Code::read(folder.path(), &describe("sources = ['**/*.chiba']")).unwrap();
    let sources: Vec<_> = code.sources().iter().map(|source| (&*source.name, &*source.text)).collect();
    assert_eq!(sources, [("probe/rt/a.chiba", "namespace rt")]);
    assert_eq!(code.folders(), [folder.path().to_owned(), folder.path().join("rt")]);
    assert_eq!(code.executable(), Some(&*folder.path().join("target/tool")));
}
