//! Writing a SPIR-V module, word by word.

use rustc_hash::FxHashMap;
use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, MemoryModel, Op, StorageClass,
};

pub type Id = u32;

/// The newest that Vulkan 1.1 takes.
const VERSION_1_3: u32 = 0x0001_0300;
const GLSL_IMPORT: Id = 1;

/// A result with its type.
#[derive(Clone, Copy)]
pub struct Value {
    pub id: Id,
    pub ty: Id,
}

/// A pointer, with the type of what it points at.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Id,
    pub content: Id,
}

/// A function that is being written.
#[derive(Default)]
struct Draft {
    /// Up to the variables of the first block.
    head: Vec<u32>,
    code: Vec<u32>,
}

#[derive(Default)]
pub struct Builder {
    last_id: Id,
    names: Vec<u32>,
    decorations: Vec<u32>,
    declarations: Vec<u32>,
    declared: FxHashMap<(Op, Vec<u32>), Id>,
    functions: Vec<u32>,
    draft: Draft,
    /// The functions that wait for the current one to end.
    suspended: Vec<Draft>,
    /// Whether some instruction had more operands than SPIR-V can count.
    has_overflowed: bool,
}

fn put(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}

fn text(text: &str) -> Vec<u32> {
    let mut words = vec![0; text.len() / 4 + 1];
    text.bytes().enumerate().for_each(|(at, byte)| words[at / 4] |= u32::from(byte) << (at % 4 * 8));
    words
}

impl Builder {
    pub fn id(&mut self) -> Id {
        self.last_id = self.last_id.max(GLSL_IMPORT) + 1;
        self.last_id
    }

