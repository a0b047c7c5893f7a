//! The `wasm` plugin. It turns each BIR unit into a relocatable fragment, and links those into one WASI module.

mod emit;
mod fragment;
mod link;
mod wat;

use chiba_ir::bir;
use chiba_plugin::{
    Args, Artifact, Context, Error, Hook, LinkRequest, Linked, Metadata, Outcome, Plugin, TakeOver, parse_args,
};
use serde::Deserialize;

/// The stack that a module may use before it traps, unless the argument `stack` says otherwise. A frame counts as
/// [`MIN_FRAME_BYTES`], and 8 more for each local and each argument of its widest call.
///
/// An engine needs room for `DEFAULT_STACK_BYTES / MIN_FRAME_BYTES` frames and for this many bytes of values, and a
/// margin on both for the prelude's functions, which do not check.
pub const DEFAULT_STACK_BYTES: u32 = 32 << 20;

/// What the smallest frame counts as.
pub const MIN_FRAME_BYTES: u32 = 48;

const STACK_BYTES: std::ops::RangeInclusive<u32> = 1 << 10..=1 << 30;

/// Takes over every unit of a build for a WASM target.
#[derive(Default)]
pub struct Wasm(link::Linker);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    stack: Option<u32>,
}

fn stack_bytes(args: &Args) -> Result<u32, Error> {
    let bytes = parse_args::<Arguments>(args)?.stack.unwrap_or(DEFAULT_STACK_BYTES);
    if !STACK_BYTES.contains(&bytes) {
        let (least, most) = STACK_BYTES.into_inner();
        return Err(Error::new(format!("`stack` is {bytes}, but must be from {least} to {most} bytes")));
    }
    Ok(bytes)
}

impl Plugin for Wasm {
    fn metadata(&self) -> Metadata {
        Metadata::new("wasm", env!("CARGO_PKG_VERSION"), &[Hook::BeforeLir])
            .with_attribute(bir::Function::EXPORT_ATTRIBUTE)
            .with_link_step()
    }

    fn check_args(&self, args: &Args) -> Result<(), Error> {
        stack_bytes(args).map(drop)
    }

    fn before_lir(&self, unit: &bir::Unit, context: &Context<'_>) -> Outcome<bir::Unit> {
        if !context.build().target.starts_with("wasm") {
            return context.decline("the target is not WASM");
        }
        match emit::fragment(unit) {
            Ok(fragment) => {
                let artifact = Artifact::new(fragment.file_name(), fragment.to_bytes());
                Outcome::TakeOver(TakeOver::new(vec![artifact]).with_calls(unit.callees()))
            }
            Err(error) => Outcome::Error(error),
        }
    }

    fn link(&self, request: &LinkRequest) -> Result<Linked, Error> {
        let Some(entry) = &request.entry else { return Ok(Linked::default()) };
        let module = self.0.module(request, &entry.to_string(), stack_bytes(&request.args)?)?;
        Ok(Linked::new(Some(module), Vec::new()))
    }

    fn show_artifact(&self, artifact: &Artifact) -> Option<String> {
        wat::text(&fragment::Fragment::read(artifact).ok()?)
    }
}
