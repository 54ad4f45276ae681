//! Private memory: the bytes of it that nothing sets, and the alignment of its parts.

use ocl_core_ext::{Buffer, Program, Source, args};
use ocl_core_ext_compiler::Settings;

use crate::canaries::{DATA, assert_faults, assert_gives};
use crate::rig::{
    analyse, analyse_with, assert_needs, assert_tested, contract_of, is_pocl_3, kernel, queue,
};
use crate::wide::assert_each_gives;

#[test]
fn an_initializer_leaves_the_rest_of_a_union_with_any_value() {
    assert_needs(&[
        (8, "union { char c; int i; } w = {1}; a[w.i & 7] = 1;"),
        (8, "union { char c; int i; } w = {}; a[w.i & 7] = 1;"),
        (8, "union { int i; char c; } w = {.c = 1}; a[w.i & 7] = 1;"),
        (
            8,
            "union { char c; int i; } w[2] = {1, 2}; a[w[1].i & 7] = 1;",
        ),
        (
            8,
            "struct { int k; union { char c; int i; } u; } s = {1}; a[s.u.i & 7] = 1;",
        ),
        (
            8,
            "constant union { char c; int i; } W = {1}; § a[W.i & 7] = 1;",
        ),
        (
            8,
            "union U { char c; int i; }; § a[((union U){1}).i & 7] = 1;",
        ),
    ]);
    assert_tested(&["union { int i; char c; } w = {.i = 1, .c = 2}; a[w.i & 7] = 1;"]);
    assert_needs(&[
        (8, "union { char c; int i; } w = {1}; a[w.c & 7] = 1;"),
        (
            8,
            "union { char c; int i; } w = {1}; w.i = x; a[w.i & 7] = 1;",
        ),
        (8, "union { char c; int i; } w = {.i = 1}; a[w.c & 7] = 1;"),
        (8, "union { int v[4]; char c; } w = {0}; a[w.v[y] & 7] = 1;"),
        (
            8,
            "struct { int j, k; union { char c; int i; } u; } s = {0}; a[s.k & 7] = 1;",
        ),
    ]);
}

#[test]
fn padding_has_any_value() {
    assert_needs(&[
        (8, "int3 v = x; a[((int *)&v)[3] & 7] = 1;"),
        (
            8,
            "struct { char c; int i; } s = {1, 2}; a[*(int *)&s & 7] = 1;",
        ),
        (
            8,
            "struct { int i; long l; } s = {1, 2}; int *p = &s.i; a[p[y] & 7] = 1;",
        ),
        (
            8,
            "struct { int i; long l; } s = {1, 2}; a[vload2(0, &s.i).y & 7] = 1;",
        ),
        (
            8,
            "union { int3 v; int t[4]; } w; w.t[3] = 0; w.v = 0; a[w.t[3] & 7] = 1;",
        ),
        (8, "int4 v = 0; *(int3 *)&v = 1; a[v.w & 7] = 1;"),
        (
            8,
            "constant int3 T[2] = {(int3)(1), (int3)(2)}; § a[((constant int *)T)[3] & 7] = 1;",
        ),
        (8, "int3 v = x; a[((int *)&v)[2] & 7] = 1;"),
        (
            8,
            "struct { char c; int i; } t[3] = {0}; a[t[y].i & 7] = 1;",
        ),
        (
            8,
            "struct { char c; int i; } t[3] = {0}, *p = t; a[p[y].i & 7] = 1;",
        ),
        (
            3,
            "struct { char c; int i; } s = {1, 2}; int *p = &s.i; a[*p] = 1;",
        ),
        (10, "int3 v = x; a[x] = ((int *)&v)[y];"),
    ]);
}

#[test]
fn a_pointer_to_a_member_beside_a_pointer_reaches_no_other_member() {
    let own = "struct S { int w[2]; global int *p; int h; }; § struct S s = {{0, 0}, a, 100}; a[in[4]] = 1;";
    assert_faults(
        "wrote `w[4]`",
        &[
            &format!("{own} int *q = s.w; q[4] = 1; a[s.h] = 1;"),
            &format!("{own} struct S *t = &s; int *q = &t->w[1]; q[3] = 400; s.p[0] = 1;"),
        ],
    );
}

