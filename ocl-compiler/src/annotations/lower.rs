//! C's operators as the steps that a launch evaluates.
//!
//! A step never fails, so an operator that can becomes a choice between its result and a fault.

use crate::contract::{Binary, Calc, Fault, Operation, Slot, Step, Unary};

/// A part of an expression.
#[derive(Clone, Copy)]
pub(super) enum Value {
    /// It is known now, and has no step yet.
    Constant(Result<i128, Fault>),
    Step(Slot),
}

impl Value {
    pub(super) const fn int(value: i128) -> Self {
        match value {
            Step::UNKNOWN => Self::Constant(Err(Fault::Overflow)),
            _ => Self::Constant(Ok(value)),
        }
    }
}

/// The steps of one expression so far.
#[derive(Default)]
pub(super) struct Steps(Vec<Step>);

impl Steps {
    /// The steps of an expression, whose value is that of the last.
    pub(super) fn finish(mut self, root: Value) -> Vec<Step> {
        let slot = self.slot(root);
        debug_assert_eq!(slot as usize + 1, self.0.len());
        self.0
    }

    pub(super) fn push(&mut self, step: Step) -> Value {
        self.0.push(step);
        Value::Step(self.0.len() as Slot - 1)
    }

    pub(super) fn unary(&mut self, op: Unary, a: Value) -> Value {
        match op {
            Unary::Neg => self.apply(Calc::Sub, Value::int(0), a),
            Unary::Not => self.apply(Calc::Equal, a, Value::int(0)),
            Unary::BitNot => self.apply(Calc::Xor, a, Value::int(-1)),
        }
    }

