//! Reports a binding's errors, with stand-ins that keep its uses from raising more.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use crate::ast::{Binding, Form};

pub fn stub(binding: &Binding, errors: Vec<syn::Error>) -> TokenStream {
    let Binding { vis, ident, .. } = binding;
    let errors = errors.into_iter().flatten().map(|error| {
        let message = error.to_string();
        quote_spanned!(error.span()=> ::core::compile_error! { #message })
    });
    match &binding.form {
        // The compiler says nothing of names that are missing from a module with a `compile_error!`.
        Form::Module { .. } => quote!(#vis mod #ident { #(#errors)* }),
        // Nor does it say anything of what is done with a type of such a name.
        Form::Derive { generics, .. } => {
            let (module, args) = (
                format_ident!("__{}Errors", ident),
                format_ident!("{}Args", ident),
            );
            let (params, names, bounds) = generics.split_for_impl();
            quote! {
                #[allow(non_snake_case)]
                mod #module { #(#errors)* }
                #vis type #args = #module::Missing;
                impl #params ::core::ops::Deref for #ident #names #bounds {
                    type Target = #args;
                    fn deref(&self) -> &#args { loop {} }
                }
                impl #params #ident #names #bounds {
                    #vis const new: #args = loop {};
                    #vis const with_options: #args = loop {};
                    #vis const with_source: #args = loop {};
                    #vis const bound_source: #args = loop {};
                }
            }
        }
    }
}
