//! Lowers a definition and its closures, each from its parameters to its finished blocks.

use std::iter;
use std::rc::Rc;
use std::sync::Arc;

use chiba_ir::bir::{self, Const, Helper, Inst, Linkage, Op, Ownership, Shape, Terminator, Value};
use chiba_ir::cir::{self, Expr, LocalId, LoopId, Param};
use chiba_ir::{Path, Symbol, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::continuations::{Control, Piece};
use super::control::{Destination, LoopLabels};
use super::emitter::{Diverged, Emitter, Flow, Label};
use super::layouts::Layouts;
use super::objects::Members;
use super::variables::Variable;
use super::{counting, escape, self_loop};

/// The prelude's functions that recurse as deep as the user's data goes.
const RECURSIVE_PRELUDE: [&str; 2] = ["std.equals", "std.hash"];

/// Code that becomes one BIR function.
#[derive(Clone)]
pub struct Code<'a> {
    pub symbol: Symbol,
    /// Present for a closure.
    pub captures: Option<Captures>,
    pub params: &'a [Param],
    pub result: &'a Type,
    pub body: &'a Expr,
}

#[derive(Clone)]
pub struct Captures {
    /// `None` beside a local that takes no room.
    pub locals: Vec<(LocalId, Option<u32>)>,
    pub shape: Shape,
}

/// What a local stands for.
#[derive(Clone)]
pub enum Binding {
    /// `None` for a value that takes no room.
    Value(Option<Value>),
    /// Read at each use, which spares counting the captures that a path does not need.
    Capture { closure: Value, shape: Shape, index: u32 },
    /// A `Ref` without a cell.
    Variable(Option<Variable>),
    /// A tuple or record without an object.
    Members(Rc<Members>),
}

/// The state of lowering one function.
pub struct Lowering<'a, 'unit> {
    pub out: Emitter,
    pub layouts: &'unit mut Layouts<'a>,
    /// The definition that holds the code.
    pub definition: &'a Symbol,
    /// The definition's own code, then the closures found so far.
    pub codes: &'unit mut Vec<Code<'a>>,
    pub result: &'a Type,
    pub locals: FxHashMap<LocalId, Binding>,
    pub unallocated: FxHashSet<LocalId>,
    pub loops: FxHashMap<LoopId, LoopLabels>,
    pub control: Control,
    pub makes_calls: bool,
    /// All checks of one kind share a block.
    traps: Vec<(Helper, Label)>,
    error: Option<String>,
}

/// Appends the functions that `definition` becomes.
pub fn lower_definition<'a>(
    definition: &'a cir::Function,
    layouts: &mut Layouts<'a>,
    functions: &mut Vec<bir::Function>,
) -> Result<(), String> {
    let cir::Function { symbol, params, result, body, .. } = definition;
    let mut codes = vec![Code { symbol: symbol.clone(), captures: None, params, result, body }];
    let (own, mut next) = (functions.len(), 0);
    while let Some(code) = codes.get(next).cloned() {
        let mut unallocated = escape::unallocated_locals(code.body);
        let control = Control::of(code.body, &mut unallocated);
        let lowering = Lowering {
            out: Emitter::new(),
            layouts,
            definition: symbol,
            codes: &mut codes,
            result: code.result,
            locals: FxHashMap::default(),
            unallocated,
            control,
            loops: FxHashMap::default(),
            makes_calls: false,
            traps: Vec::new(),
            error: None,
        };
        lowering.function(&code, functions)?;
        next += 1;
    }
    functions[own].export = export_name(definition)?;
    Ok(())
}

fn export_name(definition: &cir::Function) -> Result<Option<chiba_ir::Name>, String> {
    let mut exports = definition.attributes.iter().filter(|it| it.name.as_str() == bir::Function::EXPORT_ATTRIBUTE);
    let Some(export) = exports.next() else { return Ok(None) };
    if exports.next().is_some() || definition.kind != cir::FunctionKind::Function {
        return Err("`#[export]` may stand once, and only on a function".into());
    }
    match export.args.as_slice() {
        [] => Ok(definition.symbol.path.as_str().rsplit('.').next().map(Into::into)),
        [cir::AttributeArg::Literal(cir::Const::String(name))] => Ok(Some((**name).into())),
        _ => Err("`#[export]` takes a name in quotes, or nothing".into()),
    }
}

