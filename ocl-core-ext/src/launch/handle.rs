//! The tie between a built kernel and the Rust type that has its signature.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use super::builder::{Arguments, Launch};
use super::instance::Instance;
use super::kernel::Kernel;
use crate::arguments::Arg;
use crate::device::{Queue, lock};
use crate::driver::Result;
use crate::program::{KernelTable, Source, Variant};
use crate::types::Element;

/// The built kernel inside a typed kernel `K`. It dereferences to [`Kernel`].
///
/// It is invariant in `K`, so no kernel can stand behind another's signature.
///
/// ```
/// use ocl_core_ext::{Handle, Kernel};
///
/// #[derive(Clone, Kernel)]
/// #[kernel(unsafe, source = "kernel void one(global int *x) { x[get_global_id(0)] = 1; }")]
/// struct One(Handle<Self>);
/// ```
pub struct Handle<K>(Kernel, PhantomData<fn(K) -> K>);

/// A type that a macro bound to a kernel. Only the macros implement it.
///
/// Name it to be generic over the variants of one kernel. A generic module has
/// [`Types`](crate::kernels#generic-kernels), which is one bound for all of its kernels.
///
/// ```
/// use ocl_core_ext::{Buffer, Element, Result, TypedKernel, kernels};
///
/// kernels!(unsafe mod m, generic(T = [f32, i32]), source = "
///     //@ global = [len(x)]
///     kernel void scale(global T *x, T by) { x[get_global_id(0)] *= by; }");
///
/// fn scale<T: Element>(x: &mut Buffer<T>, by: T) -> Result<()>
/// where
///     m::Scale<T>: TypedKernel,
/// {
///     m::Scale::<T>::new(x.queue())?.args(x, by).launch()
/// }
/// # fn main() {}
/// ```
///
/// # Safety
/// - The table is what the front end read.
/// - The kernel stays in bounds in every launch that its contract admits.
#[diagnostic::on_unimplemented(
    message = "the binding has no `{Self}`",
    note = "add its types to `generic(…)`"
)]
pub unsafe trait TypedKernel: Sized {
    #[doc(hidden)]
    fn table() -> KernelTable;

    #[doc(hidden)]
    fn wrap(handle: Handle<Self>) -> Self;

    /// Builds the kernel with further options, such as `-D TILE=32`. It is checked, whatever the binding.
    ///
    /// ```
    /// use ocl_core_ext::{Buffer, Device, Queue, Result, TypedKernel, kernels};
    ///
    /// kernels!(mod m, define(N = 1), source = "kernel void set(global int *x) { x[get_global_id(0)] = N; }");
    ///
    /// fn main() -> Result<()> {
    ///     let queue = Queue::new(&Device::best()?)?;
    ///     let mut x = Buffer::<i32>::zeros(&queue, 2)?;
    ///     m::Set::variant(&queue, "-D N=7")?.args(&mut x).run(1, [2], None, true)?;
    ///     assert_eq!(x.to_vec()?, [7, 7]);
    ///     Ok(())
    /// }
    /// ```
    ///
    /// Its static arguments start unset.
    ///
    /// # Errors
    /// With these options the source has a mistake or does not build, or the kernel has another signature or needs `unsafe`.
    fn variant(queue: &Queue, options: &str) -> Result<Self> {
        bind(
            queue,
            Some(Variant {
                source: None,
                options,
                is_checked: true,
            }),
        )
    }

    /// As [`variant`](Self::variant), from the bound files as they are on disk now.
    ///
    /// # Errors
    /// A file cannot be read, or as for `variant`.
    fn reload(queue: &Queue) -> Result<Self> {
        let source = Some(&Self::table().0.source_on_disk()?);
        bind(
            queue,
            Some(Variant {
                source,
                options: "",
                is_checked: true,
            }),
        )
    }
}

/// The type at one place in a generic kernel's signature, where that is none of its type parameters.
pub trait Varies<const PLACE: usize> {
    /// The type in this variant.
    type Type: Element;
}

/// Gives `T` another name, on which a supertrait can put bounds.
pub trait Names<T> {
    /// `T`.
    type Is;
}

impl<S: ?Sized, T> Names<T> for S {
    type Is = T;
}

/// As the supertrait `Implies<T, Is: Bound>`, it lets all who have the subtrait rely on `T: Bound`. A `where`
/// clause on the subtrait would have to be repeated by each of them.
pub trait Implies<T>: Names<T, Is = T> {}

