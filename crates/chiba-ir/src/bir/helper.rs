//! The run-time functions that generated code calls. The prelude defines them.

use crate::Symbol;

macro_rules! helpers {
    ($($(#[$doc:meta])* $variant:ident = $path:literal,)*) => {
        /// A run-time function. Every program that has an entry holds all of them. A `site` is the address of a
        /// definition's path, ended by a NUL.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Helper {
            $($(#[$doc])* $variant,)*
        }

        impl Helper {
            /// Every helper.
            pub const ALL: &[Helper] = &[$(Self::$variant),*];

            /// The function to call.
            pub fn symbol(self) -> Symbol {
                Symbol::new(match self {
                    $(Self::$variant => $path,)*
                })
            }
        }
    };
}

helpers! {
    /// `(argc: i32, argv: Ptr[Ptr[u8]])`: sets up the run-time state, the stack limit included.
    Start = "std.rt_start",
    /// `(status: i32): Never`: flushes output and exits, after the statics have been released.
    Finish = "std.rt_finish",
    /// `(bytes: usize, header: u32): Ptr[u8]`: an object with a count of one. `bytes` covers the header.
    Alloc = "std.rt_alloc",
    /// `(capacity: usize, element_bytes: usize, header: u32, site: Ptr[u8]): Ptr[u8]`: an array of length zero.
    AllocArray = "std.rt_alloc_array",
    /// `(object: Ptr[u8])`, which may be an immediate.
    Retain = "std.rt_retain",
    /// `(object: Ptr[u8])`, which may be an immediate.
    Release = "std.rt_release",
    /// `(a: String, b: String): bool`
    StringEquals = "std.rt_string_equals",
    /// `(a: str, b: String): bool`
    ViewEquals = "std.rt_view_equals",
    /// `(index: usize, len: usize, site: Ptr[u8]): Never`
    TrapIndex = "std.rt_trap_index",
    /// `(site: Ptr[u8]): Never`
    TrapDivision = "std.rt_trap_division",
    /// `(site: Ptr[u8]): Never`
    TrapRune = "std.rt_trap_rune",
    /// `(site: Ptr[u8]): Never`
    TrapMatch = "std.rt_trap_match",
    /// `(site: Ptr[u8]): Never`
    TrapStack = "std.rt_trap_stack",
}
