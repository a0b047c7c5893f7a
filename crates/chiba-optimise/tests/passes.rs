//! What the optimiser makes of BIR text.

use std::sync::Arc;

use chiba_ir::bir::Unit;
use chiba_ir::{Path, Symbol};
use chiba_optimise::{Callees, Template, optimise};

struct Others(Vec<Unit>);

impl Callees for Others {
    fn function(&self, symbol: &Symbol) -> Option<Arc<Template>> {
        Template::of(self.0.iter().find(|unit| unit.functions[0].symbol == *symbol)?).map(Arc::new)
    }

    fn initialiser(&self, path: &Path) -> Option<Arc<Template>> {
        self.function(&Symbol::new(path.clone()))
    }
}

fn optimised(unit: &str, others: &[&str]) -> String {
    let parse = |text: &&str| text.parse::<Unit>().unwrap();
    optimise(&parse(&unit), &Others(others.iter().map(parse).collect())).to_string()
}

#[track_caller]
fn assert_counts(text: &str, expected: &[(&str, usize)]) {
    let found: Vec<_> = expected.iter().map(|&(part, _)| (part, text.matches(part).count())).collect();
    assert_eq!(found, expected, "{text}");
}

#[test]
fn an_option_from_an_inlined_callee_is_not_allocated() {
    let find = "fn m.find(bool, i64): object { b0(%0: bool, %1: i64): branch %0, b1, b2
        b1: %2: object = new 1(%1) return %2
        b2: %3: object = const immediate 0 return %3 }";
    let user = "fn m.user(bool, i64): i64 { b0(%0: bool, %1: i64):
        %2: object = call m.find(%0, %1) %3: u16 = tag %2 switch %3 [1: b1] else b2
        b1: %4: i64 = field %2 [i64] 0 release %2 return %4
        b2: release %2 return %1 }";
    assert_counts(&optimised(user, &[find]), &[("call", 0), ("new", 0), ("release", 0)]);
    assert_counts(&optimised(user, &[]), &[("call", 1)]);
}

#[test]
fn a_closure_that_is_passed_to_an_inlined_callee_vanishes() {
    let apply = "fn m.apply(object): i64 { b0(%0: object): tail_call_closure %0() }";
    let user = "fn m.user(i64): i64 { b0(%0: i64): %1: object = closure m.body(%0) tail_call m.apply(%1) }
        local fn m.body(object): i64 { b0(%0: object): %1: i64 = capture %0 [i64] 0 release %0 return %1 }";
    assert_counts(&optimised(user, &[apply]), &[("call", 0), ("closure", 0), ("fn ", 1)]);
}

#[test]
fn only_a_constant_static_is_inlined() {
    let user = "fn m.user(): i64 { b0: %0: i64 = global_get m.N return %0 }";
    let constant = "fn m.N(): i64 { b0: %0: i64 = const 7 return %0 }";
    let computed = "fn m.N(): i64 { b0: %0: i64 = call_import c \"clock\"() return %0 }";
    assert_counts(&optimised(user, &[constant]), &[("const 7", 1), ("global_get", 0)]);
    assert_counts(&optimised(user, &[computed]), &[("clock", 0), ("global_get", 1)]);
}

#[test]
fn an_update_reuses_the_object_that_it_consumes() {
    let bump = "fn m.bump(object, i64): object { b0(%0: object, %1: i64):
        %2: i64 = field %0 [i64, i64] 0 release %0 %3: object = new 0(%2, %1) return %3 }";
    assert_counts(&optimised(bump, &[]), &[("%is_unique", 1), ("%reuse", 1), ("new", 0)]);
}

#[test]
fn a_recursive_reader_borrows() {
    let depth = "fn m.depth(object): i64 { b0(%0: object): %1: u16 = tag %0 switch %1 [1: b1] else b2
        b1: %2: object = field %0 [object, i64] 0 retain %2 release %0
            %3: i64 = call m.depth(%2) %4: i64 = add %3, %3 return %4
        b2: release %0 %5: i64 = const 1 return %5 }";
    assert_counts(&optimised(depth, &[]), &[("borrowed object", 1), ("retain", 0), ("release", 1)]);
}

#[test]
fn what_a_call_may_take_from_its_container_is_retained() {
    let user = "fn m.user(object): u64 { b0(%0: object): %1: object = field %0 [object] 0 retain %1
        call m.unknown(%0) %2: u64 = array_len %1 release %1 return %2 }";
    assert_counts(&optimised(user, &[]), &[("retain", 1), ("release", 1)]);
}

#[test]
fn a_function_whose_counts_do_not_balance_stays_as_it_is() {
    let pin = "fn m.pin(object): object { b0(%0: object): retain %0 return %0 }";
    assert_eq!(optimised(pin, &[]), pin.parse::<Unit>().unwrap().to_string());
    let user = "fn m.user(object): object { b0(%0: object): tail_call m.pin(%0) }";
    assert_counts(&optimised(user, &[pin]), &[("tail_call m.pin", 1)]);
}
