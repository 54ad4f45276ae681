//! The text that a checked binding gives the driver: what is in it, and that it means what the user's does.

use ocl_core_ext::{Buffer, Program, Result, kernels};
use ocl_core_ext_compiler::Settings;
use ocl_core_ext_compiler::contract::Rounding;

use crate::rig::{analyse, analyse_with, kernel, queue};

kernels!(mod misread = "tests/checked/misread.cl");
kernels!(unsafe mod misread_as_written = "tests/checked/misread.cl");
kernels!(mod pasted = "tests/checked/pasted_spaces.cl");
kernels!(unsafe mod pasted_as_written = "tests/checked/pasted_spaces.cl");
kernels!(mod innocent = "tests/checked/neighbours.cl", only = ["innocent"]);
kernels!(mod beside_unsafe = "tests/checked/neighbours.cl", unsafe = ["other"]);

/// A test for each kind of binding of one file.
macro_rules! in_both {
    ($name:ident, $checked:ident, $unchecked:ident, |$module:ident, $queue:ident| $body:block) => {
        #[test]
        fn $name() -> Result<()> {
            let $queue = queue();
            {
                use $checked as $module;
                $body
            }
            use $unchecked as $module;
            $body
            Ok(())
        }
    };
}

in_both!(
    a_hint_at_the_group_size_is_no_group_function,
    misread,
    misread_as_written,
    |module, queue| {
        let mut x = Buffer::<i32>::zeros(&queue, 1024)?;
        module::Hinted::new(&queue)?
            .args(&mut x.slice_mut(..1000)?)
            .run(1, [1000], [64], true)?;
        assert_eq!(x.to_vec()?, [[1; 1000].as_slice(), &[0; 24]].concat());
    }
);

in_both!(
    a_condition_before_parentheses_is_no_call,
    misread,
    misread_as_written,
    |module, queue| {
        let mut total = Buffer::<i32>::zeros(&queue, 1)?;
        module::Count::new(&queue)?
            .args(&mut total, 1)
            .run(1, [1000], [64], true)?;
        assert_eq!(total.to_vec()?, [1]);
    }
);

in_both!(
    a_pragma_on_floats_holds_in_the_guard_too,
    misread,
    misread_as_written,
    |module, queue| {
        let (exact, mut out) = (
            module::Exact::new(&queue)?,
            Buffer::<f32>::zeros(&queue, 64)?,
        );
        for items in [64, 63] {
            exact
                .args(&mut out, 1.0 + f32::EPSILON)
                .run(1, [items], [32], true)?;
            assert_eq!(out.to_vec()?, [0.0; 64]);
        }
    }
);

in_both!(
    odd_spaces_are_spaces,
    pasted,
    pasted_as_written,
    |module, queue| {
        let mut y = Buffer::from_slice(&queue, &[1, 2, 3])?;
        module::Twice::new(&queue)?.args(&mut y).launch()?;
        assert_eq!(y.to_vec()?, [2, 4, 6]);
    }
);

#[test]
fn odd_spaces_are_spaces_in_a_program_built_at_run_time() -> Result<()> {
    let (queue, source) = (queue(), include_str!("pasted_spaces.cl"));
    assert!(source.contains('\u{a0}') && source.ends_with('\u{1a}'));
    let mut y = Buffer::from_slice(&queue, &[1, 2, 3])?;
    // SAFETY: the kernel touches one element for each item, and its annotation gives as many items.
    let program = unsafe { Program::build(&queue, &ocl_core_ext::Source::new(source), "") }?;
    let twice = program.kernel("twice")?;
    let mut call = twice.call();
    call.set("y", &mut y)?;
    call.launch()?;
    assert_eq!(y.to_vec()?, [2, 4, 6]);
    Ok(())
}

#[test]
fn a_neighbours_pragma_or_name_affects_no_kernel() -> Result<()> {
    let (queue, text) = (queue(), include_str!("neighbours.cl"));
    let mut x = Buffer::from_slice(&queue, &[5.0f32; 4])?;
    innocent::Innocent::new(&queue)?
        .args(&mut x)
        .run(1, [3], [2], true)?;
    beside_unsafe::Other::new(&queue)?
        .args(&mut x)
        .run(1, [1], [2], true)?;
    assert_eq!(x.to_vec()?, [1.0, 0.0, 0.0, 5.0]);
    assert_eq!(analyse(text).errors, []);
    let calls_it = analyse(&kernel(
        "int work_group_twice(int v) { return 2 * v; } § a[work_group_twice(x)] = 0;",
    ));
    assert_eq!(calls_it.kernels[0].contract.rounding, Rounding::Guarded);
    Ok(())
}

