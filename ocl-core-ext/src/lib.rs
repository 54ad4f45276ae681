//! Typed OpenCL kernel calls, generated from `.cl` files and checked at compile time.
//!
//! ```
//! use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};
//!
//! kernels!(mod blas, source = "
//!     //@ global = [len(y)]
//!     kernel void saxpy(global float *y, global const float *x, float a) {
//!         size_t i = get_global_id(0);
//!         y[i] += a * x[i];
//!     }");
//!
//! fn main() -> Result<()> {
//!     let queue = Queue::new(&Device::best()?)?;
//!     let x = Buffer::from_slice(&queue, &[1.0f32; 1000])?;
//!     let mut y = Buffer::<f32>::zeros(&queue, 1000)?;
//!
//!     blas::Saxpy::new(&queue)?.args(&mut y, &x, 2.0).launch()?;
//!     assert_eq!(y.to_vec()?, [2.0; 1000]);
//!     Ok(())
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | bind kernels at compile time | [`kernels!`], [`derive@Kernel`], [`derive@Element`] |
//! | launch them | [`Launch`], [`Tuned`] |
//! | hold data | [`Buffer`] |
//! | build kernels at run time | [`Source`], [`Program`], [`Call`] |
//! | measure | [`Profile`], [`Statistics`], [`Profiler`] |
//!
//! The [`manual`] starts with a tutorial.

mod arguments;
mod device;
mod driver;
mod interop;
mod launch;
#[cfg(any(doc, doctest))]
pub mod manual;
mod memory;
mod profile;
mod program;
mod tuning;
mod types;

pub use arguments::{
    Argument, BufferMut, BufferRef, ImageMut, ImageRef, Local, MatrixMut, MatrixRef, ParamKey,
    SamplerRef, StaticArgs, Void,
};
pub use device::{Device, Event, EventFuture, Queue};
pub use driver::{
    Addressing, ChannelOrder, ChannelType, DeviceInfo, DeviceKind, Error, ErrorKind, Fault, Filter,
    ImageFormat, Result,
};
pub use launch::{Call, Handle, Kernel, Launch, LocalSize, TypedKernel};
pub use memory::{
    Access, Buffer, BufferBuilder, Coordinates, HostAccess, Image, Image1d, Image1dArray,
    Image1dBuffer, Image2d, Image2dArray, Image3d, ImageInfo, Mapping, Matrix, MatrixLayout,
    MemoryInfo, Mutable, Owned, PinnedVec, Pitch, ReadOnly, ReadWrite, Readable, Refused, Sampler,
    Transfer, View, ViewMut, Writable, WriteOnly, pixel, shape,
};
pub use profile::{Counter, Detail, Profile, ProfileTable, Profiler, Report, Statistics};
pub use program::{Program, Source};
pub use tuning::Tuned;
pub use types::vector::*;
pub use types::{Bool, Element, Padding, Unaligned};
pub use {bytemuck, half, ocl};

/// What [`Element::LAYOUT`] says of a type's bytes.
pub mod layout {
    pub use crate::types::layout::{Field, Layout, Shape};
}

