//! What names mean: imports, lookups, written types, and the names in a body.

mod body;
mod bounds;
mod delimiters;
mod imports;
mod lookup;
mod meanings;
mod members;
mod missing;
mod packages;
mod paths;
pub(crate) mod prefixes;
mod provisos;
mod rows;
mod similar;
mod spelling;
mod types;

use chiba_syntax::surface::Ident;

pub(crate) use body::{resolution, resolve};
pub(crate) use bounds::Bounds;
pub(crate) use imports::{Imported, Scope, constructor_of, find_data_type, find_namespace, scope};
pub(crate) use lookup::Lookup;
pub(crate) use meanings::{Global, Res, Resolution};
pub(crate) use members::{Binding, Want, members};
pub(crate) use packages::may_use;
pub(crate) use spelling::spell_constructor;
pub(crate) use types::TypeReader;

pub(crate) fn dotted(path: &[Ident]) -> String {
    path.iter().map(|step| step.name.as_str()).collect::<Vec<_>>().join(".")
}
