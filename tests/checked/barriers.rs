//! Barriers that only some items of a group reach. Groups have 4 × 2 items, and there are 12 × 4.

use crate::canaries::{assert_faults, assert_gives};
use crate::rig::{contract_of, kernel};
use crate::wide::assert_each_gives;

const WAIT: &str = "#define WAIT barrier(CLK_LOCAL_MEM_FENCE)\n";

fn waiting(body: &str) -> String {
    [WAIT, if body.contains('§') { "" } else { "§" }, body].concat()
}

#[test]
fn each_item_computes_what_it_would_on_its_own() {
    let cases: [(&[i32], _); 16] = [
        (
            &[5, 15, 25, 0],
            "typedef struct { const int u; int v; } S; S f(int u, int v) { S s = {u, v}; WAIT; return s; } § if (x < m) { S s = f(x, n); a[x] = s.u * 10 + s.v; }",
        ),
        (
            &[-3, -2, -1, 0],
            "bool any_of(local int *t, bool c) { if (!get_local_id(0) && !get_local_id(1)) *t = 0; WAIT; if (c) atomic_or(t, 1); WAIT; bool r = *t; WAIT; return r; } § local int t; int s = x & 3; while (any_of(&t, s > 0)) s--; a[x] = s;",
        ),
        (
            &[0, 1, 2, 0],
            "if (x < m) { int z = ({ int i; for (i = 0; i < n; i++) if (i == x) break; i; }); WAIT; a[x] = z; }",
        ),
        (
            &[11, 10, 3, 100, 100, 11],
            "int k = 0; switch (x) { case 0: case 5 ... 6: k++; WAIT; case 1: k += 10; break; default: WAIT; k = 100; break; case 2: k = 3; } a[x] = k;",
        ),
        (
            &[3, 6, 3, 6],
            "int i = 0, k = 0; while (i++ < m) { WAIT; if (x & 1) k += 2; else k++; } a[x] = k;",
        ),
        (
            &[2, 2, 2, 2, 2, 1],
            "int k = 1; if (x < n) { WAIT; k++; } a[x] = k;",
        ),
        (&[1, 1, 1, 1, 1, 0], "if (x >= n) return; WAIT; a[x] = 1;"),
        (
            &[5, 4, 3, 2, 1, 0],
            "int k = 0; for (int i = x; i < n; i++) { WAIT; k++; } a[x] = k;",
        ),
        (
            &[0, 1, 2, 3, 4, 5, 5],
            "int i = 0; for (; i < n; i++) { WAIT; if (i == x) break; } a[x] = i;",
        ),
        (
            &[4, 4, 4, 4, 4, 5],
            "int k = 0; for (int i = 0; i < n; i++) { if (i == x) continue; WAIT; k++; } a[x] = k;",
        ),
        (
            &[0, 0, 0, 0, 0, 1],
            "for (int i = 0; i < n; i++) if (i == x) return; WAIT; a[x] = 1;",
        ),
        (
            &[1, 1, 2, 3, 4],
            "int k = 0; do WAIT; while (++k < x); a[x] = k;",
        ),
        (
            &[1, 2, 3, 3],
            "int k; if (x == 0) { WAIT; k = 1; } else if (x == 1) k = 2; else { k = 3; WAIT; } a[x] = k;",
        ),
        (
            &[9, 2, 4, 6],
            "int f(int i) { if (!i) return 9; WAIT; return 2 * i; } § a[x] = f(x);",
        ),
        (
            &[1, 2, 1, 2],
            "int k = 1; if (~x & 1) goto end; WAIT; k = 2; end: a[x] = k;",
        ),
        (
            &[1, 1],
            "barrier(x ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); a[x] = 1;",
        ),
    ];
    for (expected, body) in cases {
        assert_gives(&[(expected, &waiting(body))]);
    }
}

/// PoCL gives the last item's results to all, when C calls these.
#[test]
fn each_item_keeps_its_own_result_of_a_loop() {
    let cases: [(&[i32], _); 4] = [
        (
            &[0, 1, 2, 2, 2, 3],
            "int i = 0; while (i * i < x) i++; WAIT; a[x] = i;",
        ),
        (
            &[1, 1, 2, 4, 4, 8],
            "int f(int v) { int i = 1; while (i < v) i *= 2; return i; } § int i = f(x); WAIT; a[x] = i;",
        ),
        (
            &[1, 1, 1, 1, 1, 0],
            "int i; _Pragma(\"unroll 2\") for (i = 0; i < n && i != x; i++); WAIT; a[x] = i < n;",
        ),
        (
            &[0, 0, 0, 0, 0, 1],
            "int s = 0; for (int i = 0; i < n; i++) if (i == x) { s = 1; break; } WAIT; if (!s) a[x] = 1;",
        ),
    ];
    for (expected, body) in cases {
        assert_gives(&[(expected, &waiting(body))]);
    }
}

