//! The library while other threads keep it busy, and at the end of the process.

mod ending;
mod futures;
mod lanes;
mod overdue;
mod stress;
mod waiting;

ocl_core_ext::kernels!(mod k, source = "
    //@ global = [len(x)]
    kernel void add(global uint *x, uint amount) { x[get_global_id(0)] += amount; }");
