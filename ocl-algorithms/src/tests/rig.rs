//! What the property tests share: a queue with a forced strategy, lengths, and random data.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::io::Write;
use std::sync::Once;

use ocl_core_ext::bytemuck::{Pod, cast_slice, cast_slice_mut};
use ocl_core_ext::{Buffer, Device, Element, Float3, Padding, Queue, Result};

use crate::Number;
use crate::tiling::{FORCED, SERIAL_TILE, Strategy};

pub struct Rig {
    pub queue: Queue,
    pub random: fastrand::Rng,
}

impl Rig {
    pub fn serial() -> Self {
        Self::new(Strategy::Serial(SERIAL_TILE))
    }

    pub fn group() -> Self {
        Self::new(Strategy::Group)
    }

    pub fn new(strategy: Strategy) -> Self {
        FORCED.set(Some(strategy));
        let seed = std::env::var("ALGORITHMS_SEED").map_or(1, |seed| seed.parse().unwrap());
        let device = Device::best().unwrap();
        static NAMED: Once = Once::new();
        // The harness hides `eprintln!` of a test that passes.
        NAMED.call_once(|| writeln!(std::io::stderr(), "on {device}, with seed {seed}").unwrap());
        Self {
            queue: Queue::new(&device).unwrap(),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// Nothing, primes, the edges of tiles, and some at random.
    pub fn lengths(&mut self) -> Vec<usize> {
        let mut lengths = vec![0, 1, 2, 13, 257, 1009, self.random.usize(..3000)];
        if FORCED.get() == Some(Strategy::Group) {
            let tile = 256 * self.random.usize(7..=16);
            lengths.extend([tile, tile + 1, 3839, 3840, 3841, 8192, 8193, 65_537]);
        } else {
            lengths.extend([SERIAL_TILE, SERIAL_TILE + 1]);
            lengths.push(2 * SERIAL_TILE + self.random.usize(..3000));
        }
        lengths
    }

    /// Elements with any bits, so floats include NaNs, and are of every size.
    pub fn bits<T: Pod>(&mut self, len: usize) -> Vec<T> {
        let mut data = vec![T::zeroed(); len];
        self.random.fill(cast_slice_mut(&mut data));
        data
    }

    pub fn bodies(&mut self, len: usize) -> Vec<Body> {
        let body = |id| Body {
            position: Float3::new(self.random.f32(), self.random.f32(), -1.0),
            id,
            mass: self.random.f32(),
            _pad: Padding::default(),
        };
        (0..len as u32).map(body).collect()
    }

    pub fn upload<T: Element>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::from_slice(&self.queue, data)
    }

    /// Whether the device has `double`. If not, this says that the test leaves it out.
    pub fn has_double(&self) -> bool {
        let has = self.queue.device().info().has_extension("cl_khr_fp64");
        if !has {
            let test = std::thread::current().name().unwrap_or_default().to_owned();
            let _ = writeln!(std::io::stderr(), "{test} leaves out what needs `double`");
        }
        has
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Body {
    pub position: Float3,
    pub id: u32,
    pub mass: f32,
    pub _pad: Padding<8>,
}

/// A number with Rust's own arithmetic and order.
pub trait Host: Number + Debug + Default + PartialEq {
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn compare(&self, other: &Self) -> Ordering;
    fn is_number(&self) -> bool;
    /// A value whose sums and products are exact in any order.
    fn exact(random: &mut fastrand::Rng) -> Self;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Host for $integer {
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            fn compare(&self, other: &Self) -> Ordering { self.cmp(other) }
            fn is_number(&self) -> bool { true }
            fn exact(random: &mut fastrand::Rng) -> Self { random.u64(..) as Self }
        }
    )*};
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Host for $float {
            fn plus(self, other: Self) -> Self { self + other }
            fn times(self, other: Self) -> Self { self * other }
            fn compare(&self, other: &Self) -> Ordering { self.total_cmp(other) }
            fn is_number(&self) -> bool { !self.is_nan() }
            fn exact(random: &mut fastrand::Rng) -> Self { random.i8(-7..=9).into() }
        }
    )*};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);
floats!(f32, f64);

/// Calls a generic function for each of some types.
macro_rules! for_types {
    ($check:ident, $rig:expr, $($number:ty),*) => {
        $($check::<$number>($rig)?;)*
    };
}
pub(super) use for_types;

pub fn exact<T: Host>(rig: &mut Rig, len: usize) -> Vec<T> {
    (0..len).map(|_| T::exact(&mut rig.random)).collect()
}

/// Compares bits, and names only the first difference.
#[track_caller]
pub fn assert_same<T: Pod + Debug + Element>(actual: &[T], expected: &[T]) {
    let (name, len) = (T::CL_NAME, expected.len());
    assert_eq!(actual.len(), len, "the length of a buffer of {name}");
    let differs = |a: &[T], b: &[T]| cast_slice::<T, u8>(a) != cast_slice::<T, u8>(b);
    if differs(actual, expected) {
        let at = (0..len).find(|&at| differs(&actual[at..=at], &expected[at..=at]));
        let at = at.unwrap();
        let (actual, expected) = (actual[at], expected[at]);
        panic!("element {at} of {len} of {name} is {actual:?}, and not {expected:?}");
    }
}

pub fn inclusive_sums<T: Host>(x: &[T]) -> Vec<T> {
    let step = |sum: &mut T, &v| {
        *sum = sum.plus(v);
        Some(*sum)
    };
    x.iter().scan(T::default(), step).collect()
}

pub fn exclusive_sums<T: Host>(x: &[T]) -> Vec<T> {
    let step = |sum: &mut T, &v| Some(std::mem::replace(sum, sum.plus(v)));
    x.iter().scan(T::default(), step).collect()
}

/// The keys and the values after a stable sort.
pub fn sorted_pairs<K: Host, V: Copy>(keys: &[K], values: &[V]) -> (Vec<K>, Vec<V>) {
    let mut pairs: Vec<_> = keys.iter().copied().zip(values.iter().copied()).collect();
    pairs.sort_by(|a, b| a.0.compare(&b.0));
    pairs.into_iter().unzip()
}
