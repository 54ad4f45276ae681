//! The value of an expression, and its effects.

use super::executor::{Executor, Outcome};
use super::operators::{common_type, escape, mismatch};
use super::state::State;
use super::value::is_null;
use super::value::{Known, ObjectId, Pointer, Value};
use crate::bounds::symbols::{Dependencies, Poly};
use crate::contract::{Binary, Unary};
use crate::flow::{confinement, uncovered};
use crate::text::{Problem, Token};
use crate::tree::{
    Assumptions, Builtin, Cause, Constant, DeclarationId, ExprId, ExprKind, Link, Meaning, Operand,
    Space, Ty,
};

impl Executor<'_, '_> {
    pub fn evaluate(&mut self, expr: ExprId) -> Outcome<Value> {
        let id = self.tree.without_parens(expr);
        let (at, typed) = (self.tree.token_of(id), &self.typing[id]);
        self.enter(at)?;
        // Each arm is a single call, so that this frame, which recurs, stays small.
        let value = match (&self.tree[id].kind, &typed.meaning) {
            (ExprKind::Name, Meaning::Variable(_))
            | (ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Member { .. }, _) => {
                self.read(id)
            }
            (ExprKind::Literal | ExprKind::Name, _) => self.constant(id),
            (ExprKind::Measure(operand), _) => self.measure(id, *operand),
            (ExprKind::Plus(operand), _) => self.promoted(*operand, at),
            (ExprKind::Unary(op, operand), _) => self.prefixed(id, *op, *operand),
            (ExprKind::Binary(..), _) => {
                let (first, links) = self.tree.chain(id);
                self.chain(first, &links)
            }
            (ExprKind::Assign(op, target, source), _) => self.assign(id, *op, *target, *source),
            (
                ExprKind::Step {
                    op,
                    target,
                    is_postfix,
                },
                _,
            ) => self.step(id, *op, *target, *is_postfix),
            (ExprKind::Select(test, Some(yes), no), _) => self.conditional([*test, *yes, *no], at),
            (ExprKind::Comma(all), _) => all
                .iter()
                .try_fold(Value::void(), |_, &next| self.evaluate(next)),
            (ExprKind::Cast(_, operand), _) => self.cast(&typed.ty, *operand, at),
            (ExprKind::Vector(_, parts), _) => self
                .operands(parts)
                .and_then(|parts| self.vector(&typed.ty, parts, at)),
            (ExprKind::Compound(ty), _) => self.literal(*ty, at),
            (ExprKind::AddressOf(operand), _) => self.address_of(*operand),
            (ExprKind::Call(_, args), Meaning::Function(name)) => self
                .operands(args)
                .and_then(|args| self.call(*name, args, at)),
            (ExprKind::Call(_, args), Meaning::Builtin(Builtin::Printf | Builtin::Hint, _)) => {
                self.ignored(id, args, at)
            }
            (ExprKind::Call(_, args), Meaning::Builtin(builtin, form)) => self
                .operands(args)
                .and_then(|args| self.builtin(id, *builtin, form, args, at)),
            _ => Err(uncovered(&at, "this expression")),
        };
        self.depth -= 1;
        match self.typing.conversions.get(&expr) {
            Some(Ty::Sampler) => value.map(|_| self.sampler(expr)),
            _ => value.and_then(|value| self.across_spaces(expr, value)),
        }
    }

    /// Refuses a pointer whose change of address space a driver may get wrong. On NVIDIA, a null one
    /// that becomes or leaves a `local` one is null no longer.
    fn across_spaces(&self, id: ExprId, value: Value) -> Outcome<Value> {
        let Some(crossing) = self.typing.crossings.get(&id) else {
            return Ok(value);
        };
        let may_be_null = matches!(&value.lanes[0].known, Known::Pointer(own) if own.may_be_null());
        if (may_be_null && [crossing.from, crossing.to].contains(&Space::Local))
            || (crossing.cause == Cause::Difference && crossing.from != Space::Global)
        {
            let message = "drivers may not keep this pointer as it changes its address space";
            return Err(Problem::at(&self.tree[id].at, message));
        }
        Ok(value)
    }

    /// The sampler that an integer stands for.
    fn sampler(&self, modes: ExprId) -> Value {
        let known = Known::Sampler(Poly::int(confinement(self.definitions.program, modes)));
        Value::single(Ty::Sampler, known, Dependencies::NONE)
    }

