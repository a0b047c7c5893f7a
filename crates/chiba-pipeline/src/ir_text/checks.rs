//! Holds a file to the rules, and finds the place of each fault.

use std::sync::Arc;

use chiba_ir::bir::{self, Linkage};
use chiba_ir::cir::Origin;
use chiba_ir::file::{Declaration, Offsets};
use chiba_ir::{Declarations, Layout, Name, Place, Signature, Symbol, Type, VerifyError};
use chiba_optimise::Primitive;
use chiba_plugin::Hook;
use chiba_plugin::recording::Ir;
use rustc_hash::{FxHashMap, FxHashSet};

use super::IrText;
use super::contents::Contents;
use super::grouping::{Node, group, nodes_of, select};
use super::library::Sources;
use super::missing::{Watched, line_to_add};
use crate::report::Diagnostic;

/// The help for each may take a walk over the whole file.
const MOST_FAULTS: usize = 20;

/// The index of each public function.
type Publics<'a> = FxHashMap<&'a Symbol, usize>;

pub(super) fn checked<'db>(input: &IrText, sources: Sources<'db>) -> Result<Contents<'db>, Vec<Diagnostic>> {
    let (nodes, mut faults) = (nodes_of(&input.functions), Vec::new());
    let publics = publics(input, &nodes, &mut faults);
    faults.extend(reserved_names(input, &nodes));
    let groups = group(&nodes, &listed_units(input, &publics, &mut faults));
    let units = groups.iter().map(|group| select(&input.functions, group)).collect();
    let mut contents = Contents::new(units, sources.prelude(), Some(sources));
    let mut seen = FxHashSet::default();
    for (declaration, offset) in &input.declarations {
        faults.extend(check_declaration(declaration, &mut seen).err().map(|message| input.fault(*offset, message)));
        contents.declare(declaration.clone());
    }
    let declared = input.declarations.iter().filter_map(|(declaration, offset)| match declaration {
        Declaration::Function(symbol, _) => Some((symbol.clone(), *offset)),
        Declaration::Static(path, _) => Some((Symbol::new(path.clone()), *offset)),
        _ => None,
    });
    let defined = publics.iter().map(|(&symbol, &index)| (symbol.clone(), input.offsets[index].header));
    let named: FxHashMap<Symbol, usize> = defined.chain(declared).collect();
    for (symbol, offset) in named {
        faults.extend(check_agreement(&symbol, &contents, input.hook()).err().map(|it| input.fault(offset, it)));
    }
    if faults.is_empty() {
        let units = contents.units.iter().zip(&groups);
        faults.extend(units.filter_map(|(unit, group)| fault_in(input, &contents, unit, group)).take(MOST_FAULTS));
    }
    faults.sort_by_key(|fault| fault.labels[0].range.start);
    if faults.is_empty() { Ok(contents) } else { Err(faults) }
}

fn publics<'a>(input: &IrText, nodes: &[Node<'a>], faults: &mut Vec<Diagnostic>) -> Publics<'a> {
    let mut publics = Publics::default();
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.linkage == Linkage::Public) {
        if publics.insert(node.symbol, index).is_some() {
            faults.push(input.fault(input.offsets[index].header, format!("{} is defined twice", node.symbol)));
        }
    }
    if let Some(first) = input.offsets.first().filter(|_| publics.is_empty()) {
        faults.push(input.fault(first.header, "a unit needs a function that is not `local`".into()));
    }
    publics
}

