//! A kernel's statistics, and the profiler of a whole program.

use std::collections::BTreeSet;

use ocl_core_ext::{Buffer, Detail, ErrorKind, Profiler, Queue, Result, Statistics, kernels};
use serde_json::Value;

use crate::rig::{self, assert_fails, queue};

kernels!(unsafe mod k, source = "
    kernel void counted(global int *x) { x[get_global_id(0)] += 1; }
    kernel void other(global int *x) { x[get_global_id(0)] += 1; }");

#[test]
fn a_kernel_counts_only_while_it_is_profiled() -> Result<()> {
    let queue = queue();
    let (kernel, mut x) = (k::Counted::new(&queue)?, Buffer::<i32>::zeros(&queue, 100)?);
    kernel.args(&mut x).run(1, [100], [64], false)?;
    assert_eq!(
        (kernel.is_profiling(), kernel.statistics()),
        (false, Statistics::default())
    );

    kernel.enable_profiling()?;
    assert!(kernel.is_profiling());
    let times = [100, 64, 1].map(|len| kernel.args(&mut x).run_profiling(1, [len], [64]).unwrap());
    kernel.disable_profiling();
    kernel.args(&mut x).run(1, [100], [64], false)?;

    let totals = kernel.statistics();
    assert_eq!(
        [
            totals.launches,
            totals.timed,
            totals.work_items,
            totals.added_items
        ],
        [3, 3, 165, 28 + 63]
    );
    assert_eq!(totals.total_time, times.iter().sum());
    assert_eq!(
        (Some(&totals.least_time), Some(&totals.greatest_time)),
        (times.iter().min(), times.iter().max())
    );
    assert_eq!(
        (kernel.take_statistics(), kernel.statistics()),
        (totals, Statistics::default())
    );

    kernel.enable_profiling()?;
    for _ in 0..200 {
        kernel.args(&mut x).run(1, [100], [64], false)?;
    }
    assert_eq!(kernel.statistics().timed, 200);
    kernel.reset_statistics();
    assert_eq!(kernel.statistics(), Statistics::default());
    Ok(())
}

#[test]
fn the_level_of_detail_picks_the_counters() {
    let mut totals = Statistics::default();
    totals.launches = 12;
    let names = |detail| {
        totals
            .counters(detail)
            .map(|counter| counter.name)
            .collect::<Vec<_>>()
    };
    assert_eq!(names(Detail::Summary), ["launches", "total_time"]);
    assert_eq!(
        names(Detail::Normal),
        [
            "launches",
            "work_items",
            "added_items",
            "total_time",
            "least_time",
            "greatest_time"
        ]
    );
    assert_eq!(
        totals.display(Detail::Summary).to_string(),
        "counter     value      unit                meaning\n\
         launches       12  commands               enqueued\n\
         total_time      0        ns  on the device, in all"
    );
}

#[test]
fn timing_on_a_queue_that_forbids_it_is_an_error() -> Result<()> {
    let queue = Queue::try_from(rig::foreign_queue())?;
    let (kernel, mut x) = (k::Counted::new(&queue)?, Buffer::<i32>::zeros(&queue, 1)?);
    assert_fails(
        kernel.enable_profiling(),
        ErrorKind::Unsupported,
        &["timing"],
    );
    assert_fails(
        kernel.args(&mut x).run_profiling(1, [1], None),
        ErrorKind::Unsupported,
        &["timing"],
    );
    assert_fails(
        kernel.args(&mut x).profile(1, [1], None),
        ErrorKind::Unsupported,
        &["timing"],
    );
    assert_eq!(x.to_vec()?, [0]);
    Ok(())
}

/// Launches `counted` 150 times on one queue and `other` once on another, and reads 400 bytes.
fn work() -> Result<()> {
    let (first, second) = (queue(), queue());
    let (counted, mut x) = (
        k::Counted::new(&first)?,
        Buffer::from_slice(&first, &[0; 100])?,
    );
    for _ in 0..150 {
        counted.args(&mut x).run(1, [100], [64], false)?;
    }
    k::Other::new(&second)?
        .args(&mut x)
        .run(1, [100], [50], false)?;
    assert_eq!(x.to_vec()?, [151; 100]);
    Ok(())
}

#[test]
fn the_profiler_totals_and_traces_every_command() -> Result<()> {
    // It would see the other tests too.
    if !rig::is_child() {
        rig::succeed(&mut rig::child());
        return Ok(());
    }
    let profiler = Profiler::start();
    work()?;
    profiler.stop();
    work()?;
    let report = profiler.report();
    let kernels: BTreeSet<_> = report
        .kernels()
        .map(|(name, totals)| (name, totals.timed, totals.added_items))
        .collect();
    assert_eq!(
        kernels,
        [("counted", 150, 150 * 28), ("other", 1, 0)].into()
    );
    assert_eq!(
        report
            .transfers()
            .map(|(name, totals)| (name, totals.bytes))
            .collect::<Vec<_>>(),
        [("read", 400)]
    );

    let file = tempfile::NamedTempFile::new().unwrap();
    profiler.write_trace(file.path())?;
    assert_fails(
        profiler.write_trace(file.path().join("below a file")),
        ErrorKind::Io,
        &["below a file"],
    );
    let trace: Value = serde_json::from_reader(file).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let named = |name: &str| {
        events
            .iter()
            .filter(|event| event["name"] == name)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        named("process_name")[0]["args"]["name"],
        queue().device().name()
    );
    assert_eq!(
        (named("thread_name").len(), named("counted").len()),
        (2, 150)
    );
    let (last, other, read) = (named("counted")[149], named("other")[0], named("read")[0]);
    assert!(last["tid"] != other["tid"] && last["tid"] == read["tid"] && last["ph"] == "X");
    assert!(
        [last, other, read]
            .map(|event| event["ts"].as_f64().unwrap())
            .is_sorted()
    );
    Ok(())
}

#[test]
fn ocl_profile_prints_the_table_at_the_end() {
    if rig::is_child() {
        return work().unwrap();
    }
    let output = rig::succeed(rig::child().env("OCL_PROFILE", "1"));
    let row = |name| {
        output
            .lines()
            .find(|line| line.starts_with(name))
            .and_then(|row| row.split_whitespace().nth(1))
    };
    assert_eq!(
        [row("command"), row("counted"), row("other"), row("[read]")],
        ["calls", "150", "1", "1"].map(Some),
        "{output}"
    );
    assert!(!rig::succeed(rig::child().env("OCL_PROFILE", "0")).contains("counted"));
}
