//! Selection: what each tile keeps is counted, the counts are scanned, and each tile copies to its own place.

use ocl_core_ext::{Buffer, DeviceInfo, Element, Readable, Result, Source, args};

use crate::declaration::Declaration;
use crate::expression;
use crate::recipe::{Recipe, Words};
use crate::scan::{Kind, Scan};
use crate::tiling::{Strategy, Tiling};
use crate::workspace::{ProgramKey, Workspace};

/// The bytes from which a result's allocation is worth hiding.
const LARGE: usize = 4 << 20;

/// A new buffer with the elements for which `condition` holds, in their order. That is OpenCL C in `v`.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Element, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// #[derive(Element, Debug, PartialEq)]
/// #[repr(C)]
/// struct Hit { ray: u32, depth: f32 }
///
/// let hits = Buffer::from_slice(&queue, &[Hit { ray: 0, depth: 9.0 }, Hit { ray: 1, depth: 2.0 }])?;
/// let near = alg::select(&hits, "v.depth < 5")?;
/// assert_eq!(near.to_vec()?, [Hit { ray: 1, depth: 2.0 }]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// Any element serves, and is copied bit for bit. A vector has its lanes, as `v.x`, an array `v[0]`, and
/// a tuple struct `v._0`. The call waits, since it must know the length.
///
/// # Errors
/// `Build` if `condition` is not one valid expression, and those of [every call](crate#errors).
pub fn select<T: Element, H>(
    x: &Buffer<T, impl Readable, H>,
    condition: &str,
) -> Result<Buffer<T>> {
    let (queue, len) = (x.queue(), x.len());
    let (workspace, device) = (Workspace::of(queue), queue.device().info());
    // An item notes what it keeps in the bits of a `uint`.
    let tiling = Strategy::of(device).tiling(16);
    let [count_kept, copy_kept] = workspace.kernels(
        ProgramKey::new::<T>(tiling, condition),
        ["count_kept", "copy_kept"],
        || source::<T>(device, tiling, condition),
    )?;

    let tiles = tiling.tiles(len);
    let mut scratch = workspace.scratch.borrow::<u64>(queue, tiles)?;
    let mut ends = scratch.elements()?;
    tiling.launch(args!(count_kept, &mut ends, x, len as u64), queue, len)?;
    // A large allocation takes as long as the count, so it is made meanwhile if its size can be guessed.
    let mut early = (workspace.likely_selected(condition, len))
        .filter(|&likely| likely * size_of::<T>() >= LARGE)
        .and_then(|likely| workspace.scratch.allocate(queue, likely + likely / 32).ok());
    if tiles > 1 {
        Scan::new(&workspace, queue)?.run(&ends, &mut ends.shared(), tiles, Kind::Inclusive)?;
    }
    let copy_to = |kept: &mut Buffer<T>| {
        let room = kept.len() as u64;
        tiling.launch(
            args!(copy_kept, kept, room, x, len as u64, &ends),
            queue,
            len,
        )
    };
    // The device goes on to copy before the host knows whether the guess was good.
    early.iter_mut().try_for_each(copy_to)?;
    let count = ends.get(tiles - 1)? as usize;
    workspace.note_selected(condition, len, count);

    if let Some(room) = early.filter(|room| (count..=count + count / 8).contains(&room.len())) {
        return room.sub_buffer(..count);
    }
    let mut kept = workspace.scratch.allocate(queue, count)?;
    copy_to(&mut kept).map(|()| kept)
}

fn source<T: Element>(device: &DeviceInfo, tiling: Tiling, condition: &str) -> Source {
    let element = Declaration::of::<T>(&|name| expression::mentions_member(condition, name));
    let mut start = Source::default();
    if device.has_extension("cl_khr_fp16") {
        start.append("#pragma OPENCL EXTENSION cl_khr_fp16 : enable");
    }
    start.append_source(&Source::named("<element>", element.text));
    let signature = format!("bool keep({})", element.parameter);
    start.append_source(&expression::function(&signature, condition));
    Recipe::new(start, tiling).select(&element.name, Words::of::<T>())
}
