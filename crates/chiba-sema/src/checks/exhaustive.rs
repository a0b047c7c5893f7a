//! Matches must be exhaustive, and the patterns of `let`s and parameters must be unable to fail.

use std::collections::BTreeSet;
use std::rc::Rc;

use chiba_syntax::surface::{Arm, Body, Expr, ExprId, Ident, Literal, Name, Pat, PatId, Site};
use rustc_hash::FxHashMap;

use super::gaps::gaps;
use super::usefulness::{Case, Coverage, Family, Form, Key, Row, Test, TooComplex};
use crate::declared::{Shape, VariantDef};
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::infer::{Inference, constant};
use crate::reads::Reader;
use crate::ty::{Head, Prim, Ty};

pub(super) fn check(reader: &Reader<'_>, body: &Body, inference: &Inference, problems: &mut Problems) {
    let spell = &|_: &Ty, variant: &VariantDef| variant.name.to_string();
    let mut checker = Checker { reader, body, inference, spell, families: FxHashMap::default(), problems };
    for &id in &inference.matches {
        match &body[id] {
            Expr::Match { value, arms } if id == body.root && !body.clauses.is_empty() => {
                checker.check_clauses(*value, arms)
            }
            Expr::Match { value, arms } => checker.check_match(*value, arms),
            _ => None,
        };
    }
    inference.irrefutable.iter().for_each(|&pattern| _ = checker.check_irrefutable(pattern));
}

/// How a pattern names a variant of a type.
type Spelling<'a> = &'a dyn Fn(&Ty, &VariantDef) -> String;

/// The patterns that, as further arms in this order, make a `match` exhaustive.
pub(crate) fn missing_cases(
    reader: &Reader<'_>,
    body: &Body,
    inference: &Inference,
    id: ExprId,
    spell: Spelling<'_>,
) -> Option<Vec<String>> {
    let Expr::Match { value, arms } = &body[id] else { return None };
    let problems = &mut Problems::default();
    let mut checker = Checker { reader, body, inference, spell, families: FxHashMap::default(), problems };
    let unguarded = arms.iter().filter(|arm| arm.guard.is_none());
    let tests = unguarded.map(|arm| checker.test(arm.pattern)).collect::<Option<Vec<Test>>>()?;
    Some(gaps(&tests, &checker.family(inference.expr_type(*value))))
}

struct Checker<'a, 'db> {
    reader: &'a Reader<'db>,
    body: &'a Body,
    inference: &'a Inference,
    spell: Spelling<'a>,
    families: FxHashMap<Ty, Rc<Family>>,
    problems: &'a mut Problems,
}

impl Checker<'_, '_> {
    /// Like the others here, it gives up with `None` on meeting an error that is already reported.
    fn check_match(&mut self, value: ExprId, arms: &[Arm]) -> Option<()> {
        let ty = self.inference.expr_type(value);
        if arms.is_empty() && (ty.has_error() || self.has_no_values(ty)) {
            return None;
        }
        let patterns: Vec<_> = arms.iter().map(|arm| (arm.pattern, arm.guard)).collect();
        let (coverage, missing) = self.cover(value.into(), &patterns)?;
        for (arm, _) in arms.iter().zip(coverage.is_reached).filter(|(_, is_reached)| !is_reached) {
            let diagnostic = Diagnostic::new(Code::UnreachableArm, arm.pattern, "this arm can never be reached");
            self.problems.report(diagnostic.label("the arms before it match all that it does"));
        }
        let missing = missing?;
        let mut diagnostic =
            Diagnostic::new(Code::NonExhaustive, value, format!("this `match` does not cover `{missing}`"))
                .label(format!("`{missing}` is not covered"))
                .help(format!("add an arm `{missing} => …`"));
        if arms.iter().any(|arm| arm.guard.is_some()) {
            diagnostic = diagnostic.note("arms with a guard do not count");
        }
        self.problems.report(diagnostic);
        Some(())
    }

    fn check_clauses(&mut self, value: ExprId, arms: &[Arm]) -> Option<()> {
        let patterns: Vec<_> = arms.iter().map(|arm| (arm.pattern, None)).collect();
        let (coverage, missing) = self.cover(value.into(), &patterns)?;
        for (arm, _) in arms.iter().zip(coverage.is_reached).filter(|(_, is_reached)| !is_reached) {
            let diagnostic = Diagnostic::new(Code::UnreachableArm, arm.pattern, "this clause can never be reached");
            self.problems.report(diagnostic.label("the clauses before it match all that it does"));
        }
        let (name, missing) = (&self.body.clauses.last()?.name, missing?);
        let call = if self.body.params.len() == 1 {
            format!("{}({missing})", name.name)
        } else {
            format!("{}{missing}", name.name)
        };
        let diagnostic = Diagnostic::new(Code::NonExhaustive, name.site, format!("no clause covers `{call}`"));
        self.problems.report(diagnostic.label("this is the last clause").help("add a clause for it"));
        Some(())
    }

    fn check_irrefutable(&mut self, pattern: PatId) -> Option<()> {
        let missing = self.cover(pattern.into(), &[(pattern, None)])?.1?;
        let diagnostic = Diagnostic::new(Code::RefutablePattern, pattern, "this pattern can fail")
            .label(format!("`{missing}` is not covered"))
            .help("use `match` or `if let`");
        self.problems.report(diagnostic);
        Some(())
    }

