//! C's integers: literals, conversions and operators, with the widths that OpenCL fixes.

use crate::Scalar;
use crate::contract::{Binary, Fault, Unary};

/// A value of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Integer {
    pub(crate) value: i128,
    pub(crate) ty: Scalar,
}

impl Integer {
    pub(crate) fn truth(value: bool) -> Self {
        Self {
            value: value.into(),
            ty: Scalar::Int,
        }
    }

    /// An integer literal, which may have a minus sign, in the first type that holds it.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
        let (unsigned, long) = match text[digits.len()..].to_ascii_lowercase().as_str() {
            "" => (false, false),
            "u" => (true, false),
            "l" | "ll" => (false, true),
            "ul" | "lu" | "ull" | "llu" => (true, true),
            _ => return None,
        };
        let (radix, digits) = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
            [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
            [b'0', ..] => (8, digits),
            _ => (10, digits),
        };
        let value = sign * i128::from(u64::from_str_radix(digits, radix).ok()?);
        let candidates = [
            (Scalar::Int, !unsigned && !long),
            (Scalar::Uint, !long && (unsigned || radix != 10)),
            (Scalar::Long, !unsigned),
            (Scalar::Ulong, true),
        ];
        let (ty, _) = candidates
            .into_iter()
            .find(|&(ty, allowed)| allowed && holds(ty, value))?;
        Some(Self { value, ty })
    }

    /// A character literal of one byte, with its quotes.
    pub(crate) fn parse_char(text: &str) -> Option<Self> {
        let inner = text.strip_prefix('\'')?.strip_suffix('\'')?;
        let byte = match inner.as_bytes() {
            [byte] => *byte,
            [b'\\', b'x', ..] => u8::from_str_radix(&inner[2..], 16).ok()?,
            [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&inner[1..], 8).ok()?,
            [b'\\', b'e' | b'E'] => 0x1b,
            [b'\\', escape] => b"abtnvfr"
                .iter()
                .position(|c| c == escape)
                .map_or(*escape, |at| 7 + at as u8),
            _ => return None,
        };
        Some(Self {
            value: (byte as i8).into(),
            ty: Scalar::Int,
        })
    }

    /// The value wrapped into an integer type.
    pub(crate) fn cast(self, ty: Scalar) -> Self {
        let wrap = |(least, most): (i128, i128)| {
            self.value.wrapping_sub(least).rem_euclid(most - least + 1) + least
        };
        Self {
            value: ty.range().map_or(self.value, wrap),
            ty,
        }
    }

    /// The value in the widest type of its sign, as `#if` computes.
    pub(crate) fn widened(self) -> Self {
        self.cast(if matches!(self.ty, Scalar::Uint | Scalar::Ulong) {
            Scalar::Ulong
        } else {
            Scalar::Long
        })
    }

    pub(crate) fn unary(self, op: Unary) -> Result<Self, Fault> {
        let ty = if op == Unary::Not {
            Scalar::Int
        } else {
            common(self.ty, Scalar::Int)
        };
        Ok(Self {
            value: op.apply(self.value)?,
            ty,
        }
        .cast(ty))
    }

    pub(crate) fn binary(self, op: Binary, other: Self) -> Result<Self, Fault> {
        use Binary::{And, Mul, Or, Shl, Shr};
        let is_shift = matches!(op, Shl | Shr);
        let ty = common(self.ty, if is_shift { Scalar::Int } else { other.ty });
        let a = self.cast(ty).value;
        // OpenCL takes a shift's count modulo the width.
        let b = if is_shift {
            other.value & (8 * ty.size() as i128 - 1)
        } else {
            other.cast(ty).value
        };
        let value = if op == Mul {
            a.wrapping_mul(b)
        } else {
            op.apply(a, b)?
        };
        let ty = if op.is_comparison() || matches!(op, And | Or) {
            Scalar::Int
        } else {
            ty
        };
        Ok(Self { value, ty }.cast(ty))
    }
}

/// Whether `ty` is an integer type with room for `value`.
pub(crate) fn holds(ty: Scalar, value: i128) -> bool {
    ty.range()
        .is_some_and(|(least, most)| (least..=most).contains(&value))
}

/// The type in which C combines two integers.
pub(crate) fn common(a: Scalar, b: Scalar) -> Scalar {
    let widest = [Scalar::Ulong, Scalar::Long, Scalar::Uint]
        .into_iter()
        .find(|&ty| ty == a || ty == b);
    widest.unwrap_or(Scalar::Int)
}
