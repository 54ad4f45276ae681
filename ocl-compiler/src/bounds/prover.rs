//! The attempts at the proof of one kernel.

use std::collections::HashSet;

use super::definitions::Definitions;
use super::execute::execute;
use super::symbols::Symbols;
use super::verdict::{Proof, decide};
use crate::contract::Contract;
use crate::program::Program;
use crate::text::{Problem, Token, Verdict};
use crate::tree::StatementId;

/// A table of more steps is replaced by a coarser one, if that can be proved.
const LONG_TABLE: usize = 2000;

/// The ways to attempt a proof. Each is sound.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Usual,
    /// Short loops are run round by round, which proves more.
    Unrolled,
    /// Each part of an index is bounded on its own, which is quicker.
    Coarse,
}

/// Proves the kernels of one program.
pub(crate) struct Prover<'a> {
    definitions: Definitions<'a>,
    wants_witnesses: bool,
}

impl<'a> Prover<'a> {
    pub(crate) fn new(program: &'a Program, wants_witnesses: bool) -> Self {
        Self {
            definitions: Definitions::new(program),
            wants_witnesses,
        }
    }

    /// The best of at most two attempts, which may prove nothing. An item may leave the loops with the bodies
    /// in `left_early` at any test. It fails only for a kernel that certainly writes where it must not.
    pub(crate) fn prove(
        &mut self,
        contract: &Contract,
        at: Token,
        left_early: &HashSet<StatementId>,
    ) -> Result<Proof, Problem> {
        let mut attempt = |method| self.attempt(contract, at, method, left_early);
        let doubts = |proof: &Proof| {
            proof.doubts.as_ref().map_or(usize::MAX, |doubts| {
                2 * doubts.len() + usize::from(!proof.is_uniform)
            })
        };
        let (first, had_time) = attempt(Method::Usual)?;
        let method = match doubts(&first) {
            _ if !had_time => Method::Coarse,
            0 if first.bounds.step_count() > LONG_TABLE => Method::Coarse,
            0 => return Ok(first),
            _ => Method::Unrolled,
        };
        let (second, _) = attempt(method)?;
        let is_better =
            doubts(&second) < doubts(&first) || (method == Method::Coarse && doubts(&second) == 0);
        Ok(if is_better { second } else { first })
    }

    /// The outcome, and whether it was reached within the limit of work.
    fn attempt(
        &mut self,
        contract: &Contract,
        at: Token,
        method: Method,
        left_early: &HashSet<StatementId>,
    ) -> Result<(Proof, bool), Problem> {
        let (mut symbols, sources) = (Symbols::new(), &self.definitions.program.sources);
        let proof = match execute(
            &mut self.definitions,
            contract,
            at,
            &mut symbols,
            method == Method::Unrolled,
            left_early,
        ) {
            Ok(obligations) => decide(
                &obligations,
                contract,
                &mut symbols,
                sources,
                method != Method::Coarse,
                self.wants_witnesses,
            ),
            Err(problem) if problem.verdict == Verdict::Unmodelled => return Err(problem),
            Err(_) => None,
        };
        Ok((proof.unwrap_or_default(), symbols.spend(0)))
    }
}
