//! `args!`, which serves typed kernels and those found at run time with one expansion.

use proc_macro2::{Ident, TokenStream};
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
    let count = names.len();
    let (types, steps): (Vec<_>, Vec<_>) = given
        .clone()
        .zip(&names)
        .map(|(expr, name)| passed(&expr, name))
        .unzip();
    Ok(quote! {
        (#kernel).__variadic({
            struct Variadic<'a>(&'a ::ocl_core_ext::Kernel);
            impl<'a> Variadic<'a> {
                #[allow(clippy::too_many_arguments)]
                fn args(self, #(#names: #types),*) -> ::ocl_core_ext::Call<'a> {
                    self.0.__positional(#count) #(#steps)* .finish()
                }
            }
            Variadic
        })
        .args(#(#given),*)
    })
}

/// The type of a run-time kernel's parameter, and the call that passes it on. Only `None` is an
/// `Argument` among options, so that it needs no type; `Some(…)` is taken apart here.
fn passed(expr: &Expr, name: &Ident) -> (TokenStream, TokenStream) {
    let ty = quote!(impl ::ocl_core_ext::Argument<'a>);
    match expr {
        Expr::Call(call) if matches!(&*call.func, Expr::Path(func) if func.path.is_ident("Some")) => {
            (
                quote!(::core::option::Option<#ty>),
                quote!(.optional(#name)),
            )
        }
        _ => (ty, quote!(.arg(#name))),
    }
}
