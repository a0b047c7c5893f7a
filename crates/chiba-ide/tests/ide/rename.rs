use std::collections::BTreeSet;
use std::ops::Range;

use chiba_ide::{Replacement, Role, TokenClass, View, definition, prepare_rename, rename, semantic_tokens};

use crate::fixture::{Fixture, programs};
use crate::marks::{lines, replaced};
use crate::sweep::{choose, is_whole};

fn apply(fixture: &mut Fixture, replacements: &[Replacement]) {
    for edits in replacements.chunk_by(|a, b| a.location.file == b.location.file) {
        let first = &edits[0].location;
        let text = replaced(&first.source, edits.iter().map(|it| (it.location.range.clone(), it.text.clone())));
        fixture.set_file(&first.file, &text);
    }
}

#[track_caller]
fn check(source: &str, new: &str, expected: &str) {
    let mut fixture = Fixture::new(source);
    let replacements = fixture.ask(|view, file, at| rename(view, file, at, new)).unwrap();
    apply(&mut fixture, &replacements);
    assert_eq!(lines(&fixture.files.values().cloned().collect::<String>()), lines(expected));
    assert_eq!(fixture.errors(), [""; 0]);
}

#[track_caller]
fn refused(source: &str, new: &str, reason: &str) {
    let mut fixture = Fixture::new(source);
    assert_eq!(fixture.errors(), [""; 0]);
    let refusal = fixture.ask(|view, file, at| rename(view, file, at, new)).unwrap_err().to_string();
    assert!(refusal.contains(reason), "{refusal}");
}

#[test]
fn shorthand_is_expanded() {
    let source = "type P = { x: i64 }\ndef f(x: i64, P { x: y }) = P { x }\ndef g(P { x }) = x";
    let with_cursor = |before: &str| source.replacen(before, &format!("{before}$0"), 1);
    check(
        &with_cursor("= { "),
        "n",
        "type P = { n: i64 }\ndef f(x: i64, P { n: y }) = P { n: x }\ndef g(P { n: x }) = x",
    );
    check(&with_cursor("f("), "n", "type P = { x: i64 }\ndef f(n: i64, P { x: y }) = P { x: n }\ndef g(P { x }) = x");
    check(
        &with_cursor("g(P { "),
        "n",
        "type P = { x: i64 }\ndef f(x: i64, P { x: y }) = P { x }\ndef g(P { x: n }) = n",
    );
}

#[test]
fn a_namespace_takes_those_inside_it_along() {
    check(
        "//- a.chiba\nnamespace $0a\ndef f() = a.b.g()\n//- b.chiba\nnamespace a.b\nuse a.f\ndef g(): i64 = f()",
        "z",
        "namespace z\ndef f() = z.b.g()\nnamespace z.b\nuse z.f\ndef g(): i64 = f()",
    );
}

#[test]
fn a_type_and_its_constructor_keep_apart() {
    let source = "namespace a { data W = { W(i64) } }\nuse a.W\ndef f(): W = W(1)";
    check(
        &source.replace("= W(1)", "= $0W(1)"),
        "V",
        "namespace a { data W = { V(i64) } }\nuse a.W\ndef f(): W = V(1)",
    );
    check(&source.replace("): W", "): $0W"), "V", "namespace a { data V = { W(i64) } }\nuse a.V\ndef f(): V = W(1)");
}

#[test]
fn a_twin_for_another_target_is_renamed_too() {
    let twins = "#[compile_if(backend=\"wasm\")] def f() = 1\n#[compile_if(not(backend=\"wasm\"))] def f() = 2\n";
    check(&format!("{twins}def h() = $0f()"), "g", &format!("{}def h() = g()", twins.replace("def f", "def g")));
}

