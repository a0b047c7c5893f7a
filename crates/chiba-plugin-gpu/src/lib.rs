//! The `gpu-kernel` plugin, which takes over `#[mp(gpu)]` functions with SPIR-V and host code that runs it.

#![warn(missing_docs)]

mod builder;
mod host;
mod kernel;
mod layout;
mod shader;

use std::hash::BuildHasher;

use chiba_ir::Symbol;
use chiba_ir::cir::{AttributeArg, Function, Unit};
use chiba_plugin::{Artifact, Context, Error, Hook, Metadata, Outcome, Plugin, TakeOver};
use rustc_hash::FxBuildHasher;

use kernel::Kernel;

const ATTRIBUTE: &str = "mp";

const BOOTSTRAP: [(&str, &str); 6] = [
    ("api.chiba", include_str!("../vulkan/api.chiba")),
    ("buffer.chiba", include_str!("../vulkan/buffer.chiba")),
    ("device.chiba", include_str!("../vulkan/device.chiba")),
    ("floats.chiba", include_str!("../vulkan/floats.chiba")),
    ("pipeline.chiba", include_str!("../vulkan/pipeline.chiba")),
    ("run.chiba", include_str!("../vulkan/run.chiba")),
];

/// Runs `#[mp(gpu)]` functions on a Vulkan device.
#[derive(Debug, Clone, Copy, Default)]
pub struct GpuKernel;

impl Plugin for GpuKernel {
    fn metadata(&self) -> Metadata {
        let metadata = Metadata::new("gpu-kernel", env!("CARGO_PKG_VERSION"), &[Hook::BeforeBir]);
        BOOTSTRAP.iter().fold(metadata.with_attribute(ATTRIBUTE), |all, (name, text)| all.with_source(*name, *text))
    }

    fn before_bir(&self, unit: &Unit, context: &Context<'_>) -> Outcome<Unit> {
        if !unit.functions.iter().any(is_marked) {
            return context.decline("it is not marked `#[mp(gpu)]`");
        }
        if context.build().target.starts_with("wasm") {
            return context.decline("a WASM target has no Vulkan");
        }
        take_over(unit, context).map_or_else(Outcome::Error, Outcome::TakeOver)
    }
}

fn is_marked(function: &Function) -> bool {
    let marks = function.attributes.iter().filter(|attribute| attribute.name.as_str() == ATTRIBUTE);
    marks.flat_map(|mark| &mark.args).any(|arg| matches!(arg, AttributeArg::Name(name) if name.as_str() == "gpu"))
}

fn take_over(unit: &Unit, context: &Context<'_>) -> Result<TakeOver<Unit>, Error> {
    let (mut host, mut artifacts) = (unit.clone(), Vec::new());
    for (function, stand_in) in unit.functions.iter().zip(&mut host.functions).filter(|(it, _)| is_marked(it)) {
        let kernel = Kernel::recognise(function, context)?;
        let shader = shader::compile(&kernel, context)?;
        stand_in.body = host::body(&kernel, &shader);
        artifacts.push(Artifact::new(file_name(&function.symbol), shader.code));
    }
    Ok(TakeOver::new(artifacts).with_host(host))
}

/// The function's path where that makes a good file name, and otherwise what can be kept of it, with a hash.
fn file_name(function: &Symbol) -> String {
    const LONGEST: usize = 120;
    let full = function.to_string();
    let plain = full.replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "_");
    let kept = &plain[..plain.len().min(LONGEST)];
    if kept == full { format!("{full}.spv") } else { format!("{kept}-{:016x}.spv", FxBuildHasher.hash_one(&full)) }
}
