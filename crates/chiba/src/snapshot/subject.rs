//! Joins `[chiba.snapshot]` and the command line into what is recorded of each package.

use std::collections::BTreeSet;
use std::path::PathBuf;

use chiba_manifest::{Error, ErrorKind, Profiles, SnapshotLayer, SnapshotTable};
use chiba_pipeline::{Diagnostic, Text};
use chiba_plugin::ir::Path;

use super::names;
use crate::args::variant::{Named, Variant};
use crate::args::{Options, Target};
use crate::problem;
use crate::project::{File, Graph, PackageNode, child_name};

/// A package whose snapshots are compared.
pub struct Subject {
    pub name: String,
    /// Its `snapshots/`.
    pub folder: PathBuf,
    /// The same, relative to the project's folder.
    pub place: String,
    pub table: SnapshotTable,
    /// The manifest that has the table, if any does.
    pub manifest: File,
    /// Those that are built this time.
    pub variants: Vec<Variant>,
    /// The definitions that its builds have had, if the table chooses among them.
    pub definitions: BTreeSet<Path>,
    targets: Option<Vec<Target>>,
    profiles: Option<Vec<String>>,
}

impl Subject {
    pub fn new(graph: &Graph, node: &PackageNode, options: &Options, named: Named) -> Result<Self, Vec<Diagnostic>> {
        let workspace = graph.workspace_of(node);
        let own = node.manifest.snapshot.as_ref().map(|table| (table, &node.file));
        let written = own.or_else(|| Some((workspace?.manifest.snapshot.as_ref()?, &workspace?.file)));
        let (table, manifest) = written.map(|(table, file)| (table.clone(), file.clone())).unwrap_or_default();
        let declared = std::iter::once(&node.manifest.profiles).chain(workspace.map(|it| &it.manifest.profiles));
        let declared = Vec::from_iter(declared.flat_map(Profiles::names).collect::<BTreeSet<_>>());

        let mut errors = Vec::new();
        let targets: Option<Vec<_>> = (table.targets.as_ref())
            .map(|names| names.iter().filter_map(|it| target(it).map_err(|error| errors.push(error)).ok()).collect());
        errors.extend(table.profiles.iter().flatten().filter_map(|name| check_profile(name, &declared).err()));
        if !errors.is_empty() {
            return Err(manifest.diagnostics(errors));
        }
        let profiles: Option<Vec<_>> = table.profiles.as_ref().map(|it| it.iter().map(|it| it.value.clone()).collect());

        let asked = options.variant();
        let mut variants = Vec::new();
        for target in choose(targets.as_deref(), &asked.target, named.target) {
            let profiles = choose(profiles.as_deref(), &asked.profile, named.profile);
            variants.extend(profiles.into_iter().map(|profile| Variant { target, profile }));
        }
        Ok(Self {
            name: node.manifest.package.name.clone(),
            folder: node.folder.join(names::FOLDER),
            place: child_name(&node.place, names::FOLDER.as_ref()),
            definitions: BTreeSet::new(),
            table,
            manifest,
            variants,
            targets,
            profiles,
        })
    }

    pub fn texts(&self) -> Vec<Text> {
        let text = |layer: &SnapshotLayer| match layer {
            SnapshotLayer::Cir => Text::Cir,
            SnapshotLayer::Bir => Text::Bir,
            SnapshotLayer::Lir => Text::Lir,
            SnapshotLayer::Artifacts => Text::Artifacts,
        };
        Vec::from_iter(self.table.layers().iter().map(text).collect::<BTreeSet<_>>())
    }

    /// Whether the table's lists leave out this target, or the profile that has this folder.
    pub fn excludes(&self, target: Target, profile_folder: &str) -> bool {
        self.targets.as_ref().is_some_and(|targets| !targets.contains(&target))
            || self.profiles.as_ref().is_some_and(|all| !all.iter().any(|it| names::is_folder_of(profile_folder, it)))
    }

    /// Why it has no variants.
    pub fn refusal(&self, asked: &Variant, named: Named) -> Diagnostic {
        let lacks_target = named.target && self.targets.as_ref().is_some_and(|it| !it.contains(&asked.target));
        let (key, name, list) = match lacks_target {
            true => ("targets", asked.target.name(), &self.table.targets),
            false => ("profiles", asked.profile.as_str(), &self.table.profiles),
        };
        let message = format!("`{name}` is not among the `{key}` of `[chiba.snapshot]`");
        let label =
            |it: &chiba_manifest::Text| problem::label(&self.manifest.name, &self.manifest.text, it.span.clone(), "");
        let labels = list.iter().flatten().take(1).map(label).collect();
        Diagnostic {
            labels,
            ..*problem::error_with_help("snapshot-unlisted", message, "add it, or leave out the option")
        }
    }

    /// The patterns of its table that match nothing in any of the packages which share that table.
    pub fn idle_patterns(&self, all: &[Self]) -> Vec<Diagnostic> {
        let sharers = all.iter().filter(|other| other.manifest.name == self.manifest.name);
        let known: Vec<&str> = sharers.flat_map(|it| &it.definitions).map(Path::as_str).collect();
        let idle = self.table.definitions.iter().flatten().filter(|it| !known.iter().any(|path| it.matches(path)));
        let diagnostic = |written: &chiba_manifest::Text| {
            let message = format!("`{}` matches no definition that is lowered", written.value);
            let error = Error::new(ErrorKind::IdlePattern, message, written.span.clone());
            self.manifest.diagnostic(error.suggesting(&written.value, &known))
        };
        idle.map(|pattern| diagnostic(&pattern.written)).collect()
    }
}

/// An option narrows a list, and stands in for a missing one.
fn choose<T: Clone + PartialEq>(listed: Option<&[T]>, asked: &T, is_named: bool) -> Vec<T> {
    match listed {
        Some(listed) => listed.iter().filter(|it| !is_named || *it == asked).cloned().collect(),
        None => vec![asked.clone()],
    }
}

fn target(name: &chiba_manifest::Text) -> Result<Target, Error> {
    Target::ALL.into_iter().find(|target| target.names().contains(&name.value)).ok_or_else(|| {
        Error::new(ErrorKind::InvalidValue, format!("there is no target `{}`", name.value), name.span.clone())
            .suggesting(&name.value, &Target::ALL.map(Target::name))
    })
}

/// A misspelt name would quietly compile like `dev`, so it must be declared.
fn check_profile(name: &chiba_manifest::Text, declared: &[&str]) -> Result<(), Error> {
    let error = |message| Error::new(ErrorKind::InvalidValue, message, name.span.clone());
    let value = &name.value;
    chiba_manifest::check_file_name(value)
        .map_err(|fault| error(format!("`{value}` cannot name a profile: {fault}")))?;
    if declared.contains(&value.as_str()) {
        return Ok(());
    }
    Err(error(format!("`{value}` is no built-in profile, and no `[profile.{value}]` has an `inherits`"))
        .suggesting(value, declared))
}