/// A compiler takes `b->z` and `p->x` for different memory, and would return the 100.
#[test]
fn a_pointer_that_leaves_its_member_changes_the_next() {
    let start = "typedef struct { int x, y; } A; typedef struct { A a, r[1]; int z, w; } B;
        int f(B *b, A *p) { b->z = 100; p->x = 3; return b->z; } § B b;";
    for pointer in ["&b.a + 2", "b.r + 1"] {
        let body = format!("{start} a[f(&b, {pointer})] = 1;");
        assert_gives(&[(&[0, 0, 0, 1], &body)]);
    }
    assert_faults(
        "the struct that has `p` lies outside its memory",
        &[
            "typedef struct { global int *p; } A; typedef struct { A a; global int *q; } B;
        global int *f(B *b, A *p, global int *a) { b->q = a + 100; p->p = a; return b->q; } §
        B b; *f(&b, &b.a + 1, a) = 1;",
        ],
    );
}

#[test]
fn a_member_beside_a_pointer_keeps_its_alignment() {
    let sum =
        "s.w[in[4]] = 5; *(int4 *)s.w += 2; if (x + y == 0) vstore4(((int4 *)s.w)[in[4]], 0, s.p);";
    for members in [
        "global int *p; int c; int w[8] __attribute__((aligned(16)));",
        "int4 z; global int *p; long c; int w[8];",
    ] {
        let body = format!("struct S {{ {members} }}; § struct S s = {{.p = a}}; {sum}");
        assert_gives(&[(&[7, 2, 2, 2, 0], &body)]);
    }
    assert_gives(&[(
        &[9],
        "struct W { int i, j; }; struct S { global int *p; struct W w __attribute__((aligned(8))); }; §
        struct S s = {a, {4, 5}}; int2 v = ((int2 *)&s.w)[in[4]]; s.p[0] = v.x + v.y;",
    )]);
}

/// Were the first call proved, its test would fail all the same, and the index would stay 1000.
#[test]
fn an_attribute_is_not_trusted_to_align_a_parameter() {
    let start = "typedef struct { int v[8]; } S; void set(int *p, int i) { ((int8 *)p)[i] = 0; }";
    let own = "S s __attribute__((aligned(32)))";
    assert_faults(
        "divisible by 32",
        &[
            &format!(
                "{start} void f({own}, global int *a, int i) {{ set(s.v, 0); a[s.v[0]] = 1; int8 t; set((int *)&t, i); }} §
                S s = {{{{1000}}}}; f(s, a, in[4]);"
            ),
            &format!(
                "{start} __attribute__((noinline)) void f({own}) {{ set(s.v, 0); }} § S s = {{{{0}}}}; f(s); a[in[4]] = 1;"
            ),
        ],
    );
}

#[test]
fn a_pragma_that_stays_in_force_packs_no_earlier_struct() {
    assert_gives(&[(
        &[4],
        "typedef struct { char c; global int *p; int4 v; } S;\n#pragma pack(1)\n§
        S s[2] = {{1, a, (int4)(2)}, {1, a, (int4)(3)}}, *q = s + in[5]; q->v += 1; q->p[in[4]] = q->v.x;",
    )]);
}

/// Intel's vectoriser would overflow its stack, or give an item another's copy.
#[test]
fn choices_among_private_arrays() {
    let arrays = "int c[2] = {1, 2}, d[2] = {3, 4}, e[2] = {5, 6}; c[u & 1] = x; d[u & 1] = x + 10; e[u & 1] = x + 20;";
    for choice in [
        "a[x] = x & 1 ? c[m & 1] : x & 2 ? d[m & 1] : e[m & 1];",
        "int *p = x & 1 ? c : x & 2 ? d : e; a[x] = p[m & 1];",
        "int *p; if (x & 1) p = c; else if (x & 2) p = &d[0]; else p = e; a[x] = p[m & 1];",
        "int *p = x & 1 ? c : x & 2 ? d : e; a[x] = p[in[5]];",
        "int *C = c, *D = d, *E = e; a[x] = x & 1 ? C[m & 1] : x & 2 ? D[m & 1] : E[m & 1];",
    ] {
        assert_gives(&[(&[20, 1, 12, 3], &format!("{arrays} {choice}"))]);
    }
}

