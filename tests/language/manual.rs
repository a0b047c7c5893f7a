//! The examples in the manual.
//!
//! A `chiba` block must pass `check`, or with `error=CODE` after the word, fail with only that code. If an `output` block
//! follows, the example is run instead, and must print that.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};
use serde_json::Value;
use tempfile::TempDir;

use crate::driver::{chiba, expect_status, expect_stdout};

const PAGES: [&str; 2] = ["language", "prelude"];

struct Block {
    line: usize,
    info: String,
    text: String,
}

enum Expectation {
    Checks,
    Fails(String),
    Prints(String),
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for page in PAGES {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../docs/{page}.md"));
        let mut blocks = blocks(&fs::read_to_string(path).unwrap()).into_iter().peekable();
        assert!(blocks.peek().is_some(), "{page}.md has no example");
        while let Some(Block { line, info, text }) = blocks.next() {
            let expectation = match (info.as_str(), blocks.next_if(|next| next.info == "output")) {
                ("chiba", Some(output)) => Expectation::Prints(output.text),
                ("chiba", None) => Expectation::Checks,
                (info, None) if let Some(code) = info.strip_prefix("chiba error=") => Expectation::Fails(code.into()),
                (info, None) if !info.starts_with("chiba") && info != "output" => continue,
                _ => panic!("{page}.md:{line}: no test can be made of this block"),
            };
            trials.push(Trial::test(format!("manual::{page}::line_{line}"), move || check(&text, &expectation)));
        }
    }
    trials
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut lines) = (Vec::new(), (1..).zip(page.lines()));
    while let Some((line, info)) = lines.find_map(|(number, line)| Some((number, line.strip_prefix("```")?))) {
        let inside = lines.by_ref().map(|(_, line)| line).take_while(|line| *line != "```");
        blocks.push(Block { line, info: info.into(), text: inside.flat_map(|line| [line, "\n"]).collect() });
    }
    blocks
}

fn check(source: &str, expectation: &Expectation) -> Result<(), Failed> {
    let (folder, mut command) = (TempDir::new()?, chiba());
    fs::write(folder.path().join("example.chiba"), source)?;
    command.current_dir(&folder);
    let expected = match expectation {
        Expectation::Prints(text) => {
            let output = command.args(["run", "--check-memory", "example.chiba"]).output()?;
            expect_status(&output, 0)?;
            return expect_stdout(&output.stdout, text.as_bytes());
        }
        Expectation::Checks => None,
        Expectation::Fails(code) => Some(code.as_str()),
    };
    let output = command.args(["check", "--message-format", "json", "example.chiba"]).output()?;
    let messages: Vec<Value> =
        str::from_utf8(&output.stdout)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let mut diagnostics = messages.iter().filter(|message| message["kind"] == "diagnostic");
    if let Some(other) = diagnostics.find(|diagnostic| diagnostic["code"].as_str() != expected) {
        return Err(format!("unexpected {other}").into());
    }
    expect_status(&output, expected.is_some().into())
}
