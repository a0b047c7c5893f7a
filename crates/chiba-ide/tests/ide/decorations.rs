//! Inlay hints and semantic tokens.

use chiba_ide::{NameOrigin, Role, TokenClass, inlay_hints, semantic_tokens};
use chiba_syntax::{NodeKind, TokenKind};

use crate::fixture::{Fixture, programs};
use crate::marks::replaced;
use crate::sweep::choose;

/// The source with the hints from its cursor on.
fn hinted(source: &str) -> String {
    let mut fixture = Fixture::new(source);
    let hints = fixture.ask(|view, file, at| inlay_hints(view, file, at..usize::MAX));
    replaced(&fixture.files[&fixture.file], hints.iter().map(|it| (it.offset..it.offset, format!("«: {}»", it.ty))))
}

#[test]
fn lets_and_lambdas_get_the_types_that_they_do_not_write() {
    assert_eq!(
        hinted("def f(): () = { let a = [1u8]; let b: bool = true; let (c, _) = (b, 1); let _ = a.map() {|x| x } }"),
        "def f(): () = { let a«: Array[u8]» = [1u8]; let b: bool = true; let (c, _)«: (bool, i64)» = (b, 1); \
         let _ = a.map() {|x«: u8»| x } }"
    );
}

#[test]
fn unwritten_signatures_are_filled_in() {
    assert_eq!(hinted("def N = 1\ndef bool.f(self, x) = x"), "def N«: i64» = 1\ndef bool.f(self, x«: T0»)«: T0» = x");
    assert_eq!(
        hinted("def f(0u8): bool = true\ndef f(n) = false"),
        "def f(0u8): bool = true\ndef f(n«: u8»)«: bool» = false"
    );
}

#[test]
fn hints_keep_to_their_range_and_skip_unknown_types() {
    assert_eq!(hinted("def A = 1\n$0def B = 2\ndef C = missing"), "def A = 1\ndef B«: i64» = 2\ndef C = missing");
}

/// The tokens from the cursor on.
fn tokens(source: &str) -> String {
    let mut fixture = Fixture::new(source);
    let tokens = fixture.ask(|view, file, at| semantic_tokens(view, file, at..usize::MAX));
    let show = |class| match class {
        TokenClass::Name { kind, role: Role::Definition, .. } => format!("{kind:?}!"),
        TokenClass::Name { kind, origin: NameOrigin::Prelude, .. } => format!("std.{kind:?}"),
        TokenClass::Name { kind, .. } => format!("{kind:?}"),
        other => format!("{other:?}"),
    };
    let text = &fixture.files[&fixture.file];
    tokens.iter().map(|it| format!("{}={}", &text[it.range.clone()], show(it.class))).collect::<Vec<_>>().join(" ")
}

#[test]
fn names_are_classed_by_what_they_refer_to() {
    assert_eq!(
        tokens("type P = { type: u8 }\n$0#[entry] def f(p: P) = { let v = Some(:a); p.type + 1 }"),
        "entry=Attribute def=Keyword f=Function! p=Parameter! P=Record let=Keyword v=Variable! Some=std.Constructor \
         :=Atom a=Atom p=Parameter type=Field 1=Number"
    );
}

#[test]
fn strings_are_cut_at_line_ends_and_around_interpolations() {
    assert_eq!(tokens("def f(n: u8) = $0\"a\r\n\r\nb${n}\""), "\"a=String b=String n=Parameter \"=String");
}

#[test]
fn every_name_of_a_sound_program_is_known() {
    let (mut random, programs) = (fastrand::Rng::with_seed(5), [programs("examples"), programs("tests/run")].concat());
    let mut unknown = Vec::new();
    for index in choose(programs.len(), 6, &mut random) {
        let mut fixture = Fixture::of_files(programs[index].clone());
        for (path, text) in programs[index].iter().filter(|(_, text)| !text.contains("compile_if")) {
            let (tree, found) =
                (chiba_syntax::parse(text), fixture.ask(|view, _, _| semantic_tokens(view, path, 0..text.len())));
            for word in tree.tokens().filter(|token| token.kind == TokenKind::Ident) {
                // A payload's name is only a remark, and nothing can refer to it.
                let nodes: Vec<_> = tree.nodes_at(word.span.start).map(|node| node.kind()).collect();
                if !nodes.ends_with(&[NodeKind::PayloadDecl, NodeKind::Name])
                    && !found.iter().any(|it| it.range == word.span.range())
                {
                    unknown.push(format!(
                        "{path}:{} {}",
                        text[..word.span.end as usize].lines().count(),
                        &text[word.span.range()]
                    ));
                }
            }
        }
    }
    assert_eq!(unknown, [""; 0]);
}
