//! The cache on disk, between runs of the real binary.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{MANIFEST, Ran, Sandbox, assert_has};

const FILES: [(&str, &str); 3] = [
    ("chiba.toml", MANIFEST),
    ("src/main.chiba", "def main(): i64 = other.value() + 1"),
    ("src/other.chiba", "namespace other\ndef value(): i64 = 6\ndef spare(): i64 = 0"),
];
const BUILD: &str = "build --out app";

fn executed(sandbox: &Sandbox, words: &str) -> Value {
    sandbox.json(words, 0).pop().unwrap()["executed"].take()
}

fn steps(count: usize) -> Value {
    json!({"cir": count, "plugin": 0, "bir": count, "lir": count, "code": count})
}

fn packs(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.path("../cache/cache")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn edit(sandbox: &Sandbox, value: u8) {
    sandbox.write(FILES[2].0, FILES[2].1.replace("= 6", &format!("= {value}")));
}

#[test]
fn a_new_process_starts_warm_and_writes_the_same_executable() {
    let sandbox = Sandbox::new(&FILES);
    assert_ne!(executed(&sandbox, BUILD), steps(0));
    let (cold, written) = (sandbox.read("app"), packs(&sandbox));
    assert_eq!(executed(&sandbox, BUILD), steps(0));
    assert!(sandbox.read("app") == cold && packs(&sandbox) == written);
    edit(&sandbox, 8);
    assert_eq!(executed(&sandbox, BUILD), steps(1));
    let warm = sandbox.read("app");
    assert_ne!(executed(&sandbox, &format!("{BUILD} --no-cache")), steps(0));
    assert!(sandbox.read("app") == warm && sandbox.status_of("app") == 9);
}

#[test]
fn a_checkout_in_another_folder_shares_the_cache() {
    let sandbox = Sandbox::new(&[]);
    for folder in ["one", "deeper/two"] {
        FILES.iter().for_each(|(name, text)| sandbox.write(&format!("{folder}/{name}"), text));
    }
    sandbox.chiba("build one --target wasm", 0);
    assert_eq!(executed(&sandbox, "build deeper/two --target wasm"), steps(0));
    let fragments = |folder: &str| sandbox.list(&format!("{folder}/target/wasm/dev/plugins/wasm"));
    assert_eq!(fragments("one"), fragments("deeper/two"));
    sandbox.chiba("run deeper/two --target wasm", 7);
}

#[test]
fn a_source_that_was_deleted_between_runs_is_missed() {
    let sandbox = Sandbox::new(&FILES);
    sandbox.chiba(BUILD, 0);
    fs::remove_file(sandbox.path(FILES[2].0)).unwrap();
    assert_eq!(sandbox.error(BUILD, "unknown-name"), sandbox.error("build --no-cache", "unknown-name"));
    assert_eq!(sandbox.status_of("app"), 7);
}

#[test]
fn damage_costs_only_time() {
    let sandbox = Sandbox::new(&FILES);
    sandbox.chiba(BUILD, 0);
    let cold = sandbox.read("app");
    let harms: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.iter_mut().step_by(997).for_each(|byte| *byte ^= 1),
        |bytes| bytes.truncate(bytes.len() / 2),
        Vec::clear,
    ];
    for harm in harms {
        for pack in packs(&sandbox) {
            let mut bytes = fs::read(&pack).unwrap();
            harm(&mut bytes);
            fs::write(pack, bytes).unwrap();
        }
        assert_ne!(executed(&sandbox, BUILD), steps(0));
        assert!(sandbox.read("app") == cold);
        assert_eq!(executed(&sandbox, BUILD), steps(0));
    }
}

/// Every write past `bytes` of a file fails, as on a full disk.
fn with_room_for(mut command: Command, bytes: u64) -> Command {
    let limit = move || {
        // SAFETY: both calls only change this process's settings, and are safe between a fork and an exec.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
        }
        Ok(())
    };
    // SAFETY: `limit` neither allocates nor takes a lock.
    unsafe { command.pre_exec(limit) };
    command
}

#[test]
fn a_full_disk_leaves_the_old_output_and_no_litter() {
    let sandbox = Sandbox::new(&FILES);
    sandbox.chiba(BUILD, 0);
    let before = (sandbox.list(""), packs(&sandbox));
    edit(&sandbox, 8);
    Ran::expect(with_room_for(sandbox.command("check"), 100).output().unwrap(), 0);
    let ran = Ran::expect(with_room_for(sandbox.command(BUILD), 100).output().unwrap(), 1);
    assert_has(&ran.stderr, &["app", "File too large"]);
    assert_eq!((sandbox.status_of("app"), (sandbox.list(""), packs(&sandbox))), (7, before));
    sandbox.chiba("run", 9);
}

#[test]
fn a_build_that_is_killed_at_any_step_harms_no_later_one() {
    let sandbox = Sandbox::new(&FILES);
    sandbox.chiba(&format!("{BUILD} --no-cache"), 0);
    for (value, lines) in [(1, 1), (2, 60), (3, usize::MAX)] {
        edit(&sandbox, value);
        let mut command = sandbox.command(&format!("{BUILD} --steps --message-format json"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let output = std::io::BufReader::new(child.stdout.as_mut().unwrap());
        std::io::BufRead::lines(output).take(lines).for_each(drop);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!((2..=7).contains(&sandbox.status_of("app")));
    }
    sandbox.chiba("run", 4);
}

#[test]
fn eight_builds_at_once_all_succeed() {
    let sandbox = Sandbox::new(&FILES);
    for value in [6, 8] {
        edit(&sandbox, value);
        let builds: Vec<_> = (0..8).map(|_| sandbox.command(&format!("{BUILD} --quiet")).spawn().unwrap()).collect();
        assert!(builds.into_iter().all(|mut build| build.wait().unwrap().success()));
        assert_eq!(sandbox.status_of("app"), i32::from(value) + 1);
    }
    assert_eq!(executed(&sandbox, BUILD), steps(0));
}

#[test]
fn clean_empties_the_cache_and_the_outputs_and_nothing_else() {
    let sandbox = Sandbox::new(&FILES);
    let in_target = |words| Ran::expect(sandbox.command(words).env_remove("CHIBA_CACHE_DIR").output().unwrap(), 0);
    in_target("build");
    sandbox.write("target/notes.txt", "mine");
    assert_eq!(sandbox.list("target"), ["cache", "native", "notes.txt"]);
    in_target("clean");
    assert_eq!(sandbox.list("target"), ["notes.txt"]);

    sandbox.write("all/chiba.workspace.toml", "[[workspace.members]]\npath = '..'\n");
    in_target("build");
    in_target("clean all");
    assert_eq!(sandbox.list("target"), ["notes.txt"]);

    let cold = executed(&sandbox, BUILD);
    sandbox.chiba("clean", 0);
    assert_eq!(executed(&sandbox, BUILD), cold);
}

#[test]
fn the_limit_is_kept_and_a_wrong_one_is_named() {
    let sandbox = Sandbox::new(&FILES);
    let limited = |limit, status| {
        Ran::expect(sandbox.command(BUILD).env("CHIBA_CACHE_LIMIT_MB", limit).output().unwrap(), status)
    };
    limited("0", 0);
    assert_eq!(packs(&sandbox), Vec::<PathBuf>::new());
    assert_has(&limited("lots", 1).stderr, &["CHIBA_CACHE_LIMIT_MB", "lots"]);
}
