//! `Tuned`: that it never changes a result, what it tries, and the file that keeps what it learns.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use ocl_core_ext::{Buffer, ErrorKind, Profiler, Queue, Tuned, Uint2, kernels, ocl};

use crate::rig::{self, assert_fails, assert_invalid, queue};

kernels!(unsafe mod k, source = r#"
    kernel void count(global uint *visits) {
        visits[get_global_id(1) * get_global_size(0) + get_global_id(0)] += 1;
    }

    //@ exact
    kernel void exact_count(global uint *visits) { visits[get_global_id(0)] += 1; }

    //@ local = [4, 2] | [8, 1] | [2, 1 << 20] | [16, 1]
    //@ requires get_local_size(0) != 16
    kernel void listed(global uint2 *seen) { *seen = (uint2)(get_local_size(0), get_local_size(1)); }

    //@ local = [_]
    //@ n = len(x)
    //@ len(scratch) = get_local_size(0)
    //@ requires get_local_size(0) <= 512
    kernel void sum(global uint *total, global const uint *x, uint n, local uint *scratch) {
        size_t lane = get_local_id(0);
        scratch[lane] = get_global_id(0) < n ? x[get_global_id(0)] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint group = 0;
        for (size_t i = 0; lane == 0 && i < get_local_size(0); i++) group += scratch[i];
        if (lane == 0) atomic_add(total, group);
    }

    //@ size = get_local_size(0)
    kernel void told(global uint *seen, uint size) { *seen = size; }

    kernel void silent(global uint *seen) { *seen = get_local_size(0); }

    __attribute__((reqd_work_group_size(8, 1, 1)))
    kernel void required(global uint *seen) { *seen = get_local_size(0); }
"#);

// `tests/fixtures/tuning-1.txt` has lines for this kernel, as version 0.1 wrote them.
kernels!(unsafe mod kept, source = "
    //@ local = [2] | [4] | [8]
    kernel void width(global uint *seen) { *seen = get_local_size(0); }");

/// More launches than a search takes.
const ENOUGH: u32 = 50;

/// The line of `text` for a kernel and a class of size.
fn result<'a>(text: &'a str, kernel: &str, class: &str) -> Option<Vec<&'a str>> {
    let mut lines = text.lines().map(|line| Vec::from_iter(line.split('\t')));
    lines.find(|columns| columns.len() >= 7 && columns[0] == kernel && columns[4] == class)
}

fn is_settled(text: &str, kernel: &str, class: &str) -> bool {
    result(text, kernel, class).is_some_and(|columns| columns[6] == "settled")
}

/// The local sizes of so many launches of `width`.
fn widths(queue: &Queue, items: usize, launches: u32) -> BTreeSet<u32> {
    let mut seen = Buffer::<u32>::zeros(queue, 1).unwrap();
    let launch = |_| {
        let width = kept::Width::new(queue).unwrap();
        width.args(&mut seen).run(1, [items], Tuned, true).unwrap();
        seen.to_vec().unwrap()[0]
    };
    (0..launches).map(launch).collect()
}

/// Runs a test's body in a process that has no results from earlier runs.
fn afresh(body: impl FnOnce()) {
    if rig::is_child() {
        return body();
    }
    let folder = tempfile::tempdir().unwrap();
    rig::succeed(rig::child().env("OCL_CACHE_DIR", folder.path()));
}

/// The current test in a process whose cache is `folder`, and which launches `width` on `items`.
fn child(folder: &Path, items: usize) -> Command {
    let mut command = rig::child();
    command.env("OCL_CACHE_DIR", folder);
    command.env("ITEMS", items.to_string());
    command
}

/// What such a process does. Returns whether this is one.
fn as_child() -> bool {
    let Ok(items) = std::env::var("ITEMS") else {
        return false;
    };
    println!("{:?}", widths(&queue(), items.parse().unwrap(), ENOUGH));
    true
}

