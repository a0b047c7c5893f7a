//! Diagnostics that hold no position, so that moving code leaves them equal.

use std::hash::{Hash, Hasher};

use chiba_syntax::Span;
use chiba_syntax::surface::{Ident, Site};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::checks::Need;
use crate::db::SourceFile;
use crate::items::ItemId;
use crate::ty::Ty;

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    AliasCycle = "alias-cycle",
    AmbiguousName = "ambiguous-name",
    ArgumentCount = "argument-count",
    CannotInfer = "cannot-infer",
    ContinuationEscapes = "continuation-escapes",
    DuplicateBinding = "duplicate-binding",
    DuplicateDefinition = "duplicate-definition",
    DuplicateField = "duplicate-field",
    InvalidAtomic = "invalid-atomic",
    InvalidAttribute = "invalid-attribute",
    InvalidBridge = "invalid-bridge",
    InvalidCast = "invalid-cast",
    InvalidEntry = "invalid-entry",
    InvalidExtern = "invalid-extern",
    InvalidMethod = "invalid-method",
    InvalidOperand = "invalid-operand",
    InvalidRow = "invalid-row",
    InvalidUnion = "invalid-union",
    LeavesDelimiter = "leaves-delimiter",
    Limit = "limit",
    LiteralRange = "literal-range",
    MissingField = "missing-field",
    NeedsUnsafe = "needs-unsafe",
    NonExhaustive = "non-exhaustive",
    NotAValue = "not-a-value",
    NotCallable = "not-callable",
    NotSend = "not-send",
    OutsideDelimiter = "outside-delimiter",
    OutsideLoop = "outside-loop",
    Private = "private",
    RefutablePattern = "refutable-pattern",
    ReplayedAssignment = "replayed-assignment",
    ReservedName = "reserved-name",
    ResumedTwice = "resumed-twice",
    StaticCycle = "static-cycle",
    Syntax = "syntax",
    TypeArgumentCount = "type-argument-count",
    TypeMismatch = "type-mismatch",
    UnknownAttribute = "unknown-attribute",
    UnknownField = "unknown-field",
    UnknownImport = "unknown-import",
    UnknownLabel = "unknown-label",
    UnknownMethod = "unknown-method",
    UnknownName = "unknown-name",
    UnknownType = "unknown-type",
    UnreachableArm = "unreachable-arm",
    Unsupported = "unsupported",
    WorldLocal = "world-local",
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

impl Code {
    pub fn severity(self) -> Severity {
        if matches!(self, Self::UnknownAttribute | Self::UnreachableArm) { Severity::Warning } else { Severity::Error }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// In whatever is being checked. [`Diagnostic::anchored`] replaces it before it leaves this crate.
    Here(Site),
    Item(ItemId, Site),
    /// Only this process knows the file by that id, so serializing it fails.
    #[serde(skip)]
    File(SourceFile, Span),
}

impl<S: Into<Site>> From<S> for Place {
    fn from(site: S) -> Self {
        Self::Here(site.into())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    /// The first is the primary one.
    pub labels: Vec<(Place, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub(crate) correction: Option<Box<Correction>>,
}

/// A likely misspelling at a diagnostic's place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Correction {
    pub written: String,
    pub meant: String,
}

/// Comparing two names takes the product of their lengths.
const LONGEST_CORRECTED: usize = 200;

impl Diagnostic {
    pub(crate) fn new(code: Code, place: impl Into<Place>, message: impl Into<String>) -> Self {
        let labels = vec![(place.into(), String::new())];
        Self { code, message: message.into(), labels, notes: Vec::new(), help: None, correction: None }
    }

    /// `what` is a plural, such as "row types".
    pub(crate) fn unsupported(place: impl Into<Place>, what: &str) -> Self {
        Self::new(Code::Unsupported, place, format!("{what} are not supported"))
    }

    pub(crate) fn defined_twice(name: &str, again: impl Into<Place>, first: impl Into<Place>) -> Self {
        Self::new(Code::DuplicateDefinition, again, format!("`{name}` is defined twice"))
            .label("defined again here")
            .also(first, "first defined here")
    }

