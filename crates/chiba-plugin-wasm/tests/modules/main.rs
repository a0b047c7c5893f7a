//! Modules made from BIR text.

mod results;
mod text;

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use chiba_ir::Symbol;
use chiba_plugin::testing::Fixture;
use chiba_plugin::{Args, Artifact, Build, LinkRequest, LinkUnit, Outcome, Plugin};
use chiba_plugin_wasm::Wasm;

const INTEGERS: [&str; 8] = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"];

const HELPERS: &str = "
    fn std.rt_alloc(u64, u32): ptr { b0(%0: u64, %1: u32): unreachable }
    fn std.rt_alloc_array(u64, u64, u32, ptr): ptr { b0(%0: u64, %1: u64, %2: u32, %3: ptr): unreachable }
    fn std.rt_retain(ptr) { b0(%0: ptr): return }
    fn std.rt_release(ptr) { b0(%0: ptr): return }
    fn std.rt_trap_stack(ptr) { b0(%0: ptr): unreachable }";

fn build(target: &str) -> Build {
    Build::new("app".into(), target.into(), "dev".into(), Vec::new())
}

fn outcome(unit: &str) -> Outcome<String> {
    Fixture::new().build(build("wasm32-wasip1")).run_bir(&Wasm::default(), unit).outcome
}

#[track_caller]
fn fragment(unit: &str) -> Artifact {
    match outcome(unit) {
        Outcome::TakeOver(mut taken) => taken.artifacts.remove(0),
        other => panic!("expected a take-over, but got {other:?}"),
    }
}

/// An entry with this code, in which `%0` is an `i32` and `%1` a `ptr`.
fn entry(code: &str) -> String {
    format!("fn std.entry(i32, ptr) {{\nb0(%0: i32, %1: ptr):\n{code}\n}}")
}

fn link_fragments(fragments: Vec<Artifact>) -> Result<Vec<u8>, String> {
    let units = fragments.into_iter().map(|it| Arc::new(LinkUnit::new(Vec::new(), vec![it]))).collect();
    let entry = Some(Symbol::new("std.entry"));
    let request = LinkRequest::new(build("wasm32-wasip1"), Args::new(), Duration::MAX, units, entry);
    Wasm::default().link(&request).map(|linked| linked.program.unwrap()).map_err(|error| error.message)
}

#[track_caller]
fn link(units: &[&str]) -> Result<Vec<u8>, String> {
    link_fragments(units.iter().chain([&HELPERS]).map(|unit| fragment(unit)).collect())
}

/// Links a module that must pass the validator.
#[track_caller]
fn check(units: &[&str]) -> Vec<u8> {
    let module = link(units).unwrap();
    if let Err(error) = wasmparser::validate(&module) {
        panic!("{error}, in the module of {}", units.join("\n"));
    }
    module
}

fn occurrences(module: &[u8], text: &str) -> usize {
    module.windows(text.len()).filter(|window| *window == text.as_bytes()).count()
}

#[test]
fn other_targets_are_declined() {
    let run = Fixture::new().build(build("x86_64-unknown-linux-gnu")).run_bir(&Wasm::default(), HELPERS);
    assert_eq!(run.outcome, Outcome::Decline);
}

#[test]
fn every_operator_and_cast_is_valid_at_every_type() {
    let numbers = || INTEGERS.into_iter().chain(["f32", "f64"]);
    for ty in numbers() {
        let mut insts: Vec<_> = ["add", "sub", "mul", "div"].map(|op| format!("{ty} = {op} %2, %2")).into();
        insts.extend(["eq", "ne", "lt", "le", "gt", "ge"].map(|op| format!("bool = {op} %2, %2")));
        insts.extend(numbers().map(|to| format!("{to} = cast %2")).chain([format!("{ty} = neg %2")]));
        if INTEGERS.contains(&ty) {
            insts.extend(["rem", "and", "or", "xor", "shl", "shr"].map(|op| format!("{ty} = {op} %2, %2")));
            insts.extend([format!("{ty} = shl %2, %0"), "i32 = shr %0, %2".into(), format!("{ty} = not %2")]);
            insts.extend(["ptr = cast %2".into(), format!("{ty} = cast %1")]);
        } else {
            insts.extend(["sqrt", "floor", "abs"].map(|op| format!("{ty} = {op} %2")));
        }
        let code: String = insts.iter().zip(3..).map(|(inst, value)| format!("%{value}: {inst}\n")).collect();
        check(&[&entry(&format!("%2: {ty} = load %1\n{code}store %1, %2\nreturn"))]);
    }
}