/// Binds the kernels of a program as a module.
///
/// ```
/// # use ocl_core_ext::kernels;
/// kernels!(pub mod filters, define(TAPS = 5), constants(TAPS), source = "
///     /// Sums each window of `in`.
///     //@ global = [len(out)]
///     kernel void box_sum(global int *out, global const int *in) {
///         for (int tap = 0; tap < TAPS; tap++) out[get_global_id(0)] += in[get_global_id(0) + tap];
///     }");
/// # fn main() {
/// assert_eq!(filters::TAPS, 5);
/// assert_eq!(filters::BoxSum::bound_source().line_count(), 6);
/// # }
/// ```
///
/// `mod name = "file.cl"` binds a file, relative to `Cargo.toml`, and a list joins several. Each
/// kernel becomes a struct with `new(&queue)`, and with `args(…)` and `with(…)`, which give a [`Launch`].
///
/// A launch that would leave its buffers is an error: before it starts where that can be told, and
/// else at its wait, with a [`Fault`]. With `unsafe mod`, you vouch instead that the kernels stay inside their
/// arguments in every launch that their annotations admit.
///
/// | Setting | Meaning |
/// |---|---|
/// | `source = "…"` | Inline source in place of a file |
/// | `include = ["inc"]`, `define(N = 4, T = "float")`, `options = "…"` | As for a C compiler |
/// | `only = ["a"]` | Binds only these kernels |
/// | `unsafe = ["a"]` | You vouch for these, and the rest are checked |
/// | `annotate(a = "n = len(y)")` | Annotations for a file that is not yours |
/// | `assume(cl_khr_fp64 = false)` | What the device's compiler defines |
/// | `types(particle_t = Particle)` | Your [`derive@Element`] struct in place of the generated one |
/// | `constants(TILE, MASK: u8)` | Integer macros as constants |
/// | `generic(T = [f32, f64])` | A variant for each type or number; see [below](#generic-kernels) |
///
/// The [manual] has the types and the annotations.
///
/// # Arguments
///
/// A buffer's element and a cast's target are inferred from the kernel, and a vector parameter also takes the
/// array of its lanes. A struct `body_t` becomes `BodyT`, and `BodyTFields` builds one by name: it has no
/// padding, and leaving a field out does not compile.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Float2, Queue, Result, kernels};
///
/// kernels!(mod m, source = "
///     typedef struct { float2 position; float mass; } body_t;
///     kernel void moment(global float2 *out, body_t body, float2 origin) {
///         *out = (body.position - origin) * body.mass;
///     }");
///
/// fn main() -> Result<()> {
///     let queue = Queue::new(&Device::best()?)?;
///     let body = m::BodyT::from(m::BodyTFields { position: Float2::new(3.0, 4.0), mass: 2.0 });
///     let mut out = Buffer::zeros(&queue, 1)?;
///     m::Moment::new(&queue)?.args(&mut out, body, [1.0, 1.0]).run_task(false)?;
///     assert_eq!((out.get(0)?.x(), out.get(0)?.y()), (4.0, 6.0));
///     Ok(())
/// }
/// ```
///
/// # All kernels at once
///
/// The module's `Kernels` has each kernel as a field, under its name in OpenCL C.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};
///
/// kernels!(mod m, source = "
///     //@ global = [len(x)]
///     kernel void count(global int *x) { x[get_global_id(0)] = get_global_id(0); }
///     //@ global = [len(x)]
///     kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }");
///
/// fn main() -> Result<()> {
///     let queue = Queue::new(&Device::best()?)?;
///     let k = m::Kernels::new(&queue)?;
///     let mut x = Buffer::zeros(&queue, 4)?;
///     k.count.args(&mut x).launch()?;
///     k.square.args(&mut x).launch()?;
///     assert_eq!(x.to_vec()?, [0, 1, 4, 9]);
///     Ok(())
/// }
/// ```
///
/// `Kernels::new` fails if any kernel's `new` would. Static arguments start unset, and a launch
/// without them is an error.
///
/// # Generic kernels
///
/// With `generic(…)`, each kernel and `Kernels` are generic, and the module's trait `Types` is the
/// one bound that generic code needs.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};
///
/// kernels!(mod m, generic(T = [f32, i32]), source = "
///     //@ global = [len(x)]
///     kernel void scale(global T *x, T by) { x[get_global_id(0)] *= by; }");
///
/// fn square<T: m::Types>(queue: &Queue, value: T) -> Result<T> {
///     let mut x = Buffer::from_slice(queue, &[value])?;
///     m::Kernels::<T>::new(queue)?.scale.args(&mut x, value).launch()?;
///     x.get(0)
/// }
///
/// fn main() -> Result<()> {
///     let queue = Queue::new(&Device::best()?)?;
///     assert_eq!((square(&queue, 1.5f32)?, square(&queue, 3)?), (2.25, 9));
///     Ok(())
/// }
/// ```
///
/// | Setting | A kernel | The bound |
/// |---|---|---|
/// | `generic(T = [f32, f64])` | `Scale<f32>` | `T: Types` |
/// | `generic((T, T1, N) = [(Float4, f32, 4), (Int2, i32, 2)])` | `Scale<Float4, f32>` | `T: Types<T1>` |
/// | `generic(TILE = [16, 32])` | `Scale<16>` | `(): Types<TILE>` |
/// | `generic((T, TILE) = [(f32, 16), (f32, 32)])` | `Scale<f32, 16>` | `T: Types<TILE>` |
///
/// Integers and `bool`s are `const` parameters only where the types alone do not tell the variants apart. An
/// integer is a `usize`, or an `i32` if one of the values is negative. The bound makes each type an
/// [`trait@Element`], and where all are scalars or vectors also `Copy`, `Default`, `Debug` and `PartialEq`.
/// `Kernels` and `Types` cover the kernels that every variant has.
///
/// Where the source has a kernel or a struct that becomes `Kernels`, `Types` or `BodyTFields`, it
/// keeps that name, and the generated item takes a trailing `_`.
///
pub use ocl_core_ext_macros::kernels;

/// Binds one kernel to a struct of your own.
///
/// The struct's one field is a [`Handle<Self>`](Handle); see there for an example.
///
/// `#[kernel(…)]` takes `file = "…"` or `source = "…"`, the settings of [`kernels!`], `unsafe` to
/// vouch for the kernel, and `name = "…"` where the struct is not named after it. Beside `Saxpy`
/// it makes `SaxpyArgs` and, if there are any, the module `saxpy_types` with structs and constants.
///
pub use ocl_core_ext_macros::Kernel;

/// Lets a struct of your own cross to the device.
///
/// The struct is `#[repr(C)]`, and each field is an [`trait@Element`]. Implicit padding is a compile
/// error that names the field to add; see [`Padding`] for an example.
///
pub use ocl_core_ext_macros::Element;

/// Gives a kernel any number of arguments.
///
/// `args!(kernel, a, b, …)` is `kernel.args(a, b, …)` for a typed kernel. For a [`struct@Kernel`]
/// found at run time it gives a [`Call`], whose launch reports a wrong type or count. See
/// [`Program`] for an example.
///
pub use ocl_core_ext_macros::args;

/// What generated code uses. None of it is part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use std::borrow::Cow::Borrowed;
    pub use std::sync::OnceLock;

    pub use ocl_core_ext_compiler::contract::Question;

    pub use crate::arguments::{Arg, AsArg, AsImage, AsMatrix};
    pub use crate::launch::handle::{
        AllKernels, Implies, Varies, bound_source, keep, keeping, launch, new, with_options,
        with_source,
    };
    pub use crate::launch::{Annotated, Arguments, Dispatch};
    pub use crate::program::{HeldFile, KernelTable, ProgramTable};
    pub use crate::types::element::{read_member, write_member};
    pub use crate::types::layout::{Field, Layout, Shape};
    pub use crate::types::value::ValueOf;
}
