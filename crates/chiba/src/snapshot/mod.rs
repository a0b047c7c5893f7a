//! `chiba snapshot`: compares each SCC's lowering with a file, or rewrites the files.

mod compare;
mod finding;
mod format;
mod names;
mod subject;
mod survey;
pub mod text;
mod update;

use chiba_pipeline::{Diagnostic, Severity, bug};
use clap::Args;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::args::Input;
use crate::args::variant::{Named, Variant};
use crate::cache;
use crate::commands::OneShot;
use crate::driver::Driver;
use crate::problem::{self, Problem};
use crate::project::{Kind, Project, Settings, Unwatched};
use crate::report::Verdict;
use crate::report::mismatches::SnapshotReport;
use crate::status::Status;
use compare::Comparison;
use finding::{Fault, Finding};
use subject::Subject;

#[derive(Debug, Args)]
pub struct Snapshot {
    #[command(flatten)]
    input: Input,
    /// Rewrite the snapshots, and delete those that no longer apply
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    named: Named,
}

struct Run<'a> {
    request: &'a Snapshot,
    driver: Driver,
    /// The one member of the workspace that the command names.
    member: Option<String>,
}

pub fn execute(request: &Snapshot, settings: Settings, command: &OneShot) -> Status {
    let OneShot { reporter, started } = command;
    let (mut run, pool) = match Run::open(request, settings, command) {
        Ok(opened) => opened,
        Err(problem) => return reporter.finish(&Verdict::new(vec![*problem]), None, *started),
    };
    let compared = bug::catch(|| {
        run.driver.reload(&mut Unwatched);
        let report = run.perform(&pool);
        run.driver.save();
        report.unwrap_or_else(|diagnostics| SnapshotReport { diagnostics, ..Default::default() })
    });
    let status = match compared {
        Ok(report) => reporter.finish_snapshots(report, &run.driver.project, *started),
        Err(bug) => run.driver.give_up(&bug, *started),
    };
    run.driver.close();
    status
}

impl<'a> Run<'a> {
    fn open(request: &'a Snapshot, mut settings: Settings, command: &OneShot) -> Result<(Self, ThreadPool), Problem> {
        let project = Project::locate(request.input.path.as_deref())?;
        if let Kind::LoneFile(file) = &project.kind {
            let message = format!("`{}` is a lone file, and only a package has snapshots", file.display());
            return Err(problem::error_with_help("no-manifest", message, "`chiba new NAME` makes a package"));
        }
        // The roots that use a member decide its features, plugins and instances. So that its snapshots do not depend
        // on the folder in which the command runs, they are always those of the workspace's build.
        let (project, member) = project.as_member().map_or((project, None), |(whole, name)| (whole, Some(name)));
        settings.options.check_memory = false;
        let pool = ThreadPoolBuilder::new().num_threads(settings.options.jobs().get()).build();
        let pool = pool.map_err(|cause| problem::no_thread(std::io::Error::other(cause)))?;
        let cache = cache::open(&project, &settings.options)?;
        let driver = Driver::new(project, settings, cache, command.reporter.clone());
        Ok((Self { request, driver, member }, pool))
    }

    fn perform(&mut self, pool: &ThreadPool) -> Result<SnapshotReport, Vec<Diagnostic>> {
        let mut subjects = self.subjects()?;
        let mut comparison = Comparison::new(pool);
        let mut reports = self.compare_builds(&mut subjects, &mut comparison)?;
        subjects.iter().for_each(|subject| comparison.add_unlisted(subject));
        reports.push(self.idle_patterns(&subjects));

        let (mut diagnostics, Comparison { matches, mut findings, .. }) =
            (Verdict::merged(reports).diagnostics, comparison);
        if !self.request.update {
            let summary = Some(summary(matches, &findings, ["different", "missing", "orphaned"]));
            let mismatches = findings.into_iter().map(Finding::into_mismatch).collect();
            return Ok(SnapshotReport { diagnostics, mismatches, summary });
        }
        let obstacles = findings.extract_if(.., |finding| matches!(finding.fault, Fault::Obstacle(_)));
        let mismatches: Vec<_> = obstacles.map(Finding::into_mismatch).collect();
        let summary = if !mismatches.is_empty() || diagnostics.iter().any(|it| it.severity == Severity::Error) {
            Some("none changed".to_owned())
        } else {
            let applied = update::apply(&findings, pool).map_err(|problem| diagnostics.push(*problem));
            applied.ok().map(|()| summary(matches, &findings, ["rewritten", "added", "deleted"]))
        };
        Ok(SnapshotReport { diagnostics, mismatches, summary })
    }

