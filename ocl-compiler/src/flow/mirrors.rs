//! Loops that run from an id to its mirror image, as in `for (j = x; j < 5 - x; j++)`.
//! NVIDIA's assembler may lose the sign, take `x` to cancel out, and unroll five rounds.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::places::root_variable;
use super::sharing::{nodes, parameters};
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::tree::{
    Builtin, Code, DeclaratorId, ExprId, ExprKind, Id, Initializer, ItemId, Meaning, StatementId,
    StatementKind,
};

/// How many nodes are followed from one side of a test. Past that, its loop counts as mirrored.
const MAX_STEPS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Variable(DeclaratorId),
    Id(Id),
}

/// The bodies of such loops in these items.
pub(crate) fn mirrored_loops(program: &Program, items: &BTreeSet<ItemId>) -> HashSet<StatementId> {
    let tree = &program.tree;
    let all = || nodes(program, items);
    let mut values: HashMap<DeclaratorId, Vec<ExprId>> = HashMap::new();
    for (variable, value) in all().flat_map(|code| settings(program, code)) {
        values.entry(variable).or_default().push(value);
    }
    let is_mirrored = |comparison: ExprId| {
        let ExprKind::Binary(_, a, b) = tree[comparison].kind else {
            return false;
        };
        let [Some(a), Some(b)] = [a, b].map(|side| sources(program, &values, side)) else {
            return true;
        };
        let mut ids = a.iter().filter(|own| matches!(own.0, Source::Id(_)));
        ids.any(|&(id, is_negated)| b.contains(&(id, !is_negated)))
    };
    let loops = all().filter_map(|code| match code {
        Code::Statement(id) => match tree[id].kind {
            StatementKind::Loop(looped) => Some((looped.body, looped.test?)),
            _ => None,
        },
        _ => None,
    });
    let mirrored = loops.filter(|&(_, test)| {
        tree.exprs_within(Code::Expr(test))
            .take(MAX_STEPS)
            .any(is_mirrored)
    });
    mirrored.map(|(body, _)| body).collect()
}

/// The variables that a node sets afresh, each with its value.
fn settings(program: &Program, code: Code) -> Vec<(DeclaratorId, ExprId)> {
    let (tree, typing) = (&program.tree, &program.typing);
    match code {
        Code::Variable(id) => match tree[id].initializer {
            Some(Initializer::Single(value)) => vec![(id, value)],
            _ => Vec::new(),
        },
        Code::Expr(id) => match (&tree[id].kind, &typing[id].meaning) {
            (&ExprKind::Assign(None, target, value), _) => {
                Vec::from_iter(root_variable(tree, typing, target).map(|own| (own, value)))
            }
            (ExprKind::Call(_, arguments), &Meaning::Function(name)) => {
                let definitions = program.outline.definitions(name);
                let params = definitions.flat_map(|function| parameters(program, function.item));
                params.zip(arguments.iter().copied()).collect()
            }
            _ => Vec::new(),
        },
        Code::Statement(_) => Vec::new(),
    }
}

/// What a value is made of, each with whether it is negated there.
fn sources(
    program: &Program,
    values: &HashMap<DeclaratorId, Vec<ExprId>>,
    value: ExprId,
) -> Option<HashSet<(Source, bool)>> {
    let (tree, mut found, mut pending) = (&program.tree, HashSet::new(), vec![(value, false)]);
    for _ in 0..MAX_STEPS {
        let Some((id, is_negated)) = pending.pop() else {
            return Some(found);
        };
        match (&tree[id].kind, &program.typing[id].meaning) {
            (_, &Meaning::Builtin(Builtin::Id(kind), _)) => {
                _ = found.insert((Source::Id(kind), is_negated))
            }
            (ExprKind::Name, &Meaning::Variable(variable)) => {
                if found.insert((Source::Variable(variable), is_negated)) {
                    let all = values.get(&variable).into_iter().flatten().take(MAX_STEPS);
                    pending.extend(all.map(|&each| (each, is_negated)));
                }
            }
            (&ExprKind::Binary(Binary::Sub, a, b), _) => {
                pending.extend([(a, is_negated), (b, !is_negated)])
            }
            (&ExprKind::Unary(Unary::Neg | Unary::BitNot, a), _) => pending.push((a, !is_negated)),
            _ => {
                let children = tree.children(Code::Expr(id)).into_iter();
                pending.extend(children.filter_map(Code::expr).map(|own| (own, is_negated)))
            }
        }
    }
    None
}
