//! One pass over a project's manifests, which notes all that it depended on.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use chiba_manifest::Error;
use chiba_pipeline::Diagnostic;
use rustc_hash::FxHashMap;

use super::{Lookout, child_name, read_text};
use crate::problem;

/// A file that errors can point into.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct File {
    /// Relative to the project's folder.
    pub name: String,
    pub text: Arc<str>,
}

impl File {
    pub fn diagnostic(&self, error: Error) -> Diagnostic {
        let labels = error.labels.into_iter().map(|it| problem::label(&self.name, &self.text, it.span, it.text));
        Diagnostic { labels: labels.collect(), help: error.help, ..*problem::error(error.kind.code(), error.message) }
    }

    pub fn diagnostics(&self, errors: Vec<Error>) -> Vec<Diagnostic> {
        errors.into_iter().map(|error| self.diagnostic(error)).collect()
    }
}

/// Two passes with equal inputs and errors have the same result.
#[derive(Debug, PartialEq, Eq)]
pub enum Input {
    File(File),
    Plugin { folder: PathBuf, code_hash: [u8; 32] },
}

pub struct Reading<'a> {
    /// The project's folder, with no links in it.
    pub base: PathBuf,
    pub lookout: &'a mut dyn Lookout,
    /// An editor's texts of the manifests at these real paths.
    pub unsaved: Option<&'a FxHashMap<PathBuf, Arc<str>>>,
    pub inputs: Vec<Input>,
    pub errors: Vec<Diagnostic>,
}

impl<'a> Reading<'a> {
    pub fn new(root: &Path, lookout: &'a mut dyn Lookout) -> Self {
        let base = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Self { base, lookout, unsaved: None, inputs: Vec::new(), errors: Vec::new() }
    }

    /// The real path of `folder`, if it holds `file`; else what is wrong with it. Either way the file is followed.
    pub fn find(&mut self, folder: &Path, file: &str) -> Result<PathBuf, String> {
        let path = folder.join(file);
        self.lookout.follow(&path);
        match folder.canonicalize() {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Err("the folder does not exist".to_owned()),
            Err(cause) => Err(cause.to_string()),
            Ok(real) if !real.is_dir() => Err("it is not a folder".to_owned()),
            Ok(_) if matches!(path.try_exists(), Ok(false)) => Err(format!("the folder has no `{file}`")),
            Ok(real) => Ok(real),
        }
    }

    /// Reads a file of the real `folder`, or notes why it cannot.
    pub fn read(&mut self, folder: &Path, file: &str) -> Option<File> {
        let path = folder.join(file);
        let name = relative_name(&self.base, &path);
        let mut text = read_text(&path, &name);
        if text.as_deref() == Ok("") {
            self.lookout.await_writer(&path);
            text = read_text(&path, &name);
        }
        let text = text.map_err(|problem| self.errors.push(*problem)).ok()?;
        Some(File { name, text })
    }

    pub fn parse<T>(
        &mut self,
        folder: &Path,
        file: &str,
        parse: impl FnOnce(&str) -> Result<T, Vec<Error>>,
    ) -> Option<(File, T)> {
        let file = match self.unsaved_text(&folder.join(file)) {
            Some(text) => File { name: relative_name(&self.base, &folder.join(file)), text },
            None => self.read(folder, file)?,
        };
        self.inputs.push(Input::File(file.clone()));
        let parsed = parse(&file.text).map_err(|errors| self.errors.extend(file.diagnostics(errors))).ok()?;
        Some((file, parsed))
    }

    fn unsaved_text(&self, path: &Path) -> Option<Arc<str>> {
        self.unsaved.filter(|texts| !texts.is_empty())?.get(&path.canonicalize().ok()?).cloned()
    }

    /// Whether the disk has this text of a manifest.
    pub fn is_saved(&self, file: &File) -> bool {
        read_text(&self.base.join(&file.name), &file.name).is_ok_and(|saved| saved == file.text)
    }

    pub fn report(&mut self, file: &File, error: Error) {
        self.errors.push(file.diagnostic(error));
    }
}

/// The way from `base` to `path`, with `/`. Both are absolute, and their folders have no links.
pub fn relative_name(base: &Path, path: &Path) -> String {
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let steps = base.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared));
    steps.fold(String::new(), |name, step| child_name(&name, step.as_os_str()))
}
