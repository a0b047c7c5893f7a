//! Diagnostics, steps and summaries as people read them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Snippet};
use chiba_pipeline::{Diagnostic, Label, Severity, Step, StepKind, scc_text};

use super::Verdict;
use super::lines::{LineIndex, LineIndexes, Position};
use super::terminal::{Palette, printable};
use crate::project::Project;

/// The most source that one snippet holds, which bounds the time that a diagnostic takes.
const SNIPPET_BYTES: usize = 4096;
const REPEATS_SHOWN: usize = 3;

pub struct Renderer<'a> {
    snippets: annotate_snippets::Renderer,
    project: Option<&'a Project>,
    lines: LineIndexes,
}

/// Whole lines of one file, with the labels that lie in them.
struct Excerpt<'a> {
    /// Gives the file and its text.
    label: &'a Label,
    start: Position,
    bytes: Range<usize>,
    marks: Vec<(AnnotationKind, Range<usize>, &'a str)>,
}

impl<'a> Renderer<'a> {
    pub fn new(palette: Palette, project: Option<&'a Project>) -> Self {
        let snippets = match palette {
            Palette::Plain => annotate_snippets::Renderer::plain(),
            Palette::Coloured => annotate_snippets::Renderer::styled(),
        };
        Self { snippets, project, lines: LineIndexes::default() }
    }

    /// A plugin that breaks down does so for every unit, so only its first errors with one cause are shown in full.
    pub fn render_all(&mut self, diagnostics: &[Diagnostic], mut print: impl FnMut(&str)) {
        let mut repeats: BTreeMap<(&str, &str), usize> = BTreeMap::new();
        for diagnostic in diagnostics {
            if let Some(cause) = plugin_and_cause(diagnostic) {
                let count = repeats.entry(cause).or_default();
                *count += 1;
                if *count > REPEATS_SHOWN {
                    continue;
                }
            }
            print(&self.render(diagnostic));
        }
        for ((plugin, cause), count) in repeats.into_iter().filter(|(_, count)| *count > REPEATS_SHOWN) {
            let more = counted(count - REPEATS_SHOWN, "more unit");
            let message =
                format!("the plugin `{plugin}` failed on {more}: {}", cause.lines().next().unwrap_or_default());
            print(&self.render(&crate::problem::error("plugin-error", message)));
        }
    }

    pub fn render(&mut self, diagnostic: &Diagnostic) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let excerpts = self.excerpts(&diagnostic.labels);
        let blame = diagnostic.plugin.as_ref().map(|blame| {
            let from = format!("from plugin `{}` at `{}`", blame.plugin, blame.hook.name());
            if blame.scc.is_empty() { from } else { format!("{from}, for {}", scc_text(&blame.scc)) }
        });
        let group = Group::with_title(level.primary_title(printable(&diagnostic.message)).id(diagnostic.code))
            .elements(excerpts.iter().flat_map(|excerpt| excerpt.elements(self.shown_path(&excerpt.label.file))))
            .elements(blame.iter().chain(&diagnostic.notes).map(|note| Level::NOTE.message(printable(note))))
            .elements(diagnostic.help.iter().map(|help| Level::HELP.message(printable(help))));
        self.snippets.render(&[group]) + "\n\n"
    }

    fn excerpts<'d>(&mut self, labels: &'d [Label]) -> Vec<Excerpt<'d>> {
        let mut excerpts: Vec<Excerpt<'d>> = Vec::new();
        for label in labels {
            let kind = if excerpts.is_empty() { AnnotationKind::Primary } else { AnnotationKind::Context };
            let new = Excerpt::new(label, kind, self.lines.of(label));
            match excerpts.iter_mut().find(|excerpt| excerpt.is_near(&new)) {
                Some(excerpt) => excerpt.absorb(new),
                None => excerpts.push(new),
            }
        }
        excerpts
    }

    /// A path that works from the user's folder. The prelude's files are not on disk, and keep their names.
    fn shown_path(&self, file: &str) -> String {
        let project = self.project.filter(|project| project.root.join(file).exists());
        let path = project.map_or(Path::new(""), |project| &project.written_root).join(file);
        one_line(&path.to_string_lossy())
    }
}

impl<'a> Excerpt<'a> {
    fn new(label: &'a Label, kind: AnnotationKind, index: &LineIndex) -> Self {
        let mut range = index.clamp(&label.range);
        let start = index.position(range.start);
        let last = index.position(range.end.saturating_sub(1).max(range.start)).line;
        let mut bytes = index.bytes_of(start.line, last);
        if bytes.len() > SNIPPET_BYTES {
            bytes = index.bytes_of(start.line, start.line);
            range.end = (bytes.start + label.source[bytes.clone()].trim_end().len()).clamp(range.start, range.end);
        }
        Self { label, start, bytes, marks: vec![(kind, range, &label.text)] }
    }

    fn is_near(&self, other: &Self) -> bool {
        self.label.file == other.label.file && self.bytes_with(other).len() <= SNIPPET_BYTES
    }

    fn absorb(&mut self, other: Self) {
        self.bytes = self.bytes_with(&other);
        self.start.line = self.start.line.min(other.start.line);
        self.marks.extend(other.marks);
    }

    fn bytes_with(&self, other: &Self) -> Range<usize> {
        self.bytes.start.min(other.bytes.start)..self.bytes.end.max(other.bytes.end)
    }

