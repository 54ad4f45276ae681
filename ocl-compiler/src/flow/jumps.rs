//! Jumps past the declaration of a variable, which leave it without its first value, and jumps into loops or out of their heads.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::sharing::bodies;
use crate::program::Program;
use crate::text::{Problem, Symbol};
use crate::tree::{
    Body, Code, ExprId, ExprKind, ItemId, Loop, LoopForm, Meaning, Prefix, StatementId,
    StatementKind, Tree, is_case, jumps_out_of,
};

/// The first and the last `goto` of each label. Ids follow the text, and a statement's comes after all in it.
struct Gotos(HashMap<Symbol, (StatementId, StatementId)>);

impl Gotos {
    fn new(tree: &Tree, body: &Body) -> Self {
        let mut gotos = HashMap::new();
        for id in body.statements.clone().map(StatementId) {
            if let StatementKind::Goto(label) = &tree[id].kind {
                gotos.entry(label.sym).or_insert((id, id)).1 = id;
            }
        }
        Self(gotos)
    }

    /// The last that leads to a label of this very statement.
    fn last_to(&self, tree: &Tree, id: StatementId) -> Option<StatementId> {
        let StatementKind::Prefixed(prefixes, _) = &tree[id].kind else {
            return None;
        };
        prefixes.iter().filter_map(|own| self.last_of(own)).max()
    }

    /// The last that leads to a prefix, if that is a label.
    fn last_of(&self, prefix: &Prefix) -> Option<StatementId> {
        match prefix {
            Prefix::Label(label) => Some(self.0.get(&label.sym)?.1),
            _ => None,
        }
    }

    /// Whether a jump from outside a row of statements leads to any of some labels and cases in it.
    fn enter<'a>(
        &self,
        tree: &Tree,
        row: &[StatementId],
        entries: impl IntoIterator<Item = &'a Prefix>,
    ) -> bool {
        let (start, end) = (start_of(tree, row[0]), row[row.len() - 1]);
        entries.into_iter().any(|entry| match entry {
            Prefix::Label(label) => {
                (self.0.get(&label.sym)).is_some_and(|&(first, last)| first < start || last > end)
            }
            _ => is_case(entry),
        })
    }
}

/// The least id within a statement.
fn start_of(tree: &Tree, statement: StatementId) -> StatementId {
    let within = tree.within(Code::Statement(statement));
    within.fold(statement, |least, code| match code {
        Code::Statement(id) => least.min(id),
        _ => least,
    })
}

/// Each loop that may have a second way in, if these items have a barrier. PoCL's compiler crashes on one.
pub(crate) fn entered_loops(program: &Program, reached: &BTreeSet<ItemId>) -> Vec<Problem> {
    let (tree, mut problems) = (&program.tree, Vec::new());
    let waits = bodies(program, reached)
        .flat_map(|(_, body)| &program.typing.exprs[body.exprs.clone()])
        .any(|typed| matches!(typed.meaning, Meaning::Builtin(builtin, _) if builtin.is_collective()));
    for (_, body) in bodies(program, reached).filter(|_| waits) {
        let (gotos, all) = (
            Gotos::new(tree, body),
            body.statements.clone().map(StatementId),
        );
        // For each statement of a block, the row from it to the end of that block.
        let mut rows = HashMap::new();
        for id in all.clone() {
            if let StatementKind::Block(row, _) = &tree[id].kind {
                rows.extend((0..row.len()).map(|index| (row[index], &row[index..])));
            }
        }
        for id in all {
            let is_entered = match (&tree[id].kind, gotos.last_to(tree, id)) {
                (StatementKind::Loop(looped), _) => {
                    gotos.enter(tree, &[id], entries(tree, looped.body))
                }
                // A loop of `goto` is the row from its label to its last jump.
                (StatementKind::Prefixed(prefixes, inner), Some(last))
                    if last >= start_of(tree, id) =>
                {
                    // Each label has a block of its own, so a later one of the same statement is inside the loop.
                    let start = start_of(tree, id);
                    let later = prefixes
                        .iter()
                        .skip_while(|own| gotos.last_of(own).is_none_or(|jump| jump < start))
                        .skip(1);
                    let row = rows.get(&id).copied().unwrap_or(std::slice::from_ref(&id));
                    row.iter().position(|&own| own >= last).is_none_or(|end| {
                        let parts = [inner].into_iter().chain(&row[1..=end]);
                        let inside = parts.flat_map(|&part| entries(tree, part));
                        gotos.enter(tree, &row[..=end], later.chain(inside))
                    })
                }
                _ => false,
            };
            if is_entered {
                let message =
                    "a jump leads into the middle of this loop, in a kernel with a barrier";
                problems.push(
                    Problem::at(&tree[id].at, message).note("enter the loop only at its start"),
                );
            }
        }
    }
    problems
}

/// Each jump out of what a loop or a `switch` has in parentheses. Compilers differ on where a `break` or a `continue` then leads.
pub(super) fn jumps_from_heads(tree: &Tree, body: &Body) -> Vec<Problem> {
    let mut jumps = BTreeSet::new();
    for id in body.statements.clone().map(StatementId) {
        if let StatementKind::Loop(Loop { body, .. }) | StatementKind::Switch(_, body) =
            tree[id].kind
        {
            let mut head = tree.children(Code::Statement(id));
            head.retain(|&part| !matches!(part, Code::Statement(own) if own == body));
            jumps.extend(jumps_out_of(tree, head));
        }
    }
    let problem = |id: StatementId| {
        Problem::at(
            &tree[id].at,
            "this jump leaves the head of a loop or a `switch`",
        )
        .note("put it into a statement of its own")
    };
    jumps.into_iter().map(problem).collect()
}

/// Each use of a variable that may come after a jump past its declaration, and each jump into an expression.
pub(super) fn bypassed_variables(program: &Program, body: &Body) -> Vec<Problem> {
    let (tree, all) = (&program.tree, || body.statements.clone().map(StatementId));
    let gotos = Gotos::new(tree, body);
    let goes_back = all().any(|id| gotos.last_to(tree, id).is_some_and(|last| last > id));
    let has_cases = all().any(|id| matches!(tree[id].kind, StatementKind::Switch(..)));
    let mut problems = Vec::new();
    // Such a jump would skip the operands that are worked out before it.
    for id in body.exprs.clone().map(ExprId) {
        let ExprKind::Block(block) = tree[id].kind else {
            continue;
        };
        if gotos.enter(tree, &[block], entries(tree, block)) {
            problems.push(Problem::at(
                &tree[id].at,
                "a jump leads into this expression",
            ));
        }
    }
    for block in all().filter(|_| has_cases || !gotos.0.is_empty()) {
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
                        .0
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
