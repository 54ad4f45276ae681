//! Loops in kernels with no barrier. PoCL 7 adds its own to those that it takes all items to run alike, and Intel's
//! driver vectorises their rounds.

use ocl_core_ext::{Program, Source};

use crate::rig::{analyse, kernel, queue};
use crate::wide::{assert_each_gives, expected, results};

#[test]
fn padding_items_stay_out_of_a_loop_that_all_others_run_alike() {
    let source = Source::new(kernel(
        "int s = x; for (int j = 0; j < n; j++) s = s * 3 + j; a[x] += s;",
    ));
    let queue = queue();
    for options in ["", "-cl-opt-disable"] {
        // SAFETY: `a` has room for the padding too.
        let unchecked = unsafe { Program::build(&queue, &source, options) };
        for program in [Program::build_checked(&queue, &source, options), unchecked] {
            assert_eq!(
                results(&program.unwrap(), 21),
                expected(21, |x| 243 * x + 58)
            );
        }
    }
}

#[test]
fn no_item_past_the_group_runs_after_several_loops() {
    let body = "int c[2] = {x, 1}, d[2] = {4, x * 5}, s = x, t = 0;
        for (int j = 0; j < n; j++) s = s * 3 + n;
        for (int j = 0; j < n; j++) { t = n; c[m & 1] = s + x; }
        for (int j = 0; j < n; j++) {
            switch (x & 3) {
                case 0: switch (s & 3) { case 0: s = s * 3 + j; break; case 1: t = j; break; default: t = 9; } break;
                case 1: s = s * 3 + t; break;
                default: a[x] += n;
            }
            s = s * 3 + d[s & 1];
        }
        a[x] += s * 7 + t + c[x & 1] + d[m & 1];";
    let value = |x: i64| {
        let (mut s, mut t, mut a) = (243 * x + 605, 5, 0);
        let (c, d) = ([x, s + x], [4, x * 5]);
        for j in 0..5 {
            match (x & 3, s & 3) {
                (0, 0) => s = s * 3 + j,
                (0, 1) => t = j,
                (0, _) => t = 9,
                (1, _) => s = s * 3 + t,
                _ => a += 5,
            }
            s = s * 3 + d[s as usize & 1];
        }
        a + s * 7 + t + c[x as usize & 1] + d[1]
    };
    assert_each_gives(body, |x| value(x.into()) as i32);
}

#[test]
fn each_item_keeps_its_last_choice_in_a_loop() {
    assert_each_gives(
        "int t = 0, s = x; for (int j = 0; j < n; j++) { t = x < 13 ? j : m; s = s * 3 + t; } a[x] = t + (s == 77777);",
        |x| if x < 13 { 4 } else { 3 },
    );
}

/// NVIDIA's assembler would take `x` to cancel out of the number of rounds.
#[test]
fn a_loop_may_run_from_an_id_to_its_mirror_image() {
    let round = "{ int k = x & 3; while (k-- > 0) a[x] += x; }";
    let helper = "void f(global int *a, int x, int j, int end)";
    for body in [
        format!("for (int j = x; j < 5 - x; j++) {round}"),
        format!("for (int j = x; j < ~x + 6; j++) {round}"),
        format!("int end = 5 - x;\n#pragma unroll\nfor (int j = x; j < end; j++) {round}"),
        format!("for (int j = x; j < 5 - x; j++) {round} barrier(CLK_LOCAL_MEM_FENCE);"),
        format!("{helper} {{ while (j < end) {{ {round} j++; }} }} § f(a, x, x, 5 - x);"),
    ] {
        assert_each_gives(&body, |x| (5 - 2 * x).max(0) * (x & 3) * x);
    }
    for wait in ["", "barrier(CLK_LOCAL_MEM_FENCE);"] {
        let body = format!(
            "int g = get_group_id(0); for (int j = g; j < 5 - g; j++) {{ {round} {wait} }}"
        );
        assert_each_gives(&body, |x| (5 - x / 16 * 2) * (x & 3) * x);
    }
    assert_each_gives(&format!("for (int j = x; j > -x - 3; j--) {round}"), |x| {
        (2 * x + 3) * (x & 3) * x
    });
}

