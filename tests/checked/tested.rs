//! Accesses that are tested on the device. `in` holds [`DATA`](crate::canaries::DATA), and both buffers have 16 elements.

use ocl_core_ext::{Buffer, Program, Result, Source, args};

use crate::canaries::{assert_faults, assert_gives, launched};
use crate::rig::{analyse, assert_tested, kernel, queue};

#[test]
fn an_index_from_memory_or_a_float() {
    assert_faults(
        "wrote `a[1000]` at <source>:4",
        &[
            "a[in[0]] = 1;",
            "a[(uint)in[0]]++;",
            "a[(long)in[0] * (n - 4)] = 1;",
            "a[(int)(n * 200.0f)] = 1;",
            "atomic_inc(a + in[0]);",
            "int i = 0; *(short *)&i = in[0]; a[i] = 1;",
            "local int i; i = in[0]; a[i] = 1;",
        ],
    );
    assert_faults("wrote `a[-1000]`", &["int i = in[1]; if (i < n) a[i] = 1;"]);
    assert_gives(&[
        (&[1, 1, 0, 1], "if (in[x] >= 0 && in[x] < n) a[in[x]] = 1;"),
        (
            &[30, 1, 1],
            "int i = atomic_inc(a); if (i < 2) a[i + 1] = 1;",
        ),
        (&[1, 1, 1, 1, 1, 0], "a[(int)(x * 0.5f)] = 1;"),
    ]);
}

#[test]
fn the_first_and_the_last_element_are_inside() {
    assert_gives(&[(&[1000, 7], "a[0] = in[in[4]]; a[1] = in[in[11] - 1];")]);
    assert_faults("read `in[16]` at <source>:4", &["a[0] = in[in[11]];"]);
    assert_faults("read `in[-1]`", &["a[0] = in[in[7]];"]);
}

#[test]
fn an_index_of_32_bits_counts_from_where_its_pointer_has_moved_to() {
    let with = |ty: &str, body: &str| {
        format!("int at(global const int *p, {ty} i) {{ return p[i]; }} § a[0] = {body};")
    };
    for (value, ty, body) in [
        (1000, "int", "at(in + in[11], -in[11])"),
        (7, "char", "at(in + in[11], in[7])"),
        (7, "int", "at(in + 15 - in[3] / 2 * 2L, in[3])"),
        (-1000, "uint", "at(in - 4294967294L * in[5], in[7])"),
    ] {
        assert_gives(&[(&[value], &with(ty, body))]);
    }
    for (words, ty, body) in [
        ("`in[-1]`", "int", "at(in + in[9], -4 * in[5])"),
        ("`in[16]`", "short", "at(in + in[9], in[11] - 3)"),
        ("`in[4294967296]`", "uint", "at(in + in[5], in[7])"),
        ("`in[-2147483648]`", "int", "at(in, in[3])"),
        (
            "`in[4294967296]`",
            "int",
            "at(in + 4294967296L * in[5], in[4])",
        ),
        (
            "divisible by 4",
            "int",
            "at((global const int *)((global const char *)in + in[5]), in[4])",
        ),
        ("`NULL[", "int", "at(in[4] ? in : NULL, in[4])"),
    ] {
        assert_faults(words, &[&with(ty, body)]);
    }
}

/// PoCL takes the test in 64 bits.
#[test]
fn oclgrind_agrees_on_indices_of_32_bits() {
    let output = std::process::Command::new("oclgrind")
        .arg(std::env::current_exe().unwrap())
        .args([
            "an_index_of_32_bits",
            "the_first_and_the_last",
            "--test-threads=1",
        ])
        .env_remove("OCL_DEVICE")
        .output()
        .expect("Oclgrind is installed");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        text.contains("2 passed") && !text.contains("Invalid"),
        "{text}"
    );
}

#[test]
fn a_range_that_no_launch_fits() {
    assert_faults("`a[-1", &["a[-1] = 0;"]);
    assert_faults("`a[30000000", &["a[x + 3000000000u] = 0;"]);
    assert_faults("`t[4", &["int t[4]; t[4] = 0;"]);
    assert_faults(
        "divisible by 16",
        &[
            "*(global int4 *)(a + x) = 0;",
            "*(global int4 *)(a + 1) = 0;",
        ],
    );
}

#[test]
fn private_local_and_constant_memory() {
    assert_faults(
        "`t[16]` at <source>:",
        &[
            "int t[16]; t[in[11]] = 1; a[0] = t[x];",
            "local int t[16]; t[in[11]] = 1; a[0] = t[x];",
            "constant int t[16] = {1}; § a[0] = t[in[11]];",
            "struct { int t[16], after; } s; s.t[in[11]] = 1; a[0] = s.after;",
            "void set(int *p) { *p = 1; } § int t[16]; set(t + in[11]); a[0] = t[x];",
            "void set(local int *p) { *p = 1; } § local int t[16]; set(&t[in[11]]); a[0] = t[x];",
        ],
    );
    assert_gives(&[(
        &[4],
        "int t[4] = {1, 2, 3, 4}; *(int4 *)t += in[4]; a[0] = t[in[9]];",
    )]);
}

