//! What the driver says of a memory object.

use ocl::flags::MemFlags;

use super::region::Region;
use crate::driver::Result;

/// The properties of a buffer's or an image's memory object. Sizes are in bytes.
///
/// A slice that has no object of its own gives its size, offset and address, and the rest of its buffer's.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let buffer = Buffer::<f32>::zeros(&queue, 100)?;
/// let info = buffer.slice(..10)?.info()?;
/// assert_eq!((info.size, info.offset, info.has_parent), (40, 0, true));
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// Its OpenCL type.
    pub kind: ocl::enums::MemObjectType,
    /// Its flags.
    pub flags: MemFlags,
    /// Its size. An empty buffer has an object all the same, since OpenCL has no empty one.
    pub size: usize,
    /// The address of the host memory that it lies over.
    pub host_address: Option<usize>,
    /// How often it is mapped.
    pub map_count: u32,
    /// How many references the driver counts, its own included.
    pub reference_count: u32,
    /// The address of its context, which is the same for all memory that works together.
    pub context: usize,
    /// Whether it lies in another buffer, as a slice and an image buffer do.
    pub has_parent: bool,
    /// Where a slice starts in that buffer.
    pub offset: usize,
}

impl MemoryInfo {
    pub(super) fn query(region: &Region) -> Result<Self> {
        let mem = region.raw();
        let mut info = Self {
            kind: mem.kind()?.unwrap_or(ocl::enums::MemObjectType::Buffer),
            // That flag may be one that only the driver was given.
            flags: mem.flags()? - (MemFlags::ALLOC_HOST_PTR - region.flags()),
            size: mem.size()?,
            host_address: Some(mem.host_address()?)
                .filter(|&address| address != 0 && region.flags().contains(MemFlags::USE_HOST_PTR)),
            map_count: mem.map_count()?,
            reference_count: mem.reference_count()?,
            context: mem.context()?,
            has_parent: region.is_part(),
            offset: mem.offset()?,
        };
        if region.needs_offset() {
            (info.offset, info.size) = (region.locate(0).1, region.bytes());
            info.host_address = info.host_address.map(|address| address + info.offset);
        }
        Ok(info)
    }
}
