//! The order in which statics get their values.

use std::collections::VecDeque;

use chiba_ir::Path;
use chiba_syntax::surface::ItemKind;
use rustc_hash::FxHashMap;

use super::verdict;
use crate::db::{Db, Namespace};
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::{components, references};
use crate::items::{Class, Item, ItemId, contents};
use crate::reach::marks_within_reach;
use crate::reads::{Owner, Reader};
use crate::summaries::StaticInfo;

#[salsa::tracked]
fn implied_callees<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<ItemId> {
    verdict(db, item).implied_callees.clone()
}

/// For each static of a namespace, those that its initialiser may read, itself or through functions, sorted.
#[salsa::tracked]
pub(crate) fn static_dependencies(db: &dyn Db, namespace: Namespace) -> FxHashMap<ItemId, Vec<Path>> {
    let reader = Reader::new(db, Owner::Namespace(namespace));
    let is_static = |item: &Item<'_>| matches!(item.header(db).kind, ItemKind::Static { .. });
    let entries = contents(db, namespace).entries().iter();
    let statics: Vec<_> = entries.filter(|it| it.declared.class == Class::Static).map(|it| it.item).collect();
    let found = marks_within_reach(&statics, |user| {
        let user = reader.open(user);
        // The prelude has no statics, and calls back only what `implied_callees` lists.
        let ids = references(db, user).iter().chain(implied_callees(db, user)).filter(|id| !id.is_prelude());
        let (read, called): (Vec<_>, Vec<_>) = ids.filter_map(|id| reader.item(id)).partition(is_static);
        (read.into_iter().map(|item| item.id(db).path().clone()).collect(), called)
    });
    statics.iter().map(|item| item.id(db).clone()).zip(found).collect()
}

/// Puts statics, given by namespace and then by source, each after those that it depends on.
pub fn initialisation_order<'a>(statics: &[&'a StaticInfo]) -> Result<Vec<&'a StaticInfo>, Vec<Diagnostic>> {
    let by_path: FxHashMap<&Path, usize> = statics.iter().map(|info| &info.path).zip(0..).collect();
    let needs_of = |info: &&StaticInfo| {
        let mut needs: Vec<usize> = info.dependencies.iter().filter_map(|path| by_path.get(path).copied()).collect();
        needs.sort_unstable();
        needs
    };
    let needs: Vec<Vec<usize>> = statics.iter().map(needs_of).collect();
    let edges = needs.iter().enumerate().flat_map(|(from, needs)| needs.iter().map(move |&to| (from, to)));
    let cycles = components(statics.len(), edges)
        .into_iter()
        .filter(|cycle| cycle.len() > 1 || needs[cycle[0]].contains(&cycle[0]));
    let errors: Vec<Diagnostic> = cycles.map(|cycle| cycle_error(statics, &shortest_cycle(&needs, cycle[0]))).collect();
    if !errors.is_empty() {
        return Err(errors);
    }

    let (mut order, mut is_started) = (Vec::new(), vec![false; statics.len()]);
    let all: Vec<usize> = (0..statics.len()).collect();
    let mut path = vec![(None, all.iter())];
    while let Some((node, unvisited)) = path.last_mut() {
        match unvisited.find(|&&next| !is_started[next]) {
            Some(&next) => {
                is_started[next] = true;
                path.push((Some(statics[next]), needs[next].iter()));
            }
            None => {
                order.extend(*node);
                path.pop();
            }
        }
    }
    Ok(order)
}

/// The statics on a shortest way from `start` back to it, `start` first.
fn shortest_cycle(needs: &[Vec<usize>], start: usize) -> Vec<usize> {
    let (mut reached_from, mut frontier) = (FxHashMap::default(), VecDeque::from([start]));
    while let Some(node) = frontier.pop_front().filter(|_| !reached_from.contains_key(&start)) {
        for &next in &needs[node] {
            reached_from.entry(next).or_insert_with(|| {
                frontier.push_back(next);
                node
            });
        }
    }
    let backwards =
        std::iter::successors(Some(reached_from[&start]), |node| (*node != start).then(|| reached_from[node]));
    let mut cycle: Vec<usize> = backwards.collect();
    cycle.reverse();
    cycle
}

fn cycle_error(statics: &[&StaticInfo], cycle: &[usize]) -> Diagnostic {
    let first = statics[cycle[0]];
    let way: Vec<String> = cycle.iter().chain(&cycle[..1]).map(|&index| format!("`{}`", statics[index].path)).collect();
    Diagnostic::new(Code::StaticCycle, first.place.clone(), format!("the static `{}` depends on itself", first.path))
        .note(format!("each of these reads the next, itself or through the functions that it uses: {}", way.join(", ")))
}
