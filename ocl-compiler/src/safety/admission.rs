//! Whether a kernel can be checked at all.

use std::collections::BTreeSet;

use super::hazards;
use crate::contract::Bounds;
use crate::device::Inquiry;
use crate::flow::{Coverage, entered_loops, excess_local, nested_truncation, uncovered};
use crate::parse::Function;
use crate::program::Program;
use crate::text::{Problem, Verdict};
use crate::tree::{Assumptions, ItemId, PragmaKind};

/// Why a kernel cannot be checked.
pub(super) enum Rejection {
    /// Some of the code that it reaches is not OpenCL C.
    Mistake(Problem),
    /// Each place in that code that needs `unsafe`.
    Kernel(Vec<Problem>),
    /// No kernel of the program can be.
    Program(Problem),
}

pub(super) struct Admission<'a> {
    program: &'a Program,
    coverage: Coverage<'a>,
    hazard: Result<(), Problem>,
}

impl<'a> Admission<'a> {
    /// `as_written` are the items that `unsafe` kernels bring into the same text.
    pub(super) fn new(program: &'a Program, options: &str, as_written: &BTreeSet<ItemId>) -> Self {
        Self {
            program,
            coverage: Coverage::new(program),
            hazard: hazards::in_program(program, options, as_written),
        }
    }

    /// Looks at a kernel that reaches these items, and whose items need so many bytes of private memory.
    pub(super) fn admit(
        &mut self,
        kernel: &Function,
        reached: &BTreeSet<ItemId>,
        private_bytes: usize,
        inquiry: &mut Inquiry,
    ) -> Result<(), Rejection> {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let facts = || reached.iter().map(|item| &typing.items[item.0]);
        let found = |verdict| {
            facts()
                .flat_map(|facts| &facts.problems)
                .filter(move |problem| problem.verdict == verdict)
                .cloned()
        };
        if let Some(mistake) = found(Verdict::Invalid).next() {
            return Err(Rejection::Mistake(mistake));
        }
        self.hazard.clone().map_err(Rejection::Program)?;

        // The printer leaves such a pragma out, though it would change what follows it.
        let last = reached.last().map_or(0, |&item| tree[item].pragmas.end);
        let potent = tree.pragmas[..last]
            .iter()
            .find(|pragma| pragma.kind == PragmaKind::Potent);
        let mut problems = Vec::from_iter(
            potent.map(|pragma| uncovered(&pragma.at, &format!("`#pragma {}`", pragma.text))),
        );
        problems.extend(found(Verdict::Unmodelled));
        // What typing could not follow would show here again, as types that are not known.
        if problems.is_empty() {
            problems.extend(self.coverage.visit(&kernel.name).err());
            problems.extend(
                reached
                    .iter()
                    .flat_map(|&item| self.coverage.of(item))
                    .cloned(),
            );
            problems.extend(entered_loops(self.program, reached));
            problems.extend(nested_truncation(self.program, reached));
            problems.extend(excess_local(self.program, kernel.item, reached));
        }
        if private_bytes as i128 > Bounds::MAX_PRIVATE_BYTES {
            let problem = Problem::at(
                &kernel.name,
                "the private variables of a work-group would take more than 1 MiB",
            );
            problems.push(
                problem.note(
                    "that can overflow the stack of a CPU's driver, so keep them in a buffer",
                ),
            );
        }
        if problems.is_empty() {
            let mut assumptions = Assumptions::SIZE_T;
            facts().for_each(|facts| assumptions |= facts.assumptions);
            let denied = inquiry.first_denied(assumptions.of(&typing.conditions));
            problems.extend(denied.map(|denied| {
                Problem::at(
                    &kernel.name,
                    format!("the proof needs `{denied}`, which does not hold on this device"),
                )
            }));
        }
        if problems.is_empty() {
            Ok(())
        } else {
            Err(Rejection::Kernel(problems))
        }
    }
}
