//! The traits through which a type error names its parameter. Kernels share those that are alike.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::passing::Passed;

#[derive(Default)]
pub struct NamingTraits {
    /// For each parameter's name, what tells its traits apart.
    known: HashMap<String, HashMap<String, Ident>>,
    items: TokenStream,
}

impl NamingTraits {
    /// The path of a parameter's trait.
    pub fn path(&mut self, passed: &Passed<'_>) -> TokenStream {
        let namesakes = self.known.entry(passed.argument.name.clone()).or_default();
        let count = namesakes.len();
        let key = format!(
            "{} {:?} {} {}",
            passed.shown, passed.argument.pass, passed.takes_any, passed.takes_lanes
        );
        let name = namesakes.entry(key).or_insert_with(|| {
            let name = match count {
                0 => format_ident!("Param_{}", passed.name()),
                _ => format_ident!("Param{}_{}", count + 1, passed.name()),
            };
            self.items.extend(passed.naming_trait(&name));
            name
        });
        quote!(__parameters::#name)
    }

    /// The module that the paths lead to.
    pub fn into_module(self) -> TokenStream {
        let items = self.items;
        quote!(mod __parameters { #items })
    }
}
