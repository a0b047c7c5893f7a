//! Choosing a code generator for each function of a unit, and collecting what they emit.

use std::cell::RefCell;
use std::fmt;
use std::sync::LazyLock;

use chiba_lir::{Access, Data, Function, Import, LinkName, Symbol, Terminator, Unit, VerifyError};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, ExternalName, LibCall};
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedMachReloc, FinalizedRelocTarget};

use crate::clif;
use crate::code::{Code, Fixup, FixupKind, Item, ItemKind, Referent};
use crate::quick::Generator;

const FUNCTION_ALIGN: u32 = 16;
const DATA_ALIGN: u32 = 8;
/// Cranelift cannot return from a function with 64 KiB of arguments, its own or those of a tail call.
const MAX_OPTIMISED_ARGS: usize = 8_000;
/// In instructions. Optimising takes time that can grow with the square of a function's size.
const MAX_OPTIMISED_SIZE: usize = 20_000;

/// How hard code generation tries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum OptLevel {
    /// The quickest build, without Cranelift.
    None,
    /// The quickest program. A huge function is still compiled as for `None`.
    Speed,
}

/// Why a unit has no machine code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CodegenError {
    UnsupportedHost,
    /// Only a compiler built with debug assertions checks for this.
    InvalidLir(VerifyError),
    /// The unit's code and data cannot be reached with 32-bit offsets.
    TooLarge,
    /// Cranelift could not compile a function.
    Function {
        name: LinkName,
        reason: String,
    },
}

impl fmt::Display for CodegenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnsupportedHost => crate::write_unsupported_host(f),
            Self::InvalidLir(error) => write!(f, "invalid LIR {error}"),
            Self::TooLarge => f.write_str("the code and data of one unit take more than 2 GiB"),
            Self::Function { name, reason } => write!(f, "cannot generate code for `{name}`: {reason}"),
        }
    }
}

impl std::error::Error for CodegenError {}

thread_local! {
    /// Kept between functions for the sake of its allocations.
    static CONTEXT: RefCell<Option<Box<Context>>> = const { RefCell::new(None) };
    static GENERATOR: RefCell<Option<Box<Generator>>> = const { RefCell::new(None) };
}

/// Compiles a unit, which must pass [`Unit::verify`]. The result depends on the arguments alone.
pub fn compile(unit: &Unit, level: OptLevel) -> Result<Code, CodegenError> {
    if !crate::HOST_IS_SUPPORTED {
        return Err(CodegenError::UnsupportedHost);
    }
    if cfg!(debug_assertions) {
        unit.verify().map_err(CodegenError::InvalidLir)?;
    }
    let mut collector =
        Collector { unit, items: Vec::new(), imports: unit.imports.to_vec(), bytes: Vec::new(), fixups: Vec::new() };
    for function in &unit.functions {
        // Taken rather than borrowed, so that a panic cannot leave either half-used for the next unit.
        if level == OptLevel::Speed && can_optimise(function) {
            let mut context = CONTEXT.take().unwrap_or_else(|| Box::new(Context::new()));
            let added = collector.add_optimised(function, &mut context);
            added.map_err(|reason| CodegenError::Function { name: function.name.clone(), reason })?;
            CONTEXT.set(Some(context));
        } else {
            let mut generator = GENERATOR.take().unwrap_or_default();
            collector.add_quick(function, &mut generator);
            GENERATOR.set(Some(generator));
        }
    }
    unit.data.iter().for_each(|data| collector.add_data(data));
    collector.finish()
}

fn can_optimise(function: &Function) -> bool {
    let size: usize = function.blocks.iter().map(|block| block.params.len() + block.insts.len() + 1).sum();
    let passes_few = |block: &chiba_lir::Block| match &block.terminator {
        Terminator::TailCall(call) => call.args.len() <= MAX_OPTIMISED_ARGS,
        _ => true,
    };
    size <= MAX_OPTIMISED_SIZE
        && function.params().len() <= MAX_OPTIMISED_ARGS
        && function.blocks.iter().all(passes_few)
}

static TARGET: LazyLock<OwnedTargetIsa> = LazyLock::new(baseline_x86_64);

