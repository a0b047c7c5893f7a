//! The unknowns of a group, and unification.

use std::cell::Cell;
use std::sync::Arc;

use chiba_ir::{FloatType, IntType};
use chiba_syntax::surface::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::requests::Requests;
use crate::ty::{MAX_TYPE_SIZE, Prim, Ty, VarId};

/// What an unknown may become.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Kind {
    Any,
    /// The type of an integer literal: any number.
    Number,
    Float,
    /// A written type parameter. It may only turn out to be a parameter of another member of the group.
    Rigid {
        name: Name,
        members: Vec<usize>,
    },
}

enum Slot {
    Open(Kind),
    Bound(Ty),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Clash {
    Differ,
    /// The type would contain itself.
    Infinite,
}

#[derive(Default)]
pub(super) struct Table {
    slots: Vec<Slot>,
    /// The unknowns that a string or an array must not decide at once, since they may turn out to be its view.
    maybe_views: FxHashSet<VarId>,
    /// Those of them that a slicing gives, which for text or an array is never the owner.
    slices: FxHashSet<VarId>,
    /// How many stuck tasks need more of each unknown than that it passes for a view.
    pub needed: FxHashMap<VarId, usize>,
    /// The unknowns of which something was learnt since this was last taken.
    pub changes: Vec<VarId>,
    pub requests: Requests,
    /// The steps left to the current walk over a type.
    fuel: Cell<u32>,
    has_overflowed: Cell<bool>,
}

impl Table {
    pub fn fresh(&mut self, kind: Kind) -> Ty {
        self.slots.push(Slot::Open(kind));
        Ty::Var(VarId(self.slots.len() as u32 - 1))
    }

    pub fn rigid(&mut self, member: usize, name: &Name) -> Ty {
        self.fresh(Kind::Rigid { name: name.clone(), members: vec![member] })
    }

    /// Follows unknowns until the outermost part is as known as it gets.
    pub fn shallow<'a>(&'a self, mut ty: &'a Ty) -> &'a Ty {
        while let Ty::Var(var) = ty
            && let Slot::Bound(bound) = &self.slots[var.0 as usize]
        {
            ty = bound;
        }
        ty
    }

    /// The kind of the type, if it is still an unknown.
    pub fn kind(&self, ty: &Ty) -> Option<&Kind> {
        let Ty::Var(var) = self.shallow(ty) else { return None };
        match &self.slots[var.0 as usize] {
            Slot::Open(kind) => Some(kind),
            Slot::Bound(_) => None,
        }
    }

    pub fn is_unconstrained(&self, ty: &Ty) -> bool {
        self.kind(ty) == Some(&Kind::Any)
    }

    /// Whether the type's head may yet become known.
    pub fn is_undecided(&self, ty: &Ty) -> bool {
        self.kind(ty).is_some_and(|kind| !matches!(kind, Kind::Rigid { .. }))
    }

    pub fn allow_view(&mut self, ty: &Ty) {
        if let &Ty::Var(var) = self.shallow(ty) {
            self.maybe_views.insert(var);
        }
    }

    pub fn may_be_view(&self, ty: &Ty) -> bool {
        self.is_unconstrained(ty) && matches!(self.shallow(ty), Ty::Var(var) if self.maybe_views.contains(var))
    }

    pub fn note_slice(&mut self, ty: &Ty) {
        self.allow_view(ty);
        if let &Ty::Var(var) = self.shallow(ty) {
            self.slices.insert(var);
        }
    }

    pub fn is_slice(&self, ty: &Ty) -> bool {
        matches!(self.shallow(ty), Ty::Var(var) if self.slices.contains(var))
    }

    pub fn is_needed(&self, ty: &Ty) -> bool {
        matches!(self.shallow(ty), Ty::Var(var) if self.needed.get(var).is_some_and(|&count| count > 0))
    }

    fn set(&mut self, var: VarId, slot: Slot) {
        self.slots[var.0 as usize] = slot;
        self.changes.push(var);
    }

    /// Whether some type grew past the limit, and was taken for an error.
    pub fn has_overflowed(&self) -> bool {
        self.has_overflowed.get()
    }

    fn refuel(&self) {
        self.fuel.set(MAX_TYPE_SIZE);
    }

    fn spend(&self, steps: u32) -> Option<()> {
        let left = self.fuel.get().checked_sub(steps);
        self.fuel.set(left.unwrap_or(0));
        self.has_overflowed.set(self.has_overflowed.get() || left.is_none());
        left.map(drop)
    }

    /// Fills in all that is known, and asks `unknown` for the rest.
    pub fn resolve_with(&self, ty: &Ty, unknown: &mut impl FnMut(VarId) -> Ty) -> Ty {
        self.refuel();
        self.resolve_within(ty, unknown).unwrap_or(Ty::Error)
    }

    pub fn resolve(&self, ty: &Ty) -> Ty {
        self.resolve_with(ty, &mut Ty::Var)
    }

    fn resolve_within(&self, ty: &Ty, unknown: &mut impl FnMut(VarId) -> Ty) -> Option<Ty> {
        match self.shallow(ty) {
            Ty::Var(var) => self.spend(1).map(|()| unknown(*var)),
            ty @ Ty::App(app) if ty.is_open() => {
                self.spend(1)?;
                let args = app.args.iter().map(|arg| self.resolve_within(arg, unknown)).collect::<Option<_>>()?;
                Some(Ty::app(app.head.clone(), args))
            }
            ty => self.spend(ty.size()).map(|()| ty.clone()),
        }
    }

