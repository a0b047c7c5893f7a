//! Room for recursion that is as deep as a chain of definitions is long.

/// Enough to check the tallest body that the parser accepts.
const LEAST_LEFT_BYTES: usize = 256 << 20;
/// Pages that are not touched cost nothing.
const SEGMENT_BYTES: usize = 1 << 30;

/// Takes one step along a chain, on a new stack if this one is running out.
pub(crate) fn with_room<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(LEAST_LEFT_BYTES, SEGMENT_BYTES, step)
}