/// NVIDIA's compiler would miscount each of these.
#[test]
fn a_limit_may_be_negated_or_lie_behind_the_counter() {
    type Rounds = fn(i32) -> Vec<i32>;
    let cases: [(&str, Rounds); 9] = [
        (
            "int j = x & 7; do { ROUND; int k = x & 3; while (k-- > 0) a[x]++; } while ((uint)--j > (uint)((x & 7) - 2));",
            |x| match x & 7 {
                0 => vec![0, -1],
                1 => vec![1],
                j => vec![j, j - 1],
            },
        ),
        (
            "int j = -(x & 3); do { ROUND; int k = x & 3; while (k-- > 0) a[x]++; } while (++j < (x & 3) + 3);",
            |x| (-(x & 3)..(x & 3) + 3).collect(),
        ),
        ("for (int j = n; j > -n; j--) ROUND;", |_| {
            (-4..=5).rev().collect()
        }),
        (
            "int end = least(n); for (int j = x & 7; j >= end; j--) ROUND;",
            |x| (-5..=x & 7).rev().collect(),
        ),
        (
            "int t = n & 1; for (int j = t; j < 9 - t; j++) ROUND;",
            |_| (1..8).collect(),
        ),
        (
            "for (int j = x;; j++) { if (j >= 5 - x) break; ROUND; }",
            |x| (x..5 - x).collect(),
        ),
        ("for (uint j = m; j <= m; j--) ROUND;", |_| vec![3, 2, 1, 0]),
        (
            "for (int j = n; j >= n; j++) { if (j >= n + (x & 7)) break; ROUND; }",
            |x| (5..5 + (x & 7)).collect(),
        ),
        (
            "int j = x; do ROUND; while (j--, (uint)j < (n & 1));",
            |x| if x == 1 { vec![1, 0] } else { vec![x] },
        ),
    ];
    let before = "#define ROUND s = s * 3 + j\nint least(int n) { return -n; } §";
    for (looped, rounds) in cases {
        assert_each_gives(&format!("{before} int s = x; {looped} a[x] = s;"), |x| {
            rounds(x).into_iter().fold(x, |s, j| s * 3 + j)
        });
    }
}

/// NVIDIA's compiler can work out the first test of each second loop, which would tell it the zero that the first has made.
#[test]
fn a_known_first_test_does_not_give_the_others_away() {
    let first = "for (long j = x & 1;;) { a[x]++; if (++j >= m + 2) break; }";
    let second = "for (int j = (n & 1) * 2; (uint)j < (uint)((n & 1) - 13); j--) { int k = x & 3; while (k-- > 0) a[x]++; }";
    assert_each_gives(&format!("{first} {second}"), |x| 5 - (x & 1) + 3 * (x & 3));
    assert_each_gives(
        "for (int j = -(x & 3);; j++) { if (j > (n & 1)) break; a[x]++; }
        uint s = 0; for (int j = 2; j > -(m & 1); j--) s += j * 3 + 1; a[x] += s;",
        |x| (x & 3) + 2 + 12,
    );
}

/// The others keep the text from which a driver knows how far to unroll them.
#[test]
fn only_odd_tests_of_loops_are_hidden() {
    let is_hidden = |looped: &str| {
        let text = analyse(&kernel(&format!("{looped} a[x]++;"))).driver.text();
        text.contains("HIDE_EXIT")
    };
    for looped in [
        "int r = (n - 1) / 2; for (int j = -r; j <= r; j++)",
        "for (int j = -n / 2; j <= n / 2; j++)",
        "for (int j = x - n; j < x + n + 1; j++)",
        "for (int j = 0; j < n - x; j = j + 2)",
        "for (int j = x; j + 3 < n; j += get_global_size(0))",
        "for (int j = n - 1; j >= 0; j--)",
        "for (int j = 2; j >= -2; j--)",
        "float z = x; for (int j = 0; j < 9 && z * z < 4.0f; j++, z += 0.5f)",
        "for (uint j = u; j; j >>= 1)",
        "for (int j = in[x]; j != in[x + 1]; j++)",
        "for (int j = 0; j < n; j++) if (j == m) continue; else",
    ] {
        assert!(!is_hidden(looped), "{looped}");
    }
    assert!(is_hidden("for (int j = n; j > -n; j--)"));
    assert!(is_hidden("int end = x + 3; for (int j = -x; j < end; j++)"));
}

/// Each of these would crash Intel's compiler.
#[test]
fn loops_that_only_set_variables_build() {
    assert_each_gives(
        "int s = 0, p[1][4] = {0}; for (int i = 0; i < n; i++) { s = 4; p[0][0] = i; } a[x] = s + p[0][x & 3];",
        |x| if x & 3 == 0 { 8 } else { 4 },
    );
    assert_each_gives(
        "int s = x, t = 0;
        for (int i = 1; i < 37; i++) {
            if (m >= i) { t = 0; continue; }
            if (m != s) { for (int j = m; j < 37; j++) { t = j; s = i; } } else t = 3 ^ x;
        }
        a[x] = t;",
        |x| if x == 3 { 0 } else { 36 },
    );
}

/// Intel's vectoriser would give all items what one way gives.
#[test]
fn each_side_of_a_branch_may_have_a_loop() {
    let sum = "int sum(int n) { int s = 0; for (int i = 0; i < n; i++) s += i; return s; } §";
    for body in [
        "int s = 0; if (x < n) { for (int i = 0; i < n; i++) s += i; } else { for (int i = 0; i < m; i++) s += i; } a[x] = s;",
        "int s = 0, i = 0; if (x < n) do s += i; while (++i < n); if (x >= n) do s += i; while (++i < m); a[x] = s;",
        &format!("{sum} a[x] = x < n ? sum(n) : sum(m);"),
    ] {
        assert_each_gives(body, |x| if x < 5 { 10 } else { 3 });
    }
}