kernels!(mod part, only = ["good"], source = "
    typedef struct { int value; } wrapped;
    constant wrapped seven = { 7 };
    int no_device_builds(void) { return __builtin_no_such_thing(); }
    kernel void bad(global int *p) { *p = no_device_builds(); }
    _Static_assert(sizeof(wrapped) == 4, \"it is one int\");
    kernel void good(global int *p) { *p = seven.value; }");

#[test]
fn a_neighbour_that_the_device_cannot_build_is_left_out() -> Result<()> {
    let queue = queue();
    let mut p = Buffer::<i32>::zeros(&queue, 1)?;
    part::Good::new(&queue)?.args(&mut p).run_task(true)?;
    assert_eq!(p.to_vec()?, [7]);
    Ok(())
}

#[test]
fn checked_and_unsafe_kernels_that_share_functions_all_see_the_size_asked_for() -> Result<()> {
    kernels!(mod checked = "tests/checked/sized.cl", unsafe = ["inner"]);
    let queue = queue();
    let mut p = Buffer::<i32>::zeros(&queue, 8)?;
    checked::Outer::new(&queue)?
        .args(&mut p)
        .run(1, [7], [4], true)?;
    checked::Inner::new(&queue)?
        .args(&mut p)
        .run(1, [3], [4], true)?;
    assert_eq!(p.to_vec()?, [2, 2, 2, 6, 6, 6, 6, 0]);
    for unchecked in [vec![], vec!["outer".into()]] {
        let unit = analyse_with(
            include_str!("sized.cl"),
            Settings {
                unchecked,
                ..Settings::default()
            },
        );
        assert_eq!(
            (
                unit.errors,
                unit.driver.appendix.matches("void ocl_ext_guard_").count()
            ),
            (vec![], 2)
        );
    }
    Ok(())
}

#[test]
fn literals_keep_their_spelling_and_operators_stay_apart() {
    let body = "float f = 0x1.fffffep+127f + 1.00000001e-45F; a[u - -u + +n - --u] = n & *in; a[*in + 0xEu + 0xE + 1] = (int2)(n, m).y;";
    let unit = analyse(&kernel(body));
    assert_eq!(unit.errors, []);
    for piece in [
        "0x1.fffffep+127f",
        "1.00000001e-45F",
        "u - -u + +n - --u",
        "n & *in",
        "+ 0xEu + 0xE +",
        "((int2)(n,",
    ] {
        assert!(
            unit.driver.body.contains(piece),
            "{piece} in {}",
            unit.driver.body
        );
    }
}

#[test]
fn a_vendors_group_operation_gets_no_guard() {
    for (body, rounding) in [
        ("qcom_sub_group_shuffle_xor(n, 1);", Rounding::Grouped),
        ("__builtin_amdgcn_s_barrier();", Rounding::Grouped),
        ("asm volatile(\"bar.sync 0;\");", Rounding::Grouped),
        (
            "__asm__(\"add.s32 %0, %0, 1;\" : \"+r\"(n));",
            Rounding::Guarded,
        ),
    ] {
        let unit = analyse_with(
            &kernel(body),
            Settings {
                unchecked: vec!["k".into()],
                ..Settings::default()
            },
        );
        assert_eq!(unit.kernels[0].contract.rounding, rounding, "{body}");
    }
}

#[test]
fn guards_need_no_long_on_an_embedded_device() -> Result<()> {
    kernels!(unsafe mod embedded, source = "
    #define __EMBEDDED_PROFILE__ 1
    #undef cles_khr_int64
    #undef __opencl_c_int64
    kernel void size(global int *p) { p[get_global_id(0)] = get_global_size(0); }");
    let queue = queue();
    let mut p = Buffer::<i32>::zeros(&queue, 4)?;
    embedded::Size::new(&queue)?
        .args(&mut p)
        .run(1, [3], [2], true)?;
    assert_eq!(p.to_vec()?, [3, 3, 3, 0]);
    Ok(())
}

#[test]
fn a_cast_to_a_vector_keeps_its_whole_operand_when_that_is_rewritten() {
    crate::canaries::assert_gives(&[
        (
            &[5, 5],
            "vstore2(convert_int2((char2)as_char4(n << 8).y), 0, a);",
        ),
        (
            &[3, 3],
            "local int cells[2]; cells[x & 1] = m; barrier(CLK_LOCAL_MEM_FENCE); vstore2((int2)cells[1], 0, a);",
        ),
        (&[7, 7], "vstore2((int2)in[in[4] + 12], 0, a);"),
    ]);
}
