//! Reductions: each tile becomes one value, and so on until one is left.

use ocl_core_ext::bytemuck::cast;
use ocl_core_ext::{Buffer, Kernel, Queue, Readable, Result, Source, args};

use crate::number::{Number, Representation};
use crate::order::Order;
use crate::recipe::{Recipe, Terms};
use crate::scratch::Part;
use crate::tiling::{Strategy, Tiling};
use crate::workspace::{ProgramKey, Workspace};
use crate::{expression, lengths};

/// For each item of a group. A power of two keeps the whole tree balanced, and with this one two
/// launches reduce 2²⁶ elements.
const ITEMS: usize = 32;

/// The sum of the elements. It waits.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let x = Buffer::from_slice(&queue, &[0.5f32, 1.5, 4.0])?;
/// assert_eq!(alg::sum(&x)?, 6.0);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// Floats are added in a balanced tree, which is the same in every run on one device. No term is rounded
/// more than ⌈log₂ n⌉ times, so to first order the error is at most ⌈log₂ n⌉ · `EPSILON` / 2 · Σ|xᵢ|.
/// A NaN, or infinities of both signs, give NaN. The sum is −0 only if no element is anything else,
/// which holds for an empty buffer too, as with [`Iterator::sum`].
///
/// # Errors
/// Those of [every call](crate#errors).
pub fn sum<T: Number, H>(x: &Buffer<T, impl Readable, H>) -> Result<T> {
    let workspace = Workspace::of(x.queue());
    let (sum, _) = sum_and_dot::<T::Summand>(&workspace, x.queue())?;
    sum.run(&x.cast()?, x.len(), Order::default()).map(cast)
}

/// The sum of the products `x[i] * y[i]`. It waits.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let x = Buffer::from_slice(&queue, &[3.0f32, 4.0])?;
/// assert_eq!(alg::dot(&x, &x)?.sqrt(), 5.0);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// Each product of floats is rounded, and then they are added as by [`sum`].
///
/// # Errors
/// `InvalidArgument` if the lengths differ, and those of [every call](crate#errors).
pub fn dot<T: Number, H, I>(
    x: &Buffer<T, impl Readable, H>,
    y: &Buffer<T, impl Readable, I>,
) -> Result<T> {
    lengths::require_equal("dot", ["x", "y"], [x.len(), y.len()])?;
    let (queue, len, workspace) = (x.queue(), x.len(), Workspace::of(x.queue()));
    let (sum, dot_product) = sum_and_dot::<T::Summand>(&workspace, queue)?;
    let (x, y) = (x.cast::<T::Summand>()?, y.cast::<T::Summand>()?);
    let total = sum.after(len, &|totals| {
        let call = args!(dot_product, totals, &x, &y, len as u64);
        sum.tiling.launch(call, queue, len)
    });
    total.map(cast)
}

/// The least element, or `None` if there is none. It waits.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let x = Buffer::from_slice(&queue, &[2.0, f32::NAN, -1.0])?;
/// assert_eq!(alg::min(&x)?, Some(-1.0));
/// assert_eq!(alg::min(&x.slice(..0)?)?, None);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// As with [`f32::min`], the result is NaN only if every element is. −0 is less than +0.
///
/// # Errors
/// Those of [every call](crate#errors).
pub fn min<T: Number, H>(x: &Buffer<T, impl Readable, H>) -> Result<Option<T>> {
    first_in(x, Order::ascending::<T>())
}

/// The greatest element, or `None` if there is none. It waits, and treats floats as [`min`] does.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let x = Buffer::from_slice(&queue, &[-7i8, -2, -128])?;
/// assert_eq!(alg::max(&x)?, Some(-2));
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// # Errors
/// Those of [every call](crate#errors).
pub fn max<T: Number, H>(x: &Buffer<T, impl Readable, H>) -> Result<Option<T>> {
    first_in(x, Order::ascending::<T>().reversed())
}

