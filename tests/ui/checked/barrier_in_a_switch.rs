ocl_core_ext::kernels!(mod m, source = "
kernel void wait(void) {
    switch (get_local_id(0)) {
        case 0: barrier(CLK_LOCAL_MEM_FENCE);
    }
}");

fn main() {}
