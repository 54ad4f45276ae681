ocl_core_ext::kernels!(mod m, source = "
kernel void wait(void) {
    get_local_id(0) ? barrier(CLK_LOCAL_MEM_FENCE) : (void)0;
}");

fn main() {}
