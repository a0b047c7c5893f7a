//! A program in a session, with a cursor in it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use chiba_ide::View;
use chiba_pipeline::{Goal, Observer, Session, Severity, Step};

pub const CURSOR: &str = "$0";
const FILE_MARK: &str = "//- ";

struct Silent;

impl Observer for Silent {
    fn step(&self, _: Step) {}
}

pub struct Fixture {
    pub session: Session,
    /// The text of each file, by path.
    pub files: BTreeMap<String, String>,
    /// The file with the cursor, or else the first.
    pub file: String,
    pub offset: usize,
}

impl Fixture {
    /// `$0` marks the cursor. A line `//- path` starts a file, and what comes before any is `main.chiba`.
    pub fn new(source: &str) -> Self {
        let mut fixture = Self::of_files([]);
        fixture.load(source);
        fixture
    }

    /// Like [`Self::new`], in a session that all tests share, so that they check the prelude only once.
    pub fn shared(source: &str) -> MutexGuard<'static, Self> {
        static SHARED: LazyLock<Mutex<Fixture>> = LazyLock::new(|| Mutex::new(Fixture::of_files([])));
        let mut fixture = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        fixture.load(source);
        fixture
    }

    fn load(&mut self, source: &str) {
        let mut files = vec![("main.chiba".to_owned(), String::new())];
        for line in source.split_inclusive('\n') {
            match line.trim().strip_prefix(FILE_MARK) {
                Some(path) => files.push((path.into(), String::new())),
                None => files.last_mut().unwrap().1.push_str(line),
            }
        }
        if files.len() > 1 && files[0].1.trim().is_empty() {
            files.remove(0);
        }
        let cursor = files.iter().find_map(|(path, text)| Some((path.clone(), text.find(CURSOR)?)));
        (self.file, self.offset) = cursor.unwrap_or_else(|| (files[0].0.clone(), 0));
        std::mem::take(&mut self.files).keys().for_each(|path| self.session.remove_file(path));
        files.iter().for_each(|(path, text)| self.set_file(path, &text.replacen(CURSOR, "", 1)));
    }

    pub fn of_files(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let session = Session::new(NonZeroUsize::MIN, Arc::new(Silent), None).unwrap();
        let mut fixture = Self { session, files: BTreeMap::new(), file: String::new(), offset: 0 };
        for (path, text) in files {
            fixture.set_file(&path, &text);
            if fixture.file.is_empty() {
                fixture.file = path;
            }
        }
        fixture
    }

    pub fn set_file(&mut self, path: &str, text: &str) {
        self.session.set_file(path, text.into());
        self.files.insert(path.into(), text.into());
    }

    /// Asks a feature about the cursor's file and offset.
    pub fn ask<R: Send>(&mut self, feature: impl FnOnce(&View<'_>, &str, usize) -> R + Send) -> R {
        let (file, offset) = (&self.file, self.offset);
        self.session.build(Goal::Types);
        self.session.inspect(|view| feature(view, file, offset)).expect("nothing cancels it")
    }

    /// The messages of the program's errors.
    pub fn errors(&mut self) -> Vec<String> {
        let diagnostics = self.session.build(Goal::Types).into_iter();
        diagnostics.filter(|it| it.severity == Severity::Error).map(|it| it.message).collect()
    }
}

/// The programs under a folder of the repository: each lone file, and the files of each `src` folder together.
pub fn programs(folder: &str) -> Vec<Vec<(String, String)>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder);
    let mut programs = BTreeMap::<_, Vec<_>>::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "chiba") {
            let name = path.strip_prefix(&root).unwrap();
            let workspace = name.ancestors().find(|folder| root.join(folder).join("chiba.workspace.toml").exists());
            let program = workspace.or_else(|| name.ancestors().find(|folder| folder.ends_with("src"))).unwrap_or(name);
            let text = std::fs::read_to_string(&path).unwrap();
            programs.entry(program.to_owned()).or_default().push((name.to_string_lossy().into_owned(), text));
        }
    }
    assert!(!programs.is_empty(), "no programs in {folder}");
    programs.into_values().collect()
}
