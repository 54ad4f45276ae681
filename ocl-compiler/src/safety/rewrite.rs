//! Runs the passes that the proofs of a program's kernels call for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::iter::successors;

use crate::bounds::Proof;
use crate::contract::{Contract, DeviceChecks};
use crate::flow::{
    Negations, Uses, Variation, addressed_by, bodies, may_merge_private_addresses, whole_of,
};
use crate::parse::Function;
use crate::passes::{
    Checks, Definer, Draft, Hazards, Instrumenter, Support, define_scalar,
    drop_volatile_of_pointers, let_records_alias, state_readings, supply_buffer_image_queries,
    unify_chars,
};
use crate::program::Program;
use crate::text::Problem;
use crate::tree::{Body, Code, ExprId, ExprKind, ItemId, Meaning, StatementId};

/// A kernel with its proof.
pub(super) struct Candidate<'a> {
    /// Its place among the kernels that are bound.
    pub(super) index: usize,
    pub(super) function: &'a Function,
    pub(super) contract: &'a Contract,
    pub(super) reached: BTreeSet<ItemId>,
    pub(super) proof: Proof,
}

impl Candidate<'_> {
    /// Whether it is safe only as the check pass rewrites it.
    pub(super) fn needs_copy(&self) -> bool {
        !self.proof.is_uniform
            || self
                .proof
                .doubts
                .as_ref()
                .is_none_or(|doubts| !doubts.is_empty())
    }

    /// Whether it leads to a barrier.
    pub(super) fn waits(&self, uses: &Uses) -> bool {
        uses.is_collective(&Meaning::Function(self.function.name.sym))
    }

    /// Whether it takes the address of a part of something that holds pointers. Those are wider in
    /// a copy, so the offsets that the proof took do not hold there.
    pub(super) fn points_beside_pointers(&self, program: &Program) -> bool {
        let (tree, typing) = (&program.tree, &program.typing);
        let is_beside = |place| {
            successors(Some(place), |&part| whole_of(tree, typing, part)).any(|part| {
                let ExprKind::Member { whole, .. } = tree[part].kind else {
                    return false;
                };
                let ty = &typing[whole].ty;
                ty.pointee().map_or(ty, |to| &to.ty).contents().has_pointer
            })
        };
        self.bodies(program)
            .flat_map(|(_, body)| tree.within(Code::Statement(body.block)))
            .any(|code| addressed_by(tree, typing, code).into_iter().any(is_beside))
    }

    /// Whether a driver's compiler may come to choose between addresses in its private memory.
    pub(super) fn may_merge_private_addresses(&self, program: &Program) -> bool {
        may_merge_private_addresses(program, self.function.item, &self.reached)
    }

    /// Has every access tested, and every operation defined.
    pub(super) fn forget_proof(&mut self) {
        (self.proof.doubts, self.proof.operations) = (None, Vec::new());
    }

    pub(super) fn bodies<'p>(
        &self,
        program: &'p Program,
    ) -> impl Iterator<Item = (ItemId, &'p Body)> {
        bodies(program, &self.reached)
    }

    pub(super) fn statements(&self, program: &Program) -> impl Iterator<Item = StatementId> {
        self.bodies(program)
            .flat_map(|(_, body)| body.statements.clone().map(StatementId))
    }

    /// Whether a fault would end one of its loops.
    pub(super) fn ends_loops(&self, program: &Program, variation: &Variation) -> bool {
        self.needs_copy()
            && (self.statements(program)).any(|body| variation.data_loops.contains(&body))
    }

    /// The functions that it calls, at any depth.
    pub(super) fn callees(&self, program: &Program) -> BTreeSet<ItemId> {
        let calls = self
            .bodies(program)
            .flat_map(|(_, body)| &program.typing.exprs[body.exprs.clone()]);
        let names = calls.filter_map(|typed| match typed.meaning {
            Meaning::Function(name) => Some(name),
            _ => None,
        });
        names
            .flat_map(|name| program.outline.definitions(name))
            .map(|function| function.item)
            .collect()
    }
}

