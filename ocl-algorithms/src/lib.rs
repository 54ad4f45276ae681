//! Sum, scan, sort and select on OpenCL devices.
