//! Like accesses with different alignments in two arms of a branch, which NVIDIA's optimiser would merge.

use ocl_core_ext::{Buffer, Local, Program, Result, Source, args};

use crate::rig::queue;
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
        "switch (!TEST) { case 0: FIRST; SECOND; __attribute__((fallthrough)); default:; }",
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
fn so_do_loads_that_the_optimiser_moves_into_the_arms() {
    let fill = "vstore4(v, 0, p); vstore4(v, 1, p); barrier(CLK_LOCAL_MEM_FENCE); int i = odd & 1, j = even & 4;";
    let functions = "float pick(int c, float b, float d, float e, float f, float n) { return c ? sqrt(b / n) + sqrt(d / n) : sqrt(e / n) + sqrt(f / n); }";
    for branch in [
        "int b = p[i], d = p[i + 1], e = p[j], f = p[j + 1], s, t; if (x & 2) { s = b / n; t = d / n; } else { s = e / n; t = f / n; } p[1] = s * t + 4;",
        "long b = p[i], d = p[i + 1], e = p[j], f = p[j + 1]; p[1] = (x & 2 ? b / n * (d / n) : e / n * (f / n)) + 4;",
        "p[1] = pick(x & 2, p[i], p[i + 1], p[j], p[j + 1], n) + 3.5f;",
    ] {
        assert_sets_the_second(functions, &format!("{fill} {branch}"));
    }
}

/// Each item has twelve numbers, which are 1 to 12 at first, and adds or changes four in a row.
#[test]
fn so_do_all_types_in_all_kinds_of_memory() {
    let memories = [
        "local T4 all[48]; local T *p = (local T *)(all + 3 * (get_local_id(0) & 15));",
        "T4 all[3]; T *p = (T *)all;",
    ];
    let uses = [
        ("s = x & 2 ? p[i] * p[i + 1] * p[i + 2] + p[i + 3] : p[j] * p[j + 1] * p[j + 2] + p[j + 3];", [218, 29]),
        ("if (x & 2) vstore4((T4)(n, m, n, m), 0, p + i); else vstore4((T4)(n, m, n, m), 0, p + j);
          barrier(CLK_LOCAL_MEM_FENCE); for (int k = 0; k < in[12]; k++) s = 3 * s + p[k % 12];", [
            [1, 2, 3, 4, 5, 3, 5].iter().fold(0, |s, v| 3 * s + v),
            [1, 5, 3, 5, 3, 6, 7].iter().fold(0, |s, v| 3 * s + v),
        ]),
    ];
    for ty in ["char", "ushort", "int", "float", "long"] {
        for (memory, (code, values)) in memories.iter().flat_map(|own| uses.map(|it| (own, it))) {
            let body = format!(
                "typedef {ty} T; typedef {ty}4 T4; § {memory}
                for (int k = 0; k < 12; k++) p[k] = k + n - 4;
                barrier(CLK_LOCAL_MEM_FENCE);
                int i = (1 + (x >> 8)) & 1, j = 4 * ((1 + (x >> 9)) & 1), s = 0;
                {code} a[x] = s;"
            );
            assert_each_gives(&body, |x| values[x as usize >> 1 & 1]);
        }
    }
}

/// The optimiser takes the last three numbers of the memory for the start of an aligned four.
#[test]
fn a_load_that_was_widened_ends_with_its_memory() -> Result<()> {
    for (ty, count, used) in [("int", 60, 3), ("short", 120, 5), ("uchar", 240, 9)] {
        let product = Vec::from_iter((0..used).map(|at| format!("p[{at}]"))).join(" * ");
        let source = format!(
            "kernel void k(global int *to, local int4 *all, int i, int n) {{
                int x = get_global_id(0);
                local {ty} *v = (local {ty} *)all, *p;
                for (int j = x; j < {count}; j += 8) v[j] = j == {count} - 1 ? 3 : 2;
                barrier(CLK_LOCAL_MEM_FENCE);
                if (x & 1) {{ p = v + i; to[x] = {product}; }} else {{ p = v + n * 16; to[x] = {product}; }}
            }}"
        );
        let queue = queue();
        let k = Program::build_checked(&queue, &Source::new(source), "")?.kernel("k")?;
        let mut to = Buffer::<i32>::zeros(&queue, 8)?;
        args!(k, &mut to, Local::new(15), count - used, 0).run(1, [8], [8], true)?;
        assert_eq!(to.to_vec()?, [2 << (used - 1), 3 << (used - 1)].repeat(4));
    }
    Ok(())
}

/// On NVIDIA such a kernel has one copy of its code for aligned arguments, and one for any.
#[test]
fn an_offset_in_bytes_may_be_aligned_or_not() -> Result<()> {
    let source = "kernel void k(global const uchar *from, global uint *to, int offset, int step) {
        int x = get_global_id(0);
        global const uchar *p = from + offset + x * step;
        to[x] = (offset | step) & 3 ? as_uint(vload4(0, p)) : *(global const uint *)p;
    }";
    let (queue, bytes) = (queue(), Vec::from_iter(0..=255));
    let k = Program::build_checked(&queue, &Source::new(source), "")?.kernel("k")?;
    let from = Buffer::<u8>::from_slice(&queue, &bytes)?;
    let mut to = Buffer::<u32>::zeros(&queue, 16)?;
    for (offset, step) in [(0, 4), (8, 12), (1, 4), (4, 7), (3, 2)] {
        args!(k, &from, &mut to, offset as i32, step as i32).run(1, [16], [16], true)?;
        let starts = (0..16u8).map(|x| offset + x * step);
        let words = starts.map(|at| u32::from_le_bytes([at, at + 1, at + 2, at + 3]));
        assert_eq!(to.to_vec()?, Vec::from_iter(words), "{offset} {step}");
    }
    Ok(())
}
