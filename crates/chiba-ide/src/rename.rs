//! Changing a name everywhere, or saying why not.

use std::fmt;
use std::ops::Range;

use chiba_pipeline::View;
use chiba_sema::editor::{self, Conflict, Form, Kind, Mention};
use chiba_sema::{SourceFile, Standing};
use chiba_syntax::{Token, TokenKind};

use crate::Location;
use crate::cursor::mention_at;

/// Words that are names only outside types.
const RESERVED_IN_TYPES: [&str; 4] = ["Self", "send", "cont1", "contN"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub location: Location,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub reason: String,
    /// The mention that stands in the way.
    pub place: Option<Location>,
}

impl Refusal {
    fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), place: None }
    }

    pub fn no_name() -> Self {
        Self::new("there is no name here")
    }

    fn of(view: &View<'_>, Conflict { reason, place }: Conflict) -> Self {
        Self { reason, place: place.map(|(file, span)| Location::new(view, file, span)) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot rename: {}", self.reason)?;
        let Some(Location { file, source, range }) = &self.place else { return Ok(()) };
        write!(f, " at {file}:{}", source[..range.start].matches('\n').count() + 1)
    }
}

/// The range of the name that a rename would change, if a name is here.
pub fn prepare_rename(view: &View<'_>, file: &str, offset: usize) -> Result<Option<Range<usize>>, Refusal> {
    Ok(renamable(view, file, offset)?.map(|(_, mention)| mention.span.range()))
}

fn renamable(view: &View<'_>, file: &str, offset: usize) -> Result<Option<(SourceFile, Mention)>, Refusal> {
    let Some((file, mention)) = mention_at(view, file, offset) else { return Ok(None) };
    editor::check_renamable(view.db(), file, &mention).map_err(|conflict| Refusal::of(view, conflict))?;
    Ok(Some((file, mention)))
}

/// Refuses a file that this program only depends on. [`rename`] does not, since another program may own that file.
pub fn check_owned(view: &View<'_>, file: &str) -> Result<(), Refusal> {
    match view.file(file).map(|file| file.package(view.db())) {
        Some(package) if package.standing(view.db()) == Standing::Dependency => {
            Err(Refusal::new(format!("it would change the dependency `{}`", package.name(view.db()))))
        }
        _ => Ok(()),
    }
}

/// The replacements, by file and then by place.
pub fn rename(view: &View<'_>, file: &str, offset: usize, new: &str) -> Result<Vec<Replacement>, Refusal> {
    let (file, renamed) = renamable(view, file, offset)?.ok_or_else(Refusal::no_name)?;
    let new = new.strip_prefix(':').filter(|_| renamed.kind == Kind::Label).unwrap_or(new);
    let old = renamed.target.name(view.db());
    if new == old {
        return Ok(Vec::new());
    }
    check_spelling(new, renamed.kind)?;
    editor::check_new_name(view.db(), &renamed, new).map_err(|conflict| Refusal::of(view, conflict))?;
    let files = editor::files_in_reach(view.db(), file, &renamed.target);
    let found = view.map(&files, |db, &file| editor::mentions_to_rename(db, file, &renamed, new));
    let mut replacements = Vec::new();
    for (file, found) in files.into_iter().zip(found) {
        for mention in found.map_err(|conflict| Refusal::of(view, conflict))? {
            let text = match mention.form {
                Form::ShortField => format!("{new}: {old}"),
                Form::ShortValue => format!("{old}: {new}"),
                _ => new.into(),
            };
            replacements.push(Replacement { location: Location::new(view, file, mention.span), text });
        }
    }
    Ok(replacements)
}

fn check_spelling(name: &str, kind: Kind) -> Result<(), Refusal> {
    let tree = chiba_syntax::parse(name);
    let starts_types = matches!(kind, Kind::Record | Kind::Data | Kind::Type | Kind::TypeParameter | Kind::Namespace);
    let fault = match tree.tokens().collect::<Vec<_>>()[..] {
        [Token { kind, .. }] if kind.is_keyword() => "is a keyword",
        _ if name == RESERVED_IN_TYPES[0] || starts_types && RESERVED_IN_TYPES.contains(&name) => {
            "is reserved in types"
        }
        [Token { kind: TokenKind::Ident, .. }] if !name.contains(char::is_whitespace) => return Ok(()),
        _ => "is not a name",
    };
    Err(Refusal::new(format!("`{}` {fault}", name.escape_debug())))
}
