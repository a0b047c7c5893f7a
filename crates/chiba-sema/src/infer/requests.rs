//! The requirements that a group has made, and which of them stay for its callers.

use rustc_hash::{FxHashMap, FxHashSet};

use chiba_syntax::surface::{ExprId, Site};

use super::table::{Kind, Table};
use crate::items::ItemId;
use crate::ty::{Access, Head, Requirement, Ty, VarId};

/// A requirement at one use.
#[derive(Clone)]
pub(super) struct Request {
    pub requirement: Requirement,
    pub site: Site,
    /// The expression that counts as calling the method that meets it.
    pub expr: ExprId,
    /// The definition or the type that asks for it, unless the use itself does.
    pub asker: Option<ItemId>,
    /// How many methods, each meeting a requirement of the one before, lead to it.
    pub depth: u32,
    pub is_waiting: bool,
    pub is_settled: bool,
}

#[derive(Default)]
pub(super) struct Requests {
    pub all: Vec<Request>,
    /// Those whose subject was unknown when they were last tried.
    pub open: Vec<usize>,
    /// The written bounds, whose subjects are rigid.
    pub given: Vec<Requirement>,
    /// How many came of methods that met others.
    pub nested: usize,
    /// The requests that have waited for each unknown, settled ones too.
    waiting: FxHashMap<VarId, Vec<usize>>,
}

impl Requests {
    /// Opens a request whose subject is this unknown.
    pub fn wait(&mut self, index: usize, subject: VarId) {
        self.all[index].is_waiting = true;
        self.open.push(index);
        self.waiting.entry(subject).or_default().push(index);
    }

    /// Notes that one unknown has turned out to be another.
    pub fn redirect(&mut self, from: VarId, to: VarId) {
        if let Some(moved) = self.waiting.remove(&from) {
            self.waiting.entry(to).or_default().extend(moved);
        }
    }
}

impl Table {
    /// The bound of a rigid type that has this member.
    pub fn given(&self, subject: &Ty, name: &str) -> Option<&Requirement> {
        let subject = self.shallow(subject);
        self.requests.given.iter().find(|it| it.access.method() == Some(name) && self.shallow(&it.subject) == subject)
    }

    pub fn unmet(&self) -> impl Iterator<Item = &Requirement> {
        self.requests.given.iter().chain(self.requests.open.iter().map(|&index| &self.requests.all[index].requirement))
    }

    pub fn is_among(&self, ty: &Ty, vars: &[VarId]) -> bool {
        matches!(self.shallow(ty), Ty::Var(var) if vars.contains(var))
    }

    /// Adds to `vars` the unknowns that they decide, through the members that are asked of them. Gives those that
    /// a member mentions, whether they are new or not.
    pub fn close_over_members(&self, vars: &mut Vec<VarId>) -> FxHashSet<VarId> {
        let (mut rest, mut mentioned): (Vec<_>, _) = (self.unmet().collect(), FxHashSet::default());
        if rest.is_empty() {
            return mentioned;
        }
        let mut seen: FxHashSet<VarId> = vars.iter().copied().collect();
        loop {
            let before = rest.len();
            rest.retain(|Requirement { subject, ty, witness, .. }| {
                let is_reached = matches!(self.shallow(subject), Ty::Var(var) if seen.contains(var));
                for var in [ty, witness].into_iter().filter(|_| is_reached).flat_map(|ty| self.unknowns(ty)) {
                    mentioned.insert(var);
                    vars.extend(seen.insert(var).then_some(var));
                }
                !is_reached
            });
            if rest.len() == before {
                return mentioned;
            }
        }
    }

    /// Whether an open request asks this of an unknown.
    pub fn is_asked(&self, subject: &Ty, access: &Access) -> bool {
        let waiting = if let Ty::Var(var) = self.shallow(subject) { self.requests.waiting.get(var) } else { None };
        let mut requests = waiting.into_iter().flatten().map(|&index| &self.requests.all[index]);
        requests.any(|it| !it.is_settled && it.requirement.access == *access)
    }

    /// Another open request that asks the same of the same unknown.
    pub fn twin(&self, index: usize, subject: VarId) -> Option<Requirement> {
        let own = &self.requests.all[index].requirement;
        let others = self.requests.waiting.get(&subject)?.iter();
        let others = others.filter(|&&other| other != index && !self.requests.all[other].is_settled);
        let mut others = others.map(|&other| &self.requests.all[other].requirement);
        let is_twin = |other: &&Requirement| {
            other.access == own.access && self.are_alike(&own.access, &self.resolve(&own.ty), &self.resolve(&other.ty))
        };
        others.find(is_twin).cloned()
    }

    fn are_alike(&self, access: &Access, a: &Ty, b: &Ty) -> bool {
        // A method may be generic, so only calls with the same types of arguments are sure to have one result.
        let arguments = |call: &Ty| -> Vec<Ty> {
            let blur = &mut |leaf: &Ty| match self.kind(leaf) {
                Some(Kind::Number) => Ty::Param(0),
                Some(Kind::Float) => Ty::Param(1),
                _ => leaf.clone(),
            };
            let parts = call.args_of(&Head::Function).unwrap_or_default();
            parts.iter().rev().skip(1).map(|part| part.fill(blur)).collect()
        };
        match access {
            Access::Member(_) | Access::Field(_) => a.overlaps(b),
            Access::Call(_) | Access::Index | Access::Slice => a.overlaps(b) && arguments(a) == arguments(b),
            Access::Repacking(_) | Access::View | Access::Literal(_) | Access::Cast => a == b,
        }
    }
}
