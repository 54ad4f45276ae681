//! Pitched rows over a buffer, as OpenCV's kernels take them.

mod layout;
mod typed;
mod view;

pub(crate) use layout::Frame;
pub use layout::MatrixLayout;
pub use typed::Matrix;
