//! A program's contracts as one string of bytes, for a macro to embed.
//!
//! rustc spends longer on a table of structs than on all of a kernel's methods. The format has no
//! version, since the macros and the library always have the same one of this crate.

use std::borrow::Cow;

use super::{
    Binary, Bounds, Computed, Contract, Expr, List, MatrixParams, Op, Param, Role, Rounding,
    Supply, Text, Unary, WorkSize,
};
use crate::types::Scalar;

impl Contract {
    /// Appends it to `bytes`.
    pub fn pack(&self, bytes: &mut Vec<u8>) {
        self.write(bytes);
    }

    /// The contracts that were packed into `bytes`, in order.
    ///
    /// They borrow all that they hold, so a clone allocates nothing. Their lists are never freed:
    /// keep the result in a static.
    ///
    /// # Panics
    /// If the bytes are not from [`pack`](Self::pack).
    pub fn unpack_all(mut bytes: &'static [u8]) -> Vec<Self> {
        let mut contracts = Vec::new();
        while !bytes.is_empty() {
            contracts.push(Self::read(&mut bytes));
        }
        contracts
    }
}

trait Packed {
    fn write(&self, bytes: &mut Vec<u8>);

    /// Takes a value off the front.
    fn read(bytes: &mut &'static [u8]) -> Self;
}

fn take(bytes: &mut &'static [u8], len: usize) -> &'static [u8] {
    let taken;
    (taken, *bytes) = bytes.split_at(len);
    taken
}

impl Packed for u8 {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(*self);
    }

    fn read(bytes: &mut &'static [u8]) -> Self {
        take(bytes, 1)[0]
    }
}

impl Packed for bool {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(u8::from(*self));
    }

    fn read(bytes: &mut &'static [u8]) -> Self {
        u8::read(bytes) != 0
    }
}

/// A count, and so many of the low bytes.
impl Packed for i128 {
    fn write(&self, bytes: &mut Vec<u8>) {
        let len = 16 - self.leading_zeros() as usize / 8;
        bytes.push(len as u8);
        bytes.extend_from_slice(&self.to_le_bytes()[..len]);
    }

    fn read(bytes: &mut &'static [u8]) -> Self {
        let (len, mut whole) = (u8::read(bytes).into(), [0; 16]);
        whole[..len].copy_from_slice(take(bytes, len));
        Self::from_le_bytes(whole)
    }
}

impl Packed for usize {
    fn write(&self, bytes: &mut Vec<u8>) {
        (*self as i128).write(bytes);
    }

    /// The target's `usize` may be narrower than the macro's, and no limit admits the greatest.
    fn read(bytes: &mut &'static [u8]) -> Self {
        Self::try_from(i128::read(bytes)).unwrap_or(Self::MAX)
    }
}

impl Packed for Text {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.len().write(bytes);
        bytes.extend_from_slice(self.as_bytes());
    }

    fn read(bytes: &mut &'static [u8]) -> Self {
        let len = usize::read(bytes);
        String::from_utf8_lossy(take(bytes, len))
    }
}

impl<T: Packed + Clone> Packed for List<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.len().write(bytes);
        for item in &**self {
            item.write(bytes);
        }
    }

    fn read(bytes: &mut &'static [u8]) -> Self {
        let len = usize::read(bytes);
        let mut items = Vec::with_capacity(len);
        for _ in 0..len {
            items.push(T::read(bytes));
        }
        Cow::Borrowed(items.leak())
    }
}

impl<T: Packed + Copy + Default, const N: usize> Packed for [T; N] {
    fn write(&self, bytes: &mut Vec<u8>) {
        for item in self {
            item.write(bytes);
        }
    }

    fn read(bytes: &mut &'static [u8]) -> Self {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = T::read(bytes);
        }
        items
    }
}

impl<T: Packed> Packed for Option<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.is_some().write(bytes);
        if let Some(value) = self {
            value.write(bytes);
        }
    }

    fn read(bytes: &mut &'static [u8]) -> Self {
        if bool::read(bytes) {
            Some(T::read(bytes))
        } else {
            None
        }
    }
}

/// Packs structs, given with all of their fields.
macro_rules! structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Packed for $ty {
            fn write(&self, bytes: &mut Vec<u8>) {
                $(self.$field.write(bytes);)*
            }

            fn read(bytes: &mut &'static [u8]) -> Self {
                Self { $($field: Packed::read(bytes)),* }
            }
        }
    )*};
}

