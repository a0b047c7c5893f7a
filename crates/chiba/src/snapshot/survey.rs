//! What the snapshots of one build should hold. An SCC that has not changed costs two looks into the cache.

use std::collections::BTreeMap;

use chiba_pipeline::{Digest, Home, Journey, Journeys, Label, Scc, SccId};
use chiba_plugin::ir::Symbol;
use serde::{Deserialize, Serialize};

use super::subject::Subject;
use super::{names, text};
use crate::driver::Driver;

/// One file.
pub struct Expected {
    pub members: Scc,
    /// One for each root whose build has the SCC.
    lowerings: Vec<Lowering>,
    /// Known after [`complete`].
    pub source: Option<Label>,
}

struct Lowering {
    root: String,
    id: SccId,
    rendered: Rendered,
}

#[derive(Serialize, Deserialize)]
struct Rendered {
    digest: Digest,
    /// At hand if it has just been made.
    #[serde(skip)]
    text: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum Owner {
    Root,
    Member(String),
}

/// Keeps apart this module's kinds of entries in the cache.
#[derive(Hash)]
enum Entry {
    Identity,
    Rendered,
}

impl Expected {
    /// Whether digests show that it is `text`. They do not if roots disagree.
    pub fn is_surely(&self, text: &str) -> bool {
        let digest = Digest::of_bytes(text.as_bytes());
        self.lowerings.iter().all(|it| it.rendered.digest == digest)
    }

    /// Call it after [`complete`]. Roots with other features or plugins may lower one SCC in several ways.
    pub fn text(&self) -> String {
        let mut ways: Vec<(&str, Vec<&str>)> = Vec::new();
        for Lowering { root, rendered, .. } in &self.lowerings {
            let text = rendered.text.as_deref().expect("it has been completed");
            match ways.iter_mut().find(|(other, _)| *other == text) {
                Some((_, roots)) => roots.push(root),
                None => ways.push((text, vec![root])),
            }
        }
        if let [(only, _)] = ways[..] {
            return only.to_owned();
        }
        Vec::from_iter(ways.iter().map(|(text, roots)| format!("root: {}\n{text}", roots.join(", ")))).join("\n")
    }
}

/// For each subject, its files by their names.
pub fn survey(driver: &mut Driver, subjects: &mut [&mut Subject]) -> Vec<BTreeMap<String, Expected>> {
    let mut files: Vec<_> = subjects.iter().map(|_| BTreeMap::new()).collect();
    for (root, session) in driver.sessions() {
        session.journeys(|journeys| {
            let mut packages = by_package(journeys, root);
            for (subject, files) in subjects.iter_mut().zip(&mut files) {
                let sccs = packages.remove(&subject.name).unwrap_or_default();
                add(journeys, root, sccs, subject, files);
            }
        });
    }
    files
}

fn by_package(journeys: &Journeys<'_>, root: &str) -> BTreeMap<String, Vec<(SccId, Scc)>> {
    let identify = |journey: Journey| -> Option<(Owner, Vec<Symbol>)> {
        let owner = match journey.home {
            Home::Root => Owner::Root,
            Home::Member(name) => Owner::Member(name.to_string()),
            Home::Dependency(_) | Home::Compiler => return None,
        };
        Some((owner, journey.members.to_vec()))
    };
    let (all, mut packages) = (journeys.all(), BTreeMap::<_, Vec<_>>::new());
    for (&id, identity) in all.iter().zip(journeys.map_cached(&all, &[], &Entry::Identity, identify)) {
        let Some((owner, members)) = identity else { continue };
        let package = if let Owner::Member(name) = owner { name } else { root.to_owned() };
        packages.entry(package).or_default().push((id, members.into()));
    }
    packages
}

fn add(
    journeys: &Journeys<'_>,
    root: &str,
    mut sccs: Vec<(SccId, Scc)>,
    subject: &mut Subject,
    files: &mut BTreeMap<String, Expected>,
) {
    if subject.table.definitions.is_some() {
        subject.definitions.extend(sccs.iter().flat_map(|(_, members)| members.iter()).map(|it| it.path.clone()));
        sccs.retain(|(_, members)| members.iter().any(|member| subject.table.covers(member.path.as_str())));
    }
    let ids: Vec<SccId> = sccs.iter().map(|(id, _)| *id).collect();
    let rendered = journeys.map_cached(&ids, &subject.texts(), &Entry::Rendered, render);
    for ((id, members), rendered) in sccs.into_iter().zip(rendered) {
        let file = files.entry(names::file(&members[0]));
        let file = file.or_insert_with(|| Expected { members, lowerings: Vec::new(), source: None });
        file.lowerings.push(Lowering { root: root.to_owned(), id, rendered });
    }
}

fn render(journey: Journey) -> Rendered {
    let text = text::render(&journey);
    Rendered { digest: Digest::of_bytes(text.as_bytes()), text: Some(text) }
}

/// Gives these files of `subject` their texts and their places in the source.
pub fn complete(driver: &mut Driver, subject: &Subject, files: &mut [&mut Expected]) {
    for (root, session) in driver.sessions() {
        session.journeys(|journeys| {
            let mut lacking = Vec::new();
            for Expected { members, lowerings, source } in files.iter_mut().map(|file| &mut **file) {
                let Some(lowering) = lowerings.iter_mut().find(|it| it.root == root) else { continue };
                *source = source.take().or_else(|| journeys.source(&members[0]).map(first_line));
                lacking.extend(lowering.rendered.text.is_none().then_some(lowering));
            }
            let ids: Vec<SccId> = lacking.iter().map(|it| it.id).collect();
            for (lowering, rendered) in lacking.into_iter().zip(journeys.map(&ids, &subject.texts(), render)) {
                lowering.rendered = rendered;
            }
        });
    }
}

/// Narrows a definition to its first line that is more than an attribute or a comment.
fn first_line(label: Label) -> Label {
    let mut start = label.range.start;
    for line in label.source[label.range.clone()].split_inclusive('\n') {
        let code = line.trim();
        if !(code.is_empty() || code.starts_with("//") || code.starts_with("#[") && code.ends_with(']')) {
            let start = start + line.len() - line.trim_start().len();
            return Label { range: start..start + code.len(), ..label.clone() };
        }
        start += line.len();
    }
    label
}
