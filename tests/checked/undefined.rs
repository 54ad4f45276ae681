//! What C leaves undefined has a meaning, on an optimising driver. `in` holds [`DATA`](crate::canaries::DATA).

use crate::canaries::{DATA, assert_faults, assert_gives, launched};
use crate::rig::{analyse, arguments, check, contract_of, kernel};

const MIN: i32 = i32::MIN;
const MAX: i32 = i32::MAX;

#[test]
fn what_is_not_set_is_zero() {
    assert_gives(&[
        (
            &[1, 1, 2, 3, 4, 0],
            "int i; if (x < n) i = x; a[i] = max(i, 1);",
        ),
        (&[7, 7, 7, 0], "int t[4]; t[3] = in[x]; a[y] = t[y] + 7;"),
        (
            &[7, 8],
            "int2 p; float f; if (x) f = 1; if (x < 2) a[x] = p.y + f + 7;",
        ),
        (
            &[7, 8],
            "int f(int i) { if (i) return 1; } § if (x < 2) a[x] = f(x) + 7;",
        ),
        (
            &[7, 8],
            "struct S { int v; }; struct S f(int i) { if (i) return (struct S){1}; } § if (x < 2) a[x] = f(x).v + 7;",
        ),
    ]);
}

#[test]
fn signed_arithmetic_wraps() {
    assert_gives(&[
        (&[0, 0, 1, 0], "int v = in[x]; a[x] = v + 1 < v;"),
        (&[0, 0, 1, 0], "int v = in[x], w = v; w++; a[x] = w < v;"),
        (&[0, 0, 0, 1], "int v = in[x], w = v; w -= 1; a[x] = w > v;"),
        (&[1, 0, 1, 1], "a[x] = -in[x] < 0;"),
        (
            &[0, 0, 0, 0, 0, 0, 0, 0, 1],
            "int v = in[x]; a[x] = v * v < 0;",
        ),
        (&[0, 0, -1, 0], "int2 v = in[x]; a[x] = (v + 1 < v).y;"),
        (&[0, 0, 0, 1], "int k = abs(in[x]); a[x] = k < 0;"),
        (
            &[0, 0, 0, 0, 0, 0, 0, 0, 1],
            "int v = in[x] & 0xffff & -(x == 8); a[x] = mul24(v, v) < 0;",
        ),
    ]);
}

#[test]
fn a_divisor_of_zero_counts_as_one_and_nothing_traps() {
    assert_gives(&[
        (&[0, 0, 0, 0, 100, 100, 0, -100], "a[x] = 100 / in[x];"),
        (&[100, 100, 100, 100, 0, 0, 100, 0], "a[x] = 100 % in[x];"),
        (&[MIN, 0], "a[0] = in[3] / in[7]; a[1] = in[3] % in[7];"),
        (
            &[9, 0],
            "uint2 v = 9; v /= (uint2)(in[4]); a[0] = v.x; a[1] = 9L % in[4];",
        ),
        (&[5], "a[0] = n / (m - 3);"),
    ]);
}

#[test]
fn quotients_and_remainders_of_each_width_and_sign_are_those_of_rust() {
    macro_rules! compare {
        ($($rust:ty: $lane:literal $lanes:literal),*) => {$(
            for (sign, apply) in [('/', <$rust>::wrapping_div as fn($rust, $rust) -> $rust), ('%', <$rust>::wrapping_rem)] {
                let fold = |sum: i32, b: i32| move |a: i32| {
                    let value = apply(a as $rust, if b as $rust == 0 { 1 } else { b as $rust });
                    sum.wrapping_mul(31).wrapping_add(value as i32)
                };
                let of = |a| DATA.iter().fold(0, |sum, &b| fold(sum, b)(a));
                let (t, lane) = (concat!($lane, $lanes), if $lanes.is_empty() { "" } else { ".y" });
                let body = format!(
                    "int sum = 0; for (int i = 0; i < 16; i++) {{
                        {t} p = ({0})in[x], q = ({0})in[i]; sum = sum * 31 + (int)(p {sign} q){lane};
                    }} a[x] = sum;", $lane);
                assert_gives(&[(&Vec::from_iter(DATA[..10].iter().copied().map(of)), &body)]);
            }
        )*};
    }
    compare!(i32: "int" "", u32: "uint" "", i64: "long" "", i8: "char" "4", u16: "ushort" "2");
}

