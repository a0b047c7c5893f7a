//! Turns a configuration into inputs, setting only those that differ.

use std::collections::BTreeMap;
use std::sync::Arc;

use chiba_lower::HeapAccess;
use chiba_native::OptLevel;
use chiba_plugin::{Build, Hook, Source};
use chiba_sema::{Conditions, Db as _, Package, Standing};
use salsa::Setter;

use super::files::Files;
use super::plugins::{PluginSlots, set_chain};
use crate::config::{Allocator, ChainEntry, Config, Lowering, Optimization, PackageConfig, PackageName, is_for_wasm};
use crate::database::{Database, Db, Lane};

/// The prelude's feature that selects its checking allocator.
const CHECKED_ALLOCATOR: &str = "checked-allocator";
const HOOKS: [Hook; 2] = [Hook::BeforeBir, Hook::BeforeLir];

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
pub(super) use update;

pub(crate) struct Packages {
    pub root: Package,
    prelude: Package,
    /// One that has left the configuration stays here, with no files.
    others: BTreeMap<PackageName, (Package, Lane)>,
    /// The sources that a plugin ships are a package, by the plugin's name.
    of_plugins: BTreeMap<String, Package>,
    pub plugins: PluginSlots,
}

fn new_package(db: &Database, name: &str, standing: Standing) -> Package {
    Package::new(db, name.into(), standing, Conditions::default(), Vec::new())
}

impl Packages {
    pub fn new(db: &mut Database, files: &mut Files) -> Self {
        let (root, prelude) = (new_package(db, "", Standing::Root), new_package(db, "std", Standing::Prelude));
        chiba_sema::PRELUDE.iter().for_each(|&(path, text)| files.set(db, path, prelude, text.into()));
        Self { root, prelude, others: BTreeMap::new(), of_plugins: BTreeMap::new(), plugins: PluginSlots::default() }
    }

    pub fn named(&self) -> impl Iterator<Item = (&PackageName, Package)> {
        self.others.iter().map(|(name, &(package, _))| (name, package))
    }

    pub fn get(&mut self, db: &Database, name: &PackageName) -> (Package, Lane) {
        *self
            .others
            .entry(name.clone())
            .or_insert_with(|| (new_package(db, &name.0, Standing::Dependency), Lane::empty(db)))
    }

    pub fn configure(&mut self, db: &mut Database, files: &mut Files, config: &Config) -> Reach {
        let (settings, options) = (db.world().settings, db.shared().options);
        let mut reach = Reach::Nothing;
        update!(db, settings, attributes / set_attributes, config.attributes.clone(), reach => Reach::Everything);
        let level = if config.optimization == Optimization::Release { OptLevel::Speed } else { OptLevel::None };
        update!(db, options, opt_level / set_opt_level, level, reach => Reach::Units);
        let is_inline = level == OptLevel::Speed && config.allocator == Allocator::Fast;
        let heap = if is_inline { HeapAccess::Inline } else { HeapAccess::Calls };
        update!(db, options, heap / set_heap, heap, reach => Reach::Units);

        let prelude_features =
            Vec::from_iter((config.allocator == Allocator::Checked).then(|| CHECKED_ALLOCATOR.into()));
        reach = reach.max(self.describe(db, self.prelude, config, &prelude_features, &[]));
        reach = reach.max(self.describe(db, self.root, config, &config.build.features, &config.dependencies));
        update!(db, self.root, name / set_name, config.build.package.clone(), reach => Reach::Everything);
        let root = options.root(db);
        update!(db, root, build / set_build, Arc::new(config.build.clone()), reach => Reach::Units);
        for (hook, entries) in HOOKS.into_iter().zip([&config.before_bir, &config.before_lir]) {
            let order = self.plugins.of(db, None, hook, entries, &mut reach);
            set_chain(db, root, hook, order, &mut reach);
        }

        let mut packages: Vec<&PackageConfig> = config.packages.iter().collect();
        packages.sort_by_key(|package| &package.name);
        let lanes: Vec<_> =
            packages.into_iter().map(|package| self.configure_other(db, config, package, &mut reach)).collect();
        let has_left = |(package, _): &&(Package, Lane)| lanes.iter().all(|(other, _)| other != package);
        self.others.values().filter(has_left).for_each(|&(package, _)| files.retain(db, package, |_| false));
        update!(db, options, other_lanes / set_other_lanes, lanes, reach => Reach::Units);
        reach.max(self.add_shipped_sources(db, files, config))
    }

