//! Moves a large ordinary slice through pinned chunks in turn, which several threads fill or empty.
//!
//! A driver does the same with one thread, and that copy, not the link, is what limits it.

use std::sync::{LazyLock, Mutex, mpsc};
use std::{slice, thread};

use rayon_core::{Scope, ThreadPool, ThreadPoolBuilder};

use super::pinned::{self, Pinned};
use crate::device::{Queue, lock};
use crate::driver::{self, DeviceKind, Host, Result, Span, process};
use crate::memory::command::{Receipt, exchange};
use crate::memory::region::Region;

/// Smaller transfers go directly.
const THRESHOLD: usize = 16 << 20;
/// A ring is so many chunks of pinned memory, and serves one transfer at a time.
const SLOTS: usize = 6;
const CHUNK: usize = 4 << 20;
/// By so many chunks one side is ahead of the other, so that no thread runs out of work and has to be woken.
const LEAD: usize = 2;
/// The most rings in the process. Further transfers at the same time go directly.
const MAX_RINGS: usize = 4;
const MAX_THREADS: usize = 16;
/// With fewer threads the driver's own path is as fast.
const MIN_THREADS: usize = 4;
/// What a thread copies at a time.
const PIECE: usize = 128 << 10;

static THREADS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let count = thread::available_parallelism().ok()?.get().min(MAX_THREADS);
    // The caller keeps a processor busy too, where the driver spins while it waits.
    (count >= MIN_THREADS).then(|| pool(count - 1))?
});

fn pool(count: usize) -> Option<ThreadPool> {
    ThreadPoolBuilder::new()
        .num_threads(count)
        .thread_name(|index| format!("ocl-staging-{index}"))
        .build()
        .ok()
}

struct Rings {
    idle: Vec<Pinned>,
    busy: usize,
}

static RINGS: Mutex<Rings> = Mutex::new(Rings {
    idle: Vec::new(),
    busy: 0,
});

/// A ring, on loan for one transfer.
pub(in crate::memory) struct Stage<'a> {
    ring: Option<Pinned>,
    threads: &'a ThreadPool,
    /// The bytes of a slot that this transfer uses.
    chunk: usize,
    /// The command that uses each slot.
    in_flight: [Option<driver::Event>; SLOTS],
    /// The copy that uses each slot.
    copies: [Option<Copying>; SLOTS],
}

impl<'a> Stage<'a> {
    /// A ring for moving `host`, unless the direct path is as good or there is none to be had.
    #[inline]
    pub fn for_slice(queue: &Queue, host: &[u8]) -> Option<Self> {
        let device = queue.device().info();
        // A forked child has neither the threads nor the rings, and gets its error on the direct path.
        if host.len() < THRESHOLD
            || device.unified_memory
            || device.kind == DeviceKind::Cpu
            || process::admit().is_err()
            || pinned::is_pinned(host)
        {
            return None;
        }
        // Nothing overlaps with the first chunk and the last, so a short transfer takes short ones.
        Self::borrow(
            queue,
            THREADS.as_ref()?,
            (host.len() / 8).next_multiple_of(PIECE).min(CHUNK),
        )
    }

    fn borrow(queue: &Queue, threads: &'a ThreadPool, chunk: usize) -> Option<Self> {
        let mut rings = lock(&RINGS);
        let suitable = rings
            .idle
            .iter()
            .position(|ring| ring.queue().context() == queue.context());
        let ring = suitable.map(|index| rings.idle.remove(index));
        if rings.busy + rings.idle.len() == MAX_RINGS {
            rings.idle.pop()?;
        }
        rings.busy += 1;
        drop(rings);

        let mut stage = Self {
            ring,
            threads,
            chunk,
            in_flight: Default::default(),
            copies: Default::default(),
        };
        if stage.ring.is_none() {
            // On a queue of its own, so that the caller's can still be dropped.
            stage.ring = Some(Pinned::new(&queue.sibling().ok()?, SLOTS * CHUNK).ok()?);
        }
        Some(stage)
    }

    pub fn upload(mut self, region: &Region, offset: usize, data: &[u8]) -> Result<()> {
        let chunk = {
            let size = self.chunk;
            move |index| data.chunks(size).nth(index)
        };
        self.threads.in_place_scope(|scope| {
            for index in 0..data.len().div_ceil(self.chunk) + LEAD {
                if let Some(chunk) = chunk(index) {
                    let slot = self.settled(index)?;
                    // SAFETY: the slot is that long, and is not used again before it is settled or the scope has ended.
                    let slot = unsafe { slice::from_raw_parts_mut(slot, chunk.len()) };
                    self.copies[index % SLOTS] = Some(copy(scope, chunk, slot));
                }
                if let Some(full) = index.checked_sub(LEAD) {
                    let host = Host::Source(self.settled(full)?);
                    self.start(
                        region,
                        offset,
                        full,
                        chunk(full).map_or(0, <[u8]>::len),
                        host,
                    )?;
                }
            }
            self.settle_all()
        })
    }

