//! The way that each live unit took through the hooks, for people to read.

use std::hash::Hash;
use std::sync::Arc;

use chiba_ir::{Path, Symbol};
use chiba_native::OptLevel;
use chiba_plugin::recording::Ir;
use chiba_plugin::{Artifact, Hook};
use chiba_sema::Unit;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::units::Units;
use super::workers;
use crate::artifact_text::artifact_text;
use crate::database::{Database, Db};
use crate::queries::{self, Exit, Fault, Key, Kind, Passage, Reply, Through, Version, Walk};
use crate::report::{Home, Label, OutcomeKind, Scc};

/// A live SCC of the last build. It means nothing after the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SccId(Unit);

/// A layer's text is `None` if the SCC never reaches it, or it was not asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Journey {
    pub members: Scc,
    pub home: Home,
    /// Whether an error kept it from having any IR.
    pub is_broken: bool,
    pub chain: Vec<ChainStep>,
    /// As first made. After a take-over, the later layers are those of its host code.
    pub cir: Option<String>,
    pub bir: Option<String>,
    pub lir: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChainStep {
    pub plugin: Arc<str>,
    pub hook: Hook,
    /// The plugin whose host code it was given, if it was not given the SCC's own.
    pub host: Option<Arc<str>>,
    pub outcome: OutcomeKind,
    /// The reason for a decline, or the message of an error.
    pub remark: Option<Arc<str>>,
    /// After a rewrite, or the host code of a take-over, if its layer was asked for.
    pub ir: Option<String>,
    pub artifacts: Vec<ShownArtifact>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShownArtifact {
    pub name: String,
    pub bytes: usize,
    pub text: Option<String>,
}

/// A part of a journey that takes time to print.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Text {
    Cir,
    Bir,
    Lir,
    Artifacts,
}

/// The live units of a build that reached [`Goal::Check`](crate::Goal::Check), which may have had errors.
pub struct Journeys<'a> {
    pub(crate) db: &'a Database,
    pub(crate) units: &'a Units,
}

impl Journeys<'_> {
    /// The prelude's too, sorted by their first members.
    pub fn all(&self) -> Vec<SccId> {
        self.sccs_of(self.units.live_unsorted())
    }

    /// For each definition, its SCC or those of its instances.
    pub fn of_definitions(&self, definitions: &[&str]) -> Vec<Vec<SccId>> {
        let mut found: FxHashMap<Path, Vec<Unit>> = definitions.iter().map(|it| (Path::new(it), Vec::new())).collect();
        for unit in self.units.live_unsorted() {
            found.get_mut(&unit.symbol(self.db).path).into_iter().for_each(|found| found.push(unit));
        }
        definitions.iter().map(|definition| self.sccs_of(found[&Path::new(definition)].iter().copied())).collect()
    }

    /// The SCCs that one needs after its plugins, sorted. It is not among them itself.
    pub fn callees(&self, scc: SccId) -> Vec<SccId> {
        let mut callees = self.sccs_of(self.units.demands(scc.0).iter().copied());
        callees.retain(|callee| *callee != scc);
        callees
    }

    /// Its least member.
    pub fn leader(&self, scc: SccId) -> &Symbol {
        scc.0.symbol(self.db)
    }

    /// The whole lines of a member's definition.
    pub fn source(&self, member: &Symbol) -> Option<Label> {
        let (file, extent) = chiba_sema::extent_of(self.db, &member.path)?;
        let source = file.text(self.db).clone();
        let start = source[..extent.start].rfind('\n').map_or(0, |newline| newline + 1);
        let end = source[extent.end..].find('\n').map_or(source.len(), |newline| extent.end + newline);
        Some(Label { file: file.path(self.db).clone(), source, range: start..end, text: String::new() })
    }

    /// Maps the SCCs' journeys in order on all workers, with these texts.
    pub fn map<R: Send>(&self, sccs: &[SccId], texts: &[Text], work: impl Fn(Journey) -> R + Sync) -> Vec<R> {
        workers::map_to_end(self.db, sccs, |db, scc| work(journey(db, scc.0, texts)))
    }

    /// Like [`Self::map`], and keeps the results in the cache, so that an unchanged SCC costs one look there. `work`
    /// may depend on nothing but the journey and `settings`.
    pub fn map_cached<R: Send + Serialize + DeserializeOwned>(
        &self,
        sccs: &[SccId],
        texts: &[Text],
        settings: &(impl Hash + Sync),
        work: impl Fn(Journey) -> R + Sync,
    ) -> Vec<R> {
        let (options, units) = (self.db.shared().options, self.units);
        // Optimised LIR also depends on the callees that it inlines.
        let follows_from_course = options.opt_level(self.db) == OptLevel::None || !texts.contains(&Text::Lir);
        workers::map_to_end(self.db, sccs, |db, &SccId(unit)| {
            let course = units.node(unit).and_then(|node| node.course).filter(|_| follows_from_course);
            let key = course.and_then(|it| Key::of(db, Kind::Abstract, || (it, texts, options.heap(db), settings)));
            key.and_then(|key| key.recall(db)).unwrap_or_else(|| {
                let journey = journey(db, unit, texts);
                let is_lasting = journey.chain.iter().all(|step| step.outcome != OutcomeKind::Error);
                let result = work(journey);
                key.filter(|_| is_lasting).into_iter().for_each(|key| key.remember(db, &result));
                result
            })
        })
    }

    fn sccs_of(&self, units: impl Iterator<Item = Unit>) -> Vec<SccId> {
        let mut sccs: Vec<SccId> = units.map(|unit| SccId(self.units.leader(unit))).collect();
        sccs.sort_by_cached_key(|scc| self.leader(*scc));
        sccs.dedup();
        sccs
    }
}

