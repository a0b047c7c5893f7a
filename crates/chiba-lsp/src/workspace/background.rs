//! A root's second session, which lowers it and calls its plugins on a thread of its own.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use chiba_pipeline::bug::{self, Bug};
use chiba_pipeline::{Cancelled, Canceller, Config, Diagnostic, Goal, Observer, PackageName, Session, Step};
use rustc_hash::FxHashSet;

use crate::host::Bell;

/// Dropping a session recurses as deep as its source nests.
const STACK_BYTES: usize = 256 << 20;
/// Longer than the time between the keystrokes of a word.
const PAUSE: Duration = Duration::from_millis(200);

/// What both sessions of a root are told.
#[derive(Clone)]
pub enum Update {
    Configure(Box<Config>),
    Set { owner: Option<PackageName>, name: Arc<str>, text: Arc<str> },
    Remove(Arc<str>),
}

impl Update {
    pub fn edited_file(&self) -> Option<Arc<str>> {
        if let Self::Set { name, .. } = self { Some(name.clone()) } else { None }
    }

    pub fn apply(self, session: &mut Session) {
        match self {
            Self::Configure(config) => session.configure(*config),
            Self::Set { owner: Some(package), name, text } => session.set_file_in(&package, &name, text),
            Self::Set { owner: None, name, text } => session.set_file(&name, text),
            Self::Remove(name) => session.remove_file(&name),
        }
    }
}

/// It gets the session once all updates so far have been lowered.
pub type Question = Box<dyn FnOnce(Result<&mut Session, Bug>) + Send>;

/// When to lower a revision that no question waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    AtOnce,
    AfterPause,
}

enum Order {
    /// With the revision that they lead to.
    Lower(Vec<Update>, u64, Start),
    Ask(Question),
    Stop,
}

/// The diagnostics of a revision that checking alone does not find.
pub struct Findings {
    pub revision: u64,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Background {
    orders: Sender<Order>,
    findings: Receiver<Findings>,
    canceller: Canceller,
}

struct Silence;

impl Observer for Silence {
    fn step(&self, _step: Step) {}
}

pub fn new_session(jobs: NonZeroUsize) -> io::Result<Session> {
    Session::new(jobs, Arc::new(Silence), None)
}

impl Background {
    pub fn start(jobs: NonZeroUsize, bell: Bell) -> io::Result<Self> {
        let session = new_session(jobs)?;
        let ((orders, inbox), (outbox, findings)) = (mpsc::channel(), mpsc::channel());
        let canceller = session.canceller();
        let report = move |found| {
            _ = outbox.send(found);
            bell();
        };
        let thread = thread::Builder::new().name("lowering".to_owned()).stack_size(STACK_BYTES);
        thread.spawn(move || work(session, &inbox, report))?;
        Ok(Self { orders, findings, canceller })
    }

    /// Abandons the revision in hand.
    pub fn lower(&self, updates: Vec<Update>, revision: u64, start: Start) {
        // In this order, the worker has the new revision by the time that it starts again.
        _ = self.orders.send(Order::Lower(updates, revision, start));
        self.canceller.cancel();
    }

    pub fn ask(&self, question: Question) {
        _ = self.orders.send(Order::Ask(question));
    }

    pub fn stop(&self) {
        _ = self.orders.send(Order::Stop);
        self.canceller.cancel();
    }

    pub fn take_findings(&self) -> Option<Findings> {
        self.findings.try_iter().last()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.stop();
    }
}

fn work(mut session: Session, inbox: &Receiver<Order>, report: impl Fn(Findings)) {
    let (mut unlowered, mut questions, mut last_bug) = (None, Vec::new(), None);
    loop {
        let order = match unlowered {
            None if questions.is_empty() => inbox.recv().map_err(RecvTimeoutError::from),
            Some((_, Start::AfterPause)) if questions.is_empty() => inbox.recv_timeout(PAUSE),
            _ => inbox.recv_timeout(Duration::ZERO),
        };
        match (order, unlowered) {
            (Ok(Order::Lower(updates, revision, start)), _) => {
                updates.into_iter().for_each(|update| update.apply(&mut session));
                unlowered = Some((revision, start));
            }
            (Ok(Order::Ask(question)), _) => questions.push(question),
            (Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected), _) => return,
            (Err(RecvTimeoutError::Timeout), Some((revision, _))) => {
                // The order's own cancellation may stop this try, and the next needs no second pause.
                unlowered = Some((revision, Start::AtOnce));
                let Some(found) = bug::catch(|| lower(&mut session).ok()).transpose() else { continue };
                (unlowered, last_bug) = (None, found.as_ref().err().cloned());
                report(Findings { revision, diagnostics: found.unwrap_or_else(|bug| vec![bug.diagnostic()]) });
            }
            (Err(RecvTimeoutError::Timeout), None) => {
                questions.drain(..).for_each(|ask: Question| ask(last_bug.clone().map_or(Ok(&mut session), Err)));
            }
        }
    }
}

fn lower(session: &mut Session) -> Result<Vec<Diagnostic>, Cancelled> {
    fn key(it: &Diagnostic) -> impl Eq + std::hash::Hash {
        (it.code, &it.message, it.labels.first().map(|label| (&label.file, &label.range)))
    }
    let (checked, all) = (session.try_build(Goal::Types)?, session.try_build(Goal::Check)?);
    let known: FxHashSet<_> = checked.iter().map(key).collect();
    Ok(all.iter().filter(|it| !known.contains(&key(it))).cloned().collect())
}
