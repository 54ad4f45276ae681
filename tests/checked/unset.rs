//! Values that an optimiser could take to be undefined, and so delete the guard that leads to them.

use crate::canaries::{assert_gives, launched};
use crate::rig::{analyse, assert_refused, kernel};

/// A kernel that branches on a value only where its guard has kept an item from writing `a[1000]`.
fn guarded(setup: &str, value: &str) -> String {
    let (before, setup) = setup.split_once('§').unwrap_or(("", setup));
    format!(
        "{before} § int j = in[0];
        if (j < 0 || j >= 16) {{
            {setup}
            switch ({value}) {{ case 1: a[0] = 1; break; case 2: a[2] = 7; a[5] = n; break; default: a[1] = 2; }}
            return;
        }}
        a[j] = 1;"
    )
}

/// After each piece of code, some branch on the value is taken, and the guard holds.
#[track_caller]
fn assert_keeps_guard(cases: &[(&str, &str)]) {
    for (setup, value) in cases {
        let a = launched("", &guarded(setup, value));
        assert!(
            a.as_ref().is_ok_and(|a| a[..3] != [0; 3]),
            "{setup} {value}: {a:?}"
        );
    }
}

#[test]
fn local_memory_that_nothing_wrote_holds_some_fixed_value() {
    for variable in ["local int t[1];", "local int4 t[1];"] {
        let a = launched(
            "",
            &format!(
                "{variable} {}",
                guarded("", "*(local int *)t").replace('§', "")
            ),
        )
        .unwrap();
        assert_ne!(a[..3], [0; 3], "{variable}");
    }
}

#[test]
fn padding_holds_some_fixed_value() {
    assert_keeps_guard(&[
        (
            "union { int3 v; int4 w; } w; w.v = (int3)(x, y, n);",
            "w.w.w",
        ),
        (
            "union { int3 v; int i[4]; } w; w.v = (int3)(x, y, n); int *p = w.i;",
            "p[3]",
        ),
        (
            "struct { float f; int3 v; } s; s.v = (int3)(x, y, n);",
            "((int *)&s.f)[7]",
        ),
        (
            "global struct { int i; int3 v; } *p = (global void *)(a + 8); p->v = (int3)(x, y, n);",
            "(&p->i)[7]",
        ),
    ]);
    assert_gives(&[(
        &[1, 2, 3],
        "barrier(CLK_LOCAL_MEM_FENCE); *(global int3 *)a = (int3)(1, 2, 3);",
    )]);
}

#[test]
fn an_initializer_may_keep_the_address_of_its_own_variable() {
    let start = "struct S { int *p, *q, v[2]; }; § struct S s = {&s.v[1], s.v, {4, 5}};";
    assert_gives(&[
        (&[5, 4], &format!("{start} a[0] = *s.p; a[1] = *s.q;")),
        (&[5], &format!("{start} a[0] = s.q[in[5]];")),
    ]);
    assert_refused(
        "its own initializer",
        &[
            "int f(int *p) { return *p; } § int i = f(&i);",
            "int i = *&i;",
        ],
    );
}

#[test]
fn a_pointer_that_is_itself_volatile_is_not_stored_through_itself() {
    for (before, code) in [
        ("", "global int *volatile p = a + 1000; p[-1000] = 1;"),
        ("", "struct { global int *volatile p; } s = {a}; *s.p = 1;"),
        ("", "volatile struct { global int *p; } s = {a}; *s.p = 1;"),
        ("", "global int *p, *volatile *q = &p; *q = a; *p = 1;"),
        ("typedef global int *P;", "volatile P p = a; *p = 1;"),
        (
            "typedef global int *P; struct S { volatile P p; };",
            "struct S s = {a}; *s.p = 1;",
        ),
        ("void f(global int *volatile p) { *p = 1; }", "f(a);"),
    ] {
        let text = analyse(&kernel(&format!("{before} § {code}")))
            .driver
            .text();
        let (_, own) = text.split_once("\"k.cl\"").unwrap();
        let (own, _) = own.split_once("<guard kernels>").unwrap();
        assert!(!own.contains("volatile"), "{text}");
        assert_gives(&[
            (&[1, 0], &format!("{before} § {code}")),
            (&[1, 0, 2], &format!("{before} § {code} a[in[10]] = 2;")),
        ]);
    }
    assert_gives(&[(&[1], "volatile global int *p = a; *p = 1;")]);
}

#[test]
fn a_variable_starts_as_zero_whatever_its_type_is_called() {
    assert_keeps_guard(&[("typedef int atomic_t; § atomic_t i;", "i")]);
    assert_refused("cannot be private", &["atomic_int i;"]);
}

#[test]
fn a_failed_read_of_local_memory_gives_some_fixed_value() {
    let body = [
        "local char c[1];",
        &guarded("", "*(local int *)c").replace('§', ""),
    ];
    let error = launched("", &body.concat()).unwrap_err();
    assert!(error.to_string().contains("read `c["), "{error}");
}

