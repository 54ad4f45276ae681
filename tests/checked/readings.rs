//! Texts that compilers read differently, or that are too much for a driver.

use ocl_core_ext::{Program, Source};
use ocl_core_ext_compiler::Settings;

use crate::canaries::{assert_faults, assert_gives};
use crate::rig::{analyse, analyse_with, assert_refused, kernel, queue};
use crate::wide::{expected, results};

/// As in C23, Intel's compiler gives them the type of the enum, which would make these guards unsigned.
#[test]
fn small_enumerators_beside_a_large_one_are_ints() {
    let flags = "enum { TOP = 0x80000000, ONE = 1 };";
    let wide = "enum { BIG = 0xffffffff, B = -1 };";
    assert_gives(&[
        (&[0; 16], &format!("{flags} § if (n - 10 < ONE) return; a[n + 100] = 1;")),
        (&[1, 1, 0], &format!("{flags} § if (x - ONE < 0 || x > 2) return; a[x - 1] = 1;")),
        (&[4, 8], &format!("{wide} § a[0] = sizeof B; a[1] = sizeof BIG;")),
        (&[1], "enum { A = 0x7fffffff, B, C = 1 }; a[0] = -1 < C;"),
        (
            &[4, 4, 1],
            &format!(
                "{wide} enum {{ SIZE = sizeof B }}; typedef struct {{ char c[sizeof B]; }} S; constant int t[] = {{-2 < B + 2}}; §
                a[0] = SIZE; a[1] = sizeof(S); switch (n - 1) {{ case sizeof B: a[2] = t[in[4]]; }}"
            ),
        ),
    ]);
}

