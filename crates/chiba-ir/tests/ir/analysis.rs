use chiba_ir::cir::{FunctionFacts, LocalId, Purity, Sendable};
use chiba_ir::{Symbol, bir, cir};

use crate::{EVERY_BIR_NODE, EVERY_CIR_NODE};

fn facts(text: &str) -> Vec<FunctionFacts> {
    text.parse::<cir::Unit>().unwrap().facts().functions
}

fn facts_of_body(statements: &str) -> FunctionFacts {
    facts(&format!("fn f(%0: i64, %1: Ref[i64]): () = {{ {statements}; () }}")).remove(0)
}

#[test]
fn only_a_private_cell_keeps_a_function_pure() {
    let purity = |statements| facts_of_body(statements).purity;
    assert_eq!(purity("let %2: Ref[i64] = @ref_new(%0); @ref_set(%2, @ref_get(%2))"), Purity::Pure);
    assert_eq!(purity("let %2: Ref[i64] = @ref_new(%0); (%2,)"), Purity::Effectful);
    assert_eq!(purity("let %2: Ref[i64] = @ref_new(%0); closure() @ref_get(%2)"), Purity::Effectful);
    assert_eq!(purity("@ref_get(%1)"), Purity::Effectful);
    assert_eq!(purity("foreign c \"f\"(): ()"), Purity::Effectful);
    assert_eq!(purity("call g(): ()"), Purity::PureIfCalleesAre);
}

#[test]
fn a_cell_escapes_with_a_continuation_that_shares_it() {
    let escapes = |answer: &str| {
        let reset = format!("(reset #0 {{ shift #0 (%2: Cont1[(), ()]) {answer}; @ref_get(%1); () }}): ()");
        facts_of_body(&reset).locals.iter().map(|local| local.escapes).collect::<Vec<_>>()
    };
    assert_eq!(escapes("apply %2(())"), [false, false, false]);
    assert_eq!(escapes("@keep_alive(%2)"), [false, true, true]);
}

#[test]
fn a_trap_is_possible_unless_the_code_rules_it_out() {
    for statements in ["(%0 / %0)", "(%0 % 0i64)", "(%0 as rune)", "let 1i64 = %0", "match %0 { 1i64 -> () }"] {
        assert!(facts_of_body(statements).may_trap, "{statements}");
    }
    assert!(!facts_of_body("(%0 / 2i64); (1.0f64 / 0.0f64); match %0 { _ -> () }").may_trap);
}

#[test]
fn facts_follow_calls_within_the_unit() {
    let functions = facts(
        "fn a(): () = call b(): ()
         fn b(): () = call c(): ()
         fn c(): () = { foreign c \"f\"(): (); call b(): () }
         fn d(): () = call d(): ()",
    );
    let summary: Vec<_> = functions.iter().map(|it| (it.purity, it.may_trap, it.is_recursive)).collect();
    let effectful = |is_recursive| (Purity::Effectful, true, is_recursive);
    assert_eq!(summary, [effectful(false), effectful(true), effectful(true), (Purity::Pure, false, true)]);
}

#[test]
fn a_closure_captures_for_those_inside_it() {
    let facts = facts_of_body("closure(%2: i64) closure() (%0 + (%2 + %0)); @ref_get(%1)");
    let captures: Vec<_> = facts.closures.iter().map(|closure| &closure.captures[..]).collect();
    assert_eq!(captures, [&[LocalId(0)][..], &[LocalId(0), LocalId(2)]]);
    let locals: Vec<_> = facts.locals.iter().map(|local| (local.uses, local.escapes)).collect();
    assert_eq!(locals, [(2, true), (1, false), (1, true)]);
}

#[test]
fn a_closure_is_as_sendable_as_its_worst_capture() {
    let facts =
        facts_of_body("closure(%2: Ref[i64]) %0; closure() (%0, %1); closure(%3: (i64, a.B)) closure() (%0, %3)");
    let closures: Vec<_> = facts.closures.iter().map(|closure| closure.send).collect();
    assert_eq!(closures, [Sendable::Yes, Sendable::No, Sendable::Yes, Sendable::Unknown]);
    let locals: Vec<_> = facts.locals.iter().map(|local| local.send).collect();
    assert_eq!(locals, [Sendable::Yes, Sendable::No, Sendable::No, Sendable::Unknown]);
}

#[test]
fn callees_and_statics_are_listed() {
    let unit: cir::Unit = "fn f(): () = { call z(): (); call f(): (); call a(): (); call z(): () }".parse().unwrap();
    assert_eq!(unit.callees(), ["a", "z"].map(Symbol::new));
    assert_eq!(facts(EVERY_CIR_NODE)[0].statics, ["main.LIMIT".into()]);
}

#[test]
fn metadata_lists_each_thing_once() {
    let metadata = EVERY_BIR_NODE.parse::<bir::Unit>().unwrap().metadata();
    let origins: Vec<_> = metadata.definitions.iter().map(|definition| definition.origin.as_str()).collect();
    assert_eq!(origins, ["main.f", "main.f", "main.h"]);
    assert_eq!(metadata.callees, [Symbol::new("main.g")]);
    let imports: Vec<_> = metadata.imports.iter().map(|(import, signature)| format!("{import}{signature}")).collect();
    assert_eq!(imports, ["wasi \"proc_exit\"(u32)"]);
    let i64 = bir::Type::Int(chiba_ir::IntType::I64);
    assert_eq!(metadata.globals, [("main.LIMIT".into(), i64)]);
    assert_eq!(metadata.shapes, [bir::Shape::from([i64, bir::Type::Object])]);
}
