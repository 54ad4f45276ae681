//! An annotation's expression.

use super::facts::{Facts, NdRange, Property, WorkSize};
use super::list::{List, Text};
use super::operator::Fault;
use super::step::{Operation, Step};

/// An integer expression over a launch. As in C, a fault in an operand that `&&`, `||` or `?:`
/// passes over does not count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    /// As the user wrote it.
    pub text: Text,
    /// The last has its value. Every parameter and work size that the text names has one.
    pub(crate) steps: List<Step>,
}

impl Expr {
    pub(crate) fn of_constant(value: i128) -> Self {
        Self {
            text: value.to_string().into(),
            steps: vec![Step::Int(value)].into(),
        }
    }

    /// Its value, if it names no parameter and no work size.
    pub fn constant(&self) -> Option<i128> {
        match *self.steps {
            [Step::Int(value)] => Some(value),
            _ => None,
        }
    }

    /// The indices of the parameters that it names.
    pub(crate) fn params(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().filter_map(|step| match step {
            Step::Param(index, _) => Some(*index),
            _ => None,
        })
    }

    /// The work sizes that it names.
    pub fn work_sizes(&self) -> impl Iterator<Item = WorkSize> {
        self.steps.iter().filter_map(|step| match step {
            Step::Work(size, _) => Some(*size),
            _ => None,
        })
    }

    /// Its value for one set of arguments, outside any launch.
    pub fn evaluate(&self, args: &[Facts], range: &NdRange) -> Result<i128, Fault> {
        let property = |index: usize, property| args[index].get(property);
        self.outcome(&self.values(property, |size, axis| range.size(size, axis)))
    }

    /// The value of each of its steps.
    pub(super) fn values(
        &self,
        property: impl Fn(usize, Property) -> i128,
        size: impl Fn(WorkSize, usize) -> i128,
    ) -> Vec<i128> {
        let mut values = Vec::with_capacity(self.steps.len());
        for step in &*self.steps {
            values.push(step.evaluate(&property, &size, &values));
        }
        values
    }

    /// The last of its values, or the fault that it was unknown for.
    pub(super) fn outcome(&self, values: &[i128]) -> Result<i128, Fault> {
        let mut slot = values.len() - 1;
        while values[slot] == Step::UNKNOWN {
            let is_unknown = |slot| values[slot as usize] == Step::UNKNOWN;
            slot = match self.steps[slot] {
                Step::Fault(fault) => return Err(fault),
                Step::Operation(operation) => match operation {
                    _ if is_unknown(operation.operands()[0]) => operation.operands()[0],
                    Operation::Apply(_, _, b) if is_unknown(b) => b,
                    Operation::Select(test, a, _) if values[test as usize] != 0 => a,
                    Operation::IfNegative(test, a, _) if values[test as usize] < 0 => a,
                    Operation::Select(.., b) | Operation::IfNegative(.., b) => b,
                    Operation::Apply(..) => return Err(Fault::Overflow),
                },
                _ => return Err(Fault::Overflow),
            } as usize;
        }
        Ok(values[slot])
    }
}
