//! The parser, through its public interface.

mod expressions;
mod items;
mod limits;
mod literals;
mod mutation;
mod recovery;
mod render;
mod tree;

use chiba_syntax::parse;
use chiba_syntax::surface::{File, ItemEntry};

/// Uses most of the grammar.
const SAMPLE: &str = include_str!("sample.chiba");

fn messages(text: &str) -> Vec<String> {
    parse(text).errors().iter().map(|error| error.message.clone()).collect()
}

#[track_caller]
fn valid(text: &str) -> File {
    assert_eq!(messages(text), [""; 0], "in {text}");
    parse(text).surface(text)
}

#[track_caller]
fn only_item(text: &str) -> ItemEntry {
    let [entry] = valid(text).regions.remove(0).items.try_into().unwrap();
    entry
}

/// Checks the statements of a valid block, as [`render`] writes them.
#[track_caller]
fn check(code: &str, expected: &str) {
    let body = only_item(&format!("def f() = {{\n{code}\n}}")).body.unwrap();
    assert_eq!(render::expr(&body, body.root), format!("{{{expected}}}"));
}

/// Checks that a block's text has one error, and how its message starts.
#[track_caller]
fn check_error(code: &str, start: &str) {
    check_file_error(&format!("def f() = {{\n    {code}\n}}"), start);
}

#[track_caller]
fn check_file_error(text: &str, start: &str) {
    let messages = messages(text);
    assert!(matches!(&messages[..], [only] if only.starts_with(start)), "{messages:?} in {text}");
}
