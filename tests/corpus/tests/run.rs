//! Real kernels, unedited, run through their bindings and match plain Rust. No size is a round one.

use ocl_core_ext::pixel::Rgba;
use ocl_core_ext::{Buffer, Device, Image2d, Queue, Result, kernels};

kernels!(unsafe mod basic = "../../target/corpus/darktable/basic.cl", only = ["exposure", "flip", "invert_4f"]);
kernels!(unsafe mod bin = "../../target/corpus/ufo/bin.cl", annotate(binning_2d = "in input"));
kernels!(unsafe mod clip = "../../target/corpus/ufo/clip.cl");
kernels!(unsafe mod flip = "../../target/corpus/ufo/flip.cl");

const WIDTH: usize = 37;
const HEIGHT: usize = 23;
const SIZE: [usize; 2] = [WIDTH, HEIGHT];

fn queue() -> Result<Queue> {
    Queue::new(&Device::best()?)
}

/// Multiples of 1/64 from 0 to 2, on which the kernels' arithmetic is exact.
fn values(len: usize) -> Vec<f32> {
    (0..len)
        .map(|index| (index * 37 % 127) as f32 / 64.0)
        .collect()
}

fn pixels() -> Vec<[f32; 4]> {
    values(4 * WIDTH * HEIGHT).as_chunks().0.to_vec()
}

#[test]
fn darktable_exposure_scales_the_colours_and_keeps_alpha() -> Result<()> {
    let queue = queue()?;
    let input = Image2d::<Rgba<f32>, _>::read_only(&queue, SIZE, &pixels())?;
    let mut output = Image2d::<Rgba<f32>, _>::write_only(&queue, SIZE)?;
    basic::Exposure::new(&queue)?
        .args(&input, &mut output, WIDTH as i32, HEIGHT as i32, 0.25, 1.5)
        .run(2, SIZE, None, false)?;
    let expose = |value: f32| (value - 0.25) * 1.5;
    let expected: Vec<_> = pixels()
        .into_iter()
        .map(|[r, g, b, a]| [expose(r), expose(g), expose(b), a])
        .collect();
    assert_eq!(output.to_vec()?, expected);
    Ok(())
}

#[test]
fn darktable_flip_turns_the_image() -> Result<()> {
    let (queue, pixels) = (queue()?, pixels());
    let input = Image2d::<Rgba<f32>>::from_slice(&queue, SIZE, &pixels)?;
    let mut output = Image2d::<Rgba<f32>>::zeros(&queue, [HEIGHT, WIDTH])?;
    let (mirror_x, swap_axes) = (2, 4);
    basic::Flip::new(&queue)?
        .args(
            &input,
            &mut output,
            WIDTH as i32,
            HEIGHT as i32,
            mirror_x | swap_axes,
        )
        .run(2, SIZE, None, false)?;
    let expected: Vec<_> = (0..WIDTH * HEIGHT)
        .map(|at| pixels[at % HEIGHT * WIDTH + WIDTH - 1 - at / HEIGHT])
        .collect();
    assert_eq!(output.to_vec()?, expected);
    Ok(())
}

#[test]
fn darktable_invert_subtracts_from_the_colour_of_the_film() -> Result<()> {
    let (queue, film) = (queue()?, [1.0f32, 1.5, 0.5]);
    let input = Image2d::<Rgba<f32>>::from_slice(&queue, SIZE, &pixels())?;
    let mut output = Image2d::<Rgba<f32>>::zeros(&queue, SIZE)?;
    let mut colour = Buffer::from_slice(&queue, &film)?;
    basic::Invert4f::new(&queue)?
        .args(
            &input,
            &mut output,
            WIDTH as i32,
            HEIGHT as i32,
            &mut colour,
            0,
            0,
            0,
        )
        .run(2, SIZE, None, false)?;
    let mut expected = pixels();
    for pixel in &mut expected {
        pixel
            .iter_mut()
            .zip(film)
            .for_each(|(value, film)| *value = (film - *value).clamp(0.0, 1.0));
    }
    assert_eq!(output.to_vec()?, expected);
    Ok(())
}

#[test]
fn ufo_flip_takes_its_width_from_the_range_asked_for() -> Result<()> {
    let (queue, mut values) = (queue()?, values(WIDTH * HEIGHT));
    let (mut input, mut output) = (
        Buffer::from_slice(&queue, &values)?,
        Buffer::<f32>::zeros(&queue, values.len())?,
    );
    flip::FlipHorizontal::new(&queue)?
        .args(&mut input, &mut output)
        .run(2, SIZE, [16, 16], false)?;
    values.chunks_mut(WIDTH).for_each(<[f32]>::reverse);
    assert_eq!(output.to_vec()?, values);
    Ok(())
}

#[test]
fn ufo_clip_works_in_place() -> Result<()> {
    let (queue, values) = (queue()?, values(WIDTH * HEIGHT));
    let data = Buffer::from_slice(&queue, &values)?;
    clip::Clip::new(&queue)?
        .args(&mut data.shared(), &mut data.shared(), 0.5, 1.25)
        .run(2, SIZE, None, false)?;
    let expected: Vec<_> = values.iter().map(|value| value.clamp(0.5, 1.25)).collect();
    assert_eq!(data.to_vec()?, expected);
    Ok(())
}

#[test]
fn ufo_binning_sums_blocks() -> Result<()> {
    let (queue, values) = (queue()?, values(9 * WIDTH * HEIGHT));
    let (input, mut output) = (
        Buffer::read_only(&queue, &values)?,
        Buffer::<f32>::zeros(&queue, WIDTH * HEIGHT)?,
    );
    bin::Binning2d::new(&queue)?
        .args(&input, &mut output, 3, 3 * WIDTH as u32, 3 * HEIGHT as u32)
        .run(2, SIZE, None, false)?;
    let mut expected = vec![0.0; WIDTH * HEIGHT];
    for (at, value) in values.iter().enumerate() {
        expected[at / (9 * WIDTH) * WIDTH + at % (3 * WIDTH) / 3] += value;
    }
    assert_eq!(output.to_vec()?, expected);
    Ok(())
}
