//! The parts of a matched value, each read once and only where it is needed.

use std::rc::Rc;

use chiba_ir::bir::Value;
use chiba_ir::cir::Expr;
use rustc_hash::FxHashMap;

use crate::to_bir::emitter::Flow;
use crate::to_bir::escape::is_literal_aggregate;
use crate::to_bir::function::Lowering;
use crate::to_bir::layouts::Aggregate;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place(usize);

#[derive(Clone)]
enum Source {
    Given(Option<Value>),
    /// A literal tuple or record, whose object is made only for an arm that binds all of it.
    Literal(Rc<[Place]>),
    Member {
        parent: Place,
        aggregate: Rc<Aggregate>,
        tag: usize,
        position: usize,
    },
}

#[derive(Default)]
pub struct Places {
    /// Each with its value, if code that dominates the cursor has read it.
    places: Vec<(Source, Option<Value>)>,
    members: FxHashMap<(Place, usize, usize), Place>,
    read: Vec<Place>,
}

impl Places {
    /// Evaluates the value to be matched.
    pub fn subject<'a>(&mut self, lowering: &mut Lowering<'a, '_>, expr: &'a Expr) -> Flow<Place> {
        let source = if is_literal_aggregate(expr) {
            let members = lowering.members_by(expr, |lowering, member| self.subject(lowering, member))?;
            Source::Literal(members.values.into())
        } else {
            Source::Given(lowering.value(expr)?)
        };
        Ok(self.add(source))
    }

    pub fn member(&mut self, parent: Place, aggregate: &Rc<Aggregate>, tag: usize, position: usize) -> Place {
        if let Source::Literal(members) = &self.places[parent.0].0
            && let Some(&member) = members.get(position)
        {
            return member;
        }
        if let Some(&known) = self.members.get(&(parent, tag, position)) {
            return known;
        }
        let member = self.add(Source::Member { parent, aggregate: aggregate.clone(), tag, position });
        self.members.insert((parent, tag, position), member);
        member
    }

    /// The tags of the variants around `place` must have been tested.
    pub fn read(&mut self, lowering: &mut Lowering, place: Place) -> Option<Value> {
        let value = match self.places[place.0].clone() {
            (_, known @ Some(_)) | (Source::Given(known), None) => return known,
            (Source::Literal(members), None) => {
                let fields = members.iter().filter_map(|&member| self.read(lowering, member)).collect();
                Some(lowering.object(0, fields))
            }
            (Source::Member { parent, aggregate, tag, position }, None) => {
                let parent = self.read(lowering, parent)?;
                lowering.read_member(parent, &aggregate.forms[tag], position)
            }
        };
        self.places[place.0].1 = value;
        self.read.push(place);
        value
    }

    /// Lowers one branch, and then forgets what it read, since it dominates no other.
    pub fn in_branch<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.read.len();
        let result = lower(self);
        for place in self.read.drain(before..) {
            self.places[place.0].1 = None;
        }
        result
    }

    fn add(&mut self, source: Source) -> Place {
        self.places.push((source, None));
        Place(self.places.len() - 1)
    }
}
