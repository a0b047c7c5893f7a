//! The graphs of namespaces and definitions, and their strongly connected components.
//!
//! The driver condenses the namespace graph, so components are sought here in one import cycle at a time. No call
//! can close a cycle beyond that: a method's namespace is one from which the receiver's type was reached.

use std::sync::Arc;

use chiba_syntax::surface::Name;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::db::{Db, Namespace};
use crate::declared::{signature, type_def};
use crate::implied;
use crate::infer::{infer_group, inference, scheme};
use crate::items::{Class, Entry, Item, ItemId, collected, contents};
use crate::names::{Global, resolution, scope};
use crate::stack::Link;
use crate::ty::Ty;

/// The other namespaces whose items or methods this one can use directly, sorted.
#[salsa::tracked]
pub fn namespace_edges(db: &dyn Db, namespace: Namespace) -> Vec<Name> {
    let mut ids: Vec<&ItemId> = Vec::new();
    let mut types: Vec<&Ty> = Vec::new();
    let mut names: FxHashSet<&str> = FxHashSet::default();
    for &region in collected(db, namespace).regions(db) {
        names.extend(scope(db, region).method_sources().map(Name::as_str));
    }
    for entry in contents(db, namespace).entries() {
        if entry.declared.class == Class::Type {
            let def = type_def(db, entry.item);
            types.extend(def.member_types().into_iter().chain(def.bounds.members.iter().map(|it| &it.ty)));
            continue;
        }
        let (signature, resolution) = (signature(db, entry.item), resolution(db, entry.item));
        types.extend(signature.params.iter().chain([&signature.result, &signature.receiver]).flatten());
        types.extend(resolution.types.values().chain(signature.bounds.members.iter().map(|it| &it.ty)));
        names.extend(resolution.method_sources.iter().map(Name::as_str));
        for global in resolution.globals.iter().chain(resolution.patterns.values()) {
            match global {
                Global::Function(id) | Global::Static(id) => ids.push(id),
                Global::Constructor(constructor) => ids.push(&constructor.ty),
                Global::Type(ty) => types.push(ty),
                Global::TypeArgs(args) => types.extend(args),
            }
        }
    }
    types.into_iter().for_each(|ty| ty.walk(&mut |part| ids.extend(part.named())));
    names.extend(ids.into_iter().map(ItemId::namespace));
    names.remove(namespace.name(db).as_str());
    let mut edges: Vec<Name> = names.into_iter().map(Name::new).collect();
    edges.sort();
    edges
}

/// The namespace by which the queries of an import cycle are keyed.
fn leader(db: &dyn Db, namespace: Namespace) -> Namespace {
    namespace.cycle(db).first().copied().unwrap_or(namespace)
}

fn leader_of<'db>(db: &'db dyn Db, item: Item<'db>) -> Namespace {
    leader(db, item.namespace(db).expect("nothing can refer to a plugin's text, so it is in no graph"))
}

/// The definitions of the leader's cycle, sorted by path.
fn definitions(db: &dyn Db, leader: Namespace) -> Vec<&Entry<'_>> {
    let cycle = leader.cycle(db);
    let namespaces = if cycle.is_empty() { &[leader][..] } else { cycle };
    let entries = namespaces.iter().flat_map(|&namespace| contents(db, namespace).entries());
    let mut entries: Vec<_> = entries.filter(|entry| entry.declared.class != Class::Type).collect();
    entries.sort_by_key(|entry| &entry.declared.id);
    entries
}

/// The components of a graph on `0..nodes`, each sorted, with every component after those that it points to.
pub fn components(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(nodes, 0);
    (0..nodes).for_each(|_| _ = graph.add_node(()));
    edges.into_iter().for_each(|(from, to)| _ = graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ()));
    // Unlike petgraph's Tarjan, this one does not recurse along a chain of calls.
    let found = petgraph::algo::kosaraju_scc(&graph).into_iter();
    let sorted = |component: Vec<NodeIndex>| {
        let mut members: Vec<usize> = component.into_iter().map(NodeIndex::index).collect();
        members.sort_unstable();
        members
    };
    found.map(sorted).collect()
}

/// Definitions with incomplete signatures that refer to each other, and so are inferred together.
#[salsa::tracked]
pub(crate) struct Group<'db> {
    pub(crate) members: Vec<Item<'db>>,
}

#[derive(Default, PartialEq, Eq, salsa::SalsaValue)]
struct Groups<'db> {
    bottom_up: Vec<Group<'db>>,
    by_member: FxHashMap<Item<'db>, (Group<'db>, usize)>,
    /// For each definition that a method may use, its node in `uses`.
    below_methods: FxHashMap<Item<'db>, usize>,
    uses: Vec<Vec<usize>>,
}

fn reachable(uses: &[Vec<usize>], mut unvisited: Vec<usize>) -> FxHashSet<usize> {
    let mut seen = FxHashSet::default();
    while let Some(node) = unvisited.pop() {
        if seen.insert(node) {
            unvisited.extend(&uses[node]);
        }
    }
    seen
}

