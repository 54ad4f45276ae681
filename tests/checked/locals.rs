//! Variables whose memory a driver may lose: `local` ones, whose addresses an optimiser carries away, and private ones at a barrier.

use ocl_core_ext::{Buffer, Program, Result, Source, args};

use crate::canaries::Guarded;
use crate::rig::queue;

/// What `a` holds after two groups of 8 have run this, with 8 zeros in each of `t`, `u` and `w`. What precedes a `§` goes before the kernel.
fn run(text: &str) -> Vec<i32> {
    let (queue, (before, body)) = (queue(), text.split_once('§').unwrap_or(("", text)));
    let source = Source::new(format!(
        "{before} kernel void k(global int *a) {{
            int x = get_global_id(0), l = get_local_id(0);
            if (get_work_dim() != 1 || get_global_offset(0) != 0) return;
            local int t[8], u[8], w[8];
            t[l] = u[l] = w[l] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            {body}
        }}"
    ));
    let program = Program::build_checked(&queue, &source, "-w").unwrap();
    let (k, mut a) = (program.kernel("k").unwrap(), Guarded::new(&queue, &[0; 16]));
    let range = a.range();
    (args!(k, &mut a.whole.slice_mut(range).unwrap()).run(1, [16], [8], true)).expect(text);
    a.inside().expect(text)
}

#[test]
fn a_function_that_is_not_inlined_gets_the_groups_own_array() {
    let text = "static __attribute__((noinline)) void f(global int *a, local int *t, local int *p, int x) {
            *p = x; t[p - t] += 100; a[p - t + (x & 8)] = 1;
        } § f(a, t, t + l, x); barrier(CLK_LOCAL_MEM_FENCE); a[x] += t[l ^ 1];";
    assert_eq!(run(text), Vec::from_iter((0..16).map(|x| (x ^ 1) + 101)));
}

#[test]
fn a_table_of_addresses_holds_the_groups_own() {
    let walk = "if (l == get_local_size(0) - 7) for (local int *q = p; q < t + 8; q++) *q = 5;
        barrier(CLK_LOCAL_MEM_FENCE); a[x] = t[l];";
    for choice in [
        "switch (l) { case 0: p = t + 3; break; case 1: p = t + 1; break; case 2: p = t + 7; break; case 3: p = t + 2; break; default: p = t; }",
        "p = l == 0 ? t + 3 : l == 1 ? t + 1 : l == 2 ? t + 7 : l == 3 ? t + 2 : t;",
        "local int *all[4] = {t + 3, t + 1, t + 7, t + 2}; p = all[l & 3];",
    ] {
        let a = run(&format!("local int *p; {choice} {walk}"));
        assert_eq!(a, [0, 5, 5, 5, 5, 5, 5, 5].repeat(2), "{choice}");
    }
    let sum = "barrier(CLK_LOCAL_MEM_FENCE); a[x] = t[l] + 2 * u[l] + 4 * w[l];";
    for stores in [
        "local int *p; switch (l) { case 0: p = t; break; case 1: p = u; break; case 2: p = w; break; case 3: p = u; break; default: p = t; } p[l] = 1;",
        "switch (l) { case 0: t[0] = 1; break; case 1: u[1] = 1; break; case 2: w[2] = 1; break; case 3: u[3] = 1; break; default: t[l] = 1; }",
    ] {
        let a = run(&format!("{stores} {sum}"));
        assert_eq!(a, [1, 2, 4, 2, 1, 1, 1, 1].repeat(2), "{stores}");
    }
}

#[test]
fn the_second_of_two_items_keeps_its_private_variables() -> Result<()> {
    let queue = queue();
    let uses = "int two[2] = {1, 1}, *p = &one; barrier(CLK_LOCAL_MEM_FENCE); \
        if (get_local_id(0) == 0) p = two + (in[get_global_id(0)] & 1); a[get_global_id(0)] = *p;";
    let head = "(global int *a, global const int *in";
    for text in [
        format!("kernel void k{head}) {{ int one = 1; {uses} }}"),
        format!("kernel void k{head}) {{ {{ int one = 1; {uses} }} a[2] = 0; }}"),
        format!("void f{head}) {{ int one = 1; {uses} }} kernel void k{head}) {{ f(a, in); }}"),
        format!("void f{head}, int one) {{ {uses} }} kernel void k{head}) {{ f(a, in, 1); }}"),
    ] {
        let k = Program::build_checked(&queue, &Source::new(&text), "")?.kernel("k")?;
        let (mut a, input) = (
            Buffer::<i32>::zeros(&queue, 3)?,
            Buffer::from_slice(&queue, &[3, 10])?,
        );
        args!(k, &mut a, &input).run(1, [2], Some([2]), true)?;
        assert_eq!(a.to_vec()?, [1, 1, 0], "{text}");
    }
    Ok(())
}

