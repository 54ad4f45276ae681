//! A program that already uses `ocl` adopts one typed kernel, and keeps its queue, its buffer and its image.

use ocl_core_ext::ocl::enums::{ImageChannelDataType, ImageChannelOrder, MemObjectType};
use ocl_core_ext::{Queue, Result, kernels, ocl};

kernels!(unsafe mod typed, source = "
    //@ global = [width(picture), height(picture)]
    //@ requires len(light) == width(picture) * height(picture)
    kernel void brightness(global float *light, read_only image2d_t picture) {
        int x = get_global_id(0), y = get_global_id(1);
        float4 pixel = read_imagef(picture, (int2)(x, y));
        light[y * get_image_width(picture) + x] = fmax(pixel.x, fmax(pixel.y, pixel.z));
    }");

fn main() -> Result<()> {
    // The program as it was.
    let old = ocl::ProQue::builder()
        .src("kernel void invert(global float *x) { x[get_global_id(0)] = 1 - x[get_global_id(0)]; }")
        .dims(2)
        .build()?;
    let mut light = old.create_buffer::<f32>()?;
    let picture = ocl::Image::<f32>::builder()
        .channel_order(ImageChannelOrder::Rgba)
        .channel_data_type(ImageChannelDataType::Float)
        .image_type(MemObjectType::Image2d)
        .dims([2, 1])
        .copy_host_slice(&[0.25, 0.0, 0.0, 1.0, 0.0, 0.5, 1.0, 1.0])
        .queue(old.queue().clone())
        .build()?;
    let invert = old.kernel_builder("invert").arg(&light).build()?;

    // All that is new. It is the same queue, so the launch keeps its place among the others.
    let brightness = typed::Brightness::new(&Queue::try_from(old.queue())?)?;
    brightness.args(&mut light, &picture).launch()?;

    // SAFETY: `light` has an element for each of the two items.
    unsafe { invert.enq()? };
    let mut darkness = vec![0.0; 2];
    light.read(&mut darkness).enq()?;
    assert_eq!(darkness, [0.75, 0.0]);
    println!("{darkness:?}");
    Ok(())
}