#[test]
fn the_items_that_stay_still_talk_through_local_memory() {
    let body = "local int t[2][4]; if (x >= 6) return; t[y & 1][x & 3] = x; WAIT; a[x] = t[y & 1][x & 3 ^ 1];";
    assert_gives(&[(&[1, 0, 3, 2, 5, 4, 0], &waiting(body))]);
}

#[test]
fn a_fault_in_a_loop_with_a_barrier_ends_it_for_all() {
    assert_faults(
        "read `in[1000]`",
        &[&waiting(
            "for (int i = x || y ? 4 : 0; i >= 0; i = x || y ? -1 : in[i]) WAIT;",
        )],
    );
}

#[test]
fn a_barrier_that_the_whole_group_reaches_or_misses_needs_nothing() {
    for body in [
        "if (get_group_id(0) >= n) return; WAIT;",
        "for (int i = x; i < n; i++) if (in[i]) break; WAIT;",
        "void put(global int *p, int i) { if (i) return; *p = 0; } § put(a, x); WAIT;",
        "int end, seen = 0; if (n) end = m; for (int i = 0; i < end; i++) seen = 1; if (seen) WAIT;",
    ] {
        assert_eq!(contract_of(&kernel(&waiting(body))).checks, None, "{body}");
    }
}

/// PoCL 3 drops the way out of a loop whose test no round changes, if only some items run it before a barrier.
#[test]
fn a_loop_of_one_round_before_a_barrier_ends() {
    let copy = |count| {
        format!(
            "local int t[4]; event_t e = async_work_group_copy(t, in, {count}, 0); wait_group_events(1, &e); a[0] = t[0];"
        )
    };
    let first = |looped| {
        format!(
            "local int t[4]; if (get_local_id(0) == 0) {{ t[0] = in[0]; {looped} }} barrier(CLK_LOCAL_MEM_FENCE); a[0] = t[0];"
        )
    };
    assert_gives(&[
        (&[1000], &copy("1")),
        (&[1000], &copy("n & 1")),
        (&[1000], &copy("n > 3")),
        (&[1000], &first("while (n == 77);")),
        (
            &[1000],
            &first(
                "float f = n - 5; global int *p = 0; while (f); while (p); while (a[in[4] + 1]);",
            ),
        ),
    ]);
}

#[test]
fn a_loop_that_only_the_optimiser_finds_to_have_one_round_ends() {
    for looped in [
        "for (size_t i = get_local_id(0); i < 1; i += get_local_size(0)) t[i] = in[i];",
        "for (size_t i = get_local_id(0); i < 1; i += get_local_size(0)) t[i] = in[in[4]];",
        "if (!get_local_id(0)) for (;;) { t[0] = in[0]; if (get_local_size(0)) break; }",
        "if (!get_local_id(0)) { int j = n; do { t[0] = in[0]; j |= 0; } while (j == 77); }",
        "if (!get_local_id(0)) { again: t[0] = in[0]; if (!get_local_size(0)) goto again; }",
    ] {
        let body = format!("local volatile int t[4]; {looped} WAIT; a[0] = t[0];");
        assert_gives(&[(&[1000], &waiting(&body))]);
    }
}

/// PoCL takes a block that a test of the launch leads to for one that all items run, whatever else leads there.
#[test]
fn each_item_keeps_what_it_set_in_a_block_that_two_branches_share() {
    let branches = |then| {
        format!(
            "int l = get_local_id(0), p = 0;
            if (m & 1) {{ if (l < 1) {{ a[15] = 7; {then}; }} }} else if (in[4]) {{ a[15] = 1; {then}; }} WAIT;"
        )
    };
    assert_gives(&[
        (
            &[2, 2, 2, 0],
            &waiting(&(branches("return") + "a[l - 1] = 2;")),
        ),
        (&[1, 0, 0, 0], &waiting(&(branches("p = 1") + "a[l] = p;"))),
    ]);
}

/// The optimiser makes a copy of the last loop with no way out, on which PoCL 7's compiler aborts.
#[test]
fn a_loop_of_one_round_after_a_barrier_builds() {
    let body = "int l = get_local_id(0);
        for (int i = 0; i < l; i++) if (n > 3) { a[x] = 0; return; }
        WAIT;
        for (int j = 0; j < l; j++) {
            if (x > 4) { a[x] = 0; return; }
            for (size_t i = l; i < 1; i += get_local_size(0)) {}
        }
        a[x] = 1;";
    assert_gives(&[(&[1, 0, 0, 0, 1], &waiting(body))]);
}

