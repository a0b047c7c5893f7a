//! When each part of the configuration last changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use chiba_digest::Digest;
use chiba_plugin::Hook;

use super::{History, Origin, PluginChange, Setting, Time, Trace};
use crate::config::{ChainEntry, Config};

/// The one that now comes first, and the other.
type Swap = [Arc<str>; 2];

/// A package, or `None` for the root.
type Owner = Option<Arc<str>>;

#[derive(Default)]
pub(super) struct Settings {
    outline: Outline,
    /// Each origin is here once.
    changes: Vec<(Time, Origin)>,
    /// When two plugins last changed places.
    swaps: BTreeMap<(Hook, Swap), Time>,
}

#[derive(Default)]
struct Outline {
    digests: Vec<(Setting, Digest)>,
    features: BTreeMap<Owner, Vec<String>>,
    chains: BTreeMap<(Owner, Hook), Vec<Arc<str>>>,
}

impl Outline {
    fn of(config: &Config) -> Self {
        let (build, mut outline) = (&config.build, Self::default());
        let others = config.packages.iter();
        let packages: Vec<_> = others.map(|package| (&package.name, package.lowering, &package.dependencies)).collect();
        outline.digests = vec![
            (Setting::Target, Digest::of(&build.target)),
            (Setting::Packages, Digest::of(&(&build.package, &config.dependencies, packages))),
        ];
        let mut add = |package: Option<Arc<str>>, features: &[String], chains: [&[ChainEntry]; 2]| {
            for (hook, chain) in [Hook::BeforeBir, Hook::BeforeLir].into_iter().zip(chains) {
                let names = chain.iter().map(|entry| entry.plugin.metadata().name.into());
                outline.chains.insert((package.clone(), hook), names.collect());
            }
            outline.features.insert(package, features.to_vec());
        };
        let of_root: [&[ChainEntry]; 2] = [&config.before_bir, &config.before_lir];
        add(None, &build.features, of_root);
        for package in &config.packages {
            let chains = package.chains.as_ref().map_or(of_root, |own| [&own.before_bir, &own.before_lir]);
            add(Some(package.name.0.clone()), &package.features, chains);
        }
        outline
    }

    fn changes_since(&self, old: &Self) -> Vec<Origin> {
        let settings = self.digests.iter().zip(&old.digests).filter(|(new, old)| new != old);
        let mut changes: Vec<Origin> = settings.map(|(&(setting, _), _)| Origin::Setting(setting)).collect();
        if self.features.iter().any(|(package, new)| old.features.get(package).is_some_and(|old| old != new)) {
            changes.push(Origin::Setting(Setting::Features));
        }
        for (key, new) in &self.chains {
            let Some(old) = old.chains.get(key) else { continue };
            for (these, others, change) in [(new, old, PluginChange::Enabled), (old, new, PluginChange::Disabled)] {
                let lone = these.iter().filter(|name| !others.contains(name));
                changes.extend(lone.map(|name| Origin::Plugin { name: name.clone(), change }));
            }
        }
        changes
    }

    fn swaps_since(&self, old: &Self) -> Vec<(Hook, Swap)> {
        let mut swaps = Vec::new();
        for (key @ (_, hook), new) in &self.chains {
            let place = |name: &Arc<str>| old.chains.get(key)?.iter().position(|other| other == name);
            for (index, first) in new.iter().enumerate() {
                let was_before = |second: &&Arc<str>| place(second).zip(place(first)).is_some_and(|(a, b)| a < b);
                swaps.extend(new[index..].iter().filter(was_before).map(|it| (*hook, [first.clone(), it.clone()])));
            }
        }
        swaps
    }
}

impl History {
    pub fn configure(&mut self, config: &Config) {
        let (outline, Settings { outline: old, changes, swaps }) = (Outline::of(config), &mut self.settings);
        let next = Time(self.now.0 + 1);
        swaps.extend(outline.swaps_since(old).into_iter().map(|swap| (swap, next)));
        for origin in outline.changes_since(old).into_iter().filter(|_| self.now > Time::default()) {
            changes.retain(|(_, other)| *other != origin);
            changes.push((next, origin));
        }
        *old = outline;
    }
}

impl Settings {
    fn matching(&self, time: Time, accept: impl Fn(&Origin) -> bool) -> Trace {
        self.changes.iter().filter(|(seen, origin)| *seen > time && accept(origin)).cloned().collect()
    }

    /// The changes that can add, remove or replace a definition without an edit.
    pub fn of_sources_since(&self, time: Time) -> Trace {
        self.matching(time, |origin| matches!(origin, Origin::Setting(_)))
    }

    pub fn plugin_since(&self, name: &Arc<str>, change: PluginChange, time: Time) -> Trace {
        let wanted = Origin::Plugin { name: name.clone(), change };
        self.matching(time, |origin| *origin == wanted)
    }

    /// A new order counts only for the pairs of plugins that `matters` accepts.
    pub fn order_since(&self, hook: Hook, time: Time, matters: impl Fn(&Swap) -> bool) -> Trace {
        let swaps = self.swaps.iter().filter(|((at, swap), seen)| *at == hook && **seen > time && matters(swap));
        swaps.map(|(_, &seen)| (seen, Origin::Order(hook))).collect()
    }
}
