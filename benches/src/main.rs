//! Measures the library beside its peers, on one device and in one run. `scripts/bench` starts it.

mod algorithms;
mod allocations;
mod builds;
mod chart;
mod checks;
mod compiling;
mod launches;
mod peers;
mod prime;
mod process;
mod race;
mod release;
mod report;
mod rig;
mod shapes;
mod specialise;
mod starts;
mod stream;
mod suite;
mod transfers;

use std::path::PathBuf;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};

use crate::report::Report;
use crate::rig::Rig;

type Section = (&'static str, fn(&Rig, &mut Report) -> Result<()>);

const SECTIONS: [Section; 16] = [
    ("launch", launches::plain),
    ("profiler", launches::profiled),
    ("prime", prime::run),
    ("shapes", shapes::run),
    ("specialise", specialise::run),
    ("ufo", specialise::ufo),
    ("checks", checks::run),
    ("algorithms", algorithms::run),
    ("transfer", transfers::ordinary),
    ("pinned", transfers::pinned),
    ("stream", stream::run),
    ("variant", builds::variants),
    ("new", builds::warm_new),
    ("release", release::run),
    ("start", starts::run),
    ("compile", compiling::run),
];

const USAGE: &str = "usage: bench [--quick] [--out FOLDER] [--skip SECTION]... [SECTION]...";

fn main() -> Result<()> {
    let mut args = pico_args::Arguments::from_env();
    if let Some(peer) = args.opt_value_from_str::<_, String>(builds::CHILD)? {
        return builds::first_build(&peer);
    }
    if let Some(job) = args.opt_value_from_str::<_, String>(starts::CHILD)? {
        return starts::child(&job);
    }
    if let Some(job) = args.opt_value_from_str::<_, String>(checks::CHILD)? {
        return checks::child(&job);
    }
    let quick = args.contains("--quick");
    let out: PathBuf = args.opt_value_from_str("--out")?.unwrap_or(".".into());
    let skipped: Vec<String> = args.values_from_str("--skip")?;
    let named = args.finish();
    let named: Vec<_> = named.iter().map(|name| name.to_string_lossy()).collect();
    let names = SECTIONS.map(|(name, _)| name);
    let mut given = (named.iter().map(|name| &**name)).chain(skipped.iter().map(|name| &**name));
    if let Some(unknown) = given.find(|name| !names.contains(name)) {
        bail!("`{unknown}` is none of {}\n{USAGE}", names.join(", "));
    }
    let is_wanted = |(name, _): &&Section| {
        // These need more builds of the library, a download, or more peers.
        let is_implied = named.is_empty() && !["release", "ufo", "algorithms"].contains(name);
        (is_implied || named.contains(&(*name).into())) && !skipped.contains(&(*name).into())
    };
    let sections: Vec<_> = SECTIONS.iter().filter(is_wanted).collect();
    std::fs::create_dir_all(&out)?;

    // The tuner has to start from nothing, and no peer is to fill the user's caches.
    let cache = tempfile::tempdir()?;
    // SAFETY: there is no other thread yet.
    unsafe {
        std::env::set_var("OCL_CACHE_DIR", cache.path());
        std::env::set_var("OPENCV_OPENCL_CACHE_ENABLE", "0");
        // Where two loaders are installed, OpenCV would open the other, which lists other platforms.
        std::env::set_var("OPENCV_OPENCL_RUNTIME", "libOpenCL.so.1");
    }
    process::save_environment();
    let progress = ProgressBar::new(sections.len() as u64);
    progress.set_style(ProgressStyle::with_template(
        "{elapsed:>4} {bar:20} {wide_msg}",
    )?);
    let rig = Rig::new(quick, progress.clone())?;
    let mut report = Report::new(&rig);
    for (_, section) in sections {
        section(&rig, &mut report)?;
        progress.inc(1);
    }
    progress.finish_and_clear();

    let (json, svg) = (out.join("bench.json"), out.join("bench.svg"));
    std::fs::write(&json, format!("{:#}\n", report.to_json()))?;
    chart::draw(&report, &svg)?;
    println!("\n{}", report.summary());
    println!("Wrote {} and {}", json.display(), svg.display());
    Ok(())
}
