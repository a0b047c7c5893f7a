//! Drives small Python and shell plugins through the public interface.

mod answers;
mod fixture;
mod folder;
mod lifetime;
mod misbehaviour;
mod served;
