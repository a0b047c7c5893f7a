use chiba_ide::{Completion, Completions, Extent, OfferKind, completions};

use chiba_syntax::{NodeKind as N, TokenKind};

use crate::fixture::{Fixture, programs};
use crate::sweep::choose;

const SHAPES: &str = "
//- shapes.chiba
namespace geo.shapes
/// A place.
type Point = {
    /// Across.
    x: i64,
    y: i64,
    private secret: i64,
}
data Shape = {
    /// Round.
    Circle(radius: f64)
    Rect(f64, f64)
    private Blob
}
/// The distance from the origin.
#[compile_if(not(feature = \"none\"))]
def Point.norm(self): i64 = self.x + self.y
def Point.origin(): Point = Point { x: 0, y: 0, secret: 0 }
private def Point.hidden(self): i64 = 0
def Shape.area(self): f64 = 0.0
def scale(p: Point, by: i64): Point = p
private def helper(): i64 = 1
def LIMIT: i64 = 3
//- extra.chiba
namespace geo.extra
def geo.shapes.Point.flip(self): i64 = 0
";
const POINT: [&str; 3] = ["x", "y", "norm"];

fn list(source: &str) -> Option<Completions> {
    Fixture::shared(&format!("{source}{SHAPES}")).ask(completions)
}

fn labels(source: &str) -> Vec<String> {
    list(source).into_iter().flat_map(|list| list.items).map(|item| item.label).collect()
}

#[track_caller]
fn check(source: &str, expected: &[&str]) {
    assert_eq!(labels(source), expected, "{source}");
}

#[track_caller]
fn check_among(source: &str, present: &[&str], absent: &[&str]) {
    let found = labels(source);
    let has = |name: &&str| found.iter().any(|label| label == name);
    assert!(present.iter().all(has) && !absent.iter().any(has), "{source}\n{found:?}");
}

#[track_caller]
fn item(source: &str, label: &str) -> Completion {
    list(source).unwrap().items.into_iter().find(|item| item.label == label).expect(label)
}

fn in_body(code: &str) -> String {
    format!("use geo.shapes.*\ndef f(p: Point, s: Shape): i64 = {{\n    {code}")
}

#[test]
fn a_dot_gives_members_however_the_code_is_left() {
    for code in [
        "p.$0\n}",
        "p.$0 }",
        "p.$0",
        "p.$0\ndef g(): i64 = 1",
        "p.$0\n    println(\"a\")\n    0\n}",
        "p.$0\n    p.x\n}",
        "p.$0\n    (1, 2)\n}",
        "let q = p.$0\n    q\n}",
        "let q = scale(p, 1)\n    q.$0\n    let r = 1\n}",
        "let q = scale(p,\n    q.$0\n}",
        "scale(p, 2).$0\n}",
        "scale(p, p.$0\n    0\n}",
        "unknown(1, p.$0)\n}",
        "if p.$0\n}",
        "if p.$0 { 1 } else { 2 }\n}",
        "match s {\n        Circle(r) => p.$0\n        Rect(w, h) => 0\n    }\n}",
        "println(\"${p.$0}\")\n}",
        "println(\"at ${p.$0\")\n    println(\"b\")\n}",
        "println(\"at ${p.$0\n    println(\"b\")\n}",
        "println(\"at ${p.$0} and\n}",
        "[p].map((q) => q.$0\n}",
        "[p].fold(0) {|sum, q| q.$0 }\n}",
        "Ref.new(p).*.$0\n}",
        "let n = 1\n    n = p.$0\n}",
        "let n =\n    p.$0\n}",
        "let n: = 1\n    let\n    let m = p.$0\n}",
        "use geo.\n    let m = p.$0\n}",
        "let later = (q) => q.$0\n    later(p)\n}",
    ] {
        let mut found = labels(&in_body(code));
        found.sort_by_key(|label| POINT.iter().position(|known| known == label));
        assert_eq!(found, POINT, "{code}");
    }
}