/// PoCL 3 crashes on the default that the optimiser finds to be unreachable, or skips the whole.
#[test]
fn cases_that_cover_all_values_may_come_before_a_barrier() {
    let cases = "case 0: a[0] = 5; break; case 1: a[1] = in[x & 1]; break; case 2: a[2] = n; break; case 3: a[3] = m;";
    for body in [
        &format!("switch (x & 3) {{ {cases} }} WAIT;"),
        &format!("for (int i = 0; i < m; i++) {{ switch (x & 3) {{ {cases} }} WAIT; }}"),
        // A test that the optimiser can work out must not give it what hides the others.
        &format!("int z = 1; if (z) switch (x & 3) {{ {cases} }} WAIT;"),
        &format!("int z = 0; switch (z) case 0: switch ((long)x & 3) {{ {cases} }} WAIT;"),
        "int k = x & 3; if (k == 0) a[0] = 5; if (k == 1) a[1] = in[x & 1]; if (k == 2) a[2] = n; if (k == 3) a[3] = m; WAIT;",
        "int k = x & 3, d = k - 3; if (!k) a[0] = 5; if (k - 1 == 0) a[1] = in[x & 1]; if (k ^ 2) {} else a[2] = n; d || (a[3] = m); WAIT;",
        "uint k = x & 3; if (k < 1u) a[0] = 5; if (k - 1 < 1u) a[1] = in[x & 1]; if (k - 2 < 1u) a[2] = n; if (k - 3 < 1u) a[3] = m; WAIT;",
        "int k = x & 3; bool p = k, q = k ^ 1, r = k ^ 2, s = k ^ 3; if (!p) a[0] = 5; if (!q) a[1] = in[x & 1]; if (!r) a[2] = n; if (!s) a[3] = m; WAIT;",
        "float k = x & 3; if (k == 0) a[0] = 5; if (k == 1) a[1] = in[x & 1]; if (k == 2) a[2] = n; if (k == 3) a[3] = m; WAIT;",
        "uint k = x & 3; for (uint i = k; i < 1; i++) a[0] = 5; for (uint i = k ^ 1; i < 1; i++) a[1] = in[x & 1];
        for (uint i = k ^ 2; i < 1; i++) a[2] = n; for (uint i = k ^ 3; i < 1; i++) a[3] = m; WAIT;",
        "int k = x & 3; k ?: (a[0] = 5); (k ^ 1) ?: (a[1] = in[x & 1]); (k ^ 2) ?: (a[2] = n); (k ^ 3) ?: (a[3] = m); WAIT;",
        "size_t k = get_local_id(0) % 4;
        if (3 == k) a[3] = m; else if (k == 1) a[1] = in[x & 1]; else if (k == 0) a[0] = 5; else if (k == 2) a[2] = n; WAIT;",
    ] {
        assert_gives(&[(&[5, -1000, 5, 3, 1], &waiting(&format!("{body} a[4] = 1;")))]);
    }
}

/// On PoCL these go through every barrier, since it would else send all items the way of one.
#[test]
fn each_item_goes_its_own_way_near_a_branch_that_decides_the_next_barrier() {
    let cases: [(&[i32], _); 7] = [
        (
            &[7, 7, 7, 0],
            "for (int i = 5; i < n; i++) { if (x < m) a[x] = 5; return; } WAIT; if (x < m) a[x] = 7;",
        ),
        (
            &[128, 36, 36, 36, 36, 0],
            "while (n > 0) { WAIT; for (int j = x; j < n && !y; j += 4) a[x] += 36; break; } if (n > 0) { if (x == 0 && !y) a[x] += 56; }",
        ),
        (
            &[2, 2, 2, 0, 0, 10],
            "switch (1) { case 1: WAIT; if (x < m) a[x] = 2; break; default: if (x < m) a[x] = 1; } if (x == 5) a[x] = 10;",
        ),
        (
            &[5, 5, 5, 0],
            "for (int i = 0; i < n; i++) { if (x < m && !y) a[x]++; if (i == u) return; } WAIT;",
        ),
        (
            &[1, 1, 1, 0],
            "switch (n) { case 1: if (x < 2) a[x] = 2; break; case 2: WAIT; default: if (x < m) a[x] = 1; } WAIT;",
        ),
        (
            &[41, 1, 1, 0],
            "for (int i = 0; i < n; i++) if (i == 1) { if (x < m && !y) a[x]++; } else { WAIT; if (!x && !y) a[0] += 10; }",
        ),
        (
            &[0, 1, 2, 3],
            "int s = x; WAIT; switch (m & 3) { case 2: s++; case 1: for (int j = 0; j < x; j++) s += in[x] & 7; break; case 0: WAIT; } a[x] = s;",
        ),
    ];
    for (expected, body) in cases {
        assert_gives(&[(expected, &waiting(body))]);
    }
}

