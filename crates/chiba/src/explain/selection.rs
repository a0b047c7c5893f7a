//! Which SCCs are explained.

use chiba_pipeline::{Home, Journeys, OutcomeKind, SccId};

/// Those of `definition`. Without one, the workspace's, and then each other that a plugin rewrote or failed on.
pub fn select(journeys: &Journeys<'_>, definition: Option<&str>) -> Vec<SccId> {
    if let Some(definition) = definition {
        return journeys.of_definitions(&[definition]).concat();
    }
    let all = journeys.all();
    let ranks = journeys.map(&all, &[], |journey| {
        let is_touched = journey.chain.iter().any(|it| matches!(it.outcome, OutcomeKind::Rewrite | OutcomeKind::Error));
        match journey.home {
            Home::Root | Home::Member(_) => Some(Rank::Own),
            _ => is_touched.then_some(Rank::Touched),
        }
    });
    let mut wanted: Vec<_> = ranks.into_iter().zip(all).filter_map(|(rank, scc)| Some((rank?, scc))).collect();
    wanted.sort_by_key(|&(rank, _)| rank);
    wanted.into_iter().map(|(_, scc)| scc).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Own,
    Touched,
}
