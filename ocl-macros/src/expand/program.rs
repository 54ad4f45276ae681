//! The static tables that embed a binding's source.

use std::path::Path;

use ocl_core_ext_compiler::Settings;
use ocl_core_ext_compiler::contract::{Contract, Question};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::ast::Origin;
use crate::load::{self, INLINE};
use crate::valid::Checked;

pub fn name(variant: usize) -> Ident {
    format_ident!("__PROGRAM_{variant}")
}

pub fn statics(checked: &Checked<'_>) -> TokenStream {
    let origin = &checked.binding.origin;
    let units = || checked.variants.iter().map(|loaded| &loaded.unit);
    let mut paths: Vec<_> = units()
        .flat_map(|unit| &unit.files)
        .map(|file| &*file.path)
        .collect();
    paths.sort_unstable();
    paths.dedup();
    // `include_bytes!` also makes an edit to the file recompile.
    let files = paths.into_iter().map(|path| {
        let bytes = match origin {
            Origin::Inline(text) if path == INLINE => quote!(#text.as_bytes()),
            _ if Path::new(path).is_absolute() => quote!(::core::include_bytes!(#path)),
            _ => quote!(::core::include_bytes!(
                ::core::concat!(::core::env!("CARGO_MANIFEST_DIR"), "/", #path)
            )),
        };
        quote!((Borrowed(#path), Borrowed(#bytes)))
    });

    let parts = load::parts(origin);
    let shared_body = &checked.variants[0].unit.driver.body;
    let programs = checked
        .variants
        .iter()
        .enumerate()
        .map(|(variant, loaded)| {
            let (name, driver) = (name(variant), &loaded.unit.driver);
            let (prelude, appendix, options) = (&driver.prelude, &driver.appendix, &driver.options);
            let body = Some(&driver.body)
                .filter(|body| *body != shared_body)
                .map_or(quote!(__BODY), |body| quote!(#body));
            let settings = settings(&loaded.settings);
            let questions = loaded.unit.questions.iter().map(question);
            let contracts = loaded.unit.kernels.iter().map(|kernel| &kernel.contract);
            let contracts = Literal::byte_string(&Contract::pack_all(contracts));
            quote! {
                static #name: ::ocl_core_ext::__private::ProgramTable = {
                    use ::ocl_core_ext::__private::*;
                    ProgramTable {
                        root: ::core::env!("CARGO_MANIFEST_DIR"),
                        parts: &[#(#parts),*],
                        files: __FILES,
                        settings: #settings,
                        questions: &[#(#questions),*],
                        text: [#prelude, #body, #appendix],
                        options: #options,
                        packed: #contracts,
                        contracts: OnceLock::new(),
                    }
                };
            }
        });
    let shared_body = Literal::string(shared_body);
    quote! {
        static __FILES: &[::ocl_core_ext::__private::HeldFile] = {
            use ::ocl_core_ext::__private::Borrowed;
            &[#(#files),*]
        };
        static __BODY: &str = #shared_body;
        #(#programs)*
    }
}

fn question(Question { condition, answer }: &Question) -> TokenStream {
    let condition = &**condition;
    quote!(Question { condition: Borrowed(#condition), answer: #answer })
}

/// A closure that writes the settings that bear on kernels.
fn settings(settings: &Settings) -> TokenStream {
    let Settings {
        include,
        define,
        options,
        only,
        annotate,
        assume,
        checked,
        unchecked,
        ..
    } = settings;
    let strings = |list: &[String]| quote!(::std::vec![#(#list.into()),*]);
    let pairs = |list: &[(String, String)]| {
        let pairs = list
            .iter()
            .map(|(name, value)| quote!((#name.into(), #value.into())));
        quote!(::std::vec![#(#pairs),*])
    };
    let some = |value: TokenStream| quote!(::core::option::Option::Some(#value));
    let assumed = assume.iter().map(|(name, value)| {
        let value = value
            .as_ref()
            .map_or(quote!(::core::option::Option::None), |value| {
                some(quote!(#value.into()))
            });
        quote!((#name.into(), #value))
    });
    let fields = [
        (!include.is_empty()).then(|| ("include", strings(include))),
        (!define.is_empty()).then(|| ("define", pairs(define))),
        (!options.is_empty()).then(|| ("options", quote!(#options.into()))),
        only.as_deref().map(|only| ("only", some(strings(only)))),
        (!annotate.is_empty()).then(|| ("annotate", pairs(annotate))),
        (!assume.is_empty()).then(|| ("assume", quote!(::std::vec![#(#assumed),*]))),
        (!unchecked.is_empty()).then(|| ("unchecked", strings(unchecked))),
        Some(("checked", quote!(#checked))),
    ];
    let (names, values): (Vec<_>, Vec<_>) = fields
        .into_iter()
        .flatten()
        .map(|(name, value)| (format_ident!("{name}"), value))
        .unzip();
    quote!(|settings| { #(settings.#names = #values;)* })
}
