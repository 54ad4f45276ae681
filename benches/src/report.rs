//! The ratios of a run, as a table and as JSON.

use indicatif::ProgressBar;
use serde_json::{Value, json};

use crate::race::{Times, quartiles};
use crate::rig::Rig;

/// The speed-up that counts as level with a peer, given the noise of a CPU's driver.
pub const LEVEL: f64 = 0.95;

/// The least speed-up that meets the target, on a GPU and on a CPU.
#[derive(Clone, Copy, Default)]
pub struct Target {
    pub gpu: Option<f64>,
    pub cpu: Option<f64>,
}

impl Target {
    pub fn on_gpu(least: f64) -> Self {
        Self {
            gpu: Some(least),
            cpu: None,
        }
    }

    pub fn on_both(gpu: f64, cpu: f64) -> Self {
        Self {
            gpu: Some(gpu),
            cpu: Some(cpu),
        }
    }
}

pub struct Row {
    pub work: String,
    pub ours: &'static str,
    pub peer: &'static str,
    /// The medians of ours and of the peer.
    seconds: [f64; 2],
    /// The quartiles of the peer's time over ours, round by round.
    pub speedup: [f64; 3],
    pub target: Option<f64>,
}

impl Row {
    pub fn misses(&self) -> bool {
        self.target.is_some_and(|least| self.speedup[1] < least)
    }
}

pub struct Report {
    pub device: String,
    driver: String,
    is_gpu: bool,
    quick: bool,
    progress: ProgressBar,
    pub rows: Vec<Row>,
    notes: Vec<Value>,
}

impl Report {
    pub fn new(rig: &Rig) -> Self {
        let device = rig.queue.device();
        let report = Self {
            device: device.to_string(),
            driver: device.info().driver_version.clone(),
            is_gpu: rig.is_gpu(),
            quick: rig.quick,
            progress: rig.progress.clone(),
            rows: Vec::new(),
            notes: Vec::new(),
        };
        report.print(&format!(
            "{}, driver {}\nA speed-up is the peer's time over ours: the median of the rounds, and their quartiles.",
            report.device, report.driver
        ));
        report
    }

    fn print(&self, line: &str) {
        self.progress.suspend(|| println!("{line}"));
    }

    pub fn compare(
        &mut self,
        times: &Times,
        ours: &'static str,
        peer: &'static str,
        target: Target,
    ) {
        let pairs = times.of(peer).iter().zip(times.of(ours));
        let row = Row {
            work: times.work.clone(),
            seconds: [ours, peer].map(|name| quartiles(times.of(name).iter().copied())[1]),
            speedup: quartiles(pairs.map(|(peer, ours)| peer / ours)),
            target: if self.is_gpu { target.gpu } else { target.cpu },
            ours,
            peer,
        };
        if self.rows.last().is_none_or(|last| last.work != row.work) {
            self.print(&format!("\n{}, on {}", row.work, self.device));
        }
        let ([low, median, high], [our_time, peer_time]) = (row.speedup, row.seconds.map(time));
        let verdict = row.target.map_or(String::new(), |least| {
            let word = if row.misses() { "MISSES" } else { "meets" };
            format!("  {word} {least:.3}")
        });
        self.print(&format!(
            "  {ours:<16}{our_time:>10}  {peer:<20}{peer_time:>10} {median:>8.3} ({low:.3} to {high:.3}){verdict}"
        ));
        self.rows.push(row);
    }

    /// Adds a finding about the last work that is no ratio. Only the JSON has `details`.
    pub fn note(&mut self, text: &str, details: Value) {
        self.print(&format!("  {text}"));
        let work = self.rows.last().map(|row| &row.work);
        let note = json!({ "work": work, "text": text, "details": details });
        self.notes.push(note);
    }

    pub fn summary(&self) -> String {
        if self.quick {
            return "Every result was right. The times of a quick run mean nothing.".into();
        }
        let targets = self.rows.iter().filter(|row| row.target.is_some()).count();
        let met = targets - self.rows.iter().filter(|row| row.misses()).count();
        format!("Every result was right, and {met} of {targets} targets were met.")
    }

    pub fn to_json(&self) -> Value {
        let rows = self.rows.iter().map(|row| {
            json!({
                "work": row.work,
                "ours": { "name": row.ours, "seconds": row.seconds[0] },
                "peer": { "name": row.peer, "seconds": row.seconds[1] },
                "speedup": { "low": row.speedup[0], "median": row.speedup[1], "high": row.speedup[2] },
                "target": row.target,
            })
        });
        json!({
            "version": 1,
            "device": self.device,
            "driver": self.driver,
            "quick": self.quick,
            "rows": Vec::from_iter(rows),
            "notes": self.notes,
        })
    }
}

fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.2} µs", seconds * 1e6),
        ..1.0 => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}
