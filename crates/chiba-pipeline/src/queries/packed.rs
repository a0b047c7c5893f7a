//! IR as it is kept between steps: in bytes, which take a fraction of the memory and go to the disk as they are.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use chiba_digest::Digest;
use chiba_plugin::Hook;
use chiba_plugin::recording::Ir;
use serde::{Deserialize, Serialize};

use crate::report::Scc;

thread_local! {
    /// The next step of a unit nearly always follows on the same thread, and is spared the unpacking.
    static LATEST: RefCell<Option<(Digest, Ir)>> = const { RefCell::new(None) };
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Packed(Arc<Parts>);

#[derive(Serialize, Deserialize)]
struct Parts {
    digest: Digest,
    hook: Hook,
    members: Scc,
    #[serde(with = "serde_bytes")]
    bytes: Box<[u8]>,
}

impl Packed {
    pub fn new(ir: Ir) -> Self {
        let bytes: Box<[u8]> = super::disk::with_bytes(&ir, |bytes| bytes.into()).expect("IR can be serialized");
        let parts = Parts { digest: Digest::of_bytes(&bytes), hook: ir.hook(), members: ir.members().into(), bytes };
        LATEST.set(Some((parts.digest, ir)));
        Self(Arc::new(parts))
    }

    pub fn unpack(&self) -> Ir {
        let is_this = |(digest, _): &&(Digest, Ir)| *digest == self.0.digest;
        LATEST.with_borrow(|latest| latest.as_ref().filter(is_this).map(|(_, ir)| ir.clone())).unwrap_or_else(|| {
            let ir: Ir = postcard::from_bytes(&self.0.bytes).expect("these bytes were made from IR");
            LATEST.set(Some((self.0.digest, ir.clone())));
            ir
        })
    }

    pub fn digest(&self) -> Digest {
        self.0.digest
    }

    pub fn hook(&self) -> Hook {
        self.0.hook
    }

    /// The functions that other units can name, sorted.
    pub fn members(&self) -> &Scc {
        &self.0.members
    }
}

impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        self.0.digest == other.0.digest
    }
}

impl Eq for Packed {}

impl fmt::Debug for Packed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.unpack().fmt(f)
    }
}
