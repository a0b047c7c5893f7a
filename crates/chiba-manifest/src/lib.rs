//! Internal: reads `chiba.toml`, and works out which sources, features and plugins a build has.
//!
//! It knows nothing of the compiler and does no I/O: the caller gives the text and the plugins that exist.

mod error;
mod features;
mod package;
mod plugins;
mod reader;
mod sources;

pub use error::{Error, ErrorKind, Label, Span};
pub use features::{DefaultFeatures, Features};
pub use package::{Package, check_file_name, check_package_name};
pub use plugins::{Args, Available, Chains, Enabled, Hook, Plugins, Selection};
pub use sources::{SOURCE_EXTENSION, SourceSet};

use reader::{Node, Reader, Table};

pub const PACKAGE_FILE: &str = "chiba.toml";
pub const WORKSPACE_FILE: &str = "chiba.workspace.toml";
/// The folder of a package that builds write into.
pub const OUTPUT_FOLDER: &str = "target";

const SECTIONS: &[&str] =
    &["package", "include", "exclude", "features", "dependencies", "plugins", "workspace", "chiba"];

/// A package's manifest, checked as far as that is possible without knowing the plugins.
#[derive(Debug, Clone)]
pub struct Manifest {
    pub package: Package,
    pub sources: SourceSet,
    pub features: Features,
    pub plugins: Plugins,
}

impl Manifest {
    /// Reads a `chiba.toml` that lies in a folder named `folder`. The errors come in the order of the text.
    pub fn parse(text: &str, folder: &str) -> Result<Self, Vec<Error>> {
        let document = Table::parse(text).map_err(|error| {
            vec![Error::new(ErrorKind::Syntax, error.message().trim_end(), error.span().unwrap_or_default())]
        })?;
        let document = document.get_ref();
        let mut reader = Reader::default();
        reader.check_keys(document, SECTIONS);
        refuse_unsupported(&mut reader, document);
        let chiba = document.get("chiba").and_then(|node| reader.record(node, &["plugins"]));
        let manifest = Self {
            package: Package::read(&mut reader, document.get("package"), folder),
            sources: SourceSet::read(&mut reader, document),
            features: Features::read(&mut reader, document.get("features")),
            plugins: Plugins::read(&mut reader, chiba.and_then(|chiba| chiba.get("plugins"))),
        };
        error::or_sorted(manifest, reader.errors)
    }
}

fn refuse_unsupported(reader: &mut Reader, document: &Table<'_>) {
    let plugins = document.get("plugins").and_then(|node| reader.table(node));
    for (key, _) in plugins.into_iter().flatten().filter(|(key, _)| key.get_ref() != "dependencies") {
        let message = format!("unknown key `{}`", key.get_ref());
        let help = "`[plugins]` has only `dependencies`; plugins are enabled and ordered under `[chiba.plugins]`";
        reader.errors.push(Error::new(ErrorKind::UnknownKey, message, key.span()).with_help(help));
    }
    refuse_entries(reader, document.get("dependencies"), "dependencies on other packages");
    refuse_entries(reader, document.get("workspace"), "workspaces");
    refuse_entries(reader, plugins.and_then(|table| table.get("dependencies")), "plugins from a path or from git");
}

fn refuse_entries(reader: &mut Reader, node: Option<&Node<'_>>, what: &str) {
    let keys = node.and_then(|node| reader.table(node)).into_iter().flat_map(Table::keys);
    if let Some(first) = keys.map(|key| key.span()).min_by_key(|span| span.start) {
        reader.errors.push(Error::new(ErrorKind::Unsupported, format!("{what} are not supported yet"), first));
    }
}
