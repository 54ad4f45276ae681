//! How a device divides its input into tiles, and who works on each.

use ocl_core_ext::{Call, DeviceInfo, DeviceKind, Queue, Result};

/// The items of a work-group under [`Strategy::Group`].
const GROUP: usize = 256;
/// The local memory that those kernels need at the least, which is what OpenCL's full profile promises.
const LOCAL_MEMORY: u64 = 32 << 10;
/// Small enough for a core's cache, and large enough to be worth a thread.
pub const SERIAL_TILE: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    /// One item walks through a tile of this length, which suits a CPU and works anywhere.
    Serial(usize),
    /// A work-group shares a tile through local memory, which suits a GPU.
    Group,
}

#[cfg(test)]
thread_local! {
    /// Lets tests run each strategy on any device.
    pub static FORCED: std::cell::Cell<Option<Strategy>> = const { std::cell::Cell::new(None) };
}

impl Strategy {
    pub fn of(device: &DeviceInfo) -> Self {
        #[cfg(test)]
        if let Some(forced) = FORCED.get() {
            return forced;
        }
        let has_room = device
            .max_work_group_size
            .min(device.max_work_item_sizes[0])
            >= GROUP
            && device.local_memory >= LOCAL_MEMORY;
        if device.kind != DeviceKind::Cpu && has_room {
            Self::Group
        } else {
            Self::Serial(SERIAL_TILE)
        }
    }

    /// Its tiles, where each item of a group takes `items` elements.
    pub fn tiling(self, items: usize) -> Tiling {
        match self {
            Self::Serial(tile) => Tiling {
                group: 1,
                items: tile,
            },
            Self::Group => Tiling {
                group: GROUP,
                items,
            },
        }
    }
}

/// The most elements of `size` bytes that each item of a group can keep in local memory, beside `fixed` bytes.
///
/// It is odd, so that the runs of neighbouring items start in different banks.
pub fn items_in_local_memory(device: &DeviceInfo, size: usize, fixed: usize) -> usize {
    // Beyond this, fewer groups share a compute unit. Drivers keep a little for themselves.
    let room = device.local_memory.clamp(LOCAL_MEMORY, 48 << 10) as usize - 256;
    let fitting = (room - fixed) / (GROUP * size);
    (fitting.min(15) - 1) | 1
}

/// The shape of a tile: the macros `GROUP` and `ITEMS`.
#[derive(Clone, Copy, PartialEq)]
pub struct Tiling {
    pub group: usize,
    pub items: usize,
}

impl Tiling {
    /// For kernels whose local memory has the tile, and a padded square with a `T` from each item.
    pub fn beside_square<T>(device: &DeviceInfo) -> Self {
        let square = 16 * 18 * size_of::<T>();
        Strategy::of(device).tiling(items_in_local_memory(device, size_of::<T>(), square))
    }

    pub fn is_serial(self) -> bool {
        self.group == 1
    }

    /// How many tiles cover `len` elements. An empty input has one, so that it is no special case.
    pub fn tiles(self, len: usize) -> usize {
        len.div_ceil(self.group * self.items).max(1)
    }

    /// Enqueues a group for each tile of `len` elements.
    pub fn launch<'a>(self, call: Call<'a>, queue: &'a Queue, len: usize) -> Result<()> {
        let items = self.tiles(len) * self.group;
        call.on(queue).run(1, [items], [self.group], false)
    }
}
