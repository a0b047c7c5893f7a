//! A SPIR-V module as assembly, with names for its ids, so that an edit changes few lines.

use std::fmt::Write;

use rspirv::binary::Disassemble;
use rspirv::dr::{self, Instruction, Module, Operand};
use rspirv::spirv::{Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

/// A module is loaded whole, so a larger one is not disassembled.
const MOST_MODULE_BYTES: usize = 4 << 20;
const LONGEST_NAME: usize = 60;

/// Gives nothing if the bytes are no module.
pub(super) fn assembly(bytes: &[u8]) -> Option<String> {
    if bytes.len() > MOST_MODULE_BYTES || !bytes.len().is_multiple_of(size_of::<Word>()) {
        return None;
    }
    let mut module = dr::load_bytes(bytes).ok()?;
    // The rest of the header is the generator, and a count of ids.
    let (major, minor) = module.header.take()?.version();
    let names = Names::of(&module);
    drop_debug_information(&mut module);
    let mut text = format!("; SPIR-V {major}.{minor}\n");
    let mut is_in_function = false;
    for line in module.disassemble().lines() {
        let opcode = line.split(' ').find(|word| word.starts_with("Op")).unwrap_or_default();
        text += match opcode {
            "OpFunction" => "\n",
            "OpLabel" | "OpFunctionEnd" => "",
            _ if is_in_function => "  ",
            _ => "",
        };
        is_in_function |= opcode == "OpFunction";
        names.write_line(&mut text, line);
    }
    Some(text)
}

/// It holds paths, lines and the versions of tools. Names are shown in the ids.
fn drop_debug_information(module: &mut Module) {
    let is_line = |it: &Instruction| matches!(it.class.opcode, Op::Line | Op::NoLine);
    module.types_global_values.retain(|it| !is_line(it));
    let blocks = module.functions.iter_mut().flat_map(|function| &mut function.blocks);
    blocks.for_each(|block| block.instructions.retain(|it| !is_line(it)));
    module.debug_names.retain(|it| it.class.opcode != Op::Name);
    module.debug_module_processed.clear();
    let mut strings = std::mem::take(&mut module.debug_string_source);
    let used: FxHashSet<Word> =
        module.all_inst_iter().flat_map(|it| &it.operands).filter_map(Operand::id_ref_any).collect();
    strings.retain(|it| it.result_id.is_some_and(|id| used.contains(&id)));
    module.debug_string_source = strings;
}

#[derive(Default)]
struct Names {
    of_ids: FxHashMap<Word, String>,
    /// Each name that is taken, with the last suffix that was tried on it.
    taken: FxHashMap<String, usize>,
}

impl Names {
    fn of(module: &Module) -> Self {
        let mut names = Self::default();
        for instruction in module.entry_points.iter().chain(&module.debug_names) {
            if let [Operand::IdRef(id), Operand::LiteralString(name)]
            | [Operand::ExecutionModel(_), Operand::IdRef(id), Operand::LiteralString(name), ..] =
                &instruction.operands[..]
            {
                names.give(*id, name);
            }
        }
        let mut floats = FxHashSet::default();
        for instruction in module.global_inst_iter() {
            let Some(id) = instruction.result_id else { continue };
            floats.extend((instruction.class.opcode == Op::TypeFloat).then_some(id));
            names.give(id, &names.describe(instruction, &floats));
        }
        for function in &module.functions {
            let Some(id) = function.def_id() else { continue };
            names.give(id, "function");
            let prefix = names.of_ids[&id].clone();
            // Each function counts for itself, so an edit to one leaves the others' text alone.
            for (number, local) in function.all_inst_iter().filter_map(|it| it.result_id).enumerate() {
                names.give(local, &format!("{prefix}_{number}"));
            }
        }
        names
    }

    /// A name for a type, a constant or a global, from what it is.
    fn describe(&self, instruction: &Instruction, floats: &FxHashSet<Word>) -> String {
        let name = |id: Word| self.of_ids.get(&id).cloned().unwrap_or_default();
        let ty = instruction.result_type.map(name).unwrap_or_default();
        let is_float = instruction.result_type.is_some_and(|ty| floats.contains(&ty));
        let kind = match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::TypeInt, [bits, Operand::LiteralBit32(0)]) => return format!("u{bits}"),
            (Op::TypeInt, [bits, _]) => return format!("i{bits}"),
            (Op::TypeFloat, [bits, ..]) => return format!("f{bits}"),
            (Op::ExtInstImport, [Operand::LiteralString(set)]) => return set.clone(),
            (Op::ConstantTrue, _) => return "true".to_owned(),
            (Op::ConstantFalse, _) => return "false".to_owned(),
            (Op::Constant, [Operand::LiteralBit32(bits)]) if is_float => return float_name(&ty, f32::from_bits(*bits)),
            (Op::Constant, [Operand::LiteralBit64(bits)]) if is_float => return float_name(&ty, f64::from_bits(*bits)),
            (Op::Constant | Op::ConstantComposite, _) => ty,
            (Op::ConstantNull, _) => format!("{ty}_null"),
            (Op::TypePointer, _) => "ptr".to_owned(),
            (Op::TypeFunction, _) => "fn".to_owned(),
            _ => instruction.class.opname.trim_start_matches("Type").to_lowercase(),
        };
        let parts = instruction.operands.iter().take(LONGEST_NAME).filter_map(|operand| match operand {
            Operand::LiteralString(_) => None,
            _ => Some(operand.id_ref_any().map_or_else(|| operand.to_string(), name)),
        });
        parts.fold(kind, |name, part| name + "_" + &part)
    }

    /// Names an id that has no name yet, as near to `wanted` as an assembler and the other names allow.
    fn give(&mut self, id: Word, wanted: &str) {
        if self.of_ids.contains_key(&id) {
            return;
        }
        let plain = |it: char| if it.is_ascii_alphanumeric() { it } else { '_' };
        let mut stem: String = wanted.chars().take(LONGEST_NAME).map(plain).collect();
        stem.truncate(stem.trim_end_matches('_').len());
        // Only an id that nothing defines stays a number.
        if !stem.starts_with(|it: char| !it.is_ascii_digit()) {
            stem.insert(0, '_');
        }
        let mut name = stem.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(stem.clone()).and_modify(|suffix| *suffix += 1).or_default();
            name = format!("{stem}_v{suffix}");
        }
        self.taken.insert(name.clone(), 1);
        self.of_ids.insert(id, name);
    }

    /// Copies a line of the disassembler's, with names for the numbers that are not within a string.
    fn write_line(&self, text: &mut String, line: &str) {
        let (before, strings, after) = match line.find('"').zip(line.rfind('"')) {
            Some((first, last)) => (&line[..first], Some(&line[first..=last]), &line[last + 1..]),
            None => (line, None, ""),
        };
        for (index, word) in before.split_whitespace().chain(strings).chain(after.split_whitespace()).enumerate() {
            let space = if index == 0 { "" } else { " " };
            _ = match word.strip_prefix('%').and_then(|number| self.of_ids.get(&number.parse().ok()?)) {
                Some(name) => write!(text, "{space}%{name}"),
                None => write!(text, "{space}{word}"),
            };
        }
        text.push('\n');
    }
}

fn float_name(ty: &str, value: impl std::fmt::Debug) -> String {
    format!("{ty}_{value:?}").replace('-', "n")
}