    /// A literal, a size, an enumerator, or one of the compiler's macros.
    fn constant(&mut self, id: ExprId) -> Outcome<Value> {
        let (at, typed, none) = (&self.tree[id].at, &self.typing[id], Dependencies::NONE);
        let ty = typed.ty.clone();
        Ok(match (typed.constant, &typed.meaning) {
            _ if typed.is_null() && matches!(ty, Ty::Pointer(_)) => {
                Value::single(ty, Known::Pointer(Pointer::to(ObjectId::NULL)), none)
            }
            _ if !ty.is_arithmetic() => return Err(uncovered(at, "this expression")),
            // Its value is the driver's to choose.
            (Constant::Integer(_, rests_on), Meaning::Macro)
                if rests_on != Assumptions::default() =>
            {
                self.any_value(ty, none)
            }
            (Constant::Integer(value, _), _) => Value::integer(ty, Poly::int(value), none),
            _ => self.any_value(ty, none),
        })
    }

    fn measure(&mut self, id: ExprId, operand: Operand) -> Outcome<Value> {
        let ty = match operand {
            Operand::Type(ty) => self
                .typing
                .declared(self.tree.sole(ty))
                .map(|declared| &declared.ty.ty),
            Operand::Value(value) => Some(&self.typing[value].ty),
        };
        match self.typing[id].as_integer().is_some() && ty.is_some_and(Ty::has_fixed_size) {
            true => self.constant(id),
            false => Err(Problem::at(
                &self.tree[id].at,
                "the size of this may depend on the device",
            )),
        }
    }

    /// A call that touches no memory. The condition of `__builtin_assume` is not even evaluated.
    fn ignored(&mut self, call: ExprId, args: &[ExprId], at: Token) -> Outcome<Value> {
        let is_evaluated = |arg: &ExprId| {
            !matches!(
                self.tree[self.tree.without_parens(*arg)].kind,
                ExprKind::Strings(_)
            )
        };
        let args: Vec<_> = args.iter().copied().filter(is_evaluated).collect();
        if self.definitions.program.text(&at) != "__builtin_assume" {
            self.operands(&args)?;
        }
        Ok(self.any_value(self.typing[call].ty.clone(), Dependencies::DATA))
    }

    fn prefixed(&mut self, id: ExprId, op: Unary, operand: ExprId) -> Outcome<Value> {
        let value = self.evaluate(operand)?;
        let result = self.unary(op, value, self.tree[id].at)?;
        self.operated(id, &result);
        Ok(result)
    }

    fn promoted(&mut self, operand: ExprId, at: Token) -> Outcome<Value> {
        let value = self.evaluate(operand)?;
        self.binary(
            Binary::Add,
            value,
            Value::integer(Ty::INT, Poly::ZERO, Dependencies::NONE),
            at,
        )
    }

    fn literal(&mut self, ty: DeclarationId, at: Token) -> Outcome<Value> {
        let variable = self.definitions.variable(self.tree.sole(ty), at)?;
        self.compound(&variable)
    }

    fn read(&mut self, expr: ExprId) -> Outcome<Value> {
        let place = self.place(expr)?;
        self.load(&place)
    }

