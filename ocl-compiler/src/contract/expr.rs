//! Integer expressions over a launch, evaluated without overflow and without allocation.

use std::ops::Range;

use super::{List, Text};

/// What rules can know of one argument.
///
/// | Argument | 0 | 1 | 2 | 3 |
/// |---|---|---|---|---|
/// | integer, or vector of them | value, or lane 0 | lane 1 | lane 2 | lane 3 |
/// | buffer or local memory | length in the parameter's elements | length in bytes | alignment of its start in bytes, or 0 if it is null | |
/// | matrix | as its buffer | | | |
/// | image | width | height, or layers of a 1-D array | depth, or layers of a 2-D array | |
/// | sampler | 2 if it clamps, 1 if it repeats normalised coordinates, or else 0 | | | |
pub type Fact = [i128; 4];

/// One launch, as its kernel will see it. Unused axes have offset 0 and sizes 1.
#[derive(Clone, Copy, Debug)]
pub struct Facts<'a> {
    /// One per parameter.
    pub params: &'a [Fact],
    /// `get_work_dim`.
    pub rank: usize,
    /// `get_global_offset`.
    pub offset: [usize; 3],
    /// `get_global_size`: as asked for if the kernel is guarded, and rounded if it is grouped.
    pub global: [usize; 3],
    /// `get_local_size`.
    pub local: [usize; 3],
}

/// An expression in postfix order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    /// As the user wrote it.
    pub text: Text,
    /// Its steps.
    pub ops: List<Op>,
}

/// A step of an [`Expr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Pushes a number.
    Int(i128),
    /// Pushes an entry of a parameter's [`Fact`].
    Param(usize, usize),
    /// Pushes a work size along an axis.
    Work(WorkSize, usize),
    /// Replaces the top value.
    Unary(Unary),
    /// Replaces the top two values.
    Binary(Binary),
    /// Replaces the top three values: `a ? b : c`.
    Select,
}

/// The work sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum WorkSize {
    Global,
    Local,
    Groups,
    Offset,
    Rank,
}

/// `-`, `!` and `~`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Unary {
    Neg,
    Not,
    BitNot,
}

/// C's binary operators, and `min` and `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Or,
    Min,
    Max,
}

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A value needs more than 128 bits, or a shift is negative.
    Overflow,
    /// A divisor is 0.
    DivisionByZero,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Overflow => "overflows",
            Self::DivisionByZero => "divides by zero",
        })
    }
}

impl Expr {
    /// The most values that an expression may hold at once.
    pub const MAX_DEPTH: usize = 16;

    /// Its value. As in C, a fault in an operand that `&&`, `||` or `?:` passes over does not count.
    #[inline]
    pub fn evaluate(&self, facts: &Facts<'_>) -> Result<i128, Fault> {
        match *self.ops {
            [Op::Param(index, entry)] => Ok(facts.params[index][entry]),
            _ => Self::run(&self.ops, facts),
        }
    }

    /// Where the operands of its outermost `&&` are, or all of it. It holds if they all do.
    pub(super) fn terms(&self) -> Vec<Range<usize>> {
        // Where the operand begins that each step completes.
        let mut starts: Vec<usize> = Vec::with_capacity(self.ops.len());
        for (position, op) in self.ops.iter().enumerate() {
            let operands = match op {
                Op::Int(_) | Op::Param(..) | Op::Work(..) => 0,
                Op::Unary(_) => 1,
                Op::Binary(_) => 2,
                Op::Select => 3,
            };
            starts.push((0..operands).fold(position, |start, _| starts[start - 1]));
        }
        let (mut terms, mut end) = (Vec::new(), self.ops.len());
        while end > 0 {
            end -= 1;
            if self.ops[end] != Op::Binary(Binary::And) {
                terms.push(starts[end]..end + 1);
                end = starts[end];
            }
        }
        terms
    }

    pub(super) fn run(ops: &[Op], facts: &Facts<'_>) -> Result<i128, Fault> {
        // Faults are kept apart from the values, which halves what each step moves.
        let (mut values, mut faults) = ([0; Self::MAX_DEPTH], [None; Self::MAX_DEPTH]);
        let mut len = 0;
        for op in ops {
            let at = |index: usize| faults[index].map_or(Ok(values[index]), Err);
            let (taken, value) = match *op {
                Op::Int(value) => (0, Ok(value)),
                Op::Param(index, entry) => (0, Ok(facts.params[index][entry])),
                Op::Work(size, axis) => (0, Ok(size.of(facts, axis))),
                Op::Unary(op) => (1, at(len - 1).and_then(|a| op.apply(a))),
                Op::Binary(op) => match (op, at(len - 2), at(len - 1)) {
                    (Binary::And, Ok(0), _) => (2, Ok(0)),
                    (Binary::Or, Ok(a), _) if a != 0 => (2, Ok(1)),
                    (_, a, b) => (2, a.and_then(|a| op.apply(a, b?))),
                },
                Op::Select => {
                    let pick = |condition| at(if condition != 0 { len - 2 } else { len - 1 });
                    (3, at(len - 3).and_then(pick))
                }
            };
            len -= taken;
            (values[len], faults[len]) = (value.unwrap_or(0), value.err());
            len += 1;
        }
        faults[0].map_or(Ok(values[0]), Err)
    }
}

impl WorkSize {
    /// Its value along an axis below 3.
    #[inline]
    pub fn of(self, facts: &Facts<'_>, axis: usize) -> i128 {
        let value = match self {
            Self::Global => facts.global[axis],
            Self::Local => facts.local[axis],
            Self::Groups => facts.global[axis].div_ceil(facts.local[axis]),
            Self::Offset => facts.offset[axis],
            Self::Rank => facts.rank,
        };
        value as i128
    }
}

impl Unary {
    /// The result over the integers.
    pub fn apply(self, a: i128) -> Result<i128, Fault> {
        match self {
            Self::Neg => a.checked_neg().ok_or(Fault::Overflow),
            Self::Not => Ok((a == 0).into()),
            Self::BitNot => Ok(!a),
        }
    }
}

impl Binary {
    /// The result over the integers. Division truncates, as in C.
    #[inline]
    pub fn apply(self, a: i128, b: i128) -> Result<i128, Fault> {
        let shift = || u32::try_from(b).ok();
        let value = match self {
            Self::Div | Self::Rem if b == 0 => return Err(Fault::DivisionByZero),
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => a.checked_mul(b),
            Self::Div => a.checked_div(b),
            Self::Rem => a.checked_rem(b),
            Self::Shl => shift().and_then(|by| a.checked_mul(2i128.checked_pow(by)?)),
            Self::Shr => shift().map(|by| a >> by.min(127)),
            Self::BitAnd => Some(a & b),
            Self::BitOr => Some(a | b),
            Self::BitXor => Some(a ^ b),
            Self::Lt => Some((a < b).into()),
            Self::Le => Some((a <= b).into()),
            Self::Gt => Some((a > b).into()),
            Self::Ge => Some((a >= b).into()),
            Self::Eq => Some((a == b).into()),
            Self::Ne => Some((a != b).into()),
            Self::And => Some((a != 0 && b != 0).into()),
            Self::Or => Some((a != 0 || b != 0).into()),
            Self::Min => Some(a.min(b)),
            Self::Max => Some(a.max(b)),
        };
        value.ok_or(Fault::Overflow)
    }
}
