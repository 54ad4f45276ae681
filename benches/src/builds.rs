//! Getting a kernel that has been built before: from memory, and from disk in a new process.

use std::ffi::CString;
use std::time::Instant;
use std::{ptr, thread};

use anyhow::{Result, ensure};
use ocl_core_ext::{Buffer, kernels, ocl};

use crate::peers::{self, OpenCv, check};
use crate::process;
use crate::race::{Race, seconds};
use crate::report::{Report, Target};
use crate::rig::{Rig, contents};
use crate::suite;

kernels!(unsafe mod k = "kernels/variant.cl");

/// The option that makes this program time its first build, and nothing else.
pub const CHILD: &str = "--first-build";
const ITEMS: usize = 1000;

pub fn variants(rig: &Rig, report: &mut Report) -> Result<()> {
    let (queue, count, rounds) = (&rig.queue, rig.pick(200, 50, 2), rig.pick(31, 31, 1));
    let options = Vec::from_iter((1..=count).map(|step| format!("-D STEP={step}")));
    let c_options = options.iter().map(|options| CString::new(&**options));
    let c_options = c_options.collect::<Result<Vec<_>, _>>()?;
    // SAFETY: the options change a factor and no index.
    let variant = |options: &str| unsafe { k::Advance::with_options(queue, options) };
    let x = Buffer::from_slice(queue, &[1u32; ITEMS])?;
    let mut y = Buffer::<u32>::zeros(queue, ITEMS)?;
    let theirs = [rig.buffer(&[0u32; ITEMS])?, rig.buffer(&[1; ITEMS])?];
    let text = include_str!("../kernels/variant.cl");
    let opencv = OpenCv::new(text, c"", &theirs.each_ref())?;
    // SAFETY: it was just made of that text and of such buffers.
    let their_launch = |options: &CString| unsafe { opencv.variant(options, ITEMS as u32, 256) };

    rig.progress
        .set_message(format!("building {count} variants"));
    thread::scope(|scope| {
        // An error comes up again in the race.
        scope.spawn(|| options.iter().for_each(|options| drop(variant(options))));
        c_options.iter().try_for_each(their_launch)
    })?;

    let mut race = Race::new(format!("Get one of {count} variants and launch it"));
    race.enter("ours", || {
        let launch = |options: &String| {
            let kernel = variant(options)?;
            let launch = kernel.args(&mut y, &x, ITEMS as u32);
            Ok(launch.run(1, [ITEMS], [256], false)?)
        };
        let time = seconds(|| options.iter().try_for_each(launch).and(Ok(queue.finish()?)))?;
        Ok(time / f64::from(count))
    });
    race.enter("cv::ocl", || {
        let time = seconds(|| {
            c_options
                .iter()
                .try_for_each(their_launch)
                .and(OpenCv::finish())
        })?;
        Ok(time / f64::from(count))
    });
    let times = race.run(rig, rounds)?;
    let total = |turns: usize| [turns as u32 * (1..=count).sum::<u32>(); ITEMS];
    let is_right = y.to_vec()? == total(rounds + 1) && contents(&theirs[0])? == total(rounds + 2);
    ensure!(is_right, "a variant was mistaken for another");
    report.compare(&times, "ours", "cv::ocl", Target::on_both(1.0, 1.0));
    Ok(())
}

/// The first rounds fill our cache and the driver's. The median leaves out PoCL's second, which is slow.
pub fn warm_new(rig: &Rig, report: &mut Report) -> Result<()> {
    let mut race = Race::new("A program of ten kernels in a new process");
    for peer in ["warm new", "C, from source"] {
        race.enter(peer, move || {
            let program = std::env::current_exe()?;
            let output = process::command(program)?.args([CHILD, peer]).output()?;
            ensure!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            Ok(String::from_utf8(output.stdout)?.trim().parse()?)
        });
    }
    let times = race.run(rig, rig.pick(5, 5, 1))?;
    report.compare(
        &times,
        "warm new",
        "C, from source",
        Target::on_both(5.0, 5.0),
    );
    Ok(())
}

/// Prints the seconds that it takes to get a kernel, and then checks that kernel.
pub fn first_build(peer: &str) -> Result<()> {
    let queue = process::queue()?;
    let theirs = ocl::Queue::from(&queue);
    let buffer = |value: f32| {
        let builder = ocl::Buffer::builder().queue(theirs.clone());
        builder.len(1).fill_val(value).build()
    };
    let (mut out, a, b) = (buffer(0.0)?, buffer(2.0)?, buffer(3.0)?);
    queue.finish()?;
    let (text, context) = (CString::new(suite::TEXT)?, theirs.context());

    let start = Instant::now();
    if peer == "warm new" {
        let kernel = suite::k::Pointwise::new(&queue)?;
        println!("{}", start.elapsed().as_secs_f64());
        kernel.args(&mut out, &a, &b, 1, 1, 1).run_task(true)?;
    } else {
        let (context, device) = (context.as_ptr(), theirs.device().as_raw());
        let (name, mut kernel) = (c"pointwise".as_ptr(), ptr::null_mut());
        // SAFETY: the handles are alive, and the strings end in NUL.
        check(unsafe { peers::plain_build(context, device, text.as_ptr(), name, &mut kernel) })?;
        println!("{}", start.elapsed().as_secs_f64());
        let kernel = opencl3::kernel::Kernel::new(kernel);
        // SAFETY: the arguments have the parameters' types, and each buffer the one item's element.
        unsafe {
            for (index, buffer) in (0..).zip([&out, &a, &b]) {
                kernel.set_arg(index, &buffer.as_ptr())?;
                kernel.set_arg(index + 3, &1i32)?;
            }
            check(peers::plain_rounded(
                theirs.as_ptr(),
                kernel.get(),
                1,
                &[1; 3],
                &[1; 3],
            ))?;
        }
    }
    ensure!(contents(&out)? == [7.0], "the kernel is wrong");
    Ok(())
}
