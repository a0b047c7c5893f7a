//! How each item last changed. The driver surveys the namespaces that it has checked, before any step runs.
//!
//! An item that changed without an edit takes its origins from the items that it uses, whose interfaces changed with it.

use std::sync::Arc;

use chiba_ir::Path;
use chiba_sema::{Facts, Namespace, Nature};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Blame, Cause, History, ItemChange, Origin, Time, Trace, differences};
use crate::database::Db;

/// An item as it is now.
pub(crate) struct Surveyed {
    facts: Facts,
    file: Arc<str>,
    /// The whole file's.
    text: Arc<str>,
}

impl Surveyed {
    pub fn all_of(db: &dyn Db, namespace: Namespace) -> Vec<Self> {
        let survey = |facts: Facts| {
            let file = facts.place.as_ref()?.0;
            Some(Self { facts, file: file.path(db).clone(), text: file.text(db).clone() })
        };
        chiba_sema::facts_of(db, namespace).into_iter().filter_map(survey).collect()
    }

    /// Checking leaves no trace of an alias, so only the text shows who uses one.
    fn mentions(&self, alias: &Path) -> bool {
        let own = self.facts.place.as_ref().and_then(|(_, range)| self.text.get(range.clone())).unwrap_or_default();
        let name = alias.as_str().rsplit('.').next();
        own.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| Some(word) == name)
    }
}

#[derive(Default)]
pub(super) struct Items {
    by_path: FxHashMap<Path, Item>,
    by_namespace: FxHashMap<Namespace, Vec<Path>>,
    /// By the last survey that removed any.
    removed: FxHashMap<Path, Trace>,
    surveyed: Option<Time>,
}

struct Item {
    facts: Facts,
    file: Arc<str>,
    change: Option<(Time, Blame)>,
    /// What last changed its interface.
    interface: Trace,
}

/// What a survey finds of an item that is not as it was.
struct Finding {
    blame: Blame,
    /// The changed items whose origins are its own too.
    sources: Vec<Path>,
}

impl Items {
    /// The item's last change, if that came after `time`.
    pub fn change_since(&self, path: &Path, time: Time) -> Option<&Blame> {
        self.by_path.get(path)?.change.as_ref().filter(|(seen, _)| *seen > time).map(|(_, blame)| blame)
    }

    pub fn trace_since(&self, path: &Path, time: Time) -> Trace {
        let of_item = self.change_since(path, time).map(|blame| blame.trace.clone());
        of_item.unwrap_or_else(|| self.interface_since(path, time))
    }

    pub fn interface_since(&self, path: &Path, time: Time) -> Trace {
        let trace = self.by_path.get(path).map(|item| &item.interface).or_else(|| self.removed.get(path));
        trace.map(|trace| trace.since(time)).unwrap_or_default()
    }
}

impl History {
    pub fn survey(&mut self, namespaces: impl Iterator<Item = (Namespace, Vec<Surveyed>)>) {
        let (mut old, mut new) = (FxHashMap::default(), Vec::new());
        for (namespace, items) in namespaces {
            let paths = items.iter().map(|item| item.facts.path.clone()).collect();
            let former = self.items.by_namespace.insert(namespace, paths).unwrap_or_default();
            old.extend(former.iter().filter_map(|path| self.items.by_path.remove_entry(path)));
            new.extend(items);
        }
        let mut findings = FxHashMap::default();
        if let Some(last) = self.items.surveyed.replace(self.now) {
            let settings = self.settings.of_sources_since(last);
            findings = Comparison::new(self, settings, &old, &new).findings(&new);
        }
        for Surveyed { facts, file, text: _ } in new {
            let (old, found) = (old.remove(&facts.path), findings.remove(&facts.path).map(|it| it.blame));
            let is_alike = old.as_ref().is_some_and(|old| old.facts.interface == facts.interface);
            let (change, interface) = old.map(|old| (old.change, old.interface)).unwrap_or_default();
            let interface = found.as_ref().filter(|_| !is_alike).map_or(interface, |blame| blame.trace.clone());
            let change = found.map(|blame| (self.now, blame)).or(change);
            self.items.by_path.insert(facts.path.clone(), Item { facts, file, change, interface });
        }
        if !findings.is_empty() {
            self.items.removed = findings.into_iter().map(|(path, it)| (path, it.blame.trace)).collect();
        }
        self.edited = FxHashSet::default();
    }
}

struct Comparison<'a> {
    history: &'a History,
    settings: Trace,
    old: &'a FxHashMap<Path, Item>,
    /// The items whose interface has changed.
    reshaped: FxHashMap<&'a Path, Nature>,
    aliases: Vec<&'a Path>,
    gone: FxHashSet<&'a Path>,
    added: FxHashSet<&'a Path>,
}

