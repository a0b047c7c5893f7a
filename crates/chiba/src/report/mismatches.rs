//! The end of `chiba snapshot`: diagnostics with their diffs, for people, as JSON and for GitHub Actions.

use std::collections::BTreeMap;
use std::time::Instant;

use chiba_pipeline::{Diagnostic, Scc};
use serde_json::{Map, Value, json};

use super::github::{self, Actions};
use super::lines::LineIndexes;
use super::{Reporter, SccFields, Verdict, diff, human, json, write_stderr};
use crate::args::MessageFormat;
use crate::problem;
use crate::project::Project;
use crate::status::Status;

/// For each code: how many people see in full, and how many more by their files' names.
const SHOWN: usize = 20;
const LISTED: usize = 50;
const DIFF_LINES_SHOWN: usize = 200;
const DIFF_LINES_ANNOTATED: usize = 40;
const LINE_BYTES_SHOWN: usize = 400;

/// A snapshot that is not as it should be.
pub struct Mismatch {
    pub diagnostic: Diagnostic,
    /// Relative to the project's folder.
    pub file: String,
    /// Empty unless the build has the SCC.
    pub scc: Scc,
    /// What is recorded and what should be, if they differ. Only those that are shown get a diff.
    pub texts: Option<(String, String)>,
}

impl Mismatch {
    fn diff(&self) -> Option<String> {
        self.texts.as_ref().map(|(old, new)| diff::unified(old, new))
    }

    fn shortened_diff(&self, most_lines: usize) -> String {
        let diff = self.diff().unwrap_or_default();
        let mut lines = diff.lines();
        let shorten = |line: &str| match line.split_at(line.floor_char_boundary(LINE_BYTES_SHOWN)) {
            (whole, "") => format!("{whole}\n"),
            (start, rest) => format!("{start}… and {} more bytes\n", rest.len()),
        };
        let kept: String = lines.by_ref().take(most_lines).map(shorten).collect();
        match lines.count() {
            0 => kept,
            more => format!("{kept}… and {more} more lines\n"),
        }
    }

    fn json(&self, lines: &mut LineIndexes) -> String {
        let mut message: Map<String, Value> =
            serde_json::from_str(&json::diagnostic(&self.diagnostic, lines)).expect("a message is an object");
        message.insert("snapshot".to_owned(), json!(self.file));
        message.extend(self.diff().map(|diff| ("diff".to_owned(), json!(diff))));
        if let Some(Value::Object(fields)) = (!self.scc.is_empty()).then(|| json!(SccFields::of(&self.scc))) {
            message.extend(fields);
        }
        json::line(&message)
    }
}

/// All that `chiba snapshot` has to say.
#[derive(Default)]
pub struct SnapshotReport {
    pub diagnostics: Vec<Diagnostic>,
    pub mismatches: Vec<Mismatch>,
    /// The counts of the files, if they were compared.
    pub summary: Option<String>,
}

impl Reporter {
    pub fn finish_snapshots(&self, report: SnapshotReport, project: &Project, started: Instant) -> Status {
        let (SnapshotReport { diagnostics, mismatches, summary }, actions) = (report, Actions::detect());
        let (shown, overflow) = abridge(&mismatches);
        let mut lines = LineIndexes::default();
        let is_json = self.options.message_format == MessageFormat::Json;
        if is_json {
            let print = |line: String| match actions {
                Some(_) => self.write_stdout(&github::defused_json(&line)),
                None => self.write_stdout(&line),
            };
            diagnostics.iter().for_each(|diagnostic| print(json::diagnostic(diagnostic, &mut lines)));
            mismatches.iter().for_each(|mismatch| print(mismatch.json(&mut lines)));
        } else {
            let print = |text: &str| match actions {
                Some(_) => write_stderr(&github::defused(text)),
                None => write_stderr(text),
            };
            let mut renderer = human::Renderer::new(self.palette, Some(project));
            renderer.render_all(&diagnostics, print);
            for mismatch in &shown {
                let diff = diff::painted(&mismatch.shortened_diff(DIFF_LINES_SHOWN), self.palette);
                print(&format!("{}\n{diff}\n", renderer.render(&mismatch.diagnostic).trim_end()));
            }
            renderer.render_all(&overflow, print);
        }
        if let Some(actions) = &actions {
            let plain = diagnostics.iter().take(SHOWN).chain(&overflow).map(|it| (it, String::new()));
            let with_diffs = shown.iter().map(|it| (&it.diagnostic, it.shortened_diff(DIFF_LINES_ANNOTATED)));
            for (diagnostic, diff) in with_diffs.chain(plain) {
                let line = actions.annotation(diagnostic, &diff, &project.root, &mut lines);
                if is_json { write_stderr(&line) } else { self.write_stdout(&line) }
            }
        }

        let verdict =
            Verdict::new(diagnostics.into_iter().chain(mismatches.into_iter().map(|it| it.diagnostic)).collect());
        let counts = summary.map(|summary| format!("; snapshots: {summary}")).unwrap_or_default();
        self.sum_up(&verdict, Some(project), started, started.elapsed(), &counts)
    }
}

/// The first few of each code, and one diagnostic for the rest of each.
fn abridge(mismatches: &[Mismatch]) -> (Vec<&Mismatch>, Vec<Diagnostic>) {
    let mut by_code: BTreeMap<&'static str, Vec<&Mismatch>> = BTreeMap::new();
    mismatches.iter().for_each(|it| by_code.entry(it.diagnostic.code).or_default().push(it));
    let overflow = by_code.iter().filter(|(_, all)| all.len() > SHOWN).map(|(code, all)| {
        let rest = &all[SHOWN..];
        let files = rest.iter().take(LISTED).map(|it| it.file.as_str()).chain((rest.len() > LISTED).then_some("…"));
        let message = format!("and {} more of this kind", rest.len());
        let problem = problem::error_with_help(code, message, "`--message-format json` gives them all");
        Diagnostic { notes: vec![Vec::from_iter(files).join("\n")], ..*problem }
    });
    (by_code.values().flat_map(|all| all.iter().take(SHOWN).copied()).collect(), overflow.collect())
}