#[test]
fn a_float_becomes_the_nearest_integer_that_fits() {
    assert_gives(&[
        (&[MAX, MIN, MAX, MIN, 0], "a[x] = in[x] * INFINITY;"),
        (&[255, 0, 255, 0, 0, 1], "a[x] = (uchar)(float)in[x];"),
        (
            &[127, -128, 127, -128, 0],
            "a[x] = convert_char4_rte((float4)(in[x] * INFINITY)).z;",
        ),
        (
            &[0, 0, 0, 0, 0, 255],
            "float v = x < n ? 0.5f : INFINITY; a[x] = clamp((int)v, 0, 255);",
        ),
        (&[-1, 0], "a[x] = (ulong)(in[x] * 1e30f);"),
    ]);
}

#[test]
fn any_byte_but_zero_is_true() {
    assert_gives(&[(&[1, 1, 0, 0, 1, 1], "a[x] = ((global const bool *)in)[x];")]);
}

#[test]
fn fast_maths_keeps_the_tests_that_an_infinity_meets() {
    for options in ["-cl-fast-relaxed-math", "-cl-finite-math-only"] {
        let a = launched(
            options,
            "float v = x < n ? 1.0f : INFINITY; if (v * v < 2) a[min(x, 15)] = 1;",
        )
        .unwrap();
        assert_eq!(a[..7], [1, 1, 1, 1, 1, 0, 0], "{options}");
    }
    // NVIDIA's compiler decides this test under the rest of fast maths.
    let body = "float v = as_float(in[x]); a[x] = v != v;";
    let a = launched("-cl-finite-math-only", body).unwrap();
    assert_eq!(a[..4], [0, 1, 1, 0]);
}

#[test]
fn a_function_of_a_constant_that_no_integer_holds_deletes_no_guard() {
    assert_gives(&[
        (&[1], "a[0] = rint(1e30f) == 1e30f;"),
        (&[1], "a[0] = isnan(pow(NAN, NAN));"),
        (&[1], "a[0] = all(isnan(round((float4)NAN)));"),
        (&[1], "a[0] = convert_float_rtz(INT_MAX) < 2147483648.0f;"),
        (&[i32::MAX], "a[0] = convert_int_sat_rte(1e30f);"),
        (
            &[1],
            "long t = as_int(fmod(INFINITY, 3.f)); a[t > m + 9 && m < 2 ? m + 9 : 0] = 1;",
        ),
        (
            &[1],
            "\n#ifdef cl_khr_fp64\nif (get_num_groups(0) == 3) a[0] = 1 + convert_long_rtp((double)NAN);\n#else\na[0] = 1;\n#endif",
        ),
        (
            &[1],
            "float v = as_float(in[2]); a[0] = as_int(v) != INT_MAX || isnan(exp(v));",
        ),
        (
            &[1, 1, 1, 1, 1, 0],
            "int j = exp(NAN) > 0 ? 0 : x; if (j < n) a[j] = 1;",
        ),
        (
            &[2, 1],
            "if (x >= n) { a[convert_uint_sat_rte(NAN) & 3] = 2; return; } if (x) a[x] = 1;",
        ),
    ]);
}

#[test]
fn a_kernel_builds_and_links_with_any_standard_option() {
    for options in ["-cl-std=CL1.1", "-cl-opt-disable"] {
        let body = "\n#ifndef POCL_DEVICE_ADDRESS_BITS\nstatic\n#endif\ninline int id(void) { return get_global_id(0); } § a[id()] = n / m;";
        let a = launched(options, body).unwrap();
        assert_eq!(a[..11], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0], "{options}");
    }
}

#[test]
fn a_false_assumption_is_not_believed() {
    assert_gives(&[(
        &[1, 1, 1, 1, 1, 0],
        "__builtin_assume(x < n); if (x < n) a[x] = 1;",
    )]);
}

#[test]
fn an_assumption_has_no_effect_for_the_proof_either() {
    for name in ["__builtin_assume", "(__builtin_assume)"] {
        let body = format!("int k = 20; {name}((k = 0, 1)); a[k] = 1;");
        assert_faults("has 16 elements", &[&body]);
    }
}

/// Such a launch never ends, so only the text can be looked at.
#[test]
fn a_loop_that_cannot_end_gets_an_effect() {
    let has_effect = |body| {
        let text = analyse(&kernel(body)).driver.text();
        text.contains("volatile int tick") && text.replace(' ', "").contains("ocl_ext_tick()==")
    };
    assert!(has_effect(
        "int j = in[0]; while (j < 0 || j > 9); a[j] = 1;"
    ));
    assert!(!has_effect(
        "int j = in[0] & 63; while (j > 9) j--; a[j] = 1;"
    ));
}

