//! What a request's handler works with.

use std::sync::{Arc, Mutex, PoisonError};

use chiba_ide::View;
use chiba_pipeline::{Cancelled, Goal};
use lsp_server::{ErrorCode, ResponseError};
use lsp_types::Uri;
use rustc_hash::FxHashMap;

use crate::client::Client;
use crate::documents::{Documents, is_same_text};
use crate::library::Library;
use crate::lines::Lines;
use crate::server::inbox::Cancellations;
use crate::transport::{Reply, error};
use crate::uri::Key;
use crate::workspace::{Names, Root, Workspace};

pub struct Context<'a, 'host> {
    pub client: &'a Client,
    pub workspace: &'a mut Workspace<'host>,
    pub cancellations: &'a Cancellations,
}

/// A file's URI, and the index of its lines.
type Located = (Uri, Arc<Lines>);

/// One root's checked program, and the way from its places to the client's.
pub struct Program<'a> {
    pub view: &'a View<'a>,
    pub client: &'a Client,
    names: &'a Names,
    documents: &'a Documents,
    library: &'a Library,
    places: Mutex<FxHashMap<Arc<str>, Located>>,
}

/// A file as one root sees it.
pub struct Document<'a> {
    pub program: &'a Program<'a>,
    /// What the program calls it.
    pub file: &'a str,
    /// Turns positions in it into offsets, and back.
    pub lines: Arc<Lines>,
}

/// A root that may have a file, and the file's name there.
struct Holder {
    project: Key,
    root: String,
    file: String,
}

impl Context<'_, '_> {
    /// Asks of a file in the root that is most its own. Gives nothing if no root has the file.
    pub fn in_document<R: Send>(&mut self, uri: &Uri, ask: impl Fn(&Document<'_>) -> R + Sync) -> Reply<Option<R>> {
        let key = self.workspace.documents.key(uri);
        self.holders(&key).iter().find_map(|holder| self.ask_holder(holder, &key, &ask).transpose()).transpose()
    }

    /// Asks of a file in each root that has it, such as two programs that share a library. Each is checked whole first,
    /// since only inference shows all who use a field or a method.
    pub fn in_each_root<R: Send>(&mut self, uri: &Uri, ask: impl Fn(&Document<'_>) -> R + Sync) -> Reply<Vec<R>> {
        let key = self.workspace.documents.key(uri);
        let holders = self.holders(&key);
        holders.iter().try_for_each(|holder| self.check_whole(holder))?;
        holders.iter().filter_map(|holder| self.ask_holder(holder, &key, &ask).transpose()).collect()
    }

    fn check_whole(&mut self, Holder { project, root, .. }: &Holder) -> Reply<()> {
        let root = self.workspace.projects.get_mut(project).and_then(|project| project.roots.get_mut(root));
        let Some(session) = root.map(|root| &mut root.checker.session) else { return Ok(()) };
        self.cancellations.during(session.canceller(), || session.try_build(Goal::Types)).map(drop).map_err(cancelled)
    }

    /// Asks of every root of every project.
    pub fn in_each_program<R: Send>(&mut self, ask: impl Fn(&Program<'_>) -> R + Sync) -> Reply<Vec<R>> {
        let projects = self.workspace.projects.iter();
        let roots = projects.flat_map(|(key, project)| project.roots.keys().map(|root| (key.clone(), root.clone())));
        let roots: Vec<_> = roots.collect();
        roots.iter().filter_map(|(project, root)| self.ask_root(project, root, &ask).transpose()).collect()
    }

    /// The root that [`Self::in_document`] asks first.
    pub fn root_of(&self, uri: &Uri) -> Option<&Root> {
        let holder = self.holders(&self.workspace.documents.key(uri)).into_iter().next()?;
        self.workspace.projects.get(&holder.project)?.roots.get(&holder.root)
    }

    /// The plugins that may not run in the project of [`Self::root_of`].
    pub fn skipped_plugins(&self, uri: &Uri) -> Vec<String> {
        let holder = self.holders(&self.workspace.documents.key(uri)).into_iter().next();
        let loader = holder.and_then(|holder| self.workspace.projects.get(&holder.project)?.loader.as_ref());
        loader.map(|loader| loader.skipped_plugins()).unwrap_or_default()
    }

    /// Those in which it belongs to the root package come first, and then those in which it belongs to a member.
    fn holders(&self, key: &Key) -> Vec<Holder> {
        let (in_library, mut holders) = (self.workspace.library_name(key), Vec::new());
        for (home, project) in &self.workspace.projects {
            let Some(file) = in_library.clone().or_else(|| Some(project.source_at(key)?.name)) else { continue };
            for (name, root) in &project.roots {
                let rank = match root.owner(&file) {
                    Some(None) => 0,
                    Some(Some(package)) if project.members.contains_key(&*package.0) => 1,
                    None if in_library.is_none() => continue,
                    _ => 2,
                };
                holders.push((rank, Holder { project: home.clone(), root: name.clone(), file: file.clone() }));
            }
        }
        holders.sort_by_key(|(rank, _)| *rank);
        holders.into_iter().map(|(_, holder)| holder).collect()
    }

    fn ask_holder<R: Send>(
        &mut self,
        Holder { project, root, file }: &Holder,
        key: &Key,
        ask: &(impl Fn(&Document<'_>) -> R + Sync),
    ) -> Reply<Option<R>> {
        let answer = self.ask_root(project, root, &|program: &Program<'_>| {
            let text = program.view.file(file)?.text(program.view.db());
            // A copy in the library may be of another version of the compiler or the plugin.
            let is_current = !Library::has_name(file) || program.key(file, text) == *key;
            is_current.then(|| ask(&Document { program, file, lines: program.documents.lines(key, text) }))
        });
        answer.map(Option::flatten)
    }

    fn ask_root<R: Send>(
        &mut self,
        project: &Key,
        root: &str,
        ask: &(impl Fn(&Program<'_>) -> R + Sync),
    ) -> Reply<Option<R>> {
        let (client, Workspace { documents, library, projects, .. }) = (self.client, &mut *self.workspace);
        let Some(project) = projects.get_mut(project) else { return Ok(None) };
        let (names, Some(root)) = (&project.names, project.roots.get_mut(root)) else { return Ok(None) };
        let (documents, library, session) = (&*documents, &*library, &mut root.checker.session);
        let ask = |view: &View<'_>| ask(&Program { view, client, names, documents, library, places: Mutex::default() });
        let answer = self.cancellations.during(session.canceller(), || session.inspect(ask));
        answer.map(Some).map_err(cancelled)
    }
}

fn cancelled(_: Cancelled) -> ResponseError {
    error(ErrorCode::RequestCanceled, "the request was cancelled")
}

impl Program<'_> {
    /// A place in the prelude, or in a source that a plugin ships, is given in a read-only copy of its file.
    pub fn location(&self, location: &chiba_ide::Location) -> lsp_types::Location {
        let (uri, lines) = self.locate(&location.file, &location.source);
        lsp_types::Location::new(uri, lines.range(&location.range))
    }

    /// The URI of a file that has this text, and its index.
    pub fn locate(&self, file: &Arc<str>, text: &Arc<str>) -> Located {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = places.get(file).filter(|(_, lines)| is_same_text(lines.text(), text)) {
            return known.clone();
        }
        let key = self.key(file, text);
        let place = (self.documents.uri(&key), self.documents.lines(&key, text));
        places.insert(file.clone(), place.clone());
        place
    }

    fn key(&self, file: &str, text: &str) -> Key {
        self.library.copy(file, text).map_or_else(|| self.names.key(file), Key::File)
    }
}
