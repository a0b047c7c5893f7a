//! Applies rules from the leaves up. A replacement is reduced while it is built, so nothing is visited twice.

use chiba_ir::cir::{
    DelimiterId, Expr, ExprKind, FreshIds, Function, LocalId, LoopId, Origin, Pattern, PatternKind, Statement,
};
use chiba_ir::{IntType, Type};
use chiba_plugin::{Context, Error};
use rustc_hash::FxHashMap;

use super::effects::{self, Event, Timing};
use super::matcher::children;
use super::program::Program;
use super::typed::{Instance, RuleSet, Typed};

/// How many rewrites may follow from one another, besides one for each node of the function.
const SPARE_DEPTH: usize = 100;
/// Keeps the recursion within the stack.
const MAX_DEPTH: usize = 20_000;
/// How many rewrites a function may have for each one that may follow from another.
const STEPS_PER_DEPTH: usize = 200;

/// Finds the rules that are endless whatever the program is, by rewriting each `to` on its own.
pub(super) fn check_termination(rules: &RuleSet, context: &Context<'_>) -> Result<(), Error> {
    let mut program = Program::new(context, rules, None);
    for (rule, (_, template)) in rules.0.iter().enumerate() {
        if !rules.may_match_in(template.replacement()) {
            continue;
        }
        let sample = Instance { rule, type_args: vec![Type::Int(IntType::I64); template.generics] };
        if let Some(typed) = program.typed(&sample) {
            normalize(&mut typed.replacement_function(), rules, &mut program)?;
        }
    }
    Ok(())
}

/// Rewrites until no rule applies, and gives the number of rewrites.
pub(super) fn normalize(function: &mut Function, rules: &RuleSet, program: &mut Program<'_>) -> Result<usize, Error> {
    let mut depth = SPARE_DEPTH;
    function.body.walk(&mut |_| depth += 1);
    let mut engine = Engine {
        rules,
        program,
        ids: function.fresh_ids(),
        active: Vec::new(),
        steps: 0,
        max_depth: depth.min(MAX_DEPTH),
        max_steps: depth * STEPS_PER_DEPTH,
        endless: None,
    };
    function.body.rewrite(&mut |expr| engine.reduce(expr));
    engine.endless.map_or(Ok(engine.steps), Err)
}

struct Engine<'a, 'p> {
    rules: &'a RuleSet,
    program: &'a mut Program<'p>,
    ids: FreshIds,
    /// The rules whose replacements are being built, outermost first.
    active: Vec<usize>,
    steps: usize,
    max_depth: usize,
    max_steps: usize,
    /// Stops all rewriting.
    endless: Option<Error>,
}

/// One use of a rule.
struct Application<'a> {
    rule: &'a Typed,
    origin: Origin,
    /// What stands for each hole in the replacement.
    values: Vec<Expr>,
    locals: FxHashMap<LocalId, LocalId>,
    loops: FxHashMap<LoopId, LoopId>,
    delimiters: FxHashMap<DelimiterId, DelimiterId>,
}

impl Engine<'_, '_> {
    /// The replacement of an expression whose children are reduced, if a rule applies.
    fn reduce(&mut self, expr: &mut Expr) -> Option<Expr> {
        if self.endless.is_some() {
            return None;
        }
        let (index, rule) = self.rules.candidates(expr).find_map(|instance| {
            let rule = self.program.typed(&instance)?;
            let holes = rule.fit(expr)?.holes;
            let applies = self.program.may_hoist(&rule, &holes) && !self.program.is_unsafe_here(&instance);
            applies.then_some((instance.rule, rule))
        })?;
        self.steps += 1;
        self.active.push(index);
        if self.active.len() > self.max_depth || self.steps > self.max_steps {
            self.endless = Some(self.blame());
        }
        let replacement = self.apply(&rule, expr);
        self.active.pop();
        Some(replacement)
    }

    fn apply(&mut self, rule: &Typed, expr: &mut Expr) -> Expr {
        let (origin, ty) = (expr.origin, expr.ty.clone());
        let mut values = vec![Expr::unit(); rule.holes().len()];
        take_holes(rule, rule.pattern(), expr, &mut values);
        let mut statements = Vec::new();
        for hole in holes_to_bind(rule, &values) {
            let local = self.ids.local();
            let reference = Expr::local(local, values[hole].ty.clone()).with_origin(origin);
            statements.push(Statement::bind(local, std::mem::replace(&mut values[hole], reference)));
        }
        let (locals, loops, delimiters) = Default::default();
        let mut value = rule.replacement().clone();
        self.instantiate(&mut value, &mut Application { rule, origin, values, locals, loops, delimiters });
        if statements.is_empty() && value.ty == ty {
            return value;
        }
        Expr::new(ExprKind::Block { statements, value: Box::new(value) }, ty, origin)
    }

