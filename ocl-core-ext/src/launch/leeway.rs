//! Which other global sizes a plan can take without being made again.

use super::far::max_near_size;
use super::plan::{Leeway, Plan};
use super::planner::Planner;
use super::request::{LocalChoice, Sizes};

impl Planner<'_> {
    /// That of a complete plan. A local size that the library chose serves an eighth more or less, unless the kernel can tell.
    #[inline(always)]
    pub fn leeway(&self, sizes: &Sizes, plan: &Plan) -> Leeway {
        let (contract, range) = (self.contract, &plan.range);
        let entries = [self.entry(false), self.entry(true)];
        let near = [0, 1, 2].map(|axis| max_near_size(self.device, range, axis));
        let is_narrow = |axis: usize| near[axis].is_some_and(|most| range.global[axis] <= most);
        let is_given = matches!(sizes.local, LocalChoice::Given(_));
        // Any other size was fitted to the very width.
        let is_general = || range.local.iter().all(|size| size.is_power_of_two());
        if !(is_given || (sizes.local == LocalChoice::Library && is_general() && !self.can_tell()))
            || plan.variant.is_some()
            || !entries.contains(&plan.entry)
            || !contract.variants.can_be_rebuilt
            || !(0..3).all(is_narrow)
        {
            return Leeway::NONE;
        }
        let along = |axis: usize| {
            let end = range.offset[axis] + near[axis].unwrap_or(0);
            let mut last = end.saturating_sub(range.local[axis]);
            if axis < contract.global.len() {
                last = last.min(self.evaluator.global(axis).unwrap_or(0));
            }
            let (own, most) = (plan.asked[axis], last.saturating_sub(range.offset[axis]));
            match is_given {
                true => [1, most + 1],
                false => [own - own / 8, most.min(own.saturating_add(own / 8)) + 1],
            }
            .map(|size| size as u32)
        };
        Leeway {
            sizes: [0, 1, 2].map(along),
            rounded_axes: if contract.rounding.is_exact() {
                0
            } else {
                contract.guarded_axes as u8
            },
            entries,
            is_grouped: contract.rounding.is_grouped(),
        }
    }
}