#[test]
fn a_closure_gets_its_types_before_the_later_arguments_are_written() {
    check("use geo.shapes.*\ndef each(f: (Point) => i64, n: i64) = n\ndef f() = each((q) => q.$0", &POINT);
}

#[test]
fn members_follow_the_type() {
    check("def f(t: (i64, bool)) = t.$0", &["_1", "_2"]);
    check("def f() = { a: 1, b: 2 }.$0", &["a", "b"]);
    check("type Place = geo.shapes.Point\ndef f(p: Place) = p.$0", &POINT);
    check("def f(p: {r | x: i64, show: () => String}) = p.$0", &["x", "show"]);
    check("def f[T: {r | size: i64}](p: T) = p.$0", &["size"]);
    check("def f(p: dyn {r | x: i64, show: () => String}) = p.$0", &["show", "x"]);
    check("def f(p) = {\n  p.name\n  p.$0\n}", &["name"]);
    check("type Own = { private a: i64 }\nprivate def Own.b(self) = self.$0", &["a", "b"]);
    check("def f(Some(p): Option[geo.shapes.Point]) = 1\ndef f(o @ None) = o.unwrap().$0", &POINT);
    check_among("def f() = \"a\".$0", &["len", "starts_with", "split"], &["new", "from", "push"]);
    check_among("def f() = [1].$0", &["len", "map", "fold"], &["join", "tabulate"]);
    check_among("def f() = [\"a\"].$0", &["join"], &[]);
    check_among("def f() = {\n  let n = 1\n  n.$0\n}", &["to_string", "abs"], &["sqrt"]);
    assert_eq!(item("type Box[T] = { value: T }\ndef f(b: Box[bool]) = b.$0", "value").detail, "bool");
}

#[test]
fn a_method_of_another_namespace_needs_an_import() {
    check_among("use geo.extra\ndef f(p: geo.shapes.Point) = p.$0", &["flip"], &["hidden", "secret", "origin"]);
}

#[test]
fn paths_go_through_namespaces_and_types() {
    check("def f() = geo.$0", &["extra", "shapes"]);
    check("def f() = geo.shapes.$0", &["LIMIT", "Point", "Circle", "Rect", "Shape", "scale"]);
    check("use geo.shapes\ndef f() = shapes.sc$0", &["scale"]);
    check("use geo.shapes\ndef f(p: shapes.$0) = 1", &["Point", "Shape"]);
    check(&in_body("Shape.$0\n}"), &["Circle", "Rect", "area"]);
    check(&in_body("Point.$0\n    1\n}"), &["origin", "norm"]);
    check_among("def f() = Vec[i64].$0", &["new", "push"], &[]);
    check("namespace inner { def g() = 1 }\ndef f() = inner.$0", &["g"]);
    check("def f() = again.$0\n//- again.chiba\nnamespace again\npublic use geo.shapes.scale", &["scale"]);
}

#[test]
fn imports_complete_step_by_step() {
    check("use $0\ndef f() = 1", &["geo", "std"]);
    check("use geo.$0\nuse std\ndef f() = 1", &["extra", "shapes"]);
    check("use geo.shapes.s$0", &["scale", "Shape"]);
    check("use geo.shapes.{Point, Shape, LIMIT, $0\ndef f() = 1", &["Circle", "Rect", "scale"]);
    check("use geo.shapes.Shape.$0", &["Circle", "Rect"]);
    check("def f() = {\n  use geo.$0\n  f()\n}", &["extra", "shapes"]);
}

