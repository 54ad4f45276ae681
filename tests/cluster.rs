//! Servers that die or freeze while they have work. `scripts/cluster` runs each test with servers of its own.
#![cfg(target_os = "linux")]

use std::time::Duration;
use std::{env, thread};

use ocl_core_ext::{Buffer, Device, ErrorKind, Event, Queue, Result, kernels};

kernels!(unsafe mod k, source = "
    kernel void spin(global uint *x, ulong turns) {
        uint a = x[0];
        for (ulong i = 0; i < turns; i++) a = a * a + (uint)i;
        x[0] = a;
    }");

/// Work for the first server that would take years, and that gets `signal` soon after it began.
fn doomed(signal: i32) -> Result<(k::Spin, Buffer<u32>, Event)> {
    let servers = env::var("CLUSTER_SERVERS").expect("run this through scripts/cluster");
    let server = servers.split(' ').next().unwrap().parse().unwrap();
    let queue = Queue::new(&Device::all()?[0])?;
    let (spin, mut x) = (k::Spin::new(&queue)?, Buffer::zeros(&queue, 1)?);
    spin.args(&mut x, 1).run_task(true)?;
    let event = spin.args(&mut x, 1 << 60).submit([1], None)?;
    queue.flush()?;
    thread::spawn(move || {
        thread::sleep(Duration::from_millis(300));
        // SAFETY: the call takes no pointer.
        unsafe { libc::kill(server, signal) };
    });
    Ok((spin, x, event))
}

/// Asserts that `wait` fails when the server dies under it, and that all can then be dropped.
fn assert_death_fails<T: std::fmt::Debug>(wait: impl FnOnce(&Buffer<u32>, &Event) -> Result<T>) {
    let (spin, mut x, event) = doomed(libc::SIGKILL).unwrap();
    let error = wait(&x, &event).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoDevice, "{error}");
    assert!(spin.args(&mut x, 1).run_task(true).is_err());
}

#[test]
fn a_server_that_dies_fails_a_wait() {
    assert_death_fails(|_, event| event.wait());
}

#[test]
fn a_server_that_dies_fails_a_timed_wait() {
    assert_death_fails(|_, event| event.wait_timeout(Duration::from_secs(1000)));
}

#[test]
fn a_server_that_dies_fails_finish() {
    assert_death_fails(|x, _| x.queue().finish());
}

#[test]
fn a_server_that_dies_fails_a_read() {
    assert_death_fails(|x, _| x.to_vec());
}

#[test]
fn a_frozen_server_ends_a_timed_wait_and_holds_up_no_drop() -> Result<()> {
    let (_spin, _x, event) = doomed(libc::SIGSTOP)?;
    assert!(!event.wait_timeout(Duration::from_secs(1))?);
    Ok(())
}
