//! The labels in some code, and the jumps that leave it.

use std::collections::HashSet;

use super::syntax::{Prefix, StatementId, StatementKind, Tree};
use super::walk::Code;
use crate::text::Symbol;

/// Each `return`, and each `break`, `continue` and `goto` that does not stay within the code.
/// It takes none to leave the head of a loop or a `switch` in that code, which no checked kernel has.
pub(crate) fn jumps_out_of(tree: &Tree, code: Vec<Code>) -> Vec<StatementId> {
    let (mut labels, mut jumps) = (HashSet::new(), Vec::new());
    // With whether `break` and `continue` stay within.
    let mut pending = Vec::from_iter(code.into_iter().map(|own| (own, [false; 2])));
    while let Some((code, mut is_caught)) = pending.pop() {
        if let Code::Statement(id) = code {
            match &tree[id].kind {
                StatementKind::Loop(_) => is_caught = [true; 2],
                StatementKind::Switch(..) => is_caught[0] = true,
                StatementKind::Break if !is_caught[0] => jumps.push(id),
                StatementKind::Continue if !is_caught[1] => jumps.push(id),
                StatementKind::Return(_) | StatementKind::Goto(_) => jumps.push(id),
                kind => labels.extend(labels_of(kind)),
            }
        }
        let children = tree.children(code).into_iter();
        pending.extend(children.map(|child| (child, is_caught)));
    }
    jumps.retain(
        |&id| !matches!(tree[id].kind, StatementKind::Goto(to) if labels.contains(&to.sym)),
    );
    jumps
}

pub(crate) fn labels_of(statement: &StatementKind) -> Vec<Symbol> {
    let StatementKind::Prefixed(prefixes, _) = statement else {
        return Vec::new();
    };
    let labels = prefixes.iter().filter_map(|prefix| match prefix {
        Prefix::Label(label) => Some(label.sym),
        _ => None,
    });
    labels.collect()
}

pub(crate) fn is_case(prefix: &Prefix) -> bool {
    matches!(prefix, Prefix::Case(..) | Prefix::Default(_))
}

/// Whether a jump may lead to it.
pub(crate) fn is_entry(prefix: &Prefix) -> bool {
    is_case(prefix) || matches!(prefix, Prefix::Label(_))
}

/// Whether a statement has a case of a `switch` around it.
pub(crate) fn has_case(tree: &Tree, id: StatementId) -> bool {
    match &tree[id].kind {
        StatementKind::Switch(..) => false,
        StatementKind::Prefixed(prefixes, _) if prefixes.iter().any(is_case) => true,
        _ => (tree.children(Code::Statement(id)).into_iter())
            .any(|child| matches!(child, Code::Statement(inner) if has_case(tree, inner))),
    }
}
