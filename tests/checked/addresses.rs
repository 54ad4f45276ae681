//! Pointers that stray where C does not let them, and that compilers make assumptions about.

use ocl_core_ext::{Buffer, Program, Source, args};

use crate::canaries::{assert_faults, assert_gives};
use crate::rig::{contract_of, kernel, queue};

/// Each body stores 3 in the place of 500, and then uses that as an index.
#[test]
fn a_pointer_may_leave_its_variable_and_come_back() {
    let start = "struct S { int first, second; };
        __attribute__((noinline)) int *before(int *p) { return p - 1; } § int t[1] = {500};";
    for store in [
        "before(t)[1] = 3;",
        "*(before(t) + n - 4) = 3;",
        "int *p = before(t); *++p = 3;",
        "((struct S *)before(t))->second = 3;",
    ] {
        assert_gives(&[(&[0, 0, 0, 1], &format!("{start} {store} a[t[0]] = 1;"))]);
    }
}

#[test]
fn an_unsigned_index_may_step_back() {
    let back = "__attribute__((noinline)) int f(int *t, size_t i) { t[0] = 500; (t + 1)[i] = 3; return t[0]; } § int t[2];";
    assert_gives(&[
        (&[0, 0, 0, 1], &format!("{back} a[f(t, -1)] = 1;")),
        (&[0, 0, 0, 1], &format!("{back} a[f(t, n - 6)] = 1;")),
        (
            &[0, 1, 1, 1, 0],
            "size_t step = 1; for (global int *p = a + 3; p > a; p += -step) *p = 1;",
        ),
        (&[255], "a[0] = vload2(n - 6, in + 8).x;"),
    ]);
}

#[test]
fn pointers_that_stay_in_their_variable_or_point_to_a_buffer_need_no_copy() {
    for body in [
        "int t[8] = {0}, *p = t + (x & 3); a[0] = p[1];",
        "local int t[8]; local int *p = t + x; if (x < 7) p[1] = 1;",
        "global int *one_based = a - 1; one_based[x + 1] = 1;",
        "size_t i = x; if (i > 0) a[i - 1] = 1;",
    ] {
        assert!(contract_of(&kernel(body)).checks.is_none(), "{body}");
    }
}

#[test]
fn a_kernel_that_is_called_gets_aligned_pointers() {
    let fill = "kernel void fill(global int4 *p) { for (int i = 0; i < 4; i++) ((global int *)p)[i] = 1; } §";
    assert_gives(&[(
        &[0, 0, 0, 0, 1, 1, 1, 1, 0],
        &format!("{fill} fill((global int4 *)(a + n - 1));"),
    )]);
    assert_faults(
        "divisible by 16",
        &[
            &format!("{fill} fill((global int4 *)(a + m));"),
            &format!(
                "kernel void fill(global int4 *p); {} fill((global int4 *)(a + m));",
                fill.replace("kernel ", "")
            ),
        ],
    );
}

#[test]
fn a_struct_is_not_copied_as_a_typedef_that_claims_more_alignment() {
    assert_gives(&[(
        &[0, 0, 1, 255, -1],
        "typedef struct { int v[8]; } Wide __attribute__((aligned(32))), S; §
        ((global S *)(a + 1))[in[4]] = ((global const S *)(in + 4))[in[4]];",
    )]);
}

/// PoCL crashes on these when C calls them. 1.0 and 2.0 are 0x3c00 and 0x4000.
#[test]
fn many_halves_need_only_the_alignment_of_one() {
    let start = "if (x || y) return; global half *h = (global half *)a + 1;";
    let [proved, tested] = ["h", "h + in[4]"].map(|at| {
        format!(
            "{start} for (int i = 0; i < m; i++) vstore_half8((float8)(1, 2, 1, 2, 1, 2, 1, 2), i, {at});
            vstore_half16_rtz(vload_half16(0, {at}).s1032547698badcfe, 0, {at});
            a[15] = vload_half8(2, {at}).s7;"
        )
    });
    let mut expected = [0x4000_3c00; 16];
    (expected[0], expected[8]) = (0x4000_0000, 0x3c00_3c00);
    expected[9..].copy_from_slice(&[0x3c00_4000, 0x3c00_4000, 0x3c00_4000, 0x4000, 0, 0, 2]);
    crate::canaries::assert_gives(&[(&expected, &proved), (&expected, &tested)]);
}

