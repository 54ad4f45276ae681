//! Random kernels in every kind of variant, optimised and between canaries, against their general entry.
//!
//! `VARIANT_KERNELS` and `VARIANT_SEED` give a longer or another run.

use std::collections::BTreeMap;

use fastrand::Rng;
use ocl_core_ext::{Buffer, Kernel, Local, Program, Queue, Result, Source, Tuned, args};

use crate::canaries::Guarded;
use crate::generator::{self, Launch, setting};
use crate::rig::{analyse, contract_of, is_intel, queue};

const VARIANTS: [&str; 8] = [
    "constants",
    "constants batches",
    "items=16",
    "constants interior",
    "items=2",
    "constants items=4",
    "constants interior items=8",
    "interior items=2",
];

/// Where the generated kernels leave their sums, and the same for ranges that have an interior.
const PLACES: [&str; 2] = [
    "(get_global_id(1) & 7) * 32 + (get_global_id(0) & 31)",
    "(get_global_id(1) & 63) * 64 + (get_global_id(0) & 63)",
];

/// How the arguments of a launch lie.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Apart,
    /// Each starts where the driver has no sub-buffer.
    Shifted,
    /// `out` is `in`, so only the canaries can be compared.
    Overlapping,
}

/// The variant that ran or the error, and the sums.
fn run(
    (kernel, has_scratch): (&Kernel, bool),
    (launch, data): (&Launch, &(Vec<i32>, Vec<u8>)),
    (variant, layout): (&str, Layout),
) -> (Result<String>, Vec<i32>) {
    let queue = kernel.queue();
    let skew = if layout == Layout::Shifted { 12 } else { 0 };
    let (mut out, mut sums) = (
        Guarded::skewed(queue, &vec![0; launch.lengths[0]], skew),
        Guarded::skewed(queue, &[0; 64 * 64], skew),
    );
    let (input, bytes) = (
        Guarded::skewed(queue, &data.0, skew),
        Guarded::skewed(queue, &data.1, skew),
    );
    let mut attempt = || {
        let (ranges, (n, m, u, big)) = ([out.range(), sums.range(), input.range()], launch.scalars);
        let [out_range, sums_range, in_range] = ranges;
        let (mut sums, bytes) = (
            sums.whole.slice_mut(sums_range)?,
            bytes.whole.slice(bytes.range())?,
        );
        let (mut whole, read) = (input.whole.shared(), input.whole.slice(in_range.clone())?);
        let mut written = match layout {
            Layout::Overlapping => whole.slice_mut(in_range)?,
            _ => out.whole.slice_mut(out_range)?,
        };
        let mut call = kernel.call();
        call.set("out", &mut written)?;
        call.set("in", &read)?;
        call.set("bytes", &bytes)?;
        call.set("sums", &mut sums)?;
        call.set("n", n)?;
        call.set("m", m)?;
        call.set("u", u)?;
        call.set("big", big)?;
        if has_scratch {
            call.set("scratch", Local::new(launch.lengths[3]))?;
        }
        let local = Tuned::__forced(launch.local, variant).unwrap();
        call.offset(launch.offset).__variant(launch.global, local)
    };
    let outcome = attempt();
    let is_intact = out.inside().is_some()
        && input
            .inside()
            .is_some_and(|now| now == data.0 || layout == Layout::Overlapping)
        && bytes.inside().as_ref() == Some(&data.1);
    let sums = sums.inside().filter(|_| is_intact);
    (outcome, sums.expect("a canary has changed"))
}

