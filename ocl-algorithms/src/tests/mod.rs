//! Seeded property tests of the public calls, against Rust's own iterators and sorts.
//!
//! They are inside the crate so that each can run under both strategies, whatever the device.
//!
//! Their time goes to the driver's compiler, once for each type. So a plain run has the types of four bytes, and
//! `--include-ignored` adds the others. `ALGORITHMS_SEED` gives other data.

/// Makes a test of each function under each strategy.
macro_rules! under_each_strategy {
    ($($(#[$attribute:meta])* $test:ident),* $(,)?) => {
        mod serial {$(
            #[test]
            $(#[$attribute])*
            fn $test() -> ocl_core_ext::Result<()> {
                super::$test(&mut super::Rig::serial())
            }
        )*}

        mod group {$(
            #[test]
            $(#[$attribute])*
            fn $test() -> ocl_core_ext::Result<()> {
                super::$test(&mut super::Rig::group())
            }
        )*}
    };
}

mod large;
mod oclgrind;
mod reduce;
mod rig;
mod scan;
mod select;
mod sort;
mod views;
