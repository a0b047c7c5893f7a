//! `chiba emit`.

use std::collections::BTreeMap;
use std::fmt::Write;

use chiba_pipeline::{Goal, Layer};
use clap::{Args, ValueEnum};

use super::OneShot;
use crate::args::Input;
use crate::driver::Driver;
use crate::problem::Problem;
use crate::project::{Kind, Settings, Sources};
use crate::report::{Reporter, Verdict, printable};
use crate::stack;
use crate::status::Status;

#[derive(Debug, Args)]
pub struct Emit {
    layer: EmitLayer,
    #[command(flatten)]
    input: Input,
    /// Only the SCCs of this definition, such as a.b.f
    #[arg(long, value_name = "DEFINITION")]
    def: Option<String>,
    /// The IR as it stands after this plugin
    #[arg(long, value_name = "PLUGIN")]
    after: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum EmitLayer {
    Syntax,
    Cir,
    Bir,
    Lir,
}

impl Emit {
    pub fn conflict(&self) -> Option<&'static str> {
        let is_narrowed = self.def.is_some() || self.after.is_some();
        (self.layer == EmitLayer::Syntax && is_narrowed)
            .then_some("--def and --after apply to cir, bir and lir, not to syntax")
    }
}

pub fn execute(request: &Emit, settings: Settings, command: &OneShot) -> Status {
    command.build(request.input.path.as_deref(), settings, |driver| print(request, driver, &command.reporter))
}

fn print(request: &Emit, driver: &mut Driver, reporter: &Reporter) -> Verdict {
    let layer = match request.layer {
        EmitLayer::Syntax => return print_syntax(driver, reporter),
        EmitLayer::Cir => Layer::Cir,
        EmitLayer::Bir => Layer::Bir,
        EmitLayer::Lir => Layer::Lir,
    };
    let mut verdict = driver.compile(Goal::Check);
    if let Some(text) = verdict.attempt(|| text_of_roots(request, layer, driver)) {
        reporter.emit(&text);
    }
    verdict
}

/// A definition or a plugin need only be known to one root.
fn text_of_roots(request: &Emit, layer: Layer, driver: &mut Driver) -> Result<String, Problem> {
    let (mut texts, mut refusal) = (Vec::new(), None);
    for (root, session) in driver.sessions() {
        match session.emit(layer, request.def.as_deref(), request.after.as_deref()) {
            Ok(text) => texts.push((root, text)),
            Err(problem) => _ = refusal.get_or_insert(problem),
        }
    }
    match (&texts[..], refusal) {
        ([], Some(problem)) => Err(problem),
        ([(_, text)], _) => Ok(text.clone()),
        _ => Ok(texts.iter().map(|(root, text)| format!("// root {}\n{text}", printable(root))).collect()),
    }
}

/// There is a tree even for a file with errors, so it is printed whatever the verdict.
fn print_syntax(driver: &mut Driver, reporter: &Reporter) -> Verdict {
    let mut verdict = driver.compile(Goal::Syntax);
    let (sources, kind) = (&driver.sources, &driver.project.kind);
    match stack::on_deep_stack(|| dump(sources, kind)) {
        Ok(text) => reporter.emit(&text),
        Err(problem) => verdict.diagnostics.push(*problem),
    }
    verdict
}

fn dump(sources: &BTreeMap<String, Sources>, kind: &Kind) -> String {
    let mut trees = String::new();
    for (name, text) in sources.values().flat_map(|sources| &sources.texts) {
        if !matches!(kind, Kind::LoneFile(_)) {
            _ = writeln!(trees, "// {}", printable(name));
        }
        trees.push_str(&chiba_syntax::parse(text).dump(text));
    }
    trees
}
