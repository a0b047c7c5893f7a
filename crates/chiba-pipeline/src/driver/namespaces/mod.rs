//! The worklist of namespaces: names first, then the import graph, then types.

mod saved;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chiba_ir::{Path, Symbol};
use chiba_sema::{Concerned, Db as _, Diagnostic, Item, Namespace, SourceFile, Stamp, StaticInfo, Subject, Summary};
use chiba_syntax::surface::Name;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

pub(crate) use self::saved::SavedNamespaces;
use super::files::{Change, Contribution};
use super::statics::StaticReads;
use super::{Dirty, workers};
use crate::database::{Database, Db, Start};
use crate::report::Phase;
use crate::why::Surveyed;

#[derive(Default)]
pub(crate) struct Namespaces {
    /// One that has lost all its files stays here, out of its bucket, until it has been checked.
    by_name: BTreeMap<Name, Namespace>,
    /// Salsa never frees an input, so those of former namespaces take new names.
    spare: Vec<Namespace>,
    states: FxHashMap<Namespace, State>,
    graph_is_stale: bool,
    with_diagnostics: FxHashSet<Namespace>,
    /// Those with a static or a candidate for the entry.
    with_start: BTreeSet<Name>,
    start_is_stale: bool,
    start_diagnostics: Vec<Diagnostic>,
    reads_after_plugins: StaticReads,
}

#[derive(Default)]
struct State {
    edges: Vec<Name>,
    /// Lower than that of any namespace which uses it, unless they are in one cycle.
    height: usize,
    declared: Option<Arc<Stamp>>,
    inferred: Option<Arc<Stamp>>,
    summary: Summary,
}

/// How the definitions that are always lowered have changed.
#[derive(Default)]
pub(crate) struct RootChanges {
    pub added: Vec<Path>,
    pub removed: Vec<Path>,
    pub start: StartChange,
}

/// Whether the entry stub has other work to do, or none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum StartChange {
    #[default]
    Same,
    Changed,
    /// A library has become a program, or the reverse.
    Toggled,
}

impl Namespaces {
    pub fn all(&self) -> impl Iterator<Item = Namespace> {
        self.by_name.values().copied()
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics_of(self.with_diagnostics.iter().copied())
    }

    /// With those about the entry and the order of statics, which belong to no one namespace.
    pub fn diagnostics_of(&self, namespaces: impl Iterator<Item = Namespace>) -> impl Iterator<Item = &Diagnostic> {
        namespaces.flat_map(|namespace| &self.states[&namespace].summary.diagnostics).chain(&self.start_diagnostics)
    }

    pub fn apply(&mut self, db: &mut Database, mut contributions: Vec<Contribution>, dirty: &mut Dirty) {
        contributions.sort_by(|a, b| a.namespace.cmp(&b.namespace));
        for changes in contributions.chunk_by(|a, b| a.namespace == b.namespace) {
            let name = &changes[0].namespace;
            let namespace = *self.by_name.entry(name.clone()).or_insert_with(|| match self.spare.pop() {
                Some(spare) => {
                    spare.set_name(db).to(name.clone());
                    spare
                }
                None => Namespace::new(db, name.clone(), Vec::new(), Arc::default()),
            });
            self.states.entry(namespace).or_default();
            dirty.unresolved.insert(namespace);
            dirty.edited.insert(namespace);
            if changes.iter().any(|contribution| contribution.change != Change::Edited) {
                self.change_files(db, namespace, changes, dirty);
            }
        }
    }

