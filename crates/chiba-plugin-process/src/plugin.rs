//! The stand-in for a plugin in another process.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use chiba_ir::{bir, cir};
use chiba_plugin::recording::{Call, Ir};
use chiba_plugin::wire::{
    self, Answer, Answers, CheckArgs, Decoded, Json, Link, LinkAnswer, Offered, RpcError, Run, RunAll, Verdict, method,
};
use chiba_plugin::{
    Args, Build, Context, Error, ErrorKind, Job, LinkRequest, Linked, Metadata, Outcome, Plugin, Remarks, Scope,
};
use serde::de::DeserializeOwned;

use crate::fault::Fault;
use crate::patience::Patience;
use crate::pool::Pool;
use crate::process::{FIRST_CALL_ID, Request};
use crate::{Code, Description};

/// No manifest entry gives a limit for this call.
const CHECK_ARGS_LIMIT: Duration = Duration::from_secs(30);

/// A plugin that runs in processes of its own. They start when they are first needed, and end when it is dropped.
pub struct ProcessPlugin {
    pool: Pool,
    code: Code,
    is_outdated: AtomicBool,
}

impl ProcessPlugin {
    pub fn new(folder: PathBuf, description: Description, code: Code) -> Self {
        Self { pool: Pool::new(folder, description), code, is_outdated: false.into() }
    }

    /// See [`Code::hash`].
    pub fn code_hash(&self) -> [u8; 32] {
        self.code.hash()
    }

    /// Whether a process may have run other code than the hash stands for. Call it between builds.
    pub fn is_outdated(&self) -> bool {
        let Pool { folder, description, has_spawned, .. } = &self.pool;
        if has_spawned.swap(false, Ordering::Relaxed) && !self.code.is_intact(folder, description) {
            self.is_outdated.store(true, Ordering::Relaxed);
        }
        self.is_outdated.load(Ordering::Relaxed)
    }

    /// Lets the next call try to start the plugin, even if that has just failed. It is for the start of a build.
    pub fn forget_failed_start(&self) {
        self.pool.forget_failed_start();
    }

    /// The `run` or `run-all` line, with its line end, that `call` sends as a process's first request after `hello`.
    pub fn request_line(&self, call: &Call) -> String {
        let (mut cirs, mut birs) = (Vec::new(), Vec::new());
        for (ir, build) in &call.units {
            match ir {
                Ir::Cir(unit) => cirs.push((&**unit, build)),
                Ir::Bir(unit) => birs.push((&**unit, build)),
            }
        }
        if birs.is_empty() { self.line_for(&cirs, call) } else { self.line_for(&birs, call) }
    }

    fn line_for<U: Offered>(&self, units: &[(&U, &Build)], call: &Call) -> String {
        let (method, params) = match (call.scope, units) {
            (Scope::Scc, [(unit, build)]) => (method::RUN, self.run_params(*unit, build, &call.args)),
            _ => (method::RUN_ALL, self.run_all_params(units, &call.args)),
        };
        wire::request_line(FIRST_CALL_ID, method, &params)
    }

    fn run_params(&self, unit: &impl Offered, build: &Build, args: &Args) -> Json {
        wire::to_json(&Run::new(unit, build, args, self.pool.description.format))
    }

    fn run_all_params<U: Offered>(&self, units: &[(&U, &Build)], args: &Args) -> Json {
        let description = &self.pool.description;
        wire::to_json(&RunAll::new(units, description.metadata.scope, args, description.format))
    }

    fn run<U: Offered>(&self, unit: &U, context: &Context<'_>, patience: &mut Patience<'_>) -> Outcome<U> {
        let params = patience.excusing(|| self.run_params(unit, context.build(), context.args()));
        let request = Request { method: method::RUN, params, context: Some(context) };
        match self.pool.call(&request, patience, |result| read(method::RUN, result, |it: Answer| it.read(unit))) {
            Ok((answer, log)) => deliver(answer, log.as_ref(), context),
            Err(error) => Outcome::Error(error),
        }
    }

