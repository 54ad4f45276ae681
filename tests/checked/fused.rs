//! Pairs of operations on integers that a compiler may fuse wrongly, so that a proved index gets another value.

use ocl_core_ext::{Program, Source};

use crate::canaries::assert_gives;
use crate::rig::{kernel, queue};

/// `in[3]` is `INT_MIN`, `in[7]` is -1, and `in[12]` is 7.
#[test]
fn a_negation_is_not_lost_in_a_maximum() {
    let four: &[i32] = &[1, 1, 1, 1, 0];
    assert_gives(&[
        (four, "a[max(max(-n - n, x & 3), m - 3)] = 1;"),
        (
            four,
            "int w = n + 4, i = x & 3; a[max(max(-w, i), m - 3)] = 1;",
        ),
        (
            four,
            "int i = x & 3, b = -n > i ? -n : i; a[b > m - 3 ? b : m - 3] = 1;",
        ),
        (four, "a[max(max((int)(~u + 1), x & 3), m - 3)] = 1;"),
        (
            four,
            "int w = n; w *= -1; a[max(max(w, x & 3), m - 3)] = 1;",
        ),
        (four, "int w = 0; w -= n; a[max(max(w, x & 3), m - 3)] = 1;"),
        (
            four,
            "int way = -1; a[max(max(way * n, x & 3), m - 3)] = 1;",
        ),
        (four, "a[max(max(mad24(n, -1, 0), x & 3), m - 3)] = 1;"),
        (
            four,
            "a[max(max((int)(u * 3 * 0x55555555), x & 3), m - 3)] = 1;",
        ),
        (four, "a[max(mad24(1, max(x & 3, -n), 0), m - 3)] = 1;"),
        (
            four,
            "for (int k = -1; k < 1; k++) a[max(max(k * n, x & 3), m - 3)] = 1;",
        ),
        (
            four,
            "a[max(max(-n, x & 3) + (int)mul24(0u, u), m - 3)] = 1;",
        ),
        (
            four,
            "a[max(max(-n, x & 3) << (int)mul24(0u, u), m - 3)] = 1;",
        ),
        (four, "a[max(max(n / -1, x & 3), m - 3)] = 1;"),
        (four, "a[max(max((n ^ -1) + 1, x & 3), m - 3)] = 1;"),
        (four, "int k = 0; a[max(max(k + -n, x & 3), m - 3)] = 1;"),
        (
            &[1, 0],
            "int r = 0; for (int j = 0; j < n; j++) r = max(r, -(m & 15)); a[r] = 1;",
        ),
    ]);
}

#[test]
fn the_least_value_stays_negative() {
    let least = "short least = ((global const short *)in)[7];";
    assert_gives(&[
        (&[-32768], &format!("{least} short s = -least; a[0] = s;")),
        (
            &[-32768],
            &format!("{least} short s = least * -1; a[0] = s;"),
        ),
        (&[1], "a[0] = 0 > (int)abs(in[3]);"),
        (&[1, 0], "a[convert_uchar_sat(-in[3]) & 1] = 1;"),
        (&[1, 0], "a[convert_uint_sat(-in[3]) >> 31] = 1;"),
        (
            &[1, 0],
            "a[in[7] % as_int2(~(long)(in[4] <= in[9])).y & 1] = 1;",
        ),
        (&[1], "a[0] = (int)abs(in[3]) % m == -2;"),
        (&[1], "a[0] = (float)abs(in[3]) > 0;"),
        (
            &[1],
            "int by = in[3]; if (by) a[0] = (uint)in[7] / abs(by);",
        ),
        (
            &[1],
            "long w = abs((long)in[3] << 32); a[0] = sub_sat((long)(in[4] & 7), w) == LONG_MAX;",
        ),
    ]);
}

