//! The page of `chiba explain --html`.

use std::path::Path;

use crate::driver::Driver;
use crate::problem::Problem;
use crate::report::Reporter;

/// The driver has built to `Goal::Check`, perhaps with errors.
pub fn write(
    _path: &Path,
    _driver: &mut Driver,
    _definition: Option<&str>,
    _reporter: &Reporter,
) -> Result<(), Problem> {
    Ok(())
}
