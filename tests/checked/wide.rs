//! Launches in groups that are wide enough for a CPU's driver to run its vectorised code.

use ocl_core_ext::{Buffer, Program, Source, args};

use crate::canaries::DATA;
use crate::rig::{kernel, queue};

/// What some items, in groups of 16, leave in a buffer of 48 elements. `n` and `m` are 5 and 3.
pub fn results(program: &Program, items: usize) -> Vec<i32> {
    let k = program.kernel("k").unwrap();
    let mut a = Buffer::<i32>::zeros(k.queue(), 48).unwrap();
    let input = Buffer::from_slice(k.queue(), &DATA).unwrap();
    args!(k, &mut a, &input, 5, 3, 7u32)
        .run(1, [items], [16], true)
        .unwrap();
    a.to_vec().unwrap()
}

pub fn expected(items: i32, value: impl Fn(i32) -> i32) -> Vec<i32> {
    (0..48)
        .map(|x| if x < items { value(x) } else { 0 })
        .collect()
}

/// Each of 32 items of a checked [`kernel`] leaves this value in its element of `a`.
#[track_caller]
pub fn assert_each_gives(body: &str, value: impl Fn(i32) -> i32) {
    let program = Program::build_checked(&queue(), &Source::new(kernel(body)), "-w").unwrap();
    assert_eq!(results(&program, 32), expected(32, value), "{body}");
}
