//! Writes a `kernels!` line for each program of the corpus.

use std::error::Error;
use std::fmt::Write;
use std::{env, fs};

const ROOT: &str = "../../target/corpus";

/// What hashcat's host would define.
const HASHCAT: &str = "KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=64 DEVICE_TYPE=2 LOCAL_MEM_TYPE=2 \
    CUDA_ARCH=0 VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 \
    ATTACK_KERN=0 ATTACK_MODE=0 FIXED_LOCAL_SIZE=32 FIXED_LOCAL_SIZE_COMP=32 INCLUDE_PATH=.";

/// What ufo's host would define, for the files that need it.
const UFO: &str = "EDGE=1 BOXSIZE=3 MEDIAN_BOX_SIZE=3";

/// Files of ufo that are no programs: a template for `printf`, and functions that others include.
const FRAGMENTS: [&str; 2] = ["ocl-1liner-skel.cl", "piv.cl"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=HASHCAT_FILES");
    let hashcat_files = env::var("HASHCAT_FILES").map_or(Ok(0), |count| count.parse())?;
    let mut code = String::new();
    for (project, defines, sample) in [
        ("darktable", "", None),
        ("ufo", UFO, None),
        ("hashcat", HASHCAT, Some(hashcat_files)),
    ] {
        let folder = format!("{ROOT}/{project}");
        let options: String = defines
            .split_whitespace()
            .map(|define| format!("-D{define} "))
            .collect();
        writeln!(code, "/// The programs of {project}.\npub mod {project} {{")?;
        for file in programs(&folder, sample)? {
            let name = file.trim_end_matches(".cl").replace('-', "_");
            let settings = format!("include = [{folder:?}], options = {options:?}");
            writeln!(
                code,
                "    ocl_core_ext::kernels!(pub unsafe mod {name} = \"{folder}/{file}\", {settings});"
            )?;
        }
        writeln!(code, "}}")?;
    }
    Ok(fs::write(env::var("OUT_DIR")? + "/bindings.rs", code)?)
}

/// The files of a folder that are programs, or an even sample of them.
fn programs(folder: &str, sample: Option<usize>) -> Result<Vec<String>, Box<dyn Error>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".cl") && !name.starts_with("inc_") && !FRAGMENTS.contains(&&*name) {
            names.push(name);
        }
    }
    names.sort();
    let count = sample.unwrap_or(names.len());
    let stride = (names.len() / count.max(1)).max(1);
    Ok(names.into_iter().step_by(stride).take(count).collect())
}
