//! `#[derive(Element)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Member};

pub fn derive(input: &DeriveInput) -> TokenStream {
    let ident = &input.ident;
    let (params, names, bounds) = input.generics.split_for_impl();
    let (layout, check) = match fields(input) {
        Ok(fields) => {
            let check = quote_spanned!(ident.span()=> <#ident as ::ocl_core_ext::Element>::LAYOUT.assert_no_padding());
            (layout(input, fields), quote!(const _: () = #check;))
        }
        // The impl is there all the same, so that the one mistake gives one message.
        Err(error) => (error.into_compile_error(), quote!()),
    };
    quote! {
        #[automatically_derived]
        unsafe impl #params ::ocl_core_ext::Element for #ident #names #bounds {
            const LAYOUT: &'static ::ocl_core_ext::__private::Layout = #layout;
        }
        #check
    }
}

fn has_repr(input: &DeriveInput, word: &str) -> bool {
    let reprs = input
        .attrs
        .iter()
        .filter(|attr| attr.path().is_ident("repr"));
    let mut tokens = reprs
        .filter_map(|attr| attr.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone());
    tokens.any(|token| matches!(token, TokenTree::Ident(ident) if ident == word))
}

fn fields(input: &DeriveInput) -> syn::Result<&Fields> {
    let message = match &input.data {
        Data::Struct(item) if item.fields.is_empty() => "an element needs at least one field",
        Data::Struct(_) if !input.generics.params.is_empty() => {
            "an element cannot be generic, since its padding is checked where it is defined"
        }
        Data::Struct(item) if has_repr(input, "C") || has_repr(input, "transparent") => {
            return Ok(&item.fields);
        }
        Data::Struct(_) => "an element needs `#[repr(C)]`, or Rust may reorder its fields",
        _ => "only a struct can be an element, since a device may write any bits",
    };
    Err(Error::new(input.ident.span(), message))
}

fn layout(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let layouts: Vec<_> = fields
        .iter()
        .map(|syn::Field { ty, .. }| quote_spanned!(ty.span()=> <#ty as ::ocl_core_ext::Element>::LAYOUT))
        .collect();
    if let [only] = &layouts[..]
        && has_repr(input, "transparent")
    {
        return only.clone();
    }
    let fields = fields.members().zip(layouts).map(|(member, layout)| {
        let name = match &member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.to_token_stream().to_string(),
        };
        quote!(::ocl_core_ext::__private::Field(#name, ::core::mem::offset_of!(Self, #member), #layout))
    });
    let name = input.ident.unraw().to_string();
    quote! {
        &::ocl_core_ext::__private::Layout::new::<Self>(#name, ::ocl_core_ext::__private::Shape::Struct(&[#(#fields),*]))
    }
}
