//! Random sequences of operations, on one queue and on several, against plain vectors on the host.

use std::array::from_fn;
use std::ops::Range;

use fastrand::Rng;
use ocl_core_ext::pixel::Rgba;
use ocl_core_ext::shape::{self, Shape};
use ocl_core_ext::{Buffer, Image, Matrix, MatrixLayout, Pitch, Queue, Result, kernels};

use crate::rig::{assert_invalid, queue};

kernels!(unsafe mod k, source = "
    //@ global = [min(len(to), len(from))]
    kernel void mix_in(global uint *to, global const uint *from) {
        to[get_global_id(0)] = to[get_global_id(0)] * 3 + from[get_global_id(0)];
    }");

/// Runs a sequence with one queue and with three.
fn with_queues(
    seeds: Range<u64>,
    sequence: impl Fn(&[Queue], &mut Rng) -> Result<()>,
) -> Result<()> {
    let queues = [queue(), queue(), queue()];
    for seed in seeds {
        for count in [1, 3] {
            println!("seed {seed} on {count} queues");
            sequence(&queues[..count], &mut Rng::with_seed(seed))?;
        }
    }
    Ok(())
}

fn numbers(rng: &mut Rng, len: usize) -> Vec<u32> {
    (0..len).map(|_| rng.u32(..)).collect()
}

/// A range of `0..len`, which is now and then empty.
fn range(rng: &mut Rng, len: usize) -> Range<usize> {
    let start = rng.usize(..len.max(1));
    start..if rng.u8(..16) == 0 {
        start
    } else {
        rng.usize(len.min(start + 1)..=len)
    }
}

/// The origin and the size of a box in a grid.
fn area(rng: &mut Rng, grid: [usize; 3]) -> ([usize; 3], [usize; 3]) {
    let ranges = grid.map(|len| range(rng, len));
    (
        from_fn(|axis| ranges[axis].start),
        from_fn(|axis| ranges[axis].len()),
    )
}

/// Another place in the grid for a box of this size.
fn place(rng: &mut Rng, grid: [usize; 3], size: [usize; 3]) -> [usize; 3] {
    from_fn(|axis| rng.usize(..=grid[axis] - size[axis]))
}

/// The indices of a box in a grid, row by row.
fn indices(
    grid: [usize; 3],
    [x, y, z]: [usize; 3],
    [width, height, depth]: [usize; 3],
) -> Vec<usize> {
    let rows =
        (z..z + depth).flat_map(|z| (y..y + height).map(move |y| (z * grid[1] + y) * grid[0]));
    rows.flat_map(|row| row + x..row + x + width).collect()
}

fn gather<T: Copy>(all: &[T], at: &[usize]) -> Vec<T> {
    at.iter().map(|&index| all[index]).collect()
}

fn scatter<T: Copy>(all: &mut [T], at: &[usize], values: &[T]) {
    at.iter()
        .zip(values)
        .for_each(|(&index, &value)| all[index] = value);
}

/// A grid on the host with room to spare around a box, and its pitch.
fn roomy(rng: &mut Rng, [width, height, depth]: [usize; 3]) -> ([usize; 3], Pitch) {
    let grid = [width + rng.usize(..3), height + rng.usize(..2), depth];
    (grid, Pitch::new(grid[0], grid[0] * grid[1]))
}

/// Applies a copy to the model, or checks that it was refused for an overlap.
fn copied<T: Copy>(
    outcome: Result<()>,
    model: &mut [Vec<T>],
    from: (usize, &[usize]),
    to: (usize, &[usize]),
) -> Result<()> {
    if from.0 == to.0 && from.1.iter().any(|index| to.1.contains(index)) {
        assert_invalid(outcome, &["overlap"]);
        return Ok(());
    }
    let values = gather(&model[from.0], from.1);
    scatter(&mut model[to.0], to.1, &values);
    outcome
}

#[test]
fn buffers_follow_the_model() -> Result<()> {
    with_queues(0..4, |queues, rng| {
        let mix_in = k::MixIn::new(&queues[0])?;
        let unit = queues[0].device().info().base_alignment / 4;
        let len = 3 * unit + 80;
        let mut model = [numbers(rng, len), numbers(rng, len), vec![0; len]];
        let builder = || Buffer::builder(&queues[0]);
        let mut buffers = [
            builder().from_slice(&model[0])?,
            builder().use_host_memory().from_slice(&model[1])?,
            builder().alloc_host_memory().zeros(len)?,
        ];
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for _ in 0..150 {
            let (queue, a, b) = (
                &queues[rng.usize(..queues.len())],
                rng.usize(..3),
                rng.usize(..3),
            );
            if rng.u8(..12) == 0 {
                let part = range(rng, len);
                assert_eq!(*buffers[a].map(part.clone())?, model[a][part.clone()]);
                buffers[a].map_mut(part.clone())?.reverse();
                model[a][part].reverse();
                continue;
            }
            // Every operation goes through slices, which are now and then the whole.
            let [start, other] =
                from_fn(|_| unit * rng.usize(..3) + rng.usize(..16).saturating_sub(8));
            let (whole, source) = (buffers[a].on(queue)?, buffers[b].on(queue)?);
            let (slice, source) = (whole.slice(start..)?, source.slice(other..)?);
            let (mut target, part) = (slice.shared(), range(rng, slice.len().min(source.len())));
            let at: Vec<_> = part.clone().map(|index| start + index).collect();
            let (grid, pitch) = ([7, 4, 3], Pitch::new(7, 28));
            let (origin, size) = area(rng, grid);
            let boxed = |start, grid, origin| {
                indices(grid, origin, size)
                    .iter()
                    .map(|index| start + index)
                    .collect::<Vec<_>>()
            };
            let (host, host_pitch) = roomy(rng, size);
            let (data, mut room) = (
                numbers(rng, part.len()),
                numbers(rng, host.iter().product()),
            );
            match rng.u8(..10) {
                0 => {
                    target.write(part.start, &data)?;
                    scatter(&mut model[a], &at, &data);
                }
                1 => {
                    scatter(&mut model[a], &at, &data);
                    writes.push(target.write_async(part.start, data)?);
                }
                2 => reads.push((slice.read_async(part.start, data)?, gather(&model[a], &at))),
                3 => assert_eq!(slice.to_vec()?, model[a][start..]),
                4 => {
                    let value = rng.u32(..);
                    target.fill_at(part.start, part.len(), value)?;
                    scatter(&mut model[a], &at, &vec![value; at.len()]);
                }
                5 => {
                    let from = rng.usize(..=source.len() - part.len());
                    let outcome = source.copy_to(&mut target, from, part.start, part.len());
                    copied(
                        outcome,
                        &mut model,
                        (b, &Vec::from_iter(other + from..other + from + part.len())),
                        (a, &at),
                    )?;
                }
                6 => {
                    target.write_rect(origin, size, pitch, &room, host_pitch)?;
                    scatter(
                        &mut model[a],
                        &boxed(start, grid, origin),
                        &gather(&room, &boxed(0, host, [0; 3])),
                    );
                }
                7 => {
                    let mut expected = room.clone();
                    scatter(
                        &mut expected,
                        &boxed(0, host, [0; 3]),
                        &gather(&model[a], &boxed(start, grid, origin)),
                    );
                    slice.read_rect(origin, size, pitch, &mut room, host_pitch)?;
                    assert_eq!(room, expected);
                }
                8 => {
                    let from = place(rng, [8, 4, 3], size);
                    let outcome = source.copy_rect_to(
                        &mut target,
                        (from, Pitch::new(8, 32)),
                        (origin, pitch),
                        size,
                    );
                    copied(
                        outcome,
                        &mut model,
                        (b, &boxed(other, [8, 4, 3], from)),
                        (a, &boxed(start, grid, origin)),
                    )?;
                }
                _ if a == b && start != other => {}
                _ if slice.as_ptr().is_null() || source.as_ptr().is_null() => {}
                _ => {
                    mix_in
                        .args(&mut target, &source)
                        .on(queue)
                        .run(1, [part.end], [16], false)?;
                    for index in 0..part.end {
                        model[a][start + index] = model[a][start + index]
                            .wrapping_mul(3)
                            .wrapping_add(model[b][other + index]);
                    }
                }
            }
        }
        for (read, expected) in reads {
            assert_eq!(read.wait()?, expected);
        }
        for (buffer, expected) in buffers.iter().zip(model) {
            assert_eq!(buffer.to_vec()?, expected);
        }
        Ok(())
    })
}

/// An owner of a part of an arena, and where it starts there.
type Part = (Buffer<u32>, usize);

#[test]
fn the_owners_of_an_arena_follow_the_model() -> Result<()> {
    with_queues(0..6, |queues, rng| {
        let mix_in = k::MixIn::new(&queues[0])?;
        let unit = queues[0].device().info().base_alignment / 4;
        let mut model = [numbers(rng, 5 * unit + 9)];
        let arena = match rng.bool() {
            true => Buffer::from_slice(&queues[0], &model[0])?,
            false => (Buffer::builder(&queues[0]).use_host_memory()).from_slice(&model[0])?,
        };
        let mut parts: Vec<Part> = vec![(arena, 0)];
        let (mut clones, mut reads) = (Vec::new(), Vec::new());
        for _ in 0..120 {
            let (queue, count) = (&queues[rng.usize(..queues.len())], parts.len());
            let (a, b) = (rng.usize(..count), rng.usize(..count));
            let (len, start, other) = (parts[a].0.len(), parts[a].1, parts[b].1);
            let own = range(rng, len);
            let at = Vec::from_iter(start + own.start..start + own.end);
            match rng.u8(..12) {
                0..=2 => {
                    // Half of them start where a sub-buffer can.
                    let skip = match rng.bool() {
                        true => start.next_multiple_of(unit) - start + unit * rng.usize(..2),
                        false => rng.usize(..9),
                    };
                    let (skip, bytes) = (skip.min(len / 2), parts[a].0.cast::<u8>()?);
                    let end = len - rng.usize(..=len.min(3)).min(len - skip);
                    let part = bytes.on(queue)?.sub_buffer(4 * skip..4 * end)?;
                    parts.push((part.into_cast()?, start + skip));
                }
                3 | 4 if count > 1 => drop(parts.swap_remove(a)),
                5 if count > 1 => assert_invalid(parts[a].0.map(own), &["another owner"]),
                3..=5 => {
                    assert_eq!(*parts[a].0.map(own.clone())?, gather(&model[0], &at));
                    parts[a].0.map_mut(own.clone())?.reverse();
                    model[0][start..][own].reverse();
                }
                6 => {
                    let data = numbers(rng, at.len());
                    parts[a].0.write(own.start, &data)?;
                    scatter(&mut model[0], &at, &data);
                }
                7 => {
                    let value = rng.u32(..);
                    parts[a].0.slice_mut(own)?.fill(value)?;
                    scatter(&mut model[0], &at, &vec![value; at.len()]);
                }
                8 => {
                    let some = at.len().min(parts[b].0.len()).min(9);
                    let outcome =
                        (parts[b].0).copy_to(&mut parts[a].0.shared(), 0, own.start, some);
                    let from = Vec::from_iter(other..other + some);
                    copied(outcome, &mut model, (0, &from), (0, &at[..some]))?;
                }
                9 => {
                    let expected = gather(&model[0], &at);
                    let read = parts[a].0.read_async(own.start, vec![0; at.len()])?;
                    reads.push((read, expected.clone()));
                    clones.push((parts[a].0.slice(own)?.try_clone()?, expected));
                }
                _ if parts[a].0.as_ptr().is_null() => {}
                _ => {
                    let data = numbers(rng, len);
                    let from = Buffer::from_slice(queue, &data)?;
                    mix_in.args(&mut parts[a].0, &from).on(queue).launch()?;
                    for (value, added) in model[0][start..].iter_mut().zip(data) {
                        *value = value.wrapping_mul(3).wrapping_add(added);
                    }
                }
            }
        }
        for (read, expected) in reads {
            assert_eq!(read.wait()?, expected);
        }
        for (clone, expected) in clones {
            assert_eq!(clone.to_vec()?, expected);
        }
        for (part, start) in parts {
            assert_eq!(part.to_vec()?, model[0][start..][..part.len()]);
        }
        Ok(())
    })
}

fn images<S: Shape>(grid: [usize; 3]) -> Result<()> {
    let typed = |values: [usize; 3]| {
        let mut size = S::Size::default();
        size.as_mut()
            .iter_mut()
            .zip(values)
            .for_each(|(axis, value)| *axis = value);
        size
    };
    let pixels = |rng: &mut Rng, len| {
        numbers(rng, len)
            .into_iter()
            .map(u32::to_ne_bytes)
            .collect::<Vec<_>>()
    };
    with_queues(0..2, |queues, rng| {
        let len = grid.iter().product();
        let mut model = [pixels(rng, len), vec![[0; 4]; len], pixels(rng, len)];
        let images = [
            Image::<S, Rgba<u8>>::from_slice(&queues[0], typed(grid), &model[0])?,
            Image::zeros(&queues[0], typed(grid))?,
        ];
        let buffer = Buffer::from_slice(&queues[0], &model[2])?;
        for _ in 0..60 {
            let (queue, a, b) = (
                &queues[rng.usize(..queues.len())],
                rng.usize(..2),
                rng.usize(..2),
            );
            let (image, buffer, rank) = (
                images[a].on(queue)?,
                buffer.on(queue)?,
                typed(grid).as_ref().len(),
            );
            let (origin, mut size) = area(rng, grid);
            size[rank..].fill(1);
            let (at, (host, pitch)) = (indices(grid, origin, size), roomy(rng, size));
            let (in_host, mut room) = (
                indices(host, [0; 3], size),
                pixels(rng, host.iter().product()),
            );
            let (offset, other) = (rng.usize(..=len - at.len()), place(rng, grid, size));
            let (in_buffer, elsewhere) = (
                Vec::from_iter(offset..offset + at.len()),
                indices(grid, other, size),
            );
            let (origin, region) = (typed(origin), typed(size));
            match rng.u8(..8) {
                0 => {
                    image.shared().write_pitched(origin, region, &room, pitch)?;
                    scatter(&mut model[a], &at, &gather(&room, &in_host));
                }
                1 => {
                    let mut expected = room.clone();
                    scatter(&mut expected, &in_host, &gather(&model[a], &at));
                    image.read_pitched(origin, region, &mut room, pitch)?;
                    assert_eq!(room, expected);
                }
                2 => {
                    let data = image
                        .shared()
                        .write_async(origin, region, pixels(rng, at.len()))?
                        .wait()?;
                    scatter(&mut model[a], &at, &data);
                }
                3 => assert_eq!(
                    image
                        .read_async(origin, region, vec![[0; 4]; at.len()])?
                        .wait()?,
                    gather(&model[a], &at)
                ),
                4 => {
                    let pixel = pixels(rng, 1)[0];
                    image.shared().fill(origin, region, pixel)?;
                    scatter(&mut model[a], &at, &vec![pixel; at.len()]);
                }
                5 => copied(
                    image.copy_to(&mut images[b].shared(), origin, typed(other), region),
                    &mut model,
                    (a, &at),
                    (b, &elsewhere),
                )?,
                6 => copied(
                    image.copy_to_buffer(&mut buffer.shared(), origin, offset, region),
                    &mut model,
                    (a, &at),
                    (2, &in_buffer),
                )?,
                _ => copied(
                    image
                        .shared()
                        .copy_from_buffer(&buffer, offset, origin, region),
                    &mut model,
                    (2, &in_buffer),
                    (a, &at),
                )?,
            }
        }
        assert_eq!(
            [images[0].to_vec()?, images[1].to_vec()?, buffer.to_vec()?],
            model
        );
        Ok(())
    })
}

#[test]
fn images_of_one_dimension_follow_the_model() -> Result<()> {
    images::<shape::D1>([19, 1, 1])
}

#[test]
fn image_buffers_follow_the_model() -> Result<()> {
    images::<shape::D1Buffer>([19, 1, 1])
}

#[test]
fn arrays_of_rows_follow_the_model() -> Result<()> {
    images::<shape::D1Array>([7, 5, 1])
}

#[test]
fn images_of_two_dimensions_follow_the_model() -> Result<()> {
    images::<shape::D2>([7, 5, 1])
}

#[test]
fn arrays_of_planes_follow_the_model() -> Result<()> {
    images::<shape::D2Array>([5, 4, 3])
}

#[test]
fn images_of_three_dimensions_follow_the_model() -> Result<()> {
    images::<shape::D3>([5, 4, 3])
}

#[test]
fn matrices_follow_the_model() -> Result<()> {
    with_queues(0..4, |queues, rng| {
        let (size, channels) = ([6, 5, 3], rng.usize(1..4));
        let (grid, pitch) = roomy(rng, [size[0] * channels, size[1], size[2]]);
        let layout = MatrixLayout::new(size[1], size[0])
            .slices(size[2])
            .channels(channels)
            .pitch(pitch);
        let mut model = [numbers(rng, grid.iter().product())];
        let matrix = Matrix::from_buffer(Buffer::from_slice(&queues[0], &model[0])?, layout)?;
        for _ in 0..60 {
            let matrix = matrix.on(&queues[rng.usize(..queues.len())])?;
            let (origin, region @ [cols, rows, slices]) = area(rng, size);
            let roi =
                |[x, y, z]: [usize; 3]| matrix.roi_3d(z..z + slices, y..y + rows, x..x + cols);
            let within = |[x, y, z]: [usize; 3]| {
                indices(grid, [x * channels, y, z], [cols * channels, rows, slices])
            };
            let (view, at, other) = (roi(origin)?, within(origin), place(rng, size, region));
            match rng.u8(..5) {
                0 => {
                    let data = numbers(rng, at.len());
                    view.shared().write(&data)?;
                    scatter(&mut model[0], &at, &data);
                }
                1 => {
                    let value = rng.u32(..);
                    view.shared().fill(value)?;
                    scatter(&mut model[0], &at, &vec![value; at.len()]);
                }
                2 => copied(
                    view.copy_to(&mut roi(other)?.shared()),
                    &mut model,
                    (0, &at),
                    (0, &within(other)),
                )?,
                3 => {
                    let data = view.shared().write_async(numbers(rng, at.len()))?.wait()?;
                    assert_eq!(view.read_async(vec![0; at.len()])?.wait()?, data);
                    scatter(&mut model[0], &at, &data);
                }
                _ => assert_eq!(view.to_vec()?, gather(&model[0], &at)),
            }
        }
        assert_eq!([matrix.into_buffer().to_vec()?], model);
        Ok(())
    })
}
