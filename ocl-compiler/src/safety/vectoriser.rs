//! The kernels that Intel's runtime for the CPU must run one item at a time, since its vectoriser may get them wrong.

use std::collections::{BTreeSet, HashSet};

use super::rewrite::Candidate;
use crate::flow::{Variation, has_loops_apart};
use crate::program::Program;
use crate::text::{Problem, Token};
use crate::tree::{
    Builtin, Constant, ExprId, ExprKind, ItemId, Meaning, StatementId, StatementKind, Ty,
};

/// The most private memory that an item of a vectorised kernel may have. There is a copy for every lane however
/// small the group, and on the stack of the thread that waits too. 64 lanes then take 1 MiB.
const MAX_PRIVATE_BYTES: usize = 16 << 10;

/// What is known of the control flow of a program's kernels.
pub(super) struct Flow<'a> {
    /// That of the kernels which have tests.
    pub(super) tested: &'a Variation,
    /// The bodies of the loops that items may leave at different rounds.
    pub(super) uneven_loops: &'a HashSet<StatementId>,
    /// The functions in which a barrier lies under a branch.
    pub(super) forking: &'a BTreeSet<ItemId>,
}

/// Whether a call has an argument that the vectoriser needs all items to share, and may not see that they do.
fn needs_shared_argument(program: &Program, id: ExprId) -> bool {
    let (ExprKind::Call(_, arguments), typed) = (&program.tree[id].kind, &program.typing[id])
    else {
        return false;
    };
    let varies = |own: &ExprId| program.typing[*own].constant == Constant::No;
    match typed.meaning {
        Meaning::Builtin(Builtin::Copy | Builtin::Wait, _) => true,
        // Its flags become a constant.
        Meaning::Builtin(Builtin::Barrier, _) => arguments.iter().skip(1).any(varies),
        Meaning::Builtin(Builtin::Collective, _) if typed.ty == Ty::Void => {
            arguments.iter().any(varies)
        }
        _ => false,
    }
}

/// What the kernel has that the vectoriser cannot be trusted with.
pub(super) fn hazard(
    program: &Program,
    kernel: &Candidate<'_>,
    flow: &Flow<'_>,
) -> Option<&'static str> {
    let is_uneven = kernel
        .statements(program)
        .any(|id| match &program.tree[id].kind {
            StatementKind::Loop(looped) => flow.uneven_loops.contains(&looped.body),
            kind => matches!(kind, StatementKind::Goto(_)),
        });
    let mut exprs = (kernel.bodies(program)).flat_map(|(_, body)| body.exprs.clone().map(ExprId));
    if kernel.ends_loops(program, flow.tested) {
        Some("a loop that a fault may end")
    } else if is_uneven {
        Some("a `goto`, or a loop that the items leave at different rounds")
    } else if has_loops_apart(program, kernel.function.name.sym) {
        Some("loops on different sides of a branch")
    } else if !kernel.reached.is_disjoint(flow.forking) {
        Some("a barrier under a branch")
    } else if exprs.any(|id| needs_shared_argument(program, id)) {
        Some("an asynchronous copy, or a barrier whose arguments are not constants")
    } else if kernel.may_merge_private_addresses(program) {
        Some("private memory that is reached by an index, or by a pointer near a branch")
    } else if kernel.contract.private_bytes > MAX_PRIVATE_BYTES {
        Some("more than 16 KiB of private variables")
    } else {
        None
    }
}

/// Why a kernel with a size of sub-groups cannot have that hazard: the driver runs each as one vectorised call.
pub(super) fn refusal(kernel: &Token, hazard: &str) -> Problem {
    let message = format!(
        "a size of sub-groups has Intel's runtime for the CPU vectorise this kernel, which may crash since it has {hazard}"
    );
    Problem::at(kernel, message).note("leave `intel_reqd_sub_group_size` out on that device")
}
