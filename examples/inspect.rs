//! The program `ocl-inspect` without installing it, except that several files are always one program.
//!
//! ```sh
//! cargo run --example inspect -- FILE... [-I DIR] [-D NAME=VALUE] [--json | --check | --emit]
//! ```

fn main() -> std::process::ExitCode {
    ocl_inspect::run(ocl_inspect::Files::Joined)
}
