//! Tells the client of the diagnostics that have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use chiba_pipeline::{Label, Severity};
use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Range, Uri};
use rustc_hash::FxHashMap;
use serde_json::json;

use crate::documents::is_same_text;
use crate::library::Library;
use crate::lines::Lines;
use crate::transport::Output;
use crate::uri::{self, Key};
use crate::workspace::{Names, Workspace};

#[derive(Default)]
pub struct Publisher {
    /// Only lists that are not empty.
    published: BTreeMap<Key, Published>,
    /// The documents that get a list even if it is the same.
    pub due: BTreeSet<Key>,
    /// The indexes that the last publication used.
    indexes: FxHashMap<Key, Arc<Lines>>,
}

#[derive(Default)]
struct Published {
    list: Vec<Diagnostic>,
    /// The spellings that it has gone out under.
    uris: Vec<Uri>,
}

impl Publisher {
    pub fn publish(&mut self, workspace: &Workspace<'_>, output: &mut Output) {
        let mut lists = self.lists(workspace);
        let due = mem::take(&mut self.due);
        let others: BTreeSet<Key> = self.published.keys().chain(lists.keys()).cloned().collect();
        for key in due.iter().chain(others.difference(&due)) {
            let (list, mut old) =
                (lists.remove(key).unwrap_or_default(), self.published.remove(key).unwrap_or_default());
            if due.contains(key) || list != old.list {
                let mut send = |mut params: serde_json::Value, version: Option<i32>| {
                    version.into_iter().for_each(|version| params["version"] = version.into());
                    output.notify("textDocument/publishDiagnostics", params);
                };
                let (uri, version) =
                    (workspace.documents.uri(key), workspace.documents.get(key).and_then(|it| it.version));
                // A client may take two spellings for one file or for two, so one is emptied only if that is right for both.
                old.uris.retain(|other| *other != uri);
                let is_over = |other: &mut Uri| list.is_empty() || uri::to_path(other) != uri::to_path(&uri);
                send(json!({ "uri": uri, "diagnostics": list }), version);
                old.uris.extract_if(.., is_over).for_each(|it| send(json!({ "uri": it, "diagnostics": [] }), None));
                old.uris.push(uri);
            }
            if !list.is_empty() {
                self.published.insert(key.clone(), Published { list, uris: old.uris });
            }
        }
    }

    fn lists(&mut self, workspace: &Workspace<'_>) -> BTreeMap<Key, Vec<Diagnostic>> {
        let mut placer = Placer { workspace, old: mem::take(&mut self.indexes), indexes: &mut self.indexes };
        let mut lists = BTreeMap::<Key, Vec<Diagnostic>>::new();
        for project in workspace.projects.values() {
            for found in project.diagnostics() {
                if let Some((key, diagnostic)) = placer.convert(found, &project.names) {
                    lists.entry(key).or_default().push(diagnostic);
                }
            }
        }
        // Roots that share a package each find its errors.
        for list in lists.values_mut() {
            list.sort_by_cached_key(|it| (it.range, json!([it.code, it.message]).to_string()));
            list.dedup();
        }
        lists
    }
}

struct Placer<'a> {
    workspace: &'a Workspace<'a>,
    old: FxHashMap<Key, Arc<Lines>>,
    indexes: &'a mut FxHashMap<Key, Arc<Lines>>,
}

impl Placer<'_> {
    fn convert(&mut self, found: &chiba_pipeline::Diagnostic, names: &Names) -> Option<(Key, Diagnostic)> {
        // An error with no place in the user's files goes to the manifest.
        let primary = found.labels.iter().position(|label| !Library::has_name(&label.file));
        let (key, range) = match primary {
            Some(index) => self.place(&found.labels[index], names),
            None => (names.home.clone(), Range::default()),
        };
        // The editor has decoded a file that it has open.
        if found.code == "invalid-encoding" && self.workspace.documents.get(&key).is_some() {
            return None;
        }
        let mut related = Vec::new();
        for (_, label) in found.labels.iter().enumerate().filter(|(index, _)| Some(*index) != primary) {
            let (key, range) = self.place(label, names);
            related.push(DiagnosticRelatedInformation {
                location: Location::new(self.workspace.documents.uri(&key), range),
                message: if label.text.is_empty() { found.message.clone() } else { label.text.clone() },
            });
        }
        let remark = primary.map(|index| found.labels[index].text.clone()).filter(|text| !found.message.contains(text));
        let notes = found.notes.iter().map(|note| format!("note: {note}"));
        let help = found.help.iter().map(|help| format!("help: {help}"));
        let lines: Vec<String> = [found.message.clone()].into_iter().chain(remark).chain(notes).chain(help).collect();
        let severity = match found.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
        };
        let diagnostic = Diagnostic {
            range,
            severity: Some(severity),
            code: Some(found.code.to_owned().into()),
            code_description: None,
            source: Some("chiba".to_owned()),
            message: lines.join("\n").into(),
            tags: None,
            related_information: Some(related).filter(|related| !related.is_empty()),
            data: None,
        };
        Some((key, diagnostic))
    }

    fn place(&mut self, label: &Label, names: &Names) -> (Key, Range) {
        let Workspace { documents, library, .. } = self.workspace;
        let key = library.copy(&label.file, &label.source).map_or_else(|| names.key(&label.file), Key::File);
        if documents.get(&key).is_some() {
            let range = documents.lines(&key, &label.source).range(&label.range);
            return (key, range);
        }
        let known = self.indexes.get(&key).or(self.old.get(&key)).filter(|it| is_same_text(it.text(), &label.source));
        let lines = known.cloned().unwrap_or_else(|| documents.lines(&key, &label.source));
        self.indexes.insert(key.clone(), lines.clone());
        (key, lines.range(&label.range))
    }
}
