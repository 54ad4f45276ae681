//! Arrays of characters that a string sets.

use crate::canaries::{assert_faults, assert_gives};
use crate::rig::assert_refused;

#[test]
fn a_string_within_braces_is_not_taken_for_zeros() {
    assert_faults(
        "`a` has 16 elements",
        &[
            r#"char c[4] = {"abc"}; a[c[0]] = 1;"#,
            r#"struct { int i; char c[4]; } t = {1, "abc"}; a[t.c[0]] = 1;"#,
            r#"constant char c[2][4] = {"abc", "def"}; § a[c[x & 1][0]] = 1;"#,
        ],
    );
}

#[test]
fn a_string_gives_an_array_its_length() {
    assert_gives(&[
        (&[99], r#"constant char c[] = "abc"; § a[0] = c[in[10]];"#),
        (
            &[8, 52, 0],
            r#"char c[] = {"\x41" "b\1234\n\\\""}; a[0] = sizeof c; a[1] = c[in[9]]; a[2] = c[in[12]];"#,
        ),
    ]);
    assert_faults(
        "`c` has 4 elements",
        &[r#"constant char c[] = "abc"; § a[0] = c[in[0]];"#],
    );
}

/// To a driver, each would make a comment of `t = 0`.
#[test]
fn no_printed_line_starts_a_comment() {
    assert_gives(&[(
        &[1],
        "int t = 100;\n#line 5 \"?\\\n?/\\\"/*\"\nt = 0;\n#line 9 \"*/\\\"\"\na[t] = 1;",
    )]);
    assert_refused(
        "compilers read this pragma differently",
        &[
            "int t = 100;\n#define I(x) x\n#pragma clang diagnostic push I(/)I(*)\nt = 0;
        #pragma clang diagnostic pop I(*)I(/)\na[t] = 1;",
        ],
    );
}

#[test]
fn joined_lines_make_no_trigraph() {
    assert_gives(&[(&[1], "if (n == 0) printf(\"??\\\n?/\"); a[0] = 1;")]);
}

/// Intel's driver or PoCL 3 loses its place among the arguments, and reads a string at the address that a number gives.
#[test]
fn no_string_is_printed_after_a_conversion_that_a_driver_misreads() {
    assert_refused(
        "may take a number for this string",
        &[
            r#"printf("%v3hlf %ld %s", (float3)1, 1L << 62, "y");"#,
            r#"printf("%v16ld %ld %s", (long16)1, 1L << 62, "y");"#,
        ],
    );
    assert_refused(
        "cannot print",
        &[
            r#"printf("%5-d %s", n, "y");"#,
            r#"printf("%5.5.5d %s", n, "y");"#,
            r#"printf("%hhhd %s", n, "y");"#,
            r#"printf("%ls", "y");"#,
        ],
    );
    assert_gives(&[(
        &[1],
        r#"if (n == 0) printf("%s %-+08.3f %v3hlf %#lx", "y", 1.0f, (float3)1, 1L); a[0] = 1;"#,
    )]);
}

/// PoCL writes that many digits to a small array on its stack.
#[test]
fn no_integer_is_printed_with_a_great_precision() {
    assert_refused(
        "more than the 32 digits",
        &[
            r#"printf("%.100d", n);"#,
            r#"printf("%#.3" "3v4hlx", (int4)n);"#,
            r#"printf("%.99999999999999999999o", n);"#,
        ],
    );
    assert_gives(&[(
        &[1],
        r#"if (n == 0) printf("%.32d %.d %080d %.100f", n, n, n, 1.0f); a[0] = 1;"#,
    )]);
}
