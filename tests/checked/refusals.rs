//! What is refused at compile time, and in which words.

use ocl_core_ext_compiler::Settings;
use ocl_core_ext_compiler::contract::Question;

use crate::canaries::assert_gives;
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
fn a_barrier_that_cannot_be_made_to_wait_for_all() {
    assert_refused(
        "only some items",
        &[
            "int wait(void) { barrier(CLK_LOCAL_MEM_FENCE); return 1; } § x && wait();",
            "switch (x) { case 0: if (n) { case 1: barrier(CLK_LOCAL_MEM_FENCE); } }",
            "again: barrier(CLK_LOCAL_MEM_FENCE); if (x-- > 0) goto again;",
        ],
    );
}

#[test]
fn a_jump_out_of_the_head_of_a_loop_or_a_switch() {
    let heads = [
        "for (int t = JUMP; t < 1; t++);",
        "for (int t = 0; t < JUMP; t++);",
        "for (int t = 0; t < 1; t += JUMP);",
        "while (!JUMP);",
        "do ; while (!JUMP);",
        "switch (JUMP) { default:; }",
    ];
    for head in heads {
        let body = |jump| {
            let head = head.replace("JUMP", &format!("({{ if (in[0]) {jump}; 1; }})"));
            format!("for (int j = 0; j < n; j++) {{ {head} }} out:;")
        };
        for jump in ["break", "continue", "goto out", "return"] {
            assert_refused("leaves the head", &[&body(jump)]);
        }
        assert_eq!(analyse(&kernel(&body("for (;;) break"))).kernels.len(), 1);
    }
}

#[test]
fn a_constant_has_at_most_six_conversions_from_floats_within_each_other() {
    let nested = |depth| format!("{}3{}", "(int)(0.5f + ".repeat(depth), ")".repeat(depth));
    let forms = |value: String| {
        [
            format!("const int c = {value}; a[0] = c;"),
            format!("constant int c[] = {{1, {value}}}; § a[0] = c[1];"),
        ]
    };
    for body in forms(nested(6)) {
        assert_gives(&[(&[3], &body)]);
    }
    for body in forms(nested(7)) {
        assert_refused("more than 6 conversions", &[&body]);
    }
    assert_gives(&[(&[3], &format!("int c = {}; a[0] = c;", nested(20)))]);
}

#[test]
fn only_a_typedef_gives_a_result_lanes() {
    let lanes = "__attribute__((ext_vector_type(4)))";
    assert_refused(
        "`ext_vector_type` on a function",
        &[
            &format!("int {lanes} f(int i) {{ return i; }} § a[sizeof(f(0))] = 1;"),
            &format!("global int {lanes} *f(global void *p) {{ return p; }} § f(a)[15] = 1;"),
        ],
    );
}

/// PoCL's compiler crashes on these.
#[test]
fn a_loop_with_two_ways_in_needs_a_kernel_without_a_barrier() {
    for looped in [
        "switch (x & 1) { case 0: do { a[0]++; case 1: a[1]++; } while (--m > 0); }",
        "if (x & 1) goto in; while (--m > 0) { a[0]++; in: a[1]++; }",
        "if (x & 1) goto in; again: a[0]++; in: a[1]++; if (--m > 0) goto again;",
        "if (x & 1) { again: a[0]++; } a[1]++; if (--m > 0) goto again;",
        "switch (x & 1) { case 0: again: a[0]++; case 1: a[1]++; if (--m > 0) goto again; }",
        "if (x & 1) goto in; a[0]++; again: in: a[1]++; if (--m > 0) goto again;",
        "switch (x & 1) { case 0: a[0]++; again: case 1: a[1]++; if (--m > 0) goto again; }",
    ] {
        assert!(analyse(&kernel(looped)).errors.is_empty(), "{looped}");
        let body = format!("barrier(CLK_LOCAL_MEM_FENCE); {{ {looped} }}");
        assert_refused("the middle of this loop", &[&body]);
    }
}

#[test]
fn jumps_to_the_start_of_a_loop_and_within_it_may_follow_a_barrier() {
    let body = "barrier(CLK_LOCAL_MEM_FENCE); {
        if (x & 1) goto again;
        a[0]++;
        again: if (x & 2) goto next;
        while (n--) { if (x & 4) goto last; switch (x) { case 0: a[1]++; } last: a[2]++; }
        next: if (--m > 0) goto again;
    }";
    assert!(analyse(&kernel(body)).errors.is_empty());
}

#[test]
fn a_write_to_what_is_only_for_reading() {
    assert_refused(
        "it is `const`",
        &[
            "((global int *)in)[x] = 0;",
            "atomic_inc((global int *)in);",
            "//@ in a § a[x] = 0;",
            "const int i = n; *(int *)&i = 0;",
        ],
    );
}

#[test]
fn pointers_that_could_point_anywhere() {
    assert_refused(
        "made from an integer",
        &["*(global int *)((size_t)a + 4) = 0;"],
    );
    assert_refused(
        "may outlast",
        &[
            "int *f(void) { int i = 0; return &i; } § a[*f()] = 0;",
            "int *p; { int i = 0; p = &i; } *p = 1;",
            "int *p; switch (1) { case 1: { int i = 0; p = &i; break; } } *p = 1;",
        ],
    );
    assert_refused("is not private", &["int *local t[1]; t[0] = &x;"]);
    assert_refused("escapes", &["global int *p = a; *(long *)&p = 0; *p = 0;"]);
}

#[test]
fn each_place_that_needs_unsafe_is_named() {
    let unit = analyse(&kernel(
        "void f(void) { __asm__(\"nop\"); } §\nf();\n__asm__(\"nop\");\n__asm__(\"nop\");",
    ));
    let places: Vec<_> = unit
        .errors
        .iter()
        .map(|error| {
            ["k.cl:1:", "k.cl:6:", "k.cl:7:"]
                .iter()
                .position(|at| error.rendered.contains(at))
        })
        .collect();
    assert_eq!(places, [Some(0), Some(1), Some(2)]);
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
            "__asm__(\"nop\");",
            "static int calls; calls++;",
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
fn a_variable_that_its_own_initializer_uses() {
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
    let source = kernel("#ifdef __NVPTX__\n__asm__(\"nop\");\n#endif");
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
fn work_past_the_provers_limit_is_left_to_the_device() {
    let doubling = (1..40).map(|level| {
        format!(
            "void f{level}(global int *a) {{ f{0}(a); f{0}(a); }}\n",
            level - 1
        )
    });
    let body = format!(
        "void f0(global int *a) {{ a[1] = 0; }}\n{} § f39(a);",
        doubling.collect::<String>()
    );
    let unit = analyse(&kernel(&body));
    assert_eq!(unit.errors, []);
    assert!(unit.kernels[0].contract.checks.as_ref().unwrap().can_fail());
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
