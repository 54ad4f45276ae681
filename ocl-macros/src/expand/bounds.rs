//! Writes what a checked kernel's launches have to test as a constant expression.

use ocl_core_ext_syntax::contract::Bounds;
use proc_macro2::TokenStream;

use super::table::Tabulate;

impl Tabulate for Bounds {
    fn tokens(&self) -> TokenStream {
        match *self {}
    }
}