impl<S: ?Sized, T> Implies<T> for S {}

/// Builds a typed kernel.
///
/// # Errors
/// The device cannot build it as it was bound.
pub fn new<K: TypedKernel>(queue: &Queue) -> Result<K> {
    bind(queue, None)
}

/// The kernels of a module, built, for its `Kernels` to take in their order.
///
/// With a `?` for each field instead, rustc's time would grow with the square of their number.
pub struct AllKernels(std::vec::IntoIter<Kernel>);

impl AllKernels {
    /// Builds the kernel of each table.
    ///
    /// # Errors
    /// As for [`new`].
    pub fn new(queue: &Queue, tables: &[fn() -> KernelTable]) -> Result<Self> {
        let all: Result<Vec<_>> = tables
            .iter()
            .map(|table| build(table(), queue, None))
            .collect();
        Ok(Self(all?.into_iter()))
    }

    /// The next one.
    ///
    /// # Safety
    /// There is one, and its table was that of `K`.
    pub unsafe fn take<K: TypedKernel>(&mut self) -> K {
        let kernel = self.0.next().expect("the caller's promise");
        K::wrap(Handle(kernel, PhantomData))
    }
}

/// Builds a typed kernel with further options.
///
/// # Errors
/// As for [`new`].
///
/// # Safety
/// With them it stays in bounds as [`TypedKernel`] asks.
pub unsafe fn with_options<K: TypedKernel>(queue: &Queue, options: &str) -> Result<K> {
    let source = None;
    bind(
        queue,
        Some(Variant {
            source,
            options,
            is_checked: false,
        }),
    )
}

/// Builds a typed kernel from another source.
///
/// # Errors
/// As for [`new`].
///
/// # Safety
/// That kernel stays in bounds as [`TypedKernel`] asks.
pub unsafe fn with_source<K: TypedKernel>(
    queue: &Queue,
    source: &Source,
    options: &str,
) -> Result<K> {
    let source = Some(source);
    bind(
        queue,
        Some(Variant {
            source,
            options,
            is_checked: false,
        }),
    )
}

/// The source of a typed kernel.
pub fn bound_source<K: TypedKernel>() -> Source {
    K::table().0.source()
}

fn build(table: KernelTable, queue: &Queue, variant: Option<Variant<'_>>) -> Result<Kernel> {
    let (built, contract) = table.build(queue, variant)?;
    let instance = Instance::new(queue, built, contract, Some(table.0))?;
    Ok(Kernel(Arc::new(instance)))
}

fn bind<K: TypedKernel>(queue: &Queue, variant: Option<Variant<'_>>) -> Result<K> {
    let kernel = build(K::table(), queue, variant)?;
    Ok(K::wrap(Handle(kernel, PhantomData)))
}

/// Gives a kernel that was just built its static arguments.
///
/// # Errors
/// The build failed, or as for [`keep`].
///
/// # Safety
/// As for [`keep`].
pub unsafe fn keeping<K: Deref<Target = Kernel>>(
    built: Result<K>,
    statics: &[(usize, Arg<'_>)],
) -> Result<K> {
    let kernel = built?;
    // SAFETY: the caller's promise.
    unsafe { keep(&kernel, statics)? };
    Ok(kernel)
}

/// Sets static arguments, each with its parameter's index.
///
/// # Errors
/// A launch would refuse one of them, and then none is set.
///
/// # Safety
/// The arguments have their parameters' types.
pub unsafe fn keep(kernel: &Kernel, args: &[(usize, Arg<'_>)]) -> Result<()> {
    let instance = &*kernel.0;
    (lock(&instance.state).statics).keep(&instance.contract, &instance.queue, args)
}

/// Starts a typed launch.
///
/// # Safety
/// The arguments are for this kernel.
#[inline]
pub unsafe fn launch<K, A: Arguments, const RANK: usize>(
    handle: &Handle<K>,
    args: A,
) -> Launch<'_, A, RANK> {
    // SAFETY: the caller's promise.
    unsafe { Launch::new(&handle.0.0, args) }
}

impl<K> Deref for Handle<K> {
    type Target = Kernel;

    #[inline]
    fn deref(&self) -> &Kernel {
        &self.0
    }
}

impl<K> Clone for Handle<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<K> fmt::Debug for Handle<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
