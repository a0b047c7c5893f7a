//! Every feature answers at any position of the examples, and of their truncated prefixes, without a panic.
//!
//! A seeded sample runs by default. `CHIBA_SWEEP=all` tries every position of each file and of each prefix that ends with a
//! line, and the last positions of every other prefix. `CHIBA_SWEEP=quadratic` tries every position of every prefix.

use chiba_ide::View;

use crate::fixture::{Fixture, programs};

/// Asks each feature that takes a position.
fn ask_at(view: &View<'_>, file: &str, offset: usize) {
    _ = chiba_ide::hover(view, file, offset).map(|hover| hover.markdown());
    _ = chiba_ide::definition(view, file, offset);
    _ = chiba_ide::home(view, file, offset);
    _ = chiba_ide::highlights(view, file, offset);
    _ = chiba_ide::references(view, file, offset);
    _ = chiba_ide::prepare_rename(view, file, offset);
    _ = chiba_ide::rename(view, file, offset, "x").map_err(|refusal| refusal.to_string());
    _ = chiba_ide::inlay_hints(view, file, offset..offset + 40);
    _ = chiba_ide::semantic_tokens(view, file, offset..offset + 40);
    chiba_ide::completions(view, file, offset);
    chiba_ide::signature_help(view, file, offset);
    chiba_ide::quick_fixes(view, file, std::slice::from_ref(&(offset..offset + 200)));
}

/// Asks each feature that takes a whole file.
fn ask_of(view: &View<'_>, file: &str) {
    _ = chiba_ide::document_symbols(view, file);
    _ = chiba_ide::workspace_symbols(view, "a");
    _ = chiba_ide::inlay_hints(view, file, 0..usize::MAX);
    _ = chiba_ide::semantic_tokens(view, file, 0..usize::MAX);
}

fn asked_for() -> Option<String> {
    std::env::var("CHIBA_SWEEP").ok()
}

pub fn is_whole() -> bool {
    asked_for().is_some()
}

/// All numbers below `end`, or by default `sample` of them.
pub fn choose(end: usize, sample: usize, random: &mut fastrand::Rng) -> Vec<usize> {
    if is_whole() { (0..end).collect() } else { (0..sample.min(end)).map(|_| random.usize(..end)).collect() }
}

fn ask(fixture: &mut Fixture, offsets: &[usize]) {
    fixture.ask(|view, file, _| {
        ask_of(view, file);
        offsets.iter().for_each(|&offset| ask_at(view, file, offset));
    });
}

#[test]
fn every_feature_answers_everywhere() {
    let mut random = fastrand::Rng::with_seed(7);
    for program in programs("examples") {
        let mut fixture = Fixture::of_files(program.clone());
        assert_eq!(fixture.errors(), [""; 0]);
        for (path, text) in &program {
            fixture.file.clone_from(path);
            // Offsets past the end and inside characters are among these.
            ask(&mut fixture, &choose(text.len() + 3, 30, &mut random));
            for end in choose(text.len(), 6, &mut random).into_iter().filter(|&end| text.is_char_boundary(end)) {
                fixture.set_file(path, &text[..end]);
                // A cut changes the answers near it most.
                let reach = match asked_for() {
                    Some(sweep) if sweep == "quadratic" || text[..end].ends_with('\n') => end,
                    Some(_) => 30,
                    None => 8,
                };
                ask(&mut fixture, &Vec::from_iter(end.saturating_sub(reach)..=end + 1));
            }
            fixture.set_file(path, text);
        }
    }
}
