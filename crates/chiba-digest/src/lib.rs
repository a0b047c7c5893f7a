//! Internal: 128-bit hashes that stand for values.
//!
//! A value's digest is the same in every process of one build of the compiler, provided that its `Hash` takes in no
//! address and no id that a process hands out.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    pub fn of(value: &(impl Hash + ?Sized)) -> Self {
        let mut digester = Digester::default();
        digester.add(value);
        digester.digest()
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(xxh3::xxh3_128(bytes).to_le_bytes())
    }

    /// Half of its bits.
    pub fn short(self) -> u64 {
        u128::from_le_bytes(self.0) as u64
    }

    /// A sum of `bytes` that also depends on this digest.
    pub fn checksum(self, bytes: &[u8]) -> u64 {
        xxh3::xxh3_64(bytes) ^ xxh3::xxh3_64(&self.0)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_le_bytes(self.0))
    }
}

/// Makes one digest of several values. It gathers their bytes first, as hashing a few at a time is much slower.
pub struct Digester(Vec<u8>);

impl Default for Digester {
    fn default() -> Self {
        Self(Vec::with_capacity(256))
    }
}

impl Digester {
    pub fn for_large_value() -> Self {
        Self(Vec::with_capacity(8 << 10))
    }

    pub fn add(&mut self, value: &(impl Hash + ?Sized)) -> &mut Self {
        value.hash(self);
        self
    }

    pub fn digest(&self) -> Digest {
        Digest::of_bytes(&self.0)
    }
}

impl Hasher for Digester {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// The number of each variant comes here, so this keeps most of them to one byte.
    #[inline]
    fn write_isize(&mut self, number: isize) {
        match u8::try_from(number) {
            Ok(small) if small < u8::MAX => self.0.push(small),
            _ => self.0.extend([u8::MAX].into_iter().chain(number.to_le_bytes())),
        }
    }

    fn finish(&self) -> u64 {
        self.digest().short()
    }
}

/// Hashes a map or a set in its own order. Two that are equal but were filled differently may then differ in their
/// digests, which costs only time.
pub struct InOrder<'a, C>(pub &'a C);

impl<'a, C> Hash for InOrder<'a, C>
where
    &'a C: IntoIterator<Item: Hash, IntoIter: ExactSizeIterator>,
{
    fn hash<H: Hasher>(&self, state: &mut H) {
        let entries = self.0.into_iter();
        state.write_usize(entries.len());
        entries.for_each(|entry| entry.hash(state));
    }
}
