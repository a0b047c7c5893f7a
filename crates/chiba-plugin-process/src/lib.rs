//! Plugins that run in other processes.
#![allow(unused_variables, dead_code)]
use std::ops::Range;
use std::path::{Path, PathBuf};
use chiba_plugin::{Metadata, Plugin, Source, recording};

pub const DESCRIPTION_FILE: &str = "chiba-plugin.toml";

#[derive(Debug, Clone)]
pub struct Description;
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DescriptionError { pub message: String, pub span: Range<usize>, pub help: Option<String> }
impl Description {
    pub fn parse(text: &str) -> Result<Description, Vec<DescriptionError>> { Ok(Self) }
    pub fn name(&self) -> &str { "" }
    pub fn version(&self) -> &str { "" }
    pub fn is_input(&self, relative_path: &str) -> bool { true }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoadError { pub message: String, pub path: PathBuf }
impl std::fmt::Display for LoadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { f.write_str(&self.message) }
}
#[derive(Debug, Clone)]
pub struct Code;
impl Code {
    pub fn read(folder: &Path, description: &Description) -> Result<Code, LoadError> { Ok(Self) }
    pub fn hash(&self) -> [u8; 32] { [0; 32] }
    pub fn folders(&self) -> &[PathBuf] { &[] }
    /// `None` if the command is not found, which the first call reports.
    pub fn executable(&self) -> Option<&Path> { None }
    pub fn sources(&self) -> &[Source] { &[] }
}

pub struct ProcessPlugin;
impl ProcessPlugin {
    pub fn new(folder: PathBuf, description: Description, code: Code) -> ProcessPlugin { Self }
    pub fn code_hash(&self) -> [u8; 32] { [0; 32] }
    pub fn request_line(&self, call: &recording::Call) -> String { String::new() }
}
impl Plugin for ProcessPlugin {
    fn metadata(&self) -> Metadata { Metadata::new("", "", &[]) }
}
pub fn kill_all() {}
