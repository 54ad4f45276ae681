//! The procedural macros of `ocl-core-ext`.
