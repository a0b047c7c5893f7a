//! Inferring definitions that may refer to each other.
//!
//! A group takes a method call for a call of every method of that name, so its members need not really be recursive,
//! and must then be generalised one before the other. Only inference can tell: each part of the group is tried, and
//! tried again after the members that it turns out to use.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::table::{Kind, Table};
use super::{Checker, Inference, Scheme, agenda, finish};
use crate::db::Db;
use crate::declared::signature;
use crate::graph::may_await;
use crate::items::{Item, ItemId};
use crate::ty::Ty;

/// How often a group's bodies may be tried on average before the rest are taken for recursive, which bounds the time.
const TRIES_PER_MEMBER: usize = 50;

/// A definition under inference. Those inferred with it use it at these very types.
pub(super) struct Member {
    /// An unknown for each written type parameter, which fits no other type.
    pub generics: Vec<Ty>,
    pub params: Vec<Ty>,
    pub result: Ty,
}

/// The definitions that are inferred together.
pub(super) struct Members<'a, 'db> {
    pub list: Vec<Member>,
    /// Those whose signature is incomplete.
    pub open: FxHashMap<Item<'db>, usize>,
    group: &'a Progress<'a, 'db>,
    /// The others of the group that these use, and that are not inferred yet.
    wanted: RefCell<Vec<usize>>,
}

impl<'a, 'db: 'a> Checker<'a, 'db> {
    /// The type of a definition that is not inferred with this one. `None` spoils this try.
    pub(super) fn finished_scheme(&self, item: Item<'db>) -> Option<&'a Scheme> {
        let Members { group, wanted, .. } = self.members;
        let index = group.positions.get(&item).filter(|_| !self.reader.signature(item).is_complete());
        let Some(&index) = index else { return Some(self.reader.scheme(item)) };
        if group.done[index].is_none() {
            wanted.borrow_mut().push(index);
        }
        group.done[index].as_ref()?.scheme.as_ref()
    }

    /// Whether the type of a method that this body does not name can be had.
    pub(super) fn may_await(&self, method: &ItemId) -> bool {
        let Some(method) = self.reader.item(method) else { return true };
        self.signature.is_complete()
            || self.reader.signature(method).is_complete()
            || self.members.group.positions.contains_key(&method)
            || self.item.namespace(self.reader.db).is_none()
            || may_await(self.reader.db, self.item, method)
    }
}

pub(super) struct Progress<'a, 'db> {
    db: &'db dyn Db,
    items: &'a [Item<'db>],
    positions: FxHashMap<Item<'db>, usize>,
    done: Vec<Option<Arc<Inference>>>,
    tries_left: usize,
}

/// Members that are known to use each other.
struct Cycle {
    /// They are the end of the search's path, from here on.
    start: usize,
    unvisited: Vec<usize>,
}

pub(super) fn infer<'db>(db: &'db dyn Db, items: &[Item<'db>]) -> Vec<Arc<Inference>> {
    let mut group = Progress::new(db, items);
    // Without methods, every reference that formed the group is certain.
    if items.len() > 1 && items.iter().any(|&item| signature(db, item).receiver.is_some()) {
        (0..items.len()).for_each(|root| group.search_from(root));
    }
    group.attempt((0..items.len()).filter(|&index| group.done[index].is_none()).collect());
    group.done.into_iter().map(Option::unwrap_or_default).collect()
}

impl<'a, 'db> Progress<'a, 'db> {
    pub fn new(db: &'db dyn Db, items: &'a [Item<'db>]) -> Self {
        let positions = items.iter().copied().zip(0..).collect();
        Self { db, items, positions, done: vec![None; items.len()], tries_left: items.len() * TRIES_PER_MEMBER }
    }

    /// A path-based search for components, whose edges come from the tries.
    fn search_from(&mut self, root: usize) {
        let (mut path, mut depths) = (Vec::new(), FxHashMap::default());
        let (mut cycles, mut next) = (Vec::<Cycle>::new(), Some(root));
        while self.tries_left > 0 {
            match next.filter(|&index| self.done[index].is_none()).map(|index| (index, depths.get(&index))) {
                Some((index, None)) => {
                    cycles.push(Cycle { start: path.len(), unvisited: Vec::new() });
                    depths.insert(index, path.len());
                    path.push(index);
                }
                Some((_, Some(&depth))) => {
                    let outer = cycles.partition_point(|cycle| cycle.start <= depth);
                    let unvisited: Vec<usize> = cycles.drain(outer..).flat_map(|cycle| cycle.unvisited).collect();
                    cycles[outer - 1].unvisited.extend(unvisited);
                }
                None => {}
            }
            let Some(cycle) = cycles.last_mut() else { return };
            if cycle.unvisited.is_empty() {
                cycle.unvisited = self.attempt(path[cycle.start..].to_vec());
            }
            next = cycle.unvisited.pop();
            if next.is_none() {
                path.truncate(cycle.start);
                cycles.pop();
            }
        }
    }

    /// Infers some members together, or gives the others that must come first.
    fn attempt(&mut self, mut indexes: Vec<usize>) -> Vec<usize> {
        indexes.sort_unstable();
        self.tries_left = self.tries_left.saturating_sub(indexes.len());
        let items: Vec<_> = indexes.iter().map(|&index| self.items[index]).collect();
        let (inferences, wanted) = infer_together(self, &items);
        if wanted.is_empty() {
            indexes.into_iter().zip(inferences).for_each(|(index, it)| self.done[index] = Some(Arc::new(it)));
        }
        wanted
    }
}

/// Gives the definitions their written types, and unknowns for the rest.
pub(super) fn declare<'a, 'db>(group: &'a Progress<'a, 'db>, items: &[Item<'db>]) -> (Members<'a, 'db>, Table) {
    let db = group.db;
    let mut table = Table::default();
    let mut members = Members { list: Vec::new(), open: FxHashMap::default(), group, wanted: RefCell::default() };
    for (index, &item) in items.iter().enumerate() {
        let written = signature(db, item);
        let generics: Vec<Ty> = written.generics.iter().map(|name| table.rigid(index, name)).collect();
        let mut fill =
            |ty: &Option<Ty>| ty.as_ref().map_or_else(|| table.fresh(Kind::Any), |ty| ty.substitute(&generics));
        let (params, result) = (written.params.iter().map(&mut fill).collect(), fill(&written.result));
        table.requests.given.extend(written.bounds.members.iter().map(|it| it.map(|ty| ty.substitute(&generics))));
        members.list.push(Member { generics, params, result });
        if !written.is_complete() {
            members.open.insert(item, index);
        }
    }
    (members, table)
}

fn infer_together<'db>(group: &Progress<'_, 'db>, items: &[Item<'db>]) -> (Vec<Inference>, Vec<usize>) {
    let db = group.db;
    let Some(bodies) = items.iter().map(|item| item.body(db).as_deref()).collect::<Option<Vec<_>>>() else {
        return (items.iter().map(|_| Inference::default()).collect(), Vec::new());
    };
    let (members, mut table) = declare(group, items);
    let mut checkers: Vec<Checker<'_, 'db>> = items
        .iter()
        .zip(bodies)
        .zip(&members.list)
        .map(|((&item, body), own)| Checker::new(db, item, body, own, &members))
        .collect();
    for checker in &mut checkers {
        checker.with_table(&mut table, Checker::check_definition);
    }
    agenda::solve(&mut checkers, &mut table);
    (finish::finish(checkers, table), members.wanted.take())
}
