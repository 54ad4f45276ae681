//! C's operators on integers, as the parsers name them and as constants are folded.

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    pub(crate) fn is_comparison(self) -> bool {
        use Binary::{Eq, Ge, Gt, Le, Lt, Ne};
        matches!(self, Lt | Le | Gt | Ge | Eq | Ne)
    }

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
