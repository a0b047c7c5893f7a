//! An executable that is patched as its units change.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

use chiba_native::{Code, Obstacle, OptLevel, Program, Written, compile};
use tempfile::TempDir;

use crate::support::{SHOW, lir, run};

struct Patched {
    program: Program<String>,
    units: BTreeMap<String, Arc<Code>>,
    changes: BTreeMap<String, Option<Arc<Code>>>,
    folder: TempDir,
}

impl Patched {
    /// Its entry shows what `f` gives.
    fn new(f: &str) -> Self {
        let (program, units, changes) = Default::default();
        let mut it = Self { program, units, changes, folder: TempDir::new().unwrap() };
        let start =
            r#"public "start" { b0(%c: i32, %v: i64): %n = call i64 function "f"() tail_call function "show"(%n) }"#;
        it.set("show", SHOW).set("start", start).define("f", f);
        it
    }

    fn set(&mut self, key: &str, text: &str) -> &mut Self {
        self.set_code(key, Arc::new(compile(&lir(text), OptLevel::None).unwrap()))
    }

    fn set_code(&mut self, key: &str, code: Arc<Code>) -> &mut Self {
        self.units.insert(key.into(), code.clone());
        self.changes.insert(key.into(), Some(code));
        self
    }

    fn define(&mut self, name: &str, body: &str) -> &mut Self {
        self.set(name, &format!(r#"public "{name}" -> i64 {{ b0: {body} }}"#))
    }

    fn remove(&mut self, key: &str) -> &mut Self {
        self.units.remove(key);
        self.changes.insert(key.into(), None);
        self
    }

    fn out(&self) -> PathBuf {
        self.folder.path().join("program")
    }

    fn try_link(&mut self) -> Result<Written, Obstacle> {
        let changes = std::mem::take(&mut self.changes).into_iter().collect();
        self.program.update(changes, || self.units.clone().into_iter().collect(), "start")?;
        Ok(self.program.patch(&self.out(), &self.folder.path().join("hidden")).unwrap())
    }

    #[track_caller]
    fn shows(&mut self, number: i64) -> Written {
        let written = self.try_link().unwrap();
        assert_eq!(run(&self.out()), format!("{number}\n"));
        written
    }

    /// Gives the number of bytes that were written.
    #[track_caller]
    fn patch_shows(&mut self, number: i64) -> usize {
        let Written::Patch { bytes } = self.shows(number) else { panic!("it was not patched") };
        bytes
    }

    fn tool(&self, words: &str) -> String {
        let mut words = words.split(' ');
        let ran = Command::new(words.next().unwrap()).args(words).arg(self.out()).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&ran.stderr), "");
        String::from_utf8(ran.stdout).unwrap()
    }
}

fn giving(number: i64) -> String {
    format!("%n = const i64 {number} return %n")
}