/// An optimiser puts its result in the place of such a loop.
#[test]
fn a_loop_may_have_more_rounds_than_a_device_could_run() {
    for body in [
        "size_t i; for (i = 0; i < -n; i++); long k = i; if (k < 16) a[k] = 1;",
        "ulong i = 0; while (i < -n) i++; a[i >> 59] = 1;",
        "ulong c = 0; for (ulong i = 0; i != -n; i++) c++; a[(c >> 63) * 20] = 1;",
        "ulong i = 0; do i++; while (i != n - 5); if (i == 0) a[20] = 1;",
        "long c = 0; for (ulong i = 0; i < -n; i++) c++; if (c < 0) a[20] = 1;",
        "global int *p = a; for (ulong i = 0; i < 1UL << 62; i++) p++; if (p == a) a[20] = 1;",
        "global char *p = (global char *)a, *end = p - n; while (p != end) p++; a[20] = 1;",
    ] {
        let contract = contract_of(&kernel(body));
        let is_tested = contract.checks.as_ref().is_some_and(|all| all.can_fail());
        let verdict = check(&contract, &arguments(16, [5, 3, 7]));
        assert!(is_tested || verdict.is_err(), "{body}");
    }
    // It ends only where the compiler replaces the loop by its result, which NVIDIA's and Intel's do not.
    if crate::rig::queue().device().info().kind == ocl_core_ext::DeviceKind::Cpu
        && !crate::rig::is_intel()
    {
        assert_faults(
            "`a[",
            &["size_t i; for (i = 0; i < -n; i++); long k = i; if (k < 16) a[k] = 1;"],
        );
    }
}

#[test]
fn an_overflow_in_data_deletes_no_guard() {
    assert_gives(&[
        (
            &[1, 0],
            "int v = in[8]; if (v * v > 100) a[1] = 1; int k = (uint)v * v; a[k >= 0 && k < n ? k : 0] = 1;",
        ),
        (
            &[1, 1, 1, 1, 1, 0],
            "int j = x < n ? x : 0, w = x < n ? n : 0; a[j] = 1 + in[4] / w;",
        ),
        (
            &[0, 0, 0, 0, 1, 1],
            "int j = in[x]; float v; if (j >= 0 && j < 2) v = in[j] * 0.0f + 1; a[x] = fmax(v, 0.0f);",
        ),
    ]);
    assert_faults(
        "wrote `a[-1]`",
        &["int v = in[x]; if (v + 1 < v) a[-1] = 0;"],
    );
}

#[test]
fn an_address_keeps_the_low_alignment_of_a_typedef() {
    let loose = "typedef int4 __attribute__((aligned(4))) V; typedef struct { int c; V v, w[2]; } S; § \
        if (x + y) return; global S *s = (global S *)a; global V *p = &s->v;";
    let texts = [
        "*&s->v = in[9];",
        "(&(*s).v)[in[4]] += in[9];",
        "(&s->w[0])[-1 + in[4]] = in[9];",
        "*(n ? &p[0] : &s->w[1]) = in[9];",
        "*&*p++ = in[9];",
        "*&(in[4] - 1)[s->w + in[4]] = in[9];",
        "V own = 0; *&own = in[9]; *p = own;",
    ]
    .map(|case| format!("{loose} {case}"));
    assert_gives(
        &texts
            .each_ref()
            .map(|text| (&[0, 3, 3, 3, 3, 0][..], text.as_str())),
    );
}

#[test]
fn an_assignment_that_computes_keeps_a_low_alignment() {
    let packed = "typedef struct __attribute__((packed)) { char c; int v; } S; § if (x + y) return; global S *p = (global S *)a;";
    let loose = "typedef int4 __attribute__((aligned(4))) V; § if (x + y) return; global V *p = (global V *)(a + 1); int i = 0;";
    assert_gives(&[
        (
            &[2 << 8, 0],
            &format!("{packed} p->v = 7; p[in[4]].v /= in[9];"),
        ),
        (&[0, 3, 3, 3, 3, 0], &format!("{loose} p[in[4]] += in[9];")),
        (&[0, 3, 3, 3, 3, 0], &format!("{loose} p[i++] += in[9];")),
        (&[0, 3, 3, 0, 0, 0], &format!("{loose} (p++)->xy += in[9];")),
        (&[0, 1, 1, 1, 1, 0], &format!("{loose} (*p++)++;")),
    ]);
}

#[test]
fn only_the_low_bits_of_a_shuffle_s_mask_count() {
    let pair = "int2 v = (int2)(n, m);";
    assert_gives(&[
        (
            &[5, 5],
            &format!("{pair} vstore2(shuffle(v, (uint2)2), 0, a);"),
        ),
        (
            &[3, 5],
            &format!("{pair} vstore2(shuffle(v, (uint2)1 | (uint2)(2, 0)) + (int2)(0, 2), 0, a);"),
        ),
        (
            &[4, 5],
            &format!("{pair} vstore2(shuffle2(v, v + 1, (uint2)(7, 4)), 0, a);"),
        ),
    ]);
}