    fn change_files(&mut self, db: &mut Database, namespace: Namespace, changes: &[Contribution], dirty: &mut Dirty) {
        let those = |change| changes.iter().filter(move |it| it.change == change).map(|it| it.file);
        let left: FxHashSet<SourceFile> = those(Change::Left).collect();
        let staying = namespace.files(db).iter().copied().filter(|file| !left.contains(file));
        let mut files: Vec<SourceFile> = staying.chain(those(Change::Joined)).collect();
        files.sort_by_key(|file| file.path(db));
        let exists = !files.is_empty();
        let existed = !namespace.set_files(db).to(files).is_empty();
        if exists != existed {
            let name = namespace.name(db).clone();
            let bucket = db.world().bucket(&name);
            let mut members = bucket.namespaces(db).clone();
            members.retain(|(_, member)| *member != namespace);
            members.extend(exists.then_some((name, namespace)));
            bucket.set_namespaces(db).to(members);
            dirty.add_readers(db, Subject::Bucket(bucket), Concerned::All);
        }
    }

    /// Brings all names and the graph up to date. Inference relies on the graph, so no type is asked for before this.
    pub fn resolve_all(&mut self, db: &mut Database, dirty: &mut Dirty) {
        in_waves(dirty, |dirty| &dirty.unresolved, |wave, dirty| self.resolve(db, &wave, dirty));
        dirty.unchecked.extend(dirty.unresolved.drain());
        if self.graph_is_stale {
            self.condense(db, dirty);
        }
    }

    /// Checks the unchecked namespaces and all that they turn out to affect, and marks the units that read them.
    pub fn check_all(&mut self, db: &mut Database, dirty: &mut Dirty) -> RootChanges {
        in_waves(dirty, |dirty| &dirty.unchecked, |wave, dirty| self.infer(db, wave, dirty));
        // A static's dependencies are read from bodies, and nothing else is read from those who read bodies.
        let checked: Vec<Namespace> = dirty.unchecked.iter().copied().collect();
        checked.into_iter().for_each(|namespace| dirty.add_readers(db, Subject::Bodies(namespace), Concerned::All));
        let roots = self.summarise(db, dirty.unchecked.iter().copied().collect());
        if let Some(history) = &db.shared().history {
            let checked: Vec<Namespace> = dirty.unchecked.iter().copied().collect();
            let items = workers::map_to_end(db, &checked, |db, &namespace| Surveyed::all_of(db, namespace));
            history.lock().survey(checked.into_iter().zip(items));
        }
        for gone in dirty.unchecked.drain().filter(|namespace| namespace.files(db).is_empty()) {
            // A spare one may be revisited for what it once read.
            if self.by_name.get(gone.name(db)) == Some(&gone) {
                self.by_name.remove(gone.name(db));
                self.with_start.remove(gone.name(db));
                self.spare.push(gone);
            }
        }
        dirty.edited.clear();
        roots
    }

    /// Checks the edited namespaces alone. They stay unchecked, for [`Self::check_all`] to find whom they affect.
    pub fn check_edited(&mut self, db: &mut Database, dirty: &mut Dirty) -> (Vec<Namespace>, RootChanges) {
        let mut edited: Vec<Namespace> = dirty.edited.iter().copied().collect();
        edited.sort_by_key(|namespace| self.states[namespace].height);
        let items = infer_items(db, &edited);
        workers::map(db, &items, |db, &item| chiba_sema::check_item(db, item));
        let roots = self.summarise(db, edited.clone());
        dirty.edited.clear();
        (edited, roots)
    }

    fn state(&mut self, namespace: Namespace) -> &mut State {
        self.states.entry(namespace).or_default()
    }

    fn resolve(&mut self, db: &Database, wave: &[Namespace], dirty: &mut Dirty) {
        workers::map(db, &items_of(db, wave), |db, &item| chiba_sema::resolve_item(db, item));
        let results = workers::map(db, wave, |db, &namespace| {
            (chiba_sema::declared_stamp(db, namespace).clone(), chiba_sema::namespace_edges(db, namespace).clone())
        });
        for (&namespace, (stamp, edges)) in wave.iter().zip(results) {
            if let Some(concerned) =
                stamp.change_since(self.state(namespace).declared.replace(stamp.clone()).as_deref())
            {
                dirty.add_readers(db, Subject::Declared(namespace), concerned);
            }
            self.graph_is_stale |= self.state(namespace).edges != edges && !self.keeps_order(db, namespace, &edges);
            self.state(namespace).edges = edges;
        }
    }

