//! Choices between addresses in private memory, which drivers miscompile.

use std::collections::{BTreeSet, HashSet};

use super::places::addressed_by;
use super::sharing::{bodies, nodes};
use super::uses::{Uses, points_to_private};
use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{
    Body, Builtin, Code, Constant, ExprId, ExprKind, ItemId, Meaning, StatementKind,
};

/// Whether an optimiser could make a choice between addresses in private memory of what a kernel reaches.
/// Any index that varies will do, as `a[x < m]` shows.
pub(crate) fn may_merge_private_addresses(
    program: &Program,
    kernel: ItemId,
    items: &BTreeSet<ItemId>,
) -> bool {
    nodes(program, items).any(|code| computes_address(program, code))
        || may_merge_pointers(program, kernel, items)
}

/// Whether a variable that points to private memory changes, or is used in a function with a branch.
fn may_merge_pointers(program: &Program, kernel: ItemId, items: &BTreeSet<ItemId>) -> bool {
    bodies(program, items).any(|(item, body)| {
        let all = || program.tree.within(Code::Statement(body.block));
        let plain = plain_branches(program, body, item == kernel);
        let branches = all().any(|code| is_branch(program, code) && !plain.contains(&code));
        all().any(|code| {
            moves_pointer(program, code) || (branches && follows_pointer(program, code))
        })
    })
}

/// The nodes whose other way does nothing more: a last `return`, and the guards of a kernel. Those are an `if` that only
/// returns, and a last one with no `else`.
fn plain_branches(program: &Program, body: &Body, is_kernel: bool) -> HashSet<Code> {
    let tree = &program.tree;
    let StatementKind::Block(all, _) = &tree[body.block].kind else {
        return HashSet::new();
    };
    let mut plain = HashSet::new();
    for id in all {
        let is_last = Some(id) == all.last();
        match &tree[*id].kind {
            StatementKind::Return(_) if is_last => _ = plain.insert(Code::Statement(*id)),
            StatementKind::If(branches, None) if is_kernel && branches.len() == 1 => {
                let (test, then) = (
                    Code::Expr(branches[0].test),
                    Code::Statement(branches[0].body),
                );
                let only_returns = tree.within(then).all(|code| {
                    matches!(code, Code::Statement(id)
                        if matches!(tree[id].kind, StatementKind::Block(..) | StatementKind::Return(None)))
                });
                if (is_last || only_returns) && !uses_private_address(program, test) {
                    plain.extend(tree.within(test).chain([Code::Statement(*id)]));
                    plain.extend(tree.within(then).filter(|_| only_returns));
                }
            }
            _ => {}
        }
    }
    plain
}

pub(super) fn is_branch(program: &Program, code: Code) -> bool {
    use StatementKind::{Break, Continue, Goto, If, Return, Switch};
    match code {
        Code::Expr(id) => matches!(
            program.tree[id].kind,
            ExprKind::Select(..) | ExprKind::Binary(Binary::And | Binary::Or, ..)
        ),
        Code::Statement(id) => matches!(
            program.tree[id].kind,
            If(..) | Switch(..) | Break | Continue | Goto(_) | Return(_)
        ),
        Code::Variable(_) => false,
    }
}

/// Whether a node gives a pointer to private memory another value, or chooses one.
fn moves_pointer(program: &Program, code: Code) -> bool {
    matches!(
        private_pointer(program, code),
        Some(ExprKind::Assign(..) | ExprKind::Step { .. } | ExprKind::Select(..))
    )
}

/// Whether a node uses a variable that points to private memory, or holds a pointer that does.
fn follows_pointer(program: &Program, code: Code) -> bool {
    matches!(private_pointer(program, code), Some(ExprKind::Name))
}

/// Whether a node reaches private memory at an offset that is no constant, which keeps it out of registers.
fn computes_address(program: &Program, code: Code) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let Code::Expr(id) = code else { return false };
    let operands = match (&tree[id].kind, &typing[id].meaning) {
        (&ExprKind::Index(a, b) | &ExprKind::Binary(_, a, b), _) => vec![a, b],
        (ExprKind::Call(_, all), Meaning::Builtin(Builtin::Load(_) | Builtin::Store(_), _)) => {
            all.clone()
        }
        _ => return false,
    };
    let varies =
        |&id: &ExprId| typing[id].ty.as_number().is_some() && typing[id].constant == Constant::No;
    operands.iter().any(|&id| points_to_private(program, id)) && operands.iter().any(varies)
}

/// Whether such a choice may be one of pointers, and not only of indices. Where a kernel has `restrict`, NVIDIA's compiler may then drop
/// the stores to the private memory.
pub(crate) fn may_choose_private_address(
    program: &Program,
    kernel: ItemId,
    items: &BTreeSet<ItemId>,
) -> bool {
    may_merge_pointers(program, kernel, items)
        || nodes(program, items).any(|code| is_choice(program, code))
}

