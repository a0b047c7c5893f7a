//! Joins the manifests and the command line into what one root is built with.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chiba_lsp::Trust;
use chiba_manifest::{BaseProfile, Chains, DEFAULT_TIMEOUT, Enabled, Error, ErrorKind, Plugins, Selection};
use chiba_pipeline::{
    Allocator, ChainEntry, Config, Diagnostic, Digest, Lowering, Optimization, PackageConfig, PackageName,
};
use chiba_plugin::Build;

use super::graph::{Graph, PackageNode};
use super::reading::File;
use super::{Kind, features};
use crate::Process;
use crate::args::{Options, Target};
use crate::catalog::{Catalog, Registered};
use crate::editor::Verdicts;

const WASM_PLUGIN: &str = "wasm";

/// What the command line contributes.
#[derive(Clone)]
pub struct Settings {
    pub options: Options,
    /// The plugins that need no entry in a manifest.
    pub catalog: Catalog,
    pub process: Process,
    pub purpose: Purpose,
    /// Without it, each check of a plugin's arguments is waited for.
    pub verdicts: Option<Arc<Verdicts>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Building,
    /// Nothing is written into the project.
    Editing(Trust),
}

/// A root, and all the packages that it needs.
pub struct Plan<'a> {
    graph: &'a Graph,
    pub root: PackagePlan<'a>,
    pub dependencies: Vec<PackagePlan<'a>>,
}

pub struct PackagePlan<'a> {
    pub name: &'a str,
    pub node: &'a PackageNode,
    pub features: Vec<String>,
    /// `None` if it has no chain, or goes through the root's.
    pub chains: Option<(ChainOwner, Chains<'a, Registered>)>,
}

/// Whose manifest a chain is written in, if any.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChainOwner {
    Package,
    Workspace,
    /// No manifest has a chain, and the target needs one.
    Target,
}

impl Settings {
    pub fn plan<'a>(&self, graph: &'a Graph, kind: &Kind, root: &str) -> Result<Plan<'a>, Vec<Diagnostic>> {
        self.plan_with(graph, kind, root, |root| match self.options.target {
            Target::Native => Ok(root),
            Target::Wasm => root.with_link_step(graph),
        })
    }

    /// For running one plugin, which needs no link step on any target.
    pub fn plan_unlinked<'a>(&self, graph: &'a Graph, kind: &Kind, root: &str) -> Result<Plan<'a>, Vec<Diagnostic>> {
        self.plan_with(graph, kind, root, Ok)
    }

    fn plan_with<'a>(
        &self,
        graph: &'a Graph,
        kind: &Kind,
        root: &str,
        complete: impl FnOnce(PackagePlan<'a>) -> Result<PackagePlan<'a>, Vec<Diagnostic>>,
    ) -> Result<Plan<'a>, Vec<Diagnostic>> {
        let mut features = features::enabled(&self.options, graph, kind, root)?;
        let root = self.package_plan(graph, root, features.remove(root).unwrap_or_default()).and_then(complete);
        let others = features.into_iter().map(|(name, features)| self.package_plan(graph, &name, features));
        let (mut dependencies, mut errors) = (Vec::new(), Vec::new());
        for other in others {
            match (other, &root) {
                (Ok(other), Ok(root)) => match other.under(root, graph) {
                    Ok(other) => dependencies.push(other),
                    Err(more) => errors.extend(more),
                },
                (other, _) => errors.extend(other.err().into_iter().flatten()),
            }
        }
        match root {
            Ok(root) if errors.is_empty() => Ok(Plan { graph, root, dependencies }),
            root => Err(root.err().into_iter().flatten().chain(errors).collect()),
        }
    }

    /// What is left of a plan whose chains have errors.
    pub fn plan_without_plugins<'a>(&self, graph: &'a Graph, kind: &Kind, root: &str) -> Option<Plan<'a>> {
        let mut features = features::enabled(&self.options, graph, kind, root).ok()?;
        let bare = |name: &str, features| {
            let node = &graph.packages[name];
            PackagePlan { name: &node.manifest.package.name, node, features, chains: None }
        };
        let root = bare(root, features.remove(root).unwrap_or_default());
        Some(Plan { graph, root, dependencies: features.into_iter().map(|(name, it)| bare(&name, it)).collect() })
    }

    fn package_plan<'a>(
        &self,
        graph: &'a Graph,
        name: &str,
        features: Vec<String>,
    ) -> Result<PackagePlan<'a>, Vec<Diagnostic>> {
        let (node, names) = (&graph.packages[name], self.options.target.names());
        let target: Vec<_> = names.iter().map(String::as_str).collect();
        let selection = Selection { profile: self.options.profile(), target: &target, features: &features };
        let chains = written_chains(graph, node).map(|(owner, file, plugins)| {
            let chains = plugins.resolve(node.catalog.plugins(), selection);
            chains.map(|chains| (owner, chains)).map_err(|errors| file.diagnostics(errors))
        });
        Ok(PackagePlan { name: &node.manifest.package.name, node, chains: chains.transpose()?, features })
    }

    pub fn config(&self, plan: &Plan<'_>) -> Config {
        let Plan { graph, root, dependencies } = plan;
        let (options, profile) = (&self.options, self.options.profile());
        let inherited = || graph.workspace_of(root.node)?.manifest.profiles.base_of(profile);
        let chains = root.session_chains().unwrap_or_default();
        let catalogs = std::iter::once(root).chain(dependencies).map(|package| &package.node.catalog);
        let package = |plan: &PackagePlan<'_>| PackageConfig {
            name: PackageName(plan.name.into()),
            lowering: if graph.named.contains(plan.name) { Lowering::All } else { Lowering::OnDemand },
            features: plan.features.clone(),
            dependencies: plan.dependency_names(),
            chains: plan.session_chains(),
        };
        Config {
            build: Build::new(root.name.to_owned(), options.target.triple(), profile.to_owned(), root.features.clone()),
            optimization: match root.node.manifest.profiles.base_of(profile).or_else(inherited).unwrap_or_default() {
                BaseProfile::Dev => Optimization::Dev,
                BaseProfile::Release => Optimization::Release,
            },
            allocator: if options.check_memory { Allocator::Checked } else { Allocator::Fast },
            before_bir: chains.before_bir,
            before_lir: chains.before_lir,
            attributes: Vec::from_iter(catalogs.flat_map(Catalog::attributes).collect::<BTreeSet<_>>()),
            dependencies: root.dependency_names(),
            packages: dependencies.iter().map(package).collect(),
        }
    }
}

