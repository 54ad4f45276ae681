//! A bounded cache in memory that forgets what was used longest ago.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use crate::device::lock;
use crate::driver::Result;

const CAPACITY: usize = 1024;

type Slot<V> = Arc<Mutex<Option<V>>>;

pub(super) struct Memo<K, V>(Mutex<Entries<K, V>>);

struct Entries<K, V> {
    /// Each slot, and when it was last used.
    slots: HashMap<K, (Slot<V>, u64)>,
    clock: u64,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::new(Entries {
            slots: HashMap::new(),
            clock: 0,
        }))
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// The value for a key. `make` returns a missing one, and whether to keep it. Threads that
    /// want the same value wait for one another, and no others do.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<(V, bool)>) -> Result<V> {
        let slot = self.slot(key);
        let mut slot = lock(&slot);
        if let Some(value) = &*slot {
            return Ok(value.clone());
        }
        let (value, keep) = make()?;
        *slot = keep.then(|| value.clone());
        Ok(value)
    }

    fn slot(&self, key: K) -> Slot<V> {
        let Entries { slots, clock } = &mut *lock(&self.0);
        *clock += 1;
        let entry = slots.entry(key).or_default();
        entry.1 = *clock;
        let slot = entry.0.clone();
        if slots.len() > CAPACITY {
            let oldest = slots.values().map(|(_, used)| *used).min();
            slots.retain(|_, (_, used)| Some(*used) != oldest);
        }
        slot
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_used_longest_ago_is_forgotten() {
        let memo = Memo::default();
        let get = |key, value| memo.get(key, || Ok((value, true))).unwrap();
        for key in 0..CAPACITY {
            get(key, "first");
        }
        assert_eq!(get(0, "second"), "first");
        get(CAPACITY, "first");
        assert_eq!([get(0, "second"), get(1, "second")], ["first", "second"]);
    }
}
