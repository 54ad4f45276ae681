//! The first stages of every reading: from preprocessed text to a typed program and its wanted kernels.

use crate::device::Inquiry;
use crate::expression::Cursor;
use crate::kernel::Selection;
use crate::parse::{Bodies, parse};
use crate::preprocess::Preprocessor;
use crate::program::Program;
use crate::text::{Kind, Problem, Problems, lexer};
use crate::typecheck::{Constants, Dialect, Entity, Scope, check};
use crate::{Constant, Diagnostic, DriverText, Settings};

pub(crate) struct Front {
    pub(crate) program: Program,
    pub(crate) selection: Selection,
    pub(crate) constants: Vec<Constant>,
    /// The user's text as the driver would get it.
    pub(crate) written: DriverText,
    pub(crate) inquiry: Inquiry,
    pub(crate) problems: Problems,
    /// Whether a fault has left text out, so that names may be unknown for that reason alone.
    pub(crate) is_incomplete: bool,
}

/// Fails only where a limit was passed.
pub(crate) fn front(
    mut text: Preprocessor<'_>,
    settings: &Settings,
    bodies: Bodies<'_>,
) -> Result<Front, Vec<Diagnostic>> {
    let parsed = (!text.stopped).then(|| parse(&text.tokens, &text.symbols, &text.traces, bodies));
    let Some((tree, outline)) =
        parsed.and_then(|parsed| parsed.map_err(|problem| text.stop(problem)).ok())
    else {
        return Err(text.problems.render(&text.sources));
    };
    let dialect = Dialect::new(
        text.compiler.clone(),
        &text.driver.options,
        !settings.answers.is_empty(),
    );
    let (typing, scope) = check(&tree, &text.symbols, &dialect);
    let selection = Selection::new(&mut text, &outline, &typing, settings);
    text.macros.seek(text.tokens.len());
    let (mut constants, mut names) = (Vec::new(), None);
    for name in &settings.constants {
        match constant(
            &mut text,
            &dialect,
            names.get_or_insert_with(|| scope.clone()),
            name,
        ) {
            Ok(value) => constants.push(Constant {
                name: name.clone(),
                value,
            }),
            Err(_) if text.is_incomplete => {}
            Err(problem) => text.problems.push(problem),
        }
    }
    if text.stopped {
        return Err(text.problems.render(&text.sources));
    }
    let Preprocessor {
        sources,
        symbols,
        tokens,
        traces,
        macros,
        inquiry,
        problems,
        driver,
        is_incomplete,
        ..
    } = text;
    let varies = !traces.mentions.is_empty()
        || !traces.elsewhere.is_empty()
        || macros.slots.iter().any(|(_, slot)| slot.varies);
    let program = Program {
        varies,
        sources,
        symbols,
        tokens,
        traces,
        tree,
        outline,
        typing,
        dialect,
        scope,
        macros,
    };
    Ok(Front {
        program,
        selection,
        constants,
        written: driver,
        inquiry,
        problems,
        is_incomplete,
    })
}

/// The value of a macro or an enumerator at the end of the program.
fn constant(
    text: &mut Preprocessor<'_>,
    dialect: &Dialect,
    scope: &mut Scope,
    name: &str,
) -> Result<i128, Problem> {
    let is_known = |symbol| {
        text.macros.slots.get(symbol).definition.is_some() || scope.lookup(symbol).is_some()
    };
    if !text.symbols.find(name).is_some_and(is_known) && dialect.compiler.lookup(name).is_none() {
        let macros = text
            .macros
            .slots
            .iter()
            .filter(|(_, slot)| slot.definition.is_some());
        let enumerators = scope
            .names()
            .filter(|(_, entity)| matches!(entity, Entity::Enumerator(_)));
        let candidates = macros
            .map(|(symbol, _)| symbol)
            .chain(enumerators.map(|(symbol, _)| symbol));
        let problem = Problem::new(format!("unknown constant `{name}`"));
        return Err(problem.suggest(
            name,
            candidates.map(|symbol| text.symbols.text(symbol)),
            || {
                "a constant is an enumerator, or a macro that is defined at the end of the program"
                    .into()
            },
        ));
    }
    let base = text.sources.add("constants".into(), name.into(), None);
    let mut written = lexer::tokenize(name, base, &mut text.symbols).tokens;
    let place = written[0];
    written.retain(|token| token.kind != Kind::End);
    let tokens = text.expand_at(text.tokens.len(), &written);
    let mut reader = Constants::new(Cursor::new(&tokens, &text.symbols, place), dialect, scope);
    let integer = reader.constant()?;
    reader
        .cursor
        .expect_end("the end of an integer expression")?;
    let assumptions = reader.assumptions;
    match text.inquiry.first_denied(assumptions.of(&scope.conditions)) {
        Some(denied) => Err(Problem::at(
            &place,
            format!("`{name}` needs `{denied}`, which does not hold on this device"),
        )),
        None => Ok(integer.value),
    }
}
