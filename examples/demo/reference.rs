//! The demo's steps in plain Rust.

use image::{GrayImage, Luma, RgbaImage};

pub fn grey(picture: &RgbaImage) -> GrayImage {
    GrayImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, _] = picture[(x, y)].0.map(f64::from);
        Luma([((77.0 * red + 150.0 * green + 29.0 * blue) / 256.0).round() as u8])
    })
}

/// The sum around (x, y), weighted by the product of two filters. The border repeats.
fn filter<const N: usize>(
    picture: &GrayImage,
    x: u32,
    y: u32,
    across: [i32; N],
    down: [i32; N],
) -> i32 {
    let near = |centre: u32, step: u32, size: u32| {
        (centre + step).saturating_sub(N as u32 / 2).min(size - 1)
    };
    let row = |y| -> i32 {
        let pixel = |step| i32::from(picture[(near(x, step, picture.width()), y)][0]);
        (0..)
            .zip(across)
            .map(|(step, weight)| weight * pixel(step))
            .sum()
    };
    (0..)
        .zip(down)
        .map(|(step, weight)| weight * row(near(y, step, picture.height())))
        .sum()
}

pub fn blur(picture: &GrayImage) -> GrayImage {
    const BINOMIAL: [i32; 5] = [1, 4, 6, 4, 1];
    GrayImage::from_fn(picture.width(), picture.height(), |x, y| {
        Luma([(f64::from(filter(picture, x, y, BINOMIAL, BINOMIAL)) / 256.0).round() as u8])
    })
}

pub fn edges(picture: &GrayImage) -> GrayImage {
    let (slope, smooth) = ([-1, 0, 1], [1, 2, 1]);
    GrayImage::from_fn(picture.width(), picture.height(), |x, y| {
        let gradient =
            filter(picture, x, y, slope, smooth).abs() + filter(picture, x, y, smooth, slope).abs();
        Luma([gradient.try_into().unwrap_or(u8::MAX)])
    })
}

pub fn histogram(picture: &GrayImage) -> Vec<u32> {
    let mut bins = vec![0; 256];
    for Luma([value]) in picture.pixels() {
        bins[usize::from(*value)] += 1;
    }
    bins
}
