//! Lowers the making and reading of tuples, records, variants, arrays and closures.

use std::rc::Rc;

use chiba_ir::bir::memory::MAX_SLOTS;
use chiba_ir::bir::{self, Const, Op, Value};
use chiba_ir::cir::{Expr, ExprKind, LocalId, Param};
use chiba_ir::{IntType, Name, Symbol, Type};

use super::emitter::Flow;
use super::escape::{as_local, bare, is_literal_aggregate};
use super::function::{Binding, Captures, Code, Lowering};
use super::layouts::{Aggregate, Form, count_objects};
use super::scalar::U64;

/// The members of a tuple or a record, in the order of its type.
pub struct Members<T = Option<Value>> {
    pub aggregate: Rc<Aggregate>,
    pub values: Vec<T>,
}

/// How an array or a pointer holds a `ty`: as a byte that nothing touches, if it takes no room.
pub fn element_type(ty: &Type) -> bir::Type {
    bir::Type::of(ty).unwrap_or(bir::Type::Int(IntType::U8))
}

impl<'a> Lowering<'a, '_> {
    pub fn aggregate(&mut self, ty: &Type) -> Flow<Rc<Aggregate>> {
        let aggregate = self.layouts.aggregate(ty);
        self.or_fail(aggregate)
    }

    pub fn object(&mut self, tag: u16, fields: Vec<Value>) -> Value {
        let op = if fields.is_empty() { Op::Const(Const::Immediate(tag)) } else { Op::New { tag, fields } };
        self.out.emit(bir::Type::Object, op)
    }

    pub fn read_member(&mut self, object: Value, form: &Form, position: usize) -> Option<Value> {
        let index = (*form.fields.get(position)?)?;
        Some(self.out.emit(form.shape[index as usize], Op::Field { object, shape: form.shape.clone(), index }))
    }

    /// Evaluates a literal tuple or record without making its object.
    pub fn members(&mut self, literal: &'a Expr) -> Flow<Members> {
        self.members_by(literal, Self::value)
    }

    pub fn members_by<T>(
        &mut self,
        literal: &'a Expr,
        mut evaluate: impl FnMut(&mut Self, &'a Expr) -> Flow<T>,
    ) -> Flow<Members<T>> {
        let literal = bare(literal);
        let mut listed = Vec::new();
        literal.for_each_child(|member| listed.push(member));
        let mut values = listed.into_iter().map(|member| evaluate(self, member)).collect::<Flow<Vec<_>>>()?;
        let aggregate = self.aggregate(&literal.ty)?;
        if let ExprKind::Record(fields) = &literal.kind {
            let positions = fields.iter().map(|(name, _)| aggregate.position(name)).collect::<Result<Vec<_>, _>>();
            let mut placed: Vec<_> = self.or_fail(positions)?.into_iter().zip(values).collect();
            placed.sort_unstable_by_key(|&(position, _)| position);
            values = placed.into_iter().map(|(_, value)| value).collect();
        }
        Ok(Members { aggregate, values })
    }

    pub fn variant(&mut self, name: &Name, args: &'a [Expr], ty: &Type) -> Flow<Value> {
        let fields = self.operands(args)?;
        let tag = self.aggregate(ty)?.position(name);
        let tag = self.or_fail(tag)?;
        Ok(self.object(tag as u16, fields))
    }

    pub fn field(&mut self, base: &'a Expr, name: &Name) -> Flow<Option<Value>> {
        if let Some(members) = self.unallocated_members(base)? {
            let position = self.or_fail(members.aggregate.position(name))?;
            return self.require(members.values.get(position).copied());
        }
        let object = self.operand(base)?;
        let aggregate = self.aggregate(&base.ty)?;
        self.read_named(object, &aggregate, name)
    }

    pub fn update(&mut self, base: &'a Expr, changes: &'a [(Name, Expr)], ty: &Type) -> Flow<Value> {
        let object = self.operand(base)?;
        let changed = changes.iter().map(|(_, value)| self.value(value)).collect::<Flow<Vec<_>>>()?;
        let (old, new) = (self.aggregate(&base.ty)?, self.aggregate(ty)?);
        let mut given = vec![None; new.names.len()];
        for ((name, _), value) in changes.iter().zip(changed) {
            given[self.or_fail(new.position(name))?] = Some(value);
        }
        let mut fields = Vec::with_capacity(given.len());
        for (name, given) in new.names.iter().zip(given) {
            fields.extend(given.map_or_else(|| self.read_named(object, &old, name), Ok)?);
        }
        Ok(self.object(0, fields))
    }

    pub fn array(&mut self, elements: &'a [Expr], ty: &Type) -> Flow<Value> {
        // Storing each element as it is made keeps few values alive, but a jump or a shift would leak those stored.
        let early = if elements.iter().any(may_jump_out) { Some(self.operands(elements)?) } else { None };
        let element = self.array_element(ty)?;
        let len = self.out.constant(U64, Const::Int(elements.len() as i128));
        let array = self.out.emit(bir::Type::Object, Op::ArrayNew { element, capacity: len });
        for (position, expr) in elements.iter().enumerate() {
            let value = match &early {
                Some(values) => values.get(position).copied(),
                None => self.value(expr)?,
            };
            if let Some(value) = value {
                let index = self.out.constant(U64, Const::Int(position as i128));
                self.out.perform(Op::ArraySet { array, index, value });
            }
        }
        if !elements.is_empty() {
            self.out.perform(Op::ArraySetLen { array, len });
        }
        Ok(array)
    }

    pub fn array_element(&mut self, array: &Type) -> Flow<bir::Type> {
        self.require(if let Type::Array(element) = array { Some(element_type(element)) } else { None })
    }

    pub fn closure(&mut self, params: &'a [Param], body: &'a Expr, ty: &'a Type) -> Flow<Value> {
        let result = self.require(if let Type::Function(signature) = ty { Some(&signature.result) } else { None })?;
        let (mut locals, mut values) = (Vec::new(), Vec::new());
        for local in self.captured_by(body) {
            let value = self.local(local)?;
            locals.push((local, value.map(|_| values.len() as u32)));
            values.extend(value);
        }
        let shape: bir::Shape = values.iter().map(|&value| self.out.type_of(value)).collect();
        // The code takes one slot.
        let (objects, limit) = (count_objects(&shape), MAX_SLOTS as usize - 1);
        if objects > limit {
            return Err(self.fail(format!("a closure captures {objects} objects, and the limit is {limit}")));
        }

        let path = format!("{}#{}", self.definition.path, self.codes.len() - 1);
        let symbol = Symbol::instance(path.as_str(), self.definition.type_args.clone());
        let captures = Some(Captures { locals, shape });
        self.codes.push(Code { symbol: symbol.clone(), captures, params, result, body });
        Ok(self.out.emit(bir::Type::Object, Op::Closure { function: symbol, captures: values }))
    }

    /// Each local is bound in one place, so those that are known out here are not the closure's own.
    fn captured_by(&self, body: &Expr) -> Vec<LocalId> {
        let mut captured = Vec::new();
        body.walk(&mut |expr| {
            if let ExprKind::Local(local) = expr.kind
                && self.locals.contains_key(&local)
            {
                captured.push(local);
            }
        });
        captured.sort_unstable();
        captured.dedup();
        captured
    }

    fn unallocated_members(&mut self, expr: &'a Expr) -> Flow<Option<Rc<Members>>> {
        if is_literal_aggregate(expr) {
            return Ok(Some(self.members(expr)?.into()));
        }
        let binding = as_local(expr).and_then(|local| self.locals.get(&local));
        Ok(if let Some(Binding::Members(members)) = binding { Some(members.clone()) } else { None })
    }

    fn read_named(&mut self, object: Value, aggregate: &Aggregate, name: &Name) -> Flow<Option<Value>> {
        let position = self.or_fail(aggregate.position(name))?;
        Ok(self.read_member(object, &aggregate.forms[0], position))
    }
}

fn may_jump_out(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |inner| found |= matches!(inner.ty, Type::Never) || matches!(inner.kind, ExprKind::Shift { .. }));
    found
}
