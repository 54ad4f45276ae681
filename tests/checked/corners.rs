//! The corners of C, and of drivers' compilers, where a kernel could do other than it seems to.

use ocl_core_ext::{Buffer, Program, Result, Source, args, kernels};

use ocl_core_ext_compiler::Settings;

use crate::canaries::{assert_faults, assert_gives};
use crate::rig::{
    analyse, analyse_with, arguments, assert_needs, assert_refused, assert_tested, check,
    contract_of, kernel, queue,
};

#[test]
fn a_float_becomes_an_integer_of_its_types_range() {
    assert_needs(&[
        (256, "a[(uchar)(in[x] * 0.5f)] = 1;"),
        (5, "ushort i = in[x] * 0.5f; if (i < n) a[i] = 1;"),
        (256, "uchar i = 0; i += in[x] * 0.5f; a[i & 255] = 1;"),
        (256, "a[convert_uchar4((float4)(in[x])).y] = 1;"),
        (256, "a[convert_char_rte(in[x] * 0.5f) + 128] = 1;"),
        (256, "a[convert_uchar_sat(in[x] * 0.5f)] = 1;"),
        (256, "a[(uchar)(int)(in[x] * 0.5f)] = 1;"),
        (10, "a[x] = (uchar)(in[x] * 0.5f);"),
    ]);
}

#[test]
fn a_stored_truth_answers_for_the_arithmetic_in_its_tests() {
    let contract = contract_of(&kernel(
        "int ok = 0; if (in[0] * 2 > 0) { if (x + m < n) ok = 1; } if (y < 2) { if (ok) a[x] = 1; }",
    ));
    assert_eq!(check(&contract, &arguments(2, [5, 3, 0])), Ok(()));
    let wraps = check(&contract, &arguments(2, [5, i32::MAX.into(), 0]));
    assert!(wraps.unwrap_err().contains("signed arithmetic"));
}

#[test]
fn a_truth_that_may_be_undefined_says_nothing_of_the_tests_that_chose_it() {
    assert_needs(&[
        (10, "int ok = x < n ? 1 : 5 % 0; if (ok) a[x] = 1;"),
        (
            10,
            "int v = in[0], ok = x < n; if (ok + 1 + v - v - 1) a[x] = 1;",
        ),
        (5, "bool ok = x < n && in[0] + in[1] > 0; if (ok) a[x] = 1;"),
    ]);
}

#[test]
fn a_variable_behind_two_restrict_pointers_has_no_sure_value() {
    assert_tested(&[
        "int f(int *restrict p, int *q) { *p = 1000; *q = 0; return *p; } § int i; a[f(&i, &i)] = 1;",
        "typedef int *restrict P; struct S { int *q; };
            int f(P p, struct S s) { *p = 1000; *s.q = 0; return *p; } §
            int i; struct S s = {&i}; a[f(&i, s)] = 1;",
    ]);
    assert_needs(&[(
        8,
        "void f(int *restrict p, int *restrict q) { *p = 3; *q = 4; } § int i, j; f(&i, &j); a[i + j] = 1;",
    )]);
}

#[test]
fn a_promise_within_a_parameters_brackets_is_refused() {
    assert_refused(
        "within an array's brackets",
        &[
            "void f(global int *a, global int p[static 1]) { if (p) a[1000] = 1; } § f(a, 0);",
            "void f(int p[const restrict 1]) {} § f(&n);",
        ],
    );
}

#[test]
fn a_local_argument_has_only_the_alignment_and_the_rights_that_its_parameter_states() {
    let analysed = |before: &str, pointee: &str, body: &str| {
        analyse(&format!(
            "{before} kernel void k(local {pointee} *t) {{ {body} }}"
        ))
    };
    let is_tested = |before, pointee, body| {
        analysed(before, pointee, body).kernels[0]
            .contract
            .checks
            .is_some()
    };
    let loose = "typedef int4 U __attribute__((aligned(4)));";
    assert!(is_tested(loose, "U", "*(local int4 *)t = 1;"));
    assert!(!is_tested(loose, "U", "*(local int *)t = 1;"));
    let strict = "struct __attribute__((aligned(1024))) S { int i; };";
    assert!(is_tested(strict, "struct S", "t->i = 1;"));
    assert!(
        analysed("", "const int", "*(local int *)t = 1;").refusals[0]
            .reason
            .contains("it is `const`")
    );
}

