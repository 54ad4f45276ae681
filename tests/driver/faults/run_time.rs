//! Programs that are checked at run time.

use ocl_core_ext::{Buffer, ErrorKind, Program, Result, Source, TypedKernel, args, kernels};

use crate::rig::{assert_fails, assert_invalid, queue};

kernels!(unsafe mod vouched, define(AT = 0), source = "kernel void set(global int *x) { x[AT] = 1; }");
kernels!(mod on_disk = "tests/driver/faults/gather.cl");

const TEXT: &str = r#"
    kernel void poke(global int *x) { x[x[0]] = N; }
    kernel void raw(global int *x) { __asm__("nop"); }
    kernel void wrong(global int *x) { x[0] = sqrtf(2); }"#;

#[test]
fn a_program_is_checked_and_stays_so_when_it_is_saved() -> Result<()> {
    let queue = queue();
    let built = Program::build_checked(&queue, &Source::new(TEXT), "-D N=9")?;
    // SAFETY: the bytes are those that `to_binary` gave.
    let loaded = unsafe { Program::from_binary(&queue, &built.to_binary()?) }?;
    for program in [built, loaded] {
        let (poke, mut x) = (program.kernel("poke")?, Buffer::<i32>::zeros(&queue, 2)?);
        args!(poke, &mut x).run_task(true)?;
        assert_eq!(x.to_vec()?, [9, 0]);
        assert_invalid(args!(poke, &mut x).run_task(true), &["wrote `x[9]`"]);
        assert_fails(program.kernel("raw"), ErrorKind::Build, &["assembly"]);
        assert_fails(program.kernel("wrong"), ErrorKind::Build, &["`sqrtf`"]);
    }
    Ok(())
}

#[test]
fn a_variant_is_checked_though_its_binding_is_not() -> Result<()> {
    let queue = queue();
    let mut x = Buffer::<i32>::zeros(&queue, 2)?;
    vouched::Set::variant(&queue, "-D AT=1")?
        .args(&mut x)
        .run_task(true)?;
    assert_invalid(
        vouched::Set::variant(&queue, "-D AT=2")?
            .args(&mut x)
            .run_task(true),
        &["`x[2..3]`"],
    );
    assert_eq!(x.to_vec()?, [0, 1]);
    assert_invalid(
        vouched::Set::variant(&queue, "-D AT=x[1]*9")?
            .args(&mut x)
            .run_task(true),
        &["`x[9]`"],
    );
    assert_fails(
        vouched::Set::variant(&queue, "-include other.h"),
        ErrorKind::Build,
        &["`-include`"],
    );
    Ok(())
}

/// `tests/outside` changes the file in between.
#[test]
fn a_kernel_that_is_reloaded_is_checked() -> Result<()> {
    let queue = queue();
    // The binaries also run on machines without the sources.
    if !crate::rig::has(
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).exists(),
        "its source files",
    ) {
        assert!(
            on_disk::Gather::reload(&queue)
                .unwrap_err()
                .to_string()
                .contains("gather.cl")
        );
        return Ok(());
    }
    let (mut out, numbers) = (
        Buffer::<i32>::zeros(&queue, 2)?,
        Buffer::from_slice(&queue, &[1, 5])?,
    );
    let gather = on_disk::Gather::reload(&queue)?;
    gather.args(&mut out, &numbers, &numbers).run_task(true)?;
    assert_eq!(out.to_vec()?, [5, 0]);
    assert_invalid(
        gather
            .args(&mut out, &numbers, &numbers)
            .run(1, [2], None, true),
        &["`table[5]`"],
    );
    Ok(())
}
