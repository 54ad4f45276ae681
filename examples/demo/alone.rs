//! The demo as a program, for `scripts/demo`: with an example, Cargo builds all that the tests depend on.

#[path = "main.rs"]
mod demo;

fn main() -> std::process::ExitCode {
    demo::main()
}