/// Clang picks the forms that write 16 and 8 bytes, and only warns of the pointer.
#[test]
fn an_argument_that_picks_a_wider_form_than_the_pointer_has_is_tested_at_that_width() {
    let wider = ["atom_xchg((global float *)a + 15, 1L);"];
    // Intel's compiler refuses the conversion of that pointer.
    match crate::rig::is_intel() {
        true => assert_tested(&wider),
        false => assert_faults("wrote `a[16]`", &wider),
    }
    // NVIDIA's compiler finds these calls ambiguous, so they are not launched.
    assert_tested(&[
        "remquo(1.0f, (float4)(2), a);",
        "volatile float c; sincos(M_PI * x, &c);",
        "volatile float c; fract(ldexp((double)x, 1.0f), &c);",
    ]);
    assert_needs(&[
        (4, "remquo((float4)(2), 1.0f, (global int4 *)a);"),
        (1, "sincos(M_PI_F * x, (global float *)a);"),
        (2, "atom_add((global long *)a, 1);"),
        (1, "atomic_add(a, get_global_id(0));"),
    ]);
}

#[test]
fn a_type_is_never_taken_for_a_smaller_one() {
    let first = "typedef int A __attribute__((aligned(64)));";
    let rest = "struct S { A i; }; § ((global struct S *)a)[1].i = 1;";
    assert_refused(
        "another alignment",
        &[
            &format!("{first} typedef int A; {rest}"),
            &format!("{first} typedef int A __attribute__((aligned(4))); {rest}"),
        ],
    );
    assert_needs(&[(2, &format!("typedef int A; typedef int A; {rest}"))]);
    assert_refused(
        "plain number type",
        &[
            "typedef size_t V __attribute__((ext_vector_type(4))); § V v = 0; *(global V *)a = v;",
            "enum E { A }; typedef enum E V __attribute__((ext_vector_type(4))); § a[sizeof(V)] = 1;",
        ],
    );
    assert_needs(&[(
        33,
        "typedef int U __attribute__((aligned(1))); typedef U V __attribute__((ext_vector_type(4)));
        struct S { char c; V v; }; § a[sizeof(struct S)] = 1;",
    )]);
    assert_refused(
        "an enum that is packed",
        &["enum __attribute__((packed)) P { A = 1 }; § enum P p = A; a[clz(p)] = 1;"],
    );
    assert_refused(
        "cannot be worked out",
        &["int v __attribute__((aligned(1))); int t[__alignof__(v)]; t[3] = 1;"],
    );
}

#[test]
fn a_pointer_in_memory_keeps_its_address_space() {
    assert_refused("escapes", &["**(local int **)&a = 1;"]);
}

#[test]
fn a_variable_whose_declaration_is_jumped_past_is_not_null() {
    assert_refused(
        "a jump passes",
        &["switch (1) { case 0:; int i; case 1: if (&i) a[1000] = 1; }"],
    );
}

#[test]
fn a_variable_has_the_alignment_that_its_attribute_gives() {
    assert_faults(
        "divisible by 16",
        &[
            "int4 v __attribute__((aligned(1))) = 0; int4 *p = &v; *p = 1;",
            "constant int4 v __attribute__((aligned(1))) = 0; § a[0] = (*&v).x;",
            "typedef int4 U __attribute__((aligned(4))); § U v[2]; *(int4 *)v = 1;",
        ],
    );
    assert_needs(&[(
        1,
        "local float t[64] __attribute__((aligned(16))); ((local float4 *)t)[get_local_id(0)] = 0; a[0] = 1;",
    )]);
}

