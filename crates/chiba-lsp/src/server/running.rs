//! The server between `initialize` and `shutdown`.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;
use std::time::Instant;

use chiba_pipeline::bug::{self, Site};
use lsp_server::{ErrorCode, Request, RequestId};
use serde_json::{Value, json};

use super::inbox::{self, Event, Inbox};
use super::progress::Progress;
use crate::client::{Client, WATCHING};
use crate::context::Context;
use crate::documents::Documents;
use crate::host::Host;
use crate::publisher::Publisher;
use crate::requests::{self, Answer, Responder};
use crate::transport::{Incoming, Output, bug_error, error};
use crate::workspace::{Scout, Services, Stage, Workspace};

const ERROR: u8 = 1;
const WARNING: u8 = 2;

pub struct Server<'a> {
    pub(super) client: Client,
    pub(super) output: &'a mut Output,
    pub(super) workspace: Workspace<'a>,
    pub(super) publisher: Publisher,
    inbox: &'a Inbox,
    /// The requests that wait for a background, by ticket.
    waiting: BTreeMap<u64, Waiting>,
    tickets: u64,
    /// The diagnostics may differ from those that were published.
    is_publication_due: bool,
    has_told_of_skipping: bool,
    /// It lasts until the next publication.
    pub(super) progress: Progress,
}

struct Waiting {
    id: RequestId,
    /// When to stop waiting, and what to answer then.
    fallback: Option<(Instant, Value)>,
}

impl<'a> Server<'a> {
    pub fn new(host: &'a dyn Host, client: Client, output: &'a mut Output, inbox: &'a Inbox) -> Self {
        let waker = inbox.sender.clone();
        let services = Services { host, trust: client.trust(), bell: Arc::new(move || _ = waker.send(Event::Wake)) };
        let scout = if client.can(WATCHING) { Scout::default() } else { Scout::watching(services.bell.clone()) };
        Self {
            workspace: Workspace::new(services, Documents::new(client.encoding()), scout),
            client,
            output,
            publisher: Publisher::default(),
            inbox,
            waiting: BTreeMap::new(),
            tickets: 0,
            is_publication_due: false,
            has_told_of_skipping: false,
            progress: Progress::default(),
        }
    }

    /// Gives the id of `shutdown`, or nothing if the client leaves without it.
    pub fn run(&mut self) -> Option<RequestId> {
        while !self.output.is_closed() {
            // Edits that have queued up are checked together.
            match self.inbox.poll().unwrap_or_else(|| self.idle()) {
                Event::Message(Incoming::Request(request)) if request.method == "shutdown" => {
                    self.guarded(Self::publish_last_edits);
                    return Some(request.id);
                }
                Event::Message(Incoming::Notification(it)) if it.method == "exit" => return None,
                Event::EndOfInput => return None,
                Event::Message(message) => self.guarded(|server| server.take(message)),
                Event::Answer(ticket, reply) => {
                    self.waiting.remove(&ticket).into_iter().for_each(|it| self.output.respond(it.id, reply.clone()));
                }
                Event::Wake => {}
            }
        }
        None
    }

    /// Does some of what is left to do, or else waits. A request thus never waits for diagnostics.
    fn idle(&mut self) -> Event {
        self.guarded(Self::settle);
        // The edited files' diagnostics go out before the others are sought.
        let stage =
            if self.has_unchecked_edits() || self.is_publication_due { Stage::EditedFiles } else { Stage::TheRest };
        if let Some(checker) = self.workspace.checker_at(stage) {
            self.inbox.cancellations.until_next_message(checker.session.canceller(), || checker.advance());
            return Event::Wake;
        }
        self.inbox.wait(self.next_deadline())
    }

    fn has_unchecked_edits(&self) -> bool {
        self.workspace.roots().any(|root| root.checker.stage() == Some(Stage::EditedFiles))
    }

