//! The packages of a project, found by following members and dependencies.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use chiba_manifest::{Dependency, Error, ErrorKind, Manifest, PACKAGE_FILE, Text, WORKSPACE_FILE, Workspace};

use super::reading::{File, Reading, relative_name};
use super::{Kind, Project};
use crate::catalog::Catalog;
use crate::problem;

/// It has no cycle, and the key of each dependency is that of a package.
#[derive(Default)]
pub struct Graph {
    /// The one that is built, or that the package which is built belongs to.
    pub workspace: Option<WorkspaceNode>,
    pub packages: BTreeMap<String, PackageNode>,
    /// The packages that the command names: one, or all of a workspace's members.
    pub named: BTreeSet<String>,
}

pub struct WorkspaceNode {
    pub folder: PathBuf,
    pub file: File,
    pub manifest: Workspace,
    /// The real folders of the members that exist.
    members: BTreeSet<PathBuf>,
}

pub struct PackageNode {
    /// It has no links in it.
    pub folder: PathBuf,
    /// The folder relative to the project's; empty for that one itself.
    pub place: String,
    pub file: File,
    pub manifest: Manifest,
    /// The plugins that its chain may name.
    pub catalog: Catalog,
}

impl Graph {
    /// Gives nothing if `reading` got an error. The catalogs are left empty.
    pub fn load(project: &Project, reading: &mut Reading<'_>) -> Option<Self> {
        let mut loader = Loader { reading, graph: Self::default(), names: BTreeMap::new(), unvisited: VecDeque::new() };
        match &project.kind {
            Kind::LoneFile(file) => loader.lone_file(file),
            Kind::Package => loader.package(&project.root),
            Kind::Workspace => loader.workspace(&project.root),
        }?;
        while let Some(name) = loader.unvisited.pop_front() {
            loader.dependencies_of(&name);
        }
        let Loader { reading, graph, .. } = loader;
        if reading.errors.is_empty() {
            graph.check_cycles(reading);
            for node in graph.packages.values() {
                let errors = node.manifest.check_features_of(|name| Some(&graph.packages.get(name)?.manifest));
                reading.errors.extend(node.file.diagnostics(errors));
            }
        }
        reading.errors.is_empty().then_some(graph)
    }

    /// The named packages that no package depends on.
    pub fn tops(&self) -> Vec<String> {
        let dependencies = self.packages.values().flat_map(|node| &node.manifest.dependencies);
        let needed: BTreeSet<_> = dependencies.map(|dependency| &dependency.name.value).collect();
        self.named.iter().filter(|name| !needed.contains(name)).cloned().collect()
    }

    /// Whether `start` is one of `packages`, or depends on one however indirectly.
    pub fn leads_to_any(&self, start: &str, packages: &[&str]) -> bool {
        let (mut seen, mut unvisited) = (BTreeSet::from([start]), vec![start]);
        while let Some(name) = unvisited.pop() {
            let dependencies = self.packages[name].manifest.dependencies.iter().map(|it| it.name.value.as_str());
            unvisited.extend(dependencies.filter(|name| seen.insert(name)));
        }
        packages.iter().any(|name| seen.contains(name))
    }

    pub fn workspace_of(&self, node: &PackageNode) -> Option<&WorkspaceNode> {
        self.workspace.as_ref().filter(|workspace| workspace.has_member(&node.folder))
    }

    fn check_cycles(&self, reading: &mut Reading<'_>) {
        let visit = |name| (name, self.packages[name].manifest.dependencies.iter());
        let mut seen = BTreeSet::new();
        for start in &self.named {
            let mut way = Vec::from_iter(seen.insert(start).then(|| visit(start)));
            while let Some((package, dependencies)) = way.last_mut() {
                let (package, Some(Dependency { name, .. })) = (*package, dependencies.next()) else {
                    way.pop();
                    continue;
                };
                if seen.insert(&name.value) {
                    way.push(visit(&name.value));
                } else if let Some(first) = way.iter().position(|(other, _)| **other == name.value) {
                    let cycle: String = way[first..].iter().map(|(name, _)| format!("`{name}` -> ")).collect();
                    let message = format!("packages depend on each other in a cycle: {cycle}`{}`", name.value);
                    let error = Error::new(ErrorKind::DependencyCycle, message, name.span.clone());
                    reading.report(&self.packages[package].file, error);
                }
            }
        }
    }
}

impl WorkspaceNode {
    fn read(folder: PathBuf, reading: &mut Reading<'_>) -> Option<Self> {
        let (file, manifest) = reading.parse(&folder, WORKSPACE_FILE, Workspace::parse)?;
        let members = manifest.members.iter().filter_map(|member| folder.join(&member.value).canonicalize().ok());
        Some(Self { members: members.collect(), folder, file, manifest })
    }

    pub fn has_member(&self, folder: &Path) -> bool {
        self.members.contains(folder)
    }
}

