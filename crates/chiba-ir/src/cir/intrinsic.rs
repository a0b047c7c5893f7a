//! Operations that Chiba source cannot spell out.

use serde::{Deserialize, Serialize};

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A built-in operation. Those from `ArrayNew` to `KeepAlive` are unchecked, and meant for the prelude.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            /// Its name in IR text and in the prelude.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The reverse of [`name`](Self::name).
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

intrinsics! {
    /// `(T) -> Ref[T]`
    RefNew = "ref_new",
    /// `(Ref[T]) -> T`
    RefGet = "ref_get",
    /// `(Ref[T], T) -> T`: gives the new value.
    RefSet = "ref_set",
    /// `(Array[T]) -> usize`
    ArrayLen = "array_len",
    /// `(Array[T], usize) -> T`: traps if the index is out of range.
    ArrayGet = "array_get",
    /// `(usize) -> Array[T]`: an empty array with that capacity.
    ArrayNew = "array_new",
    /// `(Array[T]) -> usize`
    ArrayCapacity = "array_capacity",
    /// `(Array[T], usize) -> ()`: the array owns the elements below its length.
    ArraySetLen = "array_set_len",
    /// `(Array[T], usize) -> T`: shares an element.
    ArrayRead = "array_read",
    /// `(Array[T], usize) -> T`: moves an element out, leaving its place uninitialised.
    ArrayTake = "array_take",
    /// `(Array[T], usize, T) -> ()`: moves a value into an uninitialised place.
    ArrayWrite = "array_write",
    /// `(Array[T]) -> Ptr[T]`: valid until the array's last use.
    ArrayData = "array_data",
    /// `(A) -> B`: the same bits, between `String`, `Symbol` and `Array[u8]`, between a float and the unsigned
    /// integer of its width, from `u32` to `rune`, or from a continuation to a function.
    Reinterpret = "reinterpret",
    /// `() -> Ptr[u8]`: the program's block of [`RUNTIME_STATE_BYTES`](crate::bir::memory::RUNTIME_STATE_BYTES).
    RuntimeState = "runtime_state",
    /// `() -> usize`: the top of the stack.
    StackAddress = "stack_address",
    /// `(T) -> ()`: counts as a use of the value.
    KeepAlive = "keep_alive",
    /// `(Ptr[T]) -> T`, for a number, `bool`, rune or pointer.
    PtrRead = "ptr_read",
    /// `(Ptr[T], T) -> T`, likewise. Gives the new value.
    PtrWrite = "ptr_write",
    /// `(Ptr[T], isize) -> Ptr[T]`: steps by whole elements.
    PtrOffset = "ptr_offset",
    /// `() -> Ptr[u8]`: the path of the definition that holds it, ended by a NUL, for a trap's message.
    Here = "here",
}