#[test]
fn pointers_that_are_moved_cast_chosen_and_kept() {
    assert_faults(
        "wrote `a[16]`",
        &[
            "global int *p = a; p += in[11]; *p = 1;",
            "((global char *)a)[4 * in[11]] = 1;",
            "((global int4 *)a)[in[9] + 1] = 1;",
            "global int *t[2] = {a, a + in[11]}; *t[x & 1] = 1;",
            "global int *at(global int *p, int i) { return p + i; } § *at(a, in[11]) = 1;",
            "struct S { global int *p; }; void set(struct S *s) { *s->p = 1; } § struct S s = {a + in[11]}; set(&s);",
            "vstore4((int4)(1), 0, a + in[11] - 3);",
            "vstore3((int3)(1), in[9] + 2, a);",
            "vstore_half(1.0f, 2 * in[11], (global half *)a);",
            "frexp(1.0f, a + in[11]);",
        ],
    );
    assert_faults(
        "is `const`",
        &["vstore2((int2)(0), 0, (global int *)(x ? a : in));"],
    );
    assert_gives(&[
        (
            &[0, 0, 0, 1],
            "global int *p = a + in[0]; p -= 997; *p = 1;",
        ),
        (
            &[3, 1, 0],
            "global int *p = a + in[9]; a[in[4]] = p - a; a[1] = p > a; a[2] = p == a;",
        ),
    ]);
}

#[test]
fn a_null_pointer() {
    assert_faults(
        "`NULL[",
        &[
            "((global int *)0)[x] = 0;",
            "global int *p = x ? NULL : a; *p = 0;",
            "global int *p = x ? NULL : a; if (!p) *p = 0;",
            "global int *p = a; for (int i = 0; i < n; i++) { *p = 0; p = NULL; }",
            "global int *p = x ? NULL : a; if (p) for (int i = 0; i < n; i++) { *p = 0; p = y ? NULL : a; }",
        ],
    );
    assert_gives(&[(
        &[0, 1, 0],
        "global int *p = x ? NULL : a; p++; if (p) *p = 1;",
    )]);
}

#[test]
fn a_fault_ends_a_loop_that_would_go_on_for_ever() {
    assert_faults(
        "`a",
        &[
            "for (uint i = n; i >= 0; i--) a[i] = 1;",
            "for (size_t i = 0; i < in[7]; i++) a[i] = 1;",
            "for (size_t i = 0; i != n + 2; i += 2) a[i ^ in[4]] = 1;",
            "void set(global int *p) { *p = 1; } § for (global int *p = a + in[4];; p++) set(p);",
            "int i = 0; while (a[i] == 0) i++;",
            "int i = in[4]; again: a[i++] = 1; goto again;",
        ],
    );
}