/// Packs enums, given with all of their variants and a name for each field.
macro_rules! enums {
    ($($ty:ident { $($variant:ident $(($($item:ident),*))? $({$($field:ident),*})?),* })*) => {$(
        const _: () = {
            enum Tag { $($variant),* }

            impl Packed for $ty {
                fn write(&self, bytes: &mut Vec<u8>) {
                    match self {$(
                        Self::$variant $(($($item),*))? $({$($field),*})? => {
                            bytes.push(Tag::$variant as u8);
                            $($($item.write(bytes);)*)?
                            $($($field.write(bytes);)*)?
                        }
                    )*}
                }

                fn read(bytes: &mut &'static [u8]) -> Self {
                    match u8::read(bytes) {
                        $(tag if tag == Tag::$variant as u8 => {
                            $($(let $item = Packed::read(bytes);)*)?
                            $($(let $field = Packed::read(bytes);)*)?
                            Self::$variant $(($($item),*))? $({$($field),*})?
                        })*
                        _ => unreachable!("these bytes are not a packed contract"),
                    }
                }
            }
        };
    )*};
}

structs! {
    Contract { name, params, rounding, guarded_axes, required_local, rank, global, local, computed, requires, matrices, extensions, bounds }
    Param { name, declaration, role, supply }
    Computed { param, value, late }
    MatrixParams { pointer, parts }
    Expr { text, ops }
    Bounds { constants, steps, checks, words }
}

enums! {
    Role { Integer(scalar, lanes), Value(size), Buffer { element, written, constant, optional }, Local(size), Image, Sampler }
    Op { Int(value), Param(index, entry), Work(size, axis), Unary(op), Binary(op), Select }
    Rounding { Guarded, ExactFree, Grouped, ExactGrouped }
    Supply { Caller, Static, Computed, Matrix }
    Scalar { Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Half, Float, Double }
    WorkSize { Global, Local, Groups, Offset, Rank }
    Unary { Neg, Not, BitNot }
    Binary { Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor, Lt, Le, Gt, Ge, Eq, Ne, And, Or, Min, Max }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Embedded, Input, Part, Settings, read};

    #[test]
    fn numbers_of_every_width_and_sign_come_back() {
        let powers = (0..127).flat_map(|bits| [1i128 << bits, (1 << bits) - 1, -1 << bits]);
        for number in powers.chain([i128::MIN, i128::MAX]) {
            let mut bytes = Vec::new();
            number.write(&mut bytes);
            let mut rest: &[u8] = bytes.leak();
            assert_eq!((i128::read(&mut rest), rest.len()), (number, 0));
        }
    }

    #[test]
    fn contracts_with_every_kind_of_rule_come_back_borrowed() {
        let text = "
            //@ global = [len(y)]
            //@ local = [_]
            //@ n = len(y)
            //@ len(tile) = get_local_size(0)
            //@ static table
            //@ requires n > 0 ? -bias < 1 << 40 : !len(table)
            kernel void rules(global double *y, constant int *table, local int *tile, uint n, long bias) {
                if (get_global_id(0) < n) y[get_global_id(0)] = table[3];
            }
            //@ matrix m(step, _, rows, cols)
            __attribute__((reqd_work_group_size(4, 300, 1)))
            kernel void kinds(global float *m, int step, int rows, int cols, image2d_t größe, sampler_t s, float4 v) {}
            kernel void nothing() {}";
        let input = Input {
            parts: vec![Part::Text {
                name: "k.cl".into(),
                text: text.into(),
            }],
            settings: Settings {
                checked: true,
                unchecked: vec!["kinds".into()],
                ..Settings::default()
            },
        };
        let unit = read(&input, &Embedded(&[]));
        assert_eq!((unit.kernels.len(), unit.errors), (3, vec![]));
        let contracts: Vec<_> = unit.kernels.into_iter().map(|k| k.contract).collect();
        let mut bytes = Vec::new();
        for contract in &contracts {
            contract.pack(&mut bytes);
        }

        let unpacked = Contract::unpack_all(bytes.leak());
        assert_eq!(unpacked, contracts);
        assert!(matches!(unpacked[0].name, Cow::Borrowed("rules")));
        assert!(matches!(unpacked[0].params, Cow::Borrowed(_)));
    }
}
