//! Integers and sizes as constants, and the unrolling of the loops that are then short.

use std::collections::HashMap;

use crate::passes::define::HIDE_COUNT;
use crate::passes::draft::Draft;
use crate::tree::{Code, Expr, ExprId, ExprKind, Loop, Node, Prefix, StatementId, StatementKind};

/// What to change in every draft of a program.
#[derive(Default)]
pub(crate) struct Constants {
    /// For a name or a call, the constant that stands for it.
    pub(crate) values: HashMap<ExprId, String>,
    /// The loops to unroll, and whether only in batches.
    pub(crate) unrolled: Vec<(StatementId, bool)>,
}

impl Constants {
    pub(crate) fn apply(&self, draft: &mut Draft<'_>) {
        for id in (0..draft.tree.exprs.len()).map(ExprId) {
            if let Some(value) = self.values.get(&draft.origin(id))
                && matches!(draft.tree[id].kind, ExprKind::Name | ExprKind::Call(..))
            {
                let near = draft.tree[id].at;
                draft.tree[id] = Expr {
                    at: draft.token(value, &near),
                    kind: ExprKind::Name,
                };
            }
        }
        // PoCL vectorises a group's items only where no loop is left in the kernel, and unrolls none unasked.
        for &(id, in_batches) in &self.unrolled {
            if let StatementKind::Loop(Loop { test, .. }) = draft.tree[id].kind {
                if let Some(test) = test.filter(|_| !in_batches) {
                    show_count(draft, test);
                }
                let near = draft.tree[id].at;
                let advice = match in_batches {
                    true => "_Pragma(\"unroll 64\")",
                    false => "_Pragma(\"unroll\")",
                };
                let advice = Prefix::Macro(draft.token(advice, &near));
                let looped = draft.tree[id].clone().add_to(&mut draft.tree);
                draft.tree[id].kind = StatementKind::Prefixed(vec![advice], looped);
            }
        }
    }
}

/// Lets every driver count the rounds of a loop again, now that they are fixed.
fn show_count(draft: &mut Draft<'_>, test: ExprId) {
    for id in Vec::from_iter(draft.tree.exprs_within(Code::Expr(test))) {
        let at = draft.tree[id].at;
        if draft.text(&at) == HIDE_COUNT {
            draft.tree[id].at = draft.token("(int)", &at);
        }
    }
}
