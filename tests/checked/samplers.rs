//! Samplers whose constants OpenCL gives no meaning.

use ocl_core_ext::{Buffer, Image2d, Result, kernels, pixel::R};

use crate::rig::queue;

kernels!(mod filters, source = "
    constant sampler_t NEITHER = CLK_ADDRESS_CLAMP_TO_EDGE;
    kernel void sample(global float *out, read_only image2d_t in) {
        const sampler_t both = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST | CLK_FILTER_LINEAR;
        out[0] = read_imagef(in, NEITHER, (float2)(1.25f, 0.5f)).x;
        out[1] = read_imagef(in, CLK_ADDRESS_CLAMP, (int2)(1, 0)).x;
        out[2] = read_imagef(in, both, (float2)(1.0f, 0.5f)).x;
    }
");

#[test]
fn a_sampler_has_exactly_one_filter() -> Result<()> {
    let queue = queue();
    let input = Image2d::<R<f32>>::from_slice(&queue, [2, 1], &[2.0, 4.0])?;
    let mut out = Buffer::<f32>::zeros(&queue, 3)?;
    filters::Sample::new(&queue)?
        .args(&mut out, &input)
        .run_task(true)?;
    assert_eq!(out.to_vec()?, [4.0, 4.0, 3.0]);
    Ok(())
}
