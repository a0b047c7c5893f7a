//! An editor's questions about a checked program. The answers are plain data.
//!
//! They read with `Reader::untracked` and are not memoized, so they add nothing to a build.

mod conflicts;
mod declarations;
mod describe;
pub mod draft;
mod hints;
mod mention;
mod places;
pub mod repairs;
mod walk;

pub use conflicts::{Conflict, check_new_name, check_renamable, mentions_to_rename};
pub use declarations::{Declaration, for_each_declaration};
pub use describe::{Description, describe};
pub use hints::{TypeHint, number_type, type_hints};
pub use mention::{Form, Kind, Mention, Role, Target};
pub use places::{definitions, files_in_reach, mentions_of};
pub use walk::{Search, mentions};
