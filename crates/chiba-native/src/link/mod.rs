//! Joining compiled units into an executable.
//!
//! The units are laid out and bound to each other here. The system's linker gets one object, and adds the C
//! library and the plugins' objects.

mod elf;
mod error;
mod foreign;
mod image;
mod system;

use std::path::Path;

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
