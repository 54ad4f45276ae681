//! Conversions to and from the types of other crates.

#[cfg(feature = "image")]
mod image;
#[cfg(feature = "ndarray")]
mod ndarray;
mod ocl;
