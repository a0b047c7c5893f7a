//! Calls, tail calls and control flow.

use std::fmt::Write;

use chiba_native::{OptLevel, compile};

use crate::support::{build, check, lir, run, start};

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// One function of a ring. It gives the next some of its own arguments, in another order.
struct Stop {
    is_float: Vec<bool>,
    /// For each parameter of the next stop, which of this one's it is made from, and what is added to that.
    passes: Vec<(usize, i64)>,
}

fn random_ring(seed: u64) -> Vec<Stop> {
    let mut random = fastrand::Rng::with_seed(seed);
    let arities: Vec<usize> = (0..6).map(|_| random.usize(1..40)).collect();
    let stop = |index: usize| Stop {
        is_float: (0..arities[index]).map(|_| random.u8(..3) == 0).collect(),
        passes: (0..arities[(index + 1) % 6]).map(|_| (random.usize(..arities[index]), random.i64(0..3))).collect(),
    };
    (0..6).map(stop).collect()
}

/// Counts `%n` down, and at zero shows its arguments. Every other stop calls through a register, and every third
/// makes a call first, so that its arguments come from saved registers and spill slots.
fn stop_text(ring: &[Stop], index: usize) -> String {
    let (stop, next) = (&ring[index], (index + 1) % ring.len());
    let ty = |is_float| if is_float { "f64" } else { "i64" };
    let params = list(stop.is_float.iter().zip(0..).map(|(&is_float, i)| format!("%p{i}: {}", ty(is_float))));
    let mut text = format!(r#"public "stop{index}" {{ b0(%n: i64, {params}): "#);
    let integers: Vec<_> = (0..stop.is_float.len())
        .map(|i| match stop.is_float[i] {
            true => write!(text, "%i{i} = ftos i64 %p{i} ").map(|()| format!("%i{i}")).unwrap(),
            false => format!("%p{i}"),
        })
        .collect();
    text += "branch %n, b1, b2 b1: %one = const i64 1 %left = sub %n, %one ";
    if index.is_multiple_of(3) {
        text += r#"%same = call i64 c "labs"(%n) "#;
    }
    let args = list(stop.passes.iter().zip(&ring[next].is_float).zip(0..).map(|((&(from, added), &is_float), i)| {
        if added == 0 && is_float == stop.is_float[from] {
            return format!("%p{from}");
        }
        write!(text, "%k{i} = const i64 {added} %a{i} = add {}, %k{i} %f{i} = stof f64 %a{i} ", integers[from])
            .unwrap();
        if is_float { format!("%f{i}") } else { format!("%a{i}") }
    }));
    text += &match index % 2 {
        0 => format!(r#"tail_call function "stop{next}"(%left, {args}) b2: "#),
        _ => format!(r#"%next = address function "stop{next}" tail_call %next(%left, {args}) b2: "#),
    };
    text.extend(integers.iter().map(|value| format!(r#"call function "show"({value}) "#)));
    text + "return }"
}

fn check_ring(seed: u64, steps: usize) {
    let ring = random_ring(seed);
    let mut values: Vec<i64> = (0..ring[0].is_float.len() as i64).map(|i| i * 1000).collect();
    let mut body = format!("%n = const i64 {steps} ");
    for (value, is_float) in values.iter().zip(&ring[0].is_float) {
        write!(body, "%v{value} = const {} {value} ", if *is_float { "f64" } else { "i64" }).unwrap();
    }
    let args = list(values.iter().map(|value| format!("%v{value}")));
    // `%argc` lives across the call, and shows whether the caller's frame came through.
    write!(body, r#"call function "stop0"(%n, {args}) %c = sext i64 %argc call function "show"(%c) return"#).unwrap();
    for stop in ring.iter().cycle().take(steps) {
        values = stop.passes.iter().map(|&(from, added)| values[from] + added).collect();
    }
    let units: Vec<_> = (0..ring.len()).map(|index| lir(&stop_text(&ring, index))).chain([start(&body)]).collect();
    check(&units, values.into_iter().chain([1]));
}

#[test]
fn tail_calls_pass_any_mix_of_arguments() {
    (0..12).for_each(|seed| check_ring(seed, 6 + seed as usize));
}

#[test]
fn millions_of_tail_calls_use_no_stack() {
    check_ring(99, 2_000_000);
}

#[test]
fn a_function_with_a_result_may_tail_call_one_that_never_returns() {
    let unit = lir(r#"
        local "leave" { b0(%n: i64): call function "show"(%n) %ok = const i32 0 call c "exit"(%ok) unreachable }
        public "f" -> f64 { b0: %n = const i64 7 tail_call @"leave"(%n) }
    "#);
    check(&[start(r#"%x = call f64 function "f"() unreachable"#), unit], [7]);
}

#[test]
fn a_loop_may_rotate_more_values_than_there_are_registers() {
    let named = |prefix: &str, order: &mut dyn Iterator<Item = i64>| list(order.map(|i| format!("%{prefix}{i}")));
    let mut body: String = (0..700).map(|i| format!("%c{i} = const i64 {i} ")).collect();
    let params = list((0..700).map(|i| format!("%v{i}: i64")));
    write!(body, "jump b1(%c5, {}) b1(%n: i64, {params}): %m = sub %n, %c1 ", named("c", &mut (0..700))).unwrap();
    write!(body, "branch %n, b1(%m, {}), b2 b2: ", named("v", &mut (1..700).chain([0]))).unwrap();
    body.extend((0..700).map(|i| format!(r#"call function "show"(%v{i}) "#)));
    check(&[start(&(body + "return"))], (5..700).chain(0..5));
}

#[test]
fn one_c_function_may_be_called_with_many_signatures() {
    let unit = lir(r#"
        data d0 = constant "%d %d %d %d %d %d %d %.2f\0a\00"
        data d1 = constant "plain\0a\00"
        public "start" { b0(%n: i32, %argv: i64):
            %format = address d0 %two = add %n, %n %x = const f64 2.5
            %written = call i32 c "printf"(%format, %n, %two, %n, %two, %n, %two, %n, %x)
            %plain = address d1 call c "printf"(%plain)
            %wide = sext i64 %written call function "show"(%wide)
            return
        }
    "#);
    check(&[unit], ["1 2 1 2 1 2 1 2.50", "plain", "19"]);
}

#[test]
fn a_switch_finds_dense_and_sparse_cases_at_every_width() {
    let (mut functions, mut body, mut expected) = (String::new(), String::new(), Vec::new());
    for (ty, max) in [("i8", 0xff), ("i16", 0xffff), ("i32", 0xffff_ffff), ("i64", u64::MAX)] {
        let dense = [3, 4, 5, 7, 8, 10];
        let sparse = [0, 1, 2, 3, 5, 90, max / 2, max / 2 + 1];
        let sparse: Vec<_> = sparse.into_iter().chain(max - 4..=max).collect();
        for cases in [&[][..], &[max], &dense, &sparse] {
            let name = format!("{ty} {}", cases.len());
            let table = list(cases.iter().zip(2..).map(|(case, block)| format!("{case}: b{block}")));
            write!(functions, r#"public "{name}" -> i64 {{ b0(%x: {ty}): switch %x [{table}], b1 "#).unwrap();
            functions.extend((1..cases.len() + 2).map(|b| format!("b{b}: %r{b} = const i64 {b} return %r{b} ")));
            functions += "}";
            for probe in (0..12).chain([90, max / 2, max / 2 + 1, ((1 << 32) + 4) & max]).chain(max - 5..=max) {
                let n = expected.len();
                write!(body, r#"%x{n} = const {ty} {probe} %r{n} = call i64 function "{name}"(%x{n}) "#).unwrap();
                write!(body, r#"call function "show"(%r{n}) "#).unwrap();
                expected.push(cases.iter().position(|&case| case == probe).map_or(1, |index| index + 2));
            }
        }
    }
    check(&[start(&(body + "return")), lir(&functions)], expected);
}

#[test]
fn code_does_not_depend_on_what_its_thread_compiled_before() {
    let ring = random_ring(7);
    let units: Vec<_> = (0..ring.len()).map(|index| lir(&stop_text(&ring, index))).collect();
    for (unit, level) in units.iter().flat_map(|unit| [(unit, OptLevel::Speed), (unit, OptLevel::None)]) {
        let fresh = std::thread::scope(|scope| scope.spawn(|| compile(unit, level)).join().unwrap());
        assert_eq!(compile(unit, level), Ok(fresh.unwrap()));
    }
}

#[test]
fn a_call_may_pass_more_arguments_than_a_return_instruction_can_pop() {
    const COUNT: usize = 9_000;
    let params = list((0..COUNT).map(|i| format!("%p{i}: i64")));
    let last = COUNT - 1;
    let unit = lir(&format!(
        r#"public "ends" -> i64 {{ b0({params}): %d = sub %p{last}, %p0 return %d }}
        public "spread" -> i64 {{ b0(%a: i64, %b: i64): tail_call @"ends"({}, %b) }}"#,
        list((0..last).map(|_| "%a".into()))
    ));
    let body = r#"%a = sext i64 %argc %b = const i64 43 %d = call i64 function "spread"(%a, %b)
        call function "show"(%d) call function "show"(%a) return"#;
    check(&[start(body), unit], [42, 1]);
}

#[test]
fn a_frame_larger_than_the_room_below_the_limit_is_an_overflow_before_it_is_touched() {
    // The limit is a page below `start`. The handler shows whether it runs within another page of that.
    let values = 0..3_000;
    let loads: String = values.clone().map(|i| format!("%v{i} = load i64 [%state, 0] ")).collect();
    let stores: String = values.map(|i| format!("store [%state, 0], %v{i} ")).collect();
    let unit = lir(&format!(
        r#"local "overflow" {{ b0: %state = address storage "limit" 8 %limit = load i64 [%state, 0]
            %top = stack_pointer %below = sub %limit, %top %page = const i64 4096 %near = slt %below, %page
            %shown = zext i64 %near call function "show"(%shown) %ok = const i32 0 call c "exit"(%ok) unreachable }}
        public "big" {{ b0: %state = address storage "limit" 8 %top = stack_pointer %limit = load i64 [%state, 0]
            %over = ult %top, %limit branch %over, b1, b2
            b1 cold: call @"overflow"() unreachable
            b2: {loads} {stores} return }}"#
    ));
    let body = r#"%state = address storage "limit" 8 %top = stack_pointer %page = const i64 4096
        %limit = sub %top, %page store [%state, 0], %limit call function "big"() return"#;
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("big");
    build(&[start(body), unit], OptLevel::None, &out).unwrap();
    assert_eq!(run(&out), "1\n");
}
