//! Writes a kernel to `OUT_DIR`, for `scripts/packages`.

fn main() {
    let path = std::path::Path::new(&std::env::var("OUT_DIR").unwrap()).join("answer.cl");
    std::fs::write(path, "kernel void answer(global int *x) { *x = 42; }").unwrap();
    println!("cargo::rerun-if-changed=build.rs");
}