#[test]
fn the_fourth_lane_of_three_is_zero_however_it_is_reached() {
    let v = "int3 v = (int3)(x, n, m), *p = &v;";
    let values = [
        "v.hi.y",
        "(v.odd)[1]",
        "(*p).hi.y",
        "abs(v).hi.y",
        "as_int4(v + 1).w",
    ];
    assert_keeps_guard(&values.map(|value| (v, value)));
    assert_gives(&[(
        &[8, 0],
        "int3 v = 1; v.hi = (int2)(8, 9); a[0] = v.hi.x; a[1] = v.hi.y;",
    )]);
    assert_gives(&[
        (
            &[2, 3],
            "int3 v = 1; v.hi.x = 2; (v.odd).lo += 2; a[0] = v.z; a[1] = v.y;",
        ),
        (&[0, 0, 4], "((global int3 *)a)[in[4]].hi.x = 4;"),
    ]);
    assert_refused(
        "fourth lane",
        &[
            "int3 v = 1; v.hi.y = 2;",
            "int3 v = 1; a[0] = (v.odd ^= 1).y;",
            "int3 v = 1; v.hi++;",
        ],
    );
}

#[test]
fn private_memory_may_be_read_as_another_type() {
    assert_keeps_guard(&[
        ("float t[2] = {x, y};", "((int *)t)[n & 1]"),
        (
            "float t[2]; t[0] = x; t[1] = y; int *p = (int *)t;",
            "p[n & 1]",
        ),
        (
            "int t[2]; float *p = (float *)t; p[0] = x; p[1] = y;",
            "t[n & 1]",
        ),
        (
            "struct S { int i[2]; }; § float t[2] = {x, y};",
            "((struct S *)t)->i[n & 1]",
        ),
        (
            "union { float f[2]; int i[2]; } w; float *p = w.f; int *q = w.i; p[0] = x; p[1] = y;",
            "q[n & 1]",
        ),
    ]);
    let bits = 2f32.to_bits() as i32;
    assert_gives(&[(
        &[bits + 1],
        "float t[2] = {1, 2}; int *p = (int *)t, i = n & 1; p[i--]++; a[0] = p[i + 1];",
    )]);
}

#[test]
fn restrict_promises_nothing_of_private_memory() {
    assert_gives(&[(
        &[3],
        "int f(int *restrict p, int *q, int i) { p[0] = 2; p[1] = 3; return q[i]; } § int t[2]; a[0] = f(t, t, n & 1);",
    )]);
    assert_gives(&[(
        &[-997],
        "__attribute__((noinline)) int f(int *restrict p, int *q, int i) { int old = q[i]; p[1] = 3; return q[i] - old; } §
        int t[2] = {0, in[0]}; a[0] = f(t, t, n & 1);",
    )]);
}

#[test]
fn a_tested_pointer_may_be_cast_to_a_padded_type() {
    assert_gives(&[
        (&[0, 0, 0, 0, 1, 1, 1], "((global int3 *)a)[in[5]] = 1;"),
        (
            &[0, 0, 0, 1],
            "struct S { char c; int i; }; § ((global struct S *)a)[in[5]].i = 1;",
        ),
    ]);
}

#[test]
fn built_in_functions_and_copies_of_structs_may_use_another_type_too() {
    assert_keeps_guard(&[
        ("float t[4] = {x, y, x, y};", "vload2(n & 1, (int *)t).x"),
        (
            "int t[2]; vstore2((float2)(x, y), 0, (float *)t);",
            "t[n & 1]",
        ),
        (
            "struct S { int i; }; § float t[2] = {x, y}; struct S s = ((struct S *)t)[n & 1];",
            "s.i",
        ),
    ]);
}

#[test]
fn padding_has_a_fixed_value_where_it_is_changed() {
    let w = "union { int3 v; uint4 w; } w = {(int3)(x, y, n)};";
    assert_keeps_guard(&["w.w.w++", "w.w.w ^= 1", "w.w.w += 0.5f"].map(|value| (w, value)));
}

/// What an earlier launch left there cannot be chosen, so only the text can be looked at.
#[test]
fn a_local_bool_that_nothing_wrote_is_read_as_any_byte() {
    let text = analyse(&kernel(
        "local bool flag; if (n == 77) flag = 1; a[flag * 15] = 1;",
    ))
    .driver
    .text();
    assert!(
        text.replace(' ', "")
            .contains("unsignedchar*)&(OCL_EXT_LOCAL(flag,"),
        "{text}"
    );
}

#[test]
fn a_result_has_its_type_where_that_has_no_name_or_a_hidden_one() {
    let wait = "barrier(CLK_LOCAL_MEM_FENCE);";
    let pair = "typedef struct { int a, b; } P;";
    let texts = [
        format!("typedef int T; T f(int T) {{ {wait} return T; }} § a[0] = f(m) - 3;"),
        format!("{pair} P f(P P) {{ {wait} if (P.a) return P; }} § a[0] = f((P){{0, m}}).b;"),
        format!("{pair} P f(void) {{ int P = 1; }} § a[0] = f().b;"),
        format!("struct {{ int a; }} f(void) {{ {wait} }} § a[0] = f().a;"),
        format!("enum {{ NO, YES }} f(int i) {{ {wait} return i ? NO : YES; }} § a[0] = f(m);"),
    ]
    .map(|case| format!("{case} a[1] = 1;"));
    assert_gives(&texts.each_ref().map(|text| (&[0, 1][..], text.as_str())));
}
