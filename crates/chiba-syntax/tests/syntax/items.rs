use chiba_syntax::surface::{AttributeArgKind, File, ImportKind, ItemKind, ParamKind, SendMark, Visibility};

use crate::{SAMPLE, check_file_error, only_item, render, valid};

fn kind(text: &str) -> ItemKind {
    only_item(text).item.kind.clone()
}

#[test]
fn a_file_without_a_header_is_in_main() {
    assert_eq!(valid("").regions[0].namespace, "main");
}

#[test]
fn inline_namespaces_nest_under_the_header() {
    let file = valid("#![Metal]\n#[x] namespace a.b\nnamespace c { namespace d.e { def f() = 1 } }\nnamespace g {}");
    let regions: Vec<_> = file.regions.iter().map(|r| (r.namespace.as_str(), r.parent, r.items.len())).collect();
    assert_eq!(regions, [("a.b", None, 0), ("a.b.c", Some(0), 0), ("a.b.c.d.e", Some(1), 1), ("a.b.g", Some(0), 0)]);
    assert_eq!(file.attributes.iter().map(|a| a.name.name.as_str()).collect::<Vec<_>>(), ["Metal", "x"]);
}

#[test]
fn each_imported_name_is_an_import() {
    let file = valid("use a.{f, g,}\npublic use a.\nb\nuse c.*");
    let imports = file.regions[0].imports.iter().map(|i| (render::path(&i.path), i.kind, i.visibility));
    let expected = [
        ("a.f".to_owned(), ImportKind::Named, Visibility::Private),
        ("a.g".to_owned(), ImportKind::Named, Visibility::Private),
        ("a.b".to_owned(), ImportKind::Named, Visibility::Public),
        ("c".to_owned(), ImportKind::Glob, Visibility::Private),
    ];
    assert_eq!(imports.collect::<Vec<_>>(), expected);
}

#[test]
fn a_method_has_a_receiver() {
    let entry = only_item("def a.Box[T: send, u8].map[U](self, _: T, (x, y)): U = x");
    let ItemKind::Function(function) = &entry.item.kind else { panic!("not a function") };
    let receiver = function.receiver.as_ref().unwrap();
    assert_eq!((render::path(&receiver.path).as_str(), entry.item.name.name.as_str()), ("a.Box", "map"));
    assert_eq!(receiver.args.iter().map(|arg| arg.bounds.len()).collect::<Vec<_>>(), [1, 0]);
    let kinds: Vec<_> = function.params.iter().map(|param| param.kind).collect();
    assert_eq!(kinds, [ParamKind::SelfValue, ParamKind::Plain, ParamKind::Pattern]);
}

#[test]
fn an_extern_has_no_body() {
    let entry = only_item(r#"def f(x: i32): i32 = extern "C" "abs""#);
    let ItemKind::Function(function) = &entry.item.kind else { panic!("not a function") };
    assert_eq!(function.external.as_ref().unwrap().symbol.name, "abs");
    assert_eq!(entry.body, None);
}

#[test]
fn the_members_decide_what_a_declaration_is() {
    assert!(matches!(kind("def X: i64 = 1"), ItemKind::Static { ty: Some(_) }));
    assert!(matches!(kind("type A = {r | x: B}"), ItemKind::Alias(_)));
    assert!(matches!(kind("type A !send { _: B, _: C }"), ItemKind::Record { send: Some(SendMark::NotSend(_)), .. }));
    assert!(matches!(kind("data A = { #[x] private data: B }"), ItemKind::Record { fields, .. } if fields.len() == 1));
    assert!(
        matches!(kind("data A { B(x: C)\n private D, E }"), ItemKind::Data { variants, .. } if variants.len() == 3)
    );
    assert!(matches!(kind("union A { private: B }"), ItemKind::Union { fields, .. } if fields.len() == 1));
}

#[test]
fn send_after_a_function_type_marks_the_function() {
    let ItemKind::Alias(ty) = kind("type F = (A) -> B send") else { panic!("not an alias") };
    assert_eq!(ty.to_string(), "((A) => B) send");
}

#[test]
fn attribute_arguments_are_a_tree() {
    use AttributeArgKind::{Call, KeyValue, List, Literal, Name, Table};
    let entry = only_item("#[a::b(x, -1, k = v, f(y), [1, 2], {p = :q})] def f() = 1");
    let attribute = &entry.item.attributes[0];
    assert_eq!(attribute.name.name, "a::b");
    let kinds: Vec<_> = attribute.args.iter().map(|arg| &arg.kind).collect();
    assert!(matches!(kinds[..], [Name(_), Literal(_), KeyValue(..), Call(..), List(_), Table(_)]), "{kinds:?}");
}

#[test]
fn items_that_the_grammar_excludes_are_errors() {
    check_file_error("public use a.*", "a glob cannot be re-exported");
    check_file_error(r#"def X: i32 = extern "C" "x""#, "a static value cannot be `extern`");
    check_file_error("def X[T]: i32 = 1", "a static value cannot be generic");
    check_file_error("def T.x: i32 = 1", "expected a method's parameter list");
    check_file_error("type A { x: B\n y: C\n z: D }", "expected `,` or `}`, found `y`");
    check_file_error("data A { B C }", "expected `,` or `}`, found `C`");
    check_file_error("def f[T: {x: A}]() = 1", "expected a row");
    check_file_error("use a\nnamespace b", "this `namespace` header is not at the top");
    check_file_error("namespace b\n#![Metal]", "file attributes must come first");
}

fn assert_same_meaning(before: &File, after: &File) {
    let meaning = |file: &File| {
        let entries = file.regions.iter().flat_map(|region| &region.items);
        let mut items: Vec<_> = entries.map(|entry| (entry.item.clone(), entry.body.clone())).collect();
        items.sort_by_key(|(item, _)| item.name.name.clone());
        (file.attributes.clone(), file.regions[0].imports.clone(), items)
    };
    assert_eq!(meaning(before), meaning(after));
}

#[test]
fn layout_leaves_the_surface_equal() {
    let edited = SAMPLE.replace('\n', " // note\r\n\r\n ").replace(" = {", " /* x */ = {");
    assert_same_meaning(&valid(SAMPLE), &valid(&format!("\u{feff}{edited}")));
}

#[test]
fn moving_an_item_leaves_the_surface_equal() {
    let (head, last) = SAMPLE.split_at(SAMPLE.find("def 数").unwrap());
    assert_same_meaning(&valid(SAMPLE), &valid(&head.replace("union Word", &format!("{last}union Word"))));
}

#[test]
fn a_body_edit_leaves_the_item_equal() {
    let before = only_item("def f({x}: P, y: T): U = 1");
    let after = only_item("def f({x, z: a.B}: P, w: T): U = { let t: V = x.y; t }");
    assert_eq!(before.item, after.item);
    assert_ne!(before.body, after.body);
}

#[test]
fn the_map_gives_back_the_text() {
    let text = "def f(a: T) = (a.b + 1) * 2";
    let entry = only_item(text);
    assert_eq!(&text[entry.map.span(entry.item.name.site).range()], "f");
    let spans: Vec<_> = entry.map.exprs.iter().map(|span| &text[span.range()]).collect();
    assert_eq!(spans, ["a", "a.b", "1", "a.b + 1", "2", "(a.b + 1) * 2"]);
}
