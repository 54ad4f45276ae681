//! Wrong programs, one fault each, and what the compiler says of them.
//!
//! `TRYBUILD=overwrite cargo test --test ui` writes the messages anew; read each as a newcomer would.

#[test]
fn wrong_programs_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
}
