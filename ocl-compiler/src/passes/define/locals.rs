//! Variables in `local` memory.

use super::definer::Definer;
use crate::passes::local_place::local_place;
use crate::tree::{
    DeclaratorId, Declared, ExprId, Meaning, Space, StatementId, StatementKind, Storage,
};

impl<'p> Definer<'_, 'p> {
    fn local(&self, variable: DeclaratorId) -> Option<&'p Declared> {
        let declared = self.draft.typing.declared(variable);
        declared.filter(|own| own.storage == Storage::Block && own.space() == Space::Local)
    }

    /// Has a name stand for its [`local_place`], if it is that of such a variable.
    pub(super) fn hide_local(&mut self, id: ExprId) {
        if let Some(&Meaning::Variable(variable)) = self.draft.typed(id).map(|typed| &typed.meaning)
            && self.local(variable).is_some()
        {
            let near = self.draft.tree[id].at;
            let place = local_place(self.support, self.draft.text(&near), Some(variable));
            let place = self.draft.name(place, &near);
            self.draft.replace(id, place);
        }
    }

    /// A compiler reads `local` memory as undefined where it sees no store, unless it sees a volatile use.
    pub(super) fn keep_local_memory(&mut self, id: StatementId, statements: &mut Vec<StatementId>) {
        let StatementKind::Declare(declaration) = self.draft.tree[id].kind else {
            return;
        };
        for variable in self.draft.tree[declaration].declarators.clone() {
            if let Some(declared) = self.local(variable) {
                let keep = self.support.function("ocl_ext_keep", |_| {
                    "void $(__local const volatile uchar *p) { if (get_global_offset(0) == ~(size_t)0) (void)*p; }".into()
                });
                let text = format!(
                    "{keep}((__local const volatile uchar *)&{})",
                    self.draft.text(&declared.at)
                );
                statements.push(self.draft.line(&text, &declared.at));
            }
        }
    }
}
