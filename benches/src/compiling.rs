//! The time that the library adds to a user's build. It needs cargo and the repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::race::{Race, Times, quartiles, seconds};
use crate::report::{Report, Target};
use crate::rig::Rig;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

const OCL: &str = "ocl = \"0.19.7\"";

/// What `f16`, the vector families and the transfer threads need. With none of our code, it is the
/// least that a cold build can cost.
const FLOOR: &str = "half = \"2.3\"\npaste = \"1\"\nrayon-core = \"1.12\"";

pub fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let library = format!(
        "ocl-core-ext = {{ path = {:?} }}",
        Path::new(ROOT).join("ocl-core-ext")
    );
    let ours = project(folder.path(), "ours", &library, "examples/saxpy.rs")?;
    let peer = "benches/peers/saxpy.rs";
    let theirs = project(folder.path(), "theirs", OCL, peer)?;
    let floor = project(folder.path(), "floor", &format!("{OCL}\n{FLOOR}"), peer)?;
    cold(
        rig,
        report,
        [("ours", &ours), ("ocl", &theirs), ("floor", &floor)],
    )?;
    many(rig, report, &ours)
}

/// A crate with these dependencies, at the versions of the repository's lock file, and all of it downloaded.
fn project(parent: &Path, name: &str, dependencies: &str, main: &str) -> Result<PathBuf> {
    let folder = parent.join(name);
    let blas = "kernels/blas.cl";
    for (from, to) in [
        (main, "src/main.rs"),
        (blas, blas),
        ("Cargo.lock", "Cargo.lock"),
    ] {
        let to = folder.join(to);
        fs::create_dir_all(to.parent().unwrap_or(&folder))?;
        let from = Path::new(ROOT).join(from);
        fs::copy(&from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    }
    let manifest = format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\n[dependencies]\n{dependencies}\n[workspace]\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    succeed(Command::new("cargo").arg("fetch").current_dir(&folder))?;
    Ok(folder)
}

fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("{command:?}"))?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{log}");
    Ok(())
}

/// The processor's seconds in all child processes that have ended.
fn processor_time() -> f64 {
    // SAFETY: the struct is plain numbers, and the call fills it in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let times = [usage.ru_utime, usage.ru_stime];
    (times
        .iter()
        .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6))
    .sum()
}

/// A cold build needs no round to warm up.
fn cold(rig: &Rig, report: &mut Report, projects: [(&'static str, &Path); 3]) -> Result<()> {
    let [mut wall, mut busy] = ["wall time", "processor time"].map(|kind| Times {
        work: format!("Cold build of the first example, {kind}"),
        seconds: projects.map(|(name, _)| (name, Vec::new())).into(),
    });
    for _ in 0..rig.pick(3, 3, 1) {
        for (index, (name, folder)) in projects.into_iter().enumerate() {
            rig.progress.set_message(format!("cold build: {name}"));
            let cargo = |verb| {
                let mut command = Command::new("cargo");
                command.args([verb, "--offline", "--target-dir", "target"]);
                // Cargo builds a dependency from a registry, unlike one by path, without this.
                command.env("CARGO_INCREMENTAL", "0");
                succeed(command.env("RUSTC_WRAPPER", "").current_dir(folder))
            };
            cargo("clean")?;
            let before = processor_time();
            wall.seconds[index].1.push(seconds(|| cargo("build"))?);
            busy.seconds[index].1.push(processor_time() - before);
            cargo("run")?;
        }
    }
    let target = Target::on_both(1.0 / 3.2, 1.0 / 3.2);
    report.compare(&wall, "ours", "ocl", target);
    report.compare(&wall, "floor", "ocl", Target::default());
    for name in ["ours", "floor"] {
        report.compare(&busy, name, "ocl", Target::default());
    }
    Ok(())
}

/// Expands and type-checks a file of many kernels, against the library that `project` has built.
fn many(rig: &Rig, report: &mut Report, project: &Path) -> Result<()> {
    let count = rig.pick(200, 200, 10);
    let mut race = Race::new(format!("Expand and type-check {count} kernels"));
    for (name, count) in [("ten times more", 10 * count), ("these", count)] {
        let kernels = (0..count).map(|number| {
            format!(
                "/// Kernel {number}.\n//@ global = [len(y)]\n//@ requires len(x) == len(y) && len(z) >= n\n\
                 kernel void step_{number}(global float *y, global const float *x, global const int *z,\n\
                 float a, float b, int n, uint m) {{\n\
                 size_t i = get_global_id(0);\n if (i < n) y[i] += a * x[i] + b * z[i] + m * {number};\n}}\n"
            )
        });
        fs::write(
            project.join(format!("{count}.cl")),
            String::from_iter(kernels),
        )?;
        let binding = format!("ocl_core_ext::kernels!(pub unsafe mod many = \"{count}.cl\");");
        let source = format!("many_{count}.rs");
        fs::write(project.join(&source), binding)?;
        let mut rustc = Command::new("rustc");
        rustc.args([
            &source,
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
        ]);
        rustc.args(["--extern", "ocl_core_ext", "-L", "target/debug/deps"]);
        rustc
            .current_dir(project)
            .env("CARGO_MANIFEST_DIR", project);
        race.enter(name, move || seconds(|| succeed(&mut rustc)));
    }
    let times = race.run(rig, rig.pick(3, 3, 1))?;
    let linear = Target::on_both(1.0 / 12.0, 1.0 / 12.0);
    report.compare(&times, "ten times more", "these", linear);
    let time = quartiles(times.of("these").iter().copied())[1];
    let text = format!("{count} kernels take {time:.2} s; the target for 200 is 2 s");
    report.note(&text, json!(time));
    Ok(())
}
