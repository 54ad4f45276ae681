//! `ocl`'s own queues, buffers, images and samplers with typed kernels.

use ocl_core_ext::ocl::enums::{
    AddressingMode, FilterMode, ImageChannelDataType, ImageChannelOrder, MemObjectType,
};
use ocl_core_ext::ocl::flags::{self, MemFlags};
use ocl_core_ext::ocl::prm;
use ocl_core_ext::{Buffer, ErrorKind, Kernel, Queue, Result, args, ocl};

use super::events::k::Push;
use super::images::k::{Halve, Sample};
use crate::rig::{assert_fails, assert_invalid, foreign_queue, queue};

fn buffer<T: ocl::OclPrm>(
    queue: &ocl::Queue,
    flags: MemFlags,
    data: &[T],
) -> Result<ocl::Buffer<T>> {
    Ok(ocl::Buffer::builder()
        .queue(queue.clone())
        .flags(flags)
        .len(data.len())
        .copy_host_slice(data)
        .build()?)
}

fn image(
    queue: &ocl::Queue,
    flags: MemFlags,
    channel: ImageChannelDataType,
    data: &[f32; 8],
) -> Result<ocl::Image<f32>> {
    let builder = ocl::Image::builder()
        .channel_order(ImageChannelOrder::Rgba)
        .channel_data_type(channel);
    Ok(builder
        .image_type(MemObjectType::Image2d)
        .dims([2, 1])
        .flags(flags)
        .copy_host_slice(data)
        .queue(queue.clone())
        .build()?)
}

fn contents<T: ocl::OclPrm>(buffer: &ocl::Buffer<T>, len: usize) -> Result<Vec<T>> {
    let mut out = vec![T::default(); len];
    buffer.read(&mut out).enq()?;
    Ok(out)
}

#[test]
fn a_program_keeps_its_queue_buffers_images_and_samplers() -> Result<()> {
    let theirs = foreign_queue();
    let queue = Queue::try_from(&theirs)?;
    let (push, mut x) = (
        Push::new(&queue)?,
        buffer(&theirs, flags::MEM_READ_WRITE, &[1u32, 2])?,
    );
    push.args(&mut x, 3).launch()?;
    let untyped: &Kernel = &push;
    args!(untyped, &mut x, 4u32).launch()?;
    assert_eq!(contents(&x, 2)?, [134, 234]);

    let float = ImageChannelDataType::Float;
    let from = image(
        &theirs,
        flags::MEM_READ_ONLY,
        float,
        &[2.0, 2.0, 2.0, 2.0, 8.0, 8.0, 8.0, 8.0],
    )?;
    let mut to = image(&theirs, flags::MEM_READ_WRITE, float, &[0.0; 8])?;
    Halve::new(&queue)?.args(&mut to, &from).launch()?;
    let sampler = ocl::Sampler::new(
        &theirs.context(),
        false,
        AddressingMode::ClampToEdge,
        FilterMode::Nearest,
    )?;
    let (sample, mut out) = (
        Sample::new(&queue, &to, &sampler)?,
        buffer(&theirs, flags::MEM_WRITE_ONLY, &[prm::Float4::zero()])?,
    );
    sample.args(&mut out, 1.5).run_task(false)?;
    assert_eq!(contents(&out, 1)?, [prm::Float4::splat(4.0)]);

    let untyped: &Kernel = &sample;
    untyped.set_static("from", &from)?;
    untyped.set_static("how", &sampler)?;
    args!(untyped, &mut out, 1.5f32).run_task(false)?;
    assert_eq!(contents(&out, 1)?, [prm::Float4::splat(8.0)]);
    Ok(())
}

#[test]
fn the_driver_is_asked_what_a_buffer_really_is() -> Result<()> {
    let (queue, elsewhere) = (queue(), foreign_queue());
    let (theirs, push) = (ocl::Queue::from(&queue), Push::new(&queue)?);
    let mut long = buffer(&theirs, flags::MEM_READ_WRITE, &[0u32; 100])?;
    *long = buffer(&theirs, flags::MEM_READ_WRITE, &[1u32])?
        .as_core()
        .clone();
    assert_invalid(
        push.args(&mut long, 1).run(1, [100], None, true),
        &["[1]", "[100]"],
    );
    *long = image(
        &theirs,
        flags::MEM_READ_WRITE,
        ImageChannelDataType::Float,
        &[0.0; 8],
    )?
    .as_core()
    .clone();
    assert_invalid(
        push.args(&mut long, 1).launch(),
        &["`x` of `push`", "not a buffer"],
    );
    assert_invalid(
        push.args(&mut buffer(&theirs, flags::MEM_READ_ONLY, &[1u32])?, 1)
            .launch(),
        &["`x`", "read-only"],
    );
    assert_invalid(
        push.args(&mut buffer(&elsewhere, flags::MEM_READ_WRITE, &[1u32])?, 1)
            .launch(),
        &["`x`", "another context"],
    );
    Ok(())
}

