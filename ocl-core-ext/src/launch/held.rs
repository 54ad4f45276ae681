//! Which arguments a kernel still has from its last launch, so that they are neither checked nor set again.

use std::cell::Cell;

use super::argument::Arg;
use crate::driver::Mem;

/// Tells an argument from every other of its parameter, until a memory object is released.
pub(super) type Stamp = Option<[u64; 2]>;

/// What is known of one parameter's argument.
#[derive(Clone, Default)]
pub(super) struct Slot {
    /// That of the last argument, if it passed its checks.
    pub stamp: Stamp,
    /// Whether each `Entry` has that argument.
    pub is_set: [Cell<bool>; 3],
}

pub(super) struct Held {
    pub slots: Vec<Slot>,
    /// The last argument of each `Entry` that is a guard.
    pub sizes: [Cell<[u64; 4]>; 3],
    releases: u64,
}

impl Held {
    pub fn new(params: usize) -> Self {
        Self {
            slots: vec![Slot::default(); params],
            sizes: Default::default(),
            releases: 0,
        }
    }

    /// Forgets the arguments if `always`, or if a new memory object could have the handle of one.
    #[inline]
    pub fn expire(&mut self, always: bool) {
        let releases = Mem::releases();
        if always || releases != self.releases {
            self.releases = releases;
            self.slots.iter_mut().for_each(|slot| slot.stamp = None);
        }
    }
}

/// The stamp of an argument, if it has a cheap one that says all about it.
#[inline]
pub(super) fn stamp(arg: &Arg<'_>) -> Stamp {
    match arg {
        Arg::Value(bytes) => match **bytes {
            [a, b, c, d] => Some([u32::from_ne_bytes([a, b, c, d]).into(), 0]),
            [a, b, c, d, e, f, g, h] => Some([u64::from_ne_bytes([a, b, c, d, e, f, g, h]), 0]),
            _ => None,
        },
        Arg::Buffer(region) => Some([region.raw().as_ptr().addr() as u64, region.bytes() as u64]),
        // At run time the same parameter may get a plain value, whose stamp ends in 0.
        &Arg::Part(part, value) => Some([value as u64, part as u64 + 1]),
        _ => None,
    }
}
