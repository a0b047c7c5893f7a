//! Offers the units of a file to one plugin, and holds its answers to the contract.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type, cir};
use chiba_plugin::recording::{Ir, Reply, make_call};
use chiba_plugin::{Access, Callee, Error, ErrorKind, Hook, Host, Outcome, Remarks, Scope};

use super::checks::verify;
use super::contents::Contents;
use super::{appendix, text_of};
use crate::config::ChainEntry;
use crate::queries::{guard_plugin, stays_in_folder};

pub struct Replayed {
    /// Each unit with the answer for it. None is offered after a time-out.
    pub replies: Vec<(Ir, Reply)>,
    /// The file as the plugin left it, unless an answer is an error.
    pub text: Option<String>,
}

pub(super) fn replay(contents: &Contents<'_>, entry: &ChainEntry) -> Replayed {
    let select = |indices: Vec<usize>| Vec::from_iter(indices.into_iter().map(|index| contents.units[index].clone()));
    let (units, metadata, mut replies) = (select(contents.own()), entry.plugin.metadata(), Vec::new());
    for batch in units.chunks(if metadata.scope == Scope::Scc { 1 } else { usize::MAX }) {
        let answers = call(batch, contents, entry, metadata.scope);
        let is_late = |it: &Reply| matches!(&it.outcome, Outcome::Error(error) if error.kind == ErrorKind::Timeout);
        let has_timed_out = answers.iter().any(is_late);
        for (unit, mut reply) in batch.iter().zip(answers) {
            if let Err(error) = check(&reply.outcome, unit, contents) {
                reply.outcome = Outcome::Error(error);
            }
            replies.push((unit.clone(), reply));
        }
        if has_timed_out {
            break;
        }
    }
    let text = units_after(&replies, &metadata.name).map(|(units, text)| {
        let library = contents.library.clone();
        text + &appendix::write(&units, &select(contents.context()), library, contents, contents.prelude)
    });
    Replayed { replies, text }
}

/// A plugin in this process cannot be stopped, so its time-out shows only when it returns.
fn call(units: &[Ir], contents: &Contents<'_>, entry: &ChainEntry, scope: Scope) -> Vec<Reply> {
    let db = contents.prelude.0.0;
    let build = db.shared().options.root(db).build(db);
    let host = FileHost { contents, hook: units[0].hook(), started: Cell::new(Instant::now()), limit: entry.timeout };
    let offers = units.iter().map(|unit| (unit, &**build));
    let is_error = |reply: &Reply| matches!(reply.outcome, Outcome::Error(_));
    let error = match guard_plugin(|| make_call(&*entry.plugin, scope, &entry.args, offers, &host)) {
        Ok(replies) if !host.time_left().is_zero() || replies.iter().any(is_error) => return replies,
        Ok(_) => Error::new(format!("it took longer than its limit of {} ms", entry.timeout.as_millis()))
            .with_kind(ErrorKind::Timeout),
        Err(error) => error,
    };
    vec![Reply { outcome: Outcome::Error(error), remarks: Remarks::default() }; units.len()]
}

fn check(outcome: &Outcome<Ir>, given: &Ir, contents: &Contents<'_>) -> Result<(), Error> {
    let replacement = |what: &str, new: &Ir| {
        let fault = given.check_interface_of(new).err().map(|error| error.message);
        let fault = fault.or_else(|| verify(new, contents).err().map(|fault| format!("is not valid IR: {fault}")));
        fault.map_or(Ok(()), |fault| Err(Error::new(format!("{what} {fault}")).with_note(text_of(new))))
    };
    match outcome {
        Outcome::Decline | Outcome::Error(_) => Ok(()),
        Outcome::Rewrite(new) => replacement("its rewrite", new),
        Outcome::TakeOver(result) => {
            result.artifacts.iter().try_for_each(|artifact| stays_in_folder(&artifact.name))?;
            if let Access::Host(host) = &result.access { replacement("its host code", host) } else { Ok(()) }
        }
    }
}

/// The units that go on along the default path, and their text.
fn units_after(replies: &[(Ir, Reply)], plugin: &str) -> Option<(Vec<Ir>, String)> {
    let (mut units, mut texts) = (Vec::new(), Vec::new());
    for (given, reply) in replies {
        let (comment, unit) = match &reply.outcome {
            Outcome::Error(_) => return None,
            Outcome::Decline => (String::new(), Some(given)),
            Outcome::Rewrite(new) => (String::new(), Some(new)),
            Outcome::TakeOver(result) => {
                let (name, hook) = (given.members()[0].to_string(), given.hook().name());
                let comment =
                    format!("// {}: taken over by {} at {hook}\n", name.escape_debug(), plugin.escape_debug());
                (comment, if let Access::Host(host) = &result.access { Some(host) } else { None })
            }
        };
        texts.push(comment + &unit.map(text_of).unwrap_or_default());
        units.extend(unit.cloned());
    }
    Some((units, texts.join("\n")))
}

struct FileHost<'a, 'db> {
    contents: &'a Contents<'db>,
    hook: Hook,
    /// Moved on by the time that goes into answering the plugin.
    started: Cell<Instant>,
    limit: Duration,
}

impl FileHost<'_, '_> {
    fn answer<R>(&self, work: impl FnOnce() -> R) -> R {
        let (asked, answer) = (Instant::now(), work());
        self.started.set(self.started.get() + asked.elapsed());
        answer
    }
}

impl Declarations for FileHost<'_, '_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        self.answer(|| self.contents.signature(function))
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        self.answer(|| self.contents.static_type(path))
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        self.answer(|| self.contents.layout(ty))
    }
}

impl Host for FileHost<'_, '_> {
    fn callee(&self, function: &Symbol) -> Callee {
        let Contents { units, homes, prelude, .. } = self.contents;
        match homes.get(function).map(|&index| &units[index]) {
            Some(Ir::Cir(unit)) => Callee::Unit(unit.clone()),
            None if self.hook == Hook::BeforeBir => {
                self.answer(|| prelude.cir(function)).map_or(Callee::Unavailable, Callee::Unit)
            }
            _ => Callee::Unavailable,
        }
    }

    fn compile(&self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, String> {
        self.answer(|| self.contents.prelude.0.compile(definition, type_args))
    }

    fn time_left(&self) -> Duration {
        self.limit.saturating_sub(self.started.get().elapsed())
    }
}