/// Gives the sum of what the functions give.
fn summing<'a>(callees: impl IntoIterator<Item = &'a str>) -> String {
    let (mut body, mut last) = (String::from("%s0 = const i64 0"), 0);
    for (callee, next) in callees.into_iter().zip(1..) {
        body += &format!(r#" %r{next} = call i64 function "{callee}"() %s{next} = add %s{last}, %r{next}"#);
        last = next;
    }
    format!("{body} return %s{last}")
}

#[test]
fn functions_grow_shrink_come_and_go() {
    let mut it = Patched::new(&giving(1));
    assert_eq!(it.shows(1), Written::Whole);
    it.define("f", &giving(2)).patch_shows(2);
    it.define("g", &giving(3)).define("f", &summing(["g"; 20])).patch_shows(60);
    it.define("g", &summing(["h"; 5])).define("h", &giving(1)).patch_shows(100);
    it.remove("h").define("g", &giving(4)).patch_shows(80);
    it.remove("g").set("elsewhere", r#"public "g" -> i64 { b0: %n = const i64 5 return %n }"#).patch_shows(100);
    it.remove("elsewhere").define("f", &giving(6)).patch_shows(6);
    assert_eq!(it.define("f", &giving(6)).define("unused", &giving(7)).shows(6), Written::Nothing);
    it.define("f", &summing(["unused"])).patch_shows(7);
}

#[test]
fn a_patch_brings_data_storage_and_c_functions() {
    let mut it = Patched::new(&giving(1));
    it.define("g", &giving(7)).shows(1);
    let text = r#"data d0 = constant "four\00"
        public "f" -> i64 { b0: %text = address d0 %n = call i64 c "strlen"(%text) return %n }"#;
    it.set("f", text).patch_shows(4);
    let closure = r#"data d0 = constant "........" [0: function "g", 0]
        public "f" -> i64 { b0: %at = address d0 %g = load i64 [%at, 0] %n = call i64 %g() return %n }"#;
    it.set("f", closure).patch_shows(7);
    let stored = r#"%s = address storage "s" 16 %old = load i64 [%s, 8] %two = const i64 2 %new = add %old, %two
        store [%s, 8], %new return %new"#;
    it.define("g", stored).patch_shows(2);
    it.define("f", &summing(["g", "g"])).patch_shows(6);
    let power = r#"%two = const i64 2 %x = stof f64 %two %y = call f64 c "pow"(%x, %x) %n = call i64 c "lround"(%y)"#;
    it.define("f", &format!("{power} return %n")).patch_shows(4);
    let versions = it.tool("readelf --wide --dyn-syms");
    assert!(versions.contains("pow@GLIBC_") && versions.contains("strlen@GLIBC_"), "{versions}");
}

#[test]
fn a_patch_is_as_small_for_many_callers_as_for_one() {
    let [few, many] = [1, 300].map(|count| {
        let callers: Vec<String> = (0..count).map(|number| format!("caller{number}")).collect();
        let mut it = Patched::new(&summing(callers.iter().map(String::as_str)));
        callers.iter().for_each(|caller| _ = it.define(caller, &summing(["leaf"])));
        it.define("leaf", &giving(1)).define("one", &giving(1)).shows(count);
        it.define("leaf", &summing(["one"; 9])).patch_shows(count * 9)
    });
    assert!(many < 2 * few && many < 4096, "{few} and {many} bytes");
}

#[test]
fn only_what_is_reached_must_exist() {
    let mut it = Patched::new(&summing(["g"]));
    it.define("g", &giving(1)).shows(1);
    let missing = r#"%n = call i64 c "no_such_function"() return %n"#;
    assert_eq!(it.define("g", missing).try_link(), Err(Obstacle::CFunction("no_such_function".into())));
    assert_eq!(it.remove("g").try_link(), Err(Obstacle::Program));
    assert_eq!(run(&it.out()), "1\n");
    it.define("g", &summing(["h"])).define("h", &giving(2)).shows(2);
    // `h` keeps its place, as `g` still calls it.
    it.define("f", &giving(3)).patch_shows(3);
    it.define("h", missing).shows(3);
    assert_eq!(it.set("again", SHOW).try_link(), Err(Obstacle::Program));
}

#[test]
fn dead_space_is_reused() {
    let mut it = Patched::new(&summing(["g0", "g1", "g2"]));
    let names = ["g0", "g1", "g2"];
    let forms = names.map(|name| {
        let form = |calls| format!(r#"public "{name}" -> i64 {{ b0: {} }}"#, summing(vec!["one"; calls]));
        (0..24).map(|calls| Arc::new(compile(&lir(&form(calls)), OptLevel::None).unwrap())).collect::<Vec<_>>()
    });
    names.iter().for_each(|name| _ = it.define(name, &giving(0)));
    it.define("one", &giving(1)).shows(0);
    let (mut rng, mut calls) = (fastrand::Rng::with_seed(1), [0; 3]);
    for edit in 0..3000 {
        let which = rng.usize(..3);
        calls[which] = rng.usize(..24);
        assert_ne!(it.set_code(names[which], forms[which][calls[which]].clone()).try_link(), Ok(Written::Whole));
        if edit % 100 == 0 {
            it.shows(calls.iter().sum::<usize>() as i64);
        }
    }
}

#[test]
fn the_file_grows_and_shrinks_with_the_program() {
    let mut it = Patched::new(&giving(1));
    it.shows(1);
    let small = fs::read(it.out()).unwrap();
    let text = format!(
        r#"data d0 = constant "{}\00"
        public "f" -> i64 {{ b0: %text = address d0 %n = call i64 c "strlen"(%text) return %n }}"#,
        "x".repeat(300_000)
    );
    assert_eq!(it.set("f", &text).shows(300_000), Written::Whole);
    assert_eq!(it.define("f", &giving(1)).shows(1), Written::Whole);
    assert!(fs::read(it.out()).unwrap() == small);
}

#[test]
fn a_spare_that_runs_or_has_another_name_is_left_alone() {
    let mut it = Patched::new(r#"%c = call i32 c "getchar"() %n = sext i64 %c return %n"#);
    it.try_link().unwrap();
    let old = Command::new(it.out()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    it.define("f", &giving(2)).patch_shows(2);
    assert_eq!(it.define("f", &giving(3)).shows(3), Written::Whole);
    assert_eq!(old.wait_with_output().unwrap().stdout, b"-1\n");

    let kept = it.folder.path().join("kept");
    fs::hard_link(it.out(), &kept).unwrap();
    it.define("f", &giving(4)).patch_shows(4);
    assert_eq!(it.define("f", &giving(5)).shows(5), Written::Whole);
    it.define("f", &giving(6)).patch_shows(6);
    assert_eq!(run(&kept), "3\n");
}

#[test]
fn symbols_follow_the_patches() {
    let mut it = Patched::new(&summing(["old", "grown"]));
    it.define("old", &giving(1)).define("grown", &giving(2)).shows(3);
    it.remove("old").define("new", &giving(1)).define("f", &summing(["grown"]));
    it.define("grown", &summing(["new"; 30])).patch_shows(30);
    let listed = it.tool("nm --print-size --defined-only");
    let size = |name: &str| {
        let line = listed.lines().find(|line| line.ends_with(&format!(" t {name}")))?;
        u32::from_str_radix(line.split(' ').nth(1)?, 16).ok()
    };
    assert!(size("old").is_none() && size("new") > Some(0) && size("grown") > Some(30 * 5), "{listed}");
    let described = it.tool("readelf --wide --all");
    assert!(!described.contains("RWE") && described.contains("GNU_STACK"), "{described}");
}
