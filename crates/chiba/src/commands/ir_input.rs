//! Finds and reads IR text that a command is given in place of sources.

use std::io;
use std::path::Path;
use std::sync::Arc;

use chiba_manifest::BaseProfile;
use chiba_pipeline::{Allocator, Config, IrText, Optimization, Session};
use chiba_plugin::{Build, Hook};

use crate::args::Options;
use crate::problem::{self, Problem};
use crate::project::{read_stream, read_text, text_of};
use crate::report::Reporter;

const STANDARD_INPUT: &str = "-";

/// A path that names IR text.
#[derive(Clone, Copy)]
pub enum IrInput<'a> {
    /// With the hook that sees its layer.
    File(&'a Path, Hook),
    StandardInput,
}

impl<'a> IrInput<'a> {
    pub fn at(path: &'a Path) -> Option<Self> {
        match path.extension().and_then(|extension| extension.to_str()) {
            _ if path == Path::new(STANDARD_INPUT) => Some(Self::StandardInput),
            _ if path.is_dir() => None,
            Some("cir") => Some(Self::File(path, Hook::BeforeBir)),
            Some("bir") => Some(Self::File(path, Hook::BeforeLir)),
            _ => None,
        }
    }

    pub fn read(self) -> Result<IrText, Problem> {
        match self {
            Self::File(path, hook) => {
                let name = path.to_string_lossy();
                IrText::parse(&name, &read_text(path, &name)?, Some(hook))
            }
            Self::StandardInput => {
                let name = "<stdin>";
                IrText::parse(name, &text_of(&read_stream(io::stdin(), name)?, name)?, None)
            }
        }
    }

    /// That of a package with no manifest and no plugins, named like the file.
    pub fn config(self, options: &Options) -> Config {
        let package = match self {
            Self::File(path, _) => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            Self::StandardInput => "stdin".to_owned(),
        };
        let (profile, mut features) = (options.profile(), options.features());
        features.sort();
        features.dedup();
        Config {
            build: Build::new(package, options.target.triple(), profile.to_owned(), features),
            optimization: if profile == BaseProfile::Release.name() {
                Optimization::Release
            } else {
                Optimization::Dev
            },
            allocator: if options.check_memory { Allocator::Checked } else { Allocator::Fast },
            ..Config::default()
        }
    }
}

pub fn session(config: Config, options: &Options, reporter: &Arc<Reporter>) -> Result<Session, Problem> {
    let mut session = Session::new(options.jobs(), reporter.clone(), None).map_err(problem::no_thread)?;
    session.configure(config);
    Ok(session)
}
