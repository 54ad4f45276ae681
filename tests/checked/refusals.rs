//! What is refused at compile time, and in which words.

use ocl_core_ext_compiler::Settings;
use ocl_core_ext_compiler::contract::Question;

use crate::rig::{analyse, analyse_with, kernel};

#[track_caller]
fn assert_refused(words: &str, bodies: &[&str]) {
    for body in bodies {
        let unit = analyse(&kernel(body));
        assert!(
            unit.kernels.is_empty() && unit.refusals.len() == 1,
            "{body}: {:?}",
            unit.errors
        );
        let message = &unit.errors[0].rendered;
        assert!(
            message.contains(words) && message.contains("`unsafe`"),
            "{body}\n{message}"
        );
    }
}

#[test]
fn an_index_from_memory_without_a_limit_on_both_sides() {
    assert_refused(
        "comes from memory, a float",
        &[
            "a[in[x]] = 0;",
            "a[(uint)in[x]] = 0;",
            "int i = in[x]; if (i < n) a[i] = 0;",
            "a[in[x] % n] = 0;",
            "a[(char)in[x]] = 0;",
            "a[(int)(x * 0.5f)] = 0;",
            "a[(long)in[x] * n] = 0;",
            "a[atomic_inc(a)] = 0;",
        ],
    );
}

#[test]
fn a_guard_on_one_load_says_nothing_of_the_next() {
    assert_refused(
        "comes from memory",
        &[
            "if (in[x] >= 0 && in[x] < n) a[in[x]] = 0;",
            "a[0] = 1; a[a[0]] = 0;",
            "local int i; i = 1; a[i] = 0;",
        ],
    );
}

#[test]
fn a_range_that_no_ordinary_launch_fits() {
    assert_refused(
        "no ordinary launch",
        &[
            "a[-1] = 0;",
            "a[x + 3000000000u] = 0;",
            "int t[4]; t[4] = 0;",
            "a[-x] = 0;",
            "((global int *)0)[x] = 0;",
        ],
    );
    assert_refused(
        "divisible by 16",
        &[
            "*(global int4 *)(a + x) = 0;",
            "*(global int4 *)(a + 1) = 0;",
            "int t[4]; *(int4 *)t = 0;",
        ],
    );
}

#[test]
fn signed_overflow_or_division_by_zero_that_an_index_depends_on() {
    assert_refused(
        "may overflow",
        &[
            "a[(in[x] + 1) & 3] = 0;",
            "int i = in[x] * 4; if (i >= 0 && i < n) a[i] = 0;",
            "a[in[x] + in[y] > 0] = 0;",
            "int i = 0; while (in[0]) i++; a[i & 3] = 0;",
            "a[0] = in[0] + 1; a[a[0] & 3] = 0;",
            "int v = in[x]; if (v + 1 < v) a[-1] = 0;",
        ],
    );
    assert_refused(
        "may be 0",
        &["a[(u / in[x]) & 3] = 0;", "a[u % (uchar)in[x]] = 0;"],
    );
}

#[test]
fn an_index_that_depends_on_an_uninitialised_variable() {
    assert_refused(
        "uninitialised",
        &[
            "int i; a[i & 3] = 0;",
            "int i; if (x < n) i = x; a[i] = 0;",
            "int t[4]; t[0] = 0; a[t[y] & 3] = 0;",
            "int2 p; p.x = 0; a[p.y > 0] = 0;",
            "float f; if (x) f = 1; a[(int)f & 255] = 0;",
            "local int t[4]; a[t[0] & 3] = 0;",
            "int f(int i) { if (i) return 1; } § a[f(x) & 1] = 0;",
            "int i; if (i) return;",
        ],
    );
    assert_refused("neither 0 nor 1", &["a[((global const bool *)in)[x]] = 0;"]);
}

#[test]
fn a_barrier_that_only_some_items_reach() {
    assert_refused(
        "only some items",
        &[
            "if (x < n) barrier(CLK_LOCAL_MEM_FENCE);",
            "if (x >= n) return; barrier(CLK_LOCAL_MEM_FENCE);",
            "for (int i = x; i < n; i++) barrier(CLK_LOCAL_MEM_FENCE);",
            "for (int i = 0; i < n; i++) { barrier(CLK_LOCAL_MEM_FENCE); if (i == x) break; }",
            "for (int i = 0; i < n; i++) { if (i == x) continue; barrier(CLK_LOCAL_MEM_FENCE); }",
            "for (int i = 0; i < n; i++) if (i == x) return; barrier(CLK_LOCAL_MEM_FENCE);",
            "int k = 0; for (int i = 0; i < x; i++) k = 1; if (k) barrier(CLK_LOCAL_MEM_FENCE);",
            "float f = x ? 1.0f : 2.0f; if (f > 1.5f) barrier(CLK_LOCAL_MEM_FENCE);",
            "if (in[0]) barrier(CLK_LOCAL_MEM_FENCE);",
            "int wait(void) { barrier(CLK_LOCAL_MEM_FENCE); return 1; } § x && wait();",
            "switch (x) { case 0: barrier(CLK_LOCAL_MEM_FENCE); }",
        ],
    );
}

