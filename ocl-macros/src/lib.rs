//! The procedural macros of `ocl-core-ext`, which re-exports and documents them.
//!
//! A binding is parsed (`ast`, `attr`), read by the front end (`load`), checked (`valid`), and then
//! expanded, which cannot fail (`expand`). After an error, `fallback` keeps further ones away.

mod ast;
mod attr;
mod element;
mod expand;
mod fallback;
mod load;
mod valid;
mod variadic;

use proc_macro::TokenStream;
use syn::parse::Parser;

use crate::ast::Binding;

/// Binds the kernels of a program as a module.
#[proc_macro]
pub fn kernels(input: TokenStream) -> TokenStream {
    bind(attr::module.parse(input)).into()
}

/// Binds one kernel to a struct of your own.
#[proc_macro_derive(Kernel, attributes(kernel))]
pub fn derive_kernel(input: TokenStream) -> TokenStream {
    bind(syn::parse(input).and_then(attr::derived)).into()
}

/// Lets a struct of your own cross to the device.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .map_or_else(syn::Error::into_compile_error, |input| {
            element::derive(&input)
        })
        .into()
}

/// Gives a kernel any number of arguments.
#[proc_macro]
pub fn args(input: TokenStream) -> TokenStream {
    variadic::expand(input.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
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
