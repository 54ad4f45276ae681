//! The Rust form of each kind of parameter.

use ocl_core_ext_syntax::rust::{Argument, Pass};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::docs;
use super::scope::identifier;

/// A parameter of a generated method.
pub struct Passed<'a> {
    pub argument: &'a Argument,
    /// What messages and docs call it, in backticks.
    pub shown: String,
    /// The type of its value or pointee, which may be generic.
    pub ty: TokenStream,
}

/// What differs between the kinds of parameter.
struct Kind {
    /// The public trait of what it takes, over the parameter's type `P`.
    bound: TokenStream,
    /// `Some` with `mut` or nothing, if it is borrowed.
    borrow: Option<TokenStream>,
    /// What a message tells the caller to use, over `{P}`.
    advice: &'static str,
}

impl Passed<'_> {
    fn kind(&self, ty: &TokenStream) -> Kind {
        let (bound, borrow, advice) = match self.argument.pass {
            Pass::Value => (
                quote!(__private::Exactly<#ty>),
                None,
                "a value of exactly `{P}`",
            ),
            Pass::Local => (quote!(__private::Exactly<#ty>), None, "`Local::new(len)`"),
            Pass::Buffer { written: true } => (
                quote!(BufferMut<#ty>),
                Some(quote!(mut)),
                "a `Buffer<{P}>` that is not `ReadOnly`",
            ),
            Pass::Buffer { written: false } => (
                quote!(BufferRef<#ty>),
                Some(quote!()),
                "a `Buffer<{P}>` that is not `WriteOnly`",
            ),
        };
        Kind {
            bound: quote!(::ocl_core_ext::#bound),
            borrow,
            advice,
        }
    }

    /// The type of a parameter for which the front end names none.
    pub fn own_type(pass: Pass) -> TokenStream {
        match pass {
            Pass::Local => quote!(::ocl_core_ext::Local),
            Pass::Value | Pass::Buffer { .. } => quote!(()),
        }
    }

    pub fn name(&self) -> Ident {
        identifier(&self.argument.name)
    }

    fn trait_name(&self) -> Ident {
        format_ident!("Param_{}", self.name())
    }

    pub fn borrows(&self) -> bool {
        self.kind(&self.ty).borrow.is_some()
    }

    /// A trait for this parameter alone, so that a type error can name it.
    pub fn naming_trait(&self) -> TokenStream {
        let (
            name,
            Kind {
                bound,
                advice,
                borrow,
            },
        ) = (self.trait_name(), self.kind(&quote!(P)));
        let message = format!(
            "`{{Self}}` cannot be passed as {}; use {advice}",
            self.shown
        );
        let label = format!("the argument for `{}`", self.argument.name);
        // With one impl for the exact type, a literal takes that type.
        let implementor = match borrow {
            Some(_) => quote!(impl<P, T: #bound> #name<P> for T {}),
            None => quote!(impl<P> #name<P> for P {}),
        };
        quote! {
            #[diagnostic::on_unimplemented(message = #message, label = #label)]
            pub trait #name<P>: #bound {}
            #[diagnostic::do_not_recommend]
            #implementor
        }
    }

    /// The parameter of a method with the lifetime `'a`.
    pub fn parameter(&self) -> TokenStream {
        let (name, bound, ty) = (self.name(), self.trait_name(), &self.ty);
        let borrow = self.kind(ty).borrow.map(|mutable| quote!(&'a #mutable));
        quote!(#name: #borrow impl #bound<#ty>)
    }

    /// What turns the parameter into the field.
    pub fn stored(&self) -> TokenStream {
        let (name, ty) = (self.name(), &self.ty);
        if self.borrows() {
            quote!(#name)
        } else {
            quote!(::ocl_core_ext::__private::Exactly::<#ty>::get(#name))
        }
    }

    /// The field of a struct with the lifetime `'a`.
    pub fn field(&self) -> TokenStream {
        let (name, ty, doc) = (self.name(), &self.ty, docs::attribute(&self.shown));
        match self.kind(ty) {
            Kind {
                bound,
                borrow: Some(mutable),
                ..
            } => quote!(#doc pub #name: &'a #mutable dyn #bound),
            Kind { borrow: None, .. } => quote!(#doc pub #name: #ty),
        }
    }

    /// The untyped argument for a stored value.
    pub fn untyped(&self, stored: &TokenStream) -> TokenStream {
        match self.argument.pass {
            Pass::Value => quote!(::ocl_core_ext::__private::Arg::value(&#stored)),
            _ if self.borrows() => quote!(::ocl_core_ext::__private::AsArg::as_arg(&*#stored)),
            _ => quote!(::ocl_core_ext::__private::AsArg::as_arg(&#stored)),
        }
    }
}