    pub fn download(mut self, region: &Region, offset: usize, out: &mut [u8]) -> Result<()> {
        let (total, size) = (out.len(), self.chunk);
        let mut started = 0;
        self.threads.in_place_scope(|scope| {
            for (index, chunk) in out.chunks_mut(size).enumerate() {
                while started <= index + LEAD && started * size < total {
                    let host = Host::Target(self.settled(started)?);
                    self.start(
                        region,
                        offset,
                        started,
                        size.min(total - started * size),
                        host,
                    )?;
                    started += 1;
                }
                // SAFETY: as in `upload`, and all of a ring is initialised.
                let slot = unsafe { slice::from_raw_parts(self.settled(index)?, chunk.len()) };
                self.copies[index % SLOTS] = Some(copy(scope, slot, chunk));
            }
            Ok(())
        })
    }

    fn settle_all(&mut self) -> Result<()> {
        (0..SLOTS).try_for_each(|index| self.settled(index).map(drop))
    }

    /// The start of the slot for the chunk with this index, once no command and no copy uses it.
    fn settled(&mut self, index: usize) -> Result<*mut u8> {
        let slot = index % SLOTS;
        self.copies[slot].take().map(|copy| copy.recv());
        if let Some(event) = &self.in_flight[slot] {
            event.wait()?;
            self.in_flight[slot] = None;
        }
        let ring = self.ring.as_ref().expect("it has not been dropped");
        Ok(ring.start().as_ptr().wrapping_add(slot * CHUNK))
    }

    fn start(
        &mut self,
        region: &Region,
        offset: usize,
        index: usize,
        len: usize,
        host: Host,
    ) -> Result<()> {
        let offset = offset + index * self.chunk;
        let span = Span::Bytes { offset, len };
        // SAFETY: `host` is a slot of `len` bytes, which is not touched or given back before its event has ended.
        self.in_flight[index % SLOTS] = unsafe { exchange(region, span, host, Receipt::End)? };
        region.queue().flush()
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        // After a failure the driver may still use the ring, so it is neither used again nor freed.
        if self.in_flight.iter().any(Option::is_some) {
            return std::mem::forget(self.ring.take());
        }
        let mut rings = lock(&RINGS);
        rings.busy -= 1;
        rings.idle.extend(self.ring.take());
    }
}

/// A copy under way. Nothing is sent: the channel closes when the last piece is done.
type Copying = mpsc::Receiver<()>;

/// Has the threads copy in pieces, after those that they have already.
fn copy<'a>(scope: &Scope<'a>, from: &'a [u8], to: &'a mut [u8]) -> Copying {
    let (unfinished, copying) = mpsc::channel();
    for (from, to) in from.chunks(PIECE).zip(to.chunks_mut(PIECE)) {
        let unfinished = unfinished.clone();
        scope.spawn(move |_| {
            to.copy_from_slice(from);
            drop(unfinished);
        });
    }
    copying
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Device;

    /// A CPU device never stages by itself, so this test makes it.
    #[test]
    fn staged_bytes_arrive_at_every_length_and_rings_are_bounded() {
        let (queue, threads) = (
            Queue::new(&Device::best().unwrap()).unwrap(),
            pool(3).unwrap(),
        );
        let chunk = PIECE + 1000;
        let stage = || Stage::borrow(&queue, &threads, chunk);
        for len in [
            1,
            chunk - 1,
            chunk,
            SLOTS * chunk,
            SLOTS * chunk + 1,
            8 * chunk + 7,
        ] {
            let data: Vec<_> = (0..len).map(|index| (index % 251) as u8).collect();
            let region = Region::allocate(
                &queue,
                driver::MemFlags::READ_WRITE,
                len + 6,
                1,
                Some(&vec![9; len + 6]),
            )
            .unwrap();
            stage().unwrap().upload(&region, 5, &data).unwrap();
            let mut out = vec![0; len + 3];
            stage().unwrap().download(&region, 3, &mut out).unwrap();
            assert!(out == [&[9, 9], &data[..], &[9]].concat(), "{len} bytes");
        }
        let stages: Vec<_> = std::iter::from_fn(stage).take(MAX_RINGS + 1).collect();
        assert_eq!(stages.len(), MAX_RINGS);
    }
}
