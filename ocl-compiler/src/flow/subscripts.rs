//! The sums and products that only ever make up a subscript.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::sharing::bodies;
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::tree::{DeclaratorId, ExprId, ExprKind, Initializer, ItemId, Meaning};

/// Those of these items, also where they start a variable that has no other use.
pub(crate) fn subscript_terms(program: &Program, items: &BTreeSet<ItemId>) -> HashSet<ExprId> {
    let (tree, typing, mut found) = (&program.tree, &program.typing, HashSet::new());
    let (mut other_uses, mut pending) = (HashMap::<DeclaratorId, usize>::new(), Vec::new());
    for id in bodies(program, items).flat_map(|(_, body)| body.exprs.clone().map(ExprId)) {
        match (&tree[id].kind, &typing[id].meaning) {
            (ExprKind::Name, &Meaning::Variable(own)) => *other_uses.entry(own).or_default() += 1,
            (&ExprKind::Index(_, index), _) => pending.push(index),
            _ => {}
        }
    }
    while let Some(id) = pending.pop() {
        found.insert(id);
        match (&tree[id].kind, &typing[id].meaning) {
            (&(ExprKind::Paren(inner) | ExprKind::Unary(Unary::Neg, inner)), _) => {
                pending.push(inner)
            }
            (&ExprKind::Binary(Binary::Add | Binary::Sub | Binary::Mul, a, b), _) => {
                pending.extend([a, b])
            }
            (ExprKind::Name, &Meaning::Variable(own)) => {
                let left = other_uses.entry(own).or_default();
                *left = left.wrapping_sub(1);
                if let (0, Some(Initializer::Single(value))) = (*left, &tree[own].initializer) {
                    pending.push(*value);
                }
            }
            _ => {}
        }
    }
    found
}
