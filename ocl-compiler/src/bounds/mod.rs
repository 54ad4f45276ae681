//! The proof that a kernel stays inside its memory: bodies in, ranges out.
//!
//! | Stage | Makes |
//! |---|---|
//! | `body` | a tree of each function that is reached |
//! | `run` | the obligations of every access, with integers as polynomials over `symbols` |
//! | `solve` | the range of a polynomial, in terms of what a launch fixes |
//! | `verdict` | the table that launches check, or the reason why there is none |

mod body;
mod execute;
mod hazards;
mod obligation;
mod solve;
mod symbols;
mod verdict;

use self::body::Definitions;
use self::symbols::Symbols;
use crate::contract::{Bounds, Contract};
use crate::device::Inquiry;
use crate::parse::Scope;
use crate::program::Program;
use crate::text::{Problem, Problems, Token};
use crate::{Refusal, Unit};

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

/// Checks the kernels of one program.
pub(crate) struct Checker<'a> {
    program: &'a Program,
    definitions: Definitions<'a>,
    inquiry: &'a mut Inquiry,
    problems: &'a mut Problems,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(
        program: &'a Program,
        scope: &'a mut Scope,
        inquiry: &'a mut Inquiry,
        problems: &'a mut Problems,
    ) -> Self {
        Self {
            program,
            definitions: Definitions::new(program, scope),
            inquiry,
            problems,
        }
    }

    /// Gives each kernel its bounds, or takes it out of the unit. `functions` index their definitions.
    pub(crate) fn check(mut self, functions: &[usize], unchecked: &[String], unit: &mut Unit) {
        let hazard = hazards::in_program(self.program, &unit.driver);
        let mut is_hazard_reported = false;
        for (mut kernel, &function) in std::mem::take(&mut unit.kernels).into_iter().zip(functions)
        {
            let name = kernel.contract.name.to_string();
            if unchecked.contains(&name) {
                unit.kernels.push(kernel);
                continue;
            }
            match hazard.clone().and_then(|()| {
                self.bounds(
                    &kernel.contract,
                    self.program.declarations.functions[function].name,
                )
            }) {
                Ok(bounds) => {
                    kernel.contract.bounds = Some(bounds);
                    unit.kernels.push(kernel);
                }
                Err(problem) => {
                    unit.refusals.push(Refusal {
                        kernel: name.clone(),
                        reason: problem.summary(&self.program.sources),
                    });
                    if hazard.is_ok() {
                        self.problems.push(problem.note(format!(
                            "or take the responsibility for `{name}`: add `unsafe = [\"{name}\"]` to the binding, \
                             or mark all of it `unsafe`"
                        )));
                    } else if !std::mem::replace(&mut is_hazard_reported, true) {
                        self.problems.push(problem.note("so no kernel can be checked; mark the binding `unsafe` to take the responsibility"));
                    }
                    unit.broken.push(name);
                }
            }
        }
    }

    fn bounds(&mut self, contract: &Contract, at: Token) -> Result<Bounds, Problem> {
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
        let assumptions = self
            .definitions
            .scope
            .assumptions(self.definitions.shared.assumptions);
        match self
            .inquiry
            .first_denied(assumptions.chain(["sizeof(size_t) == 8"]))
        {
            Some(denied) => Err(Problem::at(
                &at,
                format!("the proof needs `{denied}`, which does not hold on this device"),
            )),
            None => Ok(bounds),
        }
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
