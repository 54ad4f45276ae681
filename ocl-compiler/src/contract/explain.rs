//! The words for a rule that a launch does not meet.

use std::fmt::Write;

use super::bounds::{Bounds, Check, Subject};
use super::evaluator::Evaluator;
use super::expr::Expr;
use super::facts::{Property, WorkSize};
use super::kernel::Contract;
use super::link::Violation;
use super::param::Role;
use super::step::{Calc, Step};

impl Evaluator {
    /// A whole sentence on the violation that the last call returned.
    #[cold]
    pub fn explain(&self, contract: &Contract, violation: Violation) -> String {
        let kernel = &contract.name;
        let (expr, unfit) = match violation {
            Violation::Ids { axis, end } => {
                return format!(
                    "`{kernel}` would run ids up to {end} along axis {axis}, but a checked kernel's stay below 2^48"
                );
            }
            Violation::Stack(bytes) => {
                let at = contract
                    .bounds
                    .as_ref()
                    .map_or("", |bounds| &bounds.largest_private);
                return format!(
                    "a work-group of `{kernel}` needs {bytes} bytes for private variables such as that at {at}, but a CPU's stack is sure of only {}; use smaller groups",
                    Bounds::MAX_PRIVATE_BYTES
                );
            }
            Violation::SubGroup(size) => {
                return format!(
                    "`{kernel}` has sub-groups of {size} items, and PoCL overruns its memory if one is not full; use work-groups with a multiple of {size} items"
                );
            }
            Violation::Bounds(index) => {
                let mut checks = contract.bounds.iter().flat_map(|bounds| &*bounds.checks);
                return checks
                    .nth(index)
                    .zip(self.tested_values(violation))
                    .map_or_else(String::new, |(check, values)| {
                        out_of_bounds(kernel, check, values)
                    });
            }
            Violation::Requires(index) => (&contract.requires[index], None),
            Violation::Computed(index) => {
                let computed = &contract.computed[index];
                let declaration = contract.declaration(computed.param);
                (
                    &computed.value,
                    Some(format!("does not fit `{declaration}`")),
                )
            }
            Violation::Global { axis } => {
                (&contract.global[axis], Some("is no global size".into()))
            }
            Violation::Local { alternative, axis } => match &contract.local[alternative][axis] {
                Some(expr) => (expr, Some("is no local size".into())),
                None => return String::new(),
            },
        };
        let (text, values) = (
            &expr.text,
            expr.values(
                |index, property| self.property(index, property),
                |size, axis| self.range().size(size, axis),
            ),
        );
        let inputs = |lead| inputs(contract, expr, &values, lead);
        match (expr.outcome(&values), unfit) {
            (Err(fault), _) => format!(
                "`{kernel}` computes `{text}`, which {fault}{}",
                inputs("; ")
            ),
            (Ok(value), Some(unfit)) => {
                format!(
                    "`{kernel}` computes `{text}` as {value}, which {unfit}{}",
                    inputs("; ")
                )
            }
            (Ok(_), None) => format!("`{kernel}` requires `{text}`{}", inputs(", but ")),
        }
    }
}

/// The inputs that an expression uses, each once and with its value, after `lead`.
fn inputs(contract: &Contract, expr: &Expr, values: &[i128], lead: &str) -> String {
    let mut text = String::new();
    for (slot, step) in expr.steps.iter().enumerate() {
        let name = match *step {
            Step::Param(index, property) => property_name(contract.input(index), property),
            Step::Work(size, axis) => work_size_name(size, axis),
            _ => continue,
        };
        if !expr.steps[..slot].contains(step) {
            let separator = if text.is_empty() { lead } else { ", " };
            let _ = write!(text, "{separator}{name} = {}", values[slot]);
        }
    }
    text
}

fn property_name((name, role): (&str, Role), property: Property) -> String {
    match (property, role) {
        (_, Role::Integer(_, 1)) => name.to_string(),
        (Property::Lane(lane), _) => format!("{name}.{}", ["x", "y", "z", "w"][lane]),
        (Property::Extent(axis), _) => format!("{}({name})", ["width", "height", "depth"][axis]),
        _ => format!("len({name})"),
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

pub(super) fn out_of_bounds(
    kernel: &str,
    check: &Check,
    [_, low, high, min, max]: [i128; 5],
) -> String {
    let Check { name, at, .. } = check;
    let show = |value: i128| match value {
        Step::UNKNOWN => String::new(),
        _ => value.to_string(),
    };
    match check.subject {
        Subject::Memory(usage, element) => {
            let element = element as i128;
            let first = show(Calc::Floor.apply(low, element));
            let end = show(Calc::Floor.apply(Calc::Add.apply(high, element - 1), element));
            let len = max / element;
            let plural = if len == 1 { "" } else { "s" };
            format!(
                "`{kernel}` {usage} `{name}[{first}..{end}]` at {at}, but `{name}` has {len} element{plural}"
            )
        }
        Subject::Alignment(usage, align) => format!(
            "`{kernel}` {usage} `{name}` at {at} in a way that needs an address divisible by {align}, \
                 but with these arguments it may only be divisible by {}",
            1 << high.trailing_zeros().min(30)
        ),
        Subject::Pixels(usage, axis) => format!(
            "`{kernel}` {usage} the image `{name}` with {} in {}..{} at {at}, but its {} is {max}",
            ["x", "y", "z"][axis],
            show(low),
            show(high),
            ["width", "height", "depth"][axis],
        ),
        Subject::Subscript => format!(
            "in `{kernel}`, a subscript of an array within `{name}` at {at} must stay in {min}..={max}, but with these arguments it spans {}..={}",
            show(low),
            show(high)
        ),
        Subject::Value => format!(
            "in `{kernel}`, {name} at {at} must stay in {min}..={max}, but with these arguments it spans {}..={}",
            show(low),
            show(high)
        ),
        Subject::Fault => format!("with these arguments `{kernel}` may {name} at {at}"),
    }
}
