//! Internal: machine code and executables from LIR.
//!
//! [`compile`] is a pure function of one unit, so its result can be memoized. [`link`] joins the results. Both
//! work on x86-64 Linux only.

mod clif;
mod code;
mod compile;
mod convention;
mod link;
mod quick;
mod switch;

pub use code::Code;
pub use compile::{CodegenError, OptLevel, compile};
pub use link::{Export, Foreign, LinkError, Obstacle, Program, Written, caller_of, check_object, link, write_program};

const HOST_IS_SUPPORTED: bool = cfg!(all(target_arch = "x86_64", target_os = "linux"));

fn write_unsupported_host(f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
    use std::env::consts::{ARCH, OS};
    write!(f, "native code can be built only on x86-64 Linux, and this host is {ARCH} {OS}")
}
