//! The rewriting of checked kernels. Each pass takes a tree and gives a tree, and none looks at tokens.
//!
//! | Pass | Gives |
//! |---|---|
//! | `check` | a test on the device for each access that was not proved, and barriers that all items reach |
//! | `define` | a meaning to what C leaves undefined |
//! | `guard` | rounding that adds no items |
//! | `specialise` | what only a launch knows: no overlap, constant integers, several items for each thread |

mod check;
mod define;
mod draft;
mod generic;
mod guard;
mod local_place;
mod specialise;
mod support;

pub(crate) use check::{Checks, Instrumenter};
pub(crate) use define::{
    Definer, Hazards, checked_options, drop_volatile_of_pointers, let_records_alias,
    state_readings, supply_buffer_image_queries, unify_chars,
};
pub(crate) use draft::Draft;
pub(crate) use guard::{Form, guard};
pub(crate) use specialise::{Constants, Entry, define_scalar, id_macro, take_ids_from_state};
pub(crate) use support::Support;
