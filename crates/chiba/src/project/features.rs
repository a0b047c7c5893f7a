//! Which features the command line turns on.

use std::collections::{BTreeMap, BTreeSet};

use chiba_manifest::{DEFAULT_FEATURES, Error, ErrorKind, unify_features};
use chiba_pipeline::Diagnostic;

use super::Kind;
use super::graph::Graph;
use super::reading::File;
use crate::args::Options;

/// Those of each package in the build of `root`.
pub fn enabled(
    options: &Options,
    graph: &Graph,
    kind: &Kind,
    root: &str,
) -> Result<BTreeMap<String, Vec<String>>, Vec<Diagnostic>> {
    let asked: BTreeSet<_> = options.features().into_iter().collect();
    // A lone file declares no features, so it has just those that are asked for.
    if let Kind::LoneFile(_) = kind {
        return Ok([(root.to_owned(), asked.into_iter().collect())].into());
    }
    let (mut requests, mut errors) = (Vec::new(), Vec::new());
    requests.extend((!options.no_default_features).then_some((root, DEFAULT_FEATURES)));
    for feature in &asked {
        match feature_requests(graph, kind, feature) {
            Ok(more) => requests.extend(more),
            Err(error) => errors.push(error),
        }
    }
    if !errors.is_empty() {
        return Err(File::default().diagnostics(errors));
    }
    let unified = unify_features(root, &requests, |name| &graph.packages[name].manifest);
    Ok(unified.into_iter().map(|(name, features)| (name.to_owned(), features)).collect())
}

/// The packages and features that one word of `--features` stands for.
fn feature_requests<'a>(graph: &'a Graph, kind: &Kind, word: &'a str) -> Result<Vec<(&'a str, &'a str)>, Error> {
    let unknown = |message| Error::unplaced(ErrorKind::UnknownFeature, message);
    if let Some((package, feature)) = word.split_once('/') {
        let names: Vec<_> = graph.packages.keys().map(String::as_str).collect();
        let node = graph.packages.get(package);
        let node =
            node.ok_or_else(|| unknown(format!("the build has no package `{package}`")).suggesting(package, &names))?;
        return node
            .manifest
            .features
            .check(&format!("the package `{package}`"), feature)
            .map(|()| vec![(package, feature)]);
    }
    let named = graph.named.iter().map(|name| (name.as_str(), &graph.packages[name].manifest.features));
    let requests: Vec<_> = named.clone().filter(|(_, it)| it.declares(word)).map(|(name, _)| (name, word)).collect();
    if !requests.is_empty() {
        return Ok(requests);
    }
    let known: BTreeSet<_> = named.flat_map(|(_, features)| features.names()).collect();
    let owner = if *kind == Kind::Workspace { "no member has a" } else { "the package has no" };
    Err(unknown(format!("{owner} feature `{word}`"))
        .with_help("features are declared under `[features]` in the manifest")
        .suggesting(word, &Vec::from_iter(known)))
}
