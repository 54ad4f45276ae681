//! Kernels that Intel's runtime for the CPU gets wrong when C calls them.

use ocl_core_ext::{Buffer, Program, Result, Source, args};

use crate::canaries::DATA;
use crate::rig::{analyse, is_intel, kernel, queue};
use crate::wide::assert_each_gives;

#[test]
fn a_signed_guard_holds_beside_an_unsigned_one() {
    for body in [
        "uint i = get_global_id(0); if (i >= u || x >= n - 6) return; a[x] = 1;",
        "size_t i = get_global_id(0); if (i < m && x < n - 6) a[x] = 1;",
        "size_t i = get_global_id(0); if (i >= u) return; if (x >= n - 6) return; a[x] = 1;",
    ] {
        assert_each_gives(body, |_| 0);
    }
}

/// Its vectorised gather would take two indices for one.
#[test]
fn a_gather_may_follow_a_barrier_under_a_branch() {
    assert_each_gives(
        "local int l[16]; int s = x, i = get_local_id(0);
        if (n & 1) { l[i] = s; barrier(1); s += l[i ^ 1]; barrier(1); a[x] = in[(x + 1) & 15] & 255; }
        for (int j = 0; j < in[9]; j++) { s = s * 3 + x % (m + 1); a[x] += x == 0 ? 0 : y; }
        a[x] += s;",
        |x| (DATA[(x as usize + 1) & 15] & 255) + 27 * (x + (x ^ 1)) + 13 * (x % 4),
    );
}

#[test]
fn a_private_pointer_that_changes_near_a_barrier_stays_the_items_own() {
    let arrays = "int c[4] = {x, 1, x + 2, 3}, d[4] = {4, x * 5, 6, x + 7}, *q = d;";
    assert_each_gives(
        &format!(
            "{arrays} for (int j = 0; j < n; j++) {{ barrier(1); q = d + 1; }} (c + 2)[in[x & 15] & 1] = 0;
            a[x] = (in[x & 15] > 5 ? d[m & 1] : q[x & 1]) + d[x & 3] + c[x & 1] + sizeof c + sizeof *&d;"
        ),
        |x| {
            let (d, i) = ([4, x * 5, 6, x + 7], x as usize);
            d[if DATA[i & 15] > 5 { 1 } else { 1 + i % 2 }] + d[i & 3] + [x, 1][i & 1] + 32
        },
    );
}

#[test]
fn the_optimiser_may_make_a_choice_of_private_addresses() {
    assert_each_gives(
        "int c[4] = {x, 1, x + 2, 3}, s = x; struct { int v[2], w[2]; } e = {x + 20, 21, 22, x + 23};
        if (m & 2) {
            if (x & 4) { e.v[x & 1] = s + x; s = s * 3 + (x & 1 ? e.v[0] : e.v[m & 1]); } else e.v[1] = s + x;
            s = s * 3 + (u > 3 ? c[m & 1] : c[1]);
        }
        e.v[in[x & 15] & 1] = s + x; a[x] = s + c[x & 3];",
        |x| {
            let s = if x & 4 == 0 { x } else { 3 * x + [21, x + 20][x as usize & 1] };
            3 * s + 1 + [x, 1, x + 2, 3][x as usize & 3]
        },
    );
}

#[test]
fn any_branch_may_become_such_a_choice() {
    for choice in [
        "x & 1 && (t = p[n & 3], 1) || (t = q[n & 3]); a[x] = t;",
        "while (x & 1) { a[x] = p[n & 3]; return; } a[x] = q[n & 3];",
        "if (x & 1) return (void)(a[x] = p[n & 3]); a[x] = q[n & 3];",
    ] {
        let body = format!("int p[4] = {{x, x, x, x}}, q[4] = {{x, x, x, x}}, t = 0; {choice}");
        assert_each_gives(&body, |x| x);
    }
}

#[test]
fn a_size_of_sub_groups_is_refused_where_it_would_force_the_vectoriser() {
    let sized = |size: usize, body: &str| {
        let attribute = format!("__attribute__((intel_reqd_sub_group_size({size})))");
        kernel(&format!("{attribute} § {body}"))
    };
    for (body, words) in [
        ("int t[5000]; t[0] = 1; a[x] = t[1];", "more than 16 KiB"),
        ("int t[2] = {0}; a[x] = n ? t[x & 1] : 1;", "private memory"),
        ("if (n) barrier(1);", "a barrier under a branch"),
    ] {
        let source = sized(8, body);
        assert_eq!(analyse(&source).kernels.len(), 1, "{body}");
        let outcome = Program::build_checked(&queue(), &Source::new(source), "-w")
            .and_then(|program| program.kernel("k"));
        let is_refused = outcome.is_err_and(|error| error.to_string().contains(words));
        assert_eq!(is_refused, is_intel(), "{body}");
    }
    let refusals = analyse(&sized(128, "")).refusals;
    assert!(refusals[0].reason.contains("more than 64 items"));
}

#[test]
fn a_truth_may_index_a_private_array() {
    for index in ["x < m", "(uint)(x - m) >> 31"] {
        let body = format!("int p[2] = {{x, 0}}; p[{index}] = 50; a[x] = p[x & 1];");
        assert_each_gives(&body, |x| {
            if (x < 3) == (x & 1 == 1) {
                50
            } else {
                [x, 0][x as usize & 1]
            }
        });
    }
}

/// PoCL 7 would crash in a group that is smaller than that size.
#[test]
fn pocl_gets_only_full_sub_groups_of_a_fixed_size() -> Result<()> {
    let (queue, fixed) = (queue(), "__attribute__((intel_reqd_sub_group_size(16)))");
    let body = "a[x] = x;\n#ifdef cl_khr_subgroups\na[x] = sub_group_scan_exclusive_add(1) + x / 16 * 16;\n#endif\nbarrier(1);";
    let prototype = "kernel void k(global int *, global const int *, int, int, uint);";
    let input = Buffer::<i32>::zeros(&queue, 1)?;
    let info = queue.device().info();
    let would_overrun =
        info.platform.starts_with("Portable") && info.has_extension("cl_khr_subgroups");
    for before in [fixed.into(), format!("{fixed} {prototype}")] {
        let source = Source::new(kernel(&format!("{before} § {body}")));
        let k = Program::build_checked(&queue, &source, "-w")?.kernel("k")?;
        for items in [32, 4, 24, 16] {
            let mut a = Buffer::<i32>::zeros(&queue, items)?;
            let outcome = args!(k, &mut a, &input, 5, 3, 7u32).run(1, [items], [items], true);
            if items % 16 != 0 && would_overrun {
                let message = outcome.unwrap_err().to_string();
                assert!(message.contains("a multiple of 16"), "{message}");
            } else {
                outcome?;
                assert_eq!(a.to_vec()?, Vec::from_iter(0..items as i32));
            }
        }
    }
    Ok(())
}
