//! Further barriers, which keep PoCL from adding its own where only some items go.
//!
//! From each barrier that a group may miss, PoCL walks back to what it takes for the branch that decides this, and adds a
//! barrier after that. It also stops at any block that holds just a barrier and a branch. If the items differ at that
//! branch, all then go the way of the first. So no barrier stands alone, and the test of each loop has barriers on all sides,
//! through which the optimiser cannot merge it with another branch. PoCL drops those with nothing between them.

use super::definer::Definer;
use crate::rounding::IS_POCL_3;
use crate::text::Token;
use crate::tree::{ExprId, ExprKind, LoopForm, Meaning, Node, StatementId, StatementKind, Ty};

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

    /// What keeps PoCL 3's optimiser from merging the barriers on two ways into a loop's head, or on the two out of it.
    fn unmergeable(&mut self, near: &Token) -> ExprId {
        let name = self.support.fence("OCL_EXT_UNMERGEABLE", IS_POCL_3);
        self.draft.name(name, near)
    }

    pub(super) fn join_statement(&mut self, near: &Token) -> StatementId {
        let join = self.join(near);
        self.draft.evaluate(join, near)
    }

    /// What stands for `call`, which was written as `id`, if it is a barrier or a built-in function that ends in one.
    pub(super) fn join_after(&mut self, id: ExprId, call: ExprId) -> ExprId {
        let meaning = self.draft.typed(id).map(|typed| &typed.meaning);
        if !matches!(meaning, Some(Meaning::Builtin(builtin, _)) if builtin.is_collective()) {
            return call;
        }
        let join = self.join(&self.draft.tree[call].at.clone());
        self.followed_by(id, call, join)
    }

    /// The value of `call`, which was written as `id`, with an effect after it.
    pub(super) fn followed_by(&mut self, id: ExprId, call: ExprId, effect: ExprId) -> ExprId {
        let near = self.draft.tree[call].at;
        if self.ty(id) == Some(&Ty::Void) {
            return (self.draft).expr("", &near, ExprKind::Comma(vec![call, effect]));
        }
        self.draft.held(call, Some(effect))
    }

    /// Has all ways meet before and after each round of a loop with a barrier, and around `whole`, which is it with its prefixes.
    pub(super) fn join_rounds(&mut self, whole: StatementId, id: StatementId) {
        let (near, StatementKind::Loop(mut looped)) =
            (self.draft.tree[id].at, self.draft.tree[id].kind.clone())
        else {
            return;
        };
        let [before, first, after] = [(); 3].map(|()| self.join_statement(&near));
        let moved = self.draft.tree[whole].clone().add_to(&mut self.draft.tree);
        let apart = self.unmergeable(&near);
        let apart = self.draft.evaluate(apart, &near);
        let around = self.draft.block(vec![before, moved, apart, after], &near);
        self.draft.tree[whole] = self.draft.tree[around].clone();
        looped.body = self.draft.block(vec![first, looped.body], &near);
        let join = self.join(&near);
        if looped.form == LoopForm::Do {
            let both = [join].into_iter().chain(looped.test).collect();
            looped.test = Some(self.draft.expr("", &near, ExprKind::Comma(both)));
        } else {
            if looped.form == LoopForm::While {
                looped.form = LoopForm::For(self.draft.statement("", &near, StatementKind::Empty));
                self.draft.tree[id].at = self.draft.token("for", &near);
            }
            let steps = looped
                .step
                .into_iter()
                .chain([join, self.unmergeable(&near)])
                .collect();
            looped.step = Some(self.draft.expr("", &near, ExprKind::Comma(steps)));
        }
        self.draft.tree[id].kind = StatementKind::Loop(looped);
    }
}
