//! Lowers patterns to a backtracking automaton.
//!
//! Neighbouring arms that test the same place next share one switch. When all of them fail, control goes on to the
//! arms that follow. No arm is ever copied, so the code grows in step with the patterns.

mod places;
mod plan;

use chiba_ir::IntType;
use chiba_ir::bir::{self, Const, Helper, Op, Value};
use chiba_ir::cir::{Arm, Expr, LocalId, Pattern};
use rustc_hash::FxHashMap;

use super::control::Destination;
use super::emitter::{Diverged, Flow, Label};
use super::function::Lowering;
use places::{Place, Places};
use plan::{Key, Plan};

/// An arm, with the tests that it has yet to pass.
#[derive(Clone, Copy)]
struct Row<'a, 'plan> {
    tests: &'plan [(Place, Key<'a>)],
    bindings: &'plan [(LocalId, Place)],
    arm: &'a Arm,
}

impl Row<'_, '_> {
    fn next_place(&self) -> Option<Place> {
        self.tests.first().map(|&(place, _)| place)
    }
}

impl<'a> Lowering<'a, '_> {
    pub fn match_arms(&mut self, value: &'a Expr, arms: &'a [Arm], to: Destination) -> Flow<Diverged> {
        let mut places = Places::default();
        let subject = places.subject(self, value)?;
        let plans = arms.iter().map(|arm| Plan::new(&arm.pattern, subject, &mut places, self.layouts));
        let plans = plans.collect::<Result<Vec<_>, _>>();
        let plans = self.or_fail(plans)?;
        let rows = plans.iter().zip(arms).map(|(plan, arm)| Row { tests: &plan.tests, bindings: &plan.bindings, arm });
        let no_match = self.trap(Helper::TrapMatch);
        Ok(self.rows(&rows.collect::<Vec<_>>(), &mut places, no_match, to))
    }

    pub fn destructure(&mut self, pattern: &'a Pattern, value: &'a Expr) -> Flow<()> {
        let mut places = Places::default();
        let subject = places.subject(self, value)?;
        let plan = Plan::new(pattern, subject, &mut places, self.layouts);
        let plan = self.or_fail(plan)?;
        for &(place, key) in &plan.tests {
            let (fits, no_match) = (self.out.label(), self.trap(Helper::TrapMatch));
            self.dispatch(place, &[(key, fits)], &mut places, no_match)?;
            self.out.enter(fits)?;
        }
        self.bind_places(&plan.bindings, &mut places);
        Ok(())
    }

    /// Runs the first row that fits, or jumps to `no_match`.
    fn rows(&mut self, rows: &[Row<'a, '_>], places: &mut Places, no_match: Label, to: Destination) -> Diverged {
        let mut groups = rows.chunk_by(|a, b| a.next_place().is_some() && a.next_place() == b.next_place()).peekable();
        while let Some(group) = groups.next() {
            let is_last = groups.peek().is_none();
            let next = if is_last { no_match } else { self.out.label() };
            match group[0].next_place() {
                Some(place) => self.group(place, group, places, next, to),
                None => self.arm(group[0], places, next, to),
            };
            if is_last || self.out.enter(next).is_err() {
                return Diverged;
            }
        }
        self.out.jump(no_match, &[])
    }

    /// Like [`rows`](Self::rows), where each tests `place` next.
    fn group(
        &mut self,
        place: Place,
        rows: &[Row<'a, '_>],
        places: &mut Places,
        no_match: Label,
        to: Destination,
    ) -> Diverged {
        let (mut cases, mut rows_by_case) = (Vec::new(), Vec::<Vec<Row>>::new());
        let mut case_of_key = FxHashMap::default();
        for row in rows {
            let (_, key) = row.tests[0];
            let case = *case_of_key.entry(key).or_insert_with(|| {
                cases.push((key, self.out.label()));
                rows_by_case.push(Vec::new());
                cases.len() - 1
            });
            rows_by_case[case].push(Row { tests: &row.tests[1..], ..*row });
        }
        let (Ok(diverged) | Err(diverged)) = self.dispatch(place, &cases, places, no_match);
        for (&(_, label), rows) in cases.iter().zip(&rows_by_case) {
            if self.out.enter(label).is_ok() {
                places.in_branch(|places| self.rows(rows, places, no_match, to));
            }
        }
        diverged
    }

    /// Runs an arm whose pattern fits.
    fn arm(&mut self, row: Row<'a, '_>, places: &mut Places, no_match: Label, to: Destination) -> Diverged {
        self.bind_places(row.bindings, places);
        if let Some(guard) = &row.arm.guard {
            let yes = self.out.label();
            self.deliver(guard, Destination::Test { yes, no: no_match });
            if let Err(diverged) = self.out.enter(yes) {
                return diverged;
            }
        }
        self.deliver(&row.arm.body, to)
    }

    fn bind_places(&mut self, bindings: &[(LocalId, Place)], places: &mut Places) {
        for &(local, place) in bindings {
            let value = places.read(self, place);
            self.bind(local, value);
        }
    }

    /// Jumps to the case whose key `place` holds. There is at least one, and their keys differ.
    fn dispatch(
        &mut self,
        place: Place,
        cases: &[(Key, Label)],
        places: &mut Places,
        default: Label,
    ) -> Flow<Diverged> {
        let value = places.read(self, place);
        let value = self.require(value)?;
        match cases[0].0 {
            Key::Bool(_) => {
                let case = |wanted| cases.iter().find(|(key, _)| *key == Key::Bool(wanted));
                let [yes, no] = [true, false].map(|wanted| case(wanted).map_or(default, |&(_, label)| label));
                self.out.branch(value, yes, no);
            }
            Key::Int(_) => self.out.switch(value, &numbered(cases), default),
            Key::Tag { variants, .. } => {
                let tag = self.out.emit(bir::Type::Int(IntType::U16), Op::Tag(value));
                match cases {
                    [others @ .., (_, last)] if cases.len() == variants => {
                        self.out.switch(tag, &numbered(others), *last);
                    }
                    _ => self.out.switch(tag, &numbered(cases), default),
                }
            }
            Key::Text { .. } => self.compare_texts(value, cases, default)?,
        }
        Ok(Diverged)
    }

    fn compare_texts(&mut self, value: Value, cases: &[(Key, Label)], default: Label) -> Flow<()> {
        for &(key, label) in cases {
            if let Key::Text { text, equals } = key {
                let args = vec![value, self.out.constant(bir::Type::Object, Const::String(text.clone()))];
                let is_equal = self.out.emit(bir::Type::Bool, Op::Call { callee: equals.symbol(), args });
                let next = self.out.label();
                self.out.branch(is_equal, label, next);
                self.out.enter(next)?;
            }
        }
        self.out.jump(default, &[]);
        Ok(())
    }
}

fn numbered(cases: &[(Key, Label)]) -> Vec<(i128, Label)> {
    let number = |&(key, label): &(Key, Label)| match key {
        Key::Int(value) => Some((value, label)),
        Key::Tag { tag, .. } => Some((tag as i128, label)),
        Key::Bool(_) | Key::Text { .. } => None,
    };
    cases.iter().filter_map(number).collect()
}