#[test]
fn a_choice_between_private_arrays_gives_each_item_its_own() {
    let queue = queue();
    for body in [
        "int c[4] = {x, x, x, x}, d[] = {[3] = x, [0] = x, x, x}; a[x] = x & 2 ? c[n & 3] : d[n & 3];",
        "int c[8] = {x, x, x, x, x, x, x, x}, *p = x & 2 ? c : c + 4; a[x] = p[in[x] & 3];",
        "int c[4] = {x, x, x, x}; struct { int v[4]; } d = {{x, x, x, x}}; a[x] = x & 2 ? c[n & 3] : d.v[n & 3];",
        "int c[2] = {x, x}, d[3] = {0, x, x}; a[x] = x & 4 ? c[x & 1] : (d + 1)[x & 1];",
        "int intel_reqd_sub_group_size, c[2] = {x, x}, d[2] = {x, x}, e[2] = {x, x}; a[x] = n & 1 ? c[m & 1] : (n & 2 ? d : e)[m & 1];",
        "typedef int A[]; A c = {x, x}; int d[2] = {0}; a[x] = c[n & 1] + d[n & 1];",
        "int c = x, d = x, *p = &c, *q = &d; for (int i = 0; i < (x & 3); i++) { int *z = p; p = q; q = z; } a[x] = *p;",
        "int c[6] = {x, x, x, x, x, x}, *p = c, *q = c + 2; if (x & 1) q = c + 4; if (n & 2) q = p; if (x & 2) p = q; a[x] = p[m & 1];",
        "typedef int A[4]; A c = {x, x, x, x}, d = {x, x, x, x}; int *C = c, *D = d;
        for (int j = 0; j < (in[x] & 3); j++) { int *t = C; C = D; D = t; } a[x] = C[m & 3];",
        "char s[] = \"ab\", t[3] = {\"cd\"}; char v[2]; int *p[2] = {&x, &x};
        a[x + in[4]] = *p[n & 1] + (x & 2 ? s[m - 1] : t[m - 1]) + v[n & 1] + sizeof s[0] + sizeof t - 4;",
    ] {
        let program = Program::build_checked(&queue, &Source::new(kernel(body)), "-w").unwrap();
        let k = program.kernel("k").unwrap();
        let (mut a, input) = (Buffer::<i32>::zeros(&queue, 16).unwrap(), Buffer::from_slice(&queue, &DATA).unwrap());
        args!(k, &mut a, &input, 5, 3, 7u32).run(1, [16], [16], true).unwrap();
        assert_eq!(a.to_vec().unwrap(), Vec::from_iter(0..16), "{body}");
    }
}

/// On Intel, eight copies of `t` would not fit the stack of this thread.
#[test]
fn a_large_array_has_no_copy_for_each_lane() {
    let queue = queue();
    let source = Source::new(kernel(
        "int t[66000]; for (int i = 0; i < n; i++) t[i] = x; a[x] = t[m];",
    ));
    let k = Program::build_checked(&queue, &source, "")
        .unwrap()
        .kernel("k")
        .unwrap();
    let mut a = Buffer::<i32>::zeros(&queue, 64).unwrap();
    let input = a.try_clone().unwrap();
    args!(k, &mut a, &input, 5, 3, 7u32)
        .run(1, [64], [1], true)
        .unwrap();
    assert_eq!(a.to_vec().unwrap(), Vec::from_iter(0..64));
}

