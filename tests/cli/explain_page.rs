//! The page of `chiba explain --html`. What it shows is tested in a browser, by `tests/browser`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::sandbox::{Ran, Sandbox, assert_has, exiting, skip};

#[test]
fn the_page_works_in_chromium() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/browser");
    let on_path = || env::split_paths(&env::var_os("PATH")?).map(|it| it.join("chromium")).find(|it| it.exists());
    let browser = env::var_os("CHIBA_CHROMIUM").map(Into::into).or_else(on_path);
    let Some(browser) = browser.filter(|_| tests.join("node_modules/playwright-core").exists()) else {
        return skip("it needs Chromium, on PATH or in CHIBA_CHROMIUM, and `npm ci` in tests/browser");
    };
    let sandbox = Sandbox::new(&[]);
    let mut node = Command::new("node");
    node.args(["--test", "page.test.js"]).current_dir(tests).env("TMPDIR", sandbox.path("../tmp"));
    node.env("CHIBA", env!("CARGO_BIN_EXE_chiba")).env("CHIBA_CHROMIUM", browser).env_remove("CHIBA_CACHE_DIR");
    Ran::expect(node.output().unwrap(), 0);
}

#[test]
fn the_page_has_timings_even_when_the_cache_is_warm() {
    let sandbox = Sandbox::package(&exiting(1));
    sandbox.chiba("build", 0);
    sandbox.chiba("explain --html out/page.html", 0);
    assert_has(&fs::read_to_string(sandbox.path("out/page.html")).unwrap(), &["\"timings\":[{\"name\":\"CIR\""]);
}

#[test]
fn the_page_replaces_no_input_or_folder() {
    let sandbox = Sandbox::package(&exiting(1));
    for path in ["src/main.chiba", "chiba.toml", "src", "new/"] {
        sandbox.error(&format!("explain --html {path}"), "bad-output");
    }
    assert_eq!(sandbox.read("src/main.chiba"), exiting(1).as_bytes());
}