/// No feature of the host's CPU is used, so that every machine emits the same bytes.
fn baseline_x86_64() -> OwnedTargetIsa {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "speed"),
        ("regalloc_algorithm", "backtracking"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        // Tail calls rely on it.
        ("preserve_frame_pointers", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
        // Every symbol is near, so the code is position-independent without the GOT that `is_pic` would use.
        ("is_pic", "false"),
        ("use_colocated_libcalls", "true"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let builder = isa::lookup_by_name("x86_64-unknown-linux-gnu").expect("Cranelift supports the host");
    builder.finish(settings::Flags::new(flags)).expect("the settings agree")
}

struct Collector<'a> {
    unit: &'a Unit,
    items: Vec<Item>,
    imports: Vec<Import>,
    bytes: Vec<u8>,
    fixups: Vec<Fixup>,
}

impl Collector<'_> {
    fn add_quick(&mut self, function: &Function, generator: &mut Generator) {
        let output = generator.generate(self.unit, function);
        self.fixups.reserve(output.symbol_uses.len());
        for used in &output.symbol_uses {
            let (offset, addend, referent) = (used.offset, used.addend, self.referent(used.symbol));
            self.fixups.push(Fixup { offset, kind: FixupKind::Relative32, referent, addend });
        }
        self.add_item(ItemKind::Function(function.name.clone(), function.linkage), FUNCTION_ALIGN, &output.bytes);
    }

    fn add_optimised(&mut self, function: &Function, context: &mut Context) -> Result<(), String> {
        context.clear();
        clif::translate(self.unit, function, &mut context.func);
        context.compile(&**TARGET, &mut ControlPlane::default()).map_err(|error| match error.inner {
            cranelift_codegen::CodegenError::Verifier(errors) => errors.to_string(),
            other => other.to_string(),
        })?;
        let buffer = &context.compiled_code().expect("it was just compiled").buffer;
        for reloc in buffer.relocs() {
            let fixup = self.fixup(reloc, &context.func).ok_or_else(|| format!("it needs the relocation {reloc:?}"))?;
            self.fixups.push(fixup);
        }
        let kind = ItemKind::Function(function.name.clone(), function.linkage);
        self.add_item(kind, buffer.alignment.max(FUNCTION_ALIGN), buffer.data());
        Ok(())
    }

    fn fixup(&mut self, reloc: &FinalizedMachReloc, function: &ir::Function) -> Option<Fixup> {
        let (Reloc::X86CallPCRel4, FinalizedRelocTarget::ExternalName(name)) = (reloc.kind, &reloc.target) else {
            return None;
        };
        let referent = match name {
            ExternalName::User(name) => self.referent(clif::symbol_of(&function.params.user_named_funcs()[*name])),
            ExternalName::LibCall(LibCall::FloorF32) => self.c_function("floorf"),
            ExternalName::LibCall(LibCall::FloorF64) => self.c_function("floor"),
            _ => return None,
        };
        let addend = reloc.addend.try_into().ok()?;
        Some(Fixup { offset: reloc.offset, kind: FixupKind::Relative32, referent, addend })
    }

    fn c_function(&mut self, name: &str) -> Referent {
        let import = Import::C(name.into());
        let index = self.imports.iter().rposition(|known| *known == import).unwrap_or_else(|| {
            self.imports.push(import);
            self.imports.len() - 1
        });
        Referent::Import(index as u32)
    }

    fn referent(&self, symbol: Symbol) -> Referent {
        match symbol {
            Symbol::Function(id) => Referent::Item(id.0),
            Symbol::Data(id) => Referent::Item(self.unit.functions.len() as u32 + id.0),
            Symbol::Import(id) => Referent::Import(id.0),
        }
    }

    fn add_data(&mut self, data: &Data) {
        for relocation in &data.relocations {
            let (offset, addend, referent) = (relocation.offset, relocation.addend, self.referent(relocation.symbol));
            self.fixups.push(Fixup { offset, kind: FixupKind::Absolute64, referent, addend });
        }
        let is_constant = data.access == Access::Constant && data.relocations.is_empty();
        self.add_item(if is_constant { ItemKind::Constant } else { ItemKind::Writable }, DATA_ALIGN, &data.bytes);
    }

    /// The item owns the fixups that were pushed since the last one.
    fn add_item(&mut self, kind: ItemKind, align: u32, bytes: &[u8]) {
        let (first_byte, first_fixup) = self.items.last().map_or((0, 0), |last| (last.bytes.end, last.fixups.end));
        self.bytes.extend_from_slice(bytes);
        let (bytes, fixups) = (first_byte..self.bytes.len() as u32, first_fixup..self.fixups.len() as u32);
        self.items.push(Item { kind, align, bytes, fixups });
    }

    fn finish(self) -> Result<Code, CodegenError> {
        let Self { items, imports, bytes, fixups, .. } = self;
        i32::try_from(bytes.len()).map_err(|_| CodegenError::TooLarge)?;
        Ok(Code { items: items.into(), imports: imports.into(), bytes: bytes.into(), fixups: fixups.into() })
    }
}
