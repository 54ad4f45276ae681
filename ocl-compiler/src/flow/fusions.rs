//! The integers that NVIDIA's assembler gets wrong where it fuses their instruction with the next.
//!
//! It loses a negation that a `min` or a `max` takes, which its optimiser also makes of any comparison. It misjudges the sign
//! of a negation or an `abs` of the least value, whether a `min` or a `max` of 16 bits is zero, and a borrow after `mul_hi`.

use std::collections::{BTreeSet, HashSet};

use super::sharing::nodes;
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::tree::{
    Builtin, Code, Constant, ExprId, ExprKind, Integral, ItemId, LoopForm, Meaning, StatementKind,
};

/// The expressions of these items that must not reach their use as they are.
pub(crate) fn misfused(program: &Program, items: &BTreeSet<ItemId>) -> HashSet<ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let (mut found, mut negations, mut spared) = (HashSet::new(), HashSet::new(), HashSet::new());
    let integer = |id: ExprId| typing[id].ty.as_number().filter(|ty| !ty.0.is_float());
    let varies = |id: ExprId| typing[id].constant == Constant::No;
    let is_short = |id: ExprId| integer(id).is_some_and(|ty| ty.0.size() == 2);
    let is_minus_one = |id: ExprId| typing[id].as_integer().is_some_and(|own| own.0.value == -1);
    for code in nodes(program, items) {
        let id = match code {
            Code::Expr(id) => id,
            // The head of a loop has a veil of its own, which a variant can lift to unroll it.
            Code::Statement(id) => {
                if let StatementKind::Loop(looped) = tree[id].kind
                    && let (LoopForm::For(first), Some(test)) = (looped.form, looped.test)
                {
                    let starts = tree.children(Code::Statement(first)).into_iter();
                    let values = starts
                        .chain([Code::Expr(test)])
                        .flat_map(|own| tree.children(own));
                    spared.extend(values.filter_map(|own| match own {
                        Code::Expr(id) => Some(tree.without_parens(id)),
                        _ => None,
                    }));
                }
                continue;
            }
            Code::Variable(_) => continue,
        };
        if let ExprKind::Index(_, index) = tree[id].kind {
            spared.insert(tree.without_parens(index));
        }
        if !varies(id) || integer(id).is_none() {
            continue;
        }
        match (&tree[id].kind, &typing[id].meaning) {
            (ExprKind::Unary(Unary::Neg | Unary::BitNot, _), _) => _ = negations.insert(id),
            (&ExprKind::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), a, b), _) => {
                if op == Binary::Sub && varies(b) {
                    negations.insert(id);
                }
                match op {
                    Binary::Mul if is_minus_one(a) || is_minus_one(b) => _ = negations.insert(id),
                    // A constant may fold away, and leave the other side as it is.
                    _ if !varies(a) || !varies(b) => {}
                    _ => spared.extend([a, b].map(|side| tree.without_parens(side))),
                }
            }
            (&ExprKind::Assign(Some(Binary::Mul), _, by), _) if is_minus_one(by) => {
                _ = found.insert(by)
            }
            (&ExprKind::Select(test, yes, no), _)
                if is_short(yes.unwrap_or(test)) || is_short(no) =>
            {
                found.insert(id);
            }
            (ExprKind::Call(..), Meaning::Builtin(Builtin::Integer(function), _)) => match function
            {
                Integral::Abs | Integral::AbsDiff | Integral::MulHi => _ = found.insert(id),
                Integral::Min | Integral::Max | Integral::Clamp if is_short(id) => {
                    _ = found.insert(id)
                }
                _ => {}
            },
            _ => {}
        }
    }
    found.extend(negations.difference(&spared));
    found
}
