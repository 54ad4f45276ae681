//! What a parameter takes, typed and at run time.
//!
//! An argument has two forms once its Rust type is gone: [`Arg`] borrows for one launch, and
//! [`OwnedArg`] waits for a later one.

mod borrowed;
mod buffers;
mod cache;
mod dynamic;
mod facts;
mod foreign;
mod image_type;
mod images;
mod layouts;
mod matrices;
mod owned;
mod placement;
mod signature;
mod statics;

pub use borrowed::{Arg, AsArg};
pub use buffers::{BufferMut, BufferRef, Local, Void};
pub(crate) use cache::ArgumentCache;
pub use dynamic::{Argument, ParamKey};
pub use images::{AsImage, ImageMut, ImageRef, SamplerRef};
pub use matrices::{AsMatrix, MatrixMut, MatrixRef};
pub(crate) use owned::OwnedArg;
pub(crate) use placement::{Placement, set_offsets};
pub(crate) use signature::Signature;
pub use statics::StaticArgs;
pub(crate) use statics::{LaunchArgs, Statics};
