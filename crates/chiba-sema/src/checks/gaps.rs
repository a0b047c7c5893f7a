//! All the values that a `match` leaves out. The check itself needs only one of them.

use super::usefulness::{Case, Family, Key, Test, show_case};

/// Beyond this much work, a last `_` stands for what has not been found.
const FUEL: usize = 200_000;

/// Patterns for the values of `family` that pass none of the tests. One that overlaps an earlier one is wider.
pub(super) fn gaps(tests: &[Test], family: &Family) -> Vec<String> {
    let mut search = Search { fuel: FUEL };
    let found = search.split(&tests.iter().map(|test| vec![test]).collect::<Vec<_>>(), 1, Some(family));
    let mut gaps: Vec<String> = found.into_iter().flatten().collect();
    if search.fuel == 0 && gaps.last().is_none_or(|last| last != "_") {
        gaps.push("_".into());
    }
    gaps
}

struct Search {
    fuel: usize,
}

impl Search {
    /// In a row, as in each gap that it gives, the first of the `width` columns is last. `known` is the first column's
    /// family, where its cases are wanted even if no row tests it.
    fn split(&mut self, rows: &[Vec<&Test>], width: usize, known: Option<&Family>) -> Vec<Vec<String>> {
        self.fuel = self.fuel.saturating_sub((rows.len() + 1) * (width + 1));
        if self.fuel == 0 || rows.iter().any(|row| row.iter().all(|test| matches!(test, Test::Any))) {
            return Vec::new();
        }
        if rows.is_empty() && known.is_none() {
            return vec![vec!["_".into(); width]];
        }
        let tested: Vec<&Case> = rows.iter().filter_map(|row| case_of(row)).collect();
        let mut found = Vec::new();
        match tested.first().map(|case| &*case.family).or(known) {
            Some(Family::Closed(forms)) => {
                for (index, form) in forms.iter().enumerate().filter(|(_, form)| !form.is_empty) {
                    let key = Key::Form(index);
                    found.extend(self.inside(rows, width, Some(&key), form.labels.len(), |parts| form.show(parts)));
                }
            }
            family => {
                let mut keys = Vec::new();
                for case in tested {
                    if self.fuel > 0 && !keys.contains(&&case.key) {
                        keys.push(&case.key);
                        found.extend(self.inside(rows, width, Some(&case.key), 0, |_| show_case(case, &[])));
                    }
                }
                if !matches!(family, Some(Family::Literals(Some(count))) if *count == keys.len() as u128) {
                    found.extend(self.inside(rows, width, None, 0, |_| "_".into()));
                }
            }
        }
        found
    }

    /// The gaps among the values whose first column has `key`, or a key that no row tests for.
    fn inside(
        &mut self,
        rows: &[Vec<&Test>],
        width: usize,
        key: Option<&Key>,
        arity: usize,
        show: impl Fn(&[String]) -> String,
    ) -> Vec<Vec<String>> {
        self.fuel = self.fuel.saturating_sub(rows.len());
        let mut narrowed = Vec::new();
        for row in rows.iter().filter(|row| self.fuel > 0 && case_of(row).is_none_or(|case| Some(&case.key) == key)) {
            let mut row = row.clone();
            match row.pop() {
                Some(Test::Case(_, parts)) => row.extend(parts.iter().rev()),
                _ => row.extend(std::iter::repeat_n(&Test::Any, arity)),
            }
            narrowed.push(row);
        }
        let mut found = self.split(&narrowed, width - 1 + arity, None);
        for values in &mut found {
            let parts: Vec<String> = values.drain(width - 1..).rev().collect();
            values.push(show(&parts));
        }
        found
    }
}

fn case_of<'a>(row: &[&'a Test]) -> Option<&'a Case> {
    if let Test::Case(case, _) = row.last()? { Some(case) } else { None }
}
