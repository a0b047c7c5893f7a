//! `chiba plugin new`.

use std::fs;
use std::path::{Path, PathBuf};

use chiba_manifest::{PACKAGE_FILE, WORKSPACE_FILE};
use chiba_plugin_process::DESCRIPTION_FILE;
use serde::Serialize;

use crate::args::{HookName, Language, NewPlugin};
use crate::commands::new::write_new_folder;
use crate::problem::{self, Problem};
use crate::project::relative_name;
use crate::report::Reporter;

const LONGEST_NAME: usize = 64;
const LIBRARY_IN_CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../chiba-plugin");
/// From the executable's folder, in the archive that `cargo xtask dist` makes.
const LIBRARY_IN_ARCHIVE: &str = "../share/chiba/sdk/crates/chiba-plugin";

const PYTHON: [(&str, &str); 2] = [
    (DESCRIPTION_FILE, include_str!("../../../templates/python/chiba-plugin.toml")),
    ("{{name}}.py", include_str!("../../../templates/python/plugin.py")),
];
const RUST: [(&str, &str); 4] = [
    (DESCRIPTION_FILE, include_str!("../../../templates/rust/chiba-plugin.toml")),
    ("Cargo.toml", include_str!("../../../templates/rust/Cargo.toml.in")),
    ("src/main.rs", include_str!("../../../templates/rust/main.rs.in")),
    (".gitignore", "/target/\n"),
];

/// The lines that enable the new plugin.
#[derive(Serialize)]
#[serde(tag = "kind", rename = "new-plugin")]
struct Advice {
    manifest: String,
}

impl std::fmt::Display for Advice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.manifest)
    }
}

pub fn create(request: &NewPlugin, reporter: &Reporter) -> Result<(), Problem> {
    let folder = &request.name;
    let name = checked_name(folder)?;
    let (hook, variant, layer) = match request.hook {
        HookName::BeforeBir => ("before-bir", "BeforeBir", "cir"),
        HookName::BeforeLir => ("before-lir", "BeforeLir", "bir"),
    };
    let (templates, library) = match request.lang {
        Language::Python => (&PYTHON[..], String::new()),
        Language::Rust => (&RUST[..], toml_string(&find_library(request)?.to_string_lossy())),
    };
    let method = hook.replace('-', "_");
    let blanks = [
        ("name", name),
        ("hook", hook),
        ("Hook", variant),
        ("method", &method),
        ("layer", layer),
        ("library", &library),
    ];
    let fill = |text: &str| {
        blanks.iter().fold(text.to_owned(), |text, (key, value)| text.replace(&format!("{{{{{key}}}}}"), value))
    };
    write_new_folder(folder, &templates.iter().map(|(file, text)| (fill(file), fill(text))).collect::<Vec<_>>())?;

    let (manifest, path) = seen_from_manifest(folder)?;
    let first = if request.lang == Language::Rust { "run `cargo build --release` in it, and " } else { "" };
    reporter.status("Created", &format!("`{}`; {first}add these lines to {manifest}:", folder.display()));
    let source = format!("[plugins.dependencies]\n{name} = {{ path = {} }}\n", toml_string(&path));
    reporter.result(&Advice { manifest: format!("{source}\n[[chiba.plugins.{hook}]]\nname = \"{name}\"\n") });
    Ok(())
}

/// The name goes unquoted into TOML, Python and Rust, and names a crate.
fn checked_name(folder: &Path) -> Result<&str, Problem> {
    let is_plain = |name: &&str| {
        name.starts_with(|it: char| it.is_ascii_alphabetic())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
            && name.len() <= LONGEST_NAME
            && *name != "default-native"
    };
    folder.file_name().and_then(|name| name.to_str()).filter(is_plain).ok_or_else(|| {
        let help = format!("use up to {LONGEST_NAME} ASCII letters, digits, `-` and `_`, and begin with a letter");
        problem::error_with_help("bad-path", format!("`{}` cannot name a plugin", folder.display()), help)
    })
}

fn find_library(request: &NewPlugin) -> Result<PathBuf, Problem> {
    let shipped = || Some(std::env::current_exe().ok()?.with_file_name(LIBRARY_IN_ARCHIVE)).filter(|it| it.exists());
    let folder = request.chiba_plugin.clone().or_else(shipped).unwrap_or_else(|| LIBRARY_IN_CHECKOUT.into());
    folder.canonicalize().ok().filter(|folder| folder.join("Cargo.toml").is_file()).ok_or_else(|| {
        let message = format!("the `chiba-plugin` crate is not at `{}`", folder.display());
        problem::error_with_help("bad-path", message, "give its folder with `--chiba-plugin PATH`")
    })
}

/// The nearest manifest at or above the current folder, and the way from there to `folder`.
fn seen_from_manifest(folder: &Path) -> Result<(&'static str, String), Problem> {
    let real = |path: &Path| fs::canonicalize(path).map_err(problem::cannot("read", path));
    let (here, folder) = (real(Path::new("."))?, real(folder)?);
    let nearest = here.ancestors().chain(folder.ancestors()).find_map(|above| {
        [PACKAGE_FILE, WORKSPACE_FILE].into_iter().find(|file| above.join(file).exists()).map(|file| (file, above))
    });
    let (file, base) = nearest.unwrap_or((PACKAGE_FILE, &here));
    Ok((file, relative_name(base, &folder)))
}

/// JSON's escapes are all TOML's too.
fn toml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
