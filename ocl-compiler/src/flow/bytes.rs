//! Vectors of bytes that are made of something else. With AVX-512, LLVM may store two of their lanes as an `int`
//! together with the next two, however they are joined, and the value then lies outside its range.

use std::collections::{BTreeSet, HashSet};

use super::sharing::nodes;
use super::uses::{Uses, may_be_private, points_to_private};
use crate::program::Program;
use crate::tree::{Builtin, Code, ExprId, ExprKind, ItemId, Meaning, Ty};

/// Those of these items, but for the ones that go straight into memory that is not private.
pub(crate) fn made_bytes(
    program: &Program,
    uses: &Uses,
    items: &BTreeSet<ItemId>,
) -> HashSet<ExprId> {
    let (tree, typing, mut made) = (&program.tree, &program.typing, HashSet::new());
    let mut stored = Vec::new();
    for id in nodes(program, items).filter_map(Code::expr) {
        let is_bytes = matches!(typing[id].ty, Ty::Number(lane, 2..) if lane.size() == 1);
        match (&tree[id].kind, &typing[id].meaning) {
            (&ExprKind::Assign(None, target, value), _) => {
                let place = typing[target].place;
                stored.extend(
                    place
                        .filter(|own| !may_be_private(own.space))
                        .map(|_| value),
                );
            }
            (ExprKind::Call(_, arguments), Meaning::Builtin(Builtin::Store(_), _)) => {
                if let [value, _, to] = arguments[..] {
                    stored.extend((!points_to_private(program, to)).then_some(value));
                }
            }
            (
                ExprKind::Call(..),
                Meaning::Builtin(Builtin::Convert { .. } | Builtin::Reinterpret, _),
            )
            | (ExprKind::Vector(..), _) => made.extend(is_bytes.then_some(id)),
            // Its lanes may have been set one by one.
            (ExprKind::Name, Meaning::Variable(own)) if uses.assigned.contains(own) => {
                made.extend(is_bytes.then_some(id));
            }
            _ => {}
        }
    }
    for value in stored {
        made.remove(&tree.without_parens(value));
    }
    made
}
