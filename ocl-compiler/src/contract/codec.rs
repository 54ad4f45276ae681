//! A program's contracts as one string of bytes, for a macro to embed.
//!
//! rustc spends longer on a table of structs than on all of a kernel's methods. The format has no
//! version, since the macros and the library always have the same one of this crate.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::bounds::{Bounds, Check, RangeTest, Subject, Use};
use super::checks::{DeviceChecks, Site, SiteKind, Variable};
use super::expr::Expr;
use super::facts::{Property, WorkSize};
use super::kernel::{Computed, Contract, MatrixParams, Rounding};
use super::list::{List, Text};
use super::operator::Fault;
use super::param::{Member, Param, ParamType, Role, Supply};
use super::step::{Calc, Operation, Step};
use super::variants::Variants;
use crate::types::{
    AddressSpace, Enum, Field, ImageAccess, ImageShape, PixelClass, Record, Scalar, Type,
};

impl Contract {
    /// The contracts of one program as bytes. A type that several parameters use is written once.
    pub fn pack_all<'a>(contracts: impl IntoIterator<Item = &'a Self>) -> Vec<u8> {
        let mut writer = Writer::default();
        for contract in contracts {
            contract.write(&mut writer);
        }
        writer.bytes
    }

    /// The contracts that were packed into `bytes`, in order.
    ///
    /// They borrow all that they hold, so a clone allocates nothing. Their lists are never freed:
    /// keep the result in a static.
    ///
    /// # Panics
    /// If the bytes are not from [`pack_all`](Self::pack_all).
    pub fn unpack_all(bytes: &'static [u8]) -> Vec<Self> {
        let mut reader = Reader {
            bytes,
            ..Reader::default()
        };
        let mut contracts = Vec::new();
        while !reader.bytes.is_empty() {
            contracts.push(Self::read(&mut reader));
        }
        contracts
    }
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    /// By its address, the number of each type that has been written whole.
    records: HashMap<usize, usize>,
    enums: HashMap<usize, usize>,
}

#[derive(Default)]
struct Reader {
    bytes: &'static [u8],
    records: Vec<Arc<Record>>,
    enums: Vec<Arc<Enum>>,
}

impl Reader {
    fn take(&mut self, len: usize) -> &'static [u8] {
        let taken;
        (taken, self.bytes) = self.bytes.split_at(len);
        taken
    }
}

trait Packed {
    fn write(&self, to: &mut Writer);

    /// Takes a value off the front.
    fn read(from: &mut Reader) -> Self;
}

impl Packed for u8 {
    fn write(&self, to: &mut Writer) {
        to.bytes.push(*self);
    }

    fn read(from: &mut Reader) -> Self {
        from.take(1)[0]
    }
}

impl Packed for bool {
    fn write(&self, to: &mut Writer) {
        to.bytes.push(u8::from(*self));
    }

    fn read(from: &mut Reader) -> Self {
        u8::read(from) != 0
    }
}

/// The greatest number that is its own byte.
const SHORT: u8 = u8::MAX - 16;

/// One byte if it is small. Otherwise `SHORT` plus a count, and so many of the low bytes.
impl Packed for i128 {
    fn write(&self, to: &mut Writer) {
        if let Ok(byte @ ..=SHORT) = u8::try_from(*self) {
            return to.bytes.push(byte);
        }
        let len = 16 - self.leading_zeros() as usize / 8;
        to.bytes.push(SHORT + len as u8);
        to.bytes.extend_from_slice(&self.to_le_bytes()[..len]);
    }

    fn read(from: &mut Reader) -> Self {
        let (len, mut whole) = match u8::read(from) {
            byte @ ..=SHORT => return byte.into(),
            count => (usize::from(count - SHORT), [0; 16]),
        };
        whole[..len].copy_from_slice(from.take(len));
        Self::from_le_bytes(whole)
    }
}

/// Packs narrower integers. The target's `usize` may be narrower than the macro's, and no limit
/// admits the greatest.
macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Packed for $ty {
            fn write(&self, to: &mut Writer) {
                (*self as i128).write(to);
            }

            fn read(from: &mut Reader) -> Self {
                Self::try_from(i128::read(from)).unwrap_or(Self::MAX)
            }
        }
    )*};
}

integers!(u32, usize);

fn write_text(text: &str, to: &mut Writer) {
    text.len().write(to);
    to.bytes.extend_from_slice(text.as_bytes());
}