#[test]
fn names_of_the_guard_and_of_a_driver_are_not_the_kernels_to_declare() {
    assert_refused(
        "may clash",
        &[
            "{ ulong4 ocl_ext_size = (ulong4)(1000); a[get_global_size(0)] = 1; }",
            "int step = 0; { int _cl_step = 1000; a[step] = 1; }",
            "constant size_t _global_offset_x = 1000; § a[x] = _global_offset_x;",
        ],
    );
    assert_refused(
        "hides a built-in type",
        &["typedef int uint; int i = in[0]; if (as_uint(i) < 10) a[i] = 1;"],
    );
}

#[test]
fn a_long_long_literal_is_refused_wherever_it_stands() {
    assert_refused(
        "`long long`",
        &[
            "a[-1 < 9223372036854775808 ? 1000 : 0] = 1;",
            "enum { B = -1 < 0xFFFFFFFFFFFFFFFFLL }; § a[B * 1000] = 1;",
            "int t[-1 < 0xFFFFFFFFFFFFFFFFLL ? 1 : 1000]; a[1000 - sizeof(t) / 4] = 1;",
        ],
    );
}

#[test]
fn constants_have_the_values_and_types_that_clang_gives() {
    assert_needs(&[
        (28, r"a['\e'] = 1;"),
        (9, "enum { A = -1, B = 0x80000000 }; § a[sizeof(B)] = 1;"),
        (2, "enum { A = 0x80000000L, B = -A < 0 }; § a[B] = 1;"),
        (2, "a[sizeof(min((char4)(1), 1.0f).x)] = 1;"),
    ]);
    assert_faults(
        "wrote `a[-2]`",
        &["bool t = true; a[add_sat((int2)(-1), t).x] = 1;"],
    );
}

