ocl_core_ext::kernels!(mod m, source = r#"
kernel void poke(global int *a, long address) {
    __asm__("nop");
    __asm__("nop");
}
kernel void forge(long address) {
    *(global int *)address = 1;
}"#);

fn main() {}
