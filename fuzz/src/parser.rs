//! Any text has a lossless tree, and a surface whose spans lie in it.

use crate::Verdict;

pub fn run(text: &str) -> Verdict {
    let tree = chiba_syntax::parse(text);
    assert_eq!(tree.tokens().map(|token| &text[token.span.range()]).collect::<String>(), text);
    for error in tree.errors() {
        assert!(text.get(error.span.range()).is_some() && !error.message.contains("no progress"), "{error:?}");
    }
    for entry in tree.surface(text).regions.iter().flat_map(|region| &region.items) {
        let mut spans = entry.map.nodes.iter().chain(&entry.map.exprs).chain(&entry.map.pats);
        assert!(spans.all(|span| text.get(span.range()).is_some()), "a span lies outside the text");
    }
    Verdict::accepted_if(tree.errors().is_empty())
}
