//! The value of an expression, and its effects.

use std::rc::Rc;

use super::conditions::is_null;
use super::integers::is_float;
use super::operators::{common_type, escape, mismatch};
use super::state::State;
use super::value::{Known, ObjectId, Pointer, Value};
use super::{Executor, Outcome};
use crate::Scalar;
use crate::bounds::body::{Expr, ExprKind, Ty};
use crate::bounds::symbols::{Dependencies, Poly};
use crate::contract::Binary;
use crate::parse::Space;
use crate::text::{Problem, Token};

impl Executor<'_> {
    pub fn evaluate(&mut self, expr: &Expr) -> Outcome<Value> {
        self.enter(expr.at)?;
        let at = expr.at;
        // Each arm is a single call, so that this frame, which recurs, stays small.
        let value = match &expr.kind {
            ExprKind::Integer(_) | ExprKind::Opaque(_) | ExprKind::Mode(_) | ExprKind::Null => {
                Ok(self.constant(&expr.kind))
            }
            ExprKind::Variable(_)
            | ExprKind::Global(_)
            | ExprKind::Deref(_)
            | ExprKind::Index(..)
            | ExprKind::Member(..) => self.read(expr),
            ExprKind::Unary(op, operand) => self
                .evaluate(operand)
                .and_then(|value| self.unary(*op, value, at)),
            ExprKind::Chain(first, rest) => self.chain(first, rest),
            ExprKind::Assign(op, target, source) => self.assign(*op, target, source, at),
            ExprKind::Step(op, target, gives_old) => self.step(*op, target, *gives_old, at),
            ExprKind::Select(operands) => self.conditional(operands, at),
            ExprKind::Comma(all) => all
                .iter()
                .try_fold(Value::void(), |_, next| self.evaluate(next)),
            ExprKind::Cast(ty, space, operand) => self.cast(ty, *space, operand, at),
            ExprKind::Vector(ty, parts) => self
                .operands(parts)
                .and_then(|parts| self.vector(ty, parts, at)),
            ExprKind::Compound(declaration) => self.compound(declaration),
            ExprKind::SizeOf(operand) => self.size_of(operand),
            ExprKind::AddressOf(operand) => self.address_of(operand),
            ExprKind::Call(name, args) => self
                .operands(args)
                .and_then(|args| self.call(*name, args, at)),
            ExprKind::Builtin(builtin, args) => self
                .operands(args)
                .and_then(|args| self.builtin(*builtin, args, at)),
        };
        self.depth -= 1;
        value
    }

    fn constant(&mut self, kind: &ExprKind) -> Value {
        match *kind {
            ExprKind::Integer(integer) => Value::integer(
                Ty::Number(integer.ty, 1),
                Poly::int(integer.value),
                Dependencies::NONE,
            ),
            ExprKind::Opaque(scalar) => self.any_value(Ty::Number(scalar, 1), Dependencies::NONE),
            ExprKind::Mode(modes) => {
                Value::single(Ty::INT, Known::Modes(modes), Dependencies::NONE)
            }
            _ => Value::single(
                Ty::Pointer(Rc::new(Ty::Void)),
                Known::Pointer(Pointer::to(ObjectId::NULL)),
                Dependencies::NONE,
            ),
        }
    }

    fn read(&mut self, expr: &Expr) -> Outcome<Value> {
        let place = self.place(expr)?;
        self.load(&place)
    }

    fn cast(&mut self, ty: &Ty, space: Option<Space>, operand: &Expr, at: Token) -> Outcome<Value> {
        let value = self.evaluate(operand)?;
        if let (Known::Pointer(pointer), Some(space)) = (&value.lanes[0].known, space) {
            let is_foreign = |&target: &ObjectId| {
                target != ObjectId::NULL && self.objects[target.0].space != space
            };
            if space != Space::Generic && pointer.targets.iter().any(is_foreign) {
                return Err(Problem::at(
                    &at,
                    "this casts a pointer to another address space",
                ));
            }
        }
        // The address space of a pointer in memory is no part of its `Ty`.
        if matches!(ty, Ty::Pointer(inner) if matches!(inner.element(), Ty::Pointer(_)))
            && !is_null(&value.lanes[0])
        {
            return Err(escape(at));
        }
        self.convert(value, ty, at)
    }

    fn address_of(&mut self, operand: &Expr) -> Outcome<Value> {
        let place = self.place(operand)?;
        self.address(&place, Rc::new(place.ty.clone()))
    }

    /// Evaluates an operand that C may evaluate before, after or amid the uses since `start`.
    pub fn evaluate_beside(&mut self, start: usize, expr: &Expr) -> Outcome<Value> {
        let middle = self.touches.len();
        let value = self.evaluate(expr)?;
        self.keep_apart(start, middle, expr.at)?;
        Ok(value)
    }

    fn operands(&mut self, exprs: &[Expr]) -> Outcome<Vec<Value>> {
        let (start, mut values) = (self.touches.len(), Vec::with_capacity(exprs.len()));
        for expr in exprs {
            values.push(self.evaluate_beside(start, expr)?);
        }
        Ok(values)
    }

    pub fn chain(&mut self, first: &Expr, rest: &[(Binary, Token, Expr)]) -> Outcome<Value> {
        let start = self.touches.len();
        let mut value = self.evaluate(first)?;
        for (op, at, operand) in rest {
            value = if matches!(op, Binary::And | Binary::Or)
                && !matches!(value.ty, Ty::Number(_, 2..))
            {
                self.logical(*op, value, operand, *at)?
            } else {
                let second = self.evaluate_beside(start, operand)?;
                self.binary(*op, value, second, *at)?
            };
        }
        Ok(value)
    }

    fn logical(&mut self, op: Binary, first: Value, second: &Expr, at: Token) -> Outcome<Value> {
        let first = self.split_on(first, at)?;
        let sides = self.connect(op, first, |executor| executor.branch(second))?;
        Ok(self.truth(sides, Ty::INT, 1))
    }

    fn assign(
        &mut self,
        op: Option<Binary>,
        target: &Expr,
        source: &Expr,
        at: Token,
    ) -> Outcome<Value> {
        let start = self.touches.len();
        let place = self.place(target)?;
        let old = op.map(|_| self.load(&place)).transpose()?;
        let mut value = self.evaluate_beside(start, source)?;
        if let (Some(op), Some(old)) = (op, old) {
            value = self.binary(op, old, value, at)?;
        }
        let value = self.convert(value, &place.value_type(), at)?;
        let middle = self.touches.len();
        self.store(&place, &value)?;
        self.keep_store_apart(start, middle, at)?;
        Ok(value)
    }

    fn step(&mut self, op: Binary, target: &Expr, gives_old: bool, at: Token) -> Outcome<Value> {
        let start = self.touches.len();
        let place = self.place(target)?;
        let old = self.load(&place)?;
        let new = self.binary(
            op,
            old.clone(),
            Value::integer(Ty::INT, Poly::int(1), Dependencies::NONE),
            at,
        )?;
        let new = self.convert(new, &old.ty, at)?;
        let middle = self.touches.len();
        self.store(&place, &new)?;
        self.keep_store_apart(start, middle, at)?;
        Ok(if gives_old { old } else { new })
    }

    fn conditional(&mut self, [test, yes, no]: &[Expr; 3], at: Token) -> Outcome<Value> {
        let start = self.touches.len();
        let test = self.evaluate(test)?;
        if matches!(test.ty, Ty::Number(_, 2..)) {
            let (yes, no) = (
                self.evaluate_beside(start, yes)?,
                self.evaluate_beside(start, no)?,
            );
            return self.select(no, yes, test, at);
        }
        // Any other pointer to `void` would make the result one too.
        let is_literal_null = [yes, no].map(|arm| matches!(arm.kind, ExprKind::Null));
        let mut sides = self.split_on(test, at)?;
        let yes = self.in_state(&mut sides.yes, |executor| executor.evaluate(yes))?;
        let no = self.in_state(&mut sides.no, |executor| executor.evaluate(no))?;
        let ty = match (&yes.ty, &no.ty) {
            (a, b) if a.as_number().is_some() && b.as_number().is_some() => {
                let (scalar, lanes) = common_type(a, b, at)?;
                Ty::Number(scalar, lanes)
            }
            (a, b) if a == b => a.clone(),
            (_, pointer @ Ty::Pointer(_)) if is_literal_null[0] => pointer.clone(),
            (pointer @ Ty::Pointer(_), _) if is_literal_null[1] => pointer.clone(),
            (pointer @ Ty::Pointer(_), Ty::Number(_, 1))
            | (Ty::Number(_, 1), pointer @ Ty::Pointer(_)) => pointer.clone(),
            _ => return Err(mismatch(at)),
        };
        let yes = self.in_state(&mut sides.yes, |executor| executor.convert(yes, &ty, at))?;
        let no = self.in_state(&mut sides.no, |executor| executor.convert(no, &ty, at))?;
        Ok(self.reunite(sides, yes, no))
    }

    fn in_state<T>(
        &mut self,
        state: &mut State,
        action: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        std::mem::swap(&mut self.state, state);
        let result = action(self);
        std::mem::swap(&mut self.state, state);
        result
    }

    /// A vector from one scalar, or from scalars and vectors with as many lanes in all.
    pub fn vector(&mut self, ty: &Ty, mut parts: Vec<Value>, at: Token) -> Outcome<Value> {
        let &Ty::Number(scalar, count) = ty else {
            return Err(mismatch(at));
        };
        if parts.len() == 1 {
            return self.convert(parts.remove(0), ty, at);
        }
        let mut lanes = Vec::new();
        for part in parts {
            let (_, width) = part.ty.as_number().ok_or(mismatch(at))?;
            lanes.extend(self.convert(part, &Ty::Number(scalar, width), at)?.lanes);
        }
        if lanes.len() != count as usize {
            return Err(mismatch(at));
        }
        Ok(Value {
            ty: ty.clone(),
            lanes,
        })
    }

    fn size_of(&mut self, operand: &Expr) -> Outcome<Value> {
        let mut unevaluated = State::DEAD;
        let ty = self
            .in_state(&mut unevaluated, |executor| executor.place(operand))?
            .value_type();
        let is_stored = matches!(
            operand.kind,
            ExprKind::Variable(_)
                | ExprKind::Global(_)
                | ExprKind::Deref(_)
                | ExprKind::Index(..)
                | ExprKind::Member(..)
        );
        // The device decides how wide a pointer and a literal such as `1.0` are.
        let is_open = |(scalar, _): (Scalar, u8)| is_float(scalar) && !is_stored;
        if ty.as_number().is_some_and(is_open) || !ty.has_fixed_size() {
            return Err(Problem::at(
                &operand.at,
                "the size of this may depend on the device",
            ));
        }
        Ok(Value::integer(
            Ty::SIZE,
            Poly::int(ty.size() as i128),
            Dependencies::NONE,
        ))
    }
}
