//! The `domain-rewrite` plugin. The compiler types each rule, and the two sides are then CIR trees.

mod effects;
mod engine;
mod holes;
mod matcher;
mod program;
mod rule;
mod typed;

use chiba_ir::Path;
use chiba_ir::cir::{Function, Unit};
use chiba_plugin::{Args, Context, Error, Hook, Metadata, Outcome, Plugin};

use program::Program;
use rule::Rule;
use typed::RuleSet;

/// Rewrites expressions by the rules in its arguments, until none applies.
#[derive(Debug, Clone, Copy, Default)]
pub struct DomainRewrite;

impl Plugin for DomainRewrite {
    fn metadata(&self) -> Metadata {
        Metadata::new("domain-rewrite", env!("CARGO_PKG_VERSION"), &[Hook::BeforeBir])
    }

    fn check_args(&self, args: &Args) -> Result<(), Error> {
        Rule::all(args).map(drop)
    }

    fn before_bir(&self, unit: &Unit, context: &Context<'_>) -> Outcome<Unit> {
        // Generated code calls into the prelude unseen, so a rule there could make it call itself.
        if unit.functions.iter().all(|function| in_prelude(&function.symbol.path)) {
            return context.decline("rules do not apply to the prelude");
        }
        match rewrite(unit, context) {
            Ok(Some(rewritten)) => Outcome::Rewrite(rewritten),
            Ok(None) => context.decline("no rule applies"),
            Err(error) => Outcome::Error(error),
        }
    }
}

fn rewrite(unit: &Unit, context: &Context<'_>) -> Result<Option<Unit>, Error> {
    let rules = RuleSet::new(Rule::all(context.args())?, context)?;
    engine::check_termination(&rules, context)?;
    let may_change = |function: &Function| rules.may_match_in(&function.body);
    if !unit.functions.iter().any(may_change) {
        return Ok(None);
    }
    let mut program = Program::new(context, &rules, Some(unit));
    let (mut rewritten, mut steps) = (unit.clone(), 0);
    for function in &mut rewritten.functions {
        steps += engine::normalize(function, &rules, &mut program)
            .map_err(|error| error.in_function(function.symbol.clone()))?;
    }
    Ok((steps > 0).then_some(rewritten))
}

fn in_prelude(path: &Path) -> bool {
    path.as_str().split('.').next() == Some(Path::PRELUDE)
}