#[test]
fn the_driver_is_asked_what_an_image_or_a_sampler_really_is() -> Result<()> {
    let (queue, elsewhere) = (queue(), foreign_queue());
    let (theirs, halve, float) = (
        ocl::Queue::from(&queue),
        Halve::new(&queue)?,
        ImageChannelDataType::Float,
    );
    let (mut to, mut from) = (
        image(&theirs, flags::MEM_WRITE_ONLY, float, &[0.0; 8])?,
        image(&theirs, flags::MEM_READ_ONLY, float, &[0.0; 8])?,
    );
    let integers = image(
        &theirs,
        flags::MEM_READ_WRITE,
        ImageChannelDataType::SignedInt32,
        &[0.0; 8],
    )?;
    assert_invalid(
        halve.args(&mut from, &to).launch(),
        &["`to` of `halve`", "read-only"],
    );
    assert_invalid(
        halve.args(&mut to, &integers).launch(),
        &["`from` of `halve`", "`int` pixels"],
    );
    assert_invalid(
        halve.args(&mut to, &from).run(2, [3, 1], None, true),
        &["[2, 1]", "[3, 1]"],
    );
    assert_invalid(
        halve
            .args(
                &mut to,
                &image(&elsewhere, flags::MEM_READ_ONLY, float, &[0.0; 8])?,
            )
            .launch(),
        &["another context"],
    );
    assert_invalid(
        Sample::new(
            &queue,
            &from,
            &ocl::Sampler::with_defaults(&elsewhere.context())?,
        ),
        &["`how`", "another context"],
    );
    *from = buffer(&theirs, flags::MEM_READ_ONLY, &[0u8])?
        .as_core()
        .clone();
    assert_invalid(
        halve.args(&mut to, &from).launch(),
        &["`from`", "not an image"],
    );
    Ok(())
}

#[test]
fn vectors_over_misaligned_host_memory_are_refused() -> Result<()> {
    #[repr(C, align(16))]
    struct Shifted(f32, [prm::Float4; 1]);

    let (queue, host) = (queue(), Shifted(0.0, [prm::Float4::zero()]));
    let theirs = ocl::Queue::from(&queue);
    // SAFETY: `host` outlives the buffer, which nothing writes.
    let mut out = unsafe {
        ocl::Buffer::builder()
            .queue(theirs.clone())
            .len(1)
            .use_host_slice(&host.1)
    }
    .build()?;
    let from = image(
        &theirs,
        flags::MEM_READ_ONLY,
        ImageChannelDataType::Float,
        &[host.0; 8],
    )?;
    let sample = Sample::new(
        &queue,
        &from,
        &ocl::Sampler::with_defaults(&theirs.context())?,
    )?;
    assert_invalid(
        sample.args(&mut out, 0.0).run_task(true),
        &["`out`", "aligned to 4 bytes", "need 16"],
    );
    Ok(())
}

#[test]
fn a_queue_that_runs_out_of_order_does_not_convert() -> Result<()> {
    let theirs = foreign_queue();
    let unordered = ocl::Queue::new(
        &theirs.context(),
        theirs.device(),
        Some(flags::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
    )?;
    assert_fails(
        Queue::try_from(unordered),
        ErrorKind::Unsupported,
        &["in-order"],
    );
    Ok(())
}

#[test]
fn a_queue_that_outlived_its_context_converts_or_names_the_driver() -> Result<()> {
    let device = ocl::Device::from(queue().device());
    let platform = ocl::Queue::from(queue()).context().platform()?.unwrap();
    let context = ocl::Context::builder()
        .platform(platform)
        .devices(device)
        .build()?;
    let theirs = ocl::Queue::new(&context, device, None)?;
    drop(context);
    match Queue::try_from(theirs) {
        Ok(queue) => assert_eq!(Buffer::from_slice(&queue, &[7u8])?.to_vec()?, [7]),
        refused => assert_fails(
            refused,
            ErrorKind::Unsupported,
            &["Intel", "keep the `ocl::Context`"],
        ),
    }
    Ok(())
}
