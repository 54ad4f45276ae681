//! Writes what a checked kernel's launches have to test as a constant expression.

use ocl_core_ext_syntax::contract::{Bounds, Calc, Check, Step, Subject, Use};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::table::{Tabulate, enums, names, structs};

structs! {
    Bounds { steps, checks }
    Check { reach, range, limits, subject, name, at }
}

enums! {
    Step { Int(value), Param(index, entry), Work(size, axis), Apply(calc, a, b), IfNegative(test, then, otherwise) }
    Subject { Memory(usage, element), Alignment(usage, align), Pixels(usage, axis), Value, Fault }
}

names!(Calc, Use);
