//! Loops in kernels with no barrier. PoCL 7 adds its own to those that it takes all items to run alike.

use ocl_core_ext::{Buffer, Program, Source, args};

use crate::canaries::DATA;
use crate::rig::{kernel, queue};

/// What some items, in groups of 16, leave in a buffer of 48 elements. `n` and `m` are 5 and 3.
fn results(program: &Program, items: usize) -> Vec<i32> {
    let k = program.kernel("k").unwrap();
    let mut a = Buffer::<i32>::zeros(k.queue(), 48).unwrap();
    let input = Buffer::from_slice(k.queue(), &DATA).unwrap();
    args!(k, &mut a, &input, 5, 3, 7u32)
        .run(1, [items], [16], true)
        .unwrap();
    a.to_vec().unwrap()
}

fn expected(items: i32, value: impl Fn(i32) -> i32) -> Vec<i32> {
    (0..48)
        .map(|x| if x < items { value(x) } else { 0 })
        .collect()
}

#[test]
fn padding_items_stay_out_of_a_loop_that_all_others_run_alike() {
    let source = Source::new(kernel(
        "int s = x; for (int j = 0; j < n; j++) s = s * 3 + j; a[x] += s;",
    ));
    let queue = queue();
    for options in ["", "-cl-opt-disable"] {
        // SAFETY: `a` has room for the padding too.
        let unchecked = unsafe { Program::build(&queue, &source, options) };
        for program in [Program::build_checked(&queue, &source, options), unchecked] {
            assert_eq!(
                results(&program.unwrap(), 21),
                expected(21, |x| 243 * x + 58)
            );
        }
    }
}

#[test]
fn no_item_past_the_group_runs_after_several_loops() {
    let source = Source::new(kernel(
        "int c[2] = {x, 1}, d[2] = {4, x * 5}, s = x, t = 0;
        for (int j = 0; j < n; j++) s = s * 3 + n;
        for (int j = 0; j < n; j++) { t = n; c[m & 1] = s + x; }
        for (int j = 0; j < n; j++) {
            switch (x & 3) {
                case 0: switch (s & 3) { case 0: s = s * 3 + j; break; case 1: t = j; break; default: t = 9; } break;
                case 1: s = s * 3 + t; break;
                default: a[x] += n;
            }
            s = s * 3 + d[s & 1];
        }
        a[x] += s * 7 + t + c[x & 1] + d[m & 1];",
    ));
    let value = |x: i32| {
        let (mut s, mut t, mut a) = (243 * x + 605, 5, 0);
        let (c, d) = ([x, s + x], [4, x * 5]);
        for j in 0..5 {
            match (x & 3, s & 3) {
                (0, 0) => s = s * 3 + j,
                (0, 1) => t = j,
                (0, _) => t = 9,
                (1, _) => s = s * 3 + t,
                _ => a += 5,
            }
            s = s * 3 + d[s as usize & 1];
        }
        a + s * 7 + t + c[x as usize & 1] + d[1]
    };
    let program = Program::build_checked(&queue(), &source, "").unwrap();
    assert_eq!(results(&program, 16), expected(16, value));
}
