//! The procedural macros of `ocl-core-ext`, which re-exports and documents them.
//!
//! A binding is parsed (`ast`, `attr`), read by the front end (`load`), checked (`valid`), and then
//! expanded, which cannot fail (`expand`). After an error, `fallback` keeps further ones away.

mod ast;
mod attr;
mod element;
mod expand;
mod fallback;
mod generic;
mod load;
mod manual;
mod valid;
mod variadic;

use proc_macro::TokenStream;
use syn::parse::Parser;

use crate::ast::Binding;

/// It needs no device and no clang at compile time.
#[proc_macro]
pub fn kernels(input: TokenStream) -> TokenStream {
    bind(attr::module.parse(input)).into()
}

/// Each derive builds a program of its own.
#[proc_macro_derive(Kernel, attributes(kernel))]
pub fn derive_kernel(input: TokenStream) -> TokenStream {
    bind(syn::parse(input).and_then(attr::derived)).into()
}

/// The struct need not be `Copy`.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .map_or_else(syn::Error::into_compile_error, |input| {
            element::derive(&input)
        })
        .into()
}

/// Each argument is evaluated once, in order.
#[proc_macro]
pub fn args(input: TokenStream) -> TokenStream {
    variadic::expand(input.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Only for the documentation of `ocl-core-ext` itself.
#[doc(hidden)]
#[proc_macro]
pub fn manual_page(input: TokenStream) -> TokenStream {
    let page = manual::page.parse(input);
    page.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn bind(parsed: syn::Result<(Binding, Vec<syn::Error>)>) -> proc_macro2::TokenStream {
    let (binding, errors) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return error.into_compile_error(),
    };
    if !errors.is_empty() {
        return fallback::stub(&binding, errors);
    }
    let loaded = load::read(&binding);
    match valid::check(&binding, &loaded) {
        Ok(checked) => expand::binding(&checked),
        Err(errors) => fallback::stub(&binding, errors),
    }
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::*;

    fn formatted(parsed: syn::Result<(Binding, Vec<syn::Error>)>) -> String {
        prettyplease::unparse(&syn::parse2(bind(parsed)).unwrap())
    }

    #[test]
    fn a_module_expands_to_tables_and_forwarding_methods() {
        let source =
            "/// Scales.\n//@ global = [len(y)]\nkernel void scale(global float *y, float a) {}";
        insta::assert_snapshot!(
            "module",
            formatted(attr::module.parse2(quote!(unsafe mod m, source = #source)))
        );
    }

    #[test]
    fn a_derive_expands_with_the_structs_that_it_uses() {
        let source = "typedef struct { char tag; int id; } item_t;\nkernel void take(item_t item, local int *tile) {}";
        let input = syn::parse_quote!(
            #[kernel(unsafe, source = #source)]
            struct Take(Handle<Self>);
        );
        insta::assert_snapshot!("derive", formatted(attr::derived(input)));
    }
}
