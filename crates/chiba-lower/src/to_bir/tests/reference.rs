//! Evaluates CIR directly, as the standard for what lowered random programs must do.

use std::cell::RefCell;
use std::rc::Rc;

use chiba_ir::bir::Helper;
use chiba_ir::cir::{Const, Expr, ExprKind, Intrinsic, LocalId, LoopId, Param, Pattern, PatternKind, Statement};
use chiba_ir::{IntType, Name, Symbol};
use rustc_hash::FxHashMap;

use super::machine::arithmetic;
use super::{End, Program, Run};

#[derive(Clone)]
enum Datum<'a> {
    Const(Const),
    /// A tuple, an array or a variant.
    Parts(Option<&'a Name>, Rc<[Datum<'a>]>),
    Cell(Rc<RefCell<Datum<'a>>>),
    Closure(&'a [Param], &'a Expr, Rc<Scope<'a>>),
}

impl<'a> Datum<'a> {
    fn int(&self) -> i128 {
        match *self {
            Self::Const(Const::Int(value)) => value,
            Self::Const(Const::Bool(value)) => value.into(),
            _ => panic!("a number is needed"),
        }
    }

    fn parts(&self) -> &[Datum<'a>] {
        let Self::Parts(_, parts) = self else { panic!("parts are needed") };
        parts
    }
}

type Scope<'a> = FxHashMap<LocalId, Datum<'a>>;

enum Jump<'a> {
    Break(LoopId),
    Continue(LoopId),
    Return(Datum<'a>),
    Trap(Helper),
}

type Outcome<'a, T = Datum<'a>> = Result<T, Jump<'a>>;

struct Evaluator<'a> {
    program: &'a Program,
    notes: Vec<i128>,
}

pub fn run(program: &Program) -> Run {
    let mut evaluator = Evaluator { program, notes: Vec::new() };
    let end = match evaluator.call(&Symbol::new("main"), Vec::new()) {
        Ok(status) => End::Exit(status.int() & 0xFF),
        Err(Jump::Trap(trap)) => End::Trap(trap),
        Err(_) => panic!("a jump leaves its function"),
    };
    Run { notes: evaluator.notes, end }
}

fn tuple_position(name: &Name) -> usize {
    name.as_str()[1..].parse::<usize>().unwrap() - 1
}

fn fits<'a>(pattern: &Pattern, datum: &Datum<'a>, scope: &mut Scope<'a>) -> bool {
    if let PatternKind::Bind(local) | PatternKind::As(local, _) = pattern.kind {
        scope.insert(local, datum.clone());
    }
    match (&pattern.kind, datum) {
        (PatternKind::As(_, inner), _) => fits(inner, datum, scope),
        (PatternKind::Const(wanted), Datum::Const(constant)) => wanted == constant,
        (PatternKind::Fields(fields), Datum::Parts(_, parts)) => {
            fields.iter().all(|(name, field)| fits(field, &parts[tuple_position(name)], scope))
        }
        (PatternKind::Variant { name, args }, Datum::Parts(tag, parts)) => {
            *tag == Some(name) && args.iter().zip(&**parts).all(|(arg, part)| fits(arg, part, scope))
        }
        _ => true,
    }
}

