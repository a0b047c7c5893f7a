//! BIR's operators and casts at the edges of every type, compared with Rust's.

use std::fmt::Write;

use chiba_ir::IntType::{self, I8, I16, I32, I64, U8, U16, U32, U64};

use crate::support::{check_noted, lowered};

const INTEGERS: [IntType; 8] = [I8, I16, I32, I64, U8, U16, U32, U64];
const FLOATS: [f64; 15] =
    [0.0, -0.0, 0.9, -0.9, -1.5, 127.9, 300.0, -300.0, 7e4, 3e9, 1e19, -1e19, 1e30, f64::INFINITY, f64::NAN];
const COMPARISONS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];

#[derive(Clone, Copy)]
enum Number {
    Bool(bool),
    Int(IntType, i128),
    F32(f32),
    F64(f64),
}
use Number::{Bool, F32, F64, Int};

impl Number {
    fn ty(self) -> &'static str {
        match self {
            Bool(_) => "bool",
            Int(int, _) => int.name(),
            F32(_) => "f32",
            F64(_) => "f64",
        }
    }

    /// All NaNs have the same bits here, since their signs and payloads are not defined.
    fn bits(self) -> i64 {
        match self {
            F32(value) if value.is_nan() => -1,
            F64(value) if value.is_nan() => -1,
            Bool(value) => value.into(),
            Int(int, value) => int.wrap(value) as i64,
            F32(value) => value.to_bits().into(),
            F64(value) => value.to_bits().cast_signed(),
        }
    }

    /// BIR that defines `%name`.
    fn define(self, name: usize) -> String {
        let (ty, integer, bits) = match self {
            Bool(value) => return format!("%{name}: bool = const {value}\n"),
            Int(int, value) => return format!("%{name}: {} = const {value}\n", int.name()),
            F32(value) => ("f32", "u32", value.to_bits().into()),
            F64(value) => ("f64", "u64", value.to_bits()),
        };
        format!("%{scratch}: {integer} = const {bits}\n%{name}: {ty} = bitcast %{scratch}\n", scratch = name + 10)
    }
}

/// Each case runs on arguments, and again with its last operand as a constant.
#[derive(Default)]
struct Cases {
    functions: String,
    calls: String,
    last_shared: String,
    expected: Vec<(String, String)>,
}

impl Cases {
    fn add(&mut self, op: &str, operands: &[Number], result: Number) {
        let values = ["%0", "%1"][..operands.len()].join(", ");
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let compute = format!("%2: {0} = {op} {values}\ntail_call show_{0}(%2)\n}}\n", result.ty());
        let header = |name: &str, count: usize| {
            let params: Vec<_> = (0..count).map(|i| format!("%{i}: {}", types[i])).collect();
            let params = if count == 0 { String::new() } else { format!("({})", params.join(", ")) };
            format!("fn {name}({}) {{\nb0{params}:\n", types[..count].join(", "))
        };
        let shared = format!("{op}_{}_to_{}", types.join("_"), result.ty());
        if shared != self.last_shared {
            self.functions += &(header(&shared, operands.len()) + &compute);
        }
        let (n, last) = (self.expected.len(), operands.len() - 1);
        self.functions += &(header(&format!("fixed{n}"), last) + &operands[last].define(last) + &compute);
        self.functions += &header(&format!("case{n}"), 0);
        self.functions.extend(operands.iter().zip(0..).map(|(operand, name)| operand.define(name)));
        writeln!(self.functions, "call {shared}({values})\ntail_call fixed{n}({})\n}}", &"%0"[..last * 2]).unwrap();
        writeln!(self.calls, "call case{n}()").unwrap();
        let note = format!("{shared} of {:?}", operands.iter().map(|operand| operand.bits()).collect::<Vec<_>>());
        self.expected
            .extend([(result.bits().to_string(), note.clone()), (result.bits().to_string(), note + ", fixed")]);
        self.last_shared = shared;
    }

    fn check(self) {
        let mut text = format!("fn start(i32, ptr) {{\nb0(%0: i32, %1: ptr):\n{}return\n}}\n", self.calls);
        for ty in INTEGERS.map(IntType::name).into_iter().chain(["bool"]) {
            writeln!(text, "fn show_{ty}({ty}) {{\nb0(%0: {ty}):\n%1: i64 = cast %0\ntail_call show(%1)\n}}").unwrap();
        }
        for (ty, bits) in [("f32", "u32"), ("f64", "u64")] {
            writeln!(text, "fn show_{ty}({ty}) {{\nb0(%0: {ty}):\n%1: bool = eq %0, %0\nbranch %1, b1, b2").unwrap();
            writeln!(text, "b1:\n%2: {bits} = bitcast %0\ntail_call show_{bits}(%2)").unwrap();
            writeln!(text, "b2:\n%3: i64 = const -1\ntail_call show(%3)\n}}").unwrap();
        }
        check_noted(&[lowered(&(text + &self.functions))], &self.expected);
    }
}

