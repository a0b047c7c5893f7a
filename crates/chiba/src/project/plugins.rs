//! Fills each package's catalog from `[plugins.dependencies]`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chiba_lsp::Trust;
use chiba_manifest::{Error, ErrorKind, GitSource, Lock, PluginDependency, PluginSource, PluginTables, Span};
use chiba_pipeline::Diagnostic;
use chiba_plugin_process::{Code, DESCRIPTION_FILE, Description, DescriptionError, LoadError, ProcessPlugin};

use super::git::{Checkout, Fault};
use super::graph::Graph;
use super::pins::Pins;
use super::reading::{File, Input, Reading, relative_name};
use super::{Kind, Lookout, Purpose, Role, Settings};
use crate::catalog::{Catalog, Origin, Registered};
use crate::{Process, interrupt, output, problem};

/// The plugins in other processes, by their real folders. A session knows a plugin by its pointer, so one is
/// made anew only when its code has changed.
#[derive(Default)]
pub struct ProcessPlugins {
    loaded: BTreeMap<PathBuf, Loaded>,
    /// An editor's pins, which keep it from fetching at each reload.
    unwritten: Lock,
}

struct Loaded {
    description: Arc<str>,
    plugin: Arc<ProcessPlugin>,
}

impl ProcessPlugins {
    /// Whether some answer may not be that of the code which its key names.
    pub fn have_outdated_code(&self) -> bool {
        self.loaded.values().any(|loaded| loaded.plugin.is_outdated())
    }

    pub fn fill(&mut self, graph: &mut Graph, kind: &Kind, settings: &Settings, reading: &mut Reading<'_>) {
        let home = graph.workspace.as_ref().map_or(&reading.base, |workspace| &workspace.folder).clone();
        let Some(mut pins) = Pins::read(home, reading) else { return };
        pins.recall(&self.unwritten);
        let mut finder = Finder { reading, pins, settings, previous: self, found: BTreeMap::new() };
        let built_in = &settings.catalog;
        let shared = graph.workspace.as_ref().map(|workspace| {
            (workspace, finder.extend(built_in, &workspace.folder, &workspace.file, &workspace.manifest.plugins))
        });
        for node in graph.packages.values_mut() {
            let shared = shared.as_ref().filter(|(workspace, _)| workspace.has_member(&node.folder));
            let base = shared.map_or(built_in, |(_, catalog)| catalog);
            node.catalog = finder.extend(base, &node.folder, &node.file, &node.manifest.plugins);
        }
        let Finder { reading, pins, previous, found, .. } = finder;
        if reading.errors.is_empty() {
            previous.loaded.retain(|folder, _| found.contains_key(folder));
            if settings.purpose != Purpose::Building {
                previous.unwritten = pins.into_unwritten();
                return;
            }
            // One member does not speak for the pins of the others.
            let is_partial = *kind == Kind::Package && graph.workspace.is_some();
            reading.errors.extend(pins.write(is_partial).err().map(|problem| *problem));
        }
    }
}

struct Finder<'a, 'r> {
    reading: &'a mut Reading<'r>,
    pins: Pins,
    settings: &'a Settings,
    previous: &'a mut ProcessPlugins,
    /// The plugin in each folder that was tried, unless it has an error.
    found: BTreeMap<PathBuf, Option<Arc<ProcessPlugin>>>,
}

impl Finder<'_, '_> {
    /// `base` with the plugins that `file` declares, which lies in `folder`.
    fn extend(&mut self, base: &Catalog, folder: &Path, file: &File, tables: &PluginTables) -> Catalog {
        let mut catalog = base.clone();
        self.pins.visit(folder, file);
        for entry in &tables.dependencies {
            match self.find(folder, file, entry) {
                Ok(plugin) => plugin.into_iter().for_each(|plugin| catalog.insert(plugin)),
                Err(error) => self.reading.report(file, error),
            }
        }
        catalog
    }