    pub(crate) fn label(mut self, text: impl Into<String>) -> Self {
        self.labels[0].1 = text.into();
        self
    }

    pub(crate) fn also(mut self, place: impl Into<Place>, text: impl Into<String>) -> Self {
        self.labels.push((place.into(), text.into()));
        self
    }

    pub(crate) fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    pub(crate) fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    /// Suggests the candidate that `name` most likely misspells, if there is one.
    pub(crate) fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        let lowercase = name.to_lowercase();
        let length = name.chars().count();
        if length > LONGEST_CORRECTED {
            return self;
        }
        let tolerance = if length < 3 { 0 } else { length / 3 };
        let scored = candidates.into_iter().filter_map(|candidate| {
            let candidate = candidate.as_ref();
            let is_near = candidate != name && candidate.chars().count().abs_diff(length) <= tolerance;
            let distance = is_near.then(|| strsim::osa_distance(&lowercase, &candidate.to_lowercase()))?;
            (distance <= tolerance).then(|| (distance, candidate.to_owned()))
        });
        match scored.min() {
            Some((_, nearest)) => Self {
                help: Some(format!("did you mean `{nearest}`?")),
                correction: Some(Box::new(Correction { written: name.into(), meant: nearest })),
                ..self
            },
            None => self,
        }
    }

    pub(crate) fn anchored(mut self, anchor: impl Fn(Site) -> Place) -> Self {
        for (place, _) in &mut self.labels {
            if let Place::Here(site) = *place {
                *place = anchor(site);
            }
        }
        self
    }
}

/// Whether code may be lowered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Health {
    #[default]
    Sound,
    /// It has an error, or uses something that has one.
    Broken,
}

/// What a pass found wrong.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Problems {
    pub list: Vec<Diagnostic>,
    pub health: Health,
    /// What written types ask of their parts, such as `T send`. It can be decided only once all types are declared.
    pub provisos: Vec<(Site, Need, Ty)>,
    /// How many damaged constructs the pass is inside. Their syntax error is all that is worth saying.
    muted: u32,
}

/// Only an item's own namespace reports its diagnostics. Others see its health and its provisos.
impl Hash for Problems {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.health, &self.provisos).hash(state);
    }
}

impl Problems {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if diagnostic.code.severity() == Severity::Error {
            self.taint();
        }
        if !self.is_muted() {
            self.list.push(diagnostic);
        }
    }

    /// Notes the use of something whose error is reported elsewhere.
    pub fn taint(&mut self) {
        self.health = Health::Broken;
    }

    pub fn require(&mut self, site: Site, need: Need, ty: &Ty) {
        // An argument that was left out is checked where a value is made.
        if !self.is_muted() && !ty.has_leaf(&|leaf| !matches!(leaf, Ty::Param(_))) {
            self.provisos.push((site, need, ty.clone()));
        }
    }

    pub fn is_muted(&self) -> bool {
        self.muted > 0
    }

    pub fn mute(&mut self) {
        self.taint();
        self.muted += 1;
    }

    pub fn unmute(&mut self) {
        self.muted -= 1;
    }

    pub fn absorb(&mut self, other: &Problems) {
        self.list.extend(other.list.iter().cloned());
        self.health = self.health.max(other.health);
    }

    /// Reports each name that an earlier one repeats. `what` is a singular, such as "field".
    pub fn reject_repeats<'a>(&mut self, code: Code, what: &str, names: impl IntoIterator<Item = &'a Ident>) {
        let mut first_sites = FxHashMap::default();
        for Ident { name, site } in names {
            let first = *first_sites.entry(name).or_insert(*site);
            if first != *site {
                let message = format!("the {what} `{name}` is named twice");
                self.report(
                    Diagnostic::new(code, *site, message).label("named again here").also(first, "first named here"),
                );
            }
        }
    }
}

/// "1 argument", "2 arguments".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
