//! Every kernel on a small case, under Oclgrind's race detection.

use std::collections::BTreeSet;
use std::process::Command;

use ocl_core_ext::Result;

use super::rig::{Rig, assert_same, exact, exclusive_sums, inclusive_sums, sorted_pairs};
use crate::tiling::{SERIAL_TILE, Strategy};
use crate::{dot, exclusive_scan, inclusive_scan, min, reduce, select, sort, sort_by_key, sum};

fn every_kernel(rig: &mut Rig) -> Result<()> {
    // More than a tile of any kernel.
    let len = 8209;
    let x = exact::<f32>(rig, len);
    let floats = rig.upload(&x)?;
    assert_eq!(sum(&floats)?, x.iter().sum::<f32>());
    assert_eq!(dot(&floats, &floats)?, x.iter().map(|v| v * v).sum::<f32>());
    assert_eq!(min(&floats)?, x.iter().copied().reduce(f32::min));
    let last = x.iter().copied().rfind(|&v| v != 0.0);
    assert_eq!(Some(reduce(&floats, 0.0, "b != 0 ? b : a")?), last);
    let positive: Vec<f32> = x.iter().copied().filter(|&v| v > 0.0).collect();
    assert_same(&select(&floats, "v > 0")?.to_vec()?, &positive);

    let mut sums = rig.upload(&x)?;
    exclusive_scan(&floats, &mut sums)?;
    assert_same(&sums.to_vec()?, &exclusive_sums(&x));
    inclusive_scan(&floats, &mut floats.shared())?;
    assert_same(&floats.to_vec()?, &inclusive_sums(&x));

    for len in [61, len] {
        let (keys, values) = (rig.bits::<i8>(len), rig.bits::<[u8; 3]>(len));
        let (mut our_keys, mut our_values) = (rig.upload(&keys)?, rig.upload(&values)?);
        sort_by_key(&mut our_keys, &mut our_values)?;
        let ours = (our_keys.to_vec()?, our_values.to_vec()?);
        assert_eq!(ours, sorted_pairs(&keys, &values));
    }
    // These go through scratch memory in pairs.
    let (keys, values) = (rig.bits::<u32>(3900), rig.bits::<u32>(3900));
    let (mut our_keys, mut our_values) = (rig.upload(&keys)?, rig.upload(&values)?);
    sort_by_key(&mut our_keys, &mut our_values)?;
    let ours = (our_keys.to_vec()?, our_values.to_vec()?);
    assert_eq!(ours, sorted_pairs(&keys, &values));

    let mut keys = rig.bits::<u16>(61);
    let mut buffer = rig.upload(&keys)?;
    sort(&mut buffer)?;
    keys.sort();
    assert_same(&buffer.to_vec()?, &keys);
    Ok(())
}

#[test]
#[ignore = "the test below runs it"]
fn small_cases_in_groups() -> Result<()> {
    every_kernel(&mut Rig::group())
}

/// Short tiles give a small case several.
#[test]
#[ignore = "the test below runs it"]
fn small_cases_in_serial_tiles() -> Result<()> {
    every_kernel(&mut Rig::new(Strategy::Serial(512)))
}

/// A proof that holds for a short tile can fail for the real one, whose reductions have a path of their own.
#[test]
#[ignore = "the test below runs it"]
fn small_cases_with_a_whole_serial_tile() -> Result<()> {
    let mut rig = Rig::serial();
    let x = exact::<f32>(&mut rig, SERIAL_TILE + 1);
    let floats = rig.upload(&x)?;
    assert_eq!(sum(&floats)?, x.iter().sum::<f32>());
    let bits = x.iter().map(|v| v.to_bits()).fold(0, u32::wrapping_add);
    assert_eq!(sum(&floats.cast::<u32>()?)?, bits);
    Ok(())
}

#[test]
fn oclgrind_finds_no_race_no_bad_access_and_no_unproved_launch() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let output = Command::new("oclgrind")
        .args(["--data-races", "--uniform-writes", "--inst-counts", "--log"])
        .arg(&log)
        .arg(std::env::current_exe().unwrap())
        // Oclgrind is not made for calls from several threads.
        .args(["small_cases", "--ignored", "--test-threads=1"])
        .env("OCL_CACHE_DIR", folder.path())
        .env("OCL_DEVICE", "oclgrind")
        .output()
        .expect("Oclgrind is installed");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success() && text.contains("3 passed"),
        "{text}"
    );
    assert_eq!(std::fs::read_to_string(log).unwrap(), "");

    // A launch that the proof does not cover goes to a slower form of its kernel, which tests each access.
    let launches = text
        .lines()
        .filter_map(|line| line.split_once("executed for kernel '"));
    let kernels: BTreeSet<_> = launches.map(|(_, kernel)| kernel).collect();
    let is_tested = |kernel: &&str| kernel.contains("guard");
    assert!(
        kernels.len() >= 10 && !kernels.iter().any(is_tested),
        "{kernels:?}"
    );
    assert!(!text.contains("ocl_ext_checked_"), "{text}");
}