#[salsa::tracked]
fn groups(db: &dyn Db, leader: Namespace) -> Groups<'_> {
    let mut entries = definitions(db, leader);
    entries.retain(|entry| !signature(db, entry.item).is_complete());
    db.world().stack.set_links(leader, Link::Signature, entries.len());
    let by_id: FxHashMap<&ItemId, usize> = entries.iter().map(|entry| &entry.declared.id).zip(0..).collect();
    // Which method a call means is known only after inference, so it may be any of that name. One node for each
    // name keeps the edges linear.
    let mut method_names: FxHashMap<&Name, usize> = FxHashMap::default();
    let mut edges = Vec::new();
    for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.declared.class == Class::Method) {
        let next = entries.len() + method_names.len();
        edges.push((*method_names.entry(&entry.item.header(db).name.name).or_insert(next), index));
    }
    for (index, entry) in entries.iter().enumerate() {
        let resolution = resolution(db, entry.item);
        let items = resolution.globals.iter().filter_map(|global| match global {
            Global::Function(id) | Global::Static(id) => by_id.get(id),
            _ => None,
        });
        let methods = resolution.member_names.iter().filter_map(|name| method_names.get(name));
        edges.extend(items.chain(methods).map(|&target| (index, target)));
    }

    let (mut groups, mut nodes) = (Groups::default(), entries.len() + method_names.len());
    if !method_names.is_empty() {
        // Any definition may need a method that meets a row or a `dyn`. One more node stands for all of those.
        let (cycle, items) = (leader.cycle(db), entries.iter().map(|entry| entry.item).collect::<Vec<_>>());
        let implied =
            implied::member_names(db, if cycle.is_empty() { std::slice::from_ref(&leader) } else { cycle }, &items);
        let mut targets: Vec<usize> = implied.iter().filter_map(|name| method_names.get(name).copied()).collect();
        targets.sort_unstable();
        edges.extend((0..entries.len()).filter(|_| !targets.is_empty()).map(|index| (index, nodes)));
        edges.extend(targets.into_iter().map(|target| (nodes, target)));
        nodes += 1;
        groups.uses = vec![Vec::new(); nodes];
        edges.iter().for_each(|&(from, to)| groups.uses[from].push(to));
        let below = reachable(&groups.uses, method_names.values().copied().collect());
        groups.below_methods = below.into_iter().filter_map(|node| Some((*items.get(node)?, node))).collect();
    }
    for component in components(nodes, edges) {
        let members: Vec<Item<'_>> = component.iter().filter_map(|&node| Some(entries.get(node)?.item)).collect();
        if !members.is_empty() {
            let group = Group::new(db, members.clone());
            groups.bottom_up.push(group);
            groups.by_member.extend(members.into_iter().enumerate().map(|(index, member)| (member, (group, index))));
        }
    }
    groups
}

/// The group of a definition with an incomplete signature, and its place among the members.
#[salsa::tracked(returns(copy))]
pub(crate) fn group_of<'db>(db: &'db dyn Db, item: Item<'db>) -> (Group<'db>, usize) {
    groups(db, leader_of(db, item)).by_member[&item]
}

/// Whether a definition can wait for a method that it does not name, without the method waiting for it in turn. Both
/// have incomplete signatures.
#[salsa::tracked(returns(copy))]
pub(crate) fn may_await<'db>(db: &'db dyn Db, item: Item<'db>, method: Item<'db>) -> bool {
    let Groups { below_methods, uses, .. } = groups(db, leader_of(db, item));
    let (Some(&from), Some(to)) = (below_methods.get(&item), below_methods.get(&method)) else { return true };
    reachable(uses, vec![from]).contains(to)
}

/// Infers the groups that the namespace leads, callees first, so that a long chain of them needs no deep stack.
pub fn infer_bottom_up(db: &dyn Db, namespace: Namespace) {
    if leader(db, namespace) == namespace {
        let groups = &groups(db, namespace).bottom_up;
        db.world().stack.room().run(|| groups.iter().for_each(|&group| _ = infer_group(db, group)));
    }
}

/// The functions and statics that a definition uses. Most body edits leave them alone.
#[salsa::tracked]
pub(crate) fn references<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<ItemId> {
    let inference = inference(db, item);
    let mut ids: Vec<ItemId> =
        inference.callees.iter().map(|callee| &callee.id).chain(&inference.statics).cloned().collect();
    ids.sort();
    ids.dedup();
    ids
}

/// Functions that call each other, sorted by path.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Scc {
    pub members: Vec<ItemId>,
    pub has_generics: bool,
}

#[salsa::tracked]
fn sccs(db: &dyn Db, leader: Namespace) -> FxHashMap<ItemId, Arc<Scc>> {
    let entries = definitions(db, leader);
    let functions = entries.iter().zip(0..).filter(|(entry, _)| entry.declared.class != Class::Static);
    let by_id: FxHashMap<&ItemId, usize> = functions.map(|(entry, index)| (&entry.declared.id, index)).collect();
    let mut edges = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        edges.extend(references(db, entry.item).iter().filter_map(|id| Some((index, *by_id.get(id)?))));
    }
    let (mut by_member, mut generic) = (FxHashMap::default(), 0);
    for component in components(entries.len(), edges) {
        let members = component.iter().map(|&index| entries[index].declared.id.clone()).collect();
        let has_generics = component.iter().any(|&index| !scheme(db, entries[index].item).generics.is_empty());
        generic += usize::from(has_generics);
        let scc = Arc::new(Scc { members, has_generics });
        by_member.extend(scc.members.iter().map(|id| (id.clone(), scc.clone())));
    }
    db.world().stack.set_links(leader, Link::Obligations, generic);
    by_member
}

#[salsa::tracked]
pub(crate) fn scc_of<'db>(db: &'db dyn Db, item: Item<'db>) -> Arc<Scc> {
    sccs(db, leader_of(db, item))[item.id(db)].clone()
}

/// Finds the SCCs that the namespace leads, ahead of the units that would all wait for them.
pub fn find_sccs(db: &dyn Db, namespace: Namespace) {
    if leader(db, namespace) == namespace {
        sccs(db, namespace);
    }
}
