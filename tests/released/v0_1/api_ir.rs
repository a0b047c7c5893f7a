//! The crate `chiba-ir`. Most of what this checks is that it compiles.

use std::sync::Arc;

use chiba_ir::{
    Continuation, ContinuationKind, Declarations, Field, FloatType, IntType, Layout, Name, NamedType, ParseError, Path,
    Place, Signature, Symbol, Type, VERSION, Variant, VerifyError, bir, cir,
};

const I64: Type = Type::Int(IntType::I64);

struct Nothing;

impl Declarations for Nothing {
    fn signature(&self, _: &Symbol) -> Option<Signature> {
        None
    }

    fn static_type(&self, _: &Path) -> Option<Type> {
        None
    }

    fn layout(&self, _: &NamedType) -> Option<Arc<Layout>> {
        None
    }
}

#[test]
fn types_are_made_and_read() {
    use IntType::*;
    let continuation = Continuation::new(ContinuationKind::OneShot, Type::Unit, Type::Never);
    let Continuation { kind, param, answer, .. } = continuation.clone();
    assert_eq!([kind.name(), ContinuationKind::MultiShot.name()], ["Cont1", "ContN"]);
    assert_eq!(continuation.as_function(), Type::Function(Arc::new(Signature::new(vec![param], answer))));
    let field = Field::new(Name::new("x"), Type::Float(FloatType::F32));
    let ty = Type::Tuple(Arc::new([
        Type::Array(Arc::new(Type::Bool)),
        Type::Ref(Arc::new(Type::Rune)),
        Type::Ptr(Arc::new(Type::Int(I64))),
        Type::Record(Arc::new([field.clone()])),
        Type::named("a.B", vec![Type::String]),
        Type::Named(Arc::new(NamedType::new("a.C".into(), vec![Type::Symbol]))),
        Type::Continuation(Arc::new(continuation)),
    ]));
    let text = "(Array[bool], Ref[rune], Ptr[i64], {x: f32}, a.B[String], a.C[Symbol], Cont1[(), Never])";
    assert_eq!((ty.to_string(), text.parse()), (text.to_owned(), Ok(ty)));
    let variant = Variant::new(field.name.clone(), vec![field.ty.clone()]);
    assert_eq!((variant.name.as_str(), variant.payload.len()), ("x", 1));
    assert_ne!(Layout::Record(vec![field]), Layout::Data(vec![variant]));

    assert!([I8, I16, I32, I64, Isize, U8, U16, U32, U64, Usize].iter().all(|int| IntType::ALL.contains(int)));
    assert_eq!((U8.name(), U8.bits(), U8.is_signed(), U8.range(), U8.wrap(257)), ("u8", 8, false, 0..=255, 1));
    assert_eq!((FloatType::F64.name(), Path::PRELUDE, VERSION.min(1)), ("f64", "std", 1));
    let Symbol { path, type_args, .. } = "a.f[()]".parse().unwrap();
    assert_eq!(Symbol::instance(path, type_args).to_string(), "a.f[()]");
    let ParseError { message, line, column, .. } = "?".parse::<Type>().unwrap_err();
    assert_eq!((message.is_empty(), line, column), (false, 1, 1));
}

