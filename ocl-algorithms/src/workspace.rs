//! What is kept between calls for a device and a context: built kernels, and scratch memory.

use std::any::TypeId;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ocl_core_ext::{Kernel, Program, Queue, Result, Source};

use crate::recipe::Words;
use crate::scratch::Pool;
use crate::tiling::Tiling;

/// For each device. A workspace keeps its context alive, and nothing tells when its user is done with that.
const MOST_WORKSPACES: usize = 4;
const MOST_PROGRAMS: usize = 256;

/// The one that was used longest ago comes first.
static WORKSPACES: Mutex<Vec<Arc<Workspace>>> = Mutex::new(Vec::new());

/// Frees the scratch memory and the kernels that calls have kept, and lets go of their queues.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let x = Buffer::from_slice(&queue, &[1.0f32, 2.0])?;
/// let before = alg::sum(&x)?;
/// alg::clear_cache();
/// assert_eq!(alg::sum(&x)?, before);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// It waits for any queue that you have dropped and that still has commands.
pub fn clear_cache() {
    // They go after the lock, since the last owner of a queue waits for it.
    let _all = std::mem::take(&mut *lock(&WORKSPACES));
}

pub struct Workspace {
    /// The one for which programs are built.
    queue: Queue,
    /// The one that was used longest ago comes first.
    programs: Mutex<Vec<(ProgramKey, Vec<Kernel>)>>,
    pub scratch: Pool,
    /// The condition of the last selection, and the share of its elements that it kept.
    last_selection: Mutex<(String, f64)>,
}

/// With the names of its kernels, all that a program's source depends on.
#[derive(PartialEq)]
pub struct ProgramKey {
    types: TypeId,
    tiling: Tiling,
    expression: String,
    values: Words,
}

impl ProgramKey {
    pub fn new<Types: 'static>(tiling: Tiling, expression: &str) -> Self {
        Self {
            types: TypeId::of::<Types>(),
            tiling,
            expression: expression.into(),
            values: Words::NONE,
        }
    }

    /// For a program that moves values beside its elements.
    pub fn carrying(self, values: Words) -> Self {
        Self { values, ..self }
    }
}

impl Workspace {
    pub fn of(queue: &Queue) -> Arc<Self> {
        let is_on_device = |known: &Arc<Self>| known.queue.device() == queue.device();
        // It goes after the lock, since the last owner of a queue waits for it.
        let _evicted;
        let mut all = lock(&WORKSPACES);
        let suits = |known: &Arc<Self>| is_on_device(known) && known.queue.shares_context(queue);
        if let Some(known) = touch(&mut all, suits) {
            return known.clone();
        }
        let new = Arc::new(Self {
            queue: queue.clone(),
            programs: Mutex::default(),
            last_selection: Mutex::default(),
            scratch: Pool::new(queue.device().info()),
        });
        if all.iter().filter(|known| is_on_device(known)).count() == MOST_WORKSPACES {
            _evicted = all.iter().position(is_on_device).map(|at| all.remove(at));
        }
        all.push(new.clone());
        new
    }

    /// How many of `len` elements a selection will keep, if it is like the last.
    pub fn likely_selected(&self, condition: &str, len: usize) -> Option<usize> {
        let (last, share) = &*lock(&self.last_selection);
        (last == condition).then(|| (len as f64 * share) as usize)
    }

    pub fn note_selected(&self, condition: &str, len: usize, kept: usize) {
        *lock(&self.last_selection) = (condition.into(), kept as f64 / len.max(1) as f64);
    }

    /// The kernels of a program, which is built from `source` if it is not known.
    pub fn kernels<const N: usize>(
        &self,
        key: ProgramKey,
        names: [&str; N],
        source: impl FnOnce() -> Source,
    ) -> Result<[Kernel; N]> {
        let cloned = |kernels: &[Kernel]| std::array::from_fn(|at| kernels[at].clone());
        let suits = |(known, kernels): &(ProgramKey, Vec<Kernel>)| {
            *known == key && kernels.iter().map(Kernel::name).eq(names)
        };
        if let Some((_, kernels)) = touch(&mut lock(&self.programs), suits) {
            return Ok(cloned(kernels));
        }

        // No lock is held, so other threads go on meanwhile. PoCL would print a count of its warnings.
        let program = Program::build_checked(&self.queue, &source(), "-w")?;
        let kernels = names.iter().map(|name| program.kernel(name));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let result = cloned(&kernels);

        let mut programs = lock(&self.programs);
        if touch(&mut programs, suits).is_none() {
            if programs.len() == MOST_PROGRAMS {
                programs.remove(0);
            }
            programs.push((key, kernels));
        }
        Ok(result)
    }
}

/// Finds an entry, and moves it to the end.
fn touch<T>(entries: &mut [T], suits: impl Fn(&T) -> bool) -> Option<&T> {
    let at = entries.iter().rposition(suits)?;
    entries[at..].rotate_left(1);
    entries.last()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
