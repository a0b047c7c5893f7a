//! Translates a kernel's closure, and all that it calls, to SPIR-V.
//!
//! An integer of up to 32 bits lives in a 32-bit word, extended by its sign or by zeros. An array is the number of
//! its buffer with its length, and a `Ref` is a pointer to a variable.

mod arithmetic;
mod calls;
mod control;
mod entry;
mod expr;
mod memory;
mod types;

use chiba_ir::cir::{Expr, ExprKind, LocalId, Origin};
use chiba_ir::{Path, Symbol, Type};
use chiba_plugin::{Context, Error};
use rustc_hash::FxHashMap;

use crate::builder::{Builder, Id, Place, Value};
use crate::kernel::Kernel;
use crate::layout::Scalar;
use control::Loop;
use memory::Memory;

pub struct Shader {
    pub code: Vec<u8>,
    pub needs_f64: bool,
    /// The kernel, and then its helpers.
    pub sites: Vec<Symbol>,
    /// What the host evaluates for the buffer of scalars.
    pub scalars: Vec<Expr>,
    /// What the host binds, with its element.
    pub arrays: Vec<(Expr, Scalar)>,
}

pub fn compile(kernel: &Kernel<'_>, context: &Context<'_>) -> Result<Shader, Error> {
    let shader = translate(kernel, &[], context)?;
    // A read chooses among the arrays that are bound so far, and a static one may have turned up after it.
    let reads_statics = shader.arrays.iter().any(|(array, _)| matches!(array.kind, ExprKind::Static(_)));
    if reads_statics { translate(kernel, &shader.arrays, context) } else { Ok(shader) }
}

fn translate(kernel: &Kernel<'_>, arrays: &[(Expr, Scalar)], context: &Context<'_>) -> Result<Shader, Error> {
    let mut out = Builder::default();
    let mut memory = Memory::declare(&mut out, kernel.element);
    for (array, element) in arrays {
        memory.bind(&mut out, array.clone(), *element);
    }
    let mut translator = Translator {
        context,
        memory,
        out,
        types: FxHashMap::default(),
        functions: FxHashMap::default(),
        sites: vec![kernel.function.symbol.clone()],
        frame: Frame::new(kernel.function.symbol.clone(), 0, kernel.function.body.origin),
        callers: Vec::new(),
        has_loops: false,
    };
    let (main, input) = translator.entry(kernel)?;
    let Translator { out, memory, sites, .. } = translator;
    let needs_f64 = out.uses_f64();
    let code = out.finish(main, input, crate::layout::WORKGROUP).ok_or_else(|| {
        Error::new(
            "the kernel is too large for SPIR-V, or has more than 250 fields, parameters or captures in one place",
        )
        .in_function(kernel.function.symbol.clone())
    })?;
    let arrays = memory.arrays.into_iter().map(|bound| (bound.source, bound.element)).collect();
    Ok(Shader { code, needs_f64, sites, scalars: memory.scalars, arrays })
}

/// Why an expression gives no value.
enum Stop {
    /// The current block has ended in a jump.
    Left,
    Refused(Box<Error>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(Box::new(error))
    }
}

type Flow<T = Value> = Result<T, Stop>;

/// The value, if control gets that far.
fn reached<T>(flow: Flow<T>) -> Result<Option<T>, Error> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Left) => Ok(None),
        Err(Stop::Refused(error)) => Err(*error),
    }
}

/// A function that is being translated.
struct Frame {
    symbol: Symbol,
    /// Its place in [`Shader::sites`].
    site: u32,
    result: Id,
    /// The expression in hand.
    origin: Origin,
    locals: FxHashMap<LocalId, Value>,
    loops: Vec<Loop>,
    /// Holds a jump that is on its way out of inner loops.
    pending: Option<Place>,
    /// How many branches and loops lie around the expression in hand.
    depth: usize,
}

impl Frame {
    fn new(symbol: Symbol, site: u32, origin: Origin) -> Self {
        let (locals, loops) = Default::default();
        Self { symbol, site, result: 0, origin, locals, loops, pending: None, depth: 0 }
    }

    fn is_prelude(&self) -> bool {
        self.symbol.path.as_str().split('.').next() == Some(Path::PRELUDE)
    }
}

struct Translator<'a> {
    context: &'a Context<'a>,
    out: Builder,
    memory: Memory,
    types: FxHashMap<Type, Id>,
    /// Each finished helper, with the type of its result.
    functions: FxHashMap<Symbol, Value>,
    sites: Vec<Symbol>,
    frame: Frame,
    /// The chain of calls from the kernel to `frame`.
    callers: Vec<Frame>,
    has_loops: bool,
}

impl Translator<'_> {
    /// An error at the expression in hand, or at the call that led from the user's code into the prelude.
    fn refuse(&self, what: impl std::fmt::Display) -> Error {
        let chain: Vec<&Frame> = self.callers.iter().chain([&self.frame]).collect();
        let shown = chain.iter().rposition(|frame| !frame.is_prelude()).unwrap_or(0);
        let message = match chain.get(shown + 1) {
            Some(callee) => format!("a kernel cannot call `{}`, since it cannot {what}", callee.symbol),
            None => format!("a kernel cannot {what}"),
        };
        let error = Error::new(message).at(chain[shown].symbol.clone(), chain[shown].origin);
        let calls = chain[..=shown].windows(2).map(|pair| format!("`{}` calls `{}`", pair[0].symbol, pair[1].symbol));
        calls.fold(error, Error::with_note)
    }
}
