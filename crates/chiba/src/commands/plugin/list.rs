//! `chiba plugin list`.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use chiba_manifest::{Enabled, Hook};
use chiba_pipeline::Diagnostic;
use chiba_plugin::Args;
use serde::Serialize;

use crate::catalog::Registered;
use crate::driver::Driver;
use crate::project::{ChainOwner, PackagePlan};
use crate::report::{Reporter, Verdict};
use crate::status::Status;

/// The chains of one package in the build of one root.
#[derive(Serialize)]
#[serde(tag = "kind", rename = "chain")]
struct Chain<'a> {
    package: &'a str,
    root: &'a str,
    from: Provenance,
    features: &'a [String],
    plugins: Vec<Entry<'a>>,
    left_out: Vec<LeftOut<'a>>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Provenance {
    Package,
    Workspace,
    Target,
    Root,
    None,
}

#[derive(Serialize)]
struct Entry<'a> {
    hook: &'static str,
    #[serde(flatten)]
    plugin: Identity<'a>,
    args: &'a Args,
    timeout_ms: u64,
}

#[derive(Serialize)]
struct LeftOut<'a> {
    hook: &'static str,
    #[serde(flatten)]
    plugin: Identity<'a>,
    when: Args,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename = "available")]
struct Available<'a> {
    #[serde(flatten)]
    plugin: Identity<'a>,
    hooks: Vec<&'static str>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Identity<'a> {
    name: &'a str,
    version: &'a str,
    source: String,
    scope: &'static str,
}

pub fn print(driver: &Driver, reporter: &Reporter) -> Result<Status, Vec<Diagnostic>> {
    let (graph, mut plans, mut reports) = (driver.graph()?, Vec::new(), Vec::new());
    for root in graph.tops() {
        match driver.settings.plan(graph, &driver.project.kind, &root) {
            Ok(plan) => plans.push(plan),
            Err(errors) => reports.push(errors),
        }
    }
    if !reports.is_empty() {
        return Err(Verdict::merged(reports).diagnostics);
    }
    let mut shown = BTreeSet::new();
    for plan in &plans {
        for package in std::iter::once(&plan.root).chain(&plan.dependencies) {
            let chain = Chain::of(package, &plan.root);
            reporter.result(&chain);
            let plugins = chain.plugins.into_iter().map(|it| it.plugin);
            shown.extend(plugins.chain(chain.left_out.into_iter().map(|it| it.plugin)));
        }
    }
    let catalogs = graph.packages.values().map(|node| &node.catalog);
    let others = catalogs.flat_map(|catalog| catalog.plugins()).map(|plugin| Available {
        plugin: Identity::of(plugin),
        hooks: plugin.metadata.hooks.iter().map(|hook| hook.name()).collect(),
    });
    let others: BTreeSet<_> = others.filter(|other| !shown.contains(&other.plugin)).collect();
    if !others.is_empty() {
        reporter.heading("also available");
    }
    others.iter().for_each(|other| reporter.result(other));
    Ok(Status::Success)
}

impl<'a> Chain<'a> {
    fn of(package: &'a PackagePlan<'a>, root: &'a PackagePlan<'a>) -> Self {
        let (from, owner) = match (&package.chains, &root.chains) {
            (Some((ChainOwner::Package, _)), _) => (Provenance::Package, package),
            (Some((ChainOwner::Workspace, _)), _) => (Provenance::Workspace, package),
            (Some((ChainOwner::Target, _)), _) => (Provenance::Target, package),
            (None, Some(_)) => (Provenance::Root, root),
            (None, None) => (Provenance::None, root),
        };
        let mut plugins = Vec::new();
        for hook in Hook::ALL {
            // Only the root configures a plugin with a link step, and its entry ends every other chain.
            let is_kept = |it: &&Enabled<'_, Registered>| owner.name == root.name || !it.plugin.metadata.has_link_step;
            let imposed = enabled(root, hook).iter().filter(|it| !is_kept(it));
            plugins.extend(enabled(owner, hook).iter().filter(is_kept).chain(imposed).map(|it| Entry {
                hook: hook.name(),
                plugin: Identity::of(it.plugin),
                args: &it.args,
                timeout_ms: it.timeout.as_millis().try_into().unwrap_or(u64::MAX),
            }));
        }
        let left_out = owner.chains.iter().flat_map(|(_, chains)| &chains.left_out).map(|it| LeftOut {
            hook: it.hook.name(),
            plugin: Identity::of(it.plugin),
            when: it.when.iter().map(|(key, value)| ((*key).to_owned(), value.as_str().into())).collect(),
        });
        let (features, left_out) = (&package.features, left_out.collect());
        Self { package: package.name, root: root.name, from, features, plugins, left_out }
    }
}

fn enabled<'a>(package: &'a PackagePlan<'a>, hook: Hook) -> &'a [Enabled<'a, Registered>] {
    match (&package.chains, hook) {
        (None, _) => &[],
        (Some((_, chains)), Hook::BeforeBir) => &chains.before_bir,
        (Some((_, chains)), Hook::BeforeLir) => &chains.before_lir,
    }
}

impl<'a> Identity<'a> {
    fn of(plugin: &'a Registered) -> Self {
        let Registered { metadata, origin, .. } = plugin;
        Self {
            name: &metadata.name,
            version: &metadata.version,
            source: origin.to_string(),
            scope: metadata.scope.name(),
        }
    }
}

impl Display for Chain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.package)?;
        if self.package != self.root {
            write!(f, ", as a dependency of {}", self.root)?;
        }
        f.write_str(match self.from {
            Provenance::Package => ": its own chain\n",
            Provenance::Workspace => ": the workspace's chain\n",
            Provenance::Target => ": the target's default chain\n",
            Provenance::Root => ": the root's chain\n",
            Provenance::None => ": no plugins\n",
        })?;
        for Entry { hook, plugin, args, .. } in &self.plugins {
            let args = if args.is_empty() { String::new() } else { format!(" args {}", as_json(args)) };
            writeln!(f, "  {hook}  {plugin}{args}")?;
        }
        self.left_out.iter().try_for_each(|LeftOut { hook, plugin, when }| {
            writeln!(f, "  left out    {plugin} runs at {hook} when {}", as_json(when))
        })
    }
}

impl Display for Available<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  {} for {}", self.plugin, self.hooks.join(", "))
    }
}

impl Display for Identity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({}, {} scope)", self.name, self.version, self.source, self.scope)
    }
}

fn as_json(table: &Args) -> serde_json::Value {
    table.clone().into()
}
