//! Like accesses with different alignments in two arms of a branch, which NVIDIA's optimiser would merge.

use crate::wide::assert_each_gives;

/// Each item has eight `int`s of its own, of which both arms set the second to `n`.
fn assert_sets_the_second(functions: &str, branch: &str) {
    let body = format!(
        "typedef int4 __attribute__((aligned(4))) Loose; typedef struct {{ int a, b, c, d; }} Four; {functions} §
        local int4 all[32];
        local int *p = (local int *)(all + 2 * (get_local_id(0) & 15));
        int4 v = n;
        int odd = 1 + (x >> 8), even = (x >> 9) * 4;
        {branch}
        barrier(CLK_LOCAL_MEM_FENCE);
        a[x] = p[1];"
    );
    assert_each_gives(&body, |_| 5);
}

#[test]
fn each_arm_keeps_its_alignment() {
    let stores = [
        (
            "p[odd & 1] = n; p[(odd & 1) + 1] = n;",
            "p[even & 4] = n; p[(even & 4) + 1] = n;",
        ),
        ("vstore4(v, 0, p + 1);", "*(local int4 *)p = v;"),
        (
            "((local Loose *)(p + 1))->lo = n;",
            "((local int4 *)p)->lo = n;",
        ),
        (
            "((local Loose *)((local char *)p + 1 + 3 * in[12] / 7))->lo = n;",
            "((local int4 *)p)->lo = n;",
        ),
        (
            "union { int4 v; Four s; } u = {v}; *(local Four *)(p + 1) = u.s;",
            "*(local int4 *)p = v;",
        ),
    ];
    for (unaligned, aligned) in stores {
        for branch in [
            "if (x & 2) { U } else { A }",
            "if (x & 2) { U } if (!(x & 2)) { A }",
            "switch (x & 2) { case 2: { U break; } default: A }",
            "do { if (x & 2) { U break; } A } while (0);",
        ] {
            let branch = branch.replace('U', unaligned).replace('A', aligned);
            assert_sets_the_second("", &branch);
        }
    }
}

#[test]
fn so_does_each_choice_and_each_result() {
    let fill = "vstore4(v, 0, p); vstore4(v, 1, p); barrier(CLK_LOCAL_MEM_FENCE);";
    let functions = "int4 load(local int *p, int c) { if (c) return *(local Loose *)(p + 1) + 1; return *(local int4 *)p + 1; }";
    for value in [
        "x & 2 ? *(local Loose *)(p + 1) + 1 : *(local int4 *)p + 1",
        "load(p, x & 2)",
    ] {
        assert_sets_the_second(
            functions,
            &format!("{fill} v = {value}; p[1] = v.x * v.y * v.z / 36 - 1;"),
        );
    }
}

#[test]
fn so_does_each_operand_and_each_round() {
    let (odd, even) = (
        "p[odd & 1] = n, p[(odd & 1) + 1] = n",
        "p[even & 4] = n, p[(even & 4) + 1] = n",
    );
    let fill = "vstore4(v, 0, p); vstore4(v, 1, p); barrier(CLK_LOCAL_MEM_FENCE);";
    for branch in [
        format!("bool t = x & 2 ? ({odd}, (bool)n) : ({even}, (bool)m); a[x] = t;"),
        format!("local int *q = x & 2 ? ({odd}, p) : ({even}, p + 2); a[x] = q - p;"),
        format!("if (x & 2 && ({odd}, 1)); else if (!(x & 2) && ({even}, 1));"),
        "for (int j = 0; j < 2; j++) if ((x >> 1 ^ j) & 1) { int i = j ? even & 4 : odd & 1; p[i] = n; p[i + 1] = n; }".into(),
        format!("{fill} p[1] = (x & 2 ? p[odd & 1] * p[(odd & 1) + 1] : p[even & 4] * p[(even & 4) + 1]) / 5;"),
    ] {
        assert_sets_the_second("", &branch);
    }
}

