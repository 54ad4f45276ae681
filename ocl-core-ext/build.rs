//! Lets Linux link against the OpenCL loader without its `-dev` package.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // `ocl` asks for `libOpenCL.so`, and the loader's own package has only `libOpenCL.so.1`.
        let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
        fs::write(folder.join("libOpenCL.so"), "INPUT(-l:libOpenCL.so.1)\n")?;
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    Ok(())
}
