//! What the faults of drivers ask of a program's checked kernels. docs/drivers.md lists the faults.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::rewrite::{Candidate, reached_by};
use super::vectoriser::Flow;
use crate::contract::WorkSize;
use crate::device::Inquiry;
use crate::flow::{
    Branches, Hidden, Uses, Variation, bodies, changing_what_they_load, exits, has_volatile_cells,
    kept_alignment, lasting_loads, loads_shared_pointer, made_bytes, may_choose_loaded_pointer,
    misread_samplers, narrow_factors, overaligned_slots, private_addresses, torn_by_a_call,
    volatile_copies, volatile_temporary,
};
use crate::passes::Hazards;
use crate::program::Program;
use crate::rounding::{IS_INTEL_CPU, IS_NVIDIA, IS_POCL, IS_POCL_3, is_any_cpu};
use crate::text::{Problem, Symbol};
use crate::tree::{Builtin, DeclaratorId, ExprId, ExprKind, ItemId, Meaning, StatementId};

/// PoCL has no macro for its version, but version 3 has no later clang. The versions between are untested.
const IS_POCL_7: &str = "defined(POCL_DEVICE_ADDRESS_BITS) && __clang_major__ > 15";

/// Whether the options turn PoCL's optimiser off. Many kernels then do not link, and version 7 runs an earlier one of the same name.
pub(super) fn must_optimise(options: &str, inquiry: &mut Inquiry) -> bool {
    options.split(' ').any(|option| option == "-cl-opt-disable") && inquiry.ask(IS_POCL, false)
}

pub(super) struct Workarounds<'a> {
    program: &'a Program,
    uses: &'a Uses,
    /// The items that the kernels reach.
    all: &'a BTreeSet<ItemId>,
    /// The functions in which a barrier lies under a branch.
    forking: BTreeSet<ItemId>,
    /// The bodies of the loops that items may leave at different rounds.
    uneven_loops: HashSet<StatementId>,
    /// The sizes of sub-groups that the declarations of each function ask for.
    sub_groups: HashMap<Symbol, BTreeSet<usize>>,
    pub(super) hazards: Hazards,
}

