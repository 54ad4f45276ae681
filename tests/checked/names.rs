//! Names that mean something else to a driver, or to the text that the passes write.

use ocl_core_ext::*;

use crate::canaries::assert_gives;
use crate::rig::assert_refused;
use crate::rig::queue;

/// PoCL's header has these macros.
#[test]
fn a_name_may_be_a_macro_of_the_driver() {
    assert_gives(&[
        (
            &[1],
            "int (__IF_INT64)(int c) { return 0; } § a[__IF_INT64(100)] = 1;",
        ),
        (
            &[0, 1],
            "struct { int IMG_RO_AQ; int v; } s = {100, 1}; a[s.v] = 1;",
        ),
        (
            &[1],
            "int f(int CLANG_HAS_RW_IMAGES) { return CLANG_HAS_RW_IMAGES + 100; } § a[f(-100)] = 1;",
        ),
    ]);
}

#[test]
fn a_name_may_be_a_keyword_of_the_driver() {
    assert_gives(&[(
        &[0, 1],
        "struct { unsigned __int128; int _Complex; int v; } s = {100, 100, 1}; a[s.v] = 1;",
    )]);
}

/// A compiler clears the array by a call of `memset`.
#[test]
fn a_function_may_have_the_name_of_one_that_a_compiler_calls() {
    let body = "__attribute__((noinline)) void memset(global int *p, int v, long i) { p[i * 1000000] = v; } §
        memset(a, n, m - 3); int t[500] = {0}; t[in[9] & 255] = 1; a[1] = t[in[6] & 3];";
    assert_gives(&[(&[5, 1], body), (&[5, 1], &format!("static {body}"))]);
}

#[test]
fn a_function_may_have_the_name_of_a_lane_an_attribute_or_advice() {
    assert_gives(&[(
        &[5, 3],
        "int hi(int2 v) { return v.hi; } int enable(int v) { return v; } int packed(void) { return 0; }
        struct __attribute__((packed)) S { char c; int i; }; §
        a[0] = sizeof(struct S) + packed();
        #pragma clang loop unroll(enable)
        for (int i = 0; i < n; i++) a[1] = enable(hi((int2)(n, m)));",
    )]);
}

#[test]
fn a_variable_may_hide_the_type_in_which_a_sum_wraps() {
    assert_gives(&[(
        &[4, 100],
        "int uint = 100, w = in[9]; a[0] = +w + 1; a[1] = uint;",
    )]);
}

/// A tested address is cast to `atomic_int *`, and eight bytes would be written there.
#[test]
fn a_block_gives_no_other_meaning_to_an_atomic_type() {
    assert_refused(
        "hides a built-in type",
        &["typedef atomic_long atomic_int; a[0] = sizeof(atomic_int);"],
    );
}

/// The guard's text resets the second pragma with `off`.
#[test]
fn a_function_may_have_the_name_of_a_setting_of_a_pragma() -> Result<()> {
    let source = Source::new(
        "int enable(int v) { return v + 1; } int off(int v) { return v * 2; }
        #pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
        #if __clang_major__ >= 11
        #pragma clang fp reassociate(on)
        #endif
        kernel void k(global int *a) { a[get_global_id(0)] = enable(off(2)); }",
    );
    let queue = queue();
    let k = Program::build_checked(&queue, &source, "-Werror")?.kernel("k")?;
    let mut a = Buffer::<i32>::zeros(&queue, 1)?;
    let mut call = k.call();
    call.set("a", &mut a)?;
    call.run(1, [1], [1], true)?;
    assert_eq!(a.to_vec()?, [5]);
    Ok(())
}

