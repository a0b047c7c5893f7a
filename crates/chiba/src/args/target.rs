//! What a program can be built for, and the names of each.

use std::env::consts::{ARCH, OS};

const WASM_TRIPLE: &str = "wasm-unknown-wasi";
const WASM_NAMES: [&str; 3] = ["wasm", WASM_TRIPLE, "wasm32-wasip1"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Native,
    Wasm,
}

impl Target {
    pub const ALL: [Self; 2] = [Self::Native, Self::Wasm];

    /// Its short name, which is also that of its folder in `target/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Wasm => "wasm",
        }
    }

    /// All that it goes by.
    pub fn names(self) -> Vec<String> {
        match self {
            Self::Native => vec![self.name().to_owned(), self.triple()],
            Self::Wasm => WASM_NAMES.map(str::to_owned).into(),
        }
    }

    pub fn file_name(self, package: &str) -> String {
        match self {
            Self::Native => package.to_owned(),
            Self::Wasm => format!("{package}.wasm"),
        }
    }

    pub fn triple(self) -> String {
        match (self, OS) {
            (Self::Wasm, _) => WASM_TRIPLE.to_owned(),
            (Self::Native, "linux") => format!("{ARCH}-unknown-linux-gnu"),
            (Self::Native, "macos") => format!("{ARCH}-apple-darwin"),
            (Self::Native, _) => format!("{ARCH}-unknown-{OS}"),
        }
    }

    pub fn parse(name: &str) -> Result<Self, String> {
        let named = Self::ALL.into_iter().find(|target| target.names().iter().any(|it| it == name));
        named.ok_or_else(|| format!("the targets are native ({}) and wasm", Self::Native.triple()))
    }
}