#[test]
fn the_negation_of_the_least_value_has_all_bits_of_its_sign() {
    let start = "int mask(int v) { return v < 0 ? -1 : 0; } uint minus(uint a, uint b) { return a - b; } \
        uint times(uint a, uint b) { return a * b; } uint flip(uint a, uint b) { return a ^ b; } § \
        if (x + y) return; uint w = in[3], t = 0; int low = in[3] >> 24, half_ = in[3] >> 16;";
    let cases = [
        "a[0] = -in[3] >> 31;",
        "a[0] = mask(-w);",
        "a[0] = mask(~w + 1);",
        "a[0] = mask(w * -1);",
        "a[0] = mask(minus(0, w));",
        "a[0] = mask(minus(0, minus(w, 0)));",
        "a[0] = mask(u - w - u);",
        "a[0] = mask(times(-1, w));",
        "a[0] = mask(flip(w, -1) + 1);",
        "a[0] = mask(mad24(in[3], -1, 0));",
        "a[0] = mask(in[3] / -1);",
        "a[0] = mask(bitselect(~0u, 0u, w) + 1);",
        "t -= w; a[0] = mask(t);",
        "w *= -1; a[0] = mask(w);",
        "w ^= -1; a[0] = mask(++w);",
        "a[0] = (char)-low >> 7;",
        "a[0] = (char)(low * 255) >> 7;",
        "a[0] = (char)(low * 15 * 17) >> 7;",
        "char c = 0; for (int j = 0; j < 255; j++) c += low; a[0] = c >> 7;",
        "a[0] = mask(w * 3 * 0x55555555);",
        "int v = -w; v >>= 31; a[0] = v;",
        "int v[1] = {0}; v[0] -= w; a[0] = v[0] >> 31;",
        "int v; a[0] = ({ v = -w; }) >> 31;",
        "int v = 0, z = 0; for (int j = 0; j < 2; j++) { a[0] = z >> 31; z = v; v = -w; } a[0] = z >> 31;",
        "a[0] = (char)max(-low, -200) >> 7;",
        "char c = (int)-(float)(char)low; a[0] = c >> 7;",
        "char c = convert_int_sat((char)low * -1.0f); a[0] = c >> 7;",
        "short s = 0; s -= half_; a[0] = s >> 15;",
        "a[0] = (-low << 24) >> 31;",
        "a[0] = (long)(0 - ((ulong)w << 32)) >> 63;",
        "a[0] = (as_int4(-(uint4)(w, 1, u, w)) < 0).x;",
    ];
    let texts = cases.map(|case| format!("{start} {case}"));
    assert_gives(&texts.each_ref().map(|text| (&[-1][..], text.as_str())));
}

#[test]
fn a_narrow_maximum_and_a_high_product_are_compared_as_they_are() {
    let short = "short s = ((global const short *)in)[14];";
    assert_gives(&[
        (
            &[5],
            &format!("{short} a[0] = max(s, (short)0) == 0 ? 5 : 6;"),
        ),
        (
            &[5],
            &format!("{short} short t = s > 0 ? s : 0; a[0] = t == 0 ? 5 : 6;"),
        ),
        (
            &[5],
            &format!("{short} if (s < 0) s = 0; a[0] = s == 0 ? 5 : 6;"),
        ),
        (&[0], "a[0] = convert_short_sat((uint)(float)in[7]);"),
        (
            &[-2, 1],
            "*(global long *)a = convert_long_sat((uint)in[7]) << 1;",
        ),
        (&[6], "a[0] = sub_sat(mul_hi(u, 4294967291u), (uint)in[4]);"),
    ]);
}

#[test]
fn two_opposite_shifts_are_not_always_a_rotation() {
    let start = "if (x + y) return; long v = in[7] * 2L - in[4]; ulong w = v; global long *wide = (global long *)a;";
    let cases: [(&[i32], _); 6] = [
        (&[3, 0], "*wide = -w - (w >> 63) - w;"),
        (&[-257, -1], "*wide = (v << 7) + (v >> 57);"),
        (&[-383, -1], "*wide = (w << 7) - (w >> 57);"),
        (
            &[3, 0],
            "*wide = (v + mul24((int)(ushort)u, 0) >> 63) - v * 2;",
        ),
        (&[-1, 1], "*wide = (v >> 32) - (v << 32);"),
        (&[-257, -1], "*wide = (v << u) + (v >> (64 - u));"),
    ];
    for (expected, case) in cases {
        assert_gives(&[(expected, &format!("{start} {case}"))]);
    }
}

#[test]
fn the_upper_half_of_a_narrow_load_is_its_extension() {
    assert_gives(&[
        (
            &[1, 0],
            "a[as_ushort2((uint)((global const uchar *)in)[48]).y] = 1;",
        ),
        (
            &[1, 0],
            "a[as_ushort4((ulong)((global const ushort *)in)[24]).y] = 1;",
        ),
        (
            &[-1],
            "a[0] = as_short2((int)((global const short *)in)[7]).y;",
        ),
    ]);
}

#[test]
fn two_bytes_of_a_vector_make_no_more_than_16_bits() {
    let ones = "if (x + y) return; uint2 v = vload2(3, (global const uint *)in), w = vload2(0, (global const uint *)in); \
        uchar2 pair = convert_uchar2(w > 0 ? v.yy : v.xx);";
    let cases = [
        "volatile int both = as_ushort(pair);",
        "union { uchar2 bytes; ushort whole; } one = {pair}; volatile int both = one.whole;",
        "volatile int both = *(ushort *)&pair;",
        "volatile int both = pair.x | pair.y << 8;",
        "volatile int both = upsample(pair.y, pair.x);",
        "ushort whole; vstore2(pair, 0, (uchar *)&whole); volatile int both = whole;",
    ];
    let texts = cases.map(|case| format!("{ones} {case} a[0] = both;"));
    assert_gives(&texts.each_ref().map(|text| (&[65535][..], text.as_str())));
}

