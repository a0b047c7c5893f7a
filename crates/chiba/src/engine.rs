//! Runs a WebAssembly module on the embedded interpreter.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::Path;
use std::{env, fs};

use wasmi::errors::{ErrorKind, LinkerError};
use wasmi::{Config, Engine, Error, Linker, Module, Store, TrapCode};
use wasmi_wasi::{Dir, WasiCtx, WasiCtxBuilder, ambient_authority};

use crate::problem::{self, Problem};
use crate::status::Status;

const WASI: &str = "wasi_snapshot_preview1";
const TRAP_STATUS: u8 = 101;
/// The module's own count must trap first, since only it can flush the output and name the function.
const MOST_STACK_BYTES: usize = 1 << 31;
const MOST_CALLS: usize = MOST_STACK_BYTES / chiba_plugin_wasm::MIN_FRAME_BYTES as usize;

pub fn read(module: &Path) -> Result<Vec<u8>, Problem> {
    fs::read(module).map_err(problem::cannot("read", module))
}

/// The program gets our streams, environment and files. The first of `args` is its name.
pub fn run(module: &[u8], args: &[OsString]) -> Result<Status, Problem> {
    let mut config = Config::default();
    config.set_max_recursion_depth(MOST_CALLS).set_max_stack_height(MOST_STACK_BYTES).ignore_custom_sections(true);
    let engine = Engine::new(&config);
    let module = Module::new(&engine, module).map_err(refusal)?;
    let mut store = Store::new(&engine, surroundings(args).map_err(refusal)?);
    let instance = linker(&engine)?.instantiate_and_start(&mut store, &module).map_err(link_problem)?;
    let start = instance.get_typed_func::<(), ()>(&store, "_start").map_err(refusal)?;
    let Err(end) = start.call(&mut store, ()) else { return Ok(Status::Program(0)) };
    if let Some(status) = end.i32_exit_status() {
        return Ok(Status::Program(status as u8));
    }
    let cause =
        if end.as_trap_code() == Some(TrapCode::StackOverflow) { "stack overflow".into() } else { end.to_string() };
    anstream::eprintln!("trap: {cause}");
    Ok(Status::Program(TRAP_STATUS))
}

fn linker(engine: &Engine) -> Result<Linker<WasiCtx>, Problem> {
    let mut linker = Linker::new(engine);
    wasmi_wasi::add_to_linker(&mut linker, |context| context).map_err(refusal)?;
    // The library's own refuses a status above 125.
    let exit = |status: i32| Err::<(), _>(Error::i32_exit(status));
    linker.allow_shadowing(true).func_wrap(WASI, "proc_exit", exit).map_err(refusal)?;
    Ok(linker)
}

fn surroundings(args: &[OsString]) -> Result<WasiCtx, Box<dyn std::error::Error>> {
    let mut context = WasiCtxBuilder::new();
    context.inherit_stdio();
    for arg in args {
        context.arg(&text(arg))?;
    }
    // A path that leads out of the current folder starts from `PWD`, which must therefore be right.
    let variables = env::vars_os().filter(|(name, _)| name != "PWD");
    for (name, value) in variables.chain(env::current_dir().ok().map(|folder| ("PWD".into(), folder.into()))) {
        context.env(&text(&name), &text(&value))?;
    }
    for name in [".", "/"] {
        // A program that needs no file runs even in a folder that cannot be opened.
        if let Ok(folder) = Dir::open_ambient_dir(name, ambient_authority()) {
            context.preopened_dir(folder, name)?;
        }
    }
    Ok(context.build())
}

/// WASI carries only UTF-8. Each other byte becomes U+FFFD, as it does when a native program reads it.
fn text(bytes: &OsStr) -> String {
    let chunks = bytes.as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| chunk.valid().to_owned() + &"\u{FFFD}".repeat(chunk.invalid().len())).collect()
}

fn link_problem(error: Error) -> Problem {
    let ErrorKind::Linker(LinkerError::MissingDefinition { name, .. }) = error.kind() else { return refusal(error) };
    let message =
        format!("the module imports `{}` from `{}`, which `chiba run` cannot provide", name.name(), name.module());
    let help = "only WASI preview 1 is built in: put the extern under `#[compile_if(backend=\"native\")]`, \
                or run the output of `chiba build` on a host that has the function";
    problem::error_with_help("missing-import", message, help)
}

fn refusal(cause: impl Display) -> Problem {
    problem::error("bad-module", format!("cannot run the module: {cause}"))
}
