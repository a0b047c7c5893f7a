//! Runs BIR with counted objects, and panics on a leak or on any use of a freed object.

use chiba_ir::bir::{BinaryOp, Const, Function, Helper, Op, Target, Terminator, Type, UnaryOp, Unit, Value};
use chiba_ir::{Path, Symbol};
use rustc_hash::FxHashMap;

use super::{End, Run};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Word {
    Scalar(i128),
    Immediate(u16),
    Object(usize),
}

impl Word {
    fn scalar(self) -> i128 {
        let Word::Scalar(scalar) = self else { panic!("{self:?} is no scalar") };
        scalar
    }
}

#[derive(Default)]
struct Object<'a> {
    count: u32,
    tag: u16,
    fields: Vec<Word>,
    /// How many of the fields it owns.
    len: usize,
    code: Option<&'a Symbol>,
}

type Frame = FxHashMap<Value, Word>;

pub struct Machine<'a> {
    unit: &'a Unit,
    heap: Vec<Object<'a>>,
    globals: FxHashMap<&'a Path, Word>,
    notes: Vec<i128>,
}

pub fn arithmetic(op: BinaryOp, a: i128, b: i128) -> i128 {
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a / b,
        BinaryOp::Rem => a % b,
        BinaryOp::Shl => a << b,
        BinaryOp::And => a & b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Eq => (a == b).into(),
        BinaryOp::Ne => (a != b).into(),
        BinaryOp::Lt => (a < b).into(),
        _ => panic!("no test uses {op:?}"),
    }
}

impl<'a> Machine<'a> {
    pub fn run(unit: &'a Unit) -> Run {
        let mut machine = Self { unit, heap: Vec::new(), globals: FxHashMap::default(), notes: Vec::new() };
        let end = machine.call(&Symbol::new(Function::ENTRY), vec![Word::Scalar(0); 2]).unwrap_err();
        if let End::Exit(_) = end {
            assert!(machine.heap.iter().all(|object| object.count == 0), "an object is leaked by\n{unit}");
        }
        Run { notes: machine.notes, end }
    }

    fn call(&mut self, callee: &Symbol, mut args: Vec<Word>) -> Result<Option<Word>, End> {
        let unit = self.unit;
        let find = |symbol: &Symbol| unit.functions.iter().find(|function| function.symbol == *symbol);
        let Some(mut function) = find(callee) else { return self.helper(callee, &args) };
        let (mut frame, mut block) = (Frame::default(), &function.blocks[0]);
        loop {
            frame.extend(block.params.iter().map(|&(param, _)| param).zip(args));
            for inst in &block.insts {
                let word = self.step(&inst.op, &frame)?;
                if let Some((value, ty)) = inst.result {
                    let word = word.unwrap();
                    frame.insert(
                        value,
                        if let Type::Int(int) = ty { Word::Scalar(int.wrap(word.scalar())) } else { word },
                    );
                }
            }
            let follow = |target: &Target| (target.block.0, words(&frame, &target.args));
            let next;
            (next, args) = match &block.terminator {
                Terminator::Jump(target) => follow(target),
                Terminator::Branch { condition, then, otherwise } => {
                    follow(if frame[condition].scalar() != 0 { then } else { otherwise })
                }
                Terminator::Switch { value, cases, default } => {
                    let case = cases.iter().find(|(key, _)| *key == frame[value].scalar());
                    (case.map_or(default.0, |(_, block)| block.0), Vec::new())
                }
                Terminator::Return(value) => return Ok(value.map(|value| frame[&value])),
                Terminator::TailCall { callee, args } => {
                    function = find(callee).unwrap();
                    (0, words(&frame, args))
                }
                Terminator::TailCallClosure { closure, args } => {
                    function = find(self.object(frame[closure]).code.unwrap()).unwrap();
                    (0, words(&frame, &[&[*closure], &args[..]].concat()))
                }
                _ => panic!("unreachable code is reached in\n{unit}"),
            };
            block = &function.blocks[next as usize];
        }
    }

    fn helper(&mut self, callee: &Symbol, args: &[Word]) -> Result<Option<Word>, End> {
        match *Helper::ALL.iter().find(|helper| helper.symbol() == *callee).unwrap() {
            Helper::Start => Ok(None),
            Helper::Finish => Err(End::Exit(args[0].scalar())),
            equals @ (Helper::StringEquals | Helper::ViewEquals) => {
                let text = if equals == Helper::ViewEquals { self.object(args[0]).fields[0] } else { args[0] };
                let is_equal = self.object(text).fields.clone() == self.object(args[1]).fields;
                args.iter().for_each(|&arg| self.release(arg));
                Ok(Some(Word::Scalar(is_equal.into())))
            }
            trap => Err(End::Trap(trap)),
        }
    }

