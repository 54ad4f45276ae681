//! The struct of one kernel, its arguments by name, and their methods.

use ocl_core_ext_compiler::Type;
use ocl_core_ext_compiler::rust::{Argument, Pass};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::naming::NamingTraits;
use super::passing::Passed;
use super::scope::{self, Generics, Scope, identifier, number};
use super::{docs, program};
use crate::ast::{Form, GenericParameter, GenericValue};
use crate::valid::{Family, Member};

struct Typed<'a> {
    scope: &'a Scope<'a>,
    family: &'a Family<'a>,
    name: Ident,
    args_name: Ident,
    field: TokenStream,
    generics: Generics,
    /// Those that the types in `args` use.
    args_generics: Generics,
    /// The places among the arguments whose type varies, and is no type parameter.
    varying: Vec<usize>,
    passed: Vec<Passed<'a>>,
}

/// One kernel, written out.
pub struct Expanded {
    pub items: TokenStream,
    /// The traits that its methods need it to have, if it is generic.
    pub bounds: TokenStream,
}

/// All items of one kernel. What `private` returns goes where the user cannot name it.
pub fn items(
    scope: &Scope<'_>,
    family: &Family<'_>,
    traits: &mut NamingTraits,
    private: impl FnOnce(&mut NamingTraits) -> TokenStream,
) -> Expanded {
    let typed = Typed::new(scope, family, traits);
    let private = private(traits);
    let Typed {
        name,
        field,
        generics,
        ..
    } = &typed;
    let declared = generics.declared();
    let docs = docs::attribute(&docs::kernel(scope.checked.binding, family));
    let declaration = matches!(scope.checked.binding.form, Form::Module { .. }).then(|| {
        quote! {
            #docs
            #[derive(Clone, Debug)]
            pub struct #name<#declared>(::ocl_core_ext::Handle<Self>);
        }
    });
    let free_names = scope::free_names(typed.passed.iter().map(|passed| &*passed.argument.name));
    let tables = family.members.iter().map(|member| typed.table(member));
    let (args_struct, args_impls) = typed.args_struct();
    let constructors = match typed.given(true).next() {
        Some(_) => &typed.constructors(),
        None => scope
            .plain_constructors
            .get_or_init(|| typed.constructors()),
    };
    let (calls, bounds) = (typed.calls(&docs), typed.bounds(generics, true));
    let mut impls = quote! {
        #[allow(clippy::too_many_arguments)]
        impl<#declared> #name<#generics> where #bounds {
            #constructors
            #calls
        }

        impl<#declared> ::core::ops::Deref for #name<#generics> {
            type Target = ::ocl_core_ext::Kernel;

            #[inline]
            fn deref(&self) -> &::ocl_core_ext::Kernel {
                &self.#field
            }
        }

        #args_impls
        #(#tables)*
    };
    if !(free_names.is_empty() && private.is_empty()) {
        impls = quote!(const _: () = { #free_names #impls #private };);
    }
    let places = typed.varying.iter().map(|&place| number(place));
    Expanded {
        items: quote!(#declaration #args_struct #impls),
        bounds: quote!(::ocl_core_ext::TypedKernel #(+ ::ocl_core_ext::__private::Varies<#places>)*),
    }
}

impl<'a> Typed<'a> {
    fn new(scope: &'a Scope<'a>, family: &'a Family<'a>, traits: &mut NamingTraits) -> Self {
        let binding = scope.checked.binding;
        let (name, field) = match &binding.form {
            Form::Module { .. } => (identifier(&family.name), quote!(0)),
            Form::Derive { field, .. } => (binding.ident.clone(), quote!(#field)),
        };
        let mut typed = Self {
            args_name: format_ident!("{}Args", family.name),
            generics: scope.generics(),
            args_generics: Generics::default(),
            varying: Vec::new(),
            passed: Vec::new(),
            scope,
            family,
            name,
            field,
        };
        let first = &family.members[0];
        let mut used = Vec::new();
        for (place, argument) in first.arguments.iter().enumerate() {
            let is_its_type = |&GenericParameter { column, .. }: &GenericParameter| {
                family.members.iter().all(|member| {
                    let (value, ty) = (
                        &binding.generic.variants[member.variant][column],
                        &member.arguments[place].ty,
                    );
                    match value {
                        GenericValue::Builtin(builtin) => ty.as_ref() == Some(builtin),
                        GenericValue::Own(own) => {
                            let place = ty.as_ref().and_then(|ty| scope.place(ty));
                            place.is_some_and(|place| scope.checked.named[place].own == Some(*own))
                        }
                        _ => false,
                    }
                })
            };
            let is_fixed = family
                .members
                .iter()
                .all(|member| member.arguments[place].ty == argument.ty);
            let takes_any = is_fixed && argument.is_untyped();
            let (ty, described) = match binding.generic.parameters.iter().position(is_its_type) {
                _ if takes_any => (quote!(::ocl_core_ext::Void), String::new()),
                _ if is_fixed => {
                    let described = argument.ty.as_ref().map(|ty| scope.describe(ty));
                    (typed.concrete(argument), described.unwrap_or_default())
                }
                Some(index) => {
                    used.extend((!argument.is_static).then_some(index));
                    let name = &typed.generics.0[index].name;
                    (name.to_token_stream(), format!("`{name}`"))
                }
                None => (typed.varying_type(place), typed.describe_varying(place)),
            };
            let declaration = docs::with_macros(binding, family, |member| {
                &member.kernel.contract.params[argument.index].declaration
            });
            let name = &first.kernel.contract.params[argument.index].name;
            let is_vector =
                |member: &Member<'_>| matches!(member.arguments[place].ty, Some(Type::Vector(..)));
            let mut passed = Passed {
                argument,
                shown: format!("`{}`", declaration.as_deref().unwrap_or(name)),
                ty,
                takes_any,
                takes_lanes: argument.pass == Pass::Value && family.members.iter().any(is_vector),
                described,
                naming: TokenStream::new(),
            };
            passed.naming = traits.path(&passed);
            typed.passed.push(passed);
        }
        let parameters = typed.generics.0.iter().enumerate();
        let parameters = parameters.filter(|(index, _)| typed.args_vary() || used.contains(index));
        typed.args_generics = Generics(parameters.map(|(_, used)| used.clone()).collect());
        typed
    }

    /// Whether a type in `args` varies, and is no type parameter.
    fn args_vary(&self) -> bool {
        (self.varying.iter()).any(|&place| !self.passed[place].argument.is_static)
    }

    fn concrete(&self, argument: &Argument) -> TokenStream {
        argument
            .ty
            .as_ref()
            .map_or_else(|| Passed::own_type(argument.pass), |ty| self.scope.ty(ty))
    }

    fn varying_type(&mut self, place: usize) -> TokenStream {
        self.varying.push(place);
        let (name, generics, place) = (&self.name, &self.generics, number(place));
        quote!(<#name<#generics> as ::ocl_core_ext::__private::Varies<#place>>::Type)
    }

    fn describe_varying(&self, place: usize) -> String {
        let members = self.family.members.iter();
        let types = members.filter_map(|member| member.arguments[place].ty.as_ref());
        let mut types: Vec<_> = types.map(|ty| self.scope.describe(ty)).collect();
        types.dedup();
        format!("the variant's {}", types.join(" or "))
    }

    /// A list in Markdown of what the static parameters take, or the others.
    fn list(&self, is_static: bool) -> String {
        let items = self.given(is_static);
        items.map(|passed| passed.doc(self.scope.library)).collect()
    }

    /// The `where` clauses for these parameters, which are all of them if types that vary are named.
    fn bounds(&self, generics: &Generics, names_varying: bool) -> TokenStream {
        let places = self.varying.iter().filter(|_| names_varying);
        let (name, types, places) = (
            &self.name,
            generics.types(),
            places.map(|&place| number(place)),
        );
        quote!(#(#types: ::ocl_core_ext::Element,)* #(#name<#generics>: ::ocl_core_ext::__private::Varies<#places>,)*)
    }

    fn given(&self, is_static: bool) -> impl Iterator<Item = &Passed<'a>> + Clone {
        self.passed
            .iter()
            .filter(move |passed| passed.argument.is_static == is_static)
    }

    /// The generic parameters of the struct of arguments, as they are declared and as they are used.
    fn args_parameters(&self) -> (TokenStream, TokenStream) {
        let lifetime = self.given(false).any(Passed::borrows).then(|| quote!('a,));
        let (generics, declared) = (&self.args_generics, self.args_generics.declared());
        (quote!(<#lifetime #declared>), quote!(<#lifetime #generics>))
    }

    fn args_struct(&self) -> (TokenStream, TokenStream) {
        let (name, (declared, parameters), bounds) = (
            &self.args_name,
            self.args_parameters(),
            self.bounds(&self.args_generics, self.args_vary()),
        );
        let contract = &self.family.members[0].kernel.contract;
        let vis = match self.scope.checked.binding {
            binding if matches!(binding.form, Form::Derive { .. }) => binding.vis.clone(),
            _ => syn::Visibility::Public(Default::default()),
        };
        let doc = format!(" The arguments of [`{}`], by name.", self.name);
        let fields = self.given(false).map(Passed::field);
        let mut args = vec![None; contract.params.len()];
        for passed in self.given(false) {
            let field = passed.name();
            for (index, arg) in passed.untyped(&quote!(self.#field)) {
                args[index] = Some(arg);
            }
        }
        let args = args
            .into_iter()
            .map(|arg| arg.unwrap_or_else(|| quote!(::ocl_core_ext::__private::Arg::Supplied)));
        let annotated = (!contract.global.is_empty())
            .then(|| quote!(impl #declared ::ocl_core_ext::__private::Annotated for #name #parameters where #bounds {}));
        let declaration = quote! {
            #[doc = #doc]
            #[allow(clippy::pub_underscore_fields)]
            #vis struct #name #declared where #bounds { #(#fields),* }
        };
        let impls = quote! {
            impl #declared ::ocl_core_ext::__private::Arguments for #name #parameters where #bounds {
                #[inline]
                unsafe fn give(
                    &self,
                    launch: &::ocl_core_ext::__private::Dispatch<'_>,
                ) -> ::ocl_core_ext::Result<()> {
                    unsafe { launch.with(&[#(#args),*]) }
                }
            }
            #annotated
        };
        (declaration, impls)
    }

    fn constructors(&self) -> TokenStream {
        // Hygiene keeps these apart from static parameters of the same names.
        let [queue, source, options] =
            ["queue", "source", "options"].map(|name| Ident::new(name, Span::mixed_site()));
        let field = &self.field;
        let lifetime = self.given(true).any(Passed::borrows).then(|| quote!(<'a>));
        let parameters: Vec<_> = self.given(true).map(Passed::parameter).collect();
        let statics: TokenStream = self.given(true).map(Passed::kept).collect();
        let bind = |call: TokenStream| match statics.is_empty() {
            true => quote!(::ocl_core_ext::__private::#call),
            false => {
                quote!(::ocl_core_ext::__private::keeping(::ocl_core_ext::__private::#call, &[#statics]))
            }
        };
        let mut new = bind(quote!(new(#queue)));
        if !statics.is_empty() {
            new = quote!(unsafe { #new });
        }
        let with_options = bind(quote!(with_options(#queue, #options)));
        let with_source = bind(quote!(with_source(#queue, #source, #options)));
        let bound =
            (!self.generics.0.is_empty()).then(|| quote!(where Self: ::ocl_core_ext::TypedKernel));
        let setters = self.given(true).map(|passed| {
            let (setter, parameter) = (format_ident!("set_{}", passed.name()), passed.parameter());
            let kept = passed.kept();
            let (lifetime, doc) = (
                passed.borrows().then(|| quote!(<'a>)),
                docs::attribute(&format!(
                    "Replaces the static argument {}.\n\n# Errors\nA launch would refuse the argument.",
                    passed.shown
                )),
            );
            quote! {
                #doc
                pub fn #setter #lifetime(&self, #parameter) -> ::ocl_core_ext::Result<()> {
                    unsafe { ::ocl_core_ext::__private::keep(&self.#field, &[#kept]) }
                }
            }
        });
        let (list, refused) = match statics.is_empty() {
            true => (String::new(), ""),
            false => (
                self.list(true) + "\n",
                ", or a launch would refuse a static argument",
            ),
        };
        let doc = docs::attribute(&format!(
            "Builds the kernel for the queue's device, or takes it from a cache.\n\n{list}# Errors\n\
             The device cannot build it as it was bound{refused}."
        ));
        let options_doc = docs::attribute(
            "As `new`, with further build options, such as other `-D` values.\n\n\
             # Errors\nAs for `new`, or the options change its signature.\n\n\
             # Safety\nWith these options, the kernel stays inside its arguments in every launch that its annotations admit.",
        );
        let source_doc = docs::attribute(
            "As `with_options`, from an edited copy of `bound_source`.\n\n\
             # Errors\nAs for `new`, or the edit has a mistake or changes its signature.\n\n\
             # Safety\nThe edited kernel stays inside its arguments in every launch that its annotations admit.",
        );
        quote! {
            #doc
            pub fn new #lifetime(#queue: &::ocl_core_ext::Queue, #(#parameters),*) -> ::ocl_core_ext::Result<Self> #bound {
                #new
            }

            #options_doc
            pub unsafe fn with_options #lifetime(
                #queue: &::ocl_core_ext::Queue, #options: &str, #(#parameters),*
            ) -> ::ocl_core_ext::Result<Self> #bound {
                unsafe { #with_options }
            }

            #source_doc
            pub unsafe fn with_source #lifetime(
                #queue: &::ocl_core_ext::Queue, #source: &::ocl_core_ext::Source, #options: &str, #(#parameters),*
            ) -> ::ocl_core_ext::Result<Self> #bound {
                unsafe { #with_source }
            }

            /// The source that was bound, with its includes.
            pub fn bound_source() -> ::ocl_core_ext::Source #bound {
                ::ocl_core_ext::__private::bound_source::<Self>()
            }

            #(#setters)*
        }
    }

    fn calls(&self, docs: &TokenStream) -> TokenStream {
        let (name, parameters, field) = (&self.args_name, self.args_parameters().1, &self.field);
        let rank = number(self.family.members[0].kernel.contract.rank.unwrap_or(0));
        let launch = quote!(::ocl_core_ext::Launch<'a, #name #parameters, #rank>);
        let given = self.given(false);
        let (names, stored, declared) = (
            given.clone().map(Passed::name),
            given.clone().map(Passed::stored),
            given.map(Passed::parameter),
        );
        // A derived struct's own docs are the user's, so the kernel's stand here.
        let docs = matches!(self.scope.checked.binding.form, Form::Derive { .. })
            .then(|| quote!(#[doc = ""] #docs));
        let doc = docs::attribute(&format!(
            "Gives the arguments in order. They stay borrowed until the launch is enqueued.\n\n{}",
            self.list(false)
        ));
        quote! {
            #doc
            #docs
            #[inline]
            pub fn args<'a>(&'a self, #(#declared),*) -> #launch {
                self.with(#name { #(#names: #stored),* })
            }

            /// Gives the arguments by name.
            #[inline]
            pub fn with<'a>(&'a self, args: #name #parameters) -> #launch {
                unsafe { ::ocl_core_ext::__private::launch(&self.#field, args) }
            }

            #[doc(hidden)]
            #[inline]
            pub fn __variadic<__W>(&self, _: __W) -> &Self {
                self
            }
        }
    }

    fn table(&self, member: &Member<'_>) -> TokenStream {
        let (name, types) = (&self.name, self.scope.generic_arguments(member.variant));
        let (whole, field) = (quote!(#name<#(#types),*>), &self.field);
        let varying = self.varying.iter().map(|&place| {
            let (ty, place) = (self.concrete(&member.arguments[place]), number(place));
            quote!(impl ::ocl_core_ext::__private::Varies<#place> for #whole { type Type = #ty; })
        });
        let (program, index) = (program::name(member.variant), number(member.index));
        quote! {
            unsafe impl ::ocl_core_ext::TypedKernel for #whole {
                #[inline]
                fn table() -> ::ocl_core_ext::__private::KernelTable {
                    ::ocl_core_ext::__private::KernelTable(&#program, #index)
                }

                #[inline]
                fn wrap(handle: ::ocl_core_ext::Handle<Self>) -> Self {
                    Self { #field: handle }
                }
            }
            #(#varying)*
        }
    }
}