#[test]
fn locals_are_those_in_scope() {
    let source = "def f(v_a: i64) = {\n  let v_b = 1\n  { let v_gone = 2 }\n  let v_a = true\n  let v_c = v_$0\n  let v_d = 1\n}";
    check(source, &["v_a", "v_b"]);
    assert_eq!(item(source, "v_a").detail, "bool");
    check("def f(o: Option[i64]) = match o {\n  Some(v_a) if v_$0 => 1\n  v_b => 2\n}", &["v_a"]);
    check("def f(o: Option[i64]) = if let Some(v_a) = o { 1 } else { v_$0 }", &[]);
    check("def f() = [1].map((v_a) => reset { shift v_k { v_$0", &["v_k", "v_a"]);
    check("def v_a() = 1\ndef f() = {\n  let (v_a, { v_b }) = (1, { v_b: 2 })\n  v_$0\n", &["v_b", "v_a"]);
    assert_eq!(item("def v_a() = 1\ndef f(v_a: i64) = v_$0", "v_a").kind, OfferKind::Local);
}

#[test]
fn names_come_from_the_namespace_its_imports_and_the_prelude() {
    let present = ["p", "f", "scale", "Circle", "Point", "println", "Some", "Vec", "let", "match"];
    check_among(&in_body("$0\n}"), &present, &["helper", "Blob", "norm", "break", "def"]);
    check_among("def f() = 1 + $0", &["f", "if"], &["scale", "let"]);
    check_among("use geo.shapes.Shape\ndef f() = $0", &["Shape", "Rect"], &["Point"]);
    check_among("def f() = {\n  use geo.shapes.scale\n  for { $0 }\n}", &["scale", "break"], &[]);
    check_among("#![no_prelude_import]\ndef f() = $0", &["f"], &["println", "Vec"]);
    check_among("private def g() = 1\nnamespace inner { def h() = $0 }", &["h"], &["g"]);
}

#[test]
fn a_type_is_wanted_after_a_colon() {
    for source in ["def f[T](a: $0", "def f[T](): $0 = 1", "def f[T]() = {\n  let a: $0\n}", "type R[T] = { a: Vec[$0"]
    {
        let source = format!("use geo.shapes.*\n{source}");
        check_among(&source, &["T", "Point", "i64", "Option", "dyn"], &["scale", "Circle", "println", "let"]);
    }
}

#[test]
fn a_pattern_gets_the_constructors_of_its_type() {
    check(&in_body("match s {\n        $0\n    }\n}"), &["Circle", "Rect", "Shape"]);
    check(&in_body("match s {\n        Circle(r) => 1\n        R$0"), &["Rect"]);
    check(&in_body("match Some(s) { Some(C$0) => 1 }\n}"), &["Circle"]);
    check(&in_body("if let Shape.$0 = s"), &["Circle", "Rect"]);
    check(&in_body("let $0\n}"), &[]);
    check("use geo.shapes.*\ndef area(Ci$0", &["Circle"]);
    assert_eq!(item("def f(s: geo.shapes.Shape) = match s { $0 }", "Rect").text, "geo.shapes.Shape.Rect");
}

#[test]
fn a_record_gets_the_fields_that_it_lacks() {
    for code in [
        "Point { x: 1, $0 }\n}",
        "Point { x: 1, $0\n}",
        "scale({ x: 1, $0 }, 1)\n}",
        "{ p | x: 1, $0 }\n}",
        "let Point { x, $0 } = p\n}",
        "let { x, $0 } = p\n}",
    ] {
        check(&in_body(code), &["y"]);
    }
    check(&in_body("Point { $0 }\n}"), &["x", "y"]);
    check(&in_body("{ p | $0 }\n}"), &["x", "y"]);
    check_among(&in_body("let q: Point = { $0 }\n}"), &["x", "y", "p"], &[]);
}

#[test]
fn keywords_fit_their_place() {
    check("def f() = 1\nd$0", &["def", "data"]);
    check("private u$0\ndef f() = 1", &["union", "use"]);
    check("def f() = {\n  if true { 1 } e$0\n}", &["else"]);
    check("type R = { a: i64 }\ndef R.f(se$0", &["self"]);
    check("def na$0", &[]);
}

