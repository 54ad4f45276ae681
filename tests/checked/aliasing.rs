//! Memory that is stored as one type and read as another, or that is reached by way of its neighbour.

use crate::canaries::{assert_faults, assert_gives, launched};
use crate::rig::{analyse, assert_needs, assert_tested, kernel};
use crate::wide::assert_each_gives;

const TYPES: &str = "typedef struct { int a, b; } Ints; typedef struct { float a, b; } Floats;
    typedef union { Floats f; Ints i; } Either; typedef struct { char c; int i; } Padded;
    Ints ints_of(Either *e) { return e->i; } §";

#[test]
fn a_copy_of_a_struct_has_the_bytes_that_another_type_stored() {
    let unions = "Either e[2] = {{{f, f}}, {{f, f}}};";
    for copy in [
        &format!("{unions} Ints v = e[n & 1].i;"),
        &format!("{unions} Ints *p = &e[n & 1].i, v = *p;"),
        &format!("{unions} Ints v = ints_of(e + (n & 1));"),
        "struct { Floats f[2]; Ints i; } t = {{{f, f}, {f, f}}}; Ints *p = &t.i, v = p[-1 - (n & 1)];",
        "struct { union { Floats f; Ints i; }; } e[2] = {{{{f, f}}}, {{{f, f}}}}; Ints v = e[n & 1].i;",
        "float t[4] = {f, f, f, f}; Ints v = ((Ints *)t)[n & 1];",
        "long w; Ints *p = (Ints *)&w; *p = (Ints){m, m}; w = as_int(f); Ints v = *p;",
    ] {
        let body = format!("{TYPES} float f = x; {copy} a[x] = v.a;");
        assert_each_gives(&body, |x| (x as f32).to_bits().cast_signed());
    }
}

#[test]
fn so_has_a_member_that_a_pointer_to_another_one_reaches() {
    let next = "float b[2]; } t = {.b = {f, f}};";
    for read in [
        "struct { float a[2]; int b[2]; } t; vstore4((float4)f, 0, t.a); int v = t.b[n & 1];",
        &format!("struct {{ int a[1][2]; {next} int *p = *t.a, v = p[2 + (n & 1)];"),
        &format!("struct {{ int a[2]; {next} int *p = &t.a[2 + (n & 1)], v = *p;"),
        &format!("struct {{ Ints a[1]; {next} int *p = &t.a[n & 1].b, v = *p;"),
        &format!("struct {{ int a[2]; {next} int (*q)[2] = &t.a, *p = &(*q)[3], v = *p;"),
        &format!("struct {{ Ints a; {next} Ints *p = &t.a; int *q = &p->a, v = q[2 + (n & 1)];"),
    ] {
        let body = format!("{TYPES} float f = x; {read} a[x] = v;");
        assert_each_gives(&body, |x| (x as f32).to_bits().cast_signed());
    }
    assert_tested(&[
        "struct { global int *a[1][1]; local int *p; } s = {{{a}}}; global int **q = *s.a; q[1] = a; *s.p = 7;",
        "struct { global int *a[1]; local int *p; } s = {{a}}; global int **q = &s.a[1]; *q = a; *s.p = 7;",
    ]);
}

#[test]
fn padding_that_such_a_pointer_reaches_leaves_a_guard_in_place() {
    for pointer in ["&t.one.i + 1", "&whole->i + 1", "&t.one.row[1]"] {
        let body = format!(
            "typedef struct {{ int i, row[1]; }} One; § struct {{ One one; int4 v; }} t = {{{{n, {{n}}}}, n}};
            One *whole = &t.one; int *p = {pointer}, v = p[1];
            if (v != n * 100) return; a[v - n * 100] = 1;"
        );
        assert_eq!(launched("", &body).unwrap()[1..], [0; 15], "{pointer}");
        // An optimiser may also settle on a harmless value.
        let text = analyse(&kernel(&body)).driver.body;
        assert!(text.contains("volatile __auto_type"), "{pointer}");
    }
}

#[test]
fn halves_in_private_memory_leave_a_guard_in_place() {
    let body = "#ifdef cl_khr_fp16
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        half h[2] = {n, n}; int v = as_int(vload_half(m & 1, h));
        #else
        ushort h[2] = {0x4500, 0x4500}; int v = as_int(vload_half(m & 1, (half *)h));
        #endif
        if (v < 1000 || v >= 1008) return; a[v - 1000] = 1;";
    assert_eq!(launched("", body).unwrap()[8..], [0; 8]);
}

#[test]
fn a_variable_has_what_a_built_in_function_stored_as_another_type() {
    for first in ["", "a[in[4]] = 0;"] {
        let stores = [
            "long w[2]; w[0] = 1; vstore2((int2)n, 0, (int *)w); a[1] = w[0];",
            "float w = m; frexp(16.0f + n, (int *)&w); a[1] = as_int(w);",
        ];
        for store in stores {
            assert_gives(&[(&[0, 5], &format!("{first} {store}"))]);
        }
    }
}

#[test]
fn a_typedef_that_lowers_an_alignment_still_does_so() {
    let body = "typedef int4 __attribute__((aligned(4))) Loose; § float t[9] = {0};
        Loose *p = (Loose *)(t + 1); p[n & 1] = x; *p = x; a[x] = as_int(t[1 + (x & 7)]);";
    assert_each_gives(body, |x| x);
    // A driver that sees the variable may not use an instruction that needs more.
    assert!(!analyse(&kernel(body)).driver.body.contains("int4_by_16"));
}

