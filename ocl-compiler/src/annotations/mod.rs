//! The `//@` lines of a kernel, as the rules of its contract.

mod expression;
mod line;
mod lower;
mod order;
mod rules;

pub(crate) use self::line::Line;
use self::rules::Rules;
use crate::ParamType;
use crate::contract::Contract;
use crate::expression::Cursor;
use crate::program::Program;
use crate::text::{Problem, Problems, Symbols, Token};
use crate::tree::Assumptions;
use crate::typecheck::{Constants, Scope};

/// The kernel that some lines annotate.
pub(crate) struct Subject<'a> {
    pub(crate) name: &'a str,
    pub(crate) names: &'a [String],
    /// `None` for a parameter that has a fault of its own.
    pub(crate) types: Vec<Option<&'a ParamType>>,
}

/// Why a line is not taken: a fault, or `None` if it follows from one that was reported.
struct Refusal(Option<Problem>);

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(Some(problem))
    }
}

impl Subject<'_> {
    /// The index of the parameter that a token names.
    fn find(&self, token: &Token, symbols: &Symbols) -> Result<usize, Refusal> {
        let text = symbols.text(token.sym);
        match self.names.iter().position(|name| name == text) {
            Some(index) => self.types[index].map(|_| index).ok_or(Refusal(None)),
            None => Err(self.unknown(token, text, "unknown parameter").into()),
        }
    }

    fn unknown(&self, token: &Token, text: &str, what: &str) -> Problem {
        Problem::at(token, format!("{what} `{text}`")).suggest(
            text,
            self.names.iter().map(String::as_str),
            || {
                let params = match self.names {
                    [] => format!("`{}` has no parameters", self.name),
                    names => format!(
                        "the parameters of `{}` are `{}`",
                        self.name,
                        names.join("`, `")
                    ),
                };
                match text.contains(char::is_lowercase) {
                    true => params,
                    false => format!(
                        "if it is meant to be a macro, give it with `define({text} = …)`; {params}"
                    ),
                }
            },
        )
    }
}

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
