//! The cache of built programs on disk. Each use of it is a process of its own.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use ocl_core_ext::{Buffer, Source, args};
use tracing::field::{Field, Visit};
use tracing::{Event, Metadata, span};

use crate::programs::build;
use crate::rig::{self, queue};

/// Prints the message and the fields of each `tracing` event.
struct Printer;

struct Line(String);

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        self.0 += &format!(" {field}={value:?}");
    }
}

impl tracing::Subscriber for Printer {
    fn event(&self, event: &Event<'_>) {
        let mut line = Line(String::new());
        event.record(&mut line);
        println!("traced{}", line.0);
    }
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// In a child, builds and runs a kernel. In the test itself, returns a folder for the cache.
fn cache() -> Option<tempfile::TempDir> {
    if !rig::is_child() {
        return Some(tempfile::tempdir().unwrap());
    }
    tracing::subscriber::set_global_default(Printer).unwrap();
    let (queue, options) = (queue(), std::env::var("TEST_OPTIONS").unwrap_or_default());
    let mut source = Source::new("kernel void k(global int *x) { char loud = 1000; *x = N; }");
    source.append(std::env::var("TEST_MORE").unwrap_or_default());
    let mut x = Buffer::<i32>::zeros(&queue, 1).unwrap();
    let options = format!("-D N=7 {options}");
    let program = build(&queue, &source, &options).unwrap();
    build(&queue, &source, &options).unwrap();
    args!(program.kernel("k").unwrap(), &mut x)
        .run_task(false)
        .unwrap();
    println!(
        "result={:?} warned={}",
        x.to_vec().unwrap(),
        program.build_log().contains("1000")
    );
    None
}

fn user(cache: &Path) -> Command {
    let mut command = rig::child();
    // NVIDIA's own cache gives an empty log.
    command
        .env("OCL_CACHE_DIR", cache)
        .env("CUDA_CACHE_DISABLE", "1");
    command
}

/// Runs a user of the cache, checks its result, and returns whether it built from source.
#[track_caller]
fn builds(user: &mut Command) -> bool {
    let output = rig::succeed(user);
    let result = format!("result=[7] warned={}", rig::logs_warnings());
    assert!(output.contains(&result), "{output}");
    assert!(
        output.contains("message=cache hit") && output.contains(r#"from="memory""#),
        "{output}"
    );
    assert!(
        output.contains(r#"message=launch kernel="k" global=[1] local=[1]"#),
        "{output}"
    );
    assert_ne!(
        output.contains("message=build"),
        output.contains(r#"from="binary""#),
        "{output}"
    );
    output.contains("message=build")
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache.join("programs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
#[cfg(target_os = "linux")]
fn the_folder_is_the_users_unless_another_is_named() {
    let Some(home) = cache() else { return };
    let home = home.path();
    let other = home.join("other");
    // A relative `XDG_CACHE_HOME` counts as none.
    for (named, used) in [
        (&*other, &other),
        ("relative".as_ref(), &home.join(".cache")),
    ] {
        let mut user = user("".as_ref());
        assert!(builds(user.env("HOME", home).env("XDG_CACHE_HOME", named)));
        assert!(!entries(&used.join("ocl-core-ext")).is_empty());
    }
}

#[test]
fn a_second_process_loads_what_the_first_built() {
    let Some(cache) = cache() else { return };
    let cache = &cache.path().join("not there yet");
    assert_eq!(
        [builds(&mut user(cache)), builds(&mut user(cache))],
        [true, false]
    );
    assert_eq!(
        fs::metadata(cache.join("programs")).unwrap().mode() & 0o777,
        0o700
    );

    assert!(builds(user(cache).env("TEST_OPTIONS", "-cl-mad-enable")));
    assert!(rig::succeed(user(cache).env("TEST_OPTIONS", "-D N=8")).contains("result=[8]"));
    assert_eq!(entries(cache).len(), 3);
}

#[test]
fn pocl_is_asked_for_the_binary_of_several_kernels_only_when_they_are_built_again() {
    let Some(cache) = cache() else { return };
    let run = || {
        let more = "kernel void unused(global int *x) { *x = 0; }";
        let built = builds(user(cache.path()).env("TEST_MORE", more));
        let has_binary = fs::metadata(&entries(cache.path())[0]).unwrap().len() > 100;
        (built, has_binary)
    };
    let info = queue().device().info().clone();
    if info.platform == "Portable Computing Language" && !info.version.contains("remote") {
        assert_eq!(run(), (true, false));
    }
    assert_eq!([run(), run()], [(true, true), (false, true)]);
}

#[test]
fn a_cache_that_is_turned_off_is_neither_written_nor_read() {
    let Some(cache) = cache() else { return };
    let cache = cache.path();
    assert!(builds(user(cache).env("OCL_CACHE", "0")));
    assert_eq!(fs::read_dir(cache).unwrap().count(), 0);
    assert!(builds(&mut user(cache)));
    assert!(builds(user(cache).env("OCL_CACHE", "0")));
}

#[test]
fn a_damaged_entry_costs_a_rebuild() {
    let Some(cache) = cache() else { return };
    let cache = cache.path();
    rig::succeed(user(cache).env("TEST_OPTIONS", "-D N=8"));
    let another = entries(cache).remove(0);
    let anothers = fs::read(&another).unwrap();
    fs::remove_file(another).unwrap();
    assert!(builds(&mut user(cache)));

    let entry = entries(cache).remove(0);
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&flipped, &whole[..whole.len() / 2], &[], &anothers] {
        fs::write(&entry, damaged).unwrap();
        assert!(builds(&mut user(cache)));
    }
    assert!(!builds(&mut user(cache)));
}

#[test]
fn racing_processes_leave_one_whole_entry() {
    let Some(cache) = cache() else { return };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            let mut racer = user(cache.path());
            scope.spawn(move || builds(&mut racer));
        }
    });
    assert_eq!(
        (entries(cache.path()).len(), builds(&mut user(cache.path()))),
        (1, false)
    );
}

#[test]
fn a_folder_that_cannot_be_used_costs_a_rebuild() {
    let Some(cache) = cache() else { return };
    let cache = cache.path();
    fs::write(cache.join("file"), "").unwrap();
    assert!(builds(&mut user(&cache.join("file"))));
    // Not even root can write here.
    assert!(builds(&mut user(Path::new("/proc/self"))));

    assert!(builds(&mut user(cache)));
    fs::set_permissions(cache.join("programs"), fs::Permissions::from_mode(0o777)).unwrap();
    assert!(
        builds(&mut user(cache)),
        "others could have planted this entry"
    );
}
