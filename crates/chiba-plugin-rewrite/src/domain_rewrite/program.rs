//! What rewriting must know about the rest of the program. Each question makes the answer depend on another
//! unit, so it is asked only about an expression that already fits a rule.

use std::sync::Arc;

use chiba_ir::Symbol;
use chiba_ir::cir::{Expr, ExprKind, Purity, Unit};
use chiba_plugin::{Callee, Context};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{self, Event, Timing};
use super::in_prelude;
use super::typed::{Instance, RuleSet, Typed};

/// Rules that ask for each other at ever larger types are followed no further.
const INSTANCE_LIMIT: usize = 256;

pub(super) struct Program<'a> {
    context: &'a Context<'a>,
    rules: &'a RuleSet,
    /// The unit that is being rewritten, if it is one of the program's.
    unit: Option<&'a Unit>,
    instances: FxHashMap<Instance, Option<Typed>>,
    unsafe_here: FxHashMap<Instance, bool>,
    silent: FxHashMap<Symbol, bool>,
}

/// A search for all that a replacement may come to call.
#[derive(Default)]
struct Reach {
    functions: FxHashSet<Symbol>,
    instances: FxHashSet<Instance>,
    pending_functions: Vec<Symbol>,
    pending_instances: Vec<Instance>,
}

impl Reach {
    fn scan(&mut self, expr: &Expr, rules: &RuleSet) {
        let named = match &expr.kind {
            ExprKind::Call { callee, .. } => Some(callee.clone()),
            ExprKind::Static(path) => Some(Symbol::new(path.clone())),
            _ => None,
        };
        // Only an instance can lead from the prelude back to the program.
        let named = named.filter(|symbol| !in_prelude(&symbol.path) || !symbol.type_args.is_empty());
        self.pending_functions.extend(named.filter(|symbol| self.functions.insert(symbol.clone())));
        self.pending_instances.extend(rules.candidates(expr).filter(|it| self.instances.insert(it.clone())));
    }
}

impl<'a> Program<'a> {
    pub fn new(context: &'a Context<'a>, rules: &'a RuleSet, unit: Option<&'a Unit>) -> Self {
        let (instances, unsafe_here, silent) = Default::default();
        Self { context, rules, unit, instances, unsafe_here, silent }
    }

    /// The rule at these types, unless it is ill-typed at them.
    pub fn typed(&mut self, instance: &Instance) -> Option<Typed> {
        let (rule, template) = &self.rules.0[instance.rule];
        if template.generics == 0 {
            return Some(template.clone());
        }
        let compile = || Typed::new(rule, &instance.type_args, self.context).ok();
        self.instances.entry(instance.clone()).or_insert_with(compile).clone()
    }

    /// Whether the rule's replacement leads back to this unit, as the program stands or once it is rewritten.
    pub fn is_unsafe_here(&mut self, instance: &Instance) -> bool {
        let Some(unit) = self.unit else { return false };
        if let Some(&known) = self.unsafe_here.get(instance) {
            return known;
        }
        let answer = self.reaches(instance, unit);
        self.unsafe_here.insert(instance.clone(), answer);
        answer
    }

    fn reaches(&mut self, start: &Instance, unit: &Unit) -> bool {
        let members: FxHashSet<_> = unit.functions.iter().map(|function| &function.symbol).collect();
        let mut reach = Reach { pending_instances: vec![start.clone()], ..Reach::default() };
        while reach.instances.len() < self.rules.0.len() + INSTANCE_LIMIT {
            if let Some(symbol) = reach.pending_functions.pop() {
                if members.contains(&symbol) {
                    return true;
                }
                if let Some(callee) = self.callee(&symbol) {
                    reach.functions.extend(callee.functions.iter().map(|function| function.symbol.clone()));
                    callee.walk(&mut |expr| reach.scan(expr, self.rules));
                }
            } else if let Some(instance) = reach.pending_instances.pop() {
                if let Some(typed) = self.typed(&instance) {
                    typed.replacement().walk(&mut |expr| reach.scan(expr, self.rules));
                }
            } else {
                return false;
            }
        }
        true
    }

    /// Whether nobody can tell if these values of the holes are evaluated once each, before the rest of `from`.
    pub fn may_hoist(&mut self, rule: &Typed, holes: &[&Expr]) -> bool {
        let events = effects::events(rule, rule.pattern());
        events.iter().enumerate().all(|(position, event)| {
            let &Event::Hole(hole, timing) = event else { return true };
            let (value, earlier) = (holes[hole], &events[..position]);
            let is_repeat = earlier.iter().any(|event| matches!(event, Event::Hole(other, _) if *other == hole));
            effects::is_inert(value)
                || timing == Timing::Once
                    && (!is_repeat && earlier.iter().all(|event| self.is_silent_event(event))
                        || effects::is_silent(value, &mut |callee| self.is_silent(callee)))
        })
    }

    fn is_silent_event(&mut self, event: &Event<'_>) -> bool {
        match event {
            Event::Hole(..) => true,
            Event::Call(callee) => self.is_silent(callee),
            Event::Effect => false,
        }
    }

    /// Whether a function, and all that it calls, is pure and cannot trap.
    fn is_silent(&mut self, function: &Symbol) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![function.clone()]);
        while let Some(symbol) = pending.pop() {
            let known = self.silent.get(&symbol).copied();
            if known == Some(true) || !seen.insert(symbol.clone()) {
                continue;
            }
            let is_pure = |unit: &Arc<Unit>| {
                unit.facts().functions.iter().all(|facts| facts.purity != Purity::Effectful && !facts.may_trap)
            };
            let Some(unit) = known.is_none().then(|| self.callee(&symbol)).flatten().filter(is_pure) else {
                self.silent.insert(function.clone(), false);
                return false;
            };
            pending.extend(unit.callees());
        }
        self.silent.extend(seen.into_iter().map(|symbol| (symbol, true)));
        true
    }

    fn callee(&self, function: &Symbol) -> Option<Arc<Unit>> {
        match self.context.callee(function) {
            Callee::Unit(unit) => Some(unit),
            _ => None,
        }
    }
}
