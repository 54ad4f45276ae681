//! The first use of a file's kernels in a new process, from empty caches until all are warm.

use std::ffi::CString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ocl_core_ext::{kernels, ocl};

use crate::peers::{self, check};
use crate::process;
use crate::race::{Times, seconds};
use crate::report::{Report, Target};
use crate::rig::{Rig, contents};

kernels!(unsafe mod vouched = "kernels/start.cl");
kernels!(mod checked = "kernels/start.cl");

/// The option that makes this program time one start, and nothing else.
pub const CHILD: &str = "--start";
const TEXT: &str = include_str!("../kernels/start.cl");
const PEERS: [&str; 3] = ["ours", "ours, checked", "C"];
/// No group size divides it, so ours take their guards.
const ITEMS: usize = 1000;
const GROUP: usize = 64;

pub fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    for count in rig.pick(&[1, 24][..], &[1, 24], &[1]) {
        let mut starts = ["First", "Second", "Third"].map(|which| Times {
            work: format!("{which} start, {count} of 24 kernels"),
            seconds: PEERS.map(|name| (name, Vec::new())).into(),
        });
        for _ in 0..rig.pick(3, 5, 1) {
            for (index, peer) in PEERS.into_iter().enumerate() {
                rig.progress.set_message(format!("starts: {peer}"));
                let caches = tempfile::tempdir()?;
                for times in &mut starts {
                    let time = start(peer, *count, caches.path())?;
                    times.seconds[index].1.push(time);
                }
            }
        }
        let cold = Target::on_both(1.0 / 1.3, 1.0 / 1.3);
        let targets = [cold, Target::default(), Target::default()];
        for (times, target) in starts.iter().zip(targets) {
            for ours in &PEERS[..2] {
                report.compare(times, ours, "C", target);
            }
        }
    }
    Ok(())
}

fn start(peer: &str, count: usize, caches: &Path) -> Result<f64> {
    let mut command = process::command(std::env::current_exe()?)?;
    command.args([CHILD, &format!("{count} {peer}")]);
    for cache in ["OCL_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"] {
        command.env(cache, caches.join(cache));
    }
    let output = command.output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{peer}: {log}");
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

/// Gets and launches the first so many kernels of a binding.
macro_rules! ours {
    ($binding:ident, $($rest:tt)*) => {
        ours!(@each $binding [K1 K2 K3 K4 K5 K6 K7 K8 K9 K10 K11 K12 K13 K14 K15 K16 K17 K18 K19 K20
            K21 K22 K23 K24] $($rest)*)
    };
    (@each $binding:ident [$($kernel:ident)*] $count:expr, $queue:expr, $y:expr, $x:expr) => {{
        let mut left = 0..$count;
        $(if left.next().is_some() {
            let kernel = $binding::$kernel::new($queue)?;
            kernel.args($y, $x, ITEMS as u32).run(1, [ITEMS], [GROUP], false)?;
        })*
    }};
}

/// Prints the seconds until the kernels that `job` counts have run, and then checks their result.
pub fn child(job: &str) -> Result<()> {
    let (count, peer) = job.split_once(' ').context("a count and a peer")?;
    let count: u32 = count.parse()?;
    let queue = process::queue()?;
    let theirs = ocl::Queue::from(&queue);
    let buffer = |value: u32| {
        let builder = ocl::Buffer::builder().queue(theirs.clone()).len(ITEMS);
        builder.copy_host_slice(&[value; ITEMS]).build()
    };
    let (mut y, x) = (buffer(0)?, buffer(1)?);
    let time = seconds(|| {
        match peer {
            "ours" => ours!(vouched, count, &queue, &mut y, &x),
            "ours, checked" => ours!(checked, count, &queue, &mut y, &x),
            _ => plain(count, &theirs, &y, &x)?,
        }
        Ok(queue.finish()?)
    })?;
    println!("{time}");
    let expected = [(1..=count).sum::<u32>(); ITEMS];
    ensure!(contents(&y)? == expected, "a kernel is wrong");
    Ok(())
}

/// One build from source, and for each kernel the calls that C makes.
fn plain(count: u32, queue: &ocl::Queue, y: &ocl::Buffer<u32>, x: &ocl::Buffer<u32>) -> Result<()> {
    let (context, devices, none) = (queue.context(), [queue.device()], CString::default());
    let text = [CString::new(TEXT)?];
    let program = ocl::core::create_build_program(&context, &text, Some(&devices), &none)?;
    for number in 1..=count {
        let kernel = ocl::core::create_kernel(&program, format!("k{number}"))?;
        ocl::core::set_kernel_arg(&kernel, 0, ocl::core::ArgVal::mem(y))?;
        ocl::core::set_kernel_arg(&kernel, 1, ocl::core::ArgVal::mem(x))?;
        ocl::core::set_kernel_arg(&kernel, 2, ocl::core::ArgVal::scalar(&(ITEMS as u32)))?;
        let (items, local) = ([ITEMS, 1, 1], [GROUP, 1, 1]);
        // SAFETY: the handles are alive, and the kernel guards itself.
        check(unsafe { peers::plain_rounded(queue.as_ptr(), kernel.as_ptr(), 1, &items, &local) })?;
    }
    Ok(())
}
