//! From what a caller asks for to the range that the driver gets, by the rules of the kernel's contract.

use std::fmt::{self, Write};

use ocl_core_ext_syntax::contract::{Contract, Expr, Fact, Facts, Op, Role, Rounding, WorkSize};

use super::bind;
use super::choice::{self, Freedom};
use super::sizes::{Global, LocalChoice, Request};
use crate::device::DeviceInfo;
use crate::driver::{Error, Range, Result};
use crate::program::Limits;

/// A launch that passed every check.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// With the global size rounded.
    pub range: Range,
    /// The global size before rounding.
    pub asked: [usize; 3],
    pub entry: Entry,
}

impl Plan {
    /// The last argument of the guard that it goes to.
    #[inline]
    pub fn guard_argument(&self) -> [u64; 4] {
        let lane = |axis: usize| {
            let (size, offset) = (self.asked[axis] as u64, self.range.offset[axis] as u64);
            match self.entry {
                Entry::Guard => (offset + size) << 32 | size,
                _ => size,
            }
        };
        [lane(0), lane(1), lane(2), 0]
    }
}

/// Which of the driver's kernels a launch goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    /// The user's own.
    Plain,
    /// The guard that holds back added items.
    Guard,
    /// The guard of a second build, for ids past 32 bits or added items on an axis that the first leaves out.
    FullGuard,
}

pub(super) struct Planner<'a> {
    pub contract: &'a Contract,
    pub device: &'a DeviceInfo,
    pub limits: &'a Limits,
    /// One per parameter. Those of computed parameters are written here.
    pub params: &'a mut [Fact],
    pub scratch: &'a mut [i128],
}

/// The range that annotations see before there is one.
const NO_RANGE: Range = Range {
    rank: 1,
    offset: [0; 3],
    global: [1; 3],
    local: [1; 3],
};