/// The results of version 1, for the device at hand.
fn fixture() -> String {
    include_str!("../fixtures/tuning-1.txt").replace("DEVICE", queue().device().name())
}

#[test]
fn each_launch_runs_each_item_once_while_the_sizes_of_a_class_vary() {
    afresh(|| {
        let queue = queue();
        let count = k::Count::new(&queue).unwrap();
        let mut visits = Buffer::<u32>::zeros(&queue, 61 * 29).unwrap();
        let mut expected = vec![0; visits.len()];
        for round in 0..ENOUGH as usize {
            let size = [61 - round % 23, 29 - round % 7];
            count.args(&mut visits).run(2, size, Tuned, true).unwrap();
            let visited = &mut expected[..size[0] * size[1]];
            visited.iter_mut().for_each(|visits| *visits += 1);
        }
        assert_eq!(visits.to_vec().unwrap(), expected);
        assert!(is_settled(&Tuned::export(), "count", "64x32"));
    });
}

#[test]
fn an_exact_kernel_gets_a_divisor_of_each_size() {
    afresh(|| {
        let queue = queue();
        let count = k::ExactCount::new(&queue).unwrap();
        let mut visits = Buffer::<u32>::zeros(&queue, 96).unwrap();
        for _ in 0..ENOUGH {
            for len in [96, 67] {
                count.args(&mut visits).run(1, [len], Tuned, true).unwrap();
            }
        }
        let expected = [vec![2 * ENOUGH; 67], vec![ENOUGH; 29]].concat();
        assert_eq!(visits.to_vec().unwrap(), expected);
    });
}

#[test]
fn only_the_listed_sizes_that_pass_the_rules_are_tried() {
    afresh(|| {
        let queue = queue();
        let listed = k::Listed::new(&queue).unwrap();
        let mut seen = Buffer::<Uint2>::zeros(&queue, 1).unwrap();
        let launch = |_| {
            listed.args(&mut seen).run(2, [1, 1], Tuned, true).unwrap();
            <[u32; 2]>::from(seen.to_vec().unwrap()[0])
        };
        let sizes: BTreeSet<_> = (0..ENOUGH).map(launch).collect();
        assert_eq!(sizes, [[4, 2], [8, 1]].into());
    });
}

#[test]
fn local_memory_follows_the_size_on_trial() {
    afresh(|| {
        let queue = queue();
        let sum = k::Sum::new(&queue).unwrap();
        let x = Buffer::from_slice(&queue, &Vec::from_iter(1..=3001u32)).unwrap();
        let mut total = Buffer::<u32>::zeros(&queue, 1).unwrap();
        for round in 1..=20 {
            sum.args(&mut total, &x)
                .run(1, [3001], Tuned, true)
                .unwrap();
            assert_eq!(total.to_vec().unwrap(), [round * 3001 * 1501]);
        }
    });
}

#[test]
fn a_kernel_that_can_tell_sizes_apart_gets_what_none_gives() {
    let queue = queue();
    let mut seen = Buffer::<u32>::zeros(&queue, 1).unwrap();
    let told = k::Told::new(&queue).unwrap();
    told.args(&mut seen).run(1, [999], None, true).unwrap();
    let usual = seen.to_vec().unwrap();
    let required = k::Required::new(&queue).unwrap();
    for _ in 0..10 {
        told.args(&mut seen).run(1, [999], Tuned, true).unwrap();
        assert_eq!(seen.to_vec().unwrap(), usual);
        required.args(&mut seen).run(1, [8], Tuned, true).unwrap();
        assert_eq!(seen.to_vec().unwrap(), [8]);
    }
    told.args(&mut seen).run(1, [0], Tuned, true).unwrap();
    let silent = k::Silent::new(&queue).unwrap();
    let outcome = silent.args(&mut seen).run(1, [64], Tuned, true);
    assert_invalid(outcome, &["`silent`", "does not guess"]);
}