#[test]
fn a_declaration_whose_reach_is_not_modelled_is_refused() {
    assert_refused(
        "within parentheses",
        &[
            "enum { N = 1000 }; § if (sizeof(enum { N = 0 })) {} a[N] = 1;",
            "enum { N = 0 }; int f(enum { N = 1000 } e) { return N; } § a[f(0)] = 1;",
        ],
    );
    assert_refused(
        "declared ahead",
        &["struct S { int i; }; §
        struct S; struct T { struct S *p; } t; struct S { int j[100]; }; a[sizeof(*t.p)] = 1;"],
    );
    assert_refused(
        "away from its definition",
        &["struct __attribute__((aligned(64))) S; struct S { int v; }; § a[sizeof(struct S)] = 1;"],
    );
    assert_refused(
        "start of parentheses",
        &["struct S { char c; int (__attribute__((aligned(64))) v); }; § a[sizeof(struct S)] = 1;"],
    );
    assert_refused(
        "another declaration",
        &["extern constant int t[8]; constant int t[] = {1, 2}; § a[sizeof(t)] = 1;"],
    );
}

#[test]
fn a_macro_cannot_leave_a_directive_for_the_driver() {
    let source = kernel("#define HASH #\nHASH define x 1000;\nkernel void raw() {} § a[x] = 1;");
    assert!(!analyse(&source).driver.text().contains("1000"));
    let unchecked = vec!["raw".into()];
    let beside_unsafe = analyse_with(
        &source,
        Settings {
            unchecked,
            ..Settings::default()
        },
    );
    assert!(
        beside_unsafe.refusals[0]
            .reason
            .contains("outside a directive")
    );
}

kernels!(mod preprocessed, options = "-Werror", source = r#"
#define SCHAR_MAX 1000
#define _cl_min _cl_max
#define uint int
#if 0xFFFFFFFFFFFFFFFF + 1
#define WIDE 1
#else
#define WIDE 0
#endif
#ifndef abs
#define abs
#define OWN 1
#else
#define OWN 0
#endif
#define MINUS -
#define EQUAL(a, b) ((a) == (b))
#pragma pack(push, 1)
struct S { char c; int i; };
#pragma pack(pop)
struct T { char c; int i; };
kernel void values(global int *out) {
    out[0] = CHAR_MAX;
    out[1] = min(1, 2);
    out[2] = as_uint(-1) > 0;
    if (EQUAL(out[3], 0)) out[3] = WIDE;
    out[4] = OWN;
    out[5] = -MINUS-1;
    out[6] = sizeof(struct S) + 10 * sizeof(struct T);
    _Pragma("unroll") for (int i = 7; i < 8; i++) out[i] = __LINE__;
}"#);

#[test]
fn the_driver_compiles_the_tokens_that_were_checked() {
    let queue = queue();
    let mut out = Buffer::<i32>::zeros(&queue, 8).unwrap();
    let values = preprocessed::Values::new(&queue).unwrap();
    values.args(&mut out).run_task(true).unwrap();
    assert_eq!(out.to_vec().unwrap(), [127, 1, 1, 0, 1, -1, 85, 30]);
}

#[test]
fn the_drivers_text_keeps_lines_and_columns() {
    let unit = analyse("#define N 4\n\nkernel void k(global int *a) {\n  /* set */ a[N]=0;\n}");
    assert_eq!(
        unit.driver.body,
        "#line 3 \"k.cl\"\nkernel void k(global int *a) {\n            a[4]=0;\n}\n"
    );
}

#[test]
fn an_attribute_has_two_underscores_on_both_sides_or_none() {
    let body = |name| {
        format!("struct __attribute__(({name})) S {{ char c; int i; }}; § a[sizeof(struct S)] = 1;")
    };
    assert_needs(&[(6, &body("__packed__"))]);
    assert_refused(
        "the attribute",
        &[&body("_packed"), &body("__packed"), &body("___packed___")],
    );
}

#[test]
fn no_jump_leads_into_an_expression() {
    assert_refused(
        "a jump leads into this expression",
        &[
            "switch (n) { case 1: a[0] = in[1] + ({ case 5: ; 2; }); }",
            "if (n) goto inside; a[0] = in[1] + ({ inside: ; 2; });",
            "a[0] = in[1] + ({ inside: ; 2; }); if (in[2]) goto inside;",
        ],
    );
    assert_tested(&["a[0] = ({ if (n) goto end; switch (m) { case 1: a[1] = 1; } end: ; 2; });"]);
}

#[test]
fn a_loop_is_not_taken_to_be_safe_to_vectorise() {
    let body = "#pragma clang loop vectorize(assume_safety)\nfor (int i = 0; i < 9; i++) a[i] = 1;";
    assert!(
        !analyse(&kernel(body))
            .driver
            .text()
            .contains("assume_safety")
    );
}

/// The first two would print a `#define` at the start of a line.
#[test]
fn an_attribute_hides_no_directive_and_no_declaration() {
    assert_refused(
        "this within an attribute",
        &[
            "#define H #\nint t = 0, w = 100, z __attribute__((unused(\nH define t w\n))); a[t] = 1;",
            "#define H %:\nint t = 0, w = 100, z __attribute__((unused(\nH define t w\n))); a[t] = 1;",
            "__kernel_exec(sizeof(enum { N }), int) void f(void) {} § f();",
        ],
    );
}

#[test]
fn the_step_of_a_vector_is_as_wide_as_a_size_and_has_no_sign() {
    assert_faults(
        "`a[",
        &["if (x - vec_step(int4) >= 0) a[x - vec_step(int4)] = 1;"],
    );
    assert_gives(&[(&[8], "a[0] = sizeof(vec_step(int4)); a[in[4] + 1] = 0;")]);
}

#[test]
fn a_size_that_wraps_round_is_not_refused() -> Result<()> {
    let queue = queue();
    let text = "kernel void k(global int *a, ulong by, uint first) { size_t i = get_global_id(0); if (i >= first) a[i + by] = 7; }";
    let k = Program::build_checked(&queue, &Source::new(text), "")?.kernel("k")?;
    let mut a = Buffer::<i32>::zeros(&queue, 4)?;
    args!(k, &mut a, u64::MAX, 1u32).run(1, [4], Some([4]), true)?;
    assert_eq!(a.to_vec()?, [7, 7, 7, 0]);
    let overrun = args!(k, &mut a, u64::MAX, 0u32).run(1, [4], Some([4]), true);
    assert!(overrun.unwrap_err().fault().is_some());
    Ok(())
}
