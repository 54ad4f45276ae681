//! The state of the pass.

use std::collections::{HashMap, HashSet};

use crate::flow::{Branches, Exits, Negations, Uses};
use crate::passes::draft::Draft;
use crate::passes::support::Support;
use crate::tree::{DeclaratorId, ExprId, Modes, StatementId, Ty};

/// What the faults of drivers concern.
pub(crate) struct Hazards {
    /// The branches of the kernels that have a barrier.
    pub(crate) waiting: Branches,
    /// The tests, in any kernel, from which a driver may miscount the rounds of a loop.
    pub(crate) exits: Exits,
    /// The blocks of the functions that may change memory while they hold a value from it.
    pub(crate) unsteady: HashSet<StatementId>,
    /// In the kernels with a barrier, the bodies of the loops that the items of a group may leave at different rounds.
    pub(crate) uneven_loops: HashSet<StatementId>,
    /// Whether the driver may give away private memory that outlasts a barrier.
    pub(crate) loses_memory: bool,
    /// The private arrays whose alignment must not be raised, with that alignment.
    pub(crate) kept_alignments: HashMap<DeclaratorId, usize>,
    /// Whether a pointer that becomes generic may have been loaded.
    pub(crate) loads_shared_pointer: bool,
    /// The factors that may have come from 8 or 16 bits.
    pub(crate) narrow_factors: HashSet<ExprId>,
    /// The names of samplers that drivers misread, with their constants.
    pub(crate) misread_samplers: HashMap<ExprId, Modes>,
}

pub(crate) struct Definer<'a, 'p> {
    pub(crate) draft: &'a mut Draft<'p>,
    pub(crate) support: &'a mut Support,
    pub(crate) uses: &'a Uses,
    /// The operations that the proof shows to be defined as they are.
    pub(crate) plain: &'a HashSet<ExprId>,
    pub(crate) hazards: &'a Hazards,
    pub(crate) negations: &'a Negations,
    /// Whether the draft has been through the check pass, whose pointers are structs.
    pub(crate) is_copy: bool,
    /// Whether the expression at hand must stay a constant.
    pub(crate) is_constant: bool,
}

impl<'p> Definer<'_, 'p> {
    pub(super) fn ty(&self, id: ExprId) -> Option<&'p Ty> {
        self.draft.typed(id).map(|typed| &typed.ty)
    }
}
