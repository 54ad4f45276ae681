//! The program `ocl-inspect`.

fn main() -> std::process::ExitCode {
    ocl_inspect::run(ocl_inspect::Files::Separate)
}
