//! Colour, and text that is safe to send to a terminal.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use annotate_snippets::renderer::{AnsiColor, Style};
use clap::ColorChoice;

static IS_STDERR_CLOSED: AtomicBool = AtomicBool::new(false);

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
    /// For standard error.
    pub fn choose(choice: ColorChoice) -> Self {
        Self::of(choice, anstream::AutoStream::choice(&io::stderr()))
    }

    pub fn for_stdout(choice: ColorChoice) -> Self {
        Self::of(choice, anstream::AutoStream::choice(&io::stdout()))
    }

    fn of(choice: ColorChoice, stream: anstream::ColorChoice) -> Self {
        match choice {
            ColorChoice::Never => Self::Plain,
            ColorChoice::Auto if stream == anstream::ColorChoice::Never => Self::Plain,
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
    let written = io::stderr().write_all(text.as_bytes());
    IS_STDERR_CLOSED.store(written.is_err_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe), Relaxed);
}

/// As of the last write.
pub fn is_stderr_closed() -> bool {
    IS_STDERR_CLOSED.load(Relaxed)
}

pub fn can_redraw() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|name| name != "dumb")
}

/// Wrapping is off for the text, and the cursor goes back to its start. Neither a narrow terminal nor the echo of
/// Ctrl-C then moves on to another line, where clearing would miss this one.
pub fn redraw_line(text: &str) {
    write_stderr(&format!("\r\x1b[K\x1b[?7l{text}\x1b[?7h\r"));
}

pub fn clear_line() {
    write_stderr("\r\x1b[K");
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
