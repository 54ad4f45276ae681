//! How generated code names things.

use std::cell::OnceCell;

use ocl_core_ext_compiler::{Scalar, Type, rust};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::docs;
use crate::ast::{GenericParameter, GenericValue};
use crate::valid::{Checked, Named};

/// A place in the generated code.
pub struct Scope<'a> {
    pub checked: &'a Checked<'a>,
    /// What the user's crate calls the library.
    pub library: &'a str,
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

    /// A type in Markdown, with a link unless it is an array or the user's own.
    pub fn describe(&self, ty: &Type) -> String {
        match (ty, rust::builtin(ty)) {
            (Type::Scalar(Scalar::Half), _) => docs::link(self.library, "half::f16"),
            (Type::Scalar(_), Some(name)) => format!("[`{name}`](prim@{name})"),
            (_, Some(name)) => docs::link(self.library, &name),
            _ => match self.place(ty).map(|place| &self.checked.named[place]) {
                Some(named) if named.own.is_none() => {
                    let module =
                        (self.types_module.as_ref()).map_or("self".into(), Ident::to_string);
                    format!("[`{0}`](type@{module}::{0})", named.name)
                }
                _ => format!("`{}`", self.spell(ty)),
            },
        }
    }

    fn spell(&self, ty: &Type) -> String {
        match (ty, self.place(ty).map(|place| &self.checked.named[place])) {
            (Type::Array(element, len), _) => format!("[{}; {len}]", self.spell(element)),
            (_, Some(&Named { own: Some(own), .. })) => {
                let path = self.checked.binding.types[own].1.to_token_stream();
                path.to_string().replace(' ', "")
            }
            (_, Some(named)) => named.name.clone(),
            (_, None) => rust::builtin(ty).unwrap_or_default(),
        }
    }

    /// The binding's generic parameters.
    pub fn generics(&self) -> Generics {
        let generic = &self.checked.binding.generic;
        let parameter = |parameter: &GenericParameter| Parameter {
            name: identifier(&generic.macros[parameter.column].to_string()),
            constant: parameter.constant.as_ref().map(ToTokens::to_token_stream),
        };
        Generics(generic.parameters.iter().map(parameter).collect())
    }

    /// What a variant has for each generic parameter.
    pub fn generic_arguments(&self, variant: usize) -> Vec<TokenStream> {
        let argument = |value: &GenericValue| match value {
            GenericValue::Builtin(ty) => Some(self.ty(ty)),
            GenericValue::Own(index) => Some(self.own(*index)),
            GenericValue::Integer(value) => {
                Some(Literal::i128_unsuffixed(*value).into_token_stream())
            }
            GenericValue::Bool(flag) => Some(quote!(#flag)),
            GenericValue::Text(_) => None,
        };
        let values = self.checked.binding.generic.arguments(variant);
        values.filter_map(argument).collect()
    }

    /// A name for a type that the library adds, with a `_` after it while the user's source takes it.
    pub fn added_name(&self, wanted: &str) -> Ident {
        let mut name = wanted.to_owned();
        while self.checked.taken.contains(&name) {
            name.push('_');
        }
        identifier(&name)
    }
}

/// A generic parameter.
#[derive(Clone)]
pub struct Parameter {
    pub name: Ident,
    /// Its type, if it is a `const` parameter.
    pub constant: Option<TokenStream>,
}

/// Generic parameters. As tokens they are their names, each with a comma.
#[derive(Clone, Default)]
pub struct Generics(pub Vec<Parameter>);

impl Generics {
    /// As they are declared, each with a comma.
    pub fn declared(&self) -> TokenStream {
        let declare = |Parameter { name, constant }: &Parameter| match constant {
            Some(ty) => quote!(const #name: #ty,),
            None => quote!(#name,),
        };
        self.0.iter().map(declare).collect()
    }

    /// The names of the type parameters.
    pub fn types(&self) -> impl Iterator<Item = &Ident> {
        let types = self
            .0
            .iter()
            .filter(|parameter| parameter.constant.is_none());
        types.map(|parameter| &parameter.name)
    }
}

impl ToTokens for Generics {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let names = self.0.iter().map(|parameter| &parameter.name);
        tokens.extend(quote!(#(#names,)*));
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
