//! The tests that end loops, but for those that [plainly count](super::counters). Drivers miscount the rounds from them.

use std::collections::BTreeSet;

use super::branches::Branches;
use super::counters::Counters;
use super::sharing::bodies;
use super::uses::Uses;
use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{Code, ExprKind, ItemId, StatementId, StatementKind};

/// What lies around a node.
#[derive(Clone, Copy)]
struct Around {
    is_in_loop: bool,
    /// Whether a `break` would leave a loop, and not a `switch`.
    breaks_loop: bool,
    /// The place of the innermost branch within a loop.
    branch: Option<usize>,
}

pub(crate) fn odd_exits(program: &Program, uses: &Uses, items: &BTreeSet<ItemId>) -> Branches {
    let (tree, counters, mut found) = (
        &program.tree,
        Counters::new(program, uses, items),
        Branches::default(),
    );
    for (_, body) in bodies(program, items) {
        // Each branch within a loop, until it is found to have a jump, and the one around it.
        let mut branches: Vec<Option<(StatementId, Option<usize>)>> = Vec::new();
        let (mut jumps, mut can_leave) = (Vec::new(), false);
        let mut all = tree.statements[body.statements.clone()].iter();
        let is_in_loop = all.any(|each| matches!(each.kind, StatementKind::Goto(_)));
        let mut pending = vec![(
            Code::Statement(body.block),
            Around {
                is_in_loop,
                breaks_loop: false,
                branch: None,
            },
        )];
        while let Some((code, mut around)) = pending.pop() {
            if let Code::Statement(id) = code {
                match &tree[id].kind {
                    StatementKind::Loop(looped) => {
                        (around.is_in_loop, around.breaks_loop) = (true, true);
                        let mut parts = Vec::from_iter(looped.test);
                        while let Some(part) = parts.pop() {
                            match tree[tree.without_parens(part)].kind {
                                ExprKind::Binary(Binary::And, a, b) => parts.extend([a, b]),
                                _ if counters.count_plainly(looped, part) => {}
                                _ => found.add_test(program, part),
                            }
                        }
                    }
                    kind @ (StatementKind::If(..) | StatementKind::Switch(..))
                        if around.is_in_loop =>
                    {
                        around.breaks_loop &= matches!(kind, StatementKind::If(..));
                        branches.push(Some((id, around.branch.replace(branches.len()))));
                    }
                    StatementKind::Continue => jumps.push(around.branch),
                    StatementKind::Break if !around.breaks_loop => {}
                    StatementKind::Break | StatementKind::Return(_) | StatementKind::Goto(_) => {
                        jumps.push(around.branch);
                        can_leave |= around.is_in_loop;
                    }
                    _ => {}
                }
            }
            pending.extend(tree.children(code).into_iter().map(|child| (child, around)));
        }
        // A `continue` decides whether a later way out is taken.
        for mut next in jumps.into_iter().filter(|_| can_leave) {
            while let Some((id, outer)) = next.and_then(|place| branches[place].take()) {
                found.add_branch(program, id);
                next = outer;
            }
        }
    }
    found
}
