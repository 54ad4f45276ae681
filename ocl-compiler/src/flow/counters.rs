//! The tests of loops that plainly count. NVIDIA's compiler miscounts the first four of these others,
//! and Intel's the last.
//!
//! | Such a loop | Example |
//! |---|---|
//! | The counter moves away from its limit, until it wraps or the loop is left | `for (uint j = n; j <= n; j--)` |
//! | The limit is negated | `for (j = r; j > -r; j--)` |
//! | The limit is the mirror image of the start, moved by something | `for (j = x; j < 5 - x; j++)`, `for (j = -x; j < x + 5; j++)` |
//! | No test comes before the first round | `uint j = i; do …; while (--j > i - 2);` |
//! | The loop changes more than its counter | `for (j = x & 1; j < d; j++) d = 2 - (x & 1);` |

use std::collections::{BTreeSet, HashMap, HashSet};

use super::places::root_variable;
use super::sharing::{nodes, parameters};
use super::uses::{Uses, may_be_private};
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::text::Symbol;
use crate::tree::{
    Builtin, Code, Constant, DeclaratorId, ExprId, ExprKind, Id, Initializer, ItemId, Loop,
    LoopForm, Meaning, StatementKind,
};

/// How many nodes are followed from a test. Past that, it is not plain.
const MAX_STEPS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Variable(DeclaratorId),
    Id(Id),
    /// Where a function's value comes from is kept as a variable's is.
    Result(Symbol),
}

/// What some values are made of.
#[derive(Default)]
struct Terms {
    /// Each source, with whether it is subtracted.
    sources: HashSet<(Source, bool)>,
    /// Whether something is negated, and not merely subtracted from another value.
    has_negation: bool,
}

pub(super) struct Counters<'a> {
    program: &'a Program,
    uses: &'a Uses,
    /// All that each variable is set to afresh, and that each function returns.
    values: HashMap<Source, Vec<ExprId>>,
}

impl<'a> Counters<'a> {
    pub(super) fn new(program: &'a Program, uses: &'a Uses, items: &BTreeSet<ItemId>) -> Self {
        let (tree, mut values) = (&program.tree, HashMap::<_, Vec<_>>::new());
        for (variable, value) in nodes(program, items).flat_map(|code| settings(program, code)) {
            values
                .entry(Source::Variable(variable))
                .or_default()
                .push(value);
        }
        for function in program
            .outline
            .functions
            .iter()
            .filter(|each| items.contains(&each.item))
        {
            let results = nodes(program, &[function.item].into())
                .filter_map(|code| match code {
                    Code::Statement(id) => match tree[id].kind {
                        StatementKind::Return(value) => value,
                        _ => None,
                    },
                    _ => None,
                })
                .collect::<Vec<_>>();
            values
                .entry(Source::Result(function.name.sym))
                .or_default()
                .extend(results);
        }
        Self {
            program,
            uses,
            values,
        }
    }

    /// Whether a test, on which a loop goes on, is none of those.
    pub(super) fn count_plainly(&self, looped: &Loop, test: ExprId) -> bool {
        let tree = &self.program.tree;
        // The loop goes on while the sum of these is below zero, or else while it is not zero.
        let (sum, is_ordered) = match tree[tree.without_parens(test)].kind {
            ExprKind::Binary(Binary::Lt | Binary::Le, a, b) => (vec![(a, false), (b, true)], true),
            ExprKind::Binary(Binary::Gt | Binary::Ge, a, b) => (vec![(a, true), (b, false)], true),
            ExprKind::Binary(Binary::Ne, a, b) => (vec![(a, false), (b, true)], false),
            ExprKind::Name | ExprKind::Step { .. } => (vec![(test, false)], false),
            _ => return false,
        };
        if looped.form == LoopForm::Do
            || tree
                .exprs_within(Code::Expr(test))
                .any(|id| self.may_change_unseen(id))
        {
            return false;
        }
        let steps = self.steps(looped);
        let step_of = |source| match source {
            Source::Variable(variable) => steps.get(&variable).copied(),
            _ => None,
        };
        let Some(terms) = self.terms(sum.clone(), |source| step_of(source).is_none()) else {
            return false;
        };
        let mut counters = (terms.sources.iter())
            .filter_map(|&(own, is_subtracted)| Some((own, is_subtracted, step_of(own)?)));
        let (Some((counter, is_subtracted, Some(falls))), None) =
            (counters.next(), counters.next())
        else {
            return false;
        };
        let starts = self.values_of(counter);
        let Some(start) = self.terms(starts.map(|each| (each, false)).collect(), |_| true) else {
            return false;
        };
        // What is subtracted from the limit stands in the sum as the counter does.
        let mut limit = terms.sources.iter().filter(|own| own.0 != counter);
        let is_odd = limit.any(|&(source, sign)| match sign == is_subtracted {
            true => falls || start.sources.contains(&(source, false)),
            false => {
                start.has_negation
                    && start.sources.contains(&(source, true))
                    && sum
                        .iter()
                        .any(|&(side, _)| self.is_sum(side, counter, &start))
            }
        });
        !(is_odd || terms.has_negation || (is_ordered && falls != is_subtracted))
    }

    fn values_of(&self, source: Source) -> impl Iterator<Item = ExprId> {
        let all = self.values.get(&source).into_iter().flatten();
        all.copied().take(MAX_STEPS)
    }