/// With `restrict`, NVIDIA's compiler would drop the stores to `c`.
#[test]
fn a_choice_of_private_addresses_gets_no_restrict() {
    for (read, gets_it) in [
        ("(x & 2 ? c : c + 4)[in[x] & 3]", false),
        ("x & 2 ? c[n & 3] : c[4 + (m & 3)]", false),
        ("pick(c, c + 4, x & 2)[in[x] & 3]", false),
        ("c[(x & 2 ? 0 : 4) + (in[x] & 3)]", true),
    ] {
        let contract = contract_of(&kernel(&format!(
            "int *pick(int *s, int *t, int n) {{ if (n) return s; return t; }} §
            int c[8] = {{x}}; a[x] = {read};"
        )));
        assert_eq!(contract.variants.has_apart_entry, gets_it, "{read}");
    }
}

/// PoCL 3 would align the variable to 8 bytes, and then clear it with instructions that need 16.
#[test]
fn a_copy_of_a_struct_leaves_its_target_as_aligned_as_it_was() {
    let functions =
        "typedef struct { float v[8]; } Row; typedef struct { Row a, b[3]; char z; } Rows;
        Rows change(Rows r, int i) { r.a.v[7] = i; r.b[0].v[5] += i; return r; }
        void set(Rows *to, Rows r, int i) { *to = change(r, i); }";
    for copy in [
        "Rows c[1]; c[0] = change(none, x);",
        "Rows c[1] = {change(none, x)};",
        "Rows c[1], t = change(none, x); *c = t;",
        "Rows c[1]; set(c, none, x);",
        "Rows c[1] __attribute__((aligned(16))); c[0] = change(none, x);",
        "Rows t __attribute__((aligned(32))) = change(none, x), *c = &t;",
    ] {
        let body =
            format!("{functions} § Rows none = {{0}}; {copy} a[x] = c[0].b[m & 4].v[n & 7];");
        assert_each_gives(&body, |x| x);
    }
    // An initializer goes past the hidden address, and whether it crashes depends on the stack.
    let hidden = |value| {
        let body = format!(
            "{functions} § Rows none = {{0}}, t __attribute__((aligned(32))) = {value}; a[x] = t.z;"
        );
        hidden_values(POCL_3, &body)
    };
    assert!(hidden("change(none, x)") > hidden("{0}"));
}

/// How the questions to a device tell the versions of PoCL apart.
const POCL_3: &str = "__clang_major__ < 19";
const POCL_7: &str = "__clang_major__ > 15";

/// How many values go through a `volatile` variable in the text for a version of PoCL.
fn hidden_values(version: &str, body: &str) -> usize {
    let source = kernel(body);
    let mut answers = analyse(&source).questions;
    answers.retain(|own| own.condition.contains("POCL") && own.condition.contains(version));
    answers.iter_mut().for_each(|own| own.answer = true);
    let settings = Settings {
        answers,
        ..Settings::default()
    };
    let text = analyse_with(&source, settings).driver;
    [text.body, text.appendix]
        .concat()
        .matches("volatile __auto_type")
        .count()
}

/// Clang 15 lowers the alignment of `c` to 8 here. Whether that crashes depends on the stack, so the text is looked at too.
#[test]
fn so_does_a_copy_out_of_a_packed_struct() {
    let body = "typedef struct { struct { float f[8]; } a, b[2]; float4 v[8]; } Row;
        typedef struct __attribute__((packed)) { Row r; char z; } Tight;
        Tight change(Tight t, int i) { t.r.b[0].f[0] = i; t.r.v[5].y = i; return t; } §
        Tight none = {0}; Row c = change(none, x).r; a[x] = c.v[n & 7].y;";
    assert_each_gives(body, |x| x);
    let plain = body.replace("__attribute__((packed))", "");
    assert!(hidden_values(POCL_3, body) > hidden_values(POCL_3, &plain));
}