    pub fn finish(mut self) {
        for Waiting { id, .. } in mem::take(&mut self.waiting).into_values() {
            self.output.respond(id, Err(error(ErrorCode::RequestCanceled, "the server is shutting down")));
        }
        self.progress.end(self.output);
        self.workspace.close();
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Self)) {
        if let Err(bug) = bug::catch(|| work(self)) {
            self.log_error(&bug.to_string());
        }
    }

    pub(super) fn log_error(&mut self, message: &str) {
        self.output.notify("window/logMessage", json!({ "type": ERROR, "message": message }));
    }

    fn take(&mut self, message: Incoming) {
        if let Some(id) = inbox::cancelled_by(&message) {
            for (_, Waiting { id, .. }) in self.waiting.extract_if(.., |_, waiting| waiting.id == id) {
                self.output.respond(id, Err(error(ErrorCode::RequestCanceled, "the request was cancelled")));
            }
        }
        match message {
            Incoming::Request(request) => self.answer(request),
            Incoming::Notification(notification) => self.hear(notification),
            Incoming::Malformed(id, error) => self.output.refuse(&id, &error),
            Incoming::Response => {}
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        self.guarded(Self::settle);
        self.tickets += 1;
        let responder = Responder { ticket: self.tickets, events: self.inbox.sender.clone() };
        let Self { client, workspace, inbox: Inbox { cancellations, .. }, .. } = self;
        let answer = if cancellations.begin(&id) {
            let mut context = Context { client, workspace, cancellations };
            let dispatch = || requests::dispatch(&mut context, &method, params, responder);
            bug::catch(|| bug::during(|| Site::Request(method.clone()), dispatch)).map_err(bug_error).flatten()
        } else {
            Err(error(ErrorCode::RequestCanceled, "the request was cancelled"))
        };
        cancellations.end(&id);
        match answer {
            Ok(Answer::Later(fallback)) => _ = self.waiting.insert(self.tickets, Waiting { id, fallback }),
            Ok(Answer::Now(result)) => self.output.respond_with(&id, &result),
            Err(error) => self.output.respond(id, Err(error)),
        }
    }

    /// Catches up with all that has happened, and tells the client.
    fn settle(&mut self) {
        let news = self.workspace.settle(&mut || self.progress.begin(&self.client, self.output));
        self.is_publication_due |= news.diagnostics || !self.publisher.due.is_empty();
        if news.has_reloaded && !self.has_told_of_skipping {
            self.tell_of_skipping();
        }
        if self.workspace.awaited_until().is_none() && !self.has_unchecked_edits() {
            if mem::take(&mut self.is_publication_due) {
                self.publisher.publish(&self.workspace, self.output);
            }
            self.progress.end(self.output);
        }
        if news.lenses && self.client.can("workspace/codeLens/refreshSupport") {
            self.output.request("workspace/codeLens/refresh", Value::Null);
        }
        let is_overdue = |it: &Waiting| it.fallback.as_ref().is_some_and(|(deadline, _)| *deadline <= Instant::now());
        for (_, Waiting { id, fallback }) in self.waiting.extract_if(.., |_, waiting| is_overdue(waiting)) {
            self.output.respond(id, Ok(fallback.map(|(_, value)| value).unwrap_or_default()));
        }
    }

    fn publish_last_edits(&mut self) {
        if !self.publisher.due.is_empty() {
            self.workspace.settle(&mut || {});
            while let Some(checker) = self.workspace.checker_at(Stage::EditedFiles) {
                checker.advance();
            }
            self.publisher.publish(&self.workspace, self.output);
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        let publication = self.is_publication_due.then(|| self.workspace.awaited_until().unwrap_or_else(Instant::now));
        self.waiting.values().filter_map(|it| Some(it.fallback.as_ref()?.0)).chain(publication).min()
    }

    fn tell_of_skipping(&mut self) {
        let names: Vec<String> = self.workspace.skipped_plugins().iter().map(|name| format!("`{name}`")).collect();
        if !names.is_empty() {
            self.has_told_of_skipping = true;
            let message = format!(
                "These plugins were skipped, since they would run this project's code: {}. \
                 To run them, set `trustPlugins` to true in the server's initialization options \
                 (in VS Code, the setting `chiba.trustPlugins`).",
                names.join(", ")
            );
            self.output.notify("window/showMessage", json!({ "type": WARNING, "message": message }));
        }
    }
}
