//! Further barriers, which keep PoCL from adding its own where only some items go.
//!
//! From each barrier that a group may miss, PoCL walks back to what it takes for the branch that decides this, and adds a
//! barrier after that. It also stops at any block that holds just a barrier and a branch. If the items differ at that
//! branch, all then go the way of the first. So no barrier stands alone, and each true fork has barriers on all sides,
//! through which the optimiser cannot merge it with another branch. PoCL drops those with nothing between them.

use super::definer::Definer;
use crate::text::Token;
use crate::tree::{
    ExprId, ExprKind, LoopForm, Meaning, Node, Prefix, StatementId, StatementKind, Ty,
};

/// The macro for those barriers, which a program has if it has any of its own.
pub(crate) const JOIN: &str = "OCL_EXT_JOIN";

impl Definer<'_, '_> {
    fn join(&mut self, near: &Token) -> ExprId {
        let join = self.support.need(JOIN, |_| {
            "#ifdef POCL_DEVICE_ADDRESS_BITS\n\
             static inline __attribute__((always_inline)) void ocl_ext_join(void) { barrier(CLK_LOCAL_MEM_FENCE); barrier(CLK_LOCAL_MEM_FENCE); }\n\
             #define $ ocl_ext_join()\n#else\n#define $ (void)0\n#endif".into()
        });
        self.draft.name(join, near)
    }

    fn join_statement(&mut self, near: &Token) -> StatementId {
        let join = self.join(near);
        self.draft.evaluate(join, near)
    }

    /// What stands for `call`, which was written as `id`, if it is a barrier or a built-in function that ends in one.
    pub(super) fn join_after(&mut self, id: ExprId, call: ExprId) -> ExprId {
        let meaning = self.draft.typed(id).map(|typed| &typed.meaning);
        if !matches!(meaning, Some(Meaning::Builtin(builtin, _)) if builtin.is_collective()) {
            return call;
        }
        let near = self.draft.tree[call].at;
        if self.ty(id) == Some(&Ty::Void) {
            let both = vec![call, self.join(&near)];
            return self.draft.expr("", &near, ExprKind::Comma(both));
        }
        let (declaration, result) = self.draft.temporary("__auto_type", call, &near);
        let setup = vec![declaration, self.join_statement(&near)];
        self.draft.after(setup, result, &near)
    }

    /// Has all ways through a loop with a barrier meet before the next round.
    pub(super) fn join_rounds(&mut self, id: StatementId) {
        let (near, StatementKind::Loop(mut looped)) =
            (self.draft.tree[id].at, self.draft.tree[id].kind.clone())
        else {
            return;
        };
        let join = self.join(&near);
        if looped.form == LoopForm::Do {
            let both = [join].into_iter().chain(looped.test).collect();
            looped.test = Some(self.draft.expr("", &near, ExprKind::Comma(both)));
        } else {
            if looped.form == LoopForm::While {
                looped.form = LoopForm::For(self.draft.statement("", &near, StatementKind::Empty));
                self.draft.tree[id].at = self.draft.token("for", &near);
            }
            let steps = looped.step.into_iter().chain([join]).collect();
            looped.step = Some(self.draft.expr("", &near, ExprKind::Comma(steps)));
        }
        self.draft.tree[id].kind = StatementKind::Loop(looped);
    }

    /// Has all items meet before a statement, if they must. `earlier` are those before it, if it is in a block.
    pub(super) fn meet_before(&mut self, id: StatementId, earlier: Option<&mut Vec<StatementId>>) {
        if !self.hazards.meetings.contains(&id) {
            return;
        }
        let mut own = self.draft.tree[id].clone();
        let (near, mut labels) = (own.at, Vec::new());
        let join = self.join_statement(&near);
        if let StatementKind::Prefixed(prefixes, _) = &mut own.kind {
            let is_label = |own: &Prefix| {
                matches!(
                    own,
                    Prefix::Case(..) | Prefix::Default(_) | Prefix::Label(_)
                )
            };
            let count = prefixes
                .iter()
                .rposition(is_label)
                .map_or(0, |last| last + 1);
            labels.extend(prefixes.drain(..count));
        }
        match (&own.kind, earlier) {
            (StatementKind::Block(..), _) => self.draft.prepend(id, vec![join]),
            (_, Some(earlier)) if labels.is_empty() => {
                let advice = earlier
                    .iter()
                    .rev()
                    .take_while(|&&id| self.draft.is_pragma(id, true));
                earlier.insert(earlier.len() - advice.count(), join);
            }
            _ => {
                let both = vec![join, own.add_to(&mut self.draft.tree)];
                let block = self.draft.block(both, &near);
                self.draft.tree[id].kind = StatementKind::Prefixed(labels, block);
            }
        }
    }
}
