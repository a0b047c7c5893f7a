//! All that the server's thread waits for, and the thread that reads the client's messages.

use std::io::{self, BufReader, Read};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use chiba_pipeline::{Canceller, Session};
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
    current: Option<RequestId>,
    running: Option<Canceller>,
}

impl Cancellations {
    /// Makes `id` the request in hand, and says whether it is still wanted.
    pub fn begin(&self, id: &RequestId) -> bool {
        let mut state = self.state();
        state.current = Some(id.clone());
        !state.is_cancelled()
    }

    pub fn end(&self, id: &RequestId) {
        let mut state = self.state();
        state.unhandled.remove(id);
        state.current = None;
    }

    /// Lets a cancellation of the request in hand stop `work`, and nothing after it.
    pub fn during<R>(&self, session: &mut Session, work: impl FnOnce(&mut Session) -> R) -> R {
        struct Running<'a>(&'a Cancellations);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                self.0.state().running.take().iter().for_each(Canceller::reset);
            }
        }
        let _running = Running(self);
        let mut state = self.state();
        state.running = Some(session.canceller());
        state.stop_if_cancelled();
        drop(state);
        work(session)
    }

    fn hear(&self, message: &Incoming) {
        let mut state = self.state();
        if let Incoming::Request(request) = message {
            state.unhandled.insert(request.id.clone(), false);
        } else if let Some(is_cancelled) = cancelled_by(message).and_then(|id| state.unhandled.get_mut(&id)) {
            *is_cancelled = true;
            state.stop_if_cancelled();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn is_cancelled(&self) -> bool {
        self.current.as_ref().is_some_and(|id| self.unhandled.get(id) == Some(&true))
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

pub fn listen(input: Box<dyn Read + Send>, events: Sender<Event>, cancellations: Cancellations) -> io::Result<()> {
    let read_all = move || {
        let mut input = BufReader::with_capacity(1 << 16, input);
        while let Some(message) = transport::read(&mut input) {
            cancellations.hear(&message);
            if events.send(Event::Message(message)).is_err() {
                return;
            }
        }
        _ = events.send(Event::EndOfInput);
    };
    thread::Builder::new().name("input".to_owned()).spawn(read_all).map(drop)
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
            let is_answered =
                cancellations.begin(&id.into()) && cancellations.during(&mut session, |it| it.inspect(ask)).is_ok();
            cancellations.end(&id.into());
            is_answered
        };
        assert_eq!([answer(1, 1), answer(2, 3), answer(3, 0)], [false, true, false]);
    }
}
