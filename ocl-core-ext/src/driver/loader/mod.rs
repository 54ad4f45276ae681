//! OpenCL's functions, each of which loads the real one at its first call.
//!
//! `ocl` asks the linker for a library named `OpenCL`, and the build script compiles this folder as
//! one. So a program links and starts where OpenCL is not installed, whether it calls through
//! this crate, through `ocl`, or from C. The linker reads it after `core`, so it calls only the system.

#![cfg_attr(not(loader_in_crate), no_std)]

mod forward;
mod functions;
mod lookup;
