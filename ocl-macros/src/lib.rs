//! The procedural macros of `ocl-core-ext`, which re-exports and documents them.
//!
//! A binding is parsed (`ast`, `attr`), read by the front end (`load`), checked (`valid`), and then
//! expanded, which cannot fail (`expand`). After an error, `fallback` keeps further ones away.
//! Last, `library` gives the library the name that the user's manifest does.

mod ast;
mod attr;
mod element;
mod expand;
mod fallback;
mod generic;
mod library;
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
    expanded(|library| bind(attr::module.parse(input), library))
}

/// Each derive builds a program of its own.
#[proc_macro_derive(Kernel, attributes(kernel))]
pub fn derive_kernel(input: TokenStream) -> TokenStream {
    expanded(|library| bind(syn::parse(input).and_then(attr::derived), library))
}

/// The struct need not be `Copy`.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    expanded(|_| {
        syn::parse(input).map_or_else(syn::Error::into_compile_error, |input| {
            element::derive(&input)
        })
    })
}

/// Each argument is evaluated once, in order.
#[proc_macro]
pub fn args(input: TokenStream) -> TokenStream {
    expanded(|_| variadic::expand(input.into()).unwrap_or_else(syn::Error::into_compile_error))
}

/// Only for the documentation of `ocl-core-ext` itself.
#[doc(hidden)]
#[proc_macro]
pub fn manual_page(input: TokenStream) -> TokenStream {
    let page = manual::page.parse(input);
    page.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expanded(expand: impl FnOnce(&str) -> proc_macro2::TokenStream) -> TokenStream {
    let name = library::name();
    library::rename(expand(&name), &name).into()
}

fn bind(
    parsed: syn::Result<(Binding, Vec<syn::Error>)>,
    library: &str,
) -> proc_macro2::TokenStream {
    let (binding, errors) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return error.into_compile_error(),
    };
    if !errors.is_empty() {
        return fallback::stub(&binding, errors);
    }
    let loaded = load::read(&binding);
    match valid::check(&binding, &loaded) {
        Ok(checked) => expand::binding(&checked, library),
        Err(errors) => fallback::stub(&binding, errors),
    }
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::*;

    fn formatted(parsed: syn::Result<(Binding, Vec<syn::Error>)>) -> String {
        prettyplease::unparse(&syn::parse2(bind(parsed, library::OWN_NAME)).unwrap())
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
    fn the_docs_of_a_generic_kernel_show_its_macros() {
        let source = "#define JOIN(a, b) a##b\n#define WIDE(t) JOIN(t, 2)\n\
                      kernel void scale(global T (*x)[N], T by) {}\nkernel void pair(WIDE(T) both) {}";
        let input = quote!(mod m, generic((T, N) = [(f32, 2), (i32, 3)]), source = #source);
        let code = formatted(attr::module.parse2(input));
        for text in [
            "kernel void scale(global T (*x)[N], T by)",
            "- `T by` takes `T`.",
            "of the variant's `[f32; 2]` or `[i32; 3]`, or another [`BufferMut`](::ocl_core_ext::BufferMut).",
            "// With T = int, N = 3\n kernel void pair(int2 both)",
        ] {
            assert!(code.contains(text), "no {text:?} in {code}");
        }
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
