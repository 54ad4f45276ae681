//! The rewriting of checked kernels. Each pass takes a tree and gives a tree, and none looks at tokens.

mod draft;
mod guard;

pub(crate) use draft::Draft;
pub(crate) use guard::guard;
