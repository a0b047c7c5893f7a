//! The take-overs of the live units, kept in order as units change. On a WASM target every unit has one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use chiba_ir::Symbol;
use chiba_sema::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

use super::units::{State, Units};
use crate::queries::{Exit, TakenOver};
use crate::report::{ArtifactChange, PluginArtifact};

/// A plugin, and an artifact's name with a final slash. So written, a name starts exactly the names that clash with it.
pub(crate) type Slot = (Arc<str>, String);

pub(crate) fn slot(plugin: &Arc<str>, name: &str) -> Slot {
    (plugin.clone(), [name, "/"].concat())
}

/// An entry that would be the same file as `slot`, or a folder of it, or in it. `slots` must have no clash itself.
pub(crate) fn clash_in<'a, V>(slots: &'a BTreeMap<Slot, V>, slot: &Slot) -> Option<&'a V> {
    let before = slots.range(..=slot).next_back();
    let after = slots.range((Bound::Excluded(slot), Bound::Unbounded)).next();
    let clashes = |(plugin, name): &Slot| *plugin == slot.0 && (name.starts_with(&slot.1) || slot.1.starts_with(name));
    before.into_iter().chain(after).find(|(other, _)| clashes(other)).map(|(_, value)| value)
}

#[derive(Default)]
pub(crate) struct TakeOvers {
    by_unit: FxHashMap<Unit, Vec<Arc<TakenOver>>>,
    /// By the unit's first member, and the place in its trail.
    sorted: BTreeMap<(Symbol, usize), Arc<TakenOver>>,
    /// The units that were taken over with no host code.
    without_host: FxHashSet<Unit>,
    /// The owner of each artifact, and the artifact's index. It is void while some artifacts clash.
    artifacts: Option<BTreeMap<Slot, (Arc<TakenOver>, usize)>>,
    /// What the link steps made besides a program.
    linked: Vec<PluginArtifact>,
    /// The artifacts that may have changed since they were last asked for, unless any may have.
    touched: Option<BTreeSet<Slot>>,
}

impl TakeOvers {
    pub fn update(&mut self, units: &Units, changed: &FxHashSet<Unit>) {
        let (mut gone, mut new) = (Vec::new(), Vec::new());
        for &unit in changed {
            let node = units.node(unit);
            if node.is_some_and(|node| matches!(node.state, State::Left(Exit::TakenOver(_)))) {
                self.without_host.insert(unit);
            } else {
                self.without_host.remove(&unit);
            }
            let now = node.map_or(&[][..], |node| &node.trail.take_overs);
            if self.by_unit.get(&unit).map_or(&[][..], Vec::as_slice) != now {
                let old =
                    if now.is_empty() { self.by_unit.remove(&unit) } else { self.by_unit.insert(unit, now.into()) };
                gone.extend(old.into_iter().flatten().zip(0..));
                new.extend(now.iter().cloned().zip(0..));
            }
        }
        // In this order, a name may pass from one unit to another.
        for (taken, place) in gone {
            self.sorted.remove(&(taken.culprit.members[0].clone(), place));
            for slot in slots_of(&taken) {
                self.artifacts.iter_mut().for_each(|artifacts| _ = artifacts.remove(&slot));
                self.touch(slot);
            }
        }
        for (taken, place) in new {
            self.artifacts = self.artifacts.take().and_then(|artifacts| with_artifacts_of(artifacts, &taken));
            if self.touched.is_some() {
                slots_of(&taken).for_each(|slot| self.touch(slot));
            }
            self.sorted.insert((taken.culprit.members[0].clone(), place), taken);
        }
        if self.artifacts.is_none() {
            self.artifacts = self.sorted.values().try_fold(BTreeMap::new(), with_artifacts_of);
        }
    }

    fn touch(&mut self, slot: Slot) {
        self.touched.iter_mut().for_each(|touched| _ = touched.insert(slot.clone()));
    }

    /// Sorted by symbol.
    pub fn all(&self) -> impl Iterator<Item = &TakenOver> {
        self.sorted.values().map(|taken| &**taken)
    }

    pub fn have_clashes(&self) -> bool {
        self.artifacts.is_none()
    }

    pub fn is_taken(&self, slot: &Slot) -> bool {
        self.artifacts.iter().any(|artifacts| clash_in(artifacts, slot).is_some())
    }

    pub fn all_have_host_code(&self) -> bool {
        self.without_host.is_empty()
    }

    pub fn set_linked(&mut self, artifacts: Vec<PluginArtifact>) {
        let old = std::mem::replace(&mut self.linked, artifacts);
        let slots: Vec<Slot> = old.iter().chain(&self.linked).map(|it| slot(&it.plugin, &it.name)).collect();
        slots.into_iter().for_each(|slot| self.touch(slot));
    }

    pub fn artifacts(&self) -> Vec<PluginArtifact> {
        let of_units = self.all().flat_map(|TakenOver { culprit, result, .. }| {
            result.artifacts.iter().map(|artifact| PluginArtifact::new(&culprit.plugin, artifact))
        });
        of_units.chain(self.linked.iter().cloned()).collect()
    }

    /// The first call gives nothing, since there is nothing to compare with.
    pub fn take_artifact_changes(&mut self) -> Option<Vec<ArtifactChange>> {
        let (touched, artifacts) = (self.touched.replace(BTreeSet::new())?, self.artifacts.as_ref()?);
        let linked: BTreeMap<Slot, &PluginArtifact> =
            self.linked.iter().map(|it| (slot(&it.plugin, &it.name), it)).collect();
        let describe = |slot: Slot| match (artifacts.get(&slot), linked.get(&slot)) {
            (Some((taken, index)), _) => {
                ArtifactChange::Made(PluginArtifact::new(&slot.0, &taken.result.artifacts[*index]))
            }
            (None, Some(&artifact)) => ArtifactChange::Made(artifact.clone()),
            (None, None) => ArtifactChange::Gone { name: slot.1.trim_end_matches('/').into(), plugin: slot.0 },
        };
        Some(touched.into_iter().map(describe).collect())
    }
}

fn slots_of(taken: &TakenOver) -> impl Iterator<Item = Slot> {
    taken.result.artifacts.iter().map(|artifact| slot(&taken.culprit.plugin, &artifact.name))
}

/// Gives nothing if one of them clashes.
fn with_artifacts_of(
    mut artifacts: BTreeMap<Slot, (Arc<TakenOver>, usize)>,
    taken: &Arc<TakenOver>,
) -> Option<BTreeMap<Slot, (Arc<TakenOver>, usize)>> {
    for (index, slot) in slots_of(taken).enumerate() {
        if clash_in(&artifacts, &slot).is_some() {
            return None;
        }
        artifacts.insert(slot, (taken.clone(), index));
    }
    Some(artifacts)
}