impl<'a> Comparison<'a> {
    fn new(history: &'a History, settings: Trace, old: &'a FxHashMap<Path, Item>, new: &'a [Surveyed]) -> Self {
        let (reshaped, aliases, added) = Default::default();
        let mut this = Self { history, settings, old, reshaped, aliases, gone: old.keys().collect(), added };
        for Surveyed { facts, .. } in new {
            this.gone.remove(&facts.path);
            match old.get(&facts.path).map(|old| &old.facts) {
                None => _ = this.added.insert(&facts.path),
                Some(old) if old.interface == facts.interface => {}
                Some(old) if [old.nature, facts.nature].contains(&Nature::Alias) => this.aliases.push(&facts.path),
                Some(_) => _ = this.reshaped.insert(&facts.path, facts.nature),
            }
        }
        this
    }

    fn findings(&self, new: &[Surveyed]) -> FxHashMap<Path, Finding> {
        let removal = |&path: &&Path| {
            let blame = self.edit(path, [&self.old[path].file], ItemChange::Removed).causing(Cause::Uses);
            (path.clone(), Finding { blame, sources: Vec::new() })
        };
        let changes = new.iter().filter_map(|item| Some((item.facts.path.clone(), self.finding(item)?)));
        let mut findings = changes.chain(self.gone.iter().map(removal)).collect();
        spread(&mut findings);
        findings
    }

    /// If none of `files` was edited, only the settings can have done it.
    fn edit<'f>(&self, path: &Path, files: impl IntoIterator<Item = &'f Arc<str>>, change: ItemChange) -> Trace {
        match files.into_iter().find(|file| self.history.edited.contains(*file)) {
            Some(file) => {
                Trace::of(self.history.now, [Origin::Item { path: path.clone(), file: file.clone(), change }])
            }
            None => self.settings.clone(),
        }
    }

    fn finding(&self, item: &Surveyed) -> Option<Finding> {
        let (new, path) = (&item.facts, &item.facts.path);
        let Some(Item { facts: old, file: old_file, .. }) = self.old.get(path) else {
            let blame = self.edit(path, [&item.file], ItemChange::Added).causing(Cause::New(path.clone()));
            return Some(Finding { blame, sources: Vec::new() });
        };
        if (old.written, old.checked) == (new.written, new.checked) {
            return None;
        }
        let is_used_again = |path: &&Path| old.used.binary_search(path).is_ok();
        let with_nature = |path: &'_ Path| Some((*self.reshaped.get(path)?, path.clone()));
        let mut reshaped: Vec<(Nature, Path)> = new.used.iter().filter(is_used_again).filter_map(with_nature).collect();
        reshaped.sort();
        let mut sources: Vec<Path> = reshaped.iter().map(|(_, path)| path.clone()).collect();
        if old.written != new.written {
            let trace = self.edit(path, [&item.file, old_file], ItemChange::Edited);
            return Some(Finding { blame: trace.causing(Cause::Source(path.clone())), sources });
        }

        let swapped = differences(&old.used, &new.used).filter(|it| self.gone.contains(it) || self.added.contains(it));
        let aliases = self.aliases.iter().copied().filter(|alias| item.mentions(alias));
        sources.extend(aliases.chain(swapped).cloned());
        let has_other_callees = old.used != new.used || sources.len() > reshaped.len();
        let cause = match reshaped.into_iter().next() {
            _ if old.named != new.named => Cause::Names,
            Some((Nature::Function, path)) => Cause::Signature(path),
            Some((Nature::Static, path)) => Cause::StaticType(path),
            Some((Nature::Type | Nature::Alias, path)) => Cause::Layout(path),
            None if has_other_callees => Cause::Names,
            None => Cause::Uses,
        };
        let mut trace = Trace::default();
        if matches!(cause, Cause::Names | Cause::Uses) && old.imports != new.imports {
            let edited = [&item.file].into_iter().filter(|file| self.history.edited.contains(*file));
            trace = Trace::of(self.history.now, edited.map(|file| Origin::Imports { file: file.clone() }));
        }
        if sources.is_empty() && self.history.edited.is_empty() {
            trace = self.settings.clone();
        }
        Some(Finding { blame: trace.causing(cause), sources })
    }
}

/// Gives each finding the origins of its sources. It ends, since a trace only grows and has a limit.
fn spread(findings: &mut FxHashMap<Path, Finding>) {
    let mut dependents: FxHashMap<Path, Vec<Path>> = FxHashMap::default();
    for (path, finding) in findings.iter() {
        finding.sources.iter().for_each(|source| dependents.entry(source.clone()).or_default().push(path.clone()));
    }
    let mut unvisited: Vec<&Path> = dependents.keys().collect();
    unvisited.sort_by(|a, b| b.cmp(a));
    while let Some(source) = unvisited.pop() {
        let Some(trace) = findings.get(source).map(|finding| finding.blame.trace.clone()) else { continue };
        for path in dependents.get(source).into_iter().flatten() {
            let Some(Finding { blame, .. }) = findings.get_mut(path) else { continue };
            let wider = blame.trace.clone().and(&trace);
            if std::mem::replace(&mut blame.trace, wider) != blame.trace {
                unvisited.push(path);
            }
        }
    }
}
