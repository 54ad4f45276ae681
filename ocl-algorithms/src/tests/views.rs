//! Calls on parts of buffers, whose neighbours must be neither read nor written.

use ocl_core_ext::Result;

use super::rig::{Rig, assert_same, exclusive_sums, sorted_pairs};
use crate::{dot, exclusive_scan, max, select, sort, sort_by_key, sum};

under_each_strategy! {
    an_aligned_part_is_all_that_a_call_touches,
    #[ignore = "builds many programs"]
    a_part_may_start_at_any_element,
    #[ignore = "builds many programs"]
    bytes_and_structs_are_sorted_from_any_element,
}

fn an_aligned_part_is_all_that_a_call_touches(rig: &mut Rig) -> Result<()> {
    let step = rig.queue.device().info().base_alignment;
    check_parts(rig, [step, 3 * step, 37 * step])
}

fn a_part_may_start_at_any_element(rig: &mut Rig) -> Result<()> {
    let start = rig.random.usize(..1000) | 1;
    check_parts(rig, [1, 3, start])
}

/// One operand is a slice, and the other a sub-buffer.
fn check_parts(rig: &mut Rig, starts: [usize; 3]) -> Result<()> {
    for (start, len) in starts.into_iter().zip([1, 1009, 70_001]) {
        let (ours, theirs) = (start..start + len, 2 * start..2 * start + len);
        let mut x = rig.bits::<u32>(ours.end + 300);
        let mut y = rig.bits::<u32>(theirs.end + 300);
        let (mut xs, ys) = (rig.upload(&x)?, rig.upload(&y)?);
        let mut owned = ys.sub_buffer(theirs.clone())?;

        let (part, slice) = (&x[ours.clone()], xs.slice(ours.clone())?);
        assert_eq!(sum(&slice)?, part.iter().fold(0, |a, &b| b.wrapping_add(a)));
        assert_eq!(max(&slice)?, part.iter().copied().max());
        let pairs = part.iter().zip(&y[theirs.clone()]);
        let products = pairs.map(|(x, &y)| x.wrapping_mul(y));
        assert_eq!(dot(&slice, &owned)?, products.fold(0, u32::wrapping_add));
        let odd: Vec<u32> = part.iter().copied().filter(|v| v % 2 == 1).collect();
        assert_same(&select(&slice, "v % 2")?.to_vec()?, &odd);

        exclusive_scan(&slice, &mut owned)?;
        y[theirs.clone()].copy_from_slice(&exclusive_sums(part));
        assert_same(&ys.to_vec()?, &y);

        sort_by_key(&mut xs.slice_mut(ours.clone())?, &mut owned)?;
        let (keys, values) = sorted_pairs(part, &y[theirs.clone()]);
        x[ours].copy_from_slice(&keys);
        y[theirs].copy_from_slice(&values);
        assert_same(&xs.to_vec()?, &x);
        assert_same(&ys.to_vec()?, &y);
    }
    Ok(())
}

/// Bytes take a single pass, and are copied back.
fn bytes_and_structs_are_sorted_from_any_element(rig: &mut Rig) -> Result<()> {
    for part in [3..1012, 77..70_078] {
        let (mut keys, mut bodies) = (rig.bits::<u8>(part.end + 9), rig.bodies(part.end + 9));
        let (our_keys, our_bodies) = (rig.upload(&keys)?, rig.upload(&bodies)?);
        let mut alone = our_keys.try_clone()?;
        sort(&mut alone.slice_mut(part.clone())?)?;
        sort_by_key(
            &mut our_keys.sub_buffer(part.clone())?,
            &mut our_bodies.sub_buffer(part.clone())?,
        )?;
        let sorted = sorted_pairs(&keys[part.clone()], &bodies[part.clone()]);
        keys[part.clone()].copy_from_slice(&sorted.0);
        bodies[part].copy_from_slice(&sorted.1);
        assert_same(&alone.to_vec()?, &keys);
        assert_same(&our_keys.to_vec()?, &keys);
        assert!(our_bodies.to_vec()? == bodies);
    }
    Ok(())
}
