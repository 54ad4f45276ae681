//! The constants that a sampler is made of.

use ocl_core_ext::{Buffer, Image2d, Program, Result, Source, args, kernels, pixel::R};

use crate::canaries::Guarded;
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

/// Each kernel reads past the edge with a sampler that clamps, in a function that `other` has tested.
/// A fault would end the loop, and leave `j` at 20.
#[test]
fn a_sampler_clamps_however_its_constants_are_joined() -> Result<()> {
    let queue = queue();
    let input = Image2d::<R<f32>>::from_slice(&queue, [2, 1], &[2.0, 4.0])?;
    let flags = Buffer::from_slice(&queue, &[1i32; 16])?;
    for modes in [
        "EDGE | CLK_FILTER_NEAREST",
        "CLK_ADDRESS_CLAMP_TO_EDGE + CLK_FILTER_NEAREST",
        "(uint)EDGE | 0",
        "LISTED",
        "sizeof(int) ? EDGE : CLK_ADDRESS_NONE",
    ] {
        let source = Source::new(format!(
            "float at(read_only image2d_t in, sampler_t s, int x) {{ return read_imagef(in, s, (int2)(x, 0)).x; }}
            kernel void other(global int *a, read_only image2d_t in) {{ a[0] = at(in, CLK_ADDRESS_NONE, a[1]); }}
            kernel void k(global int *a, global const int *flags, read_only image2d_t in) {{
                #if CLK_ADDRESS_CLAMP_TO_EDGE == 2 // An enumerator is taken to have clang's value.
                enum {{ LISTED = CLK_ADDRESS_CLAMP_TO_EDGE }};
                #else
                const int LISTED = CLK_ADDRESS_CLAMP_TO_EDGE;
                #endif
                const int EDGE = CLK_ADDRESS_CLAMP_TO_EDGE; const sampler_t s = {modes};
                if (flags[5]) barrier(CLK_LOCAL_MEM_FENCE);
                a[0] = at(in, s, 5);
                int j = 20; while (j > 15) j = flags[j & 15];
                if (j >= 0) a[j] = 1;
            }}"
        ));
        let k = Program::build_checked(&queue, &source, "-w")?.kernel("k")?;
        let mut a = Guarded::new(&queue, &[0; 16]);
        let range = a.range();
        let mut inside = a.whole.slice_mut(range)?;
        let outcome = args!(k, &mut inside, &flags, &input).run(1, [1], [1], true);
        drop(inside);
        assert_eq!(a.inside().expect(modes)[..2], [4, 1], "{modes}");
        outcome?;
    }
    Ok(())
}

/// Intel's driver takes the number for an index into a table of functions.
#[test]
fn a_sampler_loses_the_bits_that_no_constant_has() -> Result<()> {
    let queue = queue();
    let input = Image2d::<R<f32>>::from_slice(&queue, [2, 1], &[2.0, 4.0])?;
    let mut out = Buffer::<f32>::zeros(&queue, 1)?;
    let source = Source::new(
        "constant sampler_t ODD = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST | 0x7fff0000;
        kernel void k(global float *out, read_only image2d_t in) { out[0] = read_imagef(in, ODD, (int2)(1, 0)).x; }",
    );
    let k = Program::build_checked(&queue, &source, "-w")?.kernel("k")?;
    args!(k, &mut out, &input).run(1, [1], [1], true)?;
    assert_eq!(out.to_vec()?, [4.0]);
    Ok(())
}
