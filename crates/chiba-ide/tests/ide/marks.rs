//! Expected ranges, marked `«so»` in a fixture whose files are in the order of their paths.

use std::ops::Range;

use chiba_ide::{Location, View};

use crate::fixture::{CURSOR, Fixture};

/// Checks that a feature gives exactly the marked ranges.
#[track_caller]
pub fn check_ranges(source: &str, feature: impl FnOnce(&View<'_>, &str, usize) -> Vec<Location> + Send) {
    let mut fixture = Fixture::new(&source.replace(['«', '»'], ""));
    let found = fixture.ask(feature);
    let mark = |(path, text): (&String, &String)| {
        let ranges = found.iter().filter(|it| *it.file == *path).map(|it| it.range.clone());
        replaced(text, ranges.map(|range| (range.clone(), format!("«{}»", &text[range]))))
    };
    let actual: String = fixture.files.iter().map(mark).collect();
    assert!(found.iter().all(|it| fixture.files.contains_key(&*it.file)), "{found:?}");
    assert_eq!(lines(&actual), lines(source));
}

/// Without indentation, empty lines, files' marks and the cursor.
pub fn lines(source: &str) -> Vec<String> {
    let kept = source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//- "));
    kept.map(|line| line.replace(CURSOR, "")).collect()
}

/// The replacements are in order.
pub fn replaced(text: &str, replacements: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (range, new) in replacements {
        out.extend([&text[done..range.start], &new]);
        done = range.end;
    }
    out + &text[done..]
}