fn try_kernel(queue: &Queue, seed: u64, tally: &mut BTreeMap<String, usize>) {
    let mut rng = Rng::with_seed(seed);
    let mut launches = Vec::new();
    // Only a launch that meets the bounds takes a variant.
    let (source, is_grouped) = loop {
        let (source, is_grouped) = generator::kernel("k", &mut rng);
        let source = source.replace(PLACES[0], PLACES[1]);
        let unit = analyse(&[generator::PRELUDE, &source].concat());
        let random = |_| Launch {
            global: [rng.usize(33..58), [1, 3, 37, 50][rng.usize(..4)]],
            local: [rng.usize(1..6), rng.usize(1..3)],
            ..Launch::random(&mut rng)
        };
        let contract = &unit.kernels[0].contract;
        launches.clear();
        launches.extend(
            (0..20)
                .map(random)
                .filter(|launch| launch.is_accepted_with(contract, 64 * 64))
                .take(2),
        );
        if launches.len() == 2 {
            break (source, is_grouped);
        }
    };
    let text = Source::new([generator::PRELUDE, &source].concat());
    let kernel = Program::build_checked(queue, &text, "-w")
        .unwrap()
        .kernel("k")
        .unwrap();
    let kinds = [0, 3].map(|more| VARIANTS[(seed as usize + more) % VARIANTS.len()]);
    let last = [("plain", Layout::Shifted), (kinds[0], Layout::Overlapping)][seed as usize % 2];
    for (launch, case) in [
        (&launches[0], (kinds[0], Layout::Apart)),
        (&launches[1], (kinds[1], Layout::Apart)),
        (&launches[0], last),
    ] {
        let data = launch.data(&mut rng);
        let general = run(
            (&kernel, is_grouped),
            (launch, &data),
            ("plain", Layout::Apart),
        );
        let (outcome, sums) = run((&kernel, is_grouped), (launch, &data), case);
        let case_text = format!(
            "seed {seed}, {case:?}, {launch:?}, {outcome:?}, {:?} of\n{source}",
            general.0
        );
        match &outcome {
            Err(error) => assert!(error.status().is_none(), "the driver fails: {case_text}"),
            Ok(ran) if case.1 == Layout::Overlapping => {
                assert!(!ran.contains("restrict"), "{case_text}")
            }
            Ok(_) => assert!(sums == general.1, "the results differ: {case_text}"),
        }
        assert!(
            case.1 == Layout::Overlapping || outcome.is_ok() == general.0.is_ok(),
            "only one has a fault: {case_text}"
        );
        let ran = outcome.unwrap_or("fault".into());
        ran.split_whitespace()
            .for_each(|word| *tally.entry(word.into()).or_default() += 1);
    }
}

#[test]
fn every_variant_gives_the_results_and_the_faults_of_the_general_entry() {
    let (queue, first, mut tally) = (queue(), setting("VARIANT_SEED", 0), BTreeMap::new());
    for seed in first..first + setting("VARIANT_KERNELS", 6) {
        try_kernel(&queue, seed, &mut tally);
    }
    println!("on {}: {tally:?}", queue.device().name());
    // That driver gets no `restrict`.
    for word in ["restrict", "constants", "offsets"]
        .into_iter()
        .skip(is_intel().into())
    {
        assert!(tally.contains_key(word), "{tally:?}");
    }
}

/// A float of ids, integer arguments, counters and memory.
fn float(rng: &mut Rng, depth: u8, names: &[&str]) -> String {
    let integer = names[rng.usize(..names.len())];
    if depth == 0 {
        return match rng.u8(..8) {
            0 | 1 => format!("(float){integer}"),
            2 => format!("({integer} > 2 ? 0.7f : 1.3f)"),
            3 => format!("WEIGHTS[{integer} & 3]"),
            4 => "0.3f".into(),
            5 => "w".into(),
            _ => format!("x[clamp(i + {integer}, 0, 255)]"),
        };
    }
    let [a, b, c, d] = [(); 4].map(|()| float(rng, depth - 1, names));
    match rng.u8(..6) {
        0 | 1 => format!("({a} * 0.3f + {b} * {c})"),
        2 => format!("({a} * {b} + {c} * {d})"),
        3 => format!("({a} / ({b} + 9.0f))"),
        4 => format!("scaled({a}, {integer})"),
        _ => format!("exp({a} * 0.01f)"),
    }
}

#[test]
fn no_variant_changes_the_bits_of_a_float() {
    let (queue, first) = (queue(), setting("VARIANT_SEED", 0));
    for seed in first..first + setting("VARIANT_KERNELS", 6) {
        let mut rng = Rng::with_seed(seed);
        let (outer, inner) = (
            ["n", "m", "r", "i", "size", "edge"],
            ["k", "k", "n", "r", "count"],
        );
        let step = ["", "w *= 0.9f;", "count++;", "if (m > 1) w = 0.6f;"][rng.usize(..4)];
        let (summand, last) = (float(&mut rng, 1, &inner), float(&mut rng, 1, &outer));
        let text = format!(
            "constant float WEIGHTS[4] = {{0.1f, 0.7f, 1.1f, 2.3f}};
            float scaled(float a, int by) {{ return by * 0.3f + a * a; }}
            kernel void k(global float *y, global const float *x, int n, int m, int r) {{
                int i = get_global_id(0), size = get_global_size(0), edge = min(i, 3), count = 1;
                float w = 1.1f, sum = 0.0f;
                for (int k = -r; k <= r; k++) {{ sum += {summand}; {step} }}
                y[i] = sum + {last};
            }}"
        );
        let program = Program::build_checked(&queue, &Source::new(&text), "-w").unwrap();
        let x = Buffer::from_slice(&queue, &[(); 256].map(|()| rng.f32())).unwrap();
        let kernel = program.kernel("k").unwrap();
        let bits = |variant| {
            let mut y = Buffer::<f32>::zeros(&queue, 250).unwrap();
            let local = Tuned::__forced([8], variant).unwrap();
            args!(kernel, &mut y, &x, 3, 5, 2)
                .run(1, [250], local, true)
                .unwrap();
            Vec::from_iter(y.to_vec().unwrap().into_iter().map(f32::to_bits))
        };
        let variant = ["constants interior", "constants interior items=2"][seed as usize % 2];
        assert!(
            bits("plain") == bits(variant),
            "seed {seed}, {variant}:\n{text}"
        );
    }
}

