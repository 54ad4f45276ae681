//! Structs that a kernel gets by value.

use ocl_core_ext::{Buffer, ErrorKind, Program, Source, args};

use crate::canaries::Guarded;
use crate::rig::{is_pocl_3, queue};

#[test]
fn each_item_changes_its_own_copy() {
    let queue = queue();
    for body in [
        "s.w += 3; a[s.w] = s.v[x & 1];",
        "grow(&s); a[s.w] = s.v[x & 1];",
        "grow(&s); a[s.w + a[0]] = 7;",
        "s.w += 3; barrier(CLK_LOCAL_MEM_FENCE); a[s.w] = s.v[x & 1];",
    ] {
        let source = Source::new(format!(
            "typedef struct {{ int w, v[2]; }} S;
            void grow(S *s) {{ s->w += 3; }}
            kernel void k(global int *a, S s) {{ int x = get_global_id(0); {body} }}"
        ));
        let program = Program::build_checked(&queue, &source, "-w").unwrap();
        let k = program.kernel("k").unwrap();
        let s = [0i32, 7, 7].map(i32::to_ne_bytes).concat();
        // The second range is rounded, and so goes to the guard.
        for items in [16, 13] {
            let mut a = Guarded::new(&queue, &[0; 4]);
            let range = a.range();
            let mut inside = a.whole.slice_mut(range).unwrap();
            let outcome = args!(k, &mut inside, &s[..]).run(1, [items], [8], true);
            drop(inside);
            assert_eq!(a.inside(), Some(vec![0, 0, 0, 7]), "{body}");
            outcome.unwrap();
        }
    }
}

#[test]
fn one_that_an_attribute_aligns_is_right_or_refused_by_pocl_3() {
    let queue = queue();
    let is_pocl_3 = is_pocl_3();
    for (members, is_natural) in [
        ("int v[8] __attribute__((aligned(32)));", false),
        ("int v[8] __attribute__((aligned(16)));", true),
        ("int8 v;", true),
    ] {
        let source = Source::new(format!(
            "typedef struct {{ {members} }} S;
            kernel void k(global int *a, S s, int n) {{ a[0] = ((int *)&s)[n & 7]; }}"
        ));
        let program = Program::build_checked(&queue, &source, "").unwrap();
        let (k, s) = (
            program.kernel("k").unwrap(),
            [0i32, 1, 2, 3, 4, 50, 6, 7].map(i32::to_ne_bytes).concat(),
        );
        let mut a = Buffer::<i32>::zeros(&queue, 1).unwrap();
        let outcome = args!(k, &mut a, &s[..], 5).run_task(true);
        let expected = if is_pocl_3 && !is_natural {
            Err(ErrorKind::Unsupported)
        } else {
            Ok(50)
        };
        assert_eq!(
            outcome
                .and_then(|()| a.get(0))
                .map_err(|error| error.kind()),
            expected,
            "{members}"
        );
    }
}

#[test]
fn a_function_takes_and_returns_a_packed_struct() {
    for members in [
        "ushort3 first; ulong8 wide[2];",
        "ushort8 more[2]; ushort2 first; ulong4 wide[3];",
    ] {
        let body = format!(
            "typedef struct __attribute__((packed)) {{ {members} }} S;
            S pick(S p, S q, int which) __attribute__((noinline));
            __attribute__((noinline)) S pick(S p, S q, int which) {{ S both[2] = {{p, q}}; return both[which & 1]; }} §
            S p = {{0}}, q = {{0}};
            p.wide[x & 1] = n; q.wide[1] = x;
            a[x] = pick(p, q, x).wide[x & 1].w;"
        );
        crate::wide::assert_each_gives(&body, |x| if x % 2 == 0 { 5 } else { x });
    }
}

#[test]
fn a_member_that_a_typedef_leaves_unaligned_comes_through_a_call_or_is_refused() {
    let queue = queue();
    let is_pocl_3 = is_pocl_3();
    for (functions, value) in [
        ("long of(Q q) { return q.x; }", "of((Q){1, n})"),
        ("Q of(long n) { Q q = {1, n}; return q; }", "of(n).x"),
    ] {
        let source = Source::new(format!(
            "typedef long U __attribute__((aligned(4)));
            typedef struct {{ int c; U x; }} Q;
            {functions}
            kernel void k(global int *a, long n) {{ a[({value} >> 32) + 1] = 7; }}"
        ));
        let built = Program::build_checked(&queue, &source, "");
        if is_pocl_3 {
            assert!(
                built
                    .unwrap_err()
                    .to_string()
                    .contains("loses part of a small struct")
            );
            continue;
        }
        let k = built.unwrap().kernel("k").unwrap();
        let mut a = Buffer::<i32>::zeros(&queue, 2).unwrap();
        args!(k, &mut a, -1i64).run_task(true).unwrap();
        assert_eq!(a.to_vec().unwrap(), [7, 0]);
    }
}

#[test]
fn a_copy_of_a_packed_struct_stays_unaligned_beside_an_aligned_access() {
    let types = "typedef struct __attribute__((packed)) { uchar4 v; } P; typedef struct { uchar4 v; } A; § \
        global uchar *own = (global uchar *)(a + (x & 15) * 2); uchar4 v = n; if (x > 15) return;";
    let source = Source::new(crate::rig::kernel(&format!(
        "{types} if (x & 2) {{ P p = {{v}}; *(global P *)(own + 1) = p; }} else ((global A *)own)->v = v;"
    )));
    let program = Program::build_checked(&queue(), &source, "-w").unwrap();
    let pairs = (0..16).flat_map(|x| {
        if x & 2 == 0 {
            [0x0505_0505, 0]
        } else {
            [0x0505_0500, 5]
        }
    });
    assert_eq!(
        crate::wide::results(&program, 16)[..32],
        Vec::from_iter(pairs)
    );
}

#[test]
fn a_result_may_initialise_an_unaligned_member() {
    let types = "typedef struct { int4 v, w; } S; typedef struct __attribute__((packed)) { char c; S s; } W;
        __attribute__((noinline)) S make(int n) { S s = {(int4)n, (int4)n}; return s; } §";
    for (variable, member) in [
        ("W w[2] = {{1, make(x)}, {1, make(x)}};", "w[x & 1].s"),
        ("W w = {.s = n ? make(x) : make(n)};", "w.s"),
        ("", "(W){1, make(x)}.s"),
    ] {
        crate::wide::assert_each_gives(&format!("{types} {variable} a[x] = {member}.w.y;"), |x| x);
    }
}
