//! `chiba emit`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use chiba_pipeline::{Diagnostic, Goal, Layer};
use clap::{Args, ValueEnum};

use super::OneShot;
use super::ir_input::{self, IrInput};
use crate::driver::Driver;
use crate::problem::{self, Problem};
use crate::project::{Kind, Settings, Sources};
use crate::report::{Reporter, Verdict, printable};
use crate::status::Status;

#[derive(Debug, Args)]
pub struct Emit {
    layer: EmitLayer,
    /// A .chiba, .cir or .bir file, a package, a workspace, or - for IR on standard input [default: the nearest manifest]
    path: Option<PathBuf>,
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
        match (self.layer, self.ir_input()) {
            (EmitLayer::Syntax, _) if is_narrowed => Some("--def and --after apply to cir, bir and lir, not to syntax"),
            (_, Some(_)) if self.after.is_some() => {
                Some("no plugin runs on IR text here; `chiba plugin replay FILE --plugin NAME --emit` runs one")
            }
            _ => None,
        }
    }

    fn ir_input(&self) -> Option<IrInput<'_>> {
        IrInput::at(self.path.as_deref()?)
    }

    fn ir_layer(&self) -> Option<Layer> {
        match self.layer {
            EmitLayer::Syntax => None,
            EmitLayer::Cir => Some(Layer::Cir),
            EmitLayer::Bir => Some(Layer::Bir),
            EmitLayer::Lir => Some(Layer::Lir),
        }
    }
}

pub fn execute(request: &Emit, settings: Settings, command: &OneShot) -> Status {
    let Some(input) = request.ir_input() else {
        return command.build(request.path.as_deref(), settings, |driver| print(request, driver, &command.reporter));
    };
    let printed = lower_text(request, input, &settings, command).map(|text| command.reporter.emit(&text));
    command.reporter.finish(&Verdict::new(printed.err().unwrap_or_default()), None, command.started)
}

fn lower_text(
    request: &Emit,
    input: IrInput<'_>,
    Settings { options, .. }: &Settings,
    command: &OneShot,
) -> Result<String, Vec<Diagnostic>> {
    let alone = |problem: Problem| vec![*problem];
    let no_syntax = || alone(problem::error("wrong-layer", "IR text cannot be turned back into a syntax tree"));
    let (layer, text) = (request.ir_layer().ok_or_else(no_syntax)?, input.read().map_err(alone)?);
    let mut session = ir_input::session(input.config(options), options, &command.reporter).map_err(alone)?;
    session.lower_text(&text, layer, request.def.as_deref())
}

fn print(request: &Emit, driver: &mut Driver, reporter: &Reporter) -> Verdict {
    let Some(layer) = request.ir_layer() else { return print_syntax(driver, reporter) };
    let mut verdict = driver.compile(Goal::Check);
    if let Some(text) = verdict.attempt(|| text_of_roots(request, layer, driver)) {
        reporter.emit(&text);
    }
    verdict
}

/// A definition or a plugin need only be known to one root.
fn text_of_roots(request: &Emit, layer: Layer, driver: &mut Driver) -> Result<String, Problem> {
    let (mut texts, mut refusal) = (Vec::new(), None);
    let (def, after) = (request.def.as_deref(), request.after.as_deref());
    // The appendix asks about units that are no part of the build.
    driver.save();
    for (root, session) in driver.sessions() {
        match session.emit(layer, def, after) {
            Ok(text) => texts.push((root, text + &session.emit_appendix(layer, def, after))),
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
    let verdict = driver.compile(Goal::Syntax);
    reporter.emit(&dump(&driver.sources, &driver.project.kind));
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