    fn cover(&mut self, site: Site, arms: &[(PatId, Option<ExprId>)]) -> Option<(Coverage, Option<String>)> {
        let tests = arms.iter().map(|&(pattern, _)| self.test(pattern)).collect::<Option<Vec<Test>>>()?;
        let row = |(arm, test)| Row { arm, is_guarded: arms[arm].1.is_some(), tests: vec![test] };
        let mut coverage = Coverage::new(arms.len());
        match coverage.explore(tests.iter().enumerate().map(row).collect(), 1) {
            Ok(missing) => Some((coverage, missing.and_then(|mut values| values.pop()))),
            Err(TooComplex) => {
                let diagnostic = Diagnostic::new(Code::Limit, site, "these patterns are too complex to check");
                self.problems.report(diagnostic.help("split the `match` into smaller ones"));
                None
            }
        }
    }

    fn test(&mut self, id: PatId) -> Option<Test> {
        let (body, ty) = (self.body, self.inference.pat_type(id));
        if ty.has_error() {
            return None;
        }
        let (key, parts): (Key, &[PatId]) = match (&body[id], self.inference.variants.get(&id)) {
            (Pat::Variant { args, .. }, Some(&index)) => (Key::Form(index), args),
            (Pat::Name(_), Some(&index)) => (Key::Form(index), &[]),
            (Pat::Missing | Pat::Variant { .. }, _) => return None,
            (Pat::Wildcard | Pat::Name(_), _) => return Some(Test::Any),
            (Pat::Bind { pattern, .. }, _) => return self.test(*pattern),
            (Pat::Tuple(parts), _) => (Key::Form(0), parts),
            (Pat::Record { fields, .. }, _) => return self.record(ty, fields),
            (Pat::Literal(Literal::Bool(value)), _) => (Key::Form(usize::from(*value)), &[]),
            (Pat::Literal(literal), _) => (Key::Literal(constant(literal, ty.prim())?), &[]),
        };
        let parts = parts.iter().map(|&part| self.test(part)).collect::<Option<_>>()?;
        Some(Test::Case(Case { key, family: self.family(ty) }, parts))
    }

    fn record(&mut self, ty: &Ty, fields: &[(Ident, PatId)]) -> Option<Test> {
        let names = self.field_names(ty);
        let mut parts: Vec<Test> = names.iter().map(|_| Test::Any).collect();
        for (name, pattern) in fields {
            parts[names.iter().position(|known| *known == name.name)?] = self.test(*pattern)?;
        }
        Some(Test::Case(Case { key: Key::Form(0), family: self.family(ty) }, parts))
    }

    fn field_names(&self, ty: &Ty) -> Vec<Name> {
        match (ty.head(), ty.named().and_then(|id| self.reader.type_def(id)).map(|def| &def.shape)) {
            (_, Some(Shape::Record(fields))) => fields.iter().map(|field| field.name.clone()).collect(),
            (Some(Head::Record(names)), _) => names.to_vec(),
            _ if ty.is_dyn() => self.field_names(&ty.args()[0]),
            // Of a type parameter's fields, only those that some pattern names can matter.
            (None, _) => {
                let patterns = (0..self.body.pats.len() as u32).map(PatId);
                let fields = patterns.flat_map(|id| match &self.body[id] {
                    Pat::Record { fields, .. } if self.inference.pat_type(id) == ty => &fields[..],
                    _ => &[],
                });
                fields.map(|(name, _)| name.name.clone()).collect::<BTreeSet<_>>().into_iter().collect()
            }
            _ => (1..=ty.args().len()).map(|number| format!("_{number}").into()).collect(),
        }
    }

    fn has_no_values(&self, ty: &Ty) -> bool {
        let def = ty.named().and_then(|id| self.reader.type_def(id));
        *ty == Ty::NEVER || def.is_some_and(|def| matches!(&def.shape, Shape::Data(variants) if variants.is_empty()))
    }

    fn family(&mut self, ty: &Ty) -> Rc<Family> {
        if let Some(family) = self.families.get(ty) {
            return family.clone();
        }
        let form =
            |name: &str, parts: usize| Form { name: name.into(), labels: vec![String::new(); parts], is_empty: false };
        let variants = ty.named().and_then(|id| self.reader.type_def(id)).map_or(&[][..], |def| def.variants());
        let family = Rc::new(match ty.head() {
            _ if !variants.is_empty() => {
                let forms = variants.iter().map(|variant| Form {
                    is_empty: variant.payload.iter().any(|part| self.has_no_values(&part.substitute(ty.args()))),
                    ..form(&(self.spell)(ty, variant), variant.payload.len())
                });
                Family::Closed(forms.collect())
            }
            Some(Head::Prim(Prim::Bool)) => Family::Closed(vec![form("false", 0), form("true", 0)]),
            Some(Head::Prim(Prim::Unit)) => Family::Closed(vec![form("()", 0)]),
            Some(Head::Prim(Prim::Int(int))) => Family::Literals(Some(1 << int.bits())),
            Some(Head::Atom(_)) => Family::Literals(Some(1)),
            Some(Head::Tuple) => Family::Closed(vec![form("", ty.args().len())]),
            Some(Head::Record(_) | Head::Named(_)) if !ty.is_text() => {
                let labels = self.field_names(ty).iter().map(Name::to_string).collect();
                Family::Closed(vec![Form { labels, ..form("_", 0) }])
            }
            None if let names @ [_, ..] = &self.field_names(ty)[..] => {
                Family::Closed(vec![Form { labels: names.iter().map(Name::to_string).collect(), ..form("_", 0) }])
            }
            _ => Family::Literals(None),
        });
        self.families.insert(ty.clone(), family.clone());
        family
    }
}
