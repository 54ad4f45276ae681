//! The Rust form of each kind of parameter.

use ocl_core_ext_compiler::rust::{Argument, Pass};
use ocl_core_ext_compiler::{ImageAccess, ImageShape};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::docs;
use super::scope::{identifier, number};

/// A parameter of a generated method.
pub struct Passed<'a> {
    pub argument: &'a Argument,
    /// What messages and docs call it, in backticks.
    pub shown: String,
    /// The type of its value or pointee, which may be generic.
    pub ty: TokenStream,
    /// Whether that type is `Void`.
    pub takes_any: bool,
    /// Whether it is a vector by value, in any variant.
    pub takes_lanes: bool,
    /// What docs call its type, in Markdown.
    pub described: String,
    /// The path of the trait that names it.
    pub naming: TokenStream,
}

/// What differs between the kinds of parameter.
struct Kind {
    /// The public trait of what it takes, over the parameter's type `P`.
    bound: TokenStream,
    /// What a message tells the caller to use, over `{P}`.
    advice: String,
}

impl Passed<'_> {
    fn kind(&self, ty: &TokenStream) -> Kind {
        let memory = |kind: &str, written: bool| {
            let (suffix, forbidden) = if written {
                ("Mut", "`ReadOnly` or a `View`")
            } else {
                ("Ref", "`WriteOnly`")
            };
            let element = if self.takes_any { "" } else { "<{P}>" };
            let bound = format_ident!("{kind}{suffix}");
            (
                quote!(#bound<#ty>),
                format!("a `{kind}{element}` that is not {forbidden}"),
            )
        };
        let (bound, advice) = match self.argument.pass {
            Pass::Value if self.takes_lanes => (
                quote!(__private::ValueOf<#ty>),
                "a value of exactly `{P}`, or a vector's lanes as an array".into(),
            ),
            Pass::Value => (
                quote!(__private::ValueOf<#ty>),
                "a value of exactly `{P}`".into(),
            ),
            Pass::Local => (quote!(__private::ValueOf<#ty>), "`Local::new(len)`".into()),
            Pass::Buffer { written } | Pass::Optional { written } => memory("Buffer", written),
            Pass::Matrix { written, .. } => memory("Matrix", written),
            Pass::Sampler => (quote!(SamplerRef), "a `Sampler`".into()),
            Pass::Image(shape, access) => {
                let (marker, qualifier) = (shape_marker(shape), qualifier(access));
                let (bound, allowed) = match access {
                    ImageAccess::ReadOnly => (quote!(ImageRef<#marker, #ty>), "not `WriteOnly`"),
                    ImageAccess::WriteOnly => {
                        (quote!(ImageMut<#marker, #ty>), "not `ReadOnly` or a `View`")
                    }
                    ImageAccess::ReadWrite => {
                        (quote!(ImageMut<#marker, #ty, #qualifier>), "`ReadWrite`")
                    }
                };
                let class = if self.takes_any {
                    ""
                } else {
                    ", with pixels that kernels see as `{P}`"
                };
                (bound, format!("an `{shape:?}` that is {allowed}{class}"))
            }
        };
        Kind {
            bound: quote!(::ocl_core_ext::#bound),
            advice,
        }
    }

    /// An item of a list in Markdown that says what it takes, with links into the crate `library`.
    pub fn doc(&self, library: &str) -> String {
        let link = |name: &str| docs::link(library, name);
        let memory = |kind: &str, owner: &str, written: bool| {
            let (borrow, suffix) = if written {
                ("&mut", "Mut")
            } else {
                ("&", "Ref")
            };
            let element = match self.argument.pass {
                _ if self.takes_any => String::new(),
                Pass::Image(..) => format!(" whose pixels kernels see as {}", self.described),
                _ => format!(" of {}", self.described),
            };
            let (bound, owner) = (link(&format!("{kind}{suffix}")), link(owner));
            format!("`{borrow}` {owner}{element}, or another {bound}")
        };
        let takes = match self.argument.pass {
            Pass::Value if self.takes_lanes => {
                format!("{}, or a vector's lanes as an array", self.described)
            }
            Pass::Value => self.described.clone(),
            Pass::Local => link("Local"),
            Pass::Buffer { written } => memory("Buffer", "Buffer", written),
            Pass::Optional { written } => {
                format!(
                    "`None`, or `Some` of {}",
                    memory("Buffer", "Buffer", written)
                )
            }
            Pass::Matrix { written, .. } => memory("Matrix", "Matrix", written),
            Pass::Image(shape, access) => memory(
                "Image",
                &format!("{shape:?}"),
                access != ImageAccess::ReadOnly,
            ),
            Pass::Sampler => format!("`&` {}, or another {}", link("Sampler"), link("SamplerRef")),
        };
        format!("- {} takes {takes}.\n", self.shown)
    }

    /// The type of a parameter for which the front end names none.
    pub fn own_type(pass: Pass) -> TokenStream {
        match pass {
            Pass::Local => quote!(::ocl_core_ext::Local),
            _ => quote!(()),
        }
    }

    pub fn name(&self) -> Ident {
        identifier(&self.argument.name)
    }

    pub fn borrows(&self) -> bool {
        !matches!(self.argument.pass, Pass::Value | Pass::Local)
    }

    /// What stands before its type, if it is borrowed.
    fn borrow(&self) -> Option<TokenStream> {
        let written = match self.argument.pass {
            Pass::Value | Pass::Local => return None,
            Pass::Buffer { written }
            | Pass::Optional { written }
            | Pass::Matrix { written, .. } => written,
            Pass::Image(_, access) => access != ImageAccess::ReadOnly,
            Pass::Sampler => false,
        };
        Some(if written {
            quote!(&'a mut)
        } else {
            quote!(&'a)
        })
    }

    /// Such a parameter has the type of its field, so that a plain `None` has a type.
    fn is_optional(&self) -> bool {
        matches!(self.argument.pass, Pass::Optional { .. })
    }

    /// A trait for this parameter alone, so that a type error can name it.
    pub fn naming_trait(&self, name: &Ident) -> TokenStream {
        if self.is_optional() {
            return quote!();
        }
        let Kind { bound, advice } = self.kind(&quote!(P));
        let message = format!(
            "`{{Self}}` cannot be passed as {}; use {advice}",
            self.shown
        );
        let label = format!("the argument for `{}`", self.argument.name);
        // With one impl for the exact type, a literal takes that type.
        let implementor = match self.borrows() || self.takes_lanes {
            true => quote!(impl<P, T: #bound> #name<P> for T {}),
            false => quote!(impl<P> #name<P> for P {}),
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
        let (name, bound, ty) = (self.name(), &self.naming, &self.ty);
        if self.is_optional() {
            let ty = self.field_type();
            return quote!(#name: #ty);
        }
        let borrow = self.borrow();
        quote!(#name: #borrow impl #bound<#ty>)
    }

    /// What turns the parameter into the field.
    pub fn stored(&self) -> TokenStream {
        let (name, ty) = (self.name(), &self.ty);
        if self.borrows() {
            quote!(#name)
        } else {
            quote!(::ocl_core_ext::__private::ValueOf::<#ty>::get(#name))
        }
    }

    /// The field of a struct with the lifetime `'a`.
    pub fn field(&self) -> TokenStream {
        let (name, ty, doc) = (self.name(), self.field_type(), docs::attribute(&self.shown));
        quote!(#doc pub #name: #ty)
    }

    fn field_type(&self) -> TokenStream {
        let Some(borrow) = self.borrow() else {
            return self.ty.clone();
        };
        let bound = self.kind(&self.ty).bound;
        match self.is_optional() {
            true => quote!(::core::option::Option<#borrow dyn #bound>),
            false => quote!(#borrow dyn #bound),
        }
    }

    /// The untyped arguments for a stored value, each with the index of the parameter that it fills.
    pub fn untyped(&self, stored: &TokenStream) -> Vec<(usize, TokenStream)> {
        let (private, ty) = (quote!(::ocl_core_ext::__private), &self.ty);
        let mut args = Vec::new();
        let arg = match self.argument.pass {
            Pass::Value => quote!(#private::Arg::value(&#stored)),
            Pass::Local => quote!(#private::AsArg::as_arg(&#stored)),
            Pass::Buffer { .. } | Pass::Sampler => quote!(#private::AsArg::as_arg(&*#stored)),
            Pass::Optional { written: true } => quote!(#private::Arg::optional(#stored.as_deref())),
            Pass::Optional { written: false } => quote!(#private::Arg::optional(#stored)),
            Pass::Image(shape, access) => {
                let (marker, qualifier) = (shape_marker(shape), qualifier(access));
                quote!(#private::AsImage::<#marker, #ty, #qualifier>::as_image(&*#stored))
            }
            Pass::Matrix { parts, .. } => {
                args.extend(parts.iter().enumerate().filter_map(|(part, index)| {
                    let part = number(part);
                    Some((
                        (*index)?,
                        quote!(#private::AsMatrix::part(&*#stored, #part)),
                    ))
                }));
                let present = parts.map(|part| part.is_some());
                quote!(#private::AsMatrix::pointer(&*#stored, [#(#present),*]))
            }
        };
        args.push((self.argument.index, arg));
        args
    }

    /// The same for a parameter of a method, as the entries of a list of static arguments.
    pub fn kept(&self) -> TokenStream {
        let entries = self
            .untyped(&self.stored())
            .into_iter()
            .map(|(index, arg)| {
                let index = number(index);
                quote!((#index, #arg),)
            });
        entries.collect()
    }
}

fn shape_marker(shape: ImageShape) -> TokenStream {
    let marker = match shape {
        ImageShape::Image1d => quote!(D1),
        ImageShape::Image1dArray => quote!(D1Array),
        ImageShape::Image1dBuffer => quote!(D1Buffer),
        ImageShape::Image2d => quote!(D2),
        ImageShape::Image2dArray => quote!(D2Array),
        ImageShape::Image3d => quote!(D3),
    };
    quote!(::ocl_core_ext::shape::#marker)
}

fn qualifier(access: ImageAccess) -> TokenStream {
    let mode = format_ident!("{}", format!("{access:?}"));
    quote!(::ocl_core_ext::#mode)
}
