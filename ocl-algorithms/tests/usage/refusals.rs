use ocl_core_ext::{Buffer, ErrorKind, Result};
use ocl_core_ext_algorithms as alg;

use crate::{LONG, assert_fails, descending, foreign_queue, queue};

#[test]
fn lengths_that_differ_change_nothing() -> Result<()> {
    let queue = queue();
    for (ours, theirs) in [
        (3, 4),
        (0, 1),
        (1, 0),
        (LONG, LONG - 1),
        (5, LONG),
        (LONG, 5),
    ] {
        let mut x = Buffer::from_slice(&queue, &descending(ours))?;
        let mut y = Buffer::from_slice(&queue, &descending(theirs))?;
        let lengths = [&format!("= {ours}") as &str, &format!("= {theirs}")];
        let kind = ErrorKind::InvalidArgument;
        assert_fails(alg::dot(&x, &y), kind, &lengths);
        assert_fails(alg::inclusive_scan(&x, &mut y), kind, &lengths);
        assert_fails(alg::exclusive_scan(&x, &mut y), kind, &lengths);
        assert_fails(alg::sort_by_key(&mut x, &mut y), kind, &lengths);
        assert!(x.to_vec()? == descending(ours) && y.to_vec()? == descending(theirs));
    }
    Ok(())
}

#[test]
fn a_buffer_of_another_context_changes_nothing() -> Result<()> {
    let (ours, theirs) = (queue(), foreign_queue());
    for len in [3, LONG] {
        let mut x = Buffer::from_slice(&ours, &descending(len))?;
        let mut y = Buffer::from_slice(&theirs, &descending(len))?;
        let (kind, words) = (ErrorKind::InvalidArgument, ["another context"]);
        assert_fails(alg::dot(&x, &y), kind, &words);
        assert_fails(alg::inclusive_scan(&x, &mut y), kind, &words);
        assert_fails(alg::sort_by_key(&mut x, &mut y), kind, &words);
        assert!(x.to_vec()? == descending(len) && y.to_vec()? == descending(len));
    }
    Ok(())
}

/// A CPU's device memory is that of the process, so a child can limit its own. It takes PoCL's, since
/// Intel's runtime crashes on any large buffer under such a limit.
#[cfg(target_os = "linux")]
#[test]
fn too_little_memory_changes_nothing() -> Result<()> {
    use std::process::Command;

    use ocl_core_ext::{Device, DeviceKind, Queue};

    const LEN: usize = 1 << 25;
    const MIB: usize = 1 << 20;

    if std::env::var_os("TEST_CHILD").is_none() {
        let test = std::thread::current().name().unwrap().to_owned();
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = (child.args([&test, "--exact"]).env("TEST_CHILD", "1")).output();
        let output = output.unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.success() && text.contains("1 passed"),
            "{text}"
        );
        return Ok(());
    }
    let leave_room = |bytes: usize| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let used = status.lines().find_map(|line| line.strip_prefix("VmSize:"));
        let used: usize = used.unwrap().trim_end_matches("kB").trim().parse().unwrap();
        let limit = format!("--as={}:", used * 1024 + bytes);
        let pid = format!("--pid={}", std::process::id());
        assert!(
            Command::new("prlimit")
                .args([pid, limit])
                .status()
                .unwrap()
                .success()
        );
    };

    let pocl = Device::all()?.into_iter().find(|device| {
        device.info().kind == DeviceKind::Cpu && device.info().platform.contains("Portable")
    });
    let queue = Queue::new(&pocl.expect("this test needs PoCL"))?;
    let (mut keys, mut values) = (Buffer::zeros(&queue, LEN)?, Buffer::zeros(&queue, LEN)?);
    keys.write(0, &[9u32, 8])?;
    values.write(0, &[1u32, 2])?;
    // The driver's compiler needs memory too.
    let mut few = Buffer::from_slice(&queue, &descending(LONG))?;
    alg::sort_by_key(&mut few.shared(), &mut Buffer::<u32>::zeros(&queue, LONG)?)?;
    alg::sort(&mut few)?;
    alg::select(&few, "v < 10")?;
    let counts = Buffer::<u64>::zeros(&queue, LONG)?;
    alg::exclusive_scan(&counts, &mut counts.shared())?;
    alg::sum(&counts)?;
    queue.finish()?;

    // There is room for one copy of 128 MiB, and not for two.
    leave_room(192 * MIB);
    assert_fails(
        alg::sort_by_key(&mut keys, &mut values),
        ErrorKind::OutOfMemory,
        &[],
    );
    let (mut first_keys, mut first_values) = ([0; 3], [0; 3]);
    keys.read(0, &mut first_keys)?;
    values.read(0, &mut first_values)?;
    assert_eq!((first_keys, first_values), ([9, 8, 0], [1, 2, 0]));

    // The idle copy of the keys gives way to a result, which then leaves no room for another.
    let all = alg::select(&keys, "v < 10")?;
    assert_eq!(all.len(), LEN);
    assert_fails(alg::select(&keys, "v < 10"), ErrorKind::OutOfMemory, &[]);

    // A buffer of the user's own finds room only once the idle copy is freed.
    drop(all);
    alg::sort(&mut keys)?;
    // PoCL holds the buffers of a queue's last launch until another has run.
    assert_eq!(alg::sum(&counts)?, 0);
    assert_fails(keys.try_clone(), ErrorKind::OutOfMemory, &[]);
    alg::clear_cache();
    assert_eq!(keys.try_clone()?.get(LEN - 1)?, 9);
    Ok(())
}