impl Lowering<'_, '_> {
    /// Records why the function cannot be lowered, and abandons the current path.
    pub fn fail(&mut self, message: impl Into<String>) -> Diverged {
        self.error.get_or_insert_with(|| message.into());
        self.out.leave(Terminator::Unreachable)
    }

    pub fn or_fail<T>(&mut self, result: Result<T, String>) -> Flow<T> {
        result.map_err(|message| self.fail(message))
    }

    /// A jump to this label calls the helper with the values that the jump carries, and then the site.
    pub fn trap(&mut self, helper: Helper) -> Label {
        if let Some(&(_, label)) = self.traps.iter().find(|(known, _)| *known == helper) {
            return label;
        }
        let label = self.out.label();
        self.traps.push((helper, label));
        label
    }

    /// The name that a trap shows.
    pub fn site(&mut self) -> Value {
        self.out.constant(bir::Type::Ptr, Const::Text(Arc::from(self.definition.path.as_str())))
    }

    pub fn bind(&mut self, local: LocalId, value: Option<Value>) {
        self.locals.insert(local, Binding::Value(value));
    }
}

impl<'a> Lowering<'a, '_> {
    fn function(mut self, code: &Code<'a>, functions: &mut Vec<bir::Function>) -> Result<(), String> {
        self.bind_params(code);
        self.deliver(code.body, Destination::Return);
        self.emit_traps();
        if let Some(message) = self.error {
            return Err(message);
        }

        let origin = &self.definition.path;
        let whole = Piece { symbol: code.symbol.clone(), result: bir::Type::of(code.result), body: self.out.finish() };
        let (own, others) = self.control.split(whole, origin)?;
        let linkage = if code.captures.is_some() { Linkage::Local } else { Linkage::Public };
        for (mut piece, linkage) in iter::once((own, linkage)).chain(others.into_iter().map(|it| (it, Linkage::Local)))
        {
            counting::add_counts(&mut piece.body);
            self_loop::loop_self_calls(&piece.symbol, &mut piece.body);
            if self.makes_calls && checks_stack(origin) {
                piece.body.blocks[0].insts.insert(0, Inst::new(None, Op::CheckStack));
            }
            functions.push(assemble(piece, linkage, origin.clone())?);
        }
        Ok(())
    }

    fn bind_params(&mut self, code: &Code<'a>) {
        if let Some(Captures { locals, shape }) = &code.captures {
            let closure = self.out.function_param(bir::Type::Object);
            for &(local, index) in locals {
                let capture = |index| Binding::Capture { closure, shape: shape.clone(), index };
                self.locals.insert(local, index.map_or(Binding::Value(None), capture));
            }
        }
        for param in code.params {
            let value = bir::Type::of(&param.ty).map(|ty| self.out.function_param(ty));
            self.bind(param.local, value);
        }
    }

    fn emit_traps(&mut self) {
        for (helper, label) in std::mem::take(&mut self.traps) {
            if let Ok(carried) = self.out.enter_without_variables(label) {
                let args = carried.into_iter().chain([self.site()]).collect();
                self.out.perform(Op::Call { callee: helper.symbol(), args });
                self.out.leave(Terminator::Unreachable);
            }
        }
    }
}

/// The rest of the prelude is left out: it runs before the limit is set, and after it has been reached.
fn checks_stack(definition: &Path) -> bool {
    let path = definition.as_str();
    let in_prelude = path.strip_prefix(Path::PRELUDE).is_some_and(|rest| rest.starts_with('.'));
    !in_prelude || RECURSIVE_PRELUDE.contains(&path)
}

fn assemble(Piece { symbol, result, body }: Piece, linkage: Linkage, origin: Path) -> Result<bir::Function, String> {
    if body.types.len() > Value::LIMIT as usize {
        return Err(format!("the function needs {} values, and the limit is {}", body.types.len(), Value::LIMIT));
    }
    let params = body.blocks[0].params.iter().map(|&(_, ty)| (ty, Ownership::Owned)).collect();
    let signature = bir::Signature::new(params, result);
    Ok(bir::Function::new(symbol, linkage, origin, signature, body.blocks))
}
