//! Under random edits, asking for causes changes no step, and no cause blames a file that was not edited.

use std::collections::BTreeMap;

use chiba_pipeline::{Cause, Goal, Optimization, Origin, Step, StepKind};
use chiba_plugin::Scope;
use chiba_plugin_rewrite::ConstFold;
use fastrand::Rng;

use super::model::Model;
use super::{EDITS, ReportOnPanic, census, kernels, peeking, reconfigure, seeds, two_packages};
use crate::harness::plugins::{entry, replacing};
use crate::harness::{HOOKS, word};

#[test]
fn every_step_has_a_cause_that_names_only_edited_files() {
    let named: usize = seeds::chosen_or(0..3).map(run_seed).sum();
    assert!(named > 0, "no cause named a file");
}

/// Gives the number of times that a file was named.
fn run_seed(seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed);
    let mut plain = two_packages(1)
        .with(HOOKS[0], [replacing("swap", 100, 101), peeking(), kernels(), entry(ConstFold)])
        .with(HOOKS[1], [replacing("swap", 101, 102)]);
    match seed % 3 {
        1 => plain.config.before_bir.push(census("census", Scope::Package)),
        2 => plain.config.optimization = Optimization::Release,
        _ => {}
    }
    let (mut explained, mut model, mut log) = (two_packages(1).with_causes(), Model::new(&mut rng), Log::default());
    let mut last_valid = model.clone();
    for step in 0..EDITS {
        let _report = ReportOnPanic { seed, step, model: model.clone() };
        explained.config = plain.config.clone();
        if step > 0 && rng.u8(..3) == 0 {
            let (mut abandoned, events) = (model.clone(), rng.usize(..64));
            abandoned.edit(&mut rng);
            log.begin_build(abandoned.render());
            let [_, steps] = [&mut plain, &mut explained].map(|project| {
                project.set_files(abandoned.render());
                project
                    .build_cancelled_after(events, Goal::Code)
                    .map_or_else(|_| project.recorder.take(), |it| it.steps)
            });
            steps.iter().for_each(|step| log.check(step));
        }
        log.begin_build(model.render());
        let [expected, built] = [&mut plain, &mut explained].map(|project| {
            project.set_files(model.render());
            project.build_to(Goal::Code)
        });
        assert_eq!(built.steps_by_scc(), expected.steps_by_scc());
        built.steps.iter().for_each(|step| log.check(step));
        if !built.has_errors() {
            last_valid = model.clone();
        } else if rng.u8(..4) > 0 {
            model = last_valid.clone();
        }
        model.edit(&mut rng);
        if rng.u8(..4) == 0 {
            reconfigure(&mut plain, &mut rng);
        }
    }
    log.named
}

/// Times are the numbers of builds, from 1.
#[derive(Default)]
struct Log {
    now: usize,
    files: BTreeMap<String, String>,
    last_edits: BTreeMap<String, usize>,
    last_runs: BTreeMap<String, usize>,
    named: usize,
}

impl Log {
    fn begin_build(&mut self, files: BTreeMap<String, String>) {
        self.now += 1;
        let edited = files.keys().chain(self.files.keys()).filter(|path| files.get(*path) != self.files.get(*path));
        self.last_edits.extend(edited.map(|path| (path.clone(), self.now)));
        self.files = files;
    }

    #[track_caller]
    fn check(&mut self, step: &Step) {
        let why = step.why.as_ref().expect("each step has a cause");
        let kind = match &step.kind {
            StepKind::Plugin { hook, plugin, .. } => format!("{plugin} {}", hook.name()),
            kind => word(kind),
        };
        let last_run = self.last_runs.insert(format!("{} {kind}", step.scc[0]), self.now);
        assert!(last_run.is_none_or(|time| time == self.now) || why.cause != Cause::First, "{step:?} ran before");
        for origin in &why.origins {
            if let Origin::Item { file, .. } | Origin::Imports { file } = origin {
                // A step may run twice in one build.
                let since = last_run.unwrap_or(1).min(self.now - 1);
                assert!(self.last_edits[&**file] > since, "{file} was not edited since the last {step:?}");
                self.named += 1;
            }
        }
    }
}
