//! From a kernel's declaration to its description: signature, rounding kind and rules.

mod binder;
mod docs;
mod export;
mod pixels;
mod select;
mod signature;

pub(crate) use self::binder::Binder;
pub(crate) use self::select::{Selection, Wanted};