impl Plan<'_> {
    /// The package at each place; `None` is the root.
    pub fn owners(&self) -> BTreeMap<String, Option<PackageName>> {
        let others = self.dependencies.iter().map(|it| (it.node.place.clone(), Some(PackageName(it.name.into()))));
        others.chain([(self.root.node.place.clone(), None)]).collect()
    }
}

impl PackagePlan<'_> {
    /// Makes sure that a root's chain can link a module, which the default path cannot.
    fn with_link_step(self, graph: &Graph) -> Result<Self, Vec<Diagnostic>> {
        let Some(((_, chains), (_, file, _))) = self.chains.as_ref().zip(written_chains(graph, self.node)) else {
            let enabled = |plugin| Enabled { plugin, args: Default::default(), timeout: DEFAULT_TIMEOUT, span: 0..0 };
            let before_lir = self.node.catalog.find(WASM_PLUGIN).map(enabled).into_iter().collect();
            let chains = Chains { before_bir: Vec::new(), before_lir, left_out: Vec::new() };
            return Ok(Self { chains: Some((ChainOwner::Target, chains)), ..self });
        };
        // The entry is offered at no other hook.
        if chains.before_lir.iter().any(|it| it.plugin.metadata.has_link_step) {
            return Ok(self);
        }
        let message = format!("no plugin in the chain of `{}` can link a WebAssembly module", self.name);
        let error = match chains.before_lir.last().or(chains.before_bir.last()) {
            Some(last) => Error::new(ErrorKind::NoLinkStep, message, last.span.clone()),
            None => Error::unplaced(ErrorKind::NoLinkStep, message),
        };
        let help = if chains.left_out.iter().any(|it| it.plugin.metadata.name == WASM_PLUGIN) {
            format!("the `when` of `{WASM_PLUGIN}` in `{}` leaves it out of this build", file.name)
        } else {
            let lines = format!("[[chiba.plugins.before-lir]]\nname = \"{WASM_PLUGIN}\"");
            format!("add these lines to `{}`, and the name to `order` if there is one:\n{lines}", file.name)
        };
        Err(file.diagnostics(vec![error.with_help(help)]))
    }

    /// Fits a dependency's chain to its root's.
    fn under(self, root: &Self, graph: &Graph) -> Result<Self, Vec<Diagnostic>> {
        let (Some((owner, chains)), Some((_, file, _))) = (&self.chains, written_chains(graph, self.node)) else {
            return Ok(self);
        };
        let errors = chains.check_outside_root(self.name, root.name);
        match (owner, &root.chains) {
            _ if errors.is_empty() => Ok(self),
            // The workspace's chain is the root's too, so one call can cover both packages.
            (ChainOwner::Workspace, Some((ChainOwner::Workspace, of_root))) if are_same(chains, of_root) => {
                Ok(Self { chains: None, ..self })
            }
            _ => Err(file.diagnostics(errors)),
        }
    }

    fn session_chains(&self) -> Option<chiba_pipeline::Chains> {
        let (_, chains) = self.chains.as_ref()?;
        let entry = |enabled: &Enabled<'_, Registered>| ChainEntry {
            plugin: enabled.plugin.plugin.clone(),
            code: enabled.plugin.process.as_ref().map(|process| Digest::of(&process.code_hash())),
            args: enabled.args.clone(),
            timeout: enabled.timeout,
        };
        let [before_bir, before_lir] =
            [&chains.before_bir, &chains.before_lir].map(|it| it.iter().map(entry).collect());
        Some(chiba_pipeline::Chains { before_bir, before_lir })
    }

    fn dependency_names(&self) -> Vec<PackageName> {
        let names = self.node.manifest.dependencies.iter().map(|it| PackageName(it.name.value.as_str().into()));
        Vec::from_iter(names.collect::<BTreeSet<_>>())
    }
}

fn written_chains<'a>(graph: &'a Graph, node: &'a PackageNode) -> Option<(ChainOwner, &'a File, &'a Plugins)> {
    if let Some(plugins) = &node.manifest.plugins.chains {
        return Some((ChainOwner::Package, &node.file, plugins));
    }
    let workspace = graph.workspace_of(node)?;
    Some((ChainOwner::Workspace, &workspace.file, workspace.manifest.plugins.chains.as_ref()?))
}

fn are_same(a: &Chains<'_, Registered>, b: &Chains<'_, Registered>) -> bool {
    let keys = |chains: &Chains<'_, Registered>| {
        let key = |it: &Enabled<'_, Registered>| (it.span.clone(), it.plugin.origin.clone());
        chains.before_bir.iter().chain(&chains.before_lir).map(key).collect::<Vec<_>>()
    };
    keys(a) == keys(b)
}