#[test]
fn a_barrier_that_the_whole_group_reaches_or_misses_is_accepted() {
    for body in [
        "if (get_group_id(0) >= n) return; barrier(CLK_LOCAL_MEM_FENCE);",
        "for (int i = x; i < n; i++) if (in[i]) break; barrier(CLK_LOCAL_MEM_FENCE);",
        "void put(global int *p, int i) { if (i) return; *p = 0; } § put(a, x); barrier(CLK_LOCAL_MEM_FENCE);",
    ] {
        assert_eq!(analyse(&kernel(body)).errors, []);
    }
}

#[test]
fn a_write_to_what_is_only_for_reading() {
    assert_refused(
        "it is `const`",
        &[
            "((global int *)in)[x] = 0;",
            "atomic_inc((global int *)in);",
            "vstore2((int2)(0), 0, (global int *)(x ? a : in));",
            "//@ in a § a[x] = 0;",
            "const int i = n; *(int *)&i = 0;",
        ],
    );
}

#[test]
fn a_pointer_that_may_be_null() {
    assert_refused(
        "may be null",
        &[
            "global int *p = x ? NULL : a; *p = 0;",
            "global int *p = x ? NULL : a; if (!p) *p = 0;",
            "global int *p = x ? NULL : a; p++; if (p) *p = 0;",
            "global int *p = x ? NULL : a; for (int i = 0; i < n; i++) { if (p) *p = 0; p++; }",
            "global int *p = a; for (int i = 0; i < n; i++) { *p = 0; p = NULL; }",
            "global int *p = x ? NULL : a; if (p) for (int i = 0; i < n; i++) { *p = 0; p = y ? NULL : a; }",
        ],
    );
    assert_refused(
        "operands of these types",
        &["global void *none = 0; *(global int *)((x ? none : a) + 1) = 0;"],
    );
}

#[test]
fn pointers_that_cannot_be_followed() {
    assert_refused(
        "cannot tell what this pointer",
        &[
            "*(global int *)((size_t)a + 4) = 0;",
            "global int *t[2] = {a, a}; *t[x & 1] = 0;",
        ],
    );
    assert_refused(
        "escape",
        &[
            "int *f(void) { int i = 0; return &i; } § a[*f()] = 0;",
            "int *p; { int i = 0; p = &i; } *p = 1;",
            "int *p; switch (1) { case 1: { int i = 0; p = &i; break; } } *p = 1;",
            "int *local t[1]; t[0] = &x;",
            "global int *p = a; *(long *)&p = 0; *p = 0;",
        ],
    );
    let through_generic = kernel("*(local int *)(int *)a = 0;");
    let options = "-cl-std=CL2.0".into();
    let unit = analyse_with(
        &through_generic,
        Settings {
            options,
            ..Settings::default()
        },
    );
    assert!(unit.refusals[0].reason.contains("another address space"));
}

#[test]
fn a_variable_used_as_another_type_has_no_known_value() {
    assert_refused(
        "cannot prove",
        &[
            "int i = 0; *(char *)&i = 9; a[i] = 0;",
            "union { int3 v; int t[4]; } both; both.t[3] = 0; both.v = 0; a[both.t[3]] = 0;",
        ],
    );
}

#[test]
fn private_arrays_that_would_overflow_a_drivers_stack() {
    assert_refused("more than 1 MiB", &["int t[1 << 20]; t[x] = 0;"]);
}

#[test]
fn what_is_not_modelled() {
    assert_refused(
        "does not model",
        &[
            "goto end; end: return;",
            "__asm__(\"nop\");",
            "prefetch(in, 100);",
            "printf(\"%d\", x);",
            "local int t[4]; event_t e = async_work_group_copy(t, in, 4, 0);",
            "x = ({ 1; });",
            "vstore4((int4)(0), 0, (global char *)a);",
            "static int calls; calls++;",
            "switch (x) { case 0: if (y) { case 1: return; } }",
            "void end(int *p) { p[9] = 0; } § int i __attribute__((cleanup(end))) = 0;",
            "__attribute__((pure)) int f(int *p) { return *p = 0; } § f(&x);",
            "#pragma clang attribute push (__attribute__((cold)), apply_to = function)\n§",
        ],
    );
    assert_refused(
        "is recursive",
        &["int f(int i) { return i ? f(i - 1) : 0; } § a[f(x)] = 0;"],
    );
    assert_refused("has no body", &["void f(global int *p); § f(a);"]);
    assert_refused("a compiler may have it", &["a[__WARP] = 0;"]);
}

#[test]
fn a_result_that_depends_on_the_order_of_evaluation() {
    assert_refused(
        "order that C leaves open",
        &[
            "a[x] = x++;",
            "x = x++;",
            "int f(int *p) { return *p = 0; } § a[f(&x) + x] = 0;",
        ],
    );
    assert_refused(
        "its own initializer",
        &["int f(int *p) { return p[1] = 99; } § int t[2] = {f(t)}; a[t[1]] = 0;"],
    );
}