#[test]
fn cir_is_built_walked_and_analysed() {
    use cir::*;
    let symbol = Symbol::new("main.f");
    let mut function =
        Function::new(symbol.clone(), vec![Param::new(LocalId(0), I64)], I64, Expr::local(LocalId(0), I64));
    function.attributes.push(Attribute::new("a".into(), vec![AttributeArg::Name("b".into())]));
    let mut ids: FreshIds = function.fresh_ids();
    let (LoopId(_), DelimiterId(_), saved) = (ids.loop_id(), ids.delimiter(), ids.local());
    let foreign = Expr::foreign(Abi::C, "labs", vec![Expr::int(1, IntType::I64)], I64);
    let sum = Expr::binary(BinaryOp::Add, Expr::call(symbol.clone(), vec![Expr::local(saved, I64)], I64), foreign);
    let closure = ExprKind::Closure { params: Vec::new(), body: Box::new(Expr::unit()) };
    let closure = Expr::new(closure, "() => ()".parse().unwrap(), Origin(0)).with_origin(Origin(9));
    let dropped = [Expr::bool(true), Expr::string(""), closure].map(Statement::Expr);
    function.body = Expr::block([&[Statement::bind(saved, function.body.take())], &dropped[..]].concat(), sum);
    assert!(
        function.attribute("a").is_some_and(|Attribute { name, args, .. }| name.as_str() == "a" && args.len() == 1)
    );
    let Function { kind: FunctionKind::Function | FunctionKind::Static, params, result, .. } = &function else {
        panic!()
    };
    let Signature { params: types, result: same, .. } = function.signature();
    assert_eq!((params[0].local, &params[0].ty, result), (LocalId(0), &types[0], &same));

    let mut unit = Unit::new(vec![function]);
    unit.verify(&Nothing).unwrap();
    let Facts { functions, .. } = unit.facts();
    let FunctionFacts { symbol: own, purity, may_trap, is_recursive, callees, statics, locals, closures, .. } =
        &functions[0];
    assert!(*is_recursive && *may_trap && callees.contains(own) && statics.is_empty() && unit.callees().is_empty());
    assert!(*purity == Purity::Effectful && ![Purity::Pure, Purity::PureIfCalleesAre].contains(purity));
    assert!(matches!(locals[0], LocalFacts { local: LocalId(0), uses: 1, escapes: _, send: Sendable::Yes, .. }));
    assert!(
        matches!(&closures[0], ClosureFacts { origin: Origin(9), captures, send, .. } if captures.is_empty() && *send < Sendable::Unknown.min(Sendable::No))
    );

    let mut visits = 0;
    let body = &mut unit.functions[0].body;
    body.for_each_child(|_| visits += 1);
    body.for_each_child_mut(|_| visits += 1);
    body.walk(&mut |_| visits += 1);
    body.walk_mut(&mut |_| visits += 1);
    body.rewrite(&mut |_| None);
    unit.walk(&mut |_| visits += 1);
    unit.walk_mut(&mut |_| visits += 1);
    assert_eq!(visits, 2 * 5 + 4 * 11);
    unit.rewrite(&mut |Expr { kind, ty, .. }| (matches!(kind, ExprKind::Const(_)) && *ty == I64).then(Expr::unit));
    let VerifyError { function, place, message, .. } = unit.verify(&Nothing).unwrap_err();
    assert!(
        function == symbol && matches!(place, Place::Expr(_) | Place::Header | Place::Block(_)) && !message.is_empty()
    );
}

