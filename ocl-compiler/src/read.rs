//! The stages of a reading, in order.

use crate::bounds::Checker;
use crate::expression::Cursor;
use crate::kernel::{Binder, Selection};
use crate::parse::{Declarations, Meaning, Parser, Scope, explain_unknown_type};
use crate::preprocess::Preprocessor;
use crate::program::Program;
use crate::text::{Kind, Problem, lexer};
use crate::{Constant, Diagnostic, Files, Input, Unit, expanded};

/// Reads one program. Every fault is in [`Unit::errors`]; what could be read is returned beside them.
pub fn read(input: &Input, files: &dyn Files) -> Unit {
    let mut text = Preprocessor::run(input, files);
    let mut unit = Unit {
        files: text.library.list(),
        ..Unit::default()
    };
    if text.stopped {
        return refused(text, unit);
    }
    let mut scope = Scope::new(text.compiler.clone(), text.traces.packs.clone());
    let declarations = match Declarations::parse(&text.tokens, &text.symbols, &mut scope) {
        Ok(declarations) => declarations,
        Err(problem) => {
            text.stop(problem);
            return refused(text, unit);
        }
    };
    let selection = Selection::new(&mut text, &declarations, &input.settings);
    text.macros.seek(text.tokens.len());
    for name in &input.settings.constants {
        match constant(&mut text, &mut scope, name) {
            Ok(value) => unit.constants.push(Constant {
                name: name.clone(),
                value,
            }),
            Err(_) if text.is_incomplete => {}
            Err(problem) => text.problems.push(problem),
        }
    }

    if text.stopped {
        return refused(text, unit);
    }

    let Preprocessor {
        sources,
        symbols,
        tokens,
        traces,
        macros,
        mut inquiry,
        mut problems,
        driver,
        is_incomplete,
        ..
    } = text;
    let program = Program {
        sources,
        symbols,
        tokens,
        declarations,
        traces,
        macros,
    };
    unit.driver = driver;
    if input.settings.checked {
        unit.driver.prelude = expanded::prelude();
        unit.driver.body = expanded::text(&program);
    }
    let definitions =
        Binder::new(&program, &mut scope, &mut inquiry, &mut problems).bind(selection, &mut unit);
    if input.settings.checked {
        Checker::new(&program, &mut scope, &mut inquiry, &mut problems).check(
            &definitions,
            &input.settings.unchecked,
            &mut unit,
        );
    }

    problems.revise(|problem| match problem.unknown_type {
        Some(_) if is_incomplete => None,
        _ => Some(explain_unknown_type(problem, &scope, &program.symbols)),
    });
    unit.questions = inquiry.asked;
    unit.errors = problems.render(&program.sources);
    unit
}

/// What is left of a reading that passed a limit.
fn refused(text: Preprocessor<'_>, unit: Unit) -> Unit {
    Unit {
        files: unit.files,
        errors: text.problems.render(&text.sources),
        ..Unit::default()
    }
}

/// The spelling of each token of a program after preprocessing, for comparison with a compiler's.
/// The compiler's own macros are not expanded, and pragmas are left out.
pub fn preprocess(input: &Input, files: &dyn Files) -> Result<Vec<String>, Vec<Diagnostic>> {
    let text = Preprocessor::run(input, files);
    match text.problems.render(&text.sources) {
        errors if errors.is_empty() => Ok(text
            .tokens
            .iter()
            .map(|token| text.symbols.text(token.sym).into())
            .collect()),
        errors => Err(errors),
    }
}

/// The value of a macro or an enumerator at the end of the program.
fn constant(text: &mut Preprocessor<'_>, scope: &mut Scope, name: &str) -> Result<i128, Problem> {
    let is_known = |symbol| {
        text.macros.slots.get(symbol).definition.is_some() || scope.lookup(symbol).is_some()
    };
    if !text.symbols.find(name).is_some_and(is_known) && scope.compiler.lookup(name).is_none() {
        let macros = text
            .macros
            .slots
            .iter()
            .filter(|(_, slot)| slot.definition.is_some())
            .map(|(symbol, _)| symbol);
        let enumerators = scope
            .names()
            .filter(|(_, meaning)| matches!(meaning, Meaning::Enumerator(_)))
            .map(|(symbol, _)| symbol);
        let candidates = macros
            .chain(enumerators)
            .map(|symbol| text.symbols.text(symbol));
        let problem = Problem::new(format!("unknown constant `{name}`"));
        return Err(problem.suggest(name, candidates, || {
            "a constant is an enumerator, or a macro that is defined at the end of the program"
                .into()
        }));
    }
    let base = text.sources.add("constants".into(), name.into(), None);
    let mut written = lexer::tokenize(name, base, &mut text.symbols).tokens;
    let place = written[0];
    written.retain(|token| token.kind != Kind::End);
    let tokens = text.expand_at(text.tokens.len(), &written);
    let mut parser = Parser::new(Cursor::new(&tokens, &text.symbols, place), scope);
    let (integer, assumptions) = parser.constant()?;
    parser
        .cursor
        .expect_end("the end of an integer expression")?;
    match text.inquiry.first_denied(scope.assumptions(assumptions)) {
        Some(denied) => Err(Problem::at(
            &place,
            format!("`{name}` needs `{denied}`, which does not hold on this device"),
        )),
        None => Ok(integer.value),
    }
}
