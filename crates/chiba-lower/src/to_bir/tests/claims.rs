use chiba_ir::bir::{Helper, Linkage, Op, Terminator, memory};
use chiba_ir::{Path, Symbol};

use super::End::{Exit, Trap};
use super::{Program, check, count_ops, count_terminators, lowered};

const SUM: &str = "fn main(): i64 = {
    let %0: Ref[i64] = @ref_new(0i64);
    let %1: Ref[i64] = @ref_new(0i64);
    let %2: Ref[i64] = @ref_new(5i64);
    loop #0 if (@ref_get(%1) < @ref_get(%2)) then {
        @ref_set(%0, (@ref_get(%0) + @ref_get(%1)));
        @ref_set(%1, (@ref_get(%1) + 1i64));
        ()
    } else break #0;
    @ref_get(%0)
}";

fn is_allocation(op: &Op) -> bool {
    matches!(op, Op::New { .. })
}

fn is_count(op: &Op) -> bool {
    matches!(op, Op::Retain(_) | Op::Release(_))
}

fn is_call(op: &Op) -> bool {
    matches!(op, Op::Call { .. })
}

fn is_tail_call(terminator: &Terminator) -> bool {
    matches!(terminator, Terminator::TailCall { .. } | Terminator::TailCallClosure { .. })
}

#[test]
fn loop_variables_allocate_nothing() {
    check(SUM, Exit(10));
    assert_eq!(count_ops(&lowered(SUM), is_allocation), 0);
}

#[test]
fn only_assigned_variables_become_parameters() {
    let params: Vec<_> = lowered(SUM).blocks.iter().map(|block| block.params.len()).collect();
    assert_eq!(params, [0, 2, 0, 0]);
}

#[test]
fn captured_ref_is_shared() {
    let text = "fn main(): i64 = {
        let %0: Ref[i64] = @ref_new(1i64);
        let %1: () => i64 = closure() @ref_set(%0, 7i64);
        apply %1();
        @ref_get(%0)
    }";
    check(text, Exit(7));
}

#[test]
fn matched_and_projected_literals_allocate_nothing() {
    let text = r#"fn main(): i64 = {
        let %0: Label = record {size = 3i64, gap = (), text = "a"}: Label;
        let {_1 = %1: i64, _2 = %2: String}: (i64, String) = (%0.size: i64, %0.text: String);
        match (%1, %2) { {_1 = 3i64, _2 = "a"} -> 1i64, _ -> 0i64 }
    }"#;
    check(text, Exit(1));
    assert_eq!(count_ops(&lowered(text), is_allocation), 0);
}

#[test]
fn update_takes_fields_by_name_from_another_type() {
    let text = r#"fn size(%0: Label): i64 = %0.size: i64
        fn main(): i64 = call size(update record {size = 4i64, gap = ()} {text = "a"}: Label): i64"#;
    check(text, Exit(4));
}

#[test]
fn nested_conditions_branch_directly() {
    let function = lowered("fn f(%0: bool, %1: bool): i64 = if (if %0 then not(%1) else false) then 1i64 else 2i64");
    assert_eq!(function.blocks.len(), 4);
    assert_eq!(count_ops(&function, |_| true), 2);
}

#[test]
fn nothing_follows_a_call_that_never_returns() {
    let function = lowered("fn f(): i64 = (call stop(): Never + 1i64): i64  fn stop(): Never = call stop(): Never");
    assert_eq!(count_ops(&function, |op| *op != Op::CheckStack), 1);
    assert_eq!(function.blocks[0].terminator, Terminator::Unreachable);
}

#[test]
fn calls_in_tail_position_are_tail_calls() {
    let function = lowered(
        "fn f(%0: i64, %1: () => ()): () = match %0 {
            0i64 -> #[a] call g(): (),
            1i64 -> loop #0 return apply %1(),
            _ -> { if (%0 < 0i64) then { call g(): (); () } else (); () },
        }
        fn g(): () = ()",
    );
    assert_eq!(count_terminators(&function, is_tail_call), 3);
}

