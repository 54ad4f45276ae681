//! Private variables that outlast a barrier on PoCL.
//!
//! LLVM marks where each variable ends. PoCL keeps that mark in its loop over the items, although their copies share one slot
//! of the stack. LLVM then gives that slot away after the first item. So no such end may be marked.
//! A struct that no variable holds still gets one, as docs/drivers.md says.

use super::definer::Definer;
use crate::passes::support::Support;
use crate::text::Token;
use crate::tree::{Code, DeclaratorId, ItemId, StatementId, StatementKind};

/// PoCL 7 has the fault, and PoCL 3, with clang 15, does not. The versions between are untested.
const LOSES_SLOTS: &str = "defined(POCL_DEVICE_ADDRESS_BITS) && __clang_major__ > 17";

/// A start for a variable that no launch reaches. The inliner marks both ends of any that has no mark.
/// The copies have a support of their own, which follows the other.
pub(crate) fn marked_start(support: &mut Support, name: &str) -> String {
    let mark = support.need("OCL_EXT_START", |_| {
        format!(
            "#ifdef $\n#elif {LOSES_SLOTS}\n\
             void ocl_ext_start(long, __private void *) __asm__(\"llvm.lifetime.start.p0\");\n\
             #define $(v) if (get_global_offset(0) == ~(size_t)0) ocl_ext_start(-1, (__private void *)&v)\n\
             #else\n#define $(v)\n#endif"
        )
    });
    format!("{mark}({name})")
}

impl Definer<'_, '_> {
    /// A jump that is never taken, and its label. Clang marks nothing of the variables that are declared between them.
    pub(super) fn bypass(&mut self, id: StatementId) -> [StatementId; 2] {
        let only = self.support.need("OCL_EXT_BYPASS", |_| {
            format!("#if {LOSES_SLOTS}\n#define $(text) text\n#else\n#define $(text)\n#endif")
        });
        let (label, near) = (format!("ocl_ext_bypass_{}", id.0), self.draft.tree[id].at);
        [format!("if (0) goto {label}"), format!("{label}:")]
            .map(|text| self.draft.line(&format!("{only}({text})"), &near))
    }

    /// Has that jump pass all that a block declares up to its last barrier.
    pub(super) fn bypass_variables(
        &mut self,
        block: StatementId,
        statements: &mut Vec<StatementId>,
    ) {
        let waits = |&id: &StatementId| self.draft.has_collective(self.uses, Code::Statement(id));
        let Some(last) = statements.iter().rposition(waits) else {
            return;
        };
        // Any other statement may be the value of a `({ … })`, and so must stay last.
        let declares = matches!(
            self.draft.tree[statements[last]].kind,
            StatementKind::Declare(_)
        );
        if let place @ 1.. = last + usize::from(declares) {
            let [jump, label] = self.bypass(block);
            statements.insert(place, label);
            statements.insert(0, jump);
        }
    }

    fn start(&mut self, name: &Token) -> StatementId {
        let text = marked_start(self.support, self.draft.text(name));
        self.draft.line(&text, name)
    }

    /// What follows the declaration of a variable, if that may lie in memory at a barrier.
    pub(super) fn start_variable(&mut self, variable: DeclaratorId) -> Option<StatementId> {
        let name = self.draft.tree[variable].name?;
        (self.hazards.outlasting.variables.contains(&variable)).then(|| self.start(&name))
    }

    /// The same for the parameters of a function, which a copy declares anew.
    pub(super) fn start_parameters(&mut self, item: ItemId, block: StatementId) {
        let names = self
            .hazards
            .outlasting
            .parameters
            .get(&item)
            .into_iter()
            .flatten();
        let starts = names.map(|name| self.start(name)).collect();
        self.draft.prepend(block, starts);
    }
}
