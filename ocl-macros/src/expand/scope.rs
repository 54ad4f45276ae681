//! How generated code names things.

use std::cell::OnceCell;

use ocl_core_ext_compiler::{Scalar, Type, rust};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use crate::ast::GenericValue;
use crate::valid::Checked;

/// A place in the generated code.
pub struct Scope<'a> {
    pub checked: &'a Checked<'a>,
    /// The module with the generated types, unless this place is inside it.
    pub types_module: Option<Ident>,
    /// The constructors of a kernel without static arguments, which are alike for all of a binding.
    pub plain_constructors: OnceCell<TokenStream>,
}

impl Scope<'_> {
    /// An alias for an entry of `types(…)`. It stands where the user wrote the path, so any path works.
    pub fn alias(&self, index: usize) -> Ident {
        format_ident!(
            "__{}Type{index}",
            self.checked.binding.ident,
            span = Span::call_site()
        )
    }

    fn own(&self, index: usize) -> TokenStream {
        let alias = self.alias(index);
        if self.types_module.is_some() {
            quote!(#alias)
        } else {
            quote!(super::#alias)
        }
    }

    /// The place of a struct or an enum in [`Checked::named`].
    pub fn place(&self, ty: &Type) -> Option<usize> {
        self.checked.named.iter().position(|named| named.ty == *ty)
    }

    pub fn ty(&self, ty: &Type) -> TokenStream {
        if let Type::Array(element, len) = ty {
            let (element, len) = (self.ty(element), number(*len));
            return quote!([#element; #len]);
        }
        if let Some(name) = rust::builtin(ty).as_deref().map(identifier) {
            return match ty {
                Type::Scalar(Scalar::Half) => quote!(::ocl_core_ext::half::#name),
                Type::Scalar(_) => quote!(#name),
                _ => quote!(::ocl_core_ext::#name),
            };
        }
        let named = self.place(ty).map(|place| &self.checked.named[place]);
        match named.and_then(|named| named.own) {
            Some(index) => self.own(index),
            None => {
                let (module, name) = (
                    self.types_module.iter(),
                    named.map(|named| identifier(&named.name)),
                );
                quote!(#(#module::)* #name)
            }
        }
    }

    pub fn generic_value(&self, value: &GenericValue) -> Option<TokenStream> {
        match value {
            GenericValue::Builtin(ty) => Some(self.ty(ty)),
            GenericValue::Own(index) => Some(self.own(*index)),
            GenericValue::Text(_) => None,
        }
    }
}

/// An identifier from text that [`rust::identifier`] made.
pub fn identifier(name: &str) -> Ident {
    match name.strip_prefix("r#") {
        Some(keyword) => Ident::new_raw(keyword, Span::call_site()),
        None => Ident::new(name, Span::call_site()),
    }
}

pub fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// Items that let parameters have these names in a block. A constant `N` in the user's scope, or
/// `None`, would turn a parameter of that name into a pattern, and a function hides it harmlessly.
pub fn free_names<'a>(names: impl Iterator<Item = &'a str>) -> TokenStream {
    let names = names
        .filter(|name| name.contains(char::is_uppercase))
        .map(identifier);
    quote!(#(fn #names() {})*)
}