/// The items that some of the kernels reach.
pub(super) fn reached_by(
    kernels: &[Candidate<'_>],
    is_wanted: impl Fn(&Candidate<'_>) -> bool,
) -> BTreeSet<ItemId> {
    let wanted = kernels.iter().filter(|each| is_wanted(each));
    wanted.flat_map(|each| &each.reached).copied().collect()
}

/// The trees that the driver's text is printed from.
pub(crate) struct Rewritten<'a> {
    /// The program with every operation defined, and what that calls.
    pub(crate) defined: Draft<'a>,
    pub(crate) support: Support,
    /// The copies that have tests, each draft with its items, and what they call.
    pub(crate) copies: Vec<(Draft<'a>, BTreeSet<ItemId>)>,
    pub(crate) copies_support: Support,
    /// The kernels that Intel's runtime for the CPU must not vectorise.
    pub(crate) scalar: BTreeSet<ItemId>,
    /// Whether some kernel has a copy because the driver cannot compile it as it is.
    pub(crate) has_fragile_kernel: bool,
    /// Whether the driver must not be told to leave its optimiser off.
    pub(crate) must_optimise: bool,
}

/// For one kernel: its tests if it has a copy, or why it cannot have the one that it needs.
pub(super) type Outcome = Result<Option<DeviceChecks>, Vec<Problem>>;

pub(super) fn rewrite<'a>(
    program: &'a Program,
    kernels: &[Candidate<'_>],
    uses: &Uses,
    (variation, hazards): (Variation, &Hazards),
    (scalar, must_optimise): (BTreeSet<ItemId>, bool),
    watches_regions: bool,
) -> (Rewritten<'a>, Vec<Outcome>) {
    let (mut outcomes, mut copies, mut copies_support) = (
        vec![Ok(None); kernels.len()],
        Vec::new(),
        Support::default(),
    );
    let copied = || {
        kernels
            .iter()
            .enumerate()
            .filter(|(_, each)| each.needs_copy())
    };
    let has_fragile_kernel = variation.distrusts_branches;
    if copied().next().is_some() {
        let doubts = doubts(program, kernels);
        let has_barriers = copied().any(|(_, each)| each.waits(uses));
        let mut checks = Checks::new(
            program,
            uses.clone(),
            variation,
            doubts,
            watches_regions,
            has_barriers,
        );
        let [mut functions, mut entries] = [(); 2].map(|()| (Draft::new(program), BTreeSet::new()));
        let mut known = HashMap::new();
        for (place, each) in copied() {
            let callees = each.callees(program);
            let mut problems: Vec<Problem> = (callees.iter())
                .filter_map(|&item| {
                    known
                        .entry(item)
                        .or_insert_with(|| {
                            Instrumenter::new(&mut checks, &mut functions.0, item).function()
                        })
                        .clone()
                        .err()
                })
                .collect();
            problems.extend(
                Instrumenter::new(&mut checks, &mut entries.0, each.function.item)
                    .entry(each.contract)
                    .err(),
            );
            outcomes[place] = if problems.is_empty() {
                functions.1.extend(callees);
                entries.1.insert(each.function.item);
                Ok(Some(checks.of(each.reached.iter().copied())))
            } else {
                Err(problems)
            };
        }
        (copies, copies_support) = (vec![functions, entries], checks.support);
    }

    let (plain, mut support, mut defined) = (
        plain_operations(program, kernels),
        Support::default(),
        Draft::new(program),
    );
    if !scalar.is_empty() {
        define_scalar(&mut support);
    }
    if !kernels.is_empty() {
        supply_buffer_image_queries(&program.typing, &mut support);
    }
    let kept = kernels
        .iter()
        .zip(&outcomes)
        .filter(|(_, outcome)| outcome.is_ok());
    let reached: BTreeSet<ItemId> = kept.flat_map(|(each, _)| &each.reached).copied().collect();
    let negations = Negations::new((program, uses), &reached_by(kernels, |_| true), &plain);
    for (draft, items, is_copy) in copies
        .iter_mut()
        .map(|(draft, items)| (draft, &*items, true))
        .chain([(&mut defined, &reached, false)])
    {
        drop_volatile_of_pointers(draft);
        if !items.is_empty() {
            unify_chars(draft);
        }
        let_records_alias(draft, uses);
        let mut definer = Definer {
            draft,
            support: &mut support,
            uses,
            plain: &plain,
            hazards,
            negations: &negations,
            is_copy,
            is_constant: false,
        };
        items.iter().for_each(|&item| definer.item(item));
        items.iter().for_each(|&item| state_readings(draft, item));
    }
    (
        Rewritten {
            defined,
            support,
            copies,
            copies_support,
            scalar,
            has_fragile_kernel,
            must_optimise,
        },
        outcomes,
    )
}

/// The operations that every kernel which may carry them out has proved to be defined.
fn plain_operations(program: &Program, kernels: &[Candidate<'_>]) -> HashSet<ExprId> {
    let operations = || kernels.iter().flat_map(|each| &each.proof.operations);
    let mut plain: HashSet<ExprId> = operations().map(|(id, _)| *id).collect();
    let unproved: HashMap<ItemId, &Body> = kernels
        .iter()
        .filter(|each| each.proof.doubts.is_none())
        .flat_map(|each| each.bodies(program))
        .collect();
    let open = operations()
        .filter(|(_, is_defined)| !is_defined)
        .map(|(id, _)| *id);
    for id in open.chain(
        unproved
            .values()
            .flat_map(|body| body.exprs.clone().map(ExprId)),
    ) {
        plain.remove(&id);
    }
    plain
}

/// The accesses that some kernel has not proved. All expressions count in a kernel that has no proof.
pub(super) fn doubts(program: &Program, kernels: &[Candidate<'_>]) -> HashSet<ExprId> {
    let (mut accesses, mut unproved) = (HashSet::new(), HashMap::new());
    for each in kernels {
        match &each.proof.doubts {
            Some(own) => accesses.extend(own),
            None => unproved.extend(each.bodies(program)),
        }
    }
    accesses.extend(
        unproved
            .values()
            .flat_map(|body| body.exprs.clone().map(ExprId)),
    );
    accesses
}
