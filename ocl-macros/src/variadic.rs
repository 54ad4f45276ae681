//! `args!`, which serves typed kernels and those found at run time with one expansion.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Result, Token};

/// A typed kernel's `__variadic` returns the kernel itself, so its own `args` checks the call.
/// Any other wraps itself in a type that is made here for the count at hand.
pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let mut given = Punctuated::<Expr, Token![,]>::parse_terminated
        .parse2(input.clone())?
        .into_iter();
    let kernel = given
        .next()
        .ok_or_else(|| Error::new_spanned(input, "expected a kernel, and then its arguments"))?;
    let names: Vec<_> = (0..given.len())
        .map(|index| format_ident!("argument_{index}"))
        .collect();
    Ok(quote! {
        (#kernel).__variadic({
            struct Variadic<'a>(&'a ::ocl_core_ext::Kernel);
            impl<'a> Variadic<'a> {
                #[allow(clippy::too_many_arguments)]
                fn args(self, #(#names: impl ::ocl_core_ext::Argument<'a>),*) -> ::ocl_core_ext::Call<'a> {
                    self.0.__call_with([#(::ocl_core_ext::__private::IntoGiven::into_given(#names)),*])
                }
            }
            Variadic
        })
        .args(#(#given),*)
    })
}
