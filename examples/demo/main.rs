//! Finds the edges in a picture, checks each step against plain Rust, and profiles the kernels.
//!
//! `scripts/demo [PICTURE]`, or `cargo run --release --example demo -- OUT.png [PICTURE]`

mod reference;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, RgbaImage};
use ocl_core_ext::{Buffer, Device, ProfileTable, Queue, Uchar4, bytemuck, kernels};

kernels!(mod picture = "kernels/picture.cl", constants(BINS));

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(crate) fn main() -> ExitCode {
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let outcome = match &paths[..] {
        [out] => run(out, None),
        [out, picture] => run(out, Some(picture)),
        _ => Err("usage: demo OUT.png [PICTURE]".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(out: &Path, path: Option<&Path>) -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let input = match path {
        Some(path) => {
            open(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?
        }
        None => fractal(&queue, 2003, 1201)?,
    };
    let (width, height) = (
        i32::try_from(input.width())?,
        i32::try_from(input.height())?,
    );
    println!("device:  {}", queue.device());
    println!("picture: {width}×{height}");

    let pixels = Buffer::read_only(&queue, &bytemuck::pod_collect_to_vec::<u8, Uchar4>(&input))?;
    let plane = || Buffer::<u8>::zeros(&queue, pixels.len());
    let (mut grey, mut blurred, mut edges) = (plane()?, plane()?, plane()?);
    let mut bins = Buffer::<u32>::zeros(&queue, picture::BINS)?;

    // These kernels give the same result however often they run, so the profile is also the work.
    let histogram = picture::Histogram::new(&queue)?;
    let profiles = [
        (
            picture::Grey::new(&queue)?
                .args(&mut grey, &pixels)
                .launch_profile()?,
            5,
        ),
        (
            picture::Blur::new(&queue)?
                .args(&mut blurred, &grey, width, height)
                .launch_profile()?,
            2,
        ),
        (
            picture::Edges::new(&queue)?
                .args(&mut edges, &blurred, width, height)
                .launch_profile()?,
            2,
        ),
        (histogram.args(&mut bins, &grey).launch_profile()?, 1),
    ];
    // The histogram adds up, so it starts again.
    bins.write(0, &[0; picture::BINS])?;
    histogram.args(&mut bins, &grey).launch()?;

    let host_grey = reference::grey(&input);
    let host_blurred = reference::blur(&host_grey);
    let host_edges = reference::edges(&host_blurred);
    check("grey", &grey.to_vec()?, &host_grey)?;
    check("blur", &blurred.to_vec()?, &host_blurred)?;
    let edges = edges.to_vec()?;
    check("edges", &edges, &host_edges)?;
    check(
        "histogram",
        &bins.to_vec()?,
        &reference::histogram(&host_grey),
    )?;
    println!("grey, blur, edges and histogram match plain Rust\n");

    let rated = profiles
        .map(|(profile, bytes_per_pixel)| profile.with_bytes(bytes_per_pixel * pixels.len()));
    println!("{}\n", ProfileTable::from_iter(rated));

    image::save_buffer(
        out,
        &edges,
        input.width(),
        input.height(),
        image::ColorType::L8,
    )
    .map_err(|error| format!("cannot write {}: {error}", out.display()))?;
    println!("wrote {}", out.display());
    Ok(())
}

/// Reads a picture by its content, the right way up.
fn open(path: &Path) -> ImageResult<RgbaImage> {
    let mut decoder = ImageReader::open(path)?
        .with_guessed_format()?
        .into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture.into_rgba8())
}

fn fractal(queue: &Queue, width: u16, height: u16) -> Result<RgbaImage> {
    let mut pixels = Buffer::<Uchar4>::zeros(queue, usize::from(width) * usize::from(height))?;
    picture::Fractal::new(queue)?
        .args(&mut pixels, i32::from(width), i32::from(height))
        .launch()?;
    let bytes = bytemuck::pod_collect_to_vec(&pixels.to_vec()?);
    Ok(
        RgbaImage::from_raw(width.into(), height.into(), bytes)
            .ok_or("the fractal is too short")?,
    )
}

fn check<T: PartialEq>(step: &str, device: &[T], host: &[T]) -> Result<()> {
    match device
        .iter()
        .zip(host)
        .filter(|(device, host)| device != host)
        .count()
    {
        0 if device.len() == host.len() => Ok(()),
        wrong => Err(format!(
            "{step}: {wrong} of {} values differ from plain Rust",
            host.len()
        )
        .into()),
    }
}
