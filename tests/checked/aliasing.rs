//! Private memory that is stored as one type and read as another.

use crate::canaries::{assert_gives, launched};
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
        &format!("struct {{ Ints a; {next} Ints *p = &t.a; int *q = &p->a, v = q[2 + (n & 1)];"),
    ] {
        let body = format!("{TYPES} float f = x; {read} a[x] = v;");
        assert_each_gives(&body, |x| (x as f32).to_bits().cast_signed());
    }
    assert_tested(&[
        "struct { global int *a[1][1]; local int *p; } s = {{{a}}}; global int **q = *s.a; q[1] = a; *s.p = 7;",
    ]);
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