    fn describe(
        &mut self,
        db: &mut Database,
        package: Package,
        config: &Config,
        features: &[String],
        dependencies: &[PackageName],
    ) -> Reach {
        let mut reach = Reach::Nothing;
        let backend = if is_for_wasm(&config.build) { "wasm" } else { "native" };
        let conditions =
            Conditions { backend: backend.into(), target: config.build.target.clone(), features: features.to_vec() };
        let dependencies: Vec<Package> = dependencies.iter().map(|name| self.get(db, name).0).collect();
        update!(db, package, conditions / set_conditions, conditions, reach => Reach::Everything);
        update!(db, package, dependencies / set_dependencies, dependencies, reach => Reach::Everything);
        reach
    }

    fn configure_other(
        &mut self,
        db: &mut Database,
        config: &Config,
        own: &PackageConfig,
        reach: &mut Reach,
    ) -> (Package, Lane) {
        let (package, lane) = self.get(db, &own.name);
        *reach = self.describe(db, package, config, &own.features, &own.dependencies).max(*reach);
        let standing = if own.lowering == Lowering::All { Standing::Member } else { Standing::Dependency };
        update!(db, package, standing / set_standing, standing, *reach => Reach::Everything);
        let Build { target, profile, .. } = config.build.clone();
        let build = Build::new(own.name.to_string(), target, profile, own.features.clone());
        update!(db, lane, build / set_build, Arc::new(build), *reach => Reach::Units);
        for hook in HOOKS {
            let mut order = db.shared().options.root(db).chain(db, hook).order(db).clone();
            if let Some(chains) = &own.chains {
                let entries = if hook == Hook::BeforeBir { &chains.before_bir } else { &chains.before_lir };
                let slots = self.plugins.of(db, Some(&own.name), hook, entries, reach);
                order.retain(|slot| slot.runner(db).has_link_step);
                order.splice(..0, slots.into_iter().filter(|slot| !slot.runner(db).has_link_step));
            }
            set_chain(db, lane, hook, order, reach);
        }
        (package, lane)
    }

    fn add_shipped_sources(&mut self, db: &mut Database, files: &mut Files, config: &Config) -> Reach {
        let chains = config.packages.iter().filter_map(|package| package.chains.as_ref());
        let others = chains.flat_map(|chains| chains.before_bir.iter().chain(&chains.before_lir));
        // Of two plugins with one name, the root's ships its sources.
        let entries = others.chain(&config.before_bir).chain(&config.before_lir);
        let describe = |entry: &ChainEntry| {
            Some(entry.plugin.metadata()).filter(|it| !it.sources.is_empty()).map(|it| (it.name, it.sources))
        };
        let shipped: BTreeMap<String, Vec<Source>> = entries.filter_map(describe).collect();
        for name in shipped.keys() {
            self.of_plugins
                .entry(name.clone())
                .or_insert_with(|| new_package(db, &format!("plugin {name}"), Standing::Dependency));
        }
        let mut reach = Reach::Nothing;
        for (name, package) in self.of_plugins.clone() {
            let sources = shipped.get(&name).into_iter().flatten();
            let sources: BTreeMap<String, &str> =
                sources.map(|source| (format!("<{name}>/{}", source.name), &*source.text)).collect();
            files.retain(db, package, |path| sources.contains_key(path));
            sources.iter().for_each(|(path, &text)| files.set(db, path, package, text.into()));
            reach = reach.max(self.describe(db, package, config, &[], &[]));
        }
        reach
    }
}
