//! Builds the static library that stands in for OpenCL's at link time; see `loader/lib.rs`.

// Only so that rustfmt finds it.
#[cfg(any())]
#[path = "loader/lib.rs"]
mod loader;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=loader");
    let var = |name| env::var(name).unwrap_or_default();
    let library = match (&*var("CARGO_CFG_TARGET_OS"), &*var("CARGO_CFG_TARGET_ENV")) {
        // The names of its imports have a form of their own.
        ("windows", _) if var("CARGO_CFG_TARGET_ARCH") == "x86" => return Ok(()),
        ("windows", "msvc") => "OpenCL.lib",
        ("windows" | "linux" | "android", _) => "libOpenCL.a",
        // macOS always has the framework.
        _ => return Ok(()),
    };
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    let folder = PathBuf::from(out).join("loader");
    fs::create_dir_all(&folder)?;

    // An rlib is an archive of objects, so no C compiler is needed.
    let output = Command::new(env::var_os("RUSTC").ok_or(io::ErrorKind::NotFound)?)
        .args(var("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .args(["loader/lib.rs", "--crate-name=opencl_loader"])
        .args(["--crate-type=rlib", "--edition=2024", "--cap-lints=allow"])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cdebug-assertions=off"])
        .args(["--target", &var("TARGET"), "-o"])
        .arg(folder.join(library))
        .output()?;
    if output.status.success() {
        println!("cargo::rustc-link-search=native={}", folder.display());
    } else {
        // As where the target's `core` is built from source.
        eprintln!("{}", String::from_utf8_lossy(&output.stderr));
        println!("cargo::warning=the loader does not compile, so OpenCL's library will be linked");
    }
    Ok(())
}
