//! What follows the units in emitted text: just that which a reader of the text would not know, or would get wrong.

use std::collections::BTreeSet;
use std::sync::Arc;

use chiba_ir::file::Declaration;
use chiba_ir::{Declarations, Layout, Signature, Symbol, Type, bir};
use chiba_optimise::Template;
use chiba_plugin::Hook;
use chiba_plugin::recording::Ir;

use super::checks::verify;
use super::contents::Contents;
use super::grouping::{group, nodes_of};
use super::library::{Prelude, Sources};
use super::missing::{Question, Watched};
use super::stand_ins::{has_foreign_types, is_in_prelude, replace};
use super::text_of;

/// How far the types of members are followed, for plugins that ask. A generic type may lead to ever larger ones.
const MEMBER_LEVELS: usize = 6;

/// The prelude's instances that the optimiser may inline into `units`, and whose code depends on the program's types.
pub(super) fn context_of(units: &[Ir], sources: Sources<'_>) -> Vec<Ir> {
    let Some(hook) = units.first().map(Ir::hook) else { return Vec::new() };
    let callees = |unit: &Ir| match unit {
        Ir::Cir(unit) => unit.callees(),
        Ir::Bir(unit) => unit.callees(),
    };
    let mut seen: BTreeSet<Symbol> = units.iter().flat_map(Ir::members).collect();
    let (mut pending, mut context) = (Vec::from_iter(units.iter().flat_map(callees)), Vec::new());
    while let Some(symbol) = pending.pop() {
        if !is_in_prelude(&symbol.path) || !seen.insert(symbol.clone()) || !has_foreign_types(&symbol.type_args) {
            continue;
        }
        let Some((cir, bir)) = sources.cir(&symbol).zip(sources.bir(&symbol)) else { continue };
        let template = Template::of(&bir);
        pending.extend(template.iter().flat_map(|_| bir.callees()));
        if template != sources.prelude().bir(&symbol).as_ref().and_then(Template::of) {
            let unit = if hook == Hook::BeforeBir { Ir::Cir(cir) } else { Ir::Bir(Arc::new(bir)) };
            seen.extend(unit.members());
            context.push(unit);
        }
    }
    context.sort_by_cached_key(Ir::members);
    context
}

/// `truth` is what the units were checked against. `library` is written if it can matter.
pub(super) fn write(
    units: &[Ir],
    context: &[Ir],
    library: Option<Declaration>,
    truth: &dyn Declarations,
    prelude: Prelude<'_>,
) -> String {
    let reader = Contents::new([units, context].concat(), prelude, None);
    let watched = Watched::new(truth);
    reader.units.iter().for_each(|unit| _ = verify(unit, &watched));
    let asked = with_member_types(watched.asked.into_inner(), truth);
    let reads_own_static = asked.iter().any(|question| match question {
        Question::Static(path) => reader.defined.statics.contains_key(path) || prelude.static_type(path).is_some(),
        _ => false,
    });

    let mut lines: Vec<Declaration> = asked.into_iter().filter_map(|it| correction(it, &reader, truth)).collect();
    lines.extend(unusual_units(&reader.units));
    lines.extend(library.filter(|_| reads_own_static));
    lines.extend(context.iter().map(|unit| Declaration::Context(unit.members())));
    let lines: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let parts = [lines].into_iter().chain(context.iter().map(text_of));
    parts.filter(|part| !part.is_empty()).map(|part| format!("\n{part}")).collect()
}

fn with_member_types(mut asked: BTreeSet<Question>, truth: &dyn Declarations) -> BTreeSet<Question> {
    let mut level: Vec<Question> = asked.iter().cloned().collect();
    for _ in 0..MEMBER_LEVELS {
        let layouts = level.iter().filter_map(|it| if let Question::Layout(ty) = it { truth.layout(ty) } else { None });
        let members = layouts.flat_map(|layout| match &*layout {
            Layout::Record(fields) => fields.iter().map(|field| field.ty.clone()).collect(),
            Layout::Data(variants) => variants.iter().flat_map(|variant| variant.payload.clone()).collect(),
            _ => Vec::new(),
        });
        let mut next = Vec::new();
        for mut member in members {
            replace(&mut member, &mut |ty| {
                if let Type::Named(named) = ty {
                    next.push(Question::Layout((**named).clone()));
                }
                None
            });
        }
        next.retain(|question| asked.insert(question.clone()));
        level = next;
    }
    asked
}

/// The declaration that makes `reader` give the true answer, if it would not.
fn correction(question: Question, reader: &Contents<'_>, truth: &dyn Declarations) -> Option<Declaration> {
    let is_bir = reader.units.first()?.hook() == Hook::BeforeLir;
    let lowered = |signature: &Signature| (bir::Signature::of(signature), signature.result == Type::Never);
    match question {
        Question::Layout(ty) => {
            let layout = truth.layout(&ty).filter(|layout| reader.layout(&ty).as_ref() != Some(layout))?;
            Some(Declaration::Layout(ty, Arc::unwrap_or_clone(layout)))
        }
        Question::Function(symbol) => {
            let signature = truth.signature(&symbol)?;
            let agrees = |read: Signature| read == signature || is_bir && lowered(&read) == lowered(&signature);
            (!reader.signature(&symbol).is_some_and(agrees)).then_some(Declaration::Function(symbol, signature))
        }
        // BIR takes the type of a static from its uses.
        Question::Static(path) => {
            let ty = truth.static_type(&path).filter(|ty| !is_bir && reader.static_type(&path).as_ref() != Some(ty))?;
            Some(Declaration::Static(path, ty))
        }
    }
}

/// Lists the units that are not SCCs of the calls in the text.
fn unusual_units(units: &[Ir]) -> Vec<Declaration> {
    let (mut nodes, mut groups) = (Vec::new(), Vec::new());
    for unit in units {
        let start = nodes.len();
        nodes.extend(nodes_of(unit));
        groups.push(Vec::from_iter(start..nodes.len()));
    }
    let found = group(&nodes, &[]);
    let unusual = units.iter().zip(groups).filter(|(_, group)| found.binary_search(group).is_err());
    unusual.map(|(unit, _)| Declaration::Unit(unit.members())).collect()
}