#[test]
fn what_could_make_the_driver_build_other_code() {
    assert_refused(
        "name of a built-in",
        &["int min(int a, int b) { return a; } § a[min(x, n)] = 0;"],
    );

    let with = |options: &str| {
        analyse_with(
            &kernel("a[x] = 0;"),
            Settings {
                options: options.into(),
                ..Settings::default()
            },
        )
    };
    assert_eq!(with("-cl-fast-relaxed-math -D N=4").errors, []);
    assert!(
        with("-include other.h").errors[0]
            .rendered
            .contains("the build option `-include`")
    );
}

#[test]
fn an_array_as_long_as_a_pointer_needs_the_device_to_confirm_that_size() {
    for bound in ["local int *", "struct { int *p; }"] {
        let source = kernel(&format!("char t[sizeof({bound})]; t[x & 7] = 1;"));
        let unit = analyse(&source);
        assert_eq!(unit.errors, []);
        let mut answers = unit.questions;
        answers.retain(|question| question.condition.contains("__local char *"));
        answers[0].answer = false;
        let settings = Settings {
            answers,
            ..Settings::default()
        };
        assert_eq!(analyse_with(&source, settings).refusals.len(), 1);
    }
}

#[test]
fn the_branch_that_a_device_takes_is_the_one_that_is_checked() {
    let source = kernel("#ifdef __NVPTX__\na[in[x]] = 0;\n#endif");
    let answers = analyse(&source).questions;
    assert_eq!(analyse(&source).errors, []);
    let conditions: Vec<_> = answers
        .iter()
        .map(|question| &*question.condition)
        .collect();
    assert_eq!(conditions, ["defined(__NVPTX__)", "sizeof(size_t) == 8"]);
    for question in answers {
        let settings = Settings {
            answers: vec![Question {
                answer: !question.answer,
                ..question
            }],
            ..Settings::default()
        };
        assert_eq!(analyse_with(&source, settings).refusals.len(), 1);
    }
}

#[test]
fn one_kernel_can_be_left_out_and_the_others_stay_checked() {
    let source = kernel("kernel void raw(global int *p) { __asm__(\"nop\"); } § a[x] = 0;");
    let unit = analyse_with(
        &source,
        Settings {
            unchecked: vec!["raw".into()],
            ..Settings::default()
        },
    );
    let checked: Vec<_> = unit
        .kernels
        .iter()
        .map(|kernel| kernel.contract.bounds.is_some())
        .collect();
    assert_eq!((checked, unit.errors), (vec![false, true], vec![]));
}

#[test]
fn work_past_the_limit_is_refused() {
    let doubling =
        (1..40).map(|level| format!("void f{level}(void) {{ f{0}(); f{0}(); }}\n", level - 1));
    assert_refused(
        "at its limit of",
        &[&format!(
            "void f0(void) {{}}\n{} § f39();",
            doubling.collect::<String>()
        )],
    );
}

#[test]
fn nesting_is_refused_before_it_overflows_a_small_stack() {
    let calls: String = (1..500)
        .map(|level| format!("int f{level}(int i) {{ return f{}(i); }}\n", level - 1))
        .collect();
    let around = |open: &str, inner: &str, close: &str, depth| {
        [&open.repeat(depth), inner, &close.repeat(depth)].concat()
    };
    let mut bodies = vec![format!(
        "int f0(int i) {{ return i; }}\n{calls} § a[f499(x)] = 0;"
    )];
    for depth in [30, 97, 195, 5000] {
        bodies.extend([
            format!("a[{}] = 0;", around("(", "x", ")", depth)),
            format!("a[{}] = 0;", around("min(y, ", "x", ")", depth)),
            format!("a[{}] = 0;", around("x ? 0 : ", "x", "", depth)),
            format!("a[{}] = 0;", around("(in[", "x", "] & 1)", depth)),
            format!("a[{}] = 0;", around("sizeof(char[", "1", "])", depth)),
            format!("a[{}] = 0;", around("(int){", "x", "}", depth)),
            format!("a[{}] = 0;", around("({ ", "x", "; })", depth)),
            format!("{} s;", around("struct { ", "int", " t; }", depth)),
            around("{", "a[x] = 0;", "}", depth),
            around("switch (x) { case 0: ", "a[x] = 0;", "}", depth),
            around("if (x) ", "a[x] = 0;", "", depth),
            around("for (; n;) ", "a[x] = 0;", "", depth),
            format!("{} a[x] = 0;", "x = x / 2 + y;".repeat(depth)),
            format!("{} a[x] = 0;", "if (x > n) x -= y;".repeat(depth)),
        ]);
    }
    let run = move || {
        bodies
            .iter()
            .map(|body| analyse(&kernel(body)))
            .collect::<Vec<_>>()
    };
    let units = std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
    assert!(units[0].refusals[0].reason.contains("nests deeper"));
    assert!(
        units
            .iter()
            .all(|unit| unit.kernels.len() + unit.refusals.len() == 1)
    );
}
