//! Every type that a parameter can have arrives as it was given.

use ocl_core_ext::half::f16;
use ocl_core_ext::*;

use crate::rig::{self, assert_fails, queue};

macro_rules! arrive {
    ($($test:ident: $c:literal $scalar:ident $($vector:ident)*;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            kernels!(unsafe mod k, define(T = $c), source = "
                #define OF_(type, lanes) type##lanes
                #define OF(type, lanes) OF_(type, lanes)
                kernel void spread(global T *out, char skew, T a, OF(T, 2) b, OF(T, 3) c, OF(T, 4) d,
                                   OF(T, 8) e, OF(T, 16) f, global const OF(T, 3) *g) {
                    out[0] = a;
                    vstore2(b, 0, out + 1); vstore3(c, 0, out + 3); vstore4(d, 0, out + 6);
                    vstore8(e, 0, out + 10); vstore16(f, 0, out + 18); vstore3(g[1], 0, out + 34);
                }");
            if $c == "double" && !rig::has_double() {
                return Ok(());
            }
            let queue = queue();
            // Wide values, so that every byte of a lane counts.
            let values: Vec<_> = (0..37u8).map(|index| <$scalar>::MAX / 40 as $scalar * index as $scalar).collect();
            fn lanes<T: Copy, const N: usize>(values: &[T], start: usize) -> [T; N] {
                std::array::from_fn(|lane| values[start + lane])
            }
            let mut starts = [1, 3, 6, 10, 18].into_iter();
            let (b, c, d, e, f) = ($($vector::from(lanes(&values, starts.next().unwrap()))),*);
            let g = Buffer::from_slice(&queue, &[c, lanes(&values, 34).into()])?;
            let mut out = Buffer::<$scalar>::zeros(&queue, 37)?;
            k::Spread::new(&queue)?.args(&mut out, -1, values[0], b, c, d, e, f, &g).run_task(true)?;
            assert_eq!(out.to_vec()?, values);
            Ok(())
        }
    )*};
}

arrive! {
    chars_arrive: "char" i8 Char2 Char3 Char4 Char8 Char16;
    uchars_arrive: "uchar" u8 Uchar2 Uchar3 Uchar4 Uchar8 Uchar16;
    shorts_arrive: "short" i16 Short2 Short3 Short4 Short8 Short16;
    ushorts_arrive: "ushort" u16 Ushort2 Ushort3 Ushort4 Ushort8 Ushort16;
    ints_arrive: "int" i32 Int2 Int3 Int4 Int8 Int16;
    uints_arrive: "uint" u32 Uint2 Uint3 Uint4 Uint8 Uint16;
    longs_arrive: "long" i64 Long2 Long3 Long4 Long8 Long16;
    ulongs_arrive: "ulong" u64 Ulong2 Ulong3 Ulong4 Ulong8 Ulong16;
    floats_arrive: "float" f32 Float2 Float3 Float4 Float8 Float16;
    doubles_arrive: "double" f64 Double2 Double3 Double4 Double8 Double16;
}

kernels!(unsafe mod storage = "tests/cases/half_storage.cl");
kernels!(unsafe mod flags = "tests/cases/bool_buffer.cl");