#[test]
fn so_does_a_copy_into_what_the_optimiser_has_aligned() {
    let kinds = [
        ("__attribute__((packed)) { int4 v[2];", "c.v"),
        ("{ int v[8];", "((int4 *)c.v)"),
    ];
    for (start, vectors) in kinds {
        let body = format!(
            "typedef struct {start} float w[16]; int z[2]; }} Row;
            Row change(Row r, int i) {{ r.w[7] = i; r.w[9] += i; return r; }} §
            Row none = {{0}}, c; {vectors}[0] = x; c = change(none, x); {vectors}[n & 1] = x; a[x] = {vectors}[x & 1].x;"
        );
        assert_each_gives(&body, |x| x * (x & 1));
    }
}

/// Rows of 37 items leave the second row's copies of a scalar unaligned for a vector.
#[test]
fn a_part_of_an_array_may_stay_in_memory_on_its_own() {
    for start in [
        "int s[4] = {x}, t[4] = {n}, *p = n ? s : t; *p += t[0];",
        "int s[4], t[4]; s[0] = x; t[0] = x; if (n & 1) s[0] += n; else t[0] += n;",
        "volatile int s[4] = {x + n};",
        "int4 v[1], w[1]; int *s = (int *)v, *t = (int *)w; *s = x; *t = n; barrier(CLK_LOCAL_MEM_FENCE); *(n ? s : t) += n;",
        "int4 v; volatile int *s = (volatile int *)&v; s[0] = x + n; s[1] = s[2] = s[3] = x;",
        "int *pick(int *s, int *t, int n) { if (n) return s; return t; } §
        int s[4] = {x}, t[4] = {n}; barrier(CLK_LOCAL_MEM_FENCE); *pick(s, t, n) += n;",
        "int s[4] = {x}, t[4] = {n}, v; barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 1; j++) { v = s[j]; for (int i = 0; i < (m & 1); i++) v = t[j]; } s[0] += v;",
        "typedef struct { float4 c; int t; } Hit; void up(Hit *p, Hit *q, int n) { if (n) { p->t += n; return; } q->t += n; } §
        Hit h = {0, x}, g = {1, 0}; barrier(CLK_LOCAL_MEM_FENCE); up(&h, &g, n); int s[1] = {h.t + g.t};",
    ] {
        // The second kernel has tests.
        for zero in ["0", "in[0]"] {
        let body = format!("{start} barrier(CLK_LOCAL_MEM_FENCE); a[37 * y + x + {zero}] = s[0];");
        let program = Program::build_checked(&queue(), &Source::new(kernel(&body)), "-w");
        let k = program.unwrap().kernel("k").unwrap();
        let [mut a, input] = [(); 2].map(|()| Buffer::<i32>::zeros(k.queue(), 111).unwrap());
        let launch = args!(k, &mut a, &input, 5, 3, 7u32);
        launch.run(2, [37, 3], [37, 3], true).unwrap();
        let values = (0..111).map(|at| at % 37 + 5);
        assert_eq!(a.to_vec().unwrap(), Vec::from_iter(values), "{start}");
}
    }
}

#[test]
fn a_nameless_copy_of_a_volatile_struct_is_refused_where_it_would_be_misaligned() {
    let start = "typedef struct { volatile int t; int4 c; } G; § local G g[2];
        if (get_local_id(0) < 2) g[get_local_id(0)].t = n; barrier(CLK_LOCAL_MEM_FENCE);";
    for read in ["a[x] = g[m & 1].t;", "G own = g[m & 1]; a[x] = own.t;"] {
        assert_each_gives(&format!("{start} {read}"), |_| 5);
    }
    for value in ["(m ? g[0] : g[1]).t", "(G){n}.t"] {
        let body = format!("{start} a[x] = {value};");
        if is_pocl_3() {
            let built = Program::build_checked(&queue(), &Source::new(kernel(&body)), "-w");
            assert!(
                built
                    .unwrap_err()
                    .to_string()
                    .contains("may misalign a temporary")
            );
        } else {
            assert_each_gives(&body, |_| 5);
        }
    }
}