/// What `y` holds after a kernel with this body has run in a variant, and which one that was.
fn floats_of(text: &str, variant: &str) -> (Vec<u32>, String) {
    let (queue, (before, body)) = (queue(), text.split_once('§').unwrap_or(("", text)));
    let source = Source::new(format!(
        "{before} kernel void k(global float *y, global const float *x, int n, int m) {{
            int i = get_global_id(0); {body} }}"
    ));
    let program = Program::build_checked(&queue, &source, "-w").unwrap();
    let x = Vec::from_iter((1..=256).map(|i| (i as f32).sin() * 0.3));
    let (x, mut y) = (
        Buffer::from_slice(&queue, &x).unwrap(),
        Guarded::new(&queue, &[0f32; 512]),
    );
    let (kernel, range) = (program.kernel("k").unwrap(), y.range());
    let ran = args!(kernel, &mut y.whole.slice_mut(range).unwrap(), &x, 5, 1)
        .__variant([250], Tuned::__forced([8], variant).unwrap())
        .unwrap();
    let floats = y.inside().expect("a canary has changed");
    let bits = floats.into_iter().map(f32::to_bits).collect();
    (bits, ran)
}

/// A compiler that knows both factors rounds their product, which it else fuses with the sum.
#[test]
fn no_variant_comes_to_know_both_factors_of_a_product() {
    for text in [
        "y[i] = 0.7f; for (int k = 0; k < m; k++) y[i] = y[i] * 0.3f + x[i];",
        "y[2 * i + 1] = x[i]; y[2 * i + m] = 0.7f; y[2 * i] = y[2 * i + 1] * 0.3f + x[i];",
        "*(global int *)&y[i] = n + 0x3f333333; y[i] = y[i] * 0.3f + x[i];",
        "float s = 0; for (int k = 0; k < m; k++) s = (s + 0.7f) * 0.3f + x[i]; y[i] = s;",
        "float s = i < 2 ? x[i + 1] : n > 7 ? x[i + 2] : 0.0f; y[i] = (s + 0.7f) * 0.3f + x[i];",
        "float f(float v) { return 0.7f; } § float s = x[i]; if (n > 2) s = f(s); y[i] = s * 0.3f + x[i + 1];",
        "float v = x[i], s = v; v = 0.7f; if (n > 2) s = v; y[i] = s * 0.3f + x[i + 1];",
        "int h = n; if (h - 5 == 0) y[i] = n * 0.3f + x[i];",
        "y[i] = (select(x[i], 0.7f, n > 2)) * 0.3f + x[i + 1];",
        "if (n > 4 && n < 6) y[i] = n * 0.3f + x[i];",
    ] {
        let [plain, folded] = ["plain", "constants interior"].map(|kind| floats_of(text, kind).0);
        assert!(plain == folded, "{text}");
    }
}

#[test]
fn the_loop_of_a_sum_from_zero_is_still_unrolled() {
    for body in [
        "float s = 0; for (int k = 0; k < n; k++) s += x[k]; y[0] = s * 0.2f + 0.5f;",
        "y[0] = 0; for (int k = 0; k < n; k++) y[0] += x[k];",
        "float s = 0, least = INFINITY; for (int k = 0; k < n; k++) s += x[k]; if (s < least) least = s; y[0] = least;",
    ] {
        let text =
            format!("kernel void k(global float *y, global const float *x, int n) {{ {body} }}");
        let variants = contract_of(&text).variants;
        assert!(variants.unrolls && variants.constants[..] == [2], "{body}");
    }
}

#[test]
fn a_variant_is_not_misled_by_a_hidden_type_or_a_moved_call() {
    for (text, variant) in [
        (
            "typedef char size_t; y[get_global_size(0) - 1] = 1;",
            "constants",
        ),
        (
            "typedef struct { bool ok; } S; S f(void) { S s = {get_global_id(0) < 100}; return s; } §
            y[i] = f().ok;",
            "items=4",
        ),
    ] {
        let (bits, ran) = floats_of(text, variant);
        assert!(ran.contains(variant), "{ran}: {text}");
        assert!(bits == floats_of(text, "plain").0, "{text}");
    }
}
