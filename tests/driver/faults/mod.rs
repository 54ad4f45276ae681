//! Kernels with tests on the device: what they give, and how their faults come back.

mod features;
mod ordinary;
mod reporting;
mod run_time;
mod sanitiser;
