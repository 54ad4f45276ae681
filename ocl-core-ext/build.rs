//! Builds the static library that stands in for OpenCL's at link time; see `src/driver/loader/mod.rs`.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/driver/loader");
    println!("cargo::rustc-check-cfg=cfg(loader_in_crate)");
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

    println!("cargo::rustc-link-search=native={}", folder.display());

    // An rlib is an archive of objects, so no C compiler is needed.
    let output = Command::new(env::var_os("RUSTC").ok_or(io::ErrorKind::NotFound)?)
        .args(var("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .args(["src/driver/loader/mod.rs", "--crate-name=opencl_loader"])
        .args(["--crate-type=rlib", "--edition=2024", "--cap-lints=allow"])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cdebug-assertions=off"])
        // More than there are functions, so that no two share an object.
        .args(["-Ccodegen-units=256", "-Clto=off"])
        .args(["--target", &var("TARGET"), "-o"])
        .arg(folder.join(library))
        .output()?;
    if !output.status.success() {
        // With `-Zbuild-std` only Cargo can compile for the target. This crate then defines the
        // functions, and the linker gets an empty archive.
        println!("cargo::rustc-cfg=loader_in_crate");
        fs::write(folder.join(library), "!<arch>\n")?;
    }
    Ok(())
}
