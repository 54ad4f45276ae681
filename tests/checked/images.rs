//! Images through bindings without `unsafe`, on a real driver.

use ocl_core_ext::{
    Addressing, Buffer, Coordinates, Filter, Image1dBuffer, Image2d, Result, Sampler, kernels, ocl,
    pixel::R,
};

use crate::rig::queue;

kernels!(mod shift, source = "
    constant sampler_t EDGE = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    kernel void left(write_only image2d_t out, read_only image2d_t in) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x != 0) write_imagef(out, (int2)(x - 1, y), read_imagef(in, EDGE, (int2)(x, y)));
    }
");

#[test]
fn a_write_must_fit_its_image_and_a_clamped_read_need_not() -> Result<()> {
    let queue = queue();
    let input = Image2d::<R<f32>>::from_slice(&queue, [3, 1], &[1.0, 2.0, 3.0])?;
    let (left, mut out) = (
        shift::Left::new(&queue)?,
        Image2d::<R<f32>>::zeros(&queue, [3, 2])?,
    );
    left.args(&mut out, &input).run(2, [4, 2], None, true)?;
    assert_eq!(out.to_vec()?, [2.0, 3.0, 3.0, 2.0, 3.0, 3.0]);
    let error = left
        .args(&mut out, &input)
        .run(2, [5, 2], None, true)
        .unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("with x in 0..4 at <source>:5, but its width is 3"),
        "{error}"
    );
    Ok(())
}

kernels!(mod probe, source = "
    kernel void sample(global float *out, read_only image2d_t in, sampler_t sampler, float x) {
        out[0] = read_imagef(in, sampler, (float2)(x, 0)).x;
    }
");

#[test]
fn float_coordinates_need_a_sampler_that_confines_them() -> Result<()> {
    let queue = queue();
    let input = Image2d::<R<f32>>::from_slice(&queue, [3, 1], &[1.0, 2.0, 3.0])?;
    let (sample, mut out) = (
        probe::Sample::new(&queue)?,
        Buffer::<f32>::zeros(&queue, 1)?,
    );
    let sampler =
        |addressing| Sampler::new(&queue, Coordinates::Pixels, addressing, Filter::Nearest);
    let context = ocl::Queue::from(&queue).context();
    let foreign =
        |mode| ocl::Sampler::new(&context, false, mode, ocl::enums::FilterMode::Nearest).unwrap();
    sample
        .args(&mut out, &input, &sampler(Addressing::ClampToEdge)?, 99.0)
        .run_task(true)?;
    assert_eq!(out.to_vec()?, [3.0]);
    let error = sample
        .args(&mut out, &input, &sampler(Addressing::None)?, 99.0)
        .run_task(true)
        .unwrap_err();
    assert!(
        error.to_string().contains("neither clamps nor repeats"),
        "{error}"
    );
    sample
        .args(
            &mut out,
            &input,
            &foreign(ocl::enums::AddressingMode::ClampToEdge),
            -99.0,
        )
        .run_task(true)?;
    assert_eq!(out.to_vec()?, [1.0]);
    assert!(
        sample
            .args(
                &mut out,
                &input,
                &foreign(ocl::enums::AddressingMode::None),
                99.0
            )
            .run_task(true)
            .is_err()
    );
    Ok(())
}

kernels!(mod line, source = "
    kernel void copy(global int *at, write_only image1d_buffer_t out, read_only image1d_buffer_t in) {
        write_imagef(out, at[0], read_imagef(in, at[1]));
        at[2] = get_image_width(in);
        at[3] = get_image_channel_order(out) == CLK_R && get_image_channel_data_type(in) == CLK_FLOAT;
    }
");

#[test]
fn a_buffer_image_has_tests_and_answers_queries() -> Result<()> {
    let queue = queue();
    let input = Image1dBuffer::<R<f32>>::from_slice(&queue, [3], &[1.0, 2.0, 3.0])?;
    let mut out = Image1dBuffer::<R<f32>>::from_slice(&queue, [2], &[0.0; 2])?;
    let (copy, mut at) = (
        line::Copy::new(&queue)?,
        Buffer::from_slice(&queue, &[1, 2, 0, 0])?,
    );
    copy.args(&mut at, &mut out, &input).run_task(true)?;
    assert_eq!(
        (at.to_vec()?, out.to_vec()?),
        (vec![1, 2, 3, 1], vec![0.0, 3.0])
    );
    at.write(0, &[2])?;
    let error = copy
        .args(&mut at, &mut out, &input)
        .run_task(true)
        .unwrap_err();
    assert_eq!(
        error
            .fault()
            .map(|fault| (fault.name(), fault.index(), fault.length())),
        Some(("out", 2, 2))
    );
    Ok(())
}

kernels!(mod named, source = "
    typedef read_only image2d_t Picture;
    typedef sampler_t Sampling;
    kernel void look(global float *out, Picture in, const Sampling sampler) {
        for (int i = 0; i < get_image_width(in); i++) out[i] = read_imagef(in, sampler, (int2)(i, 0)).x;
    }
");

#[test]
fn an_image_and_a_sampler_may_have_their_types_from_typedefs() -> Result<()> {
    let queue = queue();
    let input = Image2d::<R<f32>>::from_slice(&queue, [3, 1], &[1.0, 2.0, 3.0])?;
    let sampler = Sampler::new(
        &queue,
        Coordinates::Pixels,
        Addressing::ClampToEdge,
        Filter::Nearest,
    )?;
    let (look, mut out) = (named::Look::new(&queue)?, Buffer::<f32>::zeros(&queue, 3)?);
    for local in [1, 2] {
        out.fill(0.0)?;
        look.args(&mut out, &input, &sampler)
            .run(1, [1], [local], true)?;
        assert_eq!(out.to_vec()?, [1.0, 2.0, 3.0]);
    }
    Ok(())
}
