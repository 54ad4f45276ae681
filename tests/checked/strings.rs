//! Arrays of characters that a string sets.

use crate::canaries::{assert_faults, assert_gives};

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
