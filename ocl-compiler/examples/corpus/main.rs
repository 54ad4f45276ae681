//! Compares the front end with clang on real kernels. `scripts/corpus` fetches them and runs this.

mod clang;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use ocl_core_ext_compiler::{Disk, read};

/// What hashcat's host would define.
const HASHCAT: &str = "KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=64 DEVICE_TYPE=2 LOCAL_MEM_TYPE=2 \
    CUDA_ARCH=0 VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 \
    ATTACK_KERN=0 ATTACK_MODE=0";

/// What ufo's host would define, for the files that need it.
const UFO: &str = "EDGE=1 BOXSIZE=3 MEDIAN_BOX_SIZE=3";

#[derive(Default)]
struct Tally {
    agree: usize,
    differ: usize,
    tokens: usize,
    kernels: usize,
    records: usize,
    ours: Duration,
    clang: Duration,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    let (Some(root), Some(Ok(hashcat_files))) = (
        arguments.get(1),
        arguments.get(2).map(|count| count.parse::<usize>()),
    ) else {
        eprintln!("usage: corpus FOLDER HASHCAT_FILES");
        return ExitCode::FAILURE;
    };
    let mut status = ExitCode::SUCCESS;
    for (name, defines, wanted) in [
        ("darktable", "", None),
        ("ufo", UFO, None),
        ("hashcat", HASHCAT, Some(hashcat_files)),
    ] {
        let folder = format!("{root}/{name}");
        let mut options = vec![
            "-I.".into(),
            format!("-I{folder}"),
            format!("-DINCLUDE_PATH={folder}"),
        ];
        options.extend(
            defines
                .split_whitespace()
                .map(|define| format!("-D{define}")),
        );
        let mut tally = Tally::default();
        for path in programs(&folder, wanted) {
            if Some(tally.agree + tally.differ) == wanted {
                break;
            }
            if let Err(difference) = compare(&options, &path, &mut tally) {
                println!("{path}: {difference}");
                tally.differ += 1;
            }
        }
        let Tally {
            agree,
            differ,
            tokens,
            kernels,
            records,
            ours,
            clang,
        } = tally;
        println!(
            "{name}: {agree} files agree and {differ} differ ({tokens} tokens, {kernels} kernels, {records} records); \
             read in {ours:.2?}, clang -fsyntax-only {clang:.2?}"
        );
        if differ > 0 || agree < wanted.unwrap_or(1) {
            status = ExitCode::FAILURE;
        }
    }
    status
}

/// The files that are programs. For a sample, they are ordered so that its start is spread evenly.
fn programs(folder: &str, sample: Option<usize>) -> Vec<String> {
    let entries = std::fs::read_dir(folder).expect("`scripts/corpus --fetch` has run");
    let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<String> = names
        .filter(|name| name.ends_with(".cl") && !name.starts_with("inc_"))
        .collect();
    names.sort();
    let stride = sample.map_or(1, |count| (names.len() / count.max(1)).max(1));
    let order = (0..stride).flat_map(|first| names.iter().skip(first).step_by(stride));
    order.map(|name| format!("{folder}/{name}")).collect()
}

fn compare(options: &[String], path: &str, tally: &mut Tally) -> Result<(), String> {
    let start = Instant::now();
    let warnings = match clang::check(options, path, "") {
        Ok(warnings) => warnings,
        Err(errors) => {
            let first = errors
                .lines()
                .find_map(|line| line.split_once("error: "))
                .unwrap_or_default()
                .1;
            println!("{path}: left out, since clang rejects it: {first}");
            return Ok(());
        }
    };
    tally.clang += start.elapsed();
    let start = Instant::now();
    let unit = read(&clang::input(options, path), &Disk::default());
    tally.ours += start.elapsed();

    tally.tokens += clang::compare_tokens(options, path)?;
    tally.records += clang::compare_declarations(&unit, options, path)?;
    tally.kernels += unit.kernels.len();
    if clang::check(&[], "-", &unit.driver.text())? > warnings {
        return Err("the driver's text has more warnings than the file".into());
    }
    tally.agree += 1;
    Ok(())
}