fn edges(int: IntType) -> [i128; 4] {
    [*int.range().start(), *int.range().end(), int.wrap(-1), 7]
}

fn holds<T: PartialOrd>(comparison: &str, a: T, b: T) -> Number {
    let results = [a == b, a != b, a < b, a <= b, a > b, a >= b];
    Bool(results[COMPARISONS.iter().position(|&name| name == comparison).unwrap()])
}

#[test]
fn division_truncates_and_wraps_at_every_width() {
    let mut cases = Cases::default();
    for int in INTEGERS {
        for (op, compute) in [("div", (|a, b| a / b) as fn(i128, i128) -> i128), ("rem", |a, b| a % b)] {
            for (a, b) in edges(int).into_iter().flat_map(|a| [-1, -2, 3].map(|b| (a, int.wrap(b)))) {
                cases.add(op, &[Int(int, a), Int(int, b)], Int(int, compute(a, b)));
            }
        }
    }
    cases.check();
}

#[test]
fn a_shift_count_of_any_type_is_taken_modulo_the_width() {
    let mut cases = Cases::default();
    for (int, count_type) in INTEGERS.into_iter().flat_map(|int| [I8, U16, I64].map(|count| (int, count))) {
        for (op, compute) in [("shl", (|a, b| a << b) as fn(i128, i128) -> i128), ("shr", |a, b| a >> b)] {
            for count in [-1, 9, 64].map(|count| count_type.wrap(count)) {
                let (value, distance) = (int.wrap(-101), count.rem_euclid(int.bits().into()));
                cases.add(op, &[Int(int, value), Int(count_type, count)], Int(int, compute(value, distance)));
            }
        }
    }
    cases.check();
}

#[test]
fn comparisons_follow_the_sign_and_ieee() {
    let mut cases = Cases::default();
    for op in COMPARISONS {
        for int in [I8, U8, I64, U64] {
            for (a, b) in [(int.wrap(-1), 1), (1, int.wrap(-1)), (1, 1)] {
                cases.add(op, &[Int(int, a), Int(int, b)], holds(op, a, b));
            }
        }
        for (a, b) in [(0.0, -0.0), (1.0, 2.0), (2.0, 1.0), (f64::NAN, 1.0), (f64::NAN, f64::NAN)] {
            cases.add(op, &[F64(a), F64(b)], holds(op, a, b));
        }
    }
    cases.check();
}

#[test]
fn a_float_saturates_to_the_width_of_its_target() {
    let mut cases = Cases::default();
    for int in INTEGERS {
        let saturated = |float: f64| Int(int, (float as i128).clamp(*int.range().start(), *int.range().end()));
        FLOATS.into_iter().for_each(|float| cases.add("cast", &[F64(float)], saturated(float)));
        FLOATS.map(|float| float as f32).into_iter().for_each(|x| cases.add("cast", &[F32(x)], saturated(x.into())));
    }
    cases.check();
}

#[test]
fn an_integer_extends_by_its_own_sign_and_rounds_once() {
    let mut cases = Cases::default();
    for from in INTEGERS {
        for to in INTEGERS {
            cases.add("cast", &[Int(from, from.wrap(-3))], Int(to, from.wrap(-3)));
        }
        // Each lies just above halfway between two floats.
        let hard = [(1 << 63) + (1 << 39) + 1, (1 << 63) + (1 << 10) + 1].map(|value| from.wrap(value));
        let values = [&edges(from)[..], &hard].concat();
        values.iter().for_each(|&value| cases.add("cast", &[Int(from, value)], F32(value as f32)));
        values.iter().for_each(|&value| cases.add("cast", &[Int(from, value)], F64(value as f64)));
    }
    cases.check();
}

#[test]
fn unary_operators_keep_signed_zeros_and_nans() {
    let mut cases = Cases::default();
    let operators =
        [("neg", (|x| -x) as fn(f64) -> f64), ("abs", f64::abs), ("floor", f64::floor), ("sqrt", f64::sqrt)];
    for (op, compute) in operators {
        FLOATS.into_iter().for_each(|x| cases.add(op, &[F64(x)], F64(compute(x))));
        [-0.0, -1.5, 2.0].into_iter().for_each(|x| cases.add(op, &[F32(x)], F32(compute(x.into()) as f32)));
    }
    FLOATS.into_iter().for_each(|x| cases.add("cast", &[F64(x)], F32(x as f32)));
    [true, false].into_iter().for_each(|x| cases.add("not", &[Bool(x)], Bool(!x)));
    cases.add("not", &[Int(U8, 1)], Int(U8, 254));
    cases.add("neg", &[Int(I8, -128)], Int(I8, -128));
    cases.check();
}
