//! From what a caller asks for to the range that the driver gets, by the rules of the kernel's contract.

use std::fmt;

use ocl_core_ext_compiler::contract::{
    Contract, Evaluator, NdRange, Rounding, Specialisation, Violation, WorkSize,
};

use super::far::is_far;
use super::plan::{Plan, items, round_up};
use super::request::{Global, LocalChoice, Sizes};
use crate::device::DeviceInfo;
use crate::driver::{Error, Quirk, Range, Result};
use crate::program::{EntryPoint, Limits};
use crate::tuning::heuristic::{self, Freedom};

pub(super) struct Planner<'a> {
    pub contract: &'a Contract,
    pub device: &'a DeviceInfo,
    pub limits: &'a Limits,
    pub evaluator: &'a mut Evaluator,
    pub doubt: Doubt,
    /// Whether the launch may take the entry for buffers that lie apart.
    pub is_apart: bool,
}

/// What has become of the bounds of a checked kernel in the plans so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    None,
    /// One was refused for its bounds alone.
    Raised,
    /// A plan that fails them is taken all the same, and goes to the general entry.
    Waived,
}

impl Planner<'_> {
    /// Computes the parameters that need no work size, and writes the range asked for.
    #[inline(always)]
    pub fn prepare(&mut self, sizes: &Sizes, asked: &mut Range) -> Result<()> {
        self.evaluator
            .prepare()
            .map_err(|violation| self.violated(violation))?;
        self.ask(sizes, asked)
    }

    /// The local size of a request that leaves no choice.
    #[inline(always)]
    fn given_local(&self, sizes: &Sizes) -> Option<[usize; 3]> {
        let contract = self.contract;
        match (sizes.local, sizes.global) {
            (LocalChoice::Given(local) | LocalChoice::Forced(local, _), _) => Some(local),
            // The guard keeps a required group to one item.
            (_, Global::Task) => contract
                .required_local
                .filter(|_| contract.rounding == Rounding::Guarded)
                .or(Some([1; 3])),
            (LocalChoice::Library | LocalChoice::Tuned, _) => contract.required_local,
        }
    }

    /// Refuses a launch with no items that would be wrong with any.
    pub fn check_empty(&self, sizes: &Sizes, rank: usize) -> Result<()> {
        match self.given_local(sizes) {
            Some(local) => self.check_local(rank, local),
            None => self.require_named_local(),
        }
    }

    /// Completes a plan whose range is prepared and has items.
    #[inline(always)]
    pub fn plan(&mut self, sizes: &Sizes, plan: &mut Plan) -> Result<()> {
        match self.given_local(sizes) {
            Some(local) => {
                self.check_local(plan.range.rank, local)?;
                plan.range.local = local;
                self.complete(plan)
            }
            None => self.choose(&plan.range).map(|chosen| *plan = chosen),
        }
    }

    fn with_local(&mut self, asked: &Range, local: [usize; 3], most: usize) -> Result<Plan> {
        self.check_local(asked.rank, local)?;
        if items(local) > most {
            return Err(self.refuse(format_args!(
                "has too much private memory for groups of more than {most} items"
            )));
        }
        let mut plan = Plan::ONE_ITEM;
        plan.range = Range { local, ..*asked };
        self.complete(&mut plan).map(|()| plan)
    }

    /// The plan with the library's own choice. It outgrows a CPU's stack only as far as the rules demand.
    fn choose(&mut self, asked: &Range) -> Result<Plan> {
        let mut most = self.limits.max_stack_group;
        loop {
            match self.choose_up_to(most, asked) {
                Err(_) if most < self.limits.max_asked_group => most *= 2,
                outcome => return outcome,
            }
        }
    }

    /// The plan in the first alternative of `//@ local` that works with at most so many items in a group.
    fn choose_up_to(&mut self, most: usize, asked: &Range) -> Result<Plan> {
        self.choose_in(0, most, asked).or_else(|error| {
            (1..self.contract.local.len())
                .find_map(|alternative| self.choose_in(alternative, most, asked).ok())
                .ok_or(error)
        })
    }

    fn choose_in(&mut self, alternative: usize, most: usize, asked: &Range) -> Result<Plan> {
        let freedom = self.freedom(alternative)?;
        let most = most.min(self.limits.max_asked_group);
        let mut budget =
            heuristic::budget(self.device, most.min(self.limits.max_group), asked.global);
        let mut attempt = |budget| {
            let local = heuristic::shape(self.device, asked.global, freedom, (budget, most));
            self.with_local(asked, local, most)
        };
        // A smaller group may meet a rule, or fit the local memory, where the best does not.
        let best = attempt(budget);
        while best.is_err() && budget > 1 && freedom.fixed[..asked.rank].contains(&None) {
            budget /= 2;
            if let Ok(plan) = attempt(budget) {
                return Ok(plan);
            }
        }
        best
    }

    /// The plan with a local size from the tuner, if it cannot change the result and passes every rule.
    pub fn follow(&mut self, asked: &Range, wish: [usize; 3]) -> Option<Plan> {
        self.check_local(asked.rank, wish).ok()?;
        let freedom = self.alternatives().find(|freedom| freedom.admits(wish))?;
        let mut local = freedom.fit(asked.global, wish);
        local[asked.rank..].fill(1);
        self.with_local(asked, local, self.limits.max_stack_group)
            .ok()
    }

    /// Sends a complete plan to the variant with this index, unless its ids or its private memory are too much for that.
    pub fn vary(&self, mut plan: Plan, variant: &Specialisation, index: usize) -> Option<Plan> {
        if matches!(plan.entry, EntryPoint::FullGuard | EntryPoint::General) {
            return None;
        }
        let (along, count) = variant.tiling.map_or((0, 1), |own| (own.axis(), own.items));
        let range = &mut plan.range;
        range.global[along] = round_up(range.global[along].div_ceil(count), range.local[along])?;
        for axis in 0..3 {
            let ids = range.global[axis].checked_mul(if axis == along { count } else { 1 })?;
            ids.checked_add(range.offset[axis])
                .filter(|&end| end <= self.device.max_narrow_end)?;
        }
        if is_far(self.device, range) {
            return None;
        }
        // Each copy of the kernel in it may have variables of its own.
        let copies = variant.tiling.map_or(1, |_| count + 1);
        (items(range.local).saturating_mul(copies) <= self.limits.max_stack_group).then_some(Plan {
            entry: EntryPoint::Guard,
            variant: Some(index),
            ..plan
        })
    }

    /// Whether the kernel's result may depend on its local size.
    pub fn can_tell(&self) -> bool {
        let shows_group = |size| matches!(size, WorkSize::Local | WorkSize::Groups);
        let mut computed = self.contract.computed.iter();
        self.contract.rounding.is_grouped()
            || computed.any(|each| each.value.work_sizes().any(shows_group))
    }

    /// The sizes that give one result: any, unless the kernel can tell them apart.
    pub fn alternatives(&self) -> impl Iterator<Item = Freedom> {
        let contract = self.contract;
        let any = Freedom::any(contract.rounding.is_exact());
        let required = contract.required_local.map(|local| Freedom {
            fixed: local.map(Some),
            ..any
        });
        let any = (!self.can_tell()).then_some(any);
        let named = (0..contract.local.len()).filter_map(|index| self.freedom(index).ok());
        required
            .or(any)
            .into_iter()
            .chain(named.filter(move |_| required.is_none()))
    }

    /// Writes the range asked for, which lies within the annotated one. Its local size means nothing yet.
    #[inline(always)]
    fn ask(&self, sizes: &Sizes, asked: &mut Range) -> Result<()> {
        let contract = self.contract;
        let mut limit = [1; 3];
        for (axis, size) in limit.iter_mut().enumerate().take(contract.global.len()) {
            *size = self
                .evaluator
                .global(axis)
                .map_err(|violation| self.violated(violation))?;
        }
        let (rank, global) = match sizes.global {
            Global::Given(axes) => (axes.rank, axes.values),
            Global::Annotated if contract.global.is_empty() => {
                return Err(self.refuse(format_args!("has no `//@ global` to take its sizes from")));
            }
            Global::Annotated => (contract.global.len(), limit),
            Global::Task => {
                let required = contract
                    .required_local
                    .and_then(|local| local.iter().rposition(|&size| size > 1));
                let rank = (contract.rank).or(Some(sizes.offset.rank).filter(|&rank| rank > 0));
                (rank.unwrap_or(required.map_or(1, |axis| axis + 1)), [1; 3])
            }
        };
        if let Some(wanted) = contract.rank.filter(|&wanted| wanted != rank) {
            return Err(self.refuse(format_args!(
                "has {wanted} dimension(s), but the launch has {rank}"
            )));
        }
        let (offset, given) = (sizes.offset.values, sizes.offset.rank);
        if given != 0 && given != rank {
            return Err(self.refuse(format_args!(
                "is launched in {rank} dimension(s), but the offset has {given}"
            )));
        }
        let beyond = |axis: usize| {
            offset[axis]
                .checked_add(global[axis])
                .is_none_or(|end| end > limit[axis])
        };
        if !contract.global.is_empty() && !global.contains(&0) && (0..rank).any(beyond) {
            let written: Vec<_> = contract.global.iter().map(|expr| &*expr.text).collect();
            let from = if offset == [0; 3] {
                String::new()
            } else {
                format!(" from offset {:?}", &offset[..rank])
            };
            return Err(self.refuse(format_args!(
                "is limited to `global = [{}]`, which is {:?}, but the launch has {:?}{from}",
                written.join(", "),
                &limit[..rank],
                &global[..rank],
            )));
        }
        (asked.rank, asked.offset, asked.global) = (rank, offset, global);
        Ok(())
    }

    fn require_named_local(&self) -> Result<()> {
        if self.contract.rounding.is_grouped() && self.contract.local.is_empty() {
            return Err(self.refuse(format_args!(
                "looks at its work-group, so the library does not guess its local size; give one, \
                 or name it with `//@ local = […]` or `reqd_work_group_size`"
            )));
        }
        Ok(())
    }

    /// What one alternative of `//@ local`, or the lack of any, leaves to the library.
    fn freedom(&self, alternative: usize) -> Result<Freedom> {
        self.require_named_local()?;
        let shape = self.contract.local.get(alternative);
        let mut fixed = [None; 3];
        for (axis, size) in fixed.iter_mut().enumerate() {
            *size = self
                .evaluator
                .local(alternative, axis)
                .map_err(|violation| self.violated(violation))?;
            if *size == Some(0) {
                return Err(self.refuse(format_args!("has a local size of 0 by its `//@ local`")));
            }
        }
        Ok(Freedom {
            fixed,
            divides: self.contract.rounding.is_exact(),
            power_of_two: shape.is_some(),
        })
    }

    #[inline(always)]
    fn check_local(&self, rank: usize, local: [usize; 3]) -> Result<()> {
        let (device, shown) = (self.device, &local[..rank]);
        if let Some(required) = self.contract.required_local {
            if required[rank..].iter().any(|&size| size != 1) {
                return Err(self.refuse(format_args!(
                    "requires the local size {required:?}, but the launch has {rank} dimension(s)"
                )));
            }
            if required != local {
                return Err(self.refuse(format_args!(
                    "requires the local size {:?}, but the launch has {shown:?}",
                    &required[..rank]
                )));
            }
        }
        if local.contains(&0) {
            return Err(self.refuse(format_args!(
                "cannot have the local size {shown:?}: a group has at least one item"
            )));
        }
        // An axis past the rank has 1, which every device allows.
        let widest = &device.max_work_item_sizes;
        let too_wide = local[0] > widest[0] || local[1] > widest[1] || local[2] > widest[2];
        if too_wide || items(local) > self.limits.max_asked_group {
            return Err(self.refuse(format_args!(
                "cannot have the local size {shown:?}: {} allows {} items in a group, and {:?} along the axes",
                device.name, device.max_work_group_size, &device.max_work_item_sizes[..rank],
            )));
        }
        Ok(())
    }

    /// Rounds a range that has its local size, and checks every rule that depends on the sizes.
    #[inline(always)]
    fn complete(&mut self, plan: &mut Plan) -> Result<()> {
        let contract = self.contract;
        let Range {
            rank,
            offset,
            global,
            local,
        } = plan.range;
        let greatest = usize::MAX >> usize::BITS.saturating_sub(self.device.address_bits);
        let (mut rounded, mut items) = ([1; 3], Some(1usize));
        let (mut is_rounded, mut is_within_guard) = (false, contract.variants.can_be_rebuilt);
        for axis in 0..rank.min(3) {
            let size = round_up(global[axis], local[axis]);
            let end = size.and_then(|size| size.checked_add(offset[axis]));
            let (Some(size), Some(end)) = (size, end.filter(|&end| end <= greatest)) else {
                return Err(self.misfit(&plan.range, Misfit::Rounded));
            };
            if offset[axis] > self.device.max_offset {
                return Err(self.misfit(&plan.range, Misfit::Offset));
            }
            rounded[axis] = size;
            items = items.and_then(|items| items.checked_mul(size));
            is_rounded |= size != global[axis];
            is_within_guard &= end <= self.device.max_narrow_end
                && (axis < contract.guarded_axes || size == global[axis]);
        }
        if items.is_none_or(|items| u32::try_from(items).is_err()) {
            self.check_count(&plan.range, items)?;
        }
        if is_rounded && contract.rounding.is_exact() {
            return Err(self.misfit(&plan.range, Misfit::Exact));
        }
        (plan.asked, plan.variant) = (global, None);
        plan.entry = match self.entry(is_rounded) {
            EntryPoint::Guard | EntryPoint::ApartGuard if !is_within_guard => EntryPoint::FullGuard,
            entry => entry,
        };
        // The rules are about the range that the kernel sees.
        if contract.rounding.is_grouped() {
            plan.range.global = rounded;
        }
        self.check_rules(&plan.range, &mut plan.entry)?;
        plan.range.global = rounded;
        Ok(())
    }

    /// The entry for a range that the usual guard can test.
    #[inline(always)]
    pub fn entry(&self, is_rounded: bool) -> EntryPoint {
        let contract = self.contract;
        match (is_rounded && contract.rounding == Rounding::Guarded) || contract.checks.is_some() {
            false if self.is_apart => EntryPoint::Apart,
            false => EntryPoint::Plain,
            true if self.is_apart => EntryPoint::ApartGuard,
            true => EntryPoint::Guard,
        }
    }

    /// Checks every rule that depends on the sizes, as the kernel will see them.
    #[inline(always)]
    fn check_rules(&mut self, seen: &Range, entry: &mut EntryPoint) -> Result<()> {
        let Range {
            rank,
            offset,
            global,
            local,
        } = *seen;
        let verdict = self.evaluator.check(&NdRange {
            rank,
            offset,
            global,
            local,
        });
        if let Err(violation) = verdict {
            *entry = self.waive(violation)?;
        }
        let needed = (self.evaluator.local_bytes()).saturating_add(self.limits.local_memory.into());
        let (device, available) = (&self.device.name, self.device.local_memory);
        if needed > available.into() {
            return Err(self.refuse(format_args!(
                "needs {needed} bytes of local memory, but {device} has {available}"
            )));
        }
        Ok(())
    }

    #[cold]
    fn waive(&mut self, violation: Violation) -> Result<EntryPoint> {
        match (violation, self.doubt) {
            (Violation::Bounds(_), Doubt::Waived) => {
                self.evaluator.waive();
                return Ok(EntryPoint::General);
            }
            (Violation::Bounds(_), _) => self.doubt = Doubt::Raised,
            _ => {}
        }
        Err(self.violated(violation))
    }

    #[cold]
    fn violated(&self, violation: Violation) -> Error {
        Error::invalid(self.evaluator.explain(self.contract, violation))
    }

    #[cold]
    fn refuse(&self, why: fmt::Arguments<'_>) -> Error {
        Error::invalid(format_args!("`{}` {why}", self.contract.name))
    }

    /// Refuses a range whose `items`, after rounding, are too many.
    #[cold]
    fn check_count(&self, asked: &Range, items: Option<usize>) -> Result<()> {
        let items = items.ok_or_else(|| self.misfit(asked, Misfit::Items))?;
        let groups = items / asked.local.iter().product::<usize>();
        let along = |axis: usize| asked.global[axis].div_ceil(asked.local[axis]);
        let counts = [
            (Quirk::GroupsIn32Bits, groups),
            (
                Quirk::GroupIdsIn32Bits,
                along(0).max(along(1)).max(along(2)),
            ),
        ];
        if (counts.iter())
            .any(|&(quirk, count)| self.device.quirks.has(quirk) && u32::try_from(count).is_err())
        {
            return Err(self.misfit(asked, Misfit::Groups));
        }
        Ok(())
    }

    #[cold]
    fn misfit(&self, asked: &Range, why: Misfit) -> Error {
        let [offset, global, local] =
            [&asked.offset, &asked.global, &asked.local].map(|axes| &axes[..asked.rank]);
        match why {
            Misfit::Rounded => self.refuse(format_args!(
                "overflows the device's `size_t` when {global:?} from offset {offset:?} is rounded up to {local:?}"
            )),
            Misfit::Offset => self.refuse(format_args!(
                "cannot start at the offset {offset:?}: {} takes at most {}",
                self.device.name, self.device.max_offset
            )),
            Misfit::Items => self.refuse(format_args!(
                "overflows `size_t` with the {global:?} items asked for"
            )),
            Misfit::Groups => self.refuse(format_args!(
                "cannot run {global:?} items in groups of {local:?}: {} takes at most {} groups",
                self.device.name,
                u32::MAX
            )),
            Misfit::Exact => self.refuse(format_args!(
                "is `exact`, but the global size {global:?} is no multiple of the local size {local:?}"
            )),
        }
    }
}

/// Why a range cannot be rounded and launched.
enum Misfit {
    Rounded,
    Offset,
    Items,
    Groups,
    Exact,
}
