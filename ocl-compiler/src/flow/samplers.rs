//! What a sampler spares of the tests of coordinates. The proof and the tests both ask here.

use std::collections::HashSet;

use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{Body, DeclaratorId, ExprId, ExprKind, Initializer, Meaning, Modes, Storage, Ty};

/// 2 if the constants of a sampler clamp, 1 if they repeat normalised coordinates, or else 0.
pub(crate) fn confinement(program: &Program, sampler: ExprId) -> i128 {
    modes_of(program, sampler).map_or(0, Modes::confinement)
}

/// The parameter that a sampler is, or was copied from.
pub(crate) fn sampler_parameter(program: &Program, mut sampler: ExprId) -> Option<DeclaratorId> {
    loop {
        let variable = named_variable(program, program.tree.without_parens(sampler))?;
        let Some(value) = initial_value(program, variable) else {
            let own = program.typing.declared(variable)?;
            return (own.storage == Storage::Block && own.ty.ty == Ty::Sampler).then_some(variable);
        };
        sampler = (value < sampler).then_some(value)?;
    }
}

/// The names in a body for which drivers would take a sampler's address, and not its value. They know one that is no parameter
/// only as an argument, and only from a declaration with an initializer. Each has its constants, if they have names.
pub(crate) fn misread_samplers(program: &Program, body: &Body) -> Vec<(ExprId, Option<Modes>)> {
    let (tree, typing) = (&program.tree, &program.typing);
    let fixed = |id: ExprId| match (&tree[id].kind, &typing[id].meaning) {
        (ExprKind::Name, &Meaning::Variable(own)) if typing[id].ty == Ty::Sampler => {
            sampler_parameter(program, id).is_none().then_some(own)
        }
        _ => None,
    };
    let copied = (body.declarators.clone())
        .filter_map(|id| initial_value(program, DeclaratorId(id)))
        .map(|value| tree.without_parens(value))
        .filter(|&id| fixed(id).is_some());
    let external = (body.exprs.clone().map(ExprId))
        .filter(|&id| fixed(id).is_some_and(|own| tree[own].initializer.is_none()));
    let all = copied.chain(external);
    all.map(|id| (id, modes_of(program, id))).collect()
}

/// The definition of the variable that an expression is, if that cannot change.
fn named_variable(program: &Program, id: ExprId) -> Option<DeclaratorId> {
    let typing = &program.typing;
    let Meaning::Variable(variable) = typing[id].meaning else {
        return None;
    };
    let declared = typing.declared(variable)?;
    let is_fixed = declared.ty.ty == Ty::Sampler || declared.ty.qualifiers.is_read_only();
    let definition = typing.definitions.get(&declared.at.sym);
    let definition = definition.filter(|_| declared.storage == Storage::File);
    is_fixed.then_some(*definition.unwrap_or(&variable))
}

fn initial_value(program: &Program, variable: DeclaratorId) -> Option<ExprId> {
    match program.tree[variable].initializer {
        Some(Initializer::Single(value)) => Some(value),
        _ => None,
    }
}

/// The constants that an expression joins with `|`, or with `+` if none comes twice.
fn modes_of(program: &Program, whole: ExprId) -> Option<Modes> {
    let (mut modes, mut pending, mut seen) = (Modes::default(), vec![whole], HashSet::new());
    let (mut adds, mut repeats) = (false, false);
    while let Some(id) = pending.pop() {
        let (expr, typed) = (&program.tree[id], &program.typing[id]);
        if !matches!(typed.ty, Ty::Number(scalar, 1) if !scalar.is_float())
            && typed.ty != Ty::Sampler
        {
            return None;
        }
        match expr.kind {
            ExprKind::Paren(inner) | ExprKind::Cast(_, inner) => pending.push(inner),
            ExprKind::Binary(op @ (Binary::BitOr | Binary::Add), left, right) => {
                adds |= op == Binary::Add;
                pending.extend([left, right]);
            }
            ExprKind::Select(test, Some(yes), no) => {
                let (test, rests_on) = program.typing[test].as_integer()?;
                (rests_on == Default::default()).then_some(())?;
                pending.push(if test.value != 0 { yes } else { no });
            }
            ExprKind::Literal if typed.is_null() => {}
            ExprKind::Name if matches!(typed.meaning, Meaning::Macro) => {
                modes = modes.with(Modes::named(program.text(&expr.at))?);
                repeats |= !seen.insert(Err(expr.at.sym));
            }
            _ => {
                let value = match typed.meaning {
                    Meaning::Enumerator => (*program.typing.enumerators.get(&expr.at.sym)?)?,
                    _ => initial_value(program, named_variable(program, id)?)?,
                };
                let is_new = seen.insert(Ok(value));
                pending.extend(is_new.then_some(value));
                repeats |= !is_new;
            }
        }
    }
    (!(adds && repeats)).then_some(modes)
}
