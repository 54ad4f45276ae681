//! Compares the front end with clang on real kernels. `scripts/corpus` fetches them and runs this.
//!
//! ```sh
//! corpus FOLDER HASHCAT_FILES MUTANTS    # darktable, ufo and hashcat in FOLDER
//! corpus --types [OPTION]... FILE...     # any files, with clang's options: only types and prints them
//! corpus --safety [OPTION]... FILE...    # the same: only counts the kernels that bind without `unsafe`
//! ```

mod clang;
mod mutants;
mod safety;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use ocl_core_ext_compiler::{Disk, read, survey};

use crate::safety::Verdicts;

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
    /// The files that clang accepts.
    accepted: Vec<String>,
    verdicts: Verdicts,
    ours: Duration,
    clang: Duration,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let numbers: Vec<usize> = arguments
        .iter()
        .filter_map(|count| count.parse().ok())
        .collect();
    let is_well = match (arguments.split_first(), &numbers[..]) {
        (Some((flag, rest)), _) if flag == "--types" => {
            each_file(rest, |options, path| compare_tree(options, path, true))
        }
        (Some((flag, rest)), _) if flag == "--safety" => {
            let mut verdicts = Verdicts::default();
            let is_well = each_file(rest, |options, path| verdicts.add(options, path));
            println!("{verdicts}");
            is_well
        }
        (Some((root, _)), &[hashcat_files, mutants]) => {
            compare_corpus(root, hashcat_files, mutants)
        }
        _ => {
            eprintln!(
                "usage: corpus FOLDER HASHCAT_FILES MUTANTS | (--types | --safety) [OPTION]... FILE..."
            );
            false
        }
    };
    if is_well {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Tries those of the files that clang accepts.
fn each_file(
    arguments: &[String],
    mut attempt: impl FnMut(&[String], &str) -> Result<(), String>,
) -> bool {
    let (options, paths): (Vec<_>, Vec<_>) = arguments
        .iter()
        .cloned()
        .partition(|argument| argument.starts_with('-'));
    let accepted: Vec<_> = paths
        .iter()
        .filter(|path| clang::check(&options, path, "").is_ok())
        .collect();
    let failures = accepted
        .iter()
        .filter_map(|path| Some((path, attempt(&options, path).err()?)));
    let failures = failures
        .inspect(|(path, difference)| println!("{path}: {difference}"))
        .count();
    println!(
        "clang accepts {} of {} files, and {failures} of those differ",
        accepted.len(),
        paths.len()
    );
    failures == 0
}

fn compare_corpus(root: &str, hashcat_files: usize, mutants: usize) -> bool {
    let (mut is_well, mut originals) = (true, Vec::new());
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
            if let Err(difference) = compare(&options, &path, wanted.is_none(), &mut tally) {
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
            accepted,
            verdicts,
            ours,
            clang,
        } = tally;
        println!(
            "{name}: {agree} files agree and {differ} differ ({tokens} tokens, {kernels} kernels, {records} records); \
             read in {ours:.2?}, clang -fsyntax-only {clang:.2?}"
        );
        if wanted.is_none() {
            println!("{name}: {verdicts}");
        }
        is_well &= verdicts.reach(97) && differ == 0 && agree >= wanted.unwrap_or(1);
        originals.push((options, accepted));
    }
    mutants::judge(&originals, mutants) && is_well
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

fn compare(
    options: &[String],
    path: &str,
    optimises: bool,
    tally: &mut Tally,
) -> Result<(), String> {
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
    compare_tree(options, path, optimises)?;
    if optimises {
        tally.verdicts.add(options, path)?;
    }
    tally.accepted.push(path.into());
    tally.agree += 1;
    Ok(())
}

/// Types and prints a file that clang accepts. With `optimises`, the printed text must give the same code.
fn compare_tree(options: &[String], path: &str, optimises: bool) -> Result<(), String> {
    let found = survey(&clang::input(options, path), &Disk::default());
    if let Some(mistake) = found.mistakes.first() {
        return Err(mistake.to_string());
    }
    if found.unparsed > 0 {
        return Err(format!(
            "{} declarations are not in the tree",
            found.unparsed
        ));
    }
    if let Some(kernel) = found.disagreements.first() {
        return Err(format!(
            "the tokens and the tree disagree on the rounding of `{kernel}`"
        ));
    }
    match optimises {
        true => compare_code(options, path, &found.printed),
        false => clang::check(&[], "-", &found.printed).map(drop),
    }
}

/// Compares the optimised code of a file with that of the text that was printed for it.
fn compare_code(options: &[String], path: &str, printed: &str) -> Result<(), String> {
    let code = |options: &[String], path, stdin| {
        let flags = [
            &clang::HEADER[..],
            &["-emit-llvm", "-S", "-O2", "-w", "-o", "-"],
        ]
        .concat();
        let (code, _) = clang::run(&flags, options, path, stdin)?;
        // The first two lines name the file, and inline assembly notes its place in that.
        let lines = code
            .lines()
            .skip(2)
            .filter(|line| !line.contains("= !{i64 "));
        Ok::<Vec<String>, String>(lines.map(Into::into).collect())
    };
    let for_driver: Vec<String> = options
        .iter()
        .filter(|option| option.starts_with("-cl-"))
        .cloned()
        .collect();
    clang::same(
        "code",
        &code(&for_driver, "-", printed)?,
        &code(options, path, "")?,
        2,
    )
}