kernels!(unsafe mod halves, source = "
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void store(global half *out, half a, half2 b) { out[0] = a; out[1] = b.x; out[2] = b.y; }");

kernels!(unsafe mod k, source = "
    #define FOUR(p) int p##0, int p##1, int p##2, int p##3
    #define SIXTEEN(p) FOUR(p##0), FOUR(p##1), FOUR(p##2), FOUR(p##3)
    #define STORE4(p) *out++ = p##0; *out++ = p##1; *out++ = p##2; *out++ = p##3;
    #define STORE16(p) STORE4(p##0) STORE4(p##1) STORE4(p##2) STORE4(p##3)
    kernel void many(global int *out, SIXTEEN(a), SIXTEEN(b), SIXTEEN(c), SIXTEEN(d)) {
        STORE16(a) STORE16(b) STORE16(c) STORE16(d)
    }

    kernel void type(global int *ref, global const int *in, int self, int fn, int None, int N) {
        *ref = *in + self + fn + None + N;
    }

    // Names that generated code uses too.
    kernel void result(int queue, int args, int launch) {}
    kernel void option(void) {}
    kernel void n(int N) {}

    //@ requires len(bytes) == 12
    kernel void untyped(global void *bytes, global const float (*rows)[3]) {
        ((global float *)bytes)[2] = rows[1][2];
    }");

#[test]
fn sixty_five_parameters_arrive_in_order() -> Result<()> {
    let queue = queue();
    let many = k::Many::new(&queue)?;
    let untyped: &Kernel = &many;
    let (mut first, mut second) = (
        Buffer::<i32>::zeros(&queue, 64)?,
        Buffer::<i32>::zeros(&queue, 64)?,
    );
    let mut counter = 0..;
    macro_rules! call {
        ($kernel:ident, $out:ident: $($each:tt)*) => {
            args!($kernel, &mut $out, $({ stringify!($each); counter.next().unwrap_or(0i32) }),*)
        };
    }
    macro_rules! with_64 {
        ($kernel:ident, $out:ident) => { with_64!($kernel, $out: x x x x x x x x x x x x x x x x) };
        ($kernel:ident, $out:ident: $($x:tt)*) => { call!($kernel, $out: $($x $x $x $x)*) };
    }
    with_64!(many, first).run_task(false)?;
    with_64!(untyped, second).run_task(false)?;
    assert_eq!(
        [first.to_vec()?, second.to_vec()?].concat(),
        (0..128).collect::<Vec<_>>()
    );
    Ok(())
}

#[test]
fn rust_keywords_and_constants_can_be_parameter_names() -> Result<()> {
    const N: i32 = 7;

    #[derive(Kernel)]
    #[kernel(
        unsafe,
        source = "kernel void setN(global int *out, int N) { *out += N; }"
    )]
    struct SetN(Handle<Self>);

    let queue = queue();
    let (mut out, one) = (
        Buffer::<i32>::zeros(&queue, 1)?,
        Buffer::from_slice(&queue, &[10])?,
    );
    let args = k::TypeArgs {
        r#ref: &mut out,
        r#in: &one,
        self_: 200,
        r#fn: 3000,
        None: 40000,
        N: 500000,
    };
    k::Type::new(&queue)?.with(args).run_task(false)?;
    SetN::new(&queue)?.args(&mut out, N).run_task(false)?;
    assert_eq!(out.to_vec()?, [543217]);
    Ok(())
}

#[test]
fn a_kernel_can_have_the_name_of_a_built_in_function() -> Result<()> {
    kernels!(unsafe mod named, source = "kernel void step(global int *x) { x[get_global_id(0)] += 1; }");
    let queue = queue();
    let (step, mut x) = (named::Step::new(&queue)?, Buffer::<i32>::zeros(&queue, 4)?);
    step.args(&mut x).run(1, [4], [2], false)?;
    step.args(&mut x).run(1, [3], [2], false)?;
    assert_eq!(x.to_vec()?, [2, 2, 2, 1]);
    Ok(())
}

#[test]
fn a_void_pointer_takes_any_buffer_and_counts_bytes() -> Result<()> {
    let queue = queue();
    let rows = Buffer::from_slice(&queue, &[[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]])?;
    let mut out = Buffer::<f32>::zeros(&queue, 3)?;
    k::Untyped::new(&queue)?
        .args(&mut out, &rows)
        .run_task(false)?;
    assert_eq!(out.to_vec()?, [0.0, 0.0, 6.0]);
    Ok(())
}

#[test]
fn halves_in_memory_need_no_extension() -> Result<()> {
    let queue = queue();
    let values = [0.5, -2.0, 65504.0];
    let halves = Buffer::from_slice(&queue, &values.map(f16::from_f32))?;
    let mut floats = Buffer::<f32>::zeros(&queue, 3)?;
    storage::Widen::new(&queue)?
        .args(&halves, &mut floats)
        .run(1, [3], None, false)?;
    assert_eq!(floats.to_vec()?, values);
    Ok(())
}

#[test]
fn a_half_by_value_arrives_or_the_extension_is_named() -> Result<()> {
    let queue = queue();
    let values = [0.5, -2.0, 3.0].map(f16::from_f32);
    let mut out = Buffer::<f16>::zeros(&queue, 3)?;
    match halves::Store::new(&queue) {
        Ok(store) => {
            store
                .args(&mut out, values[0], Half2::new(values[1], values[2]))
                .run_task(false)?;
            assert_eq!(out.to_vec()?, values);
        }
        failure => {
            assert!(!queue.device().info().has_extension("cl_khr_fp16"));
            assert_fails(
                failure,
                ErrorKind::Unsupported,
                &["`store` uses `half`", "cl_khr_fp16"],
            );
        }
    }
    Ok(())
}

