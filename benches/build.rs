//! Compiles the peers that are written in C and C++.

fn main() {
    println!("cargo::rerun-if-changed=peers");
    let peer = || {
        let mut build = cc::Build::new();
        build.define("CL_TARGET_OPENCL_VERSION", "120");
        build.warnings_into_errors(true);
        build
    };
    peer().file("peers/plain.c").compile("plain");
    peer()
        .cpp(true)
        .flag("-isystem/usr/include/opencv4")
        .files(["peers/khronos.cpp", "peers/opencv.cpp"])
        .compile("wrappers");
    println!("cargo::rustc-link-lib=opencv_core");
    // A bundle has OpenCV's libraries beside the program. The older tag covers what those need too.
    println!("cargo::rustc-link-arg=-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib");
}
