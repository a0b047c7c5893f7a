use chiba_syntax::parse;

/// Checks the errors of `text`, and that the item after it survives.
#[track_caller]
fn check(text: String, expected: &[&str]) {
    let text = text + "\ndef last() = 1";
    let run = move || {
        let tree = parse(&text);
        let last = tree.surface(&text).regions[0].items.last().map(|entry| entry.item.name.name.clone());
        (tree.errors().iter().map(|error| error.message.clone()).collect::<Vec<_>>(), last)
    };
    let (messages, last) = std::thread::Builder::new().stack_size(512 << 20).spawn(run).unwrap().join().unwrap();
    assert_eq!(messages, expected);
    assert_eq!(last.as_deref(), Some("last"));
}

fn nested(depth: usize) -> impl Iterator<Item = String> {
    let shapes = [
        ("def f() = ", "(", ")", ""),
        ("def f() = ", "{\n", "\n}", ""),
        ("def f() = ", "a[", "]", ""),
        ("def f() = ", "if c { ", " }", ""),
        ("def f() = ", "\"${", "}\"", ""),
        ("def f() = ", "!", "", ""),
        ("def f() = ", "a := ", "", ""),
        ("type T = ", "V[", "]", ""),
        ("def f(", "S(", ")", ") = 1"),
        ("#[a(", "[", "]", ")] def f() = 1"),
    ];
    shapes
        .into_iter()
        .map(move |(head, open, close, tail)| format!("{head}{}x{}{tail}", open.repeat(depth), close.repeat(depth)))
}

fn chains(len: usize) -> impl Iterator<Item = String> {
    ["x + ", "x.", "x().", "if c {} else "]
        .into_iter()
        .map(move |link| format!("def f() = {}{}", link.repeat(len), if link.starts_with("if") { "{}" } else { "x" }))
}

#[test]
fn nesting_up_to_the_limit_is_accepted() {
    nested(1000).for_each(|text| check(text, &[]));
}

#[test]
fn deeper_nesting_is_one_error() {
    let expected = ["this is nested more than 1000 levels deep"];
    nested(3000).for_each(|text| check(text, &expected));
    check(format!("def f() = {}", "(".repeat(3000)), &expected);
}

#[test]
fn namespaces_have_a_lower_limit() {
    let nested = |header: &str, depth| header.repeat(depth) + &"}".repeat(depth);
    let expected = ["this namespace is more than 100 levels deep"];
    check(nested("namespace n {", 100) + "\n" + &nested("namespace m.n {", 50), &[]);
    check(nested("namespace n {", 101), &expected);
    check(nested("namespace m.n {", 3000), &expected);
    check(format!("namespace n{}", ".n".repeat(100)), &expected);
}

#[test]
fn long_chains_are_accepted() {
    chains(9000).for_each(|text| check(text, &[]));
}

#[test]
fn a_tree_that_is_too_tall_is_one_error() {
    chains(45_000).for_each(|text| check(text, &["this expression is more than 20000 levels deep"]));
}
