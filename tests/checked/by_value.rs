//! Structs that a kernel gets by value.

use ocl_core_ext::{Buffer, ErrorKind, Program, Source, args};

use crate::canaries::Guarded;
use crate::rig::queue;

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
    let info = queue.device().info();
    let is_pocl_3 = info.platform.starts_with("Portable") && info.driver_version.starts_with("3.");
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
