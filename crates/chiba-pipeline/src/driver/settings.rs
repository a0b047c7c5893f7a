//! Turns a configuration into inputs, setting only those that differ.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use chiba_native::OptLevel;
use chiba_plugin::Hook;
use chiba_sema::{Conditions, Db as _};
use rustc_hash::FxHashMap;
use salsa::Setter;

use crate::config::{Allocator, ChainEntry, Config, Optimization};
use crate::database::{Database, Db, PluginSlot, Runner};

/// The prelude's feature that selects its checking allocator.
const CHECKED_ALLOCATOR: &str = "checked-allocator";

/// What a new configuration may have changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Nothing,
    Units,
    Everything,
}

/// Sets an input's field if the value differs, and then widens `reach`.
macro_rules! update {
    ($db:expr, $input:expr, $get:ident / $set:ident, $value:expr, $reach:expr => $wider:expr) => {{
        let (input, value) = ($input, $value);
        let current = input.$get($db).to_owned();
        if current != value {
            input.$set($db).to(value);
            $reach = $reach.max($wider);
        }
    }};
}

/// A plugin keeps its slot while it is disabled, so that enabling it again costs no more than a reorder.
#[derive(Default)]
pub(crate) struct PluginSlots(FxHashMap<(Hook, Arc<str>), PluginSlot>);

impl PluginSlots {
    pub fn configure(&mut self, db: &mut Database, config: Config) -> Reach {
        let (settings, options) = (db.world().settings, db.shared().options);
        let mut reach = Reach::Nothing;
        let conditions =
            |features| Conditions { backend: "native".into(), target: config.build.target.clone(), features };
        let prelude_features = (config.allocator == Allocator::Checked).then(|| CHECKED_ALLOCATOR.into());
        update!(db, settings, conditions / set_conditions, conditions(config.build.features.clone()), reach => Reach::Everything);
        update!(db, settings, prelude_conditions / set_prelude_conditions, conditions(Vec::from_iter(prelude_features)), reach => Reach::Everything);
        update!(db, settings, attributes / set_attributes, config.attributes, reach => Reach::Everything);

        let level = if config.optimization == Optimization::Release { OptLevel::Speed } else { OptLevel::None };
        update!(db, options, opt_level / set_opt_level, level, reach => Reach::Units);
        update!(db, options, build / set_build, config.build, reach => Reach::Units);
        for (hook, entries) in [(Hook::BeforeBir, config.before_bir), (Hook::BeforeLir, config.before_lir)] {
            let order: Vec<PluginSlot> =
                entries.into_iter().map(|entry| self.slot(db, hook, entry, &mut reach)).collect();
            let mut sorted = order.clone();
            sorted.sort_by_key(|slot| &slot.runner(db).name);
            let chain = options.chain(db, hook);
            update!(db, chain, order / set_order, order, reach => Reach::Units);
            update!(db, chain, sorted / set_sorted, sorted, reach => Reach::Units);
        }
        reach
    }

    fn slot(&mut self, db: &mut Database, hook: Hook, entry: ChainEntry, reach: &mut Reach) -> PluginSlot {
        let name: Arc<str> = entry.plugin.metadata().name.into();
        let runner = Arc::new(Runner {
            name: name.clone(),
            plugin: entry.plugin,
            timeout_ms: 0.into(),
            has_timed_out: false.into(),
        });
        let slot =
            *self.0.entry((hook, name)).or_insert_with(|| PluginSlot::new(db, runner.clone(), entry.args.clone()));
        if !Arc::ptr_eq(&slot.runner(db).plugin, &runner.plugin) {
            slot.set_runner(db).to(runner);
            *reach = Reach::Units.max(*reach);
        }
        update!(db, slot, args / set_args, entry.args, *reach => Reach::Units);
        slot.runner(db).timeout_ms.store(entry.timeout.as_millis().try_into().unwrap_or(u64::MAX), Ordering::Relaxed);
        slot
    }

    /// Gives the plugins that timed out another chance.
    pub fn forget_timeouts(&self, db: &Database) {
        self.0.values().for_each(|slot| slot.runner(db).has_timed_out.store(false, Ordering::Relaxed));
    }
}
