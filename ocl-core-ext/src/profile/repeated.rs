//! The times of one launch that was run many times.

use std::fmt;
use std::time::Duration;

use super::table;
use crate::driver::Range;

/// The device's times for one launch, from [`Launch::profile`](crate::Launch::profile). It prints as a table.
///
/// ```
/// # use ocl_core_ext::{Buffer, Device, Queue, kernels};
/// # kernels!(unsafe mod m, source = "kernel void one(global int *x) { x[get_global_id(0)] = 1; }");
/// # fn main() -> ocl_core_ext::Result<()> {
/// # let queue = Queue::new(&Device::best()?)?;
/// # let mut x = Buffer::<i32>::zeros(&queue, 1000)?;
/// let profile = m::One::new(&queue)?.args(&mut x).profile(1, [1000], [64])?.with_bytes(4000);
/// assert_eq!(profile.global(), [1024]);
/// println!("{profile}");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    name: String,
    range: Range,
    variant: String,
    /// Ascending, and never empty.
    times: Vec<Duration>,
    bytes: u64,
}

impl Profile {
    pub(crate) fn new(name: &str, range: Range, variant: String, mut times: Vec<Duration>) -> Self {
        times.sort_unstable();
        Self {
            name: name.into(),
            range,
            variant,
            times,
            bytes: 0,
        }
    }

    /// States how many bytes one launch reads and writes, which adds GB/s to the table.
    #[must_use]
    pub fn with_bytes(self, bytes: usize) -> Self {
        Self {
            bytes: bytes as u64,
            ..self
        }
    }

    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The global size that was really launched, after rounding.
    pub fn global(&self) -> &[usize] {
        &self.range.global[..self.range.rank]
    }

    /// The local size that was really used.
    pub fn local(&self) -> &[usize] {
        &self.range.local[..self.range.rank]
    }

    /// The variant of the kernel that ran, in words that are parted by spaces. It is empty for the general one.
    ///
    /// | Word | The variant |
    /// |---|---|
    /// | `restrict` | knows that no written buffer overlaps another argument |
    /// | `constants` | has integers and sizes as constants, and short loops unrolled |
    /// | `interior` | has a copy for the groups far from the borders of the range |
    /// | `items=4` | runs so many items in each thread |
    /// | `offsets` | takes slices that start at any element, and ranges that a driver would get wrong |
    /// | `all-tests` | tests every access on the device |
    pub fn variant(&self) -> &str {
        &self.variant
    }

    /// How many launches were timed.
    pub fn runs(&self) -> usize {
        self.times.len()
    }

    /// The least time.
    pub fn min(&self) -> Duration {
        self.percentile(0)
    }

    /// The median time.
    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    /// The time that 95% of the launches stayed within.
    pub fn p95(&self) -> Duration {
        self.percentile(95)
    }

    /// The greatest time.
    pub fn max(&self) -> Duration {
        self.percentile(100)
    }

    /// The bytes given to [`with_bytes`](Self::with_bytes) over the median time.
    pub fn gigabytes_per_second(&self) -> Option<f64> {
        table::gigabytes_per_second(self.bytes, self.median())
    }

    /// By nearest rank, so it is always a time that was measured.
    fn percentile(&self, percent: usize) -> Duration {
        self.times[(self.times.len() * percent).div_ceil(100).saturating_sub(1)]
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(f, std::slice::from_ref(self))
    }
}

/// Several [`Profile`]s that print as one table.
///
/// ```
/// use ocl_core_ext::{Profile, ProfileTable};
///
/// fn show(profiles: Vec<Profile>) {
///     println!("{}", ProfileTable::from_iter(profiles));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct ProfileTable(Vec<Profile>);

impl FromIterator<Profile> for ProfileTable {
    fn from_iter<I: IntoIterator<Item = Profile>>(profiles: I) -> Self {
        Self(profiles.into_iter().collect())
    }
}

impl fmt::Display for ProfileTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(f, &self.0)
    }
}

fn write(f: &mut fmt::Formatter<'_>, profiles: &[Profile]) -> fmt::Result {
    let size = |axes: &[usize]| {
        axes.iter()
            .map(usize::to_string)
            .collect::<Vec<_>>()
            .join("×")
    };
    let headings = [
        "kernel", "global", "local", "runs", "min", "median", "p95", "max", "GB/s", "variant",
    ];
    let rows = profiles.iter().map(|profile| {
        [
            profile.name.clone(),
            size(profile.global()),
            size(profile.local()),
            profile.runs().to_string(),
            table::time(profile.min()),
            table::time(profile.median()),
            table::time(profile.p95()),
            table::time(profile.max()),
            table::rate(profile.bytes, profile.median()),
            profile.variant.clone(),
        ]
    });
    table::write(f, headings, rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_shows_nearest_ranks_and_the_rate_at_the_median() {
        let range = Range {
            rank: 2,
            offset: [0; 3],
            global: [64, 8, 1],
            local: [32, 4, 1],
        };
        let times = (1..=40).rev().map(Duration::from_micros).collect();
        let profile = Profile::new("blur", range, String::new(), times).with_bytes(50_000);
        assert_eq!(
            profile.to_string(),
            "kernel  global  local  runs    min  median     p95     max  GB/s\n\
             blur      64×8   32×4    40  1.0µs  20.0µs  38.0µs  40.0µs   2.5"
        );
    }
}
