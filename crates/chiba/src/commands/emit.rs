//! `chiba emit`.

use std::fmt::Write;
use std::{panic, thread};

use chiba_pipeline::{Goal, Layer};

use crate::args::{Emit, EmitLayer};
use crate::driver::Driver;
use crate::problem::{self, Problem};
use crate::project::{Kind, Sources};
use crate::report::{Reporter, Verdict, printable};

/// The parser recurses as deep as the source nests.
const PARSER_STACK_BYTES: usize = 512 << 20;

pub fn print(request: &Emit, driver: &mut Driver, reporter: &Reporter) -> Verdict {
    let layer = match request.layer {
        EmitLayer::Syntax => return print_syntax(driver, reporter),
        EmitLayer::Cir => Layer::Cir,
        EmitLayer::Bir => Layer::Bir,
        EmitLayer::Lir => Layer::Lir,
    };
    let mut verdict = driver.compile(Goal::Check);
    let text = verdict.attempt(|| driver.session.emit(layer, request.def.as_deref(), request.after.as_deref()));
    if let Some(text) = text {
        reporter.emit(&text);
    }
    verdict
}

/// There is a tree even for a file with errors, so it is printed whatever the verdict.
fn print_syntax(driver: &mut Driver, reporter: &Reporter) -> Verdict {
    let mut verdict = driver.compile(Goal::Syntax);
    match dump_on_big_stack(&driver.sources, &driver.project.kind) {
        Ok(text) => reporter.emit(&text),
        Err(problem) => verdict.diagnostics.push(*problem),
    }
    verdict
}

fn dump_on_big_stack(sources: &Sources, kind: &Kind) -> Result<String, Problem> {
    thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, || dump(sources, kind));
        let parser = parser.map_err(|cause| problem::error("io", format!("cannot start a thread: {cause}")))?;
        Ok(parser.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}

fn dump(sources: &Sources, kind: &Kind) -> String {
    let mut trees = String::new();
    for (name, text) in sources.texts() {
        if *kind == Kind::Package {
            _ = writeln!(trees, "// {}", printable(name));
        }
        trees.push_str(&chiba_syntax::parse(text).dump(text));
    }
    trees
}
