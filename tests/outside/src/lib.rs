//! Every kind of generated item under strict lints, for `scripts/packages`.

#![forbid(unsafe_code, missing_docs)]
#![warn(missing_debug_implementations, unreachable_pub, unused_qualifications, rust_2018_idioms)]
#![warn(clippy::pedantic, clippy::nursery, clippy::undocumented_unsafe_blocks)]

use ocl_core_ext::{Buffer, Element, Handle, Kernel, Result, args, kernels};

/// A user's struct.
#[derive(Clone, Copy, Debug, Element)]
#[repr(C)]
pub struct Point {
    x: f32,
}

kernels!(pub unsafe mod public, types(point = Point), constants(mixedCase), generic(T = [f32, i32]), source = "
    #define mixedCase 100000000
    typedef struct { float x; } point;
    /** An enum. */
    typedef enum { lower_case, Mixed } kind;
    typedef union { int I; float f; } any;
    typedef struct { char _tag; kind K; any a; point p; int b, c, d, e; T t; } record;

    /** Copies in[i] to <out>, see http://example.com and [this]; a lone ` too.
     *
     *     indented = not_rust;
     *
     * - a list
     * that goes on lazily
     * ```
     * fenced();
     * ```
     */
    //@ static lut
    //@ global = [len(out)]
    kernel void Odd_name2(global T *out, global const record *in, constant int *lut, local int *tile,
                          int M, int a, int b, int c, int d, int _e, half h, float3 v, kind k) {}
    kernel void empty(void) {}");

kernels!(mod unused = "kernels/blas.cl");

/// A user's kernel.
#[derive(Debug, Kernel)]
#[kernel(file = "kernels/blas.cl")]
pub struct Saxpy(Handle<Self>);

/// Calls both kinds of kernel.
///
/// # Errors
/// If a launch fails.
pub fn call(typed: &Saxpy, untyped: &Kernel, y: &mut Buffer<f32>, x: &Buffer<f32>) -> Result<()> {
    args!(typed, y, x, 1.0).launch()?;
    args!(untyped, y, x, 1.0f32).launch()
}