/// Each form runs `FIRST` and `SECOND` only if `TEST` holds. The optimiser joins two with opposite tests into one branch.
#[test]
fn so_do_branches_that_the_source_has_apart() {
    let functions = "void set(local int *p, int c, int n) { if (c) { p[0] = n; p[1] = n; } }
        void leave(local int *p, int c, int n) { if (!c) return; p[0] = n; p[1] = n; }";
    for form in [
        "if (TEST) FIRST; if (TEST) SECOND;",
        "TEST && (FIRST); TEST && (SECOND);",
        "TEST ? FIRST : 0; TEST ? SECOND : 0;",
        "(void)(!TEST ?: (FIRST, SECOND));",
        "do { if (!TEST) break; FIRST; SECOND; } while (0);",
        "if (!TEST) goto after_AT; FIRST; SECOND; after_AT:;",
        "for (int c = TEST; c; c = 0) { FIRST; SECOND; }",
        "switch (!TEST) { case 0: FIRST; SECOND; }",
        "switch (!TEST) { case 0: FIRST; SECOND; default:; }",
        "set(p + AT, TEST, n);",
        "leave(p + AT, TEST, n);",
    ] {
        let arm = |test, at| {
            (form.replace("TEST", test).replace("FIRST", "p[AT] = n"))
                .replace("SECOND", "p[AT + 1] = n")
                .replace("AT", at)
        };
        let both = arm("!(x & 2)", "j") + &arm("(x & 2)", "i");
        assert_sets_the_second(functions, &format!("int i = odd & 1, j = even & 4; {both}"));
    }
}

#[test]
fn so_do_the_tests_of_inner_choices_and_pointers_of_any_alignment() {
    let fill = "vstore4(v, 0, p); vstore4(v, 1, p); barrier(CLK_LOCAL_MEM_FENCE); int i = odd & 1, j = even & 4;";
    for branch in [
        "p[1] = x & 2 ? (p[i] * p[i + 1] > 9 ? n : m) : (p[j] * p[j + 1] > 9 ? n : m);",
        "p[1] = x < 0 ? 0 : x & 2 ? p[j] * p[j + 1] > 9 ? n : m : p[i] * p[i + 1] > 9 ? n : m;",
        "p[1] = (x & 2 ? (p[j] = n, p[j + 1] = n, (local Loose *)(p + 1)) : (p[i] = n, p[i + 1] = n, (local Loose *)(p + 3)))->y;",
    ] {
        assert_sets_the_second("", &format!("{fill} {branch}"));
    }
}

#[test]
fn so_do_the_way_into_a_loop_and_the_way_round_it() {
    let stores = [
        ("p[i] = n, p[i + 1] = n", "p[j + 4] = n, p[j + 5] = n"),
        (
            "*(local Loose *)(p + i) = n",
            "((local int4 *)p)[j + 1] = n",
        ),
        ("vstore4(v, 0, p + i)", "vstore4(v, 0, p + 4 * j + 4)"),
    ];
    for (before, round) in stores {
        for form in [
            "BEFORE; while (TEST) ROUND;",
            "for (BEFORE; TEST; ROUND);",
            "BEFORE; for (int t = 0;;) { if (t++ >= (x & 1)) break; ROUND; }",
            "BEFORE; for (local int *q = p; TEST;) ROUND;",
            "BEFORE; do { if (!(TEST)) break; ROUND; } while (1);",
        ] {
            let looped = form.replace("BEFORE", before).replace("ROUND", round);
            let looped = looped.replace("TEST", "atomic_inc(a + x) < 2");
            let start = "int i = odd & 1, j = even & 4; j >>= 2; a[x] = 0;";
            assert_sets_the_second("", &format!("{start} {looped}"));
        }
    }
}

#[test]
fn so_does_a_case_that_falls_into_the_next() {
    assert_sets_the_second(
        "",
        "if (x & 2) vstore4(v, 0, p + (even & 4)); switch (x & 2) { case 0: vstore4(v, 0, p + (odd & 1)); default:; }",
    );
}

#[test]
fn a_constant_in_the_first_clause_of_a_loop_stays_one() {
    assert_sets_the_second(
        "",
        "p[1] = 0; for (const int N = 4; p[1] < n;) { int t[N] = {1}; p[1] += t[even & 3]; }",
    );
}