struct Loader<'a, 'r> {
    reading: &'a mut Reading<'r>,
    graph: Graph,
    /// The package in each folder that was tried, unless it has an error.
    names: BTreeMap<PathBuf, Option<String>>,
    unvisited: VecDeque<String>,
}

impl Loader<'_, '_> {
    fn lone_file(&mut self, file: &Path) -> Option<()> {
        let manifest = Manifest::parse("", &file.file_stem().unwrap_or_default().to_string_lossy());
        let manifest = manifest.expect("an empty manifest is valid");
        let name = self.insert(self.reading.base.clone(), File::default(), manifest);
        self.graph.named.insert(name);
        Some(())
    }

    fn package(&mut self, root: &Path) -> Option<()> {
        let folder = self.find_project(root, PACKAGE_FILE)?;
        // Even a folder with no workspace is followed, since it may get one.
        for above in folder.ancestors().filter(|above| above.read_dir().is_ok()) {
            if let Ok(above) = self.reading.find(above, WORKSPACE_FILE) {
                let workspace = WorkspaceNode::read(above, self.reading)?;
                if workspace.has_member(&folder) {
                    self.graph.workspace = Some(workspace);
                    break;
                }
            }
        }
        let (file, manifest) = self.read_package(&folder)?;
        let name = self.insert(folder, file, manifest);
        self.graph.named.insert(name);
        Some(())
    }

    fn workspace(&mut self, root: &Path) -> Option<()> {
        let workspace = WorkspaceNode::read(self.find_project(root, WORKSPACE_FILE)?, self.reading)?;
        for member in &workspace.manifest.members {
            let Some(name) = self.follow(&workspace.folder, &workspace.file, member) else { continue };
            if !self.graph.named.insert(name.clone()) {
                let message = format!("the package `{name}` is a member twice");
                let error = Error::new(ErrorKind::DuplicatePackage, message, member.span.clone());
                self.reading.report(&workspace.file, error);
            }
        }
        self.graph.workspace = Some(workspace);
        Some(())
    }

    fn find_project(&mut self, root: &Path, file: &str) -> Option<PathBuf> {
        let unreadable = |fault| problem::error("no-manifest", format!("cannot read `{}`: {fault}", root.display()));
        self.reading.find(root, file).map_err(|fault| self.reading.errors.push(*unreadable(fault))).ok()
    }

    fn dependencies_of(&mut self, name: &str) {
        let PackageNode { folder, file, manifest, .. } = &self.graph.packages[name];
        let (folder, file) = (folder.clone(), file.clone());
        for Dependency { name, path, .. } in manifest.dependencies.clone() {
            if let Some(found) = self.follow(&folder, &file, &path).filter(|found| *found != name.value) {
                let message = format!("the package at `{}` is named `{found}`, not `{}`", path.value, name.value);
                let error = Error::new(ErrorKind::NameMismatch, message, name.span);
                self.reading.report(&file, error.with_help("a dependency's key is the name of its package"));
            }
        }
    }

    /// The name of the package that `path` leads to. The path is written in `file`, which lies in `from`.
    fn follow(&mut self, from: &Path, file: &File, path: &Text) -> Option<String> {
        let at_path = |kind, message| Error::new(kind, message, path.span.clone());
        let missing = |fault| at_path(ErrorKind::MissingPackage, format!("no package is at `{}`: {fault}", path.value));
        let folder = self.reading.find(&from.join(&path.value), PACKAGE_FILE);
        let folder = folder.map_err(|fault| self.reading.report(file, missing(fault))).ok()?;
        if let Some(known) = self.names.get(&folder) {
            return known.clone();
        }
        self.names.insert(folder.clone(), None);
        let (own_file, manifest) = self.read_package(&folder)?;
        if let Some(other) = self.graph.packages.get(&manifest.package.name) {
            let (name, first, second) = (&manifest.package.name, &other.file.name, &own_file.name);
            let message = format!("two packages are named `{name}`: those of `{first}` and `{second}`");
            self.reading.report(file, at_path(ErrorKind::DuplicatePackage, message));
            return None;
        }
        Some(self.insert(folder, own_file, manifest))
    }

    fn read_package(&mut self, folder: &Path) -> Option<(File, Manifest)> {
        let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
        self.reading.parse(folder, PACKAGE_FILE, |text| Manifest::parse(text, &folder_name))
    }

    fn insert(&mut self, folder: PathBuf, file: File, manifest: Manifest) -> String {
        let (name, place) = (manifest.package.name.clone(), relative_name(&self.reading.base, &folder));
        self.names.insert(folder.clone(), Some(name.clone()));
        self.unvisited.push_back(name.clone());
        let node = PackageNode { folder, place, file, manifest, catalog: Catalog::default() };
        self.graph.packages.insert(name.clone(), node);
        name
    }
}