/// An optimiser would take the low bits of `t` for zeros, in a guard too. It knows nothing of `other`.
#[test]
fn the_bits_of_an_address_that_may_lack_its_alignment_are_not_assumed() {
    let wide = "typedef struct { int i __attribute__((aligned(4096))); } S;";
    for (space, mask, declaration) in [
        (
            "private",
            127,
            "long16 t[2]; t[x & 1] = n; barrier(CLK_LOCAL_MEM_FENCE); a[2] = t[x & 1].x;",
        ),
        (
            "local",
            4095,
            "local char c[1]; local int t[4] __attribute__((aligned(4096))); c[0] = t[0] = 1;",
        ),
        ("private", 4095, &format!("{wide} § S t[1];")),
        (
            "private",
            15,
            "int c __attribute__((aligned(16))) = x, *t = &c;",
        ),
        (
            "global",
            4095,
            &format!(
                "{wide} kernel void g(global S *t, global int *a, global const int *in) {{ @ }} § g((global S *)a, a, in);"
            ),
        ),
    ] {
        for number in [
            "(size_t)t".into(),
            format!("(({space} char *)t - ({space} char *)0)"),
        ] {
            let test = format!(
                "size_t other = (size_t)(t + in[4]); a[0] = ({number} & {mask}) == (other & {mask});"
            );
            let body = match declaration.contains('@') {
                true => declaration.replace('@', &test),
                false => format!("{declaration} {test}"),
            };
            assert_gives(&[(&[1], &body)]);
        }
    }
}

/// Clang takes a kernel's pointer to have the alignment of the type under the typedef.
#[test]
fn a_kernel_that_is_called_gets_the_alignment_that_a_typedef_takes_back() {
    assert_faults(
        "divisible by 128",
        &["typedef long16 U __attribute__((aligned(4)));
        kernel void g(global U *p, global int *a) { a[0] = (size_t)p & 127; } § g((global U *)(a + n), a);"],
    );
}

/// PoCL would move the copies of several items at once, with an instruction that needs the alignment.
#[test]
fn a_scalar_may_ask_for_more_alignment_than_its_size() {
    let uses = "char *p = (char *)&c; barrier(CLK_LOCAL_MEM_FENCE); p[n & 3] = 1; barrier(CLK_LOCAL_MEM_FENCE); a[37 * y + x] = c;";
    for body in [
        "int c __attribute__((aligned(64))) = x; @",
        "__attribute__((aligned(64), unused)) int c = x, d[4] = {0}; *(int4 *)d = 1; @",
        "char d[64]; { char __attribute__((aligned(sizeof d))) d, e[65]; x *= __alignof__(e) / 64; } int c = x; @",
        "typedef int4 U __attribute__((aligned(1))); U v __attribute__((aligned(64))); int c = x * __alignof__(v) / 16; @",
        "void f(global int *a, int n, int x, int y, int c __attribute__((aligned(64)))) { @ } § f(a, n, x, y, x);",
    ] {
        let source = kernel(&body.replace('@', uses));
        let queue = queue();
        let k = Program::build_checked(&queue, &Source::new(source), "")
            .unwrap()
            .kernel("k")
            .unwrap();
        let mut a = Buffer::<i32>::zeros(&queue, 37 * 3).unwrap();
        let input = a.try_clone().unwrap();
        args!(k, &mut a, &input, 5, 3, 7u32)
            .run(2, [37, 3], [37, 3], true)
            .unwrap();
        assert_eq!(
            a.to_vec().unwrap(),
            Vec::from_iter((0..37 * 3).map(|i| 256 + i % 37))
        );
    }
}
