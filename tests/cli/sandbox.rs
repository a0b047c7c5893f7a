//! A temporary folder to work in, and what running a command there gave.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const MANIFEST: &str = "[package]\nname = \"app\"\nversion = \"0.1.0\"\n";
pub const EXECUTABLE: &str = "target/native/dev/app";
pub const ILL_TYPED: &str = "def main(): i64 = true\n";

/// A program that exits with `status`.
pub fn exiting(status: u8) -> String {
    format!("def main(): i64 = {status}\n")
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        for folder in ["work", "cache", "tmp"] {
            fs::create_dir(sandbox.0.path().join(folder)).unwrap();
        }
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn package(main: &str) -> Self {
        Self::new(&[("chiba.toml", MANIFEST), ("src/main.chiba", main)])
    }

    /// Relative to the working folder, beside which lie `cache` and `tmp`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn copy_from(&self, folder: &Path) {
        let entries = WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != "target");
        for file in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            self.write(file.path().strip_prefix(folder).unwrap().to_str().unwrap(), fs::read(file.path()).unwrap());
        }
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `words` are parted at spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chiba"));
        command.args(words.split_whitespace()).current_dir(self.path("")).env_remove("CLICOLOR_FORCE");
        command.env("CHIBA_CACHE_DIR", self.0.path().join("cache")).env("TMPDIR", self.0.path().join("tmp"));
        command
    }

    #[track_caller]
    pub fn chiba(&self, words: &str, status: i32) -> Ran {
        Ran::expect(self.command(words).output().unwrap(), status)
    }

    /// The messages of a command, which must end with the only `finished`.
    #[track_caller]
    pub fn json(&self, words: &str, status: i32) -> Vec<Value> {
        let ran = self.chiba(&format!("{words} --message-format json"), status);
        let messages: Vec<Value> = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let finished = messages.iter().position(|message| message["kind"] == "finished");
        assert_eq!(finished.map(|index| index + 1), Some(messages.len()), "{}", ran.stdout);
        assert_eq!(messages.last().unwrap()["ok"], status == 0);
        assert_eq!(ran.stderr, "");
        messages
    }

    /// The one diagnostic of a command that fails with `code`.
    #[track_caller]
    pub fn error(&self, words: &str, code: &str) -> Value {
        let mut messages = self.json(words, 1);
        assert_eq!((messages.len(), messages[0]["code"].as_str()), (2, Some(code)), "{messages:#?}");
        messages.remove(0)
    }

    pub fn status_of(&self, executable: &str) -> i32 {
        Command::new(self.path(executable)).status().unwrap().code().unwrap()
    }
}

pub struct Ran {
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn expect(output: Output, status: i32) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{stdout}{stderr}");
        Self { stdout, stderr }
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// `file:line:column`.
pub fn place(diagnostic: &Value) -> String {
    format!("{}:{}:{}", diagnostic["file"].as_str().unwrap(), diagnostic["line"], diagnostic["column"])
}

/// For a test whose tools are missing. CI has them all.
pub fn skip(need: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{need}");
    let line = format!("SKIPPED {}: {need}\n", std::thread::current().name().unwrap_or("a test"));
    // Unlike `eprintln!`, this gets past the test harness's capture.
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
