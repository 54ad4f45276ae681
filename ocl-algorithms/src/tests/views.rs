//! Calls on parts of buffers, whose neighbours must be neither read nor written.

use ocl_core_ext::{Buffer, Result};

use super::rig::{Rig, assert_same, exclusive_sums, sorted_pairs};
use crate::{dot, exclusive_scan, max, select, sort, sort_by_key, sum};

under_each_strategy!(a_slice_is_all_that_a_call_touches);

fn a_slice_is_all_that_a_call_touches(rig: &mut Rig) -> Result<()> {
    let step = rig.queue.device().info().base_alignment;
    for (start, len) in [(step, 1), (3 * step, 1009), (37 * step, 70_001)] {
        let (ours, theirs) = (start..start + len, 2 * start..2 * start + len);
        let (mut x, mut y) = (
            rig.bits::<u32>(ours.end + 300),
            rig.bits::<u32>(theirs.end + 300),
        );
        let (mut xs, mut ys) = (rig.upload(&x)?, rig.upload(&y)?);

        let (part, slice) = (&x[ours.clone()], xs.slice(ours.clone())?);
        assert_eq!(sum(&slice)?, part.iter().fold(0, |a, &b| b.wrapping_add(a)));
        assert_eq!(max(&slice)?, part.iter().copied().max());
        let products = part
            .iter()
            .zip(&y[theirs.clone()])
            .map(|(x, &y)| x.wrapping_mul(y));
        let total = products.fold(0, u32::wrapping_add);
        assert_eq!(dot(&slice, &ys.slice(theirs.clone())?)?, total);
        let odd: Vec<u32> = part.iter().copied().filter(|v| v % 2 == 1).collect();
        assert_same(&select(&slice, "v % 2")?.to_vec()?, &odd);

        exclusive_scan(&slice, &mut ys.slice_mut(theirs.clone())?)?;
        y[theirs.clone()].copy_from_slice(&exclusive_sums(part));
        assert_same(&ys.to_vec()?, &y);

        sort_by_key(
            &mut xs.slice_mut(ours.clone())?,
            &mut ys.slice_mut(theirs.clone())?,
        )?;
        let (keys, values) = sorted_pairs(part, &y[theirs.clone()]);
        x[ours].copy_from_slice(&keys);
        y[theirs.clone()].copy_from_slice(&values);
        assert_same(&xs.to_vec()?, &x);
        assert_same(&ys.to_vec()?, &y);

        // Bytes take a single pass, and are copied back.
        let mut bytes = rig.bits::<u8>(theirs.end + 300);
        let mut buffer = Buffer::from_slice(&rig.queue, &bytes)?;
        sort(&mut buffer.slice_mut(theirs.clone())?)?;
        bytes[theirs].sort();
        assert_same(&buffer.to_vec()?, &bytes);
    }
    Ok(())
}
