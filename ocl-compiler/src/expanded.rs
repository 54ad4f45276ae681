//! The program after preprocessing, as text. A checked binding gives the driver this, since
//! preprocessors differ, and a user's macro could rewrite one of the driver's own.

use crate::preprocess::escape;
use crate::program::Program;
use crate::text::{Token, spell};

/// A token further to the right than this does not keep its column.
const MAX_COLUMN: usize = 256;

/// More empty lines than this give way to a `#line`.
const MAX_GAP: usize = 4;

/// The warnings that clang spares what a macro made, which it can no longer tell.
const SPARED: &str = "constant-logical-operand empty-body misleading-indentation parentheses self-assign \
    tautological-compare unused-value";

/// What goes before [`text`].
pub(crate) fn prelude() -> String {
    let ignore = |warning| format!("#pragma clang diagnostic ignored \"-W{warning}\"\n");
    let spared: String = SPARED.split(' ').map(ignore).collect();
    format!(
        "#ifdef __clang__\n{}{spared}#endif\n",
        ignore("unknown-warning-option")
    )
}

/// The tokens and pragmas, each token on the line where it was written or its macro was used.
pub(crate) fn text(program: &Program) -> String {
    let mut writer = Writer {
        program,
        text: String::new(),
        line: None,
        line_start: 0,
    };
    let mut pragmas = program.traces.pragmas.iter().peekable();
    let mut packs = program.traces.packs.iter().peekable();
    for index in 0..=program.tokens.len() {
        while let Some((_, limit)) = packs.next_if(|(from, _)| *from <= index) {
            let limit = limit.map(|limit| limit.to_string()).unwrap_or_default();
            writer.directive(&format!("pragma pack({limit})"));
        }
        while let Some(pragma) = pragmas.next_if(|pragma| pragma.index <= index) {
            let words = spell(&pragma.tokens, &program.symbols);
            writer.move_to(&pragma.tokens[0]);
            writer.directive(&format!("pragma {words}"));
        }
        if let Some(token) = program.tokens.get(index) {
            writer.token(token, program.tokens[..index].last());
        }
    }
    writer.text + "\n"
}

struct Writer<'a> {
    program: &'a Program,
    text: String,
    /// The file and the number that the driver takes the line at hand to have.
    line: Option<(&'a str, usize)>,
    line_start: usize,
}

impl Writer<'_> {
    fn end_line(&mut self) {
        self.text.push('\n');
        self.line_start = self.text.len();
        self.line = self.line.map(|(file, number)| (file, number + 1));
    }

    fn directive(&mut self, words: &str) {
        if self.text.len() > self.line_start {
            self.end_line();
        }
        self.text.extend(["#", words]);
        self.end_line();
    }

    fn move_to(&mut self, token: &Token) {
        let (file, number) = self.program.sources.line(token.origin);
        match self.line {
            Some((ours, at)) if ours == &**file && (at..=at + MAX_GAP).contains(&number) => {
                (at..number).for_each(|_| self.end_line());
            }
            _ => {
                self.directive(&format!("line {number} \"{}\"", escape(file)));
                self.line = Some((file, number));
            }
        }
    }

    fn token(&mut self, token: &Token, previous: Option<&Token>) {
        self.move_to(token);
        let (inclusion, offset) = self.program.sources.find(token.origin);
        let column = offset - inclusion.line_starts()[inclusion.line_index(offset)];
        let written = self.text.len() - self.line_start;
        // Only tokens that were read side by side are sure to be read apart again.
        let is_as_written = |token: &Token| token.at == token.origin && !token.has(Token::MADE);
        let touches = previous.is_some_and(|previous| {
            is_as_written(previous)
                && is_as_written(token)
                && previous.at + u32::from(previous.len) == token.at
        });
        let gap = column.min(MAX_COLUMN).saturating_sub(written);
        let least = usize::from(written > 0 && !touches);
        self.text.extend(std::iter::repeat_n(' ', gap.max(least)));
        self.text += self.program.text(token);
    }
}