    fn elements(&self, path: String) -> Vec<Element<'static>> {
        if self.bytes.len() > SNIPPET_BYTES {
            let origin = Origin::path(path).line(self.start.line).char_column(self.start.column);
            let remark = (!self.label.text.is_empty()).then(|| Level::NOTE.message(one_line(&self.label.text)).into());
            return std::iter::once(origin.into()).chain(remark).collect();
        }
        // The renderer hides the other control characters. The stand-in has as many bytes, so ranges hold.
        let source = self.label.source[self.bytes.clone()].replace(|c| ('\u{80}'..='\u{9F}').contains(&c), "¿");
        let annotations = self.marks.iter().map(|(kind, range, text)| {
            let span = range.start - self.bytes.start..range.end - self.bytes.start;
            kind.span(span).label((!text.is_empty()).then(|| one_line(text)))
        });
        vec![Snippet::source(source).path(path).line_start(self.start.line).annotations(annotations).into()]
    }
}

fn plugin_and_cause(diagnostic: &Diagnostic) -> Option<(&str, &str)> {
    let blame = diagnostic.plugin.as_ref().filter(|_| diagnostic.severity == Severity::Error)?;
    let (_, cause) = diagnostic.message.split_once(&format!("`{}`: ", blame.scc.first()?))?;
    Some((&blame.plugin, cause))
}

pub fn step(step: &Step) -> String {
    let text = match &step.kind {
        StepKind::Plugin { hook, plugin, outcome } => {
            let reason = step.reason.as_ref().map(|reason| format!(": {}", one_line(reason))).unwrap_or_default();
            format!("{}: {plugin} at {}, {}{reason}", scc_text(&step.scc), hook.name(), outcome.name())
        }
        _ => scc_text(&step.scc),
    };
    text + &step.why.as_ref().map(|why| format!(" <- {}", one_line(&why.to_string()))).unwrap_or_default()
}

/// What follows `Finished` or `Failed`.
pub fn summary(verdict: &Verdict, outputs: &[&Path], elapsed: Duration, sccs: Option<usize>) -> String {
    let mut text: String = outputs.iter().map(|path| format!("{} ", path.display())).collect();
    text += &match elapsed.as_secs_f64() {
        seconds @ 1.0.. => format!("in {seconds:.2} s"),
        seconds => format!("in {:.1} ms", seconds * 1000.0),
    };
    let counts = [Severity::Error, Severity::Warning].map(|severity| (verdict.count(severity), severity));
    for (count, severity) in counts.into_iter().filter(|(count, _)| *count > 0) {
        text += &format!(", {}", counted(count, super::severity_name(severity)));
    }
    text + &sccs.map(|count| format!(", {} redone", counted(count, "SCC"))).unwrap_or_default()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

#[cfg(test)]
mod tests {
    use chiba_pipeline::PluginBlame;
    use chiba_plugin::Hook;
    use chiba_plugin::ir::Symbol;

    use super::*;
    use crate::problem;

    fn render(diagnostic: &Diagnostic) -> String {
        Renderer::new(Palette::Plain, None).render(diagnostic)
    }

    fn with_labels(labels: Vec<Label>) -> Diagnostic {
        Diagnostic { labels, ..*problem::error("code", "message") }
    }

    #[test]
    fn a_diagnostic_shows_each_file_its_plugin_and_its_help() {
        let (first, second) = ("\u{FEFF}let a\r\nuse(a)\r\n".into(), "\n\ndef use".into());
        let scc = [Symbol::new("m.even"), Symbol::new("m.odd")].into();
        let diagnostic = Diagnostic {
            help: Some("try less".to_owned()),
            plugin: Some(PluginBlame { plugin: "audit".to_owned(), hook: Hook::BeforeBir, scc, request: None }),
            ..with_labels(vec![
                problem::label("a.chiba", &first, 14..15, "used"),
                problem::label("b.chiba", &second, 6..9, ""),
                problem::label("a.chiba", &first, 7..8, "bound"),
            ])
        };
        let expected = "\
error[code]: message
 --> a.chiba:2:5
  |
1 | let a
  |     - bound
2 | use(a)
  |     ^ used
  |
 ::: b.chiba:3:5
  |
3 | def use
  |     ---
  |
  = note: from plugin `audit` at `before-bir`, for `m.even`, `m.odd`
  = help: try less

";
        assert_eq!(render(&diagnostic), expected);
    }

    #[test]
    fn no_range_or_text_panics_or_reaches_the_terminal_raw() {
        let text = "\u{FEFF}\u{1b}[2J\u{9b}\r\n\n\t你\r\u{202E}🥲\u{200D}\0\n";
        for start in 0..text.len() + 2 {
            for end in 0..text.len() + 2 {
                let labels = [start..end, end..end].map(|range| problem::label(text, &text.into(), range, text));
                let (message, notes, help) = (text.to_owned(), vec![text.to_owned()], Some(text.to_owned()));
                let shown = render(&Diagnostic { message, notes, help, ..with_labels(labels.into()) });
                assert_eq!(printable(&shown), shown);
            }
        }
    }

    #[test]
    fn a_huge_line_or_range_gives_its_place_in_few_bytes() {
        for (text, place) in [("x".repeat(100_000), "a:1:50001"), ("x\n".repeat(50_000), "a:25001:1")] {
            let shown = render(&with_labels(vec![problem::label("a", &text.into(), 50_000..90_000, "here")]));
            assert!(shown.contains(place) && shown.contains("here") && shown.len() < 200, "{shown}");
        }
    }
}