    fn subjects(&self) -> Result<Vec<Subject>, Vec<Diagnostic>> {
        let (graph, options, named) = (self.driver.graph()?, &self.driver.settings.options, self.request.named);
        let names = graph.named.iter().filter(|name| self.member.as_ref().is_none_or(|member| member == *name));
        let (mut subjects, mut errors) = (Vec::new(), Vec::new());
        for name in names {
            match Subject::new(graph, &graph.packages[name], options, named) {
                Ok(subject) => subjects.push(subject),
                Err(more) => errors.push(more),
            }
        }
        if errors.is_empty() && subjects.iter().all(|subject| subject.variants.is_empty()) {
            errors.extend(subjects.iter().map(|subject| vec![subject.refusal(&options.variant(), named)]));
        }
        subjects.retain(|subject| !subject.variants.is_empty());
        if errors.is_empty() { Ok(subjects) } else { Err(Verdict::merged(errors).diagnostics) }
    }

    /// Gives each build's warnings, or the diagnostics of the first that fails.
    fn compare_builds(
        &mut self,
        subjects: &mut [Subject],
        comparison: &mut Comparison<'_>,
    ) -> Result<Vec<Vec<Diagnostic>>, Vec<Diagnostic>> {
        let (mut variants, mut reports) = (Vec::<Variant>::new(), Vec::new());
        for variant in subjects.iter().flat_map(|subject| &subject.variants) {
            variants.extend((!variants.contains(variant)).then(|| variant.clone()));
        }
        let asked = self.driver.settings.options.variant();
        for variant in &variants {
            let mut subjects: Vec<_> = subjects.iter_mut().filter(|it| it.variants.contains(variant)).collect();
            let packages: Vec<_> = subjects.iter().map(|subject| subject.name.as_str()).collect();
            let mut verdict = self.driver.check_variant(variant, &packages);
            if !verdict.is_ok() {
                if *variant != asked {
                    let note =
                        format!("in the build with `--target {} --profile {}`", variant.target.name(), variant.profile);
                    verdict.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.notes.push(note.clone()));
                }
                return Err(verdict.diagnostics);
            }
            reports.push(verdict.diagnostics);
            for (files, subject) in survey::survey(&mut self.driver, &mut subjects).into_iter().zip(subjects) {
                comparison.add_build(&mut self.driver, subject, files);
            }
        }
        Ok(reports)
    }

    /// With options, a pattern may be meant for another build, so it gets only a warning.
    fn idle_patterns(&self, subjects: &[Subject]) -> Vec<Diagnostic> {
        let (Named { target, profile }, options) = (self.request.named, &self.driver.settings.options);
        let has_options = target || profile || options.no_default_features || !options.features().is_empty();
        // One member cannot tell what the workspace's table matches in the others.
        let workspace = self.driver.graph().ok().and_then(|graph| graph.workspace.as_ref());
        let shared = workspace.filter(|_| self.member.is_some()).map(|workspace| &workspace.file.name);
        let judged = subjects.iter().filter(|subject| Some(&subject.manifest.name) != shared);
        let idle = judged.flat_map(|subject| subject.idle_patterns(subjects));
        idle.map(|error| if has_options { problem::as_warning(error) } else { error }).collect()
    }
}

fn summary(matches: usize, findings: &[Finding], [different, missing, orphaned]: [&str; 3]) -> String {
    let count = |is_counted: fn(&Fault) -> bool| findings.iter().filter(|it| is_counted(&it.fault)).count();
    let counts = [
        (count(|fault| matches!(fault, Fault::Different(..))), different),
        (count(|fault| matches!(fault, Fault::Missing(_))), missing),
        (count(|fault| matches!(fault, Fault::Orphan(..))), orphaned),
    ];
    let others = counts.into_iter().filter(|(count, _)| *count > 0);
    others.fold(format!("{matches} unchanged"), |text, (count, word)| format!("{text}, {count} {word}"))
}