impl<'a> Evaluator<'a> {
    fn call(&mut self, callee: &Symbol, args: Vec<Datum<'a>>) -> Outcome<'a> {
        let function = self.program.function(callee).unwrap();
        self.enter(&function.params, &function.body, Scope::default(), args)
    }

    fn enter(&mut self, params: &[Param], body: &'a Expr, mut scope: Scope<'a>, args: Vec<Datum<'a>>) -> Outcome<'a> {
        scope.extend(params.iter().map(|param| param.local).zip(args));
        self.eval(body, &mut scope).or_else(|jump| if let Jump::Return(datum) = jump { Ok(datum) } else { Err(jump) })
    }

    fn eval(&mut self, expr: &'a Expr, scope: &mut Scope<'a>) -> Outcome<'a> {
        match &expr.kind {
            ExprKind::Local(local) => Ok(scope[local].clone()),
            ExprKind::Closure { params, body } => Ok(Datum::Closure(params, body, scope.clone().into())),
            ExprKind::Block { statements, value } => {
                for statement in statements {
                    let (Statement::Let(_, value) | Statement::Expr(value)) = statement else { unreachable!() };
                    let datum = self.eval(value, scope)?;
                    if matches!(statement, Statement::Let(pattern, _) if !fits(pattern, &datum, scope)) {
                        return Err(Jump::Trap(Helper::TrapMatch));
                    }
                }
                self.eval(value, scope)
            }
            ExprKind::If { condition, then, otherwise } => {
                let branch = if self.eval(condition, scope)?.int() != 0 { then } else { otherwise };
                self.eval(branch, scope)
            }
            ExprKind::Match { value, arms } => {
                let datum = self.eval(value, scope)?;
                for arm in arms {
                    if fits(&arm.pattern, &datum, scope)
                        && arm.guard.as_ref().map_or(Ok(1), |guard| self.eval(guard, scope).map(|it| it.int()))? != 0
                    {
                        return self.eval(&arm.body, scope);
                    }
                }
                Err(Jump::Trap(Helper::TrapMatch))
            }
            ExprKind::Loop { id, body } => loop {
                match self.eval(body, scope) {
                    Err(Jump::Break(target)) if target == *id => return Ok(Datum::Const(Const::Unit)),
                    Err(Jump::Continue(target)) if target == *id => {}
                    other => drop(other?),
                }
            },
            _ => {
                let mut children = Vec::new();
                expr.for_each_child(|child| children.push(child));
                let operands = children.into_iter().map(|child| self.eval(child, scope)).collect::<Outcome<_>>()?;
                self.apply(&expr.kind, operands)
            }
        }
    }

    fn apply(&mut self, kind: &'a ExprKind, mut operands: Vec<Datum<'a>>) -> Outcome<'a> {
        Ok(match (kind, &operands[..]) {
            (ExprKind::Const(constant), _) => Datum::Const(constant.clone()),
            (ExprKind::Unary(..), [operand]) => Datum::Const(Const::Bool(operand.int() == 0)),
            (ExprKind::Binary(op, ..), [a, b]) => Datum::Const(match arithmetic(*op, a.int(), b.int()) {
                result if op.is_comparison() => Const::Bool(result != 0),
                result => Const::Int(IntType::I64.wrap(result)),
            }),
            (ExprKind::Call { callee, .. }, _) => self.call(callee, operands)?,
            (ExprKind::Apply { .. }, [Datum::Closure(params, body, scope), args @ ..]) => {
                self.enter(params, body, Scope::clone(scope), args.to_vec())?
            }
            (ExprKind::Intrinsic { op, .. }, _) => match (op, &operands[..]) {
                (Intrinsic::RefNew, [first]) => Datum::Cell(Rc::new(first.clone().into())),
                (Intrinsic::RefGet, [Datum::Cell(cell)]) => cell.borrow().clone(),
                (Intrinsic::RefSet, [Datum::Cell(cell), new]) => {
                    cell.replace(new.clone());
                    new.clone()
                }
                (Intrinsic::ArrayGet, [array, index]) => array.parts()[index.int() as usize].clone(),
                _ => Datum::Const(Const::Unit),
            },
            (ExprKind::Foreign { .. }, [note]) => {
                self.notes.push(note.int());
                Datum::Const(Const::Unit)
            }
            (ExprKind::Tuple(_) | ExprKind::Array(_), _) => Datum::Parts(None, operands.into()),
            (ExprKind::Variant { name, .. }, _) => Datum::Parts(Some(name), operands.into()),
            (ExprKind::Field { name, .. }, [base]) => base.parts()[tuple_position(name)].clone(),
            (ExprKind::Update { fields, .. }, [base, new]) => {
                let mut parts = base.parts().to_vec();
                parts[tuple_position(&fields[0].0)] = new.clone();
                Datum::Parts(None, parts.into())
            }
            (ExprKind::Break(id), _) => return Err(Jump::Break(*id)),
            (ExprKind::Continue(id), _) => return Err(Jump::Continue(*id)),
            (ExprKind::Return(_), _) => return Err(Jump::Return(operands.remove(0))),
            (ExprKind::Attributed { .. }, _) => operands.remove(0),
            _ => panic!("no random program holds {kind:?}"),
        })
    }
}
