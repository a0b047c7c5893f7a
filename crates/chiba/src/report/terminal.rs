//! Colour, and text that is safe to send to a terminal.

use std::borrow::Cow;
use std::io::{self, Write};

use annotate_snippets::renderer::{AnsiColor, Style};
use clap::ColorChoice;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Palette {
    Plain,
    Coloured,
}

#[derive(Debug, Clone, Copy)]
pub enum Tone {
    Good,
    Bad,
    Aside,
}

impl Palette {
    pub fn choose(choice: ColorChoice) -> Self {
        match choice {
            ColorChoice::Never => Self::Plain,
            ColorChoice::Auto if anstream::AutoStream::choice(&io::stderr()) == anstream::ColorChoice::Never => {
                Self::Plain
            }
            ColorChoice::Auto | ColorChoice::Always => Self::Coloured,
        }
    }

    pub fn status_line(self, tone: Tone, verb: &str, text: &str) -> String {
        let style = match (self, tone) {
            (Self::Plain, _) => Style::new(),
            (Self::Coloured, Tone::Good) => AnsiColor::BrightGreen.on_default().bold(),
            (Self::Coloured, Tone::Bad) => AnsiColor::BrightRed.on_default().bold(),
            (Self::Coloured, Tone::Aside) => AnsiColor::BrightCyan.on_default(),
        };
        format!("{style}{verb:>10}{style:#} {}\n", printable(text))
    }
}

/// Unlike `eprint!`, it does not panic when nobody listens.
pub fn write_stderr(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

/// Spells out each character that a terminal would obey rather than show, except the line feed.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_obeyed =
        |c: char| c.is_control() && c != '\n' || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_obeyed) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.chars() {
        if is_obeyed(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown.into()
}