    fn step(&mut self, op: &'a Op, frame: &Frame) -> Result<Option<Word>, End> {
        let scalar = |value| frame[value].scalar();
        Ok(Some(match op {
            Op::Const(Const::Bool(value)) => Word::Scalar((*value).into()),
            Op::Const(Const::Int(value)) => Word::Scalar(*value),
            Op::Const(Const::Text(_)) => Word::Scalar(0),
            Op::Const(Const::Immediate(tag)) => Word::Immediate(*tag),
            Op::Const(Const::String(text)) => {
                self.make(0, text.bytes().map(|b| Word::Scalar(b.into())).collect(), None)
            }
            Op::Unary(UnaryOp::Not, value) => Word::Scalar(1 - scalar(value)),
            Op::Binary(op, a, b) => Word::Scalar(arithmetic(*op, scalar(a), scalar(b))),
            Op::Cast(value) => frame[value],
            Op::Call { callee, args } => return self.call(callee, words(frame, args)),
            Op::CallClosure { closure, args } => {
                let code = self.object(frame[closure]).code.unwrap();
                return self.call(code, words(frame, &[&[*closure], &args[..]].concat()));
            }
            Op::New { tag, fields } => self.make(*tag, words(frame, fields), None),
            Op::Closure { function, captures } => self.make(0, words(frame, captures), Some(function)),
            Op::Tag(value) => match frame[value] {
                Word::Immediate(tag) => Word::Scalar(tag.into()),
                object => Word::Scalar(self.object(object).tag.into()),
            },
            Op::Field { object, index, .. } | Op::Capture { closure: object, index, .. } => {
                self.object(frame[object]).fields[*index as usize]
            }
            Op::ArrayNew { capacity, .. } => {
                let array = self.make(0, vec![Word::Scalar(0); scalar(capacity) as usize], None);
                self.object(array).len = 0;
                array
            }
            Op::ArrayLen(array) => Word::Scalar(self.object(frame[array]).len as i128),
            Op::ArrayGet { array, index } => self.object(frame[array]).fields[scalar(index) as usize],
            Op::GlobalGet(path) => self.globals[path],
            _ => {
                self.perform(op, frame);
                return Ok(None);
            }
        }))
    }

    fn perform(&mut self, op: &'a Op, frame: &Frame) {
        let position = |value| frame[value].scalar() as usize;
        match op {
            Op::CallImport { args, .. } => self.notes.push(frame[&args[0]].scalar()),
            Op::SetField { object, index, value, .. } => {
                self.object(frame[object]).fields[*index as usize] = frame[value]
            }
            Op::ArraySet { array, index, value } => self.object(frame[array]).fields[position(index)] = frame[value],
            Op::ArraySetLen { array, len } => self.object(frame[array]).len = position(len),
            Op::GlobalSet(path, value) => drop(self.globals.insert(path, frame[value])),
            Op::Retain(value) if matches!(frame[value], Word::Object(_)) => self.object(frame[value]).count += 1,
            Op::Release(value) => self.release(frame[value]),
            Op::Retain(_) | Op::CheckStack => {}
            _ => panic!("no test uses {op:?}"),
        }
    }

    fn make(&mut self, tag: u16, fields: Vec<Word>, code: Option<&'a Symbol>) -> Word {
        self.heap.push(Object { count: 1, tag, len: fields.len(), fields, code });
        Word::Object(self.heap.len() - 1)
    }

    fn object(&mut self, word: Word) -> &mut Object<'a> {
        let Word::Object(index) = word else { panic!("{word:?} is no object in\n{}", self.unit) };
        assert_ne!(self.heap[index].count, 0, "a freed object is used by\n{}", self.unit);
        &mut self.heap[index]
    }

    fn release(&mut self, word: Word) {
        let mut pending = vec![word];
        while let Some(word) = pending.pop() {
            if let Word::Object(_) = word {
                let object = self.object(word);
                object.count -= 1;
                if object.count == 0 {
                    pending.extend(&object.fields[..object.len]);
                }
            }
        }
    }
}

fn words(frame: &Frame, values: &[Value]) -> Vec<Word> {
    values.iter().map(|value| frame[value]).collect()
}
