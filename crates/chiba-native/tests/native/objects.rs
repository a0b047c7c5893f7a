//! BIR's objects, closures, statics and checks, run against a tiny run-time library.

use crate::support::{check, lir, lowered};

/// Allocation shows the size and the header, and releasing shows the count.
const RUNTIME: &str = r#"
    public "std.rt_alloc" -> i64 { b0(%bytes: i64, %header: i32):
        call function "show"(%bytes) %wide = zext i64 %header call function "show"(%wide)
        %object = call i64 c "malloc"(%bytes) store [%object, 4], %header return %object
    }
    public "std.rt_alloc_array" -> i64 { b0(%capacity: i64, %size: i64, %header: i32, %site: i64):
        call c "puts"(%site) %head = const i64 24 %elements = mul %capacity, %size %bytes = add %head, %elements
        %array = call i64 @"std.rt_alloc"(%bytes, %header) store [%array, 16], %capacity return %array
    }
    public "std.rt_release" { b0(%object: i64):
        %count = load i32 [%object, 0] %wide = zext i64 %count tail_call function "show"(%wide)
    }
    public "std.rt_trap_stack" { b0(%site: i64): call c "puts"(%site) %ok = const i32 0 call c "exit"(%ok) unreachable }
"#;

#[track_caller]
fn check_bir(body: &str, others: &str, expected: &str) {
    let text = format!("fn start(i32, ptr) from app.main {{\nb0(%100: i32, %101: ptr):\n{body}\n}}\n{others}");
    check(&[lowered(&text), lir(RUNTIME)], expected.split(' '));
}

#[test]
fn fields_and_tags_read_back() {
    let body = "
        %0: i8 = const -5
        %1: object = const immediate 40000
        %2: object = new 3(%0, %1)
        %3: i8 = field %2 [i8, object] 0
        %4: i64 = cast %3
        call show(%4)
        %5: object = field %2 [i8, object] 1
        call show_tag(%5)
        set_field %2 [i8, object] 1, %2
        %6: object = field %2 [i8, object] 1
        tail_call show_tag(%6)";
    let show_tag = "fn show_tag(object) {\nb0(%0: object):\n%1: u16 = tag %0\n%2: i64 = cast %1\ntail_call show(%2)\n}";
    check_bir(body, show_tag, "24 2097155 -5 40000 3");
}

#[test]
fn a_closure_allocates_only_if_it_captures() {
    let body = "
        %0: i64 = const 6
        %1: object = closure plain()
        call_closure %1(%0)
        release %1
        %2: object = closure adding(%0)
        tail_call_closure %2(%0)";
    let others = "
        local fn plain(object, i64) {
        b0(%0: object, %1: i64):
          tail_call show(%1)
        }
        local fn adding(object, i64) {
        b0(%0: object, %1: i64):
          %2: i64 = capture %0 [i64] 0
          %3: i64 = add %1, %2
          tail_call show(%3)
        }";
    check_bir(body, others, "6 2 24 2097152 12");
}

#[test]
fn a_string_is_a_static_array_that_each_use_counts() {
    let body = r#"
        %0: object = const "hé"
        %1: object = const "hé"
        release %1
        %2: u64 = array_len %0
        call show(%2)
        %3: u64 = const 0
        %4: u8 = array_get %0, %3
        %5: i64 = cast %4
        tail_call show(%5)"#;
    check_bir(body, "", "3 3 104");
}

#[test]
fn array_elements_lie_side_by_side() {
    let body = "
        %0: u64 = const 4
        %1: object = array_new i16, %0
        %2: u64 = cast %100
        %3: i16 = const -9
        array_set %1, %2, %3
        %4: u64 = const 1
        %5: i16 = array_get %1, %4
        %6: i64 = cast %5
        call show(%6)
        %7: u64 = array_capacity %1
        tail_call show(%7)";
    check_bir(body, "", "app.main 32 0 -9 4");
}

#[test]
fn a_static_starts_as_zero_and_is_apart_from_its_initialiser_and_the_state() {
    let body = "
        %0: i64 = global_get `runtime state`
        call show(%0)
        %1: i64 = const 8
        global_set `runtime state`, %1
        global_set show, %1
        %2: ptr = runtime_state
        %3: i64 = load %2
        call show(%3)
        %4: i64 = global_get show
        tail_call show(%4)";
    check_bir(body, "", "0 0 8");
}

#[test]
fn a_stack_check_traps_below_the_limit_and_names_the_origin() {
    let body = "
        check_stack
        %0: u64 = stack_address
        %1: u64 = const 10000
        %2: u64 = sub %0, %1
        %3: ptr = runtime_state
        store %3, %2
        check_stack
        call show(%1)
        tail_call deep()";
    let deep = "fn deep() from app.deep {\nb0:\ncheck_stack\ncall deep()\nreturn\n}";
    check_bir(body, deep, "10000 app.deep");
}

#[test]
fn narrow_c_arguments_extend_by_their_own_sign() {
    let body = r#"
        %0: ptr = const text "%d,%d,%.1f\n"
        %1: i32 = const 510
        %2: i32 = add %1, %100
        %3: i8 = cast %2
        %4: u8 = cast %2
        %5: f32 = const 0.5
        %6: f64 = cast %5
        call_import c "printf"(%0, %3, %4, %6)
        %7: i8 = call_import c "abs"(%2)
        %8: i64 = cast %7
        tail_call show(%8)"#;
    check_bir(body, "", "-1,255,0.5 -1");
}

#[test]
fn blocks_may_be_out_of_order_or_unreachable() {
    let body = "
          jump b3
        b1:
          tail_call show(%16000000)
        b2:
          call absent(%16000000)
          jump b2
        b3:
          %16000000: i64 = const 4
          %1: i8 = const -1
          switch %1 [-1: b1, 5: b4, -128: b4] else b4
        b4:
          unreachable";
    check_bir(body, "", "4");
}
