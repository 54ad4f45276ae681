#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod declaration;
mod expression;
mod lengths;
mod number;
mod order;
mod recipe;
mod reduce;
mod scan;
mod scratch;
mod select;
mod sort;
#[cfg(test)]
mod tests;
mod tiling;
mod workspace;

pub use number::Number;
pub use reduce::{dot, max, min, reduce, sum};
pub use scan::{exclusive_scan, inclusive_scan};
pub use select::select;
pub use sort::{sort, sort_by_key};
pub use workspace::clear_cache;
