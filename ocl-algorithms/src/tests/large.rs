//! Lengths that need three levels of tiles, or more than 32 bits. The data is made on the device.

use ocl_core_ext::{Buffer, Result};

use super::rig::{Rig, assert_same};
use crate::{dot, inclusive_scan, max, select, sort, sum};

under_each_strategy! {
    the_totals_of_tiles_may_fill_several_tiles,
    #[ignore = "takes minutes on a CPU, and 9 GiB of the device's memory"]
    indices_go_past_31_bits,
}

fn the_totals_of_tiles_may_fill_several_tiles(rig: &mut Rig) -> Result<()> {
    let len = 3840 * 3840 + 4001;
    let mut x = Buffer::<u32>::zeros(&rig.queue, len)?;
    x.fill(3)?;
    inclusive_scan(&x, &mut x.shared())?;
    for start in [0, len / 2, len - 5000] {
        let sums = (start + 1..=start + 5000).map(|terms| 3 * terms as u32);
        assert_same(&part(&x, start, 5000)?, &Vec::from_iter(sums));
    }
    assert_eq!(sum(&x)?, (3 * len * (len + 1) / 2) as u32);
    Ok(())
}

fn indices_go_past_31_bits(rig: &mut Rig) -> Result<()> {
    let len = (1 << 31) + 70_001;
    let mut x = Buffer::<u8>::zeros(&rig.queue, len)?;
    x.fill(2)?;
    for (at, value) in [(5, 200), (1 << 31, 0), (len - 9, 201), (len - 1, 1)] {
        x.write(at, &[value])?;
    }
    let total = (2 * (len - 4) + 402) as u8;
    assert_eq!((sum(&x)?, max(&x)?), (total, Some(201)));
    assert_eq!(
        dot(&x, &x)?,
        (4 * (len - 4) + 200 * 200 + 201 * 201 + 1) as u8
    );
    assert_eq!(select(&x, "v != 2")?.to_vec()?, [200, 0, 201, 1]);

    let kept = select(&x, "v != 0")?;
    assert_eq!(kept.len(), len - 1);
    assert_eq!(part(&kept, len - 11, 10)?, [2, 201, 2, 2, 2, 2, 2, 2, 2, 1]);
    drop(kept);

    sort(&mut x)?;
    assert_eq!(part(&x, 0, 3)?, [0, 1, 2]);
    assert_eq!(part(&x, len - 3, 3)?, [2, 200, 201]);
    assert_eq!(select(&x, "v != 2")?.len(), 4);

    inclusive_scan(&x, &mut x.shared())?;
    let sums = ((1 << 31) - 2..(1 << 31) + 2).map(|at: usize| (2 * at - 1) as u8);
    assert_eq!(part(&x, (1 << 31) - 2, 4)?, Vec::from_iter(sums));
    assert_eq!(part(&x, len - 1, 1)?, [total]);
    Ok(())
}

fn part<T: crate::Number>(x: &Buffer<T>, start: usize, len: usize) -> Result<Vec<T>> {
    let mut part = vec![T::zeroed(); len];
    x.read(start, &mut part)?;
    Ok(part)
}
