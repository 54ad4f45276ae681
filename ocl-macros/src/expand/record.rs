//! The structs, unions and enums that signatures use, with the device's layout.

use ocl_core_ext_compiler::{Enum, Record, Type, rust};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::docs;
use super::scope::{self, Scope, identifier, number};

/// The items for one entry of `Checked::named`.
pub fn named(scope: &Scope<'_>, place: usize) -> TokenStream {
    let named = &scope.checked.named[place];
    let (name, ty, layout) = (
        identifier(&named.name),
        scope.ty(&named.ty),
        layout_name(place),
    );
    let device_layout = device_layout(scope, &named.ty);
    let constant = quote!(const #layout: &::ocl_core_ext::__private::Layout = #device_layout;);
    if let Some(own) = named.own {
        let span = scope.checked.binding.types[own].1.span();
        let check =
            quote_spanned!(span=> <#ty as ::ocl_core_ext::Element>::LAYOUT.assert_matches(#layout));
        return quote!(#constant const _: () = #check;);
    }

    let (comment, definition) = match &named.ty {
        Type::Record(record) if record.is_union => (&record.doc, union(scope, &name, record)),
        Type::Record(record) => (&record.doc, structure(scope, &name, record)),
        Type::Enum(item) => (&item.doc, enumeration(scope, &name, item)),
        _ => return constant,
    };
    let docs = docs::attribute(&format!(
        "{}\n`{}` of the OpenCL source, with the device's layout.",
        docs::from_comment(comment),
        named.ty
    ));
    let comparable = (!holds_own(scope, &named.ty)).then(|| quote!(, Debug, PartialEq));
    let (size, align) = (number(named.ty.size()), number(named.ty.align()));
    quote! {
        #docs
        #[derive(Clone, Copy #comparable)]
        #[allow(clippy::derive_partial_eq_without_eq, clippy::pub_underscore_fields)]
        #definition

        impl ::core::default::Default for #name {
            fn default() -> Self {
                ::ocl_core_ext::bytemuck::Zeroable::zeroed()
            }
        }

        #constant
        const _: () = ::core::assert!(::core::mem::size_of::<#name>() == #size && ::core::mem::align_of::<#name>() == #align);
        unsafe impl ::ocl_core_ext::bytemuck::Zeroable for #name {}
        unsafe impl ::ocl_core_ext::bytemuck::Pod for #name {}
        unsafe impl ::ocl_core_ext::Element for #name {
            const LAYOUT: &'static ::ocl_core_ext::__private::Layout = #layout;
        }
    }
}

fn layout_name(place: usize) -> Ident {
    format_ident!("__LAYOUT_{place}")
}

/// Whether one of the user's types is inside, which need not have any trait but `Copy`.
fn holds_own(scope: &Scope<'_>, ty: &Type) -> bool {
    let is_own = scope
        .place(ty)
        .is_some_and(|place| scope.checked.named[place].own.is_some());
    match ty {
        Type::Array(element, _) => holds_own(scope, element),
        Type::Record(record) => {
            is_own
                || record
                    .fields
                    .iter()
                    .any(|field| holds_own(scope, &field.ty))
        }
        _ => is_own,
    }
}

fn device_layout(scope: &Scope<'_>, ty: &Type) -> TokenStream {
    let inner = |ty| match scope.place(ty).map(layout_name) {
        Some(name) => quote!(#name),
        None => device_layout(scope, ty),
    };
    let shape = match ty {
        Type::Record(record) if record.is_union => quote!(Union),
        Type::Record(record) => {
            let fields = record.fields.iter().map(|field| {
                let (name, offset, layout) = (&field.name, number(field.offset), inner(&field.ty));
                quote!(::ocl_core_ext::__private::Field(#name, #offset, #layout))
            });
            quote!(Struct(&[#(#fields),*]))
        }
        Type::Array(element, len) => {
            let (element, len) = (inner(element), number(*len));
            quote!(Array(#element, #len))
        }
        Type::Enum(_) => quote!(Enum),
        _ => {
            let ty = scope.ty(ty);
            return quote!(<#ty as ::ocl_core_ext::Element>::LAYOUT);
        }
    };
    let (name, size) = (ty.to_string(), number(ty.size()));
    quote!(&::ocl_core_ext::__private::Layout { name: #name, size: #size, shape: ::ocl_core_ext::__private::Shape::#shape })
}

/// Whether Rust's `packed` accepts the type, which it does not for any with `repr(align)` inside.
fn packs(ty: &Type) -> bool {
    match ty {
        Type::Array(element, _) => packs(element),
        Type::Vector(..) | Type::Record(_) => false,
        _ => true,
    }
}

fn structure(scope: &Scope<'_>, name: &Ident, record: &Record) -> TokenStream {
    let is_natural = |field: &ocl_core_ext_compiler::Field| {
        field.ty.align() <= record.align && field.offset.is_multiple_of(field.ty.align())
    };
    let is_packed = record.align == 1
        && !record.fields.iter().all(is_natural)
        && record.fields.iter().all(|field| packs(&field.ty));
    let align = number(record.align);
    let repr = if is_packed {
        quote!(packed)
    } else {
        quote!(align(#align))
    };

    let names: Vec<_> = record
        .fields
        .iter()
        .map(|field| rust::identifier(&field.name))
        .collect();
    let (mut fields, mut parameters, mut values, mut offsets) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut plain_fields = Vec::new();
    for (index, field) in record.fields.iter().enumerate() {
        let (field_name, ty, offset) = (
            identifier(&names[index]),
            scope.ty(&field.ty),
            number(field.offset),
        );
        let doc = format!(" `{}` at offset {}.", field.ty, field.offset);
        let (stored, value) = match is_packed || is_natural(field) {
            true => (quote!(#ty), quote!(#field_name)),
            false => (
                quote!(::ocl_core_ext::Unaligned<#ty>),
                quote!(#field_name: ::ocl_core_ext::Unaligned(#field_name)),
            ),
        };
        fields.push(quote!(#[doc = #doc] pub #field_name: #stored));
        plain_fields.push(quote!(#[doc = #doc] pub #field_name: #ty));
        parameters.push(quote!(#field_name: #ty));
        values.push(value);
        offsets
            .push(quote!(::core::assert!(::core::mem::offset_of!(#name, #field_name) == #offset);));

        // Padding is explicit, so that it is initialised.
        let next = record
            .fields
            .get(index + 1)
            .map_or(record.size, |next| next.offset);
        if let gap @ 1.. = next - field.offset - field.ty.size() {
            let (padding, gap) = (format_ident!("__padding_after_{}", field_name), number(gap));
            fields.push(quote!(#[doc(hidden)] pub #padding: ::ocl_core_ext::Padding<#gap>));
            values.push(quote!(#padding: ::ocl_core_ext::Padding::ZERO));
        }
    }
    let free_names = scope::free_names(names.iter().map(String::as_str));
    let by_name = scope.added_name(&format!("{name}Fields"));
    let (by_name_doc, new_doc) = (
        format!(
            " The fields of [`{name}`](type@{name}) without its padding. `from` and `into` make one of them."
        ),
        format!(" The value with these fields. [`{by_name}`] takes them by name."),
    );
    let names = names.iter().map(|name| identifier(name));
    quote! {
        #[repr(C, #repr)]
        pub struct #name { #(#fields),* }

        #[doc = #by_name_doc]
        #[allow(clippy::pub_underscore_fields)]
        pub struct #by_name { #(#plain_fields),* }

        impl ::core::convert::From<#by_name> for #name {
            #[inline]
            fn from(__fields: #by_name) -> Self {
                Self::new(#(__fields.#names),*)
            }
        }

        const _: () = {
            #free_names
            impl #name {
                #[doc = #new_doc]
                #[allow(clippy::too_many_arguments)]
                pub const fn new(#(#parameters),*) -> Self {
                    Self { #(#values),* }
                }
            }
            #(#offsets)*
        };
    }
}

/// Bytes with accessors, since a Rust union would leave the bytes past a short member uninitialised.
fn union(scope: &Scope<'_>, name: &Ident, record: &Record) -> TokenStream {
    let members = record.fields.iter().map(|field| {
        let (member, ty) = (
            identifier(&rust::identifier(&field.name)),
            scope.ty(&field.ty),
        );
        let (get, with) = (
            format_ident!("get_{}", member),
            format_ident!("with_{}", member),
        );
        let (get_doc, with_doc) = (
            format!(" Reads it as `{}`.", field.name),
            format!(" The same with `{}` written.", field.name),
        );
        quote! {
            #[doc = #get_doc]
            pub fn #get(&self) -> #ty {
                ::ocl_core_ext::__private::read_member(&self.bytes)
            }

            #[doc = #with_doc]
            #[must_use]
            pub fn #with(self, member: #ty) -> Self {
                Self { bytes: ::ocl_core_ext::__private::write_member(self.bytes, member) }
            }
        }
    });
    let (size, align) = (number(record.size), number(record.align));
    quote! {
        #[repr(C, align(#align))]
        pub struct #name { bytes: [u8; #size] }

        impl #name { #(#members)* }
    }
}

/// A number with named values, since a device may write one that has no name.
fn enumeration(scope: &Scope<'_>, name: &Ident, item: &Enum) -> TokenStream {
    let repr = scope.ty(&Type::Scalar(item.repr));
    let values = item.values.iter().map(|(name, value)| {
        let doc = format!(" {value}.");
        let (name, value) = (
            identifier(&rust::identifier(name)),
            Literal::i128_unsuffixed(*value),
        );
        quote!(#[doc = #doc] pub const #name: Self = Self(#value);)
    });
    quote! {
        #[repr(transparent)]
        pub struct #name(#[doc = " Its value, which need not have a name."] pub #repr);

        impl #name { #(#values)* }
        impl ::core::cmp::Eq for #name {}
    }
}