#[test]
fn threads_with_kernels_and_queues_of_their_own_share_one_search() {
    afresh(|| {
        let launch = || {
            let queue = queue();
            let count = k::Count::new(&queue).unwrap();
            let mut visits = Buffer::<u32>::zeros(&queue, 500).unwrap();
            for _ in 0..ENOUGH {
                count.args(&mut visits).run(1, [500], Tuned, true).unwrap();
            }
            assert_eq!(visits.to_vec().unwrap(), [ENOUGH; 500]);
        };
        std::thread::scope(|scope| [(); 4].map(|()| drop(scope.spawn(launch))));
        assert!(is_settled(&Tuned::export(), "count", "512"));
    });
}

#[test]
fn a_host_that_is_ahead_of_the_device_is_not_held_up_and_its_times_are_kept_at_exit() {
    if rig::is_child() {
        let queue = queue();
        let theirs = ocl::Queue::from(&queue);
        let mut visits = Buffer::<u32>::zeros(&queue, 500).unwrap();
        let count = k::Count::new(&queue).unwrap();
        // Nothing behind the gate runs before it opens, so a launch that waited would hang.
        let gate = ocl::Event::user(&theirs.context()).unwrap();
        drop(theirs.enqueue_marker(Some(&gate)).unwrap());
        let profiler = Profiler::start();
        for _ in 0..200 {
            count.args(&mut visits).run(1, [500], Tuned, false).unwrap();
        }
        gate.set_complete().unwrap();
        assert_eq!(profiler.report().kernels().next().unwrap().1.launches, 200);
        return assert_eq!(visits.to_vec().unwrap(), [200; 500]);
    }
    let folder = tempfile::tempdir().unwrap();
    rig::succeed(rig::child().env("OCL_CACHE_DIR", folder.path()));
    let text = fs::read_to_string(folder.path().join("tuning.txt")).unwrap();
    assert!(result(&text, "count", "512").is_some(), "{text}");
}

#[test]
fn a_queue_without_timing_tries_nothing_and_uses_what_is_known() {
    afresh(|| {
        let untimed = Queue::try_from(rig::foreign_queue()).unwrap();
        Tuned::load(&fixture()).unwrap();
        assert_eq!(widths(&untimed, 1000, 5), [8].into());
        let first = widths(&untimed, 5, 1);
        assert_eq!(widths(&untimed, 5, 10), first);
    });
}

#[test]
fn a_profile_is_of_the_size_that_won() {
    afresh(|| {
        let queue = queue();
        let mut seen = Buffer::<u32>::zeros(&queue, 1).unwrap();
        let width = kept::Width::new(&queue).unwrap();
        let profile = width.args(&mut seen).profile(1, [30], Tuned).unwrap();
        let text = Tuned::export();
        let won = profile.local()[0].to_string();
        assert_eq!(
            result(&text, "width", "32").unwrap()[5..7],
            [&won, "settled"]
        );
    });
}

#[test]
fn results_that_ship_need_a_title_and_a_known_version() {
    let as_saved = format!("\u{feff}{}", fixture().replace('\n', "\r\n"));
    assert_eq!(Tuned::load(&as_saved).unwrap(), 4);
    let later = fixture().replace("version 1", "version 3");
    assert_fails(Tuned::load(&later), ErrorKind::Unsupported, &["version 3"]);
    assert_fails(Tuned::load("{}"), ErrorKind::Io, &["does not start with"]);
}

#[test]
fn a_later_process_starts_with_the_size_that_won() {
    if as_child() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(rig::succeed(&mut child(folder.path(), 60)).contains("{2, 4, 8}"));
    let text = fs::read_to_string(folder.path().join("tuning.txt")).unwrap();
    let won = format!("{{{}}}", result(&text, "width", "64").unwrap()[5]);
    assert!(rig::succeed(&mut child(folder.path(), 33)).contains(&won));
}

