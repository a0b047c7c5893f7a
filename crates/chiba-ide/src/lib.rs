//! Internal: editor features, on the queries of a build. It knows nothing of the protocol.
//!
//! Each feature is a function of a [`View`]. A file goes by the path that its session knows it by, and a place in it by
//! its offset in bytes. An offset that is out of range or inside a character gets an empty answer.

mod completion;
mod cursor;
mod docs;
mod fixes;
mod hints;
mod hover;
mod location;
mod lowerable;
mod navigation;
mod outline;
mod rename;
mod signature_help;
mod symbols;
mod tokens;
mod unfinished;

pub use chiba_pipeline::View;
pub use chiba_sema::editor::{Kind, Role, TypeHint};
pub use completion::{Completion, Completions, Extent, OfferKind, completions};
pub use fixes::{Edit, Fix, quick_fixes};
pub use hints::inlay_hints;
pub use hover::{Hover, hover};
pub use location::Location;
pub use lowerable::{Lowerable, lowerable_at, lowerables};
pub use navigation::{Reference, definition, highlights, home, references};
pub use outline::{DocumentSymbol, document_symbols};
pub use rename::{Refusal, Replacement, check_owned, prepare_rename, rename};
pub use signature_help::{SignatureHelp, signature_help};
pub use symbols::{MOST_SYMBOLS, SymbolRank, WorkspaceSymbol, workspace_symbols};
pub use tokens::{NameOrigin, SemanticToken, TokenClass, semantic_tokens};
