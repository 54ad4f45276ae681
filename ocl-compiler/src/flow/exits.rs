//! The tests that decide when a loop ends, from which drivers miscount its rounds.

use std::collections::BTreeSet;

use super::branches::Branches;
use super::choices::is_branch;
use super::counters::Counters;
use super::heads::Head;
use super::sharing::bodies;
use super::uses::Uses;
use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{Body, Code, ExprId, ExprKind, ItemId, Loop, StatementKind};

pub(crate) struct Exits {
    /// At most one for each loop, which [plainly counts](super::counters). None is here whose rounds the source fixes.
    /// Comparisons of two floats are here too, since NVIDIA counts no rounds from them.
    pub(crate) plain: Branches,
    /// All others.
    pub(crate) odd: Branches,
}

pub(crate) fn exits(program: &Program, uses: &Uses, items: &BTreeSet<ItemId>) -> Exits {
    let (tree, counters) = (&program.tree, Counters::new(program, uses, items));
    let (mut plain, mut odd) = <(Branches, Branches)>::default();
    for (_, body) in bodies(program, items) {
        for statement in &tree.statements[body.statements.clone()] {
            let StatementKind::Loop(looped) = &statement.kind else {
                continue;
            };
            let (mut parts, mut is_counted) = (Vec::from_iter(looped.test), false);
            while let Some(part) = parts.pop() {
                match tree[tree.without_parens(part)].kind {
                    ExprKind::Binary(Binary::And, a, b) => parts.extend([b, a]),
                    _ if !is_counted && counters.count_plainly(looped, part) => {
                        is_counted = true;
                        if !Head::new(program, looped, part).is_some_and(|head| head.is_fixed()) {
                            plain.add_test(program, part);
                        }
                    }
                    _ => odd.add_test(program, part),
                }
            }
        }
        for code in around_jumps(program, body) {
            match loop_of(program, code) {
                Some(looped) => looped
                    .test
                    .into_iter()
                    .for_each(|test| odd.add_test(program, test)),
                None => odd.add_branch(program, code),
            }
            // The left side of `&&` or `||` may be a chain of its own.
            if let Some(ExprKind::Binary(_, left, _)) = code.expr().map(|id| &tree[id].kind) {
                odd.add_test(program, *left);
            }
        }
    }
    let compares_floats = |&test: &ExprId| match tree[test].kind {
        ExprKind::Binary(_, a, b) => [a, b].into_iter().all(|side| {
            (program.typing[side].ty.as_number()).is_some_and(|(scalar, _)| scalar.is_float())
        }),
        _ => false,
    };
    plain.tests.extend(odd.tests.extract_if(compares_floats));
    Exits { plain, odd }
}

/// The branches and loops, within a loop, that decide whether a jump is taken. Even a `continue`, or a `break` from
/// a `switch`, decides whether a later way out is. A `goto` may make a loop of its whole function.
fn around_jumps(program: &Program, body: &Body) -> Vec<Code> {
    let tree = &program.tree;
    let mut all = tree.statements[body.statements.clone()].iter();
    let has_goto = all.any(|each| matches!(each.kind, StatementKind::Goto(_)));
    // Each such node with the place of the one around it, and the same place for each jump that stays near or goes far.
    let (mut nodes, mut near, mut far, mut can_leave) = (Vec::new(), Vec::new(), Vec::new(), false);
    let mut pending = vec![(Code::Statement(body.block), None, has_goto, false)];
    while let Some((code, mut outer, mut is_in_loop, mut breaks_loop)) = pending.pop() {
        let is_loop = loop_of(program, code).is_some();
        if let Code::Statement(id) = code {
            match tree[id].kind {
                StatementKind::Switch(..) => breaks_loop = false,
                StatementKind::Continue => near.push(outer),
                StatementKind::Break => {
                    near.push(outer);
                    can_leave |= breaks_loop;
                }
                StatementKind::Return(_) | StatementKind::Goto(_) => {
                    far.push(outer);
                    can_leave |= is_in_loop;
                }
                _ => {}
            }
        }
        if is_in_loop && (is_loop || is_branch(program, code)) {
            nodes.push(Some((code, outer.replace(nodes.len()))));
        }
        (is_in_loop, breaks_loop) = (is_in_loop || is_loop, breaks_loop || is_loop);
        let children = tree.children(code).into_iter();
        pending.extend(children.map(|child| (child, outer, is_in_loop, breaks_loop)));
    }
    let mut found = Vec::new();
    for (jumps, goes_far) in [(far, true), (near, false)] {
        for mut next in jumps.into_iter().filter(|_| can_leave) {
            let is_passed = |node: &mut (Code, _)| goes_far || loop_of(program, node.0).is_none();
            while let Some((code, outer)) = next.and_then(|place| nodes[place].take_if(is_passed)) {
                found.push(code);
                next = outer;
            }
        }
    }
    found
}

fn loop_of(program: &Program, code: Code) -> Option<&Loop> {
    match code {
        Code::Statement(id) => match &program.tree[id].kind {
            StatementKind::Loop(looped) => Some(looped),
            _ => None,
        },
        _ => None,
    }
}
