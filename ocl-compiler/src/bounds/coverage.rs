//! What the proof does not cover. It is refused wherever it stands in a function that is called,
//! since a driver compiles even the code that no item reaches.

use std::collections::HashSet;

use crate::contract::Binary;
use crate::program::Program;
use crate::text::{Problem, Token};
use crate::tree::{
    Body, Builtin, DeclaratorId, ExprId, ExprKind, Meaning, Prefix, Space, StatementId,
    StatementKind, Storage, Ty,
};

pub fn uncovered(at: &Token, what: &str) -> Problem {
    Problem::at(at, format!("the analysis does not model {what}"))
}

pub fn check_body(program: &Program, body: &Body) -> Result<(), Problem> {
    let mut cases = HashSet::new();
    // A `switch` comes after the statements in it.
    let mut statements = body.statements.clone().rev().map(StatementId);
    statements.try_for_each(|id| statement(program, id, &mut cases))?;
    body.exprs
        .clone()
        .rev()
        .try_for_each(|id| expression(program, ExprId(id)))?;
    body.declarators
        .clone()
        .try_for_each(|id| declarator(program, DeclaratorId(id)))
}

/// `cases` are the statements that stand directly in the block of a `switch`.
fn statement(
    program: &Program,
    id: StatementId,
    cases: &mut HashSet<StatementId>,
) -> Result<(), Problem> {
    let (tree, at) = (&program.tree, &program.tree[id].at);
    match &tree[id].kind {
        StatementKind::Goto(_) => Err(uncovered(at, "`goto`")),
        StatementKind::Switch(_, body) => match &tree[*body].kind {
            StatementKind::Block(statements, _) => {
                cases.extend(statements);
                Ok(())
            }
            _ => Err(uncovered(at, "a `switch` without braces")),
        },
        StatementKind::Prefixed(prefixes, _) => {
            prefixes.iter().try_for_each(|prefix| match prefix {
                Prefix::Case(at, _, Some(_)) => Err(uncovered(at, "a range of cases")),
                Prefix::Case(at, ..) | Prefix::Default(at) if !cases.contains(&id) => Err(
                    uncovered(at, "a label within another statement of its `switch`"),
                ),
                _ => Ok(()),
            })
        }
        _ => Ok(()),
    }
}

fn expression(program: &Program, id: ExprId) -> Result<(), Problem> {
    let (tree, typing, at) = (&program.tree, &program.typing, &program.tree[id].at);
    let follow = |operands: &[ExprId]| {
        let is_odd = |&operand: &ExprId| matches!(&typing[operand].ty, Ty::Pointer(pointee) if pointee.contents().has_oddity);
        match operands.iter().any(is_odd) {
            true => Err(Problem::at(
                at,
                "the analysis does not know the layout of this type",
            )),
            false => Ok(()),
        }
    };
    match (&tree[id].kind, &typing[id].meaning) {
        (ExprKind::Call(..), Meaning::Builtin(Builtin::Collective | Builtin::Other, _)) => Err(
            uncovered(at, &format!("the function `{}`", program.text(at))),
        ),
        (ExprKind::Call(_, arguments), Meaning::Builtin(..)) => follow(arguments),
        (ExprKind::Strings(_), _) => Err(uncovered(at, "strings")),
        (ExprKind::Block(_), _) => Err(uncovered(at, "a block within an expression")),
        (ExprKind::Select(_, None, _), _) => Err(uncovered(at, "`?:` without its middle")),
        (ExprKind::Member { name, .. }, Meaning::Member(None)) => {
            Err(uncovered(name, "a member of a nameless struct or union"))
        }
        // A compiler takes this for the lanes of the vector, where we did not know it to be one.
        (&ExprKind::Cast(_, operand), _)
            if typing[id].ty.is_vector()
                && matches!(tree[tree.without_parens(operand)].kind, ExprKind::Comma(_)) =>
        {
            Err(uncovered(at, "a vector whose type is given like this"))
        }
        (
            &(ExprKind::Deref(a)
            | ExprKind::Step { target: a, .. }
            | ExprKind::Member { whole: a, .. }
            | ExprKind::Assign(Some(_), a, _)),
            _,
        ) => follow(&[a]),
        (
            &(ExprKind::Index(a, b)
            | ExprKind::Binary(Binary::Add | Binary::Sub, a, b)
            | ExprKind::Select(_, Some(a), b)),
            _,
        ) => follow(&[a, b]),
        _ => Ok(()),
    }
}

fn declarator(program: &Program, id: DeclaratorId) -> Result<(), Problem> {
    let (written, Some(declared)) = (&program.tree[id], program.typing.declared(id)) else {
        return Ok(());
    };
    let is_table = declared.space() == Space::Constant && written.initializer.is_some();
    match declared.storage {
        Storage::Lasting if !is_table => Err(uncovered(
            &declared.at,
            "a variable that outlasts the kernel",
        )),
        Storage::None if written.name.is_some() => Ok(()),
        _ if declared.ty.contents().has_oddity => Err(uncovered(&declared.at, "the type of this")),
        _ => Ok(()),
    }
}
