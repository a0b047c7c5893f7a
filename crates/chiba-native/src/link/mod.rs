//! Joining compiled units into an executable.
//!
//! A [`Program`] is written directly, and can be patched. For [`link`], the units are laid out and bound to each other
//! here; the system's linker gets one object, and adds the C library and the plugins' objects.

mod direct;
mod elf;
mod error;
mod foreign;
mod image;
mod replace;
mod system;

use std::path::Path;

pub use direct::{Obstacle, Program, Written};
pub use error::LinkError;
pub use foreign::{Export, Foreign, check_object};
use image::Image;
pub use system::write_program;

use crate::Code;

/// Writes an executable whose `main` calls `entry`, a public function that takes `(i32, ptr)`.
///
/// Only what `entry` and the exports can reach is kept. `out` is replaced in one step, or not at all.
pub fn link(units: &[&Code], foreign: &Foreign<'_>, entry: &str, out: &Path) -> Result<(), LinkError> {
    if !crate::HOST_IS_SUPPORTED {
        return Err(LinkError::UnsupportedHost);
    }
    let image = Image::lay_out(units, &foreign.exports, entry)?;
    system::link(&elf::object_file(&image), &foreign.objects, &image.c_functions, out)
}

/// The index of the unit that [`link`] would blame if the C function `name` did not exist.
pub fn caller_of(units: &[&Code], entry: &str, name: &str) -> Option<usize> {
    let image = Image::lay_out(units, &[], entry).ok()?;
    image.c_functions.iter().find(|function| function.name == name).map(|function| function.unit)
}
