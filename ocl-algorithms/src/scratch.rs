//! Device memory that calls borrow, and that is kept within a limit for later ones.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ocl_core_ext::{Buffer, DeviceInfo, Element, ErrorKind, Queue, ReadWrite, Result, ViewMut};

use crate::number::Number;

const MOST_BUFFERS: usize = 256;
const MOST_BYTES: u64 = 1 << 30;
const SMALLEST: usize = 4096;

#[cfg(test)]
thread_local! {
    static ALLOCATIONS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// Borrowed memory that kernels read and write.
pub type Part<'a, T> = Buffer<T, ReadWrite, ViewMut<'a>>;

/// The idle scratch buffers of one device and context.
pub struct Pool {
    /// The one that was returned longest ago comes first.
    idle: Mutex<VecDeque<Buffer<u8>>>,
    most_bytes: usize,
}

impl Pool {
    pub fn new(device: &DeviceInfo) -> Self {
        Self::with_limit(MOST_BYTES.min(device.global_memory / 8) as usize)
    }

    fn with_limit(most_bytes: usize) -> Self {
        Self {
            idle: Mutex::default(),
            most_bytes,
        }
    }

    /// Room for at least `len` elements, with any contents, for commands on `queue`.
    pub fn borrow<T: Number>(&self, queue: &Queue, len: usize) -> Result<Scratch<'_, T>> {
        let bytes = size_class(len * size_of::<T>(), queue.device().info());
        // A queue's own order frees a buffer for the next call as soon as the last is enqueued. Another would wait.
        let suits = |idle: &Buffer<u8>| idle.len() == bytes && idle.queue() == queue;
        let found = {
            let mut idle = self.lock();
            idle.iter().rposition(suits).and_then(|at| idle.remove(at))
        };
        let held = match found {
            Some(found) => found,
            None => self.allocate(queue, bytes)?,
        };
        Ok(Scratch {
            pool: self,
            held: Some(held),
            element: PhantomData,
        })
    }

    /// A new buffer, for which the idle ones make room if they must.
    pub fn allocate<T: Element>(&self, queue: &Queue, len: usize) -> Result<Buffer<T>> {
        #[cfg(test)]
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        Buffer::zeros(queue, len).or_else(|error| {
            if error.kind() != ErrorKind::OutOfMemory {
                return Err(error);
            }
            let freed = std::mem::take(&mut *self.lock());
            drop(freed);
            Buffer::zeros(queue, len)
        })
    }

    fn keep(&self, returned: Buffer<u8>) {
        if returned.len() > self.most_bytes {
            return;
        }
        // They go after the lock, since the last buffer of a queue waits for it.
        let mut freed = Vec::new();
        let mut idle = self.lock();
        idle.push_back(returned);
        while idle.len() > MOST_BUFFERS || bytes(&idle) > self.most_bytes {
            freed.extend(idle.pop_front());
        }
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Buffer<u8>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn bytes(idle: &VecDeque<Buffer<u8>>) -> usize {
    idle.iter().map(Buffer::len).sum()
}

/// Rounds up by at most a quarter, so that a length that drifts finds the buffer of the call before.
fn size_class(bytes: usize, device: &DeviceInfo) -> usize {
    let bytes = bytes.max(SMALLEST).next_multiple_of(size_of::<u64>());
    let class = bytes.next_multiple_of(1 << (bytes.ilog2() - 2));
    if class as u64 <= device.max_allocation {
        class
    } else {
        bytes
    }
}

/// A borrowed buffer, which goes back to its pool when it is dropped.
pub struct Scratch<'a, T> {
    pool: &'a Pool,
    /// `None` only while it is dropped.
    held: Option<Buffer<u8>>,
    element: PhantomData<T>,
}

impl<T: Number> Scratch<'_, T> {
    /// Its elements, which may be more than were asked for.
    pub fn elements(&mut self) -> Result<Part<'_, T>> {
        let held = self.held.as_mut().expect("it has not been dropped");
        held.cast_mut()
    }
}

impl<T> Drop for Scratch<'_, T> {
    fn drop(&mut self) {
        if let Some(held) = self.held.take() {
            self.pool.keep(held);
        }
    }
}

#[cfg(test)]
mod tests {
    use ocl_core_ext::Device;

    use super::*;

    fn queue() -> Queue {
        Queue::new(&Device::best().unwrap()).unwrap()
    }

    /// Borrows a buffer, leaves `mark` in it, and returns what it held before.
    fn exchange(pool: &Pool, queue: &Queue, len: usize, mark: u32) -> Result<u32> {
        let mut scratch = pool.borrow::<u32>(queue, len)?;
        let (mut elements, mut before) = (scratch.elements()?, [0]);
        assert!(elements.len() >= len);
        elements.read(0, &mut before)?;
        elements.write(0, &[mark])?;
        Ok(before[0])
    }

    #[test]
    fn a_buffer_is_reused_for_a_like_length_on_its_own_queue() -> Result<()> {
        let (pool, ours, theirs) = (Pool::with_limit(1 << 20), queue(), queue());
        assert_eq!(exchange(&pool, &ours, 10_000, 1)?, 0);
        assert_eq!(exchange(&pool, &ours.clone(), 9_990, 2)?, 1);
        assert_eq!(exchange(&pool, &theirs, 10_000, 3)?, 0);
        assert_eq!(exchange(&pool, &ours, 20_000, 4)?, 0);
        assert_eq!(exchange(&pool, &ours, 10_000, 5)?, 2);
        Ok(())
    }

    #[test]
    fn a_loop_of_calls_allocates_only_in_its_first_round() -> Result<()> {
        let queue = queue();
        let x = Buffer::from_slice(&queue, &vec![1u32; 70_001])?;
        let mut y = Buffer::<u32>::zeros(&queue, x.len())?;
        let mut after_first = None;
        for _ in 0..5 {
            crate::exclusive_scan(&x, &mut y)?;
            crate::sort(&mut y)?;
            assert_eq!(crate::dot(&x, &x)?, crate::max(&y)?.unwrap() + 1);
            assert_eq!(
                ALLOCATIONS.get(),
                *after_first.get_or_insert(ALLOCATIONS.get())
            );
        }
        assert!(ALLOCATIONS.get() > 0);
        Ok(())
    }

    #[test]
    fn idle_memory_stays_within_its_limits() -> Result<()> {
        let (pool, queue) = (Pool::with_limit(2 << 20), queue());
        for len in (1..60).map(|step| step * 5_000) {
            exchange(&pool, &queue, len, 1)?;
            assert!(bytes(&pool.lock()) <= 2 << 20);
        }
        // One that is too large to keep does not push the others out.
        exchange(&pool, &queue, 1 << 20, 1)?;
        assert_eq!(exchange(&pool, &queue, 59 * 5_000, 1)?, 1);

        let many: Result<Vec<_>> = (0..300).map(|_| pool.borrow::<u8>(&queue, 1)).collect();
        drop(many?);
        assert_eq!(pool.lock().len(), MOST_BUFFERS);
        Ok(())
    }
}
