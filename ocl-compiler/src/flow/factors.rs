//! Factors that may have come from 8 or 16 bits. NVIDIA's optimiser makes dot products of sums of their products, and gets
//! many wrong.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::places::root_variable;
use super::sharing::{bodies, nodes, parameters};
use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{Code, Constant, ExprId, ExprKind, ItemId, Meaning, StatementKind, Ty};

/// For each expression and variable, where its value may go. A function's block stands for its result.
fn flows(program: &Program, items: &BTreeSet<ItemId>) -> HashMap<Code, Vec<Code>> {
    let (tree, typing) = (&program.tree, &program.typing);
    let mut all = HashMap::<_, Vec<_>>::new();
    let mut flow = |from, to| all.entry(from).or_default().push(to);
    let variable = |id| root_variable(tree, typing, id).map(Code::Variable);
    for (_, body) in bodies(program, items) {
        let result = Code::Statement(body.block);
        for code in tree.within(result) {
            let id = match code {
                Code::Expr(id) => id,
                Code::Variable(_) => {
                    (tree.children(code).into_iter()).for_each(|value| flow(value, code));
                    continue;
                }
                Code::Statement(id) => {
                    if let StatementKind::Return(Some(value)) = tree[id].kind {
                        flow(Code::Expr(value), result);
                    }
                    continue;
                }
            };
            match (&tree[id].kind, &typing[id].meaning) {
                (ExprKind::Name, _) => variable(id).into_iter().for_each(|own| flow(own, code)),
                (ExprKind::Call(_, arguments), &Meaning::Function(name)) => {
                    let callees = program.outline.definitions(name).map(|own| own.item);
                    for (item, body) in bodies(program, &callees.collect()) {
                        flow(Code::Statement(body.block), code);
                        for (param, &argument) in
                            parameters(program, item).into_iter().zip(arguments)
                        {
                            flow(Code::Expr(argument), Code::Variable(param));
                        }
                    }
                }
                (&ExprKind::Assign(_, target, value), _) => {
                    flow(Code::Expr(value), code);
                    (variable(target).into_iter()).for_each(|own| flow(code, own));
                }
                (&ExprKind::Index(whole, _), _) => flow(Code::Expr(whole), code),
                _ if factors_of(program, id).is_empty() && typing[id].ty.pointee().is_none() => {
                    (tree.children(code).into_iter()).for_each(|part| flow(part, code));
                }
                _ => {}
            }
        }
    }
    all
}

/// What an expression multiplies as integers of 32 bits or more.
fn factors_of(program: &Program, id: ExprId) -> Vec<ExprId> {
    let (tree, typed) = (&program.tree, &program.typing[id]);
    match tree[id].kind {
        _ if !matches!(typed.ty, Ty::Number(lane, _) if !lane.is_float() && lane.size() >= 4) => {
            Vec::new()
        }
        ExprKind::Binary(Binary::Mul, a, b) => vec![a, b],
        ExprKind::Assign(Some(Binary::Mul), _, by) => vec![by],
        ExprKind::Call(_, ref arguments)
            if matches!(program.text(&tree.token_of(id)), "mul24" | "mad24") =>
        {
            arguments.iter().copied().take(2).collect()
        }
        _ => Vec::new(),
    }
}

/// One such factor of each product in these items that has any.
pub(crate) fn narrow_factors(program: &Program, items: &BTreeSet<ItemId>) -> HashSet<ExprId> {
    let typing = &program.typing;
    let exprs = || nodes(program, items).filter_map(Code::expr);
    let is_integer =
        |id: ExprId| typing[id].ty.has_integer_lanes() && typing[id].constant == Constant::No;
    let is_narrow = |&id: &ExprId| {
        is_integer(id) && matches!(typing[id].ty, Ty::Number(lane, _) if lane.size() < 4)
    };
    let mut pending = Vec::from_iter(exprs().filter(is_narrow).map(Code::Expr));
    if pending.is_empty() {
        return HashSet::new();
    }
    let (flows, mut reached) = (flows(program, items), HashSet::new());
    while let Some(code) = pending.pop() {
        if reached.insert(code) {
            pending.extend(flows.get(&code).into_iter().flatten());
        }
    }
    let first = |id| {
        (factors_of(program, id).into_iter())
            .find(|&own| is_integer(own) && reached.contains(&Code::Expr(own)))
    };
    exprs().filter_map(first).collect()
}
