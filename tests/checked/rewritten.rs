//! Valid kernels whose rewritten text must build, and give what the user's text gives.

use crate::canaries::assert_gives;
use crate::rig::assert_refused;

#[test]
fn a_difference_of_pointers_builds_where_it_is_not_proved() {
    assert_gives(&[
        (&[3], "global const int *p = in + in[9]; a[0] = p - in;"),
        (&[8], "int t[4], *p = t + in[9]; a[in[4]] = p - t + n;"),
    ]);
}

#[test]
fn all_items_reach_a_barrier_that_depends_on_a_private_address() {
    let body = |variable, address| {
        format!(
            "int {variable}; if ((size_t){address} >> 2 & 1) barrier(CLK_LOCAL_MEM_FENCE);
            *{address} = in[9]; barrier(CLK_LOCAL_MEM_FENCE); a[in[4]] = *{address};"
        )
    };
    assert_gives(&[(&[3], &body("v", "&v")), (&[3], &body("t[1]", "t"))]);
}

#[test]
fn the_initializer_of_a_pointer_may_have_braces() {
    assert_gives(&[
        (&[0, 5], "global int *p = {a}; p[in[5]] = n;"),
        (
            &[0, 3],
            "struct { global int *p, *q[1]; int k; } s = {{a}, {{a}}, 3}; s.q[0][in[5]] = s.k;",
        ),
    ]);
}

#[test]
fn a_pointer_may_be_read_as_a_number() {
    assert_gives(&[(&[0, 8], "a[in[5]] = as_long(a + 2) - as_long(a);")]);
}

#[test]
fn events_may_be_kept_in_an_array() {
    assert_gives(&[(
        &[3, 1000],
        "local int t[2]; event_t e[2];
        e[0] = async_work_group_copy(t, in + 9, 1, 0); e[1] = async_work_group_copy(t + 1, in, 1, 0);
        wait_group_events(2, e); a[0] = t[0]; a[1] = t[1];",
    )]);
}

#[test]
fn a_name_may_hide_the_type_of_a_tested_access() {
    let start = "typedef struct { int i; } ray; § global const ray *rays = (global const ray *)in;";
    assert_gives(&[
        (
            &[-1000],
            &format!("{start} ray ray = rays[in[5]]; a[0] = ray.i;"),
        ),
        (
            &[1000],
            &format!("{start} ray own; {{ typedef float ray; own = rays[in[4]]; }} a[0] = own.i;"),
        ),
    ]);
}

#[test]
fn an_effect_in_the_arguments_of_a_wait_is_never_dropped() {
    assert_refused(
        "arguments of a wait",
        &[
            "event_t e[2]; int i = 0; wait_group_events(1, &e[i++]); a[0] = i;",
            "event_t e; wait_group_events((vstore2((int2)1, in[4], a), 1), &e);",
            "event_t e; int i; wait_group_events((int)frexp(1.0f, &i), &e); a[in[4]] = i;",
        ],
    );
}

#[test]
fn a_variable_may_hide_a_name_that_the_rewritten_text_uses() {
    assert_gives(&[
        (&[1], "int size_t = 2; a[in[4]] = vload2(size_t, in).y;"),
        (
            &[-1000],
            "int barrier = 1; local int t[4]; event_t e = async_work_group_copy(t, in, 4, 0);
            wait_group_events(1, &e); a[0] = t[barrier];",
        ),
        (
            &[2],
            "void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); } §
            int barrier = 2; for (int i = 0; i < n; i++) meet(); a[0] = barrier;",
        ),
    ]);
}

#[test]
fn a_bool_beside_a_vector_counts_as_one() {
    for (expected, value) in [
        (4, "v += b"),
        (4, "v += true"),
        (3, "v *= b"),
        (3, "v /= b"),
        (4, "b + v"),
        (2, "v - b"),
        (3, "v / b"),
        (1, "b % v"),
        (1, "clamp(v, b, b)"),
        (1, "clamp(v, *p, *p)"),
        // As an argument that must be a vector, it has all bits set.
        (-3, "mul24(v, b)"),
    ] {
        let body = format!("bool b = n > 0, *p = &b; int4 v = in[9]; a[0] = ({value}).y;");
        assert_gives(&[(&[expected], &body)]);
    }
    assert_gives(&[(
        &[-1],
        "bool b = n > 0; if (in[5]) { int4 v = b; barrier(CLK_LOCAL_MEM_FENCE); a[0] = v.y; }",
    )]);
}

#[test]
fn a_compound_assignment_reads_its_target_after_a_call_on_its_right() {
    assert_gives(&[
        (
            &[50],
            "int f(int *p, int by) { *p = 100; return by; } § int v = 10; v /= f(&v, in[10]); a[0] = v;",
        ),
        (
            &[102],
            "float f(global int *p) { *p = 100; return 2; } § if (x + y == 0) a[0] += f(a);",
        ),
    ]);
}

#[test]
fn a_call_whose_bool_is_taken_sees_the_size_that_was_asked_for() {
    assert_gives(&[(
        &[0, 0, 0, 1, 0],
        "typedef struct { bool ok; } S;
        S mark(global int *a) { a[get_global_size(1)] = 1; S s = {true}; return s; } §
        if (!mark(a).ok) a[0] = 1;",
    )]);
}

#[test]
fn a_type_that_is_defined_with_a_pointer_still_hides_an_outer_one() {
    let hidden = |declaration| {
        format!("enum {{ N = 1000 }}; § a[1] = N; {{ {declaration}; a[N] = in[in[5] + 4]; }}")
    };
    assert_gives(&[
        (&[1, 1000], &hidden("enum { N = 0 } *p = 0")),
        (
            &[1, 1000],
            &hidden("struct { int *p; enum { N = 0 } e; } s"),
        ),
        (
            &[7],
            "struct T { int v; } *p = 0, s = {3}, t = {4}; a[in[4]] = s.v + t.v;",
        ),
    ]);
    assert_refused(
        "the definition of a type in the first clause",
        &["for (enum { N = 0 } *p = 0; !p;) { a[N] = in[in[4]]; break; }"],
    );
}