#[test]
fn a_name_may_be_shared_where_nothing_is_captured() {
    check("def f(a: i64) = { let $0b = a; b }", "a", "def f(a: i64) = { let a = a; a }");
    check("def $0f() = 1\ndef h(g: i64) = g", "g", "def g() = 1\ndef h(g: i64) = g");
    check("def f(l: bool) = for :$0a { if l { break :a } }", ":l", "def f(l: bool) = for :l { if l { break :l } }");
}

#[test]
fn a_clash_is_refused() {
    refused("def $0f() = 1\ndef g() = 2", "g", "`g` is already in scope at main.chiba:1");
    refused("namespace a { def $0f() = 1 }\nnamespace b { use main.a.f\ndef g() = f() }", "g", "already in scope");
    refused("def f($0a: i64, b: i64) = 1", "b", "bound twice");
    refused("def f[$0A, B](a: A, b: B) = 1", "B", "already in scope");
    refused("type P = { $0x: i64, y: i64 }", "y", "already has a member");
    refused("type P = { x: i64 }\ndef P.$0m(self) = 1", "x", "already has a member");
    refused("data D = { $0A }\ndef D.make() = A", "make", "already has a member");
    refused("def String.$0m(self) = 1", "starts_with", "already has a member");
    refused("namespace $0a {}\nnamespace b.c {}", "b", "already taken");
}

#[test]
fn a_capture_by_another_name_is_refused() {
    refused("def f($0a: i64) = { let b = 1; a }", "b", "would hide it");
    refused("def $0f() = 1\ndef h(g: i64) = f()", "g", "would hide it");
    refused("def f() = for :$0a { for :b { break :a } }", "b", "would hide it");
    refused("data D = { $0A(i64) }\ndef D.m(self) = 1\ndef f() = A(1).m()", "Vec", "already in scope");
    refused("def f($0a: i64) = a", "None", "would match the constructor");
    refused("type K = i64\ndef Option[$0T].m(self) = 1", "K", "already in scope");
}

#[test]
fn a_capture_of_another_name_is_refused() {
    refused("def f(a: i64) = { let $0b = 1; a }", "a", "would hide another `a`");
    refused("def $0f() = 1\ndef g() = println(\"\")", "println", "would hide another `println` at main.chiba:2");
    refused("data D = { $0A, B }\ndef f(d: D) = match d { other => 1 }", "other", "would hide another");
    refused("namespace a { def $0f() = 1 }\nnamespace b { use main.a.*\ndef g() = max(1, 2) }", "max", "would hide");
}

#[test]
fn a_member_that_is_asked_for_by_its_spelling_is_refused() {
    let point = "type P = { $0x: i64 }\n";
    for asking in
        ["def get(v) = v.x\ndef f(p: P) = get(p)", "def f(p: P): dyn {r | x: i64} = p", "def f(r: {x: i64}) = P(r)"]
    {
        refused(&format!("{point}{asking}"), "y", "by its spelling");
    }
    check(&format!("{point}def get(v) = v.x"), "y", "type P = { y: i64 }\ndef get(v) = v.x");
    refused("type P = { x: i64 }\ndef P.$0to_string(self) = \"\"", "show", "calls `to_string`");
}

#[test]
fn a_keyword_or_a_non_name_is_refused() {
    refused("def $0f() = 1", "match", "is a keyword");
    refused("type $0T = i64", "send", "reserved");
    for new in ["", "_", "1a", "a b", "a.b", " a", "a//", "\"a\""] {
        refused("def $0f() = 1", new, "is not a name");
    }
}

#[test]
fn only_the_programs_own_names_can_be_prepared() {
    assert_eq!(Fixture::new("def f(abc: i64) = ab$0c").ask(prepare_rename), Ok(Some(18..21)));
    assert_eq!(Fixture::new("def f() = $0 1").ask(prepare_rename), Ok(None));
    refused("def f() = So$0me(1)", "Just", "belongs to the prelude");
    refused("def f(a: i$064) = a", "int", "built in");
    refused("def bool.f(self) = se$0lf", "this", "keyword");
}

