//! Gives a meaning to what C leaves undefined. An optimiser takes such code to be unreachable, and
//! deletes the tests that lead to it, which are those that the proof rests on.

mod aliasing;
mod alignments;
mod arithmetic;
mod assignments;
mod barriers;
mod branches;
mod buffer_images;
mod definer;
mod expressions;
mod factors;
mod functions;
mod generic;
mod halves;
mod ids;
mod images;
mod library;
mod lifetimes;
mod locals;
mod loops;
mod negations;
mod opening;
mod options;
mod readings;
mod results;
mod statements;
mod volatile;

pub(crate) use aliasing::let_records_alias;
pub(super) use barriers::JOIN;
pub(crate) use branches::HIDE_COUNT;
pub(crate) use buffer_images::supply_buffer_image_queries;
pub(crate) use definer::{Definer, Hazards};
pub(super) use opening::OPEN;
pub(crate) use options::checked_options;
pub(crate) use readings::{state_readings, unify_chars};
pub(crate) use volatile::drop_volatile_of_pointers;