impl Planner<'_> {
    /// The range asked for, after the parameters that need no work size have been computed.
    #[inline]
    pub fn prepare(&mut self, request: &Request) -> Result<Range> {
        self.compute(false, &NO_RANGE)?;
        self.asked(request)
    }

    /// The plan for a prepared range, or none for a launch with no items.
    #[inline]
    pub fn plan(&mut self, request: &Request, asked: &Range) -> Result<Option<Plan>> {
        let contract = self.contract;
        let given = match request.local {
            LocalChoice::Given(local) => Some(local),
            // The guard keeps a required group to one item.
            _ if request.global == Global::Task => contract
                .required_local
                .filter(|_| contract.rounding == Rounding::Guarded)
                .or(Some([1; 3])),
            LocalChoice::Library | LocalChoice::Tuned => contract.required_local,
        };
        match (given, asked.global.contains(&0)) {
            (Some(local), true) => self.check_local(asked.rank, local).map(|()| None),
            (Some(local), false) => self.with_local(asked, local).map(Some),
            (None, true) => self.require_named_local().map(|()| None),
            (None, false) => self.choose(asked).map(Some),
        }
    }

    fn with_local(&mut self, asked: &Range, local: [usize; 3]) -> Result<Plan> {
        self.check_local(asked.rank, local)?;
        self.complete(Range { local, ..*asked })
    }

    /// The plan with the library's own choice, in the first alternative of `//@ local` that works.
    pub fn choose(&mut self, asked: &Range) -> Result<Plan> {
        self.choose_in(0, asked).or_else(|error| {
            (1..self.contract.local.len())
                .find_map(|alternative| self.choose_in(alternative, asked).ok())
                .ok_or(error)
        })
    }

    fn choose_in(&mut self, alternative: usize, asked: &Range) -> Result<Plan> {
        let freedom = self.freedom(alternative)?;
        let mut budget = choice::budget(self.device, self.limits.max_group, asked.global);
        let mut attempt = |budget| {
            let local = choice::shape(self.device, asked.global, freedom, budget);
            self.with_local(asked, local)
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
        self.complete(Range { local, ..*asked }).ok()
    }

    /// The sizes that give one result: any, unless the kernel can tell them apart.
    pub fn alternatives(&self) -> impl Iterator<Item = Freedom> {
        let contract = self.contract;
        let shows_group = |op: &Op| matches!(op, Op::Work(WorkSize::Local | WorkSize::Groups, _));
        let is_told = (contract.computed.iter()).any(|each| each.value.ops.iter().any(shows_group));
        let any = (!contract.rounding.is_grouped() && !is_told)
            .then(|| Freedom::any(contract.rounding.is_exact()));
        let named = (0..contract.local.len()).filter_map(|index| self.freedom(index).ok());
        any.into_iter().chain(named)
    }

    /// The range asked for, which lies within the annotated one. Its local size means nothing yet.
    #[inline]
    fn asked(&self, request: &Request) -> Result<Range> {
        let contract = self.contract;
        let mut limit = [1; 3];
        for (size, expr) in limit.iter_mut().zip(&*contract.global) {
            *size = self.size(expr, "global")?;
        }
        let (rank, global) = match request.global {
            Global::Given(axes) => (axes.rank, axes.values),
            Global::Annotated if contract.global.is_empty() => {
                return Err(self.refuse(format_args!("has no `//@ global` to take its sizes from")));
            }
            Global::Annotated => (contract.global.len(), limit),
            Global::Task => {
                let required = contract
                    .required_local
                    .and_then(|local| local.iter().rposition(|&size| size > 1));
                let rank = contract.rank.or(request.offset.map(|axes| axes.rank));
                (rank.unwrap_or(required.map_or(1, |axis| axis + 1)), [1; 3])
            }
        };
        if let Some(wanted) = contract.rank.filter(|&wanted| wanted != rank) {
            return Err(self.refuse(format_args!(
                "has {wanted} dimension(s), but the launch has {rank}"
            )));
        }
        let offset = match request.offset {
            Some(axes) if axes.rank != rank => {
                return Err(self.refuse(format_args!(
                    "is launched in {rank} dimension(s), but the offset has {}",
                    axes.rank
                )));
            }
            offset => offset.map_or([0; 3], |axes| axes.values),
        };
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
        Ok(Range {
            rank,
            offset,
            global,
            local: [1; 3],
        })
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
        for (size, expr) in fixed
            .iter_mut()
            .zip(shape.into_iter().flat_map(|shape| shape.iter()))
        {
            *size = expr
                .as_ref()
                .map(|expr| self.size(expr, "local"))
                .transpose()?;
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

    /// The kernel's own limit is left to the driver, since NVIDIA states one far below what works.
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
        let too_wide = (0..rank).any(|axis| local[axis] > device.max_work_item_sizes[axis]);
        if too_wide || local.into_iter().fold(1, usize::saturating_mul) > device.max_work_group_size
        {
            return Err(self.refuse(format_args!(
                "cannot have the local size {shown:?}: {} allows {} items in a group, and {:?} along the axes",
                device.name, device.max_work_group_size, &device.max_work_item_sizes[..rank],
            )));
        }
        Ok(())
    }

    /// Rounds a range that has its local size, and checks every rule that depends on the sizes.
    fn complete(&mut self, asked: Range) -> Result<Plan> {
        let contract = self.contract;
        let (global, local) = (&asked.global[..asked.rank], &asked.local[..asked.rank]);
        let greatest = usize::MAX >> usize::BITS.saturating_sub(self.device.address_bits);
        let mut range = asked;
        for axis in 0..asked.rank {
            let fits = |size: &usize| {
                size.checked_add(asked.offset[axis])
                    .is_some_and(|end| end <= greatest)
            };
            range.global[axis] = round_up(global[axis], local[axis]).filter(fits).ok_or_else(|| {
                self.refuse(format_args!(
                    "overflows the device's `size_t` when {global:?} from offset {:?} is rounded up to {local:?}",
                    &asked.offset[..asked.rank]
                ))
            })?;
        }
        if asked
            .offset
            .iter()
            .any(|&offset| offset > self.device.max_offset)
        {
            return Err(self.refuse(format_args!(
                "cannot start at the offset {:?}: {} takes at most {}",
                &asked.offset[..asked.rank],
                self.device.name,
                self.device.max_offset
            )));
        }
        if range
            .global
            .into_iter()
            .try_fold(1, usize::checked_mul)
            .is_none()
        {
            return Err(self.refuse(format_args!(
                "overflows `size_t` with the {global:?} items asked for"
            )));
        }
        let rounded = range.global != asked.global;
        if rounded && contract.rounding.is_exact() {
            return Err(self.refuse(format_args!("is `exact`, but the global size {global:?} is no multiple of the local size {local:?}")));
        }

        let seen = if contract.rounding.is_grouped() {
            range
        } else {
            asked
        };
        self.compute(true, &seen)?;
        for condition in contract.requires.iter() {
            if self.evaluate(condition, &seen)? == 0 {
                return Err(self.refuse(format_args!(
                    "requires `{}`{}",
                    condition.text,
                    self.values(", but ", condition, &seen)
                )));
            }
        }
        self.check_local_memory()?;
        if let Some(bounds) = &contract.bounds {
            let outcome = bounds.check(contract, &facts(self.params, &seen), self.scratch);
            outcome.map_err(|violation| Error::invalid(violation.0))?;
        }
        let is_within_guard = |axis: usize| {
            u32::try_from(range.offset[axis] + range.global[axis]).is_ok()
                && (axis < contract.guarded_axes || range.global[axis] == asked.global[axis])
        };
        let entry = match rounded && contract.rounding == Rounding::Guarded {
            false => Entry::Plain,
            true if (0..asked.rank).all(is_within_guard) => Entry::Guard,
            true => Entry::FullGuard,
        };
        Ok(Plan {
            range,
            asked: asked.global,
            entry,
        })
    }

    fn check_local_memory(&self) -> Result<()> {
        let pointers = self.contract.params.iter().zip(&*self.params);
        let given = pointers
            .filter(|(param, _)| matches!(param.role, Role::Local(_)))
            .map(|(_, fact)| fact[1]);
        let needed = given.fold(self.limits.local_memory.into(), i128::saturating_add);
        let (device, available) = (&self.device.name, self.device.local_memory);
        if needed > available.into() {
            return Err(self.refuse(format_args!(
                "needs {needed} bytes of local memory, but {device} has {available}"
            )));
        }
        Ok(())
    }

    /// Works out the computed parameters that need work sizes, or those that do not.
    #[inline]
    fn compute(&mut self, late: bool, seen: &Range) -> Result<()> {
        let contract = self.contract;
        for computed in contract
            .computed
            .iter()
            .filter(|computed| computed.late == late)
        {
            let (param, expr) = (&contract.params[computed.param], &computed.value);
            let value = self.evaluate(expr, seen)?;
            self.params[computed.param] = match param.role {
                Role::Local(element) if value >= 0 => bind::local_memory(value, element),
                Role::Integer(scalar, _)
                    if scalar
                        .range()
                        .is_some_and(|(min, max)| (min..=max).contains(&value)) =>
                {
                    [value, 0, 0, 0]
                }
                _ => {
                    return Err(self.refuse(format_args!(
                        "computes `{}` as {value}, which does not fit `{}`{}",
                        expr.text,
                        param.declaration,
                        self.values("; ", expr, seen)
                    )));
                }
            };
        }
        Ok(())
    }

    fn size(&self, expr: &Expr, kind: &str) -> Result<usize> {
        let value = self.evaluate(expr, &NO_RANGE)?;
        usize::try_from(value).map_err(|_| {
            let values = self.values("; ", expr, &NO_RANGE);
            self.refuse(format_args!(
                "computes `{}` as {value}, which is no {kind} size{values}",
                expr.text
            ))
        })
    }

    #[inline]
    fn evaluate(&self, expr: &Expr, seen: &Range) -> Result<i128> {
        expr.evaluate(&facts(self.params, seen)).map_err(|fault| {
            self.refuse(format_args!(
                "computes `{}`, which {fault}{}",
                expr.text,
                self.values("; ", expr, seen)
            ))
        })
    }

    /// The values that an expression uses, each once, after `lead`.
    #[cold]
    fn values(&self, lead: &str, expr: &Expr, seen: &Range) -> String {
        let mut text = String::new();
        for (position, op) in expr.ops.iter().enumerate() {
            let (name, value) = match *op {
                _ if expr.ops[..position].contains(op) => continue,
                Op::Param(index, entry) => {
                    (self.entry_name(index, entry), self.params[index][entry])
                }
                Op::Work(size, axis) => (
                    work_size_name(size, axis),
                    size.of(&facts(self.params, seen), axis),
                ),
                _ => continue,
            };
            let separator = if text.is_empty() { lead } else { ", " };
            let _ = write!(text, "{separator}{name} = {value}");
        }
        text
    }

    fn entry_name(&self, index: usize, entry: usize) -> String {
        let param = &self.contract.params[index];
        match param.role {
            Role::Integer(_, 1) => param.name.to_string(),
            Role::Integer(..) => format!("{}.{}", param.name, ["x", "y", "z", "w"][entry]),
            Role::Image => format!(
                "{}({})",
                ["width", "height", "depth", ""][entry],
                param.name
            ),
            _ => format!("len({})", param.name),
        }
    }

    #[cold]
    fn refuse(&self, why: fmt::Arguments<'_>) -> Error {
        Error::invalid(format_args!("`{}` {why}", self.contract.name))
    }
}

#[inline]
fn round_up(size: usize, step: usize) -> Option<usize> {
    // Most sizes need no division.
    match step.is_power_of_two() {
        true => Some(size.checked_add(step - 1)? & !(step - 1)),
        false => size.checked_next_multiple_of(step),
    }
}

fn facts<'a>(params: &'a [Fact], seen: &Range) -> Facts<'a> {
    Facts {
        params,
        rank: seen.rank,
        offset: seen.offset,
        global: seen.global,
        local: seen.local,
    }
}

fn work_size_name(size: WorkSize, axis: usize) -> String {
    match size {
        WorkSize::Global => format!("get_global_size({axis})"),
        WorkSize::Local => format!("get_local_size({axis})"),
        WorkSize::Groups => format!("get_num_groups({axis})"),
        WorkSize::Offset => format!("get_global_offset({axis})"),
        WorkSize::Rank => "get_work_dim()".into(),
    }
}
