//! Sum, scan, sort and select on OpenCL devices, for the buffers of [`ocl_core_ext`].
//!
//! ```
//! use ocl_core_ext::{Buffer, Device, Queue};
//! use ocl_core_ext_algorithms as alg;
//!
//! let queue = Queue::new(&Device::best()?)?;
//! let mut x = Buffer::from_slice(&queue, &[3, -1, 4, -1, 5])?;
//!
//! assert_eq!(alg::sum(&x)?, 10);
//! alg::sort(&mut x)?;
//! assert_eq!(alg::select(&x, "v > 0")?.to_vec()?, [3, 4, 5]);
//! # Ok::<(), ocl_core_ext::Error>(())
//! ```
//!
//! Each call runs on the queue of its first buffer, and one that returns no value does not wait.
//! Integers wrap. Slices and other views serve as buffers do.
//!
//! A call builds its program at the first use. Programs and scratch memory are kept for later calls.
//!
//! # Errors
//! A call that is refused leaves its buffers as they were. Besides what each function names, it fails with
//!
//! | Kind | When |
//! |---|---|
//! | [`OutOfMemory`](ocl_core_ext::ErrorKind::OutOfMemory) | The device has no room for scratch memory or for the result |
//! | [`InvalidArgument`](ocl_core_ext::ErrorKind::InvalidArgument) | Its buffers belong to different contexts, or it waits and so returns the [fault](ocl_core_ext::Error::fault) of an earlier launch |
//! | [`Unsupported`](ocl_core_ext::ErrorKind::Unsupported) | It computes with `f64` on a device that lacks `double` |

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
