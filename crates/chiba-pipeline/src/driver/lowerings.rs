//! The way that a definition's live units took through the hooks, for an editor to show.

use std::sync::Arc;

use chiba_ir::Path;
use chiba_plugin::Hook;
use chiba_plugin::recording::Ir;
use chiba_sema::Unit;
use rustc_hash::FxHashMap;

use super::units::Units;
use crate::database::Database;
use crate::queries::{self, Exit, Through, Version, Walk};
use crate::report::{OutcomeKind, Scc};

/// One live unit. A layer is `None` if the unit never reaches it, or its text was not asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnitLowering {
    pub members: Scc,
    pub chain: Vec<ChainStep>,
    pub cir: Option<String>,
    pub bir: Option<String>,
    pub lir: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChainStep {
    pub plugin: Arc<str>,
    pub hook: Hook,
    pub outcome: OutcomeKind,
    /// After a rewrite, or the host code of a take-over.
    pub ir: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Outcomes,
    Text,
}

/// The units of each definition, sorted by symbol.
pub(crate) fn lowerings(db: &Database, units: &Units, definitions: &[&str], detail: Detail) -> Vec<Vec<UnitLowering>> {
    let mut found: FxHashMap<Path, Vec<Unit>> = definitions.iter().map(|it| (Path::new(it), Vec::new())).collect();
    for unit in units.live_unsorted() {
        found.get_mut(&unit.symbol(db).path).into_iter().for_each(|found| found.push(units.leader(db, unit)));
    }
    let describe_all = |definition: &&str| {
        let mut units = found[&Path::new(definition)].clone();
        units.sort_by_key(|unit| unit.symbol(db));
        units.dedup();
        units.into_iter().map(|unit| describe(db, unit, detail)).collect()
    };
    definitions.iter().map(describe_all).collect()
}

fn describe(db: &Database, unit: Unit, detail: Detail) -> UnitLowering {
    let is_shown = |_: &Version<'_>| detail == Detail::Text;
    let text = |version: Version<'_>| match version.ir(db).unpack() {
        Ir::Cir(unit) => unit.to_string(),
        Ir::Bir(unit) => unit.to_string(),
    };
    let mut walk = Walk::new(db, unit).recording();
    let end = walk.bir_after(Through::All).ok();
    let step = |call: queries::Passage<'_>| {
        let outcome = match &call.next {
            _ if call.is_take_over => OutcomeKind::TakeOver,
            Ok(next) if *next == call.given => OutcomeKind::Decline,
            Ok(_) => OutcomeKind::Rewrite,
            Err(Exit::Failed(_)) => OutcomeKind::Error,
            Err(Exit::MemberOf(_) | Exit::TakenOver(_) | Exit::Waiting(_) | Exit::Blocked(_)) => return None,
        };
        let ir = call.next.ok().filter(|next| *next != call.given).filter(is_shown).map(text);
        Some(ChainStep { plugin: call.plugin.runner(db).name.clone(), hook: call.given.ir(db).hook(), outcome, ir })
    };
    let cir = Walk::new(db, unit).cir_after(Through::None).ok();
    UnitLowering {
        members: cir.map_or_else(|| [unit.symbol(db).clone()].into(), |cir| cir.ir(db).members().clone()),
        chain: walk.passages.into_iter().flatten().filter_map(step).collect(),
        cir: cir.filter(is_shown).map(text),
        bir: Walk::new(db, unit).bir_after(Through::None).ok().filter(is_shown).map(text),
        lir: end.filter(is_shown).map(|version| queries::take_lir(db, version).to_string()),
    }
}