#[test]
fn comments_and_text_get_nothing() {
    for code in
        ["// p.$0\n}", "/* p.$0 */\n}", "/* p.$0", "\"p.$0\"\n}", "\"${p} p.$0\n}", "\"\\${p.$0\n}", "r\"${p.$0}\"\n}"]
    {
        assert_eq!(list(&in_body(code)), None, "{code}");
    }
}

#[test]
fn an_item_is_described() {
    let described = |code: &str, label: &str| {
        let Completion { kind, detail, docs, .. } = item(&in_body(code), label);
        format!("{kind:?} {detail} {docs:?}")
    };
    assert_eq!(described("p.$0", "x"), r#"Field i64 Some("Across.")"#);
    assert_eq!(described("p.$0", "y"), "Field i64 None");
    assert_eq!(described("p.$0", "norm"), r#"Method def Point.norm(self): i64 Some("The distance from the origin.")"#);
    assert_eq!(described("$0", "scale"), "Function def scale(p: Point, by: i64): Point None");
    assert_eq!(described("$0", "Circle"), r#"Constructor Circle(radius: f64): Shape Some("Round.")"#);
    assert_eq!(described("$0", "Point"), r#"Type type Point Some("A place.")"#);
}

#[test]
fn an_item_replaces_the_whole_word() {
    let source = "def f(café: i64) = 1 + ca$0fé + 2";
    assert_eq!(&source.replace("$0", "")[list(source).unwrap().range], "café");
}

#[test]
fn what_has_the_expected_type_comes_first() {
    check("def f(v_a: bool, v_b: i64, v_c: String): bool = v_$0", &["v_a", "v_c", "v_b"]);
    check("def f(v_a: String, v_b: i64) = println(v_$0", &["v_a", "v_b"]);
}

#[test]
fn a_long_list_is_cut_and_a_prefix_reaches_past_the_cut() {
    let imports: String = (0..400).map(|n| format!("use many.n{n}\n")).collect();
    let namespaces: String = (0..400).map(|n| format!("namespace n{n} {{ def item{n}(): i64 = 1 }}\n")).collect();
    let source = format!("{imports}def f() = item3$099\n//- many.chiba\nnamespace many\n{namespaces}");
    let mut fixture = Fixture::new(&source);
    let mut typed = |more: isize| {
        let found = fixture.ask(|view, file, offset| completions(view, file, offset.strict_add_signed(more))).unwrap();
        (found.items.len(), found.extent)
    };
    assert_eq!([typed(-1), typed(2)], [(256, Extent::Incomplete), (1, Extent::Complete)]);
}

#[test]
fn each_name_in_a_sound_program_is_offered_where_it_stands() {
    let (mut random, mut missed) = (fastrand::Rng::with_seed(7), Vec::new());
    // These name what nothing declares.
    let is_fair = |path: &str| !path.starts_with("disabled_items") && !path.starts_with("obligations_");
    let programs: Vec<_> = programs("tests/run").into_iter().filter(|it| it.len() == 1 && is_fair(&it[0].0)).collect();
    for index in choose(programs.len(), 12, &mut random) {
        let (path, text) = &programs[index][0];
        let (tree, mut fixture) = (chiba_syntax::parse(text), Fixture::shared(text));
        let is_use = |start: u32| {
            let kinds: Vec<N> = tree.nodes_at(start).map(|node| node.kind()).collect();
            !kinds.contains(&N::ReceiverArg)
                && matches!(
                    kinds[..],
                    [.., N::NameExpr] | [.., N::MemberExpr | N::PathType | N::VariantPat | N::Use, N::Name]
                )
        };
        let words: Vec<_> = tree.tokens().filter(|it| it.kind == TokenKind::Ident && is_use(it.span.start)).collect();
        for word in choose(words.len(), 20, &mut random).into_iter().map(|index| words[index].span.range()) {
            fixture.offset = word.end;
            let offered = fixture.ask(completions).map_or(Vec::new(), |list| list.items);
            if !offered.iter().any(|item| item.label == text[word.clone()]) {
                missed.push(format!("{path}: {}", text[..word.end].lines().last().unwrap()));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}
