use ocl_core_ext::kernels;

kernels!(mod m, source = "
    kernel void shift(global int *y, local int *tile, int n) {
        if (get_global_id(0) >= n) return;
        tile[get_local_id(0)] = y[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        y[get_global_id(0)] = tile[0];
    }
");

fn main() {}
