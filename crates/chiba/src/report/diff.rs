//! The difference between two texts, line by line.

use std::time::Duration;

use annotate_snippets::renderer::{AnsiColor, Style};
use similar::TextDiff;

use super::terminal::{Palette, printable};

/// After this long the search for the shortest difference gives way to a longer one.
const PATIENCE: Duration = Duration::from_secs(1);

/// Hunks in the unified format, with three lines of context and no file names. It is empty if the texts are equal.
pub fn unified(old: &str, new: &str) -> String {
    TextDiff::configure().timeout(PATIENCE).diff_lines(old, new).unified_diff().to_string()
}

/// Makes the result of [`unified`] fit for a terminal.
pub fn painted(hunks: &str, palette: Palette) -> String {
    let paint = |line: &str| {
        let style = match (palette, line.as_bytes().first()) {
            (Palette::Coloured, Some(b'+')) => AnsiColor::Green.on_default(),
            (Palette::Coloured, Some(b'-')) => AnsiColor::Red.on_default(),
            (Palette::Coloured, Some(b'@')) => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", printable(line))
    };
    hunks.split_terminator('\n').map(paint).collect()
}
