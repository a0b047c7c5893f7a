//! Which `def`s of one name are the clauses of one function.

use std::cell::LazyCell;

use chiba_syntax::surface::{Function, Item, ItemKind, Region};

/// Replaces the clauses of each function by one item. It follows `compile_if`, which may drop single clauses.
pub(crate) fn join<'a>(text: &str, regions: impl Iterator<Item = &'a mut Region>) {
    // The tree is not kept, and few files need it again.
    let tree = LazyCell::new(|| chiba_syntax::parse(text));
    for region in regions {
        let groups = groups(region);
        if groups.is_empty() {
            continue;
        }
        let name = |&index: &usize| region.items[index].map.span(region.items[index].item.name.site);
        let names: Vec<_> = groups.iter().map(|group| group.iter().map(name).collect()).collect();
        let mut items: Vec<_> = region.items.drain(..).map(Some).collect();
        for (group, joint) in groups.iter().zip(tree.clauses(text, &names)).filter(|(_, joint)| joint.is_some()) {
            group.iter().for_each(|&index| items[index] = None);
            items[group[0]] = joint;
        }
        region.items.extend(items.into_iter().flatten());
    }
}

/// The indexes of each function's clauses, in the order of the source.
fn groups(region: &Region) -> Vec<Vec<usize>> {
    let item = |index: usize| &*region.items[index].item;
    let key = |&index: &usize| {
        let receiver = as_clause(item(index)).and_then(|function| function.receiver.as_ref());
        (&item(index).name.name, receiver.and_then(|receiver| receiver.path.last()).map(|step| &step.name))
    };
    let mut indexes: Vec<usize> = (0..region.items.len()).filter(|&index| as_clause(item(index)).is_some()).collect();
    indexes.sort_by_key(key);
    let mut groups = Vec::new();
    for namesakes in indexes.chunk_by(|a, b| key(a) == key(b)).filter(|chunk| chunk.len() > 1) {
        let mut namesakes: Vec<_> = namesakes.iter().map(|&index| (receiver_text(item(index)), index)).collect();
        namesakes.sort();
        for same in namesakes.chunk_by(|a, b| a.0 == b.0).filter(|chunk| chunk.len() > 1) {
            let group: Vec<usize> = same.iter().map(|(_, index)| *index).collect();
            if obstacle(&group.iter().map(|&index| item(index)).collect::<Vec<_>>()).is_none() {
                groups.push(group);
            }
        }
    }
    groups
}

/// A function with a body and something to test.
fn as_clause(item: &Item) -> Option<&Function> {
    let ItemKind::Function(function) = &item.kind else { return None };
    (function.external.is_none() && !function.params.is_empty()).then_some(function)
}

fn receiver_text(item: &Item) -> Option<String> {
    let receiver = as_clause(item)?.receiver.as_ref()?;
    let args = receiver.args.iter().map(|arg| bounded(&arg.ty, &arg.bounds));
    Some(format!("{}[{}]", crate::names::dotted(&receiver.path), args.collect::<Vec<_>>().join(", ")))
}

fn bounded(subject: impl ToString, bounds: &[impl ToString]) -> String {
    bounds.iter().fold(subject.to_string(), |text, bound| format!("{text}: {}", bound.to_string()))
}

/// The rule that keeps definitions of one name from being clauses, if their headers break one.
pub(super) fn obstacle(items: &[&Item]) -> Option<&'static str> {
    let Some(functions) = items.iter().map(|item| as_clause(item)).collect::<Option<Vec<_>>>() else {
        return Some("each clause of a function has parameters and a body");
    };
    let generics = |item: &&Item| item.generics.iter().map(|it| bounded(&it.name.name, &it.bounds)).collect::<Vec<_>>();
    if differ(functions.iter().map(|function| function.params.len())) {
        Some("the clauses of a function take the same number of parameters")
    } else if differ(items.iter().map(|item| receiver_text(item))) {
        Some("the clauses of a method write its receiver alike")
    } else if differ(items.iter().map(generics).filter(|written| !written.is_empty())) {
        Some("a clause repeats the type parameters exactly, or leaves them out")
    } else {
        None
    }
}

fn differ<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
    values.next().is_some_and(|first| values.any(|other| other != first))
}
