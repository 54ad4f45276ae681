//! What a device says of itself.

use std::fmt;

use ocl::ffi;

use super::error::Result;
use super::platform::DeviceId;
use super::quirks::{Quirk, Quirks};

/// What sort of hardware a device is; see [`DeviceInfo`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// A dedicated accelerator.
    Accelerator,
    /// The host's own processor.
    Cpu,
    /// Anything else.
    Other,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "GPU",
            Self::Accelerator => "accelerator",
            Self::Cpu => "CPU",
            Self::Other => "other",
        })
    }
}

/// A device's names and limits, asked once. Sizes of memory are in bytes.
///
/// ```
/// use ocl_core_ext::{Device, DeviceKind};
///
/// let device = Device::best()?;
/// let info = device.info();
/// println!("{} compute units; a GPU: {}", info.compute_units, info.kind == DeviceKind::Gpu);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The device's name.
    pub name: String,
    /// Its maker.
    pub vendor: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The name of its platform.
    pub platform: String,
    /// The version of its platform.
    pub platform_version: String,
    /// The OpenCL version that it supports, in the driver's words.
    pub version: String,
    /// The OpenCL C version that it compiles, in the driver's words.
    pub language_version: String,
    /// The version of its driver.
    pub driver_version: String,
    /// Its extensions.
    pub extensions: Vec<String>,
    /// How many work-groups it can run side by side, at least.
    pub compute_units: u32,
    /// Its highest clock, in MHz.
    pub clock_mhz: u32,
    /// The width of its pointers and of its `size_t`.
    pub address_bits: u32,
    /// The most items in a work-group.
    pub max_work_group_size: usize,
    /// The most items in a work-group along each axis.
    pub max_work_item_sizes: [usize; 3],
    /// The greatest global offset of a launch.
    pub max_offset: usize,
    /// The greatest offset plus global size that a program's first build suits.
    pub(crate) max_narrow_end: usize,
    /// Its global memory.
    pub global_memory: u64,
    /// The largest buffer.
    pub max_allocation: u64,
    /// The local memory of a work-group.
    pub local_memory: u64,
    /// The largest buffer behind a `constant` pointer.
    pub max_constant_buffer: u64,
    /// The alignment of every buffer, which the start of a slice needs too.
    pub base_alignment: usize,
    /// Whether it shares its memory with the host.
    pub unified_memory: bool,
    /// Whether it has images.
    pub images: bool,
    /// The faults of its driver.
    pub(crate) quirks: Quirks,
}

impl DeviceInfo {
    pub(crate) fn query(id: DeviceId) -> Result<Self> {
        let flag = |name| id.value::<u32>(name).map(|value| value != 0);
        let kinds = [
            (ffi::CL_DEVICE_TYPE_GPU, DeviceKind::Gpu),
            (ffi::CL_DEVICE_TYPE_ACCELERATOR, DeviceKind::Accelerator),
            (ffi::CL_DEVICE_TYPE_CPU, DeviceKind::Cpu),
        ];
        let bits: u64 = id.value(ffi::CL_DEVICE_TYPE)?;
        let kind = kinds.into_iter().find(|(bit, _)| bits & bit != 0);
        let item_sizes = id.list::<usize>(ffi::CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
        let extensions = id.text(ffi::CL_DEVICE_EXTENSIONS)?;
        let alignment_bits: u32 = id.value(ffi::CL_DEVICE_MEM_BASE_ADDR_ALIGN)?;
        let kind = kind.map_or(DeviceKind::Other, |(_, kind)| kind);
        let name = id.text(ffi::CL_DEVICE_NAME)?;
        let version = id.text(ffi::CL_DEVICE_VERSION)?;
        let driver_version = id.text(ffi::CL_DRIVER_VERSION)?;
        let platform = id.platform_text(ffi::CL_PLATFORM_NAME)?;
        let quirks = id.quirks()?;
        Ok(Self {
            max_narrow_end: if quirks.has(Quirk::IdsIn31Bits) {
                i32::MAX as usize
            } else {
                u32::MAX as usize
            },
            max_offset: if quirks.has(Quirk::OffsetsIn32Bits) {
                i32::MAX as usize
            } else {
                usize::MAX
            },
            name,
            vendor: id.text(ffi::CL_DEVICE_VENDOR)?,
            kind,
            quirks,
            platform,
            platform_version: id.platform_text(ffi::CL_PLATFORM_VERSION)?,
            version,
            language_version: id.text(ffi::CL_DEVICE_OPENCL_C_VERSION)?,
            driver_version,
            extensions: extensions.split_whitespace().map(String::from).collect(),
            compute_units: id.value(ffi::CL_DEVICE_MAX_COMPUTE_UNITS)?,
            clock_mhz: id.value(ffi::CL_DEVICE_MAX_CLOCK_FREQUENCY)?,
            address_bits: id.value(ffi::CL_DEVICE_ADDRESS_BITS)?,
            max_work_group_size: id.value(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
            max_work_item_sizes: [0, 1, 2].map(|axis| item_sizes.get(axis).copied().unwrap_or(1)),
            global_memory: id.value(ffi::CL_DEVICE_GLOBAL_MEM_SIZE)?,
            max_allocation: id.value(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            local_memory: id.value(ffi::CL_DEVICE_LOCAL_MEM_SIZE)?,
            max_constant_buffer: id.value(ffi::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?,
            base_alignment: (alignment_bits as usize / 8).max(1),
            // OpenCL 2.0 deprecated this query, so a driver may refuse it.
            unified_memory: flag(ffi::CL_DEVICE_HOST_UNIFIED_MEMORY).unwrap_or(false),
            images: flag(ffi::CL_DEVICE_IMAGE_SUPPORT)?,
        })
    }

    /// Whether the device has an extension, such as `cl_khr_fp64`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }
}