    pub(super) fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let calc = match op {
            Binary::Add => Calc::Add,
            Binary::Sub => Calc::Sub,
            Binary::Mul => Calc::Mul,
            Binary::BitAnd => Calc::And,
            Binary::BitOr => Calc::Or,
            Binary::BitXor => Calc::Xor,
            Binary::Min => Calc::Min,
            Binary::Max => Calc::Max,
            Binary::Lt => Calc::Less,
            Binary::Le => Calc::AtMost,
            Binary::Eq => Calc::Equal,
            Binary::Ne => Calc::Unequal,
            Binary::Gt => return self.apply(Calc::Less, b, a),
            Binary::Ge => return self.apply(Calc::AtMost, b, a),
            Binary::Div => return self.divide(Calc::Quot, a, b),
            Binary::Rem => return self.divide(Calc::Rem, a, b),
            Binary::Shl => return self.shift(Calc::Mul, a, b),
            Binary::Shr => return self.shift(Calc::Floor, a, b),
            Binary::And => {
                let b = self.truth(b);
                return self.select(a, b, Value::int(0));
            }
            Binary::Or => {
                let b = self.truth(b);
                return self.select(a, Value::int(1), b);
            }
        };
        self.apply(calc, a, b)
    }

    pub(super) fn select(&mut self, test: Value, a: Value, b: Value) -> Value {
        if let [
            Value::Constant(test),
            Value::Constant(a),
            Value::Constant(b),
        ] = [test, a, b]
        {
            return Value::Constant(test.and_then(|test| if test != 0 { a } else { b }));
        }
        let [test, a, b] = [test, a, b].map(|value| self.slot(value));
        self.push(Step::Operation(Operation::Select(test, a, b)))
    }

    /// 1 where `value` is not 0.
    fn truth(&mut self, value: Value) -> Value {
        use Calc::{AtMost, Equal, Less, Unequal};
        if let Value::Step(slot) = value
            && let Step::Operation(Operation::Apply(Less | AtMost | Equal | Unequal, ..)) =
                self.0[slot as usize]
        {
            return value;
        }
        self.apply(Unequal, value, Value::int(0))
    }

    fn divide(&mut self, calc: Calc, a: Value, b: Value) -> Value {
        let result = self.apply(calc, a, b);
        match b {
            Value::Constant(Ok(divisor)) if divisor != 0 => result,
            _ => self.select(b, result, Value::Constant(Err(Fault::DivisionByZero))),
        }
    }

    /// Multiplies or divides by two to the power of `count`. One step's power goes up to 64, and two
    /// make one that leaves nothing of any value.
    fn shift(&mut self, calc: Calc, a: Value, count: Value) -> Value {
        let power = self.apply(Calc::Shl, Value::int(1), count);
        if let Value::Constant(Ok(0..=64)) = count {
            return self.apply(calc, a, power);
        }
        let rest = self.apply(Calc::Sub, count, Value::int(64));
        let shifted = if calc == Calc::Mul {
            let power = self.apply(Calc::Shl, power, rest);
            self.apply(calc, a, power)
        } else {
            let (first, power) = (
                self.apply(calc, a, power),
                self.apply(Calc::Shl, Value::int(1), rest),
            );
            self.apply(calc, first, power)
        };
        let is_negative = self.apply(Calc::Less, count, Value::int(0));
        self.select(is_negative, Value::Constant(Err(Fault::Overflow)), shifted)
    }

    fn apply(&mut self, calc: Calc, a: Value, b: Value) -> Value {
        match (a, b) {
            (Value::Constant(Ok(a)), Value::Constant(Ok(b))) => Value::int(calc.apply(a, b)),
            (Value::Constant(a), Value::Constant(b)) => Value::Constant(a.and(b)),
            _ => {
                let [a, b] = [a, b].map(|value| self.slot(value));
                self.push(Step::Operation(Operation::Apply(calc, a, b)))
            }
        }
    }

    fn slot(&mut self, value: Value) -> Slot {
        match value {
            Value::Step(slot) => return slot,
            Value::Constant(constant) => self.0.push(constant.map_or_else(Step::Fault, Step::Int)),
        }
        self.0.len() as Slot - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::{Expr, Facts, NdRange, Property};

    /// The value of what `build` makes of operands that are constants, or else arguments.
    fn value_of(
        operands: [(i128, bool); 2],
        build: impl FnOnce(&mut Steps, [Value; 2]) -> Value,
    ) -> Option<i128> {
        let mut steps = Steps::default();
        let given = [0, 1].map(|index| match operands[index] {
            (value, true) => Value::int(value),
            _ => steps.push(Step::Param(index, Property::VALUE)),
        });
        let root = build(&mut steps, given);
        let args = operands.map(|(value, _)| Facts::integer(value));
        let range = NdRange {
            rank: 1,
            offset: [0; 3],
            global: [1; 3],
            local: [1; 3],
        };
        let expr = Expr {
            text: "".into(),
            steps: steps.finish(root).into(),
        };
        expr.evaluate(&args, &range).ok()
    }

    #[test]
    fn every_operator_gives_what_it_gives_over_the_integers() {
        use Binary::*;
        let edges = [
            0,
            1,
            2,
            7,
            63,
            64,
            65,
            126,
            127,
            128,
            200,
            1 << 31,
            1 << 126,
            i128::MAX,
        ];
        let edges: Vec<i128> = edges.into_iter().flat_map(|edge| [edge, -edge]).collect();
        let binary = [
            Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor, Lt, Le, Gt, Ge, Eq, Ne, And,
            Or, Min, Max,
        ];
        let held =
            |result: Result<i128, Fault>| result.ok().filter(|&value| value != Step::UNKNOWN);
        for (&a, &b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
            for form in 0..4 {
                let operands = [(a, form & 1 != 0), (b, form & 2 != 0)];
                for op in binary {
                    let expected = op.apply(a, if op == Shr { b.min(127) } else { b });
                    let found = value_of(operands, |steps, [a, b]| steps.binary(op, a, b));
                    assert_eq!(found, held(expected), "{op:?} {operands:?}");
                }
                for op in [Unary::Neg, Unary::Not, Unary::BitNot] {
                    let found = value_of(operands, |steps, [a, _]| steps.unary(op, a));
                    assert_eq!(found, held(op.apply(a)), "{op:?} {operands:?}");
                }
            }
        }
    }
}
