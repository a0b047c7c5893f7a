//! A program as a set of choices, the edits that change them, and its text.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::catalogue::{CATALOGUE, WORKERS};

const NAMESPACES: [&str; 9] = ["base", "north", "south", "north.deep", "west", "east", "far", "near", "main"];
/// It holds the first namespace, and can use no other.
pub const PACKAGE: &str = "core";
const FILES: usize = 12;
const PACKAGE_FILES: usize = FILES.div_ceil(NAMESPACES.len());
/// The test plugins look for the last three.
const NUMBERS: [u8; 10] = [2, 3, 4, 5, 6, 7, 8, 100, 101, 102];

/// How a file names what other namespaces define.
#[derive(Clone, Copy)]
enum Style {
    FullPath,
    Named,
    Glob,
    ReExported,
}

#[derive(Clone)]
struct File {
    namespace: &'static str,
    style: Style,
    /// Part of its path, so that it can be renamed.
    folder: u8,
    blank_lines: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Public,
    Private,
    Doubled,
    Absent,
}

#[derive(Clone)]
struct Definition {
    name: &'static str,
    /// With its numbers and its `work` functions chosen.
    text: String,
    file: usize,
    presence: Presence,
}

#[derive(Clone)]
pub struct Model {
    files: Vec<File>,
    /// In the order of the source.
    definitions: Vec<Definition>,
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn random_file(rng: &mut Rng) -> File {
    let style = pick(rng, &[Style::FullPath, Style::FullPath, Style::Named, Style::Glob, Style::ReExported]);
    File { namespace: pick(rng, &NAMESPACES), style, folder: rng.u8(..3), blank_lines: rng.usize(..3) }
}

fn fill(rng: &mut Rng, name: &str, form: &str) -> String {
    let choose = |mark| match mark {
        '?' => format!("@{}", pick(rng, &WORKERS)),
        '~' => pick(rng, &NUMBERS).to_string(),
        other => other.to_string(),
    };
    form.replace("NAME", name).chars().map(choose).collect()
}

impl Model {
    pub fn new(rng: &mut Rng) -> Self {
        let layer = |index: usize| NAMESPACES[index * NAMESPACES.len() / FILES];
        let files = (0..FILES).map(|index| File { namespace: layer(index), ..random_file(rng) }).collect();
        let definitions = CATALOGUE.iter().map(|entry| {
            // All forms of a `work` function but the last three suit the first forms of the others.
            let form = if WORKERS.contains(&entry.name) { rng.usize(..entry.forms.len() - 3) } else { 0 };
            let text = fill(rng, entry.name, entry.forms[form]);
            Definition { name: entry.name, text, file: 0, presence: Presence::Public }
        });
        let definitions = definitions.collect();
        let mut model = Self { files, definitions };
        // Scattered definitions form one import cycle, which is checked whole and so would hide a missed reader.
        let is_scattered = rng.u8(..5) == 0;
        for (index, entry) in CATALOGUE.iter().enumerate().filter(|(_, entry)| !entry.name.contains('.')) {
            let layered = index * FILES / CATALOGUE.len();
            let file = if is_scattered && layered >= PACKAGE_FILES { rng.usize(PACKAGE_FILES..FILES) } else { layered };
            model.move_with_methods(entry.name, file);
        }
        model
    }

    pub fn edit(&mut self, rng: &mut Rng) {
        let (index, file) = (rng.usize(..self.definitions.len()), rng.usize(..FILES));
        let name = self.definitions[index].name;
        match rng.u8(..36) {
            0..14 | 24.. => {
                let forms = CATALOGUE.iter().find(|entry| entry.name == name).unwrap().forms;
                let form = pick(rng, forms);
                self.definitions[index].text = fill(rng, name, form);
            }
            14..17 => self.move_with_methods(name, file),
            17 => {
                self.definitions[index].presence = pick(rng, &[Presence::Private, Presence::Doubled, Presence::Absent])
            }
            18 => rng.shuffle(&mut self.definitions),
            19 => self.files[file] = File { namespace: self.files[file].namespace, ..random_file(rng) },
            20 | 21 => self.files[file].namespace = pick(rng, &NAMESPACES),
            22 => self.files[file].blank_lines += 1,
            _ => {
                let to = rng.usize(..FILES);
                self.definitions.iter_mut().filter(|it| it.file == file).for_each(|it| it.file = to);
            }
        }
    }

    fn move_with_methods(&mut self, name: &str, file: usize) {
        let moves = |it: &&mut Definition| it.name == name || it.name.split('.').next() == Some(name);
        self.definitions.iter_mut().filter(moves).for_each(|definition| definition.file = file);
    }

    /// A file with no definition does not exist.
    pub fn render(&self) -> BTreeMap<String, String> {
        let (mut texts, mut exports) = (BTreeMap::new(), BTreeSet::new());
        for (index, file) in self.files.iter().enumerate() {
            let (mut imports, mut items) = (BTreeSet::new(), String::new());
            for definition in self.definitions.iter().filter(|it| it.file == index) {
                let text = self.resolve(&definition.text, file, &mut imports, &mut exports);
                items += &match definition.presence {
                    Presence::Public => format!("{text}\n"),
                    Presence::Private => format!("private {text}\n"),
                    Presence::Doubled => format!("{text}\n{text}\n"),
                    Presence::Absent => String::new(),
                };
            }
            if !items.is_empty() {
                let (gap, imports) = ("\n".repeat(file.blank_lines), String::from_iter(imports));
                let text = format!("namespace {}\n{imports}{gap}{items}", file.namespace);
                let package = if file.namespace == NAMESPACES[0] { format!("@{PACKAGE}/") } else { String::new() };
                texts.insert(format!("{package}d{}/f{index}.chiba", file.folder), text);
            }
        }
        if !exports.is_empty() {
            texts.insert("hub.chiba".into(), format!("namespace hub\n{}", String::from_iter(exports)));
        }
        texts
    }

    /// Spells each `@name` as `file` would, and adds the lines that this needs.
    fn resolve(
        &self,
        text: &str,
        file: &File,
        imports: &mut BTreeSet<String>,
        exports: &mut BTreeSet<String>,
    ) -> String {
        let mut pieces = text.split('@');
        let mut resolved = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let name = piece.split(|it: char| !it.is_alphanumeric()).next().unwrap();
            let home = self.files[self.definitions.iter().find(|it| it.name == name).unwrap().file].namespace;
            match file.style {
                _ if home == file.namespace => {}
                _ if file.namespace == NAMESPACES[0] => resolved += &format!("{home}."),
                Style::FullPath => resolved += &format!("{home}."),
                Style::Named => _ = imports.insert(format!("use {home}.{name}\n")),
                Style::Glob => _ = imports.insert(format!("use {home}.*\n")),
                Style::ReExported => {
                    exports.insert(format!("public use {home}.{name}\n"));
                    imports.insert(format!("use hub.{name}\n"));
                }
            }
            resolved += piece;
        }
        resolved
    }
}