    /// Whether the namespace is in no cycle and these edges all lead down, so that the graph need not be condensed.
    fn keeps_order(&self, db: &Database, namespace: Namespace, edges: &[Name]) -> bool {
        let height = self.states[&namespace].height;
        let leads_down = |name| self.by_name.get(name).is_some_and(|other| self.states[other].height < height);
        namespace.cycle(db).is_empty() && edges.iter().all(leads_down)
    }

    fn condense(&mut self, db: &mut Database, dirty: &mut Dirty) {
        let all: Vec<Namespace> = self.all().collect();
        let indexes: FxHashMap<&Name, usize> = self.by_name.keys().zip(0..).collect();
        let edges = all.iter().enumerate().flat_map(|(from, namespace)| {
            self.states[namespace].edges.iter().filter_map(|name| indexes.get(name)).map(move |&to| (from, to))
        });
        for (height, component) in chiba_sema::components(all.len(), edges).into_iter().enumerate() {
            let members = component.iter().map(|&index| all[index]);
            let cycle: Arc<[Namespace]> = members.clone().filter(|_| component.len() > 1).collect();
            for namespace in members {
                self.state(namespace).height = height;
                if *namespace.cycle(db) != cycle {
                    namespace.set_cycle(db).to(cycle.clone());
                    dirty.unchecked.insert(namespace);
                }
            }
        }
        self.graph_is_stale = false;
    }

    fn infer(&mut self, db: &Database, mut wave: Vec<Namespace>, dirty: &mut Dirty) {
        // An edit anywhere in an import cycle may change the SCCs of all of it.
        let leaders: FxHashSet<Namespace> =
            wave.iter().filter_map(|namespace| namespace.cycle(db).first().copied()).collect();
        dirty.unchecked.extend(leaders.iter().flat_map(|leader| leader.cycle(db).iter()));

        wave.sort_by_key(|namespace| self.states[namespace].height);
        let items = infer_items(db, &wave);
        let stamps = workers::map(db, &wave, |db, &namespace| {
            chiba_sema::find_sccs(db, namespace);
            chiba_sema::inferred_stamp(db, namespace).clone()
        });
        workers::map(db, &items, |db, &item| chiba_sema::check_item(db, item));
        for (namespace, stamp) in wave.into_iter().zip(stamps) {
            if let Some(concerned) =
                stamp.change_since(self.state(namespace).inferred.replace(stamp.clone()).as_deref())
            {
                dirty.add_readers(db, Subject::Inferred(namespace), concerned);
            }
        }
    }

    fn summarise(&mut self, db: &mut Database, namespaces: Vec<Namespace>) -> RootChanges {
        let summaries = workers::map(db, &namespaces, |db, &namespace| chiba_sema::summary(db, namespace).clone());
        self.set_summaries(db, namespaces.into_iter().zip(summaries))
    }

    fn set_summaries(
        &mut self,
        db: &mut Database,
        summaries: impl Iterator<Item = (Namespace, Summary)>,
    ) -> RootChanges {
        let mut roots = RootChanges::default();
        for (namespace, new) in summaries {
            let old = &self.states[&namespace].summary;
            roots.removed.extend(old.roots.iter().filter(|root| new.roots.binary_search(root).is_err()).cloned());
            roots.added.extend(new.roots.iter().filter(|root| old.roots.binary_search(root).is_err()).cloned());
            if (&old.entries, &old.statics) != (&new.entries, &new.statics) {
                self.start_is_stale = true;
                self.with_start.insert(namespace.name(db).clone());
            }
            if new.diagnostics.is_empty() {
                self.with_diagnostics.remove(&namespace);
            } else {
                self.with_diagnostics.insert(namespace);
            }
            self.state(namespace).summary = new;
        }
        roots.removed.retain(|path| !self.has_root(path));
        if std::mem::take(&mut self.start_is_stale) {
            roots.start = self.update_start(db);
        }
        roots
    }

