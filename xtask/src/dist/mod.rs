//! `cargo xtask dist`: makes the archive that docs/install.md describes.

mod notices;

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use clap::Args;

use crate::Result;
use crate::cargo::{self, checkout, output_of};

const DOCUMENTS: [&str; 5] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples"];
const SDK_CRATES: [&str; 2] = ["crates/chiba-ir", "crates/chiba-plugin"];
/// Each shell, and where it looks for a script under a prefix.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/chiba"),
    ("fish", "share/fish/vendor_completions.d/chiba.fish"),
    ("zsh", "share/zsh/site-functions/_chiba"),
];

#[derive(Args)]
pub struct Options {
    /// The compiler to pack [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    chiba: Option<PathBuf>,
    /// The folder that the archive goes to
    #[arg(long, value_name = "DIR", default_value = "target/dist")]
    out: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let chiba = options.chiba.as_deref().map_or_else(cargo::build_chiba, |given| Ok(path::absolute(given)?))?;
    let (name, stage) = (format!("chiba-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION")), tempfile::tempdir()?);
    let prefix = stage.path().join(&name);
    copy(&chiba, &prefix.join("bin/chiba"))?;
    for (shell, script) in COMPLETIONS {
        write(&prefix.join(script), &output_of(Command::new(&chiba).args(["completions", shell]))?)?;
    }
    copy_tracked(&DOCUMENTS, &prefix.join("share/doc/chiba"))?;
    write(&prefix.join("share/doc/chiba/THIRD-PARTY.txt"), &notices::text()?)?;
    copy_tracked(&SDK_CRATES, &prefix.join("share/chiba/sdk"))?;
    write(&prefix.join("share/chiba/sdk/Cargo.toml"), &sdk_workspace()?)?;

    fs::create_dir_all(&options.out)?;
    let archive = path::absolute(options.out.join(format!("{name}.tar.gz")))?;
    let mut tar = Command::new("tar");
    tar.args(["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "-czf"]).arg(&archive).arg(&name);
    output_of(tar.current_dir(stage.path()))?;
    println!("{}", archive.display());
    Ok(())
}

/// The crates inherit their versions, lints and dependencies from the checkout's workspace.
fn sdk_workspace() -> Result<String> {
    let mut manifest: toml::Table = fs::read_to_string(checkout().join("Cargo.toml"))?.parse()?;
    manifest.retain(|key, _| key == "workspace");
    let workspace = manifest.get_mut("workspace").and_then(toml::Value::as_table_mut).ok_or("no [workspace]")?;
    workspace.remove("default-members");
    workspace.insert("members".into(), Vec::from(SDK_CRATES).into());
    Ok(manifest.to_string())
}

/// Going by git leaves out whatever builds have made.
fn copy_tracked(paths: &[&str], folder: &Path) -> Result<()> {
    let listed = output_of(Command::new("git").args(["ls-files", "-z"]).args(paths).current_dir(checkout()))?;
    listed.split_terminator('\0').try_for_each(|file| copy(&checkout().join(file), &folder.join(file)))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(from, to).map_err(|cause| format!("cannot copy {}: {cause}", from.display()))?;
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(path, text)?)
}
