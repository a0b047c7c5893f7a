//! Runs Cargo and other tools on this checkout.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::Result;

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the checkout")
}

pub fn cargo(args: &[&str]) -> Result<String> {
    output_of(Command::new(env::var_os("CARGO").unwrap_or("cargo".into())).args(args).current_dir(checkout()))
}

pub fn build_chiba() -> Result<PathBuf> {
    let built = cargo(&["build", "--locked", "--release", "--bin=chiba", "--message-format=json-render-diagnostics"])?;
    let mut messages = serde_json::Deserializer::from_str(&built).into_iter::<Value>().flatten();
    let executable = messages.find_map(|message| message["executable"].as_str().map(PathBuf::from));
    Ok(executable.ok_or("cargo made no executable")?)
}

pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let ran = command.stderr(Stdio::inherit()).output().map_err(|cause| format!("cannot run {program}: {cause}"))?;
    if !ran.status.success() {
        return Err(format!("{program} failed with {}", ran.status).into());
    }
    Ok(String::from_utf8(ran.stdout)?)
}
