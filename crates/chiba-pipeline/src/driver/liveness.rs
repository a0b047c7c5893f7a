//! Which units the program needs: the roots, and all that a needed unit demands.
//!
//! A change costs time for the units below it that no root demands directly, and none for the rest of the program.

use chiba_sema::Unit;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Liveness {
    vertices: FxHashMap<Unit, Vertex>,
    live: usize,
    /// Live units that have lost a reason to be.
    suspects: Vec<Unit>,
    /// Those that have become live or dormant, some perhaps back again.
    flipped: Vec<Unit>,
}

#[derive(Default)]
struct Vertex {
    demands: Vec<Unit>,
    need: Need,
    /// How many demands of roots name it, and how many of other live units.
    by_roots: u32,
    by_others: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Need {
    #[default]
    Dormant,
    Demanded,
    Root,
}

impl Vertex {
    fn count_of(&mut self, demander: Need) -> &mut u32 {
        if demander == Need::Root { &mut self.by_roots } else { &mut self.by_others }
    }

    /// Whether only units that are no roots keep it live, if any do.
    fn is_in_doubt(&self) -> bool {
        self.need == Need::Demanded && self.by_roots == 0
    }
}

impl Liveness {
    fn need(&self, unit: Unit) -> Need {
        self.vertices.get(&unit).map_or(Need::Dormant, |vertex| vertex.need)
    }

    pub fn is_live(&self, unit: Unit) -> bool {
        self.need(unit) != Need::Dormant
    }

    pub fn is_root(&self, unit: Unit) -> bool {
        self.need(unit) == Need::Root
    }

    pub fn count(&self) -> usize {
        self.live
    }

    pub fn all(&self) -> impl Iterator<Item = Unit> {
        self.vertices.iter().filter(|(_, vertex)| vertex.need != Need::Dormant).map(|(&unit, _)| unit)
    }

    pub fn demands(&self, unit: Unit) -> &[Unit] {
        self.vertices.get(&unit).map_or(&[], |vertex| &vertex.demands)
    }

    fn vertex(&mut self, unit: Unit) -> &mut Vertex {
        self.vertices.entry(unit).or_default()
    }

    pub fn add_root(&mut self, unit: Unit) {
        self.set_need(unit, Need::Root);
    }

    pub fn remove_root(&mut self, unit: Unit) {
        if self.is_root(unit) {
            self.set_need(unit, Need::Demanded);
            self.suspects.push(unit);
        }
    }

    pub fn set_demands(&mut self, unit: Unit, demands: Vec<Unit>) {
        let vertex = self.vertex(unit);
        if vertex.demands != demands {
            let (need, old) = (vertex.need, std::mem::replace(&mut vertex.demands, demands.clone()));
            self.count_in(demands, need);
            self.count_out(&old, need);
        }
    }

    /// The unit must be dormant, as must all that demand it, and those must be forgotten too.
    pub fn forget(&mut self, unit: Unit) {
        self.vertices.remove(&unit);
    }

    fn set_need(&mut self, unit: Unit, need: Need) {
        let vertex = self.vertex(unit);
        let (old, demands) = (std::mem::replace(&mut vertex.need, need), vertex.demands.clone());
        if (old == Need::Dormant) != (need == Need::Dormant) {
            self.live = if old == Need::Dormant { self.live + 1 } else { self.live - 1 };
            self.flipped.push(unit);
        }
        self.count_in(demands.clone(), need);
        self.count_out(&demands, old);
    }

    fn count_in(&mut self, demands: Vec<Unit>, demander: Need) {
        if demander == Need::Dormant {
            return;
        }
        let mut uncounted = vec![(demands, demander)];
        while let Some((demands, demander)) = uncounted.pop() {
            for unit in demands {
                let vertex = self.vertices.entry(unit).or_default();
                *vertex.count_of(demander) += 1;
                if vertex.need == Need::Dormant {
                    vertex.need = Need::Demanded;
                    uncounted.push((vertex.demands.clone(), Need::Demanded));
                    self.live += 1;
                    self.flipped.push(unit);
                }
            }
        }
    }

    fn count_out(&mut self, demands: &[Unit], demander: Need) {
        for &unit in demands.iter().filter(|_| demander != Need::Dormant) {
            *self.vertex(unit).count_of(demander) -= 1;
            self.suspects.push(unit);
        }
    }

    /// Lets go of the units that nothing needs any more. Gives those whose liveness may have changed since last time.
    pub fn settle(&mut self) -> Vec<Unit> {
        // Units may demand each other in cycles, so a count of zero is not the only sign. Of the region below the
        // suspects, those stay that are demanded from outside it, and all below those.
        let mut from_inside: FxHashMap<Unit, u32> = FxHashMap::default();
        let mut unvisited = std::mem::take(&mut self.suspects);
        unvisited.retain(|unit| self.vertices[unit].is_in_doubt() && from_inside.insert(*unit, 0).is_none());
        while let Some(unit) = unvisited.pop() {
            for &callee in self.demands(unit).iter().filter(|callee| self.vertices[callee].is_in_doubt()) {
                *from_inside.entry(callee).or_insert_with(|| {
                    unvisited.push(callee);
                    0
                }) += 1;
            }
        }
        let is_held = |unit: &Unit, inside: &mut u32| self.vertices[unit].by_others > *inside;
        let mut held: Vec<Unit> = from_inside.extract_if(is_held).map(|(unit, _)| unit).collect();
        while let Some(unit) = held.pop() {
            held.extend(self.demands(unit).iter().filter(|callee| from_inside.remove(callee).is_some()));
        }
        from_inside.into_keys().for_each(|unit| self.set_need(unit, Need::Dormant));
        self.suspects.clear();
        std::mem::take(&mut self.flipped)
    }
}
