use chiba_syntax::parse;

use crate::{check, check_error, check_file_error};

#[test]
fn numbers_have_a_base_and_a_suffix() {
    check("[1_000, 0xfF_u8, 0o17, 0b101usize, 0x1f32]", "[1000, 255U8, 15, 5Usize, 7986]");
    check("[1.2_5, 6e23, 1.5E-3f32, 2f64]", "[1.25f, 6e23f, 1.5E-3fF32, 2fF64]");
    check("[18446744073709551615, 18446744073709551616]", "[18446744073709551615, huge]");
}

#[test]
fn a_bad_number_is_one_error() {
    check_error("1i7", "invalid suffix `i7` on an integer");
    check_error("1.5u8", "invalid suffix `u8` on a float");
    check_error("0b12", "invalid digit `2` in a base 2 number");
    check_error("0x", "this number has no digits");
}

#[test]
fn a_rune_is_one_scalar() {
    check(r#"['你', '\'', '\\', '"', '\xe9', '\u{1F34B}']"#, r#"['你', '\'', '\\', '"', 'é', '🍋']"#);
    check_error("''", "empty rune literal");
    check_error("'ab'", "a rune holds exactly one");
    check_error("f('a)", "unterminated rune literal");
}

#[test]
fn escapes_are_decoded() {
    check(r#""\n\r\t\0\\\"\'\${ $ \x41\xFF\u{3b1}""#, r#""\n\r\t\0\\\"'${ $ Aÿα""#);
    check_error(r#""\q""#, r"unknown escape `\q`");
    check_error(r#""\x4""#, r"`\x` needs two");
    check_error(r#""${a}\u{D800}""#, r"`\u{D800}` is not a Unicode scalar");
    check_error(r#""\u41""#, r"`\u` needs");
}

#[test]
fn hashes_and_raw_strings_keep_their_text() {
    check(r###"[r"\n${a}", r#"a"b"#, ##"a"#${b}"\n"##]"###, r##"["\\n${a}", "a\"b", (text "a\"#" b "\"\n")]"##);
    check(r#"[c"${a}\n", cr"\n"]"#, r#"[c"${a}\n", c"\\n"]"#);
}

#[test]
fn crlf_is_lf_inside_strings() {
    check("[\"a\r\nb\", r\"a\r\nb\"]\r\n-1", r#"["a\nb", "a\nb"]; -1"#);
}

#[test]
fn interpolations_hold_any_expression() {
    check(r#""${a}${ {x: "}${b}"}.x }!""#, r#"(text a <x: (text "}" b)>.x "!")"#);
    check_error(r#""${}""#, "expected an expression, found `}`");
}

#[test]
fn texts_and_values_alternate_in_a_prefixed_string() {
    check(
        r#"[sql"${a}${"b"} c", sql"", sqlr"\"]"#,
        r#"[(prefixed sql "" a "" "b" " c"), (prefixed sql ""), (prefixed sqlr "\\")]"#,
    );
}

#[test]
fn names_take_unicode_and_emoji() {
    let names = "测试, café, _🥲1, 👩\u{200d}👩\u{200d}👧, ❤\u{fe0f}, 👍🏽, 🇯🇵, ifé, _é";
    check(&format!("[{names}]"), &format!("[{names}]"));
    check_error("a → b", "unexpected character `→` (U+2192)");
}

#[test]
fn block_comments_nest() {
    check("a /* /* */ b */ + c // d", "(a + c)");
    check_file_error("def f() = {\n  /* /* */\n}", "unterminated block comment");
}

#[test]
fn a_missing_quote_is_blamed_on_its_own_line() {
    let broken = [r#"g("a)"#, r#"g("a, "b")"#, r#"g("${a} b)"#, r#"g(${a} b")"#, r#"g("${a b")"#];
    for line in broken {
        let text = format!("def e() = \"one\ntwo\"\ndef f() = {line}\ndef g() = \"${{x}}\\n\"\ndef h() = \"z\"\n");
        let tree = parse(&text);
        let lines: Vec<_> = tree.errors().iter().map(|e| text[..e.span.start as usize].matches('\n').count()).collect();
        assert_eq!(lines, [2], "{line}");
        assert_eq!(tree.surface(&text).regions[0].items.len(), 4, "{line}");
    }
}