    fn run_all<U: Offered>(&self, jobs: &[Job<'_, U>]) -> Vec<Outcome<U>> {
        let Some(&Job { context, .. }) = jobs.first() else { return Vec::new() };
        let mut patience = Patience::of(context);
        let units: Vec<_> = jobs.iter().map(|job| (job.unit, job.context.build())).collect();
        let params = patience.excusing(|| self.run_all_params(&units, context.args()));
        let request = Request { method: method::RUN_ALL, params, context: Some(context) };
        let answers = self.pool.call(&request, &mut patience, |result| match result {
            Err(error) if error.code == RpcError::METHOD_NOT_FOUND => Ok(None),
            result => read(method::RUN_ALL, result, |answers| read_answers(answers, jobs)).map(Some),
        });
        match answers {
            Ok((Some(answers), log)) => {
                answers.into_iter().zip(jobs).map(|(answer, job)| deliver(answer, log.as_ref(), job.context)).collect()
            }
            Ok((None, _)) => self.run_each(jobs, &mut patience),
            Err(error) => jobs.iter().map(|_| Outcome::Error(error.clone())).collect(),
        }
    }

    /// Serves a wide call with a plugin that knows only `run`. It is still one call, so a breakdown ends it.
    fn run_each<U: Offered>(&self, jobs: &[Job<'_, U>], patience: &mut Patience<'_>) -> Vec<Outcome<U>> {
        let mut outcomes = Vec::new();
        for job in jobs {
            match self.run(job.unit, job.context, patience) {
                Outcome::Error(error) if error.kind != ErrorKind::Answer => {
                    outcomes.resize_with(jobs.len(), || Outcome::Error(error.clone()));
                    break;
                }
                outcome => outcomes.push(outcome),
            }
        }
        outcomes
    }

    /// Makes a call that is about no unit.
    fn call<R: DeserializeOwned, T>(
        &self,
        method: &'static str,
        params: Json,
        limit: Duration,
        decode: impl FnOnce(R) -> Decoded<Result<T, Error>>,
    ) -> Result<T, Error> {
        let request = Request { method, params, context: None };
        let mut patience = Patience::with_limit(limit);
        let (result, log) = self.pool.call(&request, &mut patience, |result| read(method, result, decode))?;
        result.map_err(|mut error| {
            error.notes.extend(log);
            error
        })
    }
}

fn read<R: DeserializeOwned, T>(
    method: &'static str,
    result: Result<Json, RpcError>,
    decode: impl FnOnce(R) -> Decoded<T>,
) -> Result<T, Fault> {
    let json = result.map_err(|error| Fault::Refused { method, error })?;
    wire::from_json(&json).and_then(decode).map_err(|problem| Fault::Malformed { method, problem })
}

fn read_answers<U: Offered>(Answers { outcomes }: Answers, jobs: &[Job<'_, U>]) -> Decoded<Vec<(Outcome<U>, Remarks)>> {
    if outcomes.len() != jobs.len() {
        return Err(format!("it has {} outcomes for {} units", outcomes.len(), jobs.len()));
    }
    let read = |(index, (answer, job)): (usize, (Answer, &Job<'_, U>))| {
        answer.read(job.unit).map_err(|problem| format!("in `outcomes[{index}]`, {problem}"))
    };
    outcomes.into_iter().zip(jobs).enumerate().map(read).collect()
}

fn deliver<U>((outcome, remarks): (Outcome<U>, Remarks), log: Option<&String>, context: &Context<'_>) -> Outcome<U> {
    remarks.warnings.into_iter().for_each(|warning| context.warn(warning));
    match (outcome, remarks.reason) {
        (Outcome::Decline, Some(reason)) => context.decline(reason),
        (Outcome::Error(mut error), _) => {
            error.notes.extend(log.cloned());
            Outcome::Error(error)
        }
        (outcome, _) => outcome,
    }
}

impl Plugin for ProcessPlugin {
    fn metadata(&self) -> Metadata {
        let mut metadata = self.pool.description.metadata.clone();
        metadata.sources = self.code.sources().to_vec();
        metadata
    }

    fn check_args(&self, args: &Args) -> Result<(), Error> {
        if !self.pool.description.checks_args {
            return Ok(());
        }
        let params = wire::to_json(&CheckArgs { args: args.clone() });
        self.call(method::CHECK_ARGS, params, CHECK_ARGS_LIMIT, |it: Option<Verdict>| it.unwrap_or_default().read())
    }

    fn before_bir(&self, unit: &cir::Unit, context: &Context<'_>) -> Outcome<cir::Unit> {
        self.run(unit, context, &mut Patience::of(context))
    }

    fn before_lir(&self, unit: &bir::Unit, context: &Context<'_>) -> Outcome<bir::Unit> {
        self.run(unit, context, &mut Patience::of(context))
    }

    fn before_bir_all(&self, jobs: &[Job<'_, cir::Unit>]) -> Vec<Outcome<cir::Unit>> {
        self.run_all(jobs)
    }

    fn before_lir_all(&self, jobs: &[Job<'_, bir::Unit>]) -> Vec<Outcome<bir::Unit>> {
        self.run_all(jobs)
    }

    fn link(&self, request: &LinkRequest) -> Result<Linked, Error> {
        self.call(method::LINK, wire::to_json(&Link::new(request)), request.timeout, LinkAnswer::read)
    }
}