#[test]
fn jumps_copies_and_statements_in_expressions() {
    assert_gives(&[
        (
            &[3, 3],
            "int i = 0; again: if (++i < m) goto again; a[x] = i;",
        ),
        (
            &[2, 2],
            "prefetch(in, 1 << 30); a[x] = ({ int i = 1; i + 1; });",
        ),
        (
            &[1, 0, 0],
            "switch (x) { case 0: if (n) { case 3: a[x] = 1; } }",
        ),
        (
            &[1000, -1000],
            "local int t[4]; event_t e = async_work_group_copy(t, in, 4, 0); wait_group_events(1, &e); a[x] = t[x & 3];",
        ),
        (
            &[5, 0, 5, 0],
            "local int t[2]; t[0] = t[1] = n; barrier(CLK_LOCAL_MEM_FENCE);
            event_t e = async_work_group_strided_copy(a, t, 2, 2, 0); wait_group_events(1, &e);",
        ),
    ]);
    assert_faults(
        "wrote `t[",
        &[
            "local int t[4]; event_t e = async_work_group_copy(t, in, n, 0); wait_group_events(1, &e);",
        ],
    );
    assert_faults(
        "read `in[16]`",
        &[
            "local int t[8]; event_t e = async_work_group_copy(t, in + 12, n, 0); wait_group_events(1, &e);",
        ],
    );
    assert_faults(
        "read `in[1000]`",
        &[r#"if (x + y == 0) printf("%s%.0d", "", 0 * in[in[0]]);"#],
    );
}

#[test]
fn a_copy_beside_branches_and_in_a_loop() {
    let copy = "event_t e = async_work_group_copy(t, in + i, 4, 0);";
    let wait = "wait_group_events(1, &e);";
    assert_gives(&[
        (&[1000, -993], &format!("local int t[4]; int i = 0, k = 0; {copy} if (x & 1) k = in[12]; {wait} a[x] = t[x & 3] + k;")),
        (&[1000, -999], &format!("local int t[4]; int i = 0; if (in[5]) {{ {copy} {wait} }} a[x] = t[x & 3] + (x ? in[x + 4] : 0);")),
        (&[0, -997, 0], &format!("local int t[4]; int k = 0; for (int i = 0; i < 12; i += 4) {{
            {copy} {wait} if (x & 1) k += t[1] - (i == 8); barrier(CLK_LOCAL_MEM_FENCE); }} a[x] = k;")),
    ]);
}

#[test]
fn what_depends_on_the_order_of_evaluation_is_tested() {
    assert_tested(&[
        "a[x] = x++;",
        "int f(int *p) { return *p = 0; } § a[f(&x) + x] = 0;",
    ]);
}

#[test]
fn an_access_that_is_too_small_for_its_memory_goes_elsewhere() {
    let error = launched("", "char c = 0; *(int16 *)(&c + in[4]) = 1; a[0] = c;").unwrap_err();
    assert!(error.to_string().contains("`c` has 1 element"), "{error}");
}

#[test]
fn a_loop_that_a_fault_may_end_is_allowed_for_where_only_a_neighbour_needs_the_test() {
    let body = "int at(global const int *p, int i) { return p[i]; }
        kernel void other(global int *a) { a[0] = at(a, a[1]); } §
        if (in[5]) barrier(CLK_LOCAL_MEM_FENCE);
        int j = 20; while (j > 15) j = at(in, j & 15); if (j >= 0) a[j] = 1;";
    let text = analyse(&kernel(body)).driver.text();
    let (_, own) = text.split_once("ocl_ext_guard_k").unwrap();
    assert!(own.contains("ocl_ext_tested_element_global"), "{own}");
}

#[test]
fn an_unaligned_load_stays_so_beside_an_aligned_one() -> Result<()> {
    let queue = queue();
    let source = Source::new(
        "typedef struct __attribute__((packed)) { ulong4 wide; uchar4 bytes; } P;
        typedef struct { uchar first[2]; P odd; uint word; P aligned; } S;
        kernel void k(global int *a, global const uchar *bytes, global const int *zero) {
            global const S *from = (global const S *)bytes;
            local S kept[16];
            S one = from[0], two[2] = {from[0], from[1]};
            size_t own = get_local_id(0);
            int x = get_global_id(0);
            kept[own] = from[0];
            if (x & 4) { uchar4 t = (*(&one.odd + *zero)).bytes; kept[own].aligned.bytes = t; }
            else kept[own].aligned.bytes = (*&two[x >> 1 & 1]).aligned.bytes;
            if (x & 64) one.first[x & 1] = zero[*zero]; else one.first[x & 1] = two[x & 1].first[1];
            a[x] = kept[own].aligned.bytes.w;
        }",
    );
    let k = Program::build_checked(&queue, &source, "-w")?.kernel("k")?;
    let bytes = Buffer::from_slice(&queue, &Vec::from_iter(0..160u8))?;
    let (mut a, zero) = (
        Buffer::<i32>::zeros(&queue, 8)?,
        Buffer::<i32>::zeros(&queue, 1)?,
    );
    args!(k, &mut a, &bytes, &zero).run(1, [8], [8], true)?;
    assert_eq!(a.to_vec()?, [79, 79, 159, 159, 37, 37, 37, 37]);
    Ok(())
}

#[test]
fn what_a_pointer_leads_to_can_be_measured() {
    let cases = [
        (4, "sizeof(((global const float *)in)[0] * 2.0f)"),
        (4, "__alignof__(in[0])"),
        (16, "({ int4 v[2], (*p)[2] = &v; __alignof__((*p)[1]); })"),
    ];
    for (size, measure) in cases {
        assert_gives(&[(&[size], &format!("a[in[12] - 7] = {measure};"))]);
    }
}

/// `in[10]` is 2. Some launches would take the other index, so each launch looks for an item that overruns.
#[test]
fn a_test_of_low_bits_or_of_a_remainder_is_no_limit_on_an_index() {
    for test in [
        "!(i & 1)",
        "(i & 3) == 2",
        "i % 3 == 2",
        "i % n == 2",
        "i % 1000 == 2",
        "i / 10 % 10 == 0",
    ] {
        let body = format!("int i = m == 3 ? in[10] : 2; if ({test}) a[i] = 1;");
        assert_gives(&[(&[0, 0, 1, 0], &body)]);
    }
}
