//! What the symbolic execution would misread. A kernel that has it gets a test for every access.

use std::collections::HashSet;

use crate::flow::uncovered;
use crate::program::Program;
use crate::text::Problem;
use crate::tree::{Body, DeclaratorId, Prefix, Space, StatementId, StatementKind, Storage};

pub fn check_body(program: &Program, body: &Body) -> Result<(), Problem> {
    // The statements that stand directly in the block of a `switch`, which comes after them.
    let (tree, mut cases) = (&program.tree, HashSet::<StatementId>::new());
    for id in body.statements.clone().rev().map(StatementId) {
        let is_followed = |prefix: &Prefix| match prefix {
            Prefix::Case(_, _, Some(_)) => false,
            Prefix::Case(..) | Prefix::Default(_) => cases.contains(&id),
            _ => true,
        };
        match &tree[id].kind {
            StatementKind::Switch(_, body) => {
                if let StatementKind::Block(statements, _) = &tree[*body].kind {
                    cases.extend(statements);
                }
            }
            StatementKind::Prefixed(prefixes, _) if !prefixes.iter().all(is_followed) => {
                return Err(uncovered(&tree[id].at, "this case"));
            }
            _ => {}
        }
    }
    let mut variables = body
        .declarators
        .clone()
        .filter_map(|id| program.typing.declared(DeclaratorId(id)));
    match variables.find(|own| own.storage == Storage::Lasting && own.space() != Space::Constant) {
        Some(own) => Err(uncovered(&own.at, "a variable that outlasts the kernel")),
        None => Ok(()),
    }
}
