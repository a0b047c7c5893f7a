use chiba_ide::{Fix, completions, quick_fixes};
use chiba_pipeline::{Config, Goal, Lowering, PackageConfig, PackageName};

use crate::fixture::Fixture;

const LIBRARY: &str = "
//- shapes.chiba
namespace geo.shapes
data Shape = { Circle(f64), Rect(f64, f64), Dot }
data Guarded = { Open, private Shut }
def area(s: Shape): i64 = 1
def scale(): i64 = 1
def unit(): Shape = Dot
//- land.chiba
namespace land
def area(s: geo.shapes.Shape): i64 = 2
private def scale(): i64 = 1
def i64.twice(self): i64 = self * 2
";

fn fixes(fixture: &mut Fixture) -> Vec<Fix> {
    fixture.ask(|view, file, offset| quick_fixes(view, file, std::slice::from_ref(&(offset..offset))))
}

/// Each fix gives its expected text, and a program without any diagnostic.
#[track_caller]
fn check(source: &str, expected: &[&str]) {
    let mut fixture = Fixture::shared(&format!("{source}{LIBRARY}"));
    let (path, original) = (fixture.file.clone(), fixture.files[&fixture.file].clone());
    let mut results = Vec::new();
    for fix in fixes(&mut fixture) {
        let mut text = original.clone();
        fix.edits.iter().rev().for_each(|edit| text.replace_range(edit.range.clone(), &edit.text));
        fixture.set_file(&path, &text);
        let left: Vec<_> = fixture.session.build(Goal::Types).into_iter().map(|it| it.message).collect();
        assert_eq!(left, [""; 0], "{text}");
        results.push(text.strip_suffix('\n').unwrap().to_owned());
    }
    assert_eq!(results, expected);
}

#[test]
fn each_namespace_that_shows_the_name_gives_an_import() {
    let code = "def f() = area(geo.shapes.Dot)";
    let expected = [format!("use geo.shapes.area\n\n{code}"), format!("use land.area\n\n{code}")];
    check("def f() = ar$0ea(geo.shapes.Dot)", &[&expected[0], &expected[1]]);
    check("def f() = scale$0()", &["use geo.shapes.scale\n\ndef f() = scale()"]);
    check("def f(s: $0Shape) = s", &["use geo.shapes.Shape\n\ndef f(s: Shape) = s"]);
    check("def f() = ($0Circle(1.0), Dot)", &["use geo.shapes.Shape\n\ndef f() = (Circle(1.0), Dot)"]);
    check("type Shape = i64\ndef f() = $0Dot", &["use geo.shapes.Dot\n\ntype Shape = i64\ndef f() = Dot"]);
    check("def f() = $0shapes.unit()", &["use geo.shapes\n\ndef f() = shapes.unit()"]);
    check("def f(n: i64) = n.$0twice()", &["use land\n\ndef f(n: i64) = n.twice()"]);
    check("$0def f() = scale()", &[]);
}

#[test]
fn an_import_goes_where_a_person_would_put_it() {
    for (before, after) in [
        ("namespace a // Mine.\n\n", "namespace a // Mine.\n\nuse geo.shapes.scale\n\n"),
        ("namespace a\r\n\r\n", "namespace a\r\n\r\nuse geo.shapes.scale\r\n\r\n"),
        ("#![no_prelude_import]\n", "#![no_prelude_import]\n\nuse geo.shapes.scale\n"),
        ("// The file.\n\n/// Docs.\n", "// The file.\n\nuse geo.shapes.scale\n\n/// Docs.\n"),
        ("\u{feff}", "\u{feff}use geo.shapes.scale\n\n"),
        ("use land.area\n", "use geo.shapes.scale\nuse land.area\n"),
        ("use geo.shapes.Dot\nuse land.area\n", "use geo.shapes.Dot\nuse geo.shapes.scale\nuse land.area\n"),
        ("use geo.shapes.Dot; ", "use geo.shapes.Dot;\nuse geo.shapes.scale\n "),
        ("use geo.shapes.{\n  unit,\n}\n", "use geo.shapes.{\n  scale,\n  unit,\n}\n"),
        ("use geo.shapes.{area, unit}\n", "use geo.shapes.{area, scale, unit}\n"),
    ] {
        check(&format!("{before}def f() = $0scale()"), &[&format!("{after}def f() = scale()")]);
    }
}

