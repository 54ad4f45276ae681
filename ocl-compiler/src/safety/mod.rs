//! What makes each checked kernel safe: its proof, tests on the device, or nothing, and then why.

mod admission;
mod hazards;
mod judge;
mod rewrite;
mod vectoriser;
mod workarounds;

pub(crate) use judge::{Bound, judge};
pub(crate) use rewrite::Rewritten;
