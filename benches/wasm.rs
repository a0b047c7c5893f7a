//! A cold build for WASM against one for the native target, each by the real binary and to a finished file. They take
//! turns, and the fastest run of each counts.

mod workload;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

const MODULES: usize = 100;
const ROUNDS: usize = 5;
const TARGETS: [&str; 2] = ["native", "wasm"];

fn fresh_package() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    for (path, text) in workload::package(MODULES) {
        fs::write(folder.path().join(path), text).unwrap();
    }
    folder
}

/// Gives what the command prints.
fn chiba(command: &str, target: &str, package: &Path) -> Vec<u8> {
    let mut chiba = Command::new(env!("CARGO_BIN_EXE_chiba"));
    chiba.env_remove("CHIBA_CACHE_DIR").args([command, "--quiet", "--target", target]).arg(package);
    let output = chiba.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn cold_build(target: &str) -> Duration {
    let package = fresh_package();
    let started = Instant::now();
    chiba("build", target, package.path());
    started.elapsed()
}

fn main() {
    let [native, wasm] = TARGETS.map(|target| chiba("run", target, fresh_package().path()));
    assert_eq!(native, wasm, "the two programs print different results");

    let mut fastest = [Duration::MAX; 2];
    for _ in 0..ROUNDS {
        fastest.iter_mut().zip(TARGETS).for_each(|(time, target)| *time = cold_build(target).min(*time));
    }
    let [native, wasm] = fastest;
    println!("native: {native:.2?}");
    println!("wasm: {wasm:.2?}, {:.2} times as fast", native.div_duration_f64(wasm));
}