fn journey(db: &Database, unit: Unit, texts: &[Text]) -> Journey {
    let text = |version: Version<'_>| {
        let layer = if version.ir(db).hook() == Hook::BeforeBir { Text::Cir } else { Text::Bir };
        texts.contains(&layer).then(|| match version.ir(db).unpack() {
            Ir::Cir(unit) => unit.text_without_origins(),
            Ir::Bir(unit) => unit.to_string(),
        })
    };
    let step = |Passage { plugin, given, next, reply, taken }: Passage<'_>| {
        let (outcome, remark) = match (reply, &next) {
            (Reply::Decline(reason), _) => (OutcomeKind::Decline, reason),
            (Reply::Rewrite, _) => (OutcomeKind::Rewrite, None),
            (Reply::TakeOver, _) => (OutcomeKind::TakeOver, None),
            (Reply::Error, Err(Exit::Failed(fault))) if let Fault::Plugin(_, error, _) = &**fault => {
                (OutcomeKind::Error, Some(error.message.as_str().into()))
            }
            (Reply::Error, _) => (OutcomeKind::Error, None),
            (Reply::Outstanding, _) => return None,
        };
        let show = |artifact: &Artifact| ShownArtifact {
            name: artifact.name.clone(),
            bytes: artifact.bytes.len(),
            text: texts.contains(&Text::Artifacts).then(|| artifact_text(&*plugin.runner(db).plugin, artifact)),
        };
        // The stubs for a native object are BIR at either hook.
        let is_of_this_layer = |next: &Version<'_>| next.ir(db).hook() == given.ir(db).hook();
        Some(ChainStep {
            plugin: plugin.runner(db).name.clone(),
            hook: given.ir(db).hook(),
            host: given.host(db).clone(),
            outcome,
            remark,
            ir: next.ok().filter(|next| outcome != OutcomeKind::Decline && is_of_this_layer(next)).and_then(text),
            artifacts: taken.iter().flat_map(|taken| &taken.result.artifacts).map(show).collect(),
        })
    };
    let mut walk = Walk::new(db, unit).recording();
    let end = walk.bir_after(Through::All).ok();
    let cir = Walk::new(db, unit).cir_after(Through::None).ok();
    let bir = Walk::new(db, unit).bir_after(Through::None).ok();
    Journey {
        is_broken: cir.is_none() && bir.is_none(),
        members: cir.map_or_else(|| [unit.symbol(db).clone()].into(), |cir| cir.ir(db).members().clone()),
        home: queries::home_of(db, unit),
        chain: walk.passages.into_iter().flatten().filter_map(step).collect(),
        cir: cir.and_then(text),
        bir: bir.and_then(text),
        lir: end.filter(|_| texts.contains(&Text::Lir)).map(|version| queries::take_lir(db, version).to_string()),
    }
}
