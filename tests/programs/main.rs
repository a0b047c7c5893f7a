//! A random program ends the same way however it is built.
//!
//! `CHIBA_SEEDS=100..400` runs those seeds in place of the few that run by default. A program that fails is kept as a
//! package in `target/tmp`, with the manifest of the build that failed.

#[path = "../language/driver.rs"]
mod driver;
mod generator;
#[path = "../pipeline/random/seeds.rs"]
mod seeds;

use std::ops::Range;
use std::path::Path;
use std::process::Output;
use std::sync::Mutex;
use std::{fs, thread};

use libtest_mimic::Failed;
use walkdir::WalkDir;

use self::driver::{PLUGINS, WASM_PLUGIN, chiba, expect_status, expect_stdout};
use self::generator::{END, Program, all_constructs, generate};

const DEFAULT_SEEDS: Range<u64> = 0..4;
const RULES: &str = include_str!("rules.toml");
/// A short chain of calls overflows it, if they are not tail calls.
const SMALL_STACK: &str = "args.stack = 524288\n";
const TRAP_STATUS: i32 = 101;
/// The traps that a program can cause itself. A leak or a double free is none of them.
const CAUSES: [&str; 6] =
    ["division by zero", "out of range", "UTF-8 boundary", "Unicode scalar", "unwrap of", "panic: place"];

struct Build {
    manifest: &'static [&'static str],
    flags: &'static [&'static str],
}

const CHECKED: &str = "--check-memory";

/// The others are compared with the first. Only a release build without the checking allocator counts in line.
const BUILDS: [Build; 5] = [
    Build { manifest: &[], flags: &[CHECKED] },
    Build { manifest: &[], flags: &["--release"] },
    Build { manifest: &[RULES, PLUGINS], flags: &[CHECKED, "--release"] },
    Build { manifest: &[], flags: &[CHECKED, "--target=wasm"] },
    Build { manifest: &[RULES, PLUGINS, WASM_PLUGIN, SMALL_STACK], flags: &[CHECKED, "--target=wasm", "--release"] },
];

#[derive(PartialEq)]
enum Ending {
    Finished,
    Trapped(String),
}

#[test]
fn every_build_of_a_program_ends_the_same_way() {
    let (seeds, results) = (Mutex::new(seeds::chosen_or(DEFAULT_SEEDS)), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let result = check_seed(seed).inspect_err(|fault| eprintln!("{fault}\n"));
                    results.lock().unwrap().push(result);
                }
            });
        }
    });
    let results = results.into_inner().unwrap();
    let failed = results.iter().filter(|result| result.is_err()).count();
    let finished = results.iter().filter(|result| **result == Ok(Ending::Finished)).count();
    println!("of {} programs, {finished} ran to their end and {failed} failed", results.len());
    assert_eq!(failed, 0);
    assert!(finished >= results.len() * 3 / 4, "only a program that does not trap shows its leaks");
}

#[test]
fn every_construct_is_common() {
    let programs: Vec<_> = (0..40).map(generate).collect();
    let uses = |name| programs.iter().filter(|program| program.constructs.contains(name)).count();
    let rare: Vec<_> = all_constructs().map(|name| (name, uses(name))).filter(|(_, uses)| *uses < 4).collect();
    assert!(rare.is_empty(), "{rare:?}");
}

#[test]
fn a_seed_decides_its_program() {
    assert_eq!(generate(7).source, generate(7).source);
    assert_ne!(generate(7).source, generate(8).source);
}

fn check_seed(seed: u64) -> Result<Ending, String> {
    let package = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    compare_builds(&generate(seed), package.path()).map_err(|fault| {
        format!("seed {seed}, kept in {}: {}", package.keep().display(), fault.message().unwrap_or_default())
    })
}

fn compare_builds(program: &Program, package: &Path) -> Result<Ending, Failed> {
    fs::create_dir(package.join("src"))?;
    fs::write(package.join("src/main.chiba"), &program.source)?;
    let expected = run(&BUILDS[0], package)?;
    let expected_ending = ending(program, &expected)?;
    for build in &BUILDS[1..] {
        let compare = || {
            let found = run(build, package)?;
            let found_ending = ending(program, &found)?;
            expect_stdout(&found.stdout, &expected.stdout)?;
            expect_status(&found, expected.status.code().ok_or("no status")?)?;
            match &expected_ending {
                Ending::Trapped(line) if found_ending != expected_ending => {
                    Err(format!("expected `{line}`, found {}", errors(&found)).into())
                }
                _ => Ok(()),
            }
        };
        compare()
            .map_err(|fault: Failed| format!("with {:?}: {}", build.flags, fault.message().unwrap_or_default()))?;
    }
    Ok(expected_ending)
}

fn run(build: &Build, package: &Path) -> Result<Output, Failed> {
    let target = package.join("target");
    if target.exists() {
        fs::remove_dir_all(&target)?;
    }
    fs::write(package.join("chiba.toml"), build.manifest.concat())?;
    let output = chiba().arg("run").args(build.flags).arg(package).output()?;
    if build.flags.contains(&"--target=wasm") {
        let mut files = WalkDir::new(target).into_iter().flatten().map(|entry| entry.into_path());
        let module = files.find(|path| path.extension().is_some_and(|ending| ending == "wasm"));
        let module = module.ok_or_else(|| format!("no module\n{}", errors(&output)))?;
        wasmparser::validate(&fs::read(module)?)?;
    }
    Ok(output)
}

/// Fails on an ending that would be wrong even if every build had it.
fn ending(program: &Program, output: &Output) -> Result<Ending, Failed> {
    let stderr = errors(output);
    let last = stderr.lines().last().unwrap_or_default();
    let is_own_trap = program.traps && CAUSES.iter().any(|cause| last.contains(cause));
    match output.status.code() {
        Some(TRAP_STATUS) if is_own_trap && last.starts_with("trap: ") => Ok(Ending::Trapped(last.into())),
        Some(status) if status != TRAP_STATUS && output.stdout.ends_with(END.as_bytes()) => Ok(Ending::Finished),
        _ => Err(format!("{}\n{stderr}", output.status).into()),
    }
}

/// Standard error without the warnings, of which random patterns cause many.
fn errors(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    stderr.split_inclusive("\n\n").filter(|message| !message.starts_with("warning")).collect()
}
