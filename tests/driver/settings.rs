//! A binding's settings, its variants, and source that depends on the device.

use ocl_core_ext::{
    Buffer, Element, ErrorKind, Float4, Handle, Int2, Kernel, Result, TypedKernel, kernels,
};

use crate::rig::{self, assert_fails, assert_invalid, queue};

kernels!(unsafe mod plain = "tests/cases/signature_from_macros.cl", define(REAL = "float"));
kernels!(unsafe mod masked = "tests/cases/signature_from_macros.cl", options = "-D REAL=short -DMASKED=1");
kernels!(unsafe mod spaced = "tests/cases/include_with_space.cl");
kernels!(unsafe mod double = "tests/cases/type_by_extension.cl", assume(cl_khr_fp64));
kernels!(unsafe mod single = "tests/cases/type_by_extension.cl", assume(cl_khr_fp64 = false));

kernels!(
    unsafe mod joined = ["tests/cases/inc dir/gain.h", "tests/driver/kernels/joined.cl"],
    include = ["tests/cases/inc dir"],
    define("TWICE(x)" = "(2 * (x))", BIAS = -1, HALF = 0.5f32),
    options = "-cl-mad-enable -D PLUS(a,b)=a+b",
    only = ["wanted"],
    annotate(wanted = ["n = len(x)", "global = [n - 1]"]),
);

