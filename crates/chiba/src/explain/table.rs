//! A table of each SCC's way through the plugins.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::Arc;

use chiba_pipeline::{ChainStep, Journey, OutcomeKind, Scc, Text};
use chiba_plugin::Hook;
use serde::Serialize;

use super::names::scc_name;
use super::selection::select;
use crate::driver::Driver;
use crate::report::{Palette, Reporter, diff, one_line};

const HEADINGS: Row<&str> = ["SCC", "Hook", "Plugin", "Outcome", "Detail"];
/// A longer name gets a line of its own.
const WIDEST_NAME: usize = 40;
const ARTIFACTS_SHOWN: usize = 3;

type Row<T> = [T; 5];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rewrites {
    Named,
    WithDiffs,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename = "scc")]
struct Entry<'a> {
    root: &'a str,
    scc: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    type_args: Vec<String>,
    chain: Vec<Call>,
    #[serde(skip)]
    members: Scc,
    #[serde(skip)]
    is_broken: bool,
    #[serde(skip)]
    widths: Row<usize>,
}

#[derive(Serialize)]
struct Call {
    hook: &'static str,
    plugin: Arc<str>,
    outcome: &'static str,
    host_code_of: Option<Arc<str>>,
    reason: Option<Arc<str>>,
    artifacts: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

pub fn print(driver: &mut Driver, definition: Option<&str>, rewrites: Rewrites, reporter: &Reporter) {
    let texts: &[Text] = if rewrites == Rewrites::WithDiffs { &[Text::Cir, Text::Bir] } else { &[] };
    let (palette, left_out) = (Palette::for_stdout(driver.settings.options.color), left_out(driver));
    let has_headings = driver.sessions().count() > 1;
    for (root, session) in driver.sessions() {
        let mut entries = session.journeys(|all| all.map(&select(all, definition), texts, |it| Entry::of(root, it)));
        if entries.is_empty() {
            continue;
        }
        let widths = widths(entries.iter().flat_map(Entry::rows));
        if has_headings {
            reporter.show(&format!("root {}\n", one_line(root)));
        }
        reporter.show(&line(&HEADINGS, &widths));
        for entry in entries.iter_mut().take_while(|_| !reporter.is_stdout_closed()) {
            entry.widths = widths;
            reporter.result(entry);
            for Call { plugin, hook, diff, .. } in &entry.chain {
                let Some(hunks) = diff.as_deref().filter(|hunks| !hunks.is_empty()) else { continue };
                let plugin = one_line(plugin);
                reporter.show(&format!("\n--- given to {plugin} at {hook}\n+++ rewritten by {plugin}\n"));
                reporter.show(&(diff::painted(hunks, palette) + "\n"));
            }
        }
    }
    left_out.iter().for_each(|note| reporter.show(note));
}

/// A note on each plugin that a `when` keeps out of this build.
fn left_out(driver: &Driver) -> BTreeSet<String> {
    let Ok(graph) = driver.graph() else { return BTreeSet::new() };
    let mut notes = BTreeSet::new();
    for plan in graph.tops().iter().filter_map(|root| driver.settings.plan(graph, &driver.project.kind, root).ok()) {
        let chains = [&plan.root].into_iter().chain(&plan.dependencies).flat_map(|package| &package.chains);
        for entry in chains.flat_map(|(_, chains)| &chains.left_out) {
            let when: Vec<String> = entry.when.iter().map(|(key, value)| format!("{key} = {value:?}")).collect();
            let (name, hook) = (&entry.plugin.metadata.name, entry.hook.name());
            let note = format!("note: {name} is left out of this build; it runs at {hook} when {}", when.join(", "));
            notes.insert(one_line(&note) + "\n");
        }
    }
    notes
}

impl<'a> Entry<'a> {
    fn of(root: &'a str, Journey { members, is_broken, chain, mut cir, mut bir, .. }: Journey) -> Self {
        let call = |ChainStep { plugin, hook, host, outcome, remark, ir, artifacts }| {
            let current = if hook == Hook::BeforeBir { &mut cir } else { &mut bir };
            let new = ir.filter(|_| outcome == OutcomeKind::Rewrite);
            Call {
                diff: new.and_then(|new| Some(diff::unified(&current.replace(new.clone())?, &new))),
                hook: hook.name(),
                plugin,
                outcome: outcome.name(),
                host_code_of: host,
                reason: remark,
                artifacts: artifacts.into_iter().map(|artifact| artifact.name).collect(),
            }
        };
        Self {
            root,
            scc: members.iter().map(|member| member.path.as_str().to_owned()).collect(),
            type_args: members[0].type_args.iter().map(ToString::to_string).collect(),
            chain: chain.into_iter().map(call).collect(),
            members,
            is_broken,
            widths: Row::default(),
        }
    }

    /// A name or a hook is left out where it is that of the row above.
    fn rows(&self) -> Vec<Row<String>> {
        if self.chain.is_empty() {
            let [hook, plugin, outcome] = Default::default();
            let detail = if self.is_broken { "an error kept it from being lowered" } else { "no plugin was called" };
            return vec![[scc_name(&self.members, None), hook, plugin, outcome, detail.to_owned()]];
        }
        let row = |(index, call): (usize, &Call)| {
            let above = self.chain[..index].last().filter(|above| above.host_code_of == call.host_code_of);
            [
                if above.is_some() { String::new() } else { scc_name(&self.members, call.host_code_of.as_deref()) },
                if above.is_some_and(|above| above.hook == call.hook) { "" } else { call.hook }.to_owned(),
                one_line(&call.plugin),
                call.outcome.to_owned(),
                one_line(&call.detail()),
            ]
        };
        self.chain.iter().enumerate().map(row).collect()
    }
}

impl Call {
    fn detail(&self) -> String {
        match (&self.reason, self.artifacts.len()) {
            (Some(reason), _) => reason.to_string(),
            (None, _) if self.diff.as_deref() == Some("") => "the IR is as it was".to_owned(),
            (None, 0..=ARTIFACTS_SHOWN) => self.artifacts.join(", "),
            (None, count) => format!("{count} artifacts"),
        }
    }
}

impl Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows().iter().try_for_each(|row| f.write_str(&line(row, &self.widths)))
    }
}

fn widths(rows: impl Iterator<Item = Row<String>>) -> Row<usize> {
    rows.fold(HEADINGS.map(str::len), |widths, row| {
        let width = |column: usize| Some(row[column].chars().count()).filter(|&width| width <= WIDEST_NAME);
        std::array::from_fn(|column| widths[column].max(width(column).unwrap_or(0)))
    })
}

fn line(row: &Row<impl AsRef<str>>, widths: &Row<usize>) -> String {
    let mut cells = row.each_ref().map(AsRef::as_ref);
    let mut text = String::new();
    if cells[0].chars().count() > widths[0] {
        text = format!("{}\n", std::mem::take(&mut cells[0]));
    }
    text.extend(cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")));
    format!("{}\n", text.trim_end())
}