#[test]
#[rustfmt::skip]
fn each_cir_node_has_its_fields() {
    use cir::{Arm, AttributeArg as Arg, BinaryOp::*, Const, ExprKind::*, Import, Intrinsic::*, Pattern, PatternKind, Statement, UnaryOp::*};
    let unit: cir::Unit = include_str!("files/ir/every_node.cir").parse().unwrap();
    unit.walk(&mut |expr| assert!(matches!(expr.kind,
        Const(Const::Unit | Const::Bool(_) | Const::Int(_) | Const::Float(_) | Const::Rune(_) | Const::String(_) | Const::Atom(_))
        | Local(_) | Static(_) | Cast(_) | Tuple(_) | Array(_) | Record(_) | Break(_) | Continue(_) | Return(_)
        | Unary(Neg | Not | Sqrt | Floor | Abs, _)
        | Binary(Add | Sub | Mul | Div | Rem | Shl | Shr | And | Or | Xor | Eq | Ne | Lt | Le | Gt | Ge, _, _)
        | Call { callee: _, args: _ } | Apply { callee: _, args: _ } | Intrinsic { op: _, args: _ } | Foreign { import: _, args: _ }
        | Closure { params: _, body: _ } | Variant { name: _, args: _ } | Field { base: _, name: _ } | Update { base: _, fields: _ }
        | Block { statements: _, value: _ } | If { condition: _, then: _, otherwise: _ } | Match { value: _, arms: _ }
        | Loop { id: _, body: _ } | Attributed { attributes: _, value: _ } | Reset { id: _, kind: _, body: _ }
        | Shift { delimiter: _, continuation: _, body: _ }
    )));
    for op in [RefNew, RefGet, RefSet, ArrayLen, ArrayGet, ArrayNew, ArrayCapacity, ArraySetLen, ArrayRead, ArrayTake, ArrayWrite,
        ArrayData, Reinterpret, RuntimeState, StackAddress, KeepAlive, PtrRead, PtrWrite, PtrOffset, Here] {
        assert_eq!(cir::Intrinsic::from_name(op.name()), Some(op));
    }
    let Arm { pattern, guard, body, .. } = Arm::new(Pattern::new(PatternKind::Wildcard, I64), None, cir::Expr::unit());
    assert!(guard.is_none() && pattern.ty == I64 && Lt.is_comparison());
    assert!(matches!(Statement::Let(pattern, body), Statement::Let(Pattern { kind: PatternKind::Wildcard | PatternKind::Bind(_)
        | PatternKind::As(_, _) | PatternKind::Const(_) | PatternKind::Fields(_) | PatternKind::Variant { name: _, args: _ }, .. }, _)));
    assert!(matches!(Arg::Literal(Const::Unit), Arg::Literal(_) | Arg::KeyValue(_, _) | Arg::Call(_, _) | Arg::List(_) | Arg::Table(_)));
    assert!(matches!(Import::new(cir::Abi::Wasi, "f".into()), Import { abi: cir::Abi::Wasi, name: _, .. }));
}

#[test]
fn bir_is_built_walked_and_summarised() {
    use bir::*;
    let signature = Signature::of(&chiba_ir::Signature::new(vec![chiba_ir::Type::String], chiba_ir::Type::Bool));
    assert_eq!(signature, Signature::new(vec![(Type::Object, Ownership::Owned)], Type::of(&chiba_ir::Type::Bool)));
    let mut builder = FunctionBuilder::new(Symbol::new("main.f"), signature);
    let (given, next) = (builder.params(FunctionBuilder::ENTRY)[0], builder.block(&[Type::Bool]));
    builder.effect(Op::Release(given));
    let value = builder.value(Op::Const(Const::Bool(true)), Type::Bool);
    builder.terminate(Terminator::Jump(Target::new(next, vec![value])));
    builder.switch_to(next);
    builder.terminate(Terminator::Return(Some(value)));
    let Function { symbol, linkage, origin, signature, export: None, blocks, .. } = builder.finish() else { panic!() };
    let Block { params, insts, terminator, .. } = blocks[0].clone();
    assert_eq!(
        Block::new(
            params,
            insts.into_iter().map(|Inst { result, op, .. }| Inst::new(result, op)).collect(),
            terminator
        ),
        blocks[0]
    );

    let mut unit = Unit::new(vec![Function::new(symbol, linkage, origin, signature, blocks)]);
    unit.verify(&Nothing).unwrap();
    let Metadata { definitions, callees, imports, globals, shapes, .. } = unit.metadata();
    assert!(callees == unit.callees() && imports.is_empty() && globals.is_empty() && shapes.is_empty());
    let Definition { symbol, linkage: Linkage::Public | Linkage::Local, origin, signature, .. } = &definitions[0]
    else {
        panic!()
    };
    assert!(symbol.path == *origin && signature.params[0].1 != Ownership::Borrowed && signature.result.is_some());

    let mut visits = unit.insts().count() + unit.insts_mut().count();
    let function = &mut unit.functions[0];
    visits += function.insts().count() + function.insts_mut().count();
    let Block { insts, terminator, .. } = &mut function.blocks[0];
    insts[0].op.for_each_operand(|Value(number)| visits += usize::from(number < Value::LIMIT));
    insts[0].op.for_each_operand_mut(|_| visits += 1);
    terminator.for_each_operand(|_| visits += 1);
    terminator.for_each_operand_mut(|_| visits += 1);
    terminator.for_each_successor(|BlockId(_)| visits += 1);
    terminator.for_each_successor_mut(|_| visits += 1);
    assert_eq!((visits, Function::ENTRY, Function::EXPORT_ATTRIBUTE), (14, "std.entry", "export"));
}

