//! What may happen to a unit on its way through the hooks.

use std::sync::Arc;

use chiba_ir::{Path, Symbol};
use chiba_plugin::{Error, Hook, LinkUnit, Warning};
use serde::{Deserialize, Serialize};

use super::{Key, Offer};
use crate::database::PluginSlot;
use crate::report::{FailedCall, Scc};

/// Why a unit leaves the default path.
#[derive(Debug, Clone, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) enum Exit {
    /// Its symbol belongs to the unit of this one.
    MemberOf(Symbol),
    /// With no host code to go on in its place.
    TakenOver(Arc<TakenOver>),
    Failed(Arc<Fault>),
    /// It has reached a plugin of wide scope, which has not been called with it.
    Waiting(Arc<(PluginSlot, Offer)>),
    /// A plugin asked for a callee that is waiting. This lists that one, and all that the unit calls.
    Blocked(Vec<Symbol>),
}

/// What plugins have left beside a unit's IR.
#[derive(Debug, Clone, Default, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Trail {
    pub warnings: Vec<Arc<(Culprit, Warning)>>,
    /// The unit's own, then that of its host code.
    pub take_overs: Vec<Arc<TakenOver>>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TakenOver {
    pub culprit: Culprit,
    pub result: Arc<LinkUnit>,
    pub calls: Vec<Symbol>,
    /// The index of the artifact that is a native object to link.
    pub object: Option<usize>,
    /// Where the cache has it, if there is one.
    pub key: Option<Key>,
}

/// A plugin, at the place where it answered.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Culprit {
    pub plugin: Arc<str>,
    pub hook: Hook,
    pub members: Arc<[Symbol]>,
    /// The plugin whose host code it was given, if it was not given the unit's own.
    pub host: Option<Arc<str>>,
}

impl Culprit {
    pub fn scc(&self) -> Scc {
        scc_name(self.members.clone(), self.host.as_deref())
    }
}

/// Host code keeps the unit's symbols, so that callers need not change, but is reported as a unit of its own.
pub(super) fn scc_name(members: Arc<[Symbol]>, host: Option<&str>) -> Scc {
    let Some(plugin) = host else { return members };
    let rename =
        |member: &Symbol| Symbol::instance(Path::new(&format!("{}@{plugin}", member.path)), member.type_args.clone());
    members.iter().map(rename).collect()
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The cause is reported elsewhere: in something that it uses, or with another call of the same plugin.
    Broken,
    Refused(chiba_sema::Diagnostic),
    /// It is past a limit of lowering or of code generation.
    TooLarge {
        function: Symbol,
        message: String,
    },
    Plugin(Culprit, Error, Option<FailedCall>),
}

impl From<Fault> for Exit {
    fn from(fault: Fault) -> Self {
        Self::Failed(Arc::new(fault))
    }
}