#[test]
fn an_escape_that_compilers_read_differently_gives_no_length_and_no_format() {
    assert_refused(
        "not a plain string",
        &[
            r#"printf("\x{25}s\n", n);"#,
            r#"printf("\o{45}s\n", n);"#,
            r#"printf("\N{PERCENT SIGN}s\n", n);"#,
        ],
    );
    assert_refused(
        "cannot print `int`",
        &[r#"printf("\x25s", n);"#, r#"printf("\045" "\x73", n);"#],
    );
    assert_refused(
        "the type of this",
        &[
            r#"char s[] = "\x{41}"; a[6 - sizeof s] = 1;"#,
            r#"constant char s[] = "\o{101}"; § a[6 - sizeof s] = 1;"#,
        ],
    );
    assert_gives(&[(
        &[1],
        r#"if (n == 0) printf("\\%d \x25" "d\n", n, m); a[0] = 1;"#,
    )]);
}

#[test]
fn what_follows_a_string_in_braces_adds_no_element() {
    assert_gives(&[
        (
            &[7],
            r#"constant char s[] = {"abcdef", 1}; § a[0] = sizeof s;"#,
        ),
        (
            &[1],
            r#"constant char s[] = {"", 1, 2, 3}; § a[0] = sizeof s;"#,
        ),
    ]);
    assert_faults(
        "`s` has 1 element",
        &[r#"constant char s[] = {"", 1, 2, 3}; § a[0] = s[in[9]];"#],
    );
}

#[test]
fn variables_that_a_driver_has_no_room_for_are_refused() {
    assert_refused(
        "more than 256 MiB",
        &[
            "local char p[1 << 30], q[1 << 30], r[1 << 30], s[1 << 30]; a[0] = p[n] + q[n] + r[n] + s[n];",
            "constant char p[1 << 28] = {1}, q[1] = {1}; § a[0] = p[n] + q[n];",
        ],
    );
    let each = |write: fn(usize) -> String| String::from_iter((0..1025).map(write));
    let (variables, stores) = (
        each(|i| format!("local char c{i};")),
        each(|i| format!("c{i} = 1;")),
    );
    assert_refused("more than 1024 `local`", &[&(variables + &stores)]);
}

#[test]
fn a_typedef_that_lowers_an_alignment_admits_any_such_address() {
    let loose = "typedef int8 U __attribute__((aligned(4))); §";
    assert_gives(&[
        (
            &[0, 0, 0, 5, 5, 5, 5, 5, 5, 5, 5, 0],
            &format!("{loose} *(global U *)(a + m) = n;"),
        ),
        (
            &[1000, -1000, 0],
            &format!(
                "{loose} a[0] = ((global const U *)in)->s0; a[1] = ((global const U *)(in + m - 2))[0].s0;"
            ),
        ),
    ]);
    assert_faults(
        "divisible by 4",
        &[&format!("{loose} *(global U *)((global char *)a + m) = n;")],
    );
}

#[test]
fn only_a_plain_void_pointer_is_a_literal_null() {
    let choice =
        |null| format!("const int zero = 0; int4 t[2]; a[0] = vec_step(*(n ? t : {null}));");
    assert_gives(&[
        (&[4], &choice("(void *)zero")),
        (&[4], &choice("(void *)(zero - zero)")),
    ]);
    assert_refused(
        "`void`",
        &[&choice("(const void *)0"), &choice("(void *)NULL")],
    );
}

#[test]
fn the_driver_gets_a_null_and_the_size_of_a_value_as_numbers() {
    let body = "const int zero = 0; int4 t[2]; a[0] = (n ? t : (void *)-zero)->x; a[1] = sizeof t;";
    let padded =
        "struct { char c; int i; } s[2] = {{1, 2}, {3, 4}}; a[0] = ((n ? s : (void *)0) + 1)->i;";
    assert_gives(&[(&[0, 32], body), (&[4], padded)]);
    let text = analyse(&kernel(body)).driver.body.replace(' ', "");
    assert!(
        text.contains(":(void*)0)") && text.contains("a[1]=32UL"),
        "{text}"
    );
}

#[test]
fn a_choice_between_pointers_moves_by_its_elements() {
    let choice = |types: &str, step| {
        format!(
            "{types} § global P *p = (global P *)a; global Q *q = (global Q *)a; *(global int *)((n ? p + 4 : q + 4) - {step}) = n;"
        )
    };
    assert_gives(&[
        (
            &[5, 0],
            &choice("typedef int P[2]; typedef const int Q[2];", 4),
        ),
        (
            &[5, 0],
            &choice("typedef enum { A } P; typedef enum { B } Q;", 4),
        ),
        (
            &[5, 0],
            &choice("typedef char P[4]; typedef signed char Q[4];", 4),
        ),
        (&[0, 5], &choice("typedef int P; typedef const int Q;", 3)),
    ]);
}

#[test]
fn a_signed_char_is_a_char_to_built_in_functions() {
    assert_gives(&[(
        &[8, 127, 1],
        "signed char c = n - 6, d = 20 * n; a[0] = popcount(c); a[1] = add_sat(d, d); a[2] = sizeof abs(c);",
    )]);
}

#[test]
fn no_macro_changes_how_an_expression_is_read() {
    assert_gives(&[
        (
            &[0, 1],
            "int4 t = (int4)convert_int4((float4)n).x > 0; a[-t.y] = 1;",
        ),
        (
            &[0, 1],
            "int4 v = n, t = (int4)mad24(v, v, v).x > 0; a[in[5] - 1 - t.y] = 1;",
        ),
        (&[1000], "a[0] = FLT_MIN_EXP[in + 125];"),
        (
            &[8, 0, 0, 1],
            "a[as_size_t((long)-n) % 8] = 1; a[0] = sizeof as_ptrdiff_t(1L);",
        ),
    ]);
    assert_gives(&[(
        &[0, 0, 0, 1],
        "typedef long size_t; a[as_size_t((long)-n) % 8] = 1;",
    )]);
}

#[test]
fn the_lanes_of_a_vector_have_no_qualifier() {
    let vector = |qualifier| {
        format!(
            "typedef {qualifier} int V __attribute__((ext_vector_type(4))); § V t = 1; a[0] = t.x;"
        )
    };
    assert_refused("no qualifier", &[&vector("const"), &vector("constant")]);
}

#[test]
fn a_type_that_is_not_modelled_is_refused_with_its_cause() {
    let raised = "typedef struct { float x, y, z, w; } S __attribute__((aligned(16))); §";
    assert_refused(
        "a typedef that raises an alignment",
        &[
            &format!("{raised} S s = {{1}};"),
            &format!("{raised} a[0] = ((global S *)a)->x;"),
        ],
    );
    assert_refused(
        "a union that holds a pointer",
        &["union { int *p; long bits; } both;"],
    );
    assert_refused("an empty struct", &["struct {} nothing;"]);
}

#[test]
fn the_macros_of_a_driver_have_the_types_that_the_proof_takes() {
    let names = "__STDC_VERSION__ __ENDIAN_LITTLE__ CL_VERSION_1_2 CHAR_BIT CHAR_MIN UCHAR_MAX \
        SHRT_MIN USHRT_MAX INT_MIN UINT_MAX LONG_MIN ULONG_MAX FLT_RADIX FLT_MIN_EXP CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE";
    for name in names.split(' ') {
        // With a test on the device, the text has the proof's result for a `sizeof` in a function, and not outside it.
        let ty = format!("sizeof(char[2 * sizeof({name}) + (0 * {name} - 1 < 0)])");
        let body = format!("enum {{ DRIVERS = {ty} }}; § a[in[4]] = 1 + DRIVERS - {ty};");
        assert_gives(&[(&[1], &body)]);
    }
}

/// A device that has it as `32u` would confirm the value, and make the guard true for every item.
#[test]
fn a_macro_that_is_assumed_has_the_type_of_the_given_value() {
    let settings = Settings {
        assume: vec![("WAVE".into(), Some("32".into()))],
        ..Settings::default()
    };
    let unit = analyse_with(&kernel("if (x - WAVE >= 0) a[x - WAVE] = 1;"), settings);
    let text = unit.driver.body.replace(' ', "");
    assert_eq!(unit.errors, []);
    assert_eq!(text.matches("((int)WAVE)").count(), 2, "{text}");
}

#[test]
fn what_has_another_size_on_nvidia_is_refused() {
    assert_refused(
        "a member that has no name",
        &[
            "typedef struct { char c; __attribute__((packed)) struct { int i; }; } S; § a[sizeof(S)] = 1;",
            "typedef struct { char c; union { int i; } const __attribute__((aligned(32))); } S; § a[sizeof(S)] = 1;",
        ],
    );
    assert_refused(
        "at the start of parentheses",
        &["typedef int (__attribute__((ext_vector_type(4))) V); § a[sizeof(V)] = 1;"],
    );
    assert_refused(
        "the size of `NULL`",
        &["a[sizeof NULL] = 1;", "a[sizeof(n ? NULL : (NULL))] = 1;"],
    );
    let packed = "typedef struct { char c; struct { int i; } __attribute__((packed)); } S;";
    let body = format!("{packed} § a[0] = sizeof(S); a[1] = sizeof(((S *)NULL)->i);");
    assert_gives(&[(&[5, 4], &body)]);
}

#[test]
fn the_device_is_asked_about_its_macros_with_any_option() {
    let source = Source::new(kernel(
        "\n#ifdef cl_khr_fp64\na[x] = n;\n#else\na[x] = m + 2;\n#endif",
    ));
    for options in ["-cl-kernel-arg-info", "-Werror", "-g"] {
        let program = Program::build_checked(&queue(), &source, options).unwrap();
        assert_eq!(results(&program, 32), expected(32, |_| 5), "{options}");
    }
}
