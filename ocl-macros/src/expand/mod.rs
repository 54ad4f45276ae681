//! Writes a checked binding out as Rust: thin tables, and typed methods that forward to the library.

mod collection;
mod docs;
mod kernel;
mod naming;
mod passing;
mod program;
mod record;
mod scope;

use std::cell::OnceCell;

use heck::ToSnakeCase;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use self::naming::NamingTraits;
use self::scope::{Scope, identifier};
use crate::ast::{Binding, Form};
use crate::load;
use crate::valid::Checked;

/// `library` is the library's name for links in docs. The code itself has its own name.
pub fn binding(checked: &Checked<'_>, library: &str) -> TokenStream {
    let Binding {
        vis,
        ident,
        types,
        environment,
        ..
    } = checked.binding;
    let inside = Scope {
        checked,
        library,
        types_module: None,
        plain_constructors: OnceCell::new(),
    };
    let aliases = types.iter().enumerate().map(|(index, (_, ty))| {
        let alias = inside.alias(index);
        quote!(type #alias = #ty;)
    });
    let constants = checked.constants.iter().map(|(name, ty, value)| {
        let doc = format!(" `{name}` of the OpenCL source.");
        let (name, ty, value) = (
            identifier(name),
            identifier(ty),
            Literal::i128_unsuffixed(*value),
        );
        quote!(#[doc = #doc] pub const #name: #ty = #value;)
    });
    let records = (0..checked.named.len()).map(|index| record::named(&inside, index));
    let data = quote!(#(#constants)* #(#records)*);
    let programs = program::statics(checked);

    let mut traits = NamingTraits::default();
    let items = match &checked.binding.form {
        Form::Module { attrs } => {
            let doc = format!(
                " The kernels of `{}`.",
                load::parts(&checked.binding.origin).join("`, `")
            );
            let doc = attrs
                .iter()
                .all(|attr| !attr.path().is_ident("doc"))
                .then(|| quote!(#[doc = #doc]));
            let kernels: Vec<_> = checked
                .kernels
                .iter()
                .map(|family| kernel::items(&inside, family, &mut traits, |_| quote!()))
                .collect();
            let (traits, together) = (traits.into_module(), collection::items(&inside, &kernels));
            let kernels = kernels.iter().map(|kernel| &kernel.items);
            quote! {
                #doc
                #(#attrs)*
                #vis mod #ident { #data #(#kernels)* #together #traits #programs }
            }
        }
        Form::Derive { .. } => {
            let module = format_ident!("{}_types", ident.unraw().to_string().to_snake_case());
            let doc = format!(" The types and constants that `{ident}` uses.");
            let data = (!data.is_empty()).then(|| quote!(#[doc = #doc] #vis mod #module { #data }));
            let outside = Scope {
                checked,
                library,
                types_module: Some(module),
                plain_constructors: OnceCell::new(),
            };
            let private = |traits: &mut NamingTraits| {
                let traits = std::mem::take(traits).into_module();
                quote!(#traits #programs)
            };
            let kernels = checked
                .kernels
                .iter()
                .map(|family| kernel::items(&outside, family, &mut traits, private).items);
            quote!(#data #(#kernels)*)
        }
    };
    quote! {
        #(const _: &str = #environment;)*
        #(#aliases)*
        #items
    }
}
