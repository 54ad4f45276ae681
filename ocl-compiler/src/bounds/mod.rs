//! The proof that a kernel stays inside its memory: bodies in, ranges out.
//!
//! | Stage | Makes |
//! |---|---|
//! | `coverage`, `hazards` | a refusal of what the proof does not cover |
//! | `execute` | the proof obligations of every access, by symbolic execution of the typed tree |
//! | `solve` | the range of a polynomial, in terms of what a launch fixes |
//! | `verdict` | the table that launches check, or the reason why there is none |

mod coverage;
mod definitions;
mod execute;
mod hazards;
mod obligation;
mod parts;
mod solve;
mod symbols;
mod verdict;

use std::collections::BTreeSet;

use self::coverage::uncovered;
use self::definitions::Definitions;
use self::symbols::Symbols;
use crate::contract::{Bounds, Contract};
use crate::device::Inquiry;
use crate::parse::Function;
use crate::program::Program;
use crate::text::{Problem, Token, Verdict};
use crate::tree::{Assumptions, ItemId, PragmaKind};

/// A table of more steps is replaced by a coarser one, if that can be proved.
const LONG_TABLE: usize = 2000;

/// The ways to attempt a proof. Each is sound, and a kernel gets at most two.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Usual,
    /// Short loops are run round by round, which proves more.
    Unrolled,
    /// Each part of an index is bounded on its own, which is quicker.
    Coarse,
}

/// Why a kernel has no bounds.
pub(crate) enum Rejection {
    /// Some of the code that it reaches is not OpenCL C.
    Mistake(Problem),
    /// That code could not be proved.
    Kernel(Problem),
    /// No kernel of the program can be.
    Program(Problem),
}

/// What typing found in an item and in all that it reaches.
#[derive(Clone, Copy, Default, PartialEq)]
struct Findings {
    /// An item that has a mistake, and one that has something which is not modelled.
    invalid: Option<ItemId>,
    unmodelled: Option<ItemId>,
    /// Whether it comes after a pragma that the printer leaves out, though it would change it.
    is_after_pragma: bool,
    assumptions: Assumptions,
}

/// Proves the kernels of one program.
pub(crate) struct Prover<'a> {
    program: &'a Program,
    definitions: Definitions<'a>,
    findings: Vec<Findings>,
    hazard: Result<(), Problem>,
}

impl<'a> Prover<'a> {
    /// `as_written` are the items that `unsafe` kernels bring into the same text.
    pub(crate) fn new(program: &'a Program, options: &str, as_written: &BTreeSet<ItemId>) -> Self {
        let potent = program
            .tree
            .pragmas
            .iter()
            .find(|pragma| pragma.kind == PragmaKind::Potent);
        let own = |item: ItemId| {
            let facts = &program.typing.items[item.0];
            let has = |verdict| {
                facts
                    .problems
                    .iter()
                    .any(|problem| problem.verdict == verdict)
                    .then_some(item)
            };
            Findings {
                invalid: has(Verdict::Invalid),
                unmodelled: has(Verdict::Unmodelled),
                is_after_pragma: potent
                    .is_some_and(|pragma| pragma.index < program.tree[item].tokens.end),
                assumptions: facts.assumptions,
            }
        };
        let findings = program.typing.gather(own, |all, more| {
            let before = *all;
            (all.invalid, all.unmodelled) = (
                all.invalid.or(more.invalid),
                all.unmodelled.or(more.unmodelled),
            );
            all.is_after_pragma |= more.is_after_pragma;
            all.assumptions |= more.assumptions;
            *all != before
        });
        let hazard = hazards::in_program(program, options, as_written);
        Self {
            program,
            definitions: Definitions::new(program),
            findings,
            hazard,
        }
    }

    /// What a launch of a kernel must check.
    pub(crate) fn bounds(
        &mut self,
        contract: &Contract,
        kernel: &Function,
        inquiry: &mut Inquiry,
    ) -> Result<Bounds, Rejection> {
        let (program, mut findings) = (self.program, self.findings[kernel.item.0]);
        let first = |item: Option<ItemId>, verdict| {
            program.typing.items[item?.0]
                .problems
                .iter()
                .find(|problem| problem.verdict == verdict)
                .cloned()
        };
        if let Some(mistake) = first(findings.invalid, Verdict::Invalid) {
            return Err(Rejection::Mistake(mistake));
        }
        self.hazard.clone().map_err(Rejection::Program)?;
        let mut pragmas = program
            .tree
            .pragmas
            .iter()
            .take_while(|_| findings.is_after_pragma);
        let pragma = pragmas.find(|pragma| pragma.kind == PragmaKind::Potent);
        let pragma =
            pragma.map(|pragma| uncovered(&pragma.at, &format!("`#pragma {}`", pragma.text)));
        if let Some(problem) = pragma.or_else(|| first(findings.unmodelled, Verdict::Unmodelled)) {
            return Err(Rejection::Kernel(problem));
        }
        let bounds = self
            .prove(contract, kernel.name)
            .map_err(Rejection::Kernel)?;
        findings.assumptions |= Assumptions::SIZE_T;
        match inquiry.first_denied(findings.assumptions.of(&program.typing.conditions)) {
            Some(denied) => {
                let message =
                    format!("the proof needs `{denied}`, which does not hold on this device");
                Err(Rejection::Kernel(Problem::at(&kernel.name, message)))
            }
            None => Ok(bounds),
        }
    }

    fn prove(&mut self, contract: &Contract, at: Token) -> Result<Bounds, Problem> {
        let bounds = match self.attempt(contract, at, Method::Usual) {
            (Ok(long), _) if long.step_count() > LONG_TABLE => {
                self.attempt(contract, at, Method::Coarse).0.unwrap_or(long)
            }
            (Ok(bounds), _) => bounds,
            (Err(problem), had_time) => {
                let method = if had_time {
                    Method::Unrolled
                } else {
                    Method::Coarse
                };
                self.attempt(contract, at, method).0.map_err(|_| problem)?
            }
        };
        Ok(bounds)
    }

    /// The outcome, and whether it was reached within the limit of work.
    fn attempt(
        &mut self,
        contract: &Contract,
        at: Token,
        method: Method,
    ) -> (Result<Bounds, Problem>, bool) {
        let (mut symbols, sources) = (Symbols::new(), &self.program.sources);
        let bounds = execute::execute(
            &mut self.definitions,
            contract,
            at,
            &mut symbols,
            method == Method::Unrolled,
        )
        .and_then(|obligations| {
            verdict::decide(
                &obligations,
                contract,
                at,
                &mut symbols,
                sources,
                method != Method::Coarse,
            )
        });
        (bounds, symbols.spend(0))
    }
}
