//! The cache beneath the queries. A step looks here before it runs, under a digest of all that it would read.

use std::cell::Cell;
use std::hash::Hash;

use chiba_digest::Digest;
use chiba_sema::{Answers, UnitDeclarations};
use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Exit;
use crate::database::Db;

/// What an entry holds. It is part of the key.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Kind {
    Cir,
    Bir,
    EntryBir,
    Call,
    TakeOver,
    Code,
    Checkpoint,
    Abstract,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
pub(crate) struct Key(Digest);

impl Key {
    /// There is none if the session has no cache, and `inputs` is then not called.
    pub fn of<T: Hash>(db: &dyn Db, kind: Kind, inputs: impl FnOnce() -> T) -> Option<Self> {
        db.shared().cache.as_ref().map(|_| Self(Digest::of(&(kind, inputs()))))
    }

    pub fn recall<T: DeserializeOwned>(self, db: &dyn Db) -> Option<T> {
        postcard::from_bytes(&db.shared().cache.as_ref()?.get(self.0)?).ok()
    }

    pub fn remember(self, db: &dyn Db, value: &impl Serialize) {
        db.shared().cache.iter().for_each(|cache| _ = with_bytes(value, |bytes| cache.put(self.0, bytes)));
    }
}

/// Runs a step that asks questions of `declarations`, unless the cache has its result for the same answers. It
/// then tells `recalled`.
pub(super) fn recall_or_run<T: Serialize + DeserializeOwned>(
    db: &dyn Db,
    key: Option<Key>,
    declarations: &UnitDeclarations<'_>,
    recalled: impl FnOnce(&T),
    step: impl FnOnce() -> Result<T, Exit>,
) -> Result<T, Exit> {
    if let Some((answers, result)) = key.and_then(|key| key.recall::<(Answers, T)>(db))
        && declarations.agrees_with(answers)
    {
        recalled(&result);
        return Ok(result);
    }
    step().inspect(|result| key.into_iter().for_each(|key| key.remember(db, &(declarations.answers(), result))))
}

/// Gives nothing if the value cannot be serialized.
pub(crate) fn with_bytes<R>(value: &impl Serialize, read: impl FnOnce(&[u8]) -> R) -> Option<R> {
    const MOST_KEPT: usize = 1 << 20;
    thread_local! {
        static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    }
    let mut bytes = postcard::serialize_with_flavor(value, Appending(SCRATCH.take())).ok()?;
    let result = read(&bytes);
    if bytes.capacity() <= MOST_KEPT {
        bytes.clear();
        SCRATCH.set(bytes);
    }
    Some(result)
}

/// Postcard's own way of adding to a vector goes through an iterator for each byte.
struct Appending(Vec<u8>);

impl Flavor for Appending {
    type Output = Vec<u8>;

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        // Most numbers take one byte, for which a call of `memcpy` is slow.
        match bytes {
            &[byte] => self.0.push(byte),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}
