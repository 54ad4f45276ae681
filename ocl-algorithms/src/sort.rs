//! A radix sort, from the least significant byte up. Each pass counts digits, scans the counts, and moves the keys.

use ocl_core_ext::{Buffer, Element, Mutable, ReadWrite, Result, Source, args};

use crate::lengths;
use crate::number::Number;
use crate::order::Order;
use crate::recipe::{Recipe, Words};
use crate::scan::{Kind, Scan};
use crate::scratch::Part;
use crate::tiling::{Strategy, items_in_local_memory};
use crate::workspace::{ProgramKey, Workspace};

const DIGITS: usize = 256;
/// The local memory of `sort_by_digit` that does not grow with the tile: `counters`, `square` and `bases`.
const FIXED_LOCAL_MEMORY: usize = 4 * 8 * 288 + 4 * 273 + 8 * DIGITS;

/// Sorts in ascending order, which for floats is that of [`f32::total_cmp`]. It does not wait.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let mut x = Buffer::from_slice(&queue, &[2.5, f32::NEG_INFINITY, -1.0])?;
/// alg::sort(&mut x)?;
/// assert_eq!(x.to_vec()?, [f32::NEG_INFINITY, -1.0, 2.5]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// It needs scratch memory for a copy of the keys.
///
/// # Errors
/// Those of [every call](crate#errors).
pub fn sort<K: Number>(keys: &mut Buffer<K, ReadWrite, impl Mutable>) -> Result<()> {
    let order = Order::ascending::<K>();
    let keys = keys.cast_mut::<K::Bits>()?;
    // The kernels take values all the same, and do not touch them.
    let mut unused = keys.shared();
    radix_sort(keys.shared(), unused.cast_mut()?, Words::NONE, order)
}

/// Sorts the keys as [`sort`] does, and moves each value with its key. It does not wait.
///
/// ```
/// # use {ocl_core_ext::{Buffer, Device, Queue}, ocl_core_ext_algorithms as alg};
/// # let queue = Queue::new(&Device::best()?)?;
/// let mut cells = Buffer::from_slice(&queue, &[7u32, 2, 7, 2])?;
/// let mut particles = Buffer::from_slice(&queue, &[0u32, 1, 2, 3])?;
/// alg::sort_by_key(&mut cells, &mut particles)?;
/// assert_eq!(particles.to_vec()?, [1, 3, 0, 2]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
///
/// Values with equal keys keep their order. Any element serves as a value, and is moved bit for bit.
/// It needs scratch memory for a copy of both buffers. If they overlap, what they then hold is unspecified.
///
/// # Errors
/// `InvalidArgument` if the lengths differ, and those of [every call](crate#errors).
pub fn sort_by_key<K: Number, V: Element>(
    keys: &mut Buffer<K, ReadWrite, impl Mutable>,
    values: &mut Buffer<V, ReadWrite, impl Mutable>,
) -> Result<()> {
    lengths::require_equal(
        "sort_by_key",
        ["keys", "values"],
        [keys.len(), values.len()],
    )?;
    let (keys, values) = (keys.cast_mut::<K::Bits>()?, values.cast_mut()?);
    radix_sort(keys, values, Words::of::<V>(), Order::ascending::<K>())
}

fn radix_sort<K: Number>(
    mut keys: Part<'_, K>,
    mut values: Part<'_, u8>,
    words: Words,
    order: Order,
) -> Result<()> {
    let (queue, len) = (&keys.queue().clone(), keys.len());
    let (workspace, device) = (Workspace::of(queue), queue.device().info());
    let has_values = words.count > 0;
    // A value is in local memory only as the `ushort` that says where it is.
    let size = size_of::<K>() + if has_values { size_of::<u16>() } else { 0 };
    let items = items_in_local_memory(device, size, FIXED_LOCAL_MEMORY);
    let tiling = Strategy::of(device).tiling(items);
    // The tiles that one group counts.
    let counted = if tiling.is_serial() { 1 } else { 4 };
    let has_pairs =
        !tiling.is_serial() && words.count == 1 && words.size == size_of::<K>() && words.size >= 4;
    let [count_digits, sort_by_digit, sort_tile] = workspace.kernels(
        ProgramKey::new::<K>(tiling, "").carrying(words),
        ["count_digits", "sort_by_digit", "sort_tile"],
        || Recipe::new(Source::default(), tiling).sort::<K>(words, counted, has_pairs),
    )?;

    let is_one_tile = tiling.tiles(len) == 1;
    let (key_room, value_bytes) = match has_values {
        true if has_pairs && !is_one_tile => (2 * len, 0),
        true => (len, values.len()),
        false => (len, 0),
    };
    let mut spare_keys = workspace.scratch.borrow::<K>(queue, key_room)?;
    let mut spare_values = workspace.scratch.borrow::<u8>(queue, value_bytes)?;
    let (mut spare_keys, mut spare_values) = (spare_keys.elements()?, spare_values.elements()?);
    let (n, order) = (len as u64, order.masks());

    if is_one_tile {
        let call = args!(
            sort_tile,
            &mut keys,
            &mut values,
            &mut spare_keys,
            &mut spare_values,
            n,
            order
        );
        return tiling.launch(call, queue, len);
    }

    let (tiles, tile) = (
        tiling.tiles(len).next_multiple_of(counted),
        tiling.group * tiling.items,
    );
    let scan = Scan::new(&workspace, queue)?;
    let mut counts = workspace.scratch.borrow::<u64>(queue, DIGITS * tiles)?;
    let mut counts = counts.elements()?;
    // The first pass writes only to scratch memory, and meets whatever would refuse a later one.
    let mut from = (keys.shared(), values.shared());
    let mut to = (spare_keys.shared(), spare_values.shared());
    for shift in (0..8 * size_of::<K>() as u32).step_by(8) {
        let in_pairs = u32::from(has_pairs && shift % 16 == 8);
        let call = args!(
            count_digits,
            &mut counts,
            &from.0,
            n,
            shift,
            in_pairs,
            order
        );
        tiling.launch(call, queue, tiles / counted * tile)?;
        scan.run(
            &counts,
            &mut counts.shared(),
            DIGITS * tiles,
            Kind::Exclusive,
        )?;
        let call = args!(
            sort_by_digit,
            &mut to.0,
            &mut to.1,
            &from.0,
            &from.1,
            n,
            &counts,
            shift,
            in_pairs,
            order
        );
        tiling.launch(call, queue, tiles * tile)?;
        (from, to) = (to, from);
    }
    if size_of::<K>() == 1 {
        from.0.copy_to(&mut to.0, 0, 0, len)?;
        from.1.copy_to(&mut to.1, 0, 0, value_bytes)?;
    }
    Ok(())
}
