//! The exact length that each construct needs, worked out by hand.
//!
//! `x` is in `0..10` and `y` in `0..3`, or `0..12` and `0..4` where groups of 4 × 2 matter.
//! `n` is 7, `m` is 5 and `u` is 3.

use crate::rig::{analyse, arguments, assert_launch_refused, check, kernel};

const USUAL: [i128; 3] = [7, 5, 3];

/// Asserts of each body that `a` must have so many elements and need have no more.
#[track_caller]
fn assert_needs(cases: &[(&str, i128)]) {
    let mut faults = String::new();
    for &(body, len) in cases {
        let unit = analyse(&kernel(body));
        let verdict = |len| check(&unit.kernels[0].contract, &arguments(len, USUAL));
        match unit
            .errors
            .first()
            .map_or_else(|| verdict(len), |error| Err(error.to_string()))
        {
            Err(reason) => faults += &format!("{body}\n    {reason}\n"),
            Ok(()) if len > 0 && verdict(len - 1).is_ok() => {
                faults += &format!("{body}\n    needs less than {len}\n")
            }
            Ok(()) => {}
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn ids_and_sizes() {
    assert_needs(&[
        ("a[x] = 0;", 10),
        ("a[y * get_global_size(0) + x] = 0;", 30),
        ("a[get_global_size(0) - 1 - x] = 0;", 10),
        (
            "a[get_global_offset(0) + get_work_dim() + get_global_id(2)] = 0;",
            3,
        ),
        ("a[x + get_local_size(1)] = 0;", 14),
        (
            "a[get_local_id(1) * get_local_size(0) + get_local_id(0)] = 0;",
            8,
        ),
        ("a[get_local_linear_id()] = 0;", 8),
        (
            "a[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = 0;",
            6,
        ),
        ("a[x - get_local_id(0)] = 0;", 9),
        ("a[get_global_linear_id()] = 0;", 30),
    ]);
}

#[test]
fn sums_and_products() {
    assert_needs(&[
        ("a[y * n + x + m] = 0;", 29),
        ("a[(2 - y) * n + x] = 0;", 24),
        ("a[x * y] = 0;", 19),
        ("a[x * x] = 0;", 82),
        ("a[mad24(y, n, x)] = a[mul24(x, 2)];", 24),
        ("a[(y * u + x) * 4 + 3] = 0;", 64),
        ("a[x + n - x] = 0;", 8),
    ]);
}

#[test]
fn division_shifts_remainders_and_masks() {
    assert_needs(&[
        ("a[x / 4] = 0;", 3),
        ("a[x / u] = 0;", 4),
        ("a[n / (x + 1)] = 0;", 8),
        ("a[x % n] = 0;", 7),
        ("a[x % 20] = 0;", 10),
        ("a[x - x / m * m] = 0;", 5),
        ("a[x % m * 2 + x / m] = 0;", 10),
        ("a[x >> 1] = 0;", 5),
        ("a[x << u] = 0;", 73),
        ("a[1 << y] = 0;", 5),
        ("a[x << 33] = 0;", 19),
        ("a[x & 3] = 0;", 4),
        ("a[(x & ~3) + 3] = 0;", 12),
        ("a[y ^ 1] = 0;", 4),
        ("a[y << 4 | x] = 0;", 42),
    ]);
}

#[test]
fn guards() {
    assert_needs(&[
        ("if (x < n) a[x] = 0;", 7),
        ("if (x <= n) a[x] = 0;", 8),
        ("if (x >= n || y >= 2) return; a[y * n + x] = 0;", 14),
        ("if (y * m + x < n) a[2 * (y * m + x)] = 0;", 13),
        (
            "size_t i = y * get_global_size(0) + x; if (i < n) a[i * m] = 0;",
            31,
        ),
        ("if (x > 0 && x + 1 < n) a[x - 1] = a[x + 1];", 7),
        ("if (x != 0 && x != 9) a[x - 1] = a[x + 1];", 10),
        ("if (x) a[x - 1] = 0;", 9),
        ("if (x == m) a[x] = 0;", 6),
        ("if (x < m || x < n) a[x] = 0;", 7),
        ("if (u && x >= n) return; a[x] = 0;", 7),
        ("x < n && (a[x] = 0);", 7),
        ("x >= n || (a[x] = 0);", 7),
        ("a[0] = x < n ? a[x] : 0;", 7),
        ("a[x < n ? x : 0] = 0;", 7),
        ("int i = x - 1; if (i < 0) i += n; a[i] = 0;", 9),
        ("bool ok = x < n && y < 2; if (ok) a[y * n + x] = 0;", 14),
        ("if ((x < n) & (y < 2)) a[y * n + x] = 0;", 14),
        (
            "if (any((int2)(x, y) >= (int2)(n, 2))) return; a[y * n + x] = 0;",
            14,
        ),
        ("if (n > 100) a[50] = 0;", 0),
        ("int v; if (n > 0) v = n; if (n > 0) a[x] = v;", 10),
        (
            "switch (u) { case 2: a[90] = 0; break; case 3: a[x] = 0; default: a[11] = 0; }",
            12,
        ),
    ]);
}

#[test]
fn min_max_and_clamp() {
    assert_needs(&[
        ("a[min(x, n - 1)] = 0;", 7),
        ("a[max(x - 3, 0)] = 0;", 7),
        (
            "a[clamp(y + 1, 0, 2) * n + clamp(x - 1, 0, n - 1)] = 0;",
            21,
        ),
        (
            "int2 p = clamp((int2)(x, y) - 1, 0, n - 1); a[p.y * n + p.x] = 0;",
            14,
        ),
        ("a[abs(x - n)] = 0;", 8),
        ("a[select(0, x, x < m)] = 0;", 5),
    ]);
}

#[test]
fn counts_of_bits_means_and_high_halves() {
    assert_needs(&[
        ("a[popcount(in[x])] = 0;", 33),
        ("a[32 - clz(in[x])] = 0;", 33),
        ("a[clz((uchar)in[x])] = 0;", 9),
        ("a[popcount((long2)(in[x])).y] = 0;", 65),
        ("a[hadd(x, n - 1)] = 0;", 8),
        ("a[rhadd(x, n - 1)] = 0;", 9),
        ("a[hadd(x - 9, 0) + 5] = 0;", 6),
        ("a[mul_hi((uint)in[x], u)] = 0;", 3),
        ("a[mul_hi(in[x], n) + 4] = 0;", 8),
    ]);
}

#[test]
fn pointers_that_may_be_null() {
    assert_needs(&[
        ("global int *p = x < m ? NULL : a; if (p) p[x] = 0;", 10),
        (
            "global int *p = x < m ? a : NULL; if (p != NULL) p[x] = 0;",
            5,
        ),
        (
            "global int *p = in[x] ? a + n : 0; if (!p) return; p[x] = 0;",
            17,
        ),
        (
            "global int *p = NULL; if (y) p = a; if (p) for (int i = 0; i < n; i++) *p++ = 0;",
            7,
        ),
        ("global int *p = n ? a : NULL; p[x] = 0;", 10),
        ("global int *p = n ? NULL : a; if (p) p[x] = 0;", 0),
        ("global int *p = x ? NULL : a; if (!p) a[50] = 0;", 51),
        (
            "void put(global int *p, int i) { if (p) p[i] = 0; } § put(y ? NULL : a, x);",
            10,
        ),
    ]);
    assert_launch_refused(&[(
        "global int *p = n ? a : NULL; p[x] = 0;",
        [0, 0, 0],
        "may use a null pointer",
    )]);
}

#[test]
fn loops() {
    assert_needs(&[
        ("for (int i = 0; i < n; i++) a[i] = 0;", 7),
        ("for (uint i = 0; i < n; ++i) a[x * n + i] = 0;", 70),
        ("for (int i = n - 1; i >= 0; i--) a[i] = 0;", 7),
        ("for (uint i = n; i-- > 0;) a[i] = 0;", 7),
        ("for (uint i = u; i < 9; i--) a[i] = 0;", 9),
        ("for (int i = 0; i != n; i++) a[i] = 0;", 7),
        ("for (int i = 0; i < n; i += 4) a[i + 3] = 0;", 8),
        ("for (int i = x; i < n * m; i += get_global_size(0)) a[i] = 0;", 35),
        ("for (size_t i = x; i < n * m; i += get_global_size(0)) a[2 * i + 1] = 0;", 70),
        ("int l = get_local_id(0); for (int s = get_local_size(0) / 2; s > 0; s >>= 1) if (l < s) a[l + s] = 0;", 4),
        ("uint l = get_local_id(0); for (uint s = get_local_size(0) >> 1; s; s /= 2) if (l < s) a[l + s] = 0;", 4),
        ("for (int i = 0, side = 0; i < m; i++, side = 1 - side) a[side * n + x] = 0;", 17),
("for (int s = 1; s < n; s *= 2) if (x >= s) a[x - s] = 0;", 9),
        ("int i = 0; do a[i] = 0; while (++i < n);", 7),
        ("int i = 0; while (true) { if (i >= n) break; a[i++] = 0; }", 7),
        ("for (int i = 0; i < 100; i++) { if (i >= m) continue; a[i] = 0; }", 5),
        ("for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) a[i - j - 1] = 0;", 6),
        ("for (int j = -1; j <= 1; j++) for (int i = -1; i <= 1; i++) { int p = x + i, q = y + j;
            if (p >= 0 && p < n && q >= 0 && q < 3) a[q * n + p] = 0; }", 21),
        ("int k = 0; for (int j = 0; j < 3; j++) for (int i = 0; i < n; i++) a[k++] = 0;", 21),
        ("int k = 0; for (int i = 0; i < n; i++) if (in[i]) a[k++] = 0;", 7),
        ("int best = 0; for (int i = 1; i < n; i++) if (in[i] > in[best]) best = i; a[best] = 0;", 7),
        ("int i = x; while (i > 0 && in[i]) i--; a[i] = 0;", 10),
        ("int low = 0, high = n; while (low < high) { int mid = (low + high) / 2;
            if (a[mid] < x) low = mid + 1; else high = mid; }", 7),
        ("int at[3]; for (int i = 0; i < 3; i++) at[i] = i * n; a[at[y]] = 0;", 15),
    ]);
}

#[test]
fn helper_functions() {
    assert_needs(&[
        (
            "int at(int x, int y, int w) { return y * w + x; } § a[at(x, y, n)] = 0;",
            24,
        ),
        (
            "void put(global int *p, int i, int n) { if (i >= n) return; p[i] = 0; } § put(a + 1, x, n);",
            8,
        ),
        (
            "int mirror(int i, int n) { if (i < 0) return -i; if (i >= n) return 2 * n - 2 - i; return i; } § a[mirror(x - 1, n)] = 0;",
            7,
        ),
        (
            "bool inside(int i, int n) { return i >= 0 && i < n; } § if (inside(x - 2, m)) a[x - 2] = 0;",
            5,
        ),
        ("void next(int *i) { *i += 2; } § next(&x); a[x] = 0;", 12),
    ]);
}

#[test]
fn moved_and_cast_pointers() {
    assert_needs(&[
        ("a += y * n; a[x] = 0;", 24),
        ("global int *p = &a[n]; p[-x / 2] = 0;", 8),
        ("for (int i = 0; i < n; i++) *a++ = 0;", 7),
        (
            "for (global int *p = a, *end = a + n; p < end; p++) *p = 0;",
            7,
        ),
        (
            "global int *p = a; for (int i = 0; i < m; i++, p += n) p[x] = 0;",
            38,
        ),
        ("((global int4 *)a)[x].y = 0;", 40),
        ("((global int3 *)a)[y] = 0;", 12),
        ("((global uchar *)a)[x] = 0;", 3),
        (
            "*(global int *)((global uchar *)a + mad24(y, 4 * n, 4 * x)) = 0;",
            24,
        ),
        ("global const int *p = x < m ? a : in; a[0] = p[x];", 10),
        (
            "global const int *p = a, *q = in; for (int i = 0; i < n; i++) { a[0] = q[x]; global const int *t = p; p = q; q = t; }",
            10,
        ),
    ]);
}

#[test]
fn structs_and_arrays() {
    assert_needs(&[
        (
            "typedef struct { int id; float at[3]; } body; § ((global body *)a)[x].at[y] = 0;",
            40,
        ),
        (
            "typedef struct { int id; float at[3]; } body; § ((global body *)a + x)->id = 0;",
            37,
        ),
        (
            "struct point { int x, y; }; § struct point p = {x, y}, q = p; q.x++; a[q.y * n + q.x] = 0;",
            25,
        ),
        (
            "typedef struct { global int *p; int n; } view; § view v = {.p = a, .n = m}; if (x < v.n) v.p[x] = 0;",
            5,
        ),
        ("((global int (*)[4])a)[y][x & 3] = 0;", 12),
        ("constant int JUMP[] = {1, 8, 4}; § a[x + JUMP[y]] = 0;", 18),
        (
            "const int N = 4; int t[N * 2] = {0}; a[sizeof t / sizeof(t[0])] = t[x % 8];",
            9,
        ),
        ("int4 v = (int4)(1, 8, 4, 2); a[v[y]] = 0;", 9),
        ("enum { FIRST = 2, SECOND }; § a[SECOND] = 0;", 4),
    ]);
}

#[test]
fn vload_vstore_and_atomics() {
    assert_needs(&[
        ("vstore4((int4)(0), x, a + 1);", 41),
        ("int3 v = vload3(x, a);", 30),
        ("vstore_half2((float2)(0), x, (global half *)a);", 10),
        ("float3 v = vloada_half3(y, (global half *)a);", 6),
        ("atomic_add(a + x, 1); atomic_cmpxchg(&a[n + m], 0, 1);", 13),
        ("a[atomic_inc(a) & 15] = 0;", 16),
        ("sincos(1.0f, (global float *)a + x);", 10),
    ]);
}

#[test]
fn indices_from_memory_that_are_masked_compared_or_narrow() {
    assert_needs(&[
        ("a[in[x] & 63] = 0;", 64),
        ("a[(uint)in[x] % n] = 0;", 7),
        ("a[(uint)in[x] >> 28] = 0;", 16),
        ("a[in[x] % m + m] = 0;", 10),
        ("int i = in[x]; if (i >= 0 && i < n) a[i] = 0;", 7),
        ("uint i = in[x]; if (i < n) a[i] = 0;", 7),
        ("a[(uchar)in[x]] = 0;", 256),
        ("a[((global const char *)in)[x] + 128] = 0;", 256),
        ("a[convert_uchar_sat(as_float(in[x]))] = 0;", 256),
        ("a[clamp((int)as_float(in[x]), 0, n - 1)] = 0;", 7),
        ("a[(in[x] * 2654435761u) >> 26] = 0;", 64),
        (
            "int end = min(in[x], n); for (int i = max(in[y], 0); i < end; i++) a[i] = 0;",
            7,
        ),
        ("if (in[x] + in[y] > 0) a[x] = 0;", 10),
    ]);
}

#[test]
fn arithmetic_wraps_narrows_and_converts_as_in_c() {
    assert_needs(&[
        ("if ((uint)(x - 2) < m) a[x - 2] = 0;", 5),
        ("uint i = x - u; if (i < 4) a[i] = 0;", 4),
        ("size_t i = get_global_id(0) - 1; if (i < n) a[i] = 0;", 7),
        ("a[(uchar)(x + 250)] = 0;", 256),
        ("a[(uchar)(x + 256)] = 0;", 10),
        ("a[x + 1 + 4294967295u] = 0;", 10),
        ("if (-n < u) a[50] = 0;", 0),
        ("a[(x - 9) / 4 + 2] = 0;", 3),
        ("a[((x - 9) >> 2) + 3] = 0;", 4),
    ]);
}
