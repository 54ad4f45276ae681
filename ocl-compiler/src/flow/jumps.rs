//! Jumps past the declaration of a variable, which leave it without its first value.

use std::collections::{HashMap, HashSet};

use crate::program::Program;
use crate::text::Problem;
use crate::tree::{
    Body, Code, ExprId, ExprKind, LoopForm, Meaning, Prefix, StatementId, StatementKind, Tree,
};

/// Each use of a variable that may come after such a jump, and each jump into an expression.
pub(super) fn bypassed_variables(program: &Program, body: &Body) -> Vec<Problem> {
    let (tree, all) = (&program.tree, || body.statements.clone().map(StatementId));
    // The first and the last `goto` of each label. Ids follow the text, and a block's comes after all in it.
    let (mut gotos, mut labels, mut goes_back) = (HashMap::new(), HashSet::new(), false);
    for id in all() {
        match &tree[id].kind {
            StatementKind::Goto(label) => {
                gotos.entry(label.sym).or_insert((id, id)).1 = id;
                goes_back |= labels.contains(&label.sym);
            }
            StatementKind::Prefixed(prefixes, _) => {
                labels.extend(prefixes.iter().filter_map(|prefix| match prefix {
                    Prefix::Label(label) => Some(label.sym),
                    _ => None,
                }))
            }
            _ => {}
        }
    }
    let has_cases = all().any(|id| matches!(tree[id].kind, StatementKind::Switch(..)));
    let mut problems = Vec::new();
    // Such a jump would skip the operands that are worked out before it.
    for id in body.exprs.clone().map(ExprId) {
        let ExprKind::Block(block) = tree[id].kind else {
            continue;
        };
        let inner = tree
            .within(Code::Statement(block))
            .filter_map(|code| match code {
                Code::Statement(id) => Some(id),
                _ => None,
            });
        let start = inner.min().unwrap_or(block);
        let is_from_outside = |entry: &Prefix| match entry {
            Prefix::Label(label) => gotos
                .get(&label.sym)
                .is_some_and(|&(first, last)| first < start || last > block),
            _ => true,
        };
        if entries(tree, block).into_iter().any(is_from_outside) {
            problems.push(Problem::at(
                &tree[id].at,
                "a jump leads into this expression",
            ));
        }
    }
    for block in all().filter(|_| has_cases || !gotos.is_empty()) {
        let statements = match &tree[block].kind {
            StatementKind::Block(statements, _) => statements.clone(),
            StatementKind::Loop(looped) => match looped.form {
                LoopForm::For(first) => vec![first, looped.body],
                _ => continue,
            },
            _ => continue,
        };
        let (mut declared, mut bypassed) = (Vec::new(), HashSet::new());
        for &statement in &statements {
            for entry in entries(tree, statement) {
                let from = match entry {
                    Prefix::Label(label) => gotos
                        .get(&label.sym)
                        .map(|&(first, last)| if last > block { StatementId(0) } else { first }),
                    _ => Some(StatementId(0)),
                };
                while let Some((_, variable)) =
                    declared.pop_if(|(at, _)| from.is_some_and(|from| from <= *at))
                {
                    bypassed.insert(variable);
                }
            }
            // A loop's test and step, and the code before a label, may come after the jump too.
            let goes_round = goes_back || matches!(tree[block].kind, StatementKind::Loop(_));
            let scope = if goes_round && statements.last() == Some(&statement) {
                block
            } else {
                statement
            };
            for id in tree
                .exprs_within(Code::Statement(scope))
                .take_while(|_| !bypassed.is_empty())
            {
                if matches!(program.typing[id].meaning, Meaning::Variable(variable) if bypassed.contains(&variable))
                {
                    let message = format!(
                        "a jump passes the declaration of `{}`, which may then have no value",
                        program.text(&tree[id].at)
                    );
                    problems.push(
                        Problem::at(&tree[id].at, message).note("declare it before the jump"),
                    );
                }
            }
            if let StatementKind::Declare(declaration) = tree[statement].kind {
                declared.extend(
                    tree[declaration]
                        .declarators
                        .iter()
                        .map(|&variable| (statement, variable)),
                );
            }
        }
    }
    problems
}

/// The labels in a statement, and the cases that belong to a `switch` around it.
fn entries(tree: &Tree, statement: StatementId) -> Vec<&Prefix> {
    let (mut found, mut pending) = (Vec::new(), vec![(Code::Statement(statement), false)]);
    while let Some((code, mut is_in_switch)) = pending.pop() {
        let Code::Statement(id) = code else { continue };
        match &tree[id].kind {
            StatementKind::Switch(..) => is_in_switch = true,
            StatementKind::Prefixed(prefixes, _) => {
                found.extend(prefixes.iter().filter(|prefix| match prefix {
                    Prefix::Case(..) | Prefix::Default(_) => !is_in_switch,
                    other => matches!(other, Prefix::Label(_)),
                }))
            }
            _ => {}
        }
        pending.extend(
            tree.children(code)
                .into_iter()
                .map(|child| (child, is_in_switch)),
        );
    }
    found
}