#[test]
fn a_store_leaves_any_value_where_its_padding_falls() {
    let over = "struct { int3 v; int4 w; } t; t.w = 0; int3 *p = &t.v;";
    assert_needs(&[
        (8, &format!("{over} p[1] = n; a[t.w.w & 7] = 1;")),
        (8, &format!("{over} p[1].x = n; a[t.w.w & 7] = 1;")),
        (1, &format!("{over} p[0] = n; a[t.w.w & 7] = 1;")),
    ]);
}

#[test]
fn all_items_reach_a_barrier_that_such_a_value_decides() {
    let waiting = |value| {
        format!(
            "{TYPES} {value} k &= 7; if (k > 3) {{ barrier(CLK_GLOBAL_MEM_FENCE); a[k - 4] = 1; }}"
        )
    };
    let is_converged = |value| {
        let text = analyse(&kernel(&waiting(value))).driver;
        [text.body, text.appendix].concat().contains("ocl_ext_skip")
    };
    assert!(!is_converged(
        "union { float f; int i; } w = {n}; int k = w.i;"
    ));
    for value in [
        "Padded s = ((global const Padded *)in)[x & 7]; s.c = s.i = 1; long w = 0; *(Padded *)&w = s; int k = w >> 8;",
        "int4 w = 0; *(int3 *)&w = ((global const int3 *)in)[x & 3]; int k = w.w;",
        "union { Padded p; long l; } w = {{1, 2}}; int k = w.l >> 8;",
        "union { int3 v; int4 w; } t; t.v = n; int k = t.w.w;",
        "struct { int3 v; int4 w; } t; int3 *p = &t.v; p[1] = n; int k = t.w.w;",
        "long w[2] = {n, n}; int k = vload4(0, (int *)w).x;",
        "struct { int i[1]; float f[1]; } t = {{n}, {n}}; int k = vload2(0, t.i).y;",
    ] {
        assert!(is_converged(value), "{value}");
        assert_eq!(
            launched("", &waiting(value)).unwrap()[4..],
            [0; 12],
            "{value}"
        );
    }
}

#[test]
fn a_read_that_fails_is_reported_whatever_lies_at_the_start_of_its_variable() {
    for (start, values) in [("int c; long l;", "n, n"), ("float c, d;", "n, n")] {
        for index in ["in[9]", "in[2]"] {
            let body = format!(
                "typedef struct {{ int a, b; }} T; typedef struct {{ {start} T t; }} S; §
                S s[2] = {{{{{values}, {{n, n}}}}, {{{values}, {{n, 500}}}}}}, *p = s + {index}; T t = p->t;
                if (t.b != n * 100) return; a[t.b - n * 100] = 1;"
            );
            assert_faults("read `s[", &[&body]);
        }
    }
}

/// The tables may be neighbours, and then the pointers are equal.
#[test]
fn a_pointer_is_not_taken_for_the_end_of_another_variable() {
    for test in [
        "q == s + 4",
        "q >= s + 4 && q <= s + 4",
        "(size_t)q == (size_t)(s + 4)",
    ] {
        let body = format!(
            "constant uint s[4] = {{1, 2, 3, 4}}, t[4] = {{5, 6, 7, 8}}; § a[15] = s[n & 3] + t[n & 3];
            constant uint *q = t + (n & 2); if ({test} && u * 30 <= *q) a[u * 30] = 1;"
        );
        assert_gives(&[(&[0; 15], &body)]);
    }
}

#[test]
fn a_comparison_does_not_give_padding_away() {
    for test in [
        "p == (global void *)a",
        "p == a",
        "p + 0 == a + 0",
        "p <= a && p >= a",
        "(ulong)p == (ulong)a",
    ] {
        let body = format!(
            "if (x || y) return; global int3 *p = (global int3 *)a; if ({test}) {{ int i = in[0], z;
            if (i < 0 || i >= 16) {{ *p = (int3)(n, 1, n); z = a[3]; }} else {{ a[i] = 1; z = a[7 + (i & 3)]; }}
            a[0] = min(z, n); }}"
        );
        assert_eq!(launched("", &body).unwrap()[1..3], [1, 5], "{test}");
    }
}

/// What the stack holds decides whether a wrong text does harm, so the text is looked at too.
#[test]
fn a_bool_in_padding_is_false_or_true() {
    for value in ["w.c[3]", "w.c[3]++", "(w.c[3] |= 0)"] {
        let body = format!("union {{ char3 v; bool c[4]; }} w; w.v = (char)n; a[{value}] = 7;");
        assert_eq!(launched("", &body).unwrap()[2..], [0; 14], "{value}");
        let text = analyse(&kernel(&body)).driver.body;
        let mut hidden = text.split("volatile __auto_type").skip(1).peekable();
        assert!(hidden.peek().is_some());
        let is_byte = |rest: &str| {
            rest.split_once('=')
                .unwrap()
                .1
                .trim_start_matches('(')
                .starts_with("unsigned char")
        };
        assert!(hidden.all(is_byte), "{text}");
    }
}
