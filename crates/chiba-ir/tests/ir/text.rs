use std::fmt::{Debug, Display};
use std::str::FromStr;

use chiba_ir::cir::{Const, Expr, ExprKind, Function, Origin};
use chiba_ir::{ParseError, Symbol, Type, bir, cir};

use crate::{EVERY_BIR_NODE, EVERY_CIR_NODE, Program, ty};

trait Text: Display + FromStr<Err = ParseError> + PartialEq + Debug {}
impl<T: Display + FromStr<Err = ParseError> + PartialEq + Debug> Text for T {}

#[track_caller]
fn check_prints_as_written<T: Text>(text: &str) -> T {
    let value: T = text.parse().unwrap();
    assert_eq!(value.to_string(), text);
    value
}

#[track_caller]
fn check_reads_back<T: Text>(value: &T) {
    assert_eq!(value.to_string().parse().as_ref(), Ok(value), "{value}");
}

#[track_caller]
fn check_error<T: Text>(text: &str, error: &str) {
    assert_eq!(text.parse::<T>().unwrap_err().to_string(), error);
}

#[test]
fn every_cir_node_survives_text_and_json() {
    let unit: cir::Unit = check_prints_as_written(EVERY_CIR_NODE);
    assert_eq!(serde_json::from_str::<cir::Unit>(&serde_json::to_string(&unit).unwrap()).unwrap(), unit);
}

#[test]
fn every_bir_node_survives_text_and_json() {
    let unit: bir::Unit = check_prints_as_written(EVERY_BIR_NODE);
    assert_eq!(serde_json::from_str::<bir::Unit>(&serde_json::to_string(&unit).unwrap()).unwrap(), unit);
}

#[test]
fn types_are_written_as_in_source() {
    for text in ["()", "(u8,)", "((),)", "() => () => Never", "((i8) => rune, bool)", "{a: Ptr[u8]}", "a.B[Symbol]"] {
        check_prints_as_written::<Type>(text);
    }
}

#[test]
fn odd_paths_are_quoted() {
    assert_eq!(Symbol::instance("std.Vec.push", [ty("i64")]).to_string(), "std.Vec.push[i64]");
    assert_eq!(Symbol::new("main.Ptr[u8].load").to_string(), "`main.Ptr[u8].load`");
    for path in ["", "i64", "Array", "Array.x", "a.", "a..b", "a.1", "`\\\n", "café", "a // b"] {
        check_reads_back(&Symbol::new(path));
        check_reads_back(&Type::named(path, vec![]));
    }
}

#[test]
fn floats_read_back_bit_for_bit() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let narrow = f64::from(f32::from_bits(random.u32(..))).to_bits();
        for bits in [random.u64(..), narrow, random.u64(..) | 0x7ff << 52, random.u64(..4096) << 52] {
            for ty in [ty("f32"), ty("f64")] {
                let body = Expr::new(ExprKind::Const(Const::Float(bits)), ty.clone(), Origin(0));
                check_reads_back(&cir::Unit::new(vec![Function::new(Symbol::new("f"), vec![], ty, body)]));
            }
        }
    }
}

#[test]
fn any_types_and_origins_read_back() {
    let mut random = fastrand::Rng::with_seed(2);
    let types = ["()", "Never", "i8", "f32", "(i8, i8)", "() => ()", "a.B", "{}", "(,)"].map(ty);
    for _ in 0..200 {
        let mut unit: cir::Unit = EVERY_CIR_NODE.parse().unwrap();
        unit.functions[0].body.walk_mut(&mut |expr| match random.u8(..6) {
            0 => expr.ty = random.choice(&types).unwrap().clone(),
            1 => expr.origin = Origin(random.choice([0, 5, u32::MAX]).unwrap()),
            _ => {}
        });
        check_reads_back(&unit);
    }
}

#[test]
fn origins_count_up_in_preorder_from_each_mark() {
    let unit: cir::Unit = "fn f(): i8 = // Why.\n (((1i8,)._1 + ^9 2i8) + 3i8)".parse().unwrap();
    let mut origins = Vec::new();
    unit.functions[0].body.walk(&mut |expr| origins.push(expr.origin.0));
    assert_eq!(origins, [0, 1, 2, 3, 4, 9, 10]);
}

#[test]
fn an_error_has_a_place_and_a_cause() {
    check_error::<cir::Unit>(
        "fn é(): i64 =\n  (1i64 ? 2i64)",
        "line 2, column 9: expected an operator, `as`, `,` or `)`, found `?`",
    );
    check_error::<cir::Unit>("fn é(): i64 = %1", "line 1, column 15: `%1` is not bound here");
    check_error::<cir::Unit>("fn f(): String = \"a", "line 1, column 18: this quote is never closed");
    check_error::<bir::Unit>("fn f() { b1: return }", "line 1, column 10: expected `b0`, found `b1`");
}

#[test]
fn nesting_is_limited() {
    let check = || {
        for (before, after) in [("neg(", ")"), ("{", "}"), ("(", ": i8).x")] {
            let nest = |depth| format!("fn f(): i8 = {}1i8{}: i8", before.repeat(depth), after.repeat(depth));
            let unit: cir::Unit = nest(12_000).parse().unwrap();
            assert!(unit.to_string().parse() == Ok(unit));
            assert!(nest(30_000).parse::<cir::Unit>().unwrap_err().message.contains("nested more than"));
        }
    };
    std::thread::Builder::new().stack_size(512 << 20).spawn(check).unwrap().join().unwrap();
}

/// The mutants of `text` that still parse.
fn mutants<T: Text>(text: &str) -> impl Iterator<Item = T> {
    let mut random = fastrand::Rng::with_seed(3);
    let original: Vec<char> = text.chars().collect();
    (0..2000).filter_map(move |_| {
        let mut chars = original.clone();
        let at = random.usize(..chars.len());
        match random.u8(..4) {
            0 => drop(chars.drain(at..chars.len().min(at + random.usize(..12)))),
            1 => chars.insert(at, *random.choice(&original).unwrap()),
            2 => chars.truncate(at),
            _ => chars[at..].iter_mut().filter(|c| c.is_ascii_digit()).take(1).for_each(|c| *c = random.digit(10)),
        }
        String::from_iter(chars).parse().ok()
    })
}

#[test]
fn mutated_cir_never_panics_and_reads_back() {
    let accepted = mutants::<cir::Unit>(EVERY_CIR_NODE).inspect(check_reads_back).filter(|unit| {
        assert_eq!(unit.facts().functions.len(), unit.functions.len());
        unit.verify(&Program).is_ok()
    });
    assert!(accepted.count() > 0);
}

#[test]
fn mutated_bir_never_panics_and_reads_back() {
    let accepted = mutants::<bir::Unit>(EVERY_BIR_NODE).inspect(check_reads_back).filter(|unit| {
        assert_eq!(unit.metadata().definitions.len(), unit.functions.len());
        unit.verify(&Program).is_ok()
    });
    assert!(accepted.count() > 0);
}