#[test]
fn any_byte_is_a_bool() -> Result<()> {
    let queue = queue();
    let values = Buffer::from_slice(&queue, &[3, 0, -1])?;
    let mut out = Buffer::<Bool>::zeros(&queue, 3)?;
    flags::Positive::new(&queue)?
        .args(&values, &mut out)
        .run(1, [3], None, false)?;
    assert_eq!(out.to_vec()?, [true, false, false]);
    assert_eq!(bytemuck::cast::<u8, Bool>(200), Bool::from(true));
    Ok(())
}

#[test]
fn oclgrind_finds_no_bad_access() {
    assert_eq!(rig::oclgrind_log("parameters::"), "");
}

kernels!(mod lanes, generic(T = [Short3, i16]), source = "
    //@ static bias
    kernel void weigh(global float4 *out, float3 v, uchar2 by, long16 wide, T bias) {
        *out = (float4)(v * by.y, wide.sf + ((short3)(bias)).z);
    }");

#[test]
fn a_vector_parameter_takes_its_array() -> Result<()> {
    let queue = queue();
    let (mut out, wide) = (
        Buffer::zeros(&queue, 1)?,
        std::array::from_fn(|lane| lane as i64),
    );
    let weigh = lanes::Weigh::<Short3>::new(&queue, [0, 0, 100])?;
    weigh
        .args(&mut out, [1.0, 2.0, 3.0], [0, 2], Long16::from(wide))
        .run_task(false)?;
    let sum = out.get(0)?;
    assert_eq!([sum.x(), sum.y(), sum.z(), sum.w()], [2.0, 4.0, 6.0, 115.0]);

    let found: &Kernel = &weigh;
    found.set_static("bias", [0i16, 0, -5])?;
    args!(found, &mut out, [3.0f32, 2.0, 1.0], [0u8, 3], wide).run_task(false)?;
    assert_eq!(*out.get(0)?, [9.0, 6.0, 3.0, 10.0]);
    for (refused, given) in [
        (found.call().set("v", [0.0f32; 4]).map(drop), "float[4]"),
        (found.call().set("v", [0i32; 3]).map(drop), "int[3]"),
    ] {
        assert_fails(refused, ErrorKind::InvalidArgument, &["`float3 v`", given]);
    }

    lanes::Weigh::<i16>::new(&queue, 7)?
        .args(&mut out, Float3::splat(1.0), [0, 1], [1; 16])
        .run_task(false)?;
    assert_eq!(*out.get(0)?, [1.0, 1.0, 1.0, 8.0]);
    Ok(())
}

#[test]
fn lanes_have_their_names() {
    let (two, three) = (Half2::from([f16::ONE, f16::MAX]), Ulong3::new(7, 8, 9));
    assert_eq!((two.x(), two.y()), (f16::ONE, f16::MAX));
    assert_eq!((three.x(), three.y(), three.z()), (7, 8, 9));
}

kernels!(mod inferred, source = "
    //@ optional more
    //@ matrix grid(_, offset)
    kernel void sum(global ushort *out, global const float *x, global const uint *word, global const long *more,
                    global const short *grid, int offset) {
        *out = *x + *word + (more ? *more : 0) + grid[offset / 2];
    }");

#[test]
fn elements_and_casts_are_inferred_from_the_kernel() -> Result<()> {
    let queue = queue();
    let mut out = Buffer::zeros(&queue, 1)?;
    let bytes = Buffer::from_slice(&queue, &20u32.to_ne_bytes())?;
    let (x, more) = (
        Buffer::from_slice(&queue, &[1.0])?,
        Buffer::from_slice(&queue, &[300])?,
    );
    let grid = Matrix::from_slice(&queue, [1, 1], &[4000])?;
    inferred::Sum::new(&queue)?
        .args(&mut out, &x, &bytes.cast()?, Some(&more), &grid)
        .run_task(false)?;
    assert_eq!((out.get(0)?, out.element_size()), (4321, 2));
    Ok(())
}

#[test]
fn generic_code_has_a_buffers_length() -> Result<()> {
    fn both(buffer: &(impl BufferRef<i32> + BufferMut<i32>)) -> (usize, bool) {
        (buffer.len(), buffer.is_empty())
    }
    let queue = queue();
    let ours = Buffer::<i32>::zeros(&queue, 5)?;
    let theirs = ocl::Buffer::<i32>::builder()
        .queue((&queue).into())
        .len(3)
        .build()?;
    assert_eq!(
        [
            both(&ours),
            both(&ours.slice(2..2)?.shared()),
            both(&theirs)
        ],
        [(5, false), (0, true), (3, false)]
    );
    let untyped: [&dyn BufferRef<Void>; 2] = [&ours.slice(1..)?, &theirs];
    assert_eq!(untyped.map(|buffer| buffer.len()), [16, 12]);
    Ok(())
}
