//! A plugin that takes a whole program over at `before-lir`, and the virtual machine that runs the result.
//!
//! With no arguments this executable serves the compiler. As `stack-vm run PROGRAM` it is the machine, which is how
//! the programs that it links start it.

mod bytecode;
mod compile;
mod link;
mod machine;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use chiba_plugin::ir::{Symbol, bir};
use chiba_plugin::{Artifact, Context, Error, Hook, LinkRequest, Linked, Metadata, Outcome, Plugin, TakeOver, c_name};

struct StackVm;

impl Plugin for StackVm {
    fn metadata(&self) -> Metadata {
        Metadata::new("stack-vm", env!("CARGO_PKG_VERSION"), &[Hook::BeforeLir]).with_link_step()
    }

    fn before_lir(&self, unit: &bir::Unit, context: &Context<'_>) -> Outcome<bir::Unit> {
        // The machine has these run-time helpers built in, so they need no code, and nor does what they call.
        if unit.functions.iter().all(|function| compile::primitive(&function.symbol).is_some()) {
            return Outcome::TakeOver(TakeOver::default());
        }
        match unit.functions.iter().map(compile::function).collect::<Result<Vec<_>, _>>() {
            Ok(functions) => {
                let artifact = Artifact::new(file_name(&unit.functions[0].symbol), bytecode::encode(&functions));
                // The compiler cannot read bytecode. It lowers the callees because they are listed here.
                Outcome::TakeOver(TakeOver::new(vec![artifact]).with_calls(unit.callees()))
            }
            Err(compile::Unsupported(what)) => context.decline(format!("the machine has no {what}")),
        }
    }

    fn link(&self, request: &LinkRequest) -> Result<Linked, Error> {
        let program = request.entry.as_ref().map(|entry| link::program(entry, &request.units));
        Ok(Linked::new(program.transpose()?, Vec::new()))
    }
}

/// A symbol may be long and hold any character, so the hash is what keeps the names of units apart.
fn file_name(symbol: &Symbol) -> String {
    let mut hasher = DefaultHasher::new();
    symbol.to_string().hash(&mut hasher);
    format!("{:.60}-{:016x}.bytecode", c_name(symbol), hasher.finish())
}

fn run(path: &Path) -> Result<u8, Box<dyn std::error::Error>> {
    let functions = link::load(&fs::read(path)?).ok_or("it is no program for this machine")?;
    Ok(machine::run(&functions)?)
}

fn main() -> ExitCode {
    match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => chiba_plugin::serve(StackVm),
        [command, path] if command == "run" => ExitCode::from(run(path.as_ref()).unwrap_or_else(|error| {
            eprintln!("stack-vm: cannot run {}: {error}", path.display());
            1
        })),
        _ => {
            eprintln!("usage: stack-vm [run PROGRAM]");
            ExitCode::from(2)
        }
    }
}