    /// Gives nothing if the plugin's own description has an error, which is then reported.
    fn find(&mut self, from: &Path, file: &File, entry: &PluginDependency) -> Result<Option<Registered>, Error> {
        let (folder, origin, span) = match &entry.source {
            PluginSource::BuiltIn => return entry.find_in(self.settings.catalog.plugins()).cloned().map(Some),
            PluginSource::Path(path) => {
                let folder = self.find_folder(&from.join(&path.value), &path.value, &path.span)?;
                let origin = Origin::Path(relative_name(&self.reading.base, &folder));
                (folder, origin, &path.span)
            }
            PluginSource::Git(source, span) => {
                let checkout = self.check_out(from, file, &entry.name.value, source);
                let Some(checkout) = checkout.map_err(|fault| fault.at(span.clone()))? else {
                    return Ok(Some(Registered::unfetched(&entry.name.value, &source.url)));
                };
                let origin = Origin::Git { url: source.url.clone(), commit: checkout.commit };
                (self.find_folder(&checkout.folder, &source.url, span)?, origin, span)
            }
        };
        if !self.found.contains_key(&folder) {
            self.found.insert(folder.clone(), None);
            let unreadable = |fault| format!("cannot read the plugin `{}`: {fault}", entry.name.value);
            let loaded =
                self.load(&folder).map_err(|it| Error::new(ErrorKind::MissingPlugin, unreadable(it), span.clone()))?;
            self.found.insert(folder.clone(), loaded);
        }
        let Some(plugin) = self.found[&folder].clone() else { return Ok(None) };
        let plugin = Registered { verdicts: self.settings.verdicts.clone(), ..Registered::process(plugin, origin) };
        entry.check(&plugin)?;
        let is_trusted = self.settings.purpose != Purpose::Editing(Trust::Withheld);
        Ok(Some(if is_trusted { plugin } else { Registered::stand_in(plugin.metadata, plugin.origin) }))
    }

    /// Gives nothing if it would have to fetch, and may not.
    fn check_out(
        &mut self,
        from: &Path,
        file: &File,
        name: &str,
        source: &GitSource,
    ) -> Result<Option<Checkout>, Fault> {
        let cache = match self.settings.purpose {
            Purpose::Building => self.pins.build_cache(),
            Purpose::Editing(trust) => {
                let present = self.pins.present(from, file, name, source);
                // A URL that is not saved may be half typed.
                if present.is_some() || trust == Trust::Withheld || !self.reading.is_saved(file) {
                    return Ok(present);
                }
                output::editor_cache()
            }
        };
        self.pins.check_out(from, file, name, source, &cache).map(Some)
    }

    fn find_folder(&mut self, folder: &Path, written: &str, span: &Span) -> Result<PathBuf, Error> {
        self.reading.find(folder, DESCRIPTION_FILE).map_err(|fault| {
            Error::new(ErrorKind::MissingPlugin, format!("no plugin is at `{written}`: {fault}"), span.clone())
                .with_help("`chiba plugin new NAME` makes one")
        })
    }

    fn load(&mut self, folder: &Path) -> Result<Option<Arc<ProcessPlugin>>, LoadError> {
        let Some(file) = self.reading.read(folder, DESCRIPTION_FILE) else { return Ok(None) };
        self.reading.inputs.push(Input::File(file.clone()));
        let description = match Description::parse(&file.text) {
            Ok(description) => Arc::new(description),
            Err(errors) => {
                self.reading.errors.extend(errors.into_iter().map(|error| description_error(&file, error)));
                return Ok(None);
            }
        };
        let code = read_code(folder, &description, self.reading.lookout)?;
        self.reading.inputs.push(Input::Plugin { folder: folder.to_owned(), code_hash: code.hash() });
        let is_same = |loaded: &&Loaded| {
            loaded.description == file.text && loaded.plugin.code_hash() == code.hash() && !loaded.plugin.is_outdated()
        };
        if let Some(loaded) = self.previous.loaded.get(folder).filter(is_same) {
            return Ok(Some(loaded.plugin.clone()));
        }
        if self.settings.process == Process::Owned {
            interrupt::install();
        }
        let plugin = Arc::new(ProcessPlugin::new(folder.to_owned(), Arc::unwrap_or_clone(description), code));
        self.previous.loaded.insert(folder.to_owned(), Loaded { description: file.text, plugin: plugin.clone() });
        Ok(Some(plugin))
    }
}

/// Only reading the code tells where it lies, so it is read again until all those places were watched beforehand.
fn read_code(folder: &Path, description: &Arc<Description>, lookout: &mut dyn Lookout) -> Result<Code, LoadError> {
    let watch = |lookout: &mut dyn Lookout, inner: &Path| {
        let role = Role::Plugin(description.clone());
        lookout.folder(&inner.canonicalize().unwrap_or_else(|_| inner.to_owned()), &relative_name(folder, inner), role);
    };
    watch(lookout, folder);
    loop {
        let watches = lookout.watches_begun();
        let code = Code::read(folder, description).inspect_err(|fault| lookout.follow(&folder.join(&fault.path)))?;
        code.folders().iter().for_each(|inner| watch(lookout, &folder.join(inner)));
        code.links().iter().for_each(|link| lookout.follow(link));
        code.executable().into_iter().for_each(|executable| lookout.follow(&folder.join(executable)));
        if lookout.watches_begun() == watches {
            return Ok(code);
        }
    }
}

fn description_error(file: &File, error: DescriptionError) -> Diagnostic {
    Diagnostic {
        labels: vec![problem::label(&file.name, &file.text, error.span, "")],
        help: error.help,
        ..*problem::error("plugin-description", error.message)
    }
}