/// Its optimiser would end these after a round for all.
#[test]
fn a_lone_loop_may_have_two_ways_out() {
    for looped in [
        "for (int j = x & 3; j <= 3; j += 3) { s *= 3; if (x & 3) break; }",
        "for (int j = x & 3;; j += 3) { s = min(s, 999); if (j > 3) break; s *= 3; if (x & 3) break; }",
        "int j = x & 3; again: s = min(s, 999); if (j > 3) goto end; s *= 3; j += 3; if (!(x & 3)) goto again; end:",
    ] {
        assert_each_gives(&format!("int s = x; {looped} a[x] = s;"), |x| {
            if x & 3 == 0 { 9 * x } else { 3 * x }
        });
    }
}

/// It would peel the first rounds off these, and then lose the last or never end.
#[test]
fn a_short_loop_may_carry_values_from_round_to_round() {
    for (value, looped) in [
        (5, "for (int j = 2; j > (n & 2) / 2; j--) { t = s; s = n; }"),
        (5, "for (int j = 2; j > (n > 7); j--) { t = s; s = n; }"),
        (
            5,
            "typedef struct { int i; } S; S c = {-(n > 7)}; for (S d = c; d.i > -2; d.i--) { t = s; s = n; }",
        ),
        (
            5,
            "int c[2] = {0, -(n > 7)}; for (c[0] = 0; c[1] > -2; c[1]--) { t = s; s = n; }",
        ),
        (
            5,
            "for (int j = 0, k = (j -= n > 7); j > -2; j--) { t = s; s = n; }",
        ),
        (
            3,
            "for (int j = 3; j > (n + 1 & 1); j--) { t = s; s = e; e = m; }",
        ),
    ] {
        assert_each_gives(
            &format!("int s = x, t = 0, e = 1; {looped} a[x] = t;"),
            |_| value,
        );
    }
}

/// Each other kind of way out would have it end a loop after one round.
#[test]
fn any_branch_may_decide_when_a_loop_ends() {
    let head = "for (int j = r; j <= 3; j += 3)";
    for looped in [
        "for (int j = r, k = 0; j <= 3 && k < 1; j += 3) { s *= 3; k += r; }".into(),
        format!("int t, *p = r ? &t : 0; {head} {{ s *= 3; if (p) break; }}"),
        format!(
            "int t, *p = r ? &t : 0; {head} {{ s *= 3; if (!p) continue; a[in[4] + x] = 0; break; }}"
        ),
        format!("{head} switch (n) {{ default: s *= 3; if (!r) break; goto end; }}"),
        format!("{head} {{ s *= 3; r ? ({{ break; }}) : (void)0; }}"),
        format!("{head} {{ s *= 3; r && n && ({{ break; 0; }}); }}"),
        format!("{head} {{ s *= 3; for (int k = 0; k < r; k++) {{ a[x] = s; return; }} }}"),
    ] {
        let label = if looped.contains("goto") { "end:" } else { "" };
        assert_each_gives(
            &format!("int s = x, r = x & 3; {looped} {label} a[x] = s;"),
            |x| if x & 3 == 0 { 9 * x } else { 3 * x },
        );
    }
}

/// It would end these a round early, or never.
#[test]
fn a_loop_may_change_its_own_limit() {
    for body in [
        "int d = 2, j; for (j = x & 1; j < d; j++) d = 2 - (x & 1); a[x] = j;",
        "int d = 2, *p = &d, j; for (j = x & 1; j < d; j++) *p = 2 - (x & 1); a[x] = j;",
        "int j; a[x] = 2; for (j = x & 1; j < a[x]; j++) a[x] = 2 - (x & 1); a[x] = j;",
        "int d = 0, j; for (j = x & 3; j < 4 - d; j += 4) d = x & 3; a[x] = j - (x & 3) - 2;",
        "int below(int j, int d) { return j < d; } § int d = 2, j; for (j = x & 1; below(j, d); j++) d = 2 - (x & 1); a[x] = j;",
    ] {
        assert_each_gives(body, |_| 2);
    }
}

/// This would crash that compiler too, if it were vectorised.
#[test]
fn loops_that_items_leave_at_different_rounds_may_nest() {
    assert_each_gives(
        "int t = 0; if (x >= 16 || y >= m) return;
        for (int j = 0; j < (x & 3); j++) a[x] += n;
        for (int j = x; j < (x & 3); j += 3) {
            a[x] += n / (j | 64);
            for (int j = n; j > 0; j--) { a[x] += x / ((x & 7) + 1); t = j; }
        }
        a[x] += x * 7 + t;",
        |x| if x < 16 { 5 * (x & 3) + 7 * x } else { 0 },
    );
}
