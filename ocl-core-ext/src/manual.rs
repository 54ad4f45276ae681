//! The manual. Start with the [`tutorial`], or with [`migrating`] if you know `cv::ocl`, `ocl` or PyOpenCL.
//!
//! | To | Read |
//! |---|---|
//! | bind a file of kernels | [`bindings`], [`types`], [`annotations`] |
//! | run them | [`launching`], [`threads`] |
//! | know what is guaranteed | [`safety`] |
//! | hold data | [`memory`], [`images`] |
//! | build source that is generated or edited | [`programs`], [`forwarder`] |
//! | check a file without writing Rust | [`inspect`] |
//! | make it fast | [`profiling`], [`tuning`], [`performance`] |
//! | choose where it runs | [`devices`], [`drivers`] |
//! | work on the library | [`architecture`], [`front_end`], [`prover`] |
//!
//! An example with no `main` of its own goes on from the one on the [crate's first page](crate): it has a `queue`, the
//! kernel `saxpy` of the module `blas`, and the buffers `x` and `y` of `n` floats.

/// Makes a module of a page in `docs/`. Its examples run as tests, each after the shared lines here and then the page's own.
macro_rules! pages {
    ($($(#[$attribute:meta])* $name:ident = $file:literal $($own:literal)?;)*) => {$(
        $(#[$attribute])*
        #[doc = ocl_core_ext_macros::manual_page!(
            $file
            r#"use ocl_core_ext::*;
            kernels!(mod blas = "kernels/blas.cl");
            fn main() -> Result<(), Box<dyn std::error::Error>> { pollster::block_on(async {
            let (queue, n) = (Queue::new(&Device::best()?)?, 1000);
            let mut x = Buffer::from_slice(&queue, &vec![1.0f32; n])?;
            let mut y = Buffer::<f32>::zeros(&queue, n)?;
            let saxpy = blas::Saxpy::new(&queue)?;"#
            $($own)?
            "{"
            "} Ok(()) }) }"
        )]
        pub mod $name {}
    )*};
}

pages! {
    // Its program is in several files and has mistakes, so `tests/tutorial.rs` runs it.
    #[cfg(not(doctest))]
    tutorial = "tutorial.md";
    migrating = "migrating.md";
    bindings = "bindings.md";
    types = "types.md";
    annotations = "annotations.md";
    launching = "launching.md";
    safety = "safety.md";
    memory = "memory.md";
    images = "images.md";
    programs = "programs.md";
    inspect = "inspect.md";
    profiling = "profiling.md" "let temporary = tempfile::tempdir()?; let folder = temporary.path();";
    tuning = "tuning.md" r#"
        kernels!(mod m, source = "
            //@ global = [1024, 512]
            kernel void transpose(global float *out, global const float *in) {
                size_t x = get_global_id(0), y = get_global_id(1);
                out[x * 512 + y] = in[y * 1024 + x];
            }");
        let (transpose, cols, rows) = (m::Transpose::new(&queue)?, 1024, 512);
        let image = Buffer::<f32>::zeros(&queue, cols * rows)?;
        let mut out = Buffer::<f32>::zeros(&queue, cols * rows)?;
        macro_rules! include_str { ("../tuning.txt") => { &Tuned::export() } }"#;
    performance = "performance.md";
    devices = "devices.md";
    drivers = "drivers.md";
    threads = "threads.md";
    forwarder = "forwarder.md";
    architecture = "architecture.md";
    front_end = "front-end.md";
    prover = "prover.md";
}

/// Sum, scan, sort and select are in the crate `ocl-core-ext-algorithms`, whose documentation has their page.
pub mod algorithms {}
