//! How the time and the memory of a reading grow with ten times the input, for several shapes of input.
//!
//! With paths as arguments, it times those files instead.

use std::alloc::{GlobalAlloc, Layout, System};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ocl_core_ext_compiler::{Disk, Input, Part, read, survey};

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

impl Counting {
    /// The benchmark has one thread, so loads and stores do.
    fn change(freed: usize, taken: usize) {
        let held = HELD.load(Relaxed) + taken - freed;
        HELD.store(held, Relaxed);
        PEAK.store(PEAK.load(Relaxed).max(held), Relaxed);
    }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Self::change(0, layout.size());
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        Self::change(layout.size(), 0);
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        Self::change(layout.size(), size);
        // SAFETY: the caller's contract is the same.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const ROUNDS: usize = 21;

/// The variable that names the one reading which a process is to make.
const ONE_READING: &str = "ONE_READING";

const SMALL: &str = "/// Adds `a * x` to `y`.
//@ global = [len(y)]
//@ requires len(x) == len(y)
kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

#define TILE 64
//@ local = [TILE]
kernel void sum(global const int *in, global int *out, uint n) {
    local int part[TILE];
    uint l = get_local_id(0), i = get_global_id(0);
    part[l] = i < n ? in[i] : 0;
    for (uint step = TILE / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < step) part[l] += part[l + step];
    }
    if (l == 0) atomic_add(out, part[0]);
}
";

/// Each shape as its start, the piece that repeats with `$` as its number and `~` as the one before, and its end.
const SHAPES: [(&str, &str, &str, &str); 6] = [
    (
        "kernels",
        "",
        "//@ n = len(y)\nkernel void k$(global float *y, int n) { y[get_global_id(0)] += n; }\n",
        "",
    ),
    (
        "one body",
        "kernel void k(global int *y) {\n",
        "y[$] += y[~] * get_global_size(0);\n",
        "}",
    ),
    (
        "calls",
        "int f0() { return get_global_size(0); }\n",
        "int f$() { return f~() + 1; }\nkernel void k$() { f$(); }\n",
        "",
    ),
    (
        "structs",
        "",
        "typedef struct { float3 at; int id[2]; } s$;\nkernel void k$(global s$ *p) {}\n",
        "",
    ),
    (
        "macros",
        "#define K(n, t) kernel void n##_##t(global t *p) { *p = A; }\n",
        "#undef A\n#define A ($ + 1)\nK(k$, int)\n",
        "",
    ),
    (
        "branches",
        "",
        "#ifdef __V$\nvoid f$() { barrier(1); }\n#else\nvoid f$() {}\n#endif\nkernel void k$() { f$(); }\n",
        "",
    ),
];

/// How far a reading goes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stages {
    /// As for an `unsafe` binding.
    Signatures,
    /// Every body is parsed, typed and printed.
    Printed,
    /// As for a checked binding.
    All,
}

const STAGES: [Stages; 3] = [Stages::Signatures, Stages::Printed, Stages::All];

/// The time of a reading, and the most memory that it holds.
fn measure(part: &Part, stages: Stages) -> (Duration, usize) {
    let mut input = Input {
        parts: vec![part.clone()],
        ..Input::default()
    };
    input.settings.checked = stages == Stages::All;
    let (start, before) = (Instant::now(), HELD.load(Relaxed));
    PEAK.store(before, Relaxed);
    let errors = match stages {
        Stages::Printed => survey(&input, &Disk::default()).mistakes,
        _ => read(&input, &Disk::default()).errors,
    };
    assert!(errors.is_empty(), "{}", errors[0]);
    (start.elapsed(), PEAK.load(Relaxed) - before)
}

/// Prints the measures of one reading, after a small one has filled the tables that all share.
fn measure_here(shape: usize, stages: Stages, count: usize) {
    let (_, start, piece, end) = SHAPES[shape];
    // Numbers of one width keep the larger input at ten times the bytes.
    let number = |n: usize| (100_000 + n).to_string();
    let pieces: String = (1..=count)
        .map(|n| piece.replace('$', &number(n)).replace('~', &number(n - 1)))
        .collect();
    let start = start.replace("f0", &format!("f{}", number(0)));
    measure(&text(SMALL.into()), stages);
    let (time, memory) = measure(&text([&start, &pieces, end].concat()), stages);
    println!("{} {memory}", time.as_nanos());
}

/// Measures in a new process, as a macro reads. Within one, only the smaller input would reuse its pages.
fn measure_apart(shape: usize, stages: Stages, count: usize) -> (Duration, usize) {
    let output = Command::new(std::env::current_exe().unwrap())
        .env(ONE_READING, format!("{shape} {} {count}", stages as usize))
        .output()
        .unwrap();
    let [time, memory] = numbers(&String::from_utf8_lossy(&output.stdout));
    (Duration::from_nanos(time as u64), memory)
}

fn numbers<const N: usize>(text: &str) -> [usize; N] {
    let numbers = text.split_whitespace().map(|each| each.parse().unwrap());
    Vec::from_iter(numbers).try_into().unwrap()
}

fn least_time(part: &Part) -> Duration {
    (0..ROUNDS)
        .map(|_| measure(part, Stages::Signatures).0)
        .min()
        .unwrap_or_default()
}

fn text(text: String) -> Part {
    Part::Text {
        name: "bench.cl".into(),
        text,
    }
}

fn main() {
    if let Ok([shape, stages, count]) = std::env::var(ONE_READING).map(|text| numbers(&text)) {
        return measure_here(shape, STAGES[stages], count);
    }
    let paths: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    for path in &paths {
        println!("{path}: {:.1?}", least_time(&Part::File(path.clone())));
    }
    if !paths.is_empty() {
        return;
    }
    println!(
        "two kernels in 20 lines: {:.1?}\n",
        least_time(&text(SMALL.into()))
    );
    println!(
        "{:10}{:12}{:>12}{:>12}{:>8}{:>8}",
        "shape", "stages", "1,000", "10,000", "time", "memory"
    );
    // In the second and third shapes one kernel reaches more than a proof may take.
    let is_measured =
        |name: &str, stages| stages != Stages::All || !matches!(name, "one body" | "calls");
    let runs = STAGES
        .into_iter()
        .flat_map(|stages| (0..SHAPES.len()).map(move |shape| (shape, SHAPES[shape].0, stages)));
    for (shape, name, stages) in runs.filter(|&(_, name, stages)| is_measured(name, stages)) {
        // In turn, so that both meet the same interruptions. The median round counts.
        let ratio = |(small, large): &((Duration, usize), (Duration, usize))| {
            large.0.div_duration_f64(small.0)
        };
        let mut rounds: Vec<_> = (0..ROUNDS)
            .map(|_| {
                [1000, 10_000]
                    .map(|count| measure_apart(shape, stages, count))
                    .into()
            })
            .collect();
        rounds.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
        let median @ (small, large) = rounds[ROUNDS / 2];
        let (time, memory) = (ratio(&median), large.1 as f64 / small.1 as f64);
        println!(
            "{name:10}{:12}{:>12.1?}{:>12.1?}{time:>7.1}x{memory:>7.1}x",
            format!("{stages:?}"),
            small.0,
            large.0
        );
    }
}