    fn instantiate(&mut self, expr: &mut Expr, application: &mut Application<'_>) {
        if let Some(hole) = application.rule.hole(expr) {
            let value = &mut application.values[hole];
            *expr = if is_atom(value) { value.clone() } else { value.take() };
            return;
        }
        expr.origin = application.origin;
        application.renumber(&mut expr.kind, &mut self.ids);
        expr.for_each_child_mut(|child| self.instantiate(child, application));
        if let Some(reduced) = self.reduce(expr) {
            *expr = reduced;
        }
    }

    /// The first rules may only have led to the cycle, and the last may be a branch off it.
    fn blame(&self) -> Error {
        let recent = &self.active[self.active.len() / 2..];
        let applied = |times| {
            let is_frequent = |index: &usize| recent.iter().filter(|&rule| rule == index).count() >= times;
            (0..self.rules.0.len()).filter(is_frequent).map(|index| &self.rules.0[index].0).collect::<Vec<_>>()
        };
        let cycle = Some(applied(2)).filter(|rules| !rules.is_empty()).unwrap_or_else(|| applied(1));
        match &cycle[..] {
            [only] => only.error("is endless: it keeps applying to its own result"),
            _ => {
                let list = cycle.iter().map(ToString::to_string).collect::<Vec<_>>().join(", and ");
                Error::new(format!("these rules are endless, as they keep applying to each other's results: {list}"))
            }
        }
    }
}

impl Application<'_> {
    /// Gives fresh names to what one node binds or uses.
    fn renumber(&mut self, kind: &mut ExprKind, ids: &mut FreshIds) {
        let mut rename = |local: &mut LocalId| *local = *self.locals.entry(*local).or_insert_with(|| ids.local());
        match kind {
            ExprKind::Local(local) => rename(local),
            ExprKind::Closure { params, .. } => params.iter_mut().for_each(|param| rename(&mut param.local)),
            ExprKind::Match { arms, .. } => arms.iter_mut().for_each(|arm| each_binder(&mut arm.pattern, &mut rename)),
            ExprKind::Block { statements, .. } => {
                for statement in statements {
                    if let Statement::Let(pattern, _) = statement {
                        each_binder(pattern, &mut rename);
                    }
                }
            }
            ExprKind::Loop { id, .. } | ExprKind::Break(id) | ExprKind::Continue(id) => {
                *id = *self.loops.entry(*id).or_insert_with(|| ids.loop_id());
            }
            ExprKind::Reset { id, .. } => *id = *self.delimiters.entry(*id).or_insert_with(|| ids.delimiter()),
            ExprKind::Shift { delimiter, continuation, .. } => {
                rename(&mut continuation.local);
                *delimiter = self.delimiters[delimiter];
            }
            _ => {}
        }
    }
}

fn each_binder(pattern: &mut Pattern, visit: &mut impl FnMut(&mut LocalId)) {
    match &mut pattern.kind {
        PatternKind::Bind(local) => visit(local),
        PatternKind::As(local, inner) => {
            visit(local);
            each_binder(inner, visit);
        }
        PatternKind::Fields(fields) => fields.iter_mut().for_each(|(_, part)| each_binder(part, visit)),
        PatternKind::Variant { args, .. } => args.iter_mut().for_each(|arg| each_binder(arg, visit)),
        _ => {}
    }
}

/// Moves the holes' values out of an expression that fits `pattern`.
fn take_holes(rule: &Typed, pattern: &Expr, expr: &mut Expr, values: &mut [Expr]) {
    if let Some(hole) = rule.hole(pattern) {
        values[hole] = expr.take();
        return;
    }
    let mut parts = children(pattern).into_iter();
    expr.for_each_child_mut(|child| parts.next().into_iter().for_each(|part| take_holes(rule, part, child, values)));
}

/// The holes that need a `let`, in the order of `from`. The others go straight into the replacement, where
/// further rules can see them.
fn holes_to_bind(rule: &Typed, values: &[Expr]) -> Vec<usize> {
    let mut holes = Vec::new();
    for event in effects::events(rule, rule.pattern()) {
        match event {
            Event::Hole(hole, _) if !holes.contains(&hole) && !is_atom(&values[hole]) => holes.push(hole),
            _ => {}
        }
    }
    let is_active: Vec<bool> = values.iter().map(|value| !effects::is_inert(value)).collect();
    let events = effects::events(rule, rule.replacement());
    let is_used_simply = |hole: usize| {
        let mut uses = events.iter().filter(|event| matches!(event, Event::Hole(used, _) if *used == hole));
        uses.next().is_none_or(|first| *first == Event::Hole(hole, Timing::Once)) && uses.next().is_none()
    };
    // The holes with effects stay in place only if they are the first things that `to` does, in the same order.
    let mut observable = events.iter().filter(|event| !matches!(event, Event::Hole(hole, _) if !is_active[*hole]));
    let keeps_order = (holes.iter().filter(|&&hole| is_active[hole]))
        .all(|&hole| is_used_simply(hole) && observable.next() == Some(&Event::Hole(hole, Timing::Once)));
    holes.retain(|&hole| if is_active[hole] { !keeps_order } else { !is_used_simply(hole) });
    holes
}

fn is_atom(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Const(_) | ExprKind::Local(_))
}
