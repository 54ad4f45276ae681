//! A launch that has not started yet still has the arguments that were dropped meanwhile.

use ocl_core_ext::ocl::enums::{
    AddressingMode, FilterMode, ImageChannelDataType, ImageChannelOrder, MemObjectType,
};
use ocl_core_ext::pixel::R;
use ocl_core_ext::{
    Addressing, Buffer, Coordinates, Filter, Image1dBuffer, Image2d, Queue, Result, Sampler,
    kernels, ocl,
};

use crate::rig::{self, Gate, queue};

kernels!(mod k, source = "
    kernel void first(global float *out, global const float *from) { *out = from[0]; }
    kernel void beyond(global float *out, read_only image2d_t from, sampler_t how) {
        *out = read_imagef(from, how, (float2)(9.5f, 0.5f)).x;
    }
    kernel void second(global float *out, read_only image1d_buffer_t from) {
        *out = read_imagef(from, 1).x;
    }");

/// Asserts that `launch`, which drops its arguments, writes 2 when it runs later.
fn writes_two(launch: impl FnOnce(&Queue, &mut Buffer<f32>) -> Result<()>) -> Result<()> {
    if !rig::is_child() {
        // With these, glibc overwrites all memory that is freed.
        let settings = "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165";
        rig::succeed(rig::child().env("GLIBC_TUNABLES", settings));
        return Ok(());
    }
    let queue = queue();
    let mut out = Buffer::zeros(&queue, 1)?;
    let gate = Gate::new(&queue)?;
    launch(&queue, &mut out)?;
    drop(gate);
    assert_eq!(out.to_vec()?, [2.0]);
    Ok(())
}

fn image(queue: &Queue) -> Result<Image2d<R<f32>>> {
    let mut image = Image2d::zeros(queue, [2, 1])?;
    image.fill([1, 0], None, 2.0).map(|()| image)
}

#[test]
fn a_slice_of_host_memory() -> Result<()> {
    writes_two(|queue, out| {
        let from = Buffer::builder(queue).use_host_memory();
        let from = from.from_slice(&[2.0; 2048])?;
        k::First::new(queue)?
            .args(out, &from.slice(1024..)?)
            .run_task(false)
    })
}

#[test]
fn an_image_and_a_sampler() -> Result<()> {
    writes_two(|queue, out| {
        let how = Sampler::new(
            queue,
            Coordinates::Pixels,
            Addressing::ClampToEdge,
            Filter::Nearest,
        )?;
        k::Beyond::new(queue)?
            .args(out, &image(queue)?, &how)
            .run_task(false)
    })
}

#[test]
fn a_sampler_from_ocl() -> Result<()> {
    writes_two(|queue, out| {
        let context = ocl::Queue::from(queue).context();
        let how = ocl::Sampler::new(
            &context,
            false,
            AddressingMode::ClampToEdge,
            FilterMode::Nearest,
        )?;
        k::Beyond::new(queue)?
            .args(out, &image(queue)?, &how)
            .run_task(false)
    })
}

#[test]
fn a_buffer_image() -> Result<()> {
    writes_two(|queue, out| {
        let mut pixels = Buffer::from_slice(queue, &[1.0, 2.0])?;
        let from = Image1dBuffer::<R<f32>>::from_buffer(&mut pixels)?;
        k::Second::new(queue)?.args(out, &from).run_task(false)
    })
}

#[test]
fn a_buffer_image_from_ocl() -> Result<()> {
    writes_two(|queue, out| {
        let theirs = ocl::Queue::from(queue);
        let pixels = ocl::Buffer::builder().queue(theirs.clone()).len(2);
        let pixels = pixels.copy_host_slice(&[1.0f32, 2.0]).build()?;
        let from = ocl::Image::<f32>::builder()
            .channel_order(ImageChannelOrder::R)
            .channel_data_type(ImageChannelDataType::Float)
            .image_type(MemObjectType::Image1dBuffer)
            .dims(2)
            .buffer_sync(pixels.as_core().clone())
            .queue(theirs)
            .build()?;
        k::Second::new(queue)?.args(out, &from).run_task(false)
    })
}

#[test]
fn a_buffer_image_is_let_go_when_its_launch_has_ended() -> Result<()> {
    let queue = queue();
    let (second, mut out) = (k::Second::new(&queue)?, Buffer::<f32>::zeros(&queue, 1)?);
    let from = Image1dBuffer::<R<f32>>::from_slice(&queue, [2], &[1.0, 2.0])?;
    let references = || from.info().unwrap().memory.reference_count;
    let before = references();
    for _ in 0..100 {
        second.args(&mut out, &from).run_task(true)?;
    }
    // The driver's threads let go a moment after the launch has ended.
    let settled = (0..1000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        references() <= before
    });
    assert!(settled, "{before} references, and then {}", references());
    Ok(())
}