/// PoCL 3 would merge the barriers on the ways into the head of these loops, or on those out of it.
#[test]
fn each_item_goes_its_own_way_at_the_ends_of_a_round() {
    let cases: [(&[i32], _); 2] = [
        (
            &[0, 6, 33, 18],
            "int s = 0, i = m; while (i-- > 0) { WAIT; for (int j = 0; j < x; j++) if (!y) a[x] += 2; WAIT; if (x == 2) s += in[x] & 7; } WAIT; if (!y) a[x] += s;",
        ),
        (
            &[5, 5, 5, 0, 0, 5],
            "int r = 0, s = 0; do { WAIT; int i = n; while (i-- > 0) { WAIT; if (x < m) s++; else s += in[x] & 7; } if (m & 1) break; } while (++r < m); a[x] = s;",
        ),
    ];
    for (expected, body) in cases {
        assert_gives(&[(expected, &waiting(body))]);
    }
}

/// Unless they are converged, each of these loops doubles the time of PoCL's build, to minutes.
#[test]
fn many_loops_with_a_barrier_build_in_time() {
    let rounds = "s += rounds(n);".repeat(14);
    let body = format!(
        "int rounds(int n) {{ int i; for (i = 0; i < n; i++) WAIT; return i; }} § int s = x; {rounds} a[x] = s;"
    );
    assert_gives(&[(&[70, 71, 72], &waiting(&body))]);
}

/// PoCL 7 ends the process if it is asked for this program's binary, so there it is saved without one.
#[test]
fn a_kernel_with_a_barrier_under_a_branch_is_saved_and_loaded() -> ocl_core_ext::Result<()> {
    use ocl_core_ext::{Buffer, Program, Queue, Source, args, ocl};
    let queue = crate::rig::queue();
    let text = waiting(
        "switch (n) { case 1: if (x < 2) a[x] = 2; break; case 2: WAIT; default: if (x < m) a[x] = 1; } WAIT;",
    );
    let saved = Program::build_checked(&queue, &Source::new(kernel(&text)), "-w")?.to_binary()?;
    // A context of its own has not built it yet.
    let device = ocl::Device::from(queue.device());
    let Ok(ocl::enums::DeviceInfoResult::Platform(platform)) =
        device.info(ocl::enums::DeviceInfo::Platform)
    else {
        panic!("the device has no platform");
    };
    let context = ocl::Context::builder()
        .platform(platform.into())
        .devices(device)
        .build()?;
    let queue = Queue::try_from(&ocl::Queue::new(&context, device, None)?)?;
    // SAFETY: this library has just made those bytes.
    let k = unsafe { Program::from_binary(&queue, &saved) }?.kernel("k")?;
    let (mut a, input) = (
        Buffer::<i32>::zeros(&queue, 4)?,
        Buffer::<i32>::zeros(&queue, 4)?,
    );
    args!(k, &mut a, &input, 5, 3, 7u32).run(2, [4, 1], [4, 1], true)?;
    assert_eq!(a.to_vec()?, [1, 1, 1, 0]);
    Ok(())
}

#[test]
fn a_label_or_a_case_on_a_loop_stays_outside_the_test_that_the_loop_gets() {
    for looped in [
        "again: while (f < x) f++; if (f++ < 9) goto again;",
        "if (x & 1) goto first; f = -2; first: again: for (; f < x;) f++; if (f++ < 9) goto again;",
        "again: __attribute__((opencl_unroll_hint(1))) do f += f < x; while (f < x); if (f++ < 9) goto again;",
        "switch (x & 1) { case 0: f = -2; case 1: again: while (f < x) f++; if (f++ < 9) goto again; }",
    ] {
        let body = format!("int f = 0; barrier(CLK_LOCAL_MEM_FENCE); {{ {looped} }} a[x] = f;");
        assert_each_gives(&body, |x| x.max(9) + 1);
    }
}

#[test]
fn a_barrier_in_an_assumption_is_never_reached() {
    let functions = "int set(int *p) { *p = 20; WAIT; return 1; } int put(global int *p, int i) { p[i] = 1; WAIT; return 1; }";
    for code in [
        "if (x & 1) __builtin_assume(set(&v));",
        "if (x & 1) __builtin_assume(put(a, in[8]));",
        "if (x & 1) WAIT; __builtin_assume(set(&v) && in[x] >= 0);",
    ] {
        let body = format!("{functions} § int v = x; {code} a[x + in[4]] = v;");
        assert_each_gives(&waiting(&body), |x| x);
    }
}