#[test]
fn objects_closures_and_arrays_are_valid() {
    let code = r#"
        check_stack
        %2: object = const "text"
        %3: object = new 1(%0, %2, %1)
        %4: u16 = tag %3
        %5: ptr = field %3 [i32, object, ptr] 2
        %6: object = closure main.f(%4)
        %7: object = closure main.f()
        %8: u64 = call_closure %6(%0)
        %9: object = array_new object, %8
        array_set %9, %8, %7
        %10: object = array_get %9, %8
        global_set main.all, %10
        retain %10
        release %3
        return"#;
    let closure = "local fn main.f(object, i32): u64 { b0(%0: object, %1: i32): tail_call_closure %0(%1) }";
    check(&[&format!("{}\n{closure}", entry(code))]);
}

#[test]
fn a_loop_with_two_ways_in_is_valid() {
    let code = "%2: bool = load %1\nbranch %2, b1(%0), b2\nb1(%3: i32): branch %2, b2, b3\nb2: jump b1(%0)\nb3: return";
    check(&[&entry(code)]);
}

#[test]
fn any_graph_of_blocks_is_valid() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let (blocks, ty) = (random.usize(1..10), INTEGERS[random.usize(..INTEGERS.len())]);
        let mut code = format!("%2: bool = load %1\n%3: {ty} = load %1\njump b1\n");
        for block in 1..=blocks {
            let (kind, stride) = (random.u8(..6), random.usize(1..15));
            let mut target = || format!("b{}", random.usize(1..=blocks));
            let terminator = match kind {
                0 => "return".into(),
                1 => format!("jump {}", target()),
                2 => {
                    let cases: Vec<_> = (0..8).map(|case| format!("{}: {}", case * stride, target())).collect();
                    format!("switch %3 [{}] else {}", cases.join(", "), target())
                }
                _ => format!("branch %2, {}, {}", target(), target()),
            };
            writeln!(code, "b{block}: {terminator}").unwrap();
        }
        check(&[&entry(&code)]);
    }
}

#[test]
fn a_long_function_needs_few_locals_and_no_recursion() {
    let mut code = "%2: bool = load %1\njump b2(%0)\nb1: unreachable\n".to_owned();
    for block in 2..32_000 {
        writeln!(code, "b{block}(%{0}: i32): branch %2, b1, b{0}(%{0})", block + 1).unwrap();
    }
    check(&[&entry(&format!("{code}b32000(%32001: i32): return"))]);
}

#[test]
fn a_tail_call_may_go_to_a_function_that_never_returns() {
    let caller = "fn main.f(): i64 { b0: tail_call main.fail() }";
    check(&[&entry("%2: i64 = call main.f()\nreturn"), caller, "fn main.fail() { b0: unreachable }"]);
}

