//! A module's kernels together: the struct `Kernels`, and the bound `Types` on a generic module's parameters.

use ocl_core_ext_compiler::rust;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::docs;
use super::kernel::Expanded;
use super::scope::{Generics, Scope, identifier};
use crate::ast::GenericValue;

/// A kernel that every variant has.
struct Shared<'a> {
    c_name: &'a str,
    name: Ident,
    bounds: &'a TokenStream,
}

/// The items for a module with these kernels, which are in the order of `Checked::kernels`.
pub fn items(scope: &Scope<'_>, expanded: &[Expanded]) -> TokenStream {
    let checked = scope.checked;
    let families = checked.kernels.iter().zip(expanded);
    let shared: Vec<_> = families
        .filter(|(family, _)| family.members.len() == checked.variants.len())
        .map(|(family, expanded)| Shared {
            c_name: &family.members[0].kernel.contract.name,
            name: identifier(&family.name),
            bounds: &expanded.bounds,
        })
        .collect();
    if shared.is_empty() {
        return quote!();
    }

    let (name, generics) = (scope.added_name("Kernels"), scope.generics());
    let declared = generics.declared();
    let fields: Vec<_> = (shared.iter())
        .map(|kernel| identifier(&rust::identifier(kernel.c_name)))
        .collect();
    let field_docs = (shared.iter()).map(|kernel| format!(" The kernel `{}`.", kernel.c_name));
    let types: Vec<_> = shared.iter().map(|kernel| &kernel.name).collect();
    let (doc, (types_trait, bound)) = match generics.0.is_empty() {
        true => (
            " All kernels of this module, under their names in OpenCL C.",
            Default::default(),
        ),
        false => (
            " The kernels that every variant of this module has, under their names in OpenCL C.",
            types_trait(scope, &generics, &shared),
        ),
    };
    let new_doc = docs::attribute(
        "Builds them all for the queue's device, or takes them from a cache. Static arguments start unset.\n\n\
         # Errors\nThe `new` of any of them would fail.",
    );
    quote! {
        #[doc = #doc]
        #[derive(Clone, Debug)]
        #[allow(clippy::pub_underscore_fields, clippy::struct_field_names)]
        pub struct #name<#declared> { #(#[doc = #field_docs] pub #fields: #types<#generics>),* }

        impl<#declared> #name<#generics> {
            #new_doc
            #[inline]
            pub fn new(queue: &::ocl_core_ext::Queue) -> ::ocl_core_ext::Result<Self> where #bound {
                let mut all = ::ocl_core_ext::__private::AllKernels::new(
                    queue,
                    &[#(<#types<#generics> as ::ocl_core_ext::TypedKernel>::table),*],
                )?;
                ::core::result::Result::Ok(unsafe { Self { #(#fields: all.take()),* } })
            }
        }

        #types_trait
    }
}

/// The trait with its impls, and the `where` clause that asks for it. Its `Self` is the first type, or else `()`.
fn types_trait(
    scope: &Scope<'_>,
    generics: &Generics,
    shared: &[Shared<'_>],
) -> (TokenStream, TokenStream) {
    let (binding, name) = (scope.checked.binding, scope.added_name("Types"));
    let first = (generics.0.iter()).position(|parameter| parameter.constant.is_none());
    let self_and_others = |mut arguments: Vec<TokenStream>| {
        let own = first.map_or(quote!(()), |first| arguments.remove(first));
        (own, arguments)
    };
    let impls = (0..binding.generic.variants.len()).map(|variant| {
        let (own, others) = self_and_others(scope.generic_arguments(variant));
        quote!(impl #name<#(#others),*> for #own {})
    });

    let names = generics.0.iter().map(|parameter| &parameter.name);
    let mut inside: Vec<_> = names.map(ToTokens::to_token_stream).collect();
    let (own, others) = self_and_others(inside.clone());
    let mut parameters = generics.clone();
    if let Some(first) = first {
        parameters.0.remove(first);
        inside[first] = quote!(Self);
    }
    let (declared, supertraits) = (parameters.declared(), supertraits(scope, &inside, shared));

    let list = |names: &[TokenStream], show: fn(&TokenStream) -> String| {
        names.iter().map(show).collect::<Vec<_>>().join(", ")
    };
    let bound = format!("{own}: {name}<{}>", list(&others, ToString::to_string));
    let doc = format!(
        " The variants of this module. Generic code that says `{}` can build and call its kernels.",
        bound.trim_end_matches("<>")
    );
    let variant = list(&inside, |name| format!("{{{name}}}"));
    let message = format!("`{}` has no kernels for `{variant}`", binding.ident);
    let items = quote! {
        #[doc = #doc]
        #[diagnostic::on_unimplemented(message = #message, note = "add that to `generic(…)`")]
        pub trait #name<#declared>: #(#supertraits)+* {}
        #(#impls)*
    };
    (items, quote!(#own: #name<#(#others),*>))
}

/// All that `Types` implies of its parameters, which are `names` inside it. Only a variant meets them, so they seal it.
fn supertraits(
    scope: &Scope<'_>,
    names: &[TokenStream],
    shared: &[Shared<'_>],
) -> Vec<TokenStream> {
    let generic = &scope.checked.binding.generic;
    let implied = |ty: &TokenStream, bounds: &TokenStream| quote!(::ocl_core_ext::__private::Implies<#ty, Is: #bounds>);
    let parameters = generic.parameters.iter().zip(names);
    let types = parameters.filter(|(parameter, _)| parameter.constant.is_none());
    let of_types = types.enumerate().map(|(index, (parameter, name))| {
        let mut bounds = quote!(::ocl_core_ext::Element);
        let mut values = generic.variants.iter().map(|all| &all[parameter.column]);
        if values.all(|value| matches!(value, GenericValue::Builtin(_))) {
            bounds.extend(quote!(+ ::core::marker::Copy + ::core::default::Default));
            bounds.extend(quote!(+ ::core::fmt::Debug + ::core::cmp::PartialEq));
        }
        if index == 0 {
            bounds
        } else {
            implied(name, &bounds)
        }
    });
    let of_kernels = shared.iter().map(|kernel| {
        let name = &kernel.name;
        implied(&quote!(#name<#(#names),*>), kernel.bounds)
    });
    of_types.chain(of_kernels).collect()
}