/// Each gives the item's own id, from memory that outlasts a barrier.
const OUTLASTING: [&str; 14] = [
    "int v[4] = {l, l, l, l}, i = (barrier(CLK_LOCAL_MEM_FENCE), l + n); r = v[i & 3];",
    "r = make(l).v[wait(l + n) & 3];",
    "r = (Four){{l, l, l, l}}.v[wait(l + n) & 3];",
    "Four s = make(l), t = s; r = (n ? s : t).v[wait(l + n) & 3];",
    "Four s = make(l); Four t = s; wait(0); r = t.v[(l + n) & 3];",
    "Four s; s = make_and_wait(l, n); r = s.v[(l + n) & 3];",
    "Four s = make(l); s = passed(s); r = s.v[(l + n) & 3];",
    "Four s; s = (Four){{l, l, l, wait(l)}}; r = s.v[(l + n) & 3];",
    "r = part(make(l), wait(l + n));",
    "r = fixed(l, n).v[(l + n) & 3];",
    "Four s = make(l); r = (*row(&s))[(l + n) & 3];",
    "for (int j = 0; j <= n; j++) r = part(passed(make(l)), l + j);",
    "r = ({ Four s = make(l); wait(0); s; }).v[(l + n) & 3];",
    "inner(a, make(l), l + n); r = a[l];",
];

#[test]
fn memory_that_outlasts_a_barrier_is_not_shared_with_a_later_variable() -> Result<()> {
    let queue = queue();
    let helpers = "typedef struct { int v[4], more[4]; } Four; typedef struct { const int v[8]; } Fixed;
        __attribute__((noinline)) int later(int i) { volatile int t[64]; for (int j = 0; j < 64; j++) t[j] = 9; return t[i & 63]; }
        int wait(int i) { barrier(CLK_LOCAL_MEM_FENCE); return i; }
        Four make(int l) { Four s = {{l, l, l, l}}; return s; }
        Four make_and_wait(int l, int n) { Four s = make(l); s.more[l & 3] = wait(n); if (l > n) return make(l); return s; }
        static const Four passed(Four s) { wait(0); return s; }
        Fixed fixed(int l, int n) { Fixed s = {{l, l, l, l}}; wait(0); if (l > n) return s; return (Fixed){{l, l, l, l}}; }
        int (*row(Four *s))[4] { wait(0); return &s->v; }
        int part(Four s, int i) { wait(0); return s.v[i & 3]; }
        kernel void inner(global int *a, Four s, int i) { wait(0); a[get_local_id(0)] = s.v[i & 3]; }";
    let head = "kernel void k(global int *a, int n) { int l = get_local_id(0), r = 0;";
    for block in OUTLASTING {
        for text in [
            format!("{head} {{ {block} }} a[r] = later(l); }}"),
            format!(
                "int f(global int *a, int l, int n, int r) {{ {block} return r; }}
                {head} r = f(a, l, n, 0); a[r] = later(l); }}"
            ),
        ] {
            let source = Source::new(format!("{helpers} {text}"));
            let k = Program::build_checked(&queue, &source, "")?.kernel("k")?;
            for items in [2, 7] {
                let mut a = Buffer::<i32>::zeros(&queue, 10)?;
                args!(k, &mut a, 1).run(1, [items], Some([items]), true)?;
                let expected: Vec<_> = (0..10).map(|i| if i < items { 9 } else { 0 }).collect();
                assert_eq!(a.to_vec()?, expected, "{text}");
            }
        }
    }
    Ok(())
}

/// The three arrays are enough to take over every slot of the stack that seems to have ended.
#[test]
fn nor_is_a_struct_on_its_way_from_a_function_with_a_barrier_into_a_buffer() -> Result<()> {
    let source = "typedef struct { int v[64]; } Row;
        __attribute__((noinline)) int later(int i) {
            volatile int t[512], u[512], w[512];
            for (int j = 0; j < 512; j++) { t[j] = 9; u[j] = 9; w[j] = 9; }
            return t[i & 63];
        }
        Row fetch(global const Row *from) { barrier(CLK_GLOBAL_MEM_FENCE); return *from; }
        kernel void k(global int *to, global const int *from, global int *rest) {
            int l = get_local_id(0);
            ((global Row *)to)[l] = fetch((global const Row *)from + l);
            rest[l] = later(l);
        }";
    let (queue, rows) = (queue(), Vec::from_iter(0..7 * 64));
    let k = Program::build_checked(&queue, &Source::new(source), "")?.kernel("k")?;
    let from = Buffer::<i32>::from_slice(&queue, &rows)?;
    let mut to = Buffer::<i32>::zeros(&queue, rows.len())?;
    let mut rest = Buffer::<i32>::zeros(&queue, 7)?;
    args!(k, &mut to, &from, &mut rest).run(1, [7], [7], true)?;
    assert_eq!((to.to_vec()?, rest.to_vec()?), (rows, vec![9; 7]));
    Ok(())
}
