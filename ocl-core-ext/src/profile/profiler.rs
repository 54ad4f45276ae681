//! The profiler that sees every kernel and transfer of the process.

use std::cmp::Reverse;
use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use super::recorder::{Label, Recorder, Work};
use super::statistics::Statistics;
use super::{table, trace};
use crate::device::{Queue, exit, lock};
use crate::driver::{self, Error, ErrorKind, Result};

/// The latest commands that a trace holds.
const MAX_SPANS: usize = 1 << 18;

static ACTIVE: Mutex<Vec<Arc<Recorder>>> = Mutex::new(Vec::new());
static ANY_ACTIVE: AtomicBool = AtomicBool::new(false);

static FROM_ENVIRONMENT: LazyLock<Option<Profiler>> = LazyLock::new(|| {
    std::env::var_os("OCL_PROFILE").filter(|value| !value.is_empty() && value != "0")?;
    exit::at_exit(|| {
        if let Some(profiler) = &*FROM_ENVIRONMENT {
            // Unlike `eprintln!`, this survives a closed pipe.
            let _ = writeln!(std::io::stderr(), "{}", profiler.report());
        }
    });
    Some(Profiler::keeping(0))
});

/// Whether commands need events for a profiler's sake.
#[inline(always)]
pub(crate) fn is_watching() -> bool {
    LazyLock::force(&FROM_ENVIRONMENT);
    ANY_ACTIVE.load(Ordering::Relaxed)
}

pub(crate) fn record(work: Work<'_>, queue: &Queue, event: driver::Event) {
    if let Some((last, others)) = lock(&ACTIVE).split_last() {
        for recorder in others {
            recorder.record(work, queue, event.clone());
        }
        last.record(work, queue, event);
    }
}

/// Collects every kernel and transfer of the process until it is stopped or dropped.
///
/// Collecting never makes the host wait. Totals cover all commands, and the trace the latest 262,144.
/// With `OCL_PROFILE=1` in the environment, any program prints the [`Report`] at its end.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Profiler, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let profiler = Profiler::start();
/// Buffer::<f32>::zeros(&queue, 1000)?.to_vec()?;
///
/// let report = profiler.report();
/// assert!(report.transfers().any(|(name, totals)| name == "read" && totals.bytes == 4000));
/// println!("{report}");
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[must_use = "a profiler collects only until it is dropped"]
pub struct Profiler(Arc<Recorder>);

impl Profiler {
    /// Starts collecting.
    pub fn start() -> Self {
        Self::keeping(MAX_SPANS)
    }

    fn keeping(spans: usize) -> Self {
        let recorder = Arc::new(Recorder::new(spans));
        let mut active = lock(&ACTIVE);
        active.push(recorder.clone());
        ANY_ACTIVE.store(true, Ordering::Relaxed);
        Self(recorder)
    }

    /// Stops collecting, and keeps what was collected.
    pub fn stop(&self) {
        let mut active = lock(&ACTIVE);
        active.retain(|recorder| !Arc::ptr_eq(recorder, &self.0));
        ANY_ACTIVE.store(!active.is_empty(), Ordering::Relaxed);
    }

    /// Waits for the commands collected so far, and returns their totals.
    pub fn report(&self) -> Report {
        let mut rows = self.0.settled().totals.clone();
        rows.sort_by_key(|(_, totals)| Reverse(totals.total_time));
        Report(rows)
    }

    /// Waits for the commands collected so far, and writes them as a trace with a track per queue.
    ///
    /// The format is Chrome's JSON trace events, which Perfetto opens.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        File::create(path)
            .and_then(|file| trace::write(BufWriter::new(file), &self.0.settled()))
            .map_err(|error| {
                Error::new(
                    ErrorKind::Io,
                    format_args!("cannot write {}: {error}", path.display()),
                )
            })
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        self.stop();
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiler").finish_non_exhaustive()
    }
}

/// A [`Profiler`]'s totals, with the most time first; see there for an example. It prints as a table.
#[derive(Clone, Debug)]
pub struct Report(Vec<(Label, Statistics)>);

impl Report {
    /// The totals of each kernel, by name.
    pub fn kernels(&self) -> impl Iterator<Item = (&str, &Statistics)> {
        self.rows(true)
    }

    /// The totals of each kind of transfer, such as `read`, `write`, `fill` and `copy`.
    pub fn transfers(&self) -> impl Iterator<Item = (&str, &Statistics)> {
        self.rows(false)
    }

    fn rows(&self, kernels: bool) -> impl Iterator<Item = (&str, &Statistics)> {
        let rows = self
            .0
            .iter()
            .filter(move |(label, _)| matches!(label, Label::Kernel(_)) == kernels);
        rows.map(|(label, totals)| (label.name(), totals))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all: f64 = self
            .0
            .iter()
            .map(|(_, totals)| totals.total_time.as_secs_f64())
            .sum();
        let unless_zero = |count: u64| {
            if count == 0 {
                String::new()
            } else {
                count.to_string()
            }
        };
        let rows = self.0.iter().map(|(label, totals)| {
            let untimed = totals.launches - totals.timed;
            [
                match label {
                    Label::Kernel(name) => name.to_string(),
                    Label::Transfer(name) => format!("[{name}]"),
                },
                totals.launches.to_string(),
                table::time(totals.total_time),
                format!(
                    "{:.1}%",
                    100.0 * totals.total_time.as_secs_f64() / all.max(f64::MIN_POSITIVE)
                ),
                table::time(totals.least_time),
                table::time(totals.greatest_time),
                unless_zero(totals.work_items),
                unless_zero(totals.added_items),
                table::rate(
                    if untimed == 0 { totals.bytes } else { 0 },
                    totals.total_time,
                ),
                unless_zero(untimed),
            ]
        });
        let headings = [
            "command", "calls", "total", "share", "least", "greatest", "items", "added", "GB/s",
            "untimed",
        ];
        table::write(f, headings, rows)
    }
}
