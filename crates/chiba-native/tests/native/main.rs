//! Programs that are compiled, linked and run.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod calls;
mod linking;
mod numbers;
mod objects;
mod patching;
mod random;
mod support;
