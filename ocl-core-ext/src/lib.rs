//! Typed OpenCL kernel calls.