// Each assumption here is wrong on every device.
kernels!(unsafe mod wrong, assume(cl_example_extension, __OPENCL_VERSION__ = 90), source = "
    #ifdef cl_example_extension
    typedef struct { int a, b; } pair_t;
    kernel void removed(global int *x) {}
    #else
    typedef struct { int b, a; } pair_t;
    #endif
    kernel void reordered(global pair_t *pairs) {}
    kernel void longer(global int *x
    #if __OPENCL_VERSION__ >= 100
        , int extra
    #endif
    ) {}
    kernel void same(global int *x) {
    #if __OPENCL_VERSION__ < 100
        x[get_global_id(0)] = 1;
    #elif defined(cl_khr_byte_addressable_store)
        x[get_global_id(0)] = get_global_size(0);
    #endif
    }");

kernels!(unsafe mod generic, generic(T = [f32, f64, Float4]), source = "
    typedef struct { char tag; T value; } tagged;
    //@ global = [len(x)]
    kernel void scale(global T *x, T by) { x[get_global_id(0)] *= by; }
    kernel void unwrap(global T *x, tagged from) { *x = from.value; }
    kernel void size(global uint *out) { *out = sizeof(T); }");

#[derive(Kernel)]
#[kernel(unsafe, generic((T, T1, LANES) = [(Float4, f32, 4), (Int2, i32, 2)]), source = "
    kernel void last(global T1 *out, T vector) { *out = ((T1 *)&vector)[LANES - 1]; }")]
struct Last<T, U>(Handle<Self>);

#[test]
fn macros_make_the_name_and_the_parameters() -> Result<()> {
    let queue = queue();
    let (src, mut dst) = (
        Buffer::from_slice(&queue, &[1.0f32, 2.0, 0.0, 3.0, 4.0])?,
        Buffer::<f32>::zeros(&queue, 4)?,
    );
    let args = plain::CopyFloatArgs {
        src: &src,
        src_stride: 3,
        dst: &mut dst,
        dst_stride: 2,
    };
    plain::CopyFloat::new(&queue)?
        .with(args)
        .run(2, [2, 2], None, false)?;
    assert_eq!(dst.to_vec()?, [1.0, 2.0, 3.0, 4.0]);

    let (src, mask) = (
        Buffer::from_slice(&queue, &[5i16])?,
        Buffer::from_slice(&queue, &[1u8])?,
    );
    let mut dst = Buffer::<i16>::zeros(&queue, 1)?;
    masked::CopyShort::new(&queue)?
        .args(&src, 1, &mask, &mut dst, 1)
        .run_task(false)?;
    assert_eq!(dst.to_vec()?, [5]);
    Ok(())
}

#[test]
fn includes_are_embedded() -> Result<()> {
    if !rig::is_child() {
        rig::succeed(rig::child().current_dir(tempfile::tempdir().unwrap().path()));
    }
    let queue = queue();
    let mut samples = Buffer::from_slice(&queue, &[1u16, 20000])?;
    spaced::Amplify::new(&queue)?
        .args(&mut samples)
        .run(1, [2], None, false)?;
    assert_eq!(samples.to_vec()?, [3, 60000]);
    Ok(())
}

#[test]
fn files_join_and_every_setting_applies() -> Result<()> {
    let queue = queue();
    let mut x = Buffer::from_slice(&queue, &[10u16, 20, 30])?;
    joined::Wanted::new(&queue)?.args(&mut x).launch()?;
    assert_eq!(x.to_vec()?, [32, 62, 30]);
    assert_invalid(
        joined::Wanted::new(&queue)?
            .args(&mut x)
            .run(1, [3], None, false),
        &["n - 1"],
    );
    Ok(())
}

#[test]
fn host_and_device_never_disagree_on_a_type() -> Result<()> {
    let queue = queue();
    if !rig::has_double() {
        let mut data = Buffer::from_slice(&queue, &[3.0f32])?;
        single::Halve::new(&queue)?
            .args(&mut data)
            .run_task(false)?;
        assert_eq!(data.to_vec()?, [1.5]);
        assert!(double::Halve::new(&queue).is_err());
        return Ok(());
    }
    let mut data = Buffer::from_slice(&queue, &[3.0f64])?;
    double::Halve::new(&queue)?
        .args(&mut data)
        .run_task(false)?;
    assert_eq!(data.to_vec()?, [1.5]);
    let words = [
        "`data`",
        "global float *data",
        "global double *data",
        "`defined(cl_khr_fp64)` is true",
        "assume",
    ];
    assert_fails(single::Halve::new(&queue), ErrorKind::Build, &words);
    Ok(())
}

#[test]
fn only_the_kernels_that_the_device_changes_fail() -> Result<()> {
    let queue = queue();
    assert_fails(
        wrong::Removed::new(&queue),
        ErrorKind::Build,
        &["`removed`", "no such kernel", "cl_example_extension"],
    );
    assert_fails(
        wrong::Reordered::new(&queue),
        ErrorKind::Build,
        &["*pairs", "layout"],
    );
    assert_fails(
        wrong::Longer::new(&queue),
        ErrorKind::Build,
        &["`longer`", "int extra"],
    );

    let mut x = Buffer::<i32>::zeros(&queue, 4)?;
    wrong::Same::new(&queue)?
        .args(&mut x)
        .run(1, [3], [8], false)?;
    assert_eq!(x.to_vec()?, [3, 3, 3, 0]);
    Ok(())
}

#[test]
fn one_generic_kernel_serves_each_listed_type() -> Result<()> {
    fn scaled<T: Element>(value: T, by: T) -> Result<Vec<T>>
    where
        generic::Scale<T>: TypedKernel,
    {
        let mut x = Buffer::from_slice(&queue(), &[value])?;
        generic::Scale::<T>::new(x.queue())?
            .args(&mut x, by)
            .launch()?;
        x.to_vec()
    }
    assert_eq!(scaled(1.5f32, 2.0)?, [3.0]);
    if rig::has_double() {
        assert_eq!(scaled(1e300f64, 2.0)?, [2e300]);
    }
    assert_eq!(
        scaled(Float4::splat(2.0), Float4::new(1.0, 2.0, 3.0, 4.0))?,
        [Float4::new(2.0, 4.0, 6.0, 8.0)]
    );
    Ok(())
}

#[test]
fn a_struct_over_the_generic_type_is_generated_for_each() -> Result<()> {
    if !rig::has_double() {
        return Ok(());
    }
    let queue = queue();
    let (mut x, mut size) = (
        Buffer::<f64>::zeros(&queue, 1)?,
        Buffer::<u32>::zeros(&queue, 1)?,
    );
    generic::Unwrap::<f64>::new(&queue)?
        .args(&mut x, generic::TaggedDouble::new(1, 0.25))
        .run_task(false)?;
    generic::Size::<Float4>::new(&queue)?
        .with(generic::SizeArgs { out: &mut size })
        .run_task(false)?;
    assert_eq!((x.to_vec()?, size.to_vec()?), (vec![0.25], vec![16]));
    Ok(())
}

#[test]
fn macros_vary_together() -> Result<()> {
    let queue = queue();
    let (mut float, mut int) = (
        Buffer::<f32>::zeros(&queue, 1)?,
        Buffer::<i32>::zeros(&queue, 1)?,
    );
    Last::<Float4, f32>::new(&queue)?
        .args(&mut float, Float4::new(1.0, 2.0, 3.0, 4.0))
        .run_task(false)?;
    Last::<Int2, i32>::new(&queue)?
        .args(&mut int, Int2::new(5, 6))
        .run_task(false)?;
    assert_eq!((float.to_vec()?, int.to_vec()?), (vec![4.0], vec![6]));
    Ok(())
}

#[test]
fn oclgrind_finds_no_bad_access() {
    assert_eq!(rig::oclgrind_log("settings::"), "");
}

macro_rules! bind_with {
    ($name:ident, $factor:expr, $ty:ty) => {
        kernels!(mod $name, define(FACTOR = $factor), generic(T = [$ty, i32]), source = "
            //@ static by, tile
            kernel void scale(global int *x, T by, local int *tile) { *x *= FACTOR * (int)by; }");
    };
}

bind_with!(wrapped, -3, f32);

#[test]
fn a_users_macro_can_bind_a_generic_kernel_with_static_values() -> Result<()> {
    let queue = queue();
    let mut x = Buffer::from_slice(&queue, &[5])?;
    let scale = wrapped::Scale::<f32>::new(&queue, 2.0, ocl_core_ext::Local::new(1))?;
    scale.args(&mut x).run_task(false)?;
    assert_eq!(x.to_vec()?, [-30]);
    Ok(())
}

kernels!(mod together, source = "
    //@ global = [len(x)]
    kernel void ok(global int *x) { x[get_global_id(0)] += 1; }
    //@ global = [len(x)]
    //@ static by, lut
    kernel void type(global int *x, int by, global const int *lut) { x[get_global_id(0)] *= by * lut[0]; }
    kernel void copyTo(global int *to, global const int *from) { *to = *from; }");

#[test]
fn a_module_has_its_kernels_as_fields_with_their_statics_unset() -> Result<()> {
    let queue = queue();
    let k = together::Kernels::new(&queue)?;
    let mut x = Buffer::from_slice(&queue, &[1, 2])?;
    k.ok.args(&mut x).launch()?;
    assert_invalid(k.r#type.args(&mut x).launch(), &["no argument", "int by"]);
    k.r#type.set_by(5)?;
    assert_invalid(k.r#type.args(&mut x).launch(), &["no argument", "*lut"]);
    k.r#type.set_lut(&Buffer::from_slice(&queue, &[2])?)?;
    k.clone().r#type.args(&mut x).launch()?;
    assert_eq!((x.to_vec()?, k.copyTo.name()), (vec![20, 30], "copyTo"));
    Ok(())
}

#[test]
fn the_kernels_of_a_module_fail_if_one_does() {
    let words = ["`removed`", "no such kernel"];
    assert_fails(wrong::Kernels::new(&queue()), ErrorKind::Build, &words);
}

#[test]
fn one_bound_serves_all_kernels_of_a_generic_module() -> Result<()> {
    fn cube<T: generic::Types>(k: &generic::Kernels<T>, value: T) -> Result<(T, u32)> {
        let queue = k.scale.queue();
        let (mut x, mut size) = (
            Buffer::from_slice(queue, &[value])?,
            Buffer::<u32>::zeros(queue, 1)?,
        );
        k.scale.args(&mut x, value).launch()?;
        generic::Scale::<T>::new(queue)?
            .args(&mut x, value)
            .launch()?;
        k.size.args(&mut size).run_task(false)?;
        assert_ne!(value, T::default());
        Ok((x.get(0)?, size.get(0)?))
    }
    fn caller<T: generic::Types>(value: T) -> Result<(T, u32)> {
        cube(&generic::Kernels::new(&queue())?, value)
    }
    assert_eq!(caller(2.0f32)?, (8.0, 4));
    assert_eq!(caller(Float4::splat(3.0))?, (Float4::splat(27.0), 16));
    Ok(())
}

#[derive(Element)]
#[repr(C)]
struct Pair {
    first: i16,
    second: i16,
}

kernels!(mod several, types(pair = Pair), generic((T, T1, LANES) = [(Float4, f32, 4), (Pair, i16, 2)]), source = "
    typedef struct { short first, second; } pair;
    kernel void last(global T1 *out, global const T *in) { *out = ((global const T1 *)in)[LANES - 1]; }
    #if LANES == 4
    kernel void only_of_four(global T *x) { *x = 4; }
    #endif");

#[test]
fn with_several_types_the_bound_names_the_others() -> Result<()> {
    fn last<T: several::Types<U>, U>(value: T) -> Result<U> {
        let queue = queue();
        let several::Kernels { last } = several::Kernels::<T, U>::new(&queue)?;
        let mut out = Buffer::<U>::zeros(&queue, 1)?;
        last.args(&mut out, &Buffer::from_slice(&queue, &[value])?)
            .run_task(false)?;
        out.get(0)
    }
    assert_eq!(last(Float4::new(1.0, 2.0, 3.0, 4.0))?, 4.0);
    assert_eq!(
        last(Pair {
            first: 5,
            second: 6
        })?,
        6
    );
    assert_eq!(several::OnlyOfFour::new(&queue())?.name(), "only_of_four");
    Ok(())
}

kernels!(mod tiled, generic(TILE = [2, 4]), source = "
    typedef struct { int lanes[TILE]; } tile;
    kernel void size(global ulong *out) { *out = TILE; }
    kernel void sum(global int *out, tile t) { for (int i = 0; i < TILE; i++) *out += t.lanes[i]; }
    //@ static t
    kernel void first(global int *out, tile t) { *out = t.lanes[0]; }");

kernels!(mod mixed, generic((STEP, T, TWICE, HALF) = [(-1, i32, false, 0.5), (3, i32, true, 0.5), (3, u8, true, 1.5)]),
    source = "kernel void step_by(global T *x) { *x += STEP * (1 + TWICE) + (int)HALF; }");

// One variant needs no parameter to tell it from another.
kernels!(mod lone, generic(N = [7]), source = "kernel void set(global int *x) { *x = N; }");

#[derive(Kernel)]
#[kernel(generic(N = [1, 2]), source = "kernel void add(global int *x) { *x += N; }")]
struct Add<const M: u8>(Handle<Self>);

#[test]
fn numbers_are_parameters_where_types_do_not_tell_the_variants_apart() -> Result<()> {
    fn size<const TILE: usize>() -> Result<u64>
    where
        (): tiled::Types<TILE>,
    {
        let mut out = Buffer::<u64>::zeros(&queue(), 1)?;
        let k = tiled::Kernels::<TILE>::new(out.queue())?;
        k.size.args(&mut out).run_task(false)?;
        out.get(0)
    }
    fn stepped<T: mixed::Types<STEP, TWICE>, const STEP: i32, const TWICE: bool>() -> Result<T> {
        let mut x = Buffer::<T>::zeros(&queue(), 1)?;
        let k = mixed::Kernels::<STEP, T, TWICE>::new(x.queue())?;
        k.step_by.args(&mut x).run_task(false)?;
        x.get(0)
    }
    assert_eq!((size::<2>()?, size::<4>()?), (2, 4));
    assert_eq!(stepped::<i32, -1, false>()?, -1);
    assert_eq!(
        (stepped::<i32, 3, true>()?, stepped::<u8, 3, true>()?),
        (6, 7)
    );

    let queue = queue();
    let mut x = Buffer::<i32>::zeros(&queue, 1)?;
    lone::Set::new(&queue)?.args(&mut x).run_task(false)?;
    Add::<2>::new(&queue)?.args(&mut x).run_task(false)?;
    tiled::Sum::<4>::new(&queue)?
        .args(&mut x, tiled::Tile4::new([10, 20, 30, 40]))
        .run_task(false)?;
    assert_eq!(x.get(0)?, 109);
    tiled::First::<2>::new(&queue, tiled::Tile2::new([5, 6]))?
        .args(&mut x)
        .run_task(false)?;
    assert_eq!(x.get(0)?, 5);
    Ok(())
}

kernels!(mod taken, generic(T = [i32, u8]), source = "
    typedef struct { int n; } types;
    kernel void kernels(global T *x, types by) { *x += by.n; }");

#[test]
fn a_generated_name_gives_way_to_the_sources() -> Result<()> {
    fn build<T: taken::Types_>() -> Result<taken::Kernels<T>> {
        Ok(taken::Kernels_::new(&queue())?.kernels)
    }
    let kernel = build::<u8>()?;
    let mut x = Buffer::from_slice(kernel.queue(), &[1u8])?;
    kernel.args(&mut x, taken::Types { n: 2 }).run_task(false)?;
    assert_eq!(x.get(0)?, 3);
    Ok(())
}
