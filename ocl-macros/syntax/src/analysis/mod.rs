//! The proof that a kernel stays inside its memory: bodies in, ranges out.
//!
//! | Stage | Makes |
//! |---|---|
//! | `body` | a tree of each function that is reached |
//! | `run` | the duties of every access, with integers as polynomials over `symbols` |
//! | `solve` | the range of a polynomial, in terms of what a launch fixes |
//! | `verdict` | the table that launches check, or the reason why there is none |

mod body;
mod duty;
mod hazards;
mod run;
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
        // Running short loops round by round proves more, at the cost of a longer table.
        let mut symbols = Symbols::new();
        let bounds = self
            .attempt(contract, at, &mut symbols, false)
            .or_else(|problem| match symbols.spend(0) {
                true => self
                    .attempt(contract, at, &mut Symbols::new(), true)
                    .map_err(|_| problem),
                false => Err(problem),
            })?;
        let premises = self
            .definitions
            .scope
            .premises(self.definitions.shared.premises);
        match self
            .inquiry
            .first_denied(premises.chain(["sizeof(size_t) == 8"]))
        {
            Some(denied) => Err(Problem::at(
                &at,
                format!("the proof needs `{denied}`, which does not hold on this device"),
            )),
            None => Ok(bounds),
        }
    }

    fn attempt(
        &mut self,
        contract: &Contract,
        at: Token,
        symbols: &mut Symbols,
        unrolls: bool,
    ) -> Result<Bounds, Problem> {
        let duties = run::run(&mut self.definitions, contract, at, symbols, unrolls)?;
        verdict::decide(&duties, contract, at, symbols, &self.program.sources)
    }
}
