//! The rule of thumb for a local size, where nothing was measured.

use crate::device::{DeviceInfo, DeviceKind};

/// The items in a group on a CPU. They are few, since PoCL compiles a kernel anew for each local size.
const CPU_STEPS: [usize; 4] = [1024, 64, 8, 1];

/// The sizes that a choice may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Freedom {
    /// The axes that an annotation fixes.
    pub fixed: [Option<usize>; 3],
    /// Whether a free axis must divide the global size.
    pub divides: bool,
    /// Whether a free axis must be a power of two.
    pub power_of_two: bool,
}

impl Freedom {
    /// That of a kernel with no `//@ local`.
    pub fn any(divides: bool) -> Self {
        Self {
            fixed: [None; 3],
            divides,
            power_of_two: false,
        }
    }

    /// Whether a size agrees on the fixed axes.
    pub fn admits(&self, local: [usize; 3]) -> bool {
        (0..3).all(|axis| self.fixed[axis].is_none_or(|fixed| fixed == local[axis]))
    }

    /// The allowed size whose free axes come closest to those of `wish`.
    pub fn fit(&self, global: [usize; 3], wish: [usize; 3]) -> [usize; 3] {
        [0, 1, 2].map(|axis| match self.fixed[axis] {
            Some(fixed) => fixed,
            None if self.divides => along(global[axis], wish[axis], *self),
            None if self.power_of_two => 1 << wish[axis].ilog2(),
            // This is a whole row of another range of the class.
            None if !wish[axis].is_power_of_two()
                && wish[axis].saturating_mul(2) > global[axis] =>
            {
                global[axis]
            }
            None => wish[axis],
        })
    }
}

/// How many items a group should have. It is a power of two.
pub(crate) fn budget(device: &DeviceInfo, kernel_limit: usize, global: [usize; 3]) -> usize {
    let steps: &[usize] = match device.kind {
        DeviceKind::Cpu => &CPU_STEPS,
        _ => &[256, 64, 32],
    };
    // A small range takes small groups, so that every compute unit has some.
    let items = global.into_iter().fold(1, usize::saturating_mul);
    let per_unit = items / (2 * device.compute_units.max(1) as usize);
    let step = steps
        .iter()
        .find(|&&step| step <= per_unit)
        .or(steps.last());
    step.map_or(1, |&step| step.min(1 << kernel_limit.max(1).ilog2()))
}

/// A group of at most `budget` items, unless the fixed axes alone have more, or a row of up to `most` is better.
pub(crate) fn shape(
    device: &DeviceInfo,
    global: [usize; 3],
    freedom: Freedom,
    (budget, most): (usize, usize),
) -> [usize; 3] {
    if let Some(row) = whole_row(device, global, freedom, budget).filter(|row| row[0] <= most) {
        return row;
    }
    let mut local = freedom.fixed.map(|fixed| fixed.unwrap_or(1));
    // A GPU wants rows of a warp's width, stacked so that neighbours in every direction share its
    // cache. A CPU wants long rows to vectorise. What the first pass leaves, the second hands out.
    let first_pass = match device.kind {
        DeviceKind::Cpu => [usize::MAX; 3],
        _ => [32, 8, usize::MAX],
    };
    for limits in [first_pass, [usize::MAX; 3]] {
        for axis in (0..3).filter(|&axis| freedom.fixed[axis].is_none()) {
            let others = (0..3)
                .filter(|&other| other != axis)
                .map(|other| local[other]);
            let room = budget / others.fold(1, usize::saturating_mul);
            let limit = room
                .min(limits[axis])
                .min(device.max_work_item_sizes[axis])
                .max(1);
            local[axis] = along(global[axis], limit, freedom);
        }
    }
    local
}

/// A group for each row needs no guard, which saves a CPU up to a quarter. Only a large range is worth
/// a compilation for its own width.
fn whole_row(
    device: &DeviceInfo,
    global: [usize; 3],
    freedom: Freedom,
    budget: usize,
) -> Option<[usize; 3]> {
    let rows = global[1].saturating_mul(global[2]);
    let widest = device
        .max_work_group_size
        .min(device.max_work_item_sizes[0]);
    let suits = device.kind == DeviceKind::Cpu
        && !freedom.power_of_two
        && budget == CPU_STEPS[0]
        && (64..=widest).contains(&global[0])
        && rows >= 8 * device.compute_units as usize
        && rows.saturating_mul(global[0]) >= 1 << 17;
    suits.then_some([global[0], 1, 1])
}

fn along(global: usize, limit: usize, freedom: Freedom) -> usize {
    let power = 1 << limit.ilog2();
    match (freedom.divides, freedom.power_of_two) {
        (true, true) => power.min(1 << global.trailing_zeros()),
        (true, false) => (1..=limit)
            .rfind(|&size| global.is_multiple_of(size))
            .unwrap_or(1),
        (false, _) => {
            // The widest that adds no more than an eighth, unless it is narrow anyway.
            let wastes_little =
                |&size: &usize| size <= 32 || (size - global % size) % size <= global / 8;
            let widest = power.min(global.checked_next_power_of_two().unwrap_or(power));
            (0..=widest.ilog2())
                .map(|shift| widest >> shift)
                .find(wastes_little)
                .unwrap_or(1)
        }
    }
}