    /// A type, which is declared once.
    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.declare(op, None, operands)
    }

    /// A type that equals no other, so that it can have decorations of its own.
    pub fn distinct_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.id();
        put(&mut self.declarations, op, &[&[id], operands].concat());
        id
    }

    fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let key = (op, [ty.as_slice(), operands].concat());
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.id();
        // The limit on a function's parameters is the tightest, and a record's fields are held to it too.
        self.has_overflowed |= operands.len() > 255;
        put(&mut self.declarations, op, &[ty.as_slice(), &[id], operands].concat());
        self.declared.insert(key, id);
        id
    }

    pub fn bool_type(&mut self) -> Id {
        self.ty(Op::TypeBool, &[])
    }

    /// Unsigned, of 64 bits or else 32.
    pub fn int_type(&mut self, bits: u32) -> Id {
        self.ty(Op::TypeInt, &[bits.max(32), 0])
    }

    pub fn pointer_type(&mut self, class: StorageClass, content: Id) -> Id {
        self.ty(Op::TypePointer, &[class as u32, content])
    }

    pub fn uses_f64(&self) -> bool {
        self.declared.contains_key(&(Op::TypeFloat, vec![64]))
    }

    /// A number of type `ty`, from the low `bits` of `value`.
    pub fn number(&mut self, ty: Id, bits: u32, value: u64) -> Value {
        let words = [value as u32, (value >> 32) as u32];
        Value { id: self.declare(Op::Constant, Some(ty), &words[..if bits == 64 { 2 } else { 1 }]), ty }
    }

    pub fn int(&mut self, bits: u32, value: u64) -> Value {
        let ty = self.int_type(bits);
        self.number(ty, bits, value)
    }

    pub fn word(&mut self, value: u32) -> Value {
        self.int(32, value.into())
    }

    pub fn bool(&mut self, value: bool) -> Value {
        let ty = self.bool_type();
        Value { id: self.declare(if value { Op::ConstantTrue } else { Op::ConstantFalse }, Some(ty), &[]), ty }
    }

    pub fn zero(&mut self, ty: Id) -> Value {
        Value { id: self.declare(Op::ConstantNull, Some(ty), &[]), ty }
    }

    /// For people who read the module.
    pub fn name(&mut self, target: Id, name: &str) {
        const LONGEST: usize = 200;
        let name = text(&name[..name.floor_char_boundary(LONGEST)]);
        put(&mut self.names, Op::Name, &[&[target][..], &name].concat());
    }

    pub fn decorate(&mut self, target: Id, decoration: Decoration, operands: &[u32]) {
        put(&mut self.decorations, Op::Decorate, &[&[target, decoration as u32], operands].concat());
    }

    pub fn decorate_member(&mut self, target: Id, member: u32, decoration: Decoration, operands: &[u32]) {
        put(&mut self.decorations, Op::MemberDecorate, &[&[target, member, decoration as u32], operands].concat());
    }

    pub fn global(&mut self, name: &str, class: StorageClass, content: Id) -> Place {
        let (ty, pointer) = (self.pointer_type(class, content), self.id());
        put(&mut self.declarations, Op::Variable, &[ty, pointer, class as u32]);
        self.name(pointer, name);
        Place { pointer, content }
    }

    /// A variable of the current function.
    pub fn variable(&mut self, content: Id) -> Place {
        let (ty, pointer) = (self.pointer_type(StorageClass::Function, content), self.id());
        put(&mut self.draft.head, Op::Variable, &[ty, pointer, StorageClass::Function as u32]);
        Place { pointer, content }
    }

    /// Suspends the current function, and gives the new one's id and parameters.
    pub fn begin_function(&mut self, result: Id, params: &[Id]) -> (Id, Vec<Value>) {
        self.suspended.push(std::mem::take(&mut self.draft));
        let (ty, id, entry) = (self.ty(Op::TypeFunction, &[&[result], params].concat()), self.id(), self.id());
        let params: Vec<Value> = params.iter().map(|&ty| Value { id: self.id(), ty }).collect();
        put(&mut self.draft.head, Op::Function, &[result, id, 0, ty]);
        params.iter().for_each(|param| put(&mut self.draft.head, Op::FunctionParameter, &[param.ty, param.id]));
        put(&mut self.draft.head, Op::Label, &[entry]);
        (id, params)
    }

    pub fn end_function(&mut self) {
        let Draft { head, code } = std::mem::replace(&mut self.draft, self.suspended.pop().unwrap_or_default());
        self.functions.extend(head.into_iter().chain(code));
        put(&mut self.functions, Op::FunctionEnd, &[]);
    }

    /// An instruction with no result.
    pub fn perform(&mut self, op: Op, operands: &[u32]) {
        put(&mut self.draft.code, op, operands);
    }

    pub fn emit(&mut self, op: Op, ty: Id, operands: &[u32]) -> Value {
        let id = self.id();
        self.perform(op, &[&[ty, id], operands].concat());
        Value { id, ty }
    }

    /// An operation that keeps the type of `left`.
    pub fn operate(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.emit(op, left.ty, &[left.id, right.id])
    }

    /// An operation with a 32-bit constant, which keeps the type of `left`.
    pub fn operate_with(&mut self, op: Op, left: Value, right: u32) -> Value {
        let right = self.word(right);
        self.operate(op, left, right)
    }

    pub fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ty = self.bool_type();
        self.emit(op, ty, &[left.id, right.id])
    }

    pub fn compare_with_zero(&mut self, op: Op, left: Value) -> Value {
        let zero = self.zero(left.ty);
        self.compare(op, left, zero)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.emit(Op::Select, then.ty, &[condition.id, then.id, otherwise.id])
    }

    pub fn glsl(&mut self, op: GlslStd450Op, operand: Value) -> Value {
        self.emit(Op::ExtInst, operand.ty, &[GLSL_IMPORT, op as u32, operand.id])
    }

    pub fn load(&mut self, place: Place) -> Value {
        self.emit(Op::Load, place.content, &[place.pointer])
    }

    pub fn store(&mut self, place: Place, value: Value) {
        self.perform(Op::Store, &[place.pointer, value.id]);
    }

    pub fn label(&mut self, block: Id) {
        self.perform(Op::Label, &[block]);
    }

    pub fn jump(&mut self, block: Id) {
        self.perform(Op::Branch, &[block]);
    }

    /// Starts the block that runs if `condition` holds, and gives the one that follows it.
    pub fn begin_if(&mut self, condition: Value) -> Id {
        let (then, merge) = (self.id(), self.id());
        self.perform(Op::SelectionMerge, &[merge, 0]);
        self.perform(Op::BranchConditional, &[condition.id, then, merge]);
        self.label(then);
        merge
    }

    pub fn end_if(&mut self, merge: Id) {
        self.jump(merge);
        self.label(merge);
    }

    /// The module's bytes, unless it breaks a limit of SPIR-V.
    pub fn finish(self, main: Id, input: Id, workgroup: u32) -> Option<Vec<u8>> {
        const MOST_IDS: Id = 4_194_303;
        let mut words = vec![spirv::MAGIC_NUMBER, VERSION_1_3, 0, self.last_id + 1, 0];
        for capability in [Capability::Shader, Capability::Int64] {
            put(&mut words, Op::Capability, &[capability as u32]);
        }
        if self.uses_f64() {
            put(&mut words, Op::Capability, &[Capability::Float64 as u32]);
        }
        put(&mut words, Op::ExtInstImport, &[&[GLSL_IMPORT][..], &text("GLSL.std.450")].concat());
        put(&mut words, Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]);
        let entry = [&[ExecutionModel::GLCompute as u32, main][..], &text("main"), &[input]].concat();
        put(&mut words, Op::EntryPoint, &entry);
        put(&mut words, Op::ExecutionMode, &[main, ExecutionMode::LocalSize as u32, workgroup, 1, 1]);
        let all = [words, self.names, self.decorations, self.declarations, self.functions].into_iter().flatten();
        (!self.has_overflowed && self.last_id < MOST_IDS).then(|| all.flat_map(u32::to_le_bytes).collect())
    }
}