impl Packed for Text {
    fn write(&self, to: &mut Writer) {
        write_text(self, to);
    }

    fn read(from: &mut Reader) -> Self {
        let len = usize::read(from);
        String::from_utf8_lossy(from.take(len))
    }
}

impl Packed for String {
    fn write(&self, to: &mut Writer) {
        write_text(self, to);
    }

    fn read(from: &mut Reader) -> Self {
        Text::read(from).into_owned()
    }
}

fn write_items<T: Packed>(items: &[T], to: &mut Writer) {
    items.len().write(to);
    for item in items {
        item.write(to);
    }
}

impl<T: Packed> Packed for Vec<T> {
    fn write(&self, to: &mut Writer) {
        write_items(self, to);
    }

    fn read(from: &mut Reader) -> Self {
        let len = usize::read(from);
        let mut items = Vec::with_capacity(len);
        for _ in 0..len {
            items.push(T::read(from));
        }
        items
    }
}

impl<T: Packed + Clone> Packed for List<T> {
    fn write(&self, to: &mut Writer) {
        write_items(self, to);
    }

    fn read(from: &mut Reader) -> Self {
        Cow::Borrowed(Vec::read(from).leak())
    }
}

impl<T: Packed, const N: usize> Packed for [T; N] {
    fn write(&self, to: &mut Writer) {
        for item in self {
            item.write(to);
        }
    }

    fn read(from: &mut Reader) -> Self {
        std::array::from_fn(|_| T::read(from))
    }
}

impl<A: Packed, B: Packed> Packed for (A, B) {
    fn write(&self, to: &mut Writer) {
        self.0.write(to);
        self.1.write(to);
    }

    fn read(from: &mut Reader) -> Self {
        (A::read(from), B::read(from))
    }
}

impl<T: Packed> Packed for Box<T> {
    fn write(&self, to: &mut Writer) {
        T::write(self, to);
    }

    fn read(from: &mut Reader) -> Self {
        Self::new(T::read(from))
    }
}

impl<T: Packed> Packed for Option<T> {
    fn write(&self, to: &mut Writer) {
        self.is_some().write(to);
        if let Some(value) = self {
            value.write(to);
        }
    }

    fn read(from: &mut Reader) -> Self {
        bool::read(from).then(|| T::read(from))
    }
}

/// Packs a shared type whole the first time, and after that by its number. Structs that each hold
/// two of the one before would otherwise take exponential room.
macro_rules! shared {
    ($($ty:ident in $table:ident),*) => {$(
        impl Packed for Arc<$ty> {
            fn write(&self, to: &mut Writer) {
                let address = Arc::as_ptr(self).addr();
                let number = to.$table.get(&address).copied();
                number.write(to);
                if number.is_none() {
                    $ty::write(self, to);
                    to.$table.insert(address, to.$table.len());
                }
            }

            fn read(from: &mut Reader) -> Self {
                if let Some(number) = Option::<usize>::read(from) {
                    return from.$table[number].clone();
                }
                let whole = Self::new($ty::read(from));
                from.$table.push(whole.clone());
                whole
            }
        }
    )*};
}

shared!(Record in records, Enum in enums);

