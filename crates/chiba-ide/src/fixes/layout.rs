//! How a file is laid out, so that new text looks like the rest.

use chiba_syntax::{Parse, TokenKind as T};

pub(super) struct Layout<'a> {
    pub text: &'a str,
    pub tree: Parse,
    pub line_end: &'static str,
}

impl<'a> Layout<'a> {
    pub fn new(text: &'a str) -> Self {
        let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        Self { text, tree: chiba_syntax::parse(text), line_end: if is_crlf { "\r\n" } else { "\n" } }
    }

    pub fn line_start(&self, offset: usize) -> usize {
        let after_mark = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        self.text[..offset].rfind('\n').map_or(after_mark.min(offset), |end| end + 1)
    }

    pub fn indent_at(&self, offset: usize) -> &'a str {
        indent_of(&self.text[self.line_start(offset)..])
    }

    /// One level of indentation: that of the first line that is under a brace at the margin.
    pub fn indent_step(&self) -> &'a str {
        let pairs = self.text.lines().zip(self.text.lines().skip(1));
        let openers = pairs.filter(|(line, _)| indent_of(line).is_empty() && line.trim_end().ends_with('{'));
        openers.map(|(_, next)| indent_of(next)).find(|indent| !indent.is_empty()).unwrap_or("    ")
    }

    /// Where a new line can go after the code that ends at `offset`: past the separators and comments on its line.
    pub fn after_trailers(&self, mut offset: usize) -> usize {
        let mut end = offset;
        while let Some(token) = self.tree.token_at(offset as u32) {
            offset = token.span.end as usize;
            match token.kind {
                T::Whitespace if !self.text[token.span.range()].contains('\n') => {}
                T::Semi | T::Comma | T::LineComment | T::BlockComment => end = offset,
                _ => break,
            }
        }
        end
    }

    /// What must follow text that is put at `offset`, for it to end its line.
    pub fn ending_at(&self, offset: usize) -> &'static str {
        if self.text[offset..].lines().next().is_none_or(|rest| rest.trim().is_empty()) { "" } else { self.line_end }
    }
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
