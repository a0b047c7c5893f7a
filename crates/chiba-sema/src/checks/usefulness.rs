//! Which rows of a pattern matrix can be reached, and which value none of them matches.

use std::rc::Rc;

use chiba_ir::cir::Const;
use rustc_hash::FxHashMap;

/// A pattern, reduced to what matters for coverage.
#[derive(Debug)]
pub(super) enum Test {
    Any,
    Case(Case, Vec<Test>),
}

#[derive(Debug, Clone)]
pub(super) struct Case {
    pub key: Key,
    pub family: Rc<Family>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// An index into the forms of a closed family.
    Form(usize),
    Literal(Const),
}

/// All the cases that a type has.
#[derive(Debug)]
pub(super) enum Family {
    Closed(Vec<Form>),
    /// Literals, of which there are this many; `None` for too many to list.
    Literals(Option<u128>),
}

/// One case of a closed family.
#[derive(Debug)]
pub(super) struct Form {
    /// The text before its parts.
    pub name: String,
    /// One for each part: empty for a position, else the field's name.
    pub labels: Vec<String>,
    /// No value has this form, so no arm need cover it.
    pub is_empty: bool,
}

impl Form {
    pub fn show(&self, parts: &[String]) -> String {
        if self.labels.iter().any(|label| !label.is_empty()) {
            let tested = self.labels.iter().zip(parts).filter(|(_, part)| *part != "_");
            let fields: Vec<String> = tested.map(|(label, part)| format!("{label}: {part}")).collect();
            return if fields.is_empty() { "_".into() } else { format!("{{ {} }}", fields.join(", ")) };
        }
        match parts {
            [] => self.name.clone(),
            [only] if self.name.is_empty() => format!("({only},)"),
            _ => format!("{}({})", self.name, parts.join(", ")),
        }
    }
}

#[derive(Clone)]
pub(super) struct Row<'a> {
    pub arm: usize,
    pub is_guarded: bool,
    /// The next to test is last.
    pub tests: Vec<&'a Test>,
}

/// The patterns need more work to check than is allowed.
pub(super) struct TooComplex;

pub(super) struct Coverage {
    pub is_reached: Vec<bool>,
    fuel: usize,
}

impl Coverage {
    const FUEL: usize = 20_000_000;

    pub fn new(arms: usize) -> Self {
        Self { is_reached: vec![false; arms], fuel: Self::FUEL }
    }

    /// Marks the rows that some value reaches. Gives values that none matches, one for each of the `width`
    /// columns, the first column last.
    pub fn explore(&mut self, mut rows: Vec<Row<'_>>, width: usize) -> Result<Option<Vec<String>>, TooComplex> {
        self.fuel = self.fuel.checked_sub(rows.len() * (width + 1) + 1).ok_or(TooComplex)?;
        let catches_all = |row: &Row<'_>| row.tests.iter().all(|test| matches!(test, Test::Any));
        if let Some(last) = rows.iter().position(|row| !row.is_guarded && catches_all(row)) {
            rows.truncate(last + 1);
            // Nothing is missing, so only the rows that have not been reached are left to learn about.
            if rows.iter().all(|row| self.is_reached[row.arm]) {
                return Ok(None);
            }
        }
        if rows.iter().all(catches_all) {
            rows.iter().for_each(|row| self.is_reached[row.arm] = true);
            return Ok(rows.iter().all(|row| row.is_guarded).then(|| vec!["_".into(); width]));
        }

        let mut cases: Vec<(&Case, usize, Vec<Row<'_>>)> = Vec::new();
        let mut by_key: FxHashMap<&Key, usize> = FxHashMap::default();
        let mut others: Vec<Row<'_>> = Vec::new();
        for mut row in rows {
            match row.tests.pop() {
                Some(Test::Case(case, parts)) => {
                    let index = *by_key.entry(&case.key).or_insert_with(|| {
                        cases.push((case, parts.len(), Vec::new()));
                        cases.len() - 1
                    });
                    row.tests.extend(parts.iter().rev());
                    cases[index].2.push(row);
                }
                _ => others.push(row),
            }
        }

        let uncovered = cases.first().map_or(Some("_".into()), |(case, ..)| first_uncovered(&case.family, &by_key));
        let mut missing = None;
        if let Some(value) = uncovered {
            missing = self.explore(others.clone(), width - 1)?.map(|rest| [rest, vec![value]].concat());
        }
        for (case, arity, mut rows) in cases {
            // Each case gets its copy only now, so that the copies are paid for before the next is made.
            rows.extend(others.iter().map(|other| widen(other, arity)));
            rows.sort_by_key(|row| row.arm);
            let found = self.explore(rows, width - 1 + arity)?;
            if let (None, Some(mut values)) = (&missing, found) {
                let parts: Vec<String> = values.drain(width - 1..).rev().collect();
                values.push(show_case(case, &parts));
                missing = Some(values);
            }
        }
        Ok(missing)
    }
}

/// A row whose first pattern matched anything, as seen from inside a case with `arity` parts.
fn widen<'a>(row: &Row<'a>, arity: usize) -> Row<'a> {
    let mut row = row.clone();
    row.tests.extend(std::iter::repeat_n(&Test::Any, arity));
    row
}

fn first_uncovered(family: &Family, tested: &FxHashMap<&Key, usize>) -> Option<String> {
    match family {
        Family::Literals(count) => (*count != Some(tested.len() as u128)).then(|| "_".into()),
        Family::Closed(forms) => {
            let untested = |(index, form): &(usize, &Form)| !form.is_empty && !tested.contains_key(&Key::Form(*index));
            forms.iter().enumerate().find(untested).map(|(_, form)| form.show(&vec!["_".into(); form.labels.len()]))
        }
    }
}

pub(super) fn show_case(case: &Case, parts: &[String]) -> String {
    match (&case.key, &*case.family) {
        (Key::Form(index), Family::Closed(forms)) => forms[*index].show(parts),
        (Key::Literal(Const::Int(value)), _) => value.to_string(),
        (Key::Literal(Const::Rune(value)), _) => format!("{value:?}"),
        (Key::Literal(Const::String(text)), _) => format!("{text:?}").replace("${", "\\${"),
        (Key::Literal(Const::Atom(name)), _) => format!(":{name}"),
        _ => "_".into(),
    }
}
