//! Images and samplers: formats, bad input, and as arguments.

use ocl_core_ext::pixel::{Dynamic, Pixel, R, Rgba, Snorm16, Unorm8};
use ocl_core_ext::{
    Addressing, Buffer, ChannelOrder, ChannelType, Coordinates, ErrorKind, Filter, Float4, Image1d,
    Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d, ImageFormat, Pitch, Program,
    Queue, Result, Sampler, args, half::f16, kernels,
};

use crate::rig::{assert_fails, assert_invalid, foreign_queue, queue};

kernels!(pub unsafe mod k, source = "
    //@ global = [width(to), height(to)]
    //@ requires width(from) == width(to) && height(from) == height(to)
    kernel void halve(write_only image2d_t to, read_only image2d_t from) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, at, read_imagef(from, at) / 2);
    }

    //@ static from, how
    kernel void sample(global float4 *out, read_only image2d_t from, sampler_t how, float x) {
        *out = read_imagef(from, how, (float2)(x, 0.5f));
    }

    //@ sizes = width(row) + 10 * height(rows) + 100 * depth(planes) + 1000 * depth(volume) + 10000 * width(line)
    kernel void shapes(global uint *out, image1d_t row, image1d_array_t rows, image2d_array_t planes, image3d_t volume,
                       image1d_buffer_t line, uint sizes) {
        out[0] = sizes;
        out[1] = read_imageui(row, 1).x;
        out[2] = read_imageui(rows, (int2)(0, 2)).x;
        out[3] = read_imageui(planes, (int4)(0, 0, 3, 0)).x;
        out[4] = read_imageui(volume, (int4)(0, 0, 4, 0)).x;
        out[5] = read_imageui(line, 5).x;
    }");

