use ocl_core_ext::{Buffer, Result};

use super::rig::{Host, Rig, assert_same, exact, exclusive_sums, for_types, inclusive_sums};
use crate::{exclusive_scan, inclusive_scan};

under_each_strategy! {
    scans_match_the_iterators_also_in_place,
    #[ignore = "builds many programs"]
    scans_of_other_widths_match_too,
    sums_of_floats_are_within_their_bound_and_repeat,
    special_floats_reach_only_their_own_sums,
}

fn check_scans<T: Host>(rig: &mut Rig) -> Result<()> {
    for len in rig.lengths() {
        let x = exact::<T>(rig, len);
        let (inclusive, exclusive) = (inclusive_sums(&x), exclusive_sums(&x));
        let (first, second) = (rig.upload(&x)?, rig.upload(&x)?);
        let mut sums = Buffer::write_only(&rig.queue, len)?;

        inclusive_scan(&first, &mut sums)?;
        assert_same(&sums.to_vec()?, &inclusive);
        exclusive_scan(&first, &mut sums)?;
        assert_same(&sums.to_vec()?, &exclusive);

        inclusive_scan(&first, &mut first.shared())?;
        assert_same(&first.to_vec()?, &inclusive);
        exclusive_scan(&second, &mut second.shared())?;
        assert_same(&second.to_vec()?, &exclusive);
    }
    Ok(())
}

fn scans_match_the_iterators_also_in_place(rig: &mut Rig) -> Result<()> {
    for_types!(check_scans, rig, u32, i32, f32);
    Ok(())
}

fn scans_of_other_widths_match_too(rig: &mut Rig) -> Result<()> {
    for_types!(check_scans, rig, u8, i8, u16, i16, u64, i64);
    if rig.has_double() {
        check_scans::<f64>(rig)?;
    }
    Ok(())
}

fn sums_of_floats_are_within_their_bound_and_repeat(rig: &mut Rig) -> Result<()> {
    let mut lopsided = vec![f32::EPSILON / 2.0; 200_003];
    lopsided[0] = 1.0;
    for x in [lopsided, vec![0.1; 500_009]] {
        let (buffer, mut sums) = (rig.upload(&x)?, Buffer::zeros(&rig.queue, x.len())?);
        inclusive_scan(&buffer, &mut sums)?;
        let (first, mut exact) = (sums.to_vec()?, 0.0);
        for (&term, &sum) in x.iter().zip(&first) {
            exact += f64::from(term);
            let bound = 256.0 * f64::from(f32::EPSILON) * exact;
            assert!((f64::from(sum) - exact).abs() <= bound, "{sum} for {exact}");
        }
        inclusive_scan(&buffer, &mut buffer.shared())?;
        assert_same(&buffer.to_vec()?, &first);
    }
    Ok(())
}

fn special_floats_reach_only_their_own_sums(rig: &mut Rig) -> Result<()> {
    let mut x = vec![-0.0f32; 70_001];
    let (infinite, undefined) = (66_003, 69_005);
    (x[infinite], x[undefined]) = (f32::INFINITY, f32::NAN);
    let (x, mut sums) = (rig.upload(&x)?, Buffer::zeros(&rig.queue, x.len())?);
    let check = |sums: &[f32], zero: f32| {
        assert_same(&sums[..infinite], &vec![zero; infinite]);
        assert!(
            sums[infinite..undefined]
                .iter()
                .all(|&sum| sum == f32::INFINITY)
        );
        assert!(sums[undefined..].iter().all(|sum| sum.is_nan()));
    };
    inclusive_scan(&x, &mut sums)?;
    check(&sums.to_vec()?, -0.0);
    exclusive_scan(&x, &mut sums)?;
    check(&sums.to_vec()?[1..], 0.0);
    Ok(())
}
