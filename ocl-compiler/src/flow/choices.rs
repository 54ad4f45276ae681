//! Choices among private arrays. Intel's vectoriser never returns from a nested choice of their addresses, which
//! its optimiser also makes of a nested choice of their elements.

use super::places::root_variable;
use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{Code, Constant, DeclaratorId, ExprId, ExprKind, Space, StatementKind, Ty};

/// The values within a node that the optimiser must not see through, lest it make such a choice.
pub(super) fn chosen_by(program: &Program, code: Code) -> Vec<ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let mut values = match code {
        Code::Expr(id) => match tree[id].kind {
            ExprKind::Select(_, yes, no) => yes.into_iter().chain([no]).collect(),
            ExprKind::Assign(None, _, value) => vec![value],
            _ => Vec::new(),
        },
        Code::Statement(id) => match tree[id].kind {
            StatementKind::Return(value) => value.into_iter().collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    let is_arm = matches!(code, Code::Expr(id) if matches!(tree[id].kind, ExprKind::Select(..)));
    values.retain(|&value| match &typing[value].ty {
        Ty::Number(..) => is_arm && chooses_elements(program, value),
        ty => ty.pointee().is_some() && is_array_address(program, value),
    });
    values
}

/// The private array that a place is, or is a part of.
fn private_array(program: &Program, place: ExprId) -> Option<DeclaratorId> {
    root_variable(&program.tree, &program.typing, place).filter(|&variable| {
        let declared = program.typing.declared(variable);
        declared.is_some_and(|own| own.ty.ty.is_array() && own.space() == Space::Private)
    })
}

fn is_array_address(program: &Program, mut pointer: ExprId) -> bool {
    loop {
        pointer = match program.tree[pointer].kind {
            ExprKind::Paren(inner)
            | ExprKind::Cast(_, inner)
            | ExprKind::Binary(Binary::Add | Binary::Sub, inner, _) => inner,
            ExprKind::AddressOf(place) => return private_array(program, place).is_some(),
            _ => {
                return program.typing[pointer].ty.is_array()
                    && private_array(program, pointer).is_some();
            }
        };
    }
}

/// Whether it is a `?:` with an element of a private array in an arm, at an index that is no constant.
fn chooses_elements(program: &Program, value: ExprId) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let ExprKind::Select(_, yes, no) = tree[tree.without_parens(value)].kind else {
        return false;
    };
    yes.into_iter().chain([no]).any(|arm| {
        let arm = tree.without_parens(arm);
        matches!(tree[arm].kind, ExprKind::Index(_, index) if typing[index].constant == Constant::No)
            && private_array(program, arm).is_some()
    })
}