    /// While it is an error, a method and an item of an inner namespace may have one path.
    fn has_root(&self, path: &Path) -> bool {
        let homes = path.as_str().match_indices('.').filter_map(|(dot, _)| self.by_name.get(&path.as_str()[..dot]));
        homes.map(|home| &self.states[home].summary.roots).any(|roots| roots.binary_search(path).is_ok())
    }

    /// Orders the statics by what they read after the plugins, too.
    pub fn set_reads_after_plugins(&mut self, db: &mut Database, reads: StaticReads) -> StartChange {
        if self.reads_after_plugins == reads {
            return StartChange::Same;
        }
        self.reads_after_plugins = reads;
        self.update_start(db)
    }

    fn update_start(&mut self, db: &mut Database) -> StartChange {
        let (options, start) = (db.shared().options, self.plan_start());
        if *options.start(db) == start {
            return StartChange::Same;
        }
        let is_program = start.is_some();
        if options.set_start(db).to(start).is_some() == is_program {
            StartChange::Changed
        } else {
            StartChange::Toggled
        }
    }

    /// Gives `None` for a library, and where the source has an error.
    fn plan_start(&mut self) -> Option<Start> {
        let summaries = || self.with_start.iter().map(|name| &self.states[&self.by_name[name]].summary);
        let statics: Vec<&StaticInfo> = summaries().flat_map(|summary| &summary.statics).collect();
        let order = chiba_sema::initialisation_order(&statics);
        let entry = chiba_sema::choose_entry(summaries().flat_map(|summary| &summary.entries));
        self.start_diagnostics =
            order.as_ref().err().into_iter().chain(entry.as_ref().err()).flatten().cloned().collect();
        let (source_order, (entry, result)) = (order.ok()?, entry.ok()??);

        let reads = |info: &StaticInfo| self.reads_after_plugins.get(&info.path).map_or(&[][..], Vec::as_slice);
        let lowered: Vec<StaticInfo> = statics.iter().map(|info| info.also_reading(reads(info))).collect();
        // The stub stays on a cycle that only plugins make, since without it the units at fault may not be live.
        let order =
            chiba_sema::initialisation_order(&lowered.iter().collect::<Vec<_>>()).unwrap_or_else(|mut cycles| {
                cycles
                    .iter_mut()
                    .for_each(|cycle| cycle.notes.push("a plugin's rewrite adds one of these reads".into()));
                self.start_diagnostics = cycles;
                source_order
            });
        let statics =
            order.into_iter().map(|info| Some((info.path.clone(), info.ty.clone()?))).collect::<Option<_>>()?;
        Some(Start { statics, entry: Symbol::new(entry), result })
    }
}

/// Visits each namespace of one of the sets once, those that join it on the way too.
fn in_waves(
    dirty: &mut Dirty,
    set: fn(&Dirty) -> &FxHashSet<Namespace>,
    mut visit: impl FnMut(Vec<Namespace>, &mut Dirty),
) {
    let mut visited = FxHashSet::default();
    while visited.len() < set(dirty).len() {
        let wave = set(dirty).iter().copied().filter(|&namespace| visited.insert(namespace)).collect();
        visit(wave, dirty);
    }
}

fn infer_items<'db>(db: &'db Database, lowest_first: &[Namespace]) -> Vec<Item<'db>> {
    let items = items_of(db, lowest_first);
    workers::map(db, lowest_first, |db, &namespace| chiba_sema::infer_bottom_up(db, namespace));
    workers::map_in_phase(db, Phase::Checking, &items, |db, &item| chiba_sema::infer_item(db, item));
    items
}

fn items_of<'db>(db: &'db Database, namespaces: &[Namespace]) -> Vec<Item<'db>> {
    workers::map(db, namespaces, |db, &namespace| drop(chiba_sema::items_of(db, namespace)));
    namespaces.iter().flat_map(|&namespace| chiba_sema::items_of(db, namespace)).collect()
}
