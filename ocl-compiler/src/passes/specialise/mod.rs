//! Tells a driver's compiler what only a launch knows.
//!
//! | File | Gives |
//! |---|---|
//! | `constants` | integers and sizes as constants, and loops unrolled |
//! | `entry` | a kernel another name, `restrict`, alignment, registers, and buffers that start at an offset |
//! | `tiles` | several items for each thread, and a copy for the items far from the borders |

mod constants;
mod entry;
mod tiles;

pub(crate) use constants::Constants;
pub(crate) use entry::{Entry, define_scalar};
pub(crate) use tiles::{id_macro, take_ids_from_state};