/// Whether an expression is a pointer that an optimiser may find in memory, or not see the origin of.
fn is_loaded_pointer(program: &Program, uses: &Uses, id: ExprId) -> bool {
    let typed = &program.typing[id];
    let is_in_memory = match (&program.tree[id].kind, &typed.meaning) {
        (ExprKind::Name, Meaning::Variable(own)) => uses.addressed.contains(own),
        (kind, _) => matches!(
            kind,
            ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Member { .. } | ExprKind::Call(..)
        ),
    };
    typed.ty.pointee().is_some() && (uses.is_hidden(id) || (is_in_memory && !typed.ty.is_array()))
}

/// Whether these items have such a pointer to memory that is not private.
pub(crate) fn loads_shared_pointer(
    program: &Program,
    uses: &Uses,
    items: &BTreeSet<ItemId>,
) -> bool {
    let mut all = nodes(program, items).filter_map(Code::expr);
    all.any(|id| !points_to_private(program, id) && is_loaded_pointer(program, uses, id))
}

/// Whether these items may choose between the address of a private variable and a pointer to private memory that is loaded.
/// If nothing reads that variable, NVIDIA's compiler drops a store through the choice.
pub(crate) fn may_choose_loaded_pointer(
    program: &Program,
    uses: &Uses,
    kernel: ItemId,
    items: &BTreeSet<ItemId>,
) -> bool {
    let is_loaded = |id| points_to_private(program, id) && is_loaded_pointer(program, uses, id);
    nodes(program, items).filter_map(Code::expr).any(is_loaded)
        && may_choose_private_address(program, kernel, items)
}

/// The expressions of these items that take an address in private memory.
pub(crate) fn private_addresses(program: &Program, items: &BTreeSet<ItemId>) -> Vec<ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let taken = nodes(program, items).flat_map(|code| match code {
        Code::Expr(id) if matches!(tree[id].kind, ExprKind::AddressOf(_)) => vec![id],
        _ => addressed_by(tree, typing, code),
    });
    taken.filter(|&id| points_to_private(program, id)).collect()
}

/// The kind of an expression that is a pointer to private memory, or a struct or an array with one.
fn private_pointer(program: &Program, code: Code) -> Option<&ExprKind> {
    let id = code.expr()?;
    (program.typing[id].ty.contents().has_private_pointer).then(|| &program.tree[id].kind)
}

/// Whether a node has two short ways that use an address in private memory.
fn is_choice(program: &Program, code: Code) -> bool {
    let uses_address = |&way: &Code| is_short(program, way) && uses_private_address(program, way);
    ways(program, code)
        .into_iter()
        .filter(uses_address)
        .nth(1)
        .is_some()
}

/// The most nodes of a way that an optimiser would run ahead of its test.
const SHORT: usize = 40;

fn is_short(program: &Program, way: Code) -> bool {
    program.tree.within(way).nth(SHORT).is_none()
}

/// The arms of a `?:` or an `if`, with those of any that is itself an arm, to a depth of two.
fn ways(program: &Program, choice: Code) -> Vec<Code> {
    let inner = |arm: Code| {
        Some(arms(program, arm))
            .filter(|arms| !arms.is_empty())
            .unwrap_or(vec![arm])
    };
    arms(program, choice).into_iter().flat_map(inner).collect()
}

fn arms(program: &Program, code: Code) -> Vec<Code> {
    let tree = &program.tree;
    match code {
        Code::Expr(id) => match tree[tree.without_parens(id)].kind {
            ExprKind::Select(test, yes, no) => [yes.unwrap_or(test), no].map(Code::Expr).into(),
            _ => Vec::new(),
        },
        Code::Statement(id) => match &tree[id].kind {
            StatementKind::Block(only, _) if only.len() == 1 => {
                arms(program, Code::Statement(only[0]))
            }
            // With no `else`, the last way does nothing.
            StatementKind::If(branches, last) => {
                let bodies = branches.iter().map(|branch| Code::Statement(branch.body));
                bodies
                    .chain([last.map_or(Code::Expr(branches[0].test), Code::Statement)])
                    .collect()
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// Whether a way has a pointer to private memory, or an array there that it does not merely index by a constant.
fn uses_private_address(program: &Program, way: Code) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let (mut addresses, mut fixed) = (0, 0);
    for id in tree.exprs_within(way) {
        addresses += usize::from(
            points_to_private(program, id) && !matches!(tree[id].kind, ExprKind::Paren(_)),
        );
        fixed += usize::from(matches!(tree[id].kind, ExprKind::Index(whole, index)
            if typing[whole].ty.is_array() && points_to_private(program, whole) && typing[index].constant != Constant::No));
    }
    addresses > fixed
}
