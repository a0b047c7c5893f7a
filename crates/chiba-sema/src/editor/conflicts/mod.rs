//! Whether a new name would leave every name in the program meaning what it does now.
//!
//! The rules err towards refusal: two things that share a name where both are in scope count as a conflict, even if the
//! language could tell them apart.

mod members;
mod scopes;

use chiba_ir::Path;
use chiba_syntax::Span;

use super::mention::{Form, Kind, Mention, Target};
use super::places::{definitions, is_implicit_method};
use super::walk::{Search, put_in_order, walk};
use crate::checks::MAIN;
use crate::db::{Db, SourceFile, Standing};
use crate::reads::Reader;
use crate::ty::Head;

/// Why a name cannot be changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict {
    pub reason: String,
    pub place: Option<(SourceFile, Span)>,
}

impl Conflict {
    fn new(reason: String) -> Self {
        Self { reason, place: None }
    }

    fn at(self, file: SourceFile, span: Span) -> Self {
        Self { place: Some((file, span)), ..self }
    }
}

/// Whether what is mentioned could have any other name.
pub fn check_renamable(db: &dyn Db, file: SourceFile, mention: &Mention) -> Result<(), Conflict> {
    let name = mention.target.name(db);
    let reason = match &mention.target {
        _ if mention.form == Form::Implied => format!("this stands for `{name}` without naming it"),
        Target::Builtin(_) => format!("`{name}` is built in"),
        Target::Local(..) if name == "self" => "`self` is a keyword".into(),
        Target::Namespace(path) if path == MAIN => format!("`{MAIN}` is the namespace of every file with no header"),
        Target::Namespace(path) if path == Path::PRELUDE => format!("`{name}` belongs to the prelude"),
        Target::Member(..) => format!("`{name}` is matched by its spelling, and no named type declares it"),
        Target::Item(id) if mention.kind == Kind::Method && is_implicit_method(name) && !id.is_prelude() => {
            format!("the language calls `{name}` by that name")
        }
        _ => {
            let defining = definitions(db, file, mention).into_iter().map(|(file, _)| file);
            return defining.chain([file]).try_for_each(|file| check_editable(db, file, name));
        }
    };
    Err(Conflict::new(reason))
}

fn check_editable(db: &dyn Db, file: SourceFile, name: &str) -> Result<(), Conflict> {
    match file.package(db).standing(db) {
        Standing::Prelude => Err(Conflict::new(format!("`{name}` belongs to the prelude"))),
        Standing::Root | Standing::Member | Standing::Dependency => Ok(()),
    }
}

/// The checks that concern no single mention.
pub fn check_new_name(db: &dyn Db, mention: &Mention, new: &str) -> Result<(), Conflict> {
    let reader = Reader::untracked(db);
    members::check(&reader, mention, new)?;
    let reason = match &mention.target {
        Target::Item(_) if mention.kind == Kind::Method => return Ok(()),
        Target::Item(_) | Target::Constructor(..) | Target::Namespace(_) | Target::TypeParameter(..)
            if Head::builtin(new).is_some() =>
        {
            format!("`{new}` is a built-in type")
        }
        Target::Item(id) | Target::Constructor(id, _)
            if reader.contents(&format!("{}.{new}", id.namespace())).is_some() =>
        {
            format!("`{}` already has a namespace `{new}`", id.namespace())
        }
        Target::Namespace(path) => {
            let outer = path.rsplit_once('.').map(|(outer, _)| outer);
            let path = outer.map_or_else(|| new.into(), |outer| format!("{outer}.{new}"));
            let is_below = |name: &str| name.strip_prefix(&path).is_some_and(|it| it.is_empty() || it.starts_with('.'));
            let is_member = outer.is_some_and(|outer| !crate::names::members(&reader, outer, new).is_empty());
            if !is_member && path != MAIN && !reader.namespace_names().any(|name| is_below(name)) {
                return Ok(());
            }
            format!("`{path}` is already taken")
        }
        _ => return Ok(()),
    };
    Err(Conflict::new(reason))
}

/// The mentions in a file that must change, if they can.
pub fn mentions_to_rename(
    db: &dyn Db,
    file: SourceFile,
    renamed: &Mention,
    new: &str,
) -> Result<Vec<Mention>, Conflict> {
    let (old, text) = (renamed.target.name(db), file.text(db));
    let rename = scopes::Rename { target: &renamed.target, kind: renamed.kind, old, new };
    let (mut found, mut conflict) = (Vec::new(), None);
    walk(db, file, &Search::named(&[old, new]), &mut |mention, around| {
        let reason = match mention.target == renamed.target {
            true => rename.check_own(&mention, around),
            false if text[mention.span.range()] == *new => rename.check_namesake(&mention, around),
            false => None,
        };
        conflict = conflict.take().or(reason.map(|reason| Conflict::new(reason).at(file, mention.span)));
        found.extend(Some(mention).filter(|it| it.target == renamed.target && it.form != Form::Implied));
    });
    conflict.map_or(Ok(()), Err)?;
    if !found.is_empty() {
        check_editable(db, file, old)?;
    }
    put_in_order(&mut found);
    Ok(found)
}
