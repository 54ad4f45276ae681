//! Private memory: the bytes of it that nothing sets, and the stack that it takes.

use ocl_core_ext_compiler::contract::NdRange;

use crate::canaries::{assert_faults, assert_gives};
use crate::rig::{
    arguments, assert_needs, assert_refused, assert_tested, contract_of, kernel, verdict,
};

#[test]
fn an_initializer_leaves_the_rest_of_a_union_with_any_value() {
    assert_needs(&[
        (8, "union { char c; int i; } w = {1}; a[w.i & 7] = 1;"),
        (8, "union { char c; int i; } w = {}; a[w.i & 7] = 1;"),
        (8, "union { int i; char c; } w = {.c = 1}; a[w.i & 7] = 1;"),
        (
            8,
            "union { char c; int i; } w[2] = {1, 2}; a[w[1].i & 7] = 1;",
        ),
        (
            8,
            "struct { int k; union { char c; int i; } u; } s = {1}; a[s.u.i & 7] = 1;",
        ),
        (
            8,
            "constant union { char c; int i; } W = {1}; § a[W.i & 7] = 1;",
        ),
        (
            8,
            "union U { char c; int i; }; § a[((union U){1}).i & 7] = 1;",
        ),
    ]);
    assert_tested(&["union { int i; char c; } w = {.i = 1, .c = 2}; a[w.i & 7] = 1;"]);
    assert_needs(&[
        (8, "union { char c; int i; } w = {1}; a[w.c & 7] = 1;"),
        (
            8,
            "union { char c; int i; } w = {1}; w.i = x; a[w.i & 7] = 1;",
        ),
        (8, "union { char c; int i; } w = {.i = 1}; a[w.c & 7] = 1;"),
        (8, "union { int v[4]; char c; } w = {0}; a[w.v[y] & 7] = 1;"),
        (
            8,
            "struct { int j, k; union { char c; int i; } u; } s = {0}; a[s.k & 7] = 1;",
        ),
    ]);
}

#[test]
fn padding_has_any_value() {
    assert_needs(&[
        (8, "int3 v = x; a[((int *)&v)[3] & 7] = 1;"),
        (
            8,
            "struct { char c; int i; } s = {1, 2}; a[*(int *)&s & 7] = 1;",
        ),
        (
            8,
            "struct { int i; long l; } s = {1, 2}; int *p = &s.i; a[p[y] & 7] = 1;",
        ),
        (
            8,
            "struct { int i; long l; } s = {1, 2}; a[vload2(0, &s.i).y & 7] = 1;",
        ),
        (
            8,
            "union { int3 v; int t[4]; } w; w.t[3] = 0; w.v = 0; a[w.t[3] & 7] = 1;",
        ),
        (8, "int4 v = 0; *(int3 *)&v = 1; a[v.w & 7] = 1;"),
        (
            8,
            "constant int3 T[2] = {(int3)(1), (int3)(2)}; § a[((constant int *)T)[3] & 7] = 1;",
        ),
        (8, "int3 v = x; a[((int *)&v)[2] & 7] = 1;"),
        (
            8,
            "struct { char c; int i; } t[3] = {0}; a[t[y].i & 7] = 1;",
        ),
        (
            8,
            "struct { char c; int i; } t[3] = {0}, *p = t; a[p[y].i & 7] = 1;",
        ),
        (
            3,
            "struct { char c; int i; } s = {1, 2}; int *p = &s.i; a[*p] = 1;",
        ),
        (10, "int3 v = x; a[x] = ((int *)&v)[y];"),
    ]);
}

#[test]
fn structs_that_no_variable_holds_and_arrays_that_no_item_reaches_take_stack() {
    assert_refused(
        "more than 1 MiB",
        &[
            "struct B { int v[1 << 22]; }; struct B f(global struct B *p) { return *p; } §
            a[0] = f((global struct B *)a).v[x];",
            "struct B { int v[1 << 22]; }; §
            global struct B *p = (global struct B *)a; a[0] = (x ? p[0] : p[1]).v[x];",
            "if (get_global_id(0) >> 50) { volatile int big[1 << 26]; big[x] = 1; }",
            "void f(int i) { volatile int big[1 << 26]; big[i] = 1; } § if (get_global_id(0) >> 50) f(x);",
        ],
    );
}