#[test]
fn only_a_direct_dependency_is_offered() {
    let name = |name: &str| PackageName(name.into());
    let package = |own: &str, dependencies| PackageConfig {
        name: name(own),
        lowering: Lowering::OnDemand,
        features: Vec::new(),
        dependencies,
        chains: None,
    };
    let mut fixture = Fixture::new("use lib_$0\n//- other.chiba\ndef f() = tool()");
    let packages = vec![package("near", vec![name("far")]), package("far", Vec::new())];
    fixture.session.configure(Config { dependencies: vec![name("near")], packages, ..Config::default() });
    for own in ["near", "far"] {
        fixture.session.set_file_in(&name(own), own, format!("namespace lib_{own}\ndef tool() = 1").into());
    }
    let offered = fixture.ask(completions).unwrap().items;
    assert_eq!(offered.iter().map(|item| &item.label).collect::<Vec<_>>(), ["lib_near"]);
    fixture.set_file("main.chiba", "def f() = tool()");
    fixture.set_file("other.chiba", "");
    fixture.offset = "def f() = ".len();
    assert_eq!(fixes(&mut fixture).iter().map(|fix| &fix.title).collect::<Vec<_>>(), ["Import `lib_near.tool`"]);
}

/// `…` stands for the body of a new arm.
#[track_caller]
fn check_arms(ty: &str, before: &str, after: &str) {
    let (start, after) = (format!("def f(v: {ty}): i64 = match"), after.replace('…', "=> panic(\"todo\")"));
    let line_end = if before.contains('\r') { "\r\n" } else { "\n" };
    let imports = format!("use geo.shapes.{{Guarded, Shape}}{line_end}");
    check(&format!("{imports}{start} $0v {before}"), &[&format!("{imports}{start} v {after}")]);
}

#[test]
fn all_missing_cases_get_an_arm() {
    check_arms("Shape", "{}", "{\n    Circle(_) …\n    Rect(_, _) …\n    Dot …\n}");
    check_arms(
        "Option[Shape]",
        "{ Some(Dot) => 1 }",
        "{ Some(Dot) => 1, Some(Circle(_)) …, Some(Rect(_, _)) …, None … }",
    );
    check_arms("(bool, bool)", "{ (true, true) => 1 }", "{ (true, true) => 1, (false, _) …, (true, false) … }");
    check_arms("(i64, bool)", "{ (1, true) => 1 }", "{ (1, true) => 1, (1, false) …, (_, _) … }");
    check_arms("(bool,)", "{ (true,) => 1 }", "{ (true,) => 1, (false,) … }");
    check_arms("{ a: bool }", "{ { a: true } => 1 }", "{ { a: true } => 1, { a: false } … }");
    check_arms("String", "{ \"a\" => 1 }", "{ \"a\" => 1, _ … }");
    check_arms("bool", "{ true if v => 1 }", "{ true if v => 1, false …, true … }");
    check_arms("Guarded", "{}", "{\n    Open …\n    _ …\n}");
}

#[test]
fn new_arms_are_laid_out_as_the_old_are() {
    check_arms("bool", "{\n\ttrue => 1 // Yes.\n}", "{\n\ttrue => 1 // Yes.\n\tfalse …\n}");
    check_arms("bool", "{\r\n  true => 1, // Yes.\r\n}", "{\r\n  true => 1, // Yes.\r\n  false …,\r\n}");
    check(
        "def f(v: bool) = {\n  match $0v {\n  }\n}",
        &["def f(v: bool) = {\n  match v {\n    false => panic(\"todo\")\n    true => panic(\"todo\")\n  }\n}"],
    );
}

#[test]
fn a_constructor_out_of_scope_gets_its_path() {
    let start = "def f() = match geo.shapes.unit() { geo.shapes.Dot => 1, geo.shapes.Circle(_) => 2";
    let fixed = format!("{start}, geo.shapes.Shape.Rect(_, _) => panic(\"todo\") }}");
    check(&format!("{} }}", start.replace("match ", "match $0")), &[&fixed]);
}

#[test]
fn a_misspelling_is_corrected() {
    check("def f(count: i64) = $0cuont + cuont.abs()", &["def f(count: i64) = count + count.abs()"]);
    check("def f(s: $0Strign) = s", &["def f(s: String) = s"]);
    check("def f(s: String) = s.$0is_emtpy()", &["def f(s: String) = s.is_empty()"]);
    check("def f(count: i64) = { a: 1, $0cuont }", &["def f(count: i64) = { a: 1, cuont: count }"]);
    check("def f({ $0cuont }: { count: i64 }) = cuont", &["def f({ count: cuont }: { count: i64 }) = cuont"]);
    check("def f() = for :outer { break $0:outre }", &["def f() = for :outer { break :outer }"]);
    check("use geo.shapes.$0aera", &["use geo.shapes.area"]);
    check("use geo.shpaes.{$0area}", &["use geo.shapes.{area}"]);
}

#[test]
fn missing_arms_are_offered_anywhere_in_the_match_and_not_outside_it() {
    let fixed = "def f(v: bool) = match v { true => 1, false => panic(\"todo\") }";
    check("def f(v: bool) = $0match v { true => 1 }", &[fixed]);
    check("def f(v: bool) = match v { true => 1 $0}", &[fixed]);
    check("def f($0v: bool) = match v { true => 1 }", &[]);
}
