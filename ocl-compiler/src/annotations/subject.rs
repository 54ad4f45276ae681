//! The kernel that is annotated, and the look-up of its parameters.

use crate::ParamType;
use crate::text::{Problem, Symbols, Token};

/// The kernel that some lines annotate.
pub(crate) struct Subject<'a> {
    pub(crate) name: &'a str,
    pub(crate) names: &'a [String],
    /// `None` for a parameter that has a fault of its own.
    pub(crate) types: Vec<Option<&'a ParamType>>,
}

/// Why a line is not taken: a fault, or `None` if it follows from one that was reported.
pub(super) struct Refusal(pub(super) Option<Problem>);

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(Some(problem))
    }
}

impl Subject<'_> {
    /// The index of the parameter that a token names.
    pub(super) fn find(&self, token: &Token, symbols: &Symbols) -> Result<usize, Refusal> {
        let text = symbols.text(token.sym);
        match self.names.iter().position(|name| name == text) {
            Some(index) => self.types[index].map(|_| index).ok_or(Refusal(None)),
            None => Err(self.unknown(token, text, "unknown parameter").into()),
        }
    }

    pub(super) fn unknown(&self, token: &Token, text: &str, what: &str) -> Problem {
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