impl<'a> Workarounds<'a> {
    /// `vary` follows the flow of some items, and is told whether to distrust every branch.
    pub(super) fn new(
        (program, uses): (&'a Program, &'a Uses),
        (kernels, all): (&[Candidate<'_>], &'a BTreeSet<ItemId>),
        vary: impl Fn(&BTreeSet<ItemId>, bool) -> Variation,
        inquiry: &mut Inquiry,
    ) -> Self {
        let waiting = reached_by(kernels, |each| each.waits(uses));
        let forking = vary(&waiting, true).divergent;
        let forking = forking
            .iter()
            .flat_map(|&name| program.outline.definitions(name));
        let hazards = Hazards {
            unsteady: changing_what_they_load(program, uses, all),
            exits: exits(program, uses, all),
            waiting: Branches::new(program, uses, &waiting),
            uneven_loops: vary(&waiting, false).uneven_loops,
            loses_memory: !waiting.is_empty() && inquiry.ask(IS_POCL_7, false),
            kept_alignments: (bodies(program, all))
                .flat_map(|(_, body)| body.declarators.clone().map(DeclaratorId))
                .filter_map(|id| Some((id, kept_alignment(program, id)?)))
                .collect(),
            loads_shared_pointer: loads_shared_pointer(program, uses, all),
            narrow_factors: narrow_factors(program, all),
            misread_samplers: (bodies(program, all))
                .flat_map(|(_, body)| misread_samplers(program, body))
                .filter_map(|(id, modes)| Some((id, modes?)))
                .collect(),
        };
        let mut sub_groups = HashMap::<_, BTreeSet<_>>::new();
        for declared in program.typing.declarators.iter().flatten() {
            for &size in &declared.attributes.sub_groups {
                sub_groups.entry(declared.at.sym).or_default().insert(size);
            }
        }
        Self {
            program,
            uses,
            all,
            forking: forking.map(|function| function.item).collect(),
            uneven_loops: vary(all, false).uneven_loops,
            sub_groups,
            hazards,
        }
    }

    /// On PoCL, has the items of each kernel that forks go through every barrier, even if all take its
    /// branches alike, for it may send all the way of one there. Returns whether there is such a kernel there.
    pub(super) fn distrust_forks(
        &self,
        kernels: &mut [Candidate<'_>],
        inquiry: &mut Inquiry,
    ) -> bool {
        let distrusts = !self.forking.is_empty() && inquiry.ask(IS_POCL, false);
        for each in kernels.iter_mut().filter(|_| distrusts) {
            each.proof.is_uniform &= each.reached.is_disjoint(&self.forking);
        }
        distrusts
    }

    /// Why a kernel cannot run on this device, if the driver would tear or misalign a struct that no variable holds.
    pub(super) fn mishandled_struct(
        &self,
        kernel: &Candidate<'_>,
        inquiry: &mut Inquiry,
    ) -> Option<Problem> {
        (torn_by_a_call(self.program, &kernel.reached))
            .or_else(|| volatile_temporary(self.program, &kernel.reached))
            .filter(|_| inquiry.ask(IS_POCL_3, false))
    }

    pub(super) fn fixes_sub_groups(&self, kernel: &Candidate<'_>) -> bool {
        self.sub_groups.contains_key(&kernel.function.name.sym)
    }

    /// The sizes of sub-groups of which a work-group must be a multiple. PoCL sizes the memory of their functions by
    /// the work-group, and overruns it if one is not full.
    pub(super) fn full_sub_groups(
        &self,
        kernel: &Candidate<'_>,
        inquiry: &mut Inquiry,
    ) -> Vec<usize> {
        let mut all = bodies(self.program, &kernel.reached)
            .flat_map(|(_, body)| &self.program.typing.exprs[body.exprs.clone()]);
        let sizes = self.sub_groups.get(&kernel.function.name.sym).filter(|_| {
            all.any(|typed| matches!(typed.meaning, Meaning::Builtin(Builtin::Collective, _)))
                && inquiry.ask(IS_POCL, false)
        });
        sizes.into_iter().flatten().copied().collect()
    }

    /// `tested` is the flow of the kernels that have tests.
    pub(super) fn flow<'s>(&'s self, tested: &'s Variation) -> Flow<'s> {
        Flow {
            tested,
            uneven_loops: &self.uneven_loops,
            forking: &self.forking,
        }
    }

    /// What the optimiser of this device must know nothing of.
    pub(super) fn hidden(&self, kernels: &[Candidate<'_>], inquiry: &mut Inquiry) -> Hidden {
        let program = self.program;
        // PoCL 7 works values out again instead of keeping them.
        let mut hidden = volatile_copies(program, self.all);
        let keeping = reached_by(kernels, |each| {
            each.waits(self.uses) || has_volatile_cells(program, &each.reached)
        });
        (hidden.values).extend(lasting_loads(program, self.uses, &keeping));
        if !hidden.is_empty() && !inquiry.ask(IS_POCL_7, false) {
            hidden = Hidden::default();
        }
        let slots = overaligned_slots(program, self.uses, self.all);
        if !slots.is_empty() && inquiry.ask(IS_POCL_3, false) {
            hidden.extend(slots);
        }
        let choosing = reached_by(kernels, |each| {
            may_choose_loaded_pointer(program, self.uses, each.function.item, &each.reached)
        });
        if !choosing.is_empty() && inquiry.ask(IS_NVIDIA, false) {
            hidden.values.extend(private_addresses(program, &choosing));
        }
        // Where ways meet after a barrier, Intel's driver may give a chosen address to all items alike.
        let merging = reached_by(kernels, |each| {
            each.waits(self.uses) && each.may_merge_private_addresses(program)
        });
        if !merging.is_empty() && inquiry.ask(IS_INTEL_CPU, false) {
            hidden.values.extend(private_addresses(program, &merging));
        }
        let bytes = made_bytes(program, self.uses, self.all);
        if !bytes.is_empty() && inquiry.ask(&is_any_cpu(), false) {
            hidden.values.extend(bytes);
        }
        // A test of these would give away the zeros that hide loops' tests, `local` addresses and ids.
        hidden.values.extend(self.queries(WorkSize::Rank));
        let offsets = self.queries(WorkSize::Offset).filter(|&id| {
            let ExprKind::Call(_, axis) = &program.tree[id].kind else {
                return false;
            };
            let axis = axis
                .first()
                .and_then(|&own| program.typing[own].as_integer());
            axis.is_none_or(|(axis, _)| axis.value > 1)
        });
        let offsets = Vec::from_iter(offsets);
        if !offsets.is_empty() && inquiry.ask(IS_INTEL_CPU, false) {
            hidden.values.extend(offsets);
        }
        hidden
    }

    /// The calls that ask for one of the launch's sizes.
    fn queries(&self, size: WorkSize) -> impl Iterator<Item = ExprId> {
        let program = self.program;
        let all = bodies(program, self.all).flat_map(|(_, body)| body.exprs.clone().map(ExprId));
        all.filter(move |&id| {
            matches!(program.tree[id].kind, ExprKind::Call(..))
                && matches!(program.typing[id].meaning, Meaning::Builtin(Builtin::Size(own), _) if own == size)
        })
    }
}
