//! All that the server's thread waits for, and the thread that reads the client's messages.

use std::io::{self, BufReader, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use chiba_pipeline::Canceller;
use lsp_server::RequestId;
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::transport::{self, Incoming, Reply};

pub enum Event {
    Message(Incoming),
    EndOfInput,
    /// The disk or a background has news.
    Wake,
    /// From a background, to the request with this ticket.
    Answer(u64, Reply<Value>),
}

/// The reading thread marks a request as cancelled, so that it counts while the server's thread is busy.
#[derive(Clone, Default)]
pub struct Cancellations(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// Whether each request that has been read, and not yet handled, is cancelled.
    unhandled: FxHashMap<RequestId, bool>,
    /// How many messages have been read and not yet taken up.
    queued: usize,
    current: Option<Work>,
    running: Option<Canceller>,
}

enum Work {
    Request(RequestId),
    /// What the server does while the client asks for nothing. Any message stops it.
    Chore,
}

impl Cancellations {
    /// Makes `id` the request in hand, and says whether it is still wanted.
    pub fn begin(&self, id: &RequestId) -> bool {
        let mut state = self.state();
        state.current = Some(Work::Request(id.clone()));
        !state.is_cancelled()
    }

    pub fn end(&self, id: &RequestId) {
        let mut state = self.state();
        state.unhandled.remove(id);
        state.current = None;
    }

    fn dequeue(&self) {
        self.state().queued -= 1;
    }

    /// Lets the client's next message stop `work`, through its session's canceller.
    pub fn until_next_message<R>(&self, canceller: Canceller, work: impl FnOnce() -> R) -> R {
        self.state().current = Some(Work::Chore);
        self.during(canceller, work)
    }

    /// Lets a cancellation of the request in hand stop `work`, and nothing after it.
    pub fn during<R>(&self, canceller: Canceller, work: impl FnOnce() -> R) -> R {
        struct Running<'a>(&'a Cancellations);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                self.0.state().running.take().iter().for_each(Canceller::reset);
            }
        }
        let _running = Running(self);
        let mut state = self.state();
        state.running = Some(canceller);
        state.stop_if_cancelled();
        drop(state);
        work()
    }

    fn hear(&self, message: &Incoming) {
        let mut state = self.state();
        state.queued += 1;
        if let Incoming::Request(request) = message {
            state.unhandled.insert(request.id.clone(), false);
        } else if let Some(is_cancelled) = cancelled_by(message).and_then(|id| state.unhandled.get_mut(&id)) {
            *is_cancelled = true;
        }
        state.stop_if_cancelled();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn is_cancelled(&self) -> bool {
        match &self.current {
            Some(Work::Request(id)) => self.unhandled.get(id) == Some(&true),
            Some(Work::Chore) => self.queued > 0,
            None => false,
        }
    }

    fn stop_if_cancelled(&self) {
        self.running.iter().filter(|_| self.is_cancelled()).for_each(Canceller::cancel);
    }
}

pub fn cancelled_by(message: &Incoming) -> Option<RequestId> {
    match message {
        Incoming::Notification(it) if it.method == "$/cancelRequest" => {
            serde_json::from_value(it.params["id"].clone()).ok()
        }
        _ => None,
    }
}

pub struct Inbox {
    events: Receiver<Event>,
    pub sender: Sender<Event>,
    pub cancellations: Cancellations,
}

impl Inbox {
    pub fn listening_to(input: Box<dyn Read + Send>) -> io::Result<Self> {
        let ((sender, events), cancellations) = (mpsc::channel(), Cancellations::default());
        let inbox = Self { events, sender: sender.clone(), cancellations: cancellations.clone() };
        let read_all = move || {
            let mut input = BufReader::with_capacity(1 << 16, input);
            while let Some(message) = transport::read(&mut input) {
                cancellations.hear(&message);
                if sender.send(Event::Message(message)).is_err() {
                    return;
                }
            }
            _ = sender.send(Event::EndOfInput);
        };
        thread::Builder::new().name("input".to_owned()).spawn(read_all)?;
        Ok(inbox)
    }

    pub fn poll(&self) -> Option<Event> {
        self.events.try_recv().ok().inspect(|event| self.note_taken(event))
    }

    /// Gives [`Event::Wake`] at the deadline.
    pub fn wait(&self, deadline: Option<Instant>) -> Event {
        let event = match deadline {
            Some(deadline) => self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok(),
            None => self.events.recv().ok(),
        };
        event.inspect(|event| self.note_taken(event)).unwrap_or(Event::Wake)
    }

    fn note_taken(&self, event: &Event) {
        if let Event::Message(_) = event {
            self.cancellations.dequeue();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;

    use lsp_server::{Notification, Request};
    use serde_json::json;

    use super::*;
    use crate::workspace::new_session;

    #[test]
    fn a_cancellation_stops_its_own_request_and_no_other() {
        let (cancellations, mut session) = (Cancellations::default(), new_session(NonZeroUsize::MIN).unwrap());
        let cancel = |id: i32| {
            cancellations
                .hear(&Incoming::Notification(Notification::new("$/cancelRequest".into(), json!({ "id": id }))))
        };
        (1..=3).for_each(|id| cancellations.hear(&Incoming::Request(Request::new(id.into(), String::new(), ()))));
        let mut answer = |id: i32, cancelled: i32| {
            let ask = |view: &chiba_ide::View<'_>| {
                cancel(cancelled);
                view.stop_if_cancelled();
            };
            let is_answered = cancellations.begin(&id.into())
                && cancellations.during(session.canceller(), || session.inspect(ask)).is_ok();
            cancellations.end(&id.into());
            is_answered
        };
        assert_eq!([answer(1, 1), answer(2, 3), answer(3, 0)], [false, true, false]);
    }

    #[test]
    fn a_chore_gives_way_to_any_message() {
        let (cancellations, mut session) = (Cancellations::default(), new_session(NonZeroUsize::MIN).unwrap());
        let send = || cancellations.hear(&Incoming::Response);
        let mut finishes = |meanwhile: &(dyn Fn() + Sync)| {
            let ask = |view: &chiba_ide::View<'_>| {
                meanwhile();
                view.stop_if_cancelled();
            };
            cancellations.until_next_message(session.canceller(), || session.inspect(ask)).is_ok()
        };
        assert_eq!([finishes(&|| {}), finishes(&send), finishes(&|| {})], [true, false, false]);
        cancellations.dequeue();
        assert!(finishes(&|| {}));
    }
}