    /// The unknowns in a type, from left to right, with repeats.
    pub fn unknowns(&self, ty: &Ty) -> Vec<VarId> {
        let mut found = Vec::new();
        self.resolve_with(ty, &mut |var| {
            found.push(var);
            Ty::Var(var)
        });
        found
    }

    pub fn unify(&mut self, a: &Ty, b: &Ty) -> Result<(), Clash> {
        self.refuel();
        self.unify_within(a, b)
    }

    fn unify_within(&mut self, a: &Ty, b: &Ty) -> Result<(), Clash> {
        if self.spend(1).is_none() {
            return Ok(());
        }
        match (self.shallow(a).clone(), self.shallow(b).clone()) {
            (Ty::Prim(a), Ty::Prim(b)) if a == b => Ok(()),
            (Ty::Error, other) | (other, Ty::Error) => {
                self.poison(&other);
                Ok(())
            }
            (Ty::Var(a), Ty::Var(b)) => self.merge(a, b),
            (Ty::Var(var), other) | (other, Ty::Var(var)) => self.bind(var, other),
            (Ty::App(a), Ty::App(b)) if Arc::ptr_eq(&a, &b) => Ok(()),
            (Ty::App(a), Ty::App(b)) if a.head == b.head && a.args.len() == b.args.len() => {
                a.args.iter().zip(&b.args).try_for_each(|(a, b)| self.unify_within(a, b))
            }
            _ => Err(Clash::Differ),
        }
    }

    /// Makes errors of the unknowns that an error keeps from being known.
    pub fn poison(&mut self, ty: &Ty) {
        let fuel = self.fuel.get();
        for var in self.unknowns(ty) {
            if self.is_undecided(&Ty::Var(var)) {
                self.set(var, Slot::Bound(Ty::Error));
            }
        }
        self.fuel.set(fuel);
    }

    fn merge(&mut self, a: VarId, b: VarId) -> Result<(), Clash> {
        let (Some(first), Some(second)) = (self.kind(&Ty::Var(a)), self.kind(&Ty::Var(b))) else { return Ok(()) };
        let kind = match (first, second) {
            _ if a == b => return Ok(()),
            (Kind::Any, kind) | (kind, Kind::Any) => kind.clone(),
            (Kind::Number, Kind::Number) => Kind::Number,
            (Kind::Number | Kind::Float, Kind::Number | Kind::Float) => Kind::Float,
            (Kind::Rigid { name, members }, Kind::Rigid { members: others, .. })
                if !members.iter().any(|member| others.contains(member)) =>
            {
                Kind::Rigid { name: name.clone(), members: [&members[..], others].concat() }
            }
            _ => return Err(Clash::Differ),
        };
        // The older one stays the root, which keeps chains short.
        let (older, newer) = (VarId(a.0.min(b.0)), VarId(a.0.max(b.0)));
        if self.kind(&Ty::Var(older)) != Some(&kind) {
            self.set(older, Slot::Open(kind));
        }
        self.set(newer, Slot::Bound(Ty::Var(older)));
        self.requests.redirect(newer, older);
        for marked in [&mut self.maybe_views, &mut self.slices] {
            if marked.remove(&newer) {
                marked.insert(older);
            }
        }
        Ok(())
    }

    fn bind(&mut self, var: VarId, ty: Ty) -> Result<(), Clash> {
        match (self.kind(&Ty::Var(var)), &ty) {
            (Some(Kind::Number), Ty::Prim(Prim::Int(_)))
            | (Some(Kind::Number | Kind::Float), Ty::Prim(Prim::Float(_))) => {}
            (Some(Kind::Any), _) if self.occurs(var, &ty) => return Err(Clash::Infinite),
            (Some(Kind::Any), _) => {}
            _ => return Err(Clash::Differ),
        }
        // An unfinished occurs check must not let a cycle in.
        self.set(var, Slot::Bound(if self.fuel.get() == 0 { Ty::Error } else { ty }));
        Ok(())
    }

    fn occurs(&self, var: VarId, ty: &Ty) -> bool {
        match self.shallow(ty) {
            Ty::Var(other) => *other == var,
            ty => ty.is_open() && self.spend(1).is_some() && ty.args().iter().any(|arg| self.occurs(var, arg)),
        }
    }

    /// Gives the type of a literal that nothing else decided.
    pub fn apply_default(&mut self, var: VarId) {
        let default = match self.slots[var.0 as usize] {
            Slot::Open(Kind::Number) => Prim::Int(IntType::I64),
            Slot::Open(Kind::Float) => Prim::Float(FloatType::F64),
            _ => return,
        };
        self.set(var, Slot::Bound(Ty::Prim(default)));
    }

    /// Makes the type of a literal an unknown like any other, which gets no default.
    pub fn forget_literal(&mut self, var: VarId) {
        if let slot @ Slot::Open(Kind::Number | Kind::Float) = &mut self.slots[var.0 as usize] {
            *slot = Slot::Open(Kind::Any);
        }
    }

    pub fn apply_all_defaults(&mut self) {
        (0..self.slots.len() as u32).for_each(|var| self.apply_default(VarId(var)));
    }

    pub fn show(&self, ty: &Ty) -> String {
        self.resolve(ty).show_with(&|leaf| match self.kind(leaf) {
            Some(Kind::Rigid { name, .. }) => name.to_string(),
            Some(Kind::Number) => "{integer}".into(),
            Some(Kind::Float) => "{float}".into(),
            Some(Kind::Any) | None => "_".into(),
        })
    }
}
