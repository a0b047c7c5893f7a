//! What holds for any text, tried on damaged copies of the sample.

use chiba_syntax::surface::{Body, Expr, Integrity, Pat, Statement};
use chiba_syntax::{Element, Node, Parse, parse};

use crate::{SAMPLE, valid};

fn tree_text(node: Node<'_>, text: &str, out: &mut String) {
    for element in node.elements() {
        match element {
            Element::Node(child) => tree_text(child, text, out),
            Element::Token(token) => out.push_str(&text[token.span.range()]),
        }
    }
}

fn assert_lossless(tree: &Parse, text: &str) {
    assert_eq!(tree.tokens().map(|token| &text[token.span.range()]).collect::<String>(), text);
    let mut from_nodes = String::new();
    tree_text(tree.root(), text, &mut from_nodes);
    assert_eq!(from_nodes, text);
}

/// Each expression and pattern is the child of just one parent.
fn assert_tree_shaped(body: &Body, text: &str) {
    let (mut exprs, mut pats) = (vec![body.root], body.params.clone());
    for expr in &body.exprs {
        expr.for_each_child(|child| exprs.push(child));
        match expr {
            Expr::IfLet { pattern, .. } | Expr::Shift { continuation: pattern, .. } => pats.push(*pattern),
            Expr::Match { arms, .. } => pats.extend(arms.iter().map(|arm| arm.pattern)),
            Expr::Lambda(lambda) => pats.extend(lambda.params.iter().map(|param| param.0)),
            Expr::Block { statements, .. } => pats.extend(statements.iter().filter_map(|statement| match statement {
                Statement::Let { pattern, .. } => Some(*pattern),
                _ => None,
            })),
            _ => {}
        }
    }
    for pat in &body.pats {
        match pat {
            Pat::Tuple(parts) | Pat::Variant { args: parts, .. } => pats.extend(parts),
            Pat::Record { fields, .. } => pats.extend(fields.iter().map(|field| field.1)),
            Pat::Bind { pattern, .. } => pats.push(*pattern),
            _ => {}
        }
    }
    exprs.sort_by_key(|id| id.0);
    pats.sort_by_key(|id| id.0);
    assert!(exprs.iter().map(|id| id.0 as usize).eq(0..body.exprs.len()), "in {text}");
    assert!(pats.iter().map(|id| id.0 as usize).eq(0..body.pats.len()), "in {text}");
}

fn check(text: &str) {
    let tree = parse(text);
    assert_lossless(&tree, text);
    for error in tree.errors() {
        assert!(
            text.get(error.span.range()).is_some() && !error.message.contains("no progress"),
            "{error:?} in {text}"
        );
    }
    let mut is_damaged = false;
    for region in tree.surface(text).regions {
        is_damaged |= region.names == Integrity::Damaged;
        for entry in region.items {
            let mut spans = entry.map.nodes.iter().chain(&entry.map.exprs).chain(&entry.map.pats);
            assert!(spans.all(|span| text.get(span.range()).is_some()), "in {text}");
            is_damaged |= entry.item.integrity == Integrity::Damaged;
            if let Some(body) = &entry.body {
                assert_eq!((body.exprs.len(), body.pats.len()), (entry.map.exprs.len(), entry.map.pats.len()));
                assert_tree_shaped(body, text);
                is_damaged |= body.exprs.iter().any(|expr| matches!(expr, Expr::Missing | Expr::Damaged(_)));
            }
        }
    }
    assert!(!is_damaged || !tree.errors().is_empty(), "damage without an error in {text}");
}

fn sample_tokens() -> Vec<&'static str> {
    parse(SAMPLE).tokens().map(|token| &SAMPLE[token.span.range()]).collect()
}

#[test]
fn the_sample_is_valid_and_kept_whole() {
    valid(SAMPLE);
    check(SAMPLE);
    check(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")));
}

#[test]
fn any_prefix_parses() {
    SAMPLE.char_indices().step_by(3).for_each(|(end, _)| check(&SAMPLE[..end]));
}

#[test]
fn any_edit_parses() {
    let mut random = fastrand::Rng::with_seed(1);
    let sample = sample_tokens();
    let extras = ["\"", "'", "\\", "${", "/*", "#", "\n", "\r", "\0", "{", "}", "(", ")", "[", "]", "é"];
    for _ in 0..400 {
        let mut tokens = sample.clone();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..tokens.len());
            match random.u8(..4) {
                0 => tokens[at] = "",
                1 => tokens[at] = sample[random.usize(..sample.len())],
                2 => tokens.insert(at, sample[random.usize(..sample.len())]),
                _ => tokens.insert(at, extras[random.usize(..extras.len())]),
            }
        }
        check(&tokens.concat());
    }
}

#[test]
fn any_sequence_of_tokens_parses() {
    let mut random = fastrand::Rng::with_seed(2);
    let sample = sample_tokens();
    for _ in 0..5000 {
        let head = ["", "def f() = ", "def f() = {", "def f(", "data D {", "namespace n {"][random.usize(..6)];
        let tokens = (0..random.usize(..30)).map(|_| sample[random.usize(..sample.len())]);
        check(&(head.to_owned() + &tokens.collect::<String>()));
    }
}
