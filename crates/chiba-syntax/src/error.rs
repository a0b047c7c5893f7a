//! Lexical and syntax errors.

use crate::Span;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub cause: Cause,
    pub span: Span,
    pub message: String,
    /// The short text under the caret.
    pub label: String,
    pub help: Option<String>,
    /// Another place that explains the error, such as the bracket that was left open.
    pub related: Option<(Span, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Malformed,
    /// The text may be right, but passes a limit of the parser.
    Limit,
}

impl SyntaxError {
    pub(crate) fn new(span: Span, message: impl Into<String>, label: impl Into<String>) -> Self {
        let (message, label) = (message.into(), label.into());
        SyntaxError { cause: Cause::Malformed, span, message, label, help: None, related: None }
    }

    pub(crate) fn past_limit(span: Span, message: &str, help: &str) -> Self {
        SyntaxError { cause: Cause::Limit, ..Self::new(span, message, "the parser stops here") }.with_help(help)
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        SyntaxError { help: Some(help.into()), ..self }
    }

    pub(crate) fn with_related(self, span: Span, note: impl Into<String>) -> Self {
        SyntaxError { related: Some((span, note.into())), ..self }
    }
}

/// Source text in backticks, short and printable enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 40;
    let mut out = String::from("`");
    for (count, c) in text.chars().enumerate() {
        if count == LONGEST {
            out.push('…');
            break;
        }
        if c.is_control() { out.extend(c.escape_default()) } else { out.push(c) }
    }
    out + "`"
}
