//! Pointers that may outlast the private variable that they point to.
//!
//! A check on the device cannot tell that a variable has ended. So a pointer may only be kept in a
//! variable that ends no later, and one to a function's own variables is never returned.

use std::collections::HashMap;

use super::places::{addressed_by, root_variable};
use crate::program::Program;
use crate::text::{Problem, Token};
use crate::tree::{Body, Code, DeclaratorId, ExprId, ExprKind, Space, StatementKind, Storage, Ty};

/// How many blocks deep a variable is declared. Those of callers have 0, and parameters 1.
type Depth = usize;

/// A value with pointers that is kept somewhere.
struct Flow {
    value: ExprId,
    /// The variable, or else it goes to the caller or through a pointer.
    target: Option<DeclaratorId>,
    is_returned: bool,
    at: Token,
}

/// The first place where a pointer may come to outlast its variable.
pub(crate) fn escapes(program: &Program, body: &Body) -> Result<(), Problem> {
    let (tree, typing) = (&program.tree, &program.typing);
    let (mut depths, mut flows) = (HashMap::new(), Vec::new());
    let mut pending = vec![(Code::Statement(body.block), 0)];
    while let Some((code, mut depth)) = pending.pop() {
        let mut keep = |value: ExprId, target, is_returned| {
            if may_point_to_private(&typing[value].ty) {
                flows.push(Flow {
                    value,
                    target,
                    is_returned,
                    at: tree[value].at,
                });
            }
        };
        match code {
            Code::Variable(id) => {
                depths.insert(id, depth);
                let values = tree.children(code).into_iter();
                values.for_each(|value| {
                    if let Code::Expr(value) = value {
                        keep(value, Some(id), false)
                    }
                });
            }
            Code::Expr(id) => match tree[id].kind {
                ExprKind::Assign(None, target, value) => {
                    keep(value, root_variable(tree, typing, target), false)
                }
                ExprKind::Block(_) => keep(id, None, true),
                _ => {}
            },
            Code::Statement(id) => match tree[id].kind {
                StatementKind::Return(Some(value)) => keep(value, None, true),
                StatementKind::Block(..) | StatementKind::Loop(_) => depth += 1,
                _ => {}
            },
        }
        pending.extend(tree.children(code).into_iter().map(|child| (child, depth)));
    }
    let depth_of = |variable: DeclaratorId| depths.get(&variable).copied().unwrap_or(1);

    // For each variable, the deepest one that it may point to. A parameter starts with its caller's.
    let mut reaches: HashMap<DeclaratorId, Depth> = HashMap::new();
    let sources: Vec<_> = flows
        .iter()
        .map(|flow| sources(program, flow.value))
        .collect();
    let mut users: HashMap<DeclaratorId, Vec<usize>> = HashMap::new();
    for (index, (copied, _)) in sources.iter().enumerate() {
        copied
            .iter()
            .for_each(|&variable| users.entry(variable).or_default().push(index));
    }
    let mut pending: Vec<usize> = (0..flows.len()).collect();
    while let Some(index) = pending.pop() {
        let (flow, (copied, addressed)) = (&flows[index], &sources[index]);
        let inherited = copied.iter().filter_map(|variable| {
            reaches
                .get(variable)
                .copied()
                .or((!depths.contains_key(variable)).then_some(0))
        });
        let Some(reach) = inherited
            .chain(addressed.iter().map(|&variable| depth_of(variable)))
            .max()
        else {
            continue;
        };
        match flow.target {
            None if flow.is_returned && reach == 0 => {}
            Some(target) if reach <= depth_of(target) => {
                if reaches.get(&target).is_none_or(|&known| known < reach) {
                    reaches.insert(target, reach);
                    pending.extend(users.get(&target).into_iter().flatten());
                }
            }
            _ => {
                let problem = Problem::at(
                    &flow.at,
                    "this pointer may outlast the variable that it points to",
                );
                return Err(problem.note(
                    "keep it in a variable of the same block or an inner one, or keep an index",
                ));
            }
        }
    }
    Ok(())
}

fn may_point_to_private(ty: &Ty) -> bool {
    match ty.pointee() {
        Some(pointee) if !ty.is_array() => matches!(
            pointee.qualifiers.space,
            Some(Space::Private | Space::Generic)
        ),
        Some(_) => true,
        None => ty.contents().has_pointer,
    }
}

/// The variables whose pointers a value may be made from, and the private ones whose address it may be.
fn sources(program: &Program, value: ExprId) -> (Vec<DeclaratorId>, Vec<DeclaratorId>) {
    let (tree, typing) = (&program.tree, &program.typing);
    let is_private = |variable: &DeclaratorId| {
        typing
            .declared(*variable)
            .is_some_and(|own| own.storage == Storage::Block && own.space() == Space::Private)
    };
    let (mut copied, mut places) = (
        Vec::new(),
        Vec::from_iter(typing[value].ty.is_array().then_some(value)),
    );
    for code in tree.within(Code::Expr(value)) {
        places.extend(addressed_by(tree, typing, code));
        if let Code::Expr(id) = code
            && matches!(tree[id].kind, ExprKind::Name)
            && typing[id].ty.contents().has_pointer
            && may_point_to_private(&typing[id].ty)
        {
            copied.extend(root_variable(tree, typing, id));
        }
    }
    let addressed = places
        .into_iter()
        .filter_map(|place| root_variable(tree, typing, place));
    (copied, addressed.filter(is_private).collect())
}
