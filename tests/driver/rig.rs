//! What the driver tests share: a queue, a gate, errors, and running tests again in a process of their own.

use std::ffi::OsString;
use std::fmt::Debug;
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use ocl_core_ext::{Device, Error, ErrorKind, Queue, Result, ocl};

pub fn queue() -> Queue {
    Queue::new(&Device::best().unwrap()).unwrap()
}

/// One of `ocl`'s queues on the same device, in a context of its own, which does not allow timing.
pub fn foreign_queue() -> ocl::Queue {
    let device = ocl::Device::from(&Device::best().unwrap());
    let ocl::enums::DeviceInfoResult::Platform(platform) =
        device.info(ocl::enums::DeviceInfo::Platform).unwrap()
    else {
        panic!("the device has no platform");
    };
    let context = ocl::Context::builder()
        .platform(platform.into())
        .devices(device)
        .build()
        .unwrap();
    let queue = ocl::Queue::new(&context, device, None).unwrap();
    // Intel's runtime ends a context with its last handle, and `ocl`'s queue holds none.
    std::mem::forget(context);
    queue
}

/// Holds back a queue's later commands until it is dropped.
pub struct Gate {
    _opener: mpsc::Sender<()>,
}

impl Gate {
    pub fn new(queue: &Queue) -> Result<Self> {
        let queue = ocl::Queue::from(queue);
        let event = ocl::Event::user(&queue.context())?;
        drop(queue.enqueue_marker(Some(&event))?);
        let (_opener, dropped) = mpsc::channel();
        // A call that blocks where it should not fails its test, and does not hang it.
        std::thread::spawn(move || {
            let _ = dropped.recv_timeout(Duration::from_secs(20));
            event.set_complete().unwrap();
        });
        Ok(Self { _opener })
    }
}

/// Asserts that a call failed with this kind, and with each of `words` in its message.
#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no {word:?} in: {error}");
    }
}

#[track_caller]
pub fn assert_invalid<T: Debug>(result: Result<T, Error>, words: &[&str]) {
    assert_fails(result, ErrorKind::InvalidArgument, words);
}

/// Khronos's loader cuts this list of drivers short, in place, when it reads it. A child needs it whole.
static DRIVERS: OnceLock<OsString> = OnceLock::new();

#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn keep_drivers() {
        if let Some(list) = std::env::var_os("OCL_ICD_FILENAMES") {
            DRIVERS.get_or_init(|| list);
        }
    }
    keep_drivers
};

/// Whether this process was started by [`child`].
pub fn is_child() -> bool {
    std::env::var_os("TEST_CHILD").is_some()
}

/// A command that runs the current test alone in a new process, where [`is_child`] holds.
pub fn child() -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let test = std::thread::current().name().unwrap().to_owned();
    command
        .args([&test, "--exact", "--nocapture"])
        // PoCL-Remote hangs in a process whose standard input is at its end.
        .stdin(Stdio::inherit())
        .env("TEST_CHILD", "1")
        .env_remove("OCL_CACHE")
        .envs(DRIVERS.get().map(|list| ("OCL_ICD_FILENAMES", list)));
    command
}

/// Runs a command that has to succeed, and returns what it printed to both streams.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output();
    assert_succeeded(output.unwrap_or_else(|error| panic!("{command:?}: {error}")))
}

#[track_caller]
fn assert_succeeded(
    Output {
        status,
        stdout,
        stderr,
    }: Output,
) -> String {
    let text = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    assert!(
        status.success() && !text.contains("running 0 tests"),
        "{status}\n{text}"
    );
    text
}

/// As [`succeed`], for a command that prints little and may hang, which fails after two minutes.
#[track_caller]
pub fn succeed_in_time(command: &mut Command) {
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let began = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if began.elapsed() > Duration::from_secs(120) {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_succeeded(child.wait_with_output().unwrap());
}

/// Whether the device has what a test needs. If not, this says what is left out.
pub fn has(is_there: bool, what: &str) -> bool {
    if !is_there {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        // The harness hides `eprintln!` of a test that passes.
        let _ = writeln!(std::io::stderr(), "{test} leaves out what needs {what}");
    }
    is_there
}

pub fn has_double() -> bool {
    has(
        Device::best().unwrap().info().has_extension("cl_khr_fp64"),
        "`double`",
    )
}

/// Whether the driver puts warnings in the log of a build that succeeds.
pub fn logs_warnings() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    let ask = || {
        let queue = ocl::Queue::from(queue());
        // A new text, since NVIDIA's own cache gives an empty log.
        let name = fastrand::u64(..);
        let text = format!("kernel void k{name}(global char *x) {{ *x = 1000; }}");
        let program = ocl::Program::builder()
            .src(text)
            .build(&queue.context())
            .unwrap();
        let log = program.build_info(queue.device(), ocl::enums::ProgramBuildInfo::BuildLog);
        has(
            log.unwrap().to_string().contains("1000"),
            "warnings in the build log",
        )
    };
    *ANSWER.get_or_init(ask)
}

/// Runs the tests whose names hold `filter` under Oclgrind, and returns its log of bad accesses.
///
/// Those with `threads` in their name are left out.
#[track_caller]
pub fn oclgrind_log(filter: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let mut command = Command::new("oclgrind");
    command.arg(std::env::current_exe().unwrap());
    // Oclgrind is not made for calls from several threads, and opens its log anew for each context.
    command.args([
        filter,
        "--skip",
        "oclgrind",
        "--skip",
        "threads",
        "--test-threads=1",
    ]);
    command
        .env("OCLGRIND_LOG", &log)
        .env("OCL_CACHE_DIR", folder.path())
        .env("TEST_CHILD", "1")
        .env_remove("OCL_DEVICE");
    succeed(&mut command);
    std::fs::read_to_string(log).unwrap()
}

/// The memory that this process occupies.
#[cfg(target_os = "linux")]
pub fn resident_kib() -> i64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap();
    line.trim_end_matches("kB").trim().parse::<i64>().unwrap()
}