/// Lowering and the optimiser make up names, which must be no other function's.
fn reserved_names(input: &IrText, nodes: &[Node<'_>]) -> Vec<Diagnostic> {
    let locals: FxHashSet<&Symbol> =
        nodes.iter().filter(|it| it.linkage == Linkage::Local).map(|it| it.symbol).collect();
    let fault = |(node, offsets): (&Node<'_>, &Offsets)| {
        let own = (node.linkage == Linkage::Public).then_some(node.symbol);
        let mut public = node.named.iter().copied().filter(|symbol| !locals.contains(symbol)).chain(own);
        let name = public.find(|symbol| symbol.path.as_str().contains('#') || Primitive::of(symbol).is_some())?;
        Some(input.fault(
            offsets.header,
            format!("{name} is no local function of this file, and its name is reserved for one"),
        ))
    };
    nodes.iter().zip(&input.offsets).filter_map(fault).collect()
}

fn listed_units(input: &IrText, publics: &Publics<'_>, faults: &mut Vec<Diagnostic>) -> Vec<Vec<usize>> {
    let mut listed = Vec::new();
    for (declaration, offset) in &input.declarations {
        let (Declaration::Unit(members) | Declaration::Context(members)) = declaration else { continue };
        let unknown = members.iter().find(|member| !publics.contains_key(member));
        faults.extend(unknown.map(|it| input.fault(*offset, format!("this file defines no public function {it}"))));
        if let Declaration::Unit(_) = declaration {
            listed.push(members.iter().filter_map(|member| publics.get(member).copied()).collect());
        }
    }
    listed
}

/// What a declaration is about.
#[derive(PartialEq, Eq, Hash)]
enum Subject {
    Type(Type),
    Value(Symbol),
}

fn check_declaration(declaration: &Declaration, seen: &mut FxHashSet<Subject>) -> Result<(), String> {
    let subject = match declaration {
        Declaration::Layout(ty, layout) => {
            let names: Vec<&Name> = match layout {
                Layout::Record(fields) => fields.iter().map(|field| &field.name).collect(),
                Layout::Data(variants) => variants.iter().map(|variant| &variant.name).collect(),
                _ => Vec::new(),
            };
            let mut distinct = FxHashSet::default();
            if let Some(name) = names.into_iter().find(|&name| !distinct.insert(name)) {
                return Err(format!("the member `{name}` is listed twice"));
            }
            Subject::Type(Type::Named(Arc::new(ty.clone())))
        }
        Declaration::Function(symbol, _) => Subject::Value(symbol.clone()),
        Declaration::Static(path, _) => Subject::Value(Symbol::new(path.clone())),
        Declaration::Unit(_) | Declaration::Context(_) | Declaration::Library => return Ok(()),
    };
    if seen.insert(subject) { Ok(()) } else { Err("this is declared twice".into()) }
}

/// A caller is checked against one of the signatures, and may have the code of another inlined.
fn check_agreement(symbol: &Symbol, contents: &Contents<'_>, hook: Hook) -> Result<(), String> {
    let either = |signature: Option<Signature>, ty: Option<Type>| {
        signature.or(ty.filter(|_| symbol.type_args.is_empty()).map(|ty| Signature::new(Vec::new(), ty)))
    };
    let [declared, defined] = [&contents.declared, &contents.defined]
        .map(|table| either(table.signatures.get(symbol).cloned(), table.statics.get(&symbol.path).cloned()));
    let of_prelude = either(contents.prelude.signature(symbol), contents.prelude.static_type(&symbol.path));
    let differ = |a: &Signature, b: &Signature| bir::Signature::of(a) != bir::Signature::of(b);
    match (&declared, &defined, &of_prelude) {
        (Some(declared), Some(defined), _) if hook == Hook::BeforeBir && declared != defined => {
            Err(format!("{symbol} is declared as `{declared}`, but defined as `{defined}`"))
        }
        (Some(declared), Some(defined), _) if differ(declared, defined) => {
            Err(format!("{symbol} is declared as `{declared}`, which does not fit its definition"))
        }
        (Some(own), _, Some(known)) | (_, Some(own), Some(known)) if differ(own, known) => {
            Err(format!("the prelude has {symbol} as `{known}`, which this does not fit"))
        }
        _ => Ok(()),
    }
}

pub(super) fn verify(ir: &Ir, declarations: &dyn Declarations) -> Result<(), VerifyError> {
    match ir {
        Ir::Cir(unit) => unit.verify(declarations),
        Ir::Bir(unit) => unit.verify(declarations),
    }
}

/// `group` has the indices of the unit's functions in the file.
fn fault_in(input: &IrText, contents: &Contents<'_>, unit: &Ir, group: &[usize]) -> Option<Diagnostic> {
    verify(unit, contents).err()?;
    // Origins may repeat, so the fault is sought again with each expression's position for its origin.
    let mut unit = unit.clone();
    if let Ir::Cir(unit) = &mut unit {
        for function in &mut Arc::make_mut(unit).functions {
            let mut positions = 0..;
            function.body.walk_mut(&mut |expr| expr.origin = Origin(positions.next().unwrap_or_default()));
        }
    }
    let watched = Watched::new(contents);
    let fault = verify(&unit, &watched).err()?;
    let index = nodes_of(&unit).iter().rposition(|node| *node.symbol == fault.function).unwrap_or_default();
    let part = match (fault.place, &unit) {
        (Place::Expr(origin), _) => Some(origin.0 as usize),
        (Place::Block(block), Ir::Bir(unit)) => Some(part_of(&unit.functions[index], block, &fault.message)),
        _ => None,
    };
    let offsets = &input.offsets[group[index]];
    let offset = part.and_then(|part| offsets.parts.get(part)).unwrap_or(&offsets.header);
    let help = line_to_add(&watched, &fault, &contents.units);
    Some(Diagnostic { help, ..input.fault(*offset, fault.message) })
}

/// The instruction or terminator that `message` quotes, or else the block's label.
fn part_of(function: &bir::Function, block: bir::BlockId, message: &str) -> usize {
    let label: usize = function.blocks.iter().take(block.0 as usize).map(|block| block.insts.len() + 2).sum();
    let quoted = function.blocks.get(block.0 as usize).and_then(|block| {
        let mut lines = block.insts.iter().map(ToString::to_string).chain([block.terminator.to_string()]);
        lines.position(|line| message.ends_with(&format!("`{line}`")))
    });
    label + quoted.map_or(0, |position| position + 1)
}
