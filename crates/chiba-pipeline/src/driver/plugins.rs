//! Keeps each package's chains in inputs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use chiba_plugin::Hook;
use rustc_hash::FxHashMap;
use salsa::Setter;

use super::packages::{Reach, update};
use crate::config::{ChainEntry, PackageName, digest_of_args};
use crate::database::{Database, Lane, PluginSlot, Runner};

/// A plugin keeps its slot while it is disabled, so that its memory is reused when it comes back.
#[derive(Default)]
pub(crate) struct PluginSlots(FxHashMap<(Option<PackageName>, Hook, Arc<str>), PluginSlot>);

impl PluginSlots {
    /// The slots of the entries of one manifest: the root's if `owner` is `None`.
    pub fn of(
        &mut self,
        db: &mut Database,
        owner: Option<&PackageName>,
        hook: Hook,
        entries: &[ChainEntry],
        reach: &mut Reach,
    ) -> Vec<PluginSlot> {
        entries.iter().map(|entry| self.slot(db, owner, hook, entry, reach)).collect()
    }

    fn slot(
        &mut self,
        db: &mut Database,
        owner: Option<&PackageName>,
        hook: Hook,
        entry: &ChainEntry,
        reach: &mut Reach,
    ) -> PluginSlot {
        let metadata = entry.plugin.metadata();
        let namesake = self.0.iter().find(|((.., name), _)| **name == metadata.name);
        let has_timed_out = namesake.map(|(_, slot)| slot.runner(db).has_timed_out.clone()).unwrap_or_default();
        let runner = Arc::new(Runner {
            identity: entry.identity(&metadata),
            name: metadata.name.into(),
            plugin: entry.plugin.clone(),
            scope: metadata.scope,
            has_link_step: metadata.has_link_step,
            owner: owner.cloned(),
            timeout_ms: 0.into(),
            has_timed_out,
        });
        let key = (owner.cloned(), hook, runner.name.clone());
        let slot = *self.0.entry(key).or_insert_with(|| PluginSlot::new(db, runner.clone(), entry.args.clone()));
        if !Arc::ptr_eq(&slot.runner(db).plugin, &runner.plugin) {
            slot.set_runner(db).to(runner);
            *reach = Reach::Units.max(*reach);
        }
        if digest_of_args(slot.args(db)) != digest_of_args(&entry.args) {
            slot.set_args(db).to(entry.args.clone());
            *reach = Reach::Units.max(*reach);
        }
        slot.runner(db).timeout_ms.store(entry.timeout.as_millis().try_into().unwrap_or(u64::MAX), Ordering::Relaxed);
        slot
    }

    /// Gives the plugins that timed out another chance.
    pub fn forget_timeouts(&self, db: &Database) {
        self.0.values().for_each(|slot| slot.runner(db).has_timed_out.store(false, Ordering::Relaxed));
    }
}

pub(crate) fn set_chain(db: &mut Database, lane: Lane, hook: Hook, order: Vec<PluginSlot>, reach: &mut Reach) {
    let mut sorted = order.clone();
    sorted.sort_by_key(|slot| &slot.runner(db).name);
    let chain = lane.chain(db, hook);
    update!(db, chain, order / set_order, order, *reach => Reach::Units);
    update!(db, chain, sorted / set_sorted, sorted, *reach => Reach::Units);
}
