//! Ids, which Intel's vectoriser gets wrong where it finds them narrowed, as in `int w = get_local_id(0) / 32`.

use super::definer::Definer;
use crate::rounding::{HIDE_ID, HIDE_LOCAL_ID, HIDE_NARROW_ID};
use crate::tree::{Builtin, ExprId, Id, Meaning};

impl Definer<'_, '_> {
    /// What stands for `call`, which was written as `id`.
    pub(super) fn hide_id(&mut self, id: ExprId, call: ExprId) -> ExprId {
        let is_narrowed = (self.draft.typing.narrowed).contains_key(&self.draft.origin(id));
        let hide = match self.draft.typed(id).map(|typed| &typed.meaning) {
            Some(Meaning::Builtin(Builtin::Id(Id::Local) | Builtin::LinearId(Id::Local), _)) => {
                HIDE_LOCAL_ID
            }
            Some(Meaning::Builtin(Builtin::Id(Id::Global), _)) if is_narrowed => HIDE_NARROW_ID,
            Some(Meaning::Builtin(Builtin::Id(Id::Global), _)) => HIDE_ID,
            _ => return call,
        };
        let near = self.draft.tree[call].at;
        self.draft.call(hide, vec![call], &near)
    }
}
