//! Rules as CIR trees.

use std::sync::Arc;

use chiba_ir::cir::{Expr, ExprKind, Function, Param};
use chiba_ir::{Symbol, Type};
use chiba_plugin::{Context, Error};

use super::matcher::{self, Match};
use super::rule::Rule;

/// The rules in their order, each with its template. That of a generic rule has placeholder types.
pub(super) struct RuleSet(pub Vec<(Rule, Typed)>);

impl RuleSet {
    pub fn new(rules: Vec<Rule>, context: &Context<'_>) -> Result<Self, Error> {
        let with_template = |rule| Typed::new(&rule, &[], context).map(|template| (rule, template));
        rules.into_iter().map(with_template).collect::<Result<_, _>>().map(Self)
    }

    /// The rules whose template fits `expr`, at the types that make it fit.
    pub fn candidates<'a>(&'a self, expr: &'a Expr) -> impl Iterator<Item = Instance> + 'a {
        self.0
            .iter()
            .enumerate()
            .filter_map(move |(rule, (_, template))| Some(Instance { rule, type_args: template.fit(expr)?.type_args }))
    }

    pub fn may_match_in(&self, tree: &Expr) -> bool {
        let mut found = false;
        tree.walk(&mut |expr| found = found || self.candidates(expr).next().is_some());
        found
    }
}

/// A rule, by its index, at some types.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Instance {
    pub rule: usize,
    pub type_args: Vec<Type>,
}

/// A rule's compiled definition. Its parameters are the holes.
#[derive(Clone)]
pub(super) struct Typed {
    function: Arc<Function>,
    /// How many placeholder types it has.
    pub generics: usize,
}

impl Typed {
    pub fn new(rule: &Rule, type_args: &[Type], context: &Context<'_>) -> Result<Self, Error> {
        let function = context.compile(&rule.definition, type_args).map_err(|error| {
            let note = "a rule names public items by their full paths; `types = { x = \"i64\" }` gives `$x` a type";
            rule.error(&format!("is ill-typed: {error}")).with_note(note)
        })?;
        if !matches!(function.body.kind, ExprKind::If { .. }) || function.params.len() != rule.holes.len() {
            return Err(rule.error("is not valid: each side must be an expression, and each of `types` one type"));
        }
        let generics = if type_args.is_empty() { function.symbol.type_args.len() } else { 0 };
        let typed = Self { function, generics };
        typed.check(rule).map_err(|fault| rule.error(&format!("is not valid: {fault}")))?;
        Ok(typed)
    }

    fn check(&self, rule: &Rule) -> Result<(), String> {
        if self.hole(self.pattern()).is_some() {
            return Err("`from` must be more than a hole".into());
        }
        if returns(&self.function.body) {
            return Err("it cannot return from the function around it".into());
        }
        if self.pattern().ty == Type::Never && self.replacement().ty != Type::Never {
            return Err("`from` never gives a value, but `to` does".into());
        }
        let mut unused: Vec<_> = rule.holes.iter().map(Some).collect();
        self.pattern().walk(&mut |expr| self.hole(expr).into_iter().for_each(|hole| unused[hole] = None));
        match unused.into_iter().flatten().next() {
            Some(name) => Err(format!("`${name}` does not stand for an expression in `from`")),
            None => Ok(()),
        }
    }

    pub fn holes(&self) -> &[Param] {
        &self.function.params
    }

    /// Which hole an expression of either side is.
    pub fn hole(&self, expr: &Expr) -> Option<usize> {
        matcher::hole_index(self.holes(), expr)
    }

    /// The `from` side.
    pub fn pattern(&self) -> &Expr {
        self.sides().0
    }

    /// The `to` side.
    pub fn replacement(&self) -> &Expr {
        self.sides().1
    }

    pub fn fit<'e>(&self, expr: &'e Expr) -> Option<Match<'e>> {
        matcher::fit(self.pattern(), self.holes(), self.generics, expr)
    }

    /// The `to` side as a function of the holes.
    pub fn replacement_function(&self) -> Function {
        let body = self.replacement().clone();
        Function::new(Symbol::clone(&self.function.symbol), self.holes().to_vec(), body.ty.clone(), body)
    }

    fn sides(&self) -> (&Expr, &Expr) {
        match &self.function.body.kind {
            ExprKind::If { then, otherwise, .. } => (then, otherwise),
            _ => unreachable!("`new` accepts only an `if`"),
        }
    }
}

fn returns(expr: &Expr) -> bool {
    let mut found = matches!(expr.kind, ExprKind::Return(_));
    if !matches!(expr.kind, ExprKind::Closure { .. }) {
        expr.for_each_child(|child| found |= returns(child));
    }
    found
}