/// Combines the elements with `expression`, which is OpenCL C in `a` and `b`. It waits.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let x = Buffer::from_slice(&queue, &[6u32, 3, 0])?;
/// assert_eq!(alg::reduce(&x, 0, "a ^ b")?, 5);
/// assert_eq!(alg::reduce(&x, 0, "b != 0 ? b : a")?, 3);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// The expression must be associative, and combining `identity` with a value on either side must give
/// that value. It need not commute: `a` always stands for elements before those of `b`.
///
/// # Errors
/// `Build` if `expression` is not one valid expression, and those of [every call](crate#errors).
pub fn reduce<T: Number, H>(
    x: &Buffer<T, impl Readable, H>,
    identity: T,
    expression: &str,
) -> Result<T> {
    let (queue, workspace) = (x.queue(), Workspace::of(x.queue()));
    let tiling = Tiling::beside_square::<T>(queue.device().info());
    let source = || {
        let signature = format!("{0} combine(const {0} a, const {0} b)", T::CL_NAME);
        Recipe::new(expression::function(&signature, expression), tiling)
            .reduce::<T>(Terms::Expression)
    };
    let key = ProgramKey::new::<T>(tiling, expression);
    let [kernel] = workspace.kernels(key, [Terms::Expression.kernel()], source)?;
    let reduction = Reduction {
        workspace: &workspace,
        queue,
        tiling,
        kernel,
        identity,
    };
    reduction.run(x, x.len(), Order::default())
}

fn first_in<T: Number, H>(x: &Buffer<T, impl Readable, H>, order: Order) -> Result<Option<T>> {
    let (queue, workspace) = (x.queue(), Workspace::of(x.queue()));
    let tiling = Strategy::of(queue.device().info()).tiling(ITEMS);
    let source = || Recipe::new(Source::default(), tiling).reduce::<T::Bits>(Terms::Least);
    let key = ProgramKey::new::<T::Bits>(tiling, "");
    let [kernel] = workspace.kernels(key, [Terms::Least.kernel()], source)?;
    // Every NaN gets this key, and it is the key of a NaN.
    let identity = T::Bits::from_low_bits(u64::MAX);
    let least = Reduction {
        workspace: &workspace,
        queue,
        tiling,
        kernel,
        identity,
    };
    let key = least.run(&x.cast()?, x.len(), order)?;
    Ok((!x.is_empty()).then(|| order.number_of(key)))
}

fn sum_and_dot<'a, T: Number>(
    workspace: &'a Workspace,
    queue: &'a Queue,
) -> Result<(Reduction<'a, T>, Kernel)> {
    let tiling = Strategy::of(queue.device().info()).tiling(ITEMS);
    let source = || Recipe::new(Source::default(), tiling).sum::<T>();
    let key = ProgramKey::new::<T>(tiling, "");
    let [kernel, dot] = workspace.kernels(key, [Terms::Sum.kernel(), "dot_product"], source)?;
    let identity = T::IDENTITY;
    Ok((
        Reduction {
            workspace,
            queue,
            tiling,
            kernel,
            identity,
        },
        dot,
    ))
}

struct Reduction<'a, T> {
    workspace: &'a Workspace,
    queue: &'a Queue,
    tiling: Tiling,
    kernel: Kernel,
    identity: T,
}

impl<T: Number> Reduction<'_, T> {
    /// Reduces the first `len` elements.
    fn run<H>(&self, x: &Buffer<T, impl Readable, H>, len: usize, order: Order) -> Result<T> {
        self.after(len, &|totals| {
            let call = args!(
                self.kernel,
                totals,
                x,
                len as u64,
                self.identity,
                order.masks()
            );
            self.tiling.launch(call, self.queue, len)
        })
    }

    /// Has `first` write the total of each tile of `len` elements, and reduces those.
    fn after(&self, len: usize, first: &dyn Fn(&mut Part<'_, T>) -> Result<()>) -> Result<T> {
        let tiles = self.tiling.tiles(len);
        let mut scratch = self.workspace.scratch.borrow::<T>(self.queue, tiles)?;
        let mut totals = scratch.elements()?;
        first(&mut totals)?;
        if tiles > 1 {
            return self.run(&totals, tiles, Order::default());
        }
        let mut total = [self.identity];
        totals.read(0, &mut total)?;
        Ok(total[0])
    }
}
