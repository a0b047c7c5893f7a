//! Kernels through Vulkan, held to what the same program does on the CPU.

mod darkroom;
mod device;
mod loaders;
mod random;
mod results;
#[allow(dead_code, reason = "the tests of the command line use the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod subset;
