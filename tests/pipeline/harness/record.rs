//! What one build reported.

use std::collections::BTreeMap;
use std::sync::Mutex;

use chiba_pipeline::{Canceller, Diagnostic, Observer, OutcomeKind, Phase, Severity, Step, StepKind};

#[derive(Default)]
pub struct Recorder {
    wants_causes: bool,
    steps: Mutex<Vec<Step>>,
    phases: Mutex<Vec<(Phase, usize)>>,
    /// The events that are left until the build is cancelled.
    fuse: Mutex<Option<(usize, Canceller)>>,
}

impl Recorder {
    pub fn wanting_causes() -> Self {
        Self { wants_causes: true, ..Self::default() }
    }

    pub fn take(&self) -> Vec<Step> {
        std::mem::take(&mut self.steps.lock().unwrap())
    }

    /// Each wave of work since the last call, with its size.
    pub fn take_phases(&self) -> Vec<(Phase, usize)> {
        std::mem::take(&mut self.phases.lock().unwrap())
    }

    pub fn set_fuse(&self, fuse: Option<(usize, Canceller)>) {
        *self.fuse.lock().unwrap() = fuse;
    }
}

impl Observer for Recorder {
    fn step(&self, step: Step) {
        self.steps.lock().unwrap().push(step);
        self.advance();
    }

    fn wants_causes(&self) -> bool {
        self.wants_causes
    }

    fn begin(&self, phase: Phase, count: usize) {
        self.phases.lock().unwrap().push((phase, count));
    }

    fn advance(&self) {
        match &mut *self.fuse.lock().unwrap() {
            Some((0, canceller)) => canceller.cancel(),
            Some((left, _)) => *left -= 1,
            None => {}
        }
    }
}

pub struct Built {
    pub diagnostics: Vec<Diagnostic>,
    pub steps: Vec<Step>,
}

impl Built {
    /// For each SCC, such as `main.even+main.odd`, its steps in order, such as `cir audit=decline bir lir code`.
    pub fn steps_by_scc(&self) -> BTreeMap<String, String> {
        let mut words: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for step in &self.steps {
            let members: Vec<String> = step.scc.iter().map(ToString::to_string).collect();
            words.entry(members.join("+")).or_default().push(word(&step.kind));
        }
        words.into_iter().map(|(scc, words)| (scc, words.join(" "))).collect()
    }

    pub fn steps_of(&self, scc: &str) -> String {
        self.steps_by_scc().remove(scc).unwrap_or_default()
    }

    /// The SCCs that went from CIR to BIR, or from BIR to LIR.
    pub fn lowered(&self) -> Vec<String> {
        let is_lowered = |steps: &str| steps.split(' ').any(|step| matches!(step, "bir" | "lir"));
        self.steps_by_scc().into_iter().filter(|(_, steps)| is_lowered(steps)).map(|(scc, _)| scc).collect()
    }

    /// These steps ran, and no others.
    #[track_caller]
    pub fn assert_ran(&self, expected: &[(&str, &str)]) -> &Self {
        let expected: BTreeMap<String, String> =
            expected.iter().map(|&(scc, steps)| (scc.into(), steps.into())).collect();
        assert_eq!(self.steps_by_scc(), expected);
        self
    }

    #[track_caller]
    pub fn assert_clean(&self) -> &Self {
        self.assert_reports(&[])
    }

    /// The diagnostics are these, each as `code file:line:column`.
    #[track_caller]
    pub fn assert_reports(&self, expected: &[&str]) -> &Self {
        let found: Vec<String> = self.diagnostics.iter().map(|it| format!("{} {}", it.code, place(it))).collect();
        let messages: Vec<&str> = self.diagnostics.iter().map(|it| &*it.message).collect();
        assert_eq!(found, expected, "{messages:#?}");
        self
    }

    /// There is one diagnostic, and its message holds `part`.
    #[track_caller]
    pub fn assert_says(&self, part: &str) -> &Self {
        let messages: Vec<&str> = self.diagnostics.iter().map(|it| &*it.message).collect();
        assert!(matches!(messages[..], [only] if only.contains(part)), "{part:?} is not what {messages:#?} says");
        self
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

pub fn word(kind: &StepKind) -> String {
    match kind {
        StepKind::Cir => "cir".into(),
        StepKind::Bir => "bir".into(),
        StepKind::Lir => "lir".into(),
        StepKind::Code => "code".into(),
        StepKind::Plugin { plugin, outcome, .. } => match outcome {
            OutcomeKind::Decline => format!("{plugin}=decline"),
            OutcomeKind::Rewrite => format!("{plugin}=rewrite"),
            OutcomeKind::TakeOver => format!("{plugin}=take-over"),
            OutcomeKind::Error => format!("{plugin}=error"),
        },
    }
}

/// The primary label's `file:line:column`, or nothing.
pub fn place(diagnostic: &Diagnostic) -> String {
    let Some(label) = diagnostic.labels.first() else { return String::new() };
    let lines: Vec<&str> = label.source[..label.range.start].split('\n').collect();
    format!("{}:{}:{}", label.file, lines.len(), lines[lines.len() - 1].chars().count() + 1)
}