#[test]
fn a_file_of_version_1_is_followed_where_the_rules_allow() {
    if as_child() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.txt");
    fs::write(&path, fixture()).unwrap();
    assert!(rig::succeed(&mut child(folder.path(), 1000)).contains("{8}"));
    assert_eq!(fs::read_to_string(&path).unwrap(), fixture());
    // These have a size that is not listed, and one that no device has.
    for (items, class) in [(2000, "2048"), (4000, "4096")] {
        assert!(rig::succeed(&mut child(folder.path(), items)).contains("{2, 4, 8}"));
        let text = fs::read_to_string(&path).unwrap();
        assert!(["2", "4", "8"].contains(&result(&text, "width", class).unwrap()[5]));
    }
}

#[test]
fn processes_that_race_on_a_damaged_file_lose_nothing_that_was_whole() {
    if as_child() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.txt");
    let whole = fixture().into_bytes();
    let damaged = [b"\xff\0", &whole[5..], b"width\t0123\t\tcut sh"].concat();
    fs::write(&path, damaged).unwrap();
    let classes = [8, 16, 32, 64, 128, 256];
    let run = |mut command| rig::succeed(&mut command);
    let commands = classes.map(|items| child(folder.path(), items));
    std::thread::scope(|scope| commands.map(|command| drop(scope.spawn(move || run(command)))));

    let text = fs::read_to_string(&path).unwrap();
    let (_, results) = text.split_once("variant\n").unwrap();
    assert!(
        results.starts_with(fixture().split_once("state\n").unwrap().1),
        "{text}"
    );
    assert_eq!(Tuned::load(&text).unwrap(), 4 + classes.len());
}

#[test]
fn a_file_of_a_later_version_is_neither_read_nor_replaced() {
    if as_child() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.txt");
    let later = fixture().replace("version 1", "version 3");
    fs::write(&path, &later).unwrap();
    assert!(rig::succeed(&mut child(folder.path(), 1000)).contains("{2, 4, 8}"));
    assert_eq!(fs::read_to_string(&path).unwrap(), later);
}

#[test]
fn another_source_or_macro_starts_a_search_of_its_own() {
    afresh(|| {
        let queue = queue();
        let mut seen = Buffer::<u32>::zeros(&queue, 1).unwrap();
        let mut edited = kept::Width::bound_source();
        edited.replace("get_local_size(0)", "get_local_size(0) + 0");
        // SAFETY: no variant changes an index.
        let variants = unsafe {
            [
                kept::Width::new(&queue),
                kept::Width::with_options(&queue, "-D UNUSED"),
                kept::Width::with_source(&queue, &edited, ""),
            ]
        };
        for width in variants.map(Result::unwrap) {
            for _ in 0..ENOUGH {
                width.args(&mut seen).run(1, [30], Tuned, true).unwrap();
            }
        }
        assert_eq!(Tuned::load(&Tuned::export()).unwrap(), 3);
    });
}

#[test]
fn a_lock_that_is_never_given_up_does_not_keep_a_process_from_ending() {
    if as_child() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let lock = fs::File::create(folder.path().join("tuning.lock")).unwrap();
    lock.lock().unwrap();
    rig::succeed(&mut child(folder.path(), 60));
    let text = fs::read_to_string(folder.path().join("tuning.txt")).unwrap();
    assert!(is_settled(&text, "width", "64"), "{text}");
}

#[test]
fn with_the_cache_turned_off_no_file_is_read_or_written() {
    if as_child() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.txt");
    fs::write(&path, fixture()).unwrap();
    let output = rig::succeed(child(folder.path(), 1000).env("OCL_CACHE", "0"));
    assert!(output.contains("{2, 4, 8}"), "{output}");
    assert_eq!(fs::read_to_string(&path).unwrap(), fixture());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn oclgrind_sees_no_bad_access_in_any_size_on_trial() {
    assert_eq!(rig::oclgrind_log("tuning::each_launch"), "");
    assert_eq!(rig::oclgrind_log("tuning::local_memory"), "");
}
