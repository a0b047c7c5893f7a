//! The shader's entry point, which computes one element.

use chiba_ir::cir::{Expr, Param};
use chiba_ir::{IntType, Type};
use chiba_plugin::Error;
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::Translator;
use crate::builder::{Id, Place, Value};
use crate::kernel::Kernel;
use crate::layout::{Pushed, Status};

impl Translator<'_> {
    /// Gives the function, and its one input variable.
    pub(super) fn entry(&mut self, kernel: &Kernel<'_>) -> Result<(Id, Id), Error> {
        let (void, word) = (self.out.ty(Op::TypeVoid, &[]), self.out.int_type(32));
        let triple = self.out.ty(Op::TypeVector, &[word, 3]);
        let input = self.out.global("invocation", StorageClass::Input, triple);
        self.out.decorate(input.pointer, Decoration::BuiltIn, &[BuiltIn::GlobalInvocationId as u32]);
        let constants = self.declare_push_constants();

        let (main, _) = self.out.begin_function(void, &[]);
        let position = self.out.load(input);
        let offset = self.out.emit(Op::CompositeExtract, word, &[position.id, 0]);
        let count = self.pushed(constants, Pushed::Count);
        let is_wanted = self.out.compare(Op::ULessThan, offset, count);
        let merge = self.out.begin_if(is_wanted);
        let first = self.pushed(constants, Pushed::FirstElement);
        let index = self.out.operate(Op::IAdd, first, offset);
        self.clear_fault();
        let element = self.call_closure(kernel, index)?;
        self.write_element(index, element, kernel.element);
        self.report_fault(index);
        if self.has_loops {
            let two = self.pushed(constants, Pushed::Two);
            self.detect_cut(two);
        }
        self.out.end_if(merge);
        self.out.perform(Op::Return, &[]);
        self.out.end_function();
        Ok((main, input.pointer))
    }

    fn call_closure(&mut self, kernel: &Kernel<'_>, index: Value) -> Result<Value, Error> {
        let mut args = vec![self.resize(index, IntType::U32, IntType::U64).id];
        for capture in &kernel.captures {
            args.push(self.import(Expr::local(capture.local, capture.ty.clone()))?.id);
        }
        let params: Vec<Param> = [kernel.index].into_iter().chain(&kernel.captures).cloned().collect();
        let Type::Array(result) = &kernel.function.result else { unreachable!("a kernel gives an array") };
        let closure = self.define(&params, result, kernel.body)?;
        self.out.name(closure.id, "element");
        args.insert(0, closure.id);
        Ok(self.out.emit(Op::FunctionCall, closure.ty, &args))
    }

    fn declare_push_constants(&mut self) -> Id {
        let word = self.out.int_type(32);
        let block = self.out.distinct_type(Op::TypeStruct, &[word; 3]);
        self.out.decorate(block, Decoration::Block, &[]);
        (0..3).for_each(|member| self.out.decorate_member(block, member, Decoration::Offset, &[member * 4]));
        self.out.global("pushed", StorageClass::PushConstant, block).pointer
    }

    fn pushed(&mut self, constants: Id, member: Pushed) -> Value {
        let member = self.out.word(member as u32);
        let ty = self.out.pointer_type(StorageClass::PushConstant, member.ty);
        let pointer = self.out.emit(Op::AccessChain, ty, &[constants, member.id]).id;
        self.out.load(Place { pointer, content: member.ty })
    }

    /// Mesa's software driver gives all loops of an invocation one budget, and once that is spent, runs each of
    /// them only once. So a last loop that fails to count to two shows that some loop may have ended early.
    fn detect_cut(&mut self, two: Value) {
        let zero = self.out.word(0);
        let counter = self.out.variable(zero.ty);
        self.out.store(counter, zero);
        let blocks = self.begin_loop(|this| {
            let count = this.out.load(counter);
            this.out.compare(Op::ULessThan, count, two)
        });
        let count = self.out.load(counter);
        let next = self.out.operate_with(Op::IAdd, count, 1);
        self.out.store(counter, next);
        self.out.jump(blocks.again);
        self.end_loop(blocks);

        let count = self.out.load(counter);
        let was_cut = self.out.compare(Op::INotEqual, count, two);
        let merge = self.out.begin_if(was_cut);
        self.set_status(Op::AtomicOr, Status::WasCut, two);
        self.out.end_if(merge);
    }
}
