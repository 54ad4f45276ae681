//! Writes what a checked kernel's launches have to test as a constant expression.

use ocl_core_ext_syntax::contract::Bounds;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::table::Tabulate;

impl Tabulate for Bounds {
    fn tokens(&self) -> TokenStream {
        let (constants, words) = (self.constants.tokens(), self.words.tokens());
        let [steps, checks] = [&self.steps, &self.checks].map(|bytes| Literal::byte_string(bytes));
        quote!(Bounds { constants: #constants, steps: Borrowed(#steps), checks: Borrowed(#checks), words: #words })
    }
}
