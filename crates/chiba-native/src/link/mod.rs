//! Joining compiled units into an executable.
//!
//! The units are laid out and bound to each other here. The system's linker gets one object, and adds only the
//! C library.

mod elf;
mod error;
mod image;
mod system;

use std::path::Path;

pub use error::LinkError;
use image::Image;

use crate::Code;

/// Writes an executable whose `main` calls `entry`, a public function that takes `(i32, ptr)`.
///
/// Only what `entry` can reach is kept. `out` is replaced in one step, or not at all.
pub fn link(units: &[&Code], entry: &str, out: &Path) -> Result<(), LinkError> {
    if !crate::HOST_IS_SUPPORTED {
        return Err(LinkError::UnsupportedHost);
    }
    let image = Image::lay_out(units, entry)?;
    system::link(&elf::object_file(&image), &image.c_functions, out)
}
