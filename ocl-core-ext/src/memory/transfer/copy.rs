//! Copies and fills that stay on the device, within ranges that are already checked. None of them waits.

use crate::device::Queue;
use crate::driver::{Error, Grid, Mem, MemFlags, Quirk, Result};
use crate::memory::command::command;
use crate::memory::pitch;
use crate::memory::region::Region;

/// The longest pattern that drivers repeat themselves.
const LONGEST_PATTERN: usize = 128;
/// How many bytes of another pattern the host repeats, before the device takes over.
const SEED: usize = 1 << 16;
/// The most bytes that a fill of rows or pixels allocates, unless one row has more.
const BAND: usize = 1 << 22;

/// A buffer that lives only as long as the commands that use it.
pub(in crate::memory) fn scratch(queue: &Queue, bytes: usize) -> Result<Region> {
    Region::allocate(queue, MemFlags::READ_WRITE, bytes, 1, None)
}

pub(in crate::memory) fn clear(region: &Region) -> Result<()> {
    fill(region, 0, region.bytes(), &[0])
}

/// Repeats a pattern of any length, of which `bytes` is a multiple.
pub(in crate::memory) fn fill(
    region: &Region,
    offset: usize,
    bytes: usize,
    pattern: &[u8],
) -> Result<()> {
    // A few odd bytes at the end are not to narrow the pattern for all, which takes up to seven times as long.
    let tail = bytes % 16;
    if bytes >= 1 << 20 && tail > 0 && 16usize.is_multiple_of(pattern.len()) {
        fill(region, offset, bytes - tail, pattern)?;
        return fill(region, offset + bytes - tail, tail, pattern);
    }
    let (mem, start) = region.locate(offset);
    let alignment = 1 << (start | bytes | LONGEST_PATTERN).trailing_zeros();
    let repeats = |&len: &usize| {
        pattern.len().is_multiple_of(len) && pattern[len..] == pattern[..pattern.len() - len]
    };
    let period = (0..=alignment.min(pattern.len()).ilog2())
        .map(|shift| 1 << shift)
        .find(repeats);
    // Only patterns of 16 bytes are known to be right there.
    let is_too_far = region
        .queue()
        .device()
        .info()
        .quirks
        .has(Quirk::FillsIn32Bits)
        && i32::try_from(start + bytes).is_err();
    let period = period.filter(|&period| !is_too_far || period.max(alignment.min(16)) == 16);
    let context = region.queue().context();
    command(
        "fill",
        region.queue(),
        &[region],
        bytes,
        &mut |queue, event| {
            if let Some(period) = period {
                // Drivers fill a pattern at a time, so a wide one is faster.
                let wide: [u8; LONGEST_PATTERN] = std::array::from_fn(|at| pattern[at % period]);
                return queue.fill(
                    mem,
                    start,
                    bytes,
                    &wide[..period.max(alignment.min(16))],
                    event,
                );
            }
            let seed = pattern.repeat(bytes.min(SEED).div_ceil(pattern.len()));
            let mut done = seed.len();
            let seed = Mem::buffer(context, MemFlags::READ_ONLY, done, Some(&seed))?;
            queue.copy((&seed, 0), (mem, start), done, event)?;
            while done < bytes {
                let more = done.min(bytes - done);
                queue.copy((mem, start), (mem, start + done), more, event)?;
                done += more;
            }
            Ok(())
        },
    )
}

/// Copies a band, given a buffer full of the pattern, the band's place in the box, and its size.
type Paste<'a> = &'a dyn Fn(&Region, [usize; 3], [usize; 3]) -> Result<()>;

/// Fills a box of units of `unit` bytes, a band of rows at a time.
pub(in crate::memory) fn fill_bands(
    queue: &Queue,
    [width, height, depth]: [usize; 3],
    unit: usize,
    pattern: &[u8],
    paste: Paste<'_>,
) -> Result<()> {
    if [width, height, depth].contains(&0) {
        return Ok(());
    }
    let fitting = (BAND / (width * unit)).max(1);
    let (rows, slices) = (fitting.min(height), (fitting / height).clamp(1, depth));
    let band = scratch(queue, width * unit * rows * slices)?;
    fill(&band, 0, band.bytes(), pattern)?;
    for z in (0..depth).step_by(slices) {
        for y in (0..height).step_by(rows) {
            paste(
                &band,
                [0, y, z],
                [width, rows.min(height - y), slices.min(depth - z)],
            )?;
        }
    }
    Ok(())
}

/// Refuses a destination in another context than the source.
pub(in crate::memory) fn require_context(from: &Region, to: &Region) -> Result<()> {
    from.queue()
        .require_context(to.queue(), "the destination of the copy")
}

/// Copies on the source's queue. Offsets and `len` count elements of `size` bytes.
pub(in crate::memory) fn range(
    from: (&Region, usize),
    to: (&Region, usize),
    len: usize,
    size: usize,
) -> Result<()> {
    require_context(from.0, to.0)?;
    let (source, target, bytes) = (
        from.0.locate(from.1 * size),
        to.0.locate(to.1 * size),
        len * size,
    );
    if from.0.shares_allocation(to.0) && source.1.abs_diff(target.1) < bytes {
        return Err(Error::invalid(format_args!(
            "cannot copy {len} elements from offset {} to offset {} of one buffer: they overlap",
            source.1 / size,
            target.1 / size
        )));
    }
    command(
        "copy",
        from.0.queue(),
        &[from.0, to.0],
        bytes,
        &mut |queue, event| queue.copy(source, target, bytes, event),
    )
}

/// Copies a box whose width counts bytes, on the source's queue.
pub(in crate::memory) fn rect(
    from: (&Region, Grid),
    to: (&Region, Grid),
    size: [usize; 3],
) -> Result<()> {
    require_context(from.0, to.0)?;
    if size.contains(&0) {
        return Ok(());
    }
    let (queue, bytes) = (from.0.queue(), size.iter().product());
    if from.0.shares_allocation(to.0) {
        if let Some(byte) = first_shared_byte(from, to, size) {
            let [width, height, depth] = size;
            return Err(Error::invalid(format_args!(
                "cannot copy {} rows of {width} bytes within one buffer: source and destination overlap at byte {byte}",
                height * depth
            )));
        }
        // Within one buffer, drivers take only equal pitches and misjudge what overlaps.
        let between = (&scratch(queue, bytes)?, Grid::tight(size));
        return rect(from, between, size).and_then(|()| rect(between, to, size));
    }
    if pitch::is_contiguous(from.1, size) && pitch::is_contiguous(to.1, size) {
        return range((from.0, from.1.start), (to.0, to.1.start), bytes, 1);
    }
    command(
        "copy",
        queue,
        &[from.0, to.0],
        bytes,
        &mut |queue, event| {
            queue.copy_rect(
                from.0.locate_grid(from.1),
                to.0.locate_grid(to.1),
                size,
                event,
            )
        },
    )
}

fn first_shared_byte(
    a: (&Region, Grid),
    b: (&Region, Grid),
    [width, height, depth]: [usize; 3],
) -> Option<usize> {
    let rows = |(region, grid): (&Region, Grid)| {
        let start = region.locate(grid.start).1;
        (0..depth)
            .flat_map(move |z| (0..height).map(move |y| start + z * grid.slice + y * grid.row))
    };
    let (mut a, mut b) = (rows(a), rows(b));
    let (mut ours, mut theirs) = (a.next()?, b.next()?);
    while ours.abs_diff(theirs) >= width {
        if ours < theirs {
            ours = a.next()?;
        } else {
            theirs = b.next()?;
        }
    }
    Some(ours.max(theirs))
}
