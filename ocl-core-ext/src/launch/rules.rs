//! A kernel's annotations and bounds at a launch: their values, and the words where one does not hold.

use std::fmt::{self, Write};

use ocl_core_ext_compiler::contract::{Expr, Fact, Facts, Op, Role, WorkSize};

use super::bind;
use super::plan::{Plan, Planner};
use crate::driver::{Error, Range, Result};

/// The range that annotations see before there is one.
pub(super) const NO_RANGE: Range = Plan::ONE_ITEM.range;

impl Planner<'_> {
    /// Checks every rule that depends on the sizes, as the kernel will see them.
    #[inline(always)]
    pub(super) fn check_rules(&mut self, seen: &Range) -> Result<()> {
        self.compute(true, seen)?;
        if !self
            .checklist
            .passes(self.contract, &facts(self.params, seen))
        {
            return Err(self.broken_rule(seen));
        }
        self.check_local_memory()
    }

    /// Goes through the rules from the start, to name the first that does not hold.
    #[cold]
    fn broken_rule(&self, seen: &Range) -> Error {
        let contract = self.contract;
        for condition in contract.requires.iter() {
            match self.evaluate(condition, seen) {
                Ok(0) => {
                    let values = self.values(", but ", condition, seen);
                    return self.refuse(format_args!("requires `{}`{values}", condition.text));
                }
                Ok(_) => {}
                Err(error) => return error,
            }
        }
        let violation = contract.bounds.as_ref().and_then(|bounds| {
            let scratch = &mut vec![0; bounds.scratch_len()];
            bounds
                .check(contract, &facts(self.params, seen), scratch)
                .err()
        });
        match violation {
            Some(violation) => Error::invalid(violation.0),
            None => self.refuse(format_args!("does not meet its rules")),
        }
    }

    #[inline(always)]
    fn check_local_memory(&self) -> Result<()> {
        let given = self
            .checklist
            .local_pointers()
            .iter()
            .map(|&index| self.params[index][1]);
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
    #[inline(always)]
    pub(super) fn compute(&mut self, late: bool, seen: &Range) -> Result<()> {
        if self.contract.computed.is_empty() {
            return Ok(());
        }
        self.compute_each(late, seen)
    }

    fn compute_each(&mut self, late: bool, seen: &Range) -> Result<()> {
        let contract = self.contract;
        for computed in contract
            .computed
            .iter()
            .filter(|computed| computed.late == late)
        {
            let (param, expr) = (&contract.params[computed.param], &computed.value);
            let value = self.evaluate(expr, seen)?;
            self.checklist.touch(computed.param);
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

    #[inline]
    pub(super) fn size(&self, expr: &Expr, kind: &str) -> Result<usize> {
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
    pub(super) fn refuse(&self, why: fmt::Arguments<'_>) -> Error {
        Error::invalid(format_args!("`{}` {why}", self.contract.name))
    }
}

#[inline]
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