#[test]
fn structs_in_code_that_no_item_reaches_take_stack() {
    let big = "struct B { int v[1 << 22]; }; struct B f(global struct B *p) { return *p; }";
    for dead in [
        "a[0] = f(p).v[x];",
        "a[0] = (x ? p[0] : p[1]).v[x];",
        "a[0] = (x ? *(1 + p) : 1[p]).v[x];",
        "a[0] = (*(x ? NULL : p) = p[1]).v[x];",
        "a[0] = (x, *&p[0]).v[x];",
    ] {
        let body = format!(
            "{big} § global struct B *p = (global struct B *)a; if (get_global_id(0) >> 50) {dead}"
        );
        assert_refused("more than 1 MiB", &[&body]);
    }
    assert_refused(
        "more than 1 MiB",
        &[
            "void f(int i) { volatile int big[1 << 26]; goto set; set: big[i] = 1; } §
        if (get_global_id(0) >> 50) f(x);",
        ],
    );
}

#[test]
fn the_copy_of_a_volatile_struct_takes_stack() {
    let big = "struct B { int v[1 << 22]; }; § volatile global struct B *p = (global struct B *)a;";
    assert_refused("more than 1 MiB", &[&format!("{big} (void)p[0];")]);
    assert_eq!(
        most_items(&format!("{big} if (n) p[0].v[1] = (*p).v[0];")),
        4096
    );
}

#[test]
fn the_copy_of_a_struct_in_a_union_takes_stack() {
    let body = "struct B { int v[4096]; }; union U { char c; struct B b; }; §
        if (in[0]) *(global struct B *)a = ((global const union U *)in)->b;";
    assert_eq!(most_items(body), (1 << 20) / (2 * 4 * 4096));
}

#[test]
fn the_spare_place_of_a_private_pointer_takes_stack() {
    let body = "struct B { int v[1024]; }; § struct B *p = 0; if (in[0]) *(global struct B *)a = p[in[1]];";
    assert_eq!(most_items(body), (1 << 20) / 4096);
}

#[test]
fn a_pointer_to_a_member_beside_a_pointer_reaches_no_other_member() {
    let own = "struct S { int w[2]; global int *p; int h; }; § struct S s = {{0, 0}, a, 100}; a[in[4]] = 1;";
    assert_faults(
        "wrote `w[4]`",
        &[
            &format!("{own} int *q = s.w; q[4] = 1; a[s.h] = 1;"),
            &format!("{own} struct S *t = &s; int *q = &t->w[1]; q[3] = 400; s.p[0] = 1;"),
        ],
    );
}

#[test]
fn an_array_beside_a_pointer_keeps_its_alignment() {
    let sum =
        "s.w[in[4]] = 5; *(int4 *)s.w += 2; if (x + y == 0) vstore4(((int4 *)s.w)[in[4]], 0, s.p);";
    for members in [
        "global int *p; int c; int w[8] __attribute__((aligned(16)));",
        "int4 z; global int *p; long c; int w[8];",
    ] {
        let body = format!("struct S {{ {members} }}; § struct S s = {{.p = a}}; {sum}");
        assert_gives(&[(&[7, 2, 2, 2, 0], &body)]);
    }
}

/// The most items that a group of this kernel may have, up to 4096.
fn most_items(body: &str) -> usize {
    let contract = contract_of(&kernel(body));
    let args = arguments(1 << 20, [0; 3]);
    let fits = |&items: &usize| {
        let range = NdRange {
            rank: 1,
            offset: [0; 3],
            global: [items, 1, 1],
            local: [items, 1, 1],
        };
        verdict(&contract, &args, &range).is_ok()
    };
    (1..=4096).rfind(fits).unwrap()
}

/// PoCL overflows its stack on the first and the last of these, in a group of 4096.
#[test]
fn vectors_that_outlast_a_barrier_and_the_gaps_of_an_alignment_take_stack() {
    let vectors: String = (0..20)
        .map(|index| format!("long16 v{index} = x;"))
        .collect();
    // The parameters, `x` and `y` take 36 bytes.
    let waits = format!("{vectors} barrier(CLK_LOCAL_MEM_FENCE);");
    assert_eq!(most_items(&waits), (1 << 20) / (20 * 128 + 36));
    assert_eq!(most_items(&vectors), 4096);
    let aligned = "volatile int v[2] __attribute__((aligned(4096))); barrier(CLK_LOCAL_MEM_FENCE);";
    assert_eq!(most_items(aligned), (1 << 20) / (4096 + 36));
}
