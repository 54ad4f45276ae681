//! Private memory that outlasts a barrier on PoCL 7.
//!
//! LLVM marks where each variable ends. PoCL keeps that mark in its loop over the items, although their copies share one slot
//! of the stack, which LLVM then gives away after the first item. So in a function that leads to a barrier, clang must mark nothing.
//! The inliner then ends all its memory where it returns, and a last barrier lies between that and every use.

use super::definer::Definer;
use crate::tree::{Code, DeclarationId, ExprId, Meaning, StatementId, StatementKind, Ty};

/// Clang keeps the one variable that a function returns in the caller's memory, so nothing is copied after the barrier.
const RETURNED: &str = "ocl_ext_returned";

impl Definer<'_, '_> {
    /// Gives a function that leads to a barrier one way out, through a last barrier.
    pub(super) fn end_memory_together(&mut self, head: DeclarationId, block: StatementId) {
        let own = self.draft.typing.declared(self.draft.tree.sole(head));
        let waits = own.filter(|own| self.may_lose_memory(&Meaning::Function(own.at.sym)));
        let Some(Ty::Function(signature)) = waits.map(|own| &own.ty.ty) else {
            return;
        };
        let (result, near) = (&signature.result.ty, self.draft.tree[block].at);
        for code in Vec::from_iter(self.draft.tree.within(Code::Statement(block))) {
            if let Code::Statement(id) = code
                && let StatementKind::Return(value) = self.draft.tree[id].kind
            {
                let at = self.draft.tree[id].at;
                let mut leave = self.draft.keep_result(RETURNED, result, value, &at);
                leave.push(self.draft.line("goto ocl_ext_leave", &at));
                let leave = self.draft.block(leave, &at);
                self.draft.tree[id] = self.draft.tree[leave].clone();
            }
        }
        // Clang marks no variable of a function that has a computed `goto`.
        let unmarked = "if (0) ocl_ext_never: goto *&&ocl_ext_never";
        let mut first = vec![self.draft.line(unmarked, &near)];
        let mut last = vec![
            self.draft
                .line("if (0) goto ocl_ext_leave; ocl_ext_leave:", &near),
            self.join_statement(&near),
        ];
        if *result != Ty::Void {
            let variable = format!("__typeof__(((void)0, *(ocl_ext_type *)0)) {RETURNED}");
            first.extend(self.name_result("ocl_ext_type", head, &near));
            first.push(self.draft.line(&variable, &near));
            last.push(self.draft.line(&format!("return {RETURNED}"), &near));
        }
        self.draft.prepend(block, first);
        self.draft.edit_block(block, |_, all| all.extend(last));
    }

    /// What stands for `call`, which was written as `id`, so that a struct from a function with a barrier goes into a variable.
    /// In an assignment, clang would make room for it, and mark that.
    pub(super) fn held_by_variable(&mut self, id: ExprId, call: ExprId) -> ExprId {
        let is_struct = |ty: &Ty| match ty {
            Ty::Pointer(_) => self.is_copy,
            ty => matches!(ty, Ty::Record(_)),
        };
        let typed = self.draft.typed(id);
        if !typed.is_some_and(|own| is_struct(&own.ty) && self.may_lose_memory(&own.meaning)) {
            return call;
        }
        self.draft.held(call, None)
    }

    fn may_lose_memory(&self, function: &Meaning) -> bool {
        self.hazards.loses_memory && self.uses.is_collective(function)
    }
}
