//! Stops a build from another thread, whichever session it has got to.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chiba_pipeline::{Cancelled, Canceller, Diagnostic, Goal, Session};

#[derive(Clone, Default)]
pub struct Cancellation(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_requested: bool,
    running: Option<Canceller>,
}

impl Cancellation {
    /// It holds until [`Self::withdraw`].
    pub fn request(&self) {
        let mut state = self.state();
        state.is_requested = true;
        state.running.iter().for_each(Canceller::cancel);
    }

    pub fn withdraw(&self) {
        self.state().is_requested = false;
    }

    /// Leaves no request in the session, where it would reach the link steps or a later build.
    pub(super) fn build(&self, session: &mut Session, goal: Goal) -> Result<Vec<Diagnostic>, Cancelled> {
        let (canceller, mut state) = (session.canceller(), self.state());
        if state.is_requested {
            canceller.cancel();
        }
        state.running = Some(canceller.clone());
        drop(state);
        let result = session.try_build(goal);
        self.state().running = None;
        canceller.reset();
        result
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
