//! Warns of a `when` that can never hold, which would switch its plugin off without a word.

use chiba_manifest::{Choices, PluginTables};
use chiba_pipeline::Diagnostic;

use super::graph::{Graph, PackageNode};
use super::{File, Kind};
use crate::args::Target;
use crate::problem;

/// Only for the manifests of the packages that the command names, and their workspace's.
pub fn idle_conditions(graph: &Graph, kind: &Kind) -> Vec<Diagnostic> {
    let names: Vec<String> = Target::ALL.into_iter().flat_map(Target::names).collect();
    let targets: Vec<&str> = names.iter().map(String::as_str).collect();
    let check = |file: &File, tables: &PluginTables, features: Option<Vec<&str>>| {
        let choices = Choices { targets: &targets, features: features.as_deref() };
        file.diagnostics(tables.chains.iter().flat_map(|chains| chains.idle_conditions(choices)).collect())
    };
    let named = graph.named.iter().map(|name| &graph.packages[name]);
    let shared = graph.workspace.iter().flat_map(|workspace| {
        // A member that is built by itself does not know the others' features.
        let features = (*kind == Kind::Workspace).then(|| named.clone().flat_map(features_of).collect());
        check(&workspace.file, &workspace.manifest.plugins, features)
    });
    let own = named.clone().flat_map(|node| check(&node.file, &node.manifest.plugins, Some(features_of(node))));
    shared.chain(own).map(problem::as_warning).collect()
}

fn features_of(node: &PackageNode) -> Vec<&str> {
    node.manifest.features.names().collect()
}