    fn cast(&mut self, ty: &Ty, operand: ExprId, at: Token) -> Outcome<Value> {
        let value = self.evaluate(operand)?;
        if let (Known::Pointer(pointer), Ty::Pointer(pointee)) = (&value.lanes[0].known, ty)
            && let Some(space) = pointee.qualifiers.space
        {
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
        // The address space of a pointer in memory is not followed.
        if matches!(ty, Ty::Pointer(inner) if matches!(inner.ty.element(), Ty::Pointer(_)))
            && !is_null(&value.lanes[0])
        {
            return Err(escape(at));
        }
        self.convert(value, ty, at)
    }

    fn address_of(&mut self, operand: ExprId) -> Outcome<Value> {
        let place = self.place(operand)?;
        self.address(&place, place.ty.clone())
    }

    /// Evaluates an operand that C may evaluate before, after or amid the uses since `start`.
    pub fn evaluate_beside(&mut self, start: usize, expr: ExprId) -> Outcome<Value> {
        let middle = self.touches.len();
        let value = self.evaluate(expr)?;
        self.keep_apart(start, middle, self.tree[expr].at)?;
        Ok(value)
    }

    fn operands(&mut self, exprs: &[ExprId]) -> Outcome<Vec<Value>> {
        let (start, mut values) = (self.touches.len(), Vec::with_capacity(exprs.len()));
        for &expr in exprs {
            values.push(self.evaluate_beside(start, expr)?);
        }
        Ok(values)
    }

    pub fn chain(&mut self, first: ExprId, rest: &[Link]) -> Outcome<Value> {
        let start = self.touches.len();
        let mut value = self.evaluate(first)?;
        for &Link {
            id,
            op,
            at,
            right: operand,
        } in rest
        {
            value = if matches!(op, Binary::And | Binary::Or)
                && !matches!(value.ty, Ty::Number(_, 2..))
            {
                self.logical(op, value, operand, at)?
            } else {
                let second = self.evaluate_beside(start, operand)?;
                let result = self.binary(op, value, second, at)?;
                if matches!(
                    op,
                    Binary::Add | Binary::Sub | Binary::Mul | Binary::Div | Binary::Rem
                ) {
                    self.operated(id, &result);
                }
                self.across_spaces(id, result)?
            };
        }
        Ok(value)
    }

    fn logical(&mut self, op: Binary, first: Value, second: ExprId, at: Token) -> Outcome<Value> {
        let first = self.split_on(first, at)?;
        let sides = self.connect(op, first, |executor| executor.branch(second))?;
        Ok(self.truth(sides, Ty::INT, 1))
    }

    fn assign(
        &mut self,
        id: ExprId,
        op: Option<Binary>,
        target: ExprId,
        source: ExprId,
    ) -> Outcome<Value> {
        let (start, at) = (self.touches.len(), self.tree[id].at);
        let place = self.place(target)?;
        let old = op.map(|_| self.load(&place)).transpose()?;
        let mut value = self.evaluate_beside(start, source)?;
        if let (Some(op), Some(old)) = (op, old) {
            value = self.binary(op, old, value, at)?;
            self.operated(id, &value);
        }
        let value = self.convert(value, &place.value_type(), at)?;
        let middle = self.touches.len();
        self.store(&place, &value)?;
        self.keep_store_apart(start, middle, at)?;
        Ok(value)
    }

    fn step(&mut self, id: ExprId, op: Binary, target: ExprId, gives_old: bool) -> Outcome<Value> {
        let (start, at) = (self.touches.len(), self.tree[id].at);
        let place = self.place(target)?;
        let old = self.load(&place)?;
        let new = self.binary(
            op,
            old.clone(),
            Value::integer(Ty::INT, Poly::int(1), Dependencies::NONE),
            at,
        )?;
        self.operated(id, &new);
        let new = self.convert(new, &old.ty, at)?;
        let middle = self.touches.len();
        self.store(&place, &new)?;
        self.keep_store_apart(start, middle, at)?;
        Ok(if gives_old { old } else { new })
    }

    fn conditional(&mut self, [test, yes, no]: [ExprId; 3], at: Token) -> Outcome<Value> {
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
        let is_literal_null = [yes, no].map(|arm| {
            self.typing[arm].is_null() && matches!(self.typing[arm].meaning, Meaning::Macro)
        });
        let mut sides = self.split_on(test, at)?;
        let yes = self.in_state(&mut sides.yes, |executor| executor.evaluate(yes))?;
        let no = self.in_state(&mut sides.no, |executor| executor.evaluate(no))?;
        let ty = match (&yes.ty, &no.ty) {
            (a, b) if a.as_number().is_some() && b.as_number().is_some() => {
                let (scalar, lanes) = common_type(a, b, at)?;
                Ty::Number(scalar, lanes)
            }
            (a, b) if a == b && (is_literal_null.contains(&true) || self.is_unambiguous(a)) => {
                a.clone()
            }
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

    /// Whether a compiler takes any two values of this type to have one type. A choice between
    /// pointers to two types points to `void`, and so moves by bytes.
    fn is_unambiguous(&self, ty: &Ty) -> bool {
        match ty.pointee().map(|own| &own.ty) {
            Some(Ty::Number(scalar, _)) => !self.typing.ambiguous_scalars.contains(scalar),
            // Their elements may differ in a qualifier.
            Some(Ty::Array(..) | Ty::OpenArray(_) | Ty::Pointer(_)) => false,
            _ => true,
        }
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
}
