//! Local ids, which Intel's vectoriser gets wrong where it finds them shifted and narrowed, as in `int w = get_local_id(0) / 32`.

use super::definer::Definer;
use crate::rounding::{IS_INTEL_CPU, ZERO};
use crate::tree::{Builtin, ExprId, Id, Meaning};

impl Definer<'_, '_> {
    /// What stands for `call`, which was written as `id`. A zero that is added as an `int` leaves neighbours next to each other.
    pub(super) fn hide_local_id(&mut self, id: ExprId, call: ExprId) -> ExprId {
        let meaning = self.draft.typed(id).map(|typed| &typed.meaning);
        if !matches!(
            meaning,
            Some(Meaning::Builtin(
                Builtin::Id(Id::Local) | Builtin::LinearId(Id::Local),
                _
            ))
        ) {
            return call;
        }
        let hide = self.support.filter(
            "OCL_EXT_HIDE_LOCAL_ID".into(),
            ("size_t", IS_INTEL_CPU),
            |_| ("", format!("(int)v + (int){ZERO}")),
        );
        let near = self.draft.tree[call].at;
        self.draft.call(&hide, vec![call], &near)
    }
}
