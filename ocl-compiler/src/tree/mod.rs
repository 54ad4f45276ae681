//! One program as a tree, and what typing finds out about it.
//!
//! | File | Holds |
//! |---|---|
//! | `syntax` | the nodes, in arenas. They say what was written, so the printer needs nothing else |
//! | `types` | the one model of types, with address spaces and qualifiers |
//! | `layout` | sizes and alignments, and what they assume of the device |
//! | `builtin` | what each family of built-in functions does |
//! | `sampler` | the constants that a sampler is made of |
//! | `typing` | the type and the meaning of each node, by its id |
//! | `spelling` | types as messages write them |
//! | `walk` | the children of each node |
//! | `jumps` | the labels in some code, and the jumps that leave it |
//! | `effects` | what code does that bears on its launch |
//! | `reach` | what a kernel reaches |

mod builtin;
mod effects;
mod jumps;
mod layout;
mod reach;
mod sampler;
mod spelling;
mod syntax;
mod types;
mod typing;
mod walk;

pub(crate) use builtin::{Builtin, Id, ImageFunction, Integral, Transfer};
pub(crate) use effects::Effects;
pub(crate) use jumps::{has_case, is_case, is_entry, jumps_out_of, labels_of};
pub(crate) use layout::{Assumptions, Layout, too_deep};
pub(crate) use sampler::Modes;
pub(crate) use syntax::*;
pub(crate) use types::*;
pub(crate) use typing::*;
pub(crate) use walk::Code;
