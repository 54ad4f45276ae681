//! Writes a kernel's contract as a constant expression, for a block that imports all of `__private`.

use ocl_core_ext_syntax::Scalar;
use ocl_core_ext_syntax::contract::{
    Binary, Computed, Contract, Expr, List, MatrixParams, Op, Param, Question, Role, Rounding,
    Supply, Text, Unary, WorkSize,
};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

/// A value that can be written as the Rust expression that makes it.
pub trait Tabulate {
    fn tokens(&self) -> TokenStream;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Tabulate for $ty {
            fn tokens(&self) -> TokenStream {
                Literal::i128_unsuffixed(*self as i128).into_token_stream()
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, usize, i32, i64, i128);

impl Tabulate for bool {
    fn tokens(&self) -> TokenStream {
        quote!(#self)
    }
}

impl Tabulate for Text {
    fn tokens(&self) -> TokenStream {
        let text = &**self;
        quote!(Borrowed(#text))
    }
}

impl<T: Tabulate + Clone> Tabulate for List<T> {
    fn tokens(&self) -> TokenStream {
        let items = self.iter().map(T::tokens);
        quote!(Borrowed(&[#(#items),*]))
    }
}

impl<T: Tabulate, const N: usize> Tabulate for [T; N] {
    fn tokens(&self) -> TokenStream {
        let items = self.iter().map(T::tokens);
        quote!([#(#items),*])
    }
}

impl<T: Tabulate> Tabulate for Option<T> {
    fn tokens(&self) -> TokenStream {
        self.as_ref()
            .map(T::tokens)
            .map_or(quote!(None), |value| quote!(Some(#value)))
    }
}

/// Tabulates structs, given with all of their fields.
macro_rules! structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Tabulate for $ty {
            fn tokens(&self) -> TokenStream {
                let Self { $($field),* } = self;
                let fields = [$({ let value = $field.tokens(); quote!($field: #value) }),*];
                quote!($ty { #(#fields),* })
            }
        }
    )*};
}

/// Tabulates enums, given with all of their variants and a name for each field.
macro_rules! enums {
    ($($ty:ident { $($variant:ident $(($($item:ident),*))? $({$($field:ident),*})?),* })*) => {$(
        impl Tabulate for $ty {
            fn tokens(&self) -> TokenStream {
                match self {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => {
                        let rest: &[TokenStream] = &[
                            $({ let items = [$($item.tokens()),*]; quote!((#(#items),*)) })?
                            $({
                                let fields = [$({ let value = $field.tokens(); quote!($field: #value) }),*];
                                quote!({ #(#fields),* })
                            })?
                        ];
                        quote!($ty::$variant #(#rest)*)
                    }
                )*}
            }
        }
    )*};
}

/// Tabulates enums without fields.
macro_rules! names {
    ($($ty:ident),*) => {$(
        impl Tabulate for $ty {
            fn tokens(&self) -> TokenStream {
                let variant = format_ident!("{}", format!("{self:?}"));
                quote!($ty::#variant)
            }
        }
    )*};
}

structs! {
    Contract { name, params, rounding, guarded_axes, required_local, rank, global, local, computed, requires, matrices, extensions, bounds }
    Param { name, declaration, role, supply }
    Computed { param, value, late }
    MatrixParams { pointer, parts }
    Question { condition, answer }
    Expr { text, ops }
}

enums! {
    Role { Integer(scalar, lanes), Value(size), Buffer { element, written, constant, optional }, Local(size), Image, Sampler }
    Op { Int(value), Param(index, entry), Work(size, axis), Unary(op), Binary(op), Select }
}

names!(Rounding, Supply, Scalar, WorkSize, Unary, Binary);
