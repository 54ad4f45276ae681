//! Prefix sums: the tiles are summed, their sums are scanned, and then each tile is scanned from its own start.

use ocl_core_ext::{Buffer, Kernel, Mutable, Queue, Readable, Result, Source, Writable, args};

use crate::lengths;
use crate::number::Number;
use crate::order::Order;
use crate::recipe::{Recipe, Terms};
use crate::tiling::Tiling;
use crate::workspace::{ProgramKey, Workspace};

/// Sets `sums[i]` to `x[0] + … + x[i]`. It does not wait.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let x = Buffer::from_slice(&queue, &[1u32, 2, 3])?;
/// alg::inclusive_scan(&x, &mut x.shared())?; // in place
/// assert_eq!(x.to_vec()?, [1, 3, 6]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// `sums` may be the same elements as `x`. If the two overlap in any other way, the sums are unspecified.
///
/// Sums of floats are the same in every run on one device, and each is within 256 · `EPSILON` · Σ|xᵢ| of the
/// exact one, over its own terms. Neighbours round differently, so the sums of positive terms need not ascend.
/// A NaN or an infinity reaches only the sums that it is a term of.
///
/// # Errors
/// `InvalidArgument` if the lengths differ, and those of [every call](crate#errors).
pub fn inclusive_scan<T: Number, H>(
    x: &Buffer<T, impl Readable, H>,
    sums: &mut Buffer<T, impl Writable, impl Mutable>,
) -> Result<()> {
    scan(x, sums, Kind::Inclusive)
}

/// Sets `sums[i]` to `0 + x[0] + … + x[i - 1]`. All else is as for [`inclusive_scan`].
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let counts = Buffer::from_slice(&queue, &[2u32, 0, 3, 1])?;
/// let mut starts = Buffer::zeros(&queue, 4)?;
/// alg::exclusive_scan(&counts, &mut starts)?;
/// assert_eq!(starts.to_vec()?, [0, 2, 2, 5]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// # Errors
/// `InvalidArgument` if the lengths differ, and those of [every call](crate#errors).
pub fn exclusive_scan<T: Number, H>(
    x: &Buffer<T, impl Readable, H>,
    sums: &mut Buffer<T, impl Writable, impl Mutable>,
) -> Result<()> {
    scan(x, sums, Kind::Exclusive)
}

fn scan<T: Number, H>(
    x: &Buffer<T, impl Readable, H>,
    sums: &mut Buffer<T, impl Writable, impl Mutable>,
    kind: Kind,
) -> Result<()> {
    let call = match kind {
        Kind::Inclusive => "inclusive_scan",
        Kind::Exclusive => "exclusive_scan",
    };
    lengths::require_equal(call, ["x", "sums"], [x.len(), sums.len()])?;
    let workspace = Workspace::of(x.queue());
    let scan = Scan::<T::Summand>::new(&workspace, x.queue())?;
    scan.run(&x.cast()?, &mut sums.cast_mut()?, x.len(), kind)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Inclusive,
    Exclusive,
}

pub struct Scan<'a, T> {
    workspace: &'a Workspace,
    queue: &'a Queue,
    tiling: Tiling,
    sum: Kernel,
    scan: Kernel,
    identity: T,
}

impl<'a, T: Number> Scan<'a, T> {
    pub fn new(workspace: &'a Workspace, queue: &'a Queue) -> Result<Self> {
        let tiling = Tiling::beside_square::<T>(queue.device().info());
        let source = || Recipe::new(Source::default(), tiling).scan::<T>();
        let key = ProgramKey::new::<T>(tiling, "");
        let [sum, scan] = workspace.kernels(key, [Terms::Sum.kernel(), "scan"], source)?;
        Ok(Self {
            workspace,
            queue,
            tiling,
            sum,
            scan,
            identity: T::IDENTITY,
        })
    }

    /// Scans the first `len` elements. Only the last launch writes to `sums`.
    pub fn run<H>(
        &self,
        x: &Buffer<T, impl Readable, H>,
        sums: &mut Buffer<T, impl Writable, impl Mutable>,
        len: usize,
        kind: Kind,
    ) -> Result<()> {
        let (queue, tiles) = (self.queue, self.tiling.tiles(len));
        let mut scratch = self.workspace.scratch.borrow::<T>(queue, tiles)?;
        let mut ends = scratch.elements()?;
        if tiles > 1 {
            let order = Order::default().masks();
            let call = args!(self.sum, &mut ends, x, len as u64, self.identity, order);
            self.tiling.launch(call, queue, len)?;
            self.run(&ends, &mut ends.shared(), tiles, Kind::Inclusive)?;
        }
        let inclusive = i32::from(kind == Kind::Inclusive);
        let call = args!(self.scan, sums, x, &ends, len as u64, inclusive);
        self.tiling.launch(call, queue, len)
    }
}