/// Packs structs, given with all of their fields.
macro_rules! structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Packed for $ty {
            fn write(&self, to: &mut Writer) {
                $(self.$field.write(to);)*
            }

            fn read(from: &mut Reader) -> Self {
                Self { $($field: Packed::read(from)),* }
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
                fn write(&self, to: &mut Writer) {
                    match self {$(
                        Self::$variant $(($($item),*))? $({$($field),*})? => {
                            to.bytes.push(Tag::$variant as u8);
                            $($($item.write(to);)*)?
                            $($($field.write(to);)*)?
                        }
                    )*}
                }

                fn read(from: &mut Reader) -> Self {
                    match u8::read(from) {
                        $(tag if tag == Tag::$variant as u8 => {
                            $($(let $item = Packed::read(from);)*)?
                            $($(let $field = Packed::read(from);)*)?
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
    Contract { name, params, members, rounding, guarded_axes, required_local, private_bytes, rank, global, local, computed, requires, matrices, extensions, bounds, checks, variants }
    Variants { can_be_rebuilt, has_apart_entry, constants, folds_sizes, unrolls, has_free_items, has_interior }
    DeviceChecks { sites, variables, watches_regions }
    Site { file, line, usage, kind }
    Variable { name, bytes, element, is_writable }
    Param { name, declaration, ty, role, supply }
    Member { name, param, offset, scalar }
    Computed { param, value, late }
    MatrixParams { pointer, parts }
    Expr { text, steps }
    Bounds { steps, checks, largest_private, full_sub_groups }
    Check { test, subject, name, at }
    RangeTest { reach, range, limits }
    Record { name, aliases, doc, is_union, fields, size, align }
    Field { name, ty, offset }
    Enum { name, doc, repr, values }
}

enums! {
    Role { Integer(scalar, lanes), Value(size), Buffer { element, written, constant, optional }, Local(size), Image, Sampler }
    Rounding { Guarded, ExactFree, Grouped, ExactGrouped }
    Supply { Caller, Static, Computed, Matrix }
    Step { Int(value), Fault(fault), Param(index, property), Work(size, axis), Operation(operation) }
    Operation { Apply(calc, a, b), IfNegative(test, a, b), Select(test, a, b) }
    Calc { Add, Sub, Mul, Quot, Floor, Rem, Shl, And, Or, Xor, Fill, Min, Max, Least, Less, AtMost, Equal, Unequal }
    Fault { Overflow, DivisionByZero }
    Property { Lane(lane), Len, Bytes, Alignment, Extent(axis), Confinement }
    WorkSize { Global, Local, Groups, Offset, Rank }
    Subject { Memory(usage, element), Alignment(usage, align), Pixels(usage, axis), Subscript, Value, Fault }
    SiteKind { Memory { size, align }, Element { size, align, is_signed }, Subscript { name, len }, Pixel { name, axis } }
    Use { Read, Write }
    ParamType { Value(ty), Pointer { space, pointee, is_const }, Image { shape, access, class }, Sampler }
    Type { Void, Bool, Scalar(scalar), Vector(scalar, lanes), Array(element, len), Record(record), Enum(item) }
    Scalar { Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Half, Float, Double }
    AddressSpace { Global, Constant, Local }
    ImageShape { Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d }
    ImageAccess { ReadOnly, WriteOnly, ReadWrite }
    PixelClass { Float, Int, Uint }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Embedded, Input, Part, Settings, read};

    #[test]
    fn numbers_of_every_width_and_sign_come_back() {
        let powers = (0..127).flat_map(|bits| [1i128 << bits, (1 << bits) - 1, -1 << bits]);
        for number in powers.chain(0..300).chain([i128::MIN, i128::MAX]) {
            let mut writer = Writer::default();
            number.write(&mut writer);
            let mut reader = Reader {
                bytes: writer.bytes.leak(),
                ..Reader::default()
            };
            assert_eq!((i128::read(&mut reader), reader.bytes.len()), (number, 0));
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
            typedef enum { OFF, ON = -2 } mode;
            typedef struct { mode modes[2]; union { float3 v; } inner; } state;
            kernel void typed(global state *states, state first, mode last) {}";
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
        let bytes = Contract::pack_all(&contracts);
        let unpacked = Contract::unpack_all(bytes.leak());
        assert_eq!(unpacked, contracts);
        assert!(matches!(unpacked[0].name, Cow::Borrowed("rules")));
        assert!(matches!(unpacked[0].params, Cow::Borrowed(_)));
    }

    #[test]
    fn a_struct_that_is_used_twice_is_packed_once() {
        let doubled = (1..=20).map(|n| format!("struct s{n} {{ struct s{} a, b; }};", n - 1));
        let text = format!(
            "struct s0 {{ char c; }}; {} kernel void k(global struct s20 *p) {{}}",
            doubled.collect::<String>()
        );
        let parts = vec![Part::Text {
            name: "k.cl".into(),
            text,
        }];
        let unit = read(
            &Input {
                parts,
                ..Input::default()
            },
            &Embedded(&[]),
        );
        let bytes = Contract::pack_all([&unit.kernels[0].contract]);
        assert!(bytes.len() < 1000, "{}", bytes.len());
        let ParamType::Pointer { pointee, .. } =
            &Contract::unpack_all(bytes.leak())[0].params[0].ty.clone()
        else {
            panic!("the parameter is no pointer");
        };
        assert_eq!(pointee.size(), 1 << 20);
    }
}
