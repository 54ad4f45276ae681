//! The constants that a sampler is made of.

use ocl_core_ext::pixel::{R, Unorm8};
use ocl_core_ext::{Buffer, Image2d, Program, Result, Source, args, kernels};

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

/// What a kernel leaves in `a[0]`, with `n` as 1 and two pixels, 2.0 and 4.0. What precedes a `§` goes before it, after two samplers.
fn sampled(text: &str) -> Result<i32> {
    let (queue, (before, body)) = (queue(), text.split_once('§').unwrap_or(("", text)));
    let source = Source::new(format!(
        "constant sampler_t BORDER = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, EDGE = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        #define AT(s) read_imagef(in, s, (float2)(5, 0)).x
        {before} kernel void k(global int *a, read_only image2d_t in, int n) {{ {body} }}"
    ));
    let k = Program::build_checked(&queue, &source, "-w")?.kernel("k")?;
    let input = Image2d::<R<f32>>::from_slice(&queue, [2, 1], &[2.0, 4.0])?;
    let mut a = Buffer::<i32>::zeros(&queue, 1)?;
    args!(k, &mut a, &input, 1).run_task(true)?;
    a.get(0)
}

#[test]
fn a_branch_may_choose_between_samplers() -> Result<()> {
    for text in [
        "if (n) *a = AT(EDGE); else *a = AT(BORDER);",
        "*a = n ? read_imagef(in, CLK_ADDRESS_CLAMP_TO_EDGE, (int2)(1, 0)).x : read_imagef(in, CLK_ADDRESS_CLAMP, (int2)(1, 0)).x;",
        "if (n) { const sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE; *a = AT(s); } else { const sampler_t s = CLK_ADDRESS_CLAMP; *a = AT(s); }",
        "*a = 4; if (n) { sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE; } else { sampler_t s = CLK_ADDRESS_CLAMP; }",
        "void idle(sampler_t s) {} § *a = 4; if (n) idle(EDGE); else idle(BORDER);",
    ] {
        assert_eq!(sampled(text)?, 4, "{text}");
    }
    Ok(())
}

#[test]
fn a_sampler_may_be_copied_or_external() -> Result<()> {
    for text in [
        "sampler_t s = EDGE; *a = AT(s);",
        "const sampler_t s = (EDGE), t = s; *a = AT(t);",
        "constant sampler_t own = CLK_ADDRESS_CLAMP_TO_EDGE; sampler_t s = own; *a = AT(s);",
        "extern constant sampler_t EDGE; § *a = AT(EDGE);",
        "extern constant sampler_t LATE; float f(read_only image2d_t in) { return AT(LATE); }
         constant sampler_t LATE = CLK_ADDRESS_CLAMP_TO_EDGE; § *a = f(in);",
    ] {
        assert_eq!(sampled(text)?, 4, "{text}");
    }
    let numeric = sampled(
        "constant sampler_t BITS = 0x12; § sampler_t s = BITS; *a = read_imagef(in, s, (int2)0).x;",
    );
    assert!(numeric.unwrap_err().to_string().contains("named constants"));
    Ok(())
}

/// The value is undefined, so the kernel masks it.
#[test]
fn reading_floats_as_integers_does_no_harm() -> Result<()> {
    for read in ["read_imagei", "read_imageui"] {
        let text = format!(
            "int j = 0; *a = n ? {read}(in, BORDER, (float2)(j++)).x : AT(EDGE); *a = (*a & (n - 1)) + j;"
        );
        assert_eq!(sampled(&text)?, 1, "{text}");
    }
    Ok(())
}

#[test]
fn the_attribute_used_does_not_reach_the_driver() -> Result<()> {
    for text in [
        "__attribute__((used)) § *a = AT(EDGE);",
        "__attribute__((__used__, noinline)) int f(void) { return get_global_id(0); } § a[f()] = 4;",
    ] {
        assert_eq!(sampled(text)?, 4, "{text}");
    }
    Ok(())
}

#[test]
fn a_coordinate_that_is_not_finite_does_no_harm() -> Result<()> {
    let queue = queue();
    let input = Image2d::<R<Unorm8>>::from_slice(&queue, [4, 4], &[255; 16])?;
    for addressing in ["REPEAT", "MIRRORED_REPEAT", "CLAMP_TO_EDGE"] {
        let source = Source::new(format!(
            "constant sampler_t s = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_{addressing} | CLK_FILTER_NEAREST;
            kernel void k(global float *a, read_only image2d_t in, float x) {{
                a[0] = read_imagef(in, s, (float2)(x, 0.5f)).x + read_imagef(in, s, (float2)(0.5f, NAN)).x;
                a[1] = read_imagef(in, s, (float2)0.5f).x;
            }}"
        ));
        let k = Program::build_checked(&queue, &source, "")?.kernel("k")?;
        for x in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            let mut a = Buffer::<f32>::zeros(&queue, 2)?;
            args!(k, &mut a, &input, x).run_task(true)?;
            assert_eq!(a.get(1)?, 1.0);
        }
    }
    Ok(())
}