#[test]
fn only_what_is_reached_is_kept() {
    let unused = r#"fn main.unused() { b0: call_import c "absent"() return }"#;
    let module = check(&[&entry(r#"call_import wasi "proc_exit"(%0) return"#), unused]);
    let found = ["wasi_snapshot_preview1", "std.entry", "absent", "main.unused"].map(|it| occurrences(&module, it));
    assert_eq!(found, [1, 1, 0, 0]);
}

#[test]
fn a_name_with_two_signatures_is_imported_twice() {
    let module = check(&[&entry(r#"call_import c "f"(%0) call_import c "f"() call_import c "f"(%1) return"#)]);
    assert_eq!(occurrences(&module, "\x03env\x01f"), 2);
}

#[test]
fn memory_instructions_are_no_imports() {
    let code = r#"
        %2: i32 = call_import wasi "memory.size"()
        %3: i32 = call_import wasi "memory.grow"(%2)
        call_import wasi "memory.copy"(%1, %1, %3)
        call_import wasi "memory.fill"(%1, %0, %3)
        return"#;
    assert_eq!(occurrences(&check(&[&entry(code)]), "wasi_snapshot_preview1"), 0);

    let Outcome::Error(error) = outcome(&entry(r#"call_import wasi "memory.grow"() return"#)) else { panic!() };
    assert_eq!(error.message, "WASM has no instruction `memory.grow` with this signature");
}

#[test]
fn the_order_of_fragments_does_not_matter() {
    let entry = entry("call main.a() call main.b() return");
    let (a, b) = ("fn main.a() { b0: return }", "fn main.b() { b0: unreachable }");
    assert_eq!(check(&[&entry, a, b]), check(&[b, a, &entry]));
}

#[test]
fn link_errors_name_their_cause() {
    let entry = entry("call main.gone() return");
    assert_eq!(link(&[&entry]).unwrap_err(), "`std.entry` calls `main.gone`, which has no WASM code");
    assert_eq!(link(&[&entry, &entry]).unwrap_err(), "two units define `std.entry`");
    assert_eq!(link(&[]).unwrap_err(), "the entry `std.entry` has no WASM code");
    assert_eq!(link_fragments(vec![Artifact::new("x", [9])]).unwrap_err(), "`x` is not a WASM fragment");
}

#[test]
fn file_names_are_short_safe_and_distinct_whatever_the_case() {
    let long = "x".repeat(500);
    let paths = ["main.f", "main.F", "../f", "..?f", &format!("{long}a"), &format!("{long}b")];
    let names = paths.map(|path| fragment(&format!("fn `{path}`() {{ b0: return }}")).name.to_lowercase());
    for (index, name) in names.iter().enumerate() {
        assert!(name.len() < 128 && !name.starts_with('.') && !name.contains(['/', '?']), "{name}");
        assert!(!names[..index].contains(name), "{name}");
    }
}

#[test]
fn the_stack_limit_must_be_in_range() {
    let refusal = |args| match Fixture::new().args(args).run_bir(&Wasm::default(), HELPERS).outcome {
        Outcome::Error(error) => Some(error.message),
        _ => None,
    };
    assert_eq!(refusal(r#"{"stack": 4096}"#), None);
    assert_eq!(refusal(r#"{"stack": 1}"#).unwrap(), "`stack` is 1, but must be from 1024 to 1073741824 bytes");
    assert!(refusal(r#"{"stak": 4096}"#).unwrap().contains("stak"));
}

#[test]
fn an_export_is_kept_though_nothing_calls_it() {
    let exported =
        r#"fn main.f(u8, f64): i64 export "sum" { b0(%0: u8, %1: f64): %2: i64 = global_get main.n return %2 }"#;
    assert_eq!(occurrences(&check(&[&entry("return"), exported]), "\x03sum\0"), 1);
}

#[test]
fn bad_exports_are_errors() {
    let entry = entry("return");
    let exported = |path: &str, name: &str| format!("fn {path}() export \"{name}\" {{ b0: return }}");
    let twice = link(&[&entry, &exported("b.f", "f"), &exported("a.f", "f")]);
    assert_eq!(twice.unwrap_err(), "`a.f` and `b.f` are both exported as `f`");
    let reserved = link(&[&entry, &exported("a.f", "memory")]);
    assert_eq!(reserved.unwrap_err(), "`a.f` cannot be exported as `memory`, a name that WASI reserves");

    let Outcome::Error(error) = outcome(r#"fn a.f(object) export "f" { b0(%0: object): return }"#) else { panic!() };
    assert_eq!(error.message, "an exported function may take and give only numbers, `bool` and pointers");
}
