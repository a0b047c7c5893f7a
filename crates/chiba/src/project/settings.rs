//! Joins the manifest and the command line into a session's configuration.

use std::path::Path;
use std::sync::Arc;

use chiba_manifest::{DefaultFeatures, Enabled, Manifest, PACKAGE_FILE, Package, Plugins, Selection};
use chiba_pipeline::{Allocator, ChainEntry, Config, Diagnostic, Optimization};
use chiba_plugin::Build;

use crate::args::{Options, RELEASE_PROFILE};
use crate::catalog::{Catalog, Registered};
use crate::problem;

/// What the command line contributes.
pub struct Settings {
    pub options: Options,
    pub catalog: Catalog,
}

impl Settings {
    /// A lone file declares no features, so it has just those that are asked for.
    pub fn for_lone_file(&self, file: &Path) -> Result<Config, Vec<Diagnostic>> {
        let package = Package::named_after(&file.file_stem().unwrap_or_default().to_string_lossy());
        let mut features = self.options.features();
        features.sort_unstable();
        features.dedup();
        self.config(package.name, features, &Plugins::default()).map_err(|errors| diagnostics(errors, &Arc::default()))
    }

    pub fn for_package(&self, root: &Path, text: &Arc<str>) -> Result<(Config, Manifest), Vec<Diagnostic>> {
        self.read_manifest(root, text).map_err(|errors| diagnostics(errors, text))
    }

    fn read_manifest(&self, root: &Path, text: &str) -> Result<(Config, Manifest), Vec<chiba_manifest::Error>> {
        let folder = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let manifest = Manifest::parse(text, &folder.file_name().unwrap_or_default().to_string_lossy())?;
        let defaults = if self.options.no_default_features { DefaultFeatures::Off } else { DefaultFeatures::On };
        let features = manifest.features.enable(&self.options.features(), defaults)?;
        Ok((self.config(manifest.package.name.clone(), features, &manifest.plugins)?, manifest))
    }

    fn config(
        &self,
        package: String,
        features: Vec<String>,
        plugins: &Plugins,
    ) -> Result<Config, Vec<chiba_manifest::Error>> {
        let (profile, target) = (self.options.profile(), self.options.target);
        let triple = target.triple();
        let selection = Selection { profile, target: &[target.name(), &triple], features: &features };
        let chains = plugins.resolve(self.catalog.plugins(), selection)?;
        Ok(Config {
            build: Build::new(package, triple, profile.to_owned(), features),
            optimization: if profile == RELEASE_PROFILE { Optimization::Release } else { Optimization::Dev },
            allocator: if self.options.check_memory { Allocator::Checked } else { Allocator::Fast },
            before_bir: chains.before_bir.into_iter().map(chain_entry).collect(),
            before_lir: chains.before_lir.into_iter().map(chain_entry).collect(),
            attributes: self.catalog.attributes(),
            ..Config::default()
        })
    }
}

fn chain_entry(enabled: Enabled<'_, Registered>) -> ChainEntry {
    ChainEntry { plugin: enabled.plugin.plugin.clone(), args: enabled.args, timeout: enabled.timeout }
}

fn diagnostics(errors: Vec<chiba_manifest::Error>, text: &Arc<str>) -> Vec<Diagnostic> {
    let label = |label: chiba_manifest::Label| problem::label(PACKAGE_FILE, text, label.span, label.text);
    let diagnostic = |error: chiba_manifest::Error| Diagnostic {
        labels: error.labels.into_iter().map(label).collect(),
        help: error.help,
        ..*problem::error(error.kind.code(), error.message)
    };
    errors.into_iter().map(diagnostic).collect()
}
