//! What is kept between calls for a device and a context: built kernels, and scratch memory.

use std::any::TypeId;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ocl_core_ext::{Buffer, Kernel, Program, Queue, Result, Source};

use crate::scratch::Pool;
use crate::tiling::Tiling;

/// For each device. A workspace keeps its context alive, and nothing tells when its user is done with that.
const MOST_WORKSPACES: usize = 4;
const MOST_PROGRAMS: usize = 256;

/// The one that was used longest ago comes first.
static WORKSPACES: Mutex<Vec<Arc<Workspace>>> = Mutex::new(Vec::new());

pub struct Workspace {
    /// An empty buffer on the queue for which programs are built. It tells which queues share the context.
    anchor: Buffer<u8>,
    /// The one that was used longest ago comes first.
    programs: Mutex<Vec<(ProgramKey, Vec<Kernel>)>>,
    pub scratch: Pool,
}

/// With the names of its kernels, all that a program's source depends on.
#[derive(PartialEq)]
pub struct ProgramKey {
    types: TypeId,
    tiling: Tiling,
    expression: String,
}

impl ProgramKey {
    pub fn new<Types: 'static>(tiling: Tiling, expression: &str) -> Self {
        Self {
            types: TypeId::of::<Types>(),
            tiling,
            expression: expression.into(),
        }
    }
}

impl Workspace {
    pub fn of(queue: &Queue) -> Result<Arc<Self>> {
        let is_on_device = |known: &Arc<Self>| known.anchor.queue().device() == queue.device();
        // It goes after the lock, since the last owner of a queue waits for it.
        let _evicted;
        let mut all = lock(&WORKSPACES);
        let suits = |known: &Arc<Self>| is_on_device(known) && known.anchor.on(queue).is_ok();
        if let Some(known) = touch(&mut all, suits) {
            return Ok(known.clone());
        }
        let new = Arc::new(Self {
            anchor: Buffer::zeros(queue, 0)?,
            programs: Mutex::default(),
            scratch: Pool::new(queue.device().info()),
        });
        if all.iter().filter(|known| is_on_device(known)).count() == MOST_WORKSPACES {
            _evicted = all.iter().position(is_on_device).map(|at| all.remove(at));
        }
        all.push(new.clone());
        Ok(new)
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
        let program = Program::build_checked(self.anchor.queue(), &source(), "-w")?;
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