#[test]
fn tail_call_to_itself_is_a_loop() {
    let text = r#"fn count(%0: i64, %1: String): i64 = if (%0 < 9i64) then call count((%0 + 1i64), %1): i64 else %0
        fn main(): i64 = call count(0i64, "a"): i64"#;
    check(text, Exit(9));
    assert_eq!(count_terminators(&lowered(text), is_tail_call), 0);
}

#[test]
fn only_callers_outside_the_prelude_check_the_stack() {
    let checks = |name, body| {
        let function = lowered(&format!("fn {name}(): () = {body}  fn g(): () = ()"));
        function.blocks[0].insts.first().is_some_and(|inst| inst.op == Op::CheckStack)
    };
    assert!(checks("stdio.f", "call g(): ()") && checks("std.equals", "call g(): ()"));
    assert!(!checks("f", "()") && !checks("std.print", "call g(): ()"));
}

#[test]
fn divisor_is_checked_unless_it_is_a_constant_other_than_zero() {
    check("fn main(): i64 = (1i64 % 0i64)", Trap(Helper::TrapDivision));
    check("fn main(): i64 = (9i64 / (1i64 + 1i64))", Exit(4));
    assert_eq!(lowered("fn f(%0: i64): i64 = (%0 / 2i64)").blocks.len(), 1);
}

#[test]
fn index_is_checked_even_for_elements_that_take_no_room() {
    check("fn main(): () = @array_get([(), ()], 1usize)", Exit(0));
    check("fn main(): () = @array_get([(), ()], 2usize)", Trap(Helper::TrapIndex));
}

#[test]
fn only_scalar_values_cast_to_runes() {
    for code in [-1, 0, 0x7FF, 0x800, 0xD7FF, 0xD800, 0xDFFF, 0xE000, 0x10_FFFF, 0x11_0000, 1 << 32, i64::MIN] {
        let rune = u32::try_from(code).ok().and_then(char::from_u32);
        let end = rune.map_or(Trap(Helper::TrapRune), |_| Exit((code & 0xFF).into()));
        check(&format!("fn main(): i64 = (({code}i64 as rune) as i64)"), end);
    }
}

#[test]
fn pointers_step_by_whole_elements() {
    check("fn main(): i64 = (@ptr_offset((100i64 as Ptr[i32]), -3isize) as i64)", Exit(88));
}

#[test]
fn string_pattern_tests_a_view() {
    check(r#"fn main(): i64 = match (record {owner = "b"}: std.str) { "a": std.str -> 1i64, _ -> 2i64 }"#, Exit(2));
    let text = r#"fn f(%0: std.str): i64 = match %0 { "a": std.str -> 1i64, "b": std.str -> 2i64 }
        fn main(): i64 = call f(record {owner = "b"}: std.str): i64"#;
    check(text, Exit(2));
}

#[test]
fn switch_on_all_variants_needs_no_trap() {
    let text = "fn f(%0: Tree): i64 =
        match %0 { .Leaf -> 0i64, .Link(%1: i64, _: Tree) -> %1, .Fork(_: Tree, (), _: Tree) -> 2i64 }";
    assert_eq!(count_ops(&lowered(text), is_call), 0);
    check("fn main(): i64 = match 1i64 { 0i64 -> 0i64 }", Trap(Helper::TrapMatch));
}

#[test]
fn code_grows_in_step_with_patterns() {
    let (columns, ty) = (40, format!("({})", "bool, ".repeat(40)));
    let arm = |row: usize| format!("{{_{} = true, _{} = true}} -> {row}i64, ", row + 1, (row + 7) % columns + 1);
    let arms: String = (0..columns).map(arm).collect();
    assert!(lowered(&format!("fn f(%0: {ty}): i64 = match %0 {{ {arms} }}")).blocks.len() <= 3 * columns + 1);
}

#[test]
fn inspected_projection_is_not_counted() {
    let function = lowered("fn f(%0: (Array[i64], i64)): i64 = @array_get(%0._1, 0usize)");
    assert_eq!(count_ops(&function, is_count), 1);
}

#[test]
fn immediates_are_not_counted() {
    let text = "fn f(): (Tree, Tree) = { let %0: Tree = variant Leaf: Tree; (%0, %0) }";
    assert_eq!(count_ops(&lowered(text), is_count), 0);
}

#[test]
fn element_outlives_its_replacement() {
    let text = r#"fn main(): i64 = {
        let %0: Array[String] = ["a"];
        let %1: String = @array_read(%0, 0usize);
        @array_take(%0, 0usize);
        @array_write(%0, 0usize, "b");
        match %1 { "a" -> 1i64, _ -> 0i64 }
    }"#;
    check(text, Exit(1));
}

