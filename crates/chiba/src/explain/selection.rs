//! Which SCCs are explained.

use chiba_pipeline::{Home, Journeys, OutcomeKind, SccId};

/// Those of `definition`. Without one, the workspace's, and each other that a plugin rewrote or failed on.
pub fn select(journeys: &Journeys<'_>, definition: Option<&str>) -> Vec<SccId> {
    if let Some(definition) = definition {
        return journeys.of_definitions(&[definition]).concat();
    }
    let all = journeys.all();
    let wanted = journeys.map(&all, &[], |journey| {
        let is_touched = journey.chain.iter().any(|it| matches!(it.outcome, OutcomeKind::Rewrite | OutcomeKind::Error));
        matches!(journey.home, Home::Root | Home::Member(_)) || is_touched
    });
    all.into_iter().zip(wanted).filter(|(_, is_wanted)| *is_wanted).map(|(scc, _)| scc).collect()
}