kernels!(unsafe mod generic, generic(T = [f32, i32]), source = "
    #define READ_float read_imagef
    #define READ_int read_imagei
    #define JOIN(a, b) a##b
    #define READ(type) JOIN(READ_, type)
    kernel void first(global T *out, read_only image2d_t from) { *out = READ(T)(from, (int2)(0, 0)).x; }");

#[test]
fn a_kernel_reads_one_format_and_writes_another() -> Result<()> {
    let queue = queue();
    let halve = k::Halve::new(&queue)?;
    let from = Image2d::<Rgba<Unorm8>, _>::read_only(
        &queue,
        [3, 1],
        &[[255, 0, 255, 0], [0; 4], [255; 4]],
    )?;
    let mut to = Image2d::<Rgba<f32>, _>::write_only(&queue, [3, 1])?;
    halve
        .with(k::HalveArgs {
            from: &from,
            to: &mut to,
        })
        .launch()?;
    assert_eq!(to.to_vec()?, [[0.5, 0.0, 0.5, 0.0], [0.0; 4], [0.5; 4]]);
    let mut small = Image2d::<Rgba<f32>>::zeros(&queue, [2, 1])?;
    assert_invalid(
        halve.args(&mut small, &from).launch(),
        &["width(from) = 3", "width(to) = 2"],
    );
    Ok(())
}

#[test]
fn every_shape_is_an_argument_and_annotations_see_its_size() -> Result<()> {
    let queue = queue();
    let ramp = |len: u8| Vec::from_iter((0..len).map(|index| [10 * len + index, 0, 0, 0]));
    let mut backing = Buffer::<[u8; 4]>::zeros(&queue, 6)?;
    let line = Image1dBuffer::<Rgba<u8>>::from_buffer(&mut backing)?;
    backing.write(0, &ramp(6))?;
    let row = Image1d::<Rgba<u8>>::from_slice(&queue, [2], &ramp(2))?;
    let rows = Image1dArray::<Rgba<u8>>::from_slice(&queue, [1, 3], &ramp(3))?;
    let planes = Image2dArray::<Rgba<u8>>::from_slice(&queue, [1, 1, 4], &ramp(4))?;
    let volume = Image3d::<Rgba<u8>>::from_slice(&queue, [1, 1, 5], &ramp(5))?;
    let mut out = Buffer::<u32>::zeros(&queue, 6)?;
    k::Shapes::new(&queue)?
        .args(&mut out, &row, &rows, &planes, &volume, &line)
        .run_task(false)?;
    assert_eq!(out.to_vec()?, [65432, 21, 32, 43, 54, 65]);

    let info = planes.info()?;
    assert_eq!(
        (
            info.width,
            info.height,
            info.array_size,
            info.element_size,
            planes.size()
        ),
        (1, 1, 4, 4, [1, 1, 4])
    );
    assert_invalid(backing.map(..), &["an image lies over"]);
    drop(line);
    assert_eq!(*backing.map(..)?, ramp(6));
    Ok(())
}

#[test]
fn a_buffer_image_is_written_or_else_refused_where_the_driver_would_crash() -> Result<()> {
    kernels!(mod lone, source = "
        //@ optional unused
        kernel void mark(write_only image1d_buffer_t line, global const int *unused, float value) {
            write_imagef(line, 1, (float4)(value));
        }");
    let queue = queue();
    let (mark, other) = (lone::Mark::new(&queue)?, Buffer::<i32>::zeros(&queue, 1)?);
    let mut line = Image1dBuffer::<R<f32>>::zeros(&queue, [2])?;
    let alone = mark.args(&mut line, None, 3.0).run_task(false);
    if queue.device().info().platform == "Portable Computing Language" {
        assert_fails(
            alone,
            ErrorKind::Unsupported,
            &["`mark`", "image1d_buffer_t line`", "only buffer"],
        );
    } else {
        assert_eq!(alone.and_then(|()| line.to_vec())?, [0.0, 3.0]);
    }
    mark.args(&mut line, Some(&other), 5.0).run_task(false)?;
    assert_eq!(line.to_vec()?, [0.0, 5.0]);
    Ok(())
}

#[test]
fn a_kernel_keeps_an_image_and_a_sampler() -> Result<()> {
    let queue = queue();
    let sampler =
        |filter| Sampler::new(&queue, Coordinates::Pixels, Addressing::ClampToEdge, filter);
    let image = Image2d::<Rgba<f32>>::from_slice(&queue, [2, 1], &[[2.0; 4], [4.0; 4]])?;
    let sample = k::Sample::new(&queue, &image, &sampler(Filter::Linear)?)?;
    drop(image);
    let mut out = Buffer::<Float4>::zeros(&queue, 1)?;
    sample.args(&mut out, 1.25).run_task(false)?;
    assert_eq!(out.to_vec()?, [Float4::splat(3.5)]);
    sample.set_how(&sampler(Filter::Nearest)?)?;
    sample.args(&mut out, 1.25).run_task(false)?;
    assert_eq!(out.to_vec()?, [Float4::splat(4.0)]);
    assert_invalid(
        Sampler::new(
            &queue,
            Coordinates::Pixels,
            Addressing::Repeat,
            Filter::Nearest,
        ),
        &["Normalized"],
    );
    Ok(())
}

#[test]
fn a_generic_kernel_takes_the_class_of_its_variant() -> Result<()> {
    let queue = queue();
    let (mut float, mut int) = (
        Buffer::<f32>::zeros(&queue, 1)?,
        Buffer::<i32>::zeros(&queue, 1)?,
    );
    generic::First::<f32>::new(&queue)?
        .args(
            &mut float,
            &Image2d::<R<f32>>::from_slice(&queue, [1, 1], &[1.5])?,
        )
        .run_task(false)?;
    generic::First::<i32>::new(&queue)?
        .args(
            &mut int,
            &Image2d::<R<i16>>::from_slice(&queue, [1, 1], &[-7])?,
        )
        .run_task(false)?;
    assert_eq!((float.to_vec()?, int.to_vec()?), (vec![1.5], vec![-7]));
    Ok(())
}

#[test]
fn a_run_time_kernel_checks_shape_access_and_class() -> Result<()> {
    let queue = queue();
    // SAFETY: the annotations keep `halve` in bounds, and `sample` gets room for its result.
    let program = unsafe { Program::build(&queue, &k::Halve::bound_source(), "") }?;
    let (halve, sample) = (program.kernel("halve")?, program.kernel("sample")?);
    let mut from = Image2d::<Rgba<f32>, _>::read_only(&queue, [1, 1], &[[3.0; 4]])?;
    let mut to = Image2d::<Rgba<f32>>::zeros(&queue, [1, 1])?;
    args!(halve, &mut to, &from).launch()?;
    let mut out = Buffer::<Float4>::zeros(&queue, 1)?;
    sample.set_static("from", &to)?;
    sample.set_static(
        "how",
        &Sampler::new(
            &queue,
            Coordinates::Normalized,
            Addressing::Repeat,
            Filter::Nearest,
        )?,
    )?;
    args!(sample, &mut out, 7.5f32).run_task(false)?;
    assert_eq!(out.to_vec()?, [Float4::splat(1.5)]);

    assert_invalid(
        halve.call().set("to", &to),
        &["image2d_t to`", "`&mut` of an image"],
    );
    assert_invalid(
        halve.call().set("to", &mut from),
        &["image2d_t to`", "read-only"],
    );
    assert_invalid(
        halve.call().set(1, &Image1d::<R<f32>>::zeros(&queue, [1])?),
        &["from`", "`image1d_t`"],
    );
    assert_invalid(
        halve
            .call()
            .set(1, &Image2d::<R<u8>>::zeros(&queue, [1, 1])?),
        &["from`", "`float`", "`uint`"],
    );
    assert_invalid(
        halve.call().set(1, &out),
        &["from`", "a buffer of `float4`"],
    );
    assert_invalid(sample.call().set(0, &mut to), &["out`", "an image"]);
    Ok(())
}

#[test]
fn a_format_known_at_run_time_is_checked_then() -> Result<()> {
    let queue = queue();
    let (halve, mut to) = (
        k::Halve::new(&queue)?,
        Image2d::<Rgba<f32>>::zeros(&queue, [1, 1])?,
    );
    let mut bytes = Image2d::<Dynamic>::with_format(&queue, [1, 1], Rgba::<Unorm8>::FORMAT, None)?;
    bytes.fill_bytes(None, None, &[255; 4])?;
    halve.args(&mut to, &bytes).launch()?;
    assert_eq!(
        (to.to_vec()?, bytes.cast::<Rgba<Unorm8>>()?.to_vec()?),
        (vec![[0.5; 4]], vec![[255; 4]])
    );

    let mut integers =
        Image2d::<Dynamic>::with_format(&queue, [1, 1], Rgba::<i8>::FORMAT, Some(&[1; 4]))?;
    assert_invalid(
        halve.args(&mut to, &integers).launch(),
        &["`from` of `halve`", "`int` pixels"],
    );
    assert_invalid(
        integers.cast_mut::<Rgba<u8>>(),
        &["`Rgba<i8>`", "`Rgba<u8>`"],
    );
    assert_invalid(
        bytes.copy_to(&mut integers, None, None, None),
        &["`Rgba<Unorm8>`", "`Rgba<i8>`"],
    );
    assert_invalid(
        integers.fill_bytes(None, None, &[1; 3]),
        &["4 bytes", "3 were given"],
    );

    let lacking = ImageFormat::new(ChannelOrder::Rgb, ChannelType::F32);
    assert!(!Image2d::<Dynamic>::formats(&queue)?.contains(&lacking));
    assert_fails(
        Image2d::<Dynamic>::with_format(&queue, [1, 1], lacking, None),
        ErrorKind::Unsupported,
        &["of `Rgb<f32>`", "Rgba<f32>"],
    );
    Ok(())
}

#[test]
fn fill_keeps_a_pixel_bit_for_bit_and_spans_bands() -> Result<()> {
    let queue = queue();
    let mut halves = Image2d::<Rgba<f16>>::zeros(&queue, [2, 1])?;
    let pixel = [f16::MIN_POSITIVE_SUBNORMAL, f16::MAX, f16::NEG_ONE, f16::PI];
    halves.fill([1, 0], None, pixel)?;
    assert_eq!(halves.to_vec()?, [[f16::ZERO; 4], pixel]);

    if Image2d::<Dynamic>::formats(&queue)?.contains(&Rgba::<Snorm16>::FORMAT) {
        let mut signed = Image2d::<Rgba<Snorm16>>::zeros(&queue, [1, 1])?;
        signed.fill(None, None, [i16::MIN, -1, 1, i16::MAX])?;
        assert_eq!(signed.to_vec()?, [[i16::MIN, -1, 1, i16::MAX]]);
    }

    // SAFETY: only the column that was filled is read.
    let (mut large, mut column) = (
        unsafe { Image2d::<Rgba<u32>>::uninit(&queue, [1000, 300]) }?,
        [[0; 4]; 299],
    );
    large.fill([0, 1], None, [1, 2, 3, 4])?;
    large.read([999, 1], None, &mut column)?;
    assert_eq!(column, [[1, 2, 3, 4]; 299]);
    Ok(())
}

#[test]
fn bad_input_is_an_error_with_the_numbers_and_changes_nothing() -> Result<()> {
    let (queue, before, max) = (queue(), Vec::from_iter(0..12), usize::MAX);
    let mut image = Image2d::<R<u8>>::from_slice(&queue, [4, 3], &before)?;
    assert_invalid(
        image.write([3, 0], [2, 1], &[0; 2]),
        &["[2, 1] at [3, 0]", "[4, 3]"],
    );
    assert_invalid(image.fill([max, 0], [max, 1], 0), &["[4, 3]"]);
    assert_invalid(
        image.read(None, None, &mut [0; 11]),
        &["12 pixels", "has 11"],
    );
    assert_invalid(
        image.write_pitched(None, None, &[0; 12], Pitch::rows(3)),
        &["row pitch", "is 3", "4"],
    );
    assert_invalid(
        image.read_pitched(None, None, &mut [0; 13], Pitch::rows(5)),
        &["14", "has 13"],
    );
    assert_invalid(
        image.copy_to(&mut image.shared(), None, [1, 1], [2, 2]),
        &["[1, 1]", "overlap"],
    );
    assert_invalid(
        image.copy_to(&mut image.shared(), None, [1, 0], None),
        &["[4, 3] at [1, 0]"],
    );
    assert_invalid(
        image.copy_from_buffer(&Buffer::zeros(&queue, 12)?, 1, None, None),
        &["12 elements", "offset 1"],
    );
    assert_invalid(Image2d::<R<u8>>::zeros(&queue, [0, 3]), &["[0, 3]"]);
    assert_invalid(
        Image2d::<R<u8>>::from_slice(&queue, [2, 2], &[0; 5]),
        &["4 pixels", "has 5"],
    );
    assert_fails(
        Image2d::<R<u8>>::zeros(&queue, [max, 2]),
        ErrorKind::OutOfMemory,
        &[&max.to_string()],
    );

    let other = Queue::try_from(foreign_queue())?;
    assert_invalid(
        image.copy_from_buffer(&Buffer::zeros(&other, 12)?, 0, None, None),
        &["another context"],
    );
    let theirs = Image2d::<R<f32>>::zeros(&other, [1, 1])?;
    assert_invalid(
        k::Halve::new(&queue)?
            .args(&mut theirs.shared(), &theirs)
            .launch(),
        &["`to`", "another context"],
    );
    assert_eq!(image.to_vec()?, before);
    Ok(())
}