#[test]
fn keep_alive_delays_the_release() {
    let function = lowered(r#"fn f(%0: Array[u8]): () = { foreign c "write"(@array_data(%0)): (); @keep_alive(%0) }"#);
    let ops: Vec<_> = function.blocks[0].insts.iter().map(|inst| &inst.op).collect();
    assert!(matches!(ops[..], [Op::ArrayData(_), Op::CallImport { .. }, Op::Release(_)]), "{ops:?}");
}

#[test]
fn closures_are_local_and_named_after_their_definition() {
    let unit = Program::parse("fn a.f[i64](%0: i64, %1: ()): () => () => i64 = closure() closure() { %1; %0 }").lower();
    let names = unit.functions.iter().map(|it| (it.symbol.clone(), it.linkage, it.origin.as_str()));
    let expected = [("a.f", Linkage::Public), ("a.f#0", Linkage::Local), ("a.f#1", Linkage::Local)];
    assert!(names.eq(expected.map(|(path, linkage)| (Symbol::instance(path, [super::ty("i64")]), linkage, "a.f"))));
}

#[test]
fn entry_initialises_statics_in_order_and_releases_them() {
    let text = r#"static A: String = "a"
        static NOTHING: () = ()
        static B: (String, i64) = (static A: String, 258i64)
        fn main(): i64 = { static NOTHING: (); (static B: (String, i64))._2 }"#;
    check(text, Exit(2));
}

#[test]
fn layouts_are_asked_once_and_only_where_needed() {
    let program = Program::parse("fn f(%0: Label): (Label, Tree, Tree) = (%0, variant Leaf: Tree, variant Leaf: Tree)");
    program.try_lower().unwrap();
    assert_eq!(*program.layouts_asked.borrow(), [Path::new("Tree")]);
}

#[test]
fn limits_are_errors() {
    let error = |body: &str| Program::parse(&format!("fn f(): () = {{ {body}; () }}")).try_lower().unwrap_err().message;
    let slots = memory::MAX_SLOTS as usize;
    let tuple = format!("({})", r#""a", "#.repeat(slots + 1));
    assert_eq!(error(&tuple), "a value has 2047 fields that hold objects, and the limit is 2046");
    let lets: String = (0..slots).map(|local| format!(r#"let %{local}: String = "a"; "#)).collect();
    let uses: String = (0..slots).map(|local| format!("%{local}; ")).collect();
    let closure = format!("{lets} closure() {{ {uses} () }}");
    assert_eq!(error(&closure), "a closure captures 2046 objects, and the limit is 2045");
    assert_eq!(error("variant V0: Huge"), "`Huge` has 65536 variants, and the limit is 65535");
    assert_eq!(error("variant A: Missing"), "there is no type `Missing`");
}

#[test]
fn an_export_has_its_own_name_unless_given_another() {
    let export = |attribute: &str| lowered(&format!("{attribute} fn a.f(): bool = true")).export;
    assert_eq!(["", "#[export]", r#"#[export("g")]"#].map(export), [None, Some("f".into()), Some("g".into())]);

    let error = Program::parse("#[export(1)] fn a.f(): bool = true").try_lower().unwrap_err();
    assert_eq!(error.message, "`#[export]` takes a name in quotes, or nothing");
}
