//! Totals over the commands of one name, and their counters.

use std::fmt;
use std::time::Duration;

use super::table;

/// Totals over the launches of one kernel, or over the transfers of one kind.
///
/// ```
/// # use ocl_core_ext::{Buffer, Detail, Device, Queue, kernels};
/// # kernels!(unsafe mod m, source = "kernel void one(global int *x) { x[get_global_id(0)] = 1; }");
/// # fn main() -> ocl_core_ext::Result<()> {
/// # let queue = Queue::new(&Device::best()?)?;
/// # let mut x = Buffer::<i32>::zeros(&queue, 1000)?;
/// let kernel = m::One::new(&queue)?;
/// kernel.enable_profiling()?;
/// kernel.args(&mut x).run(1, [1000], [64], false)?;
///
/// let statistics = kernel.statistics();
/// assert_eq!((statistics.launches, statistics.added_items), (1, 24));
/// for counter in statistics.counters(Detail::Summary) {
///     println!("{}: {} {}", counter.name, counter.value, counter.unit);
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Commands enqueued.
    pub launches: u64,
    /// Work items asked for.
    pub work_items: u64,
    /// Work items that rounding added to those.
    pub added_items: u64,
    /// Bytes moved, for transfers.
    pub bytes: u64,
    /// The device's time for all commands that were timed.
    pub total_time: Duration,
    /// The shortest of them, or zero if there is none.
    pub least_time: Duration,
    /// The longest of them.
    pub greatest_time: Duration,
    /// Commands that were timed. One is not if it failed, if its queue does not allow timing, or if
    /// 65,536 later ones were enqueued before it ended.
    pub timed: u64,
}

/// How much of [`Statistics`] to show; see there for an example. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Detail {
    /// Launches and total time.
    Summary,
    /// Work items, and the least and the greatest time.
    Normal,
    /// Every counter.
    Full,
}

/// One number of [`Statistics`] with its meaning; see there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counter {
    /// The name of its field in [`Statistics`].
    pub name: &'static str,
    /// Its value.
    pub value: u64,
    /// What it counts.
    pub unit: &'static str,
    /// What it means.
    pub description: &'static str,
    /// The least level of detail that shows it.
    pub detail: Detail,
}

impl Statistics {
    /// The counters that a level of detail shows.
    pub fn counters(&self, detail: Detail) -> impl Iterator<Item = Counter> + use<> {
        use Detail::{Full, Normal, Summary};
        let ns = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        [
            ("launches", self.launches, "commands", "enqueued", Summary),
            ("work_items", self.work_items, "items", "asked for", Normal),
            (
                "added_items",
                self.added_items,
                "items",
                "added by rounding",
                Normal,
            ),
            (
                "total_time",
                ns(self.total_time),
                "ns",
                "on the device, in all",
                Summary,
            ),
            (
                "least_time",
                ns(self.least_time),
                "ns",
                "of the shortest command",
                Normal,
            ),
            (
                "greatest_time",
                ns(self.greatest_time),
                "ns",
                "of the longest command",
                Normal,
            ),
            (
                "timed",
                self.timed,
                "commands",
                "that the times cover",
                Full,
            ),
            ("bytes", self.bytes, "bytes", "moved by transfers", Full),
        ]
        .into_iter()
        .map(|(name, value, unit, description, detail)| Counter {
            name,
            value,
            unit,
            description,
            detail,
        })
        .filter(move |counter| counter.detail <= detail)
    }

    /// A table of the counters that a level of detail shows. `Display` uses [`Detail::Normal`].
    pub fn display(&self, detail: Detail) -> impl fmt::Display + '_ {
        Shown(self, detail)
    }

    pub(super) fn add_time(&mut self, time: Duration) {
        self.least_time = if self.timed == 0 {
            time
        } else {
            self.least_time.min(time)
        };
        self.greatest_time = self.greatest_time.max(time);
        self.total_time = self.total_time.saturating_add(time);
        self.timed += 1;
    }
}

struct Shown<'a>(&'a Statistics, Detail);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.0.counters(self.1).map(|counter| {
            [
                counter.name,
                &counter.value.to_string(),
                counter.unit,
                counter.description,
            ]
            .map(String::from)
        });
        table::write(f, ["counter", "value", "unit", "meaning"], rows)
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(Detail::Normal).fmt(f)
    }
}
