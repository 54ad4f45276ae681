//! The process ends, or forks, while it has work.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use ocl_core_ext::{Buffer, Program, Queue, Result, Source, args, kernels};

use super::k;
use crate::rig::{self, queue};

kernels!(mod slow, source = "
    kernel void spin(global uint *x, uint turns) {
        uint value = x[0];
        for (uint turn = 0; turn < turns; turn++) value = value * value + turn;
        x[0] = value;
    }");

/// Returns once another thread has begun to repeat `step` for good.
fn in_background(mut step: impl FnMut() -> Result<()> + Send + 'static) {
    let (sender, began) = mpsc::channel();
    thread::spawn(move || {
        loop {
            step().unwrap_or_else(|error| {
                eprintln!("{error}");
                std::process::abort()
            });
            let _ = sender.send(());
        }
    });
    began.recv().unwrap();
}

#[test]
fn main_returns_while_another_thread_keeps_its_queue_busy() -> Result<()> {
    if !rig::is_child() {
        rig::succeed_in_time(&mut rig::child());
        return Ok(());
    }
    let queue = queue();
    let (spin, mut x) = (slow::Spin::new(&queue)?, Buffer::<u32>::zeros(&queue, 1)?);
    let mut flying = VecDeque::new();
    in_background(move || {
        while flying.len() < 4 {
            flying.push_back(spin.args(&mut x, 3_000_000).submit([1], [1])?);
        }
        flying.pop_front().unwrap().wait()
    });
    Ok(())
}

/// Builds and launches a kernel that no cache has.
fn build_and_launch(queue: &Queue, x: &mut Buffer<u32>) -> Result<()> {
    let text = format!(
        "kernel void set(global uint *x) {{ x[0] = {}u; }}",
        fastrand::u32(..)
    );
    // SAFETY: the kernel writes only the first element, which `x` has.
    let program = unsafe { Program::build(queue, &Source::new(text), "") }?;
    args!(program.kernel("set")?, x).run_task(false)
}

#[test]
fn main_returns_while_another_thread_builds_and_launches() -> Result<()> {
    if !rig::is_child() {
        let folder = tempfile::tempdir().unwrap();
        for _ in 0..3 {
            let caches = ["OCL_CACHE_DIR", "POCL_CACHE_DIR"].map(|name| (name, folder.path()));
            rig::succeed_in_time(rig::child().envs(caches));
        }
        return Ok(());
    }
    /// Keeps the process alive for a while after the driver's compiler was destroyed.
    extern "C" fn linger() {
        thread::sleep(Duration::from_millis(300));
    }
    // SAFETY: the handler is a function of this program that takes nothing.
    unsafe { libc::atexit(linger) };
    let queue = queue();
    let mut x = Buffer::<u32>::zeros(&queue, 1)?;
    in_background(move || build_and_launch(&queue, &mut x));
    thread::sleep(Duration::from_millis(fastrand::u64(..200)));
    Ok(())
}

/// Forks a child that runs `body` and exits, and returns its status.
#[cfg(unix)]
fn forked(body: impl FnOnce()) -> i32 {
    // SAFETY: the child only runs `body` and exits, and the place for its status is valid.
    unsafe {
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::alarm(60);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body));
            std::process::exit(outcome.is_err().into());
        }
        libc::waitpid(child, &mut status, 0);
        status
    }
}

#[cfg(unix)]
#[test]
fn a_forked_child_exits_at_once_and_has_opencl_only_if_its_parent_had_not_used_it() -> Result<()> {
    use ocl_core_ext::{Device, ErrorKind};

    if !rig::is_child() {
        rig::succeed_in_time(&mut rig::child());
        return Ok(());
    }
    let read = || Buffer::from_slice(&queue(), &[7u32])?.to_vec();
    assert_eq!(forked(|| assert_eq!(read().unwrap(), [7])), 0);

    let queue = queue();
    let (add, mut x) = (k::Add::new(&queue)?, Buffer::<u32>::zeros(&queue, 1)?);
    // Long enough to be staged on a GPU.
    let bytes = vec![1u8; 16 << 20];
    let mut large = Buffer::<u8>::zeros(&queue, bytes.len())?;
    large.write(0, &bytes)?;
    let gate = rig::Gate::new(&queue)?;
    let event = add.args(&mut x, 1).launch_event()?;
    assert_eq!(forked(|| ()), 0);
    let mut owned = Some(Buffer::<u32>::zeros(&queue, 1)?);
    let status = forked(|| {
        for outcome in [
            Device::best().map(drop),
            Queue::new(queue.device()).map(drop),
            Buffer::<u32>::zeros(&queue, 1).map(drop),
            slow::Spin::new(&queue).map(drop),
            add.args(&mut x, 1).launch(),
            x.to_vec().map(drop),
            large.write(0, &bytes),
            event.wait(),
            event.wait_timeout(Duration::MAX).map(drop),
            queue.finish(),
        ] {
            rig::assert_fails(outcome, ErrorKind::Unsupported, &["fork"]);
        }
        drop(owned.take());
    });
    drop(gate);
    assert_eq!((status, x.to_vec()?), (0, vec![1]));
    Ok(())
}