#[test]
fn a_function_that_an_unsafe_kernel_shares_may_have_the_name_of_a_macro() -> Result<()> {
    kernels!(mod m, unsafe = ["vouched"], source = "
        int scaled(int v, int by) { return v * by; }
        #define scaled(v) scaled(v, 3)
        kernel void checked(global int *a) { a[get_global_id(0)] = scaled(2); }
        kernel void vouched(global int *a) { a[get_global_id(0)] += scaled(get_global_size(0)); }");
    let queue = queue();
    let mut a = Buffer::<i32>::zeros(&queue, 4)?;
    let (checked, vouched) = (m::Checked::new(&queue)?, m::Vouched::new(&queue)?);
    checked.args(&mut a).run(1, [3], [2], true)?;
    vouched.args(&mut a).run(1, [1], [2], true)?;
    assert_eq!(a.to_vec()?, [9, 6, 6, 0]);
    Ok(())
}

#[test]
fn advice_on_a_loop_declares_nothing() {
    let looped = |pragma| {
        format!(
            "enum {{ N = 1 }}; struct S {{ int v; }}; §\n#pragma {pragma}\nfor (int i = 0; i < 2; i++) a[N * sizeof(struct S) / 4] = 1;"
        )
    };
    assert_gives(&[
        (&[0, 1], &looped("unroll sizeof(enum { N = 1000 })")),
        (
            &[0, 1],
            &looped("clang loop unroll_count(sizeof(struct S { int v[1000]; }))"),
        ),
    ]);
}

/// A driver's `CHAR_MAX` stands for `SCHAR_MAX`.
#[test]
fn a_macro_of_the_compiler_cannot_be_declared_even_if_it_is_never_used() {
    assert_refused(
        "also one of the compiler's macros",
        &[
            "int SCHAR_MAX = 1000; a[CHAR_MAX - 127] = 1;",
            "enum { SCHAR_MIN = 1000 }; § a[CHAR_MIN + 128] = SCHAR_MIN;",
        ],
    );
}

/// Intel's driver clears and copies by the first two, and PoCL 3 prints by the last.
#[test]
fn a_kernel_may_have_the_name_of_a_function_that_a_compiler_calls() -> Result<()> {
    let queue = queue();
    for name in ["memset", "memcpy", "__pocl_printf"] {
        let source = Source::new(format!(
            r#"kernel void {name}(global int *a) {{
                struct {{ int t[500]; }} s = {{0}}, r;
                s.t[a[0] & 255] = 1; r = s; r.t[a[1] & 255] += 4;
                printf("%.0d", a[0]);
                a[1] = r.t[a[0] & 3] + s.t[a[1] & 7];
            }}"#
        ));
        let k = Program::build_checked(&queue, &source, "")?.kernel(name)?;
        let mut a = Buffer::<i32>::zeros(&queue, 2)?;
        let mut call = k.call();
        call.set("a", &mut a)?;
        call.run(1, [1], [1], true)?;
        assert_eq!(a.to_vec()?, [0, 6], "{name}");
    }
    Ok(())
}

#[test]
fn a_checked_kernel_never_calls_the_memset_of_an_unsafe_one() -> Result<()> {
    kernels!(mod m, unsafe = ["vouched"], source = "
        __attribute__((noinline)) void memset(global int *p, int v, long i) { p[i * 1000000] = v; }
        kernel void vouched(global int *a) { memset(a, 3, a[1]); }
        kernel void checked(global int *a) { int t[500] = {0}; t[a[0] & 255] = 1; a[1] = t[a[0] & 3]; }");
    let queue = queue();
    let mut a = Buffer::<i32>::zeros(&queue, 2)?;
    m::Vouched::new(&queue)?.args(&mut a).run_task(true)?;
    m::Checked::new(&queue)?.args(&mut a).run_task(true)?;
    assert_eq!(a.to_vec()?, [3, 1]);
    Ok(())
}

#[test]
fn neither_a_pragma_nor_a_refused_kernel_keeps_a_name_from_being_changed() {
    assert_gives(&[
        (
            &[5, 1],
            "#pragma unroll memset
            __attribute__((noinline)) void memset(global int *p, int v, long i) { p[i * 1000000] = v; } §
            memset(a, n, m - 3); int t[500] = {0}; t[in[9] & 255] = 1; a[1] = t[in[6] & 3];",
        ),
        (
            &[1],
            r#"kernel void __int128(void) { asm(""); } struct S { unsigned __int128; int v; }; §
            a[(sizeof(struct S) - 8) * 100] = 1;"#,
        ),
    ]);
}
