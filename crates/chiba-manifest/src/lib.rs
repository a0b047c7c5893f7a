//! Internal: reads manifests and lock files, and works out which sources, features and plugins a build has.
//!
//! It knows nothing of the compiler and does no I/O: the caller gives the text and the plugins that exist.

mod dependencies;
mod error;
mod features;
mod lock;
mod package;
mod plugins;
mod profiles;
mod reader;
mod snapshot;
mod sources;
mod workspace;

pub use dependencies::Dependency;
pub use error::{Error, ErrorKind, Label, Span};
pub use features::{DEFAULT_FEATURES, DefaultFeatures, Features, unify_features};
pub use lock::{Lock, Pin, is_commit};
pub use package::{Package, check_file_name, check_package_name};
pub use plugins::{
    Args, Available, Chains, Choices, DEFAULT_TIMEOUT, Enabled, GitReference, GitSource, Hook, LeftOut,
    PluginDependency, PluginSource, PluginTables, Plugins, Selection,
};
pub use profiles::{BaseProfile, Profiles};
pub use reader::Text;
pub use snapshot::{DefinitionPattern, SnapshotLayer, SnapshotTable};
pub use sources::{SOURCE_EXTENSION, SourceSet};
pub use workspace::Workspace;

pub const PACKAGE_FILE: &str = "chiba.toml";
pub const WORKSPACE_FILE: &str = "chiba.workspace.toml";
pub const LOCK_FILE: &str = "chiba.lock";
/// The folder of a package that builds write into.
pub const OUTPUT_FOLDER: &str = "target";

const SECTIONS: &[&str] =
    &["package", "include", "exclude", "features", "dependencies", "profile", "plugins", "workspace", "chiba"];

/// A package's manifest, checked as far as that is possible without knowing the plugins or other packages.
#[derive(Debug, Clone)]
pub struct Manifest {
    pub package: Package,
    pub sources: SourceSet,
    pub features: Features,
    /// In the order of the text.
    pub dependencies: Vec<Dependency>,
    pub profiles: Profiles,
    pub plugins: PluginTables,
    pub snapshot: Option<SnapshotTable>,
}

impl Manifest {
    /// Reads a `chiba.toml` that lies in a folder named `folder`. The errors come in the order of the text.
    pub fn parse(text: &str, folder: &str) -> Result<Self, Vec<Error>> {
        reader::read_document(text, SECTIONS, |reader, document| {
            if let Some((key, _)) = document.get_key_value("workspace") {
                let error = Error::new(ErrorKind::UnknownKey, "a package's manifest has no `workspace`", key.span());
                reader.errors.push(error.with_help(format!("a workspace is described in `{WORKSPACE_FILE}`")));
            }
            Self {
                package: Package::read(reader, document.get("package"), folder),
                sources: SourceSet::read(reader, document),
                features: Features::read(reader, document),
                dependencies: Dependency::read_all(reader, document.get("dependencies")),
                profiles: Profiles::read(reader, document.get("profile")),
                plugins: PluginTables::read(reader, document),
                snapshot: SnapshotTable::read(reader, document),
            }
        })
    }
}
