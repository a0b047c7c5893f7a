//! The live processes of one plugin. Each serves one call at a time.

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chiba_plugin::wire::{Json, RpcError};
use chiba_plugin::{Error, ErrorKind};

use crate::Description;
use crate::fault::Fault;
use crate::group::lock;
use crate::patience::Patience;
use crate::process::{Process, Request};

/// How long a failure to start stands in for new attempts.
const FAILURE_MEMORY: Duration = Duration::from_secs(1);
/// How long processes get to exit by themselves.
const FAREWELL: Duration = Duration::from_millis(200);
/// A chain of nested calls needs a process for each link, but they need not all stay.
const MAX_IDLE: usize = 64;

pub(crate) struct Pool {
    pub folder: PathBuf,
    pub description: Description,
    /// A process has read the plugin's files since this was last cleared.
    pub has_spawned: AtomicBool,
    idle: Mutex<Vec<Process>>,
    failed_start: Mutex<Option<(Instant, Error)>>,
}

impl Pool {
    pub fn new(folder: PathBuf, description: Description) -> Self {
        Self { folder, description, has_spawned: false.into(), idle: Mutex::default(), failed_start: Mutex::default() }
    }

    /// Makes a call, and has `read` judge its result. Gives that, with a note of what went to standard error.
    ///
    /// No lock is held meanwhile, because answering the plugin's questions may call it again.
    pub fn call<T>(
        &self,
        request: &Request<'_>,
        patience: &mut Patience<'_>,
        read: impl FnOnce(Result<Json, RpcError>) -> Result<T, Fault>,
    ) -> Result<(T, Option<String>), Error> {
        let (mut process, result) = self.exchange(request, patience)?;
        match result.and_then(read) {
            Ok(value) => {
                let log = process.take_log();
                self.put_back(process);
                Ok((value, log))
            }
            Err(fault) => Err(process.fail(&fault)),
        }
    }

    fn exchange(&self, request: &Request<'_>, patience: &mut Patience<'_>) -> Result<(Process, Response), Error> {
        while let Some(mut process) = self.take_idle() {
            if process.has_ended() {
                continue;
            }
            process.take_log();
            match process.call(request, patience) {
                // It was on its way out when the request came.
                Err(Fault::Ended(_)) if process.missed_request() => {}
                response => return Ok((process, response)),
            }
        }
        let mut process = self.start(patience)?;
        let response = process.call(request, patience);
        Ok((process, response))
    }

    fn take_idle(&self) -> Option<Process> {
        lock(&self.idle).pop()
    }

    fn put_back(&self, process: Process) {
        let mut idle = lock(&self.idle);
        if idle.len() < MAX_IDLE {
            idle.push(process);
        }
    }

    fn start(&self, patience: &mut Patience<'_>) -> Result<Process, Error> {
        if let Some((_, error)) = lock(&self.failed_start).as_ref().filter(|(at, _)| at.elapsed() < FAILURE_MEMORY) {
            return Err(error.clone());
        }
        self.has_spawned.store(true, Ordering::Relaxed);
        let error = match Process::spawn(&self.folder, &self.description) {
            Ok(mut process) => match process.greet(patience) {
                Ok(()) => return Ok(process),
                // These depend on the call, and already keep the build from making more.
                Err(fault @ (Fault::TimedOut | Fault::Cancelled)) => return Err(process.fail(&fault)),
                Err(fault) => process.fail(&fault),
            },
            Err(error) => {
                let message = format!("its command `{}` cannot be started: {error}", self.description.program);
                Error::new(message).with_kind(ErrorKind::Crash)
            }
        };
        *lock(&self.failed_start) = Some((Instant::now(), error.clone()));
        Err(error)
    }

    pub fn forget_failed_start(&self) {
        *lock(&self.failed_start) = None;
    }
}

type Response = Result<Result<Json, RpcError>, Fault>;

impl Drop for Pool {
    fn drop(&mut self) {
        let mut idle = std::mem::take(&mut *lock(&self.idle));
        idle.iter_mut().for_each(Process::close_input);
        let deadline = Instant::now() + FAREWELL;
        for mut process in idle {
            process.wait_for_exit(deadline);
        }
    }
}
