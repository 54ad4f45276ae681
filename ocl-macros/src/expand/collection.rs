//! A module's kernels together: the struct `Kernels`, and the bound `Types` on a generic module's parameters.

use ocl_core_ext_compiler::rust;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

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
    let docs = (shared.iter()).map(|kernel| format!(" The kernel `{}`.", kernel.c_name));
    let types = shared.iter().map(|kernel| &kernel.name);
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
    quote! {
        #[doc = #doc]
        #[derive(Clone, Debug)]
        #[allow(clippy::pub_underscore_fields, clippy::struct_field_names)]
        pub struct #name<#declared> { #(#[doc = #docs] pub #fields: #types<#generics>),* }

        impl<#declared> #name<#generics> {
            #[doc = " Builds them all for the queue's device, or takes them from a cache. Static arguments start unset.\n\n # Errors\n The `new` of any of them would fail."]
            #[inline]
            pub fn new(queue: &::ocl_core_ext::Queue) -> ::ocl_core_ext::Result<Self> where #bound {
                ::core::result::Result::Ok(Self { #(#fields: ::ocl_core_ext::__private::new(queue)?),* })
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
    let split = |mut arguments: Vec<TokenStream>| {
        let own = first.map_or(quote!(()), |first| arguments.remove(first));
        (own, quote!(#name<#(#arguments),*>))
    };
    let names = generics.0.iter().map(|parameter| &parameter.name);
    let mut names: Vec<_> = names.map(|name| quote!(#name)).collect();
    let (own, bound) = split(names.clone());
    let mut others = generics.clone();
    if let Some(first) = first {
        others.0.remove(first);
        names[first] = quote!(Self);
    }

    let implied = |ty: &TokenStream, bounds: &TokenStream| quote!(::ocl_core_ext::__private::Implies<#ty, Is: #bounds>);
    let mut supertraits = Vec::new();
    for (index, parameter) in binding.generic.parameters.iter().enumerate() {
        let mut values = (binding.generic.variants.iter()).map(|values| &values[parameter.column]);
        let plain = (values.all(|value| matches!(value, GenericValue::Builtin(_)))).then(|| {
            quote!(+ ::core::marker::Copy + ::core::default::Default + ::core::fmt::Debug + ::core::cmp::PartialEq)
        });
        let bounds = quote!(::ocl_core_ext::Element #plain);
        match parameter.constant {
            Some(_) => {}
            None if first == Some(index) => supertraits.push(bounds),
            None => supertraits.push(implied(&names[index], &bounds)),
        }
    }
    supertraits.extend(
        shared
            .iter()
            .map(|Shared { name, bounds, .. }| implied(&quote!(#name<#(#names),*>), bounds)),
    );

    let impls = (0..binding.generic.variants.len()).map(|variant| {
        let (own, bound) = split(scope.generic_arguments(variant));
        quote!(impl #bound for #own {})
    });
    let listed = names.iter().map(|name| format!("{{{name}}}"));
    let message = format!(
        "`{}` has no kernels for `{}`",
        binding.ident,
        listed.collect::<Vec<_>>().join(", ")
    );
    let (declared, shown) = (
        others.declared(),
        others.0.iter().map(|other| other.name.to_string()),
    );
    let shown = match shown.collect::<Vec<_>>().join(", ") {
        list if list.is_empty() => list,
        list => format!("<{list}>"),
    };
    let doc = format!(
        " The variants of this module. Generic code that says `{own}: {name}{shown}` can build and call its kernels."
    );
    let items = quote! {
        #[doc = #doc]
        #[diagnostic::on_unimplemented(message = #message, note = "add that to `generic(…)`")]
        pub trait #name<#declared>: #(#supertraits)+* {}
        #(#impls)*
    };
    (items, quote!(#own: #bound))
}
