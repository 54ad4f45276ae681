//! The `//@` lines of a kernel, as the rules of its contract.

mod expression;
mod line;
mod lower;
mod order;
mod rules;
mod subject;

pub(crate) use self::line::Line;
use self::rules::Rules;
use self::subject::Refusal;
pub(crate) use self::subject::Subject;
use crate::contract::Contract;
use crate::expression::Cursor;
use crate::program::Program;
use crate::text::Problems;
use crate::tree::Assumptions;
use crate::typecheck::{Constants, Scope};

/// Adds the lines to a contract, and says what their constants rest on. `None` if one has a fault.
pub(crate) fn apply(
    program: &Program,
    scope: &mut Scope,
    subject: &Subject<'_>,
    lines: &[Line],
    contract: Contract,
    problems: &mut Problems,
) -> Option<(Contract, Assumptions)> {
    let mut rules = Rules::new(subject, &program.sources, contract);
    let (mut assumptions, mut is_sound) = (Assumptions::default(), true);
    for line in lines {
        let mut reader = Constants::new(
            Cursor::new(&line.tokens, &program.symbols, line.end),
            &program.dialect,
            scope,
        );
        if let Err(Refusal(problem)) = rules.line(&mut reader) {
            problem
                .into_iter()
                .for_each(|problem| problems.push(problem));
            is_sound = false;
        }
        assumptions |= reader.assumptions;
    }
    let contract = rules
        .finish()
        .map_err(|problem| problems.push(problem))
        .ok()?;
    is_sound.then_some((contract, assumptions))
}
