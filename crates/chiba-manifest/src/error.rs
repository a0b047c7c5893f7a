//! What is wrong with a manifest, and where.

use std::ops::Range;

/// Bytes of the manifest's text.
pub type Span = Range<usize>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    UnknownKey,
    MissingKey,
    InvalidValue,
    UnknownFeature,
    UnknownPlugin,
    WrongHook,
    DuplicatePlugin,
    PluginOrder,
    PluginArgs,
    PluginVersion,
    PluginScope,
    NoLinkStep,
    NameMismatch,
    MissingPackage,
    MissingPlugin,
    DuplicatePackage,
    DependencyCycle,
    Git,
    IdlePattern,
    IdleCondition,
}

impl ErrorKind {
    /// The code that a diagnostic carries.
    pub fn code(self) -> &'static str {
        match self {
            Self::Syntax => "manifest-syntax",
            Self::UnknownKey => "unknown-key",
            Self::MissingKey => "missing-key",
            Self::InvalidValue => "invalid-value",
            Self::UnknownFeature => "unknown-feature",
            Self::UnknownPlugin => "unknown-plugin",
            Self::WrongHook => "wrong-hook",
            Self::DuplicatePlugin => "duplicate-plugin",
            Self::PluginOrder => "plugin-order",
            Self::PluginArgs => "plugin-args",
            Self::PluginVersion => "plugin-version",
            Self::PluginScope => "plugin-scope",
            Self::NoLinkStep => "no-link-step",
            Self::NameMismatch => "name-mismatch",
            Self::MissingPackage => "missing-package",
            Self::MissingPlugin => "missing-plugin",
            Self::DuplicatePackage => "duplicate-package",
            Self::DependencyCycle => "dependency-cycle",
            Self::Git => "git",
            Self::IdlePattern => "snapshot-pattern",
            Self::IdleCondition => "idle-plugin",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The first is the primary one. There is none if the fault lies in the request and not in the manifest.
    pub labels: Vec<Label>,
    pub help: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    /// May be empty.
    pub text: &'static str,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>, span: Span) -> Self {
        Self::unplaced(kind, message).with_label(span, "")
    }

    pub fn unplaced(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), labels: Vec::new(), help: None }
    }

    pub(crate) fn with_label(mut self, span: Span, text: &'static str) -> Self {
        self.labels.push(Label { span, text });
        self
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the known name nearest to `name`, or else lists some.
    pub fn suggesting(self, name: &str, known: &[&str]) -> Self {
        const MOST_LISTED: usize = 12;
        if let Some(nearest) = nearest(name, known) {
            return self.with_help(format!("did you mean `{nearest}`?"));
        }
        if known.is_empty() {
            return self;
        }
        let listed: Vec<_> = known.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
        let more = if known.len() > MOST_LISTED { ", …" } else { "" };
        self.with_help(format!("the choices are {}{more}", listed.join(", ")))
    }
}

pub(crate) fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let (distance, nearest) = known.iter().map(|known| (strsim::osa_distance(&name, known), *known)).min()?;
    (distance <= name.len().max(nearest.len()).div_ceil(3)).then_some(nearest)
}

/// Gives `value` if there is no error, and else the errors in the order of the text.
pub(crate) fn or_sorted<T>(value: T, mut errors: Vec<Error>) -> Result<T, Vec<Error>> {
    errors.sort_by_key(|error| error.labels.first().map(|label| label.span.start));
    if errors.is_empty() { Ok(value) } else { Err(errors) }
}
