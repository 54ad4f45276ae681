//! A proof obligation, restated in numbers that the launch fixes.

use std::rc::Rc;

use crate::bounds::obligation::{Claim, Obligation};
use crate::bounds::solve::Solver;
use crate::bounds::symbols::{Interval, Poly};
use crate::contract::{Calc, Subject};
use crate::text::Token;

/// What becomes a [`Check`](crate::contract::Check).
#[derive(Clone)]
pub struct Condition {
    /// The index of its obligation.
    pub obligation: usize,
    pub reach: Poly,
    pub range: [Poly; 2],
    pub limits: [Poly; 2],
    pub subject: Subject,
    pub name: Rc<str>,
    pub at: Token,
}

const ZEROS: [Poly; 2] = [Poly::ZERO, Poly::ZERO];

impl Condition {
    /// The condition under which an obligation holds, or none if it always does.
    pub fn of(index: usize, obligation: &Obligation, solver: &mut Solver<'_>) -> Option<Self> {
        let path = obligation.path;
        let up_to = |most: Poly| [Poly::ZERO, most];
        let ends = |range: Interval| [range.low, range.high].map(Poly::int);
        let mut span = |first: &Poly, len: usize| {
            let [low, high] = solver.range(first, path);
            [low, high + len as i128]
        };
        let mut holds_anywhere = false;
        let (range, limits, subject, name) = match &obligation.claim {
            Claim::Inside {
                memory,
                offset,
                size,
                usage,
            } => {
                let subject = Subject::Memory(*usage, memory.element);
                (
                    span(offset, *size),
                    up_to(memory.bytes.clone()),
                    subject,
                    memory.name.clone(),
                )
            }
            Claim::Subscript { name, index, len } => (
                span(index, 0),
                up_to(Poly::int(*len as i128 - 1)),
                Subject::Subscript,
                name.clone(),
            ),
            Claim::Aligned {
                memory,
                offset,
                align,
                usage,
            } => {
                let within = solver.misalignment(offset, *align as i128);
                holds_anywhere = within == Poly::ZERO
                    && memory.align.as_int().is_none()
                    && *align <= memory.element;
                let formulas = &mut solver.symbols.formulas;
                let start =
                    formulas.apply(Calc::And, &memory.align, &Poly::int(*align as i128 - 1));
                let rest = formulas.apply(Calc::Or, &within, &start);
                (
                    up_to(rest),
                    ZEROS,
                    Subject::Alignment(*usage, *align),
                    memory.name.clone(),
                )
            }
            Claim::Pixel {
                name,
                coordinate,
                axis,
                size,
                excuse,
                usage,
            } => {
                let range = span(coordinate, 1).map(|end| {
                    solver
                        .symbols
                        .formulas
                        .if_negative(&-excuse, &Poly::ZERO, &end)
                });
                (
                    range,
                    up_to(size.clone()),
                    Subject::Pixels(*usage, *axis),
                    name.clone(),
                )
            }
            Claim::NotNull(is_set) => (
                up_to(Poly::int(1) - solver.lower(is_set, path)),
                ZEROS,
                Subject::Fault,
                "use a null pointer".into(),
            ),
            Claim::Confined(confinement) => {
                let name = "read outside an image, since its sampler neither clamps nor repeats,";
                (
                    up_to(Poly::int(1) - confinement),
                    ZEROS,
                    Subject::Fault,
                    name.into(),
                )
            }
            Claim::Within(value, range, what) => {
                (span(value, 0), ends(*range), Subject::Value, (*what).into())
            }
            Claim::NoWrap(value, range) => (
                span(value, 0),
                ends(*range),
                Subject::Value,
                "a variable of the loop".into(),
            ),
            Claim::Divisible(zero) => (
                up_to(solver.reach(*zero) + 1),
                ZEROS,
                Subject::Fault,
                "divide by zero".into(),
            ),
        };
        let never_negative = |poly: Poly| solver.symbols.range(&poly).low >= 0;
        if never_negative(&range[0] - &limits[0]) && never_negative(&limits[1] - &range[1]) {
            return None;
        }
        // One check of a buffer's own alignment serves all its uses.
        let reach = if holds_anywhere {
            Poly::ZERO
        } else {
            solver.reach(path)
        };
        (solver.symbols.range(&reach).high >= 0).then_some(Self {
            obligation: index,
            reach,
            range,
            limits,
            subject,
            name,
            at: obligation.at,
        })
    }

    /// Its reach, range and limits.
    pub fn numbers(&self) -> [&Poly; 5] {
        [
            &self.reach,
            &self.range[0],
            &self.range[1],
            &self.limits[0],
            &self.limits[1],
        ]
    }
}
