//! Launches on the device, with each argument between canaries.

use ocl_core_ext::{Buffer, Element, Program, Queue, Result, Source};

use crate::rig::{kernel, queue};

/// How many elements lie on either side of an argument.
const MARGIN: usize = 1024;

/// An argument between canaries.
pub struct Guarded<T> {
    pub whole: Buffer<T>,
    before: Vec<T>,
    start: usize,
}

impl<T: Element + Copy + From<u8> + PartialEq> Guarded<T> {
    pub fn new(queue: &Queue, data: &[T]) -> Self {
        Self::skewed(queue, data, 0)
    }

    /// One that starts so many elements later than a sub-buffer can.
    pub fn skewed(queue: &Queue, data: &[T], skew: usize) -> Self {
        let canaries = vec![T::from(0xa5); MARGIN + skew];
        let before = [&canaries, data, &canaries].concat();
        Self {
            whole: Buffer::from_slice(queue, &before).unwrap(),
            before,
            start: canaries.len(),
        }
    }

    pub fn range(&self) -> std::ops::Range<usize> {
        self.start..self.before.len() - self.start
    }

    /// What it holds, unless a canary has changed.
    pub fn inside(&self) -> Option<Vec<T>> {
        let (now, inside) = (self.whole.to_vec().unwrap(), self.range());
        (now[..self.start] == self.before[..self.start]
            && now[inside.end..] == self.before[inside.end..])
            .then(|| now[inside].to_vec())
    }
}

/// What `in` holds in [`launched`].
pub const DATA: [i32; 16] = [
    1000,
    -1000,
    i32::MAX,
    i32::MIN,
    0,
    1,
    255,
    -1,
    50000,
    3,
    2,
    16,
    7,
    7,
    7,
    7,
];

/// Runs a [`kernel`] on 10 × 3 items in groups of 4 × 2, with `n`, `m` and `u` as 5, 3 and 7. Returns the 16 elements of `a`, which start as 0.
#[track_caller]
pub fn launched(options: &str, body: &str) -> Result<Vec<i32>> {
    let queue = queue();
    let program =
        Program::build_checked(&queue, &Source::new(kernel(body)), &format!("-w {options}"));
    let k = program
        .and_then(|program| program.kernel("k"))
        .unwrap_or_else(|error| panic!("{body}\n{error}"));
    let (mut a, input) = (Guarded::new(&queue, &[0; 16]), Guarded::new(&queue, &DATA));
    let range = a.range();
    let (mut written, read) = (a.whole.slice_mut(range.clone())?, input.whole.slice(range)?);
    let mut call = k.call();
    call.set("a", &mut written)?;
    call.set("in", &read)?;
    call.set("n", 5)?;
    call.set("m", 3)?;
    call.set("u", 7u32)?;
    let outcome = call.run(2, [10, 3], [4, 2], true);
    drop(written);
    assert_eq!(input.inside().as_deref(), Some(&DATA[..]), "{body}");
    let inside = a
        .inside()
        .unwrap_or_else(|| panic!("a canary has changed: {body}"));
    outcome.map(|()| inside)
}

/// The launch of each body has a fault, whose message has these words.
#[track_caller]
pub fn assert_faults(words: &str, bodies: &[&str]) {
    for body in bodies {
        let outcome = launched("", body);
        let is_right = outcome
            .as_ref()
            .is_err_and(|error| error.status().is_none() && error.to_string().contains(words));
        assert!(is_right, "{body}\n{outcome:?}");
    }
}

/// The launch of each body succeeds, and leaves `a` starting with these values.
#[track_caller]
pub fn assert_gives(cases: &[(&[i32], &str)]) {
    for &(expected, body) in cases {
        let a = launched("", body).unwrap_or_else(|error| panic!("{body}\n{error}"));
        assert_eq!(&a[..expected.len()], expected, "{body}");
    }
}