    /// Whether a side of a test adds anything to the counter, or to what that starts from.
    fn is_sum(&self, side: ExprId, counter: Source, start: &Terms) -> bool {
        let (tree, mut pending) = (&self.program.tree, vec![side]);
        for _ in 0..MAX_STEPS {
            let Some(id) = pending.pop() else {
                return false;
            };
            match (&tree[id].kind, &self.program.typing[id].meaning) {
                (ExprKind::Binary(Binary::Add | Binary::Sub, ..), _) => break,
                (&(ExprKind::Paren(inner) | ExprKind::Cast(_, inner)), _) => pending.push(inner),
                (ExprKind::Name, &Meaning::Variable(variable)) => {
                    let source = Source::Variable(variable);
                    if source != counter && !start.sources.contains(&(source, true)) {
                        pending.extend(self.values_of(source));
                    }
                }
                _ => {}
            }
        }
        true
    }

    /// Whether a loop may change a value without assigning to a variable that this names.
    fn may_change_unseen(&self, id: ExprId) -> bool {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        match (root_variable(tree, typing, id), typing[id].place) {
            (Some(variable), _) => self.uses.addressed.contains(&variable),
            (None, Some(memory)) => may_be_private(memory.space) || !memory.is_read_only(),
            (None, None) => matches!(typing[id].meaning, Meaning::Function(_)),
        }
    }

    /// The variables that a loop changes, each with whether it falls, if it has one plain change.
    fn steps(&self, looped: &Loop) -> HashMap<DeclaratorId, Option<bool>> {
        let (tree, typing, mut steps) = (&self.program.tree, &self.program.typing, HashMap::new());
        let parts = [looped.test, looped.step]
            .into_iter()
            .flatten()
            .map(Code::Expr);
        for id in parts
            .chain([Code::Statement(looped.body)])
            .flat_map(|part| tree.exprs_within(part))
        {
            let (ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. }) = tree[id].kind
            else {
                continue;
            };
            if let Some(variable) = root_variable(tree, typing, target) {
                let is_first = !steps.contains_key(&variable);
                steps.insert(variable, self.falls(id, variable).filter(|_| is_first));
            }
        }
        steps
    }

    /// Whether a change of a variable lowers it, if that is plain.
    fn falls(&self, change: ExprId, variable: DeclaratorId) -> Option<bool> {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let (op, by) = match tree[change].kind {
            ExprKind::Step { op, .. } => return Some(op == Binary::Sub),
            ExprKind::Assign(Some(op), _, by) => (op, by),
            ExprKind::Assign(None, _, value) => match tree[tree.without_parens(value)].kind {
                ExprKind::Binary(op, old, by)
                    if root_variable(tree, typing, old) == Some(variable) =>
                {
                    (op, by)
                }
                _ => return None,
            },
            _ => return None,
        };
        let is_positive = match typing[by].as_integer() {
            Some((known, _)) => (1..=i32::MAX.into()).contains(&known.value),
            None => !self.terms(vec![(by, false)], |_| true)?.has_negation,
        };
        match op {
            Binary::Add | Binary::Mul | Binary::Shl if is_positive => Some(false),
            Binary::Sub | Binary::Div | Binary::Shr if is_positive => Some(true),
            _ => None,
        }
    }

    /// Starts from values, each with whether it is subtracted, and goes on to those of the sources that it `follows`.
    fn terms(
        &self,
        mut pending: Vec<(ExprId, bool)>,
        follows: impl Fn(Source) -> bool,
    ) -> Option<Terms> {
        let (tree, typing, mut terms) =
            (&self.program.tree, &self.program.typing, Terms::default());
        let known = |id: ExprId| typing[id].as_integer().map(|(own, _)| own.value);
        for _ in 0..MAX_STEPS {
            let Some((id, is_subtracted)) = pending.pop() else {
                return Some(terms);
            };
            let source = match (&tree[id].kind, &typing[id].meaning) {
                _ if typing[id].constant != Constant::No => continue,
                (_, &Meaning::Builtin(Builtin::Id(kind), _)) => Source::Id(kind),
                (ExprKind::Name, &Meaning::Variable(variable)) => Source::Variable(variable),
                (ExprKind::Call(..), &Meaning::Function(name)) => Source::Result(name),
                (&ExprKind::Binary(Binary::Sub, a, b), _) => {
                    terms.has_negation |= known(a) == Some(0);
                    pending.extend([(a, is_subtracted), (b, !is_subtracted)]);
                    continue;
                }
                (kind, _) => {
                    let operands = tree
                        .children(Code::Expr(id))
                        .into_iter()
                        .filter_map(Code::expr);
                    let negates = match *kind {
                        ExprKind::Unary(op, _) => matches!(op, Unary::Neg | Unary::BitNot),
                        ExprKind::Binary(Binary::Mul | Binary::Div, a, b) => {
                            [a, b].into_iter().filter_map(known).any(|own| own < 0)
                        }
                        _ => false,
                    };
                    terms.has_negation |= negates;
                    pending.extend(operands.map(|own| (own, is_subtracted != negates)));
                    continue;
                }
            };
            if terms.sources.insert((source, is_subtracted)) && follows(source) {
                let all = self.values_of(source);
                pending.extend(all.map(|each| (each, is_subtracted)));
            }
        }
        None
    }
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