/// The names of a file: where each is, and its role.
fn names(view: &View<'_>, file: &str) -> Vec<(Range<usize>, Role)> {
    let tokens = semantic_tokens(view, file, 0..usize::MAX).into_iter();
    tokens
        .filter_map(|it| if let TokenClass::Name { role, .. } = it.class { Some((it.range, role)) } else { None })
        .collect()
}

/// The files and lines that define each name of a file. A rename keeps these, even where it expands shorthand.
fn meanings(view: &View<'_>, file: &str, _: usize) -> BTreeSet<(usize, String, usize)> {
    let text = view.file(file).unwrap().text(view.db());
    let line = |text: &str, offset: usize| text[..offset].matches('\n').count();
    let defined = names(view, file).into_iter().flat_map(|(name, _)| {
        let elsewhere = definition(view, file, name.start).into_iter().filter(move |it| it.range.end != name.end);
        elsewhere.map(move |it| (name.start, it))
    });
    defined.map(|(start, it)| (line(text, start), it.file.to_string(), line(&it.source, it.range.start))).collect()
}

#[derive(Debug, Default)]
struct Tally {
    made: usize,
    refused: usize,
    faults: Vec<String>,
}

/// Renames some definitions of each file, one at a time.
fn rename_in(
    program: &[(String, String)],
    tally: &mut Tally,
    mut pick: impl FnMut(usize, &[&str]) -> Vec<(usize, String)>,
) {
    let mut fixture = Fixture::of_files(program.to_vec());
    for (path, text) in program {
        fixture.file.clone_from(path);
        let names = fixture.ask(|view, file, _| names(view, file));
        let defined: Vec<_> = names.iter().filter(|(_, role)| *role == Role::Definition).collect();
        let spellings: Vec<&str> = names.iter().map(|(name, _)| &text[name.clone()]).collect();
        let before = fixture.ask(meanings);
        for (index, new) in pick(defined.len(), &spellings) {
            let name = defined[index].0.clone();
            let outcome = fixture.ask(|view, file, _| rename(view, file, name.start, &new));
            let Ok(replacements) = outcome else {
                tally.refused += 1;
                continue;
            };
            tally.made += 1;
            apply(&mut fixture, &replacements);
            let case = format!("`{}` at {path}:{} to `{new}`", &text[name.clone()], text[..name.start].lines().count());
            tally.faults.extend(fixture.errors().first().map(|error| format!("{case}: {error}")));
            if spellings.contains(&&*new) {
                let after = fixture.ask(meanings);
                tally.faults.extend(after.difference(&before).next().map(|it| format!("{case}: now {it:?}")));
            }
            program.iter().for_each(|(path, text)| fixture.set_file(path, text));
        }
    }
}

#[test]
fn renaming_each_name_of_an_example_leaves_a_program_that_checks() {
    let mut tally = Tally::default();
    let folders: &[&str] = if is_whole() { &["examples", "tests/run"] } else { &["examples/ledger"] };
    for program in folders.iter().flat_map(|folder| programs(folder)) {
        rename_in(&program, &mut tally, |count, _| (0..count).map(|index| (index, "unheard_of".into())).collect());
    }
    println!("{tally:#?}");
    assert!(tally.faults.is_empty() && tally.made > 4 * tally.refused);
}

#[test]
fn a_rename_to_a_name_in_use_is_refused_or_keeps_every_meaning() {
    let (mut random, mut tally) = (fastrand::Rng::with_seed(3), Tally::default());
    let programs = [programs("examples"), programs("tests/run")].concat();
    for index in choose(programs.len(), 3, &mut random) {
        rename_in(&programs[index], &mut tally, |count, spellings| {
            let chosen = choose(count, 8, &mut random).into_iter();
            chosen.map(|index| (index, (*random.choice(spellings).unwrap()).into())).collect()
        });
    }
    println!("{tally:#?}");
    assert!(tally.faults.is_empty() && tally.made > 0 && tally.refused > 0);
}