#[test]
#[rustfmt::skip]
fn each_bir_node_has_its_fields() {
    use bir::{Abi, BinaryOp, Const, Helper::*, Import, Op::*, Target, Terminator::*, UnaryOp};
    let unit: bir::Unit = include_str!("files/ir/every_node.bir").parse().unwrap();
    assert!(unit.insts().all(|inst| matches!(inst.op,
        Const(Const::Bool(_) | Const::Int(_) | Const::Float(_) | Const::Immediate(_) | Const::String(_) | Const::Text(_))
        | Unary(_, _) | Binary(_, _, _) | Cast(_) | Bitcast(_) | Call { callee: _, args: _ } | CallClosure { closure: _, args: _ }
        | CallImport { import: Import { abi: Abi::C | Abi::Wasi, .. }, args: _ } | New { tag: _, fields: _ } | Tag(_)
        | Field { object: _, shape: _, index: _ } | SetField { object: _, shape: _, index: _, value: _ }
        | Closure { function: _, captures: _ } | Capture { closure: _, shape: _, index: _ } | ArrayNew { element: _, capacity: _ }
        | ArrayLen(_) | ArrayCapacity(_) | ArraySetLen { array: _, len: _ } | ArrayGet { array: _, index: _ }
        | ArraySet { array: _, index: _, value: _ } | ArrayData(_) | Load(_) | Store { address: _, value: _ } | GlobalGet(_)
        | GlobalSet(_, _) | RuntimeState | StackAddress | CheckStack | bir::Op::Retain(_) | bir::Op::Release(_)
    )));
    assert!(unit.functions.iter().flat_map(|function| &function.blocks).all(|block| matches!(block.terminator,
        Jump(Target { block: _, args: _, .. }) | Branch { condition: _, then: _, otherwise: _ } | Switch { value: _, cases: _, default: _ }
        | Return(_) | TailCall { callee: _, args: _ } | TailCallClosure { closure: _, args: _ } | Unreachable
    )));
    let _: (cir::UnaryOp, cir::BinaryOp) = (UnaryOp::Neg, BinaryOp::Add);
    for helper in [Start, Finish, Alloc, AllocArray, bir::Helper::Retain, bir::Helper::Release, StringEquals, ViewEquals, TrapIndex,
        TrapDivision, TrapRune, TrapMatch, TrapStack] {
        assert!(bir::Helper::ALL.contains(&helper) && helper.symbol().path.as_str().starts_with("std."));
    }
}

#[test]
fn objects_lie_where_back_ends_expect_them() {
    use bir::memory::*;
    let shape: bir::Shape = [bir::Type::Int(IntType::U8), bir::Type::Float(FloatType::F32), bir::Type::Object].into();
    let Placement { offsets, slots, bytes, .. } = Placement::of_object(&shape);
    assert_eq!((offsets, slots, bytes), (vec![16, 20, 8], 1, 24));
    assert_eq!(Placement::of_closure(&shape).header(3), 2 << 21 | 3);
    assert_eq!((size_of(bir::Type::Ptr), array_header(bir::Type::Object) >> 21), (8, MAX_SLOTS + 1));
    let offsets = [HEADER_OFFSET, FIELDS_OFFSET, ARRAY_LEN_OFFSET, ARRAY_CAPACITY_OFFSET, ARRAY_DATA_OFFSET];
    assert_eq!((offsets, RUNTIME_STATE_BYTES.min(4096)), ([4, 8, 8, 16, 24], 4096));
}