/// The quotients leave so few vector registers that a wrong encoding is an illegal instruction, and not a stale value.
#[test]
fn a_complement_in_a_maximum_has_all_its_ones() {
    let busy = "global const ushort *s = (global const ushort *)in; global const uint *t = (global const uint *)in; \
        ushort4 q = (ushort4)(s[x + 1]) / vload4(0, s + x); \
        ushort2 pick = shuffle2((ushort2)(5, 0), (ushort2)(s[x + 1]), vload4(0, s + x + 1).s02); \
        uint two[2]; vstore2(convert_uint2(shuffle(q, pick)) / ((uint2)(x) >> vload2(0, t + (x & 7))), 0, two); \
        a[15] = two[x & 1];";
    let cases = ["max(~in[x & 1], m)", "max(in[4] - 1 - in[x & 1], m)"];
    let texts = cases.map(|case| format!("{busy} a[x & 1] = {case};"));
    assert_gives(&texts.each_ref().map(|text| (&[3, 999][..], text.as_str())));
}

#[test]
fn vectors_of_bytes_may_be_chosen_between() {
    let nested = "char4 zero = convert_char4_sat((short4)0), p = (char)n, q = (char)m, ones = -1; \
        char4 inner = p < ones ? q : ones, bits = clz(zero != inner ? p : inner); \
        a[0] = (ulong)bits.x + (ulong)bits.y + (ulong)bits.z + (ulong)bits.w;";
    assert_gives(&[
        (&[20], nested),
        (
            &[7, 5],
            "vstore2(convert_int2((uchar2)(128, 127) ? (char)7 : (char2)(n)), 0, a);",
        ),
        (
            &[7, 1],
            "vstore2(convert_int2((char2)(-1, 1) ? (uchar2)(7) : (x++, (uchar)1)), 0, a);",
        ),
    ]);
}

/// `in[12]` and `u` are 7.
#[test]
fn a_negation_stays_before_a_shift() {
    let wide = "if (x + y) return; ulong wide = (ulong)in[12] << 32 | u;";
    let cases = [
        "a[(-(int)(wide >> 16) >> 24) + 1] = 1;",
        "a[((int)((wide << 32) - (wide >> 31)) >> 24) + 1] = 1;",
    ];
    let texts = cases.map(|case| format!("{wide} {case}"));
    assert_gives(&texts.each_ref().map(|text| (&[1, 0][..], text.as_str())));
}

/// `in[3]` is `INT_MIN`, and each byte of `in[7]` is 255.
#[test]
fn a_wide_sum_with_a_dot_product_keeps_its_carry() {
    let factors = "if (x + y) return; global const uint *words = (global const uint *)in; \
        char4 s = as_char4(in[7]), t = as_char4(in[12]); ushort2 h = as_ushort2(in[7]);";
    let cases = [
        (
            -1,
            "(long)in[3] + (long)s.x * t.x + (long)s.y * t.y + (long)s.z * t.z + (long)s.w * t.w",
        ),
        (1, "words[7] + h.x * 43UL + h.y * 45UL"),
        (1, "(ulong)words[7] + (h.x * 43 + h.y * 45)"),
        (0, "(ulong)(words[7] + h.x * 43 + h.y * 45)"),
    ];
    for (high, sum) in cases {
        assert_gives(&[(&[high], &format!("{factors} a[0] = ({sum}) >> 32;"))]);
    }
}

#[test]
fn a_sum_of_products_of_bytes_takes_those_that_it_names() {
    let bytes = "int weigh(int value, int by) { return value * by; } § \
        if (x + y) return; uint word = in[12] * 0x01020304; uchar4 v = as_uchar4(word);";
    let cases = [
        "v.x * 3 + v.z * 166",
        "mad24((int)v.x, 3, mul24((int)v.z, 166))",
        "weigh(v.x, 3) + weigh(v.z, 166)",
        "({ int2 w = convert_int2(v.xz) * (int2)(3, 166); w.x + w.y; })",
        "({ int p = v.x, q = v.z; p *= 3; q *= 166; p + q; })",
        "v.x + v.x + v.x + (v.z << 7) + (v.z << 5) + (v.z << 2) + v.z + v.z",
    ];
    let texts = cases.map(|case| format!("{bytes} a[0] = {case};"));
    assert_gives(
        &texts
            .each_ref()
            .map(|text| (&[28 * 3 + 14 * 166][..], text.as_str())),
    );
}

#[test]
fn a_sum_of_lanes_keeps_its_sign_as_a_char() {
    let lanes = "if (x + y) return; char8 v = as_char8(in[12] * 0x0102030405120708UL);";
    let cases = [
        (-64, "(char)(v.s2 + 3) >> 1"),
        (1, "(char)(v.s2 + 3) < 5"),
        (15, "v.s2 / 8"),
    ];
    for (value, case) in cases {
        assert_gives(&[(&[value], &format!("{lanes} a[0] = {case};"))]);
    }
}

#[test]
fn the_log_tells_of_a_build_without_optimisation() {
    let queue = queue();
    let is_told = |body| {
        let program = Program::build_checked(&queue, &Source::new(kernel(body)), "").unwrap();
        program.build_log().contains("-cl-opt-disable")
    };
    let sum = "a[x] = (char)(as_char8(in[12] * 0x0102030405120708UL).s2 + 3) >> 1;";
    assert_eq!(is_told(sum), queue.device().name().contains("NVIDIA"));
    assert!(!is_told("a[x] = x;"));
}
