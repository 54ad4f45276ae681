#![doc = include_str!("../README.md")]

mod device;
mod driver;
mod launch;
mod memory;
mod profile;
mod program;
mod types;

pub use device::{Device, DeviceInfo, DeviceKind, Event, EventFuture, Queue};
pub use driver::{Error, ErrorKind, Result};
pub use launch::{
    Argument, BufferMut, BufferRef, Call, Handle, ImageMut, ImageRef, Kernel, Launch, Local,
    LocalSize, MatrixMut, MatrixRef, ParamKey, SamplerRef, StaticArgs, Tuned, TypedKernel, Void,
};
pub use memory::{
    Access, Addressing, Buffer, BufferBuilder, ChannelOrder, ChannelType, Coordinates, Filter,
    HostAccess, Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d,
    ImageFormat, ImageInfo, Mapping, Matrix, MatrixLayout, MemoryInfo, Mutable, Owned, Pitch,
    ReadOnly, ReadWrite, Readable, Refused, Sampler, Transfer, View, ViewMut, Writable, WriteOnly,
    pixel, shape,
};
pub use ocl_core_ext_macros::{Element, Kernel, args, kernels};
pub use profile::{Counter, Detail, Profile, ProfileTable, Profiler, Report, Statistics};
pub use program::{Program, Source};
pub use types::vector::*;
pub use types::{Bool, Element, Padding, Unaligned};
pub use {bytemuck, half, ocl};

/// What generated code uses. None of it is part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use std::borrow::Cow::Borrowed;
    pub use std::option::Option::{None, Some};
    pub use std::sync::OnceLock;

    pub use ocl_core_ext_syntax::contract::*;
    pub use ocl_core_ext_syntax::{Scalar, Settings};

    pub use crate::launch::argument::{Arg, AsArg, Exactly};
    pub use crate::launch::dynamic::IntoGiven;
    pub use crate::launch::enqueue::{Enqueue, Enqueued};
    pub use crate::launch::handle::{Varies, bind, keep, launch};
    pub use crate::launch::images::AsImage;
    pub use crate::launch::matrices::AsMatrix;
    pub use crate::launch::methods::{Annotated, Arguments};
    pub use crate::program::{HeldFile, KernelTable, ProgramTable, Variant};
    pub use crate::types::element::{read_member, write_member};
    pub use crate::types::layout::{Field, Layout, Shape};
}
