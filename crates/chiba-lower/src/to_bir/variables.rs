//! The value of each `Ref` that needs no cell, at any point of the code made so far.
//!
//! Assignments form a tree, and a point is one of its nodes. Moving between points costs only the assignments
//! that lie between them, however many variables there are.

use chiba_ir::bir::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable(usize);

/// The number of an assignment, counted from one, and so greater than its parent's. The default is the root.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Snapshot(usize);

#[derive(Clone, Copy)]
struct Assignment {
    parent: Snapshot,
    variable: Variable,
    old: Option<Value>,
    new: Value,
}

#[derive(Default)]
pub struct Variables {
    /// `None` where the variable is not declared.
    values: Vec<Option<Value>>,
    assignments: Vec<Assignment>,
    now: Snapshot,
}

impl Variables {
    pub fn declare(&mut self, value: Value) -> Variable {
        let variable = Variable(self.values.len());
        self.values.push(None);
        self.set(variable, value);
        variable
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn get(&self, variable: Variable) -> Value {
        self.values[variable.0].expect("a variable is read only within its scope")
    }

    pub fn set(&mut self, variable: Variable, new: Value) {
        let old = self.values[variable.0].replace(new);
        self.assignments.push(Assignment { parent: self.now, variable, old, new });
        self.now = Snapshot(self.assignments.len());
    }

    pub fn snapshot(&self) -> Snapshot {
        self.now
    }

    pub fn restore(&mut self, target: Snapshot) {
        self.travel(target, |_| {});
    }

    /// The latest point that precedes all of `points`, and those of its variables that are assigned on the way
    /// to any of them.
    pub fn divergence(&mut self, mut points: impl Iterator<Item = Snapshot>) -> (Snapshot, Vec<Variable>) {
        let mut fork = points.next().unwrap_or(self.now);
        self.restore(fork);
        let mut assigned = Vec::new();
        for point in points {
            fork = fork.min(self.travel(point, |variable| assigned.push(variable)));
        }
        self.restore(fork);
        assigned.sort_unstable();
        assigned.dedup();
        assigned.retain(|variable| self.values[variable.0].is_some());
        (fork, assigned)
    }

    /// Moves to `target`, and gives the common ancestor at which the way turned.
    fn travel(&mut self, target: Snapshot, mut passed: impl FnMut(Variable)) -> Snapshot {
        let (mut from, mut to) = (self.now, target);
        let mut ahead = Vec::new();
        while from != to {
            let assignment = self.assignments[from.max(to).0 - 1];
            passed(assignment.variable);
            if from > to {
                self.values[assignment.variable.0] = assignment.old;
                from = assignment.parent;
            } else {
                ahead.push(assignment);
                to = assignment.parent;
            }
        }
        for assignment in ahead.iter().rev() {
            self.values[assignment.variable.0] = Some(assignment.new);
        }
        self.now = target;
        from
    }
}