#[test]
fn what_a_call_returns_in_memory_outlasts_a_barrier() {
    let functions = "typedef struct { long a, b, c; } Three;
        __attribute__((noinline)) Three add(Three s, int i) { s.a += i; return s; }
        __attribute__((noinline)) global int *move(global int *p, int i) { return p + i; }
        void change(Three *s, int i) { *s = add(*s, i); }";
    for call in [
        "s = add(s, x);",
        "s.a = add(s, x).a;",
        "change(&s, x);",
        "s.a += x; p = move(a, x + in[12] - 7);",
    ] {
        let body = format!(
            "{functions} § Three s = {{n}}; global int *p = a + x; {call} barrier(CLK_LOCAL_MEM_FENCE); *p = s.a;"
        );
        assert_each_gives(&body, |x| x + 5);
    }
    // A driver may inline any call, so the text is looked at too.
    let hidden = |pointer| {
        let body = format!(
            "{functions} § global int *p = {pointer}; barrier(CLK_LOCAL_MEM_FENCE); p[in[12]] = 1;"
        );
        hidden_values(POCL_7, &body)
    };
    assert!(hidden("move(a, x)") > hidden("a + x"));
}

#[test]
fn a_bool_may_lie_in_an_array_of_a_struct_that_no_variable_holds() {
    let functions = "typedef struct { bool b[3]; } Flags; typedef union { bool b; int i; } Either;
        Flags of(int i) { return (Flags){{0, i & 2}}; }";
    for value in [
        "of(x).b[n & 1]",
        "(n ? of(x) : of(0)).b[1]",
        "of(x).b[in[12] - 6]",
        "(Flags){{0, x & 2}}.b[n & 1]",
        "((volatile Either){x & 2}).b",
    ] {
        assert_each_gives(&format!("{functions} § a[x] = {value};"), |x| x >> 1 & 1);
    }
}

/// An optimiser does not know that `mul_hi` gives 0 here.
#[test]
fn a_store_through_a_loaded_pointer_takes_place() {
    let start =
        "typedef struct { int *p; } Ref; __attribute__((noinline)) void note(int **p, int **q) { *q = *p; }
        void put(int *p, int i, int v) { p[i] = v; } § int s = 0, t = 1000, *all[2] = {&s, &t};";
    for store in [
        "*all[in[5]] = x;",
        "int unread; Ref both[2] = {{&s}, {&t}}, r = {&unread}; if (!mul_hi(n, 3)) r = both[1 - mul_hi(2, 3)]; *r.p = x;",
        "int unread, *q = &t, *other; note(&q, &other); *(mul_hi(n, 3) ? &unread : q) = x;",
        "int z[4]; put(z, in[5], n); put(all[1 - mul_hi(2, 3)], 0, x + z[n & 3] - 5);",
        "int unread, *p = mul_hi(n, 3) ? &unread : all[1 - mul_hi(2, 3)]; *p = x;",
    ] {
        assert_each_gives(&format!("{start} {store} a[x] = t;"), |x| x);
    }
}

#[test]
fn so_does_one_through_a_pointer_whose_own_address_is_taken() {
    let body = "__attribute__((noinline)) void note(int **p, int *is_set) { is_set[0] = p != 0; }
        __attribute__((noinline)) int stored(int far, int which, int wanted, int v) {
            int s = far, t = far, unread, *q = &t, is_set; note(&q, &is_set); if (is_set == 5) s = 0;
            *(wanted ? q : &unread) = v; return which ? t : s;
        } § int first = stored(n, 0, 0, 7); a[x] = stored(n, 1, 1, x) + first - n;";
    assert_each_gives(body, |x| x);
}

#[test]
fn a_choice_between_structs_gives_each_item_its_own_pointer() {
    let body = "typedef struct { int *p; } Ref; Ref pick(int c, Ref s, Ref t) { if (c) return s; return t; } §
        int t[6] = {x, x, x, x, x, x}; Ref r = {t}, v = {&t[2]}, w = {&t[4]};
        if (x & 1) { r = w; a[x] = 1; }
        w = x < n ? v : w; w = pick(n > 2, w, v); r = pick(x % 3 == 0, r, w); a[r.p[1]] = x;";
    assert_each_gives(body, |x| x);
}
