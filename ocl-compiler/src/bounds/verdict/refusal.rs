//! The messages for what cannot be proved.

use crate::bounds::obligation::{Claim, Demand, DemandKind, Obligation};
use crate::contract::Use;
use crate::text::{Problem, Sources};

const GUARD: &str = "a guard such as `if (i >= 0 && i < n)`, a mask such as `i & 255`, or `clamp(i, 0, n - 1)` \
    on the integer index would make it provable";

pub fn divergent_barrier(demand: &Demand) -> Problem {
    Problem::at(
        &demand.at,
        "only some items of a group may reach this barrier",
    )
    .note(
        "a test, loop or `return` before it depends on an item's id, or on a value that is read from memory or may be uninitialised",
    )
    .note("guard the work and not the barrier: `if (i < n) { … } barrier(…);`")
}

/// Says that `demand` depends on `obligation`, whose values may have been read from memory.
pub fn unproved(
    demand: &Demand,
    obligation: &Obligation,
    is_loaded: bool,
    sources: &Sources,
) -> Problem {
    let (problem, subject) = match &demand.kind {
        DemandKind::Access(name, usage) => {
            let access = if *usage == Use::Read { "read" } else { "write" };
            (
                format!("cannot prove that this {access} of `{name}` is in bounds"),
                "the index",
            )
        }
        DemandKind::Barrier => (
            "cannot prove that all items of a group reach this barrier".into(),
            "that",
        ),
        DemandKind::Unset => {
            return Problem::at(
                &demand.at,
                "this variable is read while it is uninitialised",
            )
            .note("a compiler may take such code to be unreachable, and drop the guards before it")
            .note("give it a value where it is declared");
        }
        DemandKind::Stack => {
            return Problem::at(
                &demand.at,
                "the private variables of a work-group would take more than 1 MiB",
            )
            .note("that can overflow the stack of a CPU's driver, so keep them in a buffer");
        }
        DemandKind::Decided => ("cannot prove which way this test goes".into(), "it"),
    };
    let place = sources.location(obligation.at.origin);
    let (why, how) = match &obligation.claim {
        Claim::Inside { size: 0, .. } => (
            format!(
                "{subject} depends on pointers, compared at {place}, that may lie outside their memory"
            ),
            "compare integer indices instead",
        ),
        Claim::Inside { .. } | Claim::Subscript { .. } | Claim::Pixel { .. } if is_loaded => (
            "the index comes from memory, a float or a struct argument, and nothing limits it on both sides"
                .into(),
            GUARD,
        ),
        Claim::Inside { .. } | Claim::Subscript { .. } | Claim::Pixel { .. } => (
            "the range found for the index is one that no ordinary launch fits".into(),
            GUARD,
        ),
        Claim::Aligned { align, .. } => (
            format!("the address may not be divisible by {align}, as its type needs"),
            "`vload` and `vstore` need only the alignment of one element; a mask such as `offset & ~3` proves more",
        ),
        Claim::NotNull(_) => (
            "the pointer may be null".into(),
            "a guard such as `if (p)`, before any arithmetic on it, would make it provable",
        ),
        Claim::Confined(_) => (
            "the coordinates are floats, and the sampler neither clamps nor repeats them".into(),
            "use `CLK_ADDRESS_CLAMP_TO_EDGE`, or integer coordinates behind a guard",
        ),
        Claim::Within(_, _, what) => (
            format!("{subject} depends on {what} at {place}, which may overflow its range"),
            "guard or mask the operands first, or compute in an unsigned type and then guard or mask the result",
        ),
        Claim::NoWrap(..) => (
            format!("{subject} depends on the loop at {place}, whose counter may wrap around"),
            GUARD,
        ),
        Claim::Divisible(_) => (
            format!("{subject} depends on a division at {place} whose divisor may be 0"),
            "a guard such as `if (d > 0)`, or `max(d, 1)`, would make it provable",
        ),
        Claim::Initialised(name) => (
            format!("{subject} depends on `{name}` from {place}, which may be uninitialised"),
            "give it a value where it is declared; a guard or a mask does not help",
        ),
        Claim::NarrowFloat => (
            format!(
                "{subject} depends on a float converted at {place}, and compilers do not cut one \
                 that is too large down to the narrow type"
            ),
            "use `convert_uchar_sat` or its kin, or convert to `int` first",
        ),
        Claim::NoPadding => (
            format!("{subject} depends on bytes used at {place} that may be padding, which has no value"),
            "name the member or the lane, with no cast or union between",
        ),
        Claim::PlainBool => (
            format!(
                "{subject} depends on a `bool` read at {place}, whose byte may be neither 0 nor 1"
            ),
            "store it as a `uchar`, and guard or mask that",
        ),
    };
    Problem::at(&demand.at, problem).note(why).note(how)
}
